#include "core/search/auto/auto_shard.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "core/base/amounts.h"
#include "core/base/status_macros.h"
#include "core/formats/overrides/annotate.h"
#include "core/search/auto/strategy.h"
#include "core/threads/trial_context.h"

namespace shardc::autoshard {
namespace {

// So many of the best meshes get a full search, if a glance puts them this near the first.
constexpr size_t kMostFinalists = 3;
constexpr double kNearTheBest = 1.1;

// The first that has axes, or -1.
int MainMesh(MeshSpan meshes) {
  const auto found = absl::c_find_if(meshes, [](const Mesh& mesh) { return !mesh.axes.empty(); });
  return found == meshes.end() ? -1 : static_cast<int>(found - meshes.begin());
}

absl::Status CheckSizesAreKnown(const Program& program) {
  for (const ValueId id : program.value_ids()) {
    if (program.type(id).IsStatic()) continue;
    const OpId op = program.value(id).op;
    return At(
        op.valid() ? program.op(op).place() : Place(),
        Unsupported("UNBOUND_DYNAMIC_SIZE",
                    absl::StrCat("the solver weighs memory and work, which are not known for ",
                                 FormatType(program.type(id))),
                    "bind the dynamic sizes with --size"));
  }
  return absl::OkStatus();
}

bool NamesAxes(const Program& program) {
  const auto names = [&](AnnotationId id) {
    if (!id.valid()) return false;
    const Annotation& annotation = program.tables()[id];
    return !annotation.replicated.empty() || !annotation.unreduced.empty() ||
           absl::c_any_of(annotation.dims,
                          [](const DimAnnotation& dim) { return !dim.axes.empty(); });
  };

  return std::ranges::any_of(program.value_ids(),
                             [&](ValueId id) { return names(program.value(id).annotation); }) ||
         absl::c_any_of(program.interface().results,
                        [&](const Port& port) { return names(port.annotation); });
}

// Returns whether the axes are left to choose. Annotations that name axes keep their mesh.
absl::StatusOr<bool> GiveMesh(Program& program, int64_t devices, Context& context) {
  const bool has_mesh = MainMesh(program.meshes()) >= 0;
  if (devices == 0 && has_mesh) return false;
  if (devices == 0) {
    return InvalidInput("NO_MESH", "the program has no mesh to shard it over",
                        "give --devices 64 to have one chosen, or one as in --mesh x=8,y=8");
  }
  const bool manual = std::ranges::any_of(program.op_ids(), [&](OpId id) {
    return program.op(id).kind() == OpKind::kManualComputation;
  });
  if (has_mesh && (manual || NamesAxes(program))) {
    const std::string cause = absl::StrCat(
        "the program's ", manual ? "manual regions" : "annotations", " name axes of its mesh of ",
        FormatCount(DeviceCount(program.meshes()), "device"));
    const std::string fix = manual
                                ? "lower it again for each mesh, as shardc.sweep can in Python"
                                : "add --free '*' to ignore them, or give --mesh with those axes";
    if (DeviceCount(program.meshes()) != devices)
      return InvalidInput("MESH_CHANGE_IMPOSSIBLE", cause, fix);
    context.Warn({.code = "MESH_KEPT", .cause = cause + ", so no other is tried", .fix = fix});
    return false;
  }
  RETURN_IF_ERROR(ApplyOverrides({.mesh = Mesh{.axes = {{"0", devices}}}}, program, context));
  return true;
}

int64_t LimitOf(const PartitionOptions& options) {
  if (options.memory_limit_bytes > 0 || !options.hardware.has_value())
    return options.memory_limit_bytes;
  return options.hardware->UsableMemoryBytes();
}

absl::StatusOr<std::unique_ptr<PlanFinder>> Search(const Program& program, Subject& subject,
                                                   const PartitionOptions& options,
                                                   Context& context) {
  ASSIGN_OR_RETURN(std::unique_ptr<PlanFinder> finder,
                   PlanFinder::Create(program, subject, options, LimitOf(options), context));
  RETURN_IF_ERROR(finder->FindBest());
  return finder;
}

// Leaves the subject on the mesh of the finder that it returns.
absl::StatusOr<std::unique_ptr<PlanFinder>> SearchFinalists(const Program& program,
                                                            Subject& subject,
                                                            const PartitionOptions& options,
                                                            std::vector<RankedMesh>& ranked,
                                                            Context& context) {
  std::unique_ptr<PlanFinder> best;
  size_t winner = 0;
  for (size_t i = 0; i < std::min(ranked.size(), kMostFinalists); ++i) {
    const bool near =
        ranked[i].fits && ranked[i].cost <= kNearTheBest * ranked[0].cost && ranked[i].cost > 0;
    if (best != nullptr && !near && (best->Fits(*best->best()) || !ranked[i].fits)) break;
    context.ReportProgress(5 + static_cast<int64_t>(i), 10);
    SetAxes(subject, ranked[i].sizes);
    ASSIGN_OR_RETURN(std::unique_ptr<PlanFinder> finder,
                     Search(program, subject, options, context));
    // Where the order of the glance is upset by less than 1%, it stands.
    const bool wins =
        best == nullptr || (finder->IsBetter(*finder->best(), *best->best()) &&
                            (!best->Fits(*best->best()) ||
                             finder->CostOf(*finder->best()) < 0.99 * best->CostOf(*best->best())));
    if (!wins) continue;
    best = std::move(finder);
    winner = i;
  }
  std::rotate(ranked.begin(), ranked.begin() + winner, ranked.begin() + winner + 1);
  SetAxes(subject, ranked[0].sizes);
  return best;
}

// What explains a plan compares it with what propagation found.
void NotePropagation(const Propagation& propagation, CostedPlan& plan) {
  auto simplified = std::make_shared<Simplified>(*plan.simplified);
  for (const ValueId value : simplified->originals.ids()) {
    const ValueId original = simplified->originals[value];
    if (original.valid()) simplified->shardings.values[value] = propagation.values[original];
  }
  plan.simplified = std::move(simplified);
}

}  // namespace

absl::StatusOr<Subject> MakeSubject(const Program& program, const Propagation& propagation,
                                    absl::Span<const Tie> ties, bool open,
                                    const PartitionOptions& options, Context& context) {
  RETURN_IF_ERROR(CheckSizesAreKnown(program));
  RETURN_IF_ERROR(CheckWrittenRules(program));
  Subject subject{.mesh = MainMesh(program.meshes())};
  ASSIGN_OR_RETURN(subject.simplified, Simplify(program, propagation, context));
  subject.choices = std::make_unique<Choices>(subject.program(), PurposeOf(options), Pace(context));
  ASSIGN_OR_RETURN(subject.folded, Fold(subject.simplified, *subject.choices, ties, open, context));
  return subject;
}

absl::StatusOr<Outcome> AutoShard(Program program, const Options& options, Context& context) {
  ASSIGN_OR_RETURN(std::vector<Tie> ties,
                   OpenAndTie(program, options.freed, options.overrides, options.ties, context));
  ASSIGN_OR_RETURN(const bool chooses_mesh, GiveMesh(program, options.devices, context));
  Context quiet = TrialContext(context);
  ASSIGN_OR_RETURN(const Propagation given, Propagate(program, quiet));
  ASSIGN_OR_RETURN(Subject subject,
                   MakeSubject(program, given, ties, /*open=*/true, options.plan, context));
  const int64_t limit = LimitOf(options.plan);

  if (!chooses_mesh) context.ReportProgress(1, 10);
  std::vector<RankedMesh> ranked;
  std::unique_ptr<PlanFinder> finder;
  if (chooses_mesh) {
    ASSIGN_OR_RETURN(ranked, RankMeshes(subject, options.devices, options.plan, limit, context));
    ASSIGN_OR_RETURN(finder, SearchFinalists(program, subject, options.plan, ranked, context));
  } else {
    ASSIGN_OR_RETURN(finder, Search(program, subject, options.plan, context));
  }
  context.ReportProgress(8, 10);
  RETURN_IF_ERROR(finder->Polish());
  if (options.alternatives) RETURN_IF_ERROR(finder->FindAlternatives());

  const FoundPtr best = finder->best();
  Outcome outcome{
      .program = WithBoundary(program, BoundaryOf(best->plan.device), subject.mesh),
      .mesh = subject.mesh,
      .best = best,
      .proof = finder->proof(),
      .fits = finder->Fits(*best),
      .limit_bytes = limit,
      .alternatives = options.alternatives ? finder->alternatives() : std::vector<FoundPtr>(),
      .ties = std::move(ties),
      .meshes = std::move(ranked),
      .ops = subject.folded.members,
      .classes = absl::c_count_if(subject.folded.classes,
                                  [](const Class& c) {
                                    return c.kind == Class::Kind::kOp ||
                                           c.kind == Class::Kind::kTensor;
                                  }),
      .layers = subject.folded.layers,
      .steps = finder->steps()};
  finder.reset();
  if (!outcome.fits) {
    ASSIGN_OR_RETURN(outcome.fewest_devices, FewestDevices(subject, *best, limit, context));
  }
  if (chooses_mesh)
    NameAxes(Strategist(best->plan.device, outcome.ties).Uses(subject.mesh),
             program.tables().meshes()[subject.mesh]);
  ASSIGN_OR_RETURN(outcome.propagation,
                   Propagate(outcome.program, best->planned_by_moves ? quiet : context));
  if (!best->planned_by_moves) NotePropagation(outcome.propagation, best->plan);
  for (const Diagnostic& warning : best->warnings) context.Warn(warning);
  return outcome;
}

absl::StatusOr<CostedPlan> PartitionBySolver(const Program& program, const Propagation& propagation,
                                             const PartitionOptions& options, Context& context) {
  if (MainMesh(program.meshes()) < 0) return Partition(program, propagation, options, context);
  ASSIGN_OR_RETURN(Subject subject,
                   MakeSubject(program, propagation, {}, /*open=*/false, options, context));
  ASSIGN_OR_RETURN(const std::unique_ptr<PlanFinder> finder,
                   Search(program, subject, options, context));
  RETURN_IF_ERROR(finder->Polish());
  Found& best = *finder->best();
  if (options.memory_limit_bytes > 0 && !finder->Fits(best))
    return NothingFits(options.memory_limit_bytes, best.peak_bytes());
  for (const Diagnostic& warning : best.warnings) context.Warn(warning);
  return std::move(best.plan);
}

}  // namespace shardc::autoshard
