// Follows the infinities that a program writes itself.
#pragma once

#include <cstdint>

#include "core/base/id.h"
#include "core/ir/program.h"

namespace shardc {

// Says which values of a valid program may hold an infinity that comes from a constant: a mask of
// -inf, say, or the initial value of a window that lies all in padding. It is an estimate, and
// knows nothing of infinite arguments, divisions by zero or overflow.
class Infinities {
 public:
  explicit Infinities(const Program& program);

  bool MayHold(ValueId value) const { return signs_[value] != 0; }

 private:
  using Signs = uint8_t;

  void Visit(const Region& region);
  void VisitControl(const OpView& op);
  Signs OfResults(const OpView& op) const;
  Signs OfReduction(const OpView& op) const;
  Signs OfAny(ValueSpan values) const;
  // Returns whether that added anything.
  bool Pass(ValueId from, ValueId to);

  const Program& program_;
  IdVector<ValueId, Signs> signs_;
  bool carries_grew_ = false;
};

}  // namespace shardc
