#include "core/formats/hlo/values.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "core/base/arithmetic.h"

namespace shardc::hlo {
namespace {

// Only these can end a value or change its depth.
constexpr std::array<bool, 256> kIsPunctuation = [] {
  std::array<bool, 256> marks{};
  for (const char c : std::string_view("([{)]}\", \t\r\n")) {
    marks[static_cast<unsigned char>(c)] = true;
  }
  return marks;
}();

// The position of the quote that closes the one at `open`, or else of the last character.
size_t ClosingQuote(std::string_view text, size_t open) {
  for (size_t at = text.find('"', open + 1); at != std::string_view::npos;
       at = text.find('"', at + 1)) {
    if ((at - text.find_last_not_of('\\', at - 1)) % 2 == 1) return at;
  }
  return text.size() - 1;
}

std::string_view WithoutQuotes(std::string_view text) {
  const bool quoted = text.size() > 1 && text.starts_with('"') && text.ends_with('"');
  return quoted ? text.substr(1, text.size() - 2) : text;
}

}  // namespace

Dims ReadIntegers(Cursor& cursor, char open, char close) {
  Dims values;
  cursor.List(open, close, [&] { values.push_back(cursor.Integer()); });
  return values;
}

Dims NumbersIn(std::string_view text) {
  Dims numbers;
  const char* end = text.data() + text.size();
  for (const char* at = text.data(); (at = std::find_if(at, end, absl::ascii_isdigit)) != end;) {
    at = std::from_chars(at, end, numbers.emplace_back(kSaturated)).ptr;
  }
  return numbers;
}

size_t ValueLength(std::string_view text, std::string_view stops) {
  int64_t depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (!kIsPunctuation[static_cast<unsigned char>(c)]) continue;
    if (c == '"') {
      at = ClosingQuote(text, at);
    } else if (c == '(' || c == '[' || c == '{') {
      ++depth;
    } else if (c == ')' || c == ']' || c == '}' ? --depth < 0
                                                : depth == 0 && absl::StrContains(stops, c)) {
      return at;
    }
  }
  return text.size();
}

std::string_view EntryOf(std::string_view text, std::string_view name) {
  for (size_t at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
    if (at > 0 && (absl::ascii_isalnum(text[at - 1]) || text[at - 1] == '_')) continue;
    std::string_view rest = text.substr(at + name.size());
    if (!absl::ConsumePrefix(&rest, "=") && !absl::ConsumePrefix(&rest, "\":")) continue;
    rest = absl::StripLeadingAsciiWhitespace(rest);
    return WithoutQuotes(rest.substr(0, ValueLength(rest, ", \r\n")));
  }
  return {};
}

std::optional<int64_t> CountOf(std::string_view text, std::string_view name) {
  int64_t count = 0;
  if (!absl::SimpleAtoi(EntryOf(text, name), &count) || count < 0) return std::nullopt;
  return count;
}

std::string_view Decoded(std::string_view text, Tables& tables) {
  // JSON has escapes of its own, which stay.
  if (text.starts_with('{')) return text;
  text = WithoutQuotes(text);
  std::string decoded;
  if (!absl::StrContains(text, '\\') || !absl::CUnescape(text, &decoded)) return text;
  return tables.Keep(decoded);
}

}  // namespace shardc::hlo
