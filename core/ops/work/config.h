// Reads fields from the configuration that a custom call carries.
//
// It is JSON inside an MLIR string, JSON inside that, or an MLIR dictionary, and it is kept as it
// was written. In all three a field is its name, some punctuation and its value.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/ir/program.h"

namespace shardc {

// What follows the first field of this name, from the first letter or digit of its value on. Empty
// if there is none.
std::string_view FieldOf(std::string_view config, std::string_view name);
// The same, in the op's backend configuration or else its frontend attributes.
std::string_view FieldOf(const Attributes& attributes, std::string_view name);
inline std::string_view FieldOf(const OpView& op, std::string_view name) {
  return FieldOf(op.attributes(), name);
}
// The second item of the list that `value` starts, and what follows. Empty if there is none.
std::string_view NextItem(std::string_view value);

// The word or the number that `value` starts with. A number may have an exponent.
std::string_view LeadingWord(std::string_view value);
std::optional<int64_t> LeadingCount(std::string_view value);

}  // namespace shardc
