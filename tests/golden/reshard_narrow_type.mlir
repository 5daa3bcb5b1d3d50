// A reshard goes where the tensor is smallest: after a conversion that narrows, and before one that
// widens.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %a: tensor<8x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>},
    %b: tensor<8x8xbf16> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>})
    -> (tensor<8x8xbf16> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"x"}]>},
        tensor<8x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"x"}]>}) {
  %narrow = stablehlo.convert %a : (tensor<8x8xf32>) -> tensor<8x8xbf16>
  %wide = stablehlo.convert %b : (tensor<8x8xbf16>) -> tensor<8x8xf32>
  return %narrow, %wide : tensor<8x8xbf16>, tensor<8x8xf32>
}
// --- per device
// mesh mesh {x=4}
// %0 = argument : 2x8xf32
// %1 = argument : 2x8xbf16
// %2 = convert %0 : 2x8xbf16
// %3 = all_to_all %1 over {x} joins=[{x}, {}] splits=[{}, {x}] : 8x2xbf16
// %4 = convert %3 : 8x2xf32
// %5 = all_to_all %2 over {x} joins=[{x}, {}] splits=[{}, {x}] : 8x2xbf16
// result %5
// result %4
// --- 48 bytes; the baseline has 72
