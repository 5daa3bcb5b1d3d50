#include "core/ops/table.h"

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "absl/base/no_destructor.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/callback.h"
#include "core/ops/eval/evals.h"
#include "core/ops/follow_indices.h"
#include "core/ops/local/local_form.h"
#include "core/ops/op_attributes.h"
#include "core/ops/rewrites.h"
#include "core/ops/row.h"
#include "core/ops/rules/rules.h"
#include "core/ops/sizes/stand_ins.h"
#include "core/ops/sizes/static_form.h"
#include "core/ops/types/shapes.h"
#include "core/ops/work/flops.h"
#include "core/ops/work/kernels.h"

namespace shardc {
namespace {

using enum OpKind;
using enum Trait;
using enum RegionScalars;
using namespace rows;  // NOLINT(google-build-using-namespace): it is the language of this table.

constexpr OpRow Elementwise(OpKind kind, std::string_view name, ShapeFunction* shape,
                            RuleFunction* rule, ElementFunction* eval) {
  return OpRow(kind, name, shape, rule).Eval(eval).Is(kElementwise | kFusible);
}

constexpr OpRow Binary(OpKind kind, std::string_view name, ShapeFunction* shape, RuleFunction* rule,
                       ElementFunction* eval) {
  return Elementwise(kind, name, shape, rule, eval).Operands("lhs, rhs");
}

// Each row starts with: kind, name, shape check, factor rule, evaluation. An op has one operand and
// no regions, unless its row names others.
constexpr auto kOps = std::to_array<OpInfo>({
    Elementwise(kAbs, "stablehlo.abs", AbsShape, ElementwiseRule, EvalAbs).Is(kCheap),
    Binary(kAdd, "stablehlo.add", BinaryShape, AdditiveRule, EvalAdd).Is(kCheap),
    Binary(kAnd, "stablehlo.and", BinaryBitsShape, ElementwiseRule, EvalAnd).Is(kCheap),
    Binary(kAtan2, "stablehlo.atan2", BinaryInexactShape, ElementwiseRule, EvalAtan2),
    Elementwise(kCbrt, "stablehlo.cbrt", UnaryInexactShape, ElementwiseRule, EvalCbrt),
    Elementwise(kCeil, "stablehlo.ceil", UnaryFloatShape, ElementwiseRule, EvalCeil),
    Elementwise(kClamp, "stablehlo.clamp", ClampShape, ElementwiseRule, EvalClamp)
        .Operands("min, operand, max")
        .Is(kCheap),
    Binary(kCompare, "stablehlo.compare", CompareShape, ElementwiseRule, EvalCompare)
        .Takes(kCompareAttributes)
        .Is(kCheap),
    Binary(kComplex, "stablehlo.complex", ComplexShape, ElementwiseRule, EvalComplex),
    Elementwise(kConvert, "stablehlo.convert", ConvertShape, ConvertRule, EvalConvert)
        .IdentityIf(KeepsType)
        .Is(kCheap | kRecasts | kDeclaresResults),
    Elementwise(kCosine, "stablehlo.cosine", UnaryInexactShape, ElementwiseRule, EvalCosine),
    Elementwise(kCountLeadingZeros, "stablehlo.count_leading_zeros", UnaryIntegerShape,
                ElementwiseRule, EvalCountLeadingZeros),
    Binary(kDivide, "stablehlo.divide", BinaryNumberShape, ElementwiseRule, EvalDivide),
    Elementwise(kExp2, "stablehlo.exp2", UnaryInexactShape, ElementwiseRule, EvalExp2),
    Elementwise(kExponential, "stablehlo.exponential", UnaryInexactShape, ElementwiseRule,
                EvalExponential),
    Elementwise(kExponentialMinusOne, "stablehlo.exponential_minus_one", UnaryInexactShape,
                ElementwiseRule, EvalExponentialMinusOne),
    Elementwise(kFloor, "stablehlo.floor", UnaryFloatShape, ElementwiseRule, EvalFloor),
    Elementwise(kFma, "stablehlo.fma", TernaryFloatShape, ElementwiseRule, EvalFma)
        .Operands("a, b, c")
        .Is(kCheap),
    Elementwise(kImag, "stablehlo.imag", ComplexPartShape, ElementwiseRule, EvalImag),
    Elementwise(kIsFinite, "stablehlo.is_finite", FloatTestShape, ElementwiseRule, EvalIsFinite),
    Elementwise(kLog, "stablehlo.log", UnaryInexactShape, ElementwiseRule, EvalLog),
    Elementwise(kLog2, "stablehlo.log2", UnaryInexactShape, ElementwiseRule, EvalLog2),
    Elementwise(kLogPlusOne, "stablehlo.log_plus_one", UnaryInexactShape, ElementwiseRule,
                EvalLogPlusOne),
    Elementwise(kLogistic, "stablehlo.logistic", UnaryInexactShape, ElementwiseRule, EvalLogistic),
    Binary(kMaximum, "stablehlo.maximum", BinaryShape, ElementwiseRule, EvalMaximum).Is(kCheap),
    Binary(kMinimum, "stablehlo.minimum", BinaryShape, ElementwiseRule, EvalMinimum).Is(kCheap),
    Binary(kMultiply, "stablehlo.multiply", BinaryShape, MultiplyRule, EvalMultiply).Is(kCheap),
    Elementwise(kNegate, "stablehlo.negate", UnaryNumberShape, AdditiveRule, EvalNegate).Is(kCheap),
    Elementwise(kNot, "stablehlo.not", UnaryBitsShape, ElementwiseRule, EvalNot).Is(kCheap),
    Binary(kOr, "stablehlo.or", BinaryBitsShape, ElementwiseRule, EvalOr).Is(kCheap),
    Elementwise(kPopcnt, "stablehlo.popcnt", UnaryIntegerShape, ElementwiseRule, EvalPopcnt),
    Binary(kPower, "stablehlo.power", BinaryNumberShape, ElementwiseRule, EvalPower),
    Elementwise(kReal, "stablehlo.real", ComplexPartShape, ElementwiseRule, EvalReal),
    Elementwise(kReducePrecision, "stablehlo.reduce_precision", ReducePrecisionShape,
                ElementwiseRule, EvalReducePrecision)
        .Takes(kReducePrecisionAttributes),
    Binary(kRemainder, "stablehlo.remainder", BinaryNumberShape, ElementwiseRule, EvalRemainder),
    Elementwise(kRoundNearestAfz, "stablehlo.round_nearest_afz", UnaryFloatShape, ElementwiseRule,
                EvalRoundNearestAfz),
    Elementwise(kRoundNearestEven, "stablehlo.round_nearest_even", UnaryFloatShape, ElementwiseRule,
                EvalRoundNearestEven),
    Elementwise(kRsqrt, "stablehlo.rsqrt", UnaryInexactShape, ElementwiseRule, EvalRsqrt),
    Elementwise(kSelect, "stablehlo.select", SelectShape, SelectRule, EvalSelect)
        .Operands("pred, on_true, on_false")
        .Is(kCheap),
    Binary(kShiftLeft, "stablehlo.shift_left", BinaryIntegerShape, ElementwiseRule, EvalShiftLeft)
        .Is(kCheap),
    Binary(kShiftRightArithmetic, "stablehlo.shift_right_arithmetic", BinaryIntegerShape,
           ElementwiseRule, EvalShiftRightArithmetic)
        .Is(kCheap),
    Binary(kShiftRightLogical, "stablehlo.shift_right_logical", BinaryIntegerShape, ElementwiseRule,
           EvalShiftRightLogical)
        .Is(kCheap),
    Elementwise(kSign, "stablehlo.sign", SignShape, ElementwiseRule, EvalSign),
    Elementwise(kSine, "stablehlo.sine", UnaryInexactShape, ElementwiseRule, EvalSine),
    Elementwise(kSqrt, "stablehlo.sqrt", UnaryInexactShape, ElementwiseRule, EvalSqrt),
    Binary(kSubtract, "stablehlo.subtract", BinaryNumberShape, AdditiveRule, EvalSubtract)
        .Is(kCheap),
    Elementwise(kTan, "stablehlo.tan", UnaryInexactShape, ElementwiseRule, EvalTan),
    Elementwise(kTanh, "stablehlo.tanh", UnaryInexactShape, ElementwiseRule, EvalTanh),
    Elementwise(kUniformDequantize, "stablehlo.uniform_dequantize", DequantizeShape,
                ElementwiseRule, EvalConvert)
        .Is(kRecasts | kDeclaresResults),
    Elementwise(kUniformQuantize, "stablehlo.uniform_quantize", QuantizeShape, ElementwiseRule,
                EvalConvert)
        .Is(kDeclaresResults),
    Binary(kXor, "stablehlo.xor", BinaryBitsShape, ElementwiseRule, EvalXor).Is(kCheap),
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
    Binary(kMulhi, "chlo.mulhi", BinaryIntegerShape, ElementwiseRule, EvalMulhi),
    Binary(kNextAfter, "chlo.next_after", BinaryFloatShape, ElementwiseRule, EvalNextAfter),
    Binary(kPolygamma, "chlo.polygamma", BinaryFloatShape, ElementwiseRule, EvalPolygamma),
    Elementwise(kSinh, "chlo.sinh", UnaryInexactShape, ElementwiseRule, EvalSinh),
    Elementwise(kSquare, "chlo.square", UnaryNumberShape, ElementwiseRule, EvalSquare).Is(kCheap),
    Binary(kZeta, "chlo.zeta", BinaryFloatShape, ElementwiseRule, EvalZeta),
    OpRow(kConstant, "stablehlo.constant", ConstantShape, ElementwiseRule, EvalConstant)
        .Operands("")
        .Takes(kConstantAttributes)
        .Local(kConstantForm)
        .Is(kFree | kFusible | kCheap | kKeepsConstants | kDeclaresResults),
    OpRow(kIota, "stablehlo.iota", IotaShape, ElementwiseRule, EvalIota)
        .Operands("")
        .Takes(kIotaAttributes)
        .Local(kIotaForm)
        .Is(kFusible | kCheap | kKeepsConstants | kDeclaresResults),
    OpRow(kEmpty, "tensor.empty", EmptyShape, ElementwiseRule, EvalZeros)
        .Operands("dynamic_sizes...")
        .Local(kEmptyForm)
        .Is(kFree | kFusible | kCheap | kKeepsConstants | kAllocates | kDeclaresResults),
    OpRow(kGetDimensionSize, "stablehlo.get_dimension_size", GetDimensionSizeShape,
          DimensionSizeRule, EvalGetDimensionSize)
        .Takes(kDimensionAttributes)
        .Local(kDimensionSizeForm),
    OpRow(kBitcastConvert, "stablehlo.bitcast_convert", BitcastConvertShape, BitcastConvertRule,
          EvalBitcastConvert)
        .Is(kFusible | kCheap | kView | kRecasts | kDeclaresResults),
    OpRow(kBroadcastInDim, "stablehlo.broadcast_in_dim", BroadcastShape, BroadcastRule,
          EvalBroadcastInDim)
        .Takes(kBroadcastAttributes)
        .PropagatesAs(LinkKind::kBroadcast)
        .IdentityIf(KeepsOrder)
        .Is(kFree | kFusible | kCheap | kKeepsConstants | kRecasts | kDeclaresResults),
    OpRow(kConcatenate, "stablehlo.concatenate", ConcatenateShape, ConcatenateRule, EvalConcatenate)
        .Operands("inputs...")
        .Takes(kDimensionAttributes)
        .Rewrite(RewriteConcatenate)
        .Local(kConcatenateForm)
        .Is(kFusible | kCheap),
    OpRow(kPad, "stablehlo.pad", PadShape, PadRule, EvalPad)
        .Operands("operand, padding_value")
        .Takes(kPadAttributes)
        .PropagatesBy(PadPropagationRule)
        .Local(kPadForm)
        .Is(kFusible | kCheap),
    OpRow(kReshape, "stablehlo.reshape", ReshapeShape, ReshapeRule, EvalReshape)
        .PropagatesAs(LinkKind::kRearrangement)
        .IdentityIf(KeepsType)
        .Is(kFree | kFusible | kCheap | kKeepsConstants | kView | kRecasts | kDeclaresResults),
    OpRow(kReverse, "stablehlo.reverse", ReverseShape, ReverseRule, EvalReverse)
        .Takes(kReverseAttributes)
        .Local(kReverseForm)
        .Is(kFusible | kCheap),
    OpRow(kSlice, "stablehlo.slice", SliceShape, SliceRule, EvalSlice)
        .Takes(kSliceAttributes)
        .IdentityIf(TakesAll)
        .Local(kSliceForm)
        .Is(kFree | kFusible | kCheap | kPicksElements | kKeepsConstants | kRecasts),
    OpRow(kTranspose, "stablehlo.transpose", TransposeShape, TransposeRule, EvalTranspose)
        .Takes(kTransposeAttributes)
        .PropagatesAs(LinkKind::kRearrangement)
        .Is(kFree | kFusible | kCheap | kView | kRecasts),
    OpRow(kSplice, "shardc.splice", SpliceShape, ConcatenateRule, EvalSplice)
        .Operands("inputs...")
        .Local(kConcatenateForm),
    OpRow(kDynamicSlice, "stablehlo.dynamic_slice", DynamicSliceShape, DynamicSliceRule,
          EvalDynamicSlice)
        .Operands("operand, start_indices...")
        .Takes(kDynamicSliceAttributes)
        .PropagatesAs(LinkKind::kDynamicSlicing)
        .Rewrite(RewriteDynamicSlice)
        .Local(kDynamicSliceForm)
        .Is(kFusible | kCheap | kPicksElements | kRecasts),
    OpRow(kDynamicUpdateSlice, "stablehlo.dynamic_update_slice", DynamicUpdateSliceShape,
          DynamicUpdateSliceRule, EvalDynamicUpdateSlice)
        .Operands("operand, update, start_indices...")
        .PropagatesAs(LinkKind::kDynamicSlicing)
        .Rewrite(RewriteUpdate)
        .PropagatesBy(DynamicUpdateSlicePropagationRule)
        .Local(kDynamicUpdateSliceForm)
        .Is(kEndsFusion | kUpdates),
    OpRow(kGather, "stablehlo.gather", GatherShape, GatherRule, EvalGather)
        .Operands("operand, start_indices")
        .Takes(kGatherAttributes)
        .Rewrite(RewriteGather)
        .Local(kGatherForm)
        .Is(kFusible | kPicksElements),
    OpRow(kScatter, "stablehlo.scatter", ScatterShape, ScatterRule, EvalScatter)
        .Operands("inputs..., scatter_indices, updates...")
        .Regions("update_computation")
        .Takes(kScatterAttributes)
        .Scalars(kOfInputs)
        .Rewrite(RewriteScatterOrFollowIndices)
        .PropagatesBy(ScatterPropagationRule)
        .Local(kScatterForm)
        .Is(kEndsFusion | kUpdates),
    OpRow(kDotGeneral, "stablehlo.dot_general", DotGeneralShape, DotGeneralRule, EvalDotGeneral)
        .Operands("lhs, rhs")
        .Takes(kDotGeneralAttributes)
        .Terms(DotTerms)
        .Rewrite(RewriteInnerProduct)
        .Flops(DotFlops)
        .Is(kContraction),
    OpRow(kRaggedDot, "chlo.ragged_dot", RaggedDotShape, RaggedDotRule, EvalRaggedDot)
        .Operands("lhs, rhs, group_sizes")
        .Takes(kRaggedDotAttributes)
        .Terms(DotTerms)
        .PropagatesBy(RaggedDotPropagationRule)
        .Local(kRaggedDotForm)
        .Flops(RaggedDotFlops)
        .Is(kContraction),
    OpRow(kConvolution, "stablehlo.convolution", ConvolutionShape, ConvolutionRule, EvalConvolution)
        .Operands("lhs, rhs")
        .Takes(kConvolutionAttributes)
        .Terms(ConvolutionTerms)
        .PropagatesBy(ConvolutionPropagationRule)
        .Local(kConvolutionForm)
        .Flops(ConvolutionFlops)
        .Is(kContraction),
    OpRow(kReduce, "stablehlo.reduce", ReduceShape, ReduceRule, EvalReduce)
        .Operands("inputs..., init_values...")
        .Regions("body")
        .Takes(kReduceAttributes)
        .Scalars(kOfInitialValues)
        .Local(kReduceForm)
        .Is(kEndsFusion | kReduction),
    OpRow(kReduceWindow, "stablehlo.reduce_window", ReduceWindowShape, ReduceWindowRule,
          EvalReduceWindow)
        .Operands("inputs..., init_values...")
        .Regions("body")
        .Takes(kReduceWindowAttributes)
        .Scalars(kOfInitialValues)
        .Terms(WindowTerms)
        .Local(kReduceWindowForm),
    OpRow(kSelectAndScatter, "stablehlo.select_and_scatter", SelectAndScatterShape,
          SelectAndScatterRule, EvalSelectAndScatter)
        .Operands("operand, source, init_value")
        .Regions("select, scatter")
        .Takes(kSelectAndScatterAttributes)
        .Scalars(kOfFirstOperand)
        .PropagatesBy(SelectAndScatterPropagationRule)
        .Local(kSelectAndScatterForm),
    OpRow(kMap, "stablehlo.map", MapShape, ElementwiseRule, EvalMap)
        .Operands("inputs...")
        .Regions("computation")
        .Takes(kReduceAttributes)
        .Scalars(kOneOfEachOperand),
    OpRow(kSort, "stablehlo.sort", SortShape, SortRule, EvalSort)
        .Operands("inputs...")
        .Regions("comparator")
        .Takes(kSortAttributes)
        .Scalars(kTwoOfEachOperand)
        .Flops(SortFlops),
    OpRow(kTopK, "chlo.top_k", TopKShape, TopKRule, EvalTopK)
        .Takes(kTopKAttributes)
        .Local(kTopKForm),
    OpRow(kLinalgGeneric, "linalg.generic", LinalgGenericShape, LinalgGenericRule,
          EvalLinalgGeneric)
        .Operands("inputs..., outputs...")
        .Regions("body")
        .Scalars(kOneOfEachOperand)
        .Flops(LinalgGenericFlops)
        .Is(kContraction),
    OpRow(kBatchNormGrad, "stablehlo.batch_norm_grad", BatchNormGradShape, BatchNormRule,
          EvalBatchNormGrad)
        .Operands("operand, scale, mean, variance, grad_output")
        .Takes(kBatchNormAttributes),
    OpRow(kBatchNormInference, "stablehlo.batch_norm_inference", BatchNormInferenceShape,
          BatchNormRule, EvalBatchNormInference)
        .Operands("operand, scale, offset, mean, variance")
        .Takes(kBatchNormAttributes),
    OpRow(kBatchNormTraining, "stablehlo.batch_norm_training", BatchNormTrainingShape,
          BatchNormRule, EvalBatchNormTraining)
        .Operands("operand, scale, offset")
        .Takes(kBatchNormAttributes),
    OpRow(kCholesky, "stablehlo.cholesky", CholeskyShape, MatrixRoutineRule, EvalCholesky)
        .Takes(kCholeskyAttributes)
        .Flops(CholeskyFlops),
    OpRow(kFft, "stablehlo.fft", FftShape, FftRule, EvalFft)
        .Takes(kFftAttributes)
        .Rewrite(RewriteFft)
        .Flops(FftFlops),
    OpRow(kTriangularSolve, "stablehlo.triangular_solve", TriangularSolveShape, TriangularSolveRule,
          EvalTriangularSolve)
        .Operands("a, b")
        .Takes(kTriangularSolveAttributes)
        .Flops(TriangularSolveFlops)
        .PropagatesBy(TriangularSolvePropagationRule),
    OpRow(kRng, "stablehlo.rng", RngShape)
        .Operands("a, b, shape")
        .Takes(kRngAttributes)
        .Is(kEffects | kRandom | kDeclaresResults),
    OpRow(kRngBitGenerator, "stablehlo.rng_bit_generator", RngBitGeneratorShape, nullptr,
          EvalRngBitGenerator)
        .Operands("initial_state")
        .Takes(kRngBitGeneratorAttributes)
        .Is(kDeclaresResults),
    OpRow(kDynamicBroadcastInDim, "stablehlo.dynamic_broadcast_in_dim", DynamicBroadcastShape)
        .Operands("operand, output_dimensions")
        .Takes(kBroadcastAttributes)
        .Local(kSizedForm)
        .Is(kDeclaresResults),
    OpRow(kDynamicConv, "stablehlo.dynamic_conv", DynamicConvShape)
        .Operands("lhs, rhs, padding")
        .Takes(kDynamicConvAttributes)
        .Local(kSizedForm)
        .Flops(ConvolutionFlops)
        .Is(kContraction),
    OpRow(kDynamicGather, "stablehlo.dynamic_gather", DynamicGatherShape)
        .Operands("operand, start_indices, slice_sizes")
        .Takes(kDynamicGatherAttributes)
        .Local(kSizedForm),
    OpRow(kDynamicIota, "stablehlo.dynamic_iota", DynamicIotaShape)
        .Operands("output_shape")
        .Takes(kIotaAttributes)
        .Local(kSizedForm)
        .Is(kDeclaresResults),
    OpRow(kDynamicPad, "stablehlo.dynamic_pad", DynamicPadShape)
        .Operands("operand, padding_value, edge_padding_low, edge_padding_high, interior_padding")
        .Local(kSizedForm),
    OpRow(kDynamicReshape, "stablehlo.dynamic_reshape", DynamicReshapeShape)
        .Operands("operand, output_shape")
        .Local(kSizedForm)
        .Is(kDeclaresResults),
    OpRow(kRealDynamicSlice, "stablehlo.real_dynamic_slice", RealDynamicSliceShape)
        .Operands("operand, start_indices, limit_indices, strides")
        .Local(kSizedForm),
    OpRow(kSetDimensionSize, "stablehlo.set_dimension_size", SetDimensionSizeShape)
        .Operands("operand, size")
        .Takes(kDimensionAttributes),
    OpRow(kCall, "func.call", CallShape).Operands("operands...").Regions("callee"),
    OpRow(kCase, "stablehlo.case", CaseShape)
        .Operands("index")
        .Regions("branches...")
        .Is(kPartitionedRegions | kLanes),
    OpRow(kWhile, "stablehlo.while", WhileShape)
        .Operands("operands...")
        .Regions("cond, body")
        .Takes(kWhileAttributes)
        .Is(kPartitionedRegions | kLanes),
    OpRow(kOptimizationBarrier, "stablehlo.optimization_barrier", BarrierShape)
        .Operands("operands...")
        .Is(kFree | kLanes | kPassesOn),
    OpRow(kAfterAll, "stablehlo.after_all", AfterAllShape, nullptr, EvalZeros)
        .Operands("tokens..."),
    OpRow(kInfeed, "stablehlo.infeed", InfeedShape)
        .Operands("token")
        .Is(kEffects | kDeclaresResults),
    OpRow(kOutfeed, "stablehlo.outfeed", OutfeedShape).Operands("inputs..., token").Is(kEffects),
    OpRow(kRecv, "stablehlo.recv", RecvShape)
        .Operands("token")
        .Takes(kSendRecvAttributes)
        .Is(kEffects | kDeclaresResults),
    OpRow(kSend, "stablehlo.send", SendShape)
        .Operands("inputs..., token")
        .Takes(kSendRecvAttributes)
        .Is(kEffects),
    OpRow(kCustomCall, "stablehlo.custom_call", CustomCallShape, WrittenRule, EvalUnknownTarget)
        .Operands("inputs...")
        .Regions("called_computations...")
        .Takes(kCustomCallAttributes)
        .Flops(UnknownFlops)
        .Local(kOpaqueForm)
        .Is(kOpaque | kDeclaresResults),
    OpRow(kUnknown, "shardc.unknown", UnknownShape, WrittenRule)
        .Operands("inputs...")
        .Regions("regions...")
        .Flops(UnknownFlops)
        .Local(kOpaqueForm)
        .Is(kEffects | kOpaque | kDeclaresResults),
    OpRow(kAllGather, "stablehlo.all_gather", AllGatherShape, UserCollectiveRule)
        .Operands("operands...")
        .Takes(kAllGatherAttributes)
        .Is(kCommunicates),
    OpRow(kAllReduce, "stablehlo.all_reduce", AllReduceShape, UserCollectiveRule)
        .Operands("operands...")
        .Regions("computation")
        .Takes(kAllReduceAttributes)
        .Scalars(kOfFirstOperand)
        .Is(kCommunicates),
    OpRow(kAllToAll, "stablehlo.all_to_all", AllToAllShape, UserCollectiveRule)
        .Operands("operands...")
        .Takes(kAllToAllAttributes)
        .Is(kCommunicates),
    OpRow(kCollectiveBroadcast, "stablehlo.collective_broadcast", CollectiveBroadcastShape,
          UserCollectiveRule)
        .Operands("operands...")
        .Takes(kCollectiveBroadcastAttributes)
        .Is(kCommunicates),
    OpRow(kCollectivePermute, "stablehlo.collective_permute", CollectivePermuteShape,
          UserCollectiveRule)
        .Takes(kCollectivePermuteAttributes)
        .Is(kCommunicates),
    OpRow(kCollectiveReduce, "stablehlo.collective_reduce", CollectiveReduceShape,
          UserCollectiveRule)
        .Operands("operands...")
        .Regions("computation")
        .Takes(kCollectiveReduceAttributes)
        .Scalars(kOfFirstOperand)
        .Is(kCommunicates),
    OpRow(kRaggedAllToAll, "mhlo.ragged_all_to_all", RaggedAllToAllShape, RaggedAllToAllRule)
        .Operands("operand, output, input_offsets, send_sizes, output_offsets, recv_sizes")
        .Takes(kRaggedAllToAllAttributes)
        .Is(kCommunicates),
    OpRow(kReduceScatter, "stablehlo.reduce_scatter", ReduceScatterShape, UserCollectiveRule)
        .Regions("computation")
        .Takes(kReduceScatterAttributes)
        .Scalars(kOfFirstOperand)
        .Is(kCommunicates),
    OpRow(kPartitionId, "stablehlo.partition_id", DeviceIdShape)
        .Operands("")
        .Is(kFusible | kCheap | kDeviceId),
    OpRow(kReplicaId, "stablehlo.replica_id", DeviceIdShape)
        .Operands("")
        .Is(kFusible | kCheap | kDeviceId),
    OpRow(kShardingConstraint, "sdy.sharding_constraint", AnnotationShape, ElementwiseRule)
        .PropagatesAs(LinkKind::kConstraint)
        .IdentityIf(KeepsType)
        .Is(kFusible | kCheap | kPassesOn | kSetsLayout),
    OpRow(kReshard, "sdy.reshard", AnnotationShape, ElementwiseRule)
        .PropagatesAs(LinkKind::kInert)
        .IdentityIf(KeepsType)
        .Is(kKeepsConstants | kPassesOn | kSetsLayout),
    OpRow(kPropagationBarrier, "sdy.propagation_barrier", PropagationBarrierShape, ElementwiseRule)
        .Takes(kPropagationBarrierAttributes)
        .PropagatesAs(LinkKind::kBarrier)
        .IdentityIf(KeepsType)
        .Is(kKeepsConstants | kPassesOn),
    OpRow(kShardingGroup, "sdy.sharding_group", ShardingGroupShape)
        .Takes(kShardingGroupAttributes)
        .PropagatesAs(LinkKind::kInert)
        .Is(kPassesOn),
    OpRow(kManualComputation, "sdy.manual_computation", ManualComputationShape)
        .Operands("operands...")
        .Regions("body")
        .Is(kPartitionedRegions),
    OpRow(kCollective, "shardc.collective", CollectiveShape).Operands("operands...").Is(kCheap),
});

constexpr bool HasOneRowPerKind() {
  for (size_t i = 0; i < kOps.size(); ++i) {
    if (kOps[i].kind != static_cast<OpKind>(i)) return false;
  }
  return kOps.size() == kOpKindCount;
}
static_assert(HasOneRowPerKind(), "kOps must follow the order of OpKind");

}  // namespace

constinit const OpInfo* const kRowsByKind = kOps.data();

const OpInfo& InfoOfCustomCall(const OpView& op) {
  const OpInfo* target = rows::FindTarget(op.attributes().Text(attr::kCallTargetName));
  return target == nullptr ? Info(kCustomCall) : *target;
}

bool HasEffects(const OpView& op) {
  return Has(op, kEffects) ||
         (op.kind() == kCustomCall && op.attributes().Flag(attr::kHasSideEffect));
}

std::optional<FactorRule> RuleOf(const OpView& op) {
  if (op.attributes().Has(kOnlyDevice)) return std::nullopt;
  if (op.attributes().Has(kStandIns)) return RuleByStandIns(op, RuleOf);
  // A rule of its target would take a size operand for a tensor.
  if (SizeOperandsOf(op).has_value()) return std::nullopt;
  const OpInfo& info = Info(op);
  if (IsPartitionedByCallback(op)) return WrittenPropagationRule(op);
  if (info.Has(kOpaque) && op.attributes().Has(kWrittenRule)) return WrittenRule(op);
  return info.rule == nullptr ? std::nullopt : info.rule(op);
}

std::optional<int> ScalarSource(OpKind kind, int operand_count, int index) {
  const int inputs = operand_count / 2;  // Where half of the operands, rounded down, are inputs.
  int operand = operand_count;
  switch (Info(kind).scalars) {
    case kNoScalars:
      break;
    case kOfInitialValues:
      if (inputs > 0) operand = inputs + index % inputs;
      break;
    case kOfInputs:
      if (inputs > 0) operand = index % inputs;
      break;
    case kTwoOfEachOperand:
      operand = index / 2;
      break;
    case kOneOfEachOperand:
      operand = index;
      break;
    case kOfFirstOperand:
      operand = 0;
      break;
  }
  return operand < operand_count ? std::optional(operand) : std::nullopt;
}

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
  return op.kind() == kUnknown ? op.attributes().Text(attr::kOpName) : Info(op.kind()).name;
}

std::string OpTitle(const OpView& op) {
  if (op.kind() != kCustomCall) return absl::StrCat("`", OpName(op), "`");
  if (const std::string_view name = KernelName(op); !name.empty()) {
    return absl::StrCat("the kernel `", name, "`");
  }
  return absl::StrCat("the custom call `", op.attributes().Text(attr::kCallTargetName), "`");
}

}  // namespace shardc
