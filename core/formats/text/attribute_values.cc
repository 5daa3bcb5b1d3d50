#include "core/formats/text/attribute_values.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/limits.h"
#include "core/formats/text/group_reader.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/literal.h"

namespace shardc {
namespace {

int64_t ReadScalar(Cursor& cursor) {
  if (cursor.ConsumeWord("true")) return 1;
  if (cursor.ConsumeWord("false")) return 0;
  const int64_t value = cursor.Integer();
  if (cursor.Consume(':')) cursor.Word();
  return value;
}

Integers ReadBracketed(Cursor& cursor) {
  Integers read;
  cursor.List('[', ']', [&] {
    if (cursor.Peek() != '[') {
      read.values.push_back(ReadScalar(cursor));
      return;
    }
    const int64_t before = std::ssize(read.values);
    cursor.List('[', ']', [&] { read.values.push_back(ReadScalar(cursor)); });
    read.row_length = std::ssize(read.values) - before;
  });
  return read;
}

// What stands inside `dense<...>`.
std::string_view ReadLiteral(Cursor& cursor) {
  if (!cursor.ConsumeWord("dense")) cursor.Expected("`dense<...>`");
  cursor.Expect('<');
  const std::string_view literal = cursor.SkipUntil("");
  cursor.Expect('>');
  return literal;
}

// A constant whose contents were left out of the text gets a word in place of its literal.
void ReadConstant(const AttributeSyntax& syntax, MlirText& text, Attributes& attributes) {
  Cursor& cursor = text.cursor;
  if (cursor.ConsumeWord("dense_resource")) {
    cursor.Expect('<');
    const std::string_view digits =
        cursor.Resource(cursor.Peek() == '"' ? cursor.String() : cursor.SkipUntil(""));
    cursor.Expect('>');
    if (digits.empty()) {
      attributes.SetText(syntax.text_key(), AttributeKind::kWord, "elided");
    } else {
      attributes.SetText(syntax.text_key(), AttributeKind::kLiteral,
                         text.program.tables().Keep(absl::StrCat("\"0x", digits, "\"")));
    }
  } else if (cursor.Peek() == '-' || absl::ascii_isdigit(cursor.Peek()) || cursor.LooksAt("true") ||
             cursor.LooksAt("false")) {
    attributes.SetText(syntax.text_key(), AttributeKind::kLiteral,
                       cursor.SkipUntil(":"));  // Of `arith`.
  } else {
    attributes.SetText(syntax.text_key(), AttributeKind::kLiteral, ReadLiteral(cursor));
  }
  if (cursor.Consume(':')) text.types.Read();
}

Integers ReadDense(MlirText& text) {
  Cursor& cursor = text.cursor;
  const char* where = cursor.Here();
  const std::string_view literal = ReadLiteral(cursor);
  cursor.Expect(':');
  const TypeId type_id = text.types.Read();
  if (!cursor.ok()) return {};
  const Type& type = text.program.tables()[type_id];
  // One value may stand for all, but only in something as small as a padding.
  const int64_t most = std::max(std::ssize(literal), 2 * text.context.limits().max_rank);
  if (ClassOf(type.element) > ElementClass::kUnsigned || type.ElementCount() > most) {
    cursor.Fail(where, SyntaxError("expected a list of integers"));
    return {};
  }
  const absl::StatusOr<std::vector<Scalar>> elements = DecodeLiteral(literal, type, cursor.pace());
  cursor.Fail(where, elements.status());
  if (!elements.ok()) return {};
  Integers read{.row_length = type.rank() == 2 ? type.dims[1] : 0};
  for (const Scalar& element : *elements) read.values.push_back(element.integer());
  if (read.values.size() == 1) read.values.resize(type.ElementCount(), int64_t{read.values[0]});
  return read;
}

// `#stablehlo<tag WORD>`, `WORD`, or its index.
int64_t ReadCase(const AttributeSyntax& syntax, Cursor& cursor) {
  const bool wrapped = cursor.Consume('#');
  if (wrapped) {
    cursor.Word();
    cursor.Expect('<');
    cursor.ConsumeWord(syntax.tag);
  }
  const char* where = cursor.Here();
  const int64_t index = absl::ascii_isdigit(cursor.Peek())
                            ? ReadScalar(cursor)
                            : std::ranges::find(syntax.words, cursor.Word()) - syntax.words.begin();
  if (wrapped) cursor.Expect('>');
  if (index < std::ssize(syntax.words)) return index;
  cursor.Fail(where, SyntaxError(absl::StrCat("`", syntax.name, "` must be one of ",
                                              absl::StrJoin(syntax.words, ", "))));
  return 0;
}

// `field = value, ...`, where each field is one of `fields` and is stored under `names`. A comma
// may follow the last.
void ReadFieldList(absl::Span<const IntsKey> fields, absl::Span<const IntsKey> names,
                   MlirText& text, Attributes& attributes) {
  Cursor& cursor = text.cursor;
  do {
    if (cursor.Peek() == '>') return;
    const std::string_view field = cursor.Word();
    const size_t index = std::ranges::find(fields, IntsKey(field)) - fields.begin();
    if (index == fields.size()) {
      cursor.Fail(field.data(),
                  SyntaxError(absl::StrCat("expected one of ", absl::StrJoin(fields, ", "))));
      return;
    }
    cursor.Expect('=');
    attributes.SetInts(names[index], ReadIntegers(text).values);
  } while (cursor.Consume(','));
}

// The same in `#name<...>`.
void ReadFields(absl::Span<const IntsKey> fields, absl::Span<const IntsKey> names, MlirText& text,
                Attributes& attributes) {
  text.cursor.Name('#');
  text.cursor.Expect('<');
  ReadFieldList(fields, names, text, attributes);
  text.cursor.Expect('>');
}

// `[b, 0, 1, f]`
void ReadLayout(const ConvolutionLayout& layout, Cursor& cursor, Attributes& attributes) {
  const char* where = cursor.Here();
  std::vector<std::string_view> labels;
  cursor.List('[', ']', [&] { labels.push_back(cursor.Word()); });
  const auto position = [&](std::string_view label) {
    const int64_t at = std::ranges::find(labels, label) - labels.begin();
    if (at == std::ssize(labels)) {
      cursor.Fail(where, SyntaxError(absl::StrCat("these dimensions lack `", label, "`")));
    }
    return at;
  };
  for (const int i : {0, 1})
    attributes.SetInt(layout.names[i], position(layout.letters.substr(i, 1)));
  constexpr int kMostSpatial = 1000;  // Far above any rank; it bounds the searching.
  Dims spatial;
  for (int i = 0; i + 2 < std::ssize(labels) && i < kMostSpatial; ++i) {
    spatial.push_back(position(absl::StrCat(i)));
  }
  attributes.SetInts(layout.spatial, spatial);
}

// `[b, 0, f]x[0, i, o]->[b, 0, f]`, or `raw` and each dimension by its name.
void ReadLayouts(MlirText& text, Attributes& attributes) {
  Cursor& cursor = text.cursor;
  const bool wrapped = cursor.Consume("#stablehlo.conv<");
  if (cursor.ConsumeWord("raw")) {
    std::vector<IntsKey> fields;
    for (const ConvolutionLayout& layout : kConvolutionLayouts) {
      fields.insert(fields.end(), {layout.names[0], layout.names[1], layout.spatial});
      attributes.SetInt(layout.names[0], 0).SetInt(layout.names[1], 0);
    }
    ReadFieldList(fields, fields, text, attributes);
  } else {
    ReadLayout(kConvolutionLayouts[0], cursor, attributes);
    cursor.Expect('x');
    ReadLayout(kConvolutionLayouts[1], cursor, attributes);
    cursor.Expect("->");
    ReadLayout(kConvolutionLayouts[2], cursor, attributes);
  }
  if (wrapped) cursor.Expect('>');
}

Dims ReadPairs(const AttributeSyntax& syntax, MlirText& text) {
  const char* where = text.cursor.Here();
  const Integers pairs = ReadIntegers(text);
  if (!pairs.values.empty() && pairs.row_length != 2) {
    text.cursor.Fail(where,
                     SyntaxError(absl::StrCat("`", syntax.name, "` must be a list of pairs")));
  }
  return pairs.values;
}

void SetUnlessDefault(const AttributeSyntax& syntax, DimSpan values, Attributes& attributes) {
  const bool droppable = !syntax.absent.required || syntax.form == AttributeForm::kBool;
  if (droppable && std::ranges::count(values, syntax.absent.value) == std::ssize(values)) return;
  attributes.SetInts(syntax.ints_key(), values);
}

}  // namespace

Integers ReadIntegers(MlirText& text) {
  Cursor& cursor = text.cursor;
  if (cursor.Peek() == '[') return ReadBracketed(cursor);
  if (cursor.LooksAt("dense")) return ReadDense(text);
  if (!cursor.ConsumeWord("array")) return {.values = {ReadScalar(cursor)}};
  Integers read;
  cursor.Expect('<');
  cursor.Word();
  for (char separator = ':'; cursor.Consume(separator); separator = ',') {
    read.values.push_back(ReadScalar(cursor));
  }
  cursor.Expect('>');
  return read;
}

void ReadAttributeValue(const AttributeSyntax& syntax, MlirText& text, Attributes& attributes) {
  Cursor& cursor = text.cursor;
  switch (syntax.form) {
    case AttributeForm::kI64:
    case AttributeForm::kI32:
    case AttributeForm::kBool:
      SetUnlessDefault(syntax, {ReadScalar(cursor)}, attributes);
      break;
    case AttributeForm::kUnit:
      if (cursor.ConsumeWord("false")) break;
      if (!cursor.ConsumeWord("true")) cursor.ConsumeWord("unit");
      attributes.SetInt(syntax.ints_key(), 1);
      break;
    case AttributeForm::kArray:
    case AttributeForm::kPerDimension:
    case AttributeForm::kBoolArray:
      SetUnlessDefault(syntax, ReadIntegers(text).values, attributes);
      break;
    case AttributeForm::kPairs:
      SetUnlessDefault(syntax, ReadPairs(syntax, text), attributes);
      break;
    case AttributeForm::kGroups:
      if (const Integers groups = ReadGroups(text); !groups.values.empty()) {
        attributes.SetInts(syntax.ints_key(), groups.values)
            .SetInt(attr::kReplicaGroupSize, groups.row_length);
      }
      break;
    case AttributeForm::kEnum:
      if (const int64_t index = ReadCase(syntax, cursor); index > 0 || syntax.absent.required) {
        attributes.SetText(syntax.text_key(), AttributeKind::kWord, syntax.words[index]);
      }
      break;
    case AttributeForm::kEnumList: {
      Dims cases;
      cursor.List('[', ']', [&] { cases.push_back(ReadCase(syntax, cursor)); });
      SetUnlessDefault(syntax, cases, attributes);
      break;
    }
    case AttributeForm::kString:
      attributes.SetText(syntax.text_key(), AttributeKind::kString,
                         Unescape(cursor.String(), text.program.tables()));
      break;
    case AttributeForm::kLiteral:
      ReadConstant(syntax, text, attributes);

      break;
    case AttributeForm::kFields:
      if (syntax.fields.back() == attr::kIndexVectorDim)
        attributes.SetInt(attr::kIndexVectorDim, 0);
      ReadFields(syntax.fields, syntax.fields, text, attributes);
      break;
    case AttributeForm::kLayouts:
      ReadLayouts(text, attributes);
      break;
    case AttributeForm::kChannel:
      ReadFields({IntsKey("handle"), IntsKey("type")}, {attr::kChannelId, attr::kChannelType}, text,
                 attributes);
      break;
  }
}

}  // namespace shardc
