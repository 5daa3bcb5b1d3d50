// An update at a run-time position moves nothing: each device writes what falls in its tile.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %a: tensor<8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>},
    %u: tensor<3xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}]>},
    %i: tensor<i32>)
    -> (tensor<8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>}) {
  %r = stablehlo.dynamic_update_slice %a, %u, %i : (tensor<8xf32>, tensor<3xf32>, tensor<i32>) -> tensor<8xf32>
  return %r : tensor<8xf32>
}
// --- per device
// mesh mesh {x=4}
// %0 = argument : 2xf32
// %1 = argument : 3xf32
// %2 = argument : i32
// %3 = constant value=5 : i32
// %4 = minimum %2, %3 : i32
// %5 = constant value=0 : i32
// %6 = maximum %4, %5 : i32
// %7 = axis_index over {x} : i32
// %8 = constant value=2 : i32
// %9 = multiply %7, %8 : i32
// %10 = subtract %6, %9 : i32
// %11 = minimum %10, %5 : i32
// %12 = maximum %11, %5 : i32
// %13 = subtract %12, %10 : i32
// %14 = constant value=0.000000e+00 : f32
// %15 = pad %1, %14 edge_padding_high=1 edge_padding_low=1 interior_padding=0 : 5xf32
// %16 = constant value=1 : i32
// %17 = add %13, %16 : i32
// %18 = dynamic_slice %15, %17 slice_sizes=2 : 2xf32
// %19 = subtract %10, %12 : i32
// %20 = constant value=3 : i32
// %21 = add %19, %20 : i32
// %22 = dynamic_slice %0, %12 slice_sizes=2 : 2xf32
// %23 = iota iota_dimension=0 : 2xi32
// %24 = broadcast_in_dim %19 : 2xi32
// %25 = compare %23, %24 comparison_direction=GE : 2xi1
// %26 = broadcast_in_dim %21 : 2xi32
// %27 = compare %23, %26 comparison_direction=LT : 2xi1
// %28 = and %25, %27 : 2xi1
// %29 = select %28, %18, %22 : 2xf32
// %30 = dynamic_update_slice %0, %29, %12 : 2xf32
// result %30
// --- 0 bytes; the baseline has 0
