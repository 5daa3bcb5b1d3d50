// The method Search.
#pragma once

#include "absl/status/status.h"
#include "core/base/context.h"
#include "shardc/v1/service.pb.h"

namespace shardc::api {

absl::Status RunSearch(const v1::SearchRequest& request, Context& context,
                       v1::SearchResponse& response);

}  // namespace shardc::api
