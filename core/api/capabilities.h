// What GetCapabilities says.
#pragma once

#include "core/base/limits.h"
#include "shardc/v1/service.pb.h"

namespace shardc::api {

void WriteCapabilities(const Limits& limits, v1::GetCapabilitiesResponse& out);

}  // namespace shardc::api
