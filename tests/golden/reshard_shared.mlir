// Two users of a weight share one gather.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %h: tensor<256x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>},
    %w: tensor<8x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>})
    -> (tensor<256x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>}) {
  %p = stablehlo.dot_general %h, %w, contracting_dims = [1] x [0] : (tensor<256x8xf32>, tensor<8x8xf32>) -> tensor<256x8xf32>
  %t = stablehlo.tanh %p : tensor<256x8xf32>
  %r = stablehlo.dot_general %t, %w, contracting_dims = [1] x [0] : (tensor<256x8xf32>, tensor<8x8xf32>) -> tensor<256x8xf32>
  return %r : tensor<256x8xf32>
}
// --- per device
// mesh mesh {x=4}
// %0 = argument : 64x8xf32
// %1 = argument : 2x8xf32
// %2 = all_gather %1 over {x} joins=[{x}, {}] : 8x8xf32
// %3 = dot_general %0, %2 lhs_contracting_dimensions=1 rhs_contracting_dimensions=0 : 64x8xf32
// %4 = tanh %3 : 64x8xf32
// %5 = dot_general %4, %2 lhs_contracting_dimensions=1 rhs_contracting_dimensions=0 : 64x8xf32
// result %5
// --- 192 bytes; the baseline has 192
