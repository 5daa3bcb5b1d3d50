// The canonical description of where a tensor's data lies.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "core/ir/axis.h"
#include "core/ir/mesh.h"

namespace shardc {

using Dims = absl::InlinedVector<int64_t, 6>;
using DimSpan = absl::Span<const int64_t>;
// The size of a dimension that is known only at run time.
inline constexpr int64_t kDynamic = -1;

// The dimensions below `rank` that are in neither list.
Dims OtherDims(int64_t rank, DimSpan a, DimSpan b = {});
// first, first + 1, ..., end - 1.
Dims DimRange(int64_t first, int64_t end);

// How partial results become the value.
enum class Combiner : uint8_t { kSum, kProduct, kMax, kMin, kAnd, kOr, kXor };
std::string_view CombinerName(Combiner combiner);  // "sum", "product", "max", ...
std::optional<Combiner> CombinerNamed(std::string_view name);

// Says which mesh axes split each dimension, and over which axes a reduction is still pending.
//
// A dimension of size D, split by axes of group size n, has tiles of t = ceil(D / n) elements.
// The device with index i over those axes holds [i*t, (i+1)*t). What lies past D is padding, and
// may hold anything. On mesh {x=2, y=4}, f32[16,6] sharded [{x,y}, {}] leaves f32[2,6] on each.
//
// Invariant: lists are canonical (see Append and AsSet), and the combiner is kSum when nothing is
// pending. So shardings on one mesh that place data alike are equal, and a replicated sharding is
// the same on every mesh. Callers pass axes that do not conflict: see ValidateAnnotation().
class Sharding {
 public:
  Sharding() = default;
  explicit Sharding(absl::Span<const AxisList> dims, AxisSpan unreduced = {},
                    Combiner combiner = Combiner::kSum);
  static Sharding Replicated(int rank) { return Sharding(std::vector<AxisList>(rank)); }

  int rank() const { return static_cast<int>(dims_.size()); }
  const std::vector<AxisList>& dims() const { return dims_; }
  const AxisList& dim(int64_t index) const { return dims_[index]; }
  const AxisList& unreduced() const { return unreduced_; }
  Combiner combiner() const { return combiner_; }

  // The axes that split a dimension, in order of dimension.
  AxisList SplitAxes() const;
  bool IsReplicated() const { return !mesh().has_value(); }
  // The mesh of its axes, if it has any.
  std::optional<int> mesh() const;

  // The same split, with nothing pending.
  Sharding Reduced() const { return Sharding(dims_); }
  Sharding WithDim(int64_t index, AxisSpan axes) const;

  // The shape of each device's tile. A dynamic dimension stays dynamic.
  Dims TileShape(DimSpan shape) const;
  // Whether no tile has padding. A dynamic dimension is taken to divide.
  bool Divides(DimSpan shape) const;

  friend bool operator==(const Sharding&, const Sharding&) = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Sharding& s) {
    return H::combine(std::move(hash), s.dims_, s.unreduced_, s.combiner_);
  }

 private:
  std::vector<AxisList> dims_;
  AxisList unreduced_;
  Combiner combiner_ = Combiner::kSum;
};

// One dimension of a spec: None, 'x', or ('x', 'y').
std::string QuotedAxes(MeshSpan meshes, AxisSpan axes);

// As JAX would write it: P('x:(2)4', ('y', 'z'), None, unreduced={'w'}). A combiner other than
// the sum follows as combiner='max'.
std::string FormatSpec(MeshSpan meshes, const Sharding& sharding);

}  // namespace shardc
