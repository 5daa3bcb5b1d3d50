// A pad and the slice after it are one shift, by one element.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %a: tensor<32xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>})
    -> (tensor<32xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>}) {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %wide = stablehlo.pad %a, %zero, low = [4], high = [4], interior = [0] : (tensor<32xf32>, tensor<f32>) -> tensor<40xf32>
  %r = stablehlo.slice %wide [3:35] : (tensor<40xf32>) -> tensor<32xf32>
  return %r : tensor<32xf32>
}
// --- per device
// mesh mesh {x=4}
// %0 = argument : 8xf32
// %1 = slice %0 limit_indices=8 start_indices=7 strides=1 : 1xf32
// %2 = collective_permute %1 over {x} sources=[-1,0,1,2] : 1xf32
// %3 = slice %0 limit_indices=7 start_indices=0 strides=1 : 7xf32
// %4 = concatenate %2, %3 dimension=0 : 8xf32
// %5 = axis_index over {x} : i32
// %6 = constant value=8 : i32
// %7 = multiply %5, %6 : i32
// %8 = iota iota_dimension=0 : 8xi32
// %9 = broadcast_in_dim %7 : 8xi32
// %10 = add %8, %9 : 8xi32
// %11 = constant value=0 : i32
// %12 = broadcast_in_dim %11 : 8xi32
// %13 = compare %10, %12 comparison_direction=GE : 8xi1
// %14 = constant value=1 : i32
// %15 = broadcast_in_dim %14 : 8xi32
// %16 = compare %10, %15 comparison_direction=LT : 8xi1
// %17 = and %13, %16 : 8xi1
// %18 = constant value=0.0 : f32
// %19 = broadcast_in_dim %18 : 8xf32
// %20 = select %17, %19, %4 : 8xf32
// result %20
// --- 4 bytes; the baseline has 20
