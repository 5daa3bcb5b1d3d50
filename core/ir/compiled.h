// What a per-device program has only if it was read from a module that XLA compiled.
//
// Such a program is in the order in which it runs. Its ops have only the attributes that their work
// follows from, so it does not pass Validate(). A collective starts at its op, and is waited for at
// the barrier that takes its result. A reshape is a view, which may also change the element type.
#pragma once

#include <cstdint>

#include "core/base/id.h"
#include "core/ir/program.h"

namespace shardc {

// Marks an unknown op as a *fusion*: one kernel that runs the ops of its region, whose arguments
// and results are its own operands and results.
inline constexpr IntsKey kFusion("shardc.fusion");
// Of a fusion or a custom call: the operands that XLA says its results are written over.
inline constexpr IntsKey kOverwrites("shardc.overwrites");
// Of a `while`: how often its body runs, as the module shows.
inline constexpr IntsKey kKnownTripCount("shardc.known_trip_count");

inline bool IsFusion(const OpView& op) {
  return op.kind() == OpKind::kUnknown && op.regions().size() == 1 && op.attributes().Has(kFusion);
}

// What XLA decided beside the ops and their order.
struct Compilation {
  IdVector<ValueId, int64_t> stored_bytes;  // What each takes of the memory that it lies in.
  IdVector<OpId, char> combined;            // Whether a collective runs as one with that before it.
};

}  // namespace shardc
