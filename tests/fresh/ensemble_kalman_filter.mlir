module @jit_f attributes {mhlo.num_partitions = 6 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["members"=2, "grid"=3]> {stablehlo.mesh = {axes = [{name = "members", size = 2 : i64}, {name = "grid", size = 3 : i64}]}}
  func.func public @main(%arg0: tensor<32x192xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"members"}, {"grid"}]>}, %arg1: tensor<3x12xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>}) -> (tensor<32x192xf32> {jax.result_info = "result[0]"}, tensor<3x192xf32> {jax.result_info = "result[1]"}) {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<3x192xf32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1:4 = stablehlo.while(%iterArg = %arg1, %iterArg_0 = %c, %iterArg_1 = %arg0, %iterArg_2 = %0) : tensor<3x12xf32>, tensor<i32>, tensor<32x192xf32>, tensor<3x192xf32>
    cond {
      %c_3 = stablehlo.constant dense<3> : tensor<i32>
      %2 = stablehlo.compare LT, %iterArg_0, %c_3, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %2 : tensor<i1>
    } do {
      %2 = func.call @dynamic_index_in_dim(%iterArg, %iterArg_0) : (tensor<3x12xf32>, tensor<i32>) -> tensor<12xf32>
      %3:2 = func.call @closed_call(%iterArg_1, %2) : (tensor<32x192xf32>, tensor<12xf32>) -> (tensor<32x192xf32>, tensor<192xf32>)
      %4 = func.call @dynamic_update_index_in_dim(%iterArg_2, %3#1, %iterArg_0) : (tensor<3x192xf32>, tensor<192xf32>, tensor<i32>) -> tensor<3x192xf32>
      %c_3 = stablehlo.constant dense<1> : tensor<i32>
      %5 = stablehlo.add %iterArg_0, %c_3 : tensor<i32>
      stablehlo.return %iterArg, %5, %3#0, %4 : tensor<3x12xf32>, tensor<i32>, tensor<32x192xf32>, tensor<3x192xf32>
    }
    return %1#2, %1#3 : tensor<32x192xf32>, tensor<3x192xf32>
  }
  func.func private @dynamic_index_in_dim(%arg0: tensor<3x12xf32>, %arg1: tensor<i32>) -> tensor<12xf32> {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.dynamic_slice %arg0, %arg1, %c, sizes = [1, 12] : (tensor<3x12xf32>, tensor<i32>, tensor<i32>) -> tensor<1x12xf32>
    %1 = stablehlo.reshape %0 : (tensor<1x12xf32>) -> tensor<12xf32>
    return %1 : tensor<12xf32>
  }
  func.func private @closed_call(%arg0: tensor<32x192xf32>, %arg1: tensor<12xf32>) -> (tensor<32x192xf32>, tensor<192xf32>) {
    %0 = call @_roll_static(%arg0) : (tensor<32x192xf32>) -> tensor<32x192xf32>
    %1 = call @_roll_static_0(%arg0) : (tensor<32x192xf32>) -> tensor<32x192xf32>
    %2 = stablehlo.subtract %0, %1 : tensor<32x192xf32>
    %3 = call @_roll_static_1(%arg0) : (tensor<32x192xf32>) -> tensor<32x192xf32>
    %4 = stablehlo.multiply %2, %3 : tensor<32x192xf32>
    %5 = stablehlo.subtract %4, %arg0 : tensor<32x192xf32>
    %cst = stablehlo.constant dense<5.000000e-02> : tensor<f32>
    %6 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<32x192xf32>
    %7 = stablehlo.multiply %6, %5 : tensor<32x192xf32>
    %8 = stablehlo.add %arg0, %7 : tensor<32x192xf32>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %9 = stablehlo.reduce(%8 init: %cst_0) applies stablehlo.add across dimensions = [0] : (tensor<32x192xf32>, tensor<f32>) -> tensor<192xf32>
    %cst_1 = stablehlo.constant dense<3.200000e+01> : tensor<f32>
    %10 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<192xf32>
    %11 = stablehlo.divide %9, %10 : tensor<192xf32>
    %12 = stablehlo.broadcast_in_dim %11, dims = [1] : (tensor<192xf32>) -> tensor<1x192xf32>
    %13 = stablehlo.broadcast_in_dim %12, dims = [0, 1] : (tensor<1x192xf32>) -> tensor<32x192xf32>
    %14 = stablehlo.subtract %8, %13 : tensor<32x192xf32>
    %15 = stablehlo.slice %14 [0:32, 0:192:16] : (tensor<32x192xf32>) -> tensor<32x12xf32>
    %16 = stablehlo.transpose %15, dims = [1, 0] : (tensor<32x12xf32>) -> tensor<12x32xf32>
    %17 = stablehlo.dot_general %16, %15, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<12x32xf32>, tensor<32x12xf32>) -> tensor<12x12xf32>
    %cst_2 = stablehlo.constant dense<3.100000e+01> : tensor<f32>
    %18 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<12x12xf32>
    %19 = stablehlo.divide %17, %18 : tensor<12x12xf32>
    %20 = stablehlo.iota dim = 0 : tensor<12x12xi32>
    %21 = stablehlo.iota dim = 1 : tensor<12x12xi32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %22 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<12x12xi32>
    %23 = stablehlo.add %20, %22 : tensor<12x12xi32>
    %24 = stablehlo.compare EQ, %23, %21, SIGNED : (tensor<12x12xi32>, tensor<12x12xi32>) -> tensor<12x12xi1>
    %25 = stablehlo.convert %24 : (tensor<12x12xi1>) -> tensor<12x12xf32>
    %26 = stablehlo.add %19, %25 : tensor<12x12xf32>
    %27 = call @cholesky(%26) : (tensor<12x12xf32>) -> tensor<12x12xf32>
    %28 = stablehlo.transpose %15, dims = [1, 0] : (tensor<32x12xf32>) -> tensor<12x32xf32>
    %29 = stablehlo.dot_general %28, %14, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<12x32xf32>, tensor<32x192xf32>) -> tensor<12x192xf32>
    %cst_3 = stablehlo.constant dense<3.100000e+01> : tensor<f32>
    %30 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<12x192xf32>
    %31 = stablehlo.divide %29, %30 : tensor<12x192xf32>
    %32 = call @_cho_solve(%27, %31) : (tensor<12x12xf32>, tensor<12x192xf32>) -> tensor<12x192xf32>
    %33 = stablehlo.slice %8 [0:32, 0:192:16] : (tensor<32x192xf32>) -> tensor<32x12xf32>
    %34 = stablehlo.broadcast_in_dim %arg1, dims = [1] : (tensor<12xf32>) -> tensor<1x12xf32>
    %35 = stablehlo.broadcast_in_dim %34, dims = [0, 1] : (tensor<1x12xf32>) -> tensor<32x12xf32>
    %36 = stablehlo.subtract %35, %33 : tensor<32x12xf32>
    %37 = stablehlo.dot_general %36, %32, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<32x12xf32>, tensor<12x192xf32>) -> tensor<32x192xf32>
    %38 = stablehlo.add %8, %37 : tensor<32x192xf32>
    %39 = sdy.sharding_constraint %38 <@mesh, [{"members"}, {"grid"}]> : tensor<32x192xf32>
    %cst_4 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %40 = stablehlo.reduce(%39 init: %cst_4) applies stablehlo.add across dimensions = [0] : (tensor<32x192xf32>, tensor<f32>) -> tensor<192xf32>
    %cst_5 = stablehlo.constant dense<3.200000e+01> : tensor<f32>
    %41 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<192xf32>
    %42 = stablehlo.divide %40, %41 : tensor<192xf32>
    return %39, %42 : tensor<32x192xf32>, tensor<192xf32>
  }
  func.func private @_roll_static(%arg0: tensor<32x192xf32>) -> tensor<32x192xf32> {
    %0 = stablehlo.slice %arg0 [0:32, 1:192] : (tensor<32x192xf32>) -> tensor<32x191xf32>
    %1 = stablehlo.slice %arg0 [0:32, 0:1] : (tensor<32x192xf32>) -> tensor<32x1xf32>
    %2 = stablehlo.concatenate %0, %1, dim = 1 : (tensor<32x191xf32>, tensor<32x1xf32>) -> tensor<32x192xf32>
    return %2 : tensor<32x192xf32>
  }
  func.func private @_roll_static_0(%arg0: tensor<32x192xf32>) -> tensor<32x192xf32> {
    %0 = stablehlo.slice %arg0 [0:32, 190:192] : (tensor<32x192xf32>) -> tensor<32x2xf32>
    %1 = stablehlo.slice %arg0 [0:32, 0:190] : (tensor<32x192xf32>) -> tensor<32x190xf32>
    %2 = stablehlo.concatenate %0, %1, dim = 1 : (tensor<32x2xf32>, tensor<32x190xf32>) -> tensor<32x192xf32>
    return %2 : tensor<32x192xf32>
  }
  func.func private @_roll_static_1(%arg0: tensor<32x192xf32>) -> tensor<32x192xf32> {
    %0 = stablehlo.slice %arg0 [0:32, 191:192] : (tensor<32x192xf32>) -> tensor<32x1xf32>
    %1 = stablehlo.slice %arg0 [0:32, 0:191] : (tensor<32x192xf32>) -> tensor<32x191xf32>
    %2 = stablehlo.concatenate %0, %1, dim = 1 : (tensor<32x1xf32>, tensor<32x191xf32>) -> tensor<32x192xf32>
    return %2 : tensor<32x192xf32>
  }
  func.func private @cholesky(%arg0: tensor<12x12xf32>) -> tensor<12x12xf32> {
    %0 = stablehlo.transpose %arg0, dims = [1, 0] : (tensor<12x12xf32>) -> tensor<12x12xf32>
    %1 = stablehlo.add %arg0, %0 : tensor<12x12xf32>
    %cst = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<12x12xf32>
    %3 = stablehlo.divide %1, %2 : tensor<12x12xf32>
    %4 = stablehlo.cholesky %3, lower = true : tensor<12x12xf32>
    %5 = stablehlo.iota dim = 0 : tensor<12x12xi32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %6 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<12x12xi32>
    %7 = stablehlo.add %5, %6 : tensor<12x12xi32>
    %8 = stablehlo.iota dim = 1 : tensor<12x12xi32>
    %9 = stablehlo.compare GE, %7, %8, SIGNED : (tensor<12x12xi32>, tensor<12x12xi32>) -> tensor<12x12xi1>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %10 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<12x12xf32>
    %11 = stablehlo.select %9, %4, %10 : tensor<12x12xi1>, tensor<12x12xf32>
    return %11 : tensor<12x12xf32>
  }
  func.func private @_cho_solve(%arg0: tensor<12x12xf32>, %arg1: tensor<12x192xf32>) -> tensor<12x192xf32> {
    %0 = "stablehlo.triangular_solve"(%arg0, %arg1) <{left_side = true, lower = true, transpose_a = #stablehlo<transpose NO_TRANSPOSE>, unit_diagonal = false}> : (tensor<12x12xf32>, tensor<12x192xf32>) -> tensor<12x192xf32>
    %1 = "stablehlo.triangular_solve"(%arg0, %0) <{left_side = true, lower = true, transpose_a = #stablehlo<transpose TRANSPOSE>, unit_diagonal = false}> : (tensor<12x12xf32>, tensor<12x192xf32>) -> tensor<12x192xf32>
    return %1 : tensor<12x192xf32>
  }
  func.func private @dynamic_update_index_in_dim(%arg0: tensor<3x192xf32>, %arg1: tensor<192xf32>, %arg2: tensor<i32>) -> tensor<3x192xf32> {
    %0 = stablehlo.broadcast_in_dim %arg1, dims = [1] : (tensor<192xf32>) -> tensor<1x192xf32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.dynamic_update_slice %arg0, %0, %arg2, %c : (tensor<3x192xf32>, tensor<1x192xf32>, tensor<i32>, tensor<i32>) -> tensor<3x192xf32>
    return %1 : tensor<3x192xf32>
  }
}
