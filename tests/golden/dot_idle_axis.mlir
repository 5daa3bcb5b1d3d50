// The devices along y would compute and reduce equal partial sums, so each takes only half of them.
sdy.mesh @mesh = <["x"=4, "y"=2]>
func.func @main(
    %a: tensor<8x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"x"}]>},
    %b: tensor<16x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>})
    -> (tensor<8x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>}) {
  %r = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<8x16xf32>, tensor<16x4xf32>) -> tensor<8x4xf32>
  return %r : tensor<8x4xf32>
}
// --- per device
// mesh mesh {x=4, y=2}
// %0 = argument : 8x4xf32
// %1 = argument : 4x4xf32
// %2 = dot_general %0, %1 lhs_contracting_dimensions=1 rhs_contracting_dimensions=0 : 8x4xf32
// %3 = slice %2 over {y} splits=[{}, {y}] : 8x2xf32
// %4 = reduce_scatter %3 sum over {x} splits=[{x}, {}] : 2x2xf32
// %5 = all_gather %4 over {y} joins=[{}, {y}] : 2x4xf32
// result %5
// --- 64 bytes; the baseline has 64
