// The text of constants: what stands inside MLIR's dense<...>.
//
// It is one element that fills the tensor (`1.5`, `0xFF800000`, `true`, `(1.0,2.0)`), nested lists
// (`[[1, 2], [3, 4]]`), the little-endian bytes in quotes (`"0x0100"`), or nothing when the tensor
// has no elements.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/ir/scalar.h"
#include "core/ir/sharding.h"
#include "core/ir/type.h"

namespace shardc {

class Pace;

// Whether the text is a literal of this type. Quoted bytes are judged by their length alone.
absl::Status CheckLiteral(std::string_view text, const Type& type, Pace& pace);

// The elements in row-major order, or just one if the text gives one for all.
absl::StatusOr<std::vector<Scalar>> DecodeLiteral(std::string_view text, const Type& type,
                                                  Pace& pace);
// The same for a text that is known to be short.
absl::StatusOr<std::vector<Scalar>> DecodeLiteral(std::string_view text, const Type& type);

// These three never decode a long text, and give nothing (or false) for one that is malformed.

// If all elements are equal, a literal of that value for any shape of the element type.
std::optional<std::string> SplatLiteral(std::string_view text, const Type& type);
// Whether every element is the combiner's identity. Either zero is that of the sum.
bool IsIdentityLiteral(std::string_view text, const Type& type, Combiner combiner);
// Every element of an integer or i1 tensor that has at most kSmallLiteral of them. A ui64 past
// the range of int64_t is given as the largest int64_t.
inline constexpr int64_t kSmallLiteral = 64;
std::optional<Dims> SmallIntegers(std::string_view text, const Type& type);

// These three give a literal for any shape of the element type, which MLIR reads back exactly.
std::string ScalarLiteral(Scalar value, ElementType element);
std::string IdentityLiteral(Combiner combiner, ElementType element);
std::string ZeroLiteral(ElementType element);

// Nested lists of `elements`, which are all those of `type` in row-major order.
std::string ListLiteral(absl::Span<const Scalar> elements, const Type& type);

}  // namespace shardc
