#include "core/ops/sizes/stand_ins.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/base/arithmetic.h"
#include "core/base/status_macros.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/builder.h"
#include "core/ops/sizes/infer_sizes.h"
#include "core/ops/sizes/static_form.h"
#include "core/ops/types/shape_check.h"

namespace shardc {
namespace sizes {
namespace {

using enum OpKind;

constexpr auto kPrimes = std::to_array<int64_t>(
    {3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 71, 73, 79, 83, 89, 97});

// The operands, and then the results.
Values TensorsOf(const OpView& op) {
  Values tensors(op.operands().begin(), op.operands().end());
  for (const ValueId result : op.results()) tensors.push_back(result);
  return tensors;
}

// The rule of an elementwise op needs no sizes, and a custom call's is in its own terms.
bool NeedsStandIns(const OpView& op) {
  if (const std::optional<SizeOperands> sized = SizeOperandsOf(op)) {
    return sized->static_kind != kCustomCall;
  }
  const OpInfo& info = Info(op);
  return info.eval != nullptr && !info.Has(Trait::kOpaque) && op.kind() != kEmpty &&
         absl::c_any_of(TensorsOf(op), [&](ValueId v) { return !op.program().type(v).IsStatic(); });
}

// Nothing if the op has too many symbols.
std::optional<Dims> StandInsOf(const OpView& op, const Sizes& sizes) {
  Polynomials wanted;
  Dims numbers;  // That no symbol's prime may divide.
  for (const ValueId value : TensorsOf(op)) {
    const Dims& dims = op.program().type(value).dims;
    for (size_t d = 0; d < dims.size(); ++d) {
      dims[d] == kDynamic ? wanted.push_back(sizes[value].dims[d]) : numbers.push_back(dims[d]);
    }
  }
  const size_t dimension_count = wanted.size();
  const std::optional<SizeOperands> sized = SizeOperandsOf(op);
  for (const ValueId value : op.operands().subspan(sized ? sized->first : op.operand_count())) {
    wanted.insert(wanted.end(), sizes[value].elements.begin(), sizes[value].elements.end());
  }
  for (const Polynomial& size : wanted) {
    if (!size.constant()) numbers.push_back(size.Factors().first);
  }
  std::map<Polynomial, int64_t> primes;
  const int64_t* next = kPrimes.data();
  Dims stand_ins = {1};
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (const std::optional<int64_t> number = wanted[i].constant()) {
      stand_ins.push_back(*number);
      continue;
    }
    auto [stand_in, factors] = wanted[i].Factors();
    for (const Polynomial& factor : factors) {
      // Of a size operand, a rule asks only whether it is 0 or 1, and the start of a slice would
      // use up primes.
      if (i >= dimension_count && !primes.contains(factor)) {
        stand_in = SaturatingMultiply(stand_in, 2);
        continue;
      }
      int64_t& prime = primes[factor];
      for (; prime == 0; ++next) {
        if (next == kPrimes.data() + kPrimes.size()) return std::nullopt;
        if (absl::c_any_of(numbers, [&](int64_t n) { return n != 0 && n % *next == 0; })) continue;
        prime = *next;
        stand_ins[0] = SaturatingMultiply(stand_ins[0], prime);
      }
      stand_in = SaturatingMultiply(stand_in, prime);
    }
    stand_ins.push_back(stand_in);
  }
  return absl::c_linear_search(stand_ins, kSaturated) ? std::nullopt : std::optional(stand_ins);
}

// An op's static form at its stand-in sizes, in a program of its own.
class StandInOp {
 public:
  explicit StandInOp(const OpView& op)
      : op_(op), sized_(SizeOperandsOf(op)), scratch_(op.program().shared_tables()) {}

  std::optional<FactorRule> Rule(RuleFunction* rule_of) {
    if (!Read()) return std::nullopt;
    std::optional<FactorRule> rule = rule_of(Build());
    if (!rule || !CompoundDimsMultiplyOut(*rule)) return std::nullopt;
    Restrict(*rule);
    for (Factor& factor : rule->factors) {
      if (factor.size <= 0 || std::gcd(factor.size, primes_) == 1) continue;
      factor.size = kDynamic;
      // Axes that divide 4*b need not divide the 4*b + 2 that a pad makes of it.
      if (factor.kind == FactorKind::kWindowed && !form_.results.empty() &&
          types_[0].dims != form_.results[0].dims) {
        factor.blocked = true;
      }
    }
    for (int i = kept_; i < op_.operand_count(); ++i) {
      rule->operands.emplace_back(op_.operand_type(i).rank());
    }
    const OperandSet kept = kept_ < 32 ? (OperandSet{1} << kept_) - 1 : kAllOperands;
    for (OperandSet& set : rule->linear) set &= kept;
    return rule;
  }

 private:
  bool Read() {
    DimSpan left = op_.attributes().Ints(kStandIns);
    const auto take = [&](int64_t& into) {
      if (left.empty()) return false;
      into = left.front();
      left.remove_prefix(1);
      return true;
    };
    if (!take(primes_) || primes_ < 1) return false;
    for (const ValueId value : TensorsOf(op_)) {
      Type& type = types_.emplace_back(op_.program().type(value));
      for (int64_t& size : type.dims) {
        if (size == kDynamic && (!take(size) || size < 1)) return false;
      }
      if (!CheckSizes(type).ok()) return false;
    }
    kept_ = sized_ ? sized_->first : op_.operand_count();
    std::vector<Dims> values;
    for (int i = kept_; i < op_.operand_count(); ++i) {
      if (types_[i].ElementCount() > std::ssize(left)) return false;
      absl::c_for_each(values.emplace_back(types_[i].ElementCount()), take);
    }
    form_ = sized_ ? MakeStatic(op_, *sized_, values) : StaticForm{op_.kind(), op_.attributes()};
    form_.attributes.Remove(kStandIns);
    form_.results.assign(types_.begin() + op_.operand_count(), types_.end());
    types_.resize(kept_);
    if (form_.kind == kReshape) return types_[0].ElementCount() == form_.results[0].ElementCount();
    return op_.kind() != kCustomCall || IsWellFormed();
  }

  // Stand-ins need not obey the op's arithmetic, so it is checked at its own sizes.
  bool IsWellFormed() const {
    std::vector<Type> operands;
    std::vector<Type> results;
    for (const ValueId value : op_.operands().first(kept_)) {
      const Type& type = op_.program().type(value);
      operands.push_back(type.WithDims(Dims(type.rank(), kDynamic)));
    }
    for (const ValueId value : op_.results()) results.push_back(op_.program().type(value));
    return ShapeCheck(op_.program(), form_.attributes, std::move(operands), std::move(results),
                      op_.regions())
        .Run(Info(form_.kind).shape, "")
        .ok();
  }

  OpView Build() {
    Tables& tables = scratch_.tables();
    const RegionId main = scratch_.AddRegion();
    Values operands;
    for (const Type& type : types_) {
      operands.push_back(scratch_.AddArgument(main, tables.Intern(type)));
    }
    const auto captured = [&](ValueId value) {
      return scratch_.AddArgument(main, op_.program().value(value).type);
    };
    Builder b(scratch_, ElementType::kI32);
    std::vector<RegionId> regions;
    for (const RegionId region : op_.regions()) {
      regions.push_back(b.CopyRegion(op_.program(), region, captured));
    }
    std::vector<TypeId> results;
    results.reserve(form_.results.size());
    for (const Type& type : form_.results) results.push_back(tables.Intern(type));
    return scratch_.op(scratch_.AddOp(
        main, {form_.kind, operands, results, tables.Intern(form_.attributes), regions, {}}));
  }

  template <typename Visit>
  void ForEachCompoundDim(const FactorRule& rule, Visit visit) const {
    for (const bool results : {false, true}) {
      const std::vector<TensorFactors>& tensors = results ? rule.results : rule.operands;
      for (size_t i = 0; i < tensors.size(); ++i) {
        for (size_t d = 0; d < tensors[i].size(); ++d) {
          if (tensors[i][d].size() < 2) continue;
          visit(tensors[i][d], (results ? form_.results : types_)[i].dims[d]);
        }
      }
    }
  }

  // A rule that divides a stand-in, as by a count of groups, gives sizes that mean nothing.
  bool CompoundDimsMultiplyOut(const FactorRule& rule) const {
    bool all = true;
    ForEachCompoundDim(rule, [&](const DimFactors& factors, int64_t size) {
      int64_t product = 1;
      for (const int32_t f : factors) product = SaturatingMultiply(product, rule.factors[f].size);
      all = all && (product == size || std::gcd(size, primes_) == 1);
    });
    return all;
  }

  // Takes out what the local forms can do only with static sizes.
  void Restrict(FactorRule& rule) const {
    // A mask for padding would have a dynamic shape.
    rule.needs_even_tiles =
        rule.needs_even_tiles || absl::c_any_of(rule.factors, [](const Factor& factor) {
          return factor.kind == FactorKind::kReduced;
        });
    if (op_.kind() == kDynamicIota) {
      const int32_t counted = rule.results[0][op_.attributes().Int(attr::kIotaDimension)][0];
      rule.factors[counted].kind = FactorKind::kWhole;
    } else if (op_.kind() == kDynamicConv) {
      // The factors of groups, whose count is an attribute.
      ForEachCompoundDim(rule, [&](const DimFactors& factors, int64_t /*size*/) {
        for (const int32_t f : factors) rule.factors[f].kind = FactorKind::kWhole;
      });
    }
  }

  OpView op_;
  std::optional<SizeOperands> sized_;
  Program scratch_;
  int64_t primes_ = 1;
  int kept_ = 0;             // How many operands are not sizes.
  std::vector<Type> types_;  // Of those.
  StaticForm form_;
};

}  // namespace
}  // namespace sizes

absl::Status AddStandIns(Program& program, Context& context) {
  ASSIGN_OR_RETURN(const sizes::Sizes sizes, sizes::InferSizes(program, context));
  for (const OpId id : program.op_ids()) {
    RETURN_IF_ERROR(context.Poll());
    const OpView op = program.op(id);
    if (!sizes::NeedsStandIns(op)) continue;
    // One that is cut short leaves the op without a rule.
    const Dims stand_ins = sizes::StandInsOf(op, sizes).value_or(Dims{0});
    program.SetAttributes(
        id, program.tables().Intern(Attributes(op.attributes()).SetInts(kStandIns, stand_ins)));
  }
  return absl::OkStatus();
}

std::optional<FactorRule> RuleByStandIns(const OpView& op, RuleFunction* rule_of) {
  return sizes::StandInOp(op).Rule(rule_of);
}

}  // namespace shardc
