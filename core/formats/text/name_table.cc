#include "core/formats/text/name_table.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "core/formats/text/cursor.h"

namespace shardc {
namespace {

constexpr size_t kHighestCount = 1 << 22;
constexpr size_t kBytesPerName = 16;  // No printed name has less text to itself.

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

struct Stem {
  int32_t series = 0;
  size_t end = 1;  // In the name.
};

// A name that has none of the stems is taken to have the empty one.
Stem StemOf(std::string_view name) {
  name.remove_prefix(1);
  if (name.empty() || IsDigit(name[0])) return {};
  if (name.starts_with("cst_")) return {1, 5};
  if (name.starts_with("arg")) return {2, 4};
  if (name.starts_with("loc")) return {3, 4};
  return name.starts_with("c_") ? Stem{4, 3} : Stem{};
}

struct Count {
  uint32_t value = 0;
  size_t digits = 0;
};

// The number at the start of `text`, as far as its first seven digits. It works on eight characters
// at once, as a loop over them takes three times as long.
Count CountIn(std::string_view text) {
  static_assert(std::endian::native == std::endian::little);
  constexpr uint64_t kEach = 0x0101010101010101;
  uint64_t word = 0;
  if (text.size() >= sizeof(word)) [[likely]] {
    std::memcpy(&word, text.data(), sizeof(word));
  } else {
    std::memcpy(&word, text.data(), text.size());
  }
  word ^= '0' * kEach;  // Digits are now the bytes from 0 to 9.
  const uint64_t others = ((word + (0x80 - 10) * kEach) | word) & 0x80 * kEach;
  const size_t digits = std::countr_zero(others | uint64_t{1} << 63) / 8;
  if (digits == 0) return {};
  // Shifts in leading zeros, and then joins neighbours into numbers of two, four and eight digits.
  word <<= 64 - 8 * digits;
  word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
  word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
  return {static_cast<uint32_t>(word * 10000 + (word >> 32)), digits};
}

}  // namespace

NameTable::NameTable(size_t text_size)
    : count_limit_(static_cast<uint32_t>(std::min(text_size / kBytesPerName, kHighestCount))) {}

NameTable::Slot NameTable::Take(std::string_view& text) {
  const Stem stem = StemOf(text);
  const auto [count, digits] = CountIn({text.data() + stem.end, text.size() - stem.end});
  const size_t end = stem.end + digits;
  // `%01` is not `%1`.
  if (digits == 0 || (digits > 1 && text[stem.end] == '0') || count >= count_limit_ ||
      (end < text.size() && IsNameChar(text[end]))) {
    return TakeHashed(text);
  }
  text.remove_prefix(end);
  const Slot slot = {stem.series, static_cast<int32_t>(count)};
  return count < series_[stem.series].size() ? slot : MakeRoom(slot);
}

[[gnu::noinline]] NameTable::Slot NameTable::MakeRoom(Slot slot) {
  series_[slot.series].resize(slot.index + slot.index / 2 + 64, -1);
  return slot;
}

[[gnu::noinline]] NameTable::Slot NameTable::TakeHashed(std::string_view& text) {
  size_t size = 1;
  while (size < text.size() && IsNameChar(text[size])) ++size;
  const std::string_view name = text.substr(0, size);
  text.remove_prefix(name.size());
  const auto [entry, is_new] = hashed_.try_emplace(name, series_[kHashed].size());
  if (is_new) series_[kHashed].push_back(-1);
  return {kHashed, entry->second};
}

}  // namespace shardc
