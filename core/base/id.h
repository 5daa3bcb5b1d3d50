// Typed indices into flat arrays.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace shardc {

// An index that cannot be mixed up with an index of another `Tag`. The default one names nothing.
template <typename Tag>
class Id {
 public:
  constexpr Id() = default;
  template <std::integral Int>
  constexpr explicit Id(Int index) : index_(static_cast<int32_t>(index)) {}

  constexpr int32_t index() const { return index_; }
  constexpr bool valid() const { return index_ >= 0; }

  friend constexpr auto operator<=>(Id, Id) = default;
  template <typename H>
  friend H AbslHashValue(H hash, Id id) {
    return H::combine(std::move(hash), id.index_);
  }

 private:
  int32_t index_ = -1;
};

// `count` consecutive ids.
template <typename IdType>
class IdRange {
 public:
  struct Iterator {
    using value_type = IdType;
    using difference_type = std::ptrdiff_t;
    IdType operator*() const { return IdType(index); }
    Iterator& operator++() {
      ++index;
      return *this;
    }
    Iterator operator++(int) { return {index++}; }
    friend bool operator==(Iterator, Iterator) = default;
    int32_t index = 0;
  };

  IdRange() = default;
  IdRange(IdType first, int32_t count) : first_(first.index()), count_(count) {}

  Iterator begin() const { return {first_}; }
  Iterator end() const { return {first_ + count_}; }
  int32_t size() const { return count_; }
  bool empty() const { return count_ == 0; }
  IdType operator[](int64_t i) const { return IdType(first_ + i); }

 private:
  int32_t first_ = 0;
  int32_t count_ = 0;
};

// A vector that only `IdType` can index. Use `char` for flags: `bool` has no references.
template <typename IdType, typename T>
class IdVector {
 public:
  IdVector() = default;
  explicit IdVector(int32_t size, const T& value = T()) : items_(size, value) {}

  T& operator[](IdType id) { return items_[id.index()]; }
  const T& operator[](IdType id) const { return items_[id.index()]; }
  IdType Add(T item) {
    items_.push_back(std::move(item));
    return IdType(items_.size() - 1);
  }
  void resize(int32_t size, const T& value = T()) { items_.resize(size, value); }
  void reserve(int32_t size) { items_.reserve(size); }

  int32_t size() const { return static_cast<int32_t>(items_.size()); }
  IdRange<IdType> ids() const { return {IdType(0), size()}; }
  auto begin() { return items_.begin(); }
  auto end() { return items_.end(); }
  auto begin() const { return items_.begin(); }
  auto end() const { return items_.end(); }

 private:
  std::vector<T> items_;
};

}  // namespace shardc
