// Work on many threads whose results appear in a fixed order.
#pragma once

#include <cstdint>

#include "absl/functional/function_ref.h"

namespace shardc::client {

// Calls `work` for each index below `count`, on up to `jobs` threads; 0 means one for each core
// that the process may use. Calls `finish` for each index in rising order, one call at a time, as
// soon as the work up to that index is done.
void ParallelFor(int64_t count, int64_t jobs, absl::FunctionRef<void(int64_t)> work,
                 absl::FunctionRef<void(int64_t)> finish);

}  // namespace shardc::client
