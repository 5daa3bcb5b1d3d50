// Each device reads its part of a window at a run-time position, and only the window is summed.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %a: tensor<64xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>},
    %i: tensor<i32>)
    -> (tensor<2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}]>}) {
  %r = stablehlo.dynamic_slice %a, %i, sizes = [2] : (tensor<64xf32>, tensor<i32>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}
// --- per device
// mesh mesh {x=4}
// %0 = argument : 16xf32
// %1 = argument : i32
// %2 = constant value=62 : i32
// %3 = minimum %1, %2 : i32
// %4 = constant value=0 : i32
// %5 = maximum %3, %4 : i32
// %6 = axis_index over {x} : i32
// %7 = constant value=16 : i32
// %8 = multiply %6, %7 : i32
// %9 = subtract %5, %8 : i32
// %10 = maximum %9, %4 : i32
// %11 = constant value=14 : i32
// %12 = minimum %10, %11 : i32
// %13 = dynamic_slice %0, %12 slice_sizes=2 : 2xf32
// %14 = subtract %9, %12 : i32
// %15 = constant value=0.000000e+00 : f32
// %16 = pad %13, %15 edge_padding_high=1 edge_padding_low=1 interior_padding=0 : 4xf32
// %17 = constant value=1 : i32
// %18 = add %14, %17 : i32
// %19 = dynamic_slice %16, %18 slice_sizes=2 : 2xf32
// %20 = subtract %8, %5 : i32
// %21 = add %20, %7 : i32
// %22 = iota iota_dimension=0 : 2xi32
// %23 = broadcast_in_dim %20 : 2xi32
// %24 = compare %22, %23 comparison_direction=GE : 2xi1
// %25 = broadcast_in_dim %21 : 2xi32
// %26 = compare %22, %25 comparison_direction=LT : 2xi1
// %27 = and %24, %26 : 2xi1
// %28 = constant value=-0.000000e+00 : f32
// %29 = broadcast_in_dim %28 : 2xf32
// %30 = select %27, %19, %29 : 2xf32
// %31 = all_reduce %30 sum over {x} : 2xf32
// result %31
// --- 12 bytes; the baseline has 12
