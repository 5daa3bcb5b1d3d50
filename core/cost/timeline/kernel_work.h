// What each kernel of a task graph does.
#pragma once

#include <optional>

#include "core/base/id.h"
#include "core/cost/hardware/hardware.h"
#include "core/cost/op_facts.h"
#include "core/cost/time.h"
#include "core/cost/timeline/tasks.h"

namespace shardc::timeline {

class KernelMeter {
 public:
  // Both must outlive it.
  KernelMeter(const TaskGraph& graph, const hardware::Hardware& hardware);

  // In an eager framework a kernel falls apart into its ops. An op that is fused into several
  // kernels then counts for the first that is asked about.
  KernelWork WorkOf(const Task& kernel);

 private:
  KernelWork Unfused(const Task& kernel, KernelWork fused);
  double BytesRead(ValueId value) const;

  const ProgramFacts& facts_;
  const Program& program_;
  const hardware::Hardware& hardware_;
  IdVector<OpClassId, std::optional<KernelWork>> arithmetic_;
  IdVector<OpId, char> counted_;  // Those that are tasks, or that a kernel has been charged for.
};

}  // namespace shardc::timeline
