#include "client/cli/table.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/base/names.h"
#include "utf8_validity.h"

namespace shardc::client {
namespace {

// Whether the text starts with one of U+0080 to U+009F, which terminals obey too.
bool StartsWithWideControl(std::string_view text) {
  return text.size() > 1 && text[0] == '\xC2' && (text[1] & 0xE0) == 0x80;
}

// The number of the first character, if that reorders the text after it. Otherwise 0.
int LeadingBidiControl(std::string_view text) {
  if (text.size() < 3 || text[0] != '\xE2') return 0;
  if ((text[1] & 0xC0) != 0x80 || (text[2] & 0xC0) != 0x80) return 0;
  const int number = 0x2000 | ((text[1] & 0x3F) << 6) | (text[2] & 0x3F);
  const bool overrides = number >= 0x202A && number <= 0x202E;
  const bool isolates = number >= 0x2066 && number <= 0x2069;
  return overrides || isolates ? number : 0;
}

bool IsPlain(std::string_view text) {
  for (size_t i = 0; i < text.size(); ++i) {
    const bool decimal_point =
        text[i] == '.' && i + 1 < text.size() && absl::ascii_isdigit(text[i + 1]);
    if (!absl::ascii_isalnum(text[i]) && !absl::StrContains(" ,%+-()?", text[i]) && !decimal_point)
      return false;
  }
  return true;
}

// Takes UTF-8.
void AppendEscaped(std::string_view text, std::string& escaped) {
  for (size_t i = 0; i < text.size(); ++i) {
    if (const int bidi = LeadingBidiControl(text.substr(i)); bidi != 0) {
      absl::StrAppendFormat(&escaped, "\\u%04x", bidi);
      i += 2;
      continue;
    }
    const bool wide = StartsWithWideControl(text.substr(i));
    if (wide) ++i;
    if (wide || absl::ascii_iscntrl(text[i])) {
      absl::StrAppendFormat(&escaped, "\\x%02x", static_cast<unsigned char>(text[i]));
    } else {
      escaped += text[i];
    }
  }
}

}  // namespace

std::string Escaped(std::string_view text) {
  std::string escaped;
  while (true) {
    const size_t valid = utf8_range::SpanStructurallyValid(text);
    AppendEscaped(text.substr(0, valid), escaped);
    if (valid == text.size()) return escaped;
    absl::StrAppendFormat(&escaped, "\\x%02x", static_cast<unsigned char>(text[valid]));
    text.remove_prefix(valid + 1);
  }
}

std::string CodeSpan(std::string_view text) {
  size_t longest = 0;
  size_t run = 0;
  for (const char c : text) {
    run = c == '`' ? run + 1 : 0;
    longest = std::max(longest, run);
  }
  const std::string fence(longest + 1, '`');
  const std::string_view gap = longest > 0 ? " " : "";
  return absl::StrCat(fence, gap, text, gap, fence);
}

std::string AsMarkdown(std::string_view text) {
  return IsPlain(text) ? std::string(text) : absl::StrReplaceAll(CodeSpan(text), {{"|", "\\|"}});
}

Table::Table(Row headings) {
  for (std::string& heading : headings) {
    const bool right = heading.starts_with('>');
    right_aligned_.push_back(static_cast<char>(right));
    if (right) heading.erase(0, 1);
  }
  rows_.push_back(std::move(headings));
  below_.emplace_back();
}

void Table::Add(Row row) {
  for (std::string& cell : row) cell = Escaped(cell);
  rows_.push_back(std::move(row));
  below_.emplace_back();
}

void Table::AddBelow(std::string lines) { below_.back() = std::move(lines); }

void Table::Shorten(std::string_view heading, size_t width) {
  const auto column = std::ranges::find(rows_[0], heading) - rows_[0].begin();
  std::vector<std::string> names;
  for (size_t row = 1; row < rows_.size(); ++row) names.push_back(rows_[row][column]);
  names = Shortened(names, width);
  for (size_t row = 1; row < rows_.size(); ++row) rows_[row][column] = std::move(names[row - 1]);
}

std::string Table::Format() const {
  // One very long name must not push all other rows apart.
  constexpr size_t kWidest = 160;
  std::vector<size_t> widths(right_aligned_.size());
  for (size_t column = 0; column < widths.size(); ++column) {
    size_t& width = widths[column];
    for (size_t row = 1; row < rows_.size(); ++row)
      width = std::max(width, TextWidth(rows_[row][column]));
    if (width > 0) width = std::clamp(width, TextWidth(rows_[0][column]), kWidest);
  }
  std::string text;
  for (size_t row = 0; row < rows_.size(); ++row) {
    std::string line;
    for (size_t column = 0; column < widths.size(); ++column) {
      if (widths[column] == 0) continue;
      const std::string& cell = rows_[row][column];
      const std::string gap(widths[column] - std::min(widths[column], TextWidth(cell)), ' ');
      absl::StrAppend(&line, "  ", right_aligned_[column] != 0 ? gap + cell : cell + gap);
    }
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(line), "\n", below_[row]);
  }
  return text;
}

std::string Table::Markdown() const {
  std::vector<std::string> lines(rows_.size(), "|");
  std::string rule = "|";
  for (size_t column = 0; column < right_aligned_.size(); ++column) {
    const auto is_empty = [&](const Row& row) { return row[column].empty(); };
    if (std::all_of(rows_.begin() + 1, rows_.end(), is_empty)) continue;
    rule += right_aligned_[column] != 0 ? "--:|" : "---|";
    for (size_t row = 0; row < rows_.size(); ++row) {
      const std::string& cell = rows_[row][column];
      absl::StrAppend(&lines[row], " ", row == 0 ? cell : AsMarkdown(cell), " |");
    }
  }
  lines.insert(lines.begin() + 1, rule);
  return absl::StrJoin(lines, "\n") + "\n";
}

}  // namespace shardc::client
