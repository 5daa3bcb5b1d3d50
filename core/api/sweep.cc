#include "core/api/sweep.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/api/api.h"
#include "core/api/diagnostics.h"
#include "core/api/request.h"
#include "core/api/serve.h"
#include "core/api/sharding_messages.h"
#include "core/api/sweep_program.h"
#include "core/api/sweep_ranking.h"
#include "core/api/sweep_space.h"
#include "core/base/amounts.h"
#include "core/base/status_macros.h"
#include "core/threads/parallel.h"
#include "core/threads/trial_context.h"

namespace shardc::api {
namespace {

constexpr std::string_view kLowerForEach =
    "lower the model for each mesh, as shardc.sweep does with a function, or hold such axes with "
    "--fix";

// An error that says nothing of the mesh, and that another run need not meet.
bool IsPassing(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status) ||
         absl::IsCancelled(status);
}

// What became of one mesh.
struct Attempt {
  absl::Status error;
  v1::SweepTrial trial;
  List<v1::Diagnostic> warnings;
};

class Sweeper {
 public:
  Sweeper(const SweepRunner& runner, const v1::SweepRequest& request, Context& context,
          v1::SweepResponse& response)
      : runner_(runner),
        request_(request),
        context_(context),
        shared_(context),
        response_(response),
        trials_(*response.mutable_meshes()) {}

  absl::Status Run() {
    RETURN_IF_ERROR(WriteHeading());
    RETURN_IF_ERROR(TakeKnown());
    if (request_.has_program()) {
      ASSIGN_OR_RETURN(program_, SweptProgram::Read(request_, context_));
    }
    RETURN_IF_ERROR(request_.device_count() == 0 ? TryOwnMesh() : TryMeshes());
    if (trials_.empty()) return absl::OkStatus();
    if (trials_[0].standing() == kFailed && !first_error_.ok()) return first_error_;
    if (program_.has_value()) {
      DoubtFixedTiles();
      DoubtDroppedAxes();
    }
    WriteVerdict();
    return absl::OkStatus();
  }

 private:
  absl::Status WriteHeading() {
    ASSIGN_OR_RETURN(const PartitionOptions options, ReadPlanOptions(request_.options()));
    response_.set_device_count(request_.device_count());
    response_.set_planner(v1::PLANNER_SHARDC);
    if (options.hardware.has_value()) {
      response_.set_hardware(ValidUtf8(options.hardware->name));
      response_.set_memory_limit_bytes(options.hardware->UsableMemoryBytes());
    }
    if (options.memory_limit_bytes > 0)
      response_.set_memory_limit_bytes(options.memory_limit_bytes);
    return absl::OkStatus();
  }

  absl::Status TakeKnown() {
    const double items = request_.items_per_step();
    if (request_.has_items_per_step() && !(std::isfinite(items) && items > 0)) {
      return InField("items_per_step", BadRequest("it is not a positive number",
                                                  "give the tokens or examples of one step"));
    }
    if (!request_.has_program() && request_.known().empty() && !request_.overrides().has_mesh()) {
      return InField("program", BadRequest("there is no program", "give one, as for Compile"));
    }
    const bool is_timed = request_.options().has_hardware();
    const bool counts_items =
        request_.has_program()
            ? request_.has_items_per_step()
            : std::ranges::any_of(request_.known(), &v1::SweepTrial::has_items_per_step);
    response_.set_ranked_by(RankedBy(is_timed, counts_items));
    for (int i = 0; i < request_.known_size(); ++i) {
      RETURN_IF_ERROR(context_.Poll(1 + request_.known(i).axes_size()));
      RETURN_IF_ERROR(
          InField(Indexed("known", i), CheckTrial(request_.known(i), is_timed, counts_items)));
      *trials_.Add() = request_.known(i);
    }
    Rank(trials_);
    return absl::OkStatus();
  }

  absl::Status TryOwnMesh() {
    if (!request_.fixed().empty()) {
      return InField("fixed", BadRequest("there are no devices to share among the other axes",
                                         "give device_count"));
    }
    if (!program_.has_value()) return absl::OkStatus();
    response_.set_factorisations(1);
    return Try({program_->mesh()}, /*planned=*/1);
  }

  absl::Status TryMeshes() {
    ASSIGN_OR_RETURN(const Mesh own, OwnMesh());
    ASSIGN_OR_RETURN(const MeshSpace space, MeshSpace::Of(own, request_));
    response_.set_factorisations(space.size());
    const int64_t budget = request_.max_meshes() > 0 ? request_.max_meshes() : kDefaultSweepMeshes;
    // Terminates: the space offers each mesh once, and no more than the budget.
    while (true) {
      ASSIGN_OR_RETURN(const std::vector<Mesh> next, space.After(trials_, context_));
      if (next.empty() || !program_.has_value()) {
        for (const Mesh& mesh : next) WriteMesh(mesh, *response_.add_untried());
        return absl::OkStatus();
      }
      RETURN_IF_ERROR(Try(next, std::min(space.size(), budget)));
    }
  }

  absl::StatusOr<Mesh> OwnMesh() const {
    if (program_.has_value()) return program_->mesh();
    return InField("overrides.mesh", ReadMesh(request_.overrides().mesh(), context_.limits()));
  }

  // Adds their trials in their places. `planned` is how many the whole sweep will have.
  absl::Status Try(const std::vector<Mesh>& meshes, int64_t planned) {
    std::vector<Attempt> attempts(meshes.size());
    const auto work = [&](int64_t i) {
      if (!shared_.ReasonToStop().ok()) return;
      attempts[i] = AttemptOn(meshes[i]);
      if (IsPassing(attempts[i].error)) shared_.Stop(attempts[i].error);
      shared_.CountTrial(planned);
    };
    if (runner_.for_each) {
      runner_.for_each(std::ssize(meshes), work);
    } else {
      const int64_t threads = runner_.compile ? 1 : TrialThreads(program_->op_count());
      ParallelFor(std::ssize(meshes), threads, work, [](int64_t) {});
    }
    // A search that was interrupted ends early with a dearer plan, which must not be ranked.
    RETURN_IF_ERROR(shared_.ReasonToStop());
    for (Attempt& attempt : attempts) {
      first_error_.Update(attempt.error);
      if (DiagnosticOf(attempt.error).code() == "MESH_CHANGE_IMPOSSIBLE") {
        first_tie_.Update(attempt.error);
        ++tied_count_;
      }
      v1::SweepTrial& trial = *trials_.Add() = std::move(attempt.trial);
      warnings_[&trial] = std::move(attempt.warnings);
    }
    Rank(trials_);
    return absl::OkStatus();
  }

  Attempt AttemptOn(const Mesh& mesh) {
    Attempt attempt;
    v1::SweepTrial& trial = attempt.trial;
    v1::Mesh written;
    WriteMesh(mesh, written);
    *trial.mutable_axes() = written.axes();
    if (mesh.axes == program_->mesh().axes) trial.set_own(true);
    if (request_.has_items_per_step()) trial.set_items_per_step(request_.items_per_step());

    v1::PlanOptions options = request_.options();
    const bool is_limited = options.memory_limit_bytes() > 0;
    bool is_over_limit = false;
    const auto take = [&](const v1::Summary& summary) {
      const v1::Timing& timing = summary.timing();
      const bool is_over_chip = !is_limited && timing.has_fits() && !timing.fits();
      trial.set_standing(is_over_limit || is_over_chip ? kTooLarge : kRanked);
      WriteFigures(summary, trial);
      return MayComeFirst(trial);
    };
    absl::StatusOr<List<v1::Diagnostic>> warnings = Plan(mesh, options, take);
    is_over_limit = is_limited && DiagnosticOf(warnings.status()).code() == "MEMORY_LIMIT";
    if (is_over_limit) {  // To say how far it is from fitting.
      options.clear_memory_limit_bytes();
      warnings = Plan(mesh, options, take);
    }
    attempt.error = warnings.status();
    if (warnings.ok()) {
      attempt.warnings = *std::move(warnings);
      return attempt;
    }
    const v1::Diagnostic error = DiagnosticOf(attempt.error);
    trial.set_standing(kFailed);
    trial.set_code(error.code());
    trial.set_cause(error.cause());
    return attempt;
  }

  // Only the warnings of the first trial are shown, so they are not worked out for one that is
  // known to rank lower. Without times, the order is not known until all have ended.
  bool MayComeFirst(const v1::SweepTrial& trial) {
    if (!Fits(trial) || !trial.has_step_seconds()) return Fits(trial);
    const std::lock_guard lock(leader_mutex_);
    if (leader_.has_value() && RanksBefore(*leader_, trial)) return false;
    leader_ = trial;
    return true;
  }

  // See SweptProgram::Plan().
  absl::StatusOr<List<v1::Diagnostic>> Plan(const Mesh& mesh, const v1::PlanOptions& options,
                                            absl::FunctionRef<bool(const v1::Summary&)> take) {
    const bool is_as_written = request_.device_count() == 0;
    if (!runner_.compile) {
      Context own = shared_.NewContext();
      return program_->Plan(is_as_written ? nullptr : &mesh, options, take, own);
    }
    v1::CompileRequest one;
    *one.mutable_program() = request_.program();
    *one.mutable_overrides() = request_.overrides();
    if (!is_as_written) {
      one.mutable_overrides()->clear_mesh();
      WriteMesh(mesh, *one.mutable_overrides()->mutable_mesh());
    }
    *one.mutable_options() = options;
    one.add_parts(v1::PART_SUMMARY);
    v1::CompileResponse plan;
    RETURN_IF_ERROR(runner_.compile(one, plan));
    if (!take(plan.summary())) plan.clear_diagnostics();
    return plan.diagnostics();
  }

  void AddDoubt(const Diagnostic& doubt) {
    WriteDiagnostic(doubt, v1::SEVERITY_WARNING, *response_.add_doubts());
  }

  // The best mesh may be among those that only lowering again can try.
  void DoubtFixedTiles() {
    if (tied_count_ == 0) return;
    const v1::Diagnostic tie = DiagnosticOf(first_tie_);
    const v1::Location& place = tie.location();
    AddDoubt({.code = "SWEEP_FIXED_TILES",
              .cause = absl::StrCat(FormatCount(tied_count_), " of ", FormatCount(trials_.size()),
                                    " meshes cannot be tried, as the program is written for its "
                                    "own: ",
                                    tie.cause()),
              .fix = std::string(kLowerForEach),
              .place = {.line = place.line(), .column = place.column(), .field = place.field()}});
  }

  void DoubtDroppedAxes() {
    std::vector<std::string> enlarged;
    for (const std::string& axis : program_->dropped_axes()) {
      const std::string name = ValidUtf8(axis);
      for (v1::SweepTrial& trial : trials_) {
        const auto found = std::ranges::find(trial.axes(), name, &v1::MeshAxis::name);
        if (found == trial.axes().end() || found->size() == 1) continue;
        if (trial.standing() != kFailed) trial.set_doubtful(true);
        if (enlarged.empty() || enlarged.back() != name) enlarged.push_back(name);
      }
    }
    if (enlarged.empty()) return;
    AddDoubt({.code = "SWEEP_UNUSED_AXIS",
              .cause = absl::StrCat(
                  "no sharding names `", absl::StrJoin(enlarged, "`, `"),
                  "`, of size 1 in the program; a library that drops such axes from its specs "
                  "would shard otherwise on a mesh where they are larger"),
              .fix = std::string(kLowerForEach)});
  }

  void WriteVerdict() {
    *response_.mutable_diagnostics() = response_.doubts();
    const v1::SweepTrial& first = trials_[0];
    if (!Fits(first)) return;
    response_.mutable_diagnostics()->MergeFrom(warnings_[&first]);
    if (response_.doubts().empty() && response_.untried().empty()) response_.set_best(first.mesh());
  }

  const SweepRunner& runner_;
  const v1::SweepRequest& request_;
  Context& context_;
  SharedRequest shared_;  // In place of `context_`, while meshes are tried.
  v1::SweepResponse& response_;
  List<v1::SweepTrial>& trials_;  // Ranking them moves pointers, so their addresses last.
  std::optional<SweptProgram> program_;
  absl::flat_hash_map<const v1::SweepTrial*, List<v1::Diagnostic>> warnings_;
  absl::Status first_error_;
  absl::Status first_tie_;  // The first error that says that the program is tied to its mesh.
  int64_t tied_count_ = 0;
  std::mutex leader_mutex_;
  std::optional<v1::SweepTrial> leader_;  // The best timed trial so far.
};

}  // namespace

absl::Status SweepWith(const SweepRunner& runner, const v1::SweepRequest& request, Context& context,
                       v1::SweepResponse& response) {
  const auto run = [&](const v1::SweepRequest&, Context&, v1::SweepResponse&) {
    return Sweeper(runner, request, context, response).Run();
  };
  return Serve(run, request, context, response);
}

absl::Status Sweep(const v1::SweepRequest& request, Context& context, v1::SweepResponse& response) {
  return SweepWith({}, request, context, response);
}

}  // namespace shardc::api
