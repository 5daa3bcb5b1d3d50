// For what takes both a program and a module that XLA has compiled.
#pragma once

#include "core/base/context.h"
#include "shardc/v1/service.pb.h"

namespace shardc::api {

// Whether it is for Audit rather than Compile.
bool HoldsHlo(const v1::Program& program, Context& context);

// Takes out of a request what would change a plan, which Audit refuses.
void DropPlanningOptions(v1::CompileRequest& request);

}  // namespace shardc::api
