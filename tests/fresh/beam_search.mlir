module @jit_f attributes {mhlo.num_partitions = 4 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["data"=2, "model"=2]> {stablehlo.mesh = {axes = [{name = "data", size = 2 : i64}, {name = "model", size = 2 : i64}]}}
  func.func public @main(%arg0: tensor<256x32xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"model"}, {}]>}, %arg1: tensor<32x32xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>}, %arg2: tensor<32x256xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"model"}]>}, %arg3: tensor<4x32xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"data"}, {}]>}) -> (tensor<4x4x6xi32> {jax.result_info = "result[0]"}, tensor<4x4xf32> {jax.result_info = "result[1]"}) {
    %cst = stablehlo.constant dense<[0.000000e+00, -1.000000e+09, -1.000000e+09, -1.000000e+09]> : tensor<4xf32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [1] : (tensor<4xf32>) -> tensor<4x4xf32>
    %1 = stablehlo.broadcast_in_dim %arg3, dims = [0, 2] : (tensor<4x32xf32>) -> tensor<4x1x32xf32>
    %2 = stablehlo.broadcast_in_dim %1, dims = [0, 1, 3] : (tensor<4x1x32xf32>) -> tensor<4x1x4x32xf32>
    %3 = stablehlo.reshape %2 : (tensor<4x1x4x32xf32>) -> tensor<4x4x32xf32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %4 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<4x4x6xi32>
    %c_0 = stablehlo.constant dense<0> : tensor<i32>
    %c_1 = stablehlo.constant dense<0> : tensor<i32>
    %5:8 = stablehlo.while(%iterArg = %arg1, %iterArg_2 = %arg0, %iterArg_3 = %arg2, %iterArg_4 = %c_1, %iterArg_5 = %c_0, %iterArg_6 = %3, %iterArg_7 = %4, %iterArg_8 = %0) : tensor<32x32xf32>, tensor<256x32xf32>, tensor<32x256xf32>, tensor<i32>, tensor<i32>, tensor<4x4x32xf32>, tensor<4x4x6xi32>, tensor<4x4xf32>
    cond {
      %c_9 = stablehlo.constant dense<5> : tensor<i32>
      %6 = stablehlo.compare LT, %iterArg_4, %c_9, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %6 : tensor<i1>
    } do {
      %6:4 = func.call @closed_call(%iterArg, %iterArg_2, %iterArg_3, %iterArg_5, %iterArg_6, %iterArg_7, %iterArg_8) : (tensor<32x32xf32>, tensor<256x32xf32>, tensor<32x256xf32>, tensor<i32>, tensor<4x4x32xf32>, tensor<4x4x6xi32>, tensor<4x4xf32>) -> (tensor<i32>, tensor<4x4x32xf32>, tensor<4x4x6xi32>, tensor<4x4xf32>)
      %c_9 = stablehlo.constant dense<1> : tensor<i32>
      %7 = stablehlo.add %iterArg_4, %c_9 : tensor<i32>
      stablehlo.return %iterArg, %iterArg_2, %iterArg_3, %7, %6#0, %6#1, %6#2, %6#3 : tensor<32x32xf32>, tensor<256x32xf32>, tensor<32x256xf32>, tensor<i32>, tensor<i32>, tensor<4x4x32xf32>, tensor<4x4x6xi32>, tensor<4x4xf32>
    }
    return %5#6, %5#7 : tensor<4x4x6xi32>, tensor<4x4xf32>
  }
  func.func private @closed_call(%arg0: tensor<32x32xf32>, %arg1: tensor<256x32xf32>, %arg2: tensor<32x256xf32>, %arg3: tensor<i32>, %arg4: tensor<4x4x32xf32>, %arg5: tensor<4x4x6xi32>, %arg6: tensor<4x4xf32>) -> (tensor<i32>, tensor<4x4x32xf32>, tensor<4x4x6xi32>, tensor<4x4xf32>) {
    %c = stablehlo.constant dense<1> : tensor<i32>
    %0 = stablehlo.add %arg3, %c : tensor<i32>
    %1 = stablehlo.dot_general %arg4, %arg0, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<4x4x32xf32>, tensor<32x32xf32>) -> tensor<4x4x32xf32>
    %2 = stablehlo.convert %arg3 : tensor<i32>
    %c_0 = stablehlo.constant dense<0> : tensor<i32>
    %c_1 = stablehlo.constant dense<0> : tensor<i32>
    %3 = stablehlo.compare LT, %c_0, %c_1, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %c_3 = stablehlo.constant dense<4> : tensor<i32>
    %4 = stablehlo.add %c_2, %c_3 : tensor<i32>
    %c_4 = stablehlo.constant dense<0> : tensor<i32>
    %5 = stablehlo.select %3, %4, %c_4 : tensor<i1>, tensor<i32>
    %c_5 = stablehlo.constant dense<0> : tensor<i32>
    %c_6 = stablehlo.constant dense<0> : tensor<i32>
    %6 = stablehlo.compare LT, %c_5, %c_6, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_7 = stablehlo.constant dense<0> : tensor<i32>
    %c_8 = stablehlo.constant dense<4> : tensor<i32>
    %7 = stablehlo.add %c_7, %c_8 : tensor<i32>
    %c_9 = stablehlo.constant dense<0> : tensor<i32>
    %8 = stablehlo.select %6, %7, %c_9 : tensor<i1>, tensor<i32>
    %c_10 = stablehlo.constant dense<0> : tensor<i32>
    %9 = stablehlo.compare LT, %2, %c_10, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_11 = stablehlo.constant dense<6> : tensor<i32>
    %10 = stablehlo.add %2, %c_11 : tensor<i32>
    %11 = stablehlo.select %9, %10, %2 : tensor<i1>, tensor<i32>
    %12 = stablehlo.dynamic_slice %arg5, %5, %8, %11, sizes = [4, 4, 1] : (tensor<4x4x6xi32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<4x4x1xi32>
    %13 = stablehlo.reshape %12 : (tensor<4x4x1xi32>) -> tensor<4x4xi32>
    %c_12 = stablehlo.constant dense<0> : tensor<i32>
    %14 = stablehlo.broadcast_in_dim %c_12, dims = [] : (tensor<i32>) -> tensor<4x4xi32>
    %15 = stablehlo.compare LT, %13, %14, SIGNED : (tensor<4x4xi32>, tensor<4x4xi32>) -> tensor<4x4xi1>
    %c_13 = stablehlo.constant dense<256> : tensor<i32>
    %16 = stablehlo.broadcast_in_dim %c_13, dims = [] : (tensor<i32>) -> tensor<4x4xi32>
    %17 = stablehlo.add %13, %16 : tensor<4x4xi32>
    %18 = stablehlo.select %15, %17, %13 : tensor<4x4xi1>, tensor<4x4xi32>
    %19 = stablehlo.broadcast_in_dim %18, dims = [0, 1] : (tensor<4x4xi32>) -> tensor<4x4x1xi32>
    %20 = "stablehlo.gather"(%arg1, %19) <{dimension_numbers = #stablehlo.gather<offset_dims = [2], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 2>, indices_are_sorted = false, slice_sizes = array<i64: 1, 32>}> : (tensor<256x32xf32>, tensor<4x4x1xi32>) -> tensor<4x4x32xf32>
    %21 = stablehlo.add %1, %20 : tensor<4x4x32xf32>
    %22 = stablehlo.tanh %21 : tensor<4x4x32xf32>
    %23 = stablehlo.broadcast_in_dim %arg6, dims = [0, 1] : (tensor<4x4xf32>) -> tensor<4x4x1xf32>
    %cst = stablehlo.constant dense<4.000000e+00> : tensor<f32>
    %24 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<4x4x32xf32>
    %25 = stablehlo.multiply %24, %22 : tensor<4x4x32xf32>
    %26 = stablehlo.dot_general %25, %arg2, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<4x4x32xf32>, tensor<32x256xf32>) -> tensor<4x4x256xf32>
    %27 = call @log_softmax(%26) : (tensor<4x4x256xf32>) -> tensor<4x4x256xf32>
    %28 = stablehlo.broadcast_in_dim %23, dims = [0, 1, 2] : (tensor<4x4x1xf32>) -> tensor<4x4x256xf32>
    %29 = stablehlo.add %28, %27 : tensor<4x4x256xf32>
    %30 = stablehlo.reshape %29 : (tensor<4x4x256xf32>) -> tensor<4x1024xf32>
    %values, %indices = chlo.top_k(%30, k = 4) : tensor<4x1024xf32> -> (tensor<4x4xf32>, tensor<4x4xi32>)
    %31 = stablehlo.broadcast_in_dim %indices, dims = [0, 1] : (tensor<4x4xi32>) -> tensor<4x4x1xi32>
    %c_14 = stablehlo.constant dense<256> : tensor<i32>
    %32 = call @floor_divide(%31, %c_14) : (tensor<4x4x1xi32>, tensor<i32>) -> tensor<4x4x1xi32>
    %33 = call @take_along_axis(%22, %32) : (tensor<4x4x32xf32>, tensor<4x4x1xi32>) -> tensor<4x4x32xf32>
    %34 = stablehlo.broadcast_in_dim %indices, dims = [0, 1] : (tensor<4x4xi32>) -> tensor<4x4x1xi32>
    %c_15 = stablehlo.constant dense<256> : tensor<i32>
    %35 = call @floor_divide(%34, %c_15) : (tensor<4x4x1xi32>, tensor<i32>) -> tensor<4x4x1xi32>
    %36 = call @take_along_axis_0(%arg5, %35) : (tensor<4x4x6xi32>, tensor<4x4x1xi32>) -> tensor<4x4x6xi32>
    %c_16 = stablehlo.constant dense<1> : tensor<i32>
    %37 = stablehlo.add %arg3, %c_16 : tensor<i32>
    %c_17 = stablehlo.constant dense<256> : tensor<i32>
    %38 = call @remainder(%indices, %c_17) : (tensor<4x4xi32>, tensor<i32>) -> tensor<4x4xi32>
    %c_18 = stablehlo.constant dense<0> : tensor<i32>
    %39 = stablehlo.compare LT, %37, %c_18, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_19 = stablehlo.constant dense<6> : tensor<i32>
    %40 = stablehlo.add %37, %c_19 : tensor<i32>
    %41 = stablehlo.select %39, %40, %37 : tensor<i1>, tensor<i32>
    %42 = stablehlo.convert %41 : tensor<i32>
    %43 = stablehlo.broadcast_in_dim %42, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %44 = "stablehlo.scatter"(%36, %43, %38) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0, 1], inserted_window_dims = [2], scatter_dims_to_operand_dims = [2]>, unique_indices = true}> ({
    ^bb0(%arg7: tensor<i32>, %arg8: tensor<i32>):
      stablehlo.return %arg8 : tensor<i32>
    }) : (tensor<4x4x6xi32>, tensor<1xi32>, tensor<4x4xi32>) -> tensor<4x4x6xi32>
    return %0, %33, %44, %values : tensor<i32>, tensor<4x4x32xf32>, tensor<4x4x6xi32>, tensor<4x4xf32>
  }
  func.func private @log_softmax(%arg0: tensor<4x4x256xf32>) -> tensor<4x4x256xf32> {
    %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %0 = stablehlo.reduce(%arg0 init: %cst) applies stablehlo.maximum across dimensions = [2] : (tensor<4x4x256xf32>, tensor<f32>) -> tensor<4x4xf32>
    %cst_0 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<4x4xf32>
    %2 = stablehlo.maximum %1, %0 : tensor<4x4xf32>
    %3 = stablehlo.broadcast_in_dim %2, dims = [0, 1] : (tensor<4x4xf32>) -> tensor<4x4x1xf32>
    %4 = stablehlo.broadcast_in_dim %3, dims = [0, 1, 2] : (tensor<4x4x1xf32>) -> tensor<4x4x256xf32>
    %5 = stablehlo.subtract %arg0, %4 : tensor<4x4x256xf32>
    %6 = stablehlo.exponential %5 : tensor<4x4x256xf32>
    %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %7 = stablehlo.reduce(%6 init: %cst_1) applies stablehlo.add across dimensions = [2] : (tensor<4x4x256xf32>, tensor<f32>) -> tensor<4x4xf32>
    %8 = stablehlo.broadcast_in_dim %7, dims = [0, 1] : (tensor<4x4xf32>) -> tensor<4x4x1xf32>
    %9 = stablehlo.log %8 : tensor<4x4x1xf32>
    %10 = stablehlo.broadcast_in_dim %9, dims = [0, 1, 2] : (tensor<4x4x1xf32>) -> tensor<4x4x256xf32>
    %11 = stablehlo.subtract %5, %10 : tensor<4x4x256xf32>
    return %11 : tensor<4x4x256xf32>
  }
  func.func private @floor_divide(%arg0: tensor<4x4x1xi32>, %arg1: tensor<i32>) -> tensor<4x4x1xi32> {
    %0 = stablehlo.convert %arg1 : tensor<i32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<i32>) -> tensor<4x4x1xi32>
    %2 = stablehlo.divide %arg0, %1 : tensor<4x4x1xi32>
    %3 = stablehlo.sign %arg0 : tensor<4x4x1xi32>
    %4 = stablehlo.sign %0 : tensor<i32>
    %5 = stablehlo.broadcast_in_dim %4, dims = [] : (tensor<i32>) -> tensor<4x4x1xi32>
    %6 = stablehlo.compare NE, %3, %5, SIGNED : (tensor<4x4x1xi32>, tensor<4x4x1xi32>) -> tensor<4x4x1xi1>
    %7 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<i32>) -> tensor<4x4x1xi32>
    %8 = stablehlo.remainder %arg0, %7 : tensor<4x4x1xi32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %9 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<4x4x1xi32>
    %10 = stablehlo.compare NE, %8, %9, SIGNED : (tensor<4x4x1xi32>, tensor<4x4x1xi32>) -> tensor<4x4x1xi1>
    %11 = stablehlo.and %6, %10 : tensor<4x4x1xi1>
    %c_0 = stablehlo.constant dense<1> : tensor<i32>
    %12 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<4x4x1xi32>
    %13 = stablehlo.subtract %2, %12 : tensor<4x4x1xi32>
    %14 = call @_where(%11, %13, %2) : (tensor<4x4x1xi1>, tensor<4x4x1xi32>, tensor<4x4x1xi32>) -> tensor<4x4x1xi32>
    return %14 : tensor<4x4x1xi32>
  }
  func.func private @_where(%arg0: tensor<4x4x1xi1>, %arg1: tensor<4x4x1xi32>, %arg2: tensor<4x4x1xi32>) -> tensor<4x4x1xi32> {
    %0 = stablehlo.select %arg0, %arg1, %arg2 : tensor<4x4x1xi1>, tensor<4x4x1xi32>
    return %0 : tensor<4x4x1xi32>
  }
  func.func private @take_along_axis(%arg0: tensor<4x4x32xf32>, %arg1: tensor<4x4x1xi32>) -> tensor<4x4x32xf32> {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<4x4x1xi32>
    %1 = stablehlo.compare LT, %arg1, %0, SIGNED : (tensor<4x4x1xi32>, tensor<4x4x1xi32>) -> tensor<4x4x1xi1>
    %c_0 = stablehlo.constant dense<4> : tensor<i32>
    %2 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<4x4x1xi32>
    %3 = stablehlo.add %arg1, %2 : tensor<4x4x1xi32>
    %4 = stablehlo.select %1, %3, %arg1 : tensor<4x4x1xi1>, tensor<4x4x1xi32>
    %c_1 = stablehlo.constant dense<3> : tensor<1xi32>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %5 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i32>) -> tensor<4x4x1xi32>
    %6 = stablehlo.compare GE, %4, %5, SIGNED : (tensor<4x4x1xi32>, tensor<4x4x1xi32>) -> tensor<4x4x1xi1>
    %7 = stablehlo.broadcast_in_dim %c_1, dims = [2] : (tensor<1xi32>) -> tensor<1x1x1xi32>
    %8 = stablehlo.broadcast_in_dim %7, dims = [0, 1, 2] : (tensor<1x1x1xi32>) -> tensor<4x4x1xi32>
    %9 = stablehlo.compare LE, %4, %8, SIGNED : (tensor<4x4x1xi32>, tensor<4x4x1xi32>) -> tensor<4x4x1xi1>
    %10 = stablehlo.and %6, %9 : tensor<4x4x1xi1>
    %c_3 = stablehlo.constant dense<true> : tensor<i1>
    %11 = stablehlo.reduce(%10 init: %c_3) applies stablehlo.and across dimensions = [2] : (tensor<4x4x1xi1>, tensor<i1>) -> tensor<4x4xi1>
    %12 = "stablehlo.gather"(%arg0, %4) <{dimension_numbers = #stablehlo.gather<offset_dims = [2], collapsed_slice_dims = [1], operand_batching_dims = [0], start_indices_batching_dims = [0], start_index_map = [1], index_vector_dim = 2>, indices_are_sorted = false, slice_sizes = array<i64: 1, 1, 32>}> : (tensor<4x4x32xf32>, tensor<4x4x1xi32>) -> tensor<4x4x32xf32>
    %13 = stablehlo.broadcast_in_dim %11, dims = [0, 1] : (tensor<4x4xi1>) -> tensor<4x4x32xi1>
    %cst = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %14 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<4x4x32xf32>
    %15 = stablehlo.select %13, %12, %14 : tensor<4x4x32xi1>, tensor<4x4x32xf32>
    return %15 : tensor<4x4x32xf32>
  }
  func.func private @take_along_axis_0(%arg0: tensor<4x4x6xi32>, %arg1: tensor<4x4x1xi32>) -> tensor<4x4x6xi32> {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<4x4x1xi32>
    %1 = stablehlo.compare LT, %arg1, %0, SIGNED : (tensor<4x4x1xi32>, tensor<4x4x1xi32>) -> tensor<4x4x1xi1>
    %c_0 = stablehlo.constant dense<4> : tensor<i32>
    %2 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<4x4x1xi32>
    %3 = stablehlo.add %arg1, %2 : tensor<4x4x1xi32>
    %4 = stablehlo.select %1, %3, %arg1 : tensor<4x4x1xi1>, tensor<4x4x1xi32>
    %c_1 = stablehlo.constant dense<3> : tensor<1xi32>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %5 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i32>) -> tensor<4x4x1xi32>
    %6 = stablehlo.compare GE, %4, %5, SIGNED : (tensor<4x4x1xi32>, tensor<4x4x1xi32>) -> tensor<4x4x1xi1>
    %7 = stablehlo.broadcast_in_dim %c_1, dims = [2] : (tensor<1xi32>) -> tensor<1x1x1xi32>
    %8 = stablehlo.broadcast_in_dim %7, dims = [0, 1, 2] : (tensor<1x1x1xi32>) -> tensor<4x4x1xi32>
    %9 = stablehlo.compare LE, %4, %8, SIGNED : (tensor<4x4x1xi32>, tensor<4x4x1xi32>) -> tensor<4x4x1xi1>
    %10 = stablehlo.and %6, %9 : tensor<4x4x1xi1>
    %c_3 = stablehlo.constant dense<true> : tensor<i1>
    %11 = stablehlo.reduce(%10 init: %c_3) applies stablehlo.and across dimensions = [2] : (tensor<4x4x1xi1>, tensor<i1>) -> tensor<4x4xi1>
    %12 = "stablehlo.gather"(%arg0, %4) <{dimension_numbers = #stablehlo.gather<offset_dims = [2], collapsed_slice_dims = [1], operand_batching_dims = [0], start_indices_batching_dims = [0], start_index_map = [1], index_vector_dim = 2>, indices_are_sorted = false, slice_sizes = array<i64: 1, 1, 6>}> : (tensor<4x4x6xi32>, tensor<4x4x1xi32>) -> tensor<4x4x6xi32>
    %13 = stablehlo.broadcast_in_dim %11, dims = [0, 1] : (tensor<4x4xi1>) -> tensor<4x4x6xi1>
    %c_4 = stablehlo.constant dense<-2147483648> : tensor<i32>
    %14 = stablehlo.broadcast_in_dim %c_4, dims = [] : (tensor<i32>) -> tensor<4x4x6xi32>
    %15 = stablehlo.select %13, %12, %14 : tensor<4x4x6xi1>, tensor<4x4x6xi32>
    return %15 : tensor<4x4x6xi32>
  }
  func.func private @remainder(%arg0: tensor<4x4xi32>, %arg1: tensor<i32>) -> tensor<4x4xi32> {
    %0 = stablehlo.convert %arg1 : tensor<i32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.compare EQ, %0, %c, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_0 = stablehlo.constant dense<1> : tensor<i32>
    %2 = call @_where_1(%1, %c_0, %0) : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
    %3 = stablehlo.broadcast_in_dim %2, dims = [] : (tensor<i32>) -> tensor<4x4xi32>
    %4 = stablehlo.remainder %arg0, %3 : tensor<4x4xi32>
    %c_1 = stablehlo.constant dense<0> : tensor<i32>
    %5 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<i32>) -> tensor<4x4xi32>
    %6 = stablehlo.compare NE, %4, %5, SIGNED : (tensor<4x4xi32>, tensor<4x4xi32>) -> tensor<4x4xi1>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %7 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i32>) -> tensor<4x4xi32>
    %8 = stablehlo.compare LT, %4, %7, SIGNED : (tensor<4x4xi32>, tensor<4x4xi32>) -> tensor<4x4xi1>
    %c_3 = stablehlo.constant dense<0> : tensor<i32>
    %9 = stablehlo.compare LT, %2, %c_3, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %10 = stablehlo.broadcast_in_dim %9, dims = [] : (tensor<i1>) -> tensor<4x4xi1>
    %11 = stablehlo.compare NE, %8, %10, UNSIGNED : (tensor<4x4xi1>, tensor<4x4xi1>) -> tensor<4x4xi1>
    %12 = stablehlo.and %11, %6 : tensor<4x4xi1>
    %13 = stablehlo.broadcast_in_dim %2, dims = [] : (tensor<i32>) -> tensor<4x4xi32>
    %14 = stablehlo.add %4, %13 : tensor<4x4xi32>
    %15 = stablehlo.select %12, %14, %4 : tensor<4x4xi1>, tensor<4x4xi32>
    return %15 : tensor<4x4xi32>
  }
  func.func private @_where_1(%arg0: tensor<i1>, %arg1: tensor<i32>, %arg2: tensor<i32>) -> tensor<i32> {
    %0 = stablehlo.select %arg0, %arg1, %arg2 : tensor<i1>, tensor<i32>
    return %0 : tensor<i32>
  }
}
