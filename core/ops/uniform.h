// Values whose elements are all one constant.
#pragma once

#include <optional>

#include "core/ir/program.h"
#include "core/ir/scalar.h"

namespace shardc {

// That constant, if a few conversions and broadcasts make the value from it.
std::optional<Scalar> UniformValue(const Program& program, ValueId value);

// Whether every element is the positive zero.
inline bool IsZero(const Program& program, ValueId value) {
  return UniformValue(program, value) == Scalar();
}

}  // namespace shardc
