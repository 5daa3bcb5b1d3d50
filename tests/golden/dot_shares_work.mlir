// The all-reduce between the products is cut in two, and the second runs between its halves. That
// moves the same bytes, and no device repeats another's flops.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %a: tensor<8x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"x"}]>},
    %v: tensor<16x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>},
    %w: tensor<8x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>})
    -> (tensor<8x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>}) {
  %0 = stablehlo.dot_general %a, %v, contracting_dims = [1] x [0] : (tensor<8x16xf32>, tensor<16x8xf32>) -> tensor<8x8xf32>
  %1 = stablehlo.dot_general %0, %w, contracting_dims = [1] x [0] : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
  return %1 : tensor<8x8xf32>
}
// --- per device
// mesh mesh {x=4}
// %0 = argument : 8x4xf32
// %1 = argument : 4x8xf32
// %2 = argument : 8x8xf32
// %3 = dot_general %0, %1 lhs_contracting_dimensions=1 rhs_contracting_dimensions=0 : 8x8xf32
// %4 = reduce_scatter %3 sum over {x} splits=[{x}, {}] : 2x8xf32
// %5 = dot_general %4, %2 lhs_contracting_dimensions=1 rhs_contracting_dimensions=0 : 2x8xf32
// %6 = all_gather %5 over {x} joins=[{x}, {}] : 8x8xf32
// result %6
// --- 384 bytes; the baseline has 384
