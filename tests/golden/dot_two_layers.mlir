// A weight split by columns and then one split by rows need one all-reduce, and nothing between
// them.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %h: tensor<4x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>},
    %up: tensor<16x64xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"x"}]>},
    %down: tensor<64x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>})
    -> (tensor<4x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>}) {
  %wide = stablehlo.dot_general %h, %up, contracting_dims = [1] x [0] : (tensor<4x16xf32>, tensor<16x64xf32>) -> tensor<4x64xf32>
  %active = stablehlo.tanh %wide : tensor<4x64xf32>
  %r = stablehlo.dot_general %active, %down, contracting_dims = [1] x [0] : (tensor<4x64xf32>, tensor<64x16xf32>) -> tensor<4x16xf32>
  return %r : tensor<4x16xf32>
}
// --- per device
// mesh mesh {x=4}
// %0 = argument : 4x16xf32
// %1 = argument : 16x16xf32
// %2 = argument : 16x16xf32
// %3 = dot_general %0, %1 lhs_contracting_dimensions=1 rhs_contracting_dimensions=0 : 4x16xf32
// %4 = tanh %3 : 4x16xf32
// %5 = dot_general %4, %2 lhs_contracting_dimensions=1 rhs_contracting_dimensions=0 : 4x16xf32
// %6 = all_reduce %5 sum over {x} : 4x16xf32
// result %6
// --- 384 bytes; the baseline has 384
