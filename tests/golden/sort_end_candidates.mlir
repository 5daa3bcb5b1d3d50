// Only the first two elements of the sort are used, so each device offers its own first two.
sdy.mesh @mesh = <["x"=4]>
func.func @main(%x: tensor<64xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>})
    -> (tensor<2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}]>}) {
  %sorted = "stablehlo.sort"(%x) <{dimension = 0 : i64, is_stable = true}> ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %less = stablehlo.compare LT, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) : (tensor<64xi32>) -> tensor<64xi32>
  %r = stablehlo.slice %sorted [0:2] : (tensor<64xi32>) -> tensor<2xi32>
  return %r : tensor<2xi32>
}
// --- per device
// mesh mesh {x=4}
// %0 = argument : 16xi32
// %1 = reshape %0 : 1x16xi32
// %2 = sort %1 dimension=1 is_stable=1 : 1x16xi32
//   region %3 : i32, %4 : i32
//     %5 = compare %3, %4 comparison_direction=LT : i1
//     yield %5
// %6 = slice %2 limit_indices=[1,2] start_indices=[0,0] strides=[1,1] : 1x2xi32
// %7 = reshape %6 : 2xi32
// %8 = all_gather %7 over {x} joins=[{x}] : 8xi32
// %9 = sort %8 dimension=0 is_stable=1 : 8xi32
//   region %10 : i32, %11 : i32
//     %12 = compare %10, %11 comparison_direction=LT : i1
//     yield %12
// %13 = slice %9 limit_indices=2 start_indices=0 strides=1 : 2xi32
// result %13
// --- 24 bytes; the baseline has 24
