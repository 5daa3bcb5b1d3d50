// An op on a slice runs where the slice lies in its parent, and what lies around it is masked.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %a: tensor<32xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>})
    -> (tensor<32xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>}) {
  %inner = stablehlo.slice %a [4:28] : (tensor<32xf32>) -> tensor<24xf32>
  %t = stablehlo.tanh %inner : tensor<24xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %r = stablehlo.pad %t, %zero, low = [4], high = [4], interior = [0] : (tensor<24xf32>, tensor<f32>) -> tensor<32xf32>
  return %r : tensor<32xf32>
}
