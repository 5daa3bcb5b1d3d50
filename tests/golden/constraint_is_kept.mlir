// A constraint is met even where the program would need no exchange without it.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %a: tensor<8x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>})
    -> (tensor<8x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>}) {
  %c = sdy.sharding_constraint %a <@mesh, [{}, {"x"}]> : tensor<8x8xf32>
  %r = stablehlo.tanh %c : tensor<8x8xf32>
  return %r : tensor<8x8xf32>
}
// --- per device
// mesh mesh {x=4}
// %0 = argument : 2x8xf32
// %1 = all_to_all %0 over {x} joins=[{x}, {}] splits=[{}, {x}] : 8x2xf32
// %2 = all_to_all %1 over {x} joins=[{}, {x}] splits=[{x}, {}] : 2x8xf32
// %3 = tanh %2 : 2x8xf32
// result %3
// --- 96 bytes; the baseline has 96
