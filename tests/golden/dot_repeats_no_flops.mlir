// Gathering both operands would move 192 bytes, but every device would then compute the whole
// product. So the large result is gathered.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %a: tensor<16x2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>},
    %b: tensor<2x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"x"}]>})
    -> (tensor<16x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>}) {
  %r = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<16x2xf32>, tensor<2x16xf32>) -> tensor<16x16xf32>
  return %r : tensor<16x16xf32>
}
// --- per device
// mesh mesh {x=4}
// %0 = argument : 4x2xf32
// %1 = argument : 2x4xf32
// %2 = all_gather %1 over {x} joins=[{}, {x}] : 2x16xf32
// %3 = dot_general %0, %2 lhs_contracting_dimensions=1 rhs_contracting_dimensions=0 : 4x16xf32
// %4 = all_gather %3 over {x} joins=[{x}, {}] : 16x16xf32
// result %4
// --- 864 bytes; the baseline has 864
