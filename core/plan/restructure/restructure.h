// Other forms of a simplified program, which compute the same results and may have cheaper plans.
//
// A sharding gives each device one range of a dimension. These forms change how values are stored,
// so that such a range is what the device holds anyway.
#pragma once

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/plan/simplify/simplify.h"

namespace shardc {

enum class Restructuring : uint8_t {
  // A dimension that a reshape folded from split ones has its elements in order of device.
  kReorderFolds,
  // A chain of slices, pads, concatenations and updates is one exchange, or part of a halo.
  kComposeShifts,
  // The same, and ops on a slice run where it lies in its parent.
  kKeepSlicesInPlace,
};

// Nothing if that would change nothing. Arguments, results and constraints keep their shardings.
absl::StatusOr<std::optional<Simplified>> Restructure(const Simplified& simplified,
                                                      Restructuring how, Context& context);

}  // namespace shardc
