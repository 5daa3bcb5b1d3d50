// A vector is gathered before it is broadcast, and the matrix never moves.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %v: tensor<8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>})
    -> (tensor<8x64xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"x"}]>}) {
  %r = stablehlo.broadcast_in_dim %v, dims = [0] : (tensor<8xf32>) -> tensor<8x64xf32>
  return %r : tensor<8x64xf32>
}
// --- per device
// mesh mesh {x=4}
// %0 = argument : 2xf32
// %1 = all_gather %0 over {x} joins=[{x}] : 8xf32
// %2 = broadcast_in_dim %1 broadcast_dimensions=0 : 8x16xf32
// result %2
// --- 24 bytes; the baseline has 24
