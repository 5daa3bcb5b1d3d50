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
// --- per device
// mesh mesh {x=4}
// %0 = argument : 2x2x4xf32
// %1 = argument : 4x4xf32
// %2 = reshape %0 : 1x2x1x2x4xf32
// %3 = transpose %2 permutation=[0,2,1,3,4] : 1x1x2x2x4xf32
// %4 = reshape %3 : 4x4xf32
// %5 = dot_general %4, %1 lhs_contracting_dimensions=1 rhs_contracting_dimensions=0 : 4x4xf32
// %6 = reshape %5 : 1x1x2x2x4xf32
// %7 = transpose %6 permutation=[0,2,1,3,4] : 1x2x1x2x4xf32
// %8 = reshape %7 : 2x2x4xf32
// result %8
// --- 0 bytes; the baseline has 192
