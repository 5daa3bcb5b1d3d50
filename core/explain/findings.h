// For each collective of a plan, the op and the annotations that make it necessary.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/explain/plan_facts.h"
#include "core/plan/reshard/resharder.h"

namespace shardc::explain {

// As CauseKind in explain.proto, which describes each, and in its order.
enum class CauseKind : uint8_t {
  kSplitContraction,
  kSplitReduction,
  kUnreducedAnnotation,
  kStoredSplit,
  kAnnotationsDisagree,
  kResult,
  kConstraint,
  kLoopCarry,
  kBranch,
  kManualBoundary,
  kHalo,
  kShift,
  kCandidates,
  kRandomNumbers,
  kNeedsWhole,
  kNoRule,
  kWritten,
  kPlannerChoice,
  kOneDevice,
};

// An axis that splits a tile, and the annotation that it comes from.
struct Split {
  AxisRef axis;
  int32_t dim = -1;
  TensorRef annotation;  // Invalid if the planner chose it.
  TileId tile;
};

// The split that keeps an op from taking its operand as it is sharded.
struct RequiredSplit {
  Split split;
  // The op's operand that has `split`, or its result, counted after the operands. It is -1 if the
  // reason lies downstream. Then either `later` is an op that has `split` or has no rule, or
  // `split.annotation` is a later annotation that lacks the axis.
  int32_t tensor = -1;
  OpId later;
};

struct Finding {
  CauseKind kind = CauseKind::kPlannerChoice;
  OpId op;  // Invalid if it serves a result.
  Location location;
  // For a step of a reshard, the two ends of that reshard and the step that takes the second.
  TileId from;
  TileId to;
  Use use;
  // The stored argument, constraint, result, manual border or unreduced value that it is about.
  TensorRef subject;
  // What has to be undone or finished: of `from`, or of the operand of `op` that it is due to.
  absl::InlinedVector<Split, 2> splits;
  std::optional<RequiredSplit> required;
};

// One for each transfer of the schedule.
absl::StatusOr<std::vector<Finding>> CollectFindings(const PlanFacts& facts, Context& context);

// The bytes that the finding's op would move if it took `from` without this reshard, divided by
// those that it moves now. All other ops keep their layouts. Absent if the op cannot run that way,
// if it is control flow, or if a size is dynamic.
std::optional<double> CostWithoutReshard(const PlanFacts& facts, const Finding& finding,
                                         Resharder& resharder);

}  // namespace shardc::explain
