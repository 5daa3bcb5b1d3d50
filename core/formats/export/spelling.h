// Types and attributes as MLIR text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/ir/program.h"

namespace shardc {

// "tensor<4x8xf32>" or "!stablehlo.token".
std::string SpellType(const Type& type);

// In quotes, with escapes.
std::string SpellString(std::string_view text);
// "dense<[[0, 1], [2, 3]]> : tensor<2x2xi64>".
std::string SpellMatrix(DimSpan values, int64_t row_length);

// On an op outside the manual computations: what is written as its `sdy.sharding`.
inline constexpr TextKey kExportedSharding("shardc.exported_sharding");

struct SpelledAttribute {
  std::string name;
  std::string value;  // Empty for a unit attribute.
};

// The op's attributes in the generic form, except for its channel and for those that describe the
// program before it was partitioned.
std::vector<SpelledAttribute> SpellAttributes(const OpView& op);

// The same for an argument or a result of the program.
std::vector<SpelledAttribute> SpellPortAttributes(const Attributes& attributes);

}  // namespace shardc
