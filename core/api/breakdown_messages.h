// The part of a reply that says where time, flops and memory go.
#pragma once

#include "absl/status/status.h"
#include "core/base/context.h"
#include "core/search/partition.h"
#include "shardc/v1/breakdown.pb.h"

namespace shardc::api {

absl::Status WriteBreakdown(const CostedPlan& plan, Context& context, v1::Breakdown& out);

}  // namespace shardc::api
