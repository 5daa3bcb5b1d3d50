module @random attributes {mhlo.num_partitions = 24 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["x"=2, "y"=2, "z"=6]>
  func.func public @main(%v0: tensor<8x9x2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}, {"y"}], unreduced={"z"}>}, %v2: tensor<7x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {"y", "z":(3)2}]>}, %v3: tensor<2x4x3xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"z", "y"}, {}], unreduced={"x"}>}, %v4: tensor<2xi32>, %v6: tensor<2x6xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"y", "z"}, {?}]>}, %v10: tensor<2x6xi8>, %v19: tensor<3x3xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"x", "y"}]>}) -> (tensor<4x1x2x3x6xf32>, tensor<7x3xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"z"}, {"y"}]>}) {
    %v1 = "stablehlo.reshape"(%v0) : (tensor<8x9x2xf32>) -> (tensor<4x1x2x3x6xf32>)
    %v5 = "chlo.ragged_dot"(%v2, %v3, %v4) {ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>} : (tensor<7x4xf32>, tensor<2x4x3xf32>, tensor<2xi32>) -> (tensor<7x3xf32>)
    %v11 = "stablehlo.add"(%v10, %v10) : (tensor<2x6xi8>, tensor<2x6xi8>) -> (tensor<2x6xi8>)
    %v12 = "stablehlo.constant"() {value = dense<3> : tensor<2x6xi8>} : () -> (tensor<2x6xi8>)
    %v13 = "stablehlo.subtract"(%v11, %v12) : (tensor<2x6xi8>, tensor<2x6xi8>) -> (tensor<2x6xi8>)
    %v14 = "stablehlo.scatter"(%v5, %v13, %v6) ({ ^bb0(%v7: tensor<f32>, %v8: tensor<f32>):
      %v9 = "stablehlo.multiply"(%v7, %v8) : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
      stablehlo.return %v9 : tensor<f32>
    }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [], inserted_window_dims = [0, 1], input_batching_dims = [], scatter_indices_batching_dims = [], scatter_dims_to_operand_dims = [0], index_vector_dim = 2>} : (tensor<7x3xf32>, tensor<2x6xi8>, tensor<2x6xf32>) -> (tensor<7x3xf32>)
    %v15 = "sdy.sharding_constraint"(%v14) {sharding = #sdy.sharding<@mesh, [{}, {"z"}], unreduced={"y"}>} : (tensor<7x3xf32>) -> (tensor<7x3xf32>)
    %v16, %v17 = "chlo.top_k"(%v15) {k = 3 : i64} : (tensor<7x3xf32>) -> (tensor<7x3xf32>, tensor<7x3xi32>)
    %v18 = "stablehlo.convert"(%v17) : (tensor<7x3xi32>) -> (tensor<7x3xf32>)
    %v20 = "stablehlo.sine"(%v19) : (tensor<3x3xf32>) -> (tensor<3x3xf32>)
    %v21 = "stablehlo.triangular_solve"(%v20, %v18) {left_side = false, lower = true, unit_diagonal = true, transpose_a = #stablehlo<transpose TRANSPOSE>} : (tensor<3x3xf32>, tensor<7x3xf32>) -> (tensor<7x3xf32>)
    return %v1, %v21 : tensor<4x1x2x3x6xf32>, tensor<7x3xf32>
  }
}
