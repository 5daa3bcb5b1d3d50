// Compares tiles with the tensor that they should be parts of.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/check/verify/budget.h"
#include "core/check/verify/devices.h"
#include "core/check/verify/verify.h"

namespace shardc {

// The error that a tensor of this type may have, as a share of its scale. Integers may have none.
double ToleranceOf(ElementType element);

// The size of the largest finite element, or nothing if none is finite in the tensor's own type.
std::optional<double> LargestFinite(const Tensor& tensor, Pace& pace);

// What errors in `whole` are measured against: its largest element, or its largest change from an
// argument of the same shape if that is less, since a small update must be right too.
double ScaleOf(const Tensor& whole, const std::vector<Lanes>& arguments, Pace& pace);

// How far apart two elements are, beyond the last bits of a double. It is infinite for integers
// that differ, and where just one is a NaN.
double Distance(Scalar expected, Scalar actual, ElementType element);

struct Comparison {
  int64_t elements = 0;
  double largest_distance = 0;
  std::optional<Difference> first;  // Its device, index and values.
};

// Compares each active device's tile, after any pending reduction, with its part of `wholes`.
// Elements may be `allowed` apart.
absl::StatusOr<Comparison> CompareTiles(const Lanes& wholes, const Lanes& tiles,
                                        const Sharding& sharding, double allowed,
                                        const Devices& devices, const DeviceSet& active,
                                        Budget& budget);

}  // namespace shardc
