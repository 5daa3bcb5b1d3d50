// Resharding on one mesh as a shortest path: layouts are the nodes, and collectives the edges.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "core/ir/axis.h"
#include "core/ir/collective.h"
#include "core/ir/type.h"

namespace shardc::reshard {

// Axes in no order and no canonical form.
using AxisBag = absl::InlinedVector<AxisRef, 12>;

// A sharding on the way to the target. Its lists are canonical.
struct Layout {
  absl::InlinedVector<AxisList, 4> dims;
  AxisList pending;  // Still to be reduced. Axes that stay unreduced are no part of the problem.

  // Into how many pieces each dimension is split. A permute joins layouts with equal counts.
  Dims Counts() const;
  AxisBag UsedAxes() const;

  friend bool operator==(const Layout&, const Layout&) = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Layout& layout) {
    return H::combine(std::move(hash), layout.dims, layout.pending);
  }
};

// Ordered as plans are: keeping to the memory bound comes first, then bytes, then collectives.
struct Cost {
  bool over_bound = false;
  int64_t bytes = 0;
  int32_t collectives = 0;

  friend Cost operator+(const Cost& a, const Cost& b);
  friend auto operator<=>(const Cost&, const Cost&) = default;
};

// Moves axes or sub-axes from `pool` to the end of `list`, so that `list` splits up to `amount`
// times as many ways. Returns the product of the sizes that it moved, which divides `amount`.
int64_t Pour(AxisList& pool, int64_t amount, AxisList& list);

class Problem {
 public:
  // Plans may use the axes in `usable`. `global` is not empty, and `target` has nothing pending.
  Problem(const Type& global, Layout source, Layout target, AxisList usable);

  int rank() const { return static_cast<int>(sizes_.size()); }
  const Layout& source() const { return source_; }
  const Layout& target() const { return target_; }
  const Dims& target_counts() const { return target_counts_; }
  const AxisList& usable() const { return usable_; }
  AxisList FreeAxes(const Layout& layout) const { return Without(usable_, layout.UsedAxes()); }
  // Whether neither the source nor the target has padding.
  bool IsEven() const;

  // How many more ways a dimension that is split `count` ways can be split without padding.
  int64_t Room(int64_t dim, int64_t count) const;
  // Whether one step can go between these two splits of a dimension: each coarse tile is a whole
  // number of fine ones, or is the whole dimension.
  bool Nests(int64_t dim, int64_t coarse, int64_t fine) const;

  // Nothing if tiles do not nest. The caller sees to it that a step of this kind moves such axes.
  std::optional<Cost> Price(CollectiveKind kind, const Layout& from, const Layout& to) const;
  // No all-to-all of `from` among this many devices costs less.
  Cost LeastAllToAll(const Layout& from, int64_t group) const;
  // No route from `layout` to the target costs less.
  Cost LowerBound(const Layout& layout) const;

 private:
  int64_t Bytes(int64_t elements) const;
  int64_t TileElements(const Layout& layout) const;

  Dims sizes_;
  int64_t element_bits_;
  Layout source_;
  Layout target_;
  Dims target_counts_;
  AxisList usable_;
  absl::InlinedVector<bool, 6> even_;  // Such a dimension never gets padding on the way either.
  int64_t target_elements_;
  int64_t bound_elements_;
  double least_elements_;  // Of a tile when every usable axis splits the tensor.
};

struct Move {
  CollectiveKind kind = CollectiveKind::kSlice;
  Layout to;
};

// A path that grows at its end. One impossible move makes it invalid for good.
class Route {
 public:
  // Both must outlive the route.
  Route(const Problem& problem, const Layout& start) : problem_(&problem), start_(&start) {}

  // Skips a move that changes nothing, and makes one slice of two in a row.
  void Add(CollectiveKind kind, Layout to);
  void Invalidate() { valid_ = false; }
  // Becomes `other` if that is valid and better.
  void KeepBetter(Route other);

  const Layout& end() const { return moves_.empty() ? *start_ : moves_.back().to; }
  absl::Span<const Move> moves() const { return moves_; }
  const Cost& cost() const { return cost_; }

 private:
  const Problem* problem_;
  const Layout* start_;
  absl::InlinedVector<Move, 3> moves_;
  Cost cost_;
  bool valid_ = true;
};

}  // namespace shardc::reshard
