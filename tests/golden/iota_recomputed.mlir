// An iota is computed in each layout that is wanted, and never moved.
sdy.mesh @mesh = <["x"=4, "y"=2]>
func.func @main()
    -> (tensor<8xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>},
        tensor<8xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"y"}]>}) {
  %r = stablehlo.iota dim = 0 : tensor<8xi32>
  return %r, %r : tensor<8xi32>, tensor<8xi32>
}
// --- per device
// mesh mesh {x=4, y=2}
// %0 = axis_index over {x} : i32
// %1 = constant value=2 : i32
// %2 = multiply %0, %1 : i32
// %3 = iota iota_dimension=0 : 2xi32
// %4 = broadcast_in_dim %2 : 2xi32
// %5 = add %3, %4 : 2xi32
// %6 = axis_index over {y} : i32
// %7 = constant value=4 : i32
// %8 = multiply %6, %7 : i32
// %9 = iota iota_dimension=0 : 4xi32
// %10 = broadcast_in_dim %8 : 4xi32
// %11 = add %9, %10 : 4xi32
// result %5
// result %11
// --- 0 bytes; the baseline has 0
