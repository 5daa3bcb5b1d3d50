// The seeded data that a run starts from.
#pragma once

#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/base/random.h"
#include "core/check/verify/budget.h"
#include "core/check/verify/devices.h"
#include "core/check/verify/verify.h"
#include "core/ir/program.h"

namespace shardc {

// Whether the options fit the program's arguments.
absl::Status CheckOptions(const Program& program, const VerifyOptions& options);

// A whole tensor for each argument, which all devices share. Takes options that passed.
absl::StatusOr<std::vector<Lanes>> RandomArguments(const Program& program, const Devices& devices,
                                                   const VerifyOptions& options, Budget& budget);

// Each device's tile of `wholes`. Where a reduction is pending, devices get random parts that
// combine to the value.
absl::StatusOr<Lanes> Distribute(const Lanes& wholes, const Sharding& sharding,
                                 const Devices& devices, Random& random, Budget& budget);

// A value that spoils whatever it reaches: a NaN, a huge number of either sign, or random bits.
Scalar Poison(ElementType element, Random& random);
// Fills the padding in tiles of a tensor of this shape with such values.
absl::Status PoisonPadding(DimSpan shape, Splits splits, const Devices& devices,
                           const DeviceSet& active, Random& random, Budget& budget, Lanes& tiles);

}  // namespace shardc
