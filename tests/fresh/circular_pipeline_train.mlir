module @jit_step attributes {mhlo.num_partitions = 8 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["stage"=4, "data"=2]> {stablehlo.mesh = {axes = [{name = "stage", size = 4 : i64}, {name = "data", size = 2 : i64}]}}
  func.func public @main(%arg0: tensor<24x64xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"stage"}]>}, %arg1: tensor<16x24xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>}, %arg2: tensor<4x2x24x24xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"stage"}, {}, {}, {}]>}, %arg3: tensor<128x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"data"}, {}]>}, %arg4: tensor<128xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"data"}]>}) -> (tensor<24x64xf32> {jax.result_info = "result[0]['head']"}, tensor<16x24xf32> {jax.result_info = "result[0]['in']"}, tensor<4x2x24x24xf32> {jax.result_info = "result[0]['stages']"}, tensor<f32> {jax.result_info = "result[1]"}) {
    %0 = stablehlo.dot_general %arg3, %arg1, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<128x16xf32>, tensor<16x24xf32>) -> tensor<128x24xf32>
    %1 = stablehlo.reshape %0 : (tensor<128x24xf32>) -> tensor<4x32x24xf32>
    %2:9 = sdy.manual_computation(%arg2, %1) in_shardings=[<@mesh, [{"stage"}, {}, {}, {}]>, <@mesh, [{"stage"}, {"data"}, {}]>] out_shardings=[<@mesh, [{"stage"}]>, <@mesh, [{"stage"}]>, <@mesh, [{"stage"}]>, <@mesh, [{"stage"}]>, <@mesh, [{"stage", "data"}, {}, {}]>, <@mesh, [{"stage", "data"}, {}, {}, {}]>, <@mesh, [{"stage", "data"}, {}, {}, {}]>, <@mesh, [{"stage", "data"}, {}, {}, {}]>, <@mesh, [{"stage"}, {"data"}, {}]>] manual_axes={"stage", "data"} (%arg5: tensor<1x2x24x24xf32>, %arg6: tensor<1x16x24xf32>) {
      %33 = stablehlo.iota dim = 0 : tensor<8xi32>
      %c = stablehlo.constant dense<4> : tensor<i32>
      %34:2 = func.call @floor_divide(%c) : (tensor<i32>) -> (tensor<i32>, tensor<i32>)
      %c_6 = stablehlo.constant dense<0> : tensor<i32>
      %c_7 = stablehlo.constant dense<0> : tensor<i32>
      %35 = stablehlo.compare LT, %c_6, %c_7, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %c_8 = stablehlo.constant dense<0> : tensor<i32>
      %c_9 = stablehlo.constant dense<1> : tensor<i32>
      %36 = stablehlo.add %c_8, %c_9 : tensor<i32>
      %c_10 = stablehlo.constant dense<0> : tensor<i32>
      %37 = stablehlo.select %35, %36, %c_10 : tensor<i1>, tensor<i32>
      %c_11 = stablehlo.constant dense<0> : tensor<i32>
      %c_12 = stablehlo.constant dense<0> : tensor<i32>
      %38 = stablehlo.compare LT, %c_11, %c_12, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %c_13 = stablehlo.constant dense<0> : tensor<i32>
      %c_14 = stablehlo.constant dense<24> : tensor<i32>
      %39 = stablehlo.add %c_13, %c_14 : tensor<i32>
      %c_15 = stablehlo.constant dense<0> : tensor<i32>
      %40 = stablehlo.select %38, %39, %c_15 : tensor<i1>, tensor<i32>
      %c_16 = stablehlo.constant dense<0> : tensor<i32>
      %c_17 = stablehlo.constant dense<0> : tensor<i32>
      %41 = stablehlo.compare LT, %c_16, %c_17, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %c_18 = stablehlo.constant dense<0> : tensor<i32>
      %c_19 = stablehlo.constant dense<24> : tensor<i32>
      %42 = stablehlo.add %c_18, %c_19 : tensor<i32>
      %c_20 = stablehlo.constant dense<0> : tensor<i32>
      %43 = stablehlo.select %41, %42, %c_20 : tensor<i1>, tensor<i32>
      %cst_21 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
      %c_22 = stablehlo.constant dense<0> : tensor<i32>
      %44 = stablehlo.broadcast_in_dim %c_22, dims = [] : (tensor<i32>) -> tensor<8xi32>
      %cst_23 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %45 = stablehlo.broadcast_in_dim %cst_23, dims = [] : (tensor<f32>) -> tensor<8x24x24xf32>
      %cst_24 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %46 = stablehlo.broadcast_in_dim %cst_24, dims = [] : (tensor<f32>) -> tensor<8x1x16x24xf32>
      %cst_25 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %47 = stablehlo.broadcast_in_dim %cst_25, dims = [] : (tensor<f32>) -> tensor<8x1x16x24xf32>
      %cst_26 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %48 = stablehlo.broadcast_in_dim %cst_26, dims = [] : (tensor<f32>) -> tensor<8x1x16x24xf32>
      %c_27 = stablehlo.constant dense<0> : tensor<i32>
      %49:15 = stablehlo.while(%iterArg = %33, %iterArg_28 = %arg5, %iterArg_29 = %37, %iterArg_30 = %34#0, %iterArg_31 = %34#1, %iterArg_32 = %40, %iterArg_33 = %43, %iterArg_34 = %cst_21, %iterArg_35 = %c_27, %iterArg_36 = %arg6, %iterArg_37 = %44, %iterArg_38 = %45, %iterArg_39 = %46, %iterArg_40 = %47, %iterArg_41 = %48) : tensor<8xi32>, tensor<1x2x24x24xf32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<f32>, tensor<i32>, tensor<1x16x24xf32>, tensor<8xi32>, tensor<8x24x24xf32>, tensor<8x1x16x24xf32>, tensor<8x1x16x24xf32>, tensor<8x1x16x24xf32>
      cond {
        %c_42 = stablehlo.constant dense<8> : tensor<i32>
        %53 = stablehlo.compare LT, %iterArg_35, %c_42, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
        stablehlo.return %53 : tensor<i1>
      } do {
        %53 = func.call @dynamic_index_in_dim(%iterArg, %iterArg_35) : (tensor<8xi32>, tensor<i32>) -> tensor<i32>
        %54:6 = func.call @closed_call(%iterArg_28, %iterArg_29, %iterArg_30, %iterArg_31, %iterArg_32, %iterArg_33, %iterArg_34, %iterArg_36, %53) : (tensor<1x2x24x24xf32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<f32>, tensor<1x16x24xf32>, tensor<i32>) -> (tensor<1x16x24xf32>, tensor<i32>, tensor<24x24xf32>, tensor<1x16x24xf32>, tensor<1x16x24xf32>, tensor<1x16x24xf32>)
        %55 = func.call @dynamic_update_index_in_dim(%iterArg_37, %54#1, %iterArg_35) : (tensor<8xi32>, tensor<i32>, tensor<i32>) -> tensor<8xi32>
        %56 = func.call @dynamic_update_index_in_dim_1(%iterArg_38, %54#2, %iterArg_35) : (tensor<8x24x24xf32>, tensor<24x24xf32>, tensor<i32>) -> tensor<8x24x24xf32>
        %57 = func.call @dynamic_update_index_in_dim_2(%iterArg_39, %54#3, %iterArg_35) : (tensor<8x1x16x24xf32>, tensor<1x16x24xf32>, tensor<i32>) -> tensor<8x1x16x24xf32>
        %58 = func.call @dynamic_update_index_in_dim_2(%iterArg_40, %54#4, %iterArg_35) : (tensor<8x1x16x24xf32>, tensor<1x16x24xf32>, tensor<i32>) -> tensor<8x1x16x24xf32>
        %59 = func.call @dynamic_update_index_in_dim_2(%iterArg_41, %54#5, %iterArg_35) : (tensor<8x1x16x24xf32>, tensor<1x16x24xf32>, tensor<i32>) -> tensor<8x1x16x24xf32>
        %c_42 = stablehlo.constant dense<1> : tensor<i32>
        %60 = stablehlo.add %iterArg_35, %c_42 : tensor<i32>
        stablehlo.return %iterArg, %iterArg_28, %iterArg_29, %iterArg_30, %iterArg_31, %iterArg_32, %iterArg_33, %iterArg_34, %60, %54#0, %55, %56, %57, %58, %59 : tensor<8xi32>, tensor<1x2x24x24xf32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<f32>, tensor<i32>, tensor<1x16x24xf32>, tensor<8xi32>, tensor<8x24x24xf32>, tensor<8x1x16x24xf32>, tensor<8x1x16x24xf32>, tensor<8x1x16x24xf32>
      }
      %50 = stablehlo.broadcast_in_dim %37, dims = [] : (tensor<i32>) -> tensor<1xi32>
      %51 = stablehlo.broadcast_in_dim %40, dims = [] : (tensor<i32>) -> tensor<1xi32>
      %52 = stablehlo.broadcast_in_dim %43, dims = [] : (tensor<i32>) -> tensor<1xi32>
      sdy.return %50, %51, %52, %49#10, %49#11, %49#12, %49#13, %49#14, %49#9 : tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<8xi32>, tensor<8x24x24xf32>, tensor<8x1x16x24xf32>, tensor<8x1x16x24xf32>, tensor<8x1x16x24xf32>, tensor<1x16x24xf32>
    } : (tensor<4x2x24x24xf32>, tensor<4x32x24xf32>) -> (tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<32xi32>, tensor<64x24x24xf32>, tensor<64x1x16x24xf32>, tensor<64x1x16x24xf32>, tensor<64x1x16x24xf32>, tensor<4x32x24xf32>)
    %3 = stablehlo.reshape %2#8 : (tensor<4x32x24xf32>) -> tensor<128x24xf32>
    %4 = stablehlo.dot_general %3, %arg0, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<128x24xf32>, tensor<24x64xf32>) -> tensor<128x64xf32>
    %5:3 = call @log_softmax(%4) : (tensor<128x64xf32>) -> (tensor<128x64xf32>, tensor<128x64xf32>, tensor<128x1xf32>)
    %6 = stablehlo.broadcast_in_dim %arg4, dims = [0] : (tensor<128xi32>) -> tensor<128x1xi32>
    %7:2 = call @take_along_axis(%5#0, %6) : (tensor<128x64xf32>, tensor<128x1xi32>) -> (tensor<128x1xf32>, tensor<128x1x1xi32>)
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %8 = stablehlo.reduce(%7#0 init: %cst) applies stablehlo.add across dimensions = [0, 1] : (tensor<128x1xf32>, tensor<f32>) -> tensor<f32>
    %cst_0 = stablehlo.constant dense<1.280000e+02> : tensor<f32>
    %9 = stablehlo.divide %8, %cst_0 : tensor<f32>
    %10 = stablehlo.negate %9 : tensor<f32>
    %cst_1 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %11 = stablehlo.negate %cst_1 : tensor<f32>
    %cst_2 = stablehlo.constant dense<1.280000e+02> : tensor<f32>
    %12 = stablehlo.divide %11, %cst_2 : tensor<f32>
    %13 = stablehlo.broadcast_in_dim %12, dims = [] : (tensor<f32>) -> tensor<128x1xf32>
    %14 = call @take_along_axis_3(%7#1, %13) : (tensor<128x1x1xi32>, tensor<128x1xf32>) -> tensor<128x64xf32>
    %15 = call @log_softmax_4(%5#1, %5#2, %14) : (tensor<128x64xf32>, tensor<128x1xf32>, tensor<128x64xf32>) -> tensor<128x64xf32>
    %16 = stablehlo.dot_general %15, %3, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<128x64xf32>, tensor<128x24xf32>) -> tensor<64x24xf32>
    %17 = stablehlo.transpose %16, dims = [1, 0] : (tensor<64x24xf32>) -> tensor<24x64xf32>
    %18 = stablehlo.dot_general %15, %arg0, contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT] : (tensor<128x64xf32>, tensor<24x64xf32>) -> tensor<128x24xf32>
    %19 = stablehlo.reshape %18 : (tensor<128x24xf32>) -> tensor<4x32x24xf32>
    %20:2 = sdy.manual_computation(%19, %2#0, %2#1, %2#2, %2#3, %2#4, %2#5, %2#6, %2#7) in_shardings=[<@mesh, [{"stage"}, {"data"}, {}]>, <@mesh, [{"stage"}]>, <@mesh, [{"stage"}]>, <@mesh, [{"stage"}]>, <@mesh, [{"stage"}]>, <@mesh, [{"stage", "data"}, {}, {}]>, <@mesh, [{"stage", "data"}, {}, {}, {}]>, <@mesh, [{"stage", "data"}, {}, {}, {}]>, <@mesh, [{"stage", "data"}, {}, {}, {}]>] out_shardings=[<@mesh, [{"stage"}, {}, {}, {}]>, <@mesh, [{"stage"}, {"data"}, {}]>] manual_axes={"stage", "data"} (%arg5: tensor<1x16x24xf32>, %arg6: tensor<1xi32>, %arg7: tensor<1xi32>, %arg8: tensor<1xi32>, %arg9: tensor<8xi32>, %arg10: tensor<8x24x24xf32>, %arg11: tensor<8x1x16x24xf32>, %arg12: tensor<8x1x16x24xf32>, %arg13: tensor<8x1x16x24xf32>) {
      %33 = stablehlo.reshape %arg6 : (tensor<1xi32>) -> tensor<i32>
      %34 = stablehlo.reshape %arg7 : (tensor<1xi32>) -> tensor<i32>
      %35 = stablehlo.reshape %arg8 : (tensor<1xi32>) -> tensor<i32>
      %cst_6 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %36 = stablehlo.broadcast_in_dim %cst_6, dims = [] : (tensor<f32>) -> tensor<1x2x24x24xf32>
      %c = stablehlo.constant dense<0> : tensor<i32>
      %37:11 = stablehlo.while(%iterArg = %arg9, %iterArg_7 = %arg10, %iterArg_8 = %arg11, %iterArg_9 = %arg12, %iterArg_10 = %arg13, %iterArg_11 = %33, %iterArg_12 = %34, %iterArg_13 = %35, %iterArg_14 = %c, %iterArg_15 = %36, %iterArg_16 = %arg5) : tensor<8xi32>, tensor<8x24x24xf32>, tensor<8x1x16x24xf32>, tensor<8x1x16x24xf32>, tensor<8x1x16x24xf32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<1x2x24x24xf32>, tensor<1x16x24xf32>
      cond {
        %c_17 = stablehlo.constant dense<8> : tensor<i32>
        %38 = stablehlo.compare LT, %iterArg_14, %c_17, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
        stablehlo.return %38 : tensor<i1>
      } do {
        %c_17 = stablehlo.constant dense<8> : tensor<i32>
        %38 = stablehlo.subtract %c_17, %iterArg_14 : tensor<i32>
        %c_18 = stablehlo.constant dense<1> : tensor<i32>
        %39 = stablehlo.subtract %38, %c_18 : tensor<i32>
        %40 = func.call @dynamic_index_in_dim_5(%iterArg, %39) : (tensor<8xi32>, tensor<i32>) -> tensor<i32>
        %41 = func.call @dynamic_index_in_dim_6(%iterArg_7, %39) : (tensor<8x24x24xf32>, tensor<i32>) -> tensor<24x24xf32>
        %42 = func.call @dynamic_index_in_dim_7(%iterArg_8, %39) : (tensor<8x1x16x24xf32>, tensor<i32>) -> tensor<1x16x24xf32>
        %43 = func.call @dynamic_index_in_dim_7(%iterArg_9, %39) : (tensor<8x1x16x24xf32>, tensor<i32>) -> tensor<1x16x24xf32>
        %44 = func.call @dynamic_index_in_dim_7(%iterArg_10, %39) : (tensor<8x1x16x24xf32>, tensor<i32>) -> tensor<1x16x24xf32>
        %45:2 = func.call @closed_call_8(%iterArg_11, %iterArg_12, %iterArg_13, %iterArg_15, %iterArg_16, %40, %41, %42, %43, %44) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<1x2x24x24xf32>, tensor<1x16x24xf32>, tensor<i32>, tensor<24x24xf32>, tensor<1x16x24xf32>, tensor<1x16x24xf32>, tensor<1x16x24xf32>) -> (tensor<1x2x24x24xf32>, tensor<1x16x24xf32>)
        %c_19 = stablehlo.constant dense<1> : tensor<i32>
        %46 = stablehlo.add %iterArg_14, %c_19 : tensor<i32>
        stablehlo.return %iterArg, %iterArg_7, %iterArg_8, %iterArg_9, %iterArg_10, %iterArg_11, %iterArg_12, %iterArg_13, %46, %45#0, %45#1 : tensor<8xi32>, tensor<8x24x24xf32>, tensor<8x1x16x24xf32>, tensor<8x1x16x24xf32>, tensor<8x1x16x24xf32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<1x2x24x24xf32>, tensor<1x16x24xf32>
      }
      sdy.return %37#9, %37#10 : tensor<1x2x24x24xf32>, tensor<1x16x24xf32>
    } : (tensor<4x32x24xf32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<32xi32>, tensor<64x24x24xf32>, tensor<64x1x16x24xf32>, tensor<64x1x16x24xf32>, tensor<64x1x16x24xf32>) -> (tensor<4x2x24x24xf32>, tensor<4x32x24xf32>)
    %21 = stablehlo.reshape %20#1 : (tensor<4x32x24xf32>) -> tensor<128x24xf32>
    %22 = stablehlo.dot_general %21, %arg3, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<128x24xf32>, tensor<128x16xf32>) -> tensor<24x16xf32>
    %23 = stablehlo.transpose %22, dims = [1, 0] : (tensor<24x16xf32>) -> tensor<16x24xf32>
    %cst_3 = stablehlo.constant dense<0.00999999977> : tensor<f32>
    %24 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<24x64xf32>
    %25 = stablehlo.multiply %24, %17 : tensor<24x64xf32>
    %26 = stablehlo.subtract %arg0, %25 : tensor<24x64xf32>
    %cst_4 = stablehlo.constant dense<0.00999999977> : tensor<f32>
    %27 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<16x24xf32>
    %28 = stablehlo.multiply %27, %23 : tensor<16x24xf32>
    %29 = stablehlo.subtract %arg1, %28 : tensor<16x24xf32>
    %cst_5 = stablehlo.constant dense<0.00999999977> : tensor<f32>
    %30 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<4x2x24x24xf32>
    %31 = stablehlo.multiply %30, %20#0 : tensor<4x2x24x24xf32>
    %32 = stablehlo.subtract %arg2, %31 : tensor<4x2x24x24xf32>
    return %26, %29, %32, %10 : tensor<24x64xf32>, tensor<16x24xf32>, tensor<4x2x24x24xf32>, tensor<f32>
  }
  func.func private @floor_divide(%arg0: tensor<i32>) -> (tensor<i32>, tensor<i32>) {
    %0 = stablehlo.convert %arg0 : tensor<i32>
    %1 = stablehlo.sign %0 : tensor<i32>
    return %1, %0 : tensor<i32>, tensor<i32>
  }
  func.func private @dynamic_index_in_dim(%arg0: tensor<8xi32>, %arg1: tensor<i32>) -> tensor<i32> {
    %0 = stablehlo.dynamic_slice %arg0, %arg1, sizes = [1] : (tensor<8xi32>, tensor<i32>) -> tensor<1xi32>
    %1 = stablehlo.reshape %0 : (tensor<1xi32>) -> tensor<i32>
    return %1 : tensor<i32>
  }
  func.func private @closed_call(%arg0: tensor<1x2x24x24xf32>, %arg1: tensor<i32>, %arg2: tensor<i32>, %arg3: tensor<i32>, %arg4: tensor<i32>, %arg5: tensor<i32>, %arg6: tensor<f32>, %arg7: tensor<1x16x24xf32>, %arg8: tensor<i32>) -> (tensor<1x16x24xf32>, tensor<i32>, tensor<24x24xf32>, tensor<1x16x24xf32>, tensor<1x16x24xf32>, tensor<1x16x24xf32>) {
    %0 = call @floor_divide_0(%arg8, %arg2, %arg3) : (tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<i32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.compare LT, %0, %c, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_0 = stablehlo.constant dense<2> : tensor<i32>
    %2 = stablehlo.add %0, %c_0 : tensor<i32>
    %3 = stablehlo.select %1, %2, %0 : tensor<i1>, tensor<i32>
    %4 = stablehlo.dynamic_slice %arg0, %arg1, %3, %arg4, %arg5, sizes = [1, 1, 24, 24] : (tensor<1x2x24x24xf32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x1x24x24xf32>
    %5 = stablehlo.reshape %4 : (tensor<1x1x24x24xf32>) -> tensor<24x24xf32>
    %6 = stablehlo.dot_general %arg7, %5, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<1x16x24xf32>, tensor<24x24xf32>) -> tensor<1x16x24xf32>
    %7 = stablehlo.tanh %6 : tensor<1x16x24xf32>
    %8 = stablehlo.broadcast_in_dim %arg6, dims = [] : (tensor<f32>) -> tensor<1x16x24xf32>
    %9 = stablehlo.subtract %8, %7 : tensor<1x16x24xf32>
    %10 = stablehlo.add %arg7, %7 : tensor<1x16x24xf32>
    %11 = "stablehlo.collective_permute"(%10) <{channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, source_target_pairs = dense<[[0, 2], [2, 4], [4, 6], [6, 0], [1, 3], [3, 5], [5, 7], [7, 1]]> : tensor<8x2xi64>}> : (tensor<1x16x24xf32>) -> tensor<1x16x24xf32>
    return %11, %3, %5, %arg7, %7, %9 : tensor<1x16x24xf32>, tensor<i32>, tensor<24x24xf32>, tensor<1x16x24xf32>, tensor<1x16x24xf32>, tensor<1x16x24xf32>
  }
  func.func private @floor_divide_0(%arg0: tensor<i32>, %arg1: tensor<i32>, %arg2: tensor<i32>) -> tensor<i32> {
    %0 = stablehlo.divide %arg0, %arg2 : tensor<i32>
    %1 = stablehlo.sign %arg0 : tensor<i32>
    %2 = stablehlo.compare NE, %1, %arg1, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %3 = stablehlo.remainder %arg0, %arg2 : tensor<i32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %4 = stablehlo.compare NE, %3, %c, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %5 = stablehlo.and %2, %4 : tensor<i1>
    %c_0 = stablehlo.constant dense<1> : tensor<i32>
    %6 = stablehlo.subtract %0, %c_0 : tensor<i32>
    %7 = call @_where(%5, %6, %0) : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
    return %7 : tensor<i32>
  }
  func.func private @_where(%arg0: tensor<i1>, %arg1: tensor<i32>, %arg2: tensor<i32>) -> tensor<i32> {
    %0 = stablehlo.select %arg0, %arg1, %arg2 : tensor<i1>, tensor<i32>
    return %0 : tensor<i32>
  }
  func.func private @dynamic_update_index_in_dim(%arg0: tensor<8xi32>, %arg1: tensor<i32>, %arg2: tensor<i32>) -> tensor<8xi32> {
    %0 = stablehlo.broadcast_in_dim %arg1, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %1 = stablehlo.dynamic_update_slice %arg0, %0, %arg2 : (tensor<8xi32>, tensor<1xi32>, tensor<i32>) -> tensor<8xi32>
    return %1 : tensor<8xi32>
  }
  func.func private @dynamic_update_index_in_dim_1(%arg0: tensor<8x24x24xf32>, %arg1: tensor<24x24xf32>, %arg2: tensor<i32>) -> tensor<8x24x24xf32> {
    %0 = stablehlo.broadcast_in_dim %arg1, dims = [1, 2] : (tensor<24x24xf32>) -> tensor<1x24x24xf32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %c_0 = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.dynamic_update_slice %arg0, %0, %arg2, %c, %c_0 : (tensor<8x24x24xf32>, tensor<1x24x24xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<8x24x24xf32>
    return %1 : tensor<8x24x24xf32>
  }
  func.func private @dynamic_update_index_in_dim_2(%arg0: tensor<8x1x16x24xf32>, %arg1: tensor<1x16x24xf32>, %arg2: tensor<i32>) -> tensor<8x1x16x24xf32> {
    %0 = stablehlo.broadcast_in_dim %arg1, dims = [1, 2, 3] : (tensor<1x16x24xf32>) -> tensor<1x1x16x24xf32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %c_0 = stablehlo.constant dense<0> : tensor<i32>
    %c_1 = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.dynamic_update_slice %arg0, %0, %arg2, %c, %c_0, %c_1 : (tensor<8x1x16x24xf32>, tensor<1x1x16x24xf32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<8x1x16x24xf32>
    return %1 : tensor<8x1x16x24xf32>
  }
  func.func private @log_softmax(%arg0: tensor<128x64xf32>) -> (tensor<128x64xf32>, tensor<128x64xf32>, tensor<128x1xf32>) {
    %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %0 = stablehlo.reduce(%arg0 init: %cst) applies stablehlo.maximum across dimensions = [1] : (tensor<128x64xf32>, tensor<f32>) -> tensor<128xf32>
    %cst_0 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<128xf32>
    %2 = stablehlo.maximum %1, %0 : tensor<128xf32>
    %3 = stablehlo.broadcast_in_dim %2, dims = [0] : (tensor<128xf32>) -> tensor<128x1xf32>
    %4 = stablehlo.broadcast_in_dim %3, dims = [0, 1] : (tensor<128x1xf32>) -> tensor<128x64xf32>
    %5 = stablehlo.subtract %arg0, %4 : tensor<128x64xf32>
    %6 = stablehlo.exponential %5 : tensor<128x64xf32>
    %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %7 = stablehlo.reduce(%6 init: %cst_1) applies stablehlo.add across dimensions = [1] : (tensor<128x64xf32>, tensor<f32>) -> tensor<128xf32>
    %8 = stablehlo.broadcast_in_dim %7, dims = [0] : (tensor<128xf32>) -> tensor<128x1xf32>
    %9 = stablehlo.log %8 : tensor<128x1xf32>
    %10 = stablehlo.broadcast_in_dim %9, dims = [0, 1] : (tensor<128x1xf32>) -> tensor<128x64xf32>
    %11 = stablehlo.subtract %5, %10 : tensor<128x64xf32>
    return %11, %6, %8 : tensor<128x64xf32>, tensor<128x64xf32>, tensor<128x1xf32>
  }
  func.func private @take_along_axis(%arg0: tensor<128x64xf32>, %arg1: tensor<128x1xi32>) -> (tensor<128x1xf32>, tensor<128x1x1xi32>) {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<128x1xi32>
    %1 = stablehlo.compare LT, %arg1, %0, SIGNED : (tensor<128x1xi32>, tensor<128x1xi32>) -> tensor<128x1xi1>
    %c_0 = stablehlo.constant dense<64> : tensor<i32>
    %2 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<128x1xi32>
    %3 = stablehlo.add %arg1, %2 : tensor<128x1xi32>
    %4 = stablehlo.select %1, %3, %arg1 : tensor<128x1xi1>, tensor<128x1xi32>
    %5 = stablehlo.reshape %4 : (tensor<128x1xi32>) -> tensor<128x1x1xi32>
    %c_1 = stablehlo.constant dense<63> : tensor<1xi32>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %6 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i32>) -> tensor<128x1x1xi32>
    %7 = stablehlo.compare GE, %5, %6, SIGNED : (tensor<128x1x1xi32>, tensor<128x1x1xi32>) -> tensor<128x1x1xi1>
    %8 = stablehlo.broadcast_in_dim %c_1, dims = [2] : (tensor<1xi32>) -> tensor<1x1x1xi32>
    %9 = stablehlo.broadcast_in_dim %8, dims = [0, 1, 2] : (tensor<1x1x1xi32>) -> tensor<128x1x1xi32>
    %10 = stablehlo.compare LE, %5, %9, SIGNED : (tensor<128x1x1xi32>, tensor<128x1x1xi32>) -> tensor<128x1x1xi1>
    %11 = stablehlo.and %7, %10 : tensor<128x1x1xi1>
    %c_3 = stablehlo.constant dense<true> : tensor<i1>
    %12 = stablehlo.reduce(%11 init: %c_3) applies stablehlo.and across dimensions = [2] : (tensor<128x1x1xi1>, tensor<i1>) -> tensor<128x1xi1>
    %13 = "stablehlo.gather"(%arg0, %5) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [1], operand_batching_dims = [0], start_indices_batching_dims = [0], start_index_map = [1], index_vector_dim = 2>, indices_are_sorted = false, slice_sizes = array<i64: 1, 1>}> : (tensor<128x64xf32>, tensor<128x1x1xi32>) -> tensor<128x1xf32>
    %cst = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %14 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<128x1xf32>
    %15 = stablehlo.select %12, %13, %14 : tensor<128x1xi1>, tensor<128x1xf32>
    return %15, %5 : tensor<128x1xf32>, tensor<128x1x1xi32>
  }
  func.func private @take_along_axis_3(%arg0: tensor<128x1x1xi32>, %arg1: tensor<128x1xf32>) -> tensor<128x64xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<128x64xf32>
    %1 = "stablehlo.scatter"(%0, %arg0, %arg1) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [1], input_batching_dims = [0], scatter_indices_batching_dims = [0], scatter_dims_to_operand_dims = [1], index_vector_dim = 2>, unique_indices = false}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %2 = stablehlo.add %arg2, %arg3 : tensor<f32>
      stablehlo.return %2 : tensor<f32>
    }) : (tensor<128x64xf32>, tensor<128x1x1xi32>, tensor<128x1xf32>) -> tensor<128x64xf32>
    return %1 : tensor<128x64xf32>
  }
  func.func private @log_softmax_4(%arg0: tensor<128x64xf32>, %arg1: tensor<128x1xf32>, %arg2: tensor<128x64xf32>) -> tensor<128x64xf32> {
    %0 = stablehlo.negate %arg2 : tensor<128x64xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %1 = stablehlo.reduce(%0 init: %cst) applies stablehlo.add across dimensions = [1] : (tensor<128x64xf32>, tensor<f32>) -> tensor<128xf32>
    %2 = stablehlo.reshape %1 : (tensor<128xf32>) -> tensor<128x1xf32>
    %3 = stablehlo.divide %2, %arg1 : tensor<128x1xf32>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %4 = stablehlo.reduce(%3 init: %cst_0) applies stablehlo.add across dimensions = [1] : (tensor<128x1xf32>, tensor<f32>) -> tensor<128xf32>
    %5 = stablehlo.broadcast_in_dim %4, dims = [0] : (tensor<128xf32>) -> tensor<128x64xf32>
    %6 = stablehlo.multiply %5, %arg0 : tensor<128x64xf32>
    %7 = stablehlo.add %arg2, %6 : tensor<128x64xf32>
    return %7 : tensor<128x64xf32>
  }
  func.func private @dynamic_index_in_dim_5(%arg0: tensor<8xi32>, %arg1: tensor<i32>) -> tensor<i32> {
    %0 = stablehlo.dynamic_slice %arg0, %arg1, sizes = [1] : (tensor<8xi32>, tensor<i32>) -> tensor<1xi32>
    %1 = stablehlo.reshape %0 : (tensor<1xi32>) -> tensor<i32>
    return %1 : tensor<i32>
  }
  func.func private @dynamic_index_in_dim_6(%arg0: tensor<8x24x24xf32>, %arg1: tensor<i32>) -> tensor<24x24xf32> {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %c_0 = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.dynamic_slice %arg0, %arg1, %c, %c_0, sizes = [1, 24, 24] : (tensor<8x24x24xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x24x24xf32>
    %1 = stablehlo.reshape %0 : (tensor<1x24x24xf32>) -> tensor<24x24xf32>
    return %1 : tensor<24x24xf32>
  }
  func.func private @dynamic_index_in_dim_7(%arg0: tensor<8x1x16x24xf32>, %arg1: tensor<i32>) -> tensor<1x16x24xf32> {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %c_0 = stablehlo.constant dense<0> : tensor<i32>
    %c_1 = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.dynamic_slice %arg0, %arg1, %c, %c_0, %c_1, sizes = [1, 1, 16, 24] : (tensor<8x1x16x24xf32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x1x16x24xf32>
    %1 = stablehlo.reshape %0 : (tensor<1x1x16x24xf32>) -> tensor<1x16x24xf32>
    return %1 : tensor<1x16x24xf32>
  }
  func.func private @closed_call_8(%arg0: tensor<i32>, %arg1: tensor<i32>, %arg2: tensor<i32>, %arg3: tensor<1x2x24x24xf32>, %arg4: tensor<1x16x24xf32>, %arg5: tensor<i32>, %arg6: tensor<24x24xf32>, %arg7: tensor<1x16x24xf32>, %arg8: tensor<1x16x24xf32>, %arg9: tensor<1x16x24xf32>) -> (tensor<1x2x24x24xf32>, tensor<1x16x24xf32>) {
    %0 = "stablehlo.collective_permute"(%arg4) <{channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, source_target_pairs = dense<[[2, 0], [4, 2], [6, 4], [0, 6], [3, 1], [5, 3], [7, 5], [1, 7]]> : tensor<8x2xi64>}> : (tensor<1x16x24xf32>) -> tensor<1x16x24xf32>
    %1 = stablehlo.multiply %0, %arg9 : tensor<1x16x24xf32>
    %2 = stablehlo.multiply %1, %arg8 : tensor<1x16x24xf32>
    %3 = stablehlo.add %1, %2 : tensor<1x16x24xf32>
    %4 = stablehlo.dot_general %3, %arg7, contracting_dims = [0, 1] x [0, 1], precision = [DEFAULT, DEFAULT] : (tensor<1x16x24xf32>, tensor<1x16x24xf32>) -> tensor<24x24xf32>
    %5 = stablehlo.transpose %4, dims = [1, 0] : (tensor<24x24xf32>) -> tensor<24x24xf32>
    %6 = stablehlo.dot_general %3, %arg6, contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<1x16x24xf32>, tensor<24x24xf32>) -> tensor<1x16x24xf32>
    %7 = stablehlo.add %0, %6 : tensor<1x16x24xf32>
    %8 = "stablehlo.all_reduce"(%5) <{channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, replica_groups = dense<[[0, 1], [2, 3], [4, 5], [6, 7]]> : tensor<4x2xi64>, use_global_device_ids}> ({
    ^bb0(%arg10: tensor<f32>, %arg11: tensor<f32>):
      %13 = stablehlo.add %arg10, %arg11 : tensor<f32>
      stablehlo.return %13 : tensor<f32>
    }) : (tensor<24x24xf32>) -> tensor<24x24xf32>
    %9 = stablehlo.broadcast_in_dim %8, dims = [2, 3] : (tensor<24x24xf32>) -> tensor<1x1x24x24xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %10 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<1x2x24x24xf32>
    %11 = stablehlo.dynamic_update_slice %10, %9, %arg0, %arg5, %arg1, %arg2 : (tensor<1x2x24x24xf32>, tensor<1x1x24x24xf32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x2x24x24xf32>
    %12 = stablehlo.add %arg3, %11 : tensor<1x2x24x24xf32>
    return %12, %7 : tensor<1x2x24x24xf32>, tensor<1x16x24xf32>
  }
}
