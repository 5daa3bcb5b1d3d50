#include "core/search/auto/meshes.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "core/threads/parallel.h"

namespace shardc::autoshard {
namespace {

// Each further axis must save this share.
constexpr double kPriceOfAxis = 0.01;
constexpr size_t kMostPairs = 12;
constexpr size_t kMostTriples = 4;
// Twice the devices must bring the peak down to this share, or no number will do.
constexpr double kHelps = 0.95;

// Those between 1 and `number`, rising.
std::vector<int64_t> Divisors(int64_t number) {
  std::vector<int64_t> divisors;
  for (int64_t i = 2; i * i <= number; ++i) {
    if (number % i != 0) continue;
    divisors.push_back(i);
    if (i * i != number) divisors.push_back(number / i);
  }
  absl::c_sort(divisors);
  return divisors;
}

// A copy for another thread, with just what a MeshProblem reads.
Subject Fork(const Subject& subject, const PartitionOptions& options, Context& context) {
  const Folded& folded = subject.folded;
  Subject fork{.simplified = {.program = std::make_shared<Program>(subject.program().Fork())},
               .folded = {.classes = folded.classes,
                          .links = folded.links,
                          .tiles = folded.tiles,
                          .memory = folded.memory},
               .mesh = subject.mesh};
  fork.folded.graph.program = &fork.program();
  fork.folded.graph.scopes = folded.graph.scopes;
  fork.choices = std::make_unique<Choices>(fork.program(), PurposeOf(options), Pace(context));
  for (Class& own : fork.folded.classes) {
    if (!own.choice.valid()) continue;
    const Choice& choice = (*subject.choices)[own.choice];
    const LayoutSpace& space = subject.choices->space(choice.space);
    const SpaceId same =
        space.op().has_value()
            ? fork.choices->SpaceOf(space.op()->id())
            : fork.choices->LaneOf(subject.choices->type(choice.space, 0), space.operand_count(),
                                   space.tensor_count() - space.operand_count());
    own.choice = fork.choices->Make(same, choice.layout);
  }
  return fork;
}

// Each glance is at a fork of the subject, so none depends on those before it.
class Ranker {
 public:
  Ranker(const Subject& subject, const PartitionOptions& options, int64_t limit_bytes,
         Context& context)
      : subject_(subject),
        options_(options),
        limit_(limit_bytes == 0 ? std::numeric_limits<double>::infinity()
                                : static_cast<double>(limit_bytes)),
        for_time_(options.ForTime()),
        context_(context) {}

  absl::StatusOr<std::vector<RankedMesh>> Run(int64_t devices) {
    std::vector<int64_t> minors = Divisors(devices);
    minors.resize(std::min(minors.size(), kMostPairs));
    std::vector<Dims> first = {{devices}};
    for (const int64_t minor : minors) first.push_back({devices / minor, minor});
    RETURN_IF_ERROR(Try(first));
    const auto pair =
        absl::c_find_if(ranked_, [](const RankedMesh& m) { return m.sizes.size() == 2; });
    if (pair == ranked_.end()) return std::move(ranked_);
    // A third axis is short, as that of experts or of a sequence is, and stands next to the minor
    // one.
    const auto [major, minor] = std::pair(pair->sizes[0], pair->sizes[1]);
    std::vector<Dims> triples;
    for (const int64_t cut : Divisors(major)) triples.push_back({major / cut, cut, minor});
    triples.resize(std::min(triples.size(), kMostTriples - 1));
    for (const int64_t cut : Divisors(minor)) triples.push_back({major, cut, minor / cut});
    triples.resize(std::min(triples.size(), kMostTriples));
    RETURN_IF_ERROR(Try(triples));
    return std::move(ranked_);
  }

 private:
  struct Glance {
    RankedMesh mesh;
    double flops = 0;  // What the solver allows on it.
  };

  absl::Status Try(std::vector<Dims> meshes) {
    std::vector<Glance> glances;
    for (Dims& sizes : meshes) {
      // Bytes do not depend on the order of the axes.
      if (!for_time_) std::ranges::sort(sizes, std::greater());
      if (absl::c_none_of(glances, [&](const Glance& g) { return g.mesh.sizes == sizes; }))
        glances.push_back({{sizes}});
    }
    const auto take = [&](int64_t i, Context& own) { return Take(glances[i], own); };
    RETURN_IF_ERROR(
        RunTrials(std::ssize(glances), subject_.program().op_ids().size(), context_, take));
    for (const Glance& glance : glances) Rank(glance);
    return absl::OkStatus();
  }

  absl::Status Take(Glance& glance, Context& own) {
    Subject fork = Fork(subject_, options_, own);
    SetAxes(fork, glance.mesh.sizes);
    ASSIGN_OR_RETURN(const std::optional<hardware::Machine> machine,
                     MachineFor(fork.program(), options_));
    MeshProblem problem(fork, for_time_ ? &*machine : nullptr, Effort::kGlance, own);
    ASSIGN_OR_RETURN(const Solved solved, problem.Solve(limit_));
    glance = {{glance.mesh.sizes, solved.cost, solved.peak_bytes, solved.fits},
              problem.model().most_flops};
    const std::lock_guard lock(mutex_);
    // The search on the best of them takes about as long again.
    context_.ReportProgress(++done_, 2 * (1 + kMostPairs + kMostTriples));
    return absl::OkStatus();
  }

  void Rank(const Glance& glance) {
    // Where devices may repeat work for nothing, a mesh that leaves them idle would move least.
    least_flops_ = std::min(least_flops_, glance.flops);
    flops_.emplace_back(glance.mesh.sizes, glance.flops);
    ranked_.push_back(glance.mesh);
    std::ranges::stable_sort(ranked_, {}, [&](const RankedMesh& mesh) {
      const double own =
          absl::c_find_if(flops_, [&](const auto& f) { return f.first == mesh.sizes; })->second;
      const double markup = 1 + kPriceOfAxis * static_cast<double>(mesh.sizes.size());
      return std::tuple(!mesh.fits, mesh.fits && own > 1.05 * least_flops_ ? own : 0,
                        markup * (mesh.fits ? mesh.cost : mesh.peak_bytes), mesh.sizes.size());
    });
  }

  const Subject& subject_;
  const PartitionOptions& options_;
  const double limit_;
  const bool for_time_;
  Context& context_;
  std::vector<RankedMesh> ranked_;
  std::vector<std::pair<Dims, double>> flops_;
  double least_flops_ = std::numeric_limits<double>::infinity();
  std::mutex mutex_;  // Guards the reports of progress.
  int64_t done_ = 0;
};

}  // namespace

void SetAxes(Subject& subject, DimSpan sizes) {
  Mesh& mesh = subject.program().tables().meshes()[subject.mesh];
  mesh.axes.clear();
  for (const int64_t size : sizes) mesh.axes.push_back({absl::StrCat(mesh.axes.size()), size});
}

absl::StatusOr<std::vector<RankedMesh>> RankMeshes(const Subject& subject, int64_t devices,
                                                   const PartitionOptions& options,
                                                   int64_t limit_bytes, Context& context) {
  return Ranker(subject, options, limit_bytes, context).Run(devices);
}

absl::StatusOr<std::optional<int64_t>> FewestDevices(Subject& subject, const Found& least,
                                                     int64_t limit_bytes, Context& context) {
  std::vector<Mesh>& meshes = subject.program().tables().meshes();
  Mesh& mesh = meshes[subject.mesh];
  const int64_t devices = mesh.DeviceCount();
  const absl::Cleanup restore = [&mesh, before = mesh] { mesh = before; };
  mesh.device_ids.clear();
  mesh.axes.push_back({});
  const auto real = static_cast<double>(least.peak_bytes());
  const double capacity =
      std::max(static_cast<double>(limit_bytes) * least.solved.peak_bytes / real, 1.0);
  // No fewer could do, even if they shared out everything.
  int64_t times = 2;
  while (times < context.limits().max_devices &&
         real / static_cast<double>(times) > static_cast<double>(limit_bytes))
    times *= 2;
  for (double before = least.solved.peak_bytes; times <= context.limits().max_devices / devices;
       times *= 2) {
    mesh.axes.back().size = times;
    MeshProblem problem(subject, nullptr, Effort::kGlance, context);
    const AxisRef added = WholeAxis(meshes, subject.mesh, static_cast<int>(mesh.axes.size() - 1));
    RETURN_IF_ERROR(problem.Restrict({added}, least.solved.chosen));
    ASSIGN_OR_RETURN(const Solved solved, problem.Solve(capacity));
    if (solved.peak_bytes <= capacity) return devices * times;
    if (solved.peak_bytes > kHelps * std::exchange(before, solved.peak_bytes)) break;
  }
  return std::nullopt;
}

}  // namespace shardc::autoshard
