module @jit_step attributes {mhlo.num_partitions = 8 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["data"=2, "time"=4]> {stablehlo.mesh = {axes = [{name = "data", size = 2 : i64}, {name = "time", size = 4 : i64}]}}
  func.func public @main(%arg0: tensor<2x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>}, %arg1: tensor<2x8x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}, {}]>}, %arg2: tensor<8x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>}, %arg3: tensor<2x8x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}, {}]>}, %arg4: tensor<8x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>}, %arg5: tensor<2x8x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}, {}]>}, %arg6: tensor<8x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>}, %arg7: tensor<8x2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>}, %arg8: tensor<2x1024xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"data"}, {"time"}]>}) -> (tensor<2x8xf32> {jax.result_info = "result[0]['in']"}, tensor<2x8x16xf32> {jax.result_info = "result[0]['layers'][0][0]"}, tensor<8x8xf32> {jax.result_info = "result[0]['layers'][0][1]"}, tensor<2x8x16xf32> {jax.result_info = "result[0]['layers'][1][0]"}, tensor<8x8xf32> {jax.result_info = "result[0]['layers'][1][1]"}, tensor<2x8x16xf32> {jax.result_info = "result[0]['layers'][2][0]"}, tensor<8x8xf32> {jax.result_info = "result[0]['layers'][2][1]"}, tensor<8x2xf32> {jax.result_info = "result[0]['out']"}, tensor<f32> {jax.result_info = "result[1]"}) {
    %0 = stablehlo.slice %arg8 [0:2, 0:1024:2] : (tensor<2x1024xf32>) -> tensor<2x512xf32>
    %1 = stablehlo.slice %arg8 [0:2, 1:1024:2] : (tensor<2x1024xf32>) -> tensor<2x512xf32>
    %2 = stablehlo.add %0, %1 : tensor<2x512xf32>
    %3 = stablehlo.subtract %0, %1 : tensor<2x512xf32>
    %4 = stablehlo.broadcast_in_dim %2, dims = [0, 1] : (tensor<2x512xf32>) -> tensor<2x512x1xf32>
    %5 = stablehlo.broadcast_in_dim %3, dims = [0, 1] : (tensor<2x512xf32>) -> tensor<2x512x1xf32>
    %6 = stablehlo.concatenate %4, %5, dim = 2 : (tensor<2x512x1xf32>, tensor<2x512x1xf32>) -> tensor<2x512x2xf32>
    %7 = stablehlo.dot_general %6, %arg0, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2x512x2xf32>, tensor<2x8xf32>) -> tensor<2x512x8xf32>
    %8 = stablehlo.convolution(%7, %arg1) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1], pad = [[1, 0]], lhs_dilate = [1], rhs_dilate = [1], reverse = [false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x512x8xf32>, tensor<2x8x16xf32>) -> tensor<2x512x16xf32>
    %9:4 = call @glu(%8) : (tensor<2x512x16xf32>) -> (tensor<2x512x8xf32>, tensor<2x512x8xf32>, tensor<2x512x8xf32>, tensor<2x512x8xf32>)
    %10 = stablehlo.dot_general %9#0, %arg2, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2x512x8xf32>, tensor<8x8xf32>) -> tensor<2x512x8xf32>
    %11 = stablehlo.add %7, %10 : tensor<2x512x8xf32>
    %12 = stablehlo.convolution(%11, %arg3) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1], pad = [[4, 0]], lhs_dilate = [1], rhs_dilate = [4], reverse = [false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x512x8xf32>, tensor<2x8x16xf32>) -> tensor<2x512x16xf32>
    %13:4 = call @glu(%12) : (tensor<2x512x16xf32>) -> (tensor<2x512x8xf32>, tensor<2x512x8xf32>, tensor<2x512x8xf32>, tensor<2x512x8xf32>)
    %14 = stablehlo.dot_general %13#0, %arg4, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2x512x8xf32>, tensor<8x8xf32>) -> tensor<2x512x8xf32>
    %15 = stablehlo.add %11, %14 : tensor<2x512x8xf32>
    %16 = stablehlo.convolution(%15, %arg5) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1], pad = [[16, 0]], lhs_dilate = [1], rhs_dilate = [16], reverse = [false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x512x8xf32>, tensor<2x8x16xf32>) -> tensor<2x512x16xf32>
    %17:4 = call @glu(%16) : (tensor<2x512x16xf32>) -> (tensor<2x512x8xf32>, tensor<2x512x8xf32>, tensor<2x512x8xf32>, tensor<2x512x8xf32>)
    %18 = stablehlo.dot_general %17#0, %arg6, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2x512x8xf32>, tensor<8x8xf32>) -> tensor<2x512x8xf32>
    %19 = stablehlo.add %15, %18 : tensor<2x512x8xf32>
    %20 = stablehlo.slice %19 [0:2, 0:511, 0:8] : (tensor<2x512x8xf32>) -> tensor<2x511x8xf32>
    %21 = stablehlo.dot_general %20, %arg7, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2x511x8xf32>, tensor<8x2xf32>) -> tensor<2x511x2xf32>
    %22 = stablehlo.slice %6 [0:2, 1:512, 0:2] : (tensor<2x512x2xf32>) -> tensor<2x511x2xf32>
    %23 = stablehlo.subtract %21, %22 : tensor<2x511x2xf32>
    %24 = stablehlo.multiply %23, %23 : tensor<2x511x2xf32>
    %cst = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %25 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x511x2xf32>
    %26 = stablehlo.multiply %25, %23 : tensor<2x511x2xf32>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %27 = stablehlo.reduce(%24 init: %cst_0) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<2x511x2xf32>, tensor<f32>) -> tensor<f32>
    %cst_1 = stablehlo.constant dense<2.044000e+03> : tensor<f32>
    %28 = stablehlo.divide %27, %cst_1 : tensor<f32>
    %cst_2 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %cst_3 = stablehlo.constant dense<2.044000e+03> : tensor<f32>
    %29 = stablehlo.divide %cst_2, %cst_3 : tensor<f32>
    %30 = stablehlo.broadcast_in_dim %29, dims = [] : (tensor<f32>) -> tensor<2x511x2xf32>
    %31 = stablehlo.multiply %30, %26 : tensor<2x511x2xf32>
    %32 = stablehlo.dot_general %31, %20, contracting_dims = [0, 1] x [0, 1], precision = [DEFAULT, DEFAULT] : (tensor<2x511x2xf32>, tensor<2x511x8xf32>) -> tensor<2x8xf32>
    %33 = stablehlo.transpose %32, dims = [1, 0] : (tensor<2x8xf32>) -> tensor<8x2xf32>
    %34 = stablehlo.dot_general %31, %arg7, contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<2x511x2xf32>, tensor<8x2xf32>) -> tensor<2x511x8xf32>
    %cst_4 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %35 = stablehlo.pad %34, %cst_4, low = [0, 0, 0], high = [0, 1, 0], interior = [0, 0, 0] : (tensor<2x511x8xf32>, tensor<f32>) -> tensor<2x512x8xf32>
    %36 = stablehlo.dot_general %35, %17#0, contracting_dims = [0, 1] x [0, 1], precision = [DEFAULT, DEFAULT] : (tensor<2x512x8xf32>, tensor<2x512x8xf32>) -> tensor<8x8xf32>
    %37 = stablehlo.transpose %36, dims = [1, 0] : (tensor<8x8xf32>) -> tensor<8x8xf32>
    %38 = stablehlo.dot_general %35, %arg6, contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<2x512x8xf32>, tensor<8x8xf32>) -> tensor<2x512x8xf32>
    %39 = call @glu_0(%17#1, %17#2, %17#3, %38) : (tensor<2x512x8xf32>, tensor<2x512x8xf32>, tensor<2x512x8xf32>, tensor<2x512x8xf32>) -> tensor<2x512x16xf32>
    %40 = stablehlo.convolution(%15, %39) dim_numbers = [f, 0, b]x[i, 0, o]->[0, b, f], window = {stride = [16], pad = [[16, 0]], lhs_dilate = [1], rhs_dilate = [1], reverse = [false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x512x8xf32>, tensor<2x512x16xf32>) -> tensor<2x8x16xf32>
    %41 = stablehlo.reverse %arg5, dims = [0] : tensor<2x8x16xf32>
    %42 = stablehlo.convolution(%39, %41) dim_numbers = [b, 0, f]x[0, o, i]->[b, 0, f], window = {stride = [1], pad = [[0, 16]], lhs_dilate = [1], rhs_dilate = [16], reverse = [false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x512x16xf32>, tensor<2x8x16xf32>) -> tensor<2x512x8xf32>
    %43 = stablehlo.add %35, %42 : tensor<2x512x8xf32>
    %44 = stablehlo.dot_general %43, %13#0, contracting_dims = [0, 1] x [0, 1], precision = [DEFAULT, DEFAULT] : (tensor<2x512x8xf32>, tensor<2x512x8xf32>) -> tensor<8x8xf32>
    %45 = stablehlo.transpose %44, dims = [1, 0] : (tensor<8x8xf32>) -> tensor<8x8xf32>
    %46 = stablehlo.dot_general %43, %arg4, contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<2x512x8xf32>, tensor<8x8xf32>) -> tensor<2x512x8xf32>
    %47 = call @glu_0(%13#1, %13#2, %13#3, %46) : (tensor<2x512x8xf32>, tensor<2x512x8xf32>, tensor<2x512x8xf32>, tensor<2x512x8xf32>) -> tensor<2x512x16xf32>
    %48 = stablehlo.convolution(%11, %47) dim_numbers = [f, 0, b]x[i, 0, o]->[0, b, f], window = {stride = [4], pad = [[4, 0]], lhs_dilate = [1], rhs_dilate = [1], reverse = [false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x512x8xf32>, tensor<2x512x16xf32>) -> tensor<2x8x16xf32>
    %49 = stablehlo.reverse %arg3, dims = [0] : tensor<2x8x16xf32>
    %50 = stablehlo.convolution(%47, %49) dim_numbers = [b, 0, f]x[0, o, i]->[b, 0, f], window = {stride = [1], pad = [[0, 4]], lhs_dilate = [1], rhs_dilate = [4], reverse = [false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x512x16xf32>, tensor<2x8x16xf32>) -> tensor<2x512x8xf32>
    %51 = stablehlo.add %43, %50 : tensor<2x512x8xf32>
    %52 = stablehlo.dot_general %51, %9#0, contracting_dims = [0, 1] x [0, 1], precision = [DEFAULT, DEFAULT] : (tensor<2x512x8xf32>, tensor<2x512x8xf32>) -> tensor<8x8xf32>
    %53 = stablehlo.transpose %52, dims = [1, 0] : (tensor<8x8xf32>) -> tensor<8x8xf32>
    %54 = stablehlo.dot_general %51, %arg2, contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<2x512x8xf32>, tensor<8x8xf32>) -> tensor<2x512x8xf32>
    %55 = call @glu_0(%9#1, %9#2, %9#3, %54) : (tensor<2x512x8xf32>, tensor<2x512x8xf32>, tensor<2x512x8xf32>, tensor<2x512x8xf32>) -> tensor<2x512x16xf32>
    %56 = stablehlo.convolution(%7, %55) dim_numbers = [f, 0, b]x[i, 0, o]->[0, b, f], window = {stride = [1], pad = [[1, 0]], lhs_dilate = [1], rhs_dilate = [1], reverse = [false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x512x8xf32>, tensor<2x512x16xf32>) -> tensor<2x8x16xf32>
    %57 = stablehlo.reverse %arg1, dims = [0] : tensor<2x8x16xf32>
    %58 = stablehlo.convolution(%55, %57) dim_numbers = [b, 0, f]x[0, o, i]->[b, 0, f], window = {stride = [1], pad = [[0, 1]], lhs_dilate = [1], rhs_dilate = [1], reverse = [false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x512x16xf32>, tensor<2x8x16xf32>) -> tensor<2x512x8xf32>
    %59 = stablehlo.add %51, %58 : tensor<2x512x8xf32>
    %60 = stablehlo.dot_general %59, %6, contracting_dims = [0, 1] x [0, 1], precision = [DEFAULT, DEFAULT] : (tensor<2x512x8xf32>, tensor<2x512x2xf32>) -> tensor<8x2xf32>
    %61 = stablehlo.transpose %60, dims = [1, 0] : (tensor<8x2xf32>) -> tensor<2x8xf32>
    %cst_5 = stablehlo.constant dense<0.00999999977> : tensor<f32>
    %62 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<2x8xf32>
    %63 = stablehlo.multiply %62, %61 : tensor<2x8xf32>
    %64 = stablehlo.subtract %arg0, %63 : tensor<2x8xf32>
    %cst_6 = stablehlo.constant dense<0.00999999977> : tensor<f32>
    %65 = stablehlo.broadcast_in_dim %cst_6, dims = [] : (tensor<f32>) -> tensor<2x8x16xf32>
    %66 = stablehlo.multiply %65, %56 : tensor<2x8x16xf32>
    %67 = stablehlo.subtract %arg1, %66 : tensor<2x8x16xf32>
    %cst_7 = stablehlo.constant dense<0.00999999977> : tensor<f32>
    %68 = stablehlo.broadcast_in_dim %cst_7, dims = [] : (tensor<f32>) -> tensor<8x8xf32>
    %69 = stablehlo.multiply %68, %53 : tensor<8x8xf32>
    %70 = stablehlo.subtract %arg2, %69 : tensor<8x8xf32>
    %cst_8 = stablehlo.constant dense<0.00999999977> : tensor<f32>
    %71 = stablehlo.broadcast_in_dim %cst_8, dims = [] : (tensor<f32>) -> tensor<2x8x16xf32>
    %72 = stablehlo.multiply %71, %48 : tensor<2x8x16xf32>
    %73 = stablehlo.subtract %arg3, %72 : tensor<2x8x16xf32>
    %cst_9 = stablehlo.constant dense<0.00999999977> : tensor<f32>
    %74 = stablehlo.broadcast_in_dim %cst_9, dims = [] : (tensor<f32>) -> tensor<8x8xf32>
    %75 = stablehlo.multiply %74, %45 : tensor<8x8xf32>
    %76 = stablehlo.subtract %arg4, %75 : tensor<8x8xf32>
    %cst_10 = stablehlo.constant dense<0.00999999977> : tensor<f32>
    %77 = stablehlo.broadcast_in_dim %cst_10, dims = [] : (tensor<f32>) -> tensor<2x8x16xf32>
    %78 = stablehlo.multiply %77, %40 : tensor<2x8x16xf32>
    %79 = stablehlo.subtract %arg5, %78 : tensor<2x8x16xf32>
    %cst_11 = stablehlo.constant dense<0.00999999977> : tensor<f32>
    %80 = stablehlo.broadcast_in_dim %cst_11, dims = [] : (tensor<f32>) -> tensor<8x8xf32>
    %81 = stablehlo.multiply %80, %37 : tensor<8x8xf32>
    %82 = stablehlo.subtract %arg6, %81 : tensor<8x8xf32>
    %cst_12 = stablehlo.constant dense<0.00999999977> : tensor<f32>
    %83 = stablehlo.broadcast_in_dim %cst_12, dims = [] : (tensor<f32>) -> tensor<8x2xf32>
    %84 = stablehlo.multiply %83, %33 : tensor<8x2xf32>
    %85 = stablehlo.subtract %arg7, %84 : tensor<8x2xf32>
    return %64, %67, %70, %73, %76, %79, %82, %85, %28 : tensor<2x8xf32>, tensor<2x8x16xf32>, tensor<8x8xf32>, tensor<2x8x16xf32>, tensor<8x8xf32>, tensor<2x8x16xf32>, tensor<8x8xf32>, tensor<8x2xf32>, tensor<f32>
  }
  func.func private @glu(%arg0: tensor<2x512x16xf32>) -> (tensor<2x512x8xf32>, tensor<2x512x8xf32>, tensor<2x512x8xf32>, tensor<2x512x8xf32>) {
    %0 = stablehlo.slice %arg0 [0:2, 0:512, 0:8] : (tensor<2x512x16xf32>) -> tensor<2x512x8xf32>
    %1 = stablehlo.slice %arg0 [0:2, 0:512, 8:16] : (tensor<2x512x16xf32>) -> tensor<2x512x8xf32>
    %2 = stablehlo.negate %1 : tensor<2x512x8xf32>
    %3 = stablehlo.exponential %2 : tensor<2x512x8xf32>
    %cst = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %4 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x512x8xf32>
    %5 = stablehlo.add %4, %3 : tensor<2x512x8xf32>
    %cst_0 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %6 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<2x512x8xf32>
    %7 = stablehlo.divide %6, %5 : tensor<2x512x8xf32>
    %cst_1 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %8 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<2x512x8xf32>
    %9 = stablehlo.subtract %8, %7 : tensor<2x512x8xf32>
    %10 = stablehlo.multiply %7, %9 : tensor<2x512x8xf32>
    %11 = stablehlo.multiply %0, %7 : tensor<2x512x8xf32>
    return %11, %10, %7, %0 : tensor<2x512x8xf32>, tensor<2x512x8xf32>, tensor<2x512x8xf32>, tensor<2x512x8xf32>
  }
  func.func private @glu_0(%arg0: tensor<2x512x8xf32>, %arg1: tensor<2x512x8xf32>, %arg2: tensor<2x512x8xf32>, %arg3: tensor<2x512x8xf32>) -> tensor<2x512x16xf32> {
    %0 = stablehlo.multiply %arg2, %arg3 : tensor<2x512x8xf32>
    %1 = stablehlo.multiply %arg3, %arg1 : tensor<2x512x8xf32>
    %2 = stablehlo.multiply %0, %arg0 : tensor<2x512x8xf32>
    %3 = stablehlo.concatenate %1, %2, dim = 2 : (tensor<2x512x8xf32>, tensor<2x512x8xf32>) -> tensor<2x512x16xf32>
    return %3 : tensor<2x512x16xf32>
  }
}
