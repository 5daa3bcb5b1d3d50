// With a large batch, the weight is gathered and the activations stay where they are.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %h: tensor<256x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>},
    %w: tensor<8x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>})
    -> (tensor<256x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>}) {
  %r = stablehlo.dot_general %h, %w, contracting_dims = [1] x [0] : (tensor<256x8xf32>, tensor<8x8xf32>) -> tensor<256x8xf32>
  return %r : tensor<256x8xf32>
}
// --- per device
// mesh mesh {x=4}
// %0 = argument : 64x8xf32
// %1 = argument : 2x8xf32
// %2 = all_gather %1 over {x} joins=[{x}, {}] : 8x8xf32
// %3 = dot_general %0, %2 lhs_contracting_dimensions=1 rhs_contracting_dimensions=0 : 64x8xf32
// result %3
// --- 192 bytes; the baseline has 192
