// A partial sum is finished before an op that is not linear. A reduce-scatter is enough for that,
// as only a scalar is wanted afterwards.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %a: tensor<4x64xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"x"}]>},
    %b: tensor<64x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>})
    -> (tensor<f32>) {
  %p = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<4x64xf32>, tensor<64x4xf32>) -> tensor<4x4xf32>
  %t = stablehlo.tanh %p : tensor<4x4xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %r = stablehlo.reduce(%t init: %zero) applies stablehlo.add across dimensions = [0, 1] : (tensor<4x4xf32>, tensor<f32>) -> tensor<f32>
  return %r : tensor<f32>
}
// --- per device
// mesh mesh {x=4}
// %0 = argument : 4x16xf32
// %1 = argument : 16x4xf32
// %2 = dot_general %0, %1 lhs_contracting_dimensions=1 rhs_contracting_dimensions=0 : 4x4xf32
// %3 = reduce_scatter %2 sum over {x} splits=[{x}, {}] : 1x4xf32
// %4 = tanh %3 : 1x4xf32
// %5 = constant value=0.0 : f32
// %6 = unreduce %5 sum over {x} : f32
// %7 = reduce %4, %6 dimensions=[0,1] : f32
//   region %8 : f32, %9 : f32
//     %10 = add %8, %9 : f32
//     yield %10
// %11 = all_reduce %7 sum over {x} : f32
// result %11
// --- 54 bytes; the baseline has 96
