// Whose plan some figures describe, and what shardc's search did to them, as text for a terminal.
#pragma once

#include <string>
#include <string_view>

#include "shardc/v1/service.pb.h"

namespace shardc::client {

// "shardc" or "XLA".
std::string_view PlannerName(const v1::Summary& summary);
// A sentence that says whose plan it is, and what runs it.
std::string_view WhosePlan(const v1::Summary& summary);
// The figures as propagated beside the plan's, and how to get the plan's. Empty if the reply has
// none.
std::string FormatUnsearched(const v1::CompileResponse& plan);

}  // namespace shardc::client
