// A dimension that was folded from a split minor one is stored in order of device, so nothing moves.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %a: tensor<2x8x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"x"}, {}]>},
    %w: tensor<4x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>})
    -> (tensor<2x8x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"x"}, {}]>}) {
  %rows = stablehlo.reshape %a : (tensor<2x8x4xf32>) -> tensor<16x4xf32>
  %p = stablehlo.dot_general %rows, %w, contracting_dims = [1] x [0] : (tensor<16x4xf32>, tensor<4x4xf32>) -> tensor<16x4xf32>
  %r = stablehlo.reshape %p : (tensor<16x4xf32>) -> tensor<2x8x4xf32>
  return %r : tensor<2x8x4xf32>
}
