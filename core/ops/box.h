// Rectangular parts of a tensor, and the masks that select them.
#pragma once

#include <optional>
#include <vector>

#include "core/ir/program.h"
#include "core/ops/builder.h"

namespace shardc {

// Along dimension d, the positions [starts[d], starts[d] + sizes[d]).
struct Box {
  static Box Whole(DimSpan shape) { return {Dims(shape.size(), 0), {shape.begin(), shape.end()}}; }

  int64_t end(int64_t dim) const { return starts[dim] + sizes[dim]; }

  Dims starts;
  Dims sizes;

  friend bool operator==(const Box&, const Box&) = default;
};

// Nothing if they share no element.
std::optional<Box> Intersection(const Box& a, const Box& b);
// Boxes that do not overlap, and cover what `outer` has and `inner` lacks.
std::vector<Box> Difference(const Box& outer, const Box& inner);

// The elements of `x` in the box.
ValueId SliceBox(Builder& b, ValueId x, const Box& box);

// Booleans of this shape that are true within the box, which must not be all of it.
ValueId BoxMask(Builder& b, DimSpan shape, const Box& box);
// The inverse: the box within which the mask is true, if it compares positions with constants.
std::optional<Box> BoxOfMask(const Program& program, ValueId mask);

}  // namespace shardc
