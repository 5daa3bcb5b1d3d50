#include "core/api/pipeline.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/api/request.h"
#include "core/api/unsearched.h"
#include "core/base/status_macros.h"
#include "core/check/check.h"
#include "core/formats/overrides/annotate.h"
#include "core/ops/sizes/refine.h"
#include "core/ops/types/validate.h"
#include "core/search/auto/auto_shard.h"

namespace shardc::api {
namespace {

auto PartitionerFor(const v1::PlanOptions& choices) {
  return choices.solve() && !choices.no_search() ? autoshard::PartitionBySolver : Partition;
}

}  // namespace

absl::StatusOr<Program> LoadAsWritten(const v1::Program& message, const v1::Overrides& changes,
                                      Context& context) {
  ASSIGN_OR_RETURN(const Overrides overrides, ReadOverrides(changes, context.limits()));
  ASSIGN_OR_RETURN(Program program, ReadProgram(message, context));
  if (!context.keeps_call_stacks()) DropCallStacks(program.tables());
  RETURN_IF_ERROR(Validate(program, context));
  RETURN_IF_ERROR(ApplyOverrides(overrides, program, context));
  return program;
}

absl::StatusOr<Program> Load(const v1::Program& message, const v1::Overrides& changes,
                             Context& context) {
  ASSIGN_OR_RETURN(Program program, LoadAsWritten(message, changes, context));
  RETURN_IF_ERROR(RelateDynamicSizes(program, context));
  return program;
}

void DropCallStacks(Tables& tables) {
  for (Origin& origin : tables.origins()) origin.stack = {};
}

absl::StatusOr<Compiled> MakePlan(const Program& program, const v1::PlanOptions& choices,
                                  Context& context, bool with_unsearched) {
  ASSIGN_OR_RETURN(PartitionOptions options, ReadPlanOptions(choices));
  std::optional<v1::Summary> unsearched;
  if (with_unsearched) {
    options.take_unsearched = [&](CostedPlan plan) {
      unsearched = Summarize({std::move(plan), {}, {}});
    };
  }
  ASSIGN_OR_RETURN(Propagation propagation, Propagate(program, context));
  ASSIGN_OR_RETURN(Variance variance, FindVariance(program, context));
  ASSIGN_OR_RETURN(CostedPlan plan,
                   PartitionerFor(choices)(program, propagation, options, context));
  Compiled compiled{std::move(plan), std::move(propagation), std::move(variance)};
  compiled.unsearched_summary = std::move(unsearched);
  RETURN_IF_ERROR(CheckLayouts(compiled.device, context));
  return compiled;
}

absl::StatusOr<Compiled> MakeBarePlan(const Program& program, const v1::PlanOptions& choices,
                                      Context& context) {
  ASSIGN_OR_RETURN(const PartitionOptions options, ReadPlanOptions(choices));
  ASSIGN_OR_RETURN(Propagation propagation, Propagate(program, context));
  ASSIGN_OR_RETURN(CostedPlan plan,
                   PartitionerFor(choices)(program, propagation, options, context));
  return Compiled{std::move(plan), std::move(propagation), {}};
}

bool Wants(const v1::CompileRequest& request, v1::Part part) {
  if (std::ranges::count(request.parts(), part) > 0) return true;
  const bool is_basic = part == v1::PART_BOUNDARY || part == v1::PART_SCHEDULE;
  if (is_basic && request.checks().has_baseline()) return true;
  if (is_basic && std::ranges::count(request.parts(), v1::PART_DEVICE_PROGRAM) > 0) return true;
  // Stacks only add to the other parts, so by themselves they leave the default as it is.
  if (std::ranges::count(request.parts(), v1::PART_CALL_STACKS) < request.parts_size())
    return false;
  return part == v1::PART_BOUNDARY || part == v1::PART_SCHEDULE || part == v1::PART_DIGEST ||
         part == v1::PART_UNSEARCHED;
}

}  // namespace shardc::api
