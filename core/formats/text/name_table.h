// A number for each name of one kind, such as the values of a function.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"

namespace shardc {

// MLIR prints nearly all names as a stem and a count: `%12`, `%arg3`, `%cst_7`, `#loc40`. Those are
// kept in an array for each stem, so names that are close in the text are close in memory. Only the
// others are hashed.
class NameTable {
 public:
  // Where the number of one name is kept.
  struct Slot {
    int32_t series = 0;
    int32_t index = 0;
  };

  // The names stand in a text of this size, which outlives the table.
  explicit NameTable(size_t text_size);

  // Removes the name, with its sigil, from the start of `text`, which is not empty.
  Slot Take(std::string_view& text);
  Slot Find(std::string_view name) { return Take(name); }

  // -1 until it is set.
  int32_t& operator[](Slot slot) { return series_[slot.series][slot.index]; }

 private:
  static constexpr int32_t kHashed = 5;  // The series after those of the stems.

  Slot MakeRoom(Slot slot);
  Slot TakeHashed(std::string_view& text);

  uint32_t count_limit_;  // Keeps the arrays in proportion to the text.
  std::array<std::vector<int32_t>, kHashed + 1> series_;
  absl::flat_hash_map<std::string_view, int32_t> hashed_;  // Indices in their series.
};

}  // namespace shardc
