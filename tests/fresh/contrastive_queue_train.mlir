module @jit_f attributes {mhlo.num_partitions = 8 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["replica"=2, "fsdp"=4]> {stablehlo.mesh = {axes = [{name = "replica", size = 2 : i64}, {name = "fsdp", size = 4 : i64}]}}
  func.func public @main(%arg0: tensor<48x64xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"fsdp"}, {}]>}, %arg1: tensor<64x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"fsdp"}, {}]>}, %arg2: tensor<48x64xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"fsdp"}, {}]>}, %arg3: tensor<64x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"fsdp"}, {}]>}, %arg4: tensor<2x64x48xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"replica", "fsdp"}, {}]>}, %arg5: tensor<512x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"fsdp"}, {}]>}, %arg6: tensor<i32> {sdy.sharding = #sdy.sharding<@mesh, []>}) -> (tensor<48x64xf32> {jax.result_info = "result[0][0]"}, tensor<64x16xf32> {jax.result_info = "result[0][1]"}, tensor<48x64xf32> {jax.result_info = "result[1][0]"}, tensor<64x16xf32> {jax.result_info = "result[1][1]"}, tensor<512x16xf32> {jax.result_info = "result[2]"}, tensor<f32> {jax.result_info = "result[3]"}) {
    %cst = stablehlo.constant dense<0.899999976> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<48x64xf32>
    %1 = stablehlo.multiply %0, %arg2 : tensor<48x64xf32>
    %cst_0 = stablehlo.constant dense<1.000000e-01> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<48x64xf32>
    %3 = stablehlo.multiply %2, %arg0 : tensor<48x64xf32>
    %4 = stablehlo.add %1, %3 : tensor<48x64xf32>
    %cst_1 = stablehlo.constant dense<0.899999976> : tensor<f32>
    %5 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<64x16xf32>
    %6 = stablehlo.multiply %5, %arg3 : tensor<64x16xf32>
    %cst_2 = stablehlo.constant dense<1.000000e-01> : tensor<f32>
    %7 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<64x16xf32>
    %8 = stablehlo.multiply %7, %arg1 : tensor<64x16xf32>
    %9 = stablehlo.add %6, %8 : tensor<64x16xf32>
    %10 = stablehlo.slice %arg4 [1:2, 0:64, 0:48] : (tensor<2x64x48xf32>) -> tensor<1x64x48xf32>
    %11 = stablehlo.reshape %10 : (tensor<1x64x48xf32>) -> tensor<64x48xf32>
    %12 = stablehlo.dot_general %11, %4, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<64x48xf32>, tensor<48x64xf32>) -> tensor<64x64xf32>
    %13 = stablehlo.tanh %12 : tensor<64x64xf32>
    %14 = stablehlo.dot_general %13, %9, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<64x64xf32>, tensor<64x16xf32>) -> tensor<64x16xf32>
    %15 = stablehlo.multiply %14, %14 : tensor<64x16xf32>
    %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %16 = stablehlo.reduce(%15 init: %cst_3) applies stablehlo.add across dimensions = [1] : (tensor<64x16xf32>, tensor<f32>) -> tensor<64xf32>
    %17 = stablehlo.broadcast_in_dim %16, dims = [0] : (tensor<64xf32>) -> tensor<64x1xf32>
    %18 = stablehlo.rsqrt %17 : tensor<64x1xf32>
    %19 = stablehlo.broadcast_in_dim %18, dims = [0, 1] : (tensor<64x1xf32>) -> tensor<64x16xf32>
    %20 = stablehlo.multiply %14, %19 : tensor<64x16xf32>
    %21 = stablehlo.slice %arg4 [0:1, 0:64, 0:48] : (tensor<2x64x48xf32>) -> tensor<1x64x48xf32>
    %22 = stablehlo.reshape %21 : (tensor<1x64x48xf32>) -> tensor<64x48xf32>
    %23 = stablehlo.dot_general %22, %arg0, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<64x48xf32>, tensor<48x64xf32>) -> tensor<64x64xf32>
    %24 = stablehlo.tanh %23 : tensor<64x64xf32>
    %cst_4 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %25 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<64x64xf32>
    %26 = stablehlo.subtract %25, %24 : tensor<64x64xf32>
    %27 = stablehlo.dot_general %24, %arg1, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<64x64xf32>, tensor<64x16xf32>) -> tensor<64x16xf32>
    %28 = stablehlo.multiply %27, %27 : tensor<64x16xf32>
    %cst_5 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %29 = stablehlo.reduce(%28 init: %cst_5) applies stablehlo.add across dimensions = [1] : (tensor<64x16xf32>, tensor<f32>) -> tensor<64xf32>
    %30 = stablehlo.broadcast_in_dim %29, dims = [0] : (tensor<64xf32>) -> tensor<64x1xf32>
    %31 = stablehlo.rsqrt %30 : tensor<64x1xf32>
    %32 = stablehlo.divide %31, %30 : tensor<64x1xf32>
    %cst_6 = stablehlo.constant dense<-5.000000e-01> : tensor<f32>
    %33 = stablehlo.broadcast_in_dim %cst_6, dims = [] : (tensor<f32>) -> tensor<64x1xf32>
    %34 = stablehlo.multiply %33, %32 : tensor<64x1xf32>
    %35 = stablehlo.broadcast_in_dim %31, dims = [0, 1] : (tensor<64x1xf32>) -> tensor<64x16xf32>
    %36 = stablehlo.multiply %27, %35 : tensor<64x16xf32>
    %37 = stablehlo.multiply %36, %20 : tensor<64x16xf32>
    %cst_7 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %38 = stablehlo.reduce(%37 init: %cst_7) applies stablehlo.add across dimensions = [1] : (tensor<64x16xf32>, tensor<f32>) -> tensor<64xf32>
    %39 = stablehlo.broadcast_in_dim %38, dims = [0] : (tensor<64xf32>) -> tensor<64x1xf32>
    %40 = stablehlo.transpose %arg5, dims = [1, 0] : (tensor<512x16xf32>) -> tensor<16x512xf32>
    %41 = stablehlo.dot_general %36, %40, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<64x16xf32>, tensor<16x512xf32>) -> tensor<64x512xf32>
    %42 = stablehlo.concatenate %39, %41, dim = 1 : (tensor<64x1xf32>, tensor<64x512xf32>) -> tensor<64x513xf32>
    %cst_8 = stablehlo.constant dense<5.000000e+00> : tensor<f32>
    %43 = stablehlo.broadcast_in_dim %cst_8, dims = [] : (tensor<f32>) -> tensor<64x513xf32>
    %44 = stablehlo.multiply %43, %42 : tensor<64x513xf32>
    %45:3 = call @log_softmax(%44) : (tensor<64x513xf32>) -> (tensor<64x513xf32>, tensor<64x513xf32>, tensor<64x1xf32>)
    %46 = stablehlo.slice %45#0 [0:64, 0:1] : (tensor<64x513xf32>) -> tensor<64x1xf32>
    %47 = stablehlo.reshape %46 : (tensor<64x1xf32>) -> tensor<64xf32>
    %cst_9 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %48 = stablehlo.reduce(%47 init: %cst_9) applies stablehlo.add across dimensions = [0] : (tensor<64xf32>, tensor<f32>) -> tensor<f32>
    %cst_10 = stablehlo.constant dense<6.400000e+01> : tensor<f32>
    %49 = stablehlo.divide %48, %cst_10 : tensor<f32>
    %50 = stablehlo.negate %49 : tensor<f32>
    %cst_11 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %51 = stablehlo.negate %cst_11 : tensor<f32>
    %cst_12 = stablehlo.constant dense<6.400000e+01> : tensor<f32>
    %52 = stablehlo.divide %51, %cst_12 : tensor<f32>
    %53 = stablehlo.broadcast_in_dim %52, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %54 = stablehlo.broadcast_in_dim %53, dims = [0] : (tensor<64xf32>) -> tensor<64x1xf32>
    %cst_13 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %55 = stablehlo.pad %54, %cst_13, low = [0, 0], high = [0, 512], interior = [0, 0] : (tensor<64x1xf32>, tensor<f32>) -> tensor<64x513xf32>
    %56 = call @log_softmax_0(%45#1, %45#2, %55) : (tensor<64x513xf32>, tensor<64x1xf32>, tensor<64x513xf32>) -> tensor<64x513xf32>
    %cst_14 = stablehlo.constant dense<5.000000e+00> : tensor<f32>
    %57 = stablehlo.broadcast_in_dim %cst_14, dims = [] : (tensor<f32>) -> tensor<64x513xf32>
    %58 = stablehlo.multiply %57, %56 : tensor<64x513xf32>
    %59 = stablehlo.slice %58 [0:64, 0:1] : (tensor<64x513xf32>) -> tensor<64x1xf32>
    %60 = stablehlo.slice %58 [0:64, 1:513] : (tensor<64x513xf32>) -> tensor<64x512xf32>
    %61 = stablehlo.dot_general %60, %40, contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT] : (tensor<64x512xf32>, tensor<16x512xf32>) -> tensor<64x16xf32>
    %cst_15 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %62 = stablehlo.reduce(%59 init: %cst_15) applies stablehlo.add across dimensions = [1] : (tensor<64x1xf32>, tensor<f32>) -> tensor<64xf32>
    %63 = stablehlo.broadcast_in_dim %62, dims = [0] : (tensor<64xf32>) -> tensor<64x16xf32>
    %64 = stablehlo.multiply %63, %20 : tensor<64x16xf32>
    %65 = stablehlo.add %61, %64 : tensor<64x16xf32>
    %66 = stablehlo.multiply %27, %65 : tensor<64x16xf32>
    %cst_16 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %67 = stablehlo.reduce(%66 init: %cst_16) applies stablehlo.add across dimensions = [1] : (tensor<64x16xf32>, tensor<f32>) -> tensor<64xf32>
    %68 = stablehlo.reshape %67 : (tensor<64xf32>) -> tensor<64x1xf32>
    %69 = stablehlo.broadcast_in_dim %31, dims = [0, 1] : (tensor<64x1xf32>) -> tensor<64x16xf32>
    %70 = stablehlo.multiply %65, %69 : tensor<64x16xf32>
    %71 = stablehlo.multiply %68, %34 : tensor<64x1xf32>
    %cst_17 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %72 = stablehlo.reduce(%71 init: %cst_17) applies stablehlo.add across dimensions = [1] : (tensor<64x1xf32>, tensor<f32>) -> tensor<64xf32>
    %73 = stablehlo.broadcast_in_dim %72, dims = [0] : (tensor<64xf32>) -> tensor<64x16xf32>
    %74 = stablehlo.multiply %27, %73 : tensor<64x16xf32>
    %75 = stablehlo.add %70, %74 : tensor<64x16xf32>
    %76 = stablehlo.multiply %73, %27 : tensor<64x16xf32>
    %77 = stablehlo.add %75, %76 : tensor<64x16xf32>
    %78 = stablehlo.dot_general %77, %24, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<64x16xf32>, tensor<64x64xf32>) -> tensor<16x64xf32>
    %79 = stablehlo.transpose %78, dims = [1, 0] : (tensor<16x64xf32>) -> tensor<64x16xf32>
    %80 = stablehlo.dot_general %77, %arg1, contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT] : (tensor<64x16xf32>, tensor<64x16xf32>) -> tensor<64x64xf32>
    %81 = stablehlo.multiply %80, %26 : tensor<64x64xf32>
    %82 = stablehlo.multiply %81, %24 : tensor<64x64xf32>
    %83 = stablehlo.add %81, %82 : tensor<64x64xf32>
    %84 = stablehlo.dot_general %83, %22, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<64x64xf32>, tensor<64x48xf32>) -> tensor<64x48xf32>
    %85 = stablehlo.transpose %84, dims = [1, 0] : (tensor<64x48xf32>) -> tensor<48x64xf32>
    %c = stablehlo.constant dense<64> : tensor<i32>
    %86 = stablehlo.multiply %c, %arg6 : tensor<i32>
    %c_18 = stablehlo.constant dense<0> : tensor<i32>
    %87 = stablehlo.compare LT, %86, %c_18, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_19 = stablehlo.constant dense<512> : tensor<i32>
    %88 = stablehlo.add %86, %c_19 : tensor<i32>
    %89 = stablehlo.select %87, %88, %86 : tensor<i1>, tensor<i32>
    %c_20 = stablehlo.constant dense<0> : tensor<i32>
    %90 = stablehlo.dynamic_update_slice %arg5, %20, %89, %c_20 : (tensor<512x16xf32>, tensor<64x16xf32>, tensor<i32>, tensor<i32>) -> tensor<512x16xf32>
    return %85, %79, %4, %9, %90, %50 : tensor<48x64xf32>, tensor<64x16xf32>, tensor<48x64xf32>, tensor<64x16xf32>, tensor<512x16xf32>, tensor<f32>
  }
  func.func private @log_softmax(%arg0: tensor<64x513xf32>) -> (tensor<64x513xf32>, tensor<64x513xf32>, tensor<64x1xf32>) {
    %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %0 = stablehlo.reduce(%arg0 init: %cst) applies stablehlo.maximum across dimensions = [1] : (tensor<64x513xf32>, tensor<f32>) -> tensor<64xf32>
    %cst_0 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %2 = stablehlo.maximum %1, %0 : tensor<64xf32>
    %3 = stablehlo.broadcast_in_dim %2, dims = [0] : (tensor<64xf32>) -> tensor<64x1xf32>
    %4 = stablehlo.broadcast_in_dim %3, dims = [0, 1] : (tensor<64x1xf32>) -> tensor<64x513xf32>
    %5 = stablehlo.subtract %arg0, %4 : tensor<64x513xf32>
    %6 = stablehlo.exponential %5 : tensor<64x513xf32>
    %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %7 = stablehlo.reduce(%6 init: %cst_1) applies stablehlo.add across dimensions = [1] : (tensor<64x513xf32>, tensor<f32>) -> tensor<64xf32>
    %8 = stablehlo.broadcast_in_dim %7, dims = [0] : (tensor<64xf32>) -> tensor<64x1xf32>
    %9 = stablehlo.log %8 : tensor<64x1xf32>
    %10 = stablehlo.broadcast_in_dim %9, dims = [0, 1] : (tensor<64x1xf32>) -> tensor<64x513xf32>
    %11 = stablehlo.subtract %5, %10 : tensor<64x513xf32>
    return %11, %6, %8 : tensor<64x513xf32>, tensor<64x513xf32>, tensor<64x1xf32>
  }
  func.func private @log_softmax_0(%arg0: tensor<64x513xf32>, %arg1: tensor<64x1xf32>, %arg2: tensor<64x513xf32>) -> tensor<64x513xf32> {
    %0 = stablehlo.negate %arg2 : tensor<64x513xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %1 = stablehlo.reduce(%0 init: %cst) applies stablehlo.add across dimensions = [1] : (tensor<64x513xf32>, tensor<f32>) -> tensor<64xf32>
    %2 = stablehlo.reshape %1 : (tensor<64xf32>) -> tensor<64x1xf32>
    %3 = stablehlo.divide %2, %arg1 : tensor<64x1xf32>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %4 = stablehlo.reduce(%3 init: %cst_0) applies stablehlo.add across dimensions = [1] : (tensor<64x1xf32>, tensor<f32>) -> tensor<64xf32>
    %5 = stablehlo.broadcast_in_dim %4, dims = [0] : (tensor<64xf32>) -> tensor<64x513xf32>
    %6 = stablehlo.multiply %5, %arg0 : tensor<64x513xf32>
    %7 = stablehlo.add %arg2, %6 : tensor<64x513xf32>
    return %7 : tensor<64x513xf32>
  }
}
