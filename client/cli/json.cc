#include "client/cli/json.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/io/strtod.h"
#include "google/protobuf/json/json.h"
#include "google/protobuf/wrappers.pb.h"
#include "utf8_validity.h"

namespace shardc::client {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Reflection;

constexpr int kEveryDepth = std::numeric_limits<int>::max();

bool NeedsNoEscape(char c) {
  return absl::ascii_isprint(c) && c != '"' && c != '\\' && c != '<' && c != '>';
}

// Takes UTF-8, and leaves out the quotes around it.
void AppendEscaped(std::string_view text, std::string& json) {
  google::protobuf::StringValue value;
  value.set_value(text);
  std::string quoted;
  // It fails only on text that is not UTF-8.
  if (google::protobuf::json::MessageToJsonString(value, &quoted).ok()) {
    json.append(quoted, 1, quoted.size() - 2);
  }
}

// In the order in which protobuf prints them.
std::vector<const FieldDescriptor*> FieldsToWrite(const google::protobuf::Message& message,
                                                  bool with_zeros) {
  const Reflection& reflection = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  if (!with_zeros) {
    reflection.ListFields(message, &fields);
    return fields;
  }
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  fields.reserve(type.field_count());
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor* field = type.field(i);
    if (!field->has_presence() || reflection.HasField(message, field)) fields.push_back(field);
  }
  std::ranges::sort(fields, {}, &FieldDescriptor::number);
  return fields;
}

std::string Indented(const google::protobuf::Message& message, bool with_zeros) {
  JsonWriter json(kEveryDepth);
  json.Message(message, with_zeros);
  return std::move(json).Finish();
}

}  // namespace

JsonWriter& JsonWriter::Begin(char open, char close) {
  BeginItem();
  text_ += open;
  closers_ += close;
  first_ = true;
  return *this;
}

JsonWriter& JsonWriter::End() {
  const bool own_line = !first_ && indented();
  const char close = closers_.back();
  closers_.pop_back();
  if (own_line) NewLine();
  text_ += close;
  first_ = false;
  return *this;
}

JsonWriter& JsonWriter::Key(std::string_view name) {
  Text(name);
  text_ += indented() ? ": " : ":";
  after_key_ = true;
  return *this;
}

JsonWriter& JsonWriter::Text(std::string_view text) {
  BeginItem();
  text_ += '"';
  if (std::ranges::all_of(text, NeedsNoEscape)) text_ += std::exchange(text, {});
  while (!text.empty()) {
    const size_t valid = utf8_range::SpanStructurallyValid(text);
    AppendEscaped(text.substr(0, valid), text_);
    if (valid < text.size()) text_ += "\\ufffd";
    text.remove_prefix(std::min(valid + 1, text.size()));
  }
  text_ += '"';
  return *this;
}

JsonWriter& JsonWriter::Integer(int64_t number) { return Raw(absl::AlphaNum(number).Piece()); }

JsonWriter& JsonWriter::QuotedInteger(int64_t number) {
  return Text(absl::AlphaNum(number).Piece());
}

JsonWriter& JsonWriter::Real(double number) {
  return std::isfinite(number) ? Raw(google::protobuf::io::SimpleDtoa(number)) : Null();
}

JsonWriter& JsonWriter::Message(const google::protobuf::Message& message, bool with_zeros) {
  BeginObject();
  for (const FieldDescriptor* field : FieldsToWrite(message, with_zeros)) {
    Key(field->name());
    if (!field->is_repeated()) {
      Value(message, field, 0, with_zeros);
      continue;
    }
    BeginList();
    const int size = message.GetReflection()->FieldSize(message, field);
    for (int i = 0; i < size; ++i) Value(message, field, i, with_zeros);
    End();
  }
  return End();
}

JsonWriter& JsonWriter::Value(const google::protobuf::Message& message,
                              const FieldDescriptor* field, int index, bool with_zeros) {
  const Reflection& reflection = *message.GetReflection();
  const auto get = [&](auto singular, auto repeated) {
    return field->is_repeated() ? (reflection.*repeated)(message, field, index)
                                : (reflection.*singular)(message, field);
  };
  const auto real = [&](double number) -> JsonWriter& {
    if (std::isfinite(number)) return Real(number);
    return Text(std::isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity");
  };
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return Message(field->is_repeated() ? reflection.GetRepeatedMessage(message, field, index)
                                          : reflection.GetMessage(message, field),
                     with_zeros);
    case FieldDescriptor::CPPTYPE_STRING: {
      const std::string text = get(&Reflection::GetString, &Reflection::GetRepeatedString);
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
  text_ += json;
  return *this;
}

std::string JsonWriter::Finish() && { return std::move(text_) + '\n'; }

void JsonWriter::BeginItem() {
  if (std::exchange(after_key_, false)) return;
  if (!std::exchange(first_, false)) text_ += ',';
  if (!closers_.empty() && indented()) NewLine();
}

void JsonWriter::NewLine() {
  text_ += '\n';
  text_.append(closers_.size(), ' ');
}

std::string Json(const google::protobuf::Message& message) {
  return Indented(message, /*with_zeros=*/true);
}

std::string JsonWithoutZeros(const google::protobuf::Message& message) {
  return Indented(message, /*with_zeros=*/false);
}

}  // namespace shardc::client
