#include "core/ops/rule.h"

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace shardc {
namespace {

std::string FactorName(int32_t factor) {
  constexpr int32_t kLetters = 'z' - 'i' + 1;
  if (factor < kLetters) return {static_cast<char>('i' + factor)};
  return absl::StrCat("z_", factor - kLetters + 1);
}

std::string FormatTensors(const std::vector<TensorFactors>& tensors) {
  const auto dim = [](std::string* out, const DimFactors& factors) {
    for (const int32_t factor : factors) absl::StrAppend(out, FactorName(factor));
    if (factors.empty()) absl::StrAppend(out, "_");
  };
  return absl::StrJoin(tensors, ", ", [&](std::string* out, const TensorFactors& dims) {
    absl::StrAppend(out, "(", absl::StrJoin(dims, " ", dim), ")");
  });
}

void AddToDims(std::vector<TensorFactors>& tensors, DimSpan dims, int32_t factor) {
  for (size_t i = 0; i < dims.size(); ++i) {
    if (dims[i] != kAbsent) tensors[i][dims[i]].push_back(factor);
  }
}

}  // namespace

std::string FormatRule(const FactorRule& rule) {
  static constexpr std::array<std::string_view, 4> kKinds = {"", ":reduced", ":windowed", ":whole"};
  std::string text =
      absl::StrCat(FormatTensors(rule.operands), " -> ", FormatTensors(rule.results));
  for (int32_t f = 0; f < std::ssize(rule.factors); ++f) {
    const Factor& factor = rule.factors[f];
    absl::StrAppend(&text, f == 0 ? " where " : " ", FactorName(f), "=",
                    factor.size == kDynamic ? "?" : absl::StrCat(factor.size),
                    kKinds[static_cast<int>(factor.kind)]);
  }
  return text;
}

RuleBuilder::RuleBuilder(const OpView& op) {
  constexpr size_t kUsualFactors = 5;
  rule_.factors.reserve(kUsualFactors);
  rule_.operands.reserve(op.operand_count());
  for (int i = 0; i < op.operand_count(); ++i)
    rule_.operands.emplace_back(op.operand_type(i).rank());
  for (int i = 0; i < op.result_count(); ++i) rule_.results.emplace_back(op.result_type(i).rank());
}

RuleBuilder& RuleBuilder::Add(DimSpan operand_dims, DimSpan result_dims, Factor factor) {
  const auto index = static_cast<int32_t>(rule_.factors.size());
  rule_.factors.push_back(factor);
  AddToDims(rule_.operands, operand_dims, index);
  AddToDims(rule_.results, result_dims, index);
  return *this;
}

RuleBuilder& RuleBuilder::AddAligned(int64_t dim, Factor factor) {
  const auto where = [dim](const std::vector<TensorFactors>& tensors) {
    Dims dims;
    for (const TensorFactors& tensor : tensors)
      dims.push_back(dim < std::ssize(tensor) ? dim : kAbsent);
    return dims;
  };
  return Add(where(rule_.operands), where(rule_.results), factor);
}

RuleBuilder& RuleBuilder::AddLeading(DimSpan shape, int64_t count) {
  for (int64_t d = 0; d < count; ++d) AddAligned(d, {shape[d]});
  return *this;
}

RuleBuilder& RuleBuilder::Reduce(Combiner combiner, OperandSet accumulators) {
  rule_.combiner = combiner;
  rule_.accumulators = accumulators;
  return *this;
}

RuleBuilder& RuleBuilder::Linear(OperandSet operands) {
  rule_.linear.push_back(operands);
  return *this;
}

RuleBuilder& RuleBuilder::NeedEvenTiles() {
  rule_.needs_even_tiles = true;
  return *this;
}

}  // namespace shardc
