#include "client/cli/json.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/json/json.h"
#include "google/protobuf/wrappers.pb.h"
#include "utf8_validity.h"

namespace shardc::client {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Reflection;

constexpr int kEveryDepth = std::numeric_limits<int>::max();
constexpr size_t kLongestInteger = 20;

constexpr auto kNeedsEscape = [] {
  std::array<bool, 256> table{};
  for (int c = 0; c < std::ssize(table); ++c) {
    table[c] = c < ' ' || c > '~' || c == '"' || c == '\\' || c == '<' || c == '>';
  }
  return table;
}();

bool NeedsEscape(char c) { return kNeedsEscape[static_cast<unsigned char>(c)]; }

// Without the quotes around it.
std::string Escape(std::string_view text) {
  std::string json;
  while (!text.empty()) {
    const size_t valid = utf8_range::SpanStructurallyValid(text);
    google::protobuf::StringValue value;
    value.set_value(text.substr(0, valid));
    std::string quoted;
    // It fails only on text that is not UTF-8.
    if (google::protobuf::json::MessageToJsonString(value, &quoted).ok()) {
      json.append(quoted, 1, quoted.size() - 2);
    }
    if (valid < text.size()) json += "\\ufffd";
    text.remove_prefix(std::min(valid + 1, text.size()));
  }
  return json;
}

std::string Indented(const google::protobuf::Message& message, bool with_zeros) {
  JsonWriter json(kEveryDepth);
  json.Message(message, with_zeros);
  return std::move(json).Finish();
}

}  // namespace

// A field at one place in a tree of messages, with all that is the same each time it is written.
struct JsonWriter::Field {
  const FieldDescriptor* descriptor;
  bool may_be_absent;
  std::string key;  // From the comma before it to the colon after it.
  Layout inner;     // Of its messages.
};

// Waits for the first message at its place, as most places of the API stay empty.
void JsonWriter::LayOut(const google::protobuf::Message& message, bool with_zeros,
                        Layout& layout) const {
  layout.reflection = message.GetReflection();
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  const std::string start = indented() ? ",\n" + std::string(closers_.size(), ' ') : ",";
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor* field = type.field(i);
    layout.fields.push_back(
        {.descriptor = field,
         .may_be_absent = !with_zeros || field->has_presence(),
         .key = absl::StrCat(start, "\"", field->name(), indented() ? "\": " : "\":")});
  }
  // The order in which protobuf prints them.
  std::ranges::sort(layout.fields, {}, [](const Field& f) { return f.descriptor->number(); });
}

JsonWriter& JsonWriter::Begin(char open, char close) {
  BeginItem();
  Put(open);
  closers_ += close;
  first_ = true;
  return *this;
}

JsonWriter& JsonWriter::End() {
  const bool own_line = !first_ && indented();
  const char close = closers_.back();
  closers_.pop_back();
  if (own_line) NewLine();
  Put(close);
  first_ = false;
  return *this;
}

JsonWriter& JsonWriter::Key(std::string_view name) {
  Text(name);
  Put(indented() ? ": " : ":");
  after_key_ = true;
  return *this;
}

JsonWriter& JsonWriter::Text(std::string_view text) {
  BeginItem();
  Put('"');
  if (std::ranges::any_of(text, NeedsEscape)) {
    Put(Escape(text));
  } else {
    Put(text);
  }
  Put('"');
  return *this;
}

JsonWriter& JsonWriter::Integer(int64_t number) {
  BeginItem();
  PutInteger(number);
  return *this;
}

JsonWriter& JsonWriter::QuotedInteger(int64_t number) {
  BeginItem();
  Put('"');
  PutInteger(number);
  Put('"');
  return *this;
}

JsonWriter& JsonWriter::Real(double number) {
  if (!std::isfinite(number)) return Null();
  // As SimpleDtoa() of protobuf spells it, but without printf and strtod.
  std::array<char, 32> digits{};
  const auto spell = [&](int precision) {
    return std::to_chars(digits.begin(), digits.end(), number, std::chars_format::general,
                         precision)
        .ptr;
  };
  const char* end = spell(std::numeric_limits<double>::digits10);
  double read = 0;
  std::from_chars(digits.data(), end, read);
  if (read != number) end = spell(std::numeric_limits<double>::max_digits10);
  return Raw({digits.data(), end});
}

JsonWriter& JsonWriter::Message(const google::protobuf::Message& message, bool with_zeros) {
  Layout layout;
  return Object(message, with_zeros, layout);
}

JsonWriter& JsonWriter::Object(const google::protobuf::Message& message, bool with_zeros,
                               Layout& layout) {
  BeginObject();
  if (layout.reflection == nullptr) LayOut(message, with_zeros, layout);
  const Reflection& reflection = *layout.reflection;
  for (Field& field : layout.fields) {
    const bool repeated = field.descriptor->is_repeated();
    const int size = repeated ? reflection.FieldSize(message, field.descriptor) : 0;
    if (field.may_be_absent &&
        (repeated ? size == 0 : !reflection.HasField(message, field.descriptor))) {
      continue;
    }
    Put(std::string_view(field.key).substr(std::exchange(first_, false) ? 1 : 0));
    after_key_ = true;
    if (!repeated) {
      Value(message, reflection, field, /*index=*/-1, with_zeros);
      continue;
    }
    BeginList();
    for (int i = 0; i < size; ++i) Value(message, reflection, field, i, with_zeros);
    End();
  }
  return End();
}

JsonWriter& JsonWriter::Value(const google::protobuf::Message& message,
                              const Reflection& reflection, Field& place, int index,
                              bool with_zeros) {
  const FieldDescriptor* const field = place.descriptor;
  const auto get = [&](auto singular, auto repeated) {
    return index >= 0 ? (reflection.*repeated)(message, field, index)
                      : (reflection.*singular)(message, field);
  };
  const auto real = [&](double number) -> JsonWriter& {
    if (std::isfinite(number)) return Real(number);
    return Text(std::isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity");
  };
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return Object(index >= 0 ? reflection.GetRepeatedMessage(message, field, index)
                               : reflection.GetMessage(message, field),
                    with_zeros, place.inner);
    case FieldDescriptor::CPPTYPE_STRING: {
      std::string scratch;
      const std::string& text =
          index >= 0 ? reflection.GetRepeatedStringReference(message, field, index, &scratch)
                     : reflection.GetStringReference(message, field, &scratch);
      return field->type() == FieldDescriptor::TYPE_BYTES ? Text(absl::Base64Escape(text))
                                                          : Text(text);
    }
    case FieldDescriptor::CPPTYPE_ENUM: {
      // A newer server may send a value that has no name here.
      const int number = get(&Reflection::GetEnumValue, &Reflection::GetRepeatedEnumValue);
      const auto* value = field->enum_type()->FindValueByNumber(number);
      return value == nullptr ? Integer(number) : Text(value->name());
    }
    case FieldDescriptor::CPPTYPE_BOOL:
      return Bool(get(&Reflection::GetBool, &Reflection::GetRepeatedBool));
    case FieldDescriptor::CPPTYPE_INT32:
      return Integer(get(&Reflection::GetInt32, &Reflection::GetRepeatedInt32));
    case FieldDescriptor::CPPTYPE_UINT32:
      return Integer(get(&Reflection::GetUInt32, &Reflection::GetRepeatedUInt32));
    case FieldDescriptor::CPPTYPE_INT64:
      return QuotedInteger(get(&Reflection::GetInt64, &Reflection::GetRepeatedInt64));
    case FieldDescriptor::CPPTYPE_UINT64:
      return Text(absl::StrCat(get(&Reflection::GetUInt64, &Reflection::GetRepeatedUInt64)));
    case FieldDescriptor::CPPTYPE_FLOAT:
      return real(get(&Reflection::GetFloat, &Reflection::GetRepeatedFloat));
    case FieldDescriptor::CPPTYPE_DOUBLE:
      break;
  }
  return real(get(&Reflection::GetDouble, &Reflection::GetRepeatedDouble));
}

JsonWriter& JsonWriter::Raw(std::string_view json) {
  BeginItem();
  Put(json);
  return *this;
}

std::string JsonWriter::Finish() && {
  Put('\n');
  buffer_.resize(size_);
  return std::move(buffer_);
}

void JsonWriter::BeginItem() {
  if (std::exchange(after_key_, false)) return;
  if (!std::exchange(first_, false)) Put(',');
  if (!closers_.empty() && indented()) NewLine();
}

void JsonWriter::NewLine() {
  Put('\n');
  std::memset(Extend(closers_.size()), ' ', closers_.size());
}

void JsonWriter::Put(char c) { *Extend(1) = c; }

void JsonWriter::Put(std::string_view text) { std::ranges::copy(text, Extend(text.size())); }

void JsonWriter::PutInteger(int64_t number) {
  char* const start = Extend(kLongestInteger);
  size_ = std::to_chars(start, start + kLongestInteger, number).ptr - buffer_.data();
}

char* JsonWriter::Extend(size_t count) {
  // The string fills what it adds, so it adds no more than stays in the cache.
  constexpr size_t kMostAhead = 16 << 10;
  size_ += count;
  if (size_ > buffer_.size()) [[unlikely]] {
    buffer_.resize(size_ + std::min(size_, kMostAhead));
  }
  return buffer_.data() + size_ - count;
}

std::string Json(const google::protobuf::Message& message) {
  return Indented(message, /*with_zeros=*/true);
}

std::string JsonWithoutZeros(const google::protobuf::Message& message) {
  return Indented(message, /*with_zeros=*/false);
}

}  // namespace shardc::client
