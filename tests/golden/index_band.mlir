// Element i of the result is element (i + 1) / 2 of x, so each device lacks only one element.
sdy.mesh @mesh = <["x"=4]>
func.func @main(%x: tensor<16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>})
    -> (tensor<32xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>}) {
  %one = stablehlo.constant dense<1> : tensor<32xi32>
  %i = stablehlo.iota dim = 0 : tensor<32xi32>
  %next = stablehlo.add %i, %one : tensor<32xi32>
  %half = stablehlo.shift_right_logical %next, %one : tensor<32xi32>
  %r = "stablehlo.gather"(%x, %half) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1>}> : (tensor<16xf32>, tensor<32xi32>) -> tensor<32xf32>
  return %r : tensor<32xf32>
}
// --- per device
// mesh mesh {x=4}
// %0 = argument : 4xf32
// %1 = axis_index over {x} : i32
// %2 = constant value=8 : i32
// %3 = multiply %1, %2 : i32
// %4 = iota iota_dimension=0 : 8xi32
// %5 = broadcast_in_dim %3 : 8xi32
// %6 = add %4, %5 : 8xi32
// %7 = constant value=1 : 8xi32
// %8 = add %6, %7 : 8xi32
// %9 = shift_right_logical %8, %7 : 8xi32
// %10 = constant value=15 : i32
// %11 = broadcast_in_dim %10 : 8xi32
// %12 = minimum %9, %11 : 8xi32
// %13 = constant value=0 : i32
// %14 = broadcast_in_dim %13 : 8xi32
// %15 = maximum %12, %14 : 8xi32
// %16 = constant value=[0, 4, 8, 12] : 4xi32
// %17 = dynamic_slice %16, %1 slice_sizes=1 : 1xi32
// %18 = reshape %17 : i32
// %19 = broadcast_in_dim %18 : 8xi32
// %20 = subtract %15, %19 : 8xi32
// %21 = slice %0 limit_indices=1 start_indices=0 strides=1 : 1xf32
// %22 = collective_permute %21 over {x} sources=[1,2,3,-1] : 1xf32
// %23 = concatenate %0, %22 dimension=0 : 5xf32
// %24 = gather %23, %20 collapsed_slice_dims=0 index_vector_dim=1 slice_sizes=1 start_index_map=0 : 8xf32
// result %24
// --- 4 bytes; the baseline has 4
