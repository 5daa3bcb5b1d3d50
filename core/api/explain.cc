#include "core/api/explain.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/api/explain_messages.h"
#include "core/api/reply.h"
#include "core/api/request.h"
#include "core/api/sharding_messages.h"
#include "core/api/shortfall.h"
#include "core/api/timing.h"
#include "core/api/trials.h"
#include "core/api/unsearched.h"
#include "core/api/warnings.h"
#include "core/base/allowances.h"
#include "core/base/status_macros.h"
#include "core/explain/constraints.h"
#include "core/explain/edits.h"
#include "core/explain/selection.h"
#include "core/formats/export/digest.h"
#include "core/ops/sizes/refine.h"

namespace shardc::api {
namespace {

using explain::PlanFacts;

// Trials may take as long as compiling this many ops, where each has a fixed cost too.
constexpr int64_t kOpsForTrials = 200'000;
constexpr int64_t kFixedOpsPerTrial = 6'000;
constexpr int64_t kSearchesByTime = 3;
constexpr int64_t kSearchesToFit = 10;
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

// Its line and column in the text, and its kind. They are the same in a trial.
using TransferPlace = std::tuple<int32_t, int32_t, TransferKind>;

TransferPlace PlaceOfTransfer(const Program& local, const Transfer& transfer) {
  const Location& location = local.op(transfer.op).location();
  return {location.line, location.column, transfer.kind};
}

std::map<TransferPlace, double> BytesByPlace(const Program& local, const Schedule& schedule) {
  std::map<TransferPlace, double> bytes;
  for (const Transfer& transfer : schedule.transfers) {
    bytes[PlaceOfTransfer(local, transfer)] += static_cast<double>(transfer.received_bytes.value) *
                                               static_cast<double>(transfer.count.value);
  }
  return bytes;
}

// Compiles the changes that core/explain proposes, and keeps those that prove good.
class SuggestionTrials {
 public:
  SuggestionTrials(const v1::ExplainRequest& request, const TrialCompiler& compiler,
                   const PlanFacts& facts, absl::Span<const explain::Cause> causes,
                   Context& context, v1::Explanation& out)
      : request_(request),
        compiler_(compiler),
        facts_(facts),
        causes_(causes),
        context_(context),
        out_(out),
        by_time_(request.options().has_hardware() && !request.options().minimize_bytes()) {}

  absl::Status Run(absl::Span<const explain::Finding> findings, const v1::Summary& summary) {
    out_.set_trial_count(0);
    if (summary.bytes_per_device() == 0) return absl::OkStatus();
    const int64_t searches = !by_time_              ? 1
                             : out_.has_shortfall() ? kSearchesToFit
                                                    : kSearchesByTime;
    const int64_t cost = (facts_.program().op_ids().size() + kFixedOpsPerTrial) * searches;
    const int64_t trials = std::max(kFewestTrials, kOpsForTrials / cost);
    std::vector<explain::AnnotationEdit> constraints;
    if (!request_.options().no_search()) {
      ASSIGN_OR_RETURN(const std::optional<Compiled> unsearched,
                       compiler_.CompileOne({.unsearched = true}));
      if (unsearched.has_value()) *out_.mutable_unsearched() = Summarize(*unsearched);
      // A constraint can at best win what the search won.
      if (unsearched.has_value() &&
          Saving(out_.unsearched(), summary, by_time_) >= kLargeSearchSaving)
        constraints = explain::ProposeConstraints(facts_, trials / 3);
    }
    ASSIGN_OR_RETURN(const auto edits, Propose(findings, trials - std::ssize(constraints)));
    std::vector<Trial> all;
    for (const explain::AnnotationEdit& edit : edits) all.push_back({{.edits = {edit}}});
    for (const explain::AnnotationEdit& edit : constraints)
      all.push_back({{.edits = {edit}}, /*unsearched=*/true});
    return KeepBest(all, summary);
  }

 private:
  // Mended constraints get about a third of the trials, and win ties.
  absl::StatusOr<std::vector<explain::AnnotationEdit>> Propose(
      absl::Span<const explain::Finding> findings, int64_t count) const {
    ASSIGN_OR_RETURN(std::vector<explain::AnnotationEdit> edits,
                     explain::ProposeMends(facts_, causes_, count / 3 + 1, context_));
    for (explain::AnnotationEdit& edit : explain::ProposeEdits(facts_, findings, causes_, count)) {
      const auto same = [&](const explain::AnnotationEdit& other) {
        return other.annotation == edit.annotation &&
               other.sites[0].members == edit.sites[0].members &&
               other.sites.size() == edit.sites.size();
      };
      if (std::ssize(edits) < count && absl::c_none_of(edits, same))
        edits.push_back(std::move(edit));
    }
    return edits;
  }

  // Those of whose bytes less than half are left, at the places of their collectives.
  void WriteRemovedCauses(const Compiled& trial, v1::Suggestion& out) const {
    const auto before = BytesByPlace(facts_.device().program, facts_.schedule());
    auto after = BytesByPlace(trial.device.program, trial.estimate.schedule);
    for (int32_t i = 0; i < std::ssize(causes_); ++i) {
      const auto is_removed = [&](int32_t index) {
        const TransferPlace place =
            PlaceOfTransfer(facts_.device().program, facts_.schedule().transfers[index]);
        return 2 * after[place] < before.at(place);
      };
      if (absl::c_all_of(causes_[i].transfers, is_removed)) out.add_causes(i);
    }
  }

  // Keeps one change for each annotation: a few for the plan, and one for that as propagated.
  absl::Status KeepBest(absl::Span<const Trial> trials, const v1::Summary& summary) {
    std::vector<v1::Suggestion> suggestions(trials.size());
    const auto before = [&](size_t i) -> const v1::Summary& {
      return trials[i].unsearched ? out_.unsearched() : summary;
    };
    const auto take = [&](size_t i, const Compiled& plan) {
      *suggestions[i].mutable_summary() = Summarize(plan);
      if (!IsWorthwhile(before(i), suggestions[i].summary(), by_time_)) return false;
      if (!trials[i].unsearched) WriteRemovedCauses(plan, suggestions[i]);
      return true;
    };
    ASSIGN_OR_RETURN(std::vector<size_t> ranking, compiler_.CompileEach(trials, take));
    out_.set_trial_count(std::ssize(trials));
    std::ranges::stable_sort(ranking, {}, [&](size_t i) {
      return -Saving(before(i), suggestions[i].summary(), by_time_);
    });
    for (const bool unsearched : {false, true}) {
      std::vector<explain::FamilyId> edited;
      for (const size_t i : ranking) {
        const explain::AnnotationEdit& edit = trials[i].change.edits[0];
        const explain::FamilyId family = facts_.sites().FamilyOf(edit.sites[0].members[0]);
        if (trials[i].unsearched != unsearched || absl::c_linear_search(edited, family)) continue;
        edited.push_back(family);
        WriteEdit(facts_, edit, suggestions[i]);
        suggestions[i].set_unsearched(unsearched);
        *out_.add_suggestions() = std::move(suggestions[i]);
        if (edited.size() == (unsearched ? 1 : kMostSuggestions)) break;
      }
    }
    return absl::OkStatus();
  }

  const v1::ExplainRequest& request_;
  const TrialCompiler& compiler_;
  const PlanFacts& facts_;
  const absl::Span<const explain::Cause> causes_;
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

// Without a `compiler` it makes no suggestions.
absl::Status WriteExplanation(const v1::ExplainRequest& request, const TrialCompiler* compiler,
                              const PlanFacts& facts, const v1::Summary& summary, Context& context,
                              v1::Explanation& out) {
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
  if (compiler == nullptr) return absl::OkStatus();
  return SuggestionTrials(request, *compiler, facts, causes, context, out).Run(findings, summary);
}

}  // namespace

absl::Status RunExplain(const v1::ExplainRequest& request, Context& context,
                        v1::ExplainResponse& response) {
  context.set_keeps_call_stacks(request.call_stacks());
  ASSIGN_OR_RETURN(const Overrides overrides, ReadOverrides(request.overrides(), context.limits()));
  ASSIGN_OR_RETURN(Program program, LoadAsWritten(request.program(), v1::Overrides(), context));
  std::optional<Program> as_written;
  if (request.value().empty() && !request.no_suggestions()) as_written = program.Fork();
  RETURN_IF_ERROR(ApplyOverrides(overrides, program, context));
  RETURN_IF_ERROR(RelateDynamicSizes(program, context));
  ASSIGN_OR_RETURN(const Compiled plan, MakePlan(program, request.options(), context));
  const Schedule& schedule = plan.estimate.schedule;

  for (const Mesh& mesh : program.meshes()) WriteMesh(mesh, *response.add_meshes());
  *response.mutable_summary() = Summarize(plan);
  ASSIGN_OR_RETURN(*response.mutable_plan_digest(), PlanDigest(plan.device, context));
  WritePlanWarnings(program, plan, schedule, context, *response.mutable_diagnostics());
  ASSIGN_OR_RETURN(const auto facts,
                   PlanFacts::Create(program, *plan.simplified, plan.device, schedule, context));
  const auto compiler = as_written.has_value()
                            ? std::make_unique<TrialCompiler>(request, *as_written, *facts, context)
                            : nullptr;
  if (const v1::Timing& timing = response.summary().timing(); timing.has_fits() && !timing.fits()) {
    RETURN_IF_ERROR(WriteShortfall(compiler.get(), *facts, plan, response.summary(), context,
                                   *response.mutable_explanation()->mutable_shortfall()));
  }
  return WriteExplanation(request, compiler.get(), *facts, response.summary(), context,
                          *response.mutable_explanation());
}

absl::Status WriteCauses(const Program& program, const Compiled& plan, const Schedule& schedule,
                         Context& context, v1::CompileResponse& out) {
  ASSIGN_OR_RETURN(const auto facts,
                   PlanFacts::Create(program, *plan.simplified, plan.device, schedule, context));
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
