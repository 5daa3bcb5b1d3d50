// How often loops run.
#pragma once

#include <cstdint>

#include "absl/status/status.h"
#include "core/base/context.h"
#include "core/base/figure.h"
#include "core/ir/program.h"

namespace shardc {

// Writes on each loop, as an attribute, what the program proves of its trips or the user states.
// That is done once, since the copies that planning makes keep it. The error is for a stated count
// that cannot be.
absl::Status CountTrips(Program& program, Context& context);
// The same for a program that XLA compiled, whose reader has found what can be known.
absl::Status TakeKnownTrips(Program& program);

// These take a loop of such a program, or a copy of one.

// How often its body runs. An unknown count is 1, with a bound if one is known.
Figure TripCount(const OpView& loop);
// Its place in LoopsOf() the program that was counted, by which a request can select it.
int64_t LoopPosition(const OpView& loop);
// The attributes of any op without those about trips, which are no part of a plan.
AttributesId WithoutTripCounts(const OpView& op);

}  // namespace shardc
