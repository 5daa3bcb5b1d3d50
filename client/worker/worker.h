// A persistent worker for Bazel: one process that runs many command lines.
#pragma once

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace shardc::worker {

// Runs a command line and returns its exit code. It appends what it has to say to `output`. It is
// called on many threads at once.
using Handler =
    absl::FunctionRef<int(const std::vector<std::string>& arguments, std::string& output)>;

// Answers each request on standard input once, on standard output, until the input ends. Requests
// that have an id run concurrently. An error means that the input is not in Bazel's protocol.
absl::Status Serve(Handler handler);

}  // namespace shardc::worker
