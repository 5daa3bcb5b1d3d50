// The cells of a table as people and spreadsheets write them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace shardc::calibration {

// Without their quotes and the space around them. A `separator` of ' ' is any run of white space.
std::vector<std::string> CellsOf(std::string_view line, char separator);

// `words` has spaces between them.
bool IsAmong(std::string_view word, std::string_view words);

enum class Quantity : uint8_t { kCount, kBytes, kSeconds, kBytesPerSecond, kFlopsPerSecond };

// What one of `unit`, such as "MiB" or "us", is in bytes or seconds.
std::optional<double> UnitOf(std::string_view unit, Quantity quantity);

// The decimal mark that this cell proves its table to have, or 0 for one like "12" or "1,024".
char DecimalMarkIn(std::string_view cell);

// What a column says of the numbers in it.
struct NumberForm {
  Quantity quantity = Quantity::kCount;
  std::optional<double> unit;  // Of a cell that has none of its own.
  char decimal_mark = 0;       // 0 if no cell proves it.
};

// Reads a cell such as "1,048,576", "4 MiB" or "12,5 us". The result is finite and not negative.
absl::StatusOr<double> ReadNumber(std::string_view cell, const NumberForm& form);

}  // namespace shardc::calibration
