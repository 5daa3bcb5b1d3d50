// Where a plan's time, flops and memory go, for a terminal.
#pragma once

#include <string>

#include "shardc/v1/breakdown.pb.h"
#include "shardc/v1/plan.pb.h"

namespace shardc::client {

// Whether any of it is by the model's own names.
bool HasScopes(const v1::Breakdown& breakdown);

// Unless `all` is set, it leaves out the scopes that cost little.
std::string FormatBreakdown(const v1::Breakdown& breakdown, const v1::Summary& summary, bool all);

}  // namespace shardc::client
