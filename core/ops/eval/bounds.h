// Bounds on each element of a tensor of indices, from the iotas and constants that it is made of.
//
// A tensor is never evaluated along a dimension in which it does not vary. So (arange(B) // 2)[:,
// None] broadcast to B x S costs B elements, and one component of an index vector costs only its
// own. A plain arange costs nothing, however long it is.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/ir/program.h"
#include "core/ops/rule.h"

namespace shardc {

// Both ends are included. By default it holds anything.
struct Interval {
  bool single() const { return low == high; }
  friend bool operator==(const Interval&, const Interval&) = default;

  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
};

struct Bounds {
  Interval At(DimSpan index) const;
  // For each position along `dim`, an interval that holds all the elements there. Empty if that
  // would be too many.
  std::vector<Interval> Along(int64_t dim) const;

  Dims shape;     // The tensor's, but 1 where its bounds do not vary.
  Interval hull;  // Of all elements.
  // Either each element is its own position along this dimension, or `elements` lists them.
  int64_t position_dim = kAbsent;
  std::vector<Interval> elements;
};

// The part of a tensor at one position of one dimension. By default, all of it.
struct Plane {
  int64_t dim = kAbsent;
  int64_t position = 0;
};

// The bounds hold however a device rounds floats. The work is limited, and what lies past the limit
// may be anything. `original` gives the first value that is certain to equal another.
Bounds BoundsOf(const Program& program, ValueId value, Plane plane,
                absl::FunctionRef<ValueId(ValueId)> original);

}  // namespace shardc
