// Reversing two split dimensions takes one permute.
sdy.mesh @mesh = <["x"=4, "y"=2]>
func.func @main(
    %a: tensor<8x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {"y"}]>})
    -> (tensor<8x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {"y"}]>}) {
  %0 = stablehlo.reverse %a, dims = [0, 1] : tensor<8x8xf32>
  return %0 : tensor<8x8xf32>
}
// --- per device
// mesh mesh {x=4, y=2}
// %0 = argument : 2x4xf32
// %1 = collective_permute %0 over {x, y} sources=[7,6,5,4,3,2,1,0] : 2x4xf32
// %2 = reverse %1 dimensions=[0,1] : 2x4xf32
// result %2
// --- 32 bytes; the baseline has 32
