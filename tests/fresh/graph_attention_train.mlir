module @jit_step attributes {mhlo.num_partitions = 8 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["graph"=4, "feature"=2]> {stablehlo.mesh = {axes = [{name = "graph", size = 4 : i64}, {name = "feature", size = 2 : i64}]}}
  func.func public @main(%arg0: tensor<32x7xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>}, %arg1: tensor<32x32xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"feature"}]>}, %arg2: tensor<32xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"feature"}]>}, %arg3: tensor<32x32xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"feature"}]>}, %arg4: tensor<32xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"feature"}]>}, %arg5: tensor<128x32xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"graph"}, {}]>}, %arg6: tensor<512xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"graph"}]>}, %arg7: tensor<512xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"graph"}]>}, %arg8: tensor<128xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"graph"}]>}) -> (tensor<32x7xf32> {jax.result_info = "result[0]['head']"}, tensor<32x32xf32> {jax.result_info = "result[0]['layers'][0][0]"}, tensor<32xf32> {jax.result_info = "result[0]['layers'][0][1]"}, tensor<32x32xf32> {jax.result_info = "result[0]['layers'][1][0]"}, tensor<32xf32> {jax.result_info = "result[0]['layers'][1][1]"}, tensor<f32> {jax.result_info = "result[1]"}) {
    %0 = stablehlo.dot_general %arg5, %arg1, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<128x32xf32>, tensor<32x32xf32>) -> tensor<128x32xf32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<512xi32>
    %2 = stablehlo.compare LT, %arg6, %1, SIGNED : (tensor<512xi32>, tensor<512xi32>) -> tensor<512xi1>
    %c_0 = stablehlo.constant dense<128> : tensor<i32>
    %3 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<512xi32>
    %4 = stablehlo.add %arg6, %3 : tensor<512xi32>
    %5 = stablehlo.select %2, %4, %arg6 : tensor<512xi1>, tensor<512xi32>
    %6 = stablehlo.broadcast_in_dim %5, dims = [0] : (tensor<512xi32>) -> tensor<512x1xi32>
    %7 = "stablehlo.gather"(%0, %6) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, indices_are_sorted = false, slice_sizes = array<i64: 1, 32>}> : (tensor<128x32xf32>, tensor<512x1xi32>) -> tensor<512x32xf32>
    %c_1 = stablehlo.constant dense<0> : tensor<i32>
    %8 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<i32>) -> tensor<512xi32>
    %9 = stablehlo.compare LT, %arg7, %8, SIGNED : (tensor<512xi32>, tensor<512xi32>) -> tensor<512xi1>
    %c_2 = stablehlo.constant dense<128> : tensor<i32>
    %10 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i32>) -> tensor<512xi32>
    %11 = stablehlo.add %arg7, %10 : tensor<512xi32>
    %12 = stablehlo.select %9, %11, %arg7 : tensor<512xi1>, tensor<512xi32>
    %13 = stablehlo.broadcast_in_dim %12, dims = [0] : (tensor<512xi32>) -> tensor<512x1xi32>
    %14 = "stablehlo.gather"(%arg5, %13) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, indices_are_sorted = false, slice_sizes = array<i64: 1, 32>}> : (tensor<128x32xf32>, tensor<512x1xi32>) -> tensor<512x32xf32>
    %15 = stablehlo.add %7, %14 : tensor<512x32xf32>
    %16 = stablehlo.dot_general %15, %arg2, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<512x32xf32>, tensor<32xf32>) -> tensor<512xf32>
    %17:2 = call @leaky_relu(%16) : (tensor<512xf32>) -> (tensor<512xf32>, tensor<512xi1>)
    %18 = stablehlo.exponential %17#0 : tensor<512xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %19 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<128xf32>
    %20 = stablehlo.broadcast_in_dim %arg7, dims = [0] : (tensor<512xi32>) -> tensor<512x1xi32>
    %21 = "stablehlo.scatter"(%19, %20, %18) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg9: tensor<f32>, %arg10: tensor<f32>):
      %213 = stablehlo.add %arg9, %arg10 : tensor<f32>
      stablehlo.return %213 : tensor<f32>
    }) : (tensor<128xf32>, tensor<512x1xi32>, tensor<512xf32>) -> tensor<128xf32>
    %cst_3 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %22 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<128xf32>
    %23 = stablehlo.add %21, %22 : tensor<128xf32>
    %24 = stablehlo.broadcast_in_dim %18, dims = [0] : (tensor<512xf32>) -> tensor<512x1xf32>
    %25 = stablehlo.broadcast_in_dim %24, dims = [0, 1] : (tensor<512x1xf32>) -> tensor<512x32xf32>
    %26 = stablehlo.multiply %7, %25 : tensor<512x32xf32>
    %cst_4 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %27 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<128x32xf32>
    %28 = stablehlo.broadcast_in_dim %arg7, dims = [0] : (tensor<512xi32>) -> tensor<512x1xi32>
    %29 = "stablehlo.scatter"(%27, %28, %26) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg9: tensor<f32>, %arg10: tensor<f32>):
      %213 = stablehlo.add %arg9, %arg10 : tensor<f32>
      stablehlo.return %213 : tensor<f32>
    }) : (tensor<128x32xf32>, tensor<512x1xi32>, tensor<512x32xf32>) -> tensor<128x32xf32>
    %30 = stablehlo.broadcast_in_dim %23, dims = [0] : (tensor<128xf32>) -> tensor<128x1xf32>
    %31 = stablehlo.broadcast_in_dim %30, dims = [0, 1] : (tensor<128x1xf32>) -> tensor<128x32xf32>
    %32 = stablehlo.divide %29, %31 : tensor<128x32xf32>
    %33 = stablehlo.multiply %30, %30 : tensor<128x1xf32>
    %cst_5 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %34 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<128x1xf32>
    %35 = stablehlo.divide %34, %33 : tensor<128x1xf32>
    %36 = stablehlo.tanh %32 : tensor<128x32xf32>
    %cst_6 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %37 = stablehlo.broadcast_in_dim %cst_6, dims = [] : (tensor<f32>) -> tensor<128x32xf32>
    %38 = stablehlo.subtract %37, %36 : tensor<128x32xf32>
    %39 = stablehlo.add %arg5, %36 : tensor<128x32xf32>
    %40 = stablehlo.dot_general %39, %arg3, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<128x32xf32>, tensor<32x32xf32>) -> tensor<128x32xf32>
    %c_7 = stablehlo.constant dense<0> : tensor<i32>
    %41 = stablehlo.broadcast_in_dim %c_7, dims = [] : (tensor<i32>) -> tensor<512xi32>
    %42 = stablehlo.compare LT, %arg6, %41, SIGNED : (tensor<512xi32>, tensor<512xi32>) -> tensor<512xi1>
    %c_8 = stablehlo.constant dense<128> : tensor<i32>
    %43 = stablehlo.broadcast_in_dim %c_8, dims = [] : (tensor<i32>) -> tensor<512xi32>
    %44 = stablehlo.add %arg6, %43 : tensor<512xi32>
    %45 = stablehlo.select %42, %44, %arg6 : tensor<512xi1>, tensor<512xi32>
    %46 = stablehlo.broadcast_in_dim %45, dims = [0] : (tensor<512xi32>) -> tensor<512x1xi32>
    %47 = "stablehlo.gather"(%40, %46) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, indices_are_sorted = false, slice_sizes = array<i64: 1, 32>}> : (tensor<128x32xf32>, tensor<512x1xi32>) -> tensor<512x32xf32>
    %c_9 = stablehlo.constant dense<0> : tensor<i32>
    %48 = stablehlo.broadcast_in_dim %c_9, dims = [] : (tensor<i32>) -> tensor<512xi32>
    %49 = stablehlo.compare LT, %arg7, %48, SIGNED : (tensor<512xi32>, tensor<512xi32>) -> tensor<512xi1>
    %c_10 = stablehlo.constant dense<128> : tensor<i32>
    %50 = stablehlo.broadcast_in_dim %c_10, dims = [] : (tensor<i32>) -> tensor<512xi32>
    %51 = stablehlo.add %arg7, %50 : tensor<512xi32>
    %52 = stablehlo.select %49, %51, %arg7 : tensor<512xi1>, tensor<512xi32>
    %53 = stablehlo.broadcast_in_dim %52, dims = [0] : (tensor<512xi32>) -> tensor<512x1xi32>
    %54 = "stablehlo.gather"(%39, %53) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, indices_are_sorted = false, slice_sizes = array<i64: 1, 32>}> : (tensor<128x32xf32>, tensor<512x1xi32>) -> tensor<512x32xf32>
    %55 = stablehlo.add %47, %54 : tensor<512x32xf32>
    %56 = stablehlo.dot_general %55, %arg4, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<512x32xf32>, tensor<32xf32>) -> tensor<512xf32>
    %57:2 = call @leaky_relu(%56) : (tensor<512xf32>) -> (tensor<512xf32>, tensor<512xi1>)
    %58 = stablehlo.exponential %57#0 : tensor<512xf32>
    %cst_11 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %59 = stablehlo.broadcast_in_dim %cst_11, dims = [] : (tensor<f32>) -> tensor<128xf32>
    %60 = stablehlo.broadcast_in_dim %arg7, dims = [0] : (tensor<512xi32>) -> tensor<512x1xi32>
    %61 = "stablehlo.scatter"(%59, %60, %58) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg9: tensor<f32>, %arg10: tensor<f32>):
      %213 = stablehlo.add %arg9, %arg10 : tensor<f32>
      stablehlo.return %213 : tensor<f32>
    }) : (tensor<128xf32>, tensor<512x1xi32>, tensor<512xf32>) -> tensor<128xf32>
    %cst_12 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %62 = stablehlo.broadcast_in_dim %cst_12, dims = [] : (tensor<f32>) -> tensor<128xf32>
    %63 = stablehlo.add %61, %62 : tensor<128xf32>
    %64 = stablehlo.broadcast_in_dim %58, dims = [0] : (tensor<512xf32>) -> tensor<512x1xf32>
    %65 = stablehlo.broadcast_in_dim %64, dims = [0, 1] : (tensor<512x1xf32>) -> tensor<512x32xf32>
    %66 = stablehlo.multiply %47, %65 : tensor<512x32xf32>
    %cst_13 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %67 = stablehlo.broadcast_in_dim %cst_13, dims = [] : (tensor<f32>) -> tensor<128x32xf32>
    %68 = stablehlo.broadcast_in_dim %arg7, dims = [0] : (tensor<512xi32>) -> tensor<512x1xi32>
    %69 = "stablehlo.scatter"(%67, %68, %66) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg9: tensor<f32>, %arg10: tensor<f32>):
      %213 = stablehlo.add %arg9, %arg10 : tensor<f32>
      stablehlo.return %213 : tensor<f32>
    }) : (tensor<128x32xf32>, tensor<512x1xi32>, tensor<512x32xf32>) -> tensor<128x32xf32>
    %70 = stablehlo.broadcast_in_dim %63, dims = [0] : (tensor<128xf32>) -> tensor<128x1xf32>
    %71 = stablehlo.broadcast_in_dim %70, dims = [0, 1] : (tensor<128x1xf32>) -> tensor<128x32xf32>
    %72 = stablehlo.divide %69, %71 : tensor<128x32xf32>
    %73 = stablehlo.multiply %70, %70 : tensor<128x1xf32>
    %cst_14 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %74 = stablehlo.broadcast_in_dim %cst_14, dims = [] : (tensor<f32>) -> tensor<128x1xf32>
    %75 = stablehlo.divide %74, %73 : tensor<128x1xf32>
    %76 = stablehlo.tanh %72 : tensor<128x32xf32>
    %cst_15 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %77 = stablehlo.broadcast_in_dim %cst_15, dims = [] : (tensor<f32>) -> tensor<128x32xf32>
    %78 = stablehlo.subtract %77, %76 : tensor<128x32xf32>
    %79 = stablehlo.add %39, %76 : tensor<128x32xf32>
    %80 = stablehlo.dot_general %79, %arg0, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<128x32xf32>, tensor<32x7xf32>) -> tensor<128x7xf32>
    %81:3 = call @log_softmax(%80) : (tensor<128x7xf32>) -> (tensor<128x7xf32>, tensor<128x7xf32>, tensor<128x1xf32>)
    %82 = stablehlo.broadcast_in_dim %arg8, dims = [0] : (tensor<128xi32>) -> tensor<128x1xi32>
    %83:2 = call @take_along_axis(%81#0, %82) : (tensor<128x7xf32>, tensor<128x1xi32>) -> (tensor<128x1xf32>, tensor<128x1x1xi32>)
    %cst_16 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %84 = stablehlo.reduce(%83#0 init: %cst_16) applies stablehlo.add across dimensions = [0, 1] : (tensor<128x1xf32>, tensor<f32>) -> tensor<f32>
    %cst_17 = stablehlo.constant dense<1.280000e+02> : tensor<f32>
    %85 = stablehlo.divide %84, %cst_17 : tensor<f32>
    %86 = stablehlo.negate %85 : tensor<f32>
    %cst_18 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %87 = stablehlo.negate %cst_18 : tensor<f32>
    %cst_19 = stablehlo.constant dense<1.280000e+02> : tensor<f32>
    %88 = stablehlo.divide %87, %cst_19 : tensor<f32>
    %89 = stablehlo.broadcast_in_dim %88, dims = [] : (tensor<f32>) -> tensor<128x1xf32>
    %90 = call @take_along_axis_0(%83#1, %89) : (tensor<128x1x1xi32>, tensor<128x1xf32>) -> tensor<128x7xf32>
    %91 = call @log_softmax_1(%81#1, %81#2, %90) : (tensor<128x7xf32>, tensor<128x1xf32>, tensor<128x7xf32>) -> tensor<128x7xf32>
    %92 = stablehlo.dot_general %91, %79, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<128x7xf32>, tensor<128x32xf32>) -> tensor<7x32xf32>
    %93 = stablehlo.transpose %92, dims = [1, 0] : (tensor<7x32xf32>) -> tensor<32x7xf32>
    %94 = stablehlo.dot_general %91, %arg0, contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT] : (tensor<128x7xf32>, tensor<32x7xf32>) -> tensor<128x32xf32>
    %95 = stablehlo.multiply %94, %78 : tensor<128x32xf32>
    %96 = stablehlo.multiply %95, %76 : tensor<128x32xf32>
    %97 = stablehlo.add %95, %96 : tensor<128x32xf32>
    %98 = stablehlo.broadcast_in_dim %75, dims = [0, 1] : (tensor<128x1xf32>) -> tensor<128x32xf32>
    %99 = stablehlo.multiply %97, %98 : tensor<128x32xf32>
    %100 = stablehlo.multiply %99, %69 : tensor<128x32xf32>
    %cst_20 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %101 = stablehlo.reduce(%100 init: %cst_20) applies stablehlo.add across dimensions = [1] : (tensor<128x32xf32>, tensor<f32>) -> tensor<128xf32>
    %102 = stablehlo.reshape %101 : (tensor<128xf32>) -> tensor<128x1xf32>
    %103 = stablehlo.negate %102 : tensor<128x1xf32>
    %104 = stablehlo.broadcast_in_dim %70, dims = [0, 1] : (tensor<128x1xf32>) -> tensor<128x32xf32>
    %105 = stablehlo.divide %97, %104 : tensor<128x32xf32>
    %cst_21 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %106 = stablehlo.reduce(%103 init: %cst_21) applies stablehlo.add across dimensions = [1] : (tensor<128x1xf32>, tensor<f32>) -> tensor<128xf32>
    %c_22 = stablehlo.constant dense<127> : tensor<1xi32>
    %c_23 = stablehlo.constant dense<0> : tensor<i32>
    %107 = stablehlo.broadcast_in_dim %c_23, dims = [] : (tensor<i32>) -> tensor<512x1xi32>
    %108 = stablehlo.compare GE, %68, %107, SIGNED : (tensor<512x1xi32>, tensor<512x1xi32>) -> tensor<512x1xi1>
    %109 = stablehlo.broadcast_in_dim %c_22, dims = [1] : (tensor<1xi32>) -> tensor<1x1xi32>
    %110 = stablehlo.broadcast_in_dim %109, dims = [0, 1] : (tensor<1x1xi32>) -> tensor<512x1xi32>
    %111 = stablehlo.compare LE, %68, %110, SIGNED : (tensor<512x1xi32>, tensor<512x1xi32>) -> tensor<512x1xi1>
    %112 = stablehlo.and %108, %111 : tensor<512x1xi1>
    %c_24 = stablehlo.constant dense<true> : tensor<i1>
    %113 = stablehlo.reduce(%112 init: %c_24) applies stablehlo.and across dimensions = [1] : (tensor<512x1xi1>, tensor<i1>) -> tensor<512xi1>
    %114 = "stablehlo.gather"(%105, %68) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, indices_are_sorted = false, slice_sizes = array<i64: 1, 32>}> : (tensor<128x32xf32>, tensor<512x1xi32>) -> tensor<512x32xf32>
    %115 = stablehlo.broadcast_in_dim %113, dims = [0] : (tensor<512xi1>) -> tensor<512x32xi1>
    %cst_25 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %116 = stablehlo.broadcast_in_dim %cst_25, dims = [] : (tensor<f32>) -> tensor<512x32xf32>
    %117 = stablehlo.select %115, %114, %116 : tensor<512x32xi1>, tensor<512x32xf32>
    %118 = stablehlo.multiply %47, %117 : tensor<512x32xf32>
    %cst_26 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %119 = stablehlo.reduce(%118 init: %cst_26) applies stablehlo.add across dimensions = [1] : (tensor<512x32xf32>, tensor<f32>) -> tensor<512xf32>
    %120 = stablehlo.reshape %119 : (tensor<512xf32>) -> tensor<512x1xf32>
    %121 = stablehlo.broadcast_in_dim %64, dims = [0, 1] : (tensor<512x1xf32>) -> tensor<512x32xf32>
    %122 = stablehlo.multiply %117, %121 : tensor<512x32xf32>
    %cst_27 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %123 = stablehlo.reduce(%120 init: %cst_27) applies stablehlo.add across dimensions = [1] : (tensor<512x1xf32>, tensor<f32>) -> tensor<512xf32>
    %c_28 = stablehlo.constant dense<127> : tensor<1xi32>
    %c_29 = stablehlo.constant dense<0> : tensor<i32>
    %124 = stablehlo.broadcast_in_dim %c_29, dims = [] : (tensor<i32>) -> tensor<512x1xi32>
    %125 = stablehlo.compare GE, %60, %124, SIGNED : (tensor<512x1xi32>, tensor<512x1xi32>) -> tensor<512x1xi1>
    %126 = stablehlo.broadcast_in_dim %c_28, dims = [1] : (tensor<1xi32>) -> tensor<1x1xi32>
    %127 = stablehlo.broadcast_in_dim %126, dims = [0, 1] : (tensor<1x1xi32>) -> tensor<512x1xi32>
    %128 = stablehlo.compare LE, %60, %127, SIGNED : (tensor<512x1xi32>, tensor<512x1xi32>) -> tensor<512x1xi1>
    %129 = stablehlo.and %125, %128 : tensor<512x1xi1>
    %c_30 = stablehlo.constant dense<true> : tensor<i1>
    %130 = stablehlo.reduce(%129 init: %c_30) applies stablehlo.and across dimensions = [1] : (tensor<512x1xi1>, tensor<i1>) -> tensor<512xi1>
    %131 = "stablehlo.gather"(%106, %60) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, indices_are_sorted = false, slice_sizes = array<i64: 1>}> : (tensor<128xf32>, tensor<512x1xi32>) -> tensor<512xf32>
    %cst_31 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %132 = stablehlo.broadcast_in_dim %cst_31, dims = [] : (tensor<f32>) -> tensor<512xf32>
    %133 = stablehlo.select %130, %131, %132 : tensor<512xi1>, tensor<512xf32>
    %134 = stablehlo.add %123, %133 : tensor<512xf32>
    %135 = stablehlo.multiply %134, %58 : tensor<512xf32>
    %136 = call @leaky_relu_2(%57#1, %135) : (tensor<512xi1>, tensor<512xf32>) -> tensor<512xf32>
    %137 = stablehlo.dot_general %136, %55, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<512xf32>, tensor<512x32xf32>) -> tensor<32xf32>
    %138 = stablehlo.dot_general %136, %arg4, contracting_dims = [] x [], precision = [DEFAULT, DEFAULT] : (tensor<512xf32>, tensor<32xf32>) -> tensor<512x32xf32>
    %139 = stablehlo.add %122, %138 : tensor<512x32xf32>
    %cst_32 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %140 = stablehlo.broadcast_in_dim %cst_32, dims = [] : (tensor<f32>) -> tensor<128x32xf32>
    %141 = "stablehlo.scatter"(%140, %53, %138) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg9: tensor<f32>, %arg10: tensor<f32>):
      %213 = stablehlo.add %arg9, %arg10 : tensor<f32>
      stablehlo.return %213 : tensor<f32>
    }) : (tensor<128x32xf32>, tensor<512x1xi32>, tensor<512x32xf32>) -> tensor<128x32xf32>
    %142 = stablehlo.add %94, %141 : tensor<128x32xf32>
    %cst_33 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %143 = stablehlo.broadcast_in_dim %cst_33, dims = [] : (tensor<f32>) -> tensor<128x32xf32>
    %144 = "stablehlo.scatter"(%143, %46, %139) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg9: tensor<f32>, %arg10: tensor<f32>):
      %213 = stablehlo.add %arg9, %arg10 : tensor<f32>
      stablehlo.return %213 : tensor<f32>
    }) : (tensor<128x32xf32>, tensor<512x1xi32>, tensor<512x32xf32>) -> tensor<128x32xf32>
    %145 = stablehlo.dot_general %144, %39, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<128x32xf32>, tensor<128x32xf32>) -> tensor<32x32xf32>
    %146 = stablehlo.transpose %145, dims = [1, 0] : (tensor<32x32xf32>) -> tensor<32x32xf32>
    %147 = stablehlo.dot_general %144, %arg3, contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT] : (tensor<128x32xf32>, tensor<32x32xf32>) -> tensor<128x32xf32>
    %148 = stablehlo.add %142, %147 : tensor<128x32xf32>
    %149 = stablehlo.multiply %148, %38 : tensor<128x32xf32>
    %150 = stablehlo.multiply %149, %36 : tensor<128x32xf32>
    %151 = stablehlo.add %149, %150 : tensor<128x32xf32>
    %152 = stablehlo.broadcast_in_dim %35, dims = [0, 1] : (tensor<128x1xf32>) -> tensor<128x32xf32>
    %153 = stablehlo.multiply %151, %152 : tensor<128x32xf32>
    %154 = stablehlo.multiply %153, %29 : tensor<128x32xf32>
    %cst_34 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %155 = stablehlo.reduce(%154 init: %cst_34) applies stablehlo.add across dimensions = [1] : (tensor<128x32xf32>, tensor<f32>) -> tensor<128xf32>
    %156 = stablehlo.reshape %155 : (tensor<128xf32>) -> tensor<128x1xf32>
    %157 = stablehlo.negate %156 : tensor<128x1xf32>
    %158 = stablehlo.broadcast_in_dim %30, dims = [0, 1] : (tensor<128x1xf32>) -> tensor<128x32xf32>
    %159 = stablehlo.divide %151, %158 : tensor<128x32xf32>
    %cst_35 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %160 = stablehlo.reduce(%157 init: %cst_35) applies stablehlo.add across dimensions = [1] : (tensor<128x1xf32>, tensor<f32>) -> tensor<128xf32>
    %c_36 = stablehlo.constant dense<127> : tensor<1xi32>
    %c_37 = stablehlo.constant dense<0> : tensor<i32>
    %161 = stablehlo.broadcast_in_dim %c_37, dims = [] : (tensor<i32>) -> tensor<512x1xi32>
    %162 = stablehlo.compare GE, %28, %161, SIGNED : (tensor<512x1xi32>, tensor<512x1xi32>) -> tensor<512x1xi1>
    %163 = stablehlo.broadcast_in_dim %c_36, dims = [1] : (tensor<1xi32>) -> tensor<1x1xi32>
    %164 = stablehlo.broadcast_in_dim %163, dims = [0, 1] : (tensor<1x1xi32>) -> tensor<512x1xi32>
    %165 = stablehlo.compare LE, %28, %164, SIGNED : (tensor<512x1xi32>, tensor<512x1xi32>) -> tensor<512x1xi1>
    %166 = stablehlo.and %162, %165 : tensor<512x1xi1>
    %c_38 = stablehlo.constant dense<true> : tensor<i1>
    %167 = stablehlo.reduce(%166 init: %c_38) applies stablehlo.and across dimensions = [1] : (tensor<512x1xi1>, tensor<i1>) -> tensor<512xi1>
    %168 = "stablehlo.gather"(%159, %28) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, indices_are_sorted = false, slice_sizes = array<i64: 1, 32>}> : (tensor<128x32xf32>, tensor<512x1xi32>) -> tensor<512x32xf32>
    %169 = stablehlo.broadcast_in_dim %167, dims = [0] : (tensor<512xi1>) -> tensor<512x32xi1>
    %cst_39 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %170 = stablehlo.broadcast_in_dim %cst_39, dims = [] : (tensor<f32>) -> tensor<512x32xf32>
    %171 = stablehlo.select %169, %168, %170 : tensor<512x32xi1>, tensor<512x32xf32>
    %172 = stablehlo.multiply %7, %171 : tensor<512x32xf32>
    %cst_40 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %173 = stablehlo.reduce(%172 init: %cst_40) applies stablehlo.add across dimensions = [1] : (tensor<512x32xf32>, tensor<f32>) -> tensor<512xf32>
    %174 = stablehlo.reshape %173 : (tensor<512xf32>) -> tensor<512x1xf32>
    %175 = stablehlo.broadcast_in_dim %24, dims = [0, 1] : (tensor<512x1xf32>) -> tensor<512x32xf32>
    %176 = stablehlo.multiply %171, %175 : tensor<512x32xf32>
    %cst_41 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %177 = stablehlo.reduce(%174 init: %cst_41) applies stablehlo.add across dimensions = [1] : (tensor<512x1xf32>, tensor<f32>) -> tensor<512xf32>
    %c_42 = stablehlo.constant dense<127> : tensor<1xi32>
    %c_43 = stablehlo.constant dense<0> : tensor<i32>
    %178 = stablehlo.broadcast_in_dim %c_43, dims = [] : (tensor<i32>) -> tensor<512x1xi32>
    %179 = stablehlo.compare GE, %20, %178, SIGNED : (tensor<512x1xi32>, tensor<512x1xi32>) -> tensor<512x1xi1>
    %180 = stablehlo.broadcast_in_dim %c_42, dims = [1] : (tensor<1xi32>) -> tensor<1x1xi32>
    %181 = stablehlo.broadcast_in_dim %180, dims = [0, 1] : (tensor<1x1xi32>) -> tensor<512x1xi32>
    %182 = stablehlo.compare LE, %20, %181, SIGNED : (tensor<512x1xi32>, tensor<512x1xi32>) -> tensor<512x1xi1>
    %183 = stablehlo.and %179, %182 : tensor<512x1xi1>
    %c_44 = stablehlo.constant dense<true> : tensor<i1>
    %184 = stablehlo.reduce(%183 init: %c_44) applies stablehlo.and across dimensions = [1] : (tensor<512x1xi1>, tensor<i1>) -> tensor<512xi1>
    %185 = "stablehlo.gather"(%160, %20) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, indices_are_sorted = false, slice_sizes = array<i64: 1>}> : (tensor<128xf32>, tensor<512x1xi32>) -> tensor<512xf32>
    %cst_45 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %186 = stablehlo.broadcast_in_dim %cst_45, dims = [] : (tensor<f32>) -> tensor<512xf32>
    %187 = stablehlo.select %184, %185, %186 : tensor<512xi1>, tensor<512xf32>
    %188 = stablehlo.add %177, %187 : tensor<512xf32>
    %189 = stablehlo.multiply %188, %18 : tensor<512xf32>
    %190 = call @leaky_relu_2(%17#1, %189) : (tensor<512xi1>, tensor<512xf32>) -> tensor<512xf32>
    %191 = stablehlo.dot_general %190, %15, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<512xf32>, tensor<512x32xf32>) -> tensor<32xf32>
    %192 = stablehlo.dot_general %190, %arg2, contracting_dims = [] x [], precision = [DEFAULT, DEFAULT] : (tensor<512xf32>, tensor<32xf32>) -> tensor<512x32xf32>
    %193 = stablehlo.add %176, %192 : tensor<512x32xf32>
    %cst_46 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %194 = stablehlo.broadcast_in_dim %cst_46, dims = [] : (tensor<f32>) -> tensor<128x32xf32>
    %195 = "stablehlo.scatter"(%194, %6, %193) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg9: tensor<f32>, %arg10: tensor<f32>):
      %213 = stablehlo.add %arg9, %arg10 : tensor<f32>
      stablehlo.return %213 : tensor<f32>
    }) : (tensor<128x32xf32>, tensor<512x1xi32>, tensor<512x32xf32>) -> tensor<128x32xf32>
    %196 = stablehlo.dot_general %195, %arg5, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<128x32xf32>, tensor<128x32xf32>) -> tensor<32x32xf32>
    %197 = stablehlo.transpose %196, dims = [1, 0] : (tensor<32x32xf32>) -> tensor<32x32xf32>
    %cst_47 = stablehlo.constant dense<0.00999999977> : tensor<f32>
    %198 = stablehlo.broadcast_in_dim %cst_47, dims = [] : (tensor<f32>) -> tensor<32x7xf32>
    %199 = stablehlo.multiply %198, %93 : tensor<32x7xf32>
    %200 = stablehlo.subtract %arg0, %199 : tensor<32x7xf32>
    %cst_48 = stablehlo.constant dense<0.00999999977> : tensor<f32>
    %201 = stablehlo.broadcast_in_dim %cst_48, dims = [] : (tensor<f32>) -> tensor<32x32xf32>
    %202 = stablehlo.multiply %201, %197 : tensor<32x32xf32>
    %203 = stablehlo.subtract %arg1, %202 : tensor<32x32xf32>
    %cst_49 = stablehlo.constant dense<0.00999999977> : tensor<f32>
    %204 = stablehlo.broadcast_in_dim %cst_49, dims = [] : (tensor<f32>) -> tensor<32xf32>
    %205 = stablehlo.multiply %204, %191 : tensor<32xf32>
    %206 = stablehlo.subtract %arg2, %205 : tensor<32xf32>
    %cst_50 = stablehlo.constant dense<0.00999999977> : tensor<f32>
    %207 = stablehlo.broadcast_in_dim %cst_50, dims = [] : (tensor<f32>) -> tensor<32x32xf32>
    %208 = stablehlo.multiply %207, %146 : tensor<32x32xf32>
    %209 = stablehlo.subtract %arg3, %208 : tensor<32x32xf32>
    %cst_51 = stablehlo.constant dense<0.00999999977> : tensor<f32>
    %210 = stablehlo.broadcast_in_dim %cst_51, dims = [] : (tensor<f32>) -> tensor<32xf32>
    %211 = stablehlo.multiply %210, %137 : tensor<32xf32>
    %212 = stablehlo.subtract %arg4, %211 : tensor<32xf32>
    return %200, %203, %206, %209, %212, %86 : tensor<32x7xf32>, tensor<32x32xf32>, tensor<32xf32>, tensor<32x32xf32>, tensor<32xf32>, tensor<f32>
  }
  func.func private @leaky_relu(%arg0: tensor<512xf32>) -> (tensor<512xf32>, tensor<512xi1>) {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<512xf32>
    %1 = stablehlo.compare GE, %arg0, %0, FLOAT : (tensor<512xf32>, tensor<512xf32>) -> tensor<512xi1>
    %cst_0 = stablehlo.constant dense<0.00999999977> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<512xf32>
    %3 = stablehlo.multiply %2, %arg0 : tensor<512xf32>
    %4 = call @_where(%1, %arg0, %3) : (tensor<512xi1>, tensor<512xf32>, tensor<512xf32>) -> tensor<512xf32>
    return %4, %1 : tensor<512xf32>, tensor<512xi1>
  }
  func.func private @_where(%arg0: tensor<512xi1>, %arg1: tensor<512xf32>, %arg2: tensor<512xf32>) -> tensor<512xf32> {
    %0 = stablehlo.select %arg0, %arg1, %arg2 : tensor<512xi1>, tensor<512xf32>
    return %0 : tensor<512xf32>
  }
  func.func private @log_softmax(%arg0: tensor<128x7xf32>) -> (tensor<128x7xf32>, tensor<128x7xf32>, tensor<128x1xf32>) {
    %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %0 = stablehlo.reduce(%arg0 init: %cst) applies stablehlo.maximum across dimensions = [1] : (tensor<128x7xf32>, tensor<f32>) -> tensor<128xf32>
    %cst_0 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<128xf32>
    %2 = stablehlo.maximum %1, %0 : tensor<128xf32>
    %3 = stablehlo.broadcast_in_dim %2, dims = [0] : (tensor<128xf32>) -> tensor<128x1xf32>
    %4 = stablehlo.broadcast_in_dim %3, dims = [0, 1] : (tensor<128x1xf32>) -> tensor<128x7xf32>
    %5 = stablehlo.subtract %arg0, %4 : tensor<128x7xf32>
    %6 = stablehlo.exponential %5 : tensor<128x7xf32>
    %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %7 = stablehlo.reduce(%6 init: %cst_1) applies stablehlo.add across dimensions = [1] : (tensor<128x7xf32>, tensor<f32>) -> tensor<128xf32>
    %8 = stablehlo.broadcast_in_dim %7, dims = [0] : (tensor<128xf32>) -> tensor<128x1xf32>
    %9 = stablehlo.log %8 : tensor<128x1xf32>
    %10 = stablehlo.broadcast_in_dim %9, dims = [0, 1] : (tensor<128x1xf32>) -> tensor<128x7xf32>
    %11 = stablehlo.subtract %5, %10 : tensor<128x7xf32>
    return %11, %6, %8 : tensor<128x7xf32>, tensor<128x7xf32>, tensor<128x1xf32>
  }
  func.func private @take_along_axis(%arg0: tensor<128x7xf32>, %arg1: tensor<128x1xi32>) -> (tensor<128x1xf32>, tensor<128x1x1xi32>) {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<128x1xi32>
    %1 = stablehlo.compare LT, %arg1, %0, SIGNED : (tensor<128x1xi32>, tensor<128x1xi32>) -> tensor<128x1xi1>
    %c_0 = stablehlo.constant dense<7> : tensor<i32>
    %2 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<128x1xi32>
    %3 = stablehlo.add %arg1, %2 : tensor<128x1xi32>
    %4 = stablehlo.select %1, %3, %arg1 : tensor<128x1xi1>, tensor<128x1xi32>
    %5 = stablehlo.reshape %4 : (tensor<128x1xi32>) -> tensor<128x1x1xi32>
    %c_1 = stablehlo.constant dense<6> : tensor<1xi32>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %6 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i32>) -> tensor<128x1x1xi32>
    %7 = stablehlo.compare GE, %5, %6, SIGNED : (tensor<128x1x1xi32>, tensor<128x1x1xi32>) -> tensor<128x1x1xi1>
    %8 = stablehlo.broadcast_in_dim %c_1, dims = [2] : (tensor<1xi32>) -> tensor<1x1x1xi32>
    %9 = stablehlo.broadcast_in_dim %8, dims = [0, 1, 2] : (tensor<1x1x1xi32>) -> tensor<128x1x1xi32>
    %10 = stablehlo.compare LE, %5, %9, SIGNED : (tensor<128x1x1xi32>, tensor<128x1x1xi32>) -> tensor<128x1x1xi1>
    %11 = stablehlo.and %7, %10 : tensor<128x1x1xi1>
    %c_3 = stablehlo.constant dense<true> : tensor<i1>
    %12 = stablehlo.reduce(%11 init: %c_3) applies stablehlo.and across dimensions = [2] : (tensor<128x1x1xi1>, tensor<i1>) -> tensor<128x1xi1>
    %13 = "stablehlo.gather"(%arg0, %5) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [1], operand_batching_dims = [0], start_indices_batching_dims = [0], start_index_map = [1], index_vector_dim = 2>, indices_are_sorted = false, slice_sizes = array<i64: 1, 1>}> : (tensor<128x7xf32>, tensor<128x1x1xi32>) -> tensor<128x1xf32>
    %cst = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %14 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<128x1xf32>
    %15 = stablehlo.select %12, %13, %14 : tensor<128x1xi1>, tensor<128x1xf32>
    return %15, %5 : tensor<128x1xf32>, tensor<128x1x1xi32>
  }
  func.func private @take_along_axis_0(%arg0: tensor<128x1x1xi32>, %arg1: tensor<128x1xf32>) -> tensor<128x7xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<128x7xf32>
    %1 = "stablehlo.scatter"(%0, %arg0, %arg1) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [1], input_batching_dims = [0], scatter_indices_batching_dims = [0], scatter_dims_to_operand_dims = [1], index_vector_dim = 2>, unique_indices = false}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %2 = stablehlo.add %arg2, %arg3 : tensor<f32>
      stablehlo.return %2 : tensor<f32>
    }) : (tensor<128x7xf32>, tensor<128x1x1xi32>, tensor<128x1xf32>) -> tensor<128x7xf32>
    return %1 : tensor<128x7xf32>
  }
  func.func private @log_softmax_1(%arg0: tensor<128x7xf32>, %arg1: tensor<128x1xf32>, %arg2: tensor<128x7xf32>) -> tensor<128x7xf32> {
    %0 = stablehlo.negate %arg2 : tensor<128x7xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %1 = stablehlo.reduce(%0 init: %cst) applies stablehlo.add across dimensions = [1] : (tensor<128x7xf32>, tensor<f32>) -> tensor<128xf32>
    %2 = stablehlo.reshape %1 : (tensor<128xf32>) -> tensor<128x1xf32>
    %3 = stablehlo.divide %2, %arg1 : tensor<128x1xf32>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %4 = stablehlo.reduce(%3 init: %cst_0) applies stablehlo.add across dimensions = [1] : (tensor<128x1xf32>, tensor<f32>) -> tensor<128xf32>
    %5 = stablehlo.broadcast_in_dim %4, dims = [0] : (tensor<128xf32>) -> tensor<128x7xf32>
    %6 = stablehlo.multiply %5, %arg0 : tensor<128x7xf32>
    %7 = stablehlo.add %arg2, %6 : tensor<128x7xf32>
    return %7 : tensor<128x7xf32>
  }
  func.func private @leaky_relu_2(%arg0: tensor<512xi1>, %arg1: tensor<512xf32>) -> tensor<512xf32> {
    %0:2 = call @_where_3(%arg0, %arg1) : (tensor<512xi1>, tensor<512xf32>) -> (tensor<512xf32>, tensor<512xf32>)
    %cst = stablehlo.constant dense<0.00999999977> : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<512xf32>
    %2 = stablehlo.multiply %1, %0#1 : tensor<512xf32>
    %3 = stablehlo.add %0#0, %2 : tensor<512xf32>
    return %3 : tensor<512xf32>
  }
  func.func private @_where_3(%arg0: tensor<512xi1>, %arg1: tensor<512xf32>) -> (tensor<512xf32>, tensor<512xf32>) {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<512xf32>
    %1 = stablehlo.select %arg0, %0, %arg1 : tensor<512xi1>, tensor<512xf32>
    %2 = stablehlo.select %arg0, %arg1, %0 : tensor<512xi1>, tensor<512xf32>
    return %2, %1 : tensor<512xf32>, tensor<512xf32>
  }
}
