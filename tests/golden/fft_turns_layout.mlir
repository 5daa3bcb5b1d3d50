// An FFT needs its dimension whole, so the axis moves to the other dimension and back. That is
// cheaper than a gather.
sdy.mesh @mesh = <["x"=4]>
func.func @main(
    %a: tensor<8x8xcomplex<f32>> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"x"}]>})
    -> (tensor<8x8xcomplex<f32>> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"x"}]>}) {
  %r = stablehlo.fft %a, type = FFT, length = [8] : (tensor<8x8xcomplex<f32>>) -> tensor<8x8xcomplex<f32>>
  return %r : tensor<8x8xcomplex<f32>>
}
// --- per device
// mesh mesh {x=4}
// %0 = argument : 8x2xcomplex<f32>
// %1 = all_to_all %0 over {x} joins=[{}, {x}] splits=[{x}, {}] : 2x8xcomplex<f32>
// %2 = fft %1 fft_length=8 fft_type=FFT : 2x8xcomplex<f32>
// %3 = all_to_all %2 over {x} joins=[{x}, {}] splits=[{}, {x}] : 8x2xcomplex<f32>
// result %3
// --- 192 bytes; the baseline has 384
