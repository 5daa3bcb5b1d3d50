// In x[arange(8), i] the first index is its own position, so it becomes a batch dimension.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %x: tensor<8x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>},
    %i: tensor<8x1xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>})
    -> (tensor<8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>}) {
  %rows = stablehlo.iota dim = 0 : tensor<8x1xi32>
  %both = stablehlo.concatenate %rows, %i, dim = 1 : (tensor<8x1xi32>, tensor<8x1xi32>) -> tensor<8x2xi32>
  %r = "stablehlo.gather"(%x, %both) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0, 1], start_index_map = [0, 1], index_vector_dim = 1>, slice_sizes = array<i64: 1, 1>}> : (tensor<8x16xf32>, tensor<8x2xi32>) -> tensor<8xf32>
  return %r : tensor<8xf32>
}
// --- per device
// mesh mesh {x=4}
// %0 = argument : 2x16xf32
// %1 = argument : 2x1xi32
// %2 = gather %0, %1 collapsed_slice_dims=1 index_vector_dim=1 operand_batching_dims=0 slice_sizes=[1,1] start_index_map=1 start_indices_batching_dims=0 : 2xf32
// result %2
// --- 0 bytes; the baseline has 0
