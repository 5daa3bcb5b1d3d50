#include "core/base/key_table.h"

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace shardc {

int32_t KeyTable::Add(Key key, uint32_t hash, size_t at) {
  slots_[at] = {hash, size_, static_cast<uint32_t>(items_.size()),
                static_cast<uint32_t>(key.size())};
  items_.insert(items_.end(), key.begin(), key.end());
  if (2 * static_cast<size_t>(++size_) > slots_.size()) {
    const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(2 * slots_.size()));
    const size_t mask = slots_.size() - 1;
    for (const Slot& slot : old) {
      if (slot.number < 0) continue;
      size_t place = slot.hash & mask;
      while (slots_[place].number >= 0) place = (place + 1) & mask;
      slots_[place] = slot;
    }
  }
  return size_ - 1;
}

}  // namespace shardc
