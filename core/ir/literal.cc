#include "core/ir/literal.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/base/arithmetic.h"
#include "core/base/diagnostic.h"
#include "core/base/pace.h"
#include "core/base/status_macros.h"

namespace shardc {
namespace {

constexpr size_t kShortText = 4096;
constexpr int64_t kStepsPerNumber = 4;
constexpr std::string_view kBytesPrefix = "\"0x";

absl::Status Malformed(const Type& type, std::string_view cause) {
  return InvalidInput("INVALID_LITERAL",
                      absl::StrCat("the literal does not fit ", FormatType(type), ": ", cause),
                      "give one element for all, or nested lists of the type's shape");
}

std::optional<uint64_t> ParseNatural(std::string_view digits, int base) {
  uint64_t value = 0;
  const char* const end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value, base);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

bool FitsBits(uint64_t bits, int width) { return width >= 64 || bits >> width == 0; }

// As in MLIR, a signless integer may be written with a sign or as its bits.
std::optional<Scalar> ParseInteger(std::string_view word, ElementType element) {
  if (element == ElementType::kI1 && (word == "true" || word == "false")) {
    return Scalar::Integer(word == "true" ? 1 : 0);
  }
  const bool negative = word.starts_with('-');
  if (negative) word.remove_prefix(1);
  const std::optional<uint64_t> magnitude =
      word.starts_with("0x") ? ParseNatural(word.substr(2), 16) : ParseNatural(word, 10);
  if (!magnitude.has_value() || !FitsBits(*magnitude, BitWidth(element))) return std::nullopt;
  if (!negative || *magnitude == 0) return FromBits(*magnitude, element);
  if (ClassOf(element) == ElementClass::kUnsigned ||
      !FitsBits(*magnitude - 1, BitWidth(element) - 1)) {
    return std::nullopt;
  }
  return FromBits(0 - *magnitude, element);
}

std::optional<Scalar> ParseFloat(std::string_view word, ElementType element) {
  if (word.starts_with("0x")) {
    const std::optional<uint64_t> bits = ParseNatural(word.substr(2), 16);
    if (!bits.has_value() || !FitsBits(*bits, BitWidth(element))) return std::nullopt;
    return FromBits(*bits, element);
  }
  const std::string_view digits = word.substr(word.starts_with('-') ? 1 : 0);
  double value = 0;
  if (digits.empty() || !absl::ascii_isdigit(digits[0]) || !absl::SimpleAtod(word, &value)) {
    return std::nullopt;
  }
  return Narrow(Scalar::Real(value), element);
}

bool EndsNumber(char c) {
  return c == ',' || c == ']' || c == ')' || c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

// Reads a literal that is not quoted bytes, and appends its elements to `out` if there is one.
class ListReader {
 public:
  ListReader(std::string_view text, const Type& type, std::vector<Scalar>* out, Pace& pace)
      : rest_(text), type_(type), out_(out), pace_(pace) {}

  absl::Status Read() {
    if (rest_.empty()) {
      return type_.ElementCount() == 0 ? absl::OkStatus() : Malformed(type_, "it is empty");
    }
    RETURN_IF_ERROR(rest_.starts_with('[') ? ReadList(0) : ReadElement());
    return rest_.empty() ? absl::OkStatus() : Unexpected("its end");
  }

 private:
  // Recursion is bounded by the rank.
  absl::Status ReadList(int dim) {
    if (dim == type_.rank()) return Malformed(type_, "its lists are nested too deeply");
    if (!Take('[')) return Unexpected("`[`");
    int64_t count = 0;
    for (; !Take(']'); ++count) {
      if (!pace_.Go(kStepsPerNumber)) return pace_.status();
      if (count > 0 && !Take(',')) return Unexpected("`,` or `]`");
      const bool nested = dim + 1 < type_.rank() || Next() == '[';
      RETURN_IF_ERROR(nested ? ReadList(dim + 1) : ReadElement());
    }
    if (count == type_.dims[dim]) return absl::OkStatus();
    return Malformed(type_, absl::StrCat("a list for dimension ", dim, " has length ", count));
  }

  absl::Status ReadElement() {
    Scalar value;
    if (ClassOf(type_.element) == ElementClass::kComplex) {
      if (!Take('(')) return Unexpected("`(`");
      ASSIGN_OR_RETURN(const Scalar real, ReadNumber());
      if (!Take(',')) return Unexpected("`,`");
      ASSIGN_OR_RETURN(const Scalar imag, ReadNumber());
      if (!Take(')')) return Unexpected("`)`");
      value = Scalar::Complex({real.real(), imag.real()});
    } else {
      ASSIGN_OR_RETURN(value, ReadNumber());
    }
    if (out_ != nullptr) out_->push_back(value);
    return absl::OkStatus();
  }

  absl::StatusOr<Scalar> ReadNumber() {
    Next();
    const std::string_view word(rest_.begin(), std::ranges::find_if(rest_, EndsNumber));
    const ElementType part = PartType(type_.element);
    const std::optional<Scalar> value =
        IsInexact(part) ? ParseFloat(word, part) : ParseInteger(word, part);
    if (!value.has_value()) return Unexpected(absl::StrCat("a value of ", ElementName(part)));
    rest_.remove_prefix(word.size());
    return *value;
  }

  char Next() {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return rest_.empty() ? '\0' : rest_.front();
  }

  bool Take(char wanted) {
    if (Next() != wanted) return false;
    rest_.remove_prefix(1);
    return true;
  }

  absl::Status Unexpected(std::string_view wanted) const {
    std::string found(rest_.substr(0, 24));
    std::ranges::replace_if(found, [](char c) { return !absl::ascii_isprint(c); }, ' ');
    return Malformed(type_, absl::StrCat("expected ", wanted, " at `", found, "`"));
  }

  std::string_view rest_;
  const Type& type_;
  std::vector<Scalar>* out_;
  Pace& pace_;
};

// The digits of quoted bytes, and how they hold the elements.
struct Blob {
  std::string_view digits;
  int64_t count = 0;    // Of elements given: all, or one.
  bool packed = false;  // Eight i1 to a byte, as MLIR wrote them until version 22.
};

absl::StatusOr<Blob> MeasureBlob(std::string_view text, const Type& type) {
  if (text.size() % 2 != 0 || !text.ends_with('"')) {
    return Malformed(type, "its quotes do not hold whole bytes");
  }
  const std::string_view digits =
      text.substr(kBytesPrefix.size(), text.size() - kBytesPrefix.size() - 1);
  const int64_t bytes = std::ssize(digits) / 2;
  const int64_t each = CeilDivide(BitWidth(type.element), 8);
  const int64_t count = type.ElementCount();
  if (bytes == SaturatingMultiply(count, each)) return Blob{digits, count};
  if (type.element == ElementType::kI1 && bytes == CeilDivide(count, 8)) {
    return Blob{digits, count, /*packed=*/true};
  }
  if (bytes == each) return Blob{digits, 1};
  return Malformed(type, absl::StrCat("it has ", bytes, " bytes"));
}

// Takes `bytes` little-endian bytes from the front of `digits`.
std::optional<uint64_t> TakeBytes(std::string_view& digits, int64_t bytes) {
  const std::optional<uint64_t> reversed = ParseNatural(digits.substr(0, 2 * bytes), 16);
  digits.remove_prefix(2 * bytes);
  if (!reversed.has_value()) return std::nullopt;
  return __builtin_bswap64(*reversed) >> (64 - 8 * bytes);
}

absl::StatusOr<std::vector<Scalar>> DecodeBlob(Blob blob, const Type& type, Pace& pace) {
  const ElementType part = PartType(type.element);
  const int64_t bytes = CeilDivide(BitWidth(part), 8);
  std::vector<Scalar> elements;
  elements.reserve(blob.count);
  while (!blob.digits.empty()) {
    if (!pace.Go(kStepsPerNumber)) return pace.status();
    const std::optional<uint64_t> first = TakeBytes(blob.digits, bytes);
    const std::optional<uint64_t> second =
        part == type.element ? first : TakeBytes(blob.digits, bytes);
    if (!first.has_value() || !second.has_value()) return Malformed(type, "it is not hexadecimal");
    if (part != type.element) {
      elements.push_back(
          Scalar::Complex({FromBits(*first, part).real(), FromBits(*second, part).real()}));
      continue;
    }
    for (int i = 0; i < (blob.packed ? 8 : 1); ++i) elements.push_back(FromBits(*first >> i, part));
  }
  elements.resize(blob.count);
  return elements;
}

std::optional<std::vector<Scalar>> DecodeShort(std::string_view text, const Type& type) {
  if (text.size() > kShortText) return std::nullopt;
  absl::StatusOr<std::vector<Scalar>> elements = DecodeLiteral(text, type);
  if (!elements.ok()) return std::nullopt;
  return *std::move(elements);
}

std::optional<Scalar> SplatValue(std::string_view text, const Type& type) {
  const std::optional<std::vector<Scalar>> elements = DecodeShort(text, type);
  if (!elements.has_value()) return std::nullopt;
  if (elements->empty()) return Scalar();
  if (std::ranges::count(*elements, elements->front()) != std::ssize(*elements))
    return std::nullopt;
  return elements->front();
}

std::string FloatLiteral(double value, ElementType element) {
  const Scalar stored = Narrow(Scalar::Real(value), element);
  std::string text = absl::StrFormat("%.6e", stored.real());
  if (ParseFloat(text, element) == stored) return text;
  if (std::isfinite(stored.real())) return absl::StrFormat("%.16e", stored.real());
  return absl::StrFormat("0x%X", ToBits(stored, element));
}

}  // namespace

absl::Status CheckLiteral(std::string_view text, const Type& type, Pace& pace) {
  text = absl::StripAsciiWhitespace(text);
  if (text.starts_with(kBytesPrefix) && text.size() > kShortText) {
    return MeasureBlob(text, type).status();
  }
  if (text.size() <= kShortText) return DecodeLiteral(text, type).status();
  return ListReader(text, type, nullptr, pace).Read();
}

absl::StatusOr<std::vector<Scalar>> DecodeLiteral(std::string_view text, const Type& type) {
  Pace pace;
  return DecodeLiteral(text, type, pace);
}

absl::StatusOr<std::vector<Scalar>> DecodeLiteral(std::string_view text, const Type& type,
                                                  Pace& pace) {
  if (type.IsToken()) return Malformed(type, "a token has no value");
  text = absl::StripAsciiWhitespace(text);
  if (text.starts_with(kBytesPrefix)) {
    ASSIGN_OR_RETURN(const Blob blob, MeasureBlob(text, type));
    return DecodeBlob(blob, type, pace);
  }
  std::vector<Scalar> elements;
  elements.reserve(std::min(type.ElementCount(), std::ssize(text) / 2));
  RETURN_IF_ERROR(ListReader(text, type, &elements, pace).Read());
  return elements;
}

std::optional<std::string> SplatLiteral(std::string_view text, const Type& type) {
  const std::optional<Scalar> value = SplatValue(text, type);
  if (!value.has_value()) return std::nullopt;
  return ScalarLiteral(*value, type.element);
}

bool IsIdentityLiteral(std::string_view text, const Type& type, Combiner combiner) {
  const std::optional<Scalar> value = SplatValue(text, type);
  if (!value.has_value()) return false;
  const Scalar identity = Identity(combiner, type.element);
  return IsInexact(type.element) ? value->complex() == identity.complex() : *value == identity;
}

std::optional<Dims> SmallIntegers(std::string_view text, const Type& type) {
  if (IsInexact(type.element) || type.ElementCount() > kSmallLiteral) return std::nullopt;
  const std::optional<std::vector<Scalar>> elements = DecodeShort(text, type);
  if (!elements.has_value()) return std::nullopt;
  Dims values(type.ElementCount());
  for (size_t i = 0; i < values.size(); ++i) {
    const int64_t value = (*elements)[elements->size() == 1 ? 0 : i].integer();
    values[i] = type.element == ElementType::kU64 && value < 0 ? kSaturated : value;
  }
  return values;
}

std::string ScalarLiteral(Scalar value, ElementType element) {
  switch (ClassOf(element)) {
    case ElementClass::kBool:
      return value.integer() != 0 ? "true" : "false";
    case ElementClass::kUnsigned:
      return absl::StrCat(value.natural());
    case ElementClass::kFloat:
      return FloatLiteral(value.real(), element);
    case ElementClass::kComplex:
      return absl::StrCat("(", FloatLiteral(value.real(), PartType(element)), ",",
                          FloatLiteral(value.imag(), PartType(element)), ")");
    case ElementClass::kSigned:
    case ElementClass::kToken:
      break;
  }
  return absl::StrCat(value.integer());
}

std::string IdentityLiteral(Combiner combiner, ElementType element) {
  return ScalarLiteral(Identity(combiner, element), element);
}

std::string ZeroLiteral(ElementType element) { return ScalarLiteral({}, element); }

std::string ListLiteral(absl::Span<const Scalar> elements, const Type& type) {
  if (elements.empty()) return "";
  std::string text(type.rank(), '[');
  for (int64_t i = 0; i < std::ssize(elements); ++i) {
    if (i > 0) {
      int ended = 0;  // Lists that end before this element.
      for (int64_t rest = i; rest % type.dims[type.rank() - 1 - ended] == 0; ++ended) {
        rest /= type.dims[type.rank() - 1 - ended];
      }
      text.append(ended, ']').append(", ").append(ended, '[');
    }
    text += ScalarLiteral(elements[i], type.element);
  }
  return text.append(type.rank(), ']');
}

}  // namespace shardc
