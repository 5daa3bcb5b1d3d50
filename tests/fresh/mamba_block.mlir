module @jit_f attributes {mhlo.num_partitions = 8 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["data"=2, "model"=4]> {stablehlo.mesh = {axes = [{name = "data", size = 2 : i64}, {name = "model", size = 4 : i64}]}}
  func.func public @main(%arg0: tensor<4x1x64xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}, {"model"}]>}, %arg1: tensor<64x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"model"}, {}]>}, %arg2: tensor<32x128xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"model"}]>}, %arg3: tensor<64x32xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"model"}, {}]>}, %arg4: tensor<64x12xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"model"}, {}]>}, %arg5: tensor<4x64xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"model"}]>}, %arg6: tensor<4x16x32xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"data"}, {}, {}]>}) -> (tensor<4x16x32xf32> {jax.result_info = "result"}) {
    %0 = stablehlo.dot_general %arg6, %arg2, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<4x16x32xf32>, tensor<32x128xf32>) -> tensor<4x16x128xf32>
    %1 = stablehlo.slice %0 [0:4, 0:16, 0:64] : (tensor<4x16x128xf32>) -> tensor<4x16x64xf32>
    %2 = stablehlo.slice %0 [0:4, 0:16, 64:128] : (tensor<4x16x128xf32>) -> tensor<4x16x64xf32>
    %3 = stablehlo.convolution(%1, %arg0) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1], pad = [[3, 0]], lhs_dilate = [1], rhs_dilate = [1], reverse = [false]} {batch_group_count = 1 : i64, feature_group_count = 64 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<4x16x64xf32>, tensor<4x1x64xf32>) -> tensor<4x16x64xf32>
    %4 = call @silu(%3) : (tensor<4x16x64xf32>) -> tensor<4x16x64xf32>
    %5 = stablehlo.dot_general %4, %arg4, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<4x16x64xf32>, tensor<64x12xf32>) -> tensor<4x16x12xf32>
    %6 = stablehlo.slice %5 [0:4, 0:16, 0:4] : (tensor<4x16x12xf32>) -> tensor<4x16x4xf32>
    %7 = stablehlo.slice %5 [0:4, 0:16, 4:8] : (tensor<4x16x12xf32>) -> tensor<4x16x4xf32>
    %8 = stablehlo.slice %5 [0:4, 0:16, 8:12] : (tensor<4x16x12xf32>) -> tensor<4x16x4xf32>
    %9 = stablehlo.dot_general %8, %arg5, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<4x16x4xf32>, tensor<4x64xf32>) -> tensor<4x16x64xf32>
    %10 = call @softplus(%9) : (tensor<4x16x64xf32>) -> tensor<4x16x64xf32>
    %11 = stablehlo.broadcast_in_dim %10, dims = [0, 1, 2] : (tensor<4x16x64xf32>) -> tensor<4x16x64x1xf32>
    %12 = stablehlo.negate %11 : tensor<4x16x64x1xf32>
    %13 = stablehlo.exponential %arg1 : tensor<64x4xf32>
    %14 = stablehlo.broadcast_in_dim %13, dims = [2, 3] : (tensor<64x4xf32>) -> tensor<1x1x64x4xf32>
    %15 = stablehlo.broadcast_in_dim %12, dims = [0, 1, 2, 3] : (tensor<4x16x64x1xf32>) -> tensor<4x16x64x4xf32>
    %16 = stablehlo.broadcast_in_dim %14, dims = [0, 1, 2, 3] : (tensor<1x1x64x4xf32>) -> tensor<4x16x64x4xf32>
    %17 = stablehlo.multiply %15, %16 : tensor<4x16x64x4xf32>
    %18 = stablehlo.exponential %17 : tensor<4x16x64x4xf32>
    %19 = stablehlo.broadcast_in_dim %4, dims = [0, 1, 2] : (tensor<4x16x64xf32>) -> tensor<4x16x64x1xf32>
    %20 = stablehlo.multiply %11, %19 : tensor<4x16x64x1xf32>
    %21 = stablehlo.broadcast_in_dim %6, dims = [0, 1, 3] : (tensor<4x16x4xf32>) -> tensor<4x16x1x4xf32>
    %22 = stablehlo.broadcast_in_dim %20, dims = [0, 1, 2, 3] : (tensor<4x16x64x1xf32>) -> tensor<4x16x64x4xf32>
    %23 = stablehlo.broadcast_in_dim %21, dims = [0, 1, 2, 3] : (tensor<4x16x1x4xf32>) -> tensor<4x16x64x4xf32>
    %24 = stablehlo.multiply %22, %23 : tensor<4x16x64x4xf32>
    %25 = stablehlo.slice %18 [0:4, 0:15:2, 0:64, 0:4] : (tensor<4x16x64x4xf32>) -> tensor<4x8x64x4xf32>
    %26 = stablehlo.slice %24 [0:4, 0:15:2, 0:64, 0:4] : (tensor<4x16x64x4xf32>) -> tensor<4x8x64x4xf32>
    %27 = stablehlo.slice %18 [0:4, 1:16:2, 0:64, 0:4] : (tensor<4x16x64x4xf32>) -> tensor<4x8x64x4xf32>
    %28 = stablehlo.slice %24 [0:4, 1:16:2, 0:64, 0:4] : (tensor<4x16x64x4xf32>) -> tensor<4x8x64x4xf32>
    %29 = stablehlo.multiply %25, %27 : tensor<4x8x64x4xf32>
    %30 = stablehlo.multiply %27, %26 : tensor<4x8x64x4xf32>
    %31 = stablehlo.add %30, %28 : tensor<4x8x64x4xf32>
    %32 = stablehlo.slice %29 [0:4, 0:7:2, 0:64, 0:4] : (tensor<4x8x64x4xf32>) -> tensor<4x4x64x4xf32>
    %33 = stablehlo.slice %31 [0:4, 0:7:2, 0:64, 0:4] : (tensor<4x8x64x4xf32>) -> tensor<4x4x64x4xf32>
    %34 = stablehlo.slice %29 [0:4, 1:8:2, 0:64, 0:4] : (tensor<4x8x64x4xf32>) -> tensor<4x4x64x4xf32>
    %35 = stablehlo.slice %31 [0:4, 1:8:2, 0:64, 0:4] : (tensor<4x8x64x4xf32>) -> tensor<4x4x64x4xf32>
    %36 = stablehlo.multiply %32, %34 : tensor<4x4x64x4xf32>
    %37 = stablehlo.multiply %34, %33 : tensor<4x4x64x4xf32>
    %38 = stablehlo.add %37, %35 : tensor<4x4x64x4xf32>
    %39 = stablehlo.slice %36 [0:4, 0:3:2, 0:64, 0:4] : (tensor<4x4x64x4xf32>) -> tensor<4x2x64x4xf32>
    %40 = stablehlo.slice %38 [0:4, 0:3:2, 0:64, 0:4] : (tensor<4x4x64x4xf32>) -> tensor<4x2x64x4xf32>
    %41 = stablehlo.slice %36 [0:4, 1:4:2, 0:64, 0:4] : (tensor<4x4x64x4xf32>) -> tensor<4x2x64x4xf32>
    %42 = stablehlo.slice %38 [0:4, 1:4:2, 0:64, 0:4] : (tensor<4x4x64x4xf32>) -> tensor<4x2x64x4xf32>
    %43 = stablehlo.multiply %39, %41 : tensor<4x2x64x4xf32>
    %44 = stablehlo.multiply %41, %40 : tensor<4x2x64x4xf32>
    %45 = stablehlo.add %44, %42 : tensor<4x2x64x4xf32>
    %46 = stablehlo.slice %45 [0:4, 0:1:2, 0:64, 0:4] : (tensor<4x2x64x4xf32>) -> tensor<4x1x64x4xf32>
    %47 = stablehlo.slice %43 [0:4, 1:2:2, 0:64, 0:4] : (tensor<4x2x64x4xf32>) -> tensor<4x1x64x4xf32>
    %48 = stablehlo.slice %45 [0:4, 1:2:2, 0:64, 0:4] : (tensor<4x2x64x4xf32>) -> tensor<4x1x64x4xf32>
    %49 = stablehlo.multiply %47, %46 : tensor<4x1x64x4xf32>
    %50 = stablehlo.add %49, %48 : tensor<4x1x64x4xf32>
    %51 = stablehlo.slice %50 [0:4, 0:0, 0:64, 0:4] : (tensor<4x1x64x4xf32>) -> tensor<4x0x64x4xf32>
    %52 = stablehlo.slice %43 [0:4, 2:2:2, 0:64, 0:4] : (tensor<4x2x64x4xf32>) -> tensor<4x0x64x4xf32>
    %53 = stablehlo.slice %45 [0:4, 2:2:2, 0:64, 0:4] : (tensor<4x2x64x4xf32>) -> tensor<4x0x64x4xf32>
    %54 = stablehlo.multiply %52, %51 : tensor<4x0x64x4xf32>
    %55 = stablehlo.add %54, %53 : tensor<4x0x64x4xf32>
    %56 = stablehlo.slice %45 [0:4, 0:1, 0:64, 0:4] : (tensor<4x2x64x4xf32>) -> tensor<4x1x64x4xf32>
    %57 = stablehlo.concatenate %56, %55, dim = 1 : (tensor<4x1x64x4xf32>, tensor<4x0x64x4xf32>) -> tensor<4x1x64x4xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %58 = stablehlo.pad %57, %cst, low = [0, 0, 0, 0], high = [0, 1, 0, 0], interior = [0, 1, 0, 0] : (tensor<4x1x64x4xf32>, tensor<f32>) -> tensor<4x2x64x4xf32>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %59 = stablehlo.pad %50, %cst_0, low = [0, 1, 0, 0], high = [0, 0, 0, 0], interior = [0, 1, 0, 0] : (tensor<4x1x64x4xf32>, tensor<f32>) -> tensor<4x2x64x4xf32>
    %60 = stablehlo.add %58, %59 : tensor<4x2x64x4xf32>
    %61 = stablehlo.slice %60 [0:4, 0:1, 0:64, 0:4] : (tensor<4x2x64x4xf32>) -> tensor<4x1x64x4xf32>
    %62 = stablehlo.slice %36 [0:4, 2:4:2, 0:64, 0:4] : (tensor<4x4x64x4xf32>) -> tensor<4x1x64x4xf32>
    %63 = stablehlo.slice %38 [0:4, 2:4:2, 0:64, 0:4] : (tensor<4x4x64x4xf32>) -> tensor<4x1x64x4xf32>
    %64 = stablehlo.multiply %62, %61 : tensor<4x1x64x4xf32>
    %65 = stablehlo.add %64, %63 : tensor<4x1x64x4xf32>
    %66 = stablehlo.slice %38 [0:4, 0:1, 0:64, 0:4] : (tensor<4x4x64x4xf32>) -> tensor<4x1x64x4xf32>
    %67 = stablehlo.concatenate %66, %65, dim = 1 : (tensor<4x1x64x4xf32>, tensor<4x1x64x4xf32>) -> tensor<4x2x64x4xf32>
    %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %68 = stablehlo.pad %67, %cst_1, low = [0, 0, 0, 0], high = [0, 1, 0, 0], interior = [0, 1, 0, 0] : (tensor<4x2x64x4xf32>, tensor<f32>) -> tensor<4x4x64x4xf32>
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %69 = stablehlo.pad %60, %cst_2, low = [0, 1, 0, 0], high = [0, 0, 0, 0], interior = [0, 1, 0, 0] : (tensor<4x2x64x4xf32>, tensor<f32>) -> tensor<4x4x64x4xf32>
    %70 = stablehlo.add %68, %69 : tensor<4x4x64x4xf32>
    %71 = stablehlo.slice %70 [0:4, 0:3, 0:64, 0:4] : (tensor<4x4x64x4xf32>) -> tensor<4x3x64x4xf32>
    %72 = stablehlo.slice %29 [0:4, 2:8:2, 0:64, 0:4] : (tensor<4x8x64x4xf32>) -> tensor<4x3x64x4xf32>
    %73 = stablehlo.slice %31 [0:4, 2:8:2, 0:64, 0:4] : (tensor<4x8x64x4xf32>) -> tensor<4x3x64x4xf32>
    %74 = stablehlo.multiply %72, %71 : tensor<4x3x64x4xf32>
    %75 = stablehlo.add %74, %73 : tensor<4x3x64x4xf32>
    %76 = stablehlo.slice %31 [0:4, 0:1, 0:64, 0:4] : (tensor<4x8x64x4xf32>) -> tensor<4x1x64x4xf32>
    %77 = stablehlo.concatenate %76, %75, dim = 1 : (tensor<4x1x64x4xf32>, tensor<4x3x64x4xf32>) -> tensor<4x4x64x4xf32>
    %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %78 = stablehlo.pad %77, %cst_3, low = [0, 0, 0, 0], high = [0, 1, 0, 0], interior = [0, 1, 0, 0] : (tensor<4x4x64x4xf32>, tensor<f32>) -> tensor<4x8x64x4xf32>
    %cst_4 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %79 = stablehlo.pad %70, %cst_4, low = [0, 1, 0, 0], high = [0, 0, 0, 0], interior = [0, 1, 0, 0] : (tensor<4x4x64x4xf32>, tensor<f32>) -> tensor<4x8x64x4xf32>
    %80 = stablehlo.add %78, %79 : tensor<4x8x64x4xf32>
    %81 = stablehlo.slice %80 [0:4, 0:7, 0:64, 0:4] : (tensor<4x8x64x4xf32>) -> tensor<4x7x64x4xf32>
    %82 = stablehlo.slice %18 [0:4, 2:16:2, 0:64, 0:4] : (tensor<4x16x64x4xf32>) -> tensor<4x7x64x4xf32>
    %83 = stablehlo.slice %24 [0:4, 2:16:2, 0:64, 0:4] : (tensor<4x16x64x4xf32>) -> tensor<4x7x64x4xf32>
    %84 = stablehlo.multiply %82, %81 : tensor<4x7x64x4xf32>
    %85 = stablehlo.add %84, %83 : tensor<4x7x64x4xf32>
    %86 = stablehlo.slice %24 [0:4, 0:1, 0:64, 0:4] : (tensor<4x16x64x4xf32>) -> tensor<4x1x64x4xf32>
    %87 = stablehlo.concatenate %86, %85, dim = 1 : (tensor<4x1x64x4xf32>, tensor<4x7x64x4xf32>) -> tensor<4x8x64x4xf32>
    %cst_5 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %88 = stablehlo.pad %87, %cst_5, low = [0, 0, 0, 0], high = [0, 1, 0, 0], interior = [0, 1, 0, 0] : (tensor<4x8x64x4xf32>, tensor<f32>) -> tensor<4x16x64x4xf32>
    %cst_6 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %89 = stablehlo.pad %80, %cst_6, low = [0, 1, 0, 0], high = [0, 0, 0, 0], interior = [0, 1, 0, 0] : (tensor<4x8x64x4xf32>, tensor<f32>) -> tensor<4x16x64x4xf32>
    %90 = stablehlo.add %88, %89 : tensor<4x16x64x4xf32>
    %91 = stablehlo.dot_general %90, %7, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [2], precision = [DEFAULT, DEFAULT] : (tensor<4x16x64x4xf32>, tensor<4x16x4xf32>) -> tensor<4x16x64xf32>
    %92 = call @silu(%2) : (tensor<4x16x64xf32>) -> tensor<4x16x64xf32>
    %93 = stablehlo.multiply %91, %92 : tensor<4x16x64xf32>
    %94 = stablehlo.dot_general %93, %arg3, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<4x16x64xf32>, tensor<64x32xf32>) -> tensor<4x16x32xf32>
    %95 = stablehlo.add %arg6, %94 : tensor<4x16x32xf32>
    return %95 : tensor<4x16x32xf32>
  }
  func.func private @silu(%arg0: tensor<4x16x64xf32>) -> tensor<4x16x64xf32> {
    %0 = stablehlo.negate %arg0 : tensor<4x16x64xf32>
    %1 = stablehlo.exponential %0 : tensor<4x16x64xf32>
    %cst = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<4x16x64xf32>
    %3 = stablehlo.add %2, %1 : tensor<4x16x64xf32>
    %cst_0 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %4 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<4x16x64xf32>
    %5 = stablehlo.divide %4, %3 : tensor<4x16x64xf32>
    %6 = stablehlo.multiply %arg0, %5 : tensor<4x16x64xf32>
    return %6 : tensor<4x16x64xf32>
  }
  func.func private @softplus(%arg0: tensor<4x16x64xf32>) -> tensor<4x16x64xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<4x16x64xf32>
    %1 = stablehlo.maximum %arg0, %0 : tensor<4x16x64xf32>
    %2 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<4x16x64xf32>
    %3 = stablehlo.subtract %arg0, %2 : tensor<4x16x64xf32>
    %4 = stablehlo.compare NE, %3, %3, FLOAT : (tensor<4x16x64xf32>, tensor<4x16x64xf32>) -> tensor<4x16x64xi1>
    %5 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<4x16x64xf32>
    %6 = stablehlo.add %arg0, %5 : tensor<4x16x64xf32>
    %7 = stablehlo.abs %3 : tensor<4x16x64xf32>
    %8 = stablehlo.negate %7 : tensor<4x16x64xf32>
    %9 = stablehlo.exponential %8 : tensor<4x16x64xf32>
    %10 = stablehlo.log_plus_one %9 : tensor<4x16x64xf32>
    %11 = stablehlo.add %1, %10 : tensor<4x16x64xf32>
    %12 = stablehlo.select %4, %6, %11 : tensor<4x16x64xi1>, tensor<4x16x64xf32>
    return %12 : tensor<4x16x64xf32>
  }
}
