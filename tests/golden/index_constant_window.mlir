// A gather and a scatter at one constant index are a slice and an update, and these stay in place.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %a: tensor<32xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>})
    -> (tensor<32xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>}) {
  %at = stablehlo.constant dense<4> : tensor<1xi32>
  %part = "stablehlo.gather"(%a, %at) {dimension_numbers = #stablehlo.gather<offset_dims = [0], start_index_map = [0]>, slice_sizes = array<i64: 24>} : (tensor<32xf32>, tensor<1xi32>) -> tensor<24xf32>
  %r = "stablehlo.scatter"(%a, %at, %part) ({
  ^bb0(%u: tensor<f32>, %v: tensor<f32>):
    %s = stablehlo.multiply %u, %v : tensor<f32>
    stablehlo.return %s : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0], scatter_dims_to_operand_dims = [0]>} : (tensor<32xf32>, tensor<1xi32>, tensor<24xf32>) -> tensor<32xf32>
  return %r : tensor<32xf32>
}
// --- per device
// mesh mesh {x=4}
// %0 = argument : 8xf32
// %1 = axis_index over {x} : i32
// %2 = constant value=8 : i32
// %3 = multiply %1, %2 : i32
// %4 = iota iota_dimension=0 : 8xi32
// %5 = broadcast_in_dim %3 : 8xi32
// %6 = add %4, %5 : 8xi32
// %7 = constant value=4 : i32
// %8 = broadcast_in_dim %7 : 8xi32
// %9 = compare %6, %8 comparison_direction=GE : 8xi1
// %10 = constant value=28 : i32
// %11 = broadcast_in_dim %10 : 8xi32
// %12 = compare %6, %11 comparison_direction=LT : 8xi1
// %13 = and %9, %12 : 8xi1
// %14 = constant value=0.000000e+00 : f32
// %15 = broadcast_in_dim %14 : 8xf32
// %16 = select %13, %0, %15 : 8xf32
// %17 = multiply %0, %16 : 8xf32
// %18 = select %13, %17, %0 : 8xf32
// result %18
// --- 0 bytes; the baseline has 96
