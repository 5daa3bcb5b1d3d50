#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "core/base/context.h"
#include "core/ir/program.h"

namespace shardc {

// Opens every dimension of the sharding constraints whose name scopes fit the glob. The borders of
// manual regions stay, as their shapes depend on them. Only "*" may select nothing.
absl::Status FreeConstraints(std::string_view glob, Program& program, Context& context);

}  // namespace shardc
