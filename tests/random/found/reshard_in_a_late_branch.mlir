module @random attributes {mhlo.num_partitions = 2 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["x"=2, "y"=1]>
  func.func public @main(%v0: tensor<9x6x2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}, {"y"}]>}, %v3: tensor<i32> {sdy.sharding = #sdy.sharding<@mesh, [], unreduced={"y"}>}, %v4: tensor<i32> {sdy.sharding = #sdy.sharding<@mesh, []>}, %v18: tensor<4x2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>}, %v20: tensor<4x9xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"x"}]>}, %v25: tensor<2x6x5xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"y"}, {}, {"x"}]>}, %v43: tensor<2x1x1xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"y"}, {}, {}], unreduced={"x"}>}, %v48: tensor<2x2xi64> {sdy.sharding = #sdy.sharding<@mesh, [{?}, {}]>}, %v67: tensor<6xf32> {sdy.sharding = #sdy.sharding<@mesh, [{?}]>}, %v71: tensor<2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"x", "y", ?}]>}, %v74: tensor<9x1x5xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"y"}, {}, {}]>}, %v77: tensor<i32> {sdy.sharding = #sdy.sharding<@mesh, []>}, %v91: tensor<6x1x9xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"y", ?}, {?}, {"x"}]>}) -> (tensor<9x1x6xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}, {"y"}]>}, tensor<9x1x1xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}, {"y"}]>}, tensor<9xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x", ?}]>}) {
    %v1 = "stablehlo.transpose"(%v0) {permutation = array<i64: 0, 2, 1>} : (tensor<9x6x2xf32>) -> (tensor<9x2x6xf32>)
    %v2 = "stablehlo.slice"(%v1) {start_indices = array<i64: 0, 0, 0>, limit_indices = array<i64: 9, 1, 6>, strides = array<i64: 1, 1, 1>} : (tensor<9x2x6xf32>) -> (tensor<9x1x6xf32>)
    %v5 = "stablehlo.dynamic_slice"(%v2, %v3, %v4, %v4) {slice_sizes = array<i64: 9, 1, 6>} : (tensor<9x1x6xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<9x1x6xf32>)
    %v6 = "sdy.sharding_constraint"(%v5) {sharding = #sdy.sharding<@mesh, [{}, {"y"}, {"x"}]>} : (tensor<9x1x6xf32>) -> (tensor<9x1x6xf32>)
    %v7 = "stablehlo.constant"() {value = dense<4> : tensor<i32>} : () -> (tensor<i32>)
    %v8 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> (tensor<i32>)
    %v106, %v107, %v108 = "stablehlo.while"(%v8, %v2, %v6) ({ ^bb0(%v9: tensor<i32>, %v10: tensor<9x1x6xf32>, %v11: tensor<9x1x6xf32>):
      %v12 = "stablehlo.compare"(%v9, %v7) {comparison_direction = #stablehlo<comparison_direction LT>} : (tensor<i32>, tensor<i32>) -> (tensor<i1>)
      stablehlo.return %v12 : tensor<i1>
    }, { ^bb0(%v13: tensor<i32>, %v14: tensor<9x1x6xf32>, %v15: tensor<9x1x6xf32>):
      %v16 = "stablehlo.constant"() {value = dense<4> : tensor<i32>} : () -> (tensor<i32>)
      %v17 = "stablehlo.remainder"(%v13, %v16) : (tensor<i32>, tensor<i32>) -> (tensor<i32>)
      %v89 = "stablehlo.case"(%v17) ({
        %v19 = "stablehlo.gather"(%v2, %v18) {dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [1, 2], operand_batching_dims = [], start_indices_batching_dims = [], start_index_map = [1, 0], index_vector_dim = 1>, slice_sizes = array<i64: 9, 1, 1>} : (tensor<9x1x6xf32>, tensor<4x2xi32>) -> (tensor<4x9xf32>)
        %v21 = "stablehlo.constant"() {value = dense<1.000000e-01> : tensor<4x9xf32>} : () -> (tensor<4x9xf32>)
        %v22 = "stablehlo.compare"(%v20, %v21) {comparison_direction = #stablehlo<comparison_direction NE>} : (tensor<4x9xf32>, tensor<4x9xf32>) -> (tensor<4x9xi1>)
        %v23 = "stablehlo.constant"() {value = dense<0.000000e+00> : tensor<4x9xf32>} : () -> (tensor<4x9xf32>)
        %v24 = "stablehlo.select"(%v22, %v19, %v23) : (tensor<4x9xi1>, tensor<4x9xf32>, tensor<4x9xf32>) -> (tensor<4x9xf32>)
        %v26 = "stablehlo.convolution"(%v2, %v25) {dimension_numbers = #stablehlo.conv<[0, b, f]x[o, i, 0]->[0, b, f]>, window_strides = array<i64: 1>, padding = dense<[[2, 2]]> : tensor<1x2xi64>, lhs_dilation = array<i64: 1>, rhs_dilation = array<i64: 1>, window_reversal = array<i1: false>, feature_group_count = 1 : i64, batch_group_count = 1 : i64} : (tensor<9x1x6xf32>, tensor<2x6x5xf32>) -> (tensor<9x1x2xf32>)
        %v27 = "sdy.sharding_constraint"(%v26) {sharding = #sdy.sharding<@mesh, [{}, {"y"}, {}]>} : (tensor<9x1x2xf32>) -> (tensor<9x1x2xf32>)
        %v28 = "stablehlo.convert"(%v24) : (tensor<4x9xf32>) -> (tensor<4x9xi32>)
        %v29 = "stablehlo.reshape"(%v28) : (tensor<4x9xi32>) -> (tensor<36xi32>)
        %v30 = "stablehlo.constant"() {value = dense<1> : tensor<i32>} : () -> (tensor<i32>)
        %v31 = "stablehlo.pad"(%v29, %v30) {edge_padding_low = array<i64: 0>, edge_padding_high = array<i64: -35>, interior_padding = array<i64: 0>} : (tensor<36xi32>, tensor<i32>) -> (tensor<1xi32>)
        %v32 = "stablehlo.reshape"(%v31) : (tensor<1xi32>) -> (tensor<i32>)
        %v33 = "stablehlo.convert"(%v27) : (tensor<9x1x2xf32>) -> (tensor<9x1x2xi32>)
        %v34 = "stablehlo.reshape"(%v33) : (tensor<9x1x2xi32>) -> (tensor<18xi32>)
        %v35 = "stablehlo.constant"() {value = dense<1> : tensor<i32>} : () -> (tensor<i32>)
        %v36 = "stablehlo.pad"(%v34, %v35) {edge_padding_low = array<i64: 0>, edge_padding_high = array<i64: -17>, interior_padding = array<i64: 0>} : (tensor<18xi32>, tensor<i32>) -> (tensor<1xi32>)
        %v37 = "stablehlo.reshape"(%v36) : (tensor<1xi32>) -> (tensor<i32>)
        stablehlo.return %v37 : tensor<i32>
      }, {
        %v38 = "stablehlo.broadcast_in_dim"(%v15) {broadcast_dimensions = array<i64: 1, 2, 3>} : (tensor<9x1x6xf32>) -> (tensor<4x9x3x6xf32>)
        %v39 = "stablehlo.constant"() {value = dense<9> : tensor<ui32>} : () -> (tensor<ui32>)
        %v40 = "stablehlo.constant"() {value = dense<1> : tensor<ui32>} : () -> (tensor<ui32>)
        %v41 = "stablehlo.constant"() {value = dense<1> : tensor<ui32>} : () -> (tensor<ui32>)
        %v42 = "stablehlo.dynamic_update_slice"(%v15, %v15, %v39, %v40, %v41) : (tensor<9x1x6xf32>, tensor<9x1x6xf32>, tensor<ui32>, tensor<ui32>, tensor<ui32>) -> (tensor<9x1x6xf32>)
        %v44 = "stablehlo.constant"() {value = dense<0.000000e+00> : tensor<9x1x6xf32>} : () -> (tensor<9x1x6xf32>)
        %v49 = "stablehlo.scatter"(%v44, %v48, %v43) ({ ^bb0(%v45: tensor<f32>, %v46: tensor<f32>):
          %v47 = "stablehlo.add"(%v45, %v46) : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
          stablehlo.return %v47 : tensor<f32>
        }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1, 2], inserted_window_dims = [2], input_batching_dims = [], scatter_indices_batching_dims = [], scatter_dims_to_operand_dims = [0, 2], index_vector_dim = 1>} : (tensor<9x1x6xf32>, tensor<2x2xi64>, tensor<2x1x1xf32>) -> (tensor<9x1x6xf32>)
        %v50 = "stablehlo.convert"(%v38) : (tensor<4x9x3x6xf32>) -> (tensor<4x9x3x6xi32>)
        %v51 = "stablehlo.reshape"(%v50) : (tensor<4x9x3x6xi32>) -> (tensor<648xi32>)
        %v52 = "stablehlo.constant"() {value = dense<1> : tensor<i32>} : () -> (tensor<i32>)
        %v53 = "stablehlo.pad"(%v51, %v52) {edge_padding_low = array<i64: 0>, edge_padding_high = array<i64: -647>, interior_padding = array<i64: 0>} : (tensor<648xi32>, tensor<i32>) -> (tensor<1xi32>)
        %v54 = "stablehlo.reshape"(%v53) : (tensor<1xi32>) -> (tensor<i32>)
        %v55 = "stablehlo.add"(%v13, %v54) : (tensor<i32>, tensor<i32>) -> (tensor<i32>)
        %v56 = "stablehlo.convert"(%v42) : (tensor<9x1x6xf32>) -> (tensor<9x1x6xi32>)
        %v57 = "stablehlo.reshape"(%v56) : (tensor<9x1x6xi32>) -> (tensor<54xi32>)
        %v58 = "stablehlo.constant"() {value = dense<1> : tensor<i32>} : () -> (tensor<i32>)
        %v59 = "stablehlo.pad"(%v57, %v58) {edge_padding_low = array<i64: 0>, edge_padding_high = array<i64: -53>, interior_padding = array<i64: 0>} : (tensor<54xi32>, tensor<i32>) -> (tensor<1xi32>)
        %v60 = "stablehlo.reshape"(%v59) : (tensor<1xi32>) -> (tensor<i32>)
        %v61 = "stablehlo.convert"(%v49) : (tensor<9x1x6xf32>) -> (tensor<9x1x6xi32>)
        %v62 = "stablehlo.reshape"(%v61) : (tensor<9x1x6xi32>) -> (tensor<54xi32>)
        %v63 = "stablehlo.constant"() {value = dense<1> : tensor<i32>} : () -> (tensor<i32>)
        %v64 = "stablehlo.pad"(%v62, %v63) {edge_padding_low = array<i64: 0>, edge_padding_high = array<i64: -53>, interior_padding = array<i64: 0>} : (tensor<54xi32>, tensor<i32>) -> (tensor<1xi32>)
        %v65 = "stablehlo.reshape"(%v64) : (tensor<1xi32>) -> (tensor<i32>)
        %v66 = "stablehlo.add"(%v60, %v65) : (tensor<i32>, tensor<i32>) -> (tensor<i32>)
        stablehlo.return %v66 : tensor<i32>
      }, {
        %v72 = "stablehlo.scatter"(%v2, %v71, %v67) ({ ^bb0(%v68: tensor<f32>, %v69: tensor<f32>):
          %v70 = "stablehlo.add"(%v68, %v69) : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
          stablehlo.return %v70 : tensor<f32>
        }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0], inserted_window_dims = [0, 1], input_batching_dims = [], scatter_indices_batching_dims = [], scatter_dims_to_operand_dims = [0, 1], index_vector_dim = 0>} : (tensor<9x1x6xf32>, tensor<2xi32>, tensor<6xf32>) -> (tensor<9x1x6xf32>)
        %v73 = "stablehlo.reshape"(%v72) : (tensor<9x1x6xf32>) -> (tensor<54xf32>)
        %v75 = "stablehlo.constant"() {value = dense<2> : tensor<i32>} : () -> (tensor<i32>)
        %v76 = "stablehlo.subtract"(%v3, %v75) : (tensor<i32>, tensor<i32>) -> (tensor<i32>)
        %v78 = "stablehlo.dynamic_update_slice"(%v15, %v74, %v76, %v77, %v3) : (tensor<9x1x6xf32>, tensor<9x1x5xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<9x1x6xf32>)
        %v79 = "stablehlo.convert"(%v73) : (tensor<54xf32>) -> (tensor<54xi32>)
        %v80 = "stablehlo.reshape"(%v79) : (tensor<54xi32>) -> (tensor<54xi32>)
        %v81 = "stablehlo.constant"() {value = dense<1> : tensor<i32>} : () -> (tensor<i32>)
        %v82 = "stablehlo.pad"(%v80, %v81) {edge_padding_low = array<i64: 0>, edge_padding_high = array<i64: -53>, interior_padding = array<i64: 0>} : (tensor<54xi32>, tensor<i32>) -> (tensor<1xi32>)
        %v83 = "stablehlo.reshape"(%v82) : (tensor<1xi32>) -> (tensor<i32>)
        %v84 = "stablehlo.convert"(%v78) : (tensor<9x1x6xf32>) -> (tensor<9x1x6xi32>)
        %v85 = "stablehlo.reshape"(%v84) : (tensor<9x1x6xi32>) -> (tensor<54xi32>)
        %v86 = "stablehlo.constant"() {value = dense<1> : tensor<i32>} : () -> (tensor<i32>)
        %v87 = "stablehlo.pad"(%v85, %v86) {edge_padding_low = array<i64: 0>, edge_padding_high = array<i64: -53>, interior_padding = array<i64: 0>} : (tensor<54xi32>, tensor<i32>) -> (tensor<1xi32>)
        %v88 = "stablehlo.reshape"(%v87) : (tensor<1xi32>) -> (tensor<i32>)
        stablehlo.return %v88 : tensor<i32>
      }) : (tensor<i32>) -> (tensor<i32>)
      %v90 = "sdy.reshard"(%v89) {sharding = #sdy.sharding<@mesh, []>} : (tensor<i32>) -> (tensor<i32>)
      %v92 = "stablehlo.dot_general"(%v14, %v91) {dot_dimension_numbers = #stablehlo.dot<lhs_batching_dimensions = [], rhs_batching_dimensions = [], lhs_contracting_dimensions = [0, 1], rhs_contracting_dimensions = [2, 1]>} : (tensor<9x1x6xf32>, tensor<6x1x9xf32>) -> (tensor<6x6xf32>)
      %v93 = "sdy.sharding_constraint"(%v92) {sharding = #sdy.sharding<@mesh, [{}, {"x"}]>} : (tensor<6x6xf32>) -> (tensor<6x6xf32>)
      %v94 = "stablehlo.convert"(%v90) : (tensor<i32>) -> (tensor<f32>)
      %v95 = "stablehlo.reshape"(%v94) : (tensor<f32>) -> (tensor<1xf32>)
      %v96 = "stablehlo.constant"() {value = dense<1.000000e+00> : tensor<f32>} : () -> (tensor<f32>)
      %v97 = "stablehlo.pad"(%v95, %v96) {edge_padding_low = array<i64: 0>, edge_padding_high = array<i64: 53>, interior_padding = array<i64: 0>} : (tensor<1xf32>, tensor<f32>) -> (tensor<54xf32>)
      %v98 = "stablehlo.reshape"(%v97) : (tensor<54xf32>) -> (tensor<9x1x6xf32>)
      %v99 = "stablehlo.add"(%v14, %v98) : (tensor<9x1x6xf32>, tensor<9x1x6xf32>) -> (tensor<9x1x6xf32>)
      %v100 = "stablehlo.reshape"(%v93) : (tensor<6x6xf32>) -> (tensor<36xf32>)
      %v101 = "stablehlo.constant"() {value = dense<1.000000e+00> : tensor<f32>} : () -> (tensor<f32>)
      %v102 = "stablehlo.pad"(%v100, %v101) {edge_padding_low = array<i64: 0>, edge_padding_high = array<i64: 18>, interior_padding = array<i64: 0>} : (tensor<36xf32>, tensor<f32>) -> (tensor<54xf32>)
      %v103 = "stablehlo.reshape"(%v102) : (tensor<54xf32>) -> (tensor<9x1x6xf32>)
      %v104 = "stablehlo.constant"() {value = dense<1> : tensor<i32>} : () -> (tensor<i32>)
      %v105 = "stablehlo.add"(%v13, %v104) : (tensor<i32>, tensor<i32>) -> (tensor<i32>)
      stablehlo.return %v105, %v99, %v103 : tensor<i32>, tensor<9x1x6xf32>, tensor<9x1x6xf32>
    }) : (tensor<i32>, tensor<9x1x6xf32>, tensor<9x1x6xf32>) -> (tensor<i32>, tensor<9x1x6xf32>, tensor<9x1x6xf32>)
    %v112 = "stablehlo.constant"() {value = dense<0.000000e+00> : tensor<f32>} : () -> (tensor<f32>)
    %v113 = "stablehlo.reduce_window"(%v6, %v112) ({ ^bb0(%v109: tensor<f32>, %v110: tensor<f32>):
      %v111 = "stablehlo.add"(%v109, %v110) : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
      stablehlo.return %v111 : tensor<f32>
    }) {window_strides = array<i64: 1, 1, 3>, padding = dense<[[0, 0], [0, 0], [0, 7]]> : tensor<3x2xi64>, window_dimensions = array<i64: 1, 1, 5>, base_dilations = array<i64: 1, 1, 1>, window_dilations = array<i64: 1, 1, 3>} : (tensor<9x1x6xf32>, tensor<f32>) -> (tensor<9x1x1xf32>)
    %v114 = "sdy.sharding_constraint"(%v113) {sharding = #sdy.sharding<@mesh, [{"x"}, {?}, {}]>} : (tensor<9x1x1xf32>) -> (tensor<9x1x1xf32>)
    %v118 = "stablehlo.constant"() {value = dense<0.000000e+00> : tensor<f32>} : () -> (tensor<f32>)
    %v119 = "stablehlo.reduce"(%v107, %v118) ({ ^bb0(%v115: tensor<f32>, %v116: tensor<f32>):
      %v117 = "stablehlo.add"(%v115, %v116) : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
      stablehlo.return %v117 : tensor<f32>
    }) {dimensions = array<i64: 1, 2>} : (tensor<9x1x6xf32>, tensor<f32>) -> (tensor<9xf32>)
    return %v108, %v114, %v119 : tensor<9x1x6xf32>, tensor<9x1x1xf32>, tensor<9xf32>
  }
}
