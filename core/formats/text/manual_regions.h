// The custom calls that XLA's older partitioner takes as instructions.
#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/ir/program.h"

namespace shardc {

inline constexpr std::string_view kShardingCall = "Sharding";
inline constexpr std::string_view kFullToShard = "SPMDFullToShardShape";
inline constexpr std::string_view kShardToFull = "SPMDShardToFullShape";
// On a call to kFullToShard: the indices of the axes that become manual, unless that is all.
inline constexpr IntsKey kPartlyManualAxes("manual_axes");

// Whether it is such a call, with one operand and one result.
bool IsCallTo(const OpView& op, std::string_view target);

// Takes a program whose shardings are annotations already. Gives one in which each kShardingCall is
// a constraint, and each connected set of ops between the other two is a manual computation.
absl::StatusOr<Program> ReplaceShardingCalls(const Program& program, Context& context);

}  // namespace shardc
