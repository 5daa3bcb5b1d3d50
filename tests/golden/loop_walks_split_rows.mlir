// A loop reads and writes the rows of tensors that are split by rows. One all-to-all before it and
// one after it let it run on split columns, where nothing moves.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %xs: tensor<8x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>})
    -> (tensor<8x16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>}) {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %empty = stablehlo.constant dense<0.0> : tensor<8x16xf32>
  %first = stablehlo.constant dense<1.0> : tensor<1x16xf32>
  %loop:3 = stablehlo.while(%i = %zero, %ys = %empty, %h = %first) : tensor<i32>, tensor<8x16xf32>, tensor<1x16xf32>
  cond {
    %trips = stablehlo.constant dense<8> : tensor<i32>
    %more = stablehlo.compare LT, %i, %trips : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %one = stablehlo.constant dense<1> : tensor<i32>
    %next = stablehlo.add %i, %one : tensor<i32>
    %x = stablehlo.dynamic_slice %xs, %i, %zero, sizes = [1, 16] : (tensor<8x16xf32>, tensor<i32>, tensor<i32>) -> tensor<1x16xf32>
    %y = stablehlo.maximum %h, %x : tensor<1x16xf32>
    %more_ys = stablehlo.dynamic_update_slice %ys, %y, %i, %zero : (tensor<8x16xf32>, tensor<1x16xf32>, tensor<i32>, tensor<i32>) -> tensor<8x16xf32>
    stablehlo.return %next, %more_ys, %y : tensor<i32>, tensor<8x16xf32>, tensor<1x16xf32>
  }
  return %loop#1 : tensor<8x16xf32>
}
// --- per device
// mesh mesh {x=4}
// %0 = argument : 2x16xf32
// %1 = all_to_all %0 over {x} joins=[{x}, {}] splits=[{}, {x}] : 8x4xf32
// %2 = constant value=0 : i32
// %3 = constant value=0.000000e+00 : 8x4xf32
// %4 = constant value=1.000000e+00 : 1x4xf32
// %5, %6, %7 = while %2, %3, %4 : i32, 8x4xf32, 1x4xf32
//   region %8 : i32, %9 : 8x4xf32, %10 : 1x4xf32
//     %11 = constant value=8 : i32
//     %12 = compare %8, %11 comparison_direction=LT : i1
//     yield %12
//   region %13 : i32, %14 : 8x4xf32, %15 : 1x4xf32
//     %16 = constant value=1 : i32
//     %17 = add %13, %16 : i32
//     %18 = dynamic_slice %1, %13, %2 slice_sizes=[1,4] : 1x4xf32
//     %19 = maximum %15, %18 : 1x4xf32
//     %20 = dynamic_update_slice %14, %19, %13, %2 : 8x4xf32
//     yield %17, %20, %19
// %21 = all_to_all %6 over {x} joins=[{}, {x}] splits=[{x}, {}] : 2x16xf32
// result %21
// --- 192 bytes; the baseline has 768
