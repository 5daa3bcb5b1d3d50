// Two partial sums are added before they are reduced, so one all-reduce does for both.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %a: tensor<4x64xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"x"}]>},
    %b: tensor<64x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>},
    %c: tensor<64x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>})
    -> (tensor<4x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>}) {
  %p = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<4x64xf32>, tensor<64x4xf32>) -> tensor<4x4xf32>
  %q = stablehlo.dot_general %a, %c, contracting_dims = [1] x [0] : (tensor<4x64xf32>, tensor<64x4xf32>) -> tensor<4x4xf32>
  %r = stablehlo.add %p, %q : tensor<4x4xf32>
  return %r : tensor<4x4xf32>
}
// --- per device
// mesh mesh {x=4}
// %0 = argument : 4x16xf32
// %1 = argument : 16x4xf32
// %2 = argument : 16x4xf32
// %3 = dot_general %0, %1 lhs_contracting_dimensions=1 rhs_contracting_dimensions=0 : 4x4xf32
// %4 = dot_general %0, %2 lhs_contracting_dimensions=1 rhs_contracting_dimensions=0 : 4x4xf32
// %5 = add %3, %4 : 4x4xf32
// %6 = all_reduce %5 sum over {x} : 4x4xf32
// result %6
// --- 96 bytes; the baseline has 192
