// JSON for outputs that are no message of the API.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace shardc::client {

// Writes values in order, and puts the commas between them.
//
//   json.BeginObject().Key("axes").BeginList().Text("x").End().End();
//
// No string holds <, >, & or a control character unescaped, so the text is as safe within an HTML
// script element as on a terminal.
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

  const std::string& text() const { return text_; }
  // The same with a newline at its end.
  std::string Finish() &&;

 private:
  JsonWriter& Begin(char open, char close);
  void BeginItem();
  void NewLine();
  bool indented() const { return std::ssize(closers_) <= indented_depth_; }

  int indented_depth_;
  std::string text_;
  std::string closers_;
  bool first_ = true;  // Whether the innermost list or object is still empty.
  bool after_key_ = false;
};

}  // namespace shardc::client
