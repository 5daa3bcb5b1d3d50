#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/types/span.h"

namespace shardc {

// Numbers short sequences of ids, from 0 in order of first appearance. A stage describes a piece of
// work by such a key, and keeps the outcome in an array by its number, so that the equal layers of
// a model share it:
//
//   const auto [number, is_new] = keys.Insert({type.index(), sharding.index()});
//   if (is_new) tiles.push_back(TileOf(type, sharding));
//   return tiles[number];
class KeyTable {
 public:
  using Key = absl::Span<const int32_t>;
  struct Found {
    int32_t number;
    bool is_new;
  };

  Found Insert(Key key) {
    const uint32_t hash = Hash(key);
    const size_t mask = slots_.size() - 1;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
      const Slot& slot = slots_[at];
      if (slot.number < 0) return {Add(key, hash, at), true};
      if (slot.hash == hash && Holds(slot, key)) return {slot.number, false};
    }
  }

  int32_t size() const { return size_; }

 private:
  struct Slot {
    uint32_t hash = 0;
    int32_t number = -1;  // The slot is empty.
    uint32_t start = 0;   // In `items_`.
    uint32_t length = 0;
  };

  static uint32_t Hash(Key key) {
    uint64_t hash = key.size();
    for (const int32_t item : key) hash = (hash + static_cast<uint32_t>(item)) * 0x9E3779B97F4A7C15;
    return static_cast<uint32_t>(hash >> 32);
  }
  // Keys are too short to gain from memcmp().
  bool Holds(const Slot& slot, Key key) const {
    if (slot.length != key.size()) return false;
    for (size_t i = 0; i < key.size(); ++i) {
      if (items_[slot.start + i] != key[i]) return false;
    }
    return true;
  }
  int32_t Add(Key key, uint32_t hash, size_t at);

  std::vector<Slot> slots_ = std::vector<Slot>(32);  // A power of two, and at most half full.
  std::vector<int32_t> items_;
  int32_t size_ = 0;
};

}  // namespace shardc
