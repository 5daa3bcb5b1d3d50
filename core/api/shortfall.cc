#include "core/api/shortfall.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/api/diagnostics.h"
#include "core/api/explain_messages.h"
#include "core/api/timing.h"
#include "core/base/amounts.h"
#include "core/base/arithmetic.h"
#include "core/base/status_macros.h"
#include "core/cost/timeline/outline.h"
#include "core/cost/timeline/saved.h"
#include "core/explain/remedies.h"

namespace shardc::api {
namespace {

using timeline::Relief;
using timeline::Relieved;
using timeline::SavedActivations;

// A remedy that does not make the plan fit must save this share of the peak.
constexpr double kLeastSaving = 0.03;
constexpr size_t kMostActivations = 8;  // As explain.proto states it.

static_assert(static_cast<int>(explain::RemedyKind::kConstraint) + 1 == v1::REMEDY_KIND_CONSTRAINT);

std::string ReliefText(Relief relief, const Relieved& relieved) {
  const std::string what = absl::StrCat(relieved.all ? "the " : "these ",
                                        FormatBytes(relieved.bytes), " of saved activations");
  if (!relief.recompute) {
    return absl::StrCat("Offload ", what,
                        " to the host, with the jax.checkpoint policy "
                        "save_and_offload_only_these_names.");
  }
  return absl::StrCat("Recompute ", what, ", with jax.checkpoint around ",
                      relieved.all ? "each layer" : "the code that makes them",
                      relief.offload ? ", and offload the layers' inputs to the host." : ".");
}

int64_t BytesOf(const std::vector<timeline::LiveGroup>& groups) {
  int64_t bytes = 0;
  for (const timeline::LiveGroup& group : groups) bytes = SaturatingAdd(bytes, group.bytes);
  return bytes;
}

class RemedyFinder {
 public:
  RemedyFinder(const TrialCompiler& compiler, const explain::PlanFacts& facts, const Compiled& plan,
               int64_t capacity, Context& context)
      : compiler_(compiler), facts_(facts), plan_(plan), capacity_(capacity), context_(context) {}

  absl::Status Find(v1::Shortfall& out) {
    RETURN_IF_ERROR(TryChanges());
    ASSIGN_OR_RETURN(const SavedActivations saved, SavedOf(plan_));
    for (const bool recompute : {true, false}) {
      v1::Remedy remedy;
      remedy.set_kind(recompute ? v1::REMEDY_KIND_RECOMPUTE : v1::REMEDY_KIND_OFFLOAD);
      remedy.set_text(Relieve(plan_, saved, {recompute, !recompute}, remedy));
      if (!remedy.activations().empty()) Offer(std::move(remedy), {});
    }
    absl::c_sort(offers_, [](const Offered& a, const Offered& b) { return Rank(a) < Rank(b); });
    std::optional<v1::Remedy> together;
    if (!offers_.empty() && !offers_[0].remedy.fits()) {
      ASSIGN_OR_RETURN(together, Combine());
    }
    if (together.has_value()) *out.add_remedies() = *std::move(together);
    for (Offered& offer : offers_) *out.add_remedies() = std::move(offer.remedy);
    return absl::OkStatus();
  }

 private:
  struct Offered {
    v1::Remedy remedy;
    explain::ProgramChange change;
    size_t number = 0;
  };

  absl::Status TryChanges() {
    const auto proposed = explain::ProposeRemedies(facts_);
    std::vector<Trial> trials;
    for (const explain::Remedy& remedy : proposed) trials.push_back({remedy.change});
    std::vector<v1::Remedy> remedies(trials.size());
    const auto take = [&](size_t i, const Compiled& trial) {
      remedies[i] = Tried(trial);
      return Improves(remedies[i], plan_.estimate.timeline.peak.bytes);
    };
    ASSIGN_OR_RETURN(const std::vector<size_t> good, compiler_.CompileEach(trials, take));
    for (const size_t i : good) {
      remedies[i].set_kind(static_cast<v1::RemedyKind>(static_cast<int>(proposed[i].kind) + 1));
      remedies[i].set_text(ValidUtf8(proposed[i].text));
      WriteChanges(proposed[i].change, remedies[i]);
      Offer(std::move(remedies[i]), proposed[i].change);
    }
    return absl::OkStatus();
  }

  static std::tuple<bool, double, size_t> Rank(const Offered& offer) {
    const v1::Remedy& remedy = offer.remedy;
    return {!remedy.fits(),
            remedy.fits() ? remedy.step_seconds() : static_cast<double>(remedy.peak_bytes()),
            offer.number};
  }

  static bool Improves(const v1::Remedy& remedy, int64_t peak_bytes) {
    return remedy.fits() || static_cast<double>(remedy.peak_bytes()) <=
                                (1 - kLeastSaving) * static_cast<double>(peak_bytes);
  }

  void Offer(v1::Remedy remedy, explain::ProgramChange change) {
    if (Improves(remedy, plan_.estimate.timeline.peak.bytes))
      offers_.push_back({std::move(remedy), std::move(change), offers_.size()});
  }

  void SetFigures(int64_t peak_bytes, double seconds, v1::Remedy& out) const {
    out.set_peak_bytes(peak_bytes);
    out.set_fits(peak_bytes <= capacity_ && plan_.estimate.timeline.exact_memory);
    out.set_step_seconds(seconds);
  }

  v1::Remedy Tried(const Compiled& trial) const {
    v1::Remedy remedy;
    SetFigures(trial.estimate.timeline.peak.bytes, trial.estimate.timeline.durations.step(),
               remedy);
    remedy.set_compiled(true);
    return remedy;
  }

  void WriteChanges(const explain::ProgramChange& change, v1::Remedy& out) const {
    for (const explain::AnnotationEdit& edit : change.edits)
      WriteEdit(facts_, edit, *out.add_changes());
  }

  absl::StatusOr<SavedActivations> SavedOf(const Compiled& plan) const {
    ASSIGN_OR_RETURN(const bool trains, explain::MayHaveBackwardPass(facts_.program(), context_));
    if (!trains) return SavedActivations();
    return SavedActivations::Find(plan.device.program, plan.estimate.schedule, *plan.machine,
                                  context_);
  }

  // Writes the figures and the activations, and returns what to do.
  std::string Relieve(const Compiled& plan, const SavedActivations& saved, Relief relief,
                      v1::Remedy& out) const {
    const auto listed = [&](const Relieved& some) {
      return timeline::LargestLive(plan.device, {.live_at_peak = some.buffers}, kMostActivations);
    };
    Relieved relieved = saved.Relieve(relief, capacity_);
    // Nobody can give up only some activations unless all of those are named.
    if (!relieved.all && BytesOf(listed(relieved)) < relieved.bytes)
      relieved = saved.Relieve(relief, /*capacity=*/-1);
    SetFigures(relieved.peak_bytes,
               plan.estimate.timeline.durations.step() + relieved.added_seconds, out);
    out.set_compiled(false);
    out.clear_activations();
    for (const timeline::LiveGroup& group : listed(relieved))
      WriteLiveValue(plan.device, group, *out.add_activations());
    return ReliefText(relief, relieved);
  }

  // Where the first offer of a kind stands in the reply, after the combination.
  std::optional<int32_t> PlaceOf(v1::RemedyKind kind) const {
    const auto found =
        absl::c_find_if(offers_, [&](const Offered& offer) { return offer.remedy.kind() == kind; });
    if (found == offers_.end()) return std::nullopt;
    return static_cast<int32_t>(found - offers_.begin()) + 1;
  }

  // Compiles the best change of each kind together, and then gives up as few activations as it
  // must. Absent unless that needs less than any one remedy.
  absl::StatusOr<std::optional<v1::Remedy>> Combine() const {
    explain::ProgramChange change;
    std::vector<int32_t> parts;
    for (const v1::RemedyKind kind :
         {v1::REMEDY_KIND_SPLIT_STATE, v1::REMEDY_KIND_DONATE, v1::REMEDY_KIND_CONSTRAINT}) {
      const std::optional<int32_t> place = PlaceOf(kind);
      if (!place.has_value()) continue;
      const explain::ProgramChange& part = offers_[*place - 1].change;
      change.edits.insert(change.edits.end(), part.edits.begin(), part.edits.end());
      change.donated.insert(change.donated.end(), part.donated.begin(), part.donated.end());
      parts.push_back(*place);
    }
    std::optional<Compiled> trial;
    if (!parts.empty()) {
      ASSIGN_OR_RETURN(trial, compiler_.CompileOne({change}));
      if (!trial.has_value()) return std::nullopt;
    }
    const Compiled& plan = trial.has_value() ? *trial : plan_;
    v1::Remedy best = Tried(plan);
    WriteChanges(change, best);
    ASSIGN_OR_RETURN(const SavedActivations saved, SavedOf(plan));
    std::string more;
    for (const Relief relief : {Relief{true, false}, Relief{false, true}, Relief{true, true}}) {
      if (best.fits()) break;
      v1::Remedy relieved = best;
      std::string text = Relieve(plan, saved, relief, relieved);
      if (relieved.activations().empty() || !Improves(relieved, best.peak_bytes())) continue;
      best = std::move(relieved);
      more = std::move(text);
    }
    if (!Improves(best, offers_[0].remedy.peak_bytes())) return std::nullopt;
    absl::c_sort(parts);
    std::string text;
    for (const int32_t part : parts) absl::StrAppend(&text, offers_[part - 1].remedy.text(), " ");
    best.set_kind(v1::REMEDY_KIND_COMBINATION);
    best.set_text(absl::StrCat(parts.empty() ? "" : "Do all of this. ",
                               absl::StripTrailingAsciiWhitespace(absl::StrCat(text, more))));
    best.mutable_parts()->Assign(parts.begin(), parts.end());
    return best;
  }

  const TrialCompiler& compiler_;
  const explain::PlanFacts& facts_;
  const Compiled& plan_;
  const int64_t capacity_;
  Context& context_;
  std::vector<Offered> offers_;
};

std::string Verdict(const v1::Summary& summary, int64_t capacity) {
  const v1::MemoryEstimate& memory = summary.memory();
  const std::string& chip = summary.timing().hardware();
  return absl::StrCat("The plan does not fit: it needs ", memory.bytes_unknown() ? "at least " : "",
                      FormatBytes(memory.peak_bytes()), " on each device, and ",
                      chip.empty() ? "the chip" : absl::StrCat("one ", chip), " has ",
                      FormatBytes(capacity), " for a program. At the peak, arguments take ",
                      FormatBytes(memory.argument_bytes()), ", results ",
                      FormatBytes(memory.result_bytes()), " and temporaries ",
                      FormatBytes(memory.temporary_bytes()), ".");
}

}  // namespace

absl::Status WriteShortfall(const TrialCompiler* compiler, const explain::PlanFacts& facts,
                            const Compiled& plan, const v1::Summary& summary, Context& context,
                            v1::Shortfall& out) {
  const int64_t capacity = plan.machine->hardware().UsableMemoryBytes();
  out.set_excess_bytes(summary.memory().peak_bytes() - capacity);
  out.set_text(Verdict(summary, capacity));
  if (compiler == nullptr) return absl::OkStatus();
  RETURN_IF_ERROR(RemedyFinder(*compiler, facts, plan, capacity, context).Find(out));
  if (out.remedies().empty() || out.remedies(0).peak_bytes() > capacity) {
    absl::StrAppend(out.mutable_text(),
                    " No change was found that makes it fit, so it needs more devices or less "
                    "work for each, such as a smaller batch.");
  } else if (!out.remedies(0).fits()) {
    absl::StrAppend(out.mutable_text(),
                    " Unknown sizes count as 1, so they decide whether a change makes it fit.");
  }
  return absl::OkStatus();
}

}  // namespace shardc::api
