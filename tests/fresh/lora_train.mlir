module @jit_step attributes {mhlo.num_partitions = 8 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["fsdp"=4, "model"=2]> {stablehlo.mesh = {axes = [{name = "fsdp", size = 4 : i64}, {name = "model", size = 2 : i64}]}}
  func.func public @main(%arg0: tensor<64x4xf32>, %arg1: tensor<4x256xf32>, %arg2: tensor<256x4xf32>, %arg3: tensor<4x64xf32>, %arg4: tensor<64x256xi8> {sdy.sharding = #sdy.sharding<@mesh, [{"fsdp"}, {"model"}]>}, %arg5: tensor<4x256xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"fsdp"}, {"model"}]>}, %arg6: tensor<256x64xi8> {sdy.sharding = #sdy.sharding<@mesh, [{"model"}, {"fsdp"}]>}, %arg7: tensor<16x64xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"model"}, {"fsdp"}]>}, %arg8: tensor<8x32x64xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"fsdp"}, {}, {}]>}, %arg9: tensor<8x32x64xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"fsdp"}, {}, {}]>}) -> (tensor<64x4xf32> {jax.result_info = "result[0][0][0]"}, tensor<4x256xf32> {jax.result_info = "result[0][0][1]"}, tensor<256x4xf32> {jax.result_info = "result[0][1][0]"}, tensor<4x64xf32> {jax.result_info = "result[0][1][1]"}, tensor<f32> {jax.result_info = "result[1]"}) {
    %0 = stablehlo.reshape %arg4 : (tensor<64x256xi8>) -> tensor<4x16x256xi8>
    %1 = stablehlo.broadcast_in_dim %arg5, dims = [0, 2] : (tensor<4x256xf32>) -> tensor<4x1x256xf32>
    %2 = stablehlo.convert %0 : (tensor<4x16x256xi8>) -> tensor<4x16x256xf32>
    %3 = stablehlo.broadcast_in_dim %1, dims = [0, 1, 2] : (tensor<4x1x256xf32>) -> tensor<4x16x256xf32>
    %4 = stablehlo.multiply %2, %3 : tensor<4x16x256xf32>
    %5 = stablehlo.reshape %4 : (tensor<4x16x256xf32>) -> tensor<64x256xf32>
    %6 = stablehlo.dot_general %arg8, %5, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<8x32x64xf32>, tensor<64x256xf32>) -> tensor<8x32x256xf32>
    %7 = stablehlo.dot_general %arg8, %arg0, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<8x32x64xf32>, tensor<64x4xf32>) -> tensor<8x32x4xf32>
    %8 = stablehlo.dot_general %7, %arg1, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<8x32x4xf32>, tensor<4x256xf32>) -> tensor<8x32x256xf32>
    %9 = stablehlo.add %6, %8 : tensor<8x32x256xf32>
    %10 = stablehlo.multiply %9, %9 : tensor<8x32x256xf32>
    %11 = stablehlo.multiply %10, %9 : tensor<8x32x256xf32>
    %12 = stablehlo.multiply %9, %9 : tensor<8x32x256xf32>
    %cst = stablehlo.constant dense<3.000000e+00> : tensor<f32>
    %13 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<8x32x256xf32>
    %14 = stablehlo.multiply %13, %12 : tensor<8x32x256xf32>
    %cst_0 = stablehlo.constant dense<4.471500e-02> : tensor<f32>
    %15 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<8x32x256xf32>
    %16 = stablehlo.multiply %15, %11 : tensor<8x32x256xf32>
    %17 = stablehlo.add %9, %16 : tensor<8x32x256xf32>
    %cst_1 = stablehlo.constant dense<0.797884583> : tensor<f32>
    %18 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<8x32x256xf32>
    %19 = stablehlo.multiply %18, %17 : tensor<8x32x256xf32>
    %20 = stablehlo.tanh %19 : tensor<8x32x256xf32>
    %cst_2 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %21 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<8x32x256xf32>
    %22 = stablehlo.subtract %21, %20 : tensor<8x32x256xf32>
    %cst_3 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %23 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<8x32x256xf32>
    %24 = stablehlo.add %23, %20 : tensor<8x32x256xf32>
    %cst_4 = stablehlo.constant dense<5.000000e-01> : tensor<f32>
    %25 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<8x32x256xf32>
    %26 = stablehlo.multiply %25, %24 : tensor<8x32x256xf32>
    %27 = stablehlo.multiply %9, %26 : tensor<8x32x256xf32>
    %28 = stablehlo.reshape %arg6 : (tensor<256x64xi8>) -> tensor<16x16x64xi8>
    %29 = stablehlo.broadcast_in_dim %arg7, dims = [0, 2] : (tensor<16x64xf32>) -> tensor<16x1x64xf32>
    %30 = stablehlo.convert %28 : (tensor<16x16x64xi8>) -> tensor<16x16x64xf32>
    %31 = stablehlo.broadcast_in_dim %29, dims = [0, 1, 2] : (tensor<16x1x64xf32>) -> tensor<16x16x64xf32>
    %32 = stablehlo.multiply %30, %31 : tensor<16x16x64xf32>
    %33 = stablehlo.reshape %32 : (tensor<16x16x64xf32>) -> tensor<256x64xf32>
    %34 = stablehlo.dot_general %27, %33, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<8x32x256xf32>, tensor<256x64xf32>) -> tensor<8x32x64xf32>
    %35 = stablehlo.dot_general %27, %arg2, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<8x32x256xf32>, tensor<256x4xf32>) -> tensor<8x32x4xf32>
    %36 = stablehlo.dot_general %35, %arg3, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<8x32x4xf32>, tensor<4x64xf32>) -> tensor<8x32x64xf32>
    %37 = stablehlo.add %34, %36 : tensor<8x32x64xf32>
    %38 = stablehlo.add %arg8, %37 : tensor<8x32x64xf32>
    %39 = stablehlo.subtract %38, %arg9 : tensor<8x32x64xf32>
    %40 = stablehlo.multiply %39, %39 : tensor<8x32x64xf32>
    %cst_5 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %41 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<8x32x64xf32>
    %42 = stablehlo.multiply %41, %39 : tensor<8x32x64xf32>
    %cst_6 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %43 = stablehlo.reduce(%40 init: %cst_6) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<8x32x64xf32>, tensor<f32>) -> tensor<f32>
    %cst_7 = stablehlo.constant dense<1.638400e+04> : tensor<f32>
    %44 = stablehlo.divide %43, %cst_7 : tensor<f32>
    %cst_8 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %cst_9 = stablehlo.constant dense<1.638400e+04> : tensor<f32>
    %45 = stablehlo.divide %cst_8, %cst_9 : tensor<f32>
    %46 = stablehlo.broadcast_in_dim %45, dims = [] : (tensor<f32>) -> tensor<8x32x64xf32>
    %47 = stablehlo.multiply %46, %42 : tensor<8x32x64xf32>
    %48 = stablehlo.dot_general %47, %35, contracting_dims = [0, 1] x [0, 1], precision = [DEFAULT, DEFAULT] : (tensor<8x32x64xf32>, tensor<8x32x4xf32>) -> tensor<64x4xf32>
    %49 = stablehlo.transpose %48, dims = [1, 0] : (tensor<64x4xf32>) -> tensor<4x64xf32>
    %50 = stablehlo.dot_general %47, %arg3, contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<8x32x64xf32>, tensor<4x64xf32>) -> tensor<8x32x4xf32>
    %51 = stablehlo.dot_general %50, %27, contracting_dims = [0, 1] x [0, 1], precision = [DEFAULT, DEFAULT] : (tensor<8x32x4xf32>, tensor<8x32x256xf32>) -> tensor<4x256xf32>
    %52 = stablehlo.transpose %51, dims = [1, 0] : (tensor<4x256xf32>) -> tensor<256x4xf32>
    %53 = stablehlo.dot_general %50, %arg2, contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<8x32x4xf32>, tensor<256x4xf32>) -> tensor<8x32x256xf32>
    %54 = stablehlo.dot_general %47, %33, contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<8x32x64xf32>, tensor<256x64xf32>) -> tensor<8x32x256xf32>
    %55 = stablehlo.add %53, %54 : tensor<8x32x256xf32>
    %56 = stablehlo.multiply %9, %55 : tensor<8x32x256xf32>
    %57 = stablehlo.multiply %55, %26 : tensor<8x32x256xf32>
    %cst_10 = stablehlo.constant dense<5.000000e-01> : tensor<f32>
    %58 = stablehlo.broadcast_in_dim %cst_10, dims = [] : (tensor<f32>) -> tensor<8x32x256xf32>
    %59 = stablehlo.multiply %58, %56 : tensor<8x32x256xf32>
    %60 = stablehlo.multiply %59, %22 : tensor<8x32x256xf32>
    %61 = stablehlo.multiply %60, %20 : tensor<8x32x256xf32>
    %62 = stablehlo.add %60, %61 : tensor<8x32x256xf32>
    %cst_11 = stablehlo.constant dense<0.797884583> : tensor<f32>
    %63 = stablehlo.broadcast_in_dim %cst_11, dims = [] : (tensor<f32>) -> tensor<8x32x256xf32>
    %64 = stablehlo.multiply %63, %62 : tensor<8x32x256xf32>
    %65 = stablehlo.add %57, %64 : tensor<8x32x256xf32>
    %cst_12 = stablehlo.constant dense<4.471500e-02> : tensor<f32>
    %66 = stablehlo.broadcast_in_dim %cst_12, dims = [] : (tensor<f32>) -> tensor<8x32x256xf32>
    %67 = stablehlo.multiply %66, %64 : tensor<8x32x256xf32>
    %68 = stablehlo.multiply %67, %14 : tensor<8x32x256xf32>
    %69 = stablehlo.add %65, %68 : tensor<8x32x256xf32>
    %70 = stablehlo.dot_general %69, %7, contracting_dims = [0, 1] x [0, 1], precision = [DEFAULT, DEFAULT] : (tensor<8x32x256xf32>, tensor<8x32x4xf32>) -> tensor<256x4xf32>
    %71 = stablehlo.transpose %70, dims = [1, 0] : (tensor<256x4xf32>) -> tensor<4x256xf32>
    %72 = stablehlo.dot_general %69, %arg1, contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<8x32x256xf32>, tensor<4x256xf32>) -> tensor<8x32x4xf32>
    %73 = stablehlo.dot_general %72, %arg8, contracting_dims = [0, 1] x [0, 1], precision = [DEFAULT, DEFAULT] : (tensor<8x32x4xf32>, tensor<8x32x64xf32>) -> tensor<4x64xf32>
    %74 = stablehlo.transpose %73, dims = [1, 0] : (tensor<4x64xf32>) -> tensor<64x4xf32>
    %cst_13 = stablehlo.constant dense<0.00999999977> : tensor<f32>
    %75 = stablehlo.broadcast_in_dim %cst_13, dims = [] : (tensor<f32>) -> tensor<64x4xf32>
    %76 = stablehlo.multiply %75, %74 : tensor<64x4xf32>
    %77 = stablehlo.subtract %arg0, %76 : tensor<64x4xf32>
    %cst_14 = stablehlo.constant dense<0.00999999977> : tensor<f32>
    %78 = stablehlo.broadcast_in_dim %cst_14, dims = [] : (tensor<f32>) -> tensor<4x256xf32>
    %79 = stablehlo.multiply %78, %71 : tensor<4x256xf32>
    %80 = stablehlo.subtract %arg1, %79 : tensor<4x256xf32>
    %cst_15 = stablehlo.constant dense<0.00999999977> : tensor<f32>
    %81 = stablehlo.broadcast_in_dim %cst_15, dims = [] : (tensor<f32>) -> tensor<256x4xf32>
    %82 = stablehlo.multiply %81, %52 : tensor<256x4xf32>
    %83 = stablehlo.subtract %arg2, %82 : tensor<256x4xf32>
    %cst_16 = stablehlo.constant dense<0.00999999977> : tensor<f32>
    %84 = stablehlo.broadcast_in_dim %cst_16, dims = [] : (tensor<f32>) -> tensor<4x64xf32>
    %85 = stablehlo.multiply %84, %49 : tensor<4x64xf32>
    %86 = stablehlo.subtract %arg3, %85 : tensor<4x64xf32>
    return %77, %80, %83, %86, %44 : tensor<64x4xf32>, tensor<4x256xf32>, tensor<256x4xf32>, tensor<4x64xf32>, tensor<f32>
  }
}
