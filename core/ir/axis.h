// Mesh axes, parts of them, and lists of both.
#pragma once

#include <compare>
#include <cstdint>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"

namespace shardc {

// An axis of one of the program's meshes, or a sub-axis of it. If x has size 8 and is seen as
// 2 x 2 x 2, the middle part "x:(2)2" has pre_size 2 and size 2. All of x has pre_size 1, size 8.
struct AxisRef {
  int16_t mesh = 0;
  int16_t axis = 0;
  int32_t pre_size = 1;
  int32_t size = 1;

  int32_t end() const { return pre_size * size; }
  // The outer and the inner part, when the outer has `major_size`, which must divide `size`.
  AxisRef Major(int32_t major_size) const { return {mesh, axis, pre_size, major_size}; }
  AxisRef Minor(int32_t major_size) const {
    return {mesh, axis, pre_size * major_size, size / major_size};
  }

  friend auto operator<=>(const AxisRef&, const AxisRef&) = default;
  template <typename H>
  friend H AbslHashValue(H hash, const AxisRef& a) {
    return H::combine(std::move(hash), a.mesh << 16 | a.axis,
                      int64_t{a.pre_size} << 32 | int64_t{a.size});
  }
};

// Axes from major to minor. A device's *index* over a list is the mixed-radix number that its
// coordinates form in that order.
using AxisList = absl::InlinedVector<AxisRef, 2>;
using AxisSpan = absl::Span<const AxisRef>;

// The product of the sizes.
inline int64_t GroupSize(AxisSpan axes) {
  int64_t size = 1;
  for (const AxisRef axis : axes) size *= axis.size;
  return size;
}

// Whether two axes cannot be used together: they share a part, cut one axis in incompatible ways,
// or belong to different meshes.
bool Conflict(AxisRef a, AxisRef b);
bool Conflict(AxisSpan a, AxisSpan b);

// Whether `inner` is all or a part of `outer`.
bool Contains(AxisRef outer, AxisRef inner);

// Appends in canonical form: an axis of size 1 is dropped, and adjacent sub-axes are merged.
void Append(AxisList& list, AxisRef axis);
void Append(AxisList& list, AxisSpan axes);
AxisList Joined(AxisSpan major, AxisSpan minor = {});

// The canonical form of axes whose order does not matter: sorted, then merged.
AxisList AsSet(AxisSpan axes);

// The rest take canonical lists, and cut axes into sub-axes where that is needed.

// The longest list with which both begin.
AxisList CommonPrefix(AxisSpan a, AxisSpan b);
bool IsPrefix(AxisSpan prefix, AxisSpan axes);
// The longest prefix whose group size divides `size`.
AxisList DividingPrefix(AxisSpan axes, int64_t size);
// The longest prefix that conflicts with none of `taken`.
AxisList FreePrefix(AxisSpan axes, AxisSpan taken);
// The parts of `axes`, in order, that conflict with none of `removed`.
AxisList Without(AxisSpan axes, AxisSpan removed);
// The parts of `axes`, in order, that lie within `kept`.
AxisList Within(AxisSpan axes, AxisSpan kept);

}  // namespace shardc
