// Rewrites of a gather or a scatter whose indices come from iotas and constants.
//
// A component that is its own position, as the first of x[arange(B), i] is, becomes a batching
// dimension. One that stays near a known place becomes a band: see bands.h.
#pragma once

#include "core/ops/table.h"

namespace shardc {

RewriteFunction FollowIndices, RewriteScatterOrFollowIndices;

}  // namespace shardc
