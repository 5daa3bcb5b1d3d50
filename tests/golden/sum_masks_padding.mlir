// Ten elements on four devices leave padding, which is masked. Only one device adds the initial
// value.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %a: tensor<10xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>},
    %init: tensor<f32>)
    -> (tensor<f32>) {
  %r = stablehlo.reduce(%a init: %init) applies stablehlo.add across dimensions = [0] : (tensor<10xf32>, tensor<f32>) -> tensor<f32>
  return %r : tensor<f32>
}
// --- per device
// mesh mesh {x=4}
// %0 = argument : 3xf32
// %1 = argument : f32
// %2 = unreduce %1 sum over {x} : f32
// %3 = constant value=0.000000e+00 : f32
// %4 = axis_index over {x} : i32
// %5 = constant value=3 : i32
// %6 = multiply %4, %5 : i32
// %7 = constant value=10 : i32
// %8 = subtract %7, %6 : i32
// %9 = constant value=0 : i32
// %10 = iota iota_dimension=0 : 3xi32
// %11 = broadcast_in_dim %9 : 3xi32
// %12 = compare %10, %11 comparison_direction=GE : 3xi1
// %13 = broadcast_in_dim %8 : 3xi32
// %14 = compare %10, %13 comparison_direction=LT : 3xi1
// %15 = and %12, %14 : 3xi1
// %16 = broadcast_in_dim %3 : 3xf32
// %17 = select %15, %0, %16 : 3xf32
// %18 = reduce %17, %2 dimensions=0 : f32
//   region %19 : f32, %20 : f32
//     %21 = add %19, %20 : f32
//     yield %21
// %22 = all_reduce %18 sum over {x} : f32
// result %22
// --- 6 bytes; the baseline has 6
