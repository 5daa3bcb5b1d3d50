#include "core/ops/eval/fold.h"

#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/eval/scalar_program.h"
#include "core/ops/table.h"

namespace shardc {
namespace {

constexpr int64_t kMostElements = 1024;
constexpr int64_t kMostWork = 1 << 16;  // Scalar operations of one op.
constexpr int kMostOps = 64;            // Behind one value of FoldIntegers().

class FoldingHost final : public Evaluation::Host {
 public:
  // False unless each region is a scalar program that uses nothing from outside.
  bool Compile(const OpView& op) {
    for (const RegionId id : op.regions()) {
      std::optional<ScalarProgram> region = ScalarProgram::CompileClosed(op.program(), id);
      if (!region) return false;
      regions_.push_back(*std::move(region));
    }
    return true;
  }

  void Apply(int region, const Scalar* arguments, Scalar* results) override {
    regions_[region].Apply(arguments, results);
  }
  absl::Status Spend(int64_t work) override {
    if (work > left_) return absl::ResourceExhaustedError("too much to fold");
    left_ -= work;
    return absl::OkStatus();
  }
  absl::Status CanHold(const Type& type) override { return Spend(type.ElementCount()); }
  Pace& pace() override { return pace_; }

 private:
  Pace pace_;
  std::vector<ScalarProgram> regions_;
  int64_t left_ = kMostWork;
};

// The operand that result `index` copies, or -1.
int CopiedOperand(const OpView& op, int index) {
  using enum OpKind;
  switch (op.kind()) {
    case kShardingConstraint:
    case kReshard:
    case kPropagationBarrier:
    case kOptimizationBarrier:
      return index;
    case kConvert:
      return op.operand_type(0) == op.result_type() ? 0 : -1;
    case kReshape:
    case kBroadcastInDim: {
      const Type& from = op.operand_type(0);
      const Type& to = op.result_type();
      if (!from.IsStatic() || !to.IsStatic()) return -1;
      const bool in_order = absl::c_is_sorted(op.attributes().Ints(attr::kBroadcastDimensions));
      return to.ElementCount() == 1 || (from == to && in_order) ? 0 : -1;
    }
    case kSelect:
      return op.operand(1) == op.operand(2) ? 1 : -1;
    default:
      return -1;
  }
}

std::optional<Tensor> FoldValue(const Program& program, ValueId copy, int& budget) {
  const ValueId value = CopySource(program, copy);
  if (!program.value(value).op.valid() || --budget < 0) return std::nullopt;
  const OpView op = program.op(program.value(value).op);
  if (!CanFold(op)) return std::nullopt;
  std::vector<Tensor> operands;
  for (const ValueId operand : op.operands()) {
    std::optional<Tensor> folded = FoldValue(program, operand, budget);
    if (!folded) return std::nullopt;
    operands.push_back(*std::move(folded));
  }
  std::vector<const Tensor*> pointers;
  pointers.reserve(operands.size());
  for (const Tensor& operand : operands) pointers.push_back(&operand);
  std::optional<std::vector<Tensor>> results = Fold(op, pointers);
  if (!results) return std::nullopt;
  Tensor& result = (*results)[value.index() - op.result().index()];
  result.type.dims = program.type(copy).dims;
  return std::move(result);
}

}  // namespace

bool HoldsIntegers(const Type& type) {
  return ClassOf(type.element) <= ElementClass::kUnsigned && type.quantization.empty();
}

bool IsFoldable(const Type& type) {
  return HoldsIntegers(type) && type.IsStatic() && type.ElementCount() <= kMostElements;
}

Element ElementOf(const OpView& op) {
  return {Info(op).eval_element, op.attributes(), op.operand_type(op.operand_count() - 1).element,
          op.result_type().element};
}

void ApplyToElements(ElementFunction* function, const Evaluation& op) {
  Tensor& result = op.result();
  const int64_t count = op.operand_count();
  Element element(function, op.attributes(), op.operand(count - 1).type.element,
                  result.type.element);
  std::array<const Scalar*, 3> next{};
  std::array<int64_t, 3> steps{};
  for (int64_t k = 0; k < count; ++k) {
    next[k] = op.operand(k).elements.data();
    steps[k] = op.operand(k).rank() == 0 ? 0 : 1;
  }
  for (const int64_t i : op.pace().Upto(result.size())) {
    for (int64_t k = 0; k < count; ++k) element.operands[k] = next[k][i * steps[k]];
    result[i] = element.Apply();
  }
}

bool CanFold(const OpView& op) {
  const OpInfo& info = Info(op);
  // The specification leaves the bits of these two to the device.
  const bool defined = op.kind() != OpKind::kRngBitGenerator && op.kind() != OpKind::kEmpty;
  const auto foldable = [&](ValueId value) { return IsFoldable(op.program().type(value)); };
  return (info.eval != nullptr || info.eval_element != nullptr) && defined &&
         !info.Has(Trait::kEffects | Trait::kCommunicates | Trait::kOpaque) &&
         absl::c_all_of(op.results(), foldable) && absl::c_all_of(op.operands(), foldable);
}

std::optional<std::vector<Tensor>> Fold(const OpView& op,
                                        absl::Span<const Tensor* const> operands) {
  FoldingHost host;
  if (!host.Compile(op)) return std::nullopt;
  std::vector<Tensor> results;
  int64_t elements = 0;
  for (const ValueId result : op.results()) {
    elements += results.emplace_back(op.program().type(result)).size();
  }
  Evaluation evaluation(op.attributes(), operands, absl::MakeSpan(results), host);
  const OpInfo& info = Info(op);
  if (info.eval_element != nullptr) {
    ApplyToElements(info.eval_element, evaluation);
  } else if (elements > 0 && !info.eval(evaluation).ok()) {
    return std::nullopt;
  }
  return results;
}

ValueId CopySource(const Program& program, ValueId value) {
  // A longer chain would make callers quadratic.
  for (int steps = 0; steps < kMostOps && program.value(value).op.valid(); ++steps) {
    const OpView op = program.op(program.value(value).op);
    const int operand = CopiedOperand(op, value.index() - op.result().index());
    if (operand < 0) break;
    value = op.operand(operand);
  }
  return value;
}

std::optional<Dims> FoldIntegers(const Program& program, ValueId value) {
  int budget = kMostOps;
  const std::optional<Tensor> folded = FoldValue(program, value, budget);
  if (!folded) return std::nullopt;
  Dims elements;
  for (int64_t i = 0; i < folded->size(); ++i) elements.push_back(folded->Index(i));
  return elements;
}

}  // namespace shardc
