// The characters of MLIR text, read once and never copied.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "core/base/context.h"
#include "core/base/pace.h"
#include "core/ir/program.h"

namespace shardc {

// Whether a name such as `%a-1` goes on with `c`.
inline bool IsNameChar(char c) {
  return absl::ascii_isalnum(c) || c == '_' || c == '$' || c == '.' || c == '-';
}

// A position in the text. Every method first skips white space and comments.
//
// The first error sticks, and from then on the text seems to have ended: nothing more is consumed
// and every read gives an empty result. So a reader need check ok() only before it relies on what
// it read, and a loop that runs while something is consumed always ends. An interruption of the
// request is such an error.
class Cursor {
 public:
  Cursor(std::string_view text, Context& context);
  // For a short text, or a quick look.
  explicit Cursor(std::string_view text);

  size_t text_size() const { return text_.size(); }
  bool ok() const { return status_.ok(); }
  const absl::Status& status() const { return status_; }
  // Records an error at a position in the text. Does nothing if `status` is OK.
  void Fail(const char* where, const absl::Status& status);
  // Fails with "expected <what>", and says what stands here instead.
  void Expected(std::string_view what);
  // For work on a part of the text that does not go through the cursor.
  Pace& pace() { return pace_; }
  // Cheap as long as the positions asked for do not go backwards.
  Location LocationOf(const char* where) {
    if (where != counted_) where = CountLinesTo(where);
    return {.line = line_, .column = static_cast<int32_t>(where - line_start_ + 1)};
  }

  const char* Here() {
    if (next_ != end_ && *next_ == ' ') ++next_;
    if (next_ != end_ && (*next_ <= ' ' || *next_ == '/')) SkipBlanks();
    return next_;
  }
  std::string_view Rest() { return {Here(), end_}; }
  bool AtEnd() { return Here() == end_; }
  char Peek() { return AtEnd() ? '\0' : *next_; }
  bool LooksAt(std::string_view text) { return Rest().starts_with(text); }
  bool Consume(char c) {
    if (AtEnd() || *next_ != c) return false;
    ++next_;
    return true;
  }
  bool Consume(std::string_view text) {
    if (!LooksAt(text)) return false;
    next_ += text.size();
    return true;
  }
  // Only if the word ends there.
  bool ConsumeWord(std::string_view word) {
    if (!LooksAt(word) || ContinuesWord(next_ + word.size())) return false;
    next_ += word.size();
    return true;
  }
  void Expect(char c) {
    if (!Consume(c)) Expect(std::string_view(&c, 1));
  }
  void Expect(std::string_view text);

  // A run of letters, digits and `_$.`, which may be empty.
  std::string_view Word();
  // A name with its sigil, such as "%arg0" or "#loc3".
  std::string_view Name(char sigil);
  // What stands between the quotes, with its escapes: see Unescape().
  std::string_view String();
  // `@name` or `@"name"`, without the sigil and the quotes.
  std::string_view Symbol();
  int64_t Integer();

  // The text ahead, up to and including the first `last`, or nothing if that is far off. It is not
  // consumed. A reader can look it up among the spellings it knows, and save matching its brackets.
  std::string_view PeekThrough(char last);

  // Passes over text up to the first of `stops` that is outside brackets and strings, or else up to
  // a closing bracket that it did not open. Stops can be opening brackets, a newline and `,:%`.
  std::string_view SkipUntil(std::string_view stops);
  // Passes over an opening bracket, and all up to and including its partner.
  std::string_view SkipGroup();
  // Passes over one word, string, bracketed group or other character.
  void SkipToken();
  // Each passes over a part of Rest(): one that holds no newline, or one whose only newline is at
  // `line_end`.
  void SkipInLine(const char* to) {
    if (counted_ == next_) counted_ = to;
    next_ = to;
  }
  void SkipToNextLine(const char* line_end, const char* to) {
    if (counted_ == next_) {
      counted_ = to;
      line_start_ = line_end + 1;
      ++line_;
    }
    next_ = to;
  }
  void SkipToEnd() { next_ = end_; }

  // Reads `open item, item close`, with any number of items.
  void List(char open, char close, absl::FunctionRef<void()> read_item);
  // Reads `{name = value, flag}`. A value is passed over, and can be read by Within(). It is empty
  // for a flag, and an alias is replaced by what it stands for.
  using OnEntry = absl::FunctionRef<void(std::string_view name, std::string_view value)>;
  void Dictionary(OnEntry on_entry);
  // Reads the generic form's `<{properties}>` and `{attributes}`, if they are there.
  void AttributeDictionaries(OnEntry on_entry);
  // Reads `: () -> ()`.
  void SkipEmptySignature();
  // Has `read` consume all of `part`, which is a piece of the text, and then comes back.
  void Within(std::string_view part, absl::FunctionRef<void()> read);
  // The same for what the string `quoted` holds, once its escapes are decoded. An error in it is
  // placed at the string. Does nothing if `quoted` is empty.
  void WithinString(std::string_view quoted, Tables& tables, absl::FunctionRef<void()> read);

  // `#name = text` or `!name = text`.
  void DefineAlias(std::string_view name, std::string_view text);
  // What `text` stands for if it is an alias, or else itself.
  std::string_view Resolve(std::string_view text);
  // The hexadecimal digits of a `dense_resource`, from the end of the text. Empty if it is absent.
  std::string_view Resource(std::string_view name);

 private:
  // Counts steps of a Pace, and fails if the request is interrupted.
  bool Go(int64_t steps = 1) { return pace_.Go(steps) || Stop(); }
  bool Stop();
  bool InText(const char* where) const;
  // Gives `where`, or what stands in for it.
  const char* CountLinesTo(const char* where);
  bool ContinuesWord(const char* where) const;
  void SkipBlanks();
  void ReadResources();
  // Gives `meaning`, unless short names have stood for unreasonably much text.
  std::string_view Expand(std::string_view name, std::string_view meaning);
  // Each takes the position of the opening quote or slash, and gives the one after the end.
  const char* EndOfString(const char* quote);
  const char* EndOfComment(const char* slash) const;

  std::string_view text_;
  const char* next_;
  const char* end_;
  absl::Status status_;
  Pace pace_;
  const char* decoded_string_;  // What stands in for a position outside the text.
  absl::flat_hash_map<std::string_view, std::string_view> aliases_;  // And resources.
  int64_t expanded_bytes_ = 0;
  bool resources_read_ = false;
  // Lines have been counted up to `counted_`.
  const char* counted_;
  const char* line_start_;
  int32_t line_ = 1;
};

// Decodes the escapes of Cursor::String(). The result lives as long as the text and the tables.
std::string_view Unescape(std::string_view text, Tables& tables);

// The start of some text, in backquotes and fit for a message.
std::string Quoted(std::string_view text);

absl::Status SyntaxError(std::string_view cause);

}  // namespace shardc
