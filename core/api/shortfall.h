// What Explain says of a plan that does not fit the chip.
#pragma once

#include "absl/status/status.h"
#include "core/api/pipeline.h"
#include "core/api/trials.h"
#include "core/base/context.h"
#include "core/explain/plan_facts.h"
#include "shardc/v1/service.pb.h"

namespace shardc::api {

// Takes a plan that is too large for its machine, with its summary. It seeks remedies unless
// `compiler` is null.
absl::Status WriteShortfall(const TrialCompiler* compiler, const explain::PlanFacts& facts,
                            const Compiled& plan, const v1::Summary& summary, Context& context,
                            v1::Shortfall& out);

}  // namespace shardc::api
