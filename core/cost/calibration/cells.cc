#include "core/cost/calibration/cells.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "core/cost/calibration/readers.h"

namespace shardc::calibration {
namespace {

struct Unit {
  Quantity quantity;
  std::string_view names;
  double size;
};
// A bare letter is binary, as in the flags of nccl-tests.
constexpr auto kUnits = std::to_array<Unit>({
    {Quantity::kSeconds, "s sec secs second seconds", 1},
    {Quantity::kSeconds, "ms msec millis milliseconds", 1e-3},
    {Quantity::kSeconds, "us \u00b5s \u03bcs usec usecs micros microseconds", 1e-6},
    {Quantity::kSeconds, "ns nsec nanoseconds", 1e-9},
    {Quantity::kBytes, "b byte bytes", 1},
    {Quantity::kBytes, "k kib", 0x1p10},
    {Quantity::kBytes, "m mib", 0x1p20},
    {Quantity::kBytes, "g gib", 0x1p30},
    {Quantity::kBytes, "kb", 1e3},
    {Quantity::kBytes, "mb", 1e6},
    {Quantity::kBytes, "gb", 1e9},
    {Quantity::kBytesPerSecond, "gb/s gbs", 1e9},
    {Quantity::kBytesPerSecond, "mb/s", 1e6},
    {Quantity::kBytesPerSecond, "gib/s", 0x1p30},
});

// Without what only spaces out digits.
std::string Compact(std::string_view cell) {
  return absl::StrReplaceAll(
      cell, {{" ", ""}, {"\u00a0", ""}, {"\u202f", ""}, {"'", ""}, {"\u2019", ""}, {"_", ""}});
}

// The digits and marks that it begins with.
std::string_view Mantissa(std::string_view text) {
  return text.substr(0, text.find_first_not_of("0123456789.,"));
}

}  // namespace

std::vector<std::string> CellsOf(std::string_view line, char separator) {
  const bool spaced = separator == ' ';
  std::vector<std::string> cells(1);
  bool quoted = false;
  for (const char c : line) {
    if (c == '"') {
      quoted = !quoted;
    } else if (quoted || !(spaced ? absl::ascii_isspace(c) : c == separator)) {
      cells.back() += c;
    } else if (!spaced || !cells.back().empty()) {
      cells.emplace_back();
    }
  }
  for (std::string& cell : cells) {
    absl::StrReplaceAll({{"\u00a0", " "}}, &cell);
    absl::StripAsciiWhitespace(&cell);
  }
  return cells;
}

bool IsAmong(std::string_view word, std::string_view words) {
  return absl::c_linear_search(absl::StrSplit(words, ' '), word);
}

std::optional<double> UnitOf(std::string_view unit, Quantity quantity) {
  const std::string lower = absl::AsciiStrToLower(unit);
  for (const Unit& known : kUnits) {
    if (known.quantity == quantity && IsAmong(lower, known.names)) return known.size;
  }
  return std::nullopt;
}

char DecimalMarkIn(std::string_view cell) {
  const std::string compact = Compact(cell);
  const std::string_view digits = Mantissa(compact);
  const size_t last = digits.find_last_of(".,");
  if (last == std::string_view::npos) return 0;
  const char mark = digits[last];
  if (std::ranges::count(digits, mark) > 1) return mark == ',' ? '.' : ',';
  const bool may_group = last >= 1 && last <= 3 && digits[0] != '0' && digits.size() == last + 4;
  const std::string_view rest = std::string_view(compact).substr(digits.size());
  return may_group && !rest.starts_with('e') && !rest.starts_with('E') ? '\0' : mark;
}

absl::StatusOr<double> ReadNumber(std::string_view cell, const NumberForm& form) {
  const auto bad = [&](std::string_view cause, std::string_view fix) {
    return BadMeasurements(absl::StrCat("`", cell.substr(0, 40), "` ", cause), fix);
  };
  const std::string compact = Compact(cell);
  const size_t end = std::min(compact.find_first_not_of("0123456789.,eE+-"), compact.size());
  std::string number = compact.substr(0, end);
  const std::string_view suffix = std::string_view(compact).substr(end);
  const std::optional<double> unit = suffix.empty() ? form.unit : UnitOf(suffix, form.quantity);
  // Half a byte is no size, so there a mark before three digits groups thousands.
  const bool whole = form.quantity <= Quantity::kBytes && unit == 1;
  char mark = DecimalMarkIn(cell);
  if (mark == 0 && !whole) mark = form.decimal_mark;
  if (mark == 0 && !whole) {
    if (number.find(',') != std::string::npos) {
      return bad("may have a decimal comma or a comma for thousands", "write it without a comma");
    }
    mark = '.';
  }
  std::erase_if(number, [&](char c) { return (c == '.' || c == ',') && c != mark; });
  std::ranges::replace(number, ',', '.');
  double value = 0;
  if (!absl::SimpleAtod(number, &value) || value < 0 || (!suffix.empty() && !unit.has_value())) {
    return bad("is not a figure that fits its column", "write one such as 1024, 4 MiB or 12.5 us");
  }
  if (!unit.has_value()) return bad("has no unit", "put one in the header, as in time (us)");
  if (!std::isfinite(value * *unit)) return bad("is too large", "check its unit");
  if (whole && value != std::floor(value)) return bad("is not a whole number", "check its unit");
  return value * *unit;
}

}  // namespace shardc::calibration
