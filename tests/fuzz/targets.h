// What the fuzzers do with an input. Any input may be refused, but none may be our fault.
#pragma once

#include <string_view>

#include "absl/status/status.h"

namespace shardc {

// From now on, a call that takes more CPU time than this without a poll gives an internal error.
void LimitSecondsBetweenPolls(double seconds);

// Each gives the API's own error, and an internal one for a wrong plan or for an answer that came
// after its deadline.

// Takes a file as the command would: a program in any dialect, or a typed request in any encoding.
// Compiles it, exports it, converts it, explains it, and verifies it if it is small.
absl::Status FuzzFile(std::string_view bytes);

// Takes a module that XLA compiled, and audits it.
absl::Status FuzzHlo(std::string_view bytes);

// Takes four lines: a mesh, a type and two specs. Plans the reshard.
absl::Status FuzzSpecs(std::string_view bytes);

}  // namespace shardc
