#pragma once

#include <cstdint>

#include "core/base/id.h"
#include "core/ir/program.h"

namespace shardc {

using OpClassId = Id<struct OpClass>;

// Sorts the ops of a program into classes, so that a stage can work on one op of each. Ops are in
// one class if they have the same kind, attributes, operand types, result types and number of
// regions. What the regions hold is not compared, and neither are annotations.
//
// A model has a few hundred classes however many layers it has. They are numbered in order of
// their first ops, and say nothing of changes that the program undergoes later.
class OpClasses {
 public:
  explicit OpClasses(const Program& program);

  OpClassId of(OpId op) const { return classes_[op]; }
  OpId first(OpClassId id) const { return firsts_[id]; }
  IdRange<OpClassId> ids() const { return firsts_.ids(); }
  int32_t size() const { return firsts_.size(); }

 private:
  IdVector<OpId, OpClassId> classes_;
  IdVector<OpClassId, OpId> firsts_;
};

}  // namespace shardc
