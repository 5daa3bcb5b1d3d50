#include "core/api/trials.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "core/api/explain_messages.h"
#include "core/api/request.h"
#include "core/base/status_macros.h"
#include "core/check/check.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/sizes/refine.h"
#include "core/ops/types/validate.h"
#include "core/threads/parallel.h"
#include "core/threads/trial_context.h"

namespace shardc::api {

v1::Overrides TrialCompiler::OverridesOf(const Trial& trial) const {
  v1::Overrides overrides = request_.overrides();
  for (const explain::AnnotationEdit& edit : trial.change.edits) {
    v1::Suggestion written;
    WriteEdit(facts_, edit, written);
    overrides.MergeFrom(written.overrides());
  }
  return overrides;
}

absl::StatusOr<Compiled> TrialCompiler::Compile(const Trial& trial, const v1::Overrides& overrides,
                                                Context& context) const {
  ASSIGN_OR_RETURN(const Overrides changes, ReadOverrides(overrides, context.limits()));
  Program program = as_written_.Fork();
  RETURN_IF_ERROR(ApplyOverrides(changes, program, context));
  RETURN_IF_ERROR(RelateDynamicSizes(program, context));
  Tables& tables = program.tables();
  for (const explain::AnnotationEdit& edit : trial.change.edits) {
    for (const explain::Site& site : edit.sites) {
      if (site.position >= 0) continue;
      const AnnotationId annotation = tables.Intern(facts_.tables()[edit.annotation]);
      for (const TensorRef member : site.members)
        program.value(member.value).annotation = annotation;
    }
  }
  for (const int32_t position : trial.change.donated) {
    AttributesId& port = program.interface().arguments[position].attributes;
    port = tables.Intern(
        Attributes(tables[port]).SetText(attr::kBufferDonor, AttributeKind::kRaw, "true"));
  }
  RETURN_IF_ERROR(Validate(program, context));
  v1::PlanOptions options = request_.options();
  if (trial.unsearched) options.set_no_search(true);
  return MakeBarePlan(program, options, context);
}

absl::StatusOr<std::optional<Compiled>> TrialCompiler::CompileOne(const Trial& trial) const {
  Context own = TrialContext(context_);
  absl::StatusOr<Compiled> plan = Compile(trial, OverridesOf(trial), own);
  const bool sound = plan.ok() && CheckLayouts(plan->device, own).ok();
  RETURN_IF_ERROR(own.Poll());
  if (!sound) return std::nullopt;
  return *std::move(plan);
}

absl::StatusOr<std::vector<size_t>> TrialCompiler::CompileEach(
    absl::Span<const Trial> trials, absl::FunctionRef<bool(size_t, const Compiled&)> take) const {
  // Written here, as asking the facts may add to their tables.
  std::vector<v1::Overrides> overrides;
  for (const Trial& trial : trials) overrides.push_back(OverridesOf(trial));
  std::vector<char> reported(trials.size());
  const auto run = [&](int64_t i, Context& own) {
    const absl::StatusOr<Compiled> plan = Compile(trials[i], overrides[i], own);
    // What was cut short may be unsound.
    RETURN_IF_ERROR(own.Poll());
    reported[i] = plan.ok() && take(i, *plan) && CheckLayouts(plan->device, own).ok();
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(RunTrials(std::ssize(trials), as_written_.op_ids().size(), context_, run));
  std::vector<size_t> indices;
  for (size_t i = 0; i < trials.size(); ++i) {
    if (reported[i] != 0) indices.push_back(i);
  }
  return indices;
}

}  // namespace shardc::api
