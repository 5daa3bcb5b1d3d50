// A table split by rows stays where it is. Each device looks up the rows that it holds, and the
// results are summed.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %table: tensor<64x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>},
    %ids: tensor<2x1xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>})
    -> (tensor<2x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>}) {
  %r = "stablehlo.gather"(%table, %ids) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 8>}> : (tensor<64x8xf32>, tensor<2x1xi32>) -> tensor<2x8xf32>
  return %r : tensor<2x8xf32>
}
// --- per device
// mesh mesh {x=4}
// %0 = argument : 16x8xf32
// %1 = argument : 2x1xi32
// %2 = constant value=63 : i32
// %3 = broadcast_in_dim %2 : 2x1xi32
// %4 = minimum %1, %3 : 2x1xi32
// %5 = constant value=0 : i32
// %6 = broadcast_in_dim %5 : 2x1xi32
// %7 = maximum %4, %6 : 2x1xi32
// %8 = axis_index over {x} : i32
// %9 = constant value=16 : i32
// %10 = multiply %8, %9 : i32
// %11 = broadcast_in_dim %10 : 2x1xi32
// %12 = subtract %7, %11 : 2x1xi32
// %13 = constant value=15 : i32
// %14 = broadcast_in_dim %13 : 2x1xi32
// %15 = minimum %12, %14 : 2x1xi32
// %16 = maximum %15, %6 : 2x1xi32
// %17 = compare %12, %16 comparison_direction=EQ : 2x1xi1
// %18 = gather %0, %12 collapsed_slice_dims=0 index_vector_dim=1 offset_dims=1 slice_sizes=[1,8] start_index_map=0 : 2x8xf32
// %19 = reshape %17 : 2xi1
// %20 = broadcast_in_dim %19 broadcast_dimensions=0 : 2x8xi1
// %21 = constant value=-0.000000e+00 : f32
// %22 = broadcast_in_dim %21 : 2x8xf32
// %23 = select %20, %18, %22 : 2x8xf32
// %24 = all_reduce %23 sum over {x} : 2x8xf32
// result %24
// --- 96 bytes; the baseline has 96
