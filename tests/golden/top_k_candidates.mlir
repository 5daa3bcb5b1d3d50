// Each device picks its best two, and only those candidates are gathered.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %a: tensor<64xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>})
    -> (tensor<2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}]>},
        tensor<2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}]>}) {
  %v, %i = chlo.top_k(%a, k = 2) : tensor<64xf32> -> (tensor<2xf32>, tensor<2xi32>)
  return %v, %i : tensor<2xf32>, tensor<2xi32>
}
// --- per device
// mesh mesh {x=4}
// %0 = argument : 16xf32
// %1, %2 = top_k %0 k=2 : 2xf32, 2xi32
// %3 = axis_index over {x} : i32
// %4 = constant value=16 : i32
// %5 = multiply %3, %4 : i32
// %6 = broadcast_in_dim %5 : 2xi32
// %7 = add %2, %6 : 2xi32
// %8 = all_gather %1 over {x} joins=[{x}] : 8xf32
// %9 = all_gather %7 over {x} joins=[{x}] : 8xi32
// %10, %11 = top_k %8 k=2 : 2xf32, 2xi32
// %12 = gather %9, %11 collapsed_slice_dims=0 index_vector_dim=1 slice_sizes=1 start_index_map=0 : 2xi32
// result %10
// result %12
// --- 48 bytes; the baseline has 48
