// Where the result is wanted split, a reduce-scatter finishes the sum at half the price of an all-
// reduce.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %a: tensor<4x64xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"x"}]>},
    %b: tensor<64x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>})
    -> (tensor<4x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>}) {
  %r = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<4x64xf32>, tensor<64x4xf32>) -> tensor<4x4xf32>
  return %r : tensor<4x4xf32>
}
// --- per device
// mesh mesh {x=4}
// %0 = argument : 4x16xf32
// %1 = argument : 16x4xf32
// %2 = dot_general %0, %1 lhs_contracting_dimensions=1 rhs_contracting_dimensions=0 : 4x4xf32
// %3 = reduce_scatter %2 sum over {x} splits=[{x}, {}] : 1x4xf32
// result %3
// --- 48 bytes; the baseline has 48
