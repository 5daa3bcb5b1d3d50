// A loop accumulates partial sums, and one all-reduce follows it.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %a: tensor<4x64xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"x"}]>},
    %b: tensor<64x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>})
    -> (tensor<4x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>}) {
  %none = stablehlo.constant dense<0.0> : tensor<4x4xf32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %loop:3 = stablehlo.while(%i = %zero, %h = %a, %total = %none) : tensor<i32>, tensor<4x64xf32>, tensor<4x4xf32>
  cond {
    %trips = stablehlo.constant dense<5> : tensor<i32>
    %more = stablehlo.compare LT, %i, %trips : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %one = stablehlo.constant dense<1> : tensor<i32>
    %next = stablehlo.add %i, %one : tensor<i32>
    %t = stablehlo.tanh %h : tensor<4x64xf32>
    %p = stablehlo.dot_general %t, %b, contracting_dims = [1] x [0] : (tensor<4x64xf32>, tensor<64x4xf32>) -> tensor<4x4xf32>
    %sum = stablehlo.add %total, %p : tensor<4x4xf32>
    stablehlo.return %next, %t, %sum : tensor<i32>, tensor<4x64xf32>, tensor<4x4xf32>
  }
  return %loop#2 : tensor<4x4xf32>
}
// --- per device
// mesh mesh {x=4}
// %0 = argument : 4x16xf32
// %1 = argument : 16x4xf32
// %2 = constant value=0 : i32
// %3 = constant value=0.0 : 4x4xf32
// %4 = unreduce %3 sum over {x} : 4x4xf32
// %5, %6, %7 = while %2, %0, %4 : i32, 4x16xf32, 4x4xf32
//   region %8 : i32, %9 : 4x16xf32, %10 : 4x4xf32
//     %11 = constant value=5 : i32
//     %12 = compare %8, %11 comparison_direction=LT : i1
//     yield %12
//   region %13 : i32, %14 : 4x16xf32, %15 : 4x4xf32
//     %16 = constant value=1 : i32
//     %17 = add %13, %16 : i32
//     %18 = tanh %14 : 4x16xf32
//     %19 = dot_general %18, %1 lhs_contracting_dimensions=1 rhs_contracting_dimensions=0 : 4x4xf32
//     %20 = add %15, %19 : 4x4xf32
//     yield %17, %18, %20
// %21 = all_reduce %7 sum over {x} : 4x4xf32
// result %21
// --- 96 bytes; the baseline has 480
