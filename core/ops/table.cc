#include "core/ops/table.h"

#include <array>
#include <optional>
#include <string_view>

#include "absl/base/no_destructor.h"
#include "absl/container/flat_hash_map.h"
#include "core/ops/rules/rules.h"

namespace shardc {
namespace {

using enum OpKind;

constexpr OpInfo Elementwise(OpKind kind, std::string_view name,
                             RuleFunction* rule = ElementwiseRule) {
  return {.kind = kind, .name = name, .rule = rule, .elementwise = true};
}

constexpr auto kOps = std::to_array<OpInfo>({
    Elementwise(kAbs, "stablehlo.abs"),
    Elementwise(kAdd, "stablehlo.add", AdditiveRule),
    Elementwise(kAnd, "stablehlo.and"),
    Elementwise(kAtan2, "stablehlo.atan2"),
    Elementwise(kCbrt, "stablehlo.cbrt"),
    Elementwise(kCeil, "stablehlo.ceil"),
    Elementwise(kClamp, "stablehlo.clamp"),
    Elementwise(kCompare, "stablehlo.compare"),
    Elementwise(kComplex, "stablehlo.complex"),
    Elementwise(kConvert, "stablehlo.convert", ConvertRule),
    Elementwise(kCosine, "stablehlo.cosine"),
    Elementwise(kCountLeadingZeros, "stablehlo.count_leading_zeros"),
    Elementwise(kDivide, "stablehlo.divide", DivideRule),
    Elementwise(kExponential, "stablehlo.exponential"),
    Elementwise(kExponentialMinusOne, "stablehlo.exponential_minus_one"),
    Elementwise(kFloor, "stablehlo.floor"),
    Elementwise(kImag, "stablehlo.imag"),
    Elementwise(kIsFinite, "stablehlo.is_finite"),
    Elementwise(kLog, "stablehlo.log"),
    Elementwise(kLogPlusOne, "stablehlo.log_plus_one"),
    Elementwise(kLogistic, "stablehlo.logistic"),
    Elementwise(kMaximum, "stablehlo.maximum"),
    Elementwise(kMinimum, "stablehlo.minimum"),
    Elementwise(kMultiply, "stablehlo.multiply", MultiplyRule),
    Elementwise(kNegate, "stablehlo.negate", AdditiveRule),
    Elementwise(kNot, "stablehlo.not"),
    Elementwise(kOr, "stablehlo.or"),
    Elementwise(kPopcnt, "stablehlo.popcnt"),
    Elementwise(kPower, "stablehlo.power"),
    Elementwise(kReal, "stablehlo.real"),
    Elementwise(kReducePrecision, "stablehlo.reduce_precision"),
    Elementwise(kRemainder, "stablehlo.remainder"),
    Elementwise(kRoundNearestAfz, "stablehlo.round_nearest_afz"),
    Elementwise(kRoundNearestEven, "stablehlo.round_nearest_even"),
    Elementwise(kRsqrt, "stablehlo.rsqrt"),
    Elementwise(kSelect, "stablehlo.select", SelectRule),
    Elementwise(kShiftLeft, "stablehlo.shift_left"),
    Elementwise(kShiftRightArithmetic, "stablehlo.shift_right_arithmetic"),
    Elementwise(kShiftRightLogical, "stablehlo.shift_right_logical"),
    Elementwise(kSign, "stablehlo.sign"),
    Elementwise(kSine, "stablehlo.sine"),
    Elementwise(kSqrt, "stablehlo.sqrt"),
    Elementwise(kSubtract, "stablehlo.subtract", AdditiveRule),
    Elementwise(kTan, "stablehlo.tan"),
    Elementwise(kTanh, "stablehlo.tanh"),
    Elementwise(kUniformDequantize, "stablehlo.uniform_dequantize"),
    Elementwise(kUniformQuantize, "stablehlo.uniform_quantize"),
    Elementwise(kXor, "stablehlo.xor"),
    Elementwise(kAcos, "chlo.acos"),
    Elementwise(kAcosh, "chlo.acosh"),
    Elementwise(kAsin, "chlo.asin"),
    Elementwise(kAsinh, "chlo.asinh"),
    Elementwise(kAtan, "chlo.atan"),
    Elementwise(kAtanh, "chlo.atanh"),
    Elementwise(kBesselI1e, "chlo.bessel_i1e"),
    Elementwise(kConj, "chlo.conj"),
    Elementwise(kCosh, "chlo.cosh"),
    Elementwise(kDigamma, "chlo.digamma"),
    Elementwise(kErf, "chlo.erf"),
    Elementwise(kErfInv, "chlo.erf_inv"),
    Elementwise(kErfc, "chlo.erfc"),
    Elementwise(kIsInf, "chlo.is_inf"),
    Elementwise(kIsNegInf, "chlo.is_neg_inf"),
    Elementwise(kIsPosInf, "chlo.is_pos_inf"),
    Elementwise(kLgamma, "chlo.lgamma"),
    Elementwise(kMulhi, "chlo.mulhi"),
    Elementwise(kNextAfter, "chlo.next_after"),
    Elementwise(kPolygamma, "chlo.polygamma"),
    Elementwise(kSinh, "chlo.sinh"),
    Elementwise(kSquare, "chlo.square"),
    Elementwise(kZeta, "chlo.zeta"),
    {.kind = kConstant, .name = "stablehlo.constant", .rule = ElementwiseRule},
    {.kind = kIota, .name = "stablehlo.iota", .rule = ElementwiseRule},
    {.kind = kEmpty, .name = "tensor.empty", .rule = ElementwiseRule},
    {.kind = kGetDimensionSize, .name = "stablehlo.get_dimension_size", .rule = DimensionSizeRule},
    {.kind = kBitcastConvert, .name = "stablehlo.bitcast_convert", .rule = BitcastConvertRule},
    {.kind = kBroadcastInDim, .name = "stablehlo.broadcast_in_dim", .rule = BroadcastRule},
    {.kind = kConcatenate, .name = "stablehlo.concatenate", .rule = ConcatenateRule},
    {.kind = kPad, .name = "stablehlo.pad", .rule = PadRule},
    {.kind = kReshape, .name = "stablehlo.reshape", .rule = ReshapeRule},
    {.kind = kReverse, .name = "stablehlo.reverse", .rule = ReverseRule},
    {.kind = kSlice, .name = "stablehlo.slice", .rule = SliceRule},
    {.kind = kTranspose, .name = "stablehlo.transpose", .rule = TransposeRule},
    {.kind = kSplice, .name = "shardc.splice", .rule = ConcatenateRule},
    {.kind = kDynamicSlice, .name = "stablehlo.dynamic_slice", .rule = DynamicSliceRule},
    {.kind = kDynamicUpdateSlice,
     .name = "stablehlo.dynamic_update_slice",
     .rule = DynamicUpdateSliceRule},
    {.kind = kGather, .name = "stablehlo.gather", .rule = GatherRule},
    {.kind = kScatter, .name = "stablehlo.scatter", .rule = ScatterRule},
    {.kind = kDotGeneral, .name = "stablehlo.dot_general", .rule = DotGeneralRule},
    {.kind = kRaggedDot, .name = "chlo.ragged_dot", .rule = RaggedDotRule},
    {.kind = kConvolution,
     .name = "stablehlo.convolution",
     .rule = ConvolutionRule,
     .propagation_rule = ConvolutionPropagationRule},
    {.kind = kReduce, .name = "stablehlo.reduce", .rule = ReduceRule},
    {.kind = kReduceWindow, .name = "stablehlo.reduce_window", .rule = ReduceWindowRule},
    {.kind = kSelectAndScatter,
     .name = "stablehlo.select_and_scatter",
     .rule = SelectAndScatterRule},
    {.kind = kMap, .name = "stablehlo.map", .rule = ElementwiseRule},
    {.kind = kSort, .name = "stablehlo.sort", .rule = SortRule},
    {.kind = kTopK, .name = "chlo.top_k", .rule = TopKRule},
    {.kind = kLinalgGeneric, .name = "linalg.generic", .rule = LinalgGenericRule},
    {.kind = kBatchNormGrad, .name = "stablehlo.batch_norm_grad", .rule = BatchNormRule},
    {.kind = kBatchNormInference, .name = "stablehlo.batch_norm_inference", .rule = BatchNormRule},
    {.kind = kBatchNormTraining, .name = "stablehlo.batch_norm_training", .rule = BatchNormRule},
    {.kind = kCholesky, .name = "stablehlo.cholesky", .rule = CholeskyRule},
    {.kind = kFft, .name = "stablehlo.fft", .rule = FftRule},
    {.kind = kTriangularSolve, .name = "stablehlo.triangular_solve", .rule = TriangularSolveRule},
    {.kind = kRng, .name = "stablehlo.rng", .has_effects = true},
    {.kind = kRngBitGenerator, .name = "stablehlo.rng_bit_generator"},
    {.kind = kDynamicBroadcastInDim, .name = "stablehlo.dynamic_broadcast_in_dim"},
    {.kind = kDynamicConv, .name = "stablehlo.dynamic_conv"},
    {.kind = kDynamicGather, .name = "stablehlo.dynamic_gather"},
    {.kind = kDynamicIota, .name = "stablehlo.dynamic_iota"},
    {.kind = kDynamicPad, .name = "stablehlo.dynamic_pad"},
    {.kind = kDynamicReshape, .name = "stablehlo.dynamic_reshape"},
    {.kind = kRealDynamicSlice, .name = "stablehlo.real_dynamic_slice"},
    {.kind = kSetDimensionSize, .name = "stablehlo.set_dimension_size"},
    {.kind = kCall, .name = "func.call"},
    {.kind = kCase, .name = "stablehlo.case"},
    {.kind = kWhile, .name = "stablehlo.while"},
    {.kind = kOptimizationBarrier, .name = "stablehlo.optimization_barrier"},
    {.kind = kAfterAll, .name = "stablehlo.after_all"},
    {.kind = kInfeed, .name = "stablehlo.infeed", .has_effects = true},
    {.kind = kOutfeed, .name = "stablehlo.outfeed", .has_effects = true},
    {.kind = kRecv, .name = "stablehlo.recv", .has_effects = true},
    {.kind = kSend, .name = "stablehlo.send", .has_effects = true},
    {.kind = kCustomCall, .name = "stablehlo.custom_call", .rule = CustomCallRule},
    {.kind = kUnknown, .name = "shardc.unknown", .rule = WrittenRule, .has_effects = true},
    {.kind = kAllGather, .name = "stablehlo.all_gather", .rule = UserCollectiveRule},
    {.kind = kAllReduce, .name = "stablehlo.all_reduce", .rule = UserCollectiveRule},
    {.kind = kAllToAll, .name = "stablehlo.all_to_all", .rule = UserCollectiveRule},
    {.kind = kCollectiveBroadcast,
     .name = "stablehlo.collective_broadcast",
     .rule = UserCollectiveRule},
    {.kind = kCollectivePermute,
     .name = "stablehlo.collective_permute",
     .rule = UserCollectiveRule},
    {.kind = kReduceScatter, .name = "stablehlo.reduce_scatter", .rule = UserCollectiveRule},
    {.kind = kPartitionId, .name = "stablehlo.partition_id"},
    {.kind = kReplicaId, .name = "stablehlo.replica_id"},
    {.kind = kShardingConstraint, .name = "sdy.sharding_constraint", .rule = ElementwiseRule},
    {.kind = kReshard, .name = "sdy.reshard", .rule = ElementwiseRule},
    {.kind = kPropagationBarrier, .name = "sdy.propagation_barrier", .rule = ElementwiseRule},
    {.kind = kShardingGroup, .name = "sdy.sharding_group"},
    {.kind = kManualComputation, .name = "sdy.manual_computation"},
    {.kind = kCollective, .name = "shardc.collective"},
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
