// A sum of padded terms is computed only where it is used, as in the gradient of a stencil.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %a: tensor<32xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>})
    -> (tensor<32xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>}) {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %p = stablehlo.pad %a, %zero, low = [0], high = [2], interior = [0] : (tensor<32xf32>, tensor<f32>) -> tensor<34xf32>
  %q = stablehlo.pad %a, %zero, low = [2], high = [0], interior = [0] : (tensor<32xf32>, tensor<f32>) -> tensor<34xf32>
  %sum = stablehlo.add %p, %q : tensor<34xf32>
  %r = stablehlo.slice %sum [1:33] : (tensor<34xf32>) -> tensor<32xf32>
  return %r : tensor<32xf32>
}
