module @jit_f attributes {mhlo.num_partitions = 8 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["data"=2, "rows"=2, "model"=2]> {stablehlo.mesh = {axes = [{name = "data", size = 2 : i64}, {name = "rows", size = 2 : i64}, {name = "model", size = 2 : i64}]}}
  func.func public @main(%arg0: tensor<3x3x16x32xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}, {}, {"model"}]>}, %arg1: tensor<2x8x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"model"}, {}, {}]>}, %arg2: tensor<3x16x2x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}, {"model"}, {}]>}, %arg3: tensor<3x3x32x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}, {"model"}, {}]>}, %arg4: tensor<16x32xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"model"}]>}, %arg5: tensor<4x16x8x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"data"}, {"rows"}, {}, {}]>}, %arg6: tensor<4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"data"}]>}) -> (tensor<4x32x16x16xf32> {jax.result_info = "result"}) {
    %0 = stablehlo.broadcast_in_dim %arg6, dims = [0] : (tensor<4xf32>) -> tensor<4x1xf32>
    %1 = stablehlo.iota dim = 0 : tensor<8xi32>
    %cst = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %2 = stablehlo.convert %1 : (tensor<8xi32>) -> tensor<8xf32>
    %3 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<8xf32>
    %4 = stablehlo.power %3, %2 : tensor<8xf32>
    %5 = stablehlo.broadcast_in_dim %4, dims = [1] : (tensor<8xf32>) -> tensor<1x8xf32>
    %6 = stablehlo.broadcast_in_dim %0, dims = [0, 1] : (tensor<4x1xf32>) -> tensor<4x8xf32>
    %7 = stablehlo.broadcast_in_dim %5, dims = [0, 1] : (tensor<1x8xf32>) -> tensor<4x8xf32>
    %8 = stablehlo.multiply %6, %7 : tensor<4x8xf32>
    %9 = stablehlo.sine %8 : tensor<4x8xf32>
    %10 = stablehlo.cosine %8 : tensor<4x8xf32>
    %11 = stablehlo.concatenate %9, %10, dim = 1 : (tensor<4x8xf32>, tensor<4x8xf32>) -> tensor<4x16xf32>
    %12 = stablehlo.dot_general %11, %arg4, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<4x16xf32>, tensor<16x32xf32>) -> tensor<4x32xf32>
    %13 = stablehlo.reshape %arg5 : (tensor<4x16x8x16xf32>) -> tensor<4x16x8x4x4xf32>
    %14 = call @standardize(%13) : (tensor<4x16x8x4x4xf32>) -> tensor<4x16x8x4x4xf32>
    %15 = stablehlo.reshape %14 : (tensor<4x16x8x4x4xf32>) -> tensor<4x16x8x16xf32>
    %16 = call @silu(%15) : (tensor<4x16x8x16xf32>) -> tensor<4x16x8x16xf32>
    %17 = stablehlo.convolution(%16, %arg0) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [1, 1], pad = [[1, 1], [1, 1]], lhs_dilate = [1, 1], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<4x16x8x16xf32>, tensor<3x3x16x32xf32>) -> tensor<4x16x8x32xf32>
    %18 = stablehlo.broadcast_in_dim %12, dims = [0, 3] : (tensor<4x32xf32>) -> tensor<4x1x1x32xf32>
    %19 = stablehlo.broadcast_in_dim %18, dims = [0, 1, 2, 3] : (tensor<4x1x1x32xf32>) -> tensor<4x16x8x32xf32>
    %20 = stablehlo.add %17, %19 : tensor<4x16x8x32xf32>
    %21 = stablehlo.reshape %20 : (tensor<4x16x8x32xf32>) -> tensor<4x16x8x4x8xf32>
    %22 = call @standardize_0(%21) : (tensor<4x16x8x4x8xf32>) -> tensor<4x16x8x4x8xf32>
    %23 = stablehlo.reshape %22 : (tensor<4x16x8x4x8xf32>) -> tensor<4x16x8x32xf32>
    %24 = call @silu_1(%23) : (tensor<4x16x8x32xf32>) -> tensor<4x16x8x32xf32>
    %25 = stablehlo.convolution(%24, %arg3) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [1, 1], pad = [[1, 1], [1, 1]], lhs_dilate = [1, 1], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<4x16x8x32xf32>, tensor<3x3x32x16xf32>) -> tensor<4x16x8x16xf32>
    %26 = stablehlo.add %arg5, %25 : tensor<4x16x8x16xf32>
    %27 = stablehlo.reshape %26 : (tensor<4x16x8x16xf32>) -> tensor<4x16x8x4x4xf32>
    %28 = call @standardize(%27) : (tensor<4x16x8x4x4xf32>) -> tensor<4x16x8x4x4xf32>
    %29 = stablehlo.reshape %28 : (tensor<4x16x8x4x4xf32>) -> tensor<4x16x8x16xf32>
    %30 = stablehlo.reshape %29 : (tensor<4x16x8x16xf32>) -> tensor<4x128x16xf32>
    %31 = stablehlo.dot_general %arg2, %30, contracting_dims = [1] x [2], precision = [DEFAULT, DEFAULT] : (tensor<3x16x2x8xf32>, tensor<4x128x16xf32>) -> tensor<3x2x8x4x128xf32>
    %32 = stablehlo.transpose %31, dims = [0, 3, 4, 1, 2] : (tensor<3x2x8x4x128xf32>) -> tensor<3x4x128x2x8xf32>
    %33 = stablehlo.slice %32 [0:1, 0:4, 0:128, 0:2, 0:8] : (tensor<3x4x128x2x8xf32>) -> tensor<1x4x128x2x8xf32>
    %34 = stablehlo.reshape %33 : (tensor<1x4x128x2x8xf32>) -> tensor<4x128x2x8xf32>
    %35 = stablehlo.slice %32 [1:2, 0:4, 0:128, 0:2, 0:8] : (tensor<3x4x128x2x8xf32>) -> tensor<1x4x128x2x8xf32>
    %36 = stablehlo.reshape %35 : (tensor<1x4x128x2x8xf32>) -> tensor<4x128x2x8xf32>
    %37 = stablehlo.slice %32 [2:3, 0:4, 0:128, 0:2, 0:8] : (tensor<3x4x128x2x8xf32>) -> tensor<1x4x128x2x8xf32>
    %38 = stablehlo.reshape %37 : (tensor<1x4x128x2x8xf32>) -> tensor<4x128x2x8xf32>
    %39 = stablehlo.reshape %34 : (tensor<4x128x2x8xf32>) -> tensor<4x128x2x1x8xf32>
    %40 = stablehlo.dot_general %39, %36, batching_dims = [0, 2] x [0, 2], contracting_dims = [4] x [3], precision = [DEFAULT, DEFAULT] : (tensor<4x128x2x1x8xf32>, tensor<4x128x2x8xf32>) -> tensor<4x2x128x1x128xf32>
    %cst_0 = stablehlo.constant dense<0.353553385> : tensor<f32>
    %41 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<4x2x128x1x128xf32>
    %42 = stablehlo.multiply %40, %41 : tensor<4x2x128x1x128xf32>
    %cst_1 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %43 = stablehlo.reduce(%42 init: %cst_1) applies stablehlo.maximum across dimensions = [4] : (tensor<4x2x128x1x128xf32>, tensor<f32>) -> tensor<4x2x128x1xf32>
    %cst_2 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %44 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<4x2x128x1xf32>
    %45 = stablehlo.maximum %44, %43 : tensor<4x2x128x1xf32>
    %46 = stablehlo.transpose %45, dims = [3, 0, 1, 2] : (tensor<4x2x128x1xf32>) -> tensor<1x4x2x128xf32>
    %47 = stablehlo.broadcast_in_dim %46, dims = [0, 1, 2, 3] : (tensor<1x4x2x128xf32>) -> tensor<1x4x2x128x1xf32>
    %48 = stablehlo.transpose %42, dims = [3, 0, 1, 2, 4] : (tensor<4x2x128x1x128xf32>) -> tensor<1x4x2x128x128xf32>
    %49 = stablehlo.broadcast_in_dim %47, dims = [0, 1, 2, 3, 4] : (tensor<1x4x2x128x1xf32>) -> tensor<1x4x2x128x128xf32>
    %50 = stablehlo.subtract %48, %49 : tensor<1x4x2x128x128xf32>
    %51 = stablehlo.exponential %50 : tensor<1x4x2x128x128xf32>
    %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %52 = stablehlo.reduce(%51 init: %cst_3) applies stablehlo.add across dimensions = [4] : (tensor<1x4x2x128x128xf32>, tensor<f32>) -> tensor<1x4x2x128xf32>
    %53 = stablehlo.broadcast_in_dim %52, dims = [0, 1, 2, 3] : (tensor<1x4x2x128xf32>) -> tensor<1x4x2x128x1xf32>
    %54 = stablehlo.broadcast_in_dim %53, dims = [0, 1, 2, 3, 4] : (tensor<1x4x2x128x1xf32>) -> tensor<1x4x2x128x128xf32>
    %55 = stablehlo.divide %51, %54 : tensor<1x4x2x128x128xf32>
    %56 = stablehlo.dot_general %38, %55, batching_dims = [0, 2] x [1, 2], contracting_dims = [1] x [4], precision = [DEFAULT, DEFAULT] : (tensor<4x128x2x8xf32>, tensor<1x4x2x128x128xf32>) -> tensor<4x2x8x1x128xf32>
    %57 = stablehlo.transpose %56, dims = [3, 0, 4, 1, 2] : (tensor<4x2x8x1x128xf32>) -> tensor<1x4x128x2x8xf32>
    %58 = stablehlo.transpose %57, dims = [1, 2, 3, 0, 4] : (tensor<1x4x128x2x8xf32>) -> tensor<4x128x2x1x8xf32>
    %59 = stablehlo.reshape %58 : (tensor<4x128x2x1x8xf32>) -> tensor<4x128x2x8xf32>
    %60 = stablehlo.dot_general %59, %arg1, contracting_dims = [3, 2] x [1, 0], precision = [DEFAULT, DEFAULT] : (tensor<4x128x2x8xf32>, tensor<2x8x16xf32>) -> tensor<4x128x16xf32>
    %61 = stablehlo.reshape %60 : (tensor<4x128x16xf32>) -> tensor<4x16x8x16xf32>
    %62 = stablehlo.add %26, %61 : tensor<4x16x8x16xf32>
    %63 = call @_resize(%62) : (tensor<4x16x8x16xf32>) -> tensor<4x32x16x16xf32>
    return %63 : tensor<4x32x16x16xf32>
  }
  func.func private @standardize(%arg0: tensor<4x16x8x4x4xf32>) -> tensor<4x16x8x4x4xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.reduce(%arg0 init: %cst) applies stablehlo.add across dimensions = [1, 2, 4] : (tensor<4x16x8x4x4xf32>, tensor<f32>) -> tensor<4x4xf32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [0, 3] : (tensor<4x4xf32>) -> tensor<4x1x1x4x1xf32>
    %cst_0 = stablehlo.constant dense<5.120000e+02> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<4x1x1x4x1xf32>
    %3 = stablehlo.divide %1, %2 : tensor<4x1x1x4x1xf32>
    %4 = chlo.square %arg0 : tensor<4x16x8x4x4xf32> -> tensor<4x16x8x4x4xf32>
    %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %5 = stablehlo.reduce(%4 init: %cst_1) applies stablehlo.add across dimensions = [1, 2, 4] : (tensor<4x16x8x4x4xf32>, tensor<f32>) -> tensor<4x4xf32>
    %6 = stablehlo.broadcast_in_dim %5, dims = [0, 3] : (tensor<4x4xf32>) -> tensor<4x1x1x4x1xf32>
    %cst_2 = stablehlo.constant dense<5.120000e+02> : tensor<f32>
    %7 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<4x1x1x4x1xf32>
    %8 = stablehlo.divide %6, %7 : tensor<4x1x1x4x1xf32>
    %9 = chlo.square %3 : tensor<4x1x1x4x1xf32> -> tensor<4x1x1x4x1xf32>
    %10 = stablehlo.subtract %8, %9 : tensor<4x1x1x4x1xf32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %11 = call @clip(%10, %c) : (tensor<4x1x1x4x1xf32>, tensor<i32>) -> tensor<4x1x1x4x1xf32>
    %12 = stablehlo.broadcast_in_dim %3, dims = [0, 1, 2, 3, 4] : (tensor<4x1x1x4x1xf32>) -> tensor<4x16x8x4x4xf32>
    %13 = stablehlo.subtract %arg0, %12 : tensor<4x16x8x4x4xf32>
    %cst_3 = stablehlo.constant dense<9.99999974E-6> : tensor<f32>
    %14 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<4x1x1x4x1xf32>
    %15 = stablehlo.add %11, %14 : tensor<4x1x1x4x1xf32>
    %16 = stablehlo.rsqrt %15 : tensor<4x1x1x4x1xf32>
    %17 = stablehlo.broadcast_in_dim %16, dims = [0, 1, 2, 3, 4] : (tensor<4x1x1x4x1xf32>) -> tensor<4x16x8x4x4xf32>
    %18 = stablehlo.multiply %13, %17 : tensor<4x16x8x4x4xf32>
    return %18 : tensor<4x16x8x4x4xf32>
  }
  func.func private @clip(%arg0: tensor<4x1x1x4x1xf32>, %arg1: tensor<i32>) -> tensor<4x1x1x4x1xf32> {
    %0 = stablehlo.convert %arg1 : (tensor<i32>) -> tensor<f32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<4x1x1x4x1xf32>
    %2 = stablehlo.maximum %1, %arg0 : tensor<4x1x1x4x1xf32>
    return %2 : tensor<4x1x1x4x1xf32>
  }
  func.func private @silu(%arg0: tensor<4x16x8x16xf32>) -> tensor<4x16x8x16xf32> {
    %0 = stablehlo.negate %arg0 : tensor<4x16x8x16xf32>
    %1 = stablehlo.exponential %0 : tensor<4x16x8x16xf32>
    %cst = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<4x16x8x16xf32>
    %3 = stablehlo.add %2, %1 : tensor<4x16x8x16xf32>
    %cst_0 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %4 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<4x16x8x16xf32>
    %5 = stablehlo.divide %4, %3 : tensor<4x16x8x16xf32>
    %6 = stablehlo.multiply %arg0, %5 : tensor<4x16x8x16xf32>
    return %6 : tensor<4x16x8x16xf32>
  }
  func.func private @standardize_0(%arg0: tensor<4x16x8x4x8xf32>) -> tensor<4x16x8x4x8xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.reduce(%arg0 init: %cst) applies stablehlo.add across dimensions = [1, 2, 4] : (tensor<4x16x8x4x8xf32>, tensor<f32>) -> tensor<4x4xf32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [0, 3] : (tensor<4x4xf32>) -> tensor<4x1x1x4x1xf32>
    %cst_0 = stablehlo.constant dense<1.024000e+03> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<4x1x1x4x1xf32>
    %3 = stablehlo.divide %1, %2 : tensor<4x1x1x4x1xf32>
    %4 = chlo.square %arg0 : tensor<4x16x8x4x8xf32> -> tensor<4x16x8x4x8xf32>
    %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %5 = stablehlo.reduce(%4 init: %cst_1) applies stablehlo.add across dimensions = [1, 2, 4] : (tensor<4x16x8x4x8xf32>, tensor<f32>) -> tensor<4x4xf32>
    %6 = stablehlo.broadcast_in_dim %5, dims = [0, 3] : (tensor<4x4xf32>) -> tensor<4x1x1x4x1xf32>
    %cst_2 = stablehlo.constant dense<1.024000e+03> : tensor<f32>
    %7 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<4x1x1x4x1xf32>
    %8 = stablehlo.divide %6, %7 : tensor<4x1x1x4x1xf32>
    %9 = chlo.square %3 : tensor<4x1x1x4x1xf32> -> tensor<4x1x1x4x1xf32>
    %10 = stablehlo.subtract %8, %9 : tensor<4x1x1x4x1xf32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %11 = call @clip(%10, %c) : (tensor<4x1x1x4x1xf32>, tensor<i32>) -> tensor<4x1x1x4x1xf32>
    %12 = stablehlo.broadcast_in_dim %3, dims = [0, 1, 2, 3, 4] : (tensor<4x1x1x4x1xf32>) -> tensor<4x16x8x4x8xf32>
    %13 = stablehlo.subtract %arg0, %12 : tensor<4x16x8x4x8xf32>
    %cst_3 = stablehlo.constant dense<9.99999974E-6> : tensor<f32>
    %14 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<4x1x1x4x1xf32>
    %15 = stablehlo.add %11, %14 : tensor<4x1x1x4x1xf32>
    %16 = stablehlo.rsqrt %15 : tensor<4x1x1x4x1xf32>
    %17 = stablehlo.broadcast_in_dim %16, dims = [0, 1, 2, 3, 4] : (tensor<4x1x1x4x1xf32>) -> tensor<4x16x8x4x8xf32>
    %18 = stablehlo.multiply %13, %17 : tensor<4x16x8x4x8xf32>
    return %18 : tensor<4x16x8x4x8xf32>
  }
  func.func private @silu_1(%arg0: tensor<4x16x8x32xf32>) -> tensor<4x16x8x32xf32> {
    %0 = stablehlo.negate %arg0 : tensor<4x16x8x32xf32>
    %1 = stablehlo.exponential %0 : tensor<4x16x8x32xf32>
    %cst = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<4x16x8x32xf32>
    %3 = stablehlo.add %2, %1 : tensor<4x16x8x32xf32>
    %cst_0 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %4 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<4x16x8x32xf32>
    %5 = stablehlo.divide %4, %3 : tensor<4x16x8x32xf32>
    %6 = stablehlo.multiply %arg0, %5 : tensor<4x16x8x32xf32>
    return %6 : tensor<4x16x8x32xf32>
  }
  func.func private @_resize(%arg0: tensor<4x16x8x16xf32>) -> tensor<4x32x16x16xf32> {
    %0 = stablehlo.iota dim = 0 : tensor<32xf32>
    %cst = stablehlo.constant dense<5.000000e-01> : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<32xf32>
    %2 = stablehlo.add %0, %1 : tensor<32xf32>
    %cst_0 = stablehlo.constant dense<1.600000e+01> : tensor<f32>
    %3 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<32xf32>
    %4 = stablehlo.multiply %2, %3 : tensor<32xf32>
    %cst_1 = stablehlo.constant dense<3.200000e+01> : tensor<f32>
    %5 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<32xf32>
    %6 = stablehlo.divide %4, %5 : tensor<32xf32>
    %7 = stablehlo.floor %6 : tensor<32xf32>
    %8 = stablehlo.convert %7 : (tensor<32xf32>) -> tensor<32xi32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %9 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<32xi32>
    %10 = stablehlo.compare LT, %8, %9, SIGNED : (tensor<32xi32>, tensor<32xi32>) -> tensor<32xi1>
    %c_2 = stablehlo.constant dense<16> : tensor<i32>
    %11 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i32>) -> tensor<32xi32>
    %12 = stablehlo.add %8, %11 : tensor<32xi32>
    %13 = stablehlo.select %10, %12, %8 : tensor<32xi1>, tensor<32xi32>
    %14 = stablehlo.broadcast_in_dim %13, dims = [0] : (tensor<32xi32>) -> tensor<32x1xi32>
    %15 = "stablehlo.gather"(%arg0, %14) <{dimension_numbers = #stablehlo.gather<offset_dims = [0, 2, 3], collapsed_slice_dims = [1], start_index_map = [1], index_vector_dim = 1>, indices_are_sorted = false, slice_sizes = array<i64: 4, 1, 8, 16>}> : (tensor<4x16x8x16xf32>, tensor<32x1xi32>) -> tensor<4x32x8x16xf32>
    %16 = stablehlo.iota dim = 0 : tensor<16xf32>
    %cst_3 = stablehlo.constant dense<5.000000e-01> : tensor<f32>
    %17 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<16xf32>
    %18 = stablehlo.add %16, %17 : tensor<16xf32>
    %cst_4 = stablehlo.constant dense<8.000000e+00> : tensor<f32>
    %19 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<16xf32>
    %20 = stablehlo.multiply %18, %19 : tensor<16xf32>
    %cst_5 = stablehlo.constant dense<1.600000e+01> : tensor<f32>
    %21 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<16xf32>
    %22 = stablehlo.divide %20, %21 : tensor<16xf32>
    %23 = stablehlo.floor %22 : tensor<16xf32>
    %24 = stablehlo.convert %23 : (tensor<16xf32>) -> tensor<16xi32>
    %c_6 = stablehlo.constant dense<0> : tensor<i32>
    %25 = stablehlo.broadcast_in_dim %c_6, dims = [] : (tensor<i32>) -> tensor<16xi32>
    %26 = stablehlo.compare LT, %24, %25, SIGNED : (tensor<16xi32>, tensor<16xi32>) -> tensor<16xi1>
    %c_7 = stablehlo.constant dense<8> : tensor<i32>
    %27 = stablehlo.broadcast_in_dim %c_7, dims = [] : (tensor<i32>) -> tensor<16xi32>
    %28 = stablehlo.add %24, %27 : tensor<16xi32>
    %29 = stablehlo.select %26, %28, %24 : tensor<16xi1>, tensor<16xi32>
    %30 = stablehlo.broadcast_in_dim %29, dims = [0] : (tensor<16xi32>) -> tensor<16x1xi32>
    %31 = "stablehlo.gather"(%15, %30) <{dimension_numbers = #stablehlo.gather<offset_dims = [0, 1, 3], collapsed_slice_dims = [2], start_index_map = [2], index_vector_dim = 1>, indices_are_sorted = false, slice_sizes = array<i64: 4, 32, 1, 16>}> : (tensor<4x32x8x16xf32>, tensor<16x1xi32>) -> tensor<4x32x16x16xf32>
    return %31 : tensor<4x32x16x16xf32>
  }
}
