module @jit_step attributes {mhlo.num_partitions = 6 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["data"=3, "model"=2]> {stablehlo.mesh = {axes = [{name = "data", size = 3 : i64}, {name = "model", size = 2 : i64}]}}
  func.func public @main(%arg0: tensor<96x32xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"model"}, {}]>}, %arg1: tensor<192x32xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"model"}, {}]>}, %arg2: tensor<32x4x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"model"}, {}]>}, %arg3: tensor<4x8x32xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"model"}, {}, {}]>}, %arg4: tensor<24x32xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>}, %arg5: tensor<32x4x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"model"}, {}]>}, %arg6: tensor<32x96xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"model"}]>}, %arg7: tensor<32x4x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"model"}, {}]>}, %arg8: tensor<6x24xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"data"}, {}]>}, %arg9: tensor<6xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"data"}]>}, %arg10: tensor<6x4xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"data"}, {}]>}, %arg11: tensor<2xui32> {sdy.sharding = #sdy.sharding<@mesh, [{}]>}) -> (tensor<96x32xf32> {jax.result_info = "result[0]['down']"}, tensor<192x32xf32> {jax.result_info = "result[0]['embed']"}, tensor<32x4x8xf32> {jax.result_info = "result[0]['k']"}, tensor<4x8x32xf32> {jax.result_info = "result[0]['o']"}, tensor<24x32xf32> {jax.result_info = "result[0]['position']"}, tensor<32x4x8xf32> {jax.result_info = "result[0]['q']"}, tensor<32x96xf32> {jax.result_info = "result[0]['up']"}, tensor<32x4x8xf32> {jax.result_info = "result[0]['v']"}, tensor<f32> {jax.result_info = "result[1]"}) {
    %0 = call @_threefry_split(%arg11) : (tensor<2xui32>) -> tensor<2x2xui32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<6x24xi32>
    %2 = stablehlo.compare LT, %arg8, %1, SIGNED : (tensor<6x24xi32>, tensor<6x24xi32>) -> tensor<6x24xi1>
    %c_0 = stablehlo.constant dense<192> : tensor<i32>
    %3 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<6x24xi32>
    %4 = stablehlo.add %arg8, %3 : tensor<6x24xi32>
    %5 = stablehlo.select %2, %4, %arg8 : tensor<6x24xi1>, tensor<6x24xi32>
    %6 = stablehlo.broadcast_in_dim %5, dims = [0, 1] : (tensor<6x24xi32>) -> tensor<6x24x1xi32>
    %7 = "stablehlo.gather"(%arg1, %6) <{dimension_numbers = #stablehlo.gather<offset_dims = [2], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 2>, indices_are_sorted = false, slice_sizes = array<i64: 1, 32>}> : (tensor<192x32xf32>, tensor<6x24x1xi32>) -> tensor<6x24x32xf32>
    %8 = stablehlo.broadcast_in_dim %arg4, dims = [1, 2] : (tensor<24x32xf32>) -> tensor<1x24x32xf32>
    %9 = stablehlo.broadcast_in_dim %8, dims = [0, 1, 2] : (tensor<1x24x32xf32>) -> tensor<6x24x32xf32>
    %10 = stablehlo.add %7, %9 : tensor<6x24x32xf32>
    %11:7 = call @standardize(%10) : (tensor<6x24x32xf32>) -> (tensor<6x24x32xf32>, tensor<6x24x32xf32>, tensor<6x24x1xf32>, tensor<6x24x1xf32>, tensor<6x24x1xf32>, tensor<6x24x1xf32>, tensor<6x24x32xf32>)
    %12 = stablehlo.dot_general %arg5, %11#0, contracting_dims = [0] x [2], precision = [DEFAULT, DEFAULT] : (tensor<32x4x8xf32>, tensor<6x24x32xf32>) -> tensor<4x8x6x24xf32>
    %13 = stablehlo.transpose %12, dims = [2, 0, 3, 1] : (tensor<4x8x6x24xf32>) -> tensor<6x4x24x8xf32>
    %14 = stablehlo.dot_general %arg2, %11#0, contracting_dims = [0] x [2], precision = [DEFAULT, DEFAULT] : (tensor<32x4x8xf32>, tensor<6x24x32xf32>) -> tensor<4x8x6x24xf32>
    %15 = stablehlo.transpose %14, dims = [2, 0, 3, 1] : (tensor<4x8x6x24xf32>) -> tensor<6x4x24x8xf32>
    %16 = stablehlo.dot_general %arg7, %11#0, contracting_dims = [0] x [2], precision = [DEFAULT, DEFAULT] : (tensor<32x4x8xf32>, tensor<6x24x32xf32>) -> tensor<4x8x6x24xf32>
    %17 = stablehlo.transpose %16, dims = [2, 0, 3, 1] : (tensor<4x8x6x24xf32>) -> tensor<6x4x24x8xf32>
    %18 = stablehlo.iota dim = 0 : tensor<24xi32>
    %19 = stablehlo.broadcast_in_dim %arg9, dims = [0] : (tensor<6xi32>) -> tensor<6x1x1x1xi32>
    %c_1 = stablehlo.constant dense<12> : tensor<i32>
    %20 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<i32>) -> tensor<6x1x1x1xi32>
    %21 = stablehlo.add %20, %19 : tensor<6x1x1x1xi32>
    %22 = stablehlo.broadcast_in_dim %18, dims = [3] : (tensor<24xi32>) -> tensor<1x1x1x24xi32>
    %23 = stablehlo.broadcast_in_dim %22, dims = [0, 1, 2, 3] : (tensor<1x1x1x24xi32>) -> tensor<6x1x1x24xi32>
    %24 = stablehlo.broadcast_in_dim %21, dims = [0, 1, 2, 3] : (tensor<6x1x1x1xi32>) -> tensor<6x1x1x24xi32>
    %25 = stablehlo.compare LT, %23, %24, SIGNED : (tensor<6x1x1x24xi32>, tensor<6x1x1x24xi32>) -> tensor<6x1x1x24xi1>
    %26 = stablehlo.slice %0 [0:1, 0:2] : (tensor<2x2xui32>) -> tensor<1x2xui32>
    %27 = stablehlo.reshape %26 : (tensor<1x2xui32>) -> tensor<2xui32>
    %28 = stablehlo.transpose %15, dims = [0, 1, 3, 2] : (tensor<6x4x24x8xf32>) -> tensor<6x4x8x24xf32>
    %29 = stablehlo.dot_general %13, %28, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [2], precision = [DEFAULT, DEFAULT] : (tensor<6x4x24x8xf32>, tensor<6x4x8x24xf32>) -> tensor<6x4x24x24xf32>
    %cst = stablehlo.constant dense<3.000000e+00> : tensor<f32>
    %30 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<6x4x24x24xf32>
    %31 = stablehlo.divide %29, %30 : tensor<6x4x24x24xf32>
    %cst_2 = stablehlo.constant dense<-1.000000e+09> : tensor<f32>
    %32:2 = call @_where(%25, %31, %cst_2) : (tensor<6x1x1x24xi1>, tensor<6x4x24x24xf32>, tensor<f32>) -> (tensor<6x4x24x24xf32>, tensor<6x4x24x24xi1>)
    %cst_3 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %33 = stablehlo.reduce(%32#0 init: %cst_3) applies stablehlo.maximum across dimensions = [3] : (tensor<6x4x24x24xf32>, tensor<f32>) -> tensor<6x4x24xf32>
    %cst_4 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %34 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<6x4x24xf32>
    %35 = stablehlo.maximum %34, %33 : tensor<6x4x24xf32>
    %36 = stablehlo.broadcast_in_dim %35, dims = [0, 1, 2] : (tensor<6x4x24xf32>) -> tensor<6x4x24x1xf32>
    %37 = stablehlo.broadcast_in_dim %36, dims = [0, 1, 2, 3] : (tensor<6x4x24x1xf32>) -> tensor<6x4x24x24xf32>
    %38 = stablehlo.subtract %32#0, %37 : tensor<6x4x24x24xf32>
    %39 = stablehlo.exponential %38 : tensor<6x4x24x24xf32>
    %cst_5 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %40 = stablehlo.reduce(%39 init: %cst_5) applies stablehlo.add across dimensions = [3] : (tensor<6x4x24x24xf32>, tensor<f32>) -> tensor<6x4x24xf32>
    %41 = stablehlo.broadcast_in_dim %40, dims = [0, 1, 2] : (tensor<6x4x24xf32>) -> tensor<6x4x24x1xf32>
    %42 = stablehlo.broadcast_in_dim %41, dims = [0, 1, 2, 3] : (tensor<6x4x24x1xf32>) -> tensor<6x4x24x24xf32>
    %43 = stablehlo.divide %39, %42 : tensor<6x4x24x24xf32>
    %44 = stablehlo.multiply %41, %41 : tensor<6x4x24x1xf32>
    %cst_6 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %45 = stablehlo.broadcast_in_dim %cst_6, dims = [] : (tensor<f32>) -> tensor<6x4x24x1xf32>
    %46 = stablehlo.divide %45, %44 : tensor<6x4x24x1xf32>
    %cst_7 = stablehlo.constant dense<0.899999976> : tensor<f32>
    %47 = call @_bernoulli(%27, %cst_7) : (tensor<2xui32>, tensor<f32>) -> tensor<6x4x24x24xi1>
    %48 = stablehlo.convert %47 : (tensor<6x4x24x24xi1>) -> tensor<6x4x24x24xf32>
    %49 = stablehlo.multiply %43, %48 : tensor<6x4x24x24xf32>
    %cst_8 = stablehlo.constant dense<0.899999976> : tensor<f32>
    %50 = stablehlo.broadcast_in_dim %cst_8, dims = [] : (tensor<f32>) -> tensor<6x4x24x24xf32>
    %51 = stablehlo.divide %49, %50 : tensor<6x4x24x24xf32>
    %52 = stablehlo.dot_general %51, %17, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [2], precision = [DEFAULT, DEFAULT] : (tensor<6x4x24x24xf32>, tensor<6x4x24x8xf32>) -> tensor<6x4x24x8xf32>
    %53 = stablehlo.dot_general %52, %arg3, contracting_dims = [3, 1] x [1, 0], precision = [DEFAULT, DEFAULT] : (tensor<6x4x24x8xf32>, tensor<4x8x32xf32>) -> tensor<6x24x32xf32>
    %54 = stablehlo.add %11#0, %53 : tensor<6x24x32xf32>
    %55:7 = call @standardize(%54) : (tensor<6x24x32xf32>) -> (tensor<6x24x32xf32>, tensor<6x24x32xf32>, tensor<6x24x1xf32>, tensor<6x24x1xf32>, tensor<6x24x1xf32>, tensor<6x24x1xf32>, tensor<6x24x32xf32>)
    %56 = stablehlo.slice %0 [1:2, 0:2] : (tensor<2x2xui32>) -> tensor<1x2xui32>
    %57 = stablehlo.reshape %56 : (tensor<1x2xui32>) -> tensor<2xui32>
    %58 = stablehlo.dot_general %55#0, %arg6, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<6x24x32xf32>, tensor<32x96xf32>) -> tensor<6x24x96xf32>
    %59 = stablehlo.multiply %58, %58 : tensor<6x24x96xf32>
    %60 = stablehlo.multiply %59, %58 : tensor<6x24x96xf32>
    %61 = stablehlo.multiply %58, %58 : tensor<6x24x96xf32>
    %cst_9 = stablehlo.constant dense<3.000000e+00> : tensor<f32>
    %62 = stablehlo.broadcast_in_dim %cst_9, dims = [] : (tensor<f32>) -> tensor<6x24x96xf32>
    %63 = stablehlo.multiply %62, %61 : tensor<6x24x96xf32>
    %cst_10 = stablehlo.constant dense<4.471500e-02> : tensor<f32>
    %64 = stablehlo.broadcast_in_dim %cst_10, dims = [] : (tensor<f32>) -> tensor<6x24x96xf32>
    %65 = stablehlo.multiply %64, %60 : tensor<6x24x96xf32>
    %66 = stablehlo.add %58, %65 : tensor<6x24x96xf32>
    %cst_11 = stablehlo.constant dense<0.797884583> : tensor<f32>
    %67 = stablehlo.broadcast_in_dim %cst_11, dims = [] : (tensor<f32>) -> tensor<6x24x96xf32>
    %68 = stablehlo.multiply %67, %66 : tensor<6x24x96xf32>
    %69 = stablehlo.tanh %68 : tensor<6x24x96xf32>
    %cst_12 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %70 = stablehlo.broadcast_in_dim %cst_12, dims = [] : (tensor<f32>) -> tensor<6x24x96xf32>
    %71 = stablehlo.subtract %70, %69 : tensor<6x24x96xf32>
    %cst_13 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %72 = stablehlo.broadcast_in_dim %cst_13, dims = [] : (tensor<f32>) -> tensor<6x24x96xf32>
    %73 = stablehlo.add %72, %69 : tensor<6x24x96xf32>
    %cst_14 = stablehlo.constant dense<5.000000e-01> : tensor<f32>
    %74 = stablehlo.broadcast_in_dim %cst_14, dims = [] : (tensor<f32>) -> tensor<6x24x96xf32>
    %75 = stablehlo.multiply %74, %73 : tensor<6x24x96xf32>
    %76 = stablehlo.multiply %58, %75 : tensor<6x24x96xf32>
    %77 = stablehlo.dot_general %76, %arg0, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<6x24x96xf32>, tensor<96x32xf32>) -> tensor<6x24x32xf32>
    %cst_15 = stablehlo.constant dense<0.899999976> : tensor<f32>
    %78 = call @_bernoulli_2(%57, %cst_15) : (tensor<2xui32>, tensor<f32>) -> tensor<6x24x32xi1>
    %79 = stablehlo.convert %78 : (tensor<6x24x32xi1>) -> tensor<6x24x32xf32>
    %80 = stablehlo.multiply %77, %79 : tensor<6x24x32xf32>
    %cst_16 = stablehlo.constant dense<0.899999976> : tensor<f32>
    %81 = stablehlo.broadcast_in_dim %cst_16, dims = [] : (tensor<f32>) -> tensor<6x24x32xf32>
    %82 = stablehlo.divide %80, %81 : tensor<6x24x32xf32>
    %83 = stablehlo.add %55#0, %82 : tensor<6x24x32xf32>
    %84:7 = call @standardize(%83) : (tensor<6x24x32xf32>) -> (tensor<6x24x32xf32>, tensor<6x24x32xf32>, tensor<6x24x1xf32>, tensor<6x24x1xf32>, tensor<6x24x1xf32>, tensor<6x24x1xf32>, tensor<6x24x32xf32>)
    %85 = stablehlo.broadcast_in_dim %arg10, dims = [0, 1] : (tensor<6x4xi32>) -> tensor<6x4x1xi32>
    %86:2 = call @take_along_axis(%84#0, %85) : (tensor<6x24x32xf32>, tensor<6x4x1xi32>) -> (tensor<6x4x32xf32>, tensor<6x4x1xi32>)
    %87 = stablehlo.transpose %arg1, dims = [1, 0] : (tensor<192x32xf32>) -> tensor<32x192xf32>
    %88 = stablehlo.dot_general %86#0, %87, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<6x4x32xf32>, tensor<32x192xf32>) -> tensor<6x4x192xf32>
    %89 = call @take_along_axis_6(%arg8, %arg10) : (tensor<6x24xi32>, tensor<6x4xi32>) -> tensor<6x4xi32>
    %90:3 = call @log_softmax(%88) : (tensor<6x4x192xf32>) -> (tensor<6x4x192xf32>, tensor<6x4x192xf32>, tensor<6x4x1xf32>)
    %91 = stablehlo.broadcast_in_dim %89, dims = [0, 1] : (tensor<6x4xi32>) -> tensor<6x4x1xi32>
    %92:2 = call @take_along_axis_7(%90#0, %91) : (tensor<6x4x192xf32>, tensor<6x4x1xi32>) -> (tensor<6x4x1xf32>, tensor<6x4x1x1xi32>)
    %cst_17 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %93 = stablehlo.reduce(%92#0 init: %cst_17) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<6x4x1xf32>, tensor<f32>) -> tensor<f32>
    %cst_18 = stablehlo.constant dense<2.400000e+01> : tensor<f32>
    %94 = stablehlo.divide %93, %cst_18 : tensor<f32>
    %95 = stablehlo.negate %94 : tensor<f32>
    %cst_19 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %96 = stablehlo.negate %cst_19 : tensor<f32>
    %cst_20 = stablehlo.constant dense<2.400000e+01> : tensor<f32>
    %97 = stablehlo.divide %96, %cst_20 : tensor<f32>
    %98 = stablehlo.broadcast_in_dim %97, dims = [] : (tensor<f32>) -> tensor<6x4x1xf32>
    %99 = call @take_along_axis_8(%92#1, %98) : (tensor<6x4x1x1xi32>, tensor<6x4x1xf32>) -> tensor<6x4x192xf32>
    %100 = call @log_softmax_9(%90#1, %90#2, %99) : (tensor<6x4x192xf32>, tensor<6x4x1xf32>, tensor<6x4x192xf32>) -> tensor<6x4x192xf32>
    %101 = stablehlo.dot_general %100, %86#0, contracting_dims = [0, 1] x [0, 1], precision = [DEFAULT, DEFAULT] : (tensor<6x4x192xf32>, tensor<6x4x32xf32>) -> tensor<192x32xf32>
    %102 = stablehlo.transpose %101, dims = [1, 0] : (tensor<192x32xf32>) -> tensor<32x192xf32>
    %103 = stablehlo.dot_general %100, %87, contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<6x4x192xf32>, tensor<32x192xf32>) -> tensor<6x4x32xf32>
    %104 = stablehlo.transpose %102, dims = [1, 0] : (tensor<32x192xf32>) -> tensor<192x32xf32>
    %105 = call @take_along_axis_10(%86#1, %103) : (tensor<6x4x1xi32>, tensor<6x4x32xf32>) -> tensor<6x24x32xf32>
    %106 = call @standardize_11(%84#1, %84#2, %84#3, %84#4, %84#5, %84#6, %105) : (tensor<6x24x32xf32>, tensor<6x24x1xf32>, tensor<6x24x1xf32>, tensor<6x24x1xf32>, tensor<6x24x1xf32>, tensor<6x24x32xf32>, tensor<6x24x32xf32>) -> tensor<6x24x32xf32>
    %cst_21 = stablehlo.constant dense<0.899999976> : tensor<f32>
    %107 = stablehlo.broadcast_in_dim %cst_21, dims = [] : (tensor<f32>) -> tensor<6x24x32xf32>
    %108 = stablehlo.divide %106, %107 : tensor<6x24x32xf32>
    %109 = stablehlo.multiply %108, %79 : tensor<6x24x32xf32>
    %110 = stablehlo.dot_general %109, %76, contracting_dims = [0, 1] x [0, 1], precision = [DEFAULT, DEFAULT] : (tensor<6x24x32xf32>, tensor<6x24x96xf32>) -> tensor<32x96xf32>
    %111 = stablehlo.transpose %110, dims = [1, 0] : (tensor<32x96xf32>) -> tensor<96x32xf32>
    %112 = stablehlo.dot_general %109, %arg0, contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<6x24x32xf32>, tensor<96x32xf32>) -> tensor<6x24x96xf32>
    %113 = stablehlo.multiply %58, %112 : tensor<6x24x96xf32>
    %114 = stablehlo.multiply %112, %75 : tensor<6x24x96xf32>
    %cst_22 = stablehlo.constant dense<5.000000e-01> : tensor<f32>
    %115 = stablehlo.broadcast_in_dim %cst_22, dims = [] : (tensor<f32>) -> tensor<6x24x96xf32>
    %116 = stablehlo.multiply %115, %113 : tensor<6x24x96xf32>
    %117 = stablehlo.multiply %116, %71 : tensor<6x24x96xf32>
    %118 = stablehlo.multiply %117, %69 : tensor<6x24x96xf32>
    %119 = stablehlo.add %117, %118 : tensor<6x24x96xf32>
    %cst_23 = stablehlo.constant dense<0.797884583> : tensor<f32>
    %120 = stablehlo.broadcast_in_dim %cst_23, dims = [] : (tensor<f32>) -> tensor<6x24x96xf32>
    %121 = stablehlo.multiply %120, %119 : tensor<6x24x96xf32>
    %122 = stablehlo.add %114, %121 : tensor<6x24x96xf32>
    %cst_24 = stablehlo.constant dense<4.471500e-02> : tensor<f32>
    %123 = stablehlo.broadcast_in_dim %cst_24, dims = [] : (tensor<f32>) -> tensor<6x24x96xf32>
    %124 = stablehlo.multiply %123, %121 : tensor<6x24x96xf32>
    %125 = stablehlo.multiply %124, %63 : tensor<6x24x96xf32>
    %126 = stablehlo.add %122, %125 : tensor<6x24x96xf32>
    %127 = stablehlo.dot_general %126, %55#0, contracting_dims = [0, 1] x [0, 1], precision = [DEFAULT, DEFAULT] : (tensor<6x24x96xf32>, tensor<6x24x32xf32>) -> tensor<96x32xf32>
    %128 = stablehlo.transpose %127, dims = [1, 0] : (tensor<96x32xf32>) -> tensor<32x96xf32>
    %129 = stablehlo.dot_general %126, %arg6, contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<6x24x96xf32>, tensor<32x96xf32>) -> tensor<6x24x32xf32>
    %130 = stablehlo.add %106, %129 : tensor<6x24x32xf32>
    %131 = call @standardize_11(%55#1, %55#2, %55#3, %55#4, %55#5, %55#6, %130) : (tensor<6x24x32xf32>, tensor<6x24x1xf32>, tensor<6x24x1xf32>, tensor<6x24x1xf32>, tensor<6x24x1xf32>, tensor<6x24x32xf32>, tensor<6x24x32xf32>) -> tensor<6x24x32xf32>
    %132 = stablehlo.dot_general %131, %52, contracting_dims = [0, 1] x [0, 2], precision = [DEFAULT, DEFAULT] : (tensor<6x24x32xf32>, tensor<6x4x24x8xf32>) -> tensor<32x4x8xf32>
    %133 = stablehlo.transpose %132, dims = [1, 2, 0] : (tensor<32x4x8xf32>) -> tensor<4x8x32xf32>
    %134 = stablehlo.dot_general %131, %arg3, contracting_dims = [2] x [2], precision = [DEFAULT, DEFAULT] : (tensor<6x24x32xf32>, tensor<4x8x32xf32>) -> tensor<6x24x4x8xf32>
    %135 = stablehlo.transpose %134, dims = [0, 2, 1, 3] : (tensor<6x24x4x8xf32>) -> tensor<6x4x24x8xf32>
    %136 = stablehlo.dot_general %135, %51, batching_dims = [0, 1] x [0, 1], contracting_dims = [2] x [2], precision = [DEFAULT, DEFAULT] : (tensor<6x4x24x8xf32>, tensor<6x4x24x24xf32>) -> tensor<6x4x8x24xf32>
    %137 = stablehlo.transpose %136, dims = [0, 1, 3, 2] : (tensor<6x4x8x24xf32>) -> tensor<6x4x24x8xf32>
    %138 = stablehlo.dot_general %135, %17, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [3], precision = [DEFAULT, DEFAULT] : (tensor<6x4x24x8xf32>, tensor<6x4x24x8xf32>) -> tensor<6x4x24x24xf32>
    %cst_25 = stablehlo.constant dense<0.899999976> : tensor<f32>
    %139 = stablehlo.broadcast_in_dim %cst_25, dims = [] : (tensor<f32>) -> tensor<6x4x24x24xf32>
    %140 = stablehlo.divide %138, %139 : tensor<6x4x24x24xf32>
    %141 = stablehlo.multiply %140, %48 : tensor<6x4x24x24xf32>
    %142 = stablehlo.broadcast_in_dim %46, dims = [0, 1, 2, 3] : (tensor<6x4x24x1xf32>) -> tensor<6x4x24x24xf32>
    %143 = stablehlo.multiply %141, %142 : tensor<6x4x24x24xf32>
    %144 = stablehlo.multiply %143, %39 : tensor<6x4x24x24xf32>
    %cst_26 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %145 = stablehlo.reduce(%144 init: %cst_26) applies stablehlo.add across dimensions = [3] : (tensor<6x4x24x24xf32>, tensor<f32>) -> tensor<6x4x24xf32>
    %146 = stablehlo.reshape %145 : (tensor<6x4x24xf32>) -> tensor<6x4x24x1xf32>
    %147 = stablehlo.negate %146 : tensor<6x4x24x1xf32>
    %148 = stablehlo.broadcast_in_dim %41, dims = [0, 1, 2, 3] : (tensor<6x4x24x1xf32>) -> tensor<6x4x24x24xf32>
    %149 = stablehlo.divide %141, %148 : tensor<6x4x24x24xf32>
    %cst_27 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %150 = stablehlo.reduce(%147 init: %cst_27) applies stablehlo.add across dimensions = [3] : (tensor<6x4x24x1xf32>, tensor<f32>) -> tensor<6x4x24xf32>
    %151 = stablehlo.broadcast_in_dim %150, dims = [0, 1, 2] : (tensor<6x4x24xf32>) -> tensor<6x4x24x24xf32>
    %152 = stablehlo.add %149, %151 : tensor<6x4x24x24xf32>
    %153 = stablehlo.multiply %152, %39 : tensor<6x4x24x24xf32>
    %154 = call @_where_13(%32#1, %153) : (tensor<6x4x24x24xi1>, tensor<6x4x24x24xf32>) -> tensor<6x4x24x24xf32>
    %cst_28 = stablehlo.constant dense<3.000000e+00> : tensor<f32>
    %155 = stablehlo.broadcast_in_dim %cst_28, dims = [] : (tensor<f32>) -> tensor<6x4x24x24xf32>
    %156 = stablehlo.divide %154, %155 : tensor<6x4x24x24xf32>
    %157 = stablehlo.dot_general %156, %13, batching_dims = [0, 1] x [0, 1], contracting_dims = [2] x [2], precision = [DEFAULT, DEFAULT] : (tensor<6x4x24x24xf32>, tensor<6x4x24x8xf32>) -> tensor<6x4x24x8xf32>
    %158 = stablehlo.transpose %157, dims = [0, 1, 3, 2] : (tensor<6x4x24x8xf32>) -> tensor<6x4x8x24xf32>
    %159 = stablehlo.dot_general %156, %28, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [3], precision = [DEFAULT, DEFAULT] : (tensor<6x4x24x24xf32>, tensor<6x4x8x24xf32>) -> tensor<6x4x24x8xf32>
    %160 = stablehlo.transpose %158, dims = [0, 1, 3, 2] : (tensor<6x4x8x24xf32>) -> tensor<6x4x24x8xf32>
    %161 = stablehlo.transpose %137, dims = [1, 3, 0, 2] : (tensor<6x4x24x8xf32>) -> tensor<4x8x6x24xf32>
    %162 = stablehlo.dot_general %161, %arg7, contracting_dims = [0, 1] x [1, 2], precision = [DEFAULT, DEFAULT] : (tensor<4x8x6x24xf32>, tensor<32x4x8xf32>) -> tensor<6x24x32xf32>
    %163 = stablehlo.add %131, %162 : tensor<6x24x32xf32>
    %164 = stablehlo.dot_general %161, %11#0, contracting_dims = [2, 3] x [0, 1], precision = [DEFAULT, DEFAULT] : (tensor<4x8x6x24xf32>, tensor<6x24x32xf32>) -> tensor<4x8x32xf32>
    %165 = stablehlo.transpose %164, dims = [2, 0, 1] : (tensor<4x8x32xf32>) -> tensor<32x4x8xf32>
    %166 = stablehlo.transpose %160, dims = [1, 3, 0, 2] : (tensor<6x4x24x8xf32>) -> tensor<4x8x6x24xf32>
    %167 = stablehlo.dot_general %166, %arg2, contracting_dims = [0, 1] x [1, 2], precision = [DEFAULT, DEFAULT] : (tensor<4x8x6x24xf32>, tensor<32x4x8xf32>) -> tensor<6x24x32xf32>
    %168 = stablehlo.add %163, %167 : tensor<6x24x32xf32>
    %169 = stablehlo.dot_general %166, %11#0, contracting_dims = [2, 3] x [0, 1], precision = [DEFAULT, DEFAULT] : (tensor<4x8x6x24xf32>, tensor<6x24x32xf32>) -> tensor<4x8x32xf32>
    %170 = stablehlo.transpose %169, dims = [2, 0, 1] : (tensor<4x8x32xf32>) -> tensor<32x4x8xf32>
    %171 = stablehlo.transpose %159, dims = [1, 3, 0, 2] : (tensor<6x4x24x8xf32>) -> tensor<4x8x6x24xf32>
    %172 = stablehlo.dot_general %171, %arg5, contracting_dims = [0, 1] x [1, 2], precision = [DEFAULT, DEFAULT] : (tensor<4x8x6x24xf32>, tensor<32x4x8xf32>) -> tensor<6x24x32xf32>
    %173 = stablehlo.add %168, %172 : tensor<6x24x32xf32>
    %174 = stablehlo.dot_general %171, %11#0, contracting_dims = [2, 3] x [0, 1], precision = [DEFAULT, DEFAULT] : (tensor<4x8x6x24xf32>, tensor<6x24x32xf32>) -> tensor<4x8x32xf32>
    %175 = stablehlo.transpose %174, dims = [2, 0, 1] : (tensor<4x8x32xf32>) -> tensor<32x4x8xf32>
    %176 = call @standardize_11(%11#1, %11#2, %11#3, %11#4, %11#5, %11#6, %173) : (tensor<6x24x32xf32>, tensor<6x24x1xf32>, tensor<6x24x1xf32>, tensor<6x24x1xf32>, tensor<6x24x1xf32>, tensor<6x24x32xf32>, tensor<6x24x32xf32>) -> tensor<6x24x32xf32>
    %cst_29 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %177 = stablehlo.reduce(%176 init: %cst_29) applies stablehlo.add across dimensions = [0] : (tensor<6x24x32xf32>, tensor<f32>) -> tensor<24x32xf32>
    %178 = stablehlo.reshape %177 : (tensor<24x32xf32>) -> tensor<1x24x32xf32>
    %cst_30 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %179 = stablehlo.reduce(%178 init: %cst_30) applies stablehlo.add across dimensions = [0] : (tensor<1x24x32xf32>, tensor<f32>) -> tensor<24x32xf32>
    %cst_31 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %180 = stablehlo.broadcast_in_dim %cst_31, dims = [] : (tensor<f32>) -> tensor<192x32xf32>
    %181 = "stablehlo.scatter"(%180, %6, %176) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [2], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 2>, unique_indices = false}> ({
    ^bb0(%arg12: tensor<f32>, %arg13: tensor<f32>):
      %207 = stablehlo.add %arg12, %arg13 : tensor<f32>
      stablehlo.return %207 : tensor<f32>
    }) : (tensor<192x32xf32>, tensor<6x24x1xi32>, tensor<6x24x32xf32>) -> tensor<192x32xf32>
    %182 = stablehlo.add %104, %181 : tensor<192x32xf32>
    %cst_32 = stablehlo.constant dense<0.00999999977> : tensor<f32>
    %183 = stablehlo.broadcast_in_dim %cst_32, dims = [] : (tensor<f32>) -> tensor<96x32xf32>
    %184 = stablehlo.multiply %183, %111 : tensor<96x32xf32>
    %185 = stablehlo.subtract %arg0, %184 : tensor<96x32xf32>
    %cst_33 = stablehlo.constant dense<0.00999999977> : tensor<f32>
    %186 = stablehlo.broadcast_in_dim %cst_33, dims = [] : (tensor<f32>) -> tensor<192x32xf32>
    %187 = stablehlo.multiply %186, %182 : tensor<192x32xf32>
    %188 = stablehlo.subtract %arg1, %187 : tensor<192x32xf32>
    %cst_34 = stablehlo.constant dense<0.00999999977> : tensor<f32>
    %189 = stablehlo.broadcast_in_dim %cst_34, dims = [] : (tensor<f32>) -> tensor<32x4x8xf32>
    %190 = stablehlo.multiply %189, %170 : tensor<32x4x8xf32>
    %191 = stablehlo.subtract %arg2, %190 : tensor<32x4x8xf32>
    %cst_35 = stablehlo.constant dense<0.00999999977> : tensor<f32>
    %192 = stablehlo.broadcast_in_dim %cst_35, dims = [] : (tensor<f32>) -> tensor<4x8x32xf32>
    %193 = stablehlo.multiply %192, %133 : tensor<4x8x32xf32>
    %194 = stablehlo.subtract %arg3, %193 : tensor<4x8x32xf32>
    %cst_36 = stablehlo.constant dense<0.00999999977> : tensor<f32>
    %195 = stablehlo.broadcast_in_dim %cst_36, dims = [] : (tensor<f32>) -> tensor<24x32xf32>
    %196 = stablehlo.multiply %195, %179 : tensor<24x32xf32>
    %197 = stablehlo.subtract %arg4, %196 : tensor<24x32xf32>
    %cst_37 = stablehlo.constant dense<0.00999999977> : tensor<f32>
    %198 = stablehlo.broadcast_in_dim %cst_37, dims = [] : (tensor<f32>) -> tensor<32x4x8xf32>
    %199 = stablehlo.multiply %198, %175 : tensor<32x4x8xf32>
    %200 = stablehlo.subtract %arg5, %199 : tensor<32x4x8xf32>
    %cst_38 = stablehlo.constant dense<0.00999999977> : tensor<f32>
    %201 = stablehlo.broadcast_in_dim %cst_38, dims = [] : (tensor<f32>) -> tensor<32x96xf32>
    %202 = stablehlo.multiply %201, %128 : tensor<32x96xf32>
    %203 = stablehlo.subtract %arg6, %202 : tensor<32x96xf32>
    %cst_39 = stablehlo.constant dense<0.00999999977> : tensor<f32>
    %204 = stablehlo.broadcast_in_dim %cst_39, dims = [] : (tensor<f32>) -> tensor<32x4x8xf32>
    %205 = stablehlo.multiply %204, %165 : tensor<32x4x8xf32>
    %206 = stablehlo.subtract %arg7, %205 : tensor<32x4x8xf32>
    return %185, %188, %191, %194, %197, %200, %203, %206, %95 : tensor<96x32xf32>, tensor<192x32xf32>, tensor<32x4x8xf32>, tensor<4x8x32xf32>, tensor<24x32xf32>, tensor<32x4x8xf32>, tensor<32x96xf32>, tensor<32x4x8xf32>, tensor<f32>
  }
  func.func private @_threefry_split(%arg0: tensor<2xui32>) -> tensor<2x2xui32> {
    %0 = stablehlo.slice %arg0 [0:1] : (tensor<2xui32>) -> tensor<1xui32>
    %1 = stablehlo.reshape %0 : (tensor<1xui32>) -> tensor<ui32>
    %2 = stablehlo.slice %arg0 [1:2] : (tensor<2xui32>) -> tensor<1xui32>
    %3 = stablehlo.reshape %2 : (tensor<1xui32>) -> tensor<ui32>
    %4 = stablehlo.iota dim = 0 : tensor<2xui64>
    %c = stablehlo.constant dense<1> : tensor<ui64>
    %5 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<ui64>) -> tensor<2xui64>
    %6 = stablehlo.multiply %5, %4 : tensor<2xui64>
    %c_0 = stablehlo.constant dense<32> : tensor<ui64>
    %7 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<ui64>) -> tensor<2xui64>
    %8 = stablehlo.shift_right_logical %6, %7 : tensor<2xui64>
    %9 = stablehlo.convert %6 : (tensor<2xui64>) -> tensor<2xui32>
    %10 = stablehlo.convert %8 : (tensor<2xui64>) -> tensor<2xui32>
    %11:2 = call @threefry2x32(%1, %3, %10, %9) : (tensor<ui32>, tensor<ui32>, tensor<2xui32>, tensor<2xui32>) -> (tensor<2xui32>, tensor<2xui32>)
    %12 = stablehlo.broadcast_in_dim %11#0, dims = [0] : (tensor<2xui32>) -> tensor<2x1xui32>
    %13 = stablehlo.broadcast_in_dim %11#1, dims = [0] : (tensor<2xui32>) -> tensor<2x1xui32>
    %14 = stablehlo.concatenate %12, %13, dim = 1 : (tensor<2x1xui32>, tensor<2x1xui32>) -> tensor<2x2xui32>
    return %14 : tensor<2x2xui32>
  }
  func.func private @threefry2x32(%arg0: tensor<ui32>, %arg1: tensor<ui32>, %arg2: tensor<2xui32>, %arg3: tensor<2xui32>) -> (tensor<2xui32>, tensor<2xui32>) {
    %c = stablehlo.constant dense<[13, 15, 26, 6]> : tensor<4xui32>
    %c_0 = stablehlo.constant dense<[17, 29, 16, 24]> : tensor<4xui32>
    %0 = stablehlo.xor %arg0, %arg1 : tensor<ui32>
    %c_1 = stablehlo.constant dense<466688986> : tensor<ui32>
    %1 = stablehlo.xor %0, %c_1 : tensor<ui32>
    %2 = stablehlo.broadcast_in_dim %arg0, dims = [] : (tensor<ui32>) -> tensor<2xui32>
    %3 = stablehlo.add %arg2, %2 : tensor<2xui32>
    %4 = stablehlo.broadcast_in_dim %arg1, dims = [] : (tensor<ui32>) -> tensor<2xui32>
    %5 = stablehlo.add %arg3, %4 : tensor<2xui32>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %c_3 = stablehlo.constant dense<0> : tensor<i32>
    %6:9 = stablehlo.while(%iterArg = %c_3, %iterArg_4 = %c_2, %iterArg_5 = %3, %iterArg_6 = %5, %iterArg_7 = %arg1, %iterArg_8 = %1, %iterArg_9 = %arg0, %iterArg_10 = %c, %iterArg_11 = %c_0) : tensor<i32>, tensor<i32>, tensor<2xui32>, tensor<2xui32>, tensor<ui32>, tensor<ui32>, tensor<ui32>, tensor<4xui32>, tensor<4xui32>
    cond {
      %c_12 = stablehlo.constant dense<5> : tensor<i32>
      %7 = stablehlo.compare LT, %iterArg, %c_12, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %7 : tensor<i1>
    } do {
      %7:8 = func.call @closed_call(%iterArg_4, %iterArg_5, %iterArg_6, %iterArg_7, %iterArg_8, %iterArg_9, %iterArg_10, %iterArg_11) : (tensor<i32>, tensor<2xui32>, tensor<2xui32>, tensor<ui32>, tensor<ui32>, tensor<ui32>, tensor<4xui32>, tensor<4xui32>) -> (tensor<i32>, tensor<2xui32>, tensor<2xui32>, tensor<ui32>, tensor<ui32>, tensor<ui32>, tensor<4xui32>, tensor<4xui32>)
      %c_12 = stablehlo.constant dense<1> : tensor<i32>
      %8 = stablehlo.add %iterArg, %c_12 : tensor<i32>
      stablehlo.return %8, %7#0, %7#1, %7#2, %7#3, %7#4, %7#5, %7#6, %7#7 : tensor<i32>, tensor<i32>, tensor<2xui32>, tensor<2xui32>, tensor<ui32>, tensor<ui32>, tensor<ui32>, tensor<4xui32>, tensor<4xui32>
    }
    return %6#2, %6#3 : tensor<2xui32>, tensor<2xui32>
  }
  func.func private @closed_call(%arg0: tensor<i32>, %arg1: tensor<2xui32>, %arg2: tensor<2xui32>, %arg3: tensor<ui32>, %arg4: tensor<ui32>, %arg5: tensor<ui32>, %arg6: tensor<4xui32>, %arg7: tensor<4xui32>) -> (tensor<i32>, tensor<2xui32>, tensor<2xui32>, tensor<ui32>, tensor<ui32>, tensor<ui32>, tensor<4xui32>, tensor<4xui32>) {
    %c = stablehlo.constant dense<1> : tensor<i32>
    %0 = stablehlo.add %arg0, %c : tensor<i32>
    %1 = stablehlo.slice %arg6 [0:1] : (tensor<4xui32>) -> tensor<1xui32>
    %2 = stablehlo.reshape %1 : (tensor<1xui32>) -> tensor<ui32>
    %3 = stablehlo.add %arg1, %arg2 : tensor<2xui32>
    %4 = stablehlo.broadcast_in_dim %2, dims = [] : (tensor<ui32>) -> tensor<2xui32>
    %5 = stablehlo.shift_left %arg2, %4 : tensor<2xui32>
    %c_0 = stablehlo.constant dense<32> : tensor<ui32>
    %6 = stablehlo.subtract %c_0, %2 : tensor<ui32>
    %7 = stablehlo.broadcast_in_dim %6, dims = [] : (tensor<ui32>) -> tensor<2xui32>
    %8 = stablehlo.shift_right_logical %arg2, %7 : tensor<2xui32>
    %9 = stablehlo.or %5, %8 : tensor<2xui32>
    %10 = stablehlo.xor %3, %9 : tensor<2xui32>
    %11 = stablehlo.slice %arg6 [1:2] : (tensor<4xui32>) -> tensor<1xui32>
    %12 = stablehlo.reshape %11 : (tensor<1xui32>) -> tensor<ui32>
    %13 = stablehlo.add %3, %10 : tensor<2xui32>
    %14 = stablehlo.broadcast_in_dim %12, dims = [] : (tensor<ui32>) -> tensor<2xui32>
    %15 = stablehlo.shift_left %10, %14 : tensor<2xui32>
    %c_1 = stablehlo.constant dense<32> : tensor<ui32>
    %16 = stablehlo.subtract %c_1, %12 : tensor<ui32>
    %17 = stablehlo.broadcast_in_dim %16, dims = [] : (tensor<ui32>) -> tensor<2xui32>
    %18 = stablehlo.shift_right_logical %10, %17 : tensor<2xui32>
    %19 = stablehlo.or %15, %18 : tensor<2xui32>
    %20 = stablehlo.xor %13, %19 : tensor<2xui32>
    %21 = stablehlo.slice %arg6 [2:3] : (tensor<4xui32>) -> tensor<1xui32>
    %22 = stablehlo.reshape %21 : (tensor<1xui32>) -> tensor<ui32>
    %23 = stablehlo.add %13, %20 : tensor<2xui32>
    %24 = stablehlo.broadcast_in_dim %22, dims = [] : (tensor<ui32>) -> tensor<2xui32>
    %25 = stablehlo.shift_left %20, %24 : tensor<2xui32>
    %c_2 = stablehlo.constant dense<32> : tensor<ui32>
    %26 = stablehlo.subtract %c_2, %22 : tensor<ui32>
    %27 = stablehlo.broadcast_in_dim %26, dims = [] : (tensor<ui32>) -> tensor<2xui32>
    %28 = stablehlo.shift_right_logical %20, %27 : tensor<2xui32>
    %29 = stablehlo.or %25, %28 : tensor<2xui32>
    %30 = stablehlo.xor %23, %29 : tensor<2xui32>
    %31 = stablehlo.slice %arg6 [3:4] : (tensor<4xui32>) -> tensor<1xui32>
    %32 = stablehlo.reshape %31 : (tensor<1xui32>) -> tensor<ui32>
    %33 = stablehlo.add %23, %30 : tensor<2xui32>
    %34 = stablehlo.broadcast_in_dim %32, dims = [] : (tensor<ui32>) -> tensor<2xui32>
    %35 = stablehlo.shift_left %30, %34 : tensor<2xui32>
    %c_3 = stablehlo.constant dense<32> : tensor<ui32>
    %36 = stablehlo.subtract %c_3, %32 : tensor<ui32>
    %37 = stablehlo.broadcast_in_dim %36, dims = [] : (tensor<ui32>) -> tensor<2xui32>
    %38 = stablehlo.shift_right_logical %30, %37 : tensor<2xui32>
    %39 = stablehlo.or %35, %38 : tensor<2xui32>
    %40 = stablehlo.xor %33, %39 : tensor<2xui32>
    %41 = stablehlo.broadcast_in_dim %arg3, dims = [] : (tensor<ui32>) -> tensor<2xui32>
    %42 = stablehlo.add %33, %41 : tensor<2xui32>
    %43 = stablehlo.broadcast_in_dim %arg4, dims = [] : (tensor<ui32>) -> tensor<2xui32>
    %44 = stablehlo.add %40, %43 : tensor<2xui32>
    %c_4 = stablehlo.constant dense<1> : tensor<i32>
    %45 = stablehlo.add %arg0, %c_4 : tensor<i32>
    %46 = stablehlo.convert %45 : (tensor<i32>) -> tensor<ui32>
    %47 = stablehlo.broadcast_in_dim %46, dims = [] : (tensor<ui32>) -> tensor<2xui32>
    %48 = stablehlo.add %44, %47 : tensor<2xui32>
    return %0, %42, %48, %arg4, %arg5, %arg3, %arg7, %arg6 : tensor<i32>, tensor<2xui32>, tensor<2xui32>, tensor<ui32>, tensor<ui32>, tensor<ui32>, tensor<4xui32>, tensor<4xui32>
  }
  func.func private @standardize(%arg0: tensor<6x24x32xf32>) -> (tensor<6x24x32xf32>, tensor<6x24x32xf32>, tensor<6x24x1xf32>, tensor<6x24x1xf32>, tensor<6x24x1xf32>, tensor<6x24x1xf32>, tensor<6x24x32xf32>) {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.reduce(%arg0 init: %cst) applies stablehlo.add across dimensions = [2] : (tensor<6x24x32xf32>, tensor<f32>) -> tensor<6x24xf32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [0, 1] : (tensor<6x24xf32>) -> tensor<6x24x1xf32>
    %cst_0 = stablehlo.constant dense<3.200000e+01> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<6x24x1xf32>
    %3 = stablehlo.divide %1, %2 : tensor<6x24x1xf32>
    %4 = chlo.square %arg0 : tensor<6x24x32xf32> -> tensor<6x24x32xf32>
    %cst_1 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %5 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<6x24x32xf32>
    %6 = stablehlo.multiply %5, %arg0 : tensor<6x24x32xf32>
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %7 = stablehlo.reduce(%4 init: %cst_2) applies stablehlo.add across dimensions = [2] : (tensor<6x24x32xf32>, tensor<f32>) -> tensor<6x24xf32>
    %8 = stablehlo.broadcast_in_dim %7, dims = [0, 1] : (tensor<6x24xf32>) -> tensor<6x24x1xf32>
    %cst_3 = stablehlo.constant dense<3.200000e+01> : tensor<f32>
    %9 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<6x24x1xf32>
    %10 = stablehlo.divide %8, %9 : tensor<6x24x1xf32>
    %11 = chlo.square %3 : tensor<6x24x1xf32> -> tensor<6x24x1xf32>
    %cst_4 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %12 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<6x24x1xf32>
    %13 = stablehlo.multiply %12, %3 : tensor<6x24x1xf32>
    %14 = stablehlo.subtract %10, %11 : tensor<6x24x1xf32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %15:2 = call @clip(%14, %c) : (tensor<6x24x1xf32>, tensor<i32>) -> (tensor<6x24x1xf32>, tensor<6x24x1xf32>)
    %16 = stablehlo.broadcast_in_dim %3, dims = [0, 1, 2] : (tensor<6x24x1xf32>) -> tensor<6x24x32xf32>
    %17 = stablehlo.subtract %arg0, %16 : tensor<6x24x32xf32>
    %cst_5 = stablehlo.constant dense<9.99999974E-6> : tensor<f32>
    %18 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<6x24x1xf32>
    %19 = stablehlo.add %15#0, %18 : tensor<6x24x1xf32>
    %20 = stablehlo.rsqrt %19 : tensor<6x24x1xf32>
    %21 = stablehlo.divide %20, %19 : tensor<6x24x1xf32>
    %cst_6 = stablehlo.constant dense<-5.000000e-01> : tensor<f32>
    %22 = stablehlo.broadcast_in_dim %cst_6, dims = [] : (tensor<f32>) -> tensor<6x24x1xf32>
    %23 = stablehlo.multiply %22, %21 : tensor<6x24x1xf32>
    %24 = stablehlo.broadcast_in_dim %20, dims = [0, 1, 2] : (tensor<6x24x1xf32>) -> tensor<6x24x32xf32>
    %25 = stablehlo.multiply %17, %24 : tensor<6x24x32xf32>
    return %25, %6, %13, %15#1, %23, %20, %17 : tensor<6x24x32xf32>, tensor<6x24x32xf32>, tensor<6x24x1xf32>, tensor<6x24x1xf32>, tensor<6x24x1xf32>, tensor<6x24x1xf32>, tensor<6x24x32xf32>
  }
  func.func private @clip(%arg0: tensor<6x24x1xf32>, %arg1: tensor<i32>) -> (tensor<6x24x1xf32>, tensor<6x24x1xf32>) {
    %0 = stablehlo.convert %arg1 : (tensor<i32>) -> tensor<f32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<6x24x1xf32>
    %2 = stablehlo.maximum %1, %arg0 : tensor<6x24x1xf32>
    %3 = stablehlo.compare EQ, %arg0, %2, FLOAT : (tensor<6x24x1xf32>, tensor<6x24x1xf32>) -> tensor<6x24x1xi1>
    %cst = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %4 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<6x24x1xf32>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %5 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<6x24x1xf32>
    %6 = stablehlo.select %3, %4, %5 : tensor<6x24x1xi1>, tensor<6x24x1xf32>
    %7 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<6x24x1xf32>
    %8 = stablehlo.compare EQ, %7, %2, FLOAT : (tensor<6x24x1xf32>, tensor<6x24x1xf32>) -> tensor<6x24x1xi1>
    %cst_1 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %9 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<6x24x1xf32>
    %cst_2 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %10 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<6x24x1xf32>
    %11 = stablehlo.select %8, %9, %10 : tensor<6x24x1xi1>, tensor<6x24x1xf32>
    %12 = stablehlo.divide %6, %11 : tensor<6x24x1xf32>
    return %2, %12 : tensor<6x24x1xf32>, tensor<6x24x1xf32>
  }
  func.func private @_where(%arg0: tensor<6x1x1x24xi1>, %arg1: tensor<6x4x24x24xf32>, %arg2: tensor<f32>) -> (tensor<6x4x24x24xf32>, tensor<6x4x24x24xi1>) {
    %0 = stablehlo.convert %arg2 : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %arg0, dims = [0, 1, 2, 3] : (tensor<6x1x1x24xi1>) -> tensor<6x4x24x24xi1>
    %2 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<6x4x24x24xf32>
    %3 = stablehlo.select %1, %arg1, %2 : tensor<6x4x24x24xi1>, tensor<6x4x24x24xf32>
    return %3, %1 : tensor<6x4x24x24xf32>, tensor<6x4x24x24xi1>
  }
  func.func private @_bernoulli(%arg0: tensor<2xui32>, %arg1: tensor<f32>) -> tensor<6x4x24x24xi1> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %cst_0 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %0 = call @_uniform(%arg0, %cst, %cst_0) : (tensor<2xui32>, tensor<f32>, tensor<f32>) -> tensor<6x4x24x24xf32>
    %1 = stablehlo.broadcast_in_dim %arg1, dims = [] : (tensor<f32>) -> tensor<6x4x24x24xf32>
    %2 = stablehlo.compare LT, %0, %1, FLOAT : (tensor<6x4x24x24xf32>, tensor<6x4x24x24xf32>) -> tensor<6x4x24x24xi1>
    return %2 : tensor<6x4x24x24xi1>
  }
  func.func private @_uniform(%arg0: tensor<2xui32>, %arg1: tensor<f32>, %arg2: tensor<f32>) -> tensor<6x4x24x24xf32> {
    %0 = stablehlo.convert %arg1 : tensor<f32>
    %1 = stablehlo.convert %arg2 : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<1x1x1x1xf32>
    %3 = stablehlo.broadcast_in_dim %1, dims = [] : (tensor<f32>) -> tensor<1x1x1x1xf32>
    %4 = stablehlo.slice %arg0 [0:1] : (tensor<2xui32>) -> tensor<1xui32>
    %5 = stablehlo.reshape %4 : (tensor<1xui32>) -> tensor<ui32>
    %6 = stablehlo.slice %arg0 [1:2] : (tensor<2xui32>) -> tensor<1xui32>
    %7 = stablehlo.reshape %6 : (tensor<1xui32>) -> tensor<ui32>
    %8 = stablehlo.iota dim = 0 : tensor<6x4x24x24xui64>
    %9 = stablehlo.iota dim = 1 : tensor<6x4x24x24xui64>
    %10 = stablehlo.iota dim = 2 : tensor<6x4x24x24xui64>
    %11 = stablehlo.iota dim = 3 : tensor<6x4x24x24xui64>
    %c = stablehlo.constant dense<2304> : tensor<ui64>
    %12 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<ui64>) -> tensor<6x4x24x24xui64>
    %13 = stablehlo.multiply %12, %8 : tensor<6x4x24x24xui64>
    %c_0 = stablehlo.constant dense<576> : tensor<ui64>
    %14 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<ui64>) -> tensor<6x4x24x24xui64>
    %15 = stablehlo.multiply %14, %9 : tensor<6x4x24x24xui64>
    %c_1 = stablehlo.constant dense<24> : tensor<ui64>
    %16 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<ui64>) -> tensor<6x4x24x24xui64>
    %17 = stablehlo.multiply %16, %10 : tensor<6x4x24x24xui64>
    %c_2 = stablehlo.constant dense<1> : tensor<ui64>
    %18 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<ui64>) -> tensor<6x4x24x24xui64>
    %19 = stablehlo.multiply %18, %11 : tensor<6x4x24x24xui64>
    %20 = stablehlo.add %13, %15 : tensor<6x4x24x24xui64>
    %21 = stablehlo.add %20, %17 : tensor<6x4x24x24xui64>
    %22 = stablehlo.add %21, %19 : tensor<6x4x24x24xui64>
    %c_3 = stablehlo.constant dense<32> : tensor<ui64>
    %23 = stablehlo.broadcast_in_dim %c_3, dims = [] : (tensor<ui64>) -> tensor<6x4x24x24xui64>
    %24 = stablehlo.shift_right_logical %22, %23 : tensor<6x4x24x24xui64>
    %25 = stablehlo.convert %22 : (tensor<6x4x24x24xui64>) -> tensor<6x4x24x24xui32>
    %26 = stablehlo.convert %24 : (tensor<6x4x24x24xui64>) -> tensor<6x4x24x24xui32>
    %27:2 = call @threefry2x32_0(%5, %7, %26, %25) : (tensor<ui32>, tensor<ui32>, tensor<6x4x24x24xui32>, tensor<6x4x24x24xui32>) -> (tensor<6x4x24x24xui32>, tensor<6x4x24x24xui32>)
    %28 = stablehlo.xor %27#0, %27#1 : tensor<6x4x24x24xui32>
    %c_4 = stablehlo.constant dense<9> : tensor<ui32>
    %29 = stablehlo.broadcast_in_dim %c_4, dims = [] : (tensor<ui32>) -> tensor<6x4x24x24xui32>
    %30 = stablehlo.shift_right_logical %28, %29 : tensor<6x4x24x24xui32>
    %c_5 = stablehlo.constant dense<1065353216> : tensor<ui32>
    %31 = stablehlo.broadcast_in_dim %c_5, dims = [] : (tensor<ui32>) -> tensor<6x4x24x24xui32>
    %32 = stablehlo.or %30, %31 : tensor<6x4x24x24xui32>
    %33 = stablehlo.bitcast_convert %32 : (tensor<6x4x24x24xui32>) -> tensor<6x4x24x24xf32>
    %cst = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %34 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<6x4x24x24xf32>
    %35 = stablehlo.subtract %33, %34 : tensor<6x4x24x24xf32>
    %36 = stablehlo.subtract %3, %2 : tensor<1x1x1x1xf32>
    %37 = stablehlo.broadcast_in_dim %36, dims = [0, 1, 2, 3] : (tensor<1x1x1x1xf32>) -> tensor<6x4x24x24xf32>
    %38 = stablehlo.multiply %35, %37 : tensor<6x4x24x24xf32>
    %39 = stablehlo.broadcast_in_dim %2, dims = [0, 1, 2, 3] : (tensor<1x1x1x1xf32>) -> tensor<6x4x24x24xf32>
    %40 = stablehlo.add %38, %39 : tensor<6x4x24x24xf32>
    %41 = stablehlo.broadcast_in_dim %2, dims = [0, 1, 2, 3] : (tensor<1x1x1x1xf32>) -> tensor<6x4x24x24xf32>
    %42 = stablehlo.maximum %41, %40 : tensor<6x4x24x24xf32>
    return %42 : tensor<6x4x24x24xf32>
  }
  func.func private @threefry2x32_0(%arg0: tensor<ui32>, %arg1: tensor<ui32>, %arg2: tensor<6x4x24x24xui32>, %arg3: tensor<6x4x24x24xui32>) -> (tensor<6x4x24x24xui32>, tensor<6x4x24x24xui32>) {
    %c = stablehlo.constant dense<[13, 15, 26, 6]> : tensor<4xui32>
    %c_0 = stablehlo.constant dense<[17, 29, 16, 24]> : tensor<4xui32>
    %0 = stablehlo.xor %arg0, %arg1 : tensor<ui32>
    %c_1 = stablehlo.constant dense<466688986> : tensor<ui32>
    %1 = stablehlo.xor %0, %c_1 : tensor<ui32>
    %2 = stablehlo.broadcast_in_dim %arg0, dims = [] : (tensor<ui32>) -> tensor<6x4x24x24xui32>
    %3 = stablehlo.add %arg2, %2 : tensor<6x4x24x24xui32>
    %4 = stablehlo.broadcast_in_dim %arg1, dims = [] : (tensor<ui32>) -> tensor<6x4x24x24xui32>
    %5 = stablehlo.add %arg3, %4 : tensor<6x4x24x24xui32>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %c_3 = stablehlo.constant dense<0> : tensor<i32>
    %6:9 = stablehlo.while(%iterArg = %c_3, %iterArg_4 = %c_2, %iterArg_5 = %3, %iterArg_6 = %5, %iterArg_7 = %arg1, %iterArg_8 = %1, %iterArg_9 = %arg0, %iterArg_10 = %c, %iterArg_11 = %c_0) : tensor<i32>, tensor<i32>, tensor<6x4x24x24xui32>, tensor<6x4x24x24xui32>, tensor<ui32>, tensor<ui32>, tensor<ui32>, tensor<4xui32>, tensor<4xui32>
    cond {
      %c_12 = stablehlo.constant dense<5> : tensor<i32>
      %7 = stablehlo.compare LT, %iterArg, %c_12, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %7 : tensor<i1>
    } do {
      %7:8 = func.call @closed_call_1(%iterArg_4, %iterArg_5, %iterArg_6, %iterArg_7, %iterArg_8, %iterArg_9, %iterArg_10, %iterArg_11) : (tensor<i32>, tensor<6x4x24x24xui32>, tensor<6x4x24x24xui32>, tensor<ui32>, tensor<ui32>, tensor<ui32>, tensor<4xui32>, tensor<4xui32>) -> (tensor<i32>, tensor<6x4x24x24xui32>, tensor<6x4x24x24xui32>, tensor<ui32>, tensor<ui32>, tensor<ui32>, tensor<4xui32>, tensor<4xui32>)
      %c_12 = stablehlo.constant dense<1> : tensor<i32>
      %8 = stablehlo.add %iterArg, %c_12 : tensor<i32>
      stablehlo.return %8, %7#0, %7#1, %7#2, %7#3, %7#4, %7#5, %7#6, %7#7 : tensor<i32>, tensor<i32>, tensor<6x4x24x24xui32>, tensor<6x4x24x24xui32>, tensor<ui32>, tensor<ui32>, tensor<ui32>, tensor<4xui32>, tensor<4xui32>
    }
    return %6#2, %6#3 : tensor<6x4x24x24xui32>, tensor<6x4x24x24xui32>
  }
  func.func private @closed_call_1(%arg0: tensor<i32>, %arg1: tensor<6x4x24x24xui32>, %arg2: tensor<6x4x24x24xui32>, %arg3: tensor<ui32>, %arg4: tensor<ui32>, %arg5: tensor<ui32>, %arg6: tensor<4xui32>, %arg7: tensor<4xui32>) -> (tensor<i32>, tensor<6x4x24x24xui32>, tensor<6x4x24x24xui32>, tensor<ui32>, tensor<ui32>, tensor<ui32>, tensor<4xui32>, tensor<4xui32>) {
    %c = stablehlo.constant dense<1> : tensor<i32>
    %0 = stablehlo.add %arg0, %c : tensor<i32>
    %1 = stablehlo.slice %arg6 [0:1] : (tensor<4xui32>) -> tensor<1xui32>
    %2 = stablehlo.reshape %1 : (tensor<1xui32>) -> tensor<ui32>
    %3 = stablehlo.add %arg1, %arg2 : tensor<6x4x24x24xui32>
    %4 = stablehlo.broadcast_in_dim %2, dims = [] : (tensor<ui32>) -> tensor<6x4x24x24xui32>
    %5 = stablehlo.shift_left %arg2, %4 : tensor<6x4x24x24xui32>
    %c_0 = stablehlo.constant dense<32> : tensor<ui32>
    %6 = stablehlo.subtract %c_0, %2 : tensor<ui32>
    %7 = stablehlo.broadcast_in_dim %6, dims = [] : (tensor<ui32>) -> tensor<6x4x24x24xui32>
    %8 = stablehlo.shift_right_logical %arg2, %7 : tensor<6x4x24x24xui32>
    %9 = stablehlo.or %5, %8 : tensor<6x4x24x24xui32>
    %10 = stablehlo.xor %3, %9 : tensor<6x4x24x24xui32>
    %11 = stablehlo.slice %arg6 [1:2] : (tensor<4xui32>) -> tensor<1xui32>
    %12 = stablehlo.reshape %11 : (tensor<1xui32>) -> tensor<ui32>
    %13 = stablehlo.add %3, %10 : tensor<6x4x24x24xui32>
    %14 = stablehlo.broadcast_in_dim %12, dims = [] : (tensor<ui32>) -> tensor<6x4x24x24xui32>
    %15 = stablehlo.shift_left %10, %14 : tensor<6x4x24x24xui32>
    %c_1 = stablehlo.constant dense<32> : tensor<ui32>
    %16 = stablehlo.subtract %c_1, %12 : tensor<ui32>
    %17 = stablehlo.broadcast_in_dim %16, dims = [] : (tensor<ui32>) -> tensor<6x4x24x24xui32>
    %18 = stablehlo.shift_right_logical %10, %17 : tensor<6x4x24x24xui32>
    %19 = stablehlo.or %15, %18 : tensor<6x4x24x24xui32>
    %20 = stablehlo.xor %13, %19 : tensor<6x4x24x24xui32>
    %21 = stablehlo.slice %arg6 [2:3] : (tensor<4xui32>) -> tensor<1xui32>
    %22 = stablehlo.reshape %21 : (tensor<1xui32>) -> tensor<ui32>
    %23 = stablehlo.add %13, %20 : tensor<6x4x24x24xui32>
    %24 = stablehlo.broadcast_in_dim %22, dims = [] : (tensor<ui32>) -> tensor<6x4x24x24xui32>
    %25 = stablehlo.shift_left %20, %24 : tensor<6x4x24x24xui32>
    %c_2 = stablehlo.constant dense<32> : tensor<ui32>
    %26 = stablehlo.subtract %c_2, %22 : tensor<ui32>
    %27 = stablehlo.broadcast_in_dim %26, dims = [] : (tensor<ui32>) -> tensor<6x4x24x24xui32>
    %28 = stablehlo.shift_right_logical %20, %27 : tensor<6x4x24x24xui32>
    %29 = stablehlo.or %25, %28 : tensor<6x4x24x24xui32>
    %30 = stablehlo.xor %23, %29 : tensor<6x4x24x24xui32>
    %31 = stablehlo.slice %arg6 [3:4] : (tensor<4xui32>) -> tensor<1xui32>
    %32 = stablehlo.reshape %31 : (tensor<1xui32>) -> tensor<ui32>
    %33 = stablehlo.add %23, %30 : tensor<6x4x24x24xui32>
    %34 = stablehlo.broadcast_in_dim %32, dims = [] : (tensor<ui32>) -> tensor<6x4x24x24xui32>
    %35 = stablehlo.shift_left %30, %34 : tensor<6x4x24x24xui32>
    %c_3 = stablehlo.constant dense<32> : tensor<ui32>
    %36 = stablehlo.subtract %c_3, %32 : tensor<ui32>
    %37 = stablehlo.broadcast_in_dim %36, dims = [] : (tensor<ui32>) -> tensor<6x4x24x24xui32>
    %38 = stablehlo.shift_right_logical %30, %37 : tensor<6x4x24x24xui32>
    %39 = stablehlo.or %35, %38 : tensor<6x4x24x24xui32>
    %40 = stablehlo.xor %33, %39 : tensor<6x4x24x24xui32>
    %41 = stablehlo.broadcast_in_dim %arg3, dims = [] : (tensor<ui32>) -> tensor<6x4x24x24xui32>
    %42 = stablehlo.add %33, %41 : tensor<6x4x24x24xui32>
    %43 = stablehlo.broadcast_in_dim %arg4, dims = [] : (tensor<ui32>) -> tensor<6x4x24x24xui32>
    %44 = stablehlo.add %40, %43 : tensor<6x4x24x24xui32>
    %c_4 = stablehlo.constant dense<1> : tensor<i32>
    %45 = stablehlo.add %arg0, %c_4 : tensor<i32>
    %46 = stablehlo.convert %45 : (tensor<i32>) -> tensor<ui32>
    %47 = stablehlo.broadcast_in_dim %46, dims = [] : (tensor<ui32>) -> tensor<6x4x24x24xui32>
    %48 = stablehlo.add %44, %47 : tensor<6x4x24x24xui32>
    return %0, %42, %48, %arg4, %arg5, %arg3, %arg7, %arg6 : tensor<i32>, tensor<6x4x24x24xui32>, tensor<6x4x24x24xui32>, tensor<ui32>, tensor<ui32>, tensor<ui32>, tensor<4xui32>, tensor<4xui32>
  }
  func.func private @_bernoulli_2(%arg0: tensor<2xui32>, %arg1: tensor<f32>) -> tensor<6x24x32xi1> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %cst_0 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %0 = call @_uniform_3(%arg0, %cst, %cst_0) : (tensor<2xui32>, tensor<f32>, tensor<f32>) -> tensor<6x24x32xf32>
    %1 = stablehlo.broadcast_in_dim %arg1, dims = [] : (tensor<f32>) -> tensor<6x24x32xf32>
    %2 = stablehlo.compare LT, %0, %1, FLOAT : (tensor<6x24x32xf32>, tensor<6x24x32xf32>) -> tensor<6x24x32xi1>
    return %2 : tensor<6x24x32xi1>
  }
  func.func private @_uniform_3(%arg0: tensor<2xui32>, %arg1: tensor<f32>, %arg2: tensor<f32>) -> tensor<6x24x32xf32> {
    %0 = stablehlo.convert %arg1 : tensor<f32>
    %1 = stablehlo.convert %arg2 : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<1x1x1xf32>
    %3 = stablehlo.broadcast_in_dim %1, dims = [] : (tensor<f32>) -> tensor<1x1x1xf32>
    %4 = stablehlo.slice %arg0 [0:1] : (tensor<2xui32>) -> tensor<1xui32>
    %5 = stablehlo.reshape %4 : (tensor<1xui32>) -> tensor<ui32>
    %6 = stablehlo.slice %arg0 [1:2] : (tensor<2xui32>) -> tensor<1xui32>
    %7 = stablehlo.reshape %6 : (tensor<1xui32>) -> tensor<ui32>
    %8 = stablehlo.iota dim = 0 : tensor<6x24x32xui64>
    %9 = stablehlo.iota dim = 1 : tensor<6x24x32xui64>
    %10 = stablehlo.iota dim = 2 : tensor<6x24x32xui64>
    %c = stablehlo.constant dense<768> : tensor<ui64>
    %11 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<ui64>) -> tensor<6x24x32xui64>
    %12 = stablehlo.multiply %11, %8 : tensor<6x24x32xui64>
    %c_0 = stablehlo.constant dense<32> : tensor<ui64>
    %13 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<ui64>) -> tensor<6x24x32xui64>
    %14 = stablehlo.multiply %13, %9 : tensor<6x24x32xui64>
    %c_1 = stablehlo.constant dense<1> : tensor<ui64>
    %15 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<ui64>) -> tensor<6x24x32xui64>
    %16 = stablehlo.multiply %15, %10 : tensor<6x24x32xui64>
    %17 = stablehlo.add %12, %14 : tensor<6x24x32xui64>
    %18 = stablehlo.add %17, %16 : tensor<6x24x32xui64>
    %c_2 = stablehlo.constant dense<32> : tensor<ui64>
    %19 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<ui64>) -> tensor<6x24x32xui64>
    %20 = stablehlo.shift_right_logical %18, %19 : tensor<6x24x32xui64>
    %21 = stablehlo.convert %18 : (tensor<6x24x32xui64>) -> tensor<6x24x32xui32>
    %22 = stablehlo.convert %20 : (tensor<6x24x32xui64>) -> tensor<6x24x32xui32>
    %23:2 = call @threefry2x32_4(%5, %7, %22, %21) : (tensor<ui32>, tensor<ui32>, tensor<6x24x32xui32>, tensor<6x24x32xui32>) -> (tensor<6x24x32xui32>, tensor<6x24x32xui32>)
    %24 = stablehlo.xor %23#0, %23#1 : tensor<6x24x32xui32>
    %c_3 = stablehlo.constant dense<9> : tensor<ui32>
    %25 = stablehlo.broadcast_in_dim %c_3, dims = [] : (tensor<ui32>) -> tensor<6x24x32xui32>
    %26 = stablehlo.shift_right_logical %24, %25 : tensor<6x24x32xui32>
    %c_4 = stablehlo.constant dense<1065353216> : tensor<ui32>
    %27 = stablehlo.broadcast_in_dim %c_4, dims = [] : (tensor<ui32>) -> tensor<6x24x32xui32>
    %28 = stablehlo.or %26, %27 : tensor<6x24x32xui32>
    %29 = stablehlo.bitcast_convert %28 : (tensor<6x24x32xui32>) -> tensor<6x24x32xf32>
    %cst = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %30 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<6x24x32xf32>
    %31 = stablehlo.subtract %29, %30 : tensor<6x24x32xf32>
    %32 = stablehlo.subtract %3, %2 : tensor<1x1x1xf32>
    %33 = stablehlo.broadcast_in_dim %32, dims = [0, 1, 2] : (tensor<1x1x1xf32>) -> tensor<6x24x32xf32>
    %34 = stablehlo.multiply %31, %33 : tensor<6x24x32xf32>
    %35 = stablehlo.broadcast_in_dim %2, dims = [0, 1, 2] : (tensor<1x1x1xf32>) -> tensor<6x24x32xf32>
    %36 = stablehlo.add %34, %35 : tensor<6x24x32xf32>
    %37 = stablehlo.broadcast_in_dim %2, dims = [0, 1, 2] : (tensor<1x1x1xf32>) -> tensor<6x24x32xf32>
    %38 = stablehlo.maximum %37, %36 : tensor<6x24x32xf32>
    return %38 : tensor<6x24x32xf32>
  }
  func.func private @threefry2x32_4(%arg0: tensor<ui32>, %arg1: tensor<ui32>, %arg2: tensor<6x24x32xui32>, %arg3: tensor<6x24x32xui32>) -> (tensor<6x24x32xui32>, tensor<6x24x32xui32>) {
    %c = stablehlo.constant dense<[13, 15, 26, 6]> : tensor<4xui32>
    %c_0 = stablehlo.constant dense<[17, 29, 16, 24]> : tensor<4xui32>
    %0 = stablehlo.xor %arg0, %arg1 : tensor<ui32>
    %c_1 = stablehlo.constant dense<466688986> : tensor<ui32>
    %1 = stablehlo.xor %0, %c_1 : tensor<ui32>
    %2 = stablehlo.broadcast_in_dim %arg0, dims = [] : (tensor<ui32>) -> tensor<6x24x32xui32>
    %3 = stablehlo.add %arg2, %2 : tensor<6x24x32xui32>
    %4 = stablehlo.broadcast_in_dim %arg1, dims = [] : (tensor<ui32>) -> tensor<6x24x32xui32>
    %5 = stablehlo.add %arg3, %4 : tensor<6x24x32xui32>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %c_3 = stablehlo.constant dense<0> : tensor<i32>
    %6:9 = stablehlo.while(%iterArg = %c_3, %iterArg_4 = %c_2, %iterArg_5 = %3, %iterArg_6 = %5, %iterArg_7 = %arg1, %iterArg_8 = %1, %iterArg_9 = %arg0, %iterArg_10 = %c, %iterArg_11 = %c_0) : tensor<i32>, tensor<i32>, tensor<6x24x32xui32>, tensor<6x24x32xui32>, tensor<ui32>, tensor<ui32>, tensor<ui32>, tensor<4xui32>, tensor<4xui32>
    cond {
      %c_12 = stablehlo.constant dense<5> : tensor<i32>
      %7 = stablehlo.compare LT, %iterArg, %c_12, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %7 : tensor<i1>
    } do {
      %7:8 = func.call @closed_call_5(%iterArg_4, %iterArg_5, %iterArg_6, %iterArg_7, %iterArg_8, %iterArg_9, %iterArg_10, %iterArg_11) : (tensor<i32>, tensor<6x24x32xui32>, tensor<6x24x32xui32>, tensor<ui32>, tensor<ui32>, tensor<ui32>, tensor<4xui32>, tensor<4xui32>) -> (tensor<i32>, tensor<6x24x32xui32>, tensor<6x24x32xui32>, tensor<ui32>, tensor<ui32>, tensor<ui32>, tensor<4xui32>, tensor<4xui32>)
      %c_12 = stablehlo.constant dense<1> : tensor<i32>
      %8 = stablehlo.add %iterArg, %c_12 : tensor<i32>
      stablehlo.return %8, %7#0, %7#1, %7#2, %7#3, %7#4, %7#5, %7#6, %7#7 : tensor<i32>, tensor<i32>, tensor<6x24x32xui32>, tensor<6x24x32xui32>, tensor<ui32>, tensor<ui32>, tensor<ui32>, tensor<4xui32>, tensor<4xui32>
    }
    return %6#2, %6#3 : tensor<6x24x32xui32>, tensor<6x24x32xui32>
  }
  func.func private @closed_call_5(%arg0: tensor<i32>, %arg1: tensor<6x24x32xui32>, %arg2: tensor<6x24x32xui32>, %arg3: tensor<ui32>, %arg4: tensor<ui32>, %arg5: tensor<ui32>, %arg6: tensor<4xui32>, %arg7: tensor<4xui32>) -> (tensor<i32>, tensor<6x24x32xui32>, tensor<6x24x32xui32>, tensor<ui32>, tensor<ui32>, tensor<ui32>, tensor<4xui32>, tensor<4xui32>) {
    %c = stablehlo.constant dense<1> : tensor<i32>
    %0 = stablehlo.add %arg0, %c : tensor<i32>
    %1 = stablehlo.slice %arg6 [0:1] : (tensor<4xui32>) -> tensor<1xui32>
    %2 = stablehlo.reshape %1 : (tensor<1xui32>) -> tensor<ui32>
    %3 = stablehlo.add %arg1, %arg2 : tensor<6x24x32xui32>
    %4 = stablehlo.broadcast_in_dim %2, dims = [] : (tensor<ui32>) -> tensor<6x24x32xui32>
    %5 = stablehlo.shift_left %arg2, %4 : tensor<6x24x32xui32>
    %c_0 = stablehlo.constant dense<32> : tensor<ui32>
    %6 = stablehlo.subtract %c_0, %2 : tensor<ui32>
    %7 = stablehlo.broadcast_in_dim %6, dims = [] : (tensor<ui32>) -> tensor<6x24x32xui32>
    %8 = stablehlo.shift_right_logical %arg2, %7 : tensor<6x24x32xui32>
    %9 = stablehlo.or %5, %8 : tensor<6x24x32xui32>
    %10 = stablehlo.xor %3, %9 : tensor<6x24x32xui32>
    %11 = stablehlo.slice %arg6 [1:2] : (tensor<4xui32>) -> tensor<1xui32>
    %12 = stablehlo.reshape %11 : (tensor<1xui32>) -> tensor<ui32>
    %13 = stablehlo.add %3, %10 : tensor<6x24x32xui32>
    %14 = stablehlo.broadcast_in_dim %12, dims = [] : (tensor<ui32>) -> tensor<6x24x32xui32>
    %15 = stablehlo.shift_left %10, %14 : tensor<6x24x32xui32>
    %c_1 = stablehlo.constant dense<32> : tensor<ui32>
    %16 = stablehlo.subtract %c_1, %12 : tensor<ui32>
    %17 = stablehlo.broadcast_in_dim %16, dims = [] : (tensor<ui32>) -> tensor<6x24x32xui32>
    %18 = stablehlo.shift_right_logical %10, %17 : tensor<6x24x32xui32>
    %19 = stablehlo.or %15, %18 : tensor<6x24x32xui32>
    %20 = stablehlo.xor %13, %19 : tensor<6x24x32xui32>
    %21 = stablehlo.slice %arg6 [2:3] : (tensor<4xui32>) -> tensor<1xui32>
    %22 = stablehlo.reshape %21 : (tensor<1xui32>) -> tensor<ui32>
    %23 = stablehlo.add %13, %20 : tensor<6x24x32xui32>
    %24 = stablehlo.broadcast_in_dim %22, dims = [] : (tensor<ui32>) -> tensor<6x24x32xui32>
    %25 = stablehlo.shift_left %20, %24 : tensor<6x24x32xui32>
    %c_2 = stablehlo.constant dense<32> : tensor<ui32>
    %26 = stablehlo.subtract %c_2, %22 : tensor<ui32>
    %27 = stablehlo.broadcast_in_dim %26, dims = [] : (tensor<ui32>) -> tensor<6x24x32xui32>
    %28 = stablehlo.shift_right_logical %20, %27 : tensor<6x24x32xui32>
    %29 = stablehlo.or %25, %28 : tensor<6x24x32xui32>
    %30 = stablehlo.xor %23, %29 : tensor<6x24x32xui32>
    %31 = stablehlo.slice %arg6 [3:4] : (tensor<4xui32>) -> tensor<1xui32>
    %32 = stablehlo.reshape %31 : (tensor<1xui32>) -> tensor<ui32>
    %33 = stablehlo.add %23, %30 : tensor<6x24x32xui32>
    %34 = stablehlo.broadcast_in_dim %32, dims = [] : (tensor<ui32>) -> tensor<6x24x32xui32>
    %35 = stablehlo.shift_left %30, %34 : tensor<6x24x32xui32>
    %c_3 = stablehlo.constant dense<32> : tensor<ui32>
    %36 = stablehlo.subtract %c_3, %32 : tensor<ui32>
    %37 = stablehlo.broadcast_in_dim %36, dims = [] : (tensor<ui32>) -> tensor<6x24x32xui32>
    %38 = stablehlo.shift_right_logical %30, %37 : tensor<6x24x32xui32>
    %39 = stablehlo.or %35, %38 : tensor<6x24x32xui32>
    %40 = stablehlo.xor %33, %39 : tensor<6x24x32xui32>
    %41 = stablehlo.broadcast_in_dim %arg3, dims = [] : (tensor<ui32>) -> tensor<6x24x32xui32>
    %42 = stablehlo.add %33, %41 : tensor<6x24x32xui32>
    %43 = stablehlo.broadcast_in_dim %arg4, dims = [] : (tensor<ui32>) -> tensor<6x24x32xui32>
    %44 = stablehlo.add %40, %43 : tensor<6x24x32xui32>
    %c_4 = stablehlo.constant dense<1> : tensor<i32>
    %45 = stablehlo.add %arg0, %c_4 : tensor<i32>
    %46 = stablehlo.convert %45 : (tensor<i32>) -> tensor<ui32>
    %47 = stablehlo.broadcast_in_dim %46, dims = [] : (tensor<ui32>) -> tensor<6x24x32xui32>
    %48 = stablehlo.add %44, %47 : tensor<6x24x32xui32>
    return %0, %42, %48, %arg4, %arg5, %arg3, %arg7, %arg6 : tensor<i32>, tensor<6x24x32xui32>, tensor<6x24x32xui32>, tensor<ui32>, tensor<ui32>, tensor<ui32>, tensor<4xui32>, tensor<4xui32>
  }
  func.func private @take_along_axis(%arg0: tensor<6x24x32xf32>, %arg1: tensor<6x4x1xi32>) -> (tensor<6x4x32xf32>, tensor<6x4x1xi32>) {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<6x4x1xi32>
    %1 = stablehlo.compare LT, %arg1, %0, SIGNED : (tensor<6x4x1xi32>, tensor<6x4x1xi32>) -> tensor<6x4x1xi1>
    %c_0 = stablehlo.constant dense<24> : tensor<i32>
    %2 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<6x4x1xi32>
    %3 = stablehlo.add %arg1, %2 : tensor<6x4x1xi32>
    %4 = stablehlo.select %1, %3, %arg1 : tensor<6x4x1xi1>, tensor<6x4x1xi32>
    %c_1 = stablehlo.constant dense<23> : tensor<1xi32>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %5 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i32>) -> tensor<6x4x1xi32>
    %6 = stablehlo.compare GE, %4, %5, SIGNED : (tensor<6x4x1xi32>, tensor<6x4x1xi32>) -> tensor<6x4x1xi1>
    %7 = stablehlo.broadcast_in_dim %c_1, dims = [2] : (tensor<1xi32>) -> tensor<1x1x1xi32>
    %8 = stablehlo.broadcast_in_dim %7, dims = [0, 1, 2] : (tensor<1x1x1xi32>) -> tensor<6x4x1xi32>
    %9 = stablehlo.compare LE, %4, %8, SIGNED : (tensor<6x4x1xi32>, tensor<6x4x1xi32>) -> tensor<6x4x1xi1>
    %10 = stablehlo.and %6, %9 : tensor<6x4x1xi1>
    %c_3 = stablehlo.constant dense<true> : tensor<i1>
    %11 = stablehlo.reduce(%10 init: %c_3) applies stablehlo.and across dimensions = [2] : (tensor<6x4x1xi1>, tensor<i1>) -> tensor<6x4xi1>
    %12 = "stablehlo.gather"(%arg0, %4) <{dimension_numbers = #stablehlo.gather<offset_dims = [2], collapsed_slice_dims = [1], operand_batching_dims = [0], start_indices_batching_dims = [0], start_index_map = [1], index_vector_dim = 2>, indices_are_sorted = false, slice_sizes = array<i64: 1, 1, 32>}> : (tensor<6x24x32xf32>, tensor<6x4x1xi32>) -> tensor<6x4x32xf32>
    %13 = stablehlo.broadcast_in_dim %11, dims = [0, 1] : (tensor<6x4xi1>) -> tensor<6x4x32xi1>
    %cst = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %14 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<6x4x32xf32>
    %15 = stablehlo.select %13, %12, %14 : tensor<6x4x32xi1>, tensor<6x4x32xf32>
    return %15, %4 : tensor<6x4x32xf32>, tensor<6x4x1xi32>
  }
  func.func private @take_along_axis_6(%arg0: tensor<6x24xi32>, %arg1: tensor<6x4xi32>) -> tensor<6x4xi32> {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<6x4xi32>
    %1 = stablehlo.compare LT, %arg1, %0, SIGNED : (tensor<6x4xi32>, tensor<6x4xi32>) -> tensor<6x4xi1>
    %c_0 = stablehlo.constant dense<24> : tensor<i32>
    %2 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<6x4xi32>
    %3 = stablehlo.add %arg1, %2 : tensor<6x4xi32>
    %4 = stablehlo.select %1, %3, %arg1 : tensor<6x4xi1>, tensor<6x4xi32>
    %5 = stablehlo.reshape %4 : (tensor<6x4xi32>) -> tensor<6x4x1xi32>
    %c_1 = stablehlo.constant dense<23> : tensor<1xi32>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %6 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i32>) -> tensor<6x4x1xi32>
    %7 = stablehlo.compare GE, %5, %6, SIGNED : (tensor<6x4x1xi32>, tensor<6x4x1xi32>) -> tensor<6x4x1xi1>
    %8 = stablehlo.broadcast_in_dim %c_1, dims = [2] : (tensor<1xi32>) -> tensor<1x1x1xi32>
    %9 = stablehlo.broadcast_in_dim %8, dims = [0, 1, 2] : (tensor<1x1x1xi32>) -> tensor<6x4x1xi32>
    %10 = stablehlo.compare LE, %5, %9, SIGNED : (tensor<6x4x1xi32>, tensor<6x4x1xi32>) -> tensor<6x4x1xi1>
    %11 = stablehlo.and %7, %10 : tensor<6x4x1xi1>
    %c_3 = stablehlo.constant dense<true> : tensor<i1>
    %12 = stablehlo.reduce(%11 init: %c_3) applies stablehlo.and across dimensions = [2] : (tensor<6x4x1xi1>, tensor<i1>) -> tensor<6x4xi1>
    %13 = "stablehlo.gather"(%arg0, %5) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [1], operand_batching_dims = [0], start_indices_batching_dims = [0], start_index_map = [1], index_vector_dim = 2>, indices_are_sorted = false, slice_sizes = array<i64: 1, 1>}> : (tensor<6x24xi32>, tensor<6x4x1xi32>) -> tensor<6x4xi32>
    %c_4 = stablehlo.constant dense<-2147483648> : tensor<i32>
    %14 = stablehlo.broadcast_in_dim %c_4, dims = [] : (tensor<i32>) -> tensor<6x4xi32>
    %15 = stablehlo.select %12, %13, %14 : tensor<6x4xi1>, tensor<6x4xi32>
    return %15 : tensor<6x4xi32>
  }
  func.func private @log_softmax(%arg0: tensor<6x4x192xf32>) -> (tensor<6x4x192xf32>, tensor<6x4x192xf32>, tensor<6x4x1xf32>) {
    %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %0 = stablehlo.reduce(%arg0 init: %cst) applies stablehlo.maximum across dimensions = [2] : (tensor<6x4x192xf32>, tensor<f32>) -> tensor<6x4xf32>
    %cst_0 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<6x4xf32>
    %2 = stablehlo.maximum %1, %0 : tensor<6x4xf32>
    %3 = stablehlo.broadcast_in_dim %2, dims = [0, 1] : (tensor<6x4xf32>) -> tensor<6x4x1xf32>
    %4 = stablehlo.broadcast_in_dim %3, dims = [0, 1, 2] : (tensor<6x4x1xf32>) -> tensor<6x4x192xf32>
    %5 = stablehlo.subtract %arg0, %4 : tensor<6x4x192xf32>
    %6 = stablehlo.exponential %5 : tensor<6x4x192xf32>
    %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %7 = stablehlo.reduce(%6 init: %cst_1) applies stablehlo.add across dimensions = [2] : (tensor<6x4x192xf32>, tensor<f32>) -> tensor<6x4xf32>
    %8 = stablehlo.broadcast_in_dim %7, dims = [0, 1] : (tensor<6x4xf32>) -> tensor<6x4x1xf32>
    %9 = stablehlo.log %8 : tensor<6x4x1xf32>
    %10 = stablehlo.broadcast_in_dim %9, dims = [0, 1, 2] : (tensor<6x4x1xf32>) -> tensor<6x4x192xf32>
    %11 = stablehlo.subtract %5, %10 : tensor<6x4x192xf32>
    return %11, %6, %8 : tensor<6x4x192xf32>, tensor<6x4x192xf32>, tensor<6x4x1xf32>
  }
  func.func private @take_along_axis_7(%arg0: tensor<6x4x192xf32>, %arg1: tensor<6x4x1xi32>) -> (tensor<6x4x1xf32>, tensor<6x4x1x1xi32>) {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<6x4x1xi32>
    %1 = stablehlo.compare LT, %arg1, %0, SIGNED : (tensor<6x4x1xi32>, tensor<6x4x1xi32>) -> tensor<6x4x1xi1>
    %c_0 = stablehlo.constant dense<192> : tensor<i32>
    %2 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<6x4x1xi32>
    %3 = stablehlo.add %arg1, %2 : tensor<6x4x1xi32>
    %4 = stablehlo.select %1, %3, %arg1 : tensor<6x4x1xi1>, tensor<6x4x1xi32>
    %5 = stablehlo.reshape %4 : (tensor<6x4x1xi32>) -> tensor<6x4x1x1xi32>
    %c_1 = stablehlo.constant dense<191> : tensor<1xi32>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %6 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i32>) -> tensor<6x4x1x1xi32>
    %7 = stablehlo.compare GE, %5, %6, SIGNED : (tensor<6x4x1x1xi32>, tensor<6x4x1x1xi32>) -> tensor<6x4x1x1xi1>
    %8 = stablehlo.broadcast_in_dim %c_1, dims = [3] : (tensor<1xi32>) -> tensor<1x1x1x1xi32>
    %9 = stablehlo.broadcast_in_dim %8, dims = [0, 1, 2, 3] : (tensor<1x1x1x1xi32>) -> tensor<6x4x1x1xi32>
    %10 = stablehlo.compare LE, %5, %9, SIGNED : (tensor<6x4x1x1xi32>, tensor<6x4x1x1xi32>) -> tensor<6x4x1x1xi1>
    %11 = stablehlo.and %7, %10 : tensor<6x4x1x1xi1>
    %c_3 = stablehlo.constant dense<true> : tensor<i1>
    %12 = stablehlo.reduce(%11 init: %c_3) applies stablehlo.and across dimensions = [3] : (tensor<6x4x1x1xi1>, tensor<i1>) -> tensor<6x4x1xi1>
    %13 = "stablehlo.gather"(%arg0, %5) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [2], operand_batching_dims = [0, 1], start_indices_batching_dims = [0, 1], start_index_map = [2], index_vector_dim = 3>, indices_are_sorted = false, slice_sizes = array<i64: 1, 1, 1>}> : (tensor<6x4x192xf32>, tensor<6x4x1x1xi32>) -> tensor<6x4x1xf32>
    %cst = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %14 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<6x4x1xf32>
    %15 = stablehlo.select %12, %13, %14 : tensor<6x4x1xi1>, tensor<6x4x1xf32>
    return %15, %5 : tensor<6x4x1xf32>, tensor<6x4x1x1xi32>
  }
  func.func private @take_along_axis_8(%arg0: tensor<6x4x1x1xi32>, %arg1: tensor<6x4x1xf32>) -> tensor<6x4x192xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<6x4x192xf32>
    %1 = "stablehlo.scatter"(%0, %arg0, %arg1) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [2], input_batching_dims = [0, 1], scatter_indices_batching_dims = [0, 1], scatter_dims_to_operand_dims = [2], index_vector_dim = 3>, unique_indices = false}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %2 = stablehlo.add %arg2, %arg3 : tensor<f32>
      stablehlo.return %2 : tensor<f32>
    }) : (tensor<6x4x192xf32>, tensor<6x4x1x1xi32>, tensor<6x4x1xf32>) -> tensor<6x4x192xf32>
    return %1 : tensor<6x4x192xf32>
  }
  func.func private @log_softmax_9(%arg0: tensor<6x4x192xf32>, %arg1: tensor<6x4x1xf32>, %arg2: tensor<6x4x192xf32>) -> tensor<6x4x192xf32> {
    %0 = stablehlo.negate %arg2 : tensor<6x4x192xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %1 = stablehlo.reduce(%0 init: %cst) applies stablehlo.add across dimensions = [2] : (tensor<6x4x192xf32>, tensor<f32>) -> tensor<6x4xf32>
    %2 = stablehlo.reshape %1 : (tensor<6x4xf32>) -> tensor<6x4x1xf32>
    %3 = stablehlo.divide %2, %arg1 : tensor<6x4x1xf32>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %4 = stablehlo.reduce(%3 init: %cst_0) applies stablehlo.add across dimensions = [2] : (tensor<6x4x1xf32>, tensor<f32>) -> tensor<6x4xf32>
    %5 = stablehlo.broadcast_in_dim %4, dims = [0, 1] : (tensor<6x4xf32>) -> tensor<6x4x192xf32>
    %6 = stablehlo.multiply %5, %arg0 : tensor<6x4x192xf32>
    %7 = stablehlo.add %arg2, %6 : tensor<6x4x192xf32>
    return %7 : tensor<6x4x192xf32>
  }
  func.func private @take_along_axis_10(%arg0: tensor<6x4x1xi32>, %arg1: tensor<6x4x32xf32>) -> tensor<6x24x32xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<6x24x32xf32>
    %1 = "stablehlo.scatter"(%0, %arg0, %arg1) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [2], inserted_window_dims = [1], input_batching_dims = [0], scatter_indices_batching_dims = [0], scatter_dims_to_operand_dims = [1], index_vector_dim = 2>, unique_indices = false}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %2 = stablehlo.add %arg2, %arg3 : tensor<f32>
      stablehlo.return %2 : tensor<f32>
    }) : (tensor<6x24x32xf32>, tensor<6x4x1xi32>, tensor<6x4x32xf32>) -> tensor<6x24x32xf32>
    return %1 : tensor<6x24x32xf32>
  }
  func.func private @standardize_11(%arg0: tensor<6x24x32xf32>, %arg1: tensor<6x24x1xf32>, %arg2: tensor<6x24x1xf32>, %arg3: tensor<6x24x1xf32>, %arg4: tensor<6x24x1xf32>, %arg5: tensor<6x24x32xf32>, %arg6: tensor<6x24x32xf32>) -> tensor<6x24x32xf32> {
    %0 = stablehlo.multiply %arg5, %arg6 : tensor<6x24x32xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %1 = stablehlo.reduce(%0 init: %cst) applies stablehlo.add across dimensions = [2] : (tensor<6x24x32xf32>, tensor<f32>) -> tensor<6x24xf32>
    %2 = stablehlo.reshape %1 : (tensor<6x24xf32>) -> tensor<6x24x1xf32>
    %3 = stablehlo.broadcast_in_dim %arg4, dims = [0, 1, 2] : (tensor<6x24x1xf32>) -> tensor<6x24x32xf32>
    %4 = stablehlo.multiply %arg6, %3 : tensor<6x24x32xf32>
    %5 = stablehlo.multiply %2, %arg3 : tensor<6x24x1xf32>
    %6 = stablehlo.negate %4 : tensor<6x24x32xf32>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %7 = stablehlo.reduce(%6 init: %cst_0) applies stablehlo.add across dimensions = [2] : (tensor<6x24x32xf32>, tensor<f32>) -> tensor<6x24xf32>
    %8 = stablehlo.reshape %7 : (tensor<6x24xf32>) -> tensor<6x24x1xf32>
    %9 = call @clip_12(%arg2, %5) : (tensor<6x24x1xf32>, tensor<6x24x1xf32>) -> tensor<6x24x1xf32>
    %10 = stablehlo.negate %9 : tensor<6x24x1xf32>
    %11 = stablehlo.multiply %10, %arg1 : tensor<6x24x1xf32>
    %12 = stablehlo.add %8, %11 : tensor<6x24x1xf32>
    %cst_1 = stablehlo.constant dense<3.200000e+01> : tensor<f32>
    %13 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<6x24x1xf32>
    %14 = stablehlo.divide %9, %13 : tensor<6x24x1xf32>
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %15 = stablehlo.reduce(%14 init: %cst_2) applies stablehlo.add across dimensions = [2] : (tensor<6x24x1xf32>, tensor<f32>) -> tensor<6x24xf32>
    %16 = stablehlo.broadcast_in_dim %15, dims = [0, 1] : (tensor<6x24xf32>) -> tensor<6x24x32xf32>
    %17 = stablehlo.multiply %16, %arg0 : tensor<6x24x32xf32>
    %18 = stablehlo.add %4, %17 : tensor<6x24x32xf32>
    %cst_3 = stablehlo.constant dense<3.200000e+01> : tensor<f32>
    %19 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<6x24x1xf32>
    %20 = stablehlo.divide %12, %19 : tensor<6x24x1xf32>
    %cst_4 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %21 = stablehlo.reduce(%20 init: %cst_4) applies stablehlo.add across dimensions = [2] : (tensor<6x24x1xf32>, tensor<f32>) -> tensor<6x24xf32>
    %22 = stablehlo.broadcast_in_dim %21, dims = [0, 1] : (tensor<6x24xf32>) -> tensor<6x24x32xf32>
    %23 = stablehlo.add %18, %22 : tensor<6x24x32xf32>
    return %23 : tensor<6x24x32xf32>
  }
  func.func private @clip_12(%arg0: tensor<6x24x1xf32>, %arg1: tensor<6x24x1xf32>) -> tensor<6x24x1xf32> {
    %0 = stablehlo.multiply %arg1, %arg0 : tensor<6x24x1xf32>
    return %0 : tensor<6x24x1xf32>
  }
  func.func private @_where_13(%arg0: tensor<6x4x24x24xi1>, %arg1: tensor<6x4x24x24xf32>) -> tensor<6x4x24x24xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<6x4x24x24xf32>
    %1 = stablehlo.select %arg0, %arg1, %0 : tensor<6x4x24x24xi1>, tensor<6x4x24x24xf32>
    return %1 : tensor<6x4x24x24xf32>
  }
}
