// A partial sum passes through a linear op, and is reduced once it has become a scalar.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %a: tensor<4x64xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"x"}]>},
    %b: tensor<64x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>})
    -> (tensor<f32>) {
  %p = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<4x64xf32>, tensor<64x4xf32>) -> tensor<4x4xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %r = stablehlo.reduce(%p init: %zero) applies stablehlo.add across dimensions = [0, 1] : (tensor<4x4xf32>, tensor<f32>) -> tensor<f32>
  return %r : tensor<f32>
}
// --- per device
// mesh mesh {x=4}
// %0 = argument : 4x16xf32
// %1 = argument : 16x4xf32
// %2 = dot_general %0, %1 lhs_contracting_dimensions=1 rhs_contracting_dimensions=0 : 4x4xf32
// %3 = constant value=0.0 : f32
// %4 = unreduce %3 sum over {x} : f32
// %5 = reduce %2, %4 dimensions=[0,1] : f32
//   region %6 : f32, %7 : f32
//     %8 = add %6, %7 : f32
//     yield %8
// %9 = all_reduce %5 sum over {x} : f32
// result %9
// --- 6 bytes; the baseline has 96
