// A pad and the slice after it are one shift, by one element.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %a: tensor<32xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>})
    -> (tensor<32xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>}) {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %wide = stablehlo.pad %a, %zero, low = [4], high = [4], interior = [0] : (tensor<32xf32>, tensor<f32>) -> tensor<40xf32>
  %r = stablehlo.slice %wide [3:35] : (tensor<40xf32>) -> tensor<32xf32>
  return %r : tensor<32xf32>
}
