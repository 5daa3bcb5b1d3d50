// A pad before a convolution becomes its padding, so one halo does both.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %a: tensor<1x32x1xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"x"}, {}]>},
    %k: tensor<3x1x1xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}, {}]>})
    -> (tensor<1x32x1xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"x"}, {}]>}) {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %p = stablehlo.pad %a, %zero, low = [0, 2, 0], high = [0, 0, 0], interior = [0, 0, 0] : (tensor<1x32x1xf32>, tensor<f32>) -> tensor<1x34x1xf32>
  %r = stablehlo.convolution(%p, %k) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x34x1xf32>, tensor<3x1x1xf32>) -> tensor<1x32x1xf32>
  return %r : tensor<1x32x1xf32>
}
