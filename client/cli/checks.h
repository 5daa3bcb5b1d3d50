// The flags for budgets and baselines: from them to Checks, and back from violations.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "client/cli/commands.h"
#include "core/base/flags.h"

namespace shardc::client {

struct CheckSettings {
  v1::Checks budgets;
  std::string baseline;  // A file, or a directory that has one for each program. Empty if none.
  bool update_baseline = false;
};

std::vector<Flag> CheckFlags(CheckSettings& own);

// Refuses flags that do not go together, and creates a directory that is to be updated.
absl::Status PrepareChecks(const CheckSettings& own, const Words& files);

// Puts the flags in the job's request, --strict included, and reads the baseline. They win over
// what a request file says. Call it once the request has its parts.
absl::Status AddChecks(const CheckSettings& own, Job& job);

// Adds to `output` the plan's violations, and the baseline's file if it is to be updated.
absl::Status ReportChecks(const CheckSettings& own, const v1::CompileResponse& plan, const Job& job,
                          Output& output);

// What changed since the baseline, if there is one. The plan may have passed it.
absl::StatusOr<std::optional<v1::DiffResponse>> ChangeSinceBaseline(
    const Job& job, const v1::CompileResponse& plan);

}  // namespace shardc::client
