// The operands of a concatenation share their permutes: a device sends two tiles, and needs two.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %a: tensor<8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>},
    %b: tensor<8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>})
    -> (tensor<16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>}) {
  %0 = stablehlo.concatenate %a, %b, dim = 0 : (tensor<8xf32>, tensor<8xf32>) -> tensor<16xf32>
  return %0 : tensor<16xf32>
}
// --- per device
// mesh mesh {x=4}
// %0 = argument : 2xf32
// %1 = argument : 2xf32
// %2 = concatenate %0, %1 dimension=0 : 4xf32
// %3 = constant value=[2, 0, 2, 0] : 4xi32
// %4 = axis_index over {x} : i32
// %5 = constant value=0 : i32
// %6 = dynamic_slice %3, %4 slice_sizes=1 : 1xi32
// %7 = reshape %6 : i32
// %8 = dynamic_slice %2, %7 slice_sizes=2 : 2xf32
// %9 = collective_permute %8 over {x} sources=[1,3,0,2] : 2xf32
// %10 = constant value=-2 : i32
// %11 = multiply %4, %10 : i32
// %12 = constant value=4 : i32
// %13 = add %11, %12 : i32
// %14 = dynamic_slice %2, %13 slice_sizes=2 : 2xf32
// %15 = collective_permute %14 over {x} sources=[-1,2,1,-1] : 2xf32
// %16 = constant value=0.000000e+00 : f32
// %17 = pad %0, %16 edge_padding_high=2 edge_padding_low=0 interior_padding=0 : 4xf32
// %18 = pad %1, %16 edge_padding_high=0 edge_padding_low=2 interior_padding=0 : 4xf32
// %19 = constant value=[0, 0, 0, 2] : 4xi32
// %20 = dynamic_slice %19, %4 slice_sizes=1 : 1xi32
// %21 = reshape %20 : i32
// %22 = constant value=[0, 0, 0, 4] : 4xi32
// %23 = dynamic_slice %22, %4 slice_sizes=1 : 1xi32
// %24 = reshape %23 : i32
// %25 = iota iota_dimension=0 : 4xi32
// %26 = broadcast_in_dim %21 : 4xi32
// %27 = compare %25, %26 comparison_direction=GE : 4xi1
// %28 = broadcast_in_dim %24 : 4xi32
// %29 = compare %25, %28 comparison_direction=LT : 4xi1
// %30 = and %27, %29 : 4xi1
// %31 = select %30, %18, %17 : 4xf32
// %32 = pad %9, %16 edge_padding_high=2 edge_padding_low=2 interior_padding=0 : 6xf32
// %33 = constant value=[0, 0, 2, 2] : 4xi32
// %34 = dynamic_slice %33, %4 slice_sizes=1 : 1xi32
// %35 = reshape %34 : i32
// %36 = dynamic_slice %32, %35 slice_sizes=4 : 4xf32
// %37 = constant value=[2, 2, 0, 0] : 4xi32
// %38 = dynamic_slice %37, %4 slice_sizes=1 : 1xi32
// %39 = reshape %38 : i32
// %40 = constant value=[4, 4, 2, 2] : 4xi32
// %41 = dynamic_slice %40, %4 slice_sizes=1 : 1xi32
// %42 = reshape %41 : i32
// %43 = broadcast_in_dim %39 : 4xi32
// %44 = compare %25, %43 comparison_direction=GE : 4xi1
// %45 = broadcast_in_dim %42 : 4xi32
// %46 = compare %25, %45 comparison_direction=LT : 4xi1
// %47 = and %44, %46 : 4xi1
// %48 = select %47, %36, %31 : 4xf32
// %49 = pad %15, %16 edge_padding_high=2 edge_padding_low=2 interior_padding=0 : 6xf32
// %50 = dynamic_slice %49, %13 slice_sizes=4 : 4xf32
// %51 = constant value=[0, 0, 2, 0] : 4xi32
// %52 = dynamic_slice %51, %4 slice_sizes=1 : 1xi32
// %53 = reshape %52 : i32
// %54 = constant value=[0, 2, 4, 0] : 4xi32
// %55 = dynamic_slice %54, %4 slice_sizes=1 : 1xi32
// %56 = reshape %55 : i32
// %57 = broadcast_in_dim %53 : 4xi32
// %58 = compare %25, %57 comparison_direction=GE : 4xi1
// %59 = broadcast_in_dim %56 : 4xi32
// %60 = compare %25, %59 comparison_direction=LT : 4xi1
// %61 = and %58, %60 : 4xi1
// %62 = select %61, %50, %48 : 4xf32
// result %62
// --- 16 bytes; the baseline has 16
