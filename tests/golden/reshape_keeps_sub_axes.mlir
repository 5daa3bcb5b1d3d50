// A reshape to 2x8 spreads x over both dimensions, so the sum needs no gather.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %a: tensor<16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>})
    -> (tensor<f32>) {
  %m = stablehlo.reshape %a : (tensor<16xf32>) -> tensor<2x8xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %r = stablehlo.reduce(%m init: %zero) applies stablehlo.add across dimensions = [0, 1] : (tensor<2x8xf32>, tensor<f32>) -> tensor<f32>
  return %r : tensor<f32>
}
// --- per device
// mesh mesh {x=4}
// %0 = argument : 4xf32
// %1 = reshape %0 : 1x4xf32
// %2 = constant value=0.0 : f32
// %3 = unreduce %2 sum over {x} : f32
// %4 = reduce %1, %3 dimensions=[0,1] : f32
//   region %5 : f32, %6 : f32
//     %7 = add %5, %6 : f32
//     yield %7
// %8 = all_reduce %4 sum over {x} : f32
// result %8
// --- 6 bytes; the baseline has 6
