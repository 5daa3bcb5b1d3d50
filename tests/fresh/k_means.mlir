module @jit_f attributes {mhlo.num_partitions = 6 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["points"=3, "centres"=2]> {stablehlo.mesh = {axes = [{name = "points", size = 3 : i64}, {name = "centres", size = 2 : i64}]}}
  func.func public @main(%arg0: tensor<384x12xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"points"}, {}]>}, %arg1: tensor<16x12xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"centres"}, {}]>}) -> (tensor<16x12xf32> {jax.result_info = "result[0]"}, tensor<384xi32> {jax.result_info = "result[1]"}) {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<3x384xi32>
    %c_0 = stablehlo.constant dense<0> : tensor<i32>
    %1:4 = stablehlo.while(%iterArg = %arg0, %iterArg_1 = %c_0, %iterArg_2 = %arg1, %iterArg_3 = %0) : tensor<384x12xf32>, tensor<i32>, tensor<16x12xf32>, tensor<3x384xi32>
    cond {
      %c_4 = stablehlo.constant dense<3> : tensor<i32>
      %4 = stablehlo.compare LT, %iterArg_1, %c_4, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %4 : tensor<i1>
    } do {
      %4:2 = func.call @closed_call(%iterArg, %iterArg_2) : (tensor<384x12xf32>, tensor<16x12xf32>) -> (tensor<16x12xf32>, tensor<384xi32>)
      %5 = func.call @dynamic_update_index_in_dim(%iterArg_3, %4#1, %iterArg_1) : (tensor<3x384xi32>, tensor<384xi32>, tensor<i32>) -> tensor<3x384xi32>
      %c_4 = stablehlo.constant dense<1> : tensor<i32>
      %6 = stablehlo.add %iterArg_1, %c_4 : tensor<i32>
      stablehlo.return %iterArg, %6, %4#0, %5 : tensor<384x12xf32>, tensor<i32>, tensor<16x12xf32>, tensor<3x384xi32>
    }
    %2 = stablehlo.slice %1#3 [2:3, 0:384] : (tensor<3x384xi32>) -> tensor<1x384xi32>
    %3 = stablehlo.reshape %2 : (tensor<1x384xi32>) -> tensor<384xi32>
    return %1#2, %3 : tensor<16x12xf32>, tensor<384xi32>
  }
  func.func private @closed_call(%arg0: tensor<384x12xf32>, %arg1: tensor<16x12xf32>) -> (tensor<16x12xf32>, tensor<384xi32>) {
    %0 = stablehlo.multiply %arg1, %arg1 : tensor<16x12xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %1 = stablehlo.reduce(%0 init: %cst) applies stablehlo.add across dimensions = [1] : (tensor<16x12xf32>, tensor<f32>) -> tensor<16xf32>
    %cst_0 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<384x12xf32>
    %3 = stablehlo.multiply %2, %arg0 : tensor<384x12xf32>
    %4 = stablehlo.transpose %arg1, dims = [1, 0] : (tensor<16x12xf32>) -> tensor<12x16xf32>
    %5 = stablehlo.dot_general %3, %4, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<384x12xf32>, tensor<12x16xf32>) -> tensor<384x16xf32>
    %6 = stablehlo.broadcast_in_dim %1, dims = [1] : (tensor<16xf32>) -> tensor<1x16xf32>
    %7 = stablehlo.broadcast_in_dim %6, dims = [0, 1] : (tensor<1x16xf32>) -> tensor<384x16xf32>
    %8 = stablehlo.subtract %7, %5 : tensor<384x16xf32>
    %9 = call @argmin(%8) : (tensor<384x16xf32>) -> tensor<384xi32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %10 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<16xi32>
    %c_1 = stablehlo.constant dense<0> : tensor<i32>
    %11 = call @clip(%9, %c_1) : (tensor<384xi32>, tensor<i32>) -> tensor<384xi32>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %12 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i32>) -> tensor<384xi32>
    %13 = stablehlo.compare LT, %11, %12, SIGNED : (tensor<384xi32>, tensor<384xi32>) -> tensor<384xi1>
    %c_3 = stablehlo.constant dense<16> : tensor<i32>
    %14 = stablehlo.broadcast_in_dim %c_3, dims = [] : (tensor<i32>) -> tensor<384xi32>
    %15 = stablehlo.add %11, %14 : tensor<384xi32>
    %16 = stablehlo.select %13, %15, %11 : tensor<384xi1>, tensor<384xi32>
    %17 = stablehlo.broadcast_in_dim %16, dims = [0] : (tensor<384xi32>) -> tensor<384x1xi32>
    %c_4 = stablehlo.constant dense<1> : tensor<i32>
    %18 = stablehlo.broadcast_in_dim %c_4, dims = [] : (tensor<i32>) -> tensor<384xi32>
    %19 = "stablehlo.scatter"(%10, %17, %18) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg2: tensor<i32>, %arg3: tensor<i32>):
      %37 = stablehlo.add %arg2, %arg3 : tensor<i32>
      stablehlo.return %37 : tensor<i32>
    }) : (tensor<16xi32>, tensor<384x1xi32>, tensor<384xi32>) -> tensor<16xi32>
    %20 = stablehlo.broadcast_in_dim %19, dims = [0] : (tensor<16xi32>) -> tensor<16x1xi32>
    %cst_5 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %21 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<16x12xf32>
    %c_6 = stablehlo.constant dense<0> : tensor<i32>
    %22 = stablehlo.broadcast_in_dim %c_6, dims = [] : (tensor<i32>) -> tensor<384xi32>
    %23 = stablehlo.compare LT, %9, %22, SIGNED : (tensor<384xi32>, tensor<384xi32>) -> tensor<384xi1>
    %c_7 = stablehlo.constant dense<16> : tensor<i32>
    %24 = stablehlo.broadcast_in_dim %c_7, dims = [] : (tensor<i32>) -> tensor<384xi32>
    %25 = stablehlo.add %9, %24 : tensor<384xi32>
    %26 = stablehlo.select %23, %25, %9 : tensor<384xi1>, tensor<384xi32>
    %27 = stablehlo.broadcast_in_dim %26, dims = [0] : (tensor<384xi32>) -> tensor<384x1xi32>
    %28 = "stablehlo.scatter"(%21, %27, %arg0) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %37 = stablehlo.add %arg2, %arg3 : tensor<f32>
      stablehlo.return %37 : tensor<f32>
    }) : (tensor<16x12xf32>, tensor<384x1xi32>, tensor<384x12xf32>) -> tensor<16x12xf32>
    %c_8 = stablehlo.constant dense<0> : tensor<i32>
    %29 = stablehlo.broadcast_in_dim %c_8, dims = [] : (tensor<i32>) -> tensor<16x1xi32>
    %30 = stablehlo.compare GT, %20, %29, SIGNED : (tensor<16x1xi32>, tensor<16x1xi32>) -> tensor<16x1xi1>
    %c_9 = stablehlo.constant dense<1> : tensor<i32>
    %31 = stablehlo.broadcast_in_dim %c_9, dims = [] : (tensor<i32>) -> tensor<16x1xi32>
    %32 = stablehlo.maximum %20, %31 : tensor<16x1xi32>
    %33 = stablehlo.convert %32 : (tensor<16x1xi32>) -> tensor<16x1xf32>
    %34 = stablehlo.broadcast_in_dim %33, dims = [0, 1] : (tensor<16x1xf32>) -> tensor<16x12xf32>
    %35 = stablehlo.divide %28, %34 : tensor<16x12xf32>
    %36 = call @_where(%30, %35, %arg1) : (tensor<16x1xi1>, tensor<16x12xf32>, tensor<16x12xf32>) -> tensor<16x12xf32>
    return %36, %9 : tensor<16x12xf32>, tensor<384xi32>
  }
  func.func private @argmin(%arg0: tensor<384x16xf32>) -> tensor<384xi32> {
    %0 = stablehlo.iota dim = 1 : tensor<384x16xi32>
    %cst = stablehlo.constant dense<0x7F800000> : tensor<f32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1:2 = stablehlo.reduce(%arg0 init: %cst), (%0 init: %c) across dimensions = [1] : (tensor<384x16xf32>, tensor<384x16xi32>, tensor<f32>, tensor<i32>) -> (tensor<384xf32>, tensor<384xi32>)
     reducer(%arg1: tensor<f32>, %arg3: tensor<f32>) (%arg2: tensor<i32>, %arg4: tensor<i32>)  {
      %2 = stablehlo.compare LT, %arg1, %arg3, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %3 = stablehlo.compare NE, %arg1, %arg1, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %4 = stablehlo.or %2, %3 : tensor<i1>
      %5 = stablehlo.compare EQ, %arg1, %arg3, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %6 = stablehlo.compare LT, %arg2, %arg4, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %7 = stablehlo.and %5, %6 : tensor<i1>
      %8 = stablehlo.or %4, %7 : tensor<i1>
      %9 = stablehlo.select %4, %arg1, %arg3 : tensor<i1>, tensor<f32>
      %10 = stablehlo.select %8, %arg2, %arg4 : tensor<i1>, tensor<i32>
      stablehlo.return %9, %10 : tensor<f32>, tensor<i32>
    }
    return %1#1 : tensor<384xi32>
  }
  func.func private @clip(%arg0: tensor<384xi32>, %arg1: tensor<i32>) -> tensor<384xi32> {
    %0 = stablehlo.convert %arg1 : tensor<i32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<i32>) -> tensor<384xi32>
    %2 = stablehlo.maximum %1, %arg0 : tensor<384xi32>
    return %2 : tensor<384xi32>
  }
  func.func private @_where(%arg0: tensor<16x1xi1>, %arg1: tensor<16x12xf32>, %arg2: tensor<16x12xf32>) -> tensor<16x12xf32> {
    %0 = stablehlo.broadcast_in_dim %arg0, dims = [0, 1] : (tensor<16x1xi1>) -> tensor<16x12xi1>
    %1 = stablehlo.select %0, %arg1, %arg2 : tensor<16x12xi1>, tensor<16x12xf32>
    return %1 : tensor<16x12xf32>
  }
  func.func private @dynamic_update_index_in_dim(%arg0: tensor<3x384xi32>, %arg1: tensor<384xi32>, %arg2: tensor<i32>) -> tensor<3x384xi32> {
    %0 = stablehlo.broadcast_in_dim %arg1, dims = [1] : (tensor<384xi32>) -> tensor<1x384xi32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.dynamic_update_slice %arg0, %0, %arg2, %c : (tensor<3x384xi32>, tensor<1x384xi32>, tensor<i32>, tensor<i32>) -> tensor<3x384xi32>
    return %1 : tensor<3x384xi32>
  }
}
