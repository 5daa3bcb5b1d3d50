// Compiling on a server that may be older than the command.
#pragma once

#include "absl/status/status.h"
#include "client/cli/commands.h"

namespace shardc::client {

// Compiles the job's request. A server up to 0.3.0 refuses checks and the parts that came later. It
// is then asked without them: the reply lacks those parts, and the checks are made here, by the
// code that a newer server would run. An option that would change the plan is never dropped.
absl::Status CompileOnAnyServer(const Job& job, v1::CompileResponse& plan);

}  // namespace shardc::client
