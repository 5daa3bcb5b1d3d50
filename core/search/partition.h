// Partitioning: from a program and its propagated shardings to the program of each device.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/cost/estimate.h"
#include "core/cost/hardware/hardware.h"
#include "core/cost/hardware/machine.h"
#include "core/ir/device_program.h"
#include "core/ir/program.h"
#include "core/ops/rule_set.h"
#include "core/propagate/propagate.h"

namespace shardc {

struct CostedPlan;
struct Simplified;  // See core/plan/simplify/simplify.h.

// The share of a figure from which a change by the search is worth showing.
inline constexpr double kLargeChangeBySearch = 0.2;

struct PartitionOptions {
  bool ForTime() const { return hardware.has_value() && !minimize_bytes; }
  // Whether to look for cheaper layouts than the propagated ones.
  bool search = true;
  // The most that a device may hold at once, or 0 for no limit.
  int64_t memory_limit_bytes = 0;
  // With it, the plan is the fastest that is found among those that fit the chip, or else among
  // all. It is slower than the one without only if that does not fit.
  std::optional<hardware::Hardware> hardware;
  // Whether to plan as if there were no `hardware`.
  bool minimize_bytes = false;
  // Whether a pending sum is finished before ops that could change an infinity, a NaN or a zero.
  bool keep_special_values = false;
  // If it is set, it is given the plan as propagated, with no memory limit, unless that is known to
  // cost much the same. The plan has no reasons, and its transfers are not described.
  std::function<void(CostedPlan)> take_unsearched;
};

struct CostedPlan {
  // The form of the program that was planned. Null for a plan that XLA made.
  std::shared_ptr<const Simplified> simplified = nullptr;
  DeviceProgram device;
  std::optional<hardware::Machine> machine;  // With PartitionOptions::hardware.
  Estimate estimate;
};

// What Partition() begins with. The machine is absent if the options have no hardware.
absl::Status CheckWrittenRules(const Program& program);
absl::StatusOr<std::optional<hardware::Machine>> MachineFor(const Program& program,
                                                            const PartitionOptions& options);
RuleSet::Purpose PurposeOf(const PartitionOptions& options);

// The error MEMORY_LIMIT.
absl::Status NothingFits(int64_t limit_bytes, int64_t smallest_peak_bytes);

// Takes a valid program. Its arguments and results get the shardings of `propagation`.
absl::StatusOr<CostedPlan> Partition(const Program& program, const Propagation& propagation,
                                     const PartitionOptions& options, Context& context);

}  // namespace shardc
