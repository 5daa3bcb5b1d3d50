#include "core/api/explain.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/api/explain_messages.h"
#include "core/api/reply.h"
#include "core/api/sharding_messages.h"
#include "core/api/timing.h"
#include "core/api/unsearched.h"
#include "core/api/warnings.h"
#include "core/base/allowances.h"
#include "core/base/status_macros.h"
#include "core/explain/selection.h"
#include "core/formats/export/digest.h"
#include "core/ops/types/validate.h"

namespace shardc::api {
namespace {

using explain::PlanFacts;

// Trials may take as long as compiling this many ops, where each has a fixed cost too.
constexpr int64_t kOpsForTrials = 200'000;
constexpr int64_t kFixedOpsPerTrial = 6'000;
constexpr int64_t kSearchesByTime = 3;
constexpr int64_t kFewestTrials = 4;
constexpr size_t kMostSuggestions = 3;
constexpr double kLargeSearchSaving = 0.2;

// The least that a suggestion saves.
constexpr double kLeastBytesSaved = 0.05;
constexpr double kLeastTimeSaved = 0.02;

std::vector<int32_t> AllTransfers(const Schedule& schedule) {
  std::vector<int32_t> transfers(schedule.transfers.size());
  absl::c_iota(transfers, 0);
  return transfers;
}

// The share of `before` that `after` adds. Negative for a saving.
double Growth(double before, double after) {
  if (before > 0) return after / before - 1;
  return after > 0 ? 1 : 0;
}
double Growth(int64_t before, int64_t after) {
  return Growth(static_cast<double>(before), static_cast<double>(after));
}

// Of what the planner minimises.
double Saving(const v1::Summary& before, const v1::Summary& after, bool by_time) {
  return by_time ? -Growth(before.timing().step_seconds(), after.timing().step_seconds())
                 : -Growth(before.bytes_per_device(), after.bytes_per_device());
}

bool IsWorthwhile(const v1::Summary& before, const v1::Summary& after, bool by_time) {
  const double saving = Saving(before, after, by_time);
  const bool stops_fitting = before.timing().fits() && !after.timing().fits();
  return saving >= (by_time ? kLeastTimeSaved : kLeastBytesSaved) && !stops_fitting &&
         Growth(before.flops_per_device(), after.flops_per_device()) <= kFlopAllowance &&
         Growth(before.elements_per_device(), after.elements_per_device()) <= kElementAllowance &&
         Growth(before.peak_memory_bytes(), after.peak_memory_bytes()) <=
             std::min(saving, kMemoryAllowance);
}

// Compiles the changes that core/explain proposes, and keeps those that prove good.
class SuggestionTrials {
 public:
  SuggestionTrials(const v1::ExplainRequest& request, const PlanFacts& facts, Context& context,
                   v1::Explanation& out)
      : request_(request),
        facts_(facts),
        context_(context),
        out_(out),
        by_time_(request.options().has_hardware() && !request.options().minimize_bytes()) {}

  absl::Status Run(absl::Span<const explain::Finding> findings,
                   absl::Span<const explain::Cause> causes, const v1::Summary& summary) {
    out_.set_trial_count(0);
    if (summary.bytes_per_device() == 0) return absl::OkStatus();
    const int64_t cost =
        (facts_.program().op_ids().size() + kFixedOpsPerTrial) * (by_time_ ? kSearchesByTime : 1);
    const int64_t trials = std::max(kFewestTrials, kOpsForTrials / cost);
    std::vector<explain::AnnotationEdit> constraints;
    if (!request_.options().no_search()) {
      ASSIGN_OR_RETURN(const std::optional<v1::Summary> unsearched,
                       Try({}, {}, /*unsearched=*/true));
      if (unsearched.has_value()) *out_.mutable_unsearched() = *unsearched;
      // A constraint can at best win what the search won.
      if (unsearched.has_value() && Saving(*unsearched, summary, by_time_) >= kLargeSearchSaving)
        constraints = explain::ProposeConstraints(facts_, trials / 3);
    }
    const int64_t left = trials - std::ssize(constraints);
    RETURN_IF_ERROR(KeepBest(explain::ProposeEdits(facts_, findings, causes, left), summary,
                             /*unsearched=*/false, kMostSuggestions));
    return KeepBest(constraints, out_.unsearched(), /*unsearched=*/true, 1);
  }

 private:
  // It reads the program again, so that its figures are those of a request of its own.
  absl::StatusOr<v1::Summary> Compile(const explain::AnnotationEdit& edit,
                                      const v1::Overrides& added, bool unsearched,
                                      Context& context) const {
    v1::Overrides overrides = request_.overrides();
    overrides.MergeFrom(added);
    v1::PlanOptions options = request_.options();
    if (unsearched) options.set_no_search(true);
    ASSIGN_OR_RETURN(Program program, Load(request_.program(), overrides, context));
    for (const explain::Site& site : edit.sites) {
      if (site.position >= 0) continue;
      const AnnotationId annotation = program.tables().Intern(facts_.tables()[edit.annotation]);
      for (const TensorRef member : site.members)
        program.value(member.value).annotation = annotation;
    }
    RETURN_IF_ERROR(Validate(program, context));
    ASSIGN_OR_RETURN(const Compiled plan, MakePlan(program, options, context));
    return Summarize(plan);
  }

  // Absent if the changed program has no plan, as under a memory limit.
  absl::StatusOr<std::optional<v1::Summary>> Try(const explain::AnnotationEdit& edit,
                                                 const v1::Overrides& added,
                                                 bool unsearched) const {
    const auto interrupt = [&] { return context_.Poll(kOpsForTrials); };
    Context own(context_.limits(), interrupt);  // Its warnings are not the caller's.
    const absl::StatusOr<v1::Summary> summary = Compile(edit, added, unsearched, own);
    RETURN_IF_ERROR(interrupt());
    return summary.ok() ? std::optional(*summary) : std::nullopt;
  }

  // Keeps one change for each annotation.
  absl::Status KeepBest(absl::Span<const explain::AnnotationEdit> edits, const v1::Summary& before,
                        bool unsearched, size_t count) {
    std::vector<v1::Suggestion> suggestions(edits.size());
    std::vector<std::pair<double, size_t>> ranking;
    for (size_t i = 0; i < edits.size(); ++i) {
      v1::Suggestion& suggestion = suggestions[i];
      WriteEdit(facts_, edits[i], suggestion);
      ASSIGN_OR_RETURN(const std::optional<v1::Summary> after,
                       Try(edits[i], suggestion.overrides(), unsearched));
      out_.set_trial_count(out_.trial_count() + 1);
      if (!after.has_value() || !IsWorthwhile(before, *after, by_time_)) continue;
      *suggestion.mutable_summary() = *after;
      suggestion.set_unsearched(unsearched);
      ranking.emplace_back(-Saving(before, *after, by_time_), i);
    }
    absl::c_sort(ranking);
    std::vector<explain::FamilyId> edited;
    for (const auto& [growth, i] : ranking) {
      const explain::FamilyId family = facts_.sites().FamilyOf(edits[i].sites[0].members[0]);
      if (edited.size() == count || absl::c_linear_search(edited, family)) continue;
      edited.push_back(family);
      *out_.add_suggestions() = std::move(suggestions[i]);
    }
    return absl::OkStatus();
  }

  const v1::ExplainRequest& request_;
  const PlanFacts& facts_;
  Context& context_;
  v1::Explanation& out_;
  const bool by_time_;
};

absl::Status WriteValues(const PlanFacts& facts, absl::Span<const TensorRef> values,
                         Context& context, v1::Explanation& out) {
  ASSIGN_OR_RETURN(const auto explanations, explain::ExplainValues(facts, values, context));
  int64_t omitted = std::ssize(values);
  for (const explain::ValueExplanation& explanation : explanations) {
    WriteValueExplanation(facts, explanation, *out.add_values());
    omitted -= explanation.count;
  }
  out.set_values_omitted(omitted);
  return absl::OkStatus();
}

absl::Status WriteExplanation(const v1::ExplainRequest& request, const PlanFacts& facts,
                              const v1::Summary& summary, Context& context, v1::Explanation& out) {
  ASSIGN_OR_RETURN(const auto findings, explain::CollectFindings(facts, context));
  explain::Selection selection{.transfers = AllTransfers(facts.schedule())};
  if (!request.value().empty()) {
    ASSIGN_OR_RETURN(selection,
                     InField("value", explain::SelectSubjects(facts, findings, request.value())));
  }
  RETURN_IF_ERROR(WriteValues(facts, selection.values, context, out));
  ASSIGN_OR_RETURN(const auto causes,
                   explain::FindCauses(facts, findings, selection.transfers, context));
  for (const explain::Cause& cause : causes) WriteCause(facts, findings, cause, *out.add_causes());
  if (!request.value().empty() || request.no_suggestions()) return absl::OkStatus();
  return SuggestionTrials(request, facts, context, out).Run(findings, causes, summary);
}

}  // namespace

absl::Status RunExplain(const v1::ExplainRequest& request, Context& context,
                        v1::ExplainResponse& response) {
  context.set_keeps_call_stacks(request.call_stacks());
  ASSIGN_OR_RETURN(const Program program, Load(request.program(), request.overrides(), context));
  ASSIGN_OR_RETURN(const Compiled plan, MakePlan(program, request.options(), context));
  const Schedule& schedule = plan.estimate.schedule;

  for (const Mesh& mesh : program.meshes()) WriteMesh(mesh, *response.add_meshes());
  *response.mutable_summary() = Summarize(plan);
  ASSIGN_OR_RETURN(*response.mutable_plan_digest(), PlanDigest(plan.device, context));
  WritePlanWarnings(program, plan, schedule, context, *response.mutable_diagnostics());
  ASSIGN_OR_RETURN(const auto facts, PlanFacts::Create(program, plan.device, schedule, context));
  return WriteExplanation(request, *facts, response.summary(), context,
                          *response.mutable_explanation());
}

absl::Status WriteCauses(const Program& program, const Compiled& plan, const Schedule& schedule,
                         Context& context, v1::CompileResponse& out) {
  ASSIGN_OR_RETURN(const auto facts, PlanFacts::Create(program, plan.device, schedule, context));
  ASSIGN_OR_RETURN(const auto findings, explain::CollectFindings(*facts, context));
  ASSIGN_OR_RETURN(const auto causes,
                   explain::FindCauses(*facts, findings, AllTransfers(schedule), context));
  for (const explain::Cause& cause : causes) {
    if (out.has_schedule()) {
      for (const int32_t index : cause.transfers)
        out.mutable_schedule()->mutable_collectives(index)->set_cause(out.causes_size());
    }
    WriteCause(*facts, findings, cause, *out.add_causes());
  }
  return absl::OkStatus();
}

}  // namespace shardc::api
