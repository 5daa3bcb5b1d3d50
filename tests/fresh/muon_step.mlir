module @jit__lambda attributes {mhlo.num_partitions = 8 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["fsdp"=2, "model"=4]> {stablehlo.mesh = {axes = [{name = "fsdp", size = 2 : i64}, {name = "model", size = 4 : i64}]}}
  func.func public @main(%arg0: tensor<32x128xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"fsdp"}, {"model"}]>}, %arg1: tensor<4x48x64xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"model"}, {"fsdp"}]>}, %arg2: tensor<32x128xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"fsdp"}, {"model"}]>}, %arg3: tensor<4x48x64xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"model"}, {"fsdp"}]>}, %arg4: tensor<32x128xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"fsdp"}, {"model"}]>}, %arg5: tensor<4x48x64xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"model"}, {"fsdp"}]>}) -> (tensor<32x128xf32> {jax.result_info = "result[0][0]"}, tensor<32x128xf32> {jax.result_info = "result[0][1]"}, tensor<4x48x64xf32> {jax.result_info = "result[1][0]"}, tensor<4x48x64xf32> {jax.result_info = "result[1][1]"}) {
    %cst = stablehlo.constant dense<0.949999988> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<32x128xf32>
    %1 = stablehlo.multiply %0, %arg2 : tensor<32x128xf32>
    %2 = stablehlo.add %1, %arg4 : tensor<32x128xf32>
    %3 = call @norm(%2) : (tensor<32x128xf32>) -> tensor<1x1xf32>
    %4 = stablehlo.broadcast_in_dim %3, dims = [0, 1] : (tensor<1x1xf32>) -> tensor<32x128xf32>
    %5 = stablehlo.divide %2, %4 : tensor<32x128xf32>
    %6 = stablehlo.transpose %5, dims = [1, 0] : (tensor<32x128xf32>) -> tensor<128x32xf32>
    %7 = stablehlo.dot_general %5, %6, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<32x128xf32>, tensor<128x32xf32>) -> tensor<32x32xf32>
    %cst_0 = stablehlo.constant dense<3.444500e+00> : tensor<f32>
    %8 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<32x128xf32>
    %9 = stablehlo.multiply %8, %5 : tensor<32x128xf32>
    %cst_1 = stablehlo.constant dense<-4.775000e+00> : tensor<f32>
    %10 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<32x32xf32>
    %11 = stablehlo.multiply %10, %7 : tensor<32x32xf32>
    %cst_2 = stablehlo.constant dense<2.031500e+00> : tensor<f32>
    %12 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<32x32xf32>
    %13 = stablehlo.multiply %12, %7 : tensor<32x32xf32>
    %14 = stablehlo.dot_general %13, %7, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<32x32xf32>, tensor<32x32xf32>) -> tensor<32x32xf32>
    %15 = stablehlo.add %11, %14 : tensor<32x32xf32>
    %16 = stablehlo.dot_general %15, %5, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<32x32xf32>, tensor<32x128xf32>) -> tensor<32x128xf32>
    %17 = stablehlo.add %9, %16 : tensor<32x128xf32>
    %18 = stablehlo.transpose %17, dims = [1, 0] : (tensor<32x128xf32>) -> tensor<128x32xf32>
    %19 = stablehlo.dot_general %17, %18, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<32x128xf32>, tensor<128x32xf32>) -> tensor<32x32xf32>
    %cst_3 = stablehlo.constant dense<3.444500e+00> : tensor<f32>
    %20 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<32x128xf32>
    %21 = stablehlo.multiply %20, %17 : tensor<32x128xf32>
    %cst_4 = stablehlo.constant dense<-4.775000e+00> : tensor<f32>
    %22 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<32x32xf32>
    %23 = stablehlo.multiply %22, %19 : tensor<32x32xf32>
    %cst_5 = stablehlo.constant dense<2.031500e+00> : tensor<f32>
    %24 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<32x32xf32>
    %25 = stablehlo.multiply %24, %19 : tensor<32x32xf32>
    %26 = stablehlo.dot_general %25, %19, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<32x32xf32>, tensor<32x32xf32>) -> tensor<32x32xf32>
    %27 = stablehlo.add %23, %26 : tensor<32x32xf32>
    %28 = stablehlo.dot_general %27, %17, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<32x32xf32>, tensor<32x128xf32>) -> tensor<32x128xf32>
    %29 = stablehlo.add %21, %28 : tensor<32x128xf32>
    %30 = stablehlo.transpose %29, dims = [1, 0] : (tensor<32x128xf32>) -> tensor<128x32xf32>
    %31 = stablehlo.dot_general %29, %30, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<32x128xf32>, tensor<128x32xf32>) -> tensor<32x32xf32>
    %cst_6 = stablehlo.constant dense<3.444500e+00> : tensor<f32>
    %32 = stablehlo.broadcast_in_dim %cst_6, dims = [] : (tensor<f32>) -> tensor<32x128xf32>
    %33 = stablehlo.multiply %32, %29 : tensor<32x128xf32>
    %cst_7 = stablehlo.constant dense<-4.775000e+00> : tensor<f32>
    %34 = stablehlo.broadcast_in_dim %cst_7, dims = [] : (tensor<f32>) -> tensor<32x32xf32>
    %35 = stablehlo.multiply %34, %31 : tensor<32x32xf32>
    %cst_8 = stablehlo.constant dense<2.031500e+00> : tensor<f32>
    %36 = stablehlo.broadcast_in_dim %cst_8, dims = [] : (tensor<f32>) -> tensor<32x32xf32>
    %37 = stablehlo.multiply %36, %31 : tensor<32x32xf32>
    %38 = stablehlo.dot_general %37, %31, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<32x32xf32>, tensor<32x32xf32>) -> tensor<32x32xf32>
    %39 = stablehlo.add %35, %38 : tensor<32x32xf32>
    %40 = stablehlo.dot_general %39, %29, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<32x32xf32>, tensor<32x128xf32>) -> tensor<32x128xf32>
    %41 = stablehlo.add %33, %40 : tensor<32x128xf32>
    %cst_9 = stablehlo.constant dense<2.000000e-02> : tensor<f32>
    %42 = stablehlo.broadcast_in_dim %cst_9, dims = [] : (tensor<f32>) -> tensor<32x128xf32>
    %43 = stablehlo.multiply %42, %41 : tensor<32x128xf32>
    %44 = stablehlo.subtract %arg0, %43 : tensor<32x128xf32>
    %cst_10 = stablehlo.constant dense<0.949999988> : tensor<f32>
    %45 = stablehlo.broadcast_in_dim %cst_10, dims = [] : (tensor<f32>) -> tensor<4x48x64xf32>
    %46 = stablehlo.multiply %45, %arg3 : tensor<4x48x64xf32>
    %47 = stablehlo.add %46, %arg5 : tensor<4x48x64xf32>
    %48 = call @norm_0(%47) : (tensor<4x48x64xf32>) -> tensor<4x1x1xf32>
    %49 = stablehlo.broadcast_in_dim %48, dims = [0, 1, 2] : (tensor<4x1x1xf32>) -> tensor<4x48x64xf32>
    %50 = stablehlo.divide %47, %49 : tensor<4x48x64xf32>
    %51 = stablehlo.transpose %50, dims = [0, 2, 1] : (tensor<4x48x64xf32>) -> tensor<4x64x48xf32>
    %52 = stablehlo.dot_general %50, %51, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<4x48x64xf32>, tensor<4x64x48xf32>) -> tensor<4x48x48xf32>
    %cst_11 = stablehlo.constant dense<3.444500e+00> : tensor<f32>
    %53 = stablehlo.broadcast_in_dim %cst_11, dims = [] : (tensor<f32>) -> tensor<4x48x64xf32>
    %54 = stablehlo.multiply %53, %50 : tensor<4x48x64xf32>
    %cst_12 = stablehlo.constant dense<-4.775000e+00> : tensor<f32>
    %55 = stablehlo.broadcast_in_dim %cst_12, dims = [] : (tensor<f32>) -> tensor<4x48x48xf32>
    %56 = stablehlo.multiply %55, %52 : tensor<4x48x48xf32>
    %cst_13 = stablehlo.constant dense<2.031500e+00> : tensor<f32>
    %57 = stablehlo.broadcast_in_dim %cst_13, dims = [] : (tensor<f32>) -> tensor<4x48x48xf32>
    %58 = stablehlo.multiply %57, %52 : tensor<4x48x48xf32>
    %59 = stablehlo.dot_general %58, %52, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<4x48x48xf32>, tensor<4x48x48xf32>) -> tensor<4x48x48xf32>
    %60 = stablehlo.add %56, %59 : tensor<4x48x48xf32>
    %61 = stablehlo.dot_general %60, %50, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<4x48x48xf32>, tensor<4x48x64xf32>) -> tensor<4x48x64xf32>
    %62 = stablehlo.add %54, %61 : tensor<4x48x64xf32>
    %63 = stablehlo.transpose %62, dims = [0, 2, 1] : (tensor<4x48x64xf32>) -> tensor<4x64x48xf32>
    %64 = stablehlo.dot_general %62, %63, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<4x48x64xf32>, tensor<4x64x48xf32>) -> tensor<4x48x48xf32>
    %cst_14 = stablehlo.constant dense<3.444500e+00> : tensor<f32>
    %65 = stablehlo.broadcast_in_dim %cst_14, dims = [] : (tensor<f32>) -> tensor<4x48x64xf32>
    %66 = stablehlo.multiply %65, %62 : tensor<4x48x64xf32>
    %cst_15 = stablehlo.constant dense<-4.775000e+00> : tensor<f32>
    %67 = stablehlo.broadcast_in_dim %cst_15, dims = [] : (tensor<f32>) -> tensor<4x48x48xf32>
    %68 = stablehlo.multiply %67, %64 : tensor<4x48x48xf32>
    %cst_16 = stablehlo.constant dense<2.031500e+00> : tensor<f32>
    %69 = stablehlo.broadcast_in_dim %cst_16, dims = [] : (tensor<f32>) -> tensor<4x48x48xf32>
    %70 = stablehlo.multiply %69, %64 : tensor<4x48x48xf32>
    %71 = stablehlo.dot_general %70, %64, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<4x48x48xf32>, tensor<4x48x48xf32>) -> tensor<4x48x48xf32>
    %72 = stablehlo.add %68, %71 : tensor<4x48x48xf32>
    %73 = stablehlo.dot_general %72, %62, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<4x48x48xf32>, tensor<4x48x64xf32>) -> tensor<4x48x64xf32>
    %74 = stablehlo.add %66, %73 : tensor<4x48x64xf32>
    %75 = stablehlo.transpose %74, dims = [0, 2, 1] : (tensor<4x48x64xf32>) -> tensor<4x64x48xf32>
    %76 = stablehlo.dot_general %74, %75, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<4x48x64xf32>, tensor<4x64x48xf32>) -> tensor<4x48x48xf32>
    %cst_17 = stablehlo.constant dense<3.444500e+00> : tensor<f32>
    %77 = stablehlo.broadcast_in_dim %cst_17, dims = [] : (tensor<f32>) -> tensor<4x48x64xf32>
    %78 = stablehlo.multiply %77, %74 : tensor<4x48x64xf32>
    %cst_18 = stablehlo.constant dense<-4.775000e+00> : tensor<f32>
    %79 = stablehlo.broadcast_in_dim %cst_18, dims = [] : (tensor<f32>) -> tensor<4x48x48xf32>
    %80 = stablehlo.multiply %79, %76 : tensor<4x48x48xf32>
    %cst_19 = stablehlo.constant dense<2.031500e+00> : tensor<f32>
    %81 = stablehlo.broadcast_in_dim %cst_19, dims = [] : (tensor<f32>) -> tensor<4x48x48xf32>
    %82 = stablehlo.multiply %81, %76 : tensor<4x48x48xf32>
    %83 = stablehlo.dot_general %82, %76, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<4x48x48xf32>, tensor<4x48x48xf32>) -> tensor<4x48x48xf32>
    %84 = stablehlo.add %80, %83 : tensor<4x48x48xf32>
    %85 = stablehlo.dot_general %84, %74, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<4x48x48xf32>, tensor<4x48x64xf32>) -> tensor<4x48x64xf32>
    %86 = stablehlo.add %78, %85 : tensor<4x48x64xf32>
    %cst_20 = stablehlo.constant dense<2.000000e-02> : tensor<f32>
    %87 = stablehlo.broadcast_in_dim %cst_20, dims = [] : (tensor<f32>) -> tensor<4x48x64xf32>
    %88 = stablehlo.multiply %87, %86 : tensor<4x48x64xf32>
    %89 = stablehlo.subtract %arg1, %88 : tensor<4x48x64xf32>
    return %44, %2, %89, %47 : tensor<32x128xf32>, tensor<32x128xf32>, tensor<4x48x64xf32>, tensor<4x48x64xf32>
  }
  func.func private @norm(%arg0: tensor<32x128xf32>) -> tensor<1x1xf32> {
    %0 = stablehlo.multiply %arg0, %arg0 : tensor<32x128xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %1 = stablehlo.reduce(%0 init: %cst) applies stablehlo.add across dimensions = [0, 1] : (tensor<32x128xf32>, tensor<f32>) -> tensor<f32>
    %2 = stablehlo.broadcast_in_dim %1, dims = [] : (tensor<f32>) -> tensor<1x1xf32>
    %3 = stablehlo.sqrt %2 : tensor<1x1xf32>
    return %3 : tensor<1x1xf32>
  }
  func.func private @norm_0(%arg0: tensor<4x48x64xf32>) -> tensor<4x1x1xf32> {
    %0 = stablehlo.multiply %arg0, %arg0 : tensor<4x48x64xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %1 = stablehlo.reduce(%0 init: %cst) applies stablehlo.add across dimensions = [1, 2] : (tensor<4x48x64xf32>, tensor<f32>) -> tensor<4xf32>
    %2 = stablehlo.broadcast_in_dim %1, dims = [0] : (tensor<4xf32>) -> tensor<4x1x1xf32>
    %3 = stablehlo.sqrt %2 : tensor<4x1x1xf32>
    return %3 : tensor<4x1x1xf32>
  }
}
