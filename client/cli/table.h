// Aligned columns, and the figures that stand in them.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/amounts.h"  // IWYU pragma: export

namespace shardc::client {

// Writes control characters and bytes that are not UTF-8 as \x1b, so that no name can steer a
// terminal.
std::string Escaped(std::string_view text);

// A code span of Markdown, for use outside a table. Takes escaped text.
std::string CodeSpan(std::string_view text);

// Markdown that shows the text as it is, also in a table: a code span, unless it has only plain
// words and numbers. So no name can become markup, a link or a mention. Takes escaped text.
std::string AsMarkdown(std::string_view text);

class Table {
 public:
  using Row = std::vector<std::string>;

  // A heading that starts with '>' aligns its column to the right.
  explicit Table(Row headings);

  // Takes a cell for each heading, and escapes it.
  void Add(Row row);

  // Lines to print below the last row, as they are.
  void AddBelow(std::string lines);
  // Abbreviates the names under a heading that are longer than `width`. They stay distinct.
  void Shorten(std::string_view heading, size_t width);

  // Indented lines. A column whose cells are all empty is left out.
  std::string Format() const;
  // The same as a table of GitHub's Markdown, without the lines below rows.
  std::string Markdown() const;

 private:
  std::vector<char> right_aligned_;
  std::vector<Row> rows_;           // The headings come first.
  std::vector<std::string> below_;  // For each of the rows.
};

}  // namespace shardc::client
