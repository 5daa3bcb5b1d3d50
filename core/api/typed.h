// The typed program, to the IR and back.
#pragma once

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/ir/program.h"
#include "shardc/v1/program.pb.h"

namespace shardc::api {

// Like ReadText(), it borrows from `message`, inlines calls, and does not run Validate().
absl::StatusOr<Program> ReadTyped(const v1::Program& message, Context& context);

// Takes a valid program. What it writes reads back as the same ops, types and annotations.
absl::Status WriteTyped(const Program& program, Context& context, v1::Program& out);

}  // namespace shardc::api
