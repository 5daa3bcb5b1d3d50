// All the JSON that the command writes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "google/protobuf/message.h"

namespace shardc::client {

// Writes values in order, and puts the commas between them.
//
//   json.BeginObject().Key("axes").BeginList().Text("x").End().End();
//
// Strings and reals are spelled as by protobuf. No string holds <, > or a control character
// unescaped, so the text is as safe within an HTML script element as on a terminal.
class JsonWriter {
 public:
  // Items that lie within at most this many brackets start a line each.
  explicit JsonWriter(int indented_depth) : indented_depth_(indented_depth) {}

  JsonWriter& BeginObject() { return Begin('{', '}'); }
  JsonWriter& BeginList() { return Begin('[', ']'); }
  JsonWriter& End();
  JsonWriter& Key(std::string_view name);

  // Bytes that are not UTF-8 become U+FFFD.
  JsonWriter& Text(std::string_view text);
  JsonWriter& Integer(int64_t number);
  // In quotes, as the API's JSON has its 64-bit integers.
  JsonWriter& QuotedInteger(int64_t number);
  // Null unless it is finite.
  JsonWriter& Real(double number);
  JsonWriter& Bool(bool holds) { return Raw(holds ? "true" : "false"); }
  JsonWriter& Null() { return Raw("null"); }
  JsonWriter& Raw(std::string_view json);
  // As proto3 JSON, with the field names of the .proto files. Fields that are zero and have no
  // presence are written only `with_zeros`. The API has no maps and no well-known types.
  JsonWriter& Message(const google::protobuf::Message& message, bool with_zeros = true);

  std::string_view text() const { return {buffer_.data(), size_}; }
  // The same with a newline at its end.
  std::string Finish() &&;

 private:
  struct Field;
  // How the messages at one place in a tree are written.
  struct Layout {
    const google::protobuf::Reflection* reflection = nullptr;
    std::vector<Field> fields;
  };

  JsonWriter& Begin(char open, char close);
  void LayOut(const google::protobuf::Message& message, bool with_zeros, Layout& layout) const;
  JsonWriter& Object(const google::protobuf::Message& message, bool with_zeros, Layout& layout);
  // `index` is -1 unless the field is repeated.
  JsonWriter& Value(const google::protobuf::Message& message,
                    const google::protobuf::Reflection& reflection, Field& place, int index,
                    bool with_zeros);
  void BeginItem();
  void NewLine();
  void Put(char c);
  void Put(std::string_view text);
  void PutInteger(int64_t number);
  // Adds that many bytes to the text, for the caller to set.
  char* Extend(size_t count);
  bool indented() const { return std::ssize(closers_) <= indented_depth_; }

  int indented_depth_;
  std::string buffer_;  // The text is its first `size_` bytes.
  size_t size_ = 0;
  std::string closers_;
  bool first_ = true;  // Whether the innermost list or object is still empty.
  bool after_key_ = false;
};

// A whole message, indented. These give the bytes of protobuf's own printer, which writes one
// character at a time, and so would take a fifth of a large compilation.
std::string Json(const google::protobuf::Message& message);
std::string JsonWithoutZeros(const google::protobuf::Message& message);

}  // namespace shardc::client
