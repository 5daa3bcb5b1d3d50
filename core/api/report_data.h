// What the report's page reads.
#pragma once

#include <string>
#include <string_view>

#include "shardc/v1/service.pb.h"

namespace shardc::api {

// JSON that holds no `<`. `explanation` may be null. `assumed` says that the times are of a profile
// that nobody asked for.
std::string ReportData(std::string_view title, bool assumed, const v1::CompileResponse& plan,
                       const v1::Explanation* explanation);

}  // namespace shardc::api
