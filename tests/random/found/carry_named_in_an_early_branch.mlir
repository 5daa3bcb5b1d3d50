module @random attributes {mhlo.num_partitions = 2 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["x"=2]>
  func.func public @main(%v0: tensor<4x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>}) -> (tensor<4x4xf32>, tensor<4x4xf32>) {
    %v1 = "stablehlo.cosine"(%v0) : (tensor<4x4xf32>) -> (tensor<4x4xf32>)
    %v2 = "stablehlo.constant"() {value = dense<2> : tensor<i32>} : () -> (tensor<i32>)
    %v3 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> (tensor<i32>)
    %v20, %v21, %v22 = "stablehlo.while"(%v3, %v1, %v1) ({ ^bb0(%v4: tensor<i32>, %v5: tensor<4x4xf32>, %v6: tensor<4x4xf32>):
      %v7 = "stablehlo.compare"(%v4, %v2) {comparison_direction = #stablehlo<comparison_direction LT>} : (tensor<i32>, tensor<i32>) -> (tensor<i1>)
      stablehlo.return %v7 : tensor<i1>
    }, { ^bb0(%v8: tensor<i32>, %v9: tensor<4x4xf32>, %v10: tensor<4x4xf32>):
      %v11 = "stablehlo.constant"() {value = dense<4> : tensor<i32>} : () -> (tensor<i32>)
      %v12 = "stablehlo.remainder"(%v8, %v11) : (tensor<i32>, tensor<i32>) -> (tensor<i32>)
      %v16 = "stablehlo.case"(%v12) ({
        %v13 = "stablehlo.slice"(%v9) {start_indices = array<i64: 0, 0>, limit_indices = array<i64: 4, 4>, strides = array<i64: 1, 1>} : (tensor<4x4xf32>) -> (tensor<4x4xf32>)
        %v14 = "sdy.sharding_constraint"(%v13) {sharding = #sdy.sharding<@mesh, [{}, {}]>} : (tensor<4x4xf32>) -> (tensor<4x4xf32>)
        %v15 = "stablehlo.add"(%v10, %v14) : (tensor<4x4xf32>, tensor<4x4xf32>) -> (tensor<4x4xf32>)
        stablehlo.return %v15 : tensor<4x4xf32>
      }, {
        stablehlo.return %v10 : tensor<4x4xf32>
      }) : (tensor<i32>) -> (tensor<4x4xf32>)
      %v17 = "stablehlo.add"(%v9, %v16) : (tensor<4x4xf32>, tensor<4x4xf32>) -> (tensor<4x4xf32>)
      %v18 = "stablehlo.constant"() {value = dense<1> : tensor<i32>} : () -> (tensor<i32>)
      %v19 = "stablehlo.add"(%v8, %v18) : (tensor<i32>, tensor<i32>) -> (tensor<i32>)
      stablehlo.return %v19, %v17, %v10 : tensor<i32>, tensor<4x4xf32>, tensor<4x4xf32>
    }) : (tensor<i32>, tensor<4x4xf32>, tensor<4x4xf32>) -> (tensor<i32>, tensor<4x4xf32>, tensor<4x4xf32>)
    return %v21, %v22 : tensor<4x4xf32>, tensor<4x4xf32>
  }
}
