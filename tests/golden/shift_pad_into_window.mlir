// A pad before a convolution becomes its padding, so one halo does both.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %a: tensor<1x32x1xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"x"}, {}]>},
    %k: tensor<3x1x1xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}, {}]>})
    -> (tensor<1x32x1xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"x"}, {}]>}) {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %p = stablehlo.pad %a, %zero, low = [0, 2, 0], high = [0, 0, 0], interior = [0, 0, 0] : (tensor<1x32x1xf32>, tensor<f32>) -> tensor<1x34x1xf32>
  %r = stablehlo.convolution(%p, %k) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x34x1xf32>, tensor<3x1x1xf32>) -> tensor<1x32x1xf32>
  return %r : tensor<1x32x1xf32>
}
// --- per device
// mesh mesh {x=4}
// %0 = argument : 1x8x1xf32
// %1 = argument : 3x1x1xf32
// %2 = constant value=0.000000e+00 : f32
// %3 = slice %0 limit_indices=[1,8,1] start_indices=[0,6,0] strides=[1,1,1] : 1x2x1xf32
// %4 = collective_permute %3 over {x} sources=[-1,0,1,2] : 1x2x1xf32
// %5 = concatenate %4, %0 dimension=1 : 1x10x1xf32
// %6 = axis_index over {x} : i32
// %7 = constant value=-8 : i32
// %8 = multiply %6, %7 : i32
// %9 = constant value=2 : i32
// %10 = add %8, %9 : i32
// %11 = constant value=34 : i32
// %12 = add %8, %11 : i32
// %13 = iota iota_dimension=0 : 10xi32
// %14 = broadcast_in_dim %10 : 10xi32
// %15 = compare %13, %14 comparison_direction=GE : 10xi1
// %16 = broadcast_in_dim %12 : 10xi32
// %17 = compare %13, %16 comparison_direction=LT : 10xi1
// %18 = and %15, %17 : 10xi1
// %19 = broadcast_in_dim %18 broadcast_dimensions=1 : 1x10x1xi1
// %20 = broadcast_in_dim %2 : 1x10x1xf32
// %21 = select %19, %5, %20 : 1x10x1xf32
// %22 = convolution %21, %1 batch_group_count=1 feature_group_count=1 input_batch_dimension=0 input_feature_dimension=2 input_spatial_dimensions=1 kernel_input_feature_dimension=1 kernel_output_feature_dimension=2 kernel_spatial_dimensions=0 lhs_dilation=1 output_batch_dimension=0 output_feature_dimension=2 output_spatial_dimensions=1 padding=[0,0] rhs_dilation=1 window_strides=1 : 1x8x1xf32
// result %22
// --- 8 bytes; the baseline has 16
