// Audit: XLA's plan, read from the module that it compiled.
#pragma once

#include "absl/status/status.h"
#include "core/base/context.h"
#include "shardc/v1/service.pb.h"

namespace shardc::api {

absl::Status RunAudit(const v1::CompileRequest& request, Context& context,
                      v1::CompileResponse& response);

}  // namespace shardc::api
