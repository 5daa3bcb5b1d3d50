#include "core/base/amounts.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace shardc {

std::string FormatCount(int64_t count) {
  std::string text = absl::StrCat(count);
  for (size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, ",");
  return text;
}

std::string FormatCount(int64_t count, std::string_view noun) {
  return absl::StrCat(FormatCount(count), " ", noun, count == 1 ? "" : "s");
}

std::string FormatBytes(int64_t bytes) {
  constexpr std::array<std::string_view, 6> kUnits = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  constexpr double kStep = 1024;
  double amount = static_cast<double>(bytes) / kStep;
  if (amount < 1) return absl::StrCat(bytes, " B");
  size_t unit = 0;
  for (; amount >= kStep; ++unit) amount /= kStep;
  return absl::StrFormat("%.2f %s", amount, kUnits[unit]);
}

std::string FormatExactBytes(int64_t bytes) {
  constexpr int64_t kFirstRounded = 1024;
  return absl::StrCat(FormatCount(bytes, "byte"),
                      bytes < kFirstRounded ? "" : absl::StrCat(" (", FormatBytes(bytes), ")"));
}

std::string FormatShare(double share) {
  return share > 0 && share < 0.001 ? "<0.1%" : absl::StrFormat("%.1f%%", 100 * share);
}

}  // namespace shardc
