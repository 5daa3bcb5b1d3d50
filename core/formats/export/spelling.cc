#include "core/formats/export/spelling.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/attribute_syntax.h"
#include "core/ops/table.h"

namespace shardc {
namespace {

std::string SpellName(std::string_view name) {
  const auto is_bare = [](char c) { return absl::ascii_isalnum(c) || c == '_' || c == '.'; };
  const bool bare = !name.empty() && (absl::ascii_isalpha(name[0]) || name[0] == '_') &&
                    std::ranges::all_of(name, is_bare);
  return bare ? std::string(name) : SpellString(name);
}

std::string_view SpellBool(int64_t value) { return value != 0 ? "true" : "false"; }

std::string SpellArray(DimSpan values) {
  return absl::StrCat("array<i64", values.empty() ? "" : ": ", absl::StrJoin(values, ", "), ">");
}

std::string SpellFields(const AttributeSyntax& syntax, const Attributes& attributes) {
  std::vector<std::string> fields;
  for (const IntsKey field : syntax.fields) {
    if (field == attr::kIndexVectorDim) {
      fields.push_back(absl::StrCat(field, " = ", attributes.Int(field)));
    } else if (attributes.Has(field)) {
      fields.push_back(
          absl::StrCat(field, " = [", absl::StrJoin(attributes.Ints(field), ", "), "]"));
    }
  }
  return absl::StrCat("#", syntax.tag, "<", absl::StrJoin(fields, ", "), ">");
}

std::string SpellLayout(const ConvolutionLayout& layout, const Attributes& attributes) {
  const DimSpan spatial = attributes.Ints(layout.spatial);
  std::vector<std::string> labels(spatial.size() + 2);
  for (const int i : {0, 1}) labels[attributes.Int(layout.names[i])] = layout.letters[i];
  for (size_t i = 0; i < spatial.size(); ++i) labels[spatial[i]] = absl::StrCat(i);
  return absl::StrCat("[", absl::StrJoin(labels, ", "), "]");
}

std::string SpellCase(const AttributeSyntax& syntax, const OpView& op, std::string_view word) {
  return absl::StrCat(op.kind() == OpKind::kRaggedDot ? "#chlo<" : "#stablehlo<", syntax.tag, " ",
                      word, ">");
}

std::string SpellValue(const AttributeSyntax& syntax, const OpView& op) {
  const Attributes& attributes = op.attributes();
  const DimSpan ints = attributes.Ints(syntax.ints_key());
  const int64_t scalar = attributes.Int(syntax.ints_key(), syntax.absent.value);
  const std::string_view text = attributes.Text(syntax.text_key());
  switch (syntax.form) {
    case AttributeForm::kI64:
      return absl::StrCat(scalar, " : i64");
    case AttributeForm::kI32:
      return absl::StrCat(scalar, " : i32");
    case AttributeForm::kBool:
      return std::string(SpellBool(scalar));
    case AttributeForm::kArray:
      return SpellArray(ints);
    case AttributeForm::kPerDimension:
      return SpellArray(
          attributes.IntsOr(syntax.ints_key(), op.operand_type(0).rank(), syntax.absent.value));
    case AttributeForm::kBoolArray: {
      const auto format = [](std::string* out, int64_t value) { *out += SpellBool(value); };
      return absl::StrCat("array<i1: ", absl::StrJoin(ints, ", ", format), ">");
    }
    case AttributeForm::kPairs:
      return SpellMatrix(ints, 2);
    case AttributeForm::kGroups:
      return SpellMatrix(ints, attributes.Int(attr::kReplicaGroupSize, std::ssize(ints)));
    case AttributeForm::kEnum:
      return SpellCase(syntax, op, text.empty() ? syntax.words[0] : text);
    case AttributeForm::kEnumList: {
      const auto format = [&](std::string* out, int64_t index) {
        const int64_t last = std::ssize(syntax.words) - 1;
        *out += SpellCase(syntax, op, syntax.words[std::clamp<int64_t>(index, 0, last)]);
      };
      return absl::StrCat("[", absl::StrJoin(ints, ", ", format), "]");
    }
    case AttributeForm::kString:
      return SpellString(text);
    case AttributeForm::kLiteral:
      return absl::StrCat("dense<", text, "> : ", SpellType(op.result_type()));
    case AttributeForm::kFields:
      return SpellFields(syntax, attributes);
    case AttributeForm::kLayouts:
      return absl::StrCat("#stablehlo.conv<", SpellLayout(kConvolutionLayouts[0], attributes), "x",
                          SpellLayout(kConvolutionLayouts[1], attributes), "->",
                          SpellLayout(kConvolutionLayouts[2], attributes), ">");
    case AttributeForm::kUnit:
    case AttributeForm::kChannel:
      break;
  }
  return "";
}

// For an attribute that the syntax table does not describe.
std::string SpellByKind(const Attribute& attribute) {
  if (attribute.kind == AttributeKind::kRaw) return std::string(attribute.text);
  if (attribute.kind != AttributeKind::kInts) return SpellString(attribute.text);
  return attribute.ints.size() == 1 ? absl::StrCat(attribute.ints[0], " : i64")
                                    : SpellArray(attribute.ints);
}

// Shardings and sharding rules speak of global tensors, and the rest are our own.
bool IsLeftOut(std::string_view name) {
  return name.starts_with("sdy.") || name.starts_with("shardc.") || name == "mhlo.sharding" ||
         name == "op_name" || name == kOperandNesting || name == kResultNesting ||
         name == kOnlyDevice;
}

}  // namespace

std::string SpellType(const Type& type) {
  if (type.IsToken()) return FormatType(type);
  // XLA has no `index`.
  const bool is_index = type.element == ElementType::kIndex;
  return absl::StrCat("tensor<", FormatType(is_index ? type.WithElement(ElementType::kI64) : type),
                      ">");
}

std::string SpellMatrix(DimSpan values, int64_t row_length) {
  const int64_t rows = row_length > 0 ? std::ssize(values) / row_length : 0;
  std::string text = "dense<";
  for (int64_t row = 0; row < rows; ++row) {
    absl::StrAppend(&text, row == 0 ? "[[" : ", [",
                    absl::StrJoin(values.subspan(row * row_length, row_length), ", "), "]");
  }
  return absl::StrCat(text, rows > 0 ? "]" : "", "> : tensor<", rows, "x", row_length, "xi64>");
}

std::string SpellString(std::string_view text) {
  std::string spelled = "\"";
  for (const char c : text) {
    if (absl::ascii_isprint(c) && c != '"' && c != '\\') {
      spelled += c;
    } else {
      absl::StrAppendFormat(&spelled, "\\%02X", static_cast<uint8_t>(c));
    }
  }
  return spelled + '"';
}

std::vector<SpelledAttribute> SpellAttributes(const OpView& op) {
  std::vector<SpelledAttribute> spelled;
  const absl::Span<const AttributeSyntax> described = Info(op.kind()).attributes;
  for (const AttributeSyntax& syntax : described) {
    const Attribute* given = op.attributes().Find(syntax.name);
    if (given == nullptr && !syntax.absent.required) continue;
    if (syntax.form == AttributeForm::kUnit && !op.attributes().Flag(syntax.ints_key())) continue;
    const bool raw = given != nullptr && given->kind == AttributeKind::kRaw;
    spelled.push_back(
        {std::string(syntax.name), raw ? SpellByKind(*given) : SpellValue(syntax, op)});
  }
  if (const std::string_view sharding = op.attributes().Text(kExportedSharding); !sharding.empty())
    spelled.push_back({"sdy.sharding", std::string(sharding)});
  const bool opaque = op.kind() == OpKind::kCustomCall || op.kind() == OpKind::kUnknown;
  for (const Attribute& attribute : op.attributes()) {
    if (IsLeftOut(attribute.name) || (attribute.kind != AttributeKind::kRaw && !opaque)) continue;
    if (std::ranges::count(described, AttributeKey(attribute.name), &AttributeSyntax::name) > 0)
      continue;
    spelled.push_back({SpellName(attribute.name), SpellByKind(attribute)});
  }
  return spelled;
}

std::vector<SpelledAttribute> SpellPortAttributes(const Attributes& attributes) {
  std::vector<SpelledAttribute> spelled;
  for (const Attribute& attribute : attributes) {
    if (IsLeftOut(attribute.name)) continue;
    spelled.push_back({SpellName(attribute.name), SpellByKind(attribute)});
  }
  return spelled;
}

}  // namespace shardc
