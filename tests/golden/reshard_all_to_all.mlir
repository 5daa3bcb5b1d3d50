// An axis moves to another dimension by one all-to-all.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %a: tensor<8x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>})
    -> (tensor<8x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"x"}]>}) {
  return %a : tensor<8x8xf32>
}
// --- per device
// mesh mesh {x=4}
// %0 = argument : 2x8xf32
// %1 = all_to_all %0 over {x} joins=[{x}, {}] splits=[{}, {x}] : 8x2xf32
// result %1
// --- 48 bytes; the baseline has 48
