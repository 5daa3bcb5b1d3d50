// The stages, in order, as every method that compiles runs them.
#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/ir/device_program.h"
#include "core/ir/program.h"
#include "core/propagate/propagate.h"
#include "core/propagate/varying/varying.h"
#include "core/search/partition.h"
#include "shardc/v1/service.pb.h"

namespace shardc::api {

// The valid program that a request means. Later stages trust it. It borrows from `message`.
absl::StatusOr<Program> LoadAsWritten(const v1::Program& message, const v1::Overrides& changes,
                                      Context& context);
// The same, with all that can be told of its dynamic sizes, for planning.
absl::StatusOr<Program> Load(const v1::Program& message, const v1::Overrides& changes,
                             Context& context);

// Leaves the reply's locations without them.
void DropCallStacks(Tables& tables);

// What the stages make of a program. `device` has passed the layout check.
struct Compiled : CostedPlan {
  Propagation propagation;
  Variance variance;
  // Of the plan as propagated, if it was asked for and may differ much.
  std::optional<v1::Summary> unsearched_summary = std::nullopt;
};

absl::StatusOr<Compiled> MakePlan(const Program& program, const v1::PlanOptions& choices,
                                  Context& context, bool with_unsearched = false);
// The same for a trial: without the layout check, which is left to the caller, or the variance.
absl::StatusOr<Compiled> MakeBarePlan(const Program& program, const v1::PlanOptions& choices,
                                      Context& context);

// Whether the reply is to hold `part`.
bool Wants(const v1::CompileRequest& request, v1::Part part);

}  // namespace shardc::api
