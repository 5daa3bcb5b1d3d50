#include "core/ir/parse_type.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/arithmetic.h"
#include "core/base/diagnostic.h"
#include "core/base/limits.h"

namespace shardc {
namespace {

// By MLIR's name, NumPy's or XLA's.
std::optional<ElementType> ElementByAnyName(std::string_view name) {
  if (const std::optional<ElementType> element = ElementNamed(name)) return element;
  if (name == "bool" || name == "pred") return ElementType::kI1;
  if (name == "complex64" || name == "c64") return ElementType::kC64;
  if (name == "complex128" || name == "c128") return ElementType::kC128;
  if (absl::ConsumePrefix(&name, "bfloat")) return ElementNamed(absl::StrCat("bf", name));
  if (absl::ConsumePrefix(&name, "float")) return ElementNamed(absl::StrCat("f", name));
  if (absl::ConsumePrefix(&name, "uint") || absl::ConsumePrefix(&name, "u")) {
    return ElementNamed(absl::StrCat("ui", name));
  }
  if (absl::ConsumePrefix(&name, "int") || absl::ConsumePrefix(&name, "s")) {
    return ElementNamed(absl::StrCat("i", name));
  }
  return std::nullopt;
}

// Returns the sizes, and leaves the element type in `text`.
std::vector<std::string_view> TakeSizes(std::string_view& text) {
  std::vector<std::string_view> sizes;
  if (const size_t open = text.find('['); open != std::string_view::npos && text.ends_with(']')) {
    sizes = absl::StrSplit(text.substr(open + 1, text.size() - open - 2), ',', absl::SkipEmpty());
    text = text.substr(0, open);
    return sizes;
  }
  for (size_t x = text.find('x'); x != std::string_view::npos && !absl::ascii_isalpha(text.front());
       x = text.find('x')) {
    sizes.push_back(text.substr(0, x));
    text.remove_prefix(x + 1);
  }
  return sizes;
}

absl::Status InvalidType(std::string_view part, std::string_view what) {
  return InvalidInput("INVALID_TYPE", absl::StrCat("`", part.substr(0, 80), "` is not ", what),
                      "write a type such as 8x16xf32");
}

}  // namespace

absl::StatusOr<Type> ParseType(std::string_view text, const Limits& limits) {
  const std::string compact = absl::StrReplaceAll(absl::StripAsciiWhitespace(text), {{" ", ""}});
  std::string_view rest = compact;
  if (rest.ends_with('>') && absl::ConsumePrefix(&rest, "tensor<")) rest.remove_suffix(1);
  Type type;
  for (const std::string_view digits : TakeSizes(rest)) {
    int64_t size = kDynamic;
    if (digits != "?" && (!absl::SimpleAtoi(digits, &size) || size < 0)) {
      return InvalidType(digits, "the size of a dimension");
    }
    type.dims.push_back(size);
  }
  const std::optional<ElementType> element = ElementByAnyName(rest);
  if (!element.has_value()) return InvalidType(rest, "an element type");
  type.element = *element;
  if (type.IsToken() && type.rank() > 0) return InvalidType(rest, "an element type");
  if (type.rank() > limits.max_rank) {
    return OverLimit("RANK_TOO_HIGH",
                     absl::StrCat("the type has ", type.rank(), " dimensions, over the limit of ",
                                  limits.max_rank),
                     "merge dimensions, or raise --max-rank");
  }
  if (type.Bytes() == kSaturated) return InvalidType(text, "a type whose bytes fit 63 bits");
  return type;
}

}  // namespace shardc
