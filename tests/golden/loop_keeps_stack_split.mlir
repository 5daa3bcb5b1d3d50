// Gathering a stack of layers before the loop would move the fewest bytes, but every device would
// hold it whole. It is split another way instead, and each layer is gathered in its turn.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %a: tensor<64x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>},
    %stack: tensor<8x16x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}, {}]>})
    -> (tensor<64x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>}) {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %loop:2 = stablehlo.while(%i = %zero, %h = %a) : tensor<i32>, tensor<64x16xf32>
  cond {
    %trips = stablehlo.constant dense<8> : tensor<i32>
    %more = stablehlo.compare LT, %i, %trips : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %one = stablehlo.constant dense<1> : tensor<i32>
    %next = stablehlo.add %i, %one : tensor<i32>
    %layer = stablehlo.dynamic_slice %stack, %i, %zero, %zero, sizes = [1, 16, 16] : (tensor<8x16x16xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x16x16xf32>
    %w = stablehlo.reshape %layer : (tensor<1x16x16xf32>) -> tensor<16x16xf32>
    %p = stablehlo.dot_general %h, %w, contracting_dims = [1] x [0] : (tensor<64x16xf32>, tensor<16x16xf32>) -> tensor<64x16xf32>
    %t = stablehlo.tanh %p : tensor<64x16xf32>
    stablehlo.return %next, %t : tensor<i32>, tensor<64x16xf32>
  }
  return %loop#1 : tensor<64x16xf32>
}
// --- per device
// mesh mesh {x=4}
// %0 = argument : 16x16xf32
// %1 = argument : 2x16x16xf32
// %2 = all_to_all %1 over {x} joins=[{x}, {}, {}] splits=[{}, {x}, {}] : 8x4x16xf32
// %3 = constant value=0 : i32
// %4, %5 = while %3, %0 : i32, 16x16xf32
//   region %6 : i32, %7 : 16x16xf32
//     %8 = constant value=8 : i32
//     %9 = compare %6, %8 comparison_direction=LT : i1
//     yield %9
//   region %10 : i32, %11 : 16x16xf32
//     %12 = constant value=1 : i32
//     %13 = add %10, %12 : i32
//     %14 = dynamic_slice %2, %10, %3, %3 slice_sizes=[1,4,16] : 1x4x16xf32
//     %15 = all_gather %14 over {x} joins=[{}, {x}, {}] : 1x16x16xf32
//     %16 = reshape %15 : 16x16xf32
//     %17 = dot_general %11, %16 lhs_contracting_dimensions=1 rhs_contracting_dimensions=0 : 16x16xf32
//     %18 = tanh %17 : 16x16xf32
//     yield %13, %18
// result %5
// --- 7680 bytes; the baseline has 12288
