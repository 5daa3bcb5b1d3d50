#include "core/cost/work.h"

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <vector>

#include "core/ir/compiled.h"
#include "core/ir/scalar.h"
#include "core/ops/table.h"
#include "core/ops/work/kernels.h"

namespace shardc {
namespace {

template <typename TypeAt>
Figure CountElements(const OpView& op, const TypeAt& type) {
  const OpInfo& info = Info(op);
  if (info.Has(Trait::kFree) || (info.Has(Trait::kContraction) && Flops(op).value > 0)) return {};
  Figure elements;
  const auto add = [&](const Type& t) {
    elements = elements + Counted(t.ElementCount(), t.IsStatic());
  };
  if (info.Has(Trait::kReduction)) add(type(0));
  for (int i = 0; i < op.result_count(); ++i) add(type(op.operand_count() + i));
  return elements;
}

Figure SumOver(const OpView& fusion, Figure (*work)(const OpView&)) {
  Figure sum;
  for (const OpId id : fusion.region().ops) sum = sum + work(fusion.program().op(id));
  return sum;
}

}  // namespace

OpView MainOp(const OpView& op) {
  if (!IsFusion(op)) return op;
  OpView main = op;
  int64_t most = 0;
  for (const OpId id : op.region().ops) {
    const int64_t flops = Flops(op.program().op(id)).value;
    if (flops > most) main = op.program().op(id);
    most = std::max(most, flops);
  }
  return main;
}

Figure Flops(const OpView& op) {
  if (IsFusion(op)) return SumOver(op, Flops);
  const OpInfo& info = Info(op);
  if (info.Has(Trait::kOpaque)) {
    if (const std::optional<Figure> stated = StatedFlops(op).value_or(std::nullopt)) return *stated;
  }
  return info.flops == nullptr ? Figure() : info.flops(op);
}

// The wider of the two factors. A kernel has indices and statistics beside its factors, so there
// they are taken to be the two largest operands, floating-point ones first.
ElementType FlopType(const OpView& op) {
  if (const OpView main = MainOp(op); main.id() != op.id()) return FlopType(main);
  std::vector<const Type*> types;
  for (const ValueId operand : op.operands()) types.push_back(&op.program().type(operand));
  if (types.empty()) return ElementType::kF32;
  if (Has(op, Trait::kOpaque)) {
    std::ranges::stable_sort(types, std::greater(), [](const Type* type) {
      return std::tuple(IsInexact(type->element), type->ElementCount());
    });
    if (types.size() > 1 && IsInexact(types[0]->element) != IsInexact(types[1]->element)) {
      types.resize(1);
    }
  }
  const ElementType first = types[0]->element;
  const ElementType second = types.size() > 1 ? types[1]->element : first;
  return BitWidth(first) < BitWidth(second) ? second : first;
}

Figure Elements(const OpView& op) {
  if (IsFusion(op)) return SumOver(op, Elements);
  return CountElements(op, [&](int i) -> const Type& {
    return i < op.operand_count() ? op.operand_type(i) : op.result_type(i - op.operand_count());
  });
}

Figure Elements(const OpView& op, absl::FunctionRef<Type(int)> type) {
  return CountElements(op, type);
}

}  // namespace shardc
