// A weight that a loop does not change is gathered once, before it.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %a: tensor<64x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>},
    %w: tensor<4x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>})
    -> (tensor<64x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>}) {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %loop:3 = stablehlo.while(%i = %zero, %h = %a, %k = %w) : tensor<i32>, tensor<64x4xf32>, tensor<4x4xf32>
  cond {
    %trips = stablehlo.constant dense<5> : tensor<i32>
    %more = stablehlo.compare LT, %i, %trips : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %one = stablehlo.constant dense<1> : tensor<i32>
    %next = stablehlo.add %i, %one : tensor<i32>
    %p = stablehlo.dot_general %h, %k, contracting_dims = [1] x [0] : (tensor<64x4xf32>, tensor<4x4xf32>) -> tensor<64x4xf32>
    stablehlo.return %next, %p, %k : tensor<i32>, tensor<64x4xf32>, tensor<4x4xf32>
  }
  return %loop#1 : tensor<64x4xf32>
}
// --- per device
// mesh mesh {x=4}
// %0 = argument : 16x4xf32
// %1 = argument : 1x4xf32
// %2 = all_gather %1 over {x} joins=[{x}, {}] : 4x4xf32
// %3 = constant value=0 : i32
// %4, %5 = while %3, %0 : i32, 16x4xf32
//   region %6 : i32, %7 : 16x4xf32
//     %8 = constant value=5 : i32
//     %9 = compare %6, %8 comparison_direction=LT : i1
//     yield %9
//   region %10 : i32, %11 : 16x4xf32
//     %12 = constant value=1 : i32
//     %13 = add %10, %12 : i32
//     %14 = dot_general %11, %2 lhs_contracting_dimensions=1 rhs_contracting_dimensions=0 : 16x4xf32
//     yield %13, %14
// result %5
// --- 48 bytes; the baseline has 48
