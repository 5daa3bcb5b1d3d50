#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/propagate/graph.h"

namespace shardc::propagate {

// A set of links that can be walked in order, in time that hardly depends on those not in it.
class LinkSet {
 public:
  // Starts with all `count` links.
  explicit LinkSet(int32_t count) : end_(count) {
    size_t words = count;
    do {
      words = words / 64 + 1;
      levels_.emplace_back(words);
    } while (words > 1);
    // The end is always a member, so that every search finds something.
    size_t last = count;
    for (std::vector<uint64_t>& level : levels_) {
      std::fill_n(level.begin(), last / 64, ~uint64_t{0});
      level[last / 64] = Bit(last) | (Bit(last) - 1);
      last /= 64;
    }
  }

  void Insert(LinkId id) {
    size_t index = id.index();
    for (std::vector<uint64_t>& level : levels_) {
      uint64_t& word = level[index / 64];
      if (std::exchange(word, word | Bit(index)) != 0) return;
      index /= 64;
    }
  }

  void Erase(LinkId id) {
    size_t index = id.index();
    for (std::vector<uint64_t>& level : levels_) {
      if ((level[index / 64] &= ~Bit(index)) != 0) return;
      index /= 64;
    }
  }

  // The first member after `id`, or else end(). An invalid `id` stands before all links.
  LinkId After(LinkId id) const {
    size_t index = id.index() + 1;
    size_t level = 0;
    while (levels_[level][index / 64] >> index % 64 == 0) {
      index = index / 64 + 1;
      ++level;
    }
    index += std::countr_zero(levels_[level][index / 64] >> index % 64);
    while (level > 0) index = index * 64 + std::countr_zero(levels_[--level][index]);
    return LinkId(index);
  }
  LinkId end() const { return end_; }

 private:
  static uint64_t Bit(size_t index) { return uint64_t{1} << index % 64; }

  LinkId end_;
  // A bit for each link, then a bit for each word of the level before that is not zero.
  std::vector<std::vector<uint64_t>> levels_;
};

}  // namespace shardc::propagate
