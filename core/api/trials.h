// Compiles the program of an ExplainRequest again, with a change.
#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "core/api/pipeline.h"
#include "core/base/context.h"
#include "core/explain/editor.h"
#include "core/explain/plan_facts.h"
#include "shardc/v1/service.pb.h"

namespace shardc::api {

// It reads the program again, so that the figures are those of a request of its own. Absent if the
// changed program has no plan, as under a memory limit. The trial's warnings are dropped.
absl::StatusOr<std::optional<Compiled>> CompileTrial(const v1::ExplainRequest& request,
                                                     const explain::PlanFacts& facts,
                                                     const explain::ProgramChange& change,
                                                     Context& context, bool unsearched = false);

}  // namespace shardc::api
