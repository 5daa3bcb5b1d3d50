module @jit_f attributes {mhlo.num_partitions = 8 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["rows"=4, "model"=2]> {stablehlo.mesh = {axes = [{name = "rows", size = 4 : i64}, {name = "model", size = 2 : i64}]}}
  func.func public @main(%arg0: tensor<16x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>}, %arg1: tensor<16x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>}, %arg2: tensor<16x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>}, %arg3: tensor<16x32xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"model"}]>}, %arg4: tensor<16x32xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"model"}]>}, %arg5: tensor<16x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"model"}, {}]>}, %arg6: tensor<16x32xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"model"}]>}, %arg7: tensor<16x32xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"model"}]>}, %arg8: tensor<16x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"model"}, {}]>}, %arg9: tensor<16x24x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"rows"}, {}, {}]>}, %arg10: tensor<24x24x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"rows"}, {}, {}]>}) -> (tensor<24x24x16xf32> {jax.result_info = "result"}) {
    %0 = stablehlo.dot_general %arg9, %arg1, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<16x24x16xf32>, tensor<16x4xf32>) -> tensor<16x24x4xf32>
    %1 = stablehlo.dot_general %arg9, %arg2, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<16x24x16xf32>, tensor<16x4xf32>) -> tensor<16x24x4xf32>
    %2 = stablehlo.dot_general %1, %0, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<16x24x4xf32>, tensor<16x24x4xf32>) -> tensor<24x4x24x4xf32>
    %3 = stablehlo.transpose %2, dims = [2, 0, 3, 1] : (tensor<24x4x24x4xf32>) -> tensor<24x24x4x4xf32>
    %4 = stablehlo.reshape %3 : (tensor<24x24x4x4xf32>) -> tensor<24x24x16xf32>
    %cst = stablehlo.constant dense<1.600000e+01> : tensor<f32>
    %5 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<24x24x16xf32>
    %6 = stablehlo.divide %4, %5 : tensor<24x24x16xf32>
    %7 = stablehlo.dot_general %6, %arg0, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<24x24x16xf32>, tensor<16x16xf32>) -> tensor<24x24x16xf32>
    %8 = stablehlo.add %arg10, %7 : tensor<24x24x16xf32>
    %9 = call @standardize(%8) : (tensor<24x24x16xf32>) -> tensor<24x24x16xf32>
    %10 = stablehlo.dot_general %9, %arg3, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<24x24x16xf32>, tensor<16x32xf32>) -> tensor<24x24x32xf32>
    %11 = call @glu(%10) : (tensor<24x24x32xf32>) -> tensor<24x24x16xf32>
    %12 = stablehlo.dot_general %9, %arg4, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<24x24x16xf32>, tensor<16x32xf32>) -> tensor<24x24x32xf32>
    %13 = call @glu(%12) : (tensor<24x24x32xf32>) -> tensor<24x24x16xf32>
    %14 = stablehlo.dot_general %13, %11, batching_dims = [2] x [2], contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT] : (tensor<24x24x16xf32>, tensor<24x24x16xf32>) -> tensor<16x24x24xf32>
    %15 = stablehlo.transpose %14, dims = [2, 1, 0] : (tensor<16x24x24xf32>) -> tensor<24x24x16xf32>
    %16 = call @standardize(%15) : (tensor<24x24x16xf32>) -> tensor<24x24x16xf32>
    %17 = stablehlo.dot_general %16, %arg5, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<24x24x16xf32>, tensor<16x16xf32>) -> tensor<24x24x16xf32>
    %18 = stablehlo.add %8, %17 : tensor<24x24x16xf32>
    %19 = call @standardize(%18) : (tensor<24x24x16xf32>) -> tensor<24x24x16xf32>
    %20 = stablehlo.dot_general %19, %arg6, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<24x24x16xf32>, tensor<16x32xf32>) -> tensor<24x24x32xf32>
    %21 = call @glu(%20) : (tensor<24x24x32xf32>) -> tensor<24x24x16xf32>
    %22 = stablehlo.dot_general %19, %arg7, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<24x24x16xf32>, tensor<16x32xf32>) -> tensor<24x24x32xf32>
    %23 = call @glu(%22) : (tensor<24x24x32xf32>) -> tensor<24x24x16xf32>
    %24 = stablehlo.dot_general %23, %21, batching_dims = [2] x [2], contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<24x24x16xf32>, tensor<24x24x16xf32>) -> tensor<16x24x24xf32>
    %25 = stablehlo.transpose %24, dims = [2, 1, 0] : (tensor<16x24x24xf32>) -> tensor<24x24x16xf32>
    %26 = call @standardize(%25) : (tensor<24x24x16xf32>) -> tensor<24x24x16xf32>
    %27 = stablehlo.dot_general %26, %arg8, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<24x24x16xf32>, tensor<16x16xf32>) -> tensor<24x24x16xf32>
    %28 = stablehlo.add %18, %27 : tensor<24x24x16xf32>
    %29 = stablehlo.transpose %28, dims = [1, 0, 2] : (tensor<24x24x16xf32>) -> tensor<24x24x16xf32>
    %30 = stablehlo.add %28, %29 : tensor<24x24x16xf32>
    return %30 : tensor<24x24x16xf32>
  }
  func.func private @standardize(%arg0: tensor<24x24x16xf32>) -> tensor<24x24x16xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.reduce(%arg0 init: %cst) applies stablehlo.add across dimensions = [2] : (tensor<24x24x16xf32>, tensor<f32>) -> tensor<24x24xf32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [0, 1] : (tensor<24x24xf32>) -> tensor<24x24x1xf32>
    %cst_0 = stablehlo.constant dense<1.600000e+01> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<24x24x1xf32>
    %3 = stablehlo.divide %1, %2 : tensor<24x24x1xf32>
    %4 = chlo.square %arg0 : tensor<24x24x16xf32> -> tensor<24x24x16xf32>
    %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %5 = stablehlo.reduce(%4 init: %cst_1) applies stablehlo.add across dimensions = [2] : (tensor<24x24x16xf32>, tensor<f32>) -> tensor<24x24xf32>
    %6 = stablehlo.broadcast_in_dim %5, dims = [0, 1] : (tensor<24x24xf32>) -> tensor<24x24x1xf32>
    %cst_2 = stablehlo.constant dense<1.600000e+01> : tensor<f32>
    %7 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<24x24x1xf32>
    %8 = stablehlo.divide %6, %7 : tensor<24x24x1xf32>
    %9 = chlo.square %3 : tensor<24x24x1xf32> -> tensor<24x24x1xf32>
    %10 = stablehlo.subtract %8, %9 : tensor<24x24x1xf32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %11 = call @clip(%10, %c) : (tensor<24x24x1xf32>, tensor<i32>) -> tensor<24x24x1xf32>
    %12 = stablehlo.broadcast_in_dim %3, dims = [0, 1, 2] : (tensor<24x24x1xf32>) -> tensor<24x24x16xf32>
    %13 = stablehlo.subtract %arg0, %12 : tensor<24x24x16xf32>
    %cst_3 = stablehlo.constant dense<9.99999974E-6> : tensor<f32>
    %14 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<24x24x1xf32>
    %15 = stablehlo.add %11, %14 : tensor<24x24x1xf32>
    %16 = stablehlo.rsqrt %15 : tensor<24x24x1xf32>
    %17 = stablehlo.broadcast_in_dim %16, dims = [0, 1, 2] : (tensor<24x24x1xf32>) -> tensor<24x24x16xf32>
    %18 = stablehlo.multiply %13, %17 : tensor<24x24x16xf32>
    return %18 : tensor<24x24x16xf32>
  }
  func.func private @clip(%arg0: tensor<24x24x1xf32>, %arg1: tensor<i32>) -> tensor<24x24x1xf32> {
    %0 = stablehlo.convert %arg1 : (tensor<i32>) -> tensor<f32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<24x24x1xf32>
    %2 = stablehlo.maximum %1, %arg0 : tensor<24x24x1xf32>
    return %2 : tensor<24x24x1xf32>
  }
  func.func private @glu(%arg0: tensor<24x24x32xf32>) -> tensor<24x24x16xf32> {
    %0 = stablehlo.slice %arg0 [0:24, 0:24, 0:16] : (tensor<24x24x32xf32>) -> tensor<24x24x16xf32>
    %1 = stablehlo.slice %arg0 [0:24, 0:24, 16:32] : (tensor<24x24x32xf32>) -> tensor<24x24x16xf32>
    %2 = stablehlo.negate %1 : tensor<24x24x16xf32>
    %3 = stablehlo.exponential %2 : tensor<24x24x16xf32>
    %cst = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %4 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<24x24x16xf32>
    %5 = stablehlo.add %4, %3 : tensor<24x24x16xf32>
    %cst_0 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %6 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<24x24x16xf32>
    %7 = stablehlo.divide %6, %5 : tensor<24x24x16xf32>
    %8 = stablehlo.multiply %0, %7 : tensor<24x24x16xf32>
    return %8 : tensor<24x24x16xf32>
  }
}
