// What a kernel of a compiled module reads and writes: see core/ir/compiled.h.
#pragma once

#include <vector>

#include "core/ir/compiled.h"
#include "core/ir/program.h"

namespace shardc::timeline {

struct KernelAccess {
  double traffic_bytes = 0;
  std::vector<bool> overwrites;  // By operand: whether a result may take its place.
};

// Takes a fusion, or any other op that reads and writes its tensors whole. A fusion reads of an
// operand only what its slices pick, and an update in place touches only what it changes.
KernelAccess AccessOf(const OpView& op, const Compilation& compilation);

}  // namespace shardc::timeline
