#include "core/ops/table.h"

#include <array>
#include <optional>
#include <string_view>

#include "absl/base/no_destructor.h"
#include "absl/container/flat_hash_map.h"
#include "core/ops/eval/evals.h"
#include "core/ops/rules/rules.h"
#include "core/ops/types/shapes.h"

namespace shardc {
namespace {

using enum OpKind;

constexpr OpInfo Elementwise(OpKind kind, std::string_view name, ShapeFunction* shape,
                             RuleFunction* rule, ElementFunction* eval) {
  return {kind, name, shape, rule, nullptr, eval, nullptr, /*elementwise=*/true};
}

constexpr OpInfo WithEffects(OpInfo info) {
  info.has_effects = true;
  return info;
}

constexpr OpInfo PropagatingBy(RuleFunction* rule, OpInfo info) {
  info.propagation_rule = rule;
  return info;
}

// Each row is: kind, name, shape check, factor rule, evaluation.
constexpr auto kOps = std::to_array<OpInfo>({
    Elementwise(kAbs, "stablehlo.abs", AbsShape, ElementwiseRule, EvalAbs),
    Elementwise(kAdd, "stablehlo.add", BinaryShape, AdditiveRule, EvalAdd),
    Elementwise(kAnd, "stablehlo.and", BinaryBitsShape, ElementwiseRule, EvalAnd),
    Elementwise(kAtan2, "stablehlo.atan2", BinaryInexactShape, ElementwiseRule, EvalAtan2),
    Elementwise(kCbrt, "stablehlo.cbrt", UnaryInexactShape, ElementwiseRule, EvalCbrt),
    Elementwise(kCeil, "stablehlo.ceil", UnaryFloatShape, ElementwiseRule, EvalCeil),
    Elementwise(kClamp, "stablehlo.clamp", ClampShape, ElementwiseRule, EvalClamp),
    Elementwise(kCompare, "stablehlo.compare", CompareShape, ElementwiseRule, EvalCompare),
    Elementwise(kComplex, "stablehlo.complex", ComplexShape, ElementwiseRule, EvalComplex),
    Elementwise(kConvert, "stablehlo.convert", ConvertShape, ConvertRule, EvalConvert),
    Elementwise(kCosine, "stablehlo.cosine", UnaryInexactShape, ElementwiseRule, EvalCosine),
    Elementwise(kCountLeadingZeros, "stablehlo.count_leading_zeros", UnaryIntegerShape,
                ElementwiseRule, EvalCountLeadingZeros),
    Elementwise(kDivide, "stablehlo.divide", BinaryNumberShape, ElementwiseRule, EvalDivide),
    Elementwise(kExponential, "stablehlo.exponential", UnaryInexactShape, ElementwiseRule,
                EvalExponential),
    Elementwise(kExponentialMinusOne, "stablehlo.exponential_minus_one", UnaryInexactShape,
                ElementwiseRule, EvalExponentialMinusOne),
    Elementwise(kFloor, "stablehlo.floor", UnaryFloatShape, ElementwiseRule, EvalFloor),
    Elementwise(kImag, "stablehlo.imag", ComplexPartShape, ElementwiseRule, EvalImag),
    Elementwise(kIsFinite, "stablehlo.is_finite", FloatTestShape, ElementwiseRule, EvalIsFinite),
    Elementwise(kLog, "stablehlo.log", UnaryInexactShape, ElementwiseRule, EvalLog),
    Elementwise(kLogPlusOne, "stablehlo.log_plus_one", UnaryInexactShape, ElementwiseRule,
                EvalLogPlusOne),
    Elementwise(kLogistic, "stablehlo.logistic", UnaryInexactShape, ElementwiseRule, EvalLogistic),
    Elementwise(kMaximum, "stablehlo.maximum", BinaryShape, ElementwiseRule, EvalMaximum),
    Elementwise(kMinimum, "stablehlo.minimum", BinaryShape, ElementwiseRule, EvalMinimum),
    Elementwise(kMultiply, "stablehlo.multiply", BinaryShape, MultiplyRule, EvalMultiply),
    Elementwise(kNegate, "stablehlo.negate", UnaryNumberShape, AdditiveRule, EvalNegate),
    Elementwise(kNot, "stablehlo.not", UnaryBitsShape, ElementwiseRule, EvalNot),
    Elementwise(kOr, "stablehlo.or", BinaryBitsShape, ElementwiseRule, EvalOr),
    Elementwise(kPopcnt, "stablehlo.popcnt", UnaryIntegerShape, ElementwiseRule, EvalPopcnt),
    Elementwise(kPower, "stablehlo.power", BinaryNumberShape, ElementwiseRule, EvalPower),
    Elementwise(kReal, "stablehlo.real", ComplexPartShape, ElementwiseRule, EvalReal),
    Elementwise(kReducePrecision, "stablehlo.reduce_precision", ReducePrecisionShape,
                ElementwiseRule, EvalReducePrecision),
    Elementwise(kRemainder, "stablehlo.remainder", BinaryNumberShape, ElementwiseRule,
                EvalRemainder),
    Elementwise(kRoundNearestAfz, "stablehlo.round_nearest_afz", UnaryFloatShape, ElementwiseRule,
                EvalRoundNearestAfz),
    Elementwise(kRoundNearestEven, "stablehlo.round_nearest_even", UnaryFloatShape, ElementwiseRule,
                EvalRoundNearestEven),
    Elementwise(kRsqrt, "stablehlo.rsqrt", UnaryInexactShape, ElementwiseRule, EvalRsqrt),
    Elementwise(kSelect, "stablehlo.select", SelectShape, SelectRule, EvalSelect),
    Elementwise(kShiftLeft, "stablehlo.shift_left", BinaryIntegerShape, ElementwiseRule,
                EvalShiftLeft),
    Elementwise(kShiftRightArithmetic, "stablehlo.shift_right_arithmetic", BinaryIntegerShape,
                ElementwiseRule, EvalShiftRightArithmetic),
    Elementwise(kShiftRightLogical, "stablehlo.shift_right_logical", BinaryIntegerShape,
                ElementwiseRule, EvalShiftRightLogical),
    Elementwise(kSign, "stablehlo.sign", SignShape, ElementwiseRule, EvalSign),
    Elementwise(kSine, "stablehlo.sine", UnaryInexactShape, ElementwiseRule, EvalSine),
    Elementwise(kSqrt, "stablehlo.sqrt", UnaryInexactShape, ElementwiseRule, EvalSqrt),
    Elementwise(kSubtract, "stablehlo.subtract", BinaryNumberShape, AdditiveRule, EvalSubtract),
    Elementwise(kTan, "stablehlo.tan", UnaryInexactShape, ElementwiseRule, EvalTan),
    Elementwise(kTanh, "stablehlo.tanh", UnaryInexactShape, ElementwiseRule, EvalTanh),
    Elementwise(kUniformDequantize, "stablehlo.uniform_dequantize", DequantizeShape,
                ElementwiseRule, EvalConvert),
    Elementwise(kUniformQuantize, "stablehlo.uniform_quantize", QuantizeShape, ElementwiseRule,
                EvalConvert),
    Elementwise(kXor, "stablehlo.xor", BinaryBitsShape, ElementwiseRule, EvalXor),
    Elementwise(kAcos, "chlo.acos", UnaryInexactShape, ElementwiseRule, EvalAcos),
    Elementwise(kAcosh, "chlo.acosh", UnaryInexactShape, ElementwiseRule, EvalAcosh),
    Elementwise(kAsin, "chlo.asin", UnaryInexactShape, ElementwiseRule, EvalAsin),
    Elementwise(kAsinh, "chlo.asinh", UnaryInexactShape, ElementwiseRule, EvalAsinh),
    Elementwise(kAtan, "chlo.atan", UnaryInexactShape, ElementwiseRule, EvalAtan),
    Elementwise(kAtanh, "chlo.atanh", UnaryInexactShape, ElementwiseRule, EvalAtanh),
    Elementwise(kBesselI1e, "chlo.bessel_i1e", UnaryFloatShape, ElementwiseRule, EvalBesselI1e),
    Elementwise(kConj, "chlo.conj", UnaryInexactShape, ElementwiseRule, EvalConj),
    Elementwise(kCosh, "chlo.cosh", UnaryInexactShape, ElementwiseRule, EvalCosh),
    Elementwise(kDigamma, "chlo.digamma", UnaryFloatShape, ElementwiseRule, EvalDigamma),
    Elementwise(kErf, "chlo.erf", UnaryFloatShape, ElementwiseRule, EvalErf),
    Elementwise(kErfInv, "chlo.erf_inv", UnaryFloatShape, ElementwiseRule, EvalErfInv),
    Elementwise(kErfc, "chlo.erfc", UnaryFloatShape, ElementwiseRule, EvalErfc),
    Elementwise(kIsInf, "chlo.is_inf", FloatTestShape, ElementwiseRule, EvalIsInf),
    Elementwise(kIsNegInf, "chlo.is_neg_inf", FloatTestShape, ElementwiseRule, EvalIsNegInf),
    Elementwise(kIsPosInf, "chlo.is_pos_inf", FloatTestShape, ElementwiseRule, EvalIsPosInf),
    Elementwise(kLgamma, "chlo.lgamma", UnaryFloatShape, ElementwiseRule, EvalLgamma),
    Elementwise(kMulhi, "chlo.mulhi", BinaryIntegerShape, ElementwiseRule, EvalMulhi),
    Elementwise(kNextAfter, "chlo.next_after", BinaryFloatShape, ElementwiseRule, EvalNextAfter),
    Elementwise(kPolygamma, "chlo.polygamma", BinaryFloatShape, ElementwiseRule, EvalPolygamma),
    Elementwise(kSinh, "chlo.sinh", UnaryInexactShape, ElementwiseRule, EvalSinh),
    Elementwise(kSquare, "chlo.square", UnaryNumberShape, ElementwiseRule, EvalSquare),
    Elementwise(kZeta, "chlo.zeta", BinaryFloatShape, ElementwiseRule, EvalZeta),
    {kConstant, "stablehlo.constant", ConstantShape, ElementwiseRule, EvalConstant},
    {kIota, "stablehlo.iota", IotaShape, ElementwiseRule, EvalIota},
    {kEmpty, "tensor.empty", EmptyShape, ElementwiseRule, EvalZeros},
    {kGetDimensionSize, "stablehlo.get_dimension_size", GetDimensionSizeShape, DimensionSizeRule,
     EvalGetDimensionSize},
    {kBitcastConvert, "stablehlo.bitcast_convert", BitcastConvertShape, BitcastConvertRule,
     EvalBitcastConvert},
    {kBroadcastInDim, "stablehlo.broadcast_in_dim", BroadcastShape, BroadcastRule,
     EvalBroadcastInDim},
    {kConcatenate, "stablehlo.concatenate", ConcatenateShape, ConcatenateRule, EvalConcatenate},
    PropagatingBy(PadPropagationRule, {kPad, "stablehlo.pad", PadShape, PadRule, EvalPad}),
    {kReshape, "stablehlo.reshape", ReshapeShape, ReshapeRule, EvalReshape},
    {kReverse, "stablehlo.reverse", ReverseShape, ReverseRule, EvalReverse},
    {kSlice, "stablehlo.slice", SliceShape, SliceRule, EvalSlice},
    {kTranspose, "stablehlo.transpose", TransposeShape, TransposeRule, EvalTranspose},
    {kSplice, "shardc.splice", SpliceShape, ConcatenateRule, EvalSplice},
    {kDynamicSlice, "stablehlo.dynamic_slice", DynamicSliceShape, DynamicSliceRule,
     EvalDynamicSlice},
    PropagatingBy(DynamicUpdateSlicePropagationRule,
                  {kDynamicUpdateSlice, "stablehlo.dynamic_update_slice", DynamicUpdateSliceShape,
                   DynamicUpdateSliceRule, EvalDynamicUpdateSlice}),
    {kGather, "stablehlo.gather", GatherShape, GatherRule, EvalGather},
    PropagatingBy(ScatterPropagationRule,
                  {kScatter, "stablehlo.scatter", ScatterShape, ScatterRule, EvalScatter}),
    {kDotGeneral, "stablehlo.dot_general", DotGeneralShape, DotGeneralRule, EvalDotGeneral},
    {kRaggedDot, "chlo.ragged_dot", RaggedDotShape, RaggedDotRule, EvalRaggedDot},
    PropagatingBy(ConvolutionPropagationRule, {kConvolution, "stablehlo.convolution",
                                               ConvolutionShape, ConvolutionRule, EvalConvolution}),
    {kReduce, "stablehlo.reduce", ReduceShape, ReduceRule, EvalReduce},
    {kReduceWindow, "stablehlo.reduce_window", ReduceWindowShape, ReduceWindowRule,
     EvalReduceWindow},
    PropagatingBy(SelectAndScatterPropagationRule,
                  {kSelectAndScatter, "stablehlo.select_and_scatter", SelectAndScatterShape,
                   SelectAndScatterRule, EvalSelectAndScatter}),
    {kMap, "stablehlo.map", MapShape, ElementwiseRule, EvalMap},
    {kSort, "stablehlo.sort", SortShape, SortRule, EvalSort},
    {kTopK, "chlo.top_k", TopKShape, TopKRule, EvalTopK},
    {kLinalgGeneric, "linalg.generic", LinalgGenericShape, LinalgGenericRule, EvalLinalgGeneric},
    {kBatchNormGrad, "stablehlo.batch_norm_grad", BatchNormGradShape, BatchNormRule,
     EvalBatchNormGrad},
    {kBatchNormInference, "stablehlo.batch_norm_inference", BatchNormInferenceShape, BatchNormRule,
     EvalBatchNormInference},
    {kBatchNormTraining, "stablehlo.batch_norm_training", BatchNormTrainingShape, BatchNormRule,
     EvalBatchNormTraining},
    {kCholesky, "stablehlo.cholesky", CholeskyShape, CholeskyRule, EvalCholesky},
    {kFft, "stablehlo.fft", FftShape, FftRule, EvalFft},
    PropagatingBy(TriangularSolvePropagationRule,
                  {kTriangularSolve, "stablehlo.triangular_solve", TriangularSolveShape,
                   TriangularSolveRule, EvalTriangularSolve}),
    WithEffects({kRng, "stablehlo.rng", RngShape}),
    {kRngBitGenerator, "stablehlo.rng_bit_generator", RngBitGeneratorShape, nullptr,
     EvalRngBitGenerator},
    {kDynamicBroadcastInDim, "stablehlo.dynamic_broadcast_in_dim", DynamicBroadcastShape},
    {kDynamicConv, "stablehlo.dynamic_conv", DynamicConvShape},
    {kDynamicGather, "stablehlo.dynamic_gather", DynamicGatherShape},
    {kDynamicIota, "stablehlo.dynamic_iota", DynamicIotaShape},
    {kDynamicPad, "stablehlo.dynamic_pad", DynamicPadShape},
    {kDynamicReshape, "stablehlo.dynamic_reshape", DynamicReshapeShape},
    {kRealDynamicSlice, "stablehlo.real_dynamic_slice", RealDynamicSliceShape},
    {kSetDimensionSize, "stablehlo.set_dimension_size", SetDimensionSizeShape},
    {kCall, "func.call", CallShape},
    {kCase, "stablehlo.case", CaseShape},
    {kWhile, "stablehlo.while", WhileShape},
    {kOptimizationBarrier, "stablehlo.optimization_barrier", BarrierShape},
    {kAfterAll, "stablehlo.after_all", AfterAllShape, nullptr, EvalZeros},
    WithEffects({kInfeed, "stablehlo.infeed", InfeedShape}),
    WithEffects({kOutfeed, "stablehlo.outfeed", OutfeedShape}),
    WithEffects({kRecv, "stablehlo.recv", InfeedShape}),
    WithEffects({kSend, "stablehlo.send", OutfeedShape}),
    {kCustomCall, "stablehlo.custom_call", CustomCallShape, CustomCallRule, EvalCustomCall},
    WithEffects({kUnknown, "shardc.unknown", UnknownShape, WrittenRule}),
    {kAllGather, "stablehlo.all_gather", AllGatherShape, UserCollectiveRule},
    {kAllReduce, "stablehlo.all_reduce", AllReduceShape, UserCollectiveRule},
    {kAllToAll, "stablehlo.all_to_all", AllToAllShape, UserCollectiveRule},
    {kCollectiveBroadcast, "stablehlo.collective_broadcast", CollectiveBroadcastShape,
     UserCollectiveRule},
    {kCollectivePermute, "stablehlo.collective_permute", CollectivePermuteShape,
     UserCollectiveRule},
    {kReduceScatter, "stablehlo.reduce_scatter", ReduceScatterShape, UserCollectiveRule},
    {kPartitionId, "stablehlo.partition_id", DeviceIdShape},
    {kReplicaId, "stablehlo.replica_id", DeviceIdShape},
    {kShardingConstraint, "sdy.sharding_constraint", AnnotationShape, ElementwiseRule},
    {kReshard, "sdy.reshard", AnnotationShape, ElementwiseRule},
    {kPropagationBarrier, "sdy.propagation_barrier", PropagationBarrierShape, ElementwiseRule},
    {kShardingGroup, "sdy.sharding_group", ShardingGroupShape},
    {kManualComputation, "sdy.manual_computation", ManualComputationShape},
    {kCollective, "shardc.collective", CollectiveShape},
});

constexpr bool HasOneRowPerKind() {
  for (size_t i = 0; i < kOps.size(); ++i) {
    if (kOps[i].kind != static_cast<OpKind>(i)) return false;
  }
  return kOps.size() == kOpKindCount;
}
static_assert(HasOneRowPerKind(), "kOps must follow the order of OpKind");

}  // namespace

const OpInfo& Info(OpKind kind) { return kOps[static_cast<int>(kind)]; }

std::optional<OpKind> OpKindNamed(std::string_view name) {
  static const absl::NoDestructor kinds([] {
    absl::flat_hash_map<std::string_view, OpKind> by_name;
    for (const OpInfo& info : kOps) {
      // No program can name the kinds that are our own.
      if (!info.name.starts_with("shardc.")) by_name[info.name] = info.kind;
    }
    return by_name;
  }());
  const auto found = kinds->find(name);
  if (found == kinds->end()) return std::nullopt;
  return found->second;
}

std::string_view OpName(const OpView& op) {
  return op.kind() == kUnknown ? op.attributes().Text("op_name") : Info(op.kind()).name;
}

}  // namespace shardc
