#include "core/formats/text/type_reader.h"

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/base/diagnostic.h"
#include "core/base/limits.h"
#include "core/formats/text/limit_errors.h"
#include "core/formats/text/quantized_type.h"

namespace shardc {
namespace {

// A name and what it has in angle brackets, such as `complex<f32>` or `!stablehlo.token`.
std::string_view SkipType(Cursor& cursor) {
  const char* start = cursor.Here();
  cursor.Consume('!');
  std::string_view last = cursor.Word();
  if (last.empty()) cursor.Expected("a type");
  if (cursor.Peek() == '<') last = cursor.SkipGroup();
  return cursor.ok() ? std::string_view(start, last.data() + last.size()) : std::string_view();
}

}  // namespace

absl::InlinedVector<int, 4> ItemSizes(std::string_view nesting) {
  absl::InlinedVector<int, 4> sizes;
  int depth = 0;
  for (const char c : nesting) {
    if (depth == 0) sizes.push_back(0);
    if (c == '.') {
      ++sizes.back();
    } else {
      depth += c == '(' ? 1 : -1;
    }
  }
  return sizes;
}

TypeId TypeReader::Read() { return Read(cursor_.Resolve(SkipType(cursor_))); }

TypeId TypeReader::Read(std::string_view spelling) {
  if (!cursor_.ok()) return {};
  if (const auto found = known_.find(spelling); found != known_.end()) return TypeId(found->second);
  Type type;
  cursor_.Within(spelling, [&] {
    if (cursor_.ConsumeWord("tensor") || cursor_.ConsumeWord("memref")) {
      type = ReadTensor();
    } else {
      ReadElement(type);
    }
  });
  if (!cursor_.ok()) return {};
  const TypeId id = tables_.Intern(type);
  known_[spelling] = id.index();
  return id;
}

Type TypeReader::ReadTensor() {
  Type type;
  cursor_.Expect('<');
  if (cursor_.Peek() == '*') {
    cursor_.Fail(cursor_.Here(), Unsupported("UNSUPPORTED_TYPE", "a tensor has no rank",
                                             "write its dimensions, with `?` for unknown sizes"));
  }
  while (cursor_.Peek() == '?' || absl::ascii_isdigit(cursor_.Peek())) {
    if (type.rank() >= limits_.max_rank) cursor_.Fail(cursor_.Here(), RankTooHigh(limits_));
    type.dims.push_back(cursor_.Consume('?') ? kDynamic : cursor_.Integer());
    cursor_.Expect('x');
  }
  const char* element = cursor_.Here();
  ReadElement(type);
  if (!ScalesFit(type)) {
    cursor_.Fail(element,
                 InvalidInput("INVALID_TYPE", "the scales do not fit the quantized dimension",
                              "give one for each index of a dimension of the tensor"));
  }
  if (cursor_.Consume(',')) cursor_.SkipUntil("");  // An encoding, such as bounds on dynamic sizes.
  cursor_.Expect('>');
  return type;
}

void TypeReader::ReadElement(Type& type) {
  const std::string_view name = cursor_.Resolve(SkipType(cursor_));
  if (!cursor_.ok()) return;
  if (name.starts_with("!quant.uniform<"))
    type.quantization = tables_.Keep(CanonicalQuantized(name));
  const std::optional<ElementType> element =
      type.quantization.empty() ? ElementNamed(name) : StorageOf(name);
  if (element.has_value()) {
    type.element = *element;
  } else {
    cursor_.Fail(name.data(),
                 Unsupported("UNSUPPORTED_TYPE", absl::StrCat("unknown type ", Quoted(name)),
                             "use a tensor of one of StableHLO's element types"));
  }
}

void TypeReader::ReadItem(TypeList& list, int depth) {
  if (depth > limits_.max_nesting) cursor_.Fail(cursor_.Here(), NestedTooDeeply(limits_));
  if (cursor_.LooksAt("tensor<")) {
    const auto found = known_.find(cursor_.PeekThrough('>'));
    if (found != known_.end() && cursor_.Consume(found->first))
      return list.Add(TypeId(found->second));
  }
  // Ops run in order, so a future is as good as the values that it promises.
  if (cursor_.ConsumeWord("tuple") || cursor_.ConsumeWord("!stablehlo.future")) {
    list.nesting += '(';
    cursor_.List('<', '>', [&] { ReadItem(list, depth + 1); });
    list.nesting += ')';
    return;
  }
  const std::string_view spelling = cursor_.Resolve(SkipType(cursor_));
  list.has_buffers |= spelling.starts_with("memref");
  if (const TypeId type = Read(spelling); type.valid()) list.Add(type);
}

void TypeReader::ReadItems(TypeList& list) {
  do {
    ReadItem(list);
  } while (cursor_.Consume(','));
}

void TypeReader::ReadResults(TypeList& list) {
  if (cursor_.Peek() == '(') {
    cursor_.List('(', ')', [&] { ReadItem(list); });
  } else {
    ReadItem(list);
  }
}

void TypeReader::ReadFunction(TypeList& operands, TypeList& results) {
  cursor_.List('(', ')', [&] { ReadItem(operands); });
  cursor_.Expect("->");
  ReadResults(results);
}

std::string FormatTypes(const Tables& tables, absl::Span<const TypeId> types) {
  constexpr size_t kMost = 8;
  std::string text;
  for (const TypeId type : types.subspan(0, kMost)) {
    absl::StrAppend(&text, text.empty() ? "" : ", ", FormatType(tables[type]));
  }
  return absl::StrCat("(", text, types.size() > kMost ? ", ...)" : ")");
}

}  // namespace shardc
