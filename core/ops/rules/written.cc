// Factor rules that a program brings, in Shardy's notation:
//
//   #sdy.op_sharding_rule<([i, k], [k, j])->([i, j]) {i=8, j=4, k=16} reduction={k}, custom>
//
// Ours may also say `combiner=max`, for a reduction that is not a sum.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/base/arithmetic.h"
#include "core/base/diagnostic.h"
#include "core/base/status_macros.h"
#include "core/ops/rules/rules.h"

namespace shardc {
namespace {

constexpr size_t kMaxFactors = 256;

constexpr std::string_view kExample =
    "write it like ([i, k], [k, j])->([i, j]) {i=8, j=4, k=16} reduction={k}";

absl::Status BadRule(std::string_view cause, std::string_view fix = kExample) {
  return InvalidInput("INVALID_RULE", absl::StrCat("the sharding rule ", cause), fix);
}

class RuleParser {
 public:
  explicit RuleParser(std::string_view text) : rest_(text) {}

  // Factors whose size is not given have size kDynamic.
  absl::StatusOr<FactorRule> Parse() {
    Take("#sdy.op_sharding_rule");
    Take("<");
    bool ok = Tensors(rule_.operands) && Take("->") && Tensors(rule_.results);
    while (ok && !AtEnd()) ok = Clause();
    if (ok && Take(",")) ok = Take("custom");
    Take(">");
    if (!ok || !Take("") || !rest_.empty()) {
      return BadRule(absl::StrCat("cannot be read at `", rest_.substr(0, 20), "`"), fix_);
    }
    return rule_;
  }

 private:
  bool Take(std::string_view token) {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return absl::ConsumePrefix(&rest_, token);
  }

  bool AtEnd() { return Take("") && (rest_.empty() || rest_[0] == ',' || rest_[0] == '>'); }

  // One of the things that follow the lists. A factor that is never split stays so.
  bool Clause() {
    using enum FactorKind;
    if (Take("{")) return List("}", [&] { return Size(); });
    if (Take("reduction")) return Mark([](Factor& f) { f.kind = std::max(f.kind, kReduced); });
    if (Take("need_replication")) return Mark([](Factor& f) { f.kind = kWhole; });
    if (Take("permutation")) return Mark([](Factor& f) { f.kind = kWindowed; });
    if (Take("blocked_propagation")) return Mark([](Factor& f) { f.blocked = true; });
    return Take("combiner") && Take("=") && ReadCombiner();
  }

  bool ReadCombiner() {
    Take("");
    const std::string_view name = rest_.substr(0, rest_.find_first_of(" \t\r\n,>{"));
    const std::optional<Combiner> combiner = CombinerNamed(name);
    if (!combiner.has_value()) {
      fix_ = "give the combiner as one of sum, product, max, min, and, or, xor";
      return false;
    }
    rule_.combiner = *combiner;
    return Take(name);
  }

  bool List(std::string_view close, absl::FunctionRef<bool()> item) {
    if (Take(close)) return true;
    do {
      if (!item()) return false;
    } while (Take(","));
    return Take(close);
  }

  size_t DigitsEnd(size_t from) const {
    return std::min(rest_.find_first_not_of("0123456789", from), rest_.size());
  }

  // A letter, or a letter with a number such as z_1.
  std::optional<int32_t> Name() {
    Take("");
    if (rest_.empty() || !absl::ascii_islower(rest_[0]) || names_.size() > kMaxFactors) {
      return std::nullopt;
    }
    const std::string_view name = rest_.substr(0, rest_.substr(1, 1) == "_" ? DigitsEnd(2) : 1);
    rest_.remove_prefix(name.size());
    const auto index = static_cast<int32_t>(absl::c_find(names_, name) - names_.begin());
    if (index == std::ssize(names_)) {
      names_.push_back(name);
      rule_.factors.push_back({kDynamic});
    }
    return index;
  }

  bool Tensors(std::vector<TensorFactors>& tensors) {
    const auto dim = [&] {
      DimFactors& factors = tensors.back().emplace_back();
      while (const std::optional<int32_t> factor = Name()) factors.push_back(*factor);
      return !factors.empty();
    };
    return Take("(") && List(")", [&] {
             tensors.emplace_back();
             return Take("[") && List("]", dim);
           });
  }

  bool Size() {
    const std::optional<int32_t> factor = Name();
    if (!factor || !Take("=") || !Take("")) return false;
    const std::string_view digits = rest_.substr(0, DigitsEnd(0));
    rest_.remove_prefix(digits.size());
    return absl::SimpleAtoi(digits, &rule_.factors[*factor].size);
  }

  bool Mark(absl::FunctionRef<void(Factor&)> mark) {
    return Take("=") && Take("{") && List("}", [&] {
             const std::optional<int32_t> factor = Name();
             if (factor) mark(rule_.factors[*factor]);
             return factor.has_value();
           });
  }

  std::string_view rest_;
  std::string_view fix_ = kExample;
  std::vector<std::string_view> names_;
  FactorRule rule_;
};

// Checks one tensor's factors against its type. A factor that is a dimension by itself takes that
// size if it has none; one that does not fit its dimension can only stay whole.
absl::Status FitTensor(const TensorFactors& dims, const Type& type, std::vector<Factor>& factors) {
  if (std::ssize(dims) != type.rank()) {
    return BadRule(absl::StrCat("gives ", dims.size(), " dimensions to ", FormatType(type)));
  }
  std::vector<char> seen(factors.size());
  for (int d = 0; d < type.rank(); ++d) {
    int64_t product = 1;
    for (const int32_t f : dims[d]) {
      if (seen[f]++ != 0) return BadRule("uses a factor twice in one tensor");
      if (factors[f].size == kDynamic && dims[d].size() == 1) factors[f].size = type.dims[d];
      if (factors[f].size == kDynamic) return BadRule("does not give the size of every factor");
      product = SaturatingMultiply(product, factors[f].size);
    }
    if (product == type.dims[d]) continue;
    for (const int32_t f : dims[d]) factors[f].kind = FactorKind::kWhole;
  }
  return absl::OkStatus();
}

// The combiner must mean something for the elements of a result.
absl::Status FitCombiner(Combiner combiner, const Type& type) {
  using enum Combiner;
  const ElementClass element = ClassOf(type.element);
  const bool bitwise = combiner == kAnd || combiner == kOr || combiner == kXor;
  const bool ordering = combiner == kMax || combiner == kMin;
  const bool unfit = element == ElementClass::kFloat
                         ? bitwise
                         : element == ElementClass::kComplex && (bitwise || ordering);
  if (!unfit) return absl::OkStatus();
  return BadRule(absl::StrCat("combines ", FormatType(type), " by `", CombinerName(combiner), "`"),
                 "use and, or and xor only on integers and booleans, and max and min only on what "
                 "is not complex");
}

bool HasFactor(const TensorFactors& dims, int32_t factor) {
  return absl::c_any_of(dims,
                        [&](const DimFactors& d) { return absl::c_linear_search(d, factor); });
}

// JAX leaves the matrix dimensions of a LAPACK call unmarked, as factors that only one side has.
// So a factor is trusted to be parallel only if it runs from an operand to every result.
void DistrustLoneFactors(FactorRule& rule) {
  for (int32_t f = 0; f < std::ssize(rule.factors); ++f) {
    const auto has = [f](const TensorFactors& dims) { return HasFactor(dims, f); };
    const bool fits = rule.factors[f].kind == FactorKind::kReduced
                          ? absl::c_none_of(rule.results, has)
                          : absl::c_all_of(rule.results, has);
    if (!fits || absl::c_none_of(rule.operands, has)) rule.factors[f].kind = FactorKind::kWhole;
  }
}

}  // namespace

absl::StatusOr<FactorRule> ParseWrittenRule(const OpView& op) {
  ASSIGN_OR_RETURN(FactorRule rule, RuleParser(op.attributes().Text(kWrittenRule)).Parse());
  if (std::ssize(rule.operands) != op.operand_count() ||
      std::ssize(rule.results) != op.result_count()) {
    return BadRule(absl::StrCat("is for ", rule.operands.size(), " operands and ",
                                rule.results.size(), " results, but the op has ",
                                op.operand_count(), " and ", op.result_count()));
  }
  if (rule.combiner != Combiner::kSum &&
      std::ranges::count(rule.factors, FactorKind::kReduced, &Factor::kind) == 0) {
    return BadRule("has a combiner, but reduces nothing",
                   "name the factors that it combines, as in reduction={k}");
  }
  for (int i = 0; i < op.operand_count(); ++i) {
    RETURN_IF_ERROR(FitTensor(rule.operands[i], op.operand_type(i), rule.factors));
  }
  for (int i = 0; i < op.result_count(); ++i) {
    RETURN_IF_ERROR(FitTensor(rule.results[i], op.result_type(i), rule.factors));
    RETURN_IF_ERROR(FitCombiner(rule.combiner, op.result_type(i)));
  }
  return rule;
}

std::optional<FactorRule> WrittenRule(const OpView& op) {
  std::optional<FactorRule> rule = WrittenPropagationRule(op);
  if (!rule) return std::nullopt;
  DistrustLoneFactors(*rule);
  rule->needs_even_tiles = true;
  return rule;
}

std::optional<FactorRule> WrittenPropagationRule(const OpView& op) {
  if (!op.attributes().Has(kWrittenRule)) return std::nullopt;
  absl::StatusOr<FactorRule> rule = ParseWrittenRule(op);
  if (!rule.ok()) return std::nullopt;
  return *std::move(rule);
}

}  // namespace shardc
