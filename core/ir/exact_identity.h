#pragma once

#include "core/ir/scalar.h"

namespace shardc {

// What a device with nothing to contribute gives to a reduction, so that the others' value comes
// through bit for bit. It is Identity(), but -0 for a sum of floats that have one: -0 + 0 is +0,
// which a division, a branch cut or a total order can tell from -0.
inline Scalar ExactIdentity(Combiner combiner, ElementType element) {
  if (combiner != Combiner::kSum || !IsInexact(element)) return Identity(combiner, element);
  if (PartType(element) != element) return Scalar::Complex({-0.0, -0.0});
  const Scalar zero = Scalar::Real(-0.0);
  return Narrow(zero, element) == zero ? zero : Identity(combiner, element);
}

}  // namespace shardc
