// Block exchanges: where one is cheaper than the steps of a plan, and who sends what in it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/plan/reshard/resharder.h"

namespace shardc::reshard {

// The steps [first, end) of a plan, and the bytes that a block exchange in their place saves.
struct Detour {
  size_t first = 0;
  size_t end = 0;
  int64_t saving = 0;
};

// The one that saves most, for a plan that starts at `from`. It is empty if none saves anything.
Detour WorstDetour(const Tables& tables, const Type& global, ShardingId from,
                   const ReshardPlan& plan, AxisSpan manual);

// Takes a detour of that plan that is not empty.
Shortcut CutShort(const Tables& tables, const Type& global, ShardingId from,
                  const ReshardPlan& plan, const Detour& detour);

}  // namespace shardc::reshard
