#include "core/ir/inlined_calls.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>
#include <vector>

namespace shardc {

void InheritFrontendAttributes(const OpView& original, Program& to, OpId first) {
  for (const AttributeKey name :
       std::to_array<AttributeKey>({kFrontendAttributes, kCallAttributes, kCallNumber})) {
    const Attribute* attribute = original.attributes().Find(name);
    if (attribute == nullptr) continue;
    for (const OpId op : IdRange(first, to.op_ids().size() - first.index())) {
      if (to.op(op).attributes().Has(name)) continue;
      to.SetAttributes(op, to.tables().Intern(Attributes(to.op(op).attributes()).Set(*attribute)));
    }
  }
}

void KeepComposites(const Program& from, Program& to, absl::FunctionRef<ValueId(ValueId)> copy_of) {
  const auto renumber = [&](std::vector<ValueId>& values) {
    std::ranges::transform(values, values.begin(), copy_of);
    return std::ranges::all_of(values, &ValueId::valid);
  };
  for (Composite composite : from.composites()) {
    if (renumber(composite.operands) && renumber(composite.results)) {
      to.composites().push_back(std::move(composite));
    }
  }
}

}  // namespace shardc
