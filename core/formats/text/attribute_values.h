// Reads the value of one attribute, in the spelling of the generic or of the pretty form.
#pragma once

#include <cstdint>

#include "core/formats/text/mlir_text.h"
#include "core/ir/attributes.h"
#include "core/ops/attribute_syntax.h"

namespace shardc {

// Leaves `attributes` without it if the value is one that StableHLO takes for granted.
void ReadAttributeValue(const AttributeSyntax& syntax, MlirText& text, Attributes& attributes);

struct Integers {
  Dims values;
  int64_t row_length = 0;  // Of a matrix.
};

// Takes `3`, `3 : i64`, `true`, `[1, 2]`, `[[1, 2]]`, `array<i64: 1, 2>` and `dense<...> : type`.
Integers ReadIntegers(MlirText& text);

}  // namespace shardc
