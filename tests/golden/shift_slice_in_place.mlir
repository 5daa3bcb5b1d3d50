// An op on a slice runs where the slice lies in its parent, and what lies around it is masked.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %a: tensor<32xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>})
    -> (tensor<32xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>}) {
  %inner = stablehlo.slice %a [4:28] : (tensor<32xf32>) -> tensor<24xf32>
  %t = stablehlo.tanh %inner : tensor<24xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %r = stablehlo.pad %t, %zero, low = [4], high = [4], interior = [0] : (tensor<24xf32>, tensor<f32>) -> tensor<32xf32>
  return %r : tensor<32xf32>
}
// --- per device
// mesh mesh {x=4}
// %0 = argument : 8xf32
// %1 = tanh %0 : 8xf32
// %2 = axis_index over {x} : i32
// %3 = constant value=8 : i32
// %4 = multiply %2, %3 : i32
// %5 = iota iota_dimension=0 : 8xi32
// %6 = broadcast_in_dim %4 : 8xi32
// %7 = add %5, %6 : 8xi32
// %8 = constant value=4 : i32
// %9 = broadcast_in_dim %8 : 8xi32
// %10 = compare %7, %9 comparison_direction=GE : 8xi1
// %11 = constant value=28 : i32
// %12 = broadcast_in_dim %11 : 8xi32
// %13 = compare %7, %12 comparison_direction=LT : 8xi1
// %14 = and %10, %13 : 8xi1
// %15 = constant value=0.0 : f32
// %16 = broadcast_in_dim %15 : 8xf32
// %17 = select %14, %1, %16 : 8xf32
// result %17
// --- 0 bytes; the baseline has 16
