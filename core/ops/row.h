// How rows are written, in table.cc and targets.cc:
//
//   OpRow(kPad, "stablehlo.pad", PadShape, PadRule, EvalPad)
//       .Operands("operand, padding_value").Takes(kPadAttributes).Local(kPadForm).Is(kFusible |
//       kCheap)
#pragma once

#include <string_view>

#include "core/ops/table.h"

namespace shardc::rows {

class OpRow : public OpInfo {
  template <typename T>
  constexpr OpRow With(T OpInfo::* field, T value) const {
    OpRow row = *this;
    row.*field = value;
    return row;
  }

 public:
  constexpr OpRow(OpKind kind, std::string_view name, ShapeFunction* shape,
                  RuleFunction* rule = nullptr, EvalFunction* eval = nullptr)
      : OpInfo{kind, name, shape, rule, eval} {}

  constexpr OpRow Is(Trait more) const { return With(&OpInfo::traits, traits | more); }
  constexpr OpRow Operands(std::string_view names) const { return With(&OpInfo::operands, names); }
  constexpr OpRow Regions(std::string_view names) const { return With(&OpInfo::regions, names); }
  constexpr OpRow Takes(absl::Span<const AttributeSyntax> list) const {
    return With(&OpInfo::attributes, list);
  }
  constexpr OpRow Scalars(RegionScalars whose) const { return With(&OpInfo::scalars, whose); }
  constexpr OpRow Terms(TermsFunction* function) const { return With(&OpInfo::terms, function); }
  constexpr OpRow IdentityIf(OpPredicate* test) const { return With(&OpInfo::is_identity, test); }
  constexpr OpRow Rewrite(RewriteFunction* function) const {
    return With(&OpInfo::rewrite, function);
  }
  constexpr OpRow PropagatesAs(LinkKind how) const { return With(&OpInfo::link, how); }
  constexpr OpRow Local(const LocalForm& form) const { return With(&OpInfo::local, &form); }
  constexpr OpRow Flops(FlopsFunction* function) const { return With(&OpInfo::flops, function); }
  constexpr OpRow Eval(EvalFunction* function) const { return With(&OpInfo::eval, function); }
  constexpr OpRow Eval(ElementFunction* function) const {
    return With(&OpInfo::eval_element, function);
  }
  constexpr OpRow PropagatesBy(RuleFunction* function) const {
    return With(&OpInfo::propagation_rule, function);
  }
};

// Null if the target is not known.
const OpInfo* FindTarget(std::string_view target);

}  // namespace shardc::rows
