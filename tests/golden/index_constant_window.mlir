// A gather and a scatter at one constant index are a slice and an update, and these stay in place.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %a: tensor<32xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>})
    -> (tensor<32xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>}) {
  %at = stablehlo.constant dense<4> : tensor<1xi32>
  %part = "stablehlo.gather"(%a, %at) {dimension_numbers = #stablehlo.gather<offset_dims = [0], start_index_map = [0]>, slice_sizes = array<i64: 24>} : (tensor<32xf32>, tensor<1xi32>) -> tensor<24xf32>
  %r = "stablehlo.scatter"(%a, %at, %part) ({
  ^bb0(%u: tensor<f32>, %v: tensor<f32>):
    %s = stablehlo.multiply %u, %v : tensor<f32>
    stablehlo.return %s : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0], scatter_dims_to_operand_dims = [0]>} : (tensor<32xf32>, tensor<1xi32>, tensor<24xf32>) -> tensor<32xf32>
  return %r : tensor<32xf32>
}
