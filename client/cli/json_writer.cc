#include "client/cli/json_writer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "utf8_validity.h"

namespace shardc::client {
namespace {

// Takes UTF-8.
void AppendEscaped(std::string_view text, std::string& json) {
  for (size_t i = 0; i < text.size(); ++i) {
    // Terminals obey U+0080 to U+009F too. Their second byte is their number.
    const bool wide_control = text[i] == '\xC2' && (text[i + 1] & 0xE0) == 0x80;
    if (wide_control) ++i;
    const auto c = static_cast<unsigned char>(text[i]);
    if (wide_control || c < ' ' || c == 0x7F || c == '<' || c == '>' || c == '&') {
      absl::StrAppendFormat(&json, "\\u%04x", c);
      continue;
    }
    if (c == '"' || c == '\\') json += '\\';
    json += text[i];
  }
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
  if (!std::isfinite(number)) return Null();
  std::array<char, 32> digits{};  // The shortest that read back as the number.
  return Raw({digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr});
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

}  // namespace shardc::client
