// Counts and sizes, in the words of all outputs.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace shardc {

// "1,024".
std::string FormatCount(int64_t count);
// "1 device", "1,024 devices".
std::string FormatCount(int64_t count, std::string_view noun);
// "512 B", "1.50 MiB".
std::string FormatBytes(int64_t bytes);
// "512 bytes", "1,536 bytes (1.50 KiB)".
std::string FormatExactBytes(int64_t bytes);
// "12.5%" for 0.125, and "<0.1%" for less.
std::string FormatShare(double share);

}  // namespace shardc
