// Each new tile is two halves of old ones. Two permutes bring them, and nothing travels twice.
sdy.mesh @mesh = <["x"=4, "y"=2]>
func.func @main(
    %a: tensor<8x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {"y"}]>})
    -> (tensor<8x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"y"}, {"x"}]>}) {
  return %a : tensor<8x8xf32>
}
// --- per device
// mesh mesh {x=4, y=2}
// %0 = argument : 2x4xf32
// %1 = constant value=0.000000e+00 : f32
// %2 = broadcast_in_dim %1 : 4x2xf32
// %3 = constant value=0 : i32
// %4 = constant value=[0, 0, 2, 2, 0, 0, 2, 2] : 8xi32
// %5 = axis_index over {x, y} : i32
// %6 = dynamic_slice %4, %5 slice_sizes=1 : 1xi32
// %7 = reshape %6 : i32
// %8 = dynamic_slice %0, %3, %7 slice_sizes=[2,2] : 2x2xf32
// %9 = collective_permute %8 over {x, y} sources=[0,4,2,6,1,5,3,7] : 2x2xf32
// %10 = dynamic_update_slice %2, %9, %7, %3 : 4x2xf32
// %11 = constant value=[2, 2, 0, 0, 2, 2, 0, 0] : 8xi32
// %12 = dynamic_slice %11, %5 slice_sizes=1 : 1xi32
// %13 = reshape %12 : i32
// %14 = dynamic_slice %0, %3, %13 slice_sizes=[2,2] : 2x2xf32
// %15 = collective_permute %14 over {x, y} sources=[2,6,0,4,3,7,1,5] : 2x2xf32
// %16 = dynamic_update_slice %10, %15, %13, %3 : 4x2xf32
// result %16
// --- 32 bytes; the baseline has 32
