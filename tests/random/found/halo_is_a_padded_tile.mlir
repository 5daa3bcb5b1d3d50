module @random attributes {mhlo.num_partitions = 9 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["x"=3, "y"=3]>
  func.func public @main(%v0: tensor<1x4x6xi8> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"y"}, {}], unreduced={"x"}>}, %v1: tensor<9xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>}, %v11: tensor<8x12xf64> {sdy.sharding = #sdy.sharding<@mesh, [{"y"}, {}]>}, %v13: tensor<8x0xf64> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"y"}]>}, %v32: tensor<3x12x12xf64> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}, {}]>}, %v33: tensor<3xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>}, %v45: tensor<1x12x1xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"y"}, {}], unreduced={"x"}>}) -> (tensor<1x4x6xi8>, tensor<12x1x3xf32>) {
    %v2 = "stablehlo.reshape"(%v1) : (tensor<9xi32>) -> (tensor<9xi32>)
    %v3 = "stablehlo.constant"() {value = dense<1> : tensor<i32>} : () -> (tensor<i32>)
    %v4 = "stablehlo.pad"(%v2, %v3) {edge_padding_low = array<i64: 0>, edge_padding_high = array<i64: -8>, interior_padding = array<i64: 0>} : (tensor<9xi32>, tensor<i32>) -> (tensor<1xi32>)
    %v5 = "stablehlo.reshape"(%v4) : (tensor<1xi32>) -> (tensor<i32>)
    %v6 = "stablehlo.constant"() {value = dense<4> : tensor<i32>} : () -> (tensor<i32>)
    %v7 = "stablehlo.remainder"(%v5, %v6) : (tensor<i32>, tensor<i32>) -> (tensor<i32>)
    %v19 = "stablehlo.case"(%v7) ({
      %v8 = "stablehlo.convert"(%v0) : (tensor<1x4x6xi8>) -> (tensor<1x4x6xf32>)
      %v9 = "stablehlo.convert"(%v8) : (tensor<1x4x6xf32>) -> (tensor<1x4x6xi8>)
      stablehlo.return %v9 : tensor<1x4x6xi8>
    }, {
      %v15 = "sdy.manual_computation"(%v11, %v13) ({ ^bb0(%v10: tensor<8x12xf64>, %v12: tensor<8x0xf64>):
        %v14 = "stablehlo.dot_general"(%v10, %v12) {dot_dimension_numbers = #stablehlo.dot<lhs_batching_dimensions = [0], rhs_batching_dimensions = [0], lhs_contracting_dimensions = [], rhs_contracting_dimensions = []>} : (tensor<8x12xf64>, tensor<8x0xf64>) -> (tensor<8x12x0xf64>)
        sdy.return %v14 : tensor<8x12x0xf64>
      }) {in_shardings = #sdy.sharding_per_value<[<@mesh, [{"x"}, {}]>, <@mesh, [{"x"}, {}]>]>, out_shardings = #sdy.sharding_per_value<[<@mesh, [{}, {}, {}], unreduced={"y"}>]>, manual_axes = #sdy<manual_axes{"y"}>} : (tensor<8x12xf64>, tensor<8x0xf64>) -> (tensor<8x12x0xf64>)
      %v16 = "stablehlo.convert"(%v15) : (tensor<8x12x0xf64>) -> (tensor<8x12x0xi8>)
      %v17 = "stablehlo.constant"() {value = dense<1> : tensor<i8>} : () -> (tensor<i8>)
      %v18 = "stablehlo.pad"(%v16, %v17) {edge_padding_low = array<i64: 0, 0, 0>, edge_padding_high = array<i64: -7, -8, 6>, interior_padding = array<i64: 0, 0, 0>} : (tensor<8x12x0xi8>, tensor<i8>) -> (tensor<1x4x6xi8>)
      stablehlo.return %v18 : tensor<1x4x6xi8>
    }) : (tensor<i32>) -> (tensor<1x4x6xi8>)
    %v20 = "stablehlo.slice"(%v19) {start_indices = array<i64: 0, 0, 1>, limit_indices = array<i64: 1, 4, 6>, strides = array<i64: 1, 1, 1>} : (tensor<1x4x6xi8>) -> (tensor<1x4x5xi8>)
    %v21 = "stablehlo.slice"(%v19) {start_indices = array<i64: 0, 0, 0>, limit_indices = array<i64: 1, 4, 1>, strides = array<i64: 1, 1, 1>} : (tensor<1x4x6xi8>) -> (tensor<1x4x1xi8>)
    %v22 = "stablehlo.concatenate"(%v20, %v21) {dimension = 2 : i64} : (tensor<1x4x5xi8>, tensor<1x4x1xi8>) -> (tensor<1x4x6xi8>)
    %v23 = "sdy.sharding_constraint"(%v22) {sharding = #sdy.sharding<@mesh, [{"y", ?}, {}, {}]>} : (tensor<1x4x6xi8>) -> (tensor<1x4x6xi8>)
    %v24 = "stablehlo.constant"() {value = dense<0> : tensor<1x4x6xi8>} : () -> (tensor<1x4x6xi8>)
    %v25 = "stablehlo.constant"() {value = dense<4> : tensor<i32>} : () -> (tensor<i32>)
    %v26 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> (tensor<i32>)
    %v42, %v43 = "stablehlo.while"(%v26, %v24) ({ ^bb0(%v27: tensor<i32>, %v28: tensor<1x4x6xi8>):
      %v29 = "stablehlo.compare"(%v27, %v25) {comparison_direction = #stablehlo<comparison_direction LT>} : (tensor<i32>, tensor<i32>) -> (tensor<i1>)
      stablehlo.return %v29 : tensor<i1>
    }, { ^bb0(%v30: tensor<i32>, %v31: tensor<1x4x6xi8>):
      %v34 = "chlo.ragged_dot"(%v11, %v32, %v33) {ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>} : (tensor<8x12xf64>, tensor<3x12x12xf64>, tensor<3xi32>) -> (tensor<8x12xf64>)
      %v35 = "stablehlo.convert"(%v34) : (tensor<8x12xf64>) -> (tensor<8x12xi8>)
      %v36 = "stablehlo.reshape"(%v35) : (tensor<8x12xi8>) -> (tensor<96xi8>)
      %v37 = "stablehlo.constant"() {value = dense<1> : tensor<i8>} : () -> (tensor<i8>)
      %v38 = "stablehlo.pad"(%v36, %v37) {edge_padding_low = array<i64: 0>, edge_padding_high = array<i64: -72>, interior_padding = array<i64: 0>} : (tensor<96xi8>, tensor<i8>) -> (tensor<24xi8>)
      %v39 = "stablehlo.reshape"(%v38) : (tensor<24xi8>) -> (tensor<1x4x6xi8>)
      %v40 = "stablehlo.constant"() {value = dense<1> : tensor<i32>} : () -> (tensor<i32>)
      %v41 = "stablehlo.add"(%v30, %v40) : (tensor<i32>, tensor<i32>) -> (tensor<i32>)
      stablehlo.return %v41, %v39 : tensor<i32>, tensor<1x4x6xi8>
    }) : (tensor<i32>, tensor<1x4x6xi8>) -> (tensor<i32>, tensor<1x4x6xi8>)
    %v44 = "stablehlo.convert"(%v43) : (tensor<1x4x6xi8>) -> (tensor<1x4x6xf32>)
    %v46 = "stablehlo.convolution"(%v44, %v45) {dimension_numbers = #stablehlo.conv<[b, f, 0]x[0, o, i]->[f, b, 0]>, window_strides = array<i64: 2>, padding = dense<[[0, -1]]> : tensor<1x2xi64>, lhs_dilation = array<i64: 1>, rhs_dilation = array<i64: 1>, window_reversal = array<i1: false>, feature_group_count = 4 : i64, batch_group_count = 1 : i64} : (tensor<1x4x6xf32>, tensor<1x12x1xf32>) -> (tensor<12x1x3xf32>)
    %v47 = "stablehlo.reverse"(%v46) {dimensions = array<i64: 0, 2>} : (tensor<12x1x3xf32>) -> (tensor<12x1x3xf32>)
    %v48 = "sdy.sharding_constraint"(%v47) {sharding = #sdy.sharding<@mesh, [{"y"}, {"x"}, {}]>} : (tensor<12x1x3xf32>) -> (tensor<12x1x3xf32>)
    return %v23, %v48 : tensor<1x4x6xi8>, tensor<12x1x3xf32>
  }
}
