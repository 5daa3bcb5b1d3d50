// The method Sweep, for callers that have more than one thread, or that compile elsewhere.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/base/allowances.h"
#include "core/base/context.h"
#include "shardc/v1/service.pb.h"

namespace shardc::api {

inline constexpr int64_t kDefaultSweepMeshes = 500;
inline constexpr int64_t kMostSweepMeshes = 100'000;
inline constexpr int64_t kMostSweepDevices = int64_t{1} << 31;  // Keeps factorising instant.

// The values of SweepTrial.standing, in the order of a ranking.
inline constexpr std::string_view kRanked = "ranked";
// Only without times. Its bytes say little: a mesh on which every device does all the work moves
// none. With times, padded and repeated work is paid for like any other.
inline constexpr std::string_view kWasteful = "wasteful";
inline constexpr std::string_view kTooLarge = "too_large";
inline constexpr std::string_view kFailed = "failed";

// A mesh is wasteful above this `work`: as much as the planner itself may add to a program's flops.
inline constexpr double kMostWork = 1 + kFlopAllowance;

inline bool Fits(const v1::SweepTrial& trial) {
  return trial.standing() == kRanked || trial.standing() == kWasteful;
}

// Calls `work` for each index below `count`, on any threads, and returns when all are done.
using ForEach = std::function<void(int64_t count, absl::FunctionRef<void(int64_t)> work)>;

struct SweepRunner {
  // By default, the threads of SetTrialAllowance(), or a loop if `compile` is set.
  ForEach for_each;
  // If set, it makes each mesh's plan. It is called from the threads of `for_each`.
  std::function<absl::Status(const v1::CompileRequest&, v1::CompileResponse&)> compile;
};

// As Sweep(), and with the same reply.
absl::Status SweepWith(const SweepRunner& runner, const v1::SweepRequest& request, Context& context,
                       v1::SweepResponse& response);

}  // namespace shardc::api
