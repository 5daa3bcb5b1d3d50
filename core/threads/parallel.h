// Work on many threads whose results do not depend on how many there are.
#pragma once

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/base/context.h"

namespace shardc {

// Those that the process may run on.
int64_t UsableCores();

// Calls `work` for each index below `count`, on up to `jobs` threads; 0 means one for each usable
// core. Calls `finish` for each index in rising order, one call at a time, as soon as the work up
// to that index is done.
void ParallelFor(int64_t count, int64_t jobs, absl::FunctionRef<void(int64_t)> work,
                 absl::FunctionRef<void(int64_t)> finish);

// What one request may use for its *trials*: the plans that it makes to compare them, as of the
// meshes of a sweep. It changes no reply.
struct TrialAllowance {
  int64_t threads = 1;
  // Fewer threads run if their plans would be expected to take more memory than this together.
  int64_t bytes = int64_t{2} << 30;
};

// It holds for all requests of the process, from their next trials on.
void SetTrialAllowance(const TrialAllowance& allowance);

// How many trials of a program with so many ops may run at once. At least 1.
int64_t TrialThreads(int64_t op_count);

// Calls `trial` for each index below `count`, on TrialThreads() threads. Each call has a context of
// its own, which stops when `request` does and whose warnings are dropped. Returns the reason why
// the request stopped, or else the error of the lowest index.
absl::Status RunTrials(int64_t count, int64_t op_count, Context& request,
                       absl::FunctionRef<absl::Status(int64_t, Context&)> trial);

}  // namespace shardc
