#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"

namespace shardc {

// Gives equal values one id. Ids count up from 0 in order of first appearance, and references to
// values stay valid as more are added.
template <typename IdType, typename T>
class Interner {
 public:
  IdType Intern(const T& value) {
    const auto entry = index_.lazy_emplace(Entry{&value, IdType()}, [&](const auto& construct) {
      items_.push_back(std::make_unique<const T>(value));
      construct(Entry{items_.back().get(), IdType(items_.size() - 1)});
    });
    return entry->id;
  }
  // An invalid id if the value was never interned.
  IdType Find(const T& value) const {
    const auto entry = index_.find(Entry{&value, IdType()});
    return entry == index_.end() ? IdType() : entry->id;
  }
  const T& operator[](IdType id) const { return *items_[id.index()]; }
  int32_t size() const { return static_cast<int32_t>(items_.size()); }

 private:
  struct Entry {
    const T* value;
    IdType id;

    friend bool operator==(const Entry& a, const Entry& b) { return *a.value == *b.value; }
    template <typename H>
    friend H AbslHashValue(H hash, const Entry& entry) {
      return H::combine(std::move(hash), *entry.value);
    }
  };

  std::vector<std::unique_ptr<const T>> items_;
  absl::flat_hash_set<Entry> index_;
};

}  // namespace shardc
