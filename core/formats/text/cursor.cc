#include "core/formats/text/cursor.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/base/diagnostic.h"

namespace shardc {
namespace {

// Of a Pace. It stands for what readers do with the token, too.
constexpr int64_t kStepsPerToken = 4;
constexpr ptrdiff_t kBlanksPerStep = 32;

enum class CharClass : uint8_t { kOther, kWord, kOpen, kClose, kQuote, kDash, kSlash, kStop };

constexpr std::array<CharClass, 256> kClasses = [] {
  std::array<CharClass, 256> classes{};
  const auto set = [&](std::string_view chars, CharClass to) {
    for (const char c : chars) classes[static_cast<unsigned char>(c)] = to;
  };
  set("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$.", CharClass::kWord);
  set("([{<", CharClass::kOpen);
  set(")]}>", CharClass::kClose);
  set("\"", CharClass::kQuote);
  set("-", CharClass::kDash);
  set("/", CharClass::kSlash);
  set(",:%\n", CharClass::kStop);
  return classes;
}();

CharClass Classify(char c) { return kClasses[static_cast<unsigned char>(c)]; }
bool IsWordChar(char c) { return Classify(c) == CharClass::kWord; }

// Like string_view::find, but inlined: there are only a few stops.
bool IsOneOf(char c, std::string_view stops) {
  return std::ranges::any_of(stops, [c](char stop) { return stop == c; });
}

}  // namespace

Cursor::Cursor(std::string_view text)
    : text_(text),
      next_(text.data()),
      end_(text.data() + text.size()),
      decoded_string_(next_),
      counted_(next_),
      line_start_(next_) {}

Cursor::Cursor(std::string_view text, Context& context) : Cursor(text) { pace_ = Pace(context); }

bool Cursor::Stop() {
  if (ok()) status_ = pace_.status();
  next_ = end_;
  return false;
}

void Cursor::Fail(const char* where, const absl::Status& status) {
  if (status.ok() || !ok()) return;
  status_ = At(PlaceOf(LocationOf(where)), status);
  next_ = end_;
}

void Cursor::Expected(std::string_view what) {
  if (!ok()) return;
  const char* start = Here();
  const std::string_view rest(start, InText(start) ? text_.data() + text_.size() : end_);
  if (rest.empty()) {
    Fail(start, InvalidInput("SYNTAX_ERROR", absl::StrCat("expected ", what, ", but the text ends"),
                             "check that the file was saved whole"));
    return;
  }
  const std::string found = Quoted(rest.substr(0, rest.find_first_of(" \t\r\n", 1)));
  Fail(start, SyntaxError(absl::StrCat("expected ", what, ", but found ", found)));
}

bool Cursor::InText(const char* where) const {
  return !std::less()(where, text_.data()) && !std::less()(text_.data() + text_.size(), where);
}

const char* Cursor::CountLinesTo(const char* where) {
  if (!InText(where)) where = decoded_string_;
  if (where < line_start_) {
    counted_ = line_start_ = text_.data();
    line_ = 1;
  }
  while (counted_ < where && pace_.Go()) {
    const size_t newline = std::string_view(counted_, where).find('\n');
    if (newline == std::string_view::npos) {
      counted_ = where;
    } else {
      counted_ = line_start_ = counted_ + newline + 1;
      ++line_;
    }
  }
  return where;
}

void Cursor::SkipBlanks() {
  while (next_ != end_ && Go()) {
    if (absl::ascii_isspace(*next_)) {
      const char* const last = next_ + std::min(end_ - next_, kBlanksPerStep);
      const char* at = next_ + 1;
      while (at != last && *at == ' ') ++at;
      next_ = at;
    } else if (std::string_view(next_, end_).starts_with("//")) {
      next_ = EndOfComment(next_);
    } else {
      return;
    }
  }
}

const char* Cursor::EndOfComment(const char* slash) const {
  return std::find_if(slash, end_, [](char c) { return c == '\n' || c == '\r'; });
}

const char* Cursor::EndOfString(const char* quote) {
  const std::string_view rest(quote, end_);
  for (size_t at = rest.find('"', 1); at != std::string_view::npos; at = rest.find('"', at + 1)) {
    if (!Go()) return end_;
    const size_t backslashes = at - 1 - rest.find_last_not_of('\\', at - 1);
    if (backslashes % 2 == 0) return quote + at + 1;
  }
  Fail(quote, SyntaxError("this string has no closing quote"));
  return end_;
}

bool Cursor::ContinuesWord(const char* where) const { return where != end_ && IsWordChar(*where); }

void Cursor::Expect(std::string_view text) {
  if (!Consume(text)) Expected(Quoted(text));
}

std::string_view Cursor::Word() {
  Go(kStepsPerToken);
  const char* start = Here();
  next_ = std::find_if_not(start, end_, [](char c) { return IsWordChar(c); });
  return {start, next_};
}

std::string_view Cursor::Name(char sigil) {
  Go(kStepsPerToken);
  const char* start = Here();
  if (Consume(sigil)) {
    next_ = std::find_if_not(next_, end_, [](char c) { return IsNameChar(c); });
    if (next_ > start + 1) return {start, next_};
    next_ = start;
  }
  Expected(absl::StrCat("a name that starts with `", std::string_view(&sigil, 1), "`"));
  return {};
}

std::string_view Cursor::String() {
  if (Peek() != '"') {
    Expected("a string");
    return {};
  }
  const char* quote = next_;
  next_ = EndOfString(quote);
  return ok() ? std::string_view(quote + 1, next_ - 1) : std::string_view();
}

std::string_view Cursor::Symbol() {
  Expect('@');
  if (Peek() == '"') return String();
  const std::string_view name = Word();
  if (name.empty()) Expected("a name");
  return name;
}

int64_t Cursor::Integer() {
  int64_t value = 0;
  const auto [after, error] = std::from_chars(Here(), end_, value);
  if (error == std::errc()) {
    next_ = after;
  } else {
    Expected(error == std::errc::result_out_of_range ? "an integer that fits 64 bits"
                                                     : "an integer");
  }
  return value;
}

std::string_view Cursor::PeekThrough(char last) {
  constexpr size_t kFarthest = 256;
  Go(kStepsPerToken);
  const std::string_view near = Rest().substr(0, kFarthest);
  const size_t at = near.find(last);
  return near.substr(0, at == std::string_view::npos ? 0 : at + 1);
}

std::string_view Cursor::SkipUntil(std::string_view stops) {
  const char* start = Here();
  // The last run of comments, which is left off if nothing follows it.
  const char* comments_start = start;
  const char* comments_end = start;
  const auto trimmed = [&](const char* end) {
    while (end > comments_end && absl::ascii_isspace(end[-1])) --end;
    return end == comments_end ? comments_start : end;
  };
  const char* at = start;
  for (int64_t depth = 0; at != end_;) {
    at = std::find_if(at, end_, [](char c) { return Classify(c) > CharClass::kWord; });
    if (at == end_) break;
    if (!Go()) return {};
    const CharClass kind = Classify(*at);
    if (depth == 0 && (kind == CharClass::kClose || IsOneOf(*at, stops))) break;
    if (kind == CharClass::kQuote) {
      at = EndOfString(at);
    } else if (kind == CharClass::kSlash && std::string_view(at, end_).starts_with("//")) {
      comments_start = trimmed(at);
      at = comments_end = EndOfComment(at);
    } else {
      depth += (kind == CharClass::kOpen ? 1 : 0) - (kind == CharClass::kClose ? 1 : 0);
      at += kind == CharClass::kDash && std::string_view(at, end_).starts_with("->") ? 2 : 1;
    }
  }
  next_ = at;
  return {start, trimmed(at)};
}

std::string_view Cursor::SkipGroup() {
  const char* start = Here();
  if (Classify(Peek()) != CharClass::kOpen) {
    Expected("an opening bracket");
    return {};
  }
  ++next_;
  SkipUntil("");
  Expect(*start == '(' ? ')' : static_cast<char>(*start + 2));  // As ASCII orders brackets.
  return {start, next_};
}

void Cursor::SkipToken() {
  const CharClass kind = Classify(Peek());
  if (kind == CharClass::kWord) {
    Word();
  } else if (kind == CharClass::kQuote) {
    String();
  } else if (kind == CharClass::kOpen) {
    SkipGroup();
  } else if (!Consume("->") && !AtEnd()) {
    ++next_;
  }
}

void Cursor::List(char open, char close, absl::FunctionRef<void()> read_item) {
  Expect(open);
  if (!ok() || Consume(close)) return;
  do {
    Go(kStepsPerToken);
    read_item();
  } while (Consume(','));
  Expect(close);
}

void Cursor::Dictionary(OnEntry on_entry) {
  constexpr int kMostEntries = 1000;  // Attributes keeps its entries in a sorted list.
  int count = 0;
  List('{', '}', [&] {
    if (++count > kMostEntries) Expected("fewer attributes");
    const std::string_view name = Peek() == '"' ? String() : Word();
    if (name.empty()) Expected("the name of an attribute");
    // NOLINTNEXTLINE(bugprone-string-constructor): the empty view marks a place in the text.
    std::string_view value(Here(), 0);
    if (Consume('=')) {
      value = SkipUntil(",");
      if (value.empty()) Expected("the value of an attribute");
    }
    if (ok()) on_entry(name, Resolve(value));
  });
}

void Cursor::AttributeDictionaries(OnEntry on_entry) {
  if (Consume('<')) {
    Dictionary(on_entry);
    Expect('>');
  }
  if (Peek() == '{') Dictionary(on_entry);
}

void Cursor::SkipEmptySignature() {
  for (const std::string_view token : {":", "(", ")", "->", "(", ")"}) Expect(token);
}

void Cursor::Within(std::string_view part, absl::FunctionRef<void()> read) {
  if (!ok() || part.data() == nullptr) return;
  const char* const outer_next = next_;
  const char* const outer_end = end_;
  next_ = part.data();
  end_ = part.data() + part.size();
  read();
  if (!AtEnd()) Fail(next_, SyntaxError(absl::StrCat("unexpected ", Quoted({next_, end_}))));
  end_ = outer_end;
  next_ = ok() ? outer_next : end_;
}

void Cursor::WithinString(std::string_view quoted, Tables& tables, absl::FunctionRef<void()> read) {
  if (quoted.empty()) return;
  if (InText(quoted.data())) decoded_string_ = quoted.data();
  std::string_view contents;
  Within(quoted, [&] { contents = Unescape(String(), tables); });
  // Until 2025, XLA escaped such a string once more.
  if (absl::StrContains(contents, "\\\"")) contents = Unescape(contents, tables);
  Within(contents, read);
}

void Cursor::DefineAlias(std::string_view name, std::string_view text) {
  const std::string_view meaning = Resolve(text);
  aliases_[name] = meaning;
}

std::string_view Cursor::Resolve(std::string_view text) {
  if (aliases_.empty() || !(text.starts_with('#') || text.starts_with('!'))) return text;
  const auto found = aliases_.find(text);
  return found == aliases_.end() ? text : Expand(text, found->second);
}

std::string_view Cursor::Resource(std::string_view name) {
  if (!std::exchange(resources_read_, true)) ReadResources();
  const auto found = aliases_.find(name);
  return found == aliases_.end() ? std::string_view() : Expand(name, found->second);
}

// `{-# dialect_resources: { builtin: { name: "0x04000000..." } } #-}`
void Cursor::ReadResources() {
  constexpr size_t kPrefix = 10;  // "0x", and four bytes that give the alignment.
  const size_t start = text_.rfind("{-#");
  if (start == std::string_view::npos) return;
  Cursor section(text_.substr(start));
  while (!section.AtEnd()) {
    const std::string_view name = section.Peek() == '"' ? section.String() : section.Word();
    if (name.empty()) {
      if (!section.AtEnd()) ++section.next_;
    } else if (section.Consume(':') && section.LooksAt("\"0x")) {
      const std::string_view blob = section.String();
      aliases_[name] = blob.substr(std::min(kPrefix, blob.size()));
    }
  }
}

std::string_view Cursor::Expand(std::string_view name, std::string_view meaning) {
  constexpr int64_t kGrowth = 16;
  constexpr int64_t kAllowance = int64_t{16} << 20;
  expanded_bytes_ += std::ssize(meaning);
  if (expanded_bytes_ <= kAllowance + kGrowth * std::ssize(text_)) return meaning;
  Fail(name.data(),
       OverLimit("ALIASES_TOO_LARGE",
                 absl::StrCat("aliases make the text over ", kGrowth, " times as long"),
                 "use a long alias less often"));
  return name;
}

std::string_view Unescape(std::string_view text, Tables& tables) {
  if (text.find('\\') == std::string_view::npos) return text;
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\\' || i + 1 == text.size()) {
      plain += text[i];
    } else if (i + 2 < text.size() && absl::ascii_isxdigit(text[i + 1]) &&
               absl::ascii_isxdigit(text[i + 2])) {
      uint8_t byte = 0;
      std::from_chars(&text[i + 1], &text[i + 1] + 2, byte, 16);
      plain += static_cast<char>(byte);
      i += 2;
    } else {
      const char c = text[++i];
      plain += c == 'n' ? '\n' : (c == 't' ? '\t' : c);
    }
  }
  return tables.Keep(plain);
}

std::string Quoted(std::string_view text) {
  constexpr size_t kLongest = 60;
  std::string quoted = "`";
  for (const char c : text.substr(0, kLongest)) {
    quoted += absl::ascii_isprint(c) ? std::string(1, c) : absl::CHexEscape({&c, 1});
  }
  return absl::StrCat(quoted, text.size() > kLongest ? "...`" : "`");
}

absl::Status SyntaxError(std::string_view cause) {
  return InvalidInput("SYNTAX_ERROR", cause, "correct the text, or print the program again");
}

}  // namespace shardc
