// A convolution of width 3 fetches one element from each neighbour.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %a: tensor<1x32x1xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"x"}, {}]>},
    %k: tensor<3x1x1xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}, {}]>})
    -> (tensor<1x32x1xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"x"}, {}]>}) {
  %r = stablehlo.convolution(%a, %k) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {pad = [[1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x32x1xf32>, tensor<3x1x1xf32>) -> tensor<1x32x1xf32>
  return %r : tensor<1x32x1xf32>
}
// --- per device
// mesh mesh {x=4}
// %0 = argument : 1x8x1xf32
// %1 = argument : 3x1x1xf32
// %2 = constant value=0.000000e+00 : f32
// %3 = slice %0 limit_indices=[1,8,1] start_indices=[0,7,0] strides=[1,1,1] : 1x1x1xf32
// %4 = collective_permute %3 over {x} sources=[-1,0,1,2] : 1x1x1xf32
// %5 = slice %0 limit_indices=[1,1,1] start_indices=[0,0,0] strides=[1,1,1] : 1x1x1xf32
// %6 = collective_permute %5 over {x} sources=[1,2,3,-1] : 1x1x1xf32
// %7 = concatenate %4, %0, %6 dimension=1 : 1x10x1xf32
// %8 = axis_index over {x} : i32
// %9 = constant value=-8 : i32
// %10 = multiply %8, %9 : i32
// %11 = constant value=1 : i32
// %12 = add %10, %11 : i32
// %13 = constant value=33 : i32
// %14 = add %10, %13 : i32
// %15 = iota iota_dimension=0 : 10xi32
// %16 = broadcast_in_dim %12 : 10xi32
// %17 = compare %15, %16 comparison_direction=GE : 10xi1
// %18 = broadcast_in_dim %14 : 10xi32
// %19 = compare %15, %18 comparison_direction=LT : 10xi1
// %20 = and %17, %19 : 10xi1
// %21 = broadcast_in_dim %20 broadcast_dimensions=1 : 1x10x1xi1
// %22 = broadcast_in_dim %2 : 1x10x1xf32
// %23 = select %21, %7, %22 : 1x10x1xf32
// %24 = convolution %23, %1 batch_group_count=1 feature_group_count=1 input_batch_dimension=0 input_feature_dimension=2 input_spatial_dimensions=1 kernel_input_feature_dimension=1 kernel_output_feature_dimension=2 kernel_spatial_dimensions=0 lhs_dilation=1 output_batch_dimension=0 output_feature_dimension=2 output_spatial_dimensions=1 padding=[0,0] rhs_dilation=1 window_strides=1 : 1x8x1xf32
// result %24
// --- 8 bytes; the baseline has 8
