#include "core/plan/reshard/problem.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <utility>

#include "core/base/arithmetic.h"

namespace shardc::reshard {
namespace {

// False if some device has tiles under the two lists that do not meet. They meet everywhere if one
// list begins with the other, and may if the lists cut one axis in two ways, as thirds and halves.
bool MayOverlap(AxisSpan a, AxisSpan b) {
  for (size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    if (a[i] == b[i]) continue;
    if (a[i].axis != b[i].axis || a[i].pre_size != b[i].pre_size) return false;
    if (b[i].size % a[i].size == 0) return i + 1 == a.size();
    return a[i].size % b[i].size != 0 || i + 1 == b.size();
  }
  return true;
}

// Whether both layouts are made of the parts of one factorisation of the mesh.
bool ShareFactorisation(const Layout& a, const Layout& b) {
  const auto fit = [](int32_t x, int32_t y) { return x % y == 0 || y % x == 0; };
  const AxisBag others = b.UsedAxes();
  for (const AxisRef x : a.UsedAxes()) {
    for (const AxisRef y : others) {
      if (x.axis == y.axis && !(fit(x.pre_size, y.pre_size) && fit(x.pre_size, y.end()) &&
                                fit(x.end(), y.pre_size) && fit(x.end(), y.end()))) {
        return false;
      }
    }
  }
  return true;
}

}  // namespace

Dims Layout::Counts() const {
  Dims counts;
  for (const AxisList& axes : dims) counts.push_back(GroupSize(axes));
  return counts;
}

AxisBag Layout::UsedAxes() const {
  AxisBag used(pending.begin(), pending.end());
  for (const AxisList& axes : dims) {
    for (const AxisRef axis : axes) used.push_back(axis);
  }
  return used;
}

Cost operator+(const Cost& a, const Cost& b) {
  return {a.over_bound || b.over_bound, SaturatingAdd(a.bytes, b.bytes),
          a.collectives + b.collectives};
}

int64_t Pour(AxisList& pool, int64_t amount, AxisList& list) {
  if (amount == 1) return 1;
  int64_t poured = 1;
  AxisList rest;
  for (const AxisRef axis : pool) {
    const auto part = static_cast<int32_t>(std::gcd<int64_t>(axis.size, amount / poured));
    Append(list, axis.Major(part));
    if (part < axis.size) rest.push_back(axis.Minor(part));
    poured *= part;
  }
  pool = std::move(rest);
  return poured;
}

Problem::Problem(const Type& global, Layout source, Layout target, AxisList usable)
    : sizes_(global.dims),
      element_bits_(global.element == ElementType::kI1 ? 8 : BitWidth(global.element)),
      source_(std::move(source)),
      target_(std::move(target)),
      target_counts_(target_.Counts()),
      usable_(std::move(usable)) {
  least_elements_ = 1.0 / static_cast<double>(GroupSize(usable_));
  for (int d = 0; d < rank(); ++d) {
    const int64_t both = std::lcm(GroupSize(source_.dims[d]), target_counts_[d]);
    // This is all that is known to divide a dynamic dimension.
    if (sizes_[d] == kDynamic) sizes_[d] = both;
    even_.push_back(sizes_[d] % both == 0);
    least_elements_ *= static_cast<double>(sizes_[d]);
  }
  target_elements_ = TileElements(target_);
  bound_elements_ = std::max(TileElements(source_), target_elements_);
}

bool Problem::IsEven() const { return std::ranges::find(even_, false) == even_.end(); }

int64_t Problem::Room(int64_t dim, int64_t count) const {
  return sizes_[dim] % count == 0 ? sizes_[dim] / count : 1;
}

bool Problem::Nests(int64_t dim, int64_t coarse, int64_t fine) const {
  const int64_t size = sizes_[dim];
  if (even_[dim]) return size % fine == 0;
  return coarse == 1 ||
         CeilDivide(size, coarse) == SaturatingMultiply(CeilDivide(size, fine), fine / coarse);
}

int64_t Problem::Bytes(int64_t elements) const {
  const int64_t bits = SaturatingMultiply(elements, element_bits_);
  return bits == kSaturated ? kSaturated : CeilDivide(bits, 8);
}

int64_t Problem::TileElements(const Layout& layout) const {
  int64_t elements = 1;
  for (int d = 0; d < rank(); ++d) {
    elements = SaturatingMultiply(elements, CeilDivide(sizes_[d], GroupSize(layout.dims[d])));
  }
  return elements;
}

std::optional<Cost> Problem::Price(CollectiveKind kind, const Layout& from,
                                   const Layout& to) const {
  int64_t operand = 1;
  int64_t result = 1;
  int64_t group = GroupSize(from.pending) / GroupSize(to.pending);
  for (int d = 0; d < rank(); ++d) {
    const int64_t before = GroupSize(from.dims[d]);
    const int64_t after = GroupSize(to.dims[d]);
    if (before != after && !Nests(d, std::min(before, after), std::max(before, after))) {
      return std::nullopt;
    }
    const int64_t tile = CeilDivide(sizes_[d], after);
    result = SaturatingMultiply(result, tile);
    if (before > after) {
      group *= before / after;
      operand = SaturatingMultiply(operand, CeilDivide(sizes_[d], before));
    } else {
      operand = SaturatingMultiply(operand, SaturatingMultiply(tile, after / before));
    }
  }
  // Otherwise no transposition puts the pieces that arrive in order.
  if (kind == CollectiveKind::kAllToAll && !ShareFactorisation(from, to)) return std::nullopt;
  return Cost{result > bound_elements_, ReceivedBytes(kind, Bytes(operand), group),
              kind == CollectiveKind::kSlice ? 0 : 1};
}

Cost Problem::LeastAllToAll(const Layout& from, int64_t group) const {
  return {false, ReceivedBytes(CollectiveKind::kAllToAll, Bytes(TileElements(from)), group), 1};
}

// The worst-off device must receive all of its target tile that it does not hold. A reduction over
// r devices brings r - 1 more copies of what is left after it, and is cheapest when that is least.
Cost Problem::LowerBound(const Layout& layout) const {
  int64_t held = 1;
  bool slices_suffice = true;
  for (int d = 0; d < rank(); ++d) {
    const int64_t count = GroupSize(layout.dims[d]);
    if (!MayOverlap(layout.dims[d], target_.dims[d])) held = 0;
    held = SaturatingMultiply(held, CeilDivide(sizes_[d], std::max(count, target_counts_[d])));
    slices_suffice = slices_suffice && held > 0 && count <= target_counts_[d];
  }
  if (layout.pending.empty()) {
    // A single collective that makes a tile larger is a gather, which keeps what the device holds.
    const bool needs_two = held == 0 && TileElements(layout) < target_elements_;
    return {false, Bytes(target_elements_ - held), (slices_suffice ? 0 : 1) + (needs_two ? 1 : 0)};
  }
  const double elements = least_elements_ * static_cast<double>(GroupSize(layout.pending) - 1) +
                          static_cast<double>(target_elements_) -
                          std::min(least_elements_, static_cast<double>(held));
  // Adding a quarter keeps a count that floating point left just under a whole number from being
  // rounded down.
  const double bytes = std::min(elements * static_cast<double>(element_bits_) / 8 + 0.25, 0x1p62);
  return {false, static_cast<int64_t>(bytes), slices_suffice ? 1 : 2};
}

void Route::Add(CollectiveKind kind, Layout to) {
  if (!valid_ || to == end()) return;
  if (kind == CollectiveKind::kSlice && !moves_.empty() && moves_.back().kind == kind) {
    moves_.pop_back();
  }
  const std::optional<Cost> price = problem_->Price(kind, end(), to);
  valid_ = price.has_value();
  if (!price.has_value()) return;
  cost_ = cost_ + *price;
  moves_.push_back({kind, std::move(to)});
}

void Route::KeepBetter(Route other) {
  if (other.valid_ && (!valid_ || other.cost_ < cost_)) *this = std::move(other);
}

}  // namespace shardc::reshard
