// With a small batch, the activations move and the weight stays where it is.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %h: tensor<4x64xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>},
    %w: tensor<64x64xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>})
    -> (tensor<4x64xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>}) {
  %r = stablehlo.dot_general %h, %w, contracting_dims = [1] x [0] : (tensor<4x64xf32>, tensor<64x64xf32>) -> tensor<4x64xf32>
  return %r : tensor<4x64xf32>
}
// --- per device
// mesh mesh {x=4}
// %0 = argument : 1x64xf32
// %1 = argument : 16x64xf32
// %2 = all_to_all %0 over {x} joins=[{x}, {}] splits=[{}, {x}] : 4x16xf32
// %3 = dot_general %2, %1 lhs_contracting_dimensions=1 rhs_contracting_dimensions=0 : 4x64xf32
// %4 = reduce_scatter %3 sum over {x} splits=[{x}, {}] : 1x64xf32
// result %4
// --- 960 bytes; the baseline has 12288
