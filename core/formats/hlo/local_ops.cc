#include "core/formats/hlo/local_ops.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/status_macros.h"
#include "core/formats/hlo/values.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/inlined_calls.h"
#include "core/ops/table.h"

namespace shardc::hlo {
namespace {

using enum OpKind;

struct Named {
  std::string_view name;
  OpKind kind;
};
// All other opcodes are named as in StableHLO or CHLO, and have no flops.
constexpr auto kOpcodes = std::to_array<Named>({
    {"after-all", kEmpty},
    {"bitcast", kReshape},
    {"broadcast", kBroadcastInDim},
    {"cholesky", kCholesky},
    {"convolution", kConvolution},
    {"copy", kConvert},
    {"dot", kDotGeneral},
    {"fft", kFft},
    {"ragged-dot", kRaggedDot},
    {"rng-get-and-update-state", kRng},
    {"scaled-dot", kDotGeneral},
    {"sort", kSort},
    {"stochastic-convert", kConvert},
    {"topk", kTopK},
    {"triangular-solve", kTriangularSolve},
});

// The calls that XLA's back ends put in the place of ops, by how their targets start.
constexpr auto kLibraryCalls = std::to_array<Named>({
    {"__cublas$gemm", kDotGeneral},
    {"__cublas$lt$matmul", kDotGeneral},
    {"__cublas$triangularSolve", kTriangularSolve},
    {"__cub$DeviceRadixSort", kSort},
    {"xla.gpu.ext.cub_sort", kSort},
    {"__cudnn$conv", kConvolution},
    {"__cudnn$norm", kConvert},
    {"__cusolver$cholesky", kCholesky},
    {"TopK", kTopK},
    {"__gpu$TopK", kTopK},
    {"ConcatBitcast", kConcatenate},
    {"AssumeGatherIndicesInBound", kConvert},
    {"GatherScatterIndicesBitpacked", kConvert},
    {"PadToStatic", kConvert},
    {"SliceToDynamic", kConvert},
});

int FewestOperands(OpKind kind) {
  if (Info(kind).Has(Trait::kContraction | Trait::kUpdates)) return 2;
  const bool is_source = kind == kConstant || kind == kIota || kind == kEmpty || kind == kRng ||
                         kind == kPartitionId || kind == kReplicaId || kind == kUnknown;
  return is_source ? 0 : 1;
}

// Sets the dimensions that `text` lists, which must be those of `type`.
absl::Status SetDims(IntsKey name, std::string_view text, const Type& type, LocalOp& op) {
  const Dims dims = NumbersIn(text);
  if (std::ssize(dims) > type.rank() || (!dims.empty() && std::ranges::max(dims) >= type.rank())) {
    return Damaged(absl::StrCat(FormatType(type), " has no dimensions ", Quoted(text)));
  }
  op.attributes.SetInts(name, dims);
  return absl::OkStatus();
}

// A call of cuBLAS has them in its configuration, under longer names.
absl::Status DescribeProduct(const Call& call, const Type& lhs, const Type& rhs, LocalOp& op) {
  const auto set = [&](IntsKey name, std::string_view stem, const Type& type) {
    const std::string_view text =
        op.computed.valid()
            ? EntryOf(call.instruction["backend_config"], absl::StrCat(stem, "_dimensions"))
            : call.instruction[absl::StrCat(stem, "_dims")];
    return SetDims(name, text, type, op);
  };
  RETURN_IF_ERROR(set(attr::kLhsContractingDimensions, "lhs_contracting", lhs));
  RETURN_IF_ERROR(set(attr::kRhsContractingDimensions, "rhs_contracting", rhs));
  RETURN_IF_ERROR(set(attr::kLhsBatchingDimensions, "lhs_batch", lhs));
  RETURN_IF_ERROR(set(attr::kRhsBatchingDimensions, "rhs_batch", rhs));
  const DimSpan left = op.attributes.Ints(attr::kLhsContractingDimensions);
  const DimSpan right = op.attributes.Ints(attr::kRhsContractingDimensions);
  const auto same_size = [&](int64_t l, int64_t r) { return lhs.dims[l] == rhs.dims[r]; };
  if (!std::ranges::equal(left, right, same_size) || (op.computed.valid() && left.empty())) {
    return Damaged("the product's operands do not agree in the dimensions that it contracts");
  }
  if (op.kind != kRaggedDot) return absl::OkStatus();
  RETURN_IF_ERROR(set(attr::kLhsRaggedDimensions, "lhs_ragged", lhs));
  if (!op.attributes.Has(attr::kLhsRaggedDimensions)) return Damaged("no dimension is ragged");
  return set(attr::kRhsGroupDimensions, "rhs_group", rhs);
}

// A TPU runs every product as a convolution. A batch dimension, or a free one of the right operand,
// then becomes a window that meets just one element of the input at each position.
bool MeetsOneElement(std::string_view window, size_t index, int64_t input_size) {
  const auto part = [&](std::string_view name, size_t per_dimension, int64_t fallback) {
    const Dims numbers = NumbersIn(EntryOf(window, name));
    return index * per_dimension < numbers.size() ? numbers[index * per_dimension] : fallback;
  };
  const int64_t size = part("size", 1, 1);
  const int64_t padding = part("pad", 2, 0);
  const int64_t dilation = part("lhs_dilate", 1, 1);
  const bool spans_padding = padding == size - 1 && part("rhs_reversal", 1, 0) == 1;
  if (input_size == 1) return spans_padding;
  return input_size == size && (spans_padding ? dilation == size - 1 && part("stride", 1, 1) == size
                                              : dilation == size && padding == 0);
}

// Sets the dimensions of the second operand that each element of the result is a sum over.
absl::Status DescribeConvolution(const Call& call, const Program& program, LocalOp& op) {
  const std::vector<std::string_view> labels =
      absl::StrSplit(call.instruction["dim_labels"], absl::ByAnyChar("_->"), absl::SkipEmpty());
  const Type& lhs = program.type(call.operands[0]);
  const Type& rhs = program.type(call.operands[1]);
  // cuDNN's two backward calls have the labels of the forward one, and its work.
  const std::string_view target = TargetOf(call.instruction);
  const bool of_filter = absl::StrContains(target, "BackwardFilter");
  if (absl::StrContains(target, "BackwardInput"))
    op.computed = program.value(call.operands[0]).type;
  const auto has_rank = [&](std::string_view text) { return std::ssize(text) == rhs.rank(); };
  const bool fits =
      labels.size() == 3 && lhs.rank() == rhs.rank() && std::ranges::all_of(labels, has_rank);
  const std::string_view summed = !fits ? "" : labels[of_filter ? 2 : 1];
  const size_t features = summed.find(of_filter ? 'b' : 'i');
  if (features == std::string_view::npos) return Damaged("`dim_labels` do not fit the operands");
  Dims spatial;
  for (int d = 0; d < rhs.rank(); ++d) {
    const size_t input = labels[0].find(summed[d]);
    if (!absl::ascii_isdigit(summed[d]) || input == std::string_view::npos) continue;
    if (op.computed.valid() ||
        !MeetsOneElement(call.instruction["window"], summed[d] - '0', lhs.dims[input])) {
      spatial.push_back(d);
    }
  }
  op.attributes.SetInts(attr::kKernelSpatialDimensions, spatial)
      .SetInt(attr::kKernelInputFeatureDimension, static_cast<int64_t>(features));
  return absl::OkStatus();
}

absl::Status Describe(const Call& call, const Program& program, LocalOp& op) {
  const Instruction& instruction = call.instruction;
  if (std::ssize(call.operands) < FewestOperands(op.kind) ||
      (call.results.empty() && op.kind != kUnknown) ||
      (call.results.size() > 1 && Info(op.kind).Has(Trait::kView | Trait::kPicksElements))) {
    return Damaged(
        absl::StrCat(Quoted(call.opcode), " has not the operands and results that it needs"));
  }
  const auto type = [&](int i) -> const Type& { return program.type(call.operands[i]); };
  if (op.kind == kConvolution) return DescribeConvolution(call, program, op);
  if (Info(op.kind).Has(Trait::kContraction)) return DescribeProduct(call, type(0), type(1), op);
  if (op.kind == kSort) return SetDims(attr::kDimension, instruction["dimensions"], type(0), op);
  if (op.kind == kFft)
    op.attributes.SetInts(attr::kFftLength, NumbersIn(instruction["fft_length"]));
  // These two are for the counters of loops.
  if (op.kind == kCompare) {
    op.attributes.SetText(attr::kComparisonDirection, AttributeKind::kWord,
                          instruction["direction"]);
  } else if (op.kind == kConstant && program.tables()[call.results[0].type].rank() == 0) {
    op.attributes.SetText(attr::kValue, AttributeKind::kRaw, instruction.literal);
  }
  return absl::OkStatus();
}

}  // namespace

std::string_view TargetOf(const Instruction& instruction) {
  return absl::StripSuffix(absl::StripPrefix(instruction["custom_call_target"], "\""), "\"");
}

OpKind LocalOps::KindOf(std::string_view opcode) {
  const auto [entry, is_new] = kinds_.try_emplace(opcode, kUnknown);
  if (!is_new) return entry->second;
  if (const auto* row = std::ranges::find(kOpcodes, opcode, &Named::name); row != kOpcodes.end()) {
    return entry->second = row->kind;
  }
  const std::string name = absl::StrReplaceAll(opcode, {{"-", "_"}});
  for (const std::string_view dialect : {"stablehlo.", "chlo."}) {
    const OpInfo& row = Info(OpKindNamed(absl::StrCat(dialect, name)).value_or(kUnknown));
    if (row.flops == nullptr && !row.Has(Trait::kCommunicates | Trait::kLanes | Trait::kOpaque)) {
      return entry->second = row.kind;
    }
  }
  return kUnknown;
}

absl::StatusOr<LocalOp> LocalOps::OfCustomCall(const Call& call) const {
  const std::string_view target = TargetOf(call.instruction);
  if (target.empty()) return Damaged("the custom call has no target");
  const auto* library = std::ranges::find_if(
      kLibraryCalls, [&](const Named& row) { return target.starts_with(row.name); });
  if (library != kLibraryCalls.end() && !call.results.empty()) {
    LocalOp op = {.kind = library->kind, .computed = call.results[0].type};
    RETURN_IF_ERROR(Describe(call, program_, op));
    return op;
  }
  LocalOp op = {.kind = kCustomCall};
  op.attributes.SetText(attr::kCallTargetName, AttributeKind::kString, target);
  const auto keep = [&](TextKey name, std::string_view field) {
    const std::string_view text = call.instruction[field];
    if (!text.empty()) op.attributes.SetText(name, AttributeKind::kString, text);
  };
  keep(attr::kBackendConfig, "backend_config");
  keep(kFrontendAttributes, "frontend_attributes");
  // XLA keeps the name of a Pallas kernel for TPUs only as the scope around its call.
  std::string_view scope = EntryOf(call.instruction["metadata"], "op_name");
  if (target == "tpu_custom_call" && absl::ConsumeSuffix(&scope, "/pallas_call")) {
    op.attributes.SetText(attr::kKernelName, AttributeKind::kString,
                          scope.substr(scope.rfind('/') + 1));
  }
  return op;
}

absl::StatusOr<LocalOp> LocalOps::Of(const Call& call) {
  if (call.opcode == "custom-call") return OfCustomCall(call);
  LocalOp op = {.kind = KindOf(call.opcode)};
  if (op.kind == kUnknown)
    op.attributes.SetText(attr::kOpName, AttributeKind::kString, call.opcode);
  RETURN_IF_ERROR(Describe(call, program_, op));
  return op;
}

}  // namespace shardc::hlo
