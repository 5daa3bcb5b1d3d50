module @random attributes {mhlo.num_partitions = 8 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["x"=2, "y"=4]>
  func.func public @main(%v0: tensor<16xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"y", ?}]>}, %v1: tensor<16x6xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"x"}]>}, %v4: tensor<10xf32>, %v14: tensor<i32> {sdy.sharding = #sdy.sharding<@mesh, []>}, %v17: tensor<7x5xi8> {sdy.sharding = #sdy.sharding<@mesh, [{"y", ?}, {}]>}, %v18: tensor<5x8xi8> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}], unreduced={"y"}>}, %v19: tensor<4xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}]>}, %v24: tensor<4x24xf64> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"x"}]>}, %v27: tensor<8x14x7xf64> {sdy.sharding = #sdy.sharding<@mesh, [{"y":(2)2}, {"x", ?}, {"y":(1)2}]>}, %v33: tensor<2x32xi8> {sdy.sharding = #sdy.sharding<@mesh, [{"y"}, {"x"}]>}, %v72: tensor<30x12xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"y"}, {}], unreduced={"x"}>}) -> (tensor<6xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>}, tensor<12xf32>) {
    %v2 = "stablehlo.dot_general"(%v0, %v1) {dot_dimension_numbers = #stablehlo.dot<lhs_batching_dimensions = [], rhs_batching_dimensions = [], lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0]>} : (tensor<16xi32>, tensor<16x6xi32>) -> (tensor<6xi32>)
    %v10 = "sdy.manual_computation"(%v4) ({ ^bb0(%v3: tensor<5xf32>):
      %v5 = "stablehlo.all_gather"(%v3) {channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, replica_groups = dense<[[0, 4], [1, 5], [2, 6], [3, 7]]> : tensor<4x2xi64>, use_global_device_ids, all_gather_dim = 0 : i64} : (tensor<5xf32>) -> (tensor<10xf32>)
      %v9 = "stablehlo.all_reduce"(%v5) ({ ^bb0(%v6: tensor<f32>, %v7: tensor<f32>):
        %v8 = "stablehlo.minimum"(%v6, %v7) : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
        stablehlo.return %v8 : tensor<f32>
      }) {channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, replica_groups = dense<[[0, 4], [1, 5], [2, 6], [3, 7]]> : tensor<4x2xi64>, use_global_device_ids} : (tensor<10xf32>) -> (tensor<10xf32>)
      sdy.return %v9 : tensor<10xf32>
    }) {in_shardings = #sdy.sharding_per_value<[<@mesh, [{"x", "y"}]>]>, out_shardings = #sdy.sharding_per_value<[<@mesh, [{"y":(1)2}]>]>, manual_axes = #sdy<manual_axes{"x"}>} : (tensor<10xf32>) -> (tensor<10xf32>)
    %v11 = "sdy.sharding_constraint"(%v10) {sharding = #sdy.sharding<@mesh, [{}]>} : (tensor<10xf32>) -> (tensor<10xf32>)
    %v12 = "stablehlo.transpose"(%v2) {permutation = array<i64: 0>} : (tensor<6xi32>) -> (tensor<6xi32>)
    %v13 = "sdy.sharding_constraint"(%v12) {sharding = #sdy.sharding<@mesh, [{"y"}]>} : (tensor<6xi32>) -> (tensor<6xi32>)
    %v15 = "stablehlo.constant"() {value = dense<4> : tensor<i32>} : () -> (tensor<i32>)
    %v16 = "stablehlo.remainder"(%v14, %v15) : (tensor<i32>, tensor<i32>) -> (tensor<i32>)
    %v64 = "stablehlo.case"(%v16) ({
      %v20 = "chlo.ragged_dot"(%v17, %v18, %v19) {ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0], lhs_ragged_dimensions = [1]>} : (tensor<7x5xi8>, tensor<5x8xi8>, tensor<4xi32>) -> (tensor<4x7x8xi8>)
      %v21 = "stablehlo.negate"(%v2) : (tensor<6xi32>) -> (tensor<6xi32>)
      %v22 = "sdy.sharding_constraint"(%v21) {sharding = #sdy.sharding<@mesh, [{"y", "x"}]>} : (tensor<6xi32>) -> (tensor<6xi32>)
      %v39, %v40 = "sdy.manual_computation"(%v24, %v27, %v33) ({ ^bb0(%v23: tensor<4x6xf64>, %v26: tensor<8x7x7xf64>, %v32: tensor<2x4xi8>):
        %v25 = "stablehlo.multiply"(%v23, %v23) : (tensor<4x6xf64>, tensor<4x6xf64>) -> (tensor<4x6xf64>)
        %v31 = "stablehlo.reduce_scatter"(%v26) ({ ^bb0(%v28: tensor<f64>, %v29: tensor<f64>):
          %v30 = "stablehlo.add"(%v28, %v29) : (tensor<f64>, tensor<f64>) -> (tensor<f64>)
          stablehlo.return %v30 : tensor<f64>
        }) {channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, replica_groups = dense<[[0, 1, 2, 3, 4, 5, 6, 7]]> : tensor<1x8xi64>, use_global_device_ids, scatter_dimension = 0 : i64} : (tensor<8x7x7xf64>) -> (tensor<1x7x7xf64>)
        %v34 = "stablehlo.gather"(%v31, %v32) {dimension_numbers = #stablehlo.gather<offset_dims = [0, 1, 3], collapsed_slice_dims = [], operand_batching_dims = [], start_indices_batching_dims = [], start_index_map = [1, 2], index_vector_dim = 0>, slice_sizes = array<i64: 1, 7, 7>} : (tensor<1x7x7xf64>, tensor<2x4xi8>) -> (tensor<1x7x4x7xf64>)
        %v38 = "stablehlo.all_reduce"(%v25) ({ ^bb0(%v35: tensor<f64>, %v36: tensor<f64>):
          %v37 = "stablehlo.add"(%v35, %v36) : (tensor<f64>, tensor<f64>) -> (tensor<f64>)
          stablehlo.return %v37 : tensor<f64>
        }) {channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, replica_groups = dense<[[0, 1, 2, 3], [4, 5, 6, 7]]> : tensor<2x4xi64>, use_global_device_ids} : (tensor<4x6xf64>) -> (tensor<4x6xf64>)
        sdy.return %v38, %v34 : tensor<4x6xf64>, tensor<1x7x4x7xf64>
      }) {in_shardings = #sdy.sharding_per_value<[<@mesh, [{}, {"y"}]>, <@mesh, [{}, {"x"}, {}]>, <@mesh, [{}, {"y", "x"}]>]>, out_shardings = #sdy.sharding_per_value<[<@mesh, [{}, {"x"}]>, <@mesh, [{}, {"x", ?}, {"y"}, {}]>]>, manual_axes = #sdy<manual_axes{"x", "y"}>} : (tensor<4x24xf64>, tensor<8x14x7xf64>, tensor<2x32xi8>) -> (tensor<4x12xf64>, tensor<1x14x16x7xf64>)
      %v41 = "sdy.sharding_constraint"(%v39) {sharding = #sdy.sharding<@mesh, [{}, {}]>} : (tensor<4x12xf64>) -> (tensor<4x12xf64>)
      %v42 = "sdy.sharding_constraint"(%v40) {sharding = #sdy.sharding<@mesh, [{}, {}, {}, {}]>} : (tensor<1x14x16x7xf64>) -> (tensor<1x14x16x7xf64>)
      %v43 = "stablehlo.convert"(%v20) : (tensor<4x7x8xi8>) -> (tensor<4x7x8xi32>)
      %v44 = "stablehlo.reshape"(%v43) : (tensor<4x7x8xi32>) -> (tensor<224xi32>)
      %v45 = "stablehlo.constant"() {value = dense<1> : tensor<i32>} : () -> (tensor<i32>)
      %v46 = "stablehlo.pad"(%v44, %v45) {edge_padding_low = array<i64: 0>, edge_padding_high = array<i64: -218>, interior_padding = array<i64: 0>} : (tensor<224xi32>, tensor<i32>) -> (tensor<6xi32>)
      %v47 = "stablehlo.add"(%v13, %v46) : (tensor<6xi32>, tensor<6xi32>) -> (tensor<6xi32>)
      %v48 = "stablehlo.add"(%v47, %v22) : (tensor<6xi32>, tensor<6xi32>) -> (tensor<6xi32>)
      %v49 = "stablehlo.convert"(%v41) : (tensor<4x12xf64>) -> (tensor<4x12xi32>)
      %v50 = "stablehlo.reshape"(%v49) : (tensor<4x12xi32>) -> (tensor<48xi32>)
      %v51 = "stablehlo.constant"() {value = dense<1> : tensor<i32>} : () -> (tensor<i32>)
      %v52 = "stablehlo.pad"(%v50, %v51) {edge_padding_low = array<i64: 0>, edge_padding_high = array<i64: -42>, interior_padding = array<i64: 0>} : (tensor<48xi32>, tensor<i32>) -> (tensor<6xi32>)
      %v53 = "stablehlo.add"(%v48, %v52) : (tensor<6xi32>, tensor<6xi32>) -> (tensor<6xi32>)
      %v54 = "stablehlo.convert"(%v42) : (tensor<1x14x16x7xf64>) -> (tensor<1x14x16x7xi32>)
      %v55 = "stablehlo.reshape"(%v54) : (tensor<1x14x16x7xi32>) -> (tensor<1568xi32>)
      %v56 = "stablehlo.constant"() {value = dense<1> : tensor<i32>} : () -> (tensor<i32>)
      %v57 = "stablehlo.pad"(%v55, %v56) {edge_padding_low = array<i64: 0>, edge_padding_high = array<i64: -1562>, interior_padding = array<i64: 0>} : (tensor<1568xi32>, tensor<i32>) -> (tensor<6xi32>)
      %v58 = "stablehlo.add"(%v53, %v57) : (tensor<6xi32>, tensor<6xi32>) -> (tensor<6xi32>)
      stablehlo.return %v58 : tensor<6xi32>
    }, {
      %v62 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> (tensor<i32>)
      %v63 = "stablehlo.reduce_window"(%v13, %v62) ({ ^bb0(%v59: tensor<i32>, %v60: tensor<i32>):
        %v61 = "stablehlo.xor"(%v59, %v60) : (tensor<i32>, tensor<i32>) -> (tensor<i32>)
        stablehlo.return %v61 : tensor<i32>
      }) {window_strides = array<i64: 1>, padding = dense<[[5, 0]]> : tensor<1x2xi64>, window_dimensions = array<i64: 6>} : (tensor<6xi32>, tensor<i32>) -> (tensor<6xi32>)
      stablehlo.return %v63 : tensor<6xi32>
    }) : (tensor<i32>) -> (tensor<6xi32>)
    %v65 = "sdy.sharding_constraint"(%v64) {sharding = #sdy.sharding<@mesh, [{}]>} : (tensor<6xi32>) -> (tensor<6xi32>)
    %v69 = "stablehlo.constant"() {value = dense<0x7F800000> : tensor<f32>} : () -> (tensor<f32>)
    %v70 = "stablehlo.reduce_window"(%v11, %v69) ({ ^bb0(%v66: tensor<f32>, %v67: tensor<f32>):
      %v68 = "stablehlo.minimum"(%v66, %v67) : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
      stablehlo.return %v68 : tensor<f32>
    }) {window_strides = array<i64: 1>, padding = dense<[[1, 3]]> : tensor<1x2xi64>, window_dimensions = array<i64: 3>, base_dilations = array<i64: 3>, window_dilations = array<i64: 1>} : (tensor<10xf32>, tensor<f32>) -> (tensor<30xf32>)
    %v71 = "sdy.sharding_constraint"(%v70) {sharding = #sdy.sharding<@mesh, [{"y"}], unreduced={"x"}>} : (tensor<30xf32>) -> (tensor<30xf32>)
    %v73 = "stablehlo.dot_general"(%v71, %v72) {dot_dimension_numbers = #stablehlo.dot<lhs_batching_dimensions = [], rhs_batching_dimensions = [], lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0]>} : (tensor<30xf32>, tensor<30x12xf32>) -> (tensor<12xf32>)
    return %v65, %v73 : tensor<6xi32>, tensor<12xf32>
  }
}
