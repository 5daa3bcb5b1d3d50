// Indices that have been given a dimension of size 1 are gathered once for two lookups.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %a: tensor<64x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"x"}]>},
    %b: tensor<64x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"x"}]>},
    %ids: tensor<8xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>})
    -> (tensor<8x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"x"}]>},
        tensor<8x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"x"}]>}) {
  %at = stablehlo.broadcast_in_dim %ids, dims = [0] : (tensor<8xi32>) -> tensor<8x1xi32>
  %p = "stablehlo.gather"(%a, %at) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 16>}> : (tensor<64x16xf32>, tensor<8x1xi32>) -> tensor<8x16xf32>
  %q = "stablehlo.gather"(%b, %at) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 16>}> : (tensor<64x16xf32>, tensor<8x1xi32>) -> tensor<8x16xf32>
  return %p, %q : tensor<8x16xf32>, tensor<8x16xf32>
}
// --- per device
// mesh mesh {x=4}
// %0 = argument : 64x4xf32
// %1 = argument : 64x4xf32
// %2 = argument : 2xi32
// %3 = broadcast_in_dim %2 broadcast_dimensions=0 : 2x1xi32
// %4 = all_gather %3 over {x} joins=[{x}, {}] : 8x1xi32
// %5 = gather %0, %4 collapsed_slice_dims=0 index_vector_dim=1 offset_dims=1 slice_sizes=[1,4] start_index_map=0 : 8x4xf32
// %6 = gather %1, %4 collapsed_slice_dims=0 index_vector_dim=1 offset_dims=1 slice_sizes=[1,4] start_index_map=0 : 8x4xf32
// result %5
// result %6
// --- 24 bytes; the baseline has 24
