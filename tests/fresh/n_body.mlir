module @jit_f attributes {mhlo.num_partitions = 8 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["bodies"=8]> {stablehlo.mesh = {axes = [{name = "bodies", size = 8 : i64}]}}
  func.func public @main(%arg0: tensor<192x3xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"bodies"}, {}]>}, %arg1: tensor<192x3xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"bodies"}, {}]>}, %arg2: tensor<192xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"bodies"}]>}) -> (tensor<192x3xf32> {jax.result_info = "result[0][0]"}, tensor<192x3xf32> {jax.result_info = "result[0][1]"}, tensor<4xf32> {jax.result_info = "result[1]"}) {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<4xf32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1:5 = stablehlo.while(%iterArg = %arg2, %iterArg_0 = %c, %iterArg_1 = %arg0, %iterArg_2 = %arg1, %iterArg_3 = %0) : tensor<192xf32>, tensor<i32>, tensor<192x3xf32>, tensor<192x3xf32>, tensor<4xf32>
    cond {
      %c_4 = stablehlo.constant dense<4> : tensor<i32>
      %2 = stablehlo.compare LT, %iterArg_0, %c_4, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %2 : tensor<i1>
    } do {
      %2:3 = func.call @closed_call(%iterArg, %iterArg_1, %iterArg_2) : (tensor<192xf32>, tensor<192x3xf32>, tensor<192x3xf32>) -> (tensor<192x3xf32>, tensor<192x3xf32>, tensor<f32>)
      %3 = func.call @dynamic_update_index_in_dim(%iterArg_3, %2#2, %iterArg_0) : (tensor<4xf32>, tensor<f32>, tensor<i32>) -> tensor<4xf32>
      %c_4 = stablehlo.constant dense<1> : tensor<i32>
      %4 = stablehlo.add %iterArg_0, %c_4 : tensor<i32>
      stablehlo.return %iterArg, %4, %2#0, %2#1, %3 : tensor<192xf32>, tensor<i32>, tensor<192x3xf32>, tensor<192x3xf32>, tensor<4xf32>
    }
    return %1#2, %1#3, %1#4 : tensor<192x3xf32>, tensor<192x3xf32>, tensor<4xf32>
  }
  func.func private @closed_call(%arg0: tensor<192xf32>, %arg1: tensor<192x3xf32>, %arg2: tensor<192x3xf32>) -> (tensor<192x3xf32>, tensor<192x3xf32>, tensor<f32>) {
    %cst = stablehlo.constant dense<5.000000e-03> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<192x3xf32>
    %1 = stablehlo.multiply %0, %arg2 : tensor<192x3xf32>
    %2 = stablehlo.add %arg1, %1 : tensor<192x3xf32>
    %3 = stablehlo.broadcast_in_dim %2, dims = [0, 2] : (tensor<192x3xf32>) -> tensor<192x1x3xf32>
    %4 = stablehlo.broadcast_in_dim %2, dims = [1, 2] : (tensor<192x3xf32>) -> tensor<1x192x3xf32>
    %5 = stablehlo.broadcast_in_dim %3, dims = [0, 1, 2] : (tensor<192x1x3xf32>) -> tensor<192x192x3xf32>
    %6 = stablehlo.broadcast_in_dim %4, dims = [0, 1, 2] : (tensor<1x192x3xf32>) -> tensor<192x192x3xf32>
    %7 = stablehlo.subtract %5, %6 : tensor<192x192x3xf32>
    %8 = stablehlo.multiply %7, %7 : tensor<192x192x3xf32>
    %cst_0 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %9 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<192x192x3xf32>
    %10 = stablehlo.multiply %9, %7 : tensor<192x192x3xf32>
    %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %11 = stablehlo.reduce(%8 init: %cst_1) applies stablehlo.add across dimensions = [2] : (tensor<192x192x3xf32>, tensor<f32>) -> tensor<192x192xf32>
    %cst_2 = stablehlo.constant dense<1.000000e-01> : tensor<f32>
    %12 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<192x192xf32>
    %13 = stablehlo.add %11, %12 : tensor<192x192xf32>
    %14 = stablehlo.broadcast_in_dim %arg0, dims = [0] : (tensor<192xf32>) -> tensor<192x1xf32>
    %15 = stablehlo.broadcast_in_dim %arg0, dims = [1] : (tensor<192xf32>) -> tensor<1x192xf32>
    %16 = stablehlo.broadcast_in_dim %14, dims = [0, 1] : (tensor<192x1xf32>) -> tensor<192x192xf32>
    %17 = stablehlo.broadcast_in_dim %15, dims = [0, 1] : (tensor<1x192xf32>) -> tensor<192x192xf32>
    %18 = stablehlo.multiply %16, %17 : tensor<192x192xf32>
    %19 = stablehlo.rsqrt %13 : tensor<192x192xf32>
    %20 = stablehlo.divide %19, %13 : tensor<192x192xf32>
    %cst_3 = stablehlo.constant dense<-5.000000e-01> : tensor<f32>
    %21 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<192x192xf32>
    %22 = stablehlo.multiply %21, %20 : tensor<192x192xf32>
    %23 = stablehlo.multiply %18, %19 : tensor<192x192xf32>
    %24:2 = call @triu(%23) : (tensor<192x192xf32>) -> (tensor<192x192xf32>, tensor<192x192xi1>)
    %cst_4 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %25 = stablehlo.reduce(%24#0 init: %cst_4) applies stablehlo.add across dimensions = [0, 1] : (tensor<192x192xf32>, tensor<f32>) -> tensor<f32>
    %26 = stablehlo.negate %25 : tensor<f32>
    %cst_5 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %27 = stablehlo.negate %cst_5 : tensor<f32>
    %28 = stablehlo.broadcast_in_dim %27, dims = [] : (tensor<f32>) -> tensor<192x192xf32>
    %29 = call @triu_0(%24#1, %28) : (tensor<192x192xi1>, tensor<192x192xf32>) -> tensor<192x192xf32>
    %30 = stablehlo.multiply %18, %29 : tensor<192x192xf32>
    %31 = stablehlo.multiply %30, %22 : tensor<192x192xf32>
    %32 = stablehlo.broadcast_in_dim %31, dims = [0, 1] : (tensor<192x192xf32>) -> tensor<192x192x3xf32>
    %33 = stablehlo.multiply %32, %10 : tensor<192x192x3xf32>
    %cst_6 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %34 = stablehlo.reduce(%33 init: %cst_6) applies stablehlo.add across dimensions = [1] : (tensor<192x192x3xf32>, tensor<f32>) -> tensor<192x3xf32>
    %35 = stablehlo.reshape %34 : (tensor<192x3xf32>) -> tensor<192x1x3xf32>
    %36 = stablehlo.negate %33 : tensor<192x192x3xf32>
    %cst_7 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %37 = stablehlo.reduce(%36 init: %cst_7) applies stablehlo.add across dimensions = [0] : (tensor<192x192x3xf32>, tensor<f32>) -> tensor<192x3xf32>
    %38 = stablehlo.reshape %37 : (tensor<192x3xf32>) -> tensor<1x192x3xf32>
    %cst_8 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %39 = stablehlo.reduce(%38 init: %cst_8) applies stablehlo.add across dimensions = [0] : (tensor<1x192x3xf32>, tensor<f32>) -> tensor<192x3xf32>
    %cst_9 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %40 = stablehlo.reduce(%35 init: %cst_9) applies stablehlo.add across dimensions = [1] : (tensor<192x1x3xf32>, tensor<f32>) -> tensor<192x3xf32>
    %41 = stablehlo.add %39, %40 : tensor<192x3xf32>
    %cst_10 = stablehlo.constant dense<0.00999999977> : tensor<f32>
    %42 = stablehlo.broadcast_in_dim %cst_10, dims = [] : (tensor<f32>) -> tensor<192x3xf32>
    %43 = stablehlo.multiply %42, %41 : tensor<192x3xf32>
    %44 = stablehlo.broadcast_in_dim %arg0, dims = [0] : (tensor<192xf32>) -> tensor<192x1xf32>
    %45 = stablehlo.broadcast_in_dim %44, dims = [0, 1] : (tensor<192x1xf32>) -> tensor<192x3xf32>
    %46 = stablehlo.divide %43, %45 : tensor<192x3xf32>
    %47 = stablehlo.subtract %arg2, %46 : tensor<192x3xf32>
    %48 = stablehlo.add %arg2, %47 : tensor<192x3xf32>
    %cst_11 = stablehlo.constant dense<5.000000e-03> : tensor<f32>
    %49 = stablehlo.broadcast_in_dim %cst_11, dims = [] : (tensor<f32>) -> tensor<192x3xf32>
    %50 = stablehlo.multiply %49, %48 : tensor<192x3xf32>
    %51 = stablehlo.add %arg1, %50 : tensor<192x3xf32>
    %cst_12 = stablehlo.constant dense<5.000000e-01> : tensor<f32>
    %52 = stablehlo.broadcast_in_dim %cst_12, dims = [] : (tensor<f32>) -> tensor<192xf32>
    %53 = stablehlo.multiply %52, %arg0 : tensor<192xf32>
    %54 = stablehlo.multiply %arg2, %arg2 : tensor<192x3xf32>
    %cst_13 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %55 = stablehlo.reduce(%54 init: %cst_13) applies stablehlo.add across dimensions = [1] : (tensor<192x3xf32>, tensor<f32>) -> tensor<192xf32>
    %56 = stablehlo.dot_general %53, %55, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<192xf32>, tensor<192xf32>) -> tensor<f32>
    %57 = stablehlo.add %26, %56 : tensor<f32>
    return %51, %47, %57 : tensor<192x3xf32>, tensor<192x3xf32>, tensor<f32>
  }
  func.func private @triu(%arg0: tensor<192x192xf32>) -> (tensor<192x192xf32>, tensor<192x192xi1>) {
    %0 = stablehlo.iota dim = 0 : tensor<192x192xi32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<192x192xi32>
    %2 = stablehlo.add %0, %1 : tensor<192x192xi32>
    %3 = stablehlo.iota dim = 1 : tensor<192x192xi32>
    %4 = stablehlo.compare GE, %2, %3, SIGNED : (tensor<192x192xi32>, tensor<192x192xi32>) -> tensor<192x192xi1>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %5 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<192x192xf32>
    %6 = stablehlo.select %4, %5, %arg0 : tensor<192x192xi1>, tensor<192x192xf32>
    return %6, %4 : tensor<192x192xf32>, tensor<192x192xi1>
  }
  func.func private @triu_0(%arg0: tensor<192x192xi1>, %arg1: tensor<192x192xf32>) -> tensor<192x192xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<192x192xf32>
    %1 = stablehlo.select %arg0, %0, %arg1 : tensor<192x192xi1>, tensor<192x192xf32>
    return %1 : tensor<192x192xf32>
  }
  func.func private @dynamic_update_index_in_dim(%arg0: tensor<4xf32>, %arg1: tensor<f32>, %arg2: tensor<i32>) -> tensor<4xf32> {
    %0 = stablehlo.broadcast_in_dim %arg1, dims = [] : (tensor<f32>) -> tensor<1xf32>
    %1 = stablehlo.dynamic_update_slice %arg0, %0, %arg2 : (tensor<4xf32>, tensor<1xf32>, tensor<i32>) -> tensor<4xf32>
    return %1 : tensor<4xf32>
  }
}
