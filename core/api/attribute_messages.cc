#include "core/api/attribute_messages.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "core/api/diagnostics.h"
#include "core/base/diagnostic.h"
#include "core/base/status_macros.h"
#include "core/formats/text/cursor.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/literal.h"
#include "core/ir/scalar.h"

namespace shardc::api {
namespace {

std::string SpellReals(const v1::Attribute& message) {
  // StableHLO fixes the type of this one.
  const ElementType element =
      message.name() == std::string_view(attr::kEpsilon) ? ElementType::kF32 : ElementType::kF64;
  const std::string numbers = absl::StrJoin(
      message.reals(), ", ",
      [&](std::string* out, double value) { *out += ScalarLiteral(Scalar::Real(value), element); });
  return message.reals_size() == 1
             ? absl::StrCat(numbers, " : ", ElementName(element))
             : absl::StrCat("array<", ElementName(element), ": ", numbers, ">");
}

absl::Status BadElements(const Type& type, std::string_view cause, std::string_view fix) {
  return InvalidInput("INVALID_LITERAL",
                      absl::StrCat("the value does not fit ", FormatType(type), ": ", cause), fix);
}

absl::StatusOr<std::vector<Scalar>> ReadIntegers(const v1::Attribute& message, const Type& type) {
  if (!message.reals().empty()) return BadElements(type, "it has floats", "give them in `ints`");
  std::vector<Scalar> elements;
  for (const int64_t value : message.ints()) {
    elements.push_back(Scalar::Integer(value));
    if (Narrow(elements.back(), type.element) == elements.back()) continue;
    return BadElements(type, absl::StrCat(value, " is out of range"), "use a wider type");
  }
  return elements;
}

absl::StatusOr<std::vector<Scalar>> ReadFloats(const v1::Attribute& message, const Type& type) {
  std::vector<double> parts(message.reals().begin(), message.reals().end());
  for (const int64_t value : message.ints()) parts.push_back(static_cast<double>(value));
  const bool complex = PartType(type.element) != type.element;
  if (complex && parts.size() % 2 != 0) {
    return BadElements(type, "a real part has no imaginary part", "give two numbers for each");
  }
  std::vector<Scalar> elements;
  for (size_t i = 0; i < parts.size(); i += complex ? 2 : 1) {
    elements.push_back(complex ? Scalar::Complex({parts[i], parts[i + 1]})
                               : Scalar::Real(parts[i]));
  }
  return elements;
}

void WriteElements(absl::Span<const Scalar> elements, ElementType element, Pace& pace,
                   v1::Attribute& out) {
  const bool inexact = IsInexact(element);
  const bool complex = PartType(element) != element;
  for (const int64_t i : pace.Upto(std::ssize(elements))) {
    const Scalar value = elements[i];
    if (!inexact) out.add_ints(value.integer());
    if (inexact) out.add_reals(value.real());
    if (complex) out.add_reals(value.imag());
  }
}

// Takes `3 : i32`, `true`, `1.5`, `array<f32: 1.0, 2.0>` and the nothing of a unit attribute.
// Returns false for any other.
bool WriteNumbers(std::string_view raw, Pace& pace, v1::Attribute& out) {
  Type type;
  std::string literal;
  std::string_view element;
  if (raw.empty() || raw == "unit" || raw == "true" || raw == "false") {
    literal = raw == "false" ? "0" : "1";
    element = "i1";
  } else if (absl::ConsumePrefix(&raw, "array<") && absl::ConsumeSuffix(&raw, ">")) {
    element = raw.substr(0, raw.find(':'));
    const std::string_view numbers = raw.substr(std::min(element.size() + 1, raw.size()));
    literal = absl::StrCat("[", numbers, "]");
    type.dims = {numbers.empty() ? 0 : std::ranges::count(numbers, ',') + 1};
  } else if (absl::ascii_isdigit(raw[0]) || raw[0] == '-') {
    literal = raw.substr(0, raw.find(':'));
    const bool has_point = literal.find('.') != std::string::npos;
    element = literal.size() < raw.size() ? raw.substr(literal.size() + 1)
              : has_point                 ? "f64"
                                          : "i64";
  }
  const std::optional<ElementType> named = ElementNamed(absl::StripAsciiWhitespace(element));
  if (!named.has_value()) return false;
  type.element = *named;
  const absl::StatusOr<std::vector<Scalar>> elements = DecodeLiteral(literal, type, pace);
  if (elements.ok()) WriteElements(*elements, type.element, pace, out);
  return elements.ok();
}

}  // namespace

absl::Status CheckNumberCount(int64_t count) {
  constexpr int64_t kMost = 1 << 16;
  if (count <= kMost) return absl::OkStatus();
  return BadRequest(absl::StrCat("there are over ", kMost, " numbers"),
                    "give so many as `literal` or `raw`, or pass them as an argument");
}

Attribute ReadAttribute(const v1::Attribute& message, Tables& tables) {
  const auto with = [&](AttributeKind kind, std::string_view text) {
    return Attribute{.name = message.name(), .kind = kind, .text = text};
  };
  switch (message.value_case()) {
    case v1::Attribute::kWord:
      return with(AttributeKind::kWord, message.word());
    case v1::Attribute::kText:
      return with(AttributeKind::kString, message.text());
    case v1::Attribute::kData:
      return with(AttributeKind::kString, message.data());
    case v1::Attribute::kLiteral:
      return with(AttributeKind::kLiteral, message.literal());
    case v1::Attribute::kRaw:
      return with(AttributeKind::kRaw, message.raw());
    case v1::Attribute::VALUE_NOT_SET:
      break;
  }
  if (!message.reals().empty()) return with(AttributeKind::kRaw, tables.Keep(SpellReals(message)));
  return {.name = message.name(), .ints = Dims(message.ints().begin(), message.ints().end())};
}

absl::StatusOr<Attribute> ReadElements(const v1::Attribute& message, const Type& type,
                                       Tables& tables) {
  RETURN_IF_ERROR(CheckNumberCount(message.ints_size()));
  if (type.IsToken() || !type.IsStatic()) {
    return BadElements(type, "no constant has that type", "give a tensor of a static shape");
  }
  ASSIGN_OR_RETURN(const std::vector<Scalar> elements, IsInexact(type.element)
                                                           ? ReadFloats(message, type)
                                                           : ReadIntegers(message, type));
  if (elements.size() != 1 && std::ssize(elements) != type.ElementCount()) {
    return BadElements(type, absl::StrCat("it has ", elements.size(), " elements"),
                       "give all of them, or one for all");
  }
  const std::string literal =
      elements.size() == 1 ? ScalarLiteral(elements[0], type.element) : ListLiteral(elements, type);
  return Attribute{
      .name = message.name(), .kind = AttributeKind::kLiteral, .text = tables.Keep(literal)};
}

void WriteAttribute(const Attribute& attribute, v1::Attribute& out) {
  out.set_name(ValidUtf8(attribute.name));
  std::string text = ValidUtf8(attribute.text);
  switch (attribute.kind) {
    case AttributeKind::kInts:
      out.mutable_ints()->Assign(attribute.ints.begin(), attribute.ints.end());
      break;
    case AttributeKind::kWord:
      out.set_word(std::move(text));
      break;
    case AttributeKind::kString:
      if (text == attribute.text) {
        out.set_text(std::move(text));
      } else {
        out.set_data(attribute.text);
      }
      break;
    case AttributeKind::kLiteral:
      out.set_literal(std::move(text));
      break;
    case AttributeKind::kRaw:
      out.set_raw(std::move(text));
      break;
  }
}

absl::Status WriteDecodedAttribute(const OpView& op, const Attribute& attribute, Pace& pace,
                                   v1::Attribute& out) {
  out.set_name(ValidUtf8(attribute.name));
  if (op.kind() == OpKind::kConstant && attribute.kind == AttributeKind::kLiteral &&
      attribute.name == attr::kValue) {
    ASSIGN_OR_RETURN(const std::vector<Scalar> elements,
                     DecodeLiteral(attribute.text, op.result_type(), pace));
    WriteElements(elements, op.result_type().element, pace, out);
    return pace.status();
  }
  Attribute decoded = attribute;
  if (attribute.kind == AttributeKind::kRaw) {
    const std::string_view raw = absl::StripAsciiWhitespace(attribute.text);
    if (WriteNumbers(raw, pace, out)) return pace.status();
    if (raw.starts_with('"') && Unquoted(raw).size() + 2 == raw.size()) {
      decoded.kind = AttributeKind::kString;
      decoded.text = Unescape(Unquoted(raw), op.program().tables());
    }
  }
  WriteAttribute(decoded, out);
  return pace.status();
}

}  // namespace shardc::api
