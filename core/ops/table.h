// The op table: one row holds all that the stages know of an op or of a custom-call target.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "core/base/figure.h"
#include "core/ir/op_kind.h"
#include "core/ir/program.h"
#include "core/ops/attribute_syntax.h"
#include "core/ops/link_kind.h"
#include "core/ops/rule.h"

namespace shardc {

class ShapeCheck;  // See core/ops/types/shape_check.h.
using ShapeFunction = bool(ShapeCheck& op);
class Evaluation;  // See core/ops/eval/evaluation.h.
using EvalFunction = absl::Status(Evaluation& op);
struct Element;  // See core/ops/eval/element.h.
class Scalar;
using ElementFunction = Scalar(const Element& op);
struct LocalForm;    // See core/ops/local/local_form.h.
struct RewriteSite;  // See core/ops/rewrites.h.
using RewriteFunction = std::optional<ValueId>(const RewriteSite& site, const OpView& op);

// These take an op that passed Validate(). The first gives nothing if this op has no rule.
using RuleFunction = std::optional<FactorRule>(const OpView& op);
using FlopsFunction = Figure(const OpView& op);
using TermsFunction = int64_t(const OpView& op);
using OpPredicate = bool(const OpView& op);

// What stages ask of an op in place of its kind.
enum class Trait : uint32_t {
  kNone = 0,
  // Each element of the result follows from the same element of each operand.
  kElementwise = 1 << 0,
  // It must run although nothing uses its results, and as often as it is written.
  kEffects = 1 << 1,
  // It exchanges data with other devices.
  kCommunicates = 1 << 2,
  // A custom call or an unknown op. The program may give its rule and its flops.
  kOpaque = 1 << 3,
  // A callback inside XLA partitions it, so its rule only guides propagation.
  kPartitionedByCallback = 1 << 4,
  // Its regions hold whole tensors, and are partitioned. Those of other ops work on scalars.
  kPartitionedRegions = 1 << 5,
  // Each result has operands of its own, as a loop's carries and a barrier's values do.
  kLanes = 1 << 6,
  // Propagation takes its result for a constant if all its operands are.
  kKeepsConstants = 1 << 7,

  // It only names or rearranges a tensor, so it computes no elements.
  kFree = 1 << 8,
  // It sums products. Its work is its flops, and not its elements.
  kContraction = 1 << 9,
  // Its work includes every element of its first operand.
  kReduction = 1 << 10,
  // Each element of the result can be computed by itself, inside the kernel that needs it.
  kFusible = 1 << 11,
  // A fusible op that each of several kernels may compute again.
  kCheap = 1 << 12,
  // It reads only about as many elements of its first operand as it gives.
  kPicksElements = 1 << 13,
  // Fusible ops can be computed inside it, although its own result is stored.
  kEndsFusion = 1 << 14,

  // Its result can be its operand's buffer, seen another way.
  kView = 1 << 15,
  // It changes a part of its first operand in place.
  kUpdates = 1 << 16,
  // Its result has memory, but no defined content.
  kAllocates = 1 << 17,
  // It moves its operand to a kind of memory.
  kPlaces = 1 << 18,

  // It calls the host, which can see how often and on which devices it runs.
  kCallsHost = 1 << 19,
  // It means something only to XLA's partitioner, so the export has it outside the manual region.
  kOutsideManual = 1 << 20,

  // Its results, if it has any, are its operands.
  kPassesOn = 1 << 21,
  // Its result must lie as its annotation says, however its operand lies.
  kSetsLayout = 1 << 22,
  // Its result only casts, rearranges or slices its first operand.
  kRecasts = 1 << 23,
  // Its result says which device runs it.
  kDeviceId = 1 << 24,
  // Its result is random, so devices that need the same must exchange it.
  kRandom = 1 << 25,
  // The types of its results do not follow from its operands and attributes.
  kDeclaresResults = 1 << 26,
};
constexpr Trait operator|(Trait a, Trait b) {
  return static_cast<Trait>(static_cast<uint32_t>(a) | static_cast<uint32_t>(b));
}

// Whose scalars the arguments of an op's regions are.
enum class RegionScalars : uint8_t {
  kNoScalars,
  kOfInitialValues,  // The second half of its operands, twice over.
  kOfInputs,         // The first half, twice over.
  kTwoOfEachOperand,
  kOneOfEachOperand,
  kOfFirstOperand,
};

struct OpInfo {
  // Whether it has any of these.
  constexpr bool Has(Trait any) const {
    return (static_cast<uint32_t>(traits) & static_cast<uint32_t>(any)) != 0;
  }

  OpKind kind = OpKind::kUnknown;
  std::string_view name;  // With its dialect, as in "stablehlo.add", or else a call target.
  ShapeFunction* shape = nullptr;
  RuleFunction* rule = nullptr;
  // How to run it: on tensors, or on each element by itself. An op with neither is run by the
  // interpreter, as control flow and collectives are, or has no defined result.
  EvalFunction* eval = nullptr;
  ElementFunction* eval_element = nullptr;
  // Only where Shardy propagates by a rule that does not say how the op can be split.
  RuleFunction* propagation_rule = nullptr;
  FlopsFunction* flops = nullptr;    // Null if it has none.
  const LocalForm* local = nullptr;  // Null if a device runs the op itself on its tiles.
  // What they are called, in order, as in "inputs..., indices". Dots stand for a run of them.
  std::string_view operands = "operand";
  std::string_view regions = "";
  // Those that are decoded. All others are kept as AttributeKind::kRaw.
  absl::Span<const AttributeSyntax> attributes = {};
  // The terms that `eval` combines for each element, if its operands' sizes do not bound them.
  TermsFunction* terms = nullptr;
  // Whether this one gives its operand unchanged. Null if none does.
  OpPredicate* is_identity = nullptr;
  RewriteFunction* rewrite = nullptr;
  Trait traits = Trait::kNone;
  RegionScalars scalars = RegionScalars::kNoScalars;
  LinkKind link = LinkKind::kGeneral;  // A general op whose rule is elementwise counts as that.
};

extern const OpInfo* const kRowsByKind;
const OpInfo& InfoOfCustomCall(const OpView& op);

inline const OpInfo& Info(OpKind kind) { return kRowsByKind[static_cast<int>(kind)]; }
// The row of its kind, or of its target if it is a custom call to one that is known.
inline const OpInfo& Info(const OpView& op) {
  return op.kind() == OpKind::kCustomCall ? InfoOfCustomCall(op) : Info(op.kind());
}
inline bool Has(const OpView& op, Trait any) { return Info(op).Has(any); }

// Whether its row or its attributes give it effects. Does not look into its regions.
bool HasEffects(const OpView& op);
// Its rule for partitioning, before element types restrict it: see RuleSet.
std::optional<FactorRule> RuleOf(const OpView& op);

// The operand whose scalars argument `index` of the op's regions takes, if it is such an op.
std::optional<int> ScalarSource(OpKind kind, int operand_count, int index);

// By its name with its dialect.
std::optional<OpKind> OpKindNamed(std::string_view name);
// The name of this op, known or not.
std::string_view OpName(const OpView& op);
// For messages: "`stablehlo.sort`", "the custom call `Qr`" or "the kernel `gmm`".
std::string OpTitle(const OpView& op);

}  // namespace shardc
