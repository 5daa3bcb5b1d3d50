// A rotation by one, written as two slices and a concatenation, is one permute of one element.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %a: tensor<16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>})
    -> (tensor<16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>}) {
  %last = stablehlo.slice %a [15:16] : (tensor<16xf32>) -> tensor<1xf32>
  %rest = stablehlo.slice %a [0:15] : (tensor<16xf32>) -> tensor<15xf32>
  %r = stablehlo.concatenate %last, %rest, dim = 0 : (tensor<1xf32>, tensor<15xf32>) -> tensor<16xf32>
  return %r : tensor<16xf32>
}
// --- per device
// mesh mesh {x=4}
// %0 = argument : 4xf32
// %1 = slice %0 limit_indices=4 start_indices=3 strides=1 : 1xf32
// %2 = collective_permute %1 over {x} sources=[3,0,1,2] : 1xf32
// %3 = slice %0 limit_indices=3 start_indices=0 strides=1 : 3xf32
// %4 = concatenate %2, %3 dimension=0 : 4xf32
// result %4
// --- 4 bytes; the baseline has 4
