#include "client/cli/json.h"

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/json/json.h"

namespace shardc::client {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

absl::StatusOr<std::string> LibraryJson(const Message& message, bool with_zeros) {
  google::protobuf::json::PrintOptions options;
  options.add_whitespace = true;
  options.always_print_fields_with_no_presence = with_zeros;
  options.preserve_proto_field_names = true;
  std::string text;
  RETURN_IF_ERROR(google::protobuf::json::MessageToJsonString(message, &text, options));
  return text;
}

// Protobuf's printer writes one character at a time, which takes a fifth of a large compilation.
// This one gives the same JSON for what plans are made of: messages, integers, enums and ASCII.
class PlainWriter {
 public:
  // Nothing if the message holds anything else.
  static std::optional<std::string> Write(const Message& message) {
    PlainWriter writer;
    writer.WriteMessage(message);
    if (!writer.plain_) return std::nullopt;
    writer.text_ += '\n';
    return std::move(writer.text_);
  }

 private:
  static constexpr int kSingular = -1;

  void WriteMessage(const Message& message) {
    const google::protobuf::Descriptor& type = *message.GetDescriptor();
    plain_ &= type.well_known_type() == google::protobuf::Descriptor::WELLKNOWNTYPE_UNSPECIFIED;
    const Reflection& reflection = *message.GetReflection();
    Open('{');
    for (int i = 0; i < type.field_count(); ++i) {
      const FieldDescriptor* field = type.field(i);
      if (field->has_presence() && !reflection.HasField(message, field)) continue;
      plain_ &= !field->is_map();
      BeginItem();
      text_.append(1, '"').append(field->name()).append("\": ");
      if (field->is_repeated()) {
        WriteList(message, reflection, field);
      } else {
        WriteValue(message, reflection, field, kSingular);
      }
    }
    Close('}');
  }

  void WriteList(const Message& message, const Reflection& reflection,
                 const FieldDescriptor* field) {
    Open('[');
    for (int i = 0, size = reflection.FieldSize(message, field); i < size; ++i) {
      BeginItem();
      WriteValue(message, reflection, field, i);
    }
    Close(']');
  }

  void WriteValue(const Message& message, const Reflection& reflection,
                  const FieldDescriptor* field, int index) {
    const auto get = [&](auto singular, auto repeated) {
      return index == kSingular ? (reflection.*singular)(message, field)
                                : (reflection.*repeated)(message, field, index);
    };
    switch (field->type()) {
      case FieldDescriptor::TYPE_MESSAGE:
        return WriteMessage(index == kSingular
                                ? reflection.GetMessage(message, field)
                                : reflection.GetRepeatedMessage(message, field, index));
      case FieldDescriptor::TYPE_STRING:
        return WriteString(get(&Reflection::GetString, &Reflection::GetRepeatedString));
      case FieldDescriptor::TYPE_INT32:
        return absl::StrAppend(&text_, get(&Reflection::GetInt32, &Reflection::GetRepeatedInt32));
      case FieldDescriptor::TYPE_INT64:
        return absl::StrAppend(&text_, "\"",
                               get(&Reflection::GetInt64, &Reflection::GetRepeatedInt64), "\"");
      case FieldDescriptor::TYPE_BOOL:
        text_ += get(&Reflection::GetBool, &Reflection::GetRepeatedBool) ? "true" : "false";
        return;
      case FieldDescriptor::TYPE_ENUM:
        return WriteEnum(field->enum_type()->FindValueByNumber(
            get(&Reflection::GetEnumValue, &Reflection::GetRepeatedEnumValue)));
      default:
        plain_ = false;
    }
  }

  // A newer server may send a value that has no name here.
  void WriteEnum(const google::protobuf::EnumValueDescriptor* value) {
    plain_ &= value != nullptr;
    if (value != nullptr) WriteString(value->name());
  }

  void WriteString(std::string_view text) {
    text_ += '"';
    for (const char c : text) {
      plain_ &= absl::ascii_isprint(c);
      if (c == '<' || c == '>') {
        text_ += c == '<' ? "\\u003c" : "\\u003e";
        continue;
      }
      if (c == '"' || c == '\\') text_ += '\\';
      text_ += c;
    }
    text_ += '"';
  }

  void Open(char bracket) {
    text_ += bracket;
    ++depth_;
  }
  void BeginItem() {
    if (!JustOpened()) text_ += ',';
    NewLine();
  }
  void Close(char bracket) {
    --depth_;
    if (!JustOpened()) NewLine();
    text_ += bracket;
  }
  bool JustOpened() const { return text_.back() == '{' || text_.back() == '['; }
  void NewLine() {
    text_ += '\n';
    text_.append(depth_, ' ');
  }

  std::string text_;
  size_t depth_ = 0;
  bool plain_ = true;
};

}  // namespace

absl::StatusOr<std::string> Json(const Message& message) {
  if (std::optional<std::string> text = PlainWriter::Write(message)) return *std::move(text);
  return LibraryJson(message, /*with_zeros=*/true);
}

absl::StatusOr<std::string> JsonWithoutZeros(const Message& message) {
  return LibraryJson(message, /*with_zeros=*/false);
}

}  // namespace shardc::client
