// A location is written once and may be named by every op, while a reply repeats it for each. So
// readers keep only so much of its names. Real ones are a tenth as long.
#pragma once

#include <cstddef>
#include <string_view>

namespace shardc {

inline constexpr size_t kLongestLocationName = 2048;

inline bool ContinuesCharacter(char c) { return (c & 0xC0) == 0x80; }

// The start of a scope or of a function's name.
inline std::string_view ShortName(std::string_view name) {
  size_t size = kLongestLocationName;
  while (size > 0 && size < name.size() && ContinuesCharacter(name[size])) --size;
  return name.substr(0, size);
}

// The end of a path.
inline std::string_view ShortPath(std::string_view path) {
  if (path.size() <= kLongestLocationName) return path;
  path.remove_prefix(path.size() - kLongestLocationName);
  while (!path.empty() && ContinuesCharacter(path.front())) path.remove_prefix(1);
  return path;
}

}  // namespace shardc
