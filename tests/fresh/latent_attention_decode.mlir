module @jit_f attributes {mhlo.num_partitions = 6 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["data"=2, "model"=3]> {stablehlo.mesh = {axes = [{name = "data", size = 2 : i64}, {name = "model", size = 3 : i64}]}}
  func.func public @main(%arg0: tensor<96x24xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>}, %arg1: tensor<24xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}]>}, %arg2: tensor<24x6x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"model"}, {}]>}, %arg3: tensor<6x16x96xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"model"}, {}, {}]>}, %arg4: tensor<96x24xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"model"}]>}, %arg5: tensor<24x6x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"model"}, {}]>}, %arg6: tensor<24x6x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"model"}, {}]>}, %arg7: tensor<8x96xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"data"}, {}]>}, %arg8: tensor<8x96x24xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"data"}, {"model"}, {}]>}, %arg9: tensor<8xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"data"}]>}) -> (tensor<8x96xf32> {jax.result_info = "result[0]"}, tensor<8x96x24xf32> {jax.result_info = "result[1]"}) {
    %0 = stablehlo.iota dim = 0 : tensor<8xi32>
    %1 = stablehlo.dot_general %arg7, %arg0, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<8x96xf32>, tensor<96x24xf32>) -> tensor<8x24xf32>
    %2 = stablehlo.multiply %1, %1 : tensor<8x24xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %3 = stablehlo.reduce(%2 init: %cst) applies stablehlo.add across dimensions = [1] : (tensor<8x24xf32>, tensor<f32>) -> tensor<8xf32>
    %4 = stablehlo.broadcast_in_dim %3, dims = [0] : (tensor<8xf32>) -> tensor<8x1xf32>
    %cst_0 = stablehlo.constant dense<2.400000e+01> : tensor<f32>
    %5 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<8x1xf32>
    %6 = stablehlo.divide %4, %5 : tensor<8x1xf32>
    %cst_1 = stablehlo.constant dense<9.99999974E-6> : tensor<f32>
    %7 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<8x1xf32>
    %8 = stablehlo.add %6, %7 : tensor<8x1xf32>
    %9 = stablehlo.rsqrt %8 : tensor<8x1xf32>
    %10 = stablehlo.broadcast_in_dim %9, dims = [0, 1] : (tensor<8x1xf32>) -> tensor<8x24xf32>
    %11 = stablehlo.multiply %1, %10 : tensor<8x24xf32>
    %12 = stablehlo.broadcast_in_dim %arg1, dims = [1] : (tensor<24xf32>) -> tensor<1x24xf32>
    %13 = stablehlo.broadcast_in_dim %12, dims = [0, 1] : (tensor<1x24xf32>) -> tensor<8x24xf32>
    %14 = stablehlo.multiply %11, %13 : tensor<8x24xf32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %15 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<8xi32>
    %16 = stablehlo.compare LT, %0, %15, SIGNED : (tensor<8xi32>, tensor<8xi32>) -> tensor<8xi1>
    %c_2 = stablehlo.constant dense<8> : tensor<i32>
    %17 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i32>) -> tensor<8xi32>
    %18 = stablehlo.add %0, %17 : tensor<8xi32>
    %19 = stablehlo.select %16, %18, %0 : tensor<8xi1>, tensor<8xi32>
    %c_3 = stablehlo.constant dense<0> : tensor<i32>
    %20 = stablehlo.broadcast_in_dim %c_3, dims = [] : (tensor<i32>) -> tensor<8xi32>
    %21 = stablehlo.compare LT, %arg9, %20, SIGNED : (tensor<8xi32>, tensor<8xi32>) -> tensor<8xi1>
    %c_4 = stablehlo.constant dense<96> : tensor<i32>
    %22 = stablehlo.broadcast_in_dim %c_4, dims = [] : (tensor<i32>) -> tensor<8xi32>
    %23 = stablehlo.add %arg9, %22 : tensor<8xi32>
    %24 = stablehlo.select %21, %23, %arg9 : tensor<8xi1>, tensor<8xi32>
    %25 = stablehlo.broadcast_in_dim %19, dims = [0] : (tensor<8xi32>) -> tensor<8x1xi32>
    %26 = stablehlo.broadcast_in_dim %24, dims = [0] : (tensor<8xi32>) -> tensor<8x1xi32>
    %27 = stablehlo.concatenate %25, %26, dim = 1 : (tensor<8x1xi32>, tensor<8x1xi32>) -> tensor<8x2xi32>
    %28 = "stablehlo.scatter"(%arg8, %27, %14) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0, 1], scatter_dims_to_operand_dims = [0, 1], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg10: tensor<f32>, %arg11: tensor<f32>):
      stablehlo.return %arg11 : tensor<f32>
    }) : (tensor<8x96x24xf32>, tensor<8x2xi32>, tensor<8x24xf32>) -> tensor<8x96x24xf32>
    %29 = stablehlo.dot_general %arg7, %arg4, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<8x96xf32>, tensor<96x24xf32>) -> tensor<8x24xf32>
    %30 = stablehlo.dot_general %29, %arg5, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<8x24xf32>, tensor<24x6x16xf32>) -> tensor<8x6x16xf32>
    %31 = stablehlo.dot_general %arg2, %30, batching_dims = [1] x [1], contracting_dims = [2] x [2], precision = [DEFAULT, DEFAULT] : (tensor<24x6x16xf32>, tensor<8x6x16xf32>) -> tensor<6x24x8xf32>
    %32 = stablehlo.transpose %31, dims = [2, 0, 1] : (tensor<6x24x8xf32>) -> tensor<8x6x24xf32>
    %33 = stablehlo.dot_general %32, %28, batching_dims = [0] x [0], contracting_dims = [2] x [2], precision = [DEFAULT, DEFAULT] : (tensor<8x6x24xf32>, tensor<8x96x24xf32>) -> tensor<8x6x96xf32>
    %cst_5 = stablehlo.constant dense<4.000000e+00> : tensor<f32>
    %34 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<8x6x96xf32>
    %35 = stablehlo.divide %33, %34 : tensor<8x6x96xf32>
    %36 = stablehlo.iota dim = 0 : tensor<96xi32>
    %37 = stablehlo.broadcast_in_dim %arg9, dims = [0] : (tensor<8xi32>) -> tensor<8x1x1xi32>
    %38 = stablehlo.broadcast_in_dim %36, dims = [2] : (tensor<96xi32>) -> tensor<1x1x96xi32>
    %39 = stablehlo.broadcast_in_dim %38, dims = [0, 1, 2] : (tensor<1x1x96xi32>) -> tensor<8x1x96xi32>
    %40 = stablehlo.broadcast_in_dim %37, dims = [0, 1, 2] : (tensor<8x1x1xi32>) -> tensor<8x1x96xi32>
    %41 = stablehlo.compare LE, %39, %40, SIGNED : (tensor<8x1x96xi32>, tensor<8x1x96xi32>) -> tensor<8x1x96xi1>
    %cst_6 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %42 = call @_where(%41, %35, %cst_6) : (tensor<8x1x96xi1>, tensor<8x6x96xf32>, tensor<f32>) -> tensor<8x6x96xf32>
    %cst_7 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %43 = stablehlo.reduce(%42 init: %cst_7) applies stablehlo.maximum across dimensions = [2] : (tensor<8x6x96xf32>, tensor<f32>) -> tensor<8x6xf32>
    %cst_8 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %44 = stablehlo.broadcast_in_dim %cst_8, dims = [] : (tensor<f32>) -> tensor<8x6xf32>
    %45 = stablehlo.maximum %44, %43 : tensor<8x6xf32>
    %46 = stablehlo.broadcast_in_dim %45, dims = [0, 1] : (tensor<8x6xf32>) -> tensor<8x6x1xf32>
    %cst_9 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %47 = call @_where_0(%41, %35, %cst_9) : (tensor<8x1x96xi1>, tensor<8x6x96xf32>, tensor<f32>) -> tensor<8x6x96xf32>
    %48 = stablehlo.broadcast_in_dim %46, dims = [0, 1, 2] : (tensor<8x6x1xf32>) -> tensor<8x6x96xf32>
    %49 = stablehlo.subtract %47, %48 : tensor<8x6x96xf32>
    %50 = stablehlo.exponential %49 : tensor<8x6x96xf32>
    %cst_10 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %51 = call @_where(%41, %50, %cst_10) : (tensor<8x1x96xi1>, tensor<8x6x96xf32>, tensor<f32>) -> tensor<8x6x96xf32>
    %cst_11 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %52 = stablehlo.reduce(%51 init: %cst_11) applies stablehlo.add across dimensions = [2] : (tensor<8x6x96xf32>, tensor<f32>) -> tensor<8x6xf32>
    %53 = stablehlo.broadcast_in_dim %52, dims = [0, 1] : (tensor<8x6xf32>) -> tensor<8x6x1xf32>
    %54 = stablehlo.broadcast_in_dim %53, dims = [0, 1, 2] : (tensor<8x6x1xf32>) -> tensor<8x6x96xf32>
    %55 = stablehlo.divide %50, %54 : tensor<8x6x96xf32>
    %c_12 = stablehlo.constant dense<0> : tensor<i32>
    %56 = call @_where_1(%41, %55, %c_12) : (tensor<8x1x96xi1>, tensor<8x6x96xf32>, tensor<i32>) -> tensor<8x6x96xf32>
    %57 = stablehlo.dot_general %56, %28, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<8x6x96xf32>, tensor<8x96x24xf32>) -> tensor<8x6x24xf32>
    %58 = stablehlo.dot_general %arg6, %57, batching_dims = [1] x [1], contracting_dims = [0] x [2], precision = [DEFAULT, DEFAULT] : (tensor<24x6x16xf32>, tensor<8x6x24xf32>) -> tensor<6x16x8xf32>
    %59 = stablehlo.dot_general %58, %arg3, contracting_dims = [1, 0] x [1, 0], precision = [DEFAULT, DEFAULT] : (tensor<6x16x8xf32>, tensor<6x16x96xf32>) -> tensor<8x96xf32>
    return %59, %28 : tensor<8x96xf32>, tensor<8x96x24xf32>
  }
  func.func private @_where(%arg0: tensor<8x1x96xi1>, %arg1: tensor<8x6x96xf32>, %arg2: tensor<f32>) -> tensor<8x6x96xf32> {
    %0 = stablehlo.broadcast_in_dim %arg0, dims = [0, 1, 2] : (tensor<8x1x96xi1>) -> tensor<8x6x96xi1>
    %1 = stablehlo.broadcast_in_dim %arg2, dims = [] : (tensor<f32>) -> tensor<8x6x96xf32>
    %2 = stablehlo.select %0, %arg1, %1 : tensor<8x6x96xi1>, tensor<8x6x96xf32>
    return %2 : tensor<8x6x96xf32>
  }
  func.func private @_where_0(%arg0: tensor<8x1x96xi1>, %arg1: tensor<8x6x96xf32>, %arg2: tensor<f32>) -> tensor<8x6x96xf32> {
    %0 = stablehlo.convert %arg2 : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %arg0, dims = [0, 1, 2] : (tensor<8x1x96xi1>) -> tensor<8x6x96xi1>
    %2 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<8x6x96xf32>
    %3 = stablehlo.select %1, %arg1, %2 : tensor<8x6x96xi1>, tensor<8x6x96xf32>
    return %3 : tensor<8x6x96xf32>
  }
  func.func private @_where_1(%arg0: tensor<8x1x96xi1>, %arg1: tensor<8x6x96xf32>, %arg2: tensor<i32>) -> tensor<8x6x96xf32> {
    %0 = stablehlo.convert %arg2 : (tensor<i32>) -> tensor<f32>
    %1 = stablehlo.broadcast_in_dim %arg0, dims = [0, 1, 2] : (tensor<8x1x96xi1>) -> tensor<8x6x96xi1>
    %2 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<8x6x96xf32>
    %3 = stablehlo.select %1, %arg1, %2 : tensor<8x6x96xi1>, tensor<8x6x96xf32>
    return %3 : tensor<8x6x96xf32>
  }
}
