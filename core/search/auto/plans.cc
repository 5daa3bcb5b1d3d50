#include "core/search/auto/plans.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <memory>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/base/status_macros.h"
#include "core/explain/warn/fallbacks.h"
#include "core/explain/warn/host.h"
#include "core/lower/lower.h"
#include "core/search/auto/unfold.h"
#include "core/threads/trial_context.h"

namespace shardc::autoshard {
namespace {

constexpr double kUnlimited = std::numeric_limits<double>::infinity();
// A program with no more ops is lowered often, and its plans are also improved by moves.
constexpr int32_t kSmallProgram = 2500;
constexpr int kTries = 3;
constexpr int kMostTries = 8;
constexpr size_t kMostPolished = 6;
// Seeds are tried until the ops of all their plans come to so many.
constexpr size_t kNodesForSeeds = 1200;
constexpr size_t kMostSeeds = 12;
// A plan that has this share of the limit leaves too little room to be worth another try.
constexpr double kNearlyFull = 0.97;

constexpr double kRoomToFetch = 0.7;  // Of the memory that the best plan so far takes.
// Of each alternative over the one before.
constexpr double kLessMemory = 0.7;
constexpr double kClearlyLess = 0.93;
constexpr int kLeanAlternatives = 2;
// With this limit, nothing is fetched ahead into memory that a plan does not need anyway.
constexpr int64_t kNoPrefetch = 1;
// Of the solver's steps, for each call after the first.
constexpr double kLaterShare = 0.15;

}  // namespace

Boundary BoundaryOf(const DeviceProgram& device) {
  Boundary boundary;
  for (const TileId tile : device.arguments)
    boundary.arguments.push_back(device.tiles[tile].sharding);
  for (const TileId tile : device.results) boundary.results.push_back(device.tiles[tile].sharding);
  return boundary;
}

Program WithBoundary(const Program& program, const Boundary& boundary, int mesh) {
  Program annotated = program;
  Tables& tables = program.tables();
  const auto close = [&](AnnotationId& annotation, ShardingId id) {
    if (annotation.valid() && tables[annotation].IsClosed()) return;
    annotation = tables.Intern(Annotation::Closed(tables[id], tables[id].mesh().value_or(mesh)));
  };
  for (size_t i = 0; i < boundary.arguments.size(); ++i)
    close(annotated.value(program.main().arguments[i]).annotation, boundary.arguments[i]);
  for (size_t i = 0; i < boundary.results.size(); ++i)
    close(annotated.interface().results[i].annotation, boundary.results[i]);
  return annotated;
}

PlanFinder::PlanFinder(const Program& program, Subject& subject, const PartitionOptions& options,
                       int64_t limit_bytes, Context& context)
    : program_(program),
      subject_(subject),
      options_(options),
      limit_bytes_(limit_bytes),
      context_(context),
      for_time_(options.ForTime()),
      resharder_(program.tables(), context) {}

absl::StatusOr<std::unique_ptr<PlanFinder>> PlanFinder::Create(const Program& program,
                                                               Subject& subject,
                                                               const PartitionOptions& options,
                                                               int64_t limit_bytes,
                                                               Context& context) {
  std::unique_ptr<PlanFinder> finder(
      new PlanFinder(program, subject, options, limit_bytes, context));
  ASSIGN_OR_RETURN(finder->machine_, MachineFor(program, options));
  finder->problem_.emplace(subject, finder->for_time_ ? &*finder->machine_ : nullptr, Effort::kFull,
                           context);
  return finder;
}

bool PlanFinder::IsSmall() const { return subject_.folded.graph.nodes.size() <= kSmallProgram; }

double PlanFinder::CostOf(const Found& found) const {
  return for_time_ ? found.plan.estimate.timeline.durations.step()
                   : static_cast<double>(found.totals().bytes.value);
}

bool PlanFinder::IsBetter(const Found& a, const Found& b) const {
  if (!Fits(a) || !Fits(b)) return a.peak_bytes() < b.peak_bytes();
  // Of two equal plans, the one that Compile makes too is the easier to use.
  return std::pair(CostOf(a), !a.planned_by_moves) < std::pair(CostOf(b), !b.planned_by_moves);
}

void PlanFinder::Add(FoundPtr found) {
  const auto covers = [&](const FoundPtr& a, const FoundPtr& b) {
    return a->peak_bytes() <= b->peak_bytes() && CostOf(*a) <= CostOf(*b) && !IsBetter(*b, *a);
  };
  if (absl::c_any_of(found_, [&](const FoundPtr& known) { return covers(known, found); })) return;
  std::erase_if(found_, [&](const FoundPtr& known) { return covers(found, known); });
  found_.push_back(std::move(found));
  absl::c_stable_sort(found_,
                      [&](const FoundPtr& a, const FoundPtr& b) { return IsBetter(*a, *b); });
}

absl::StatusOr<FoundPtr> PlanFinder::Lowered(const Solved& solved, bool polish,
                                             int64_t limit_bytes) {
  // Far below its capacity, the solver has had no reason to give up a copy.
  Unfolded unfolded = Unfold(subject_, solved.chosen, solved.peak_bytes > solved.capacity / 2);
  const auto simplified = std::make_shared<const Simplified>(std::move(unfolded.simplified));
  Choices& choices = *subject_.choices;
  std::optional<TimePrices> times;
  if (for_time_) times.emplace(*machine_, program_.tables(), choices, resharder_);
  ASSIGN_OR_RETURN(
      const Plan plan,
      Planner(*simplified, choices)
          .Make({.search = polish, .times = times ? &*times : nullptr, .given = &unfolded.layouts},
                resharder_, context_));
  ASSIGN_OR_RETURN(DeviceProgram device, Lower(*simplified, plan, choices, resharder_, context_));
  // An interrupted resharder settles for dear plans, which must not be returned.
  RETURN_IF_ERROR(context_.Poll());
  ASSIGN_OR_RETURN(Estimate estimate,
                   EstimateCosts(device, machine_ ? &*machine_ : nullptr, limit_bytes, context_));
  Context own = TrialContext(context_);
  WarnOfFallbacks(*simplified, plan, choices, own);
  if (machine_)
    WarnOfUnknownHostTime(device.program, estimate.timeline.host, machine_->hardware(), own);
  return std::make_shared<Found>(
      CostedPlan{simplified, std::move(device), machine_, std::move(estimate)}, own.warnings(),
      solved);
}

bool PlanFinder::KeepsFlops(const CostedPlan& plan, const Found& origin) const {
  const int64_t flops = plan.estimate.schedule.totals.flops.value;
  return flops <= origin.totals().flops.value ||
         static_cast<double>(flops) <= problem_->model().most_flops;
}

// Partition() has rewrites, forms and sub-axes that the solver has not.
absl::Status PlanFinder::PlanByMoves(Boundary boundary, const Found& origin) {
  if (absl::c_linear_search(moved_, boundary)) return absl::OkStatus();
  const Program annotated =
      WithBoundary(program_, moved_.emplace_back(std::move(boundary)), subject_.mesh);
  Context own = TrialContext(context_);
  ASSIGN_OR_RETURN(const Propagation propagation, Propagate(annotated, own));
  absl::StatusOr<CostedPlan> plan = Partition(annotated, propagation, options_, own);
  RETURN_IF_ERROR(context_.Poll());
  if (!plan.ok())
    return ToDiagnostic(plan.status()).code == "MEMORY_LIMIT" ? absl::OkStatus() : plan.status();
  if (KeepsFlops(*plan, origin))
    Add(std::make_shared<Found>(*std::move(plan), own.warnings(), origin.solved, true));
  return absl::OkStatus();
}

// The solver never splits what only a rewrite makes cheap, such as the grid of a stencil. So in a
// tiny program the largest argument is also split in each way that uses all axes, and propagated.
absl::Status PlanFinder::TrySeeds() {
  const Folded& folded = subject_.folded;
  const FoundPtr origin = best();
  Tables& tables = program_.tables();
  const auto bytes = [&](ClassId id) {
    const Class& own = folded.classes[id];
    return own.kind == Class::Kind::kTensor ? tables[own.type].Bytes() : 0;
  };
  const auto largest = std::ranges::max_element(folded.arguments, {}, bytes);
  if (largest == folded.arguments.end() || bytes(*largest) == 0) return absl::OkStatus();
  std::vector<ShardingId> seeds;
  for (const Candidate& candidate : problem_->model().candidates.of(*largest))
    seeds.push_back(candidate.at(0));
  const auto order = [&](ShardingId id) {
    const auto in_order = [](const AxisList& axes) { return absl::c_is_sorted(axes); };
    return std::pair(-GroupSize(tables[id].SplitAxes()),
                     !absl::c_all_of(tables[id].dims(), in_order));
  };
  std::ranges::stable_sort(seeds, {}, order);
  seeds.resize(
      std::min<size_t>({seeds.size(), kMostSeeds, kNodesForSeeds / folded.graph.nodes.size()}));
  for (const ShardingId seed : seeds) {
    if (order(seed).first > order(seeds[0]).first) break;
    Program seeded = program_;
    const ValueId argument = program_.main().arguments[largest - folded.arguments.begin()];
    seeded.value(argument).annotation =
        tables.Intern(Annotation::Closed(tables[seed], subject_.mesh));
    Context own = TrialContext(context_);
    ASSIGN_OR_RETURN(const Propagation propagation, Propagate(seeded, own));
    // The first member of each class speaks for it, which keeps the ties.
    IdVector<ClassId, ShardingId> by_class(folded.classes.size());
    const auto shared = [&](ClassId id, ShardingId own) {
      return by_class[id].valid() ? by_class[id] : by_class[id] = own;
    };
    Boundary boundary;
    for (size_t i = 0; i < folded.arguments.size(); ++i)
      boundary.arguments.push_back(
          shared(folded.arguments[i], propagation.values[program_.main().arguments[i]]));
    for (size_t i = 0; i < folded.results.size(); ++i)
      boundary.results.push_back(shared(folded.results[i], propagation.results[i]));
    RETURN_IF_ERROR(PlanByMoves(std::move(boundary), *origin));
  }
  return absl::OkStatus();
}

absl::StatusOr<int64_t> PlanFinder::Try(const Solved& solved, int64_t limit_bytes) {
  for (const Tried& known : tried_) {
    if (known.solved.cost == solved.cost && known.solved.peak_bytes == solved.peak_bytes)
      return known.peak_bytes;
  }
  ASSIGN_OR_RETURN(const FoundPtr found, Lowered(solved, /*polish=*/false, limit_bytes));
  tried_.push_back({solved, found->peak_bytes(), IsSmall() ? found : nullptr});
  Add(found);
  if (solved.fits && Fits(*found) && (!cheapest_ || solved.cost < cheapest_->cost))
    cheapest_ = solved;
  return found->peak_bytes();
}

// The solver's model of memory is the quick one, so the capacity that it is given is corrected by
// what its plans really need. It takes more tries for as long as nothing fits.
absl::Status PlanFinder::FitCapacity(int most_tries) {
  const auto limit = limit_bytes_ == 0 ? kUnlimited : static_cast<double>(limit_bytes_);
  double capacity = limit;
  double enough = 0;             // A capacity whose plan fits.
  double too_much = kUnlimited;  // One whose plan does not.
  for (int tries = 0; tries < most_tries || (!Fits(*best()) && tries < kMostTries); ++tries) {
    ASSIGN_OR_RETURN(const Solved solved,
                     problem_->Solve(capacity, tried_.empty() ? 1 : kLaterShare));
    if (solved.fits && capacity >= limit)
      bound_at_limit_ = std::max(bound_at_limit_, solved.lower_bound);
    ASSIGN_OR_RETURN(const int64_t peak_bytes, Try(solved, limit_bytes_));
    const auto peak = static_cast<double>(peak_bytes);
    if (limit == kUnlimited || solved.peak_bytes == 0 || (peak > limit && !solved.fits)) break;
    const double corrected = limit * solved.peak_bytes / peak;
    if (peak > limit) {
      too_much = std::min(too_much, solved.peak_bytes);
      capacity = std::min(corrected, too_much) * (1 - 0.002 * (1 << tries));
    } else {
      enough = std::max({enough, capacity, solved.peak_bytes});
      ASSIGN_OR_RETURN(const Solved unlimited, problem_->Solve(kUnlimited, 0));
      if (solved.cost <= unlimited.cost * 1.002 || (!IsSmall() && peak > kNearlyFull * limit))
        break;
      capacity = std::max(corrected, enough * (IsSmall() ? 1.1 : 1.02));
    }
    if (enough > 0 && too_much < kUnlimited && (capacity <= enough || capacity >= too_much))
      capacity = (enough + too_much) / 2;
    if (too_much <= enough * 1.005) break;
  }
  return absl::OkStatus();
}

absl::Status PlanFinder::FindBest() {
  RETURN_IF_ERROR(FitCapacity(kTries));
  return TryForOverlap();
}

absl::Status PlanFinder::Polish() {
  if (!IsSmall()) return absl::OkStatus();
  RETURN_IF_ERROR(FitCapacity(kMostTries));
  // What needs least by the quick model need not by the full one.
  for (const double more : {1.1, 1.3, kUnlimited}) {
    if (Fits(*best())) break;
    ASSIGN_OR_RETURN(
        const Solved solved,
        problem_->Solve(more * std::max(tried_[0].solved.peak_bytes, 1.0), kLaterShare));
    RETURN_IF_ERROR(Try(solved, limit_bytes_).status());
  }
  // The best that fits, and those nearest to the limit.
  std::vector<FoundPtr> plans;
  for (const Tried& known : tried_) plans.push_back(known.found);
  std::ranges::stable_sort(plans, {}, [&](const FoundPtr& found) {
    return found == best() ? -1 : std::abs(found->peak_bytes() - limit_bytes_);
  });
  plans.resize(std::min(plans.size(), kMostPolished));
  for (const FoundPtr& found : plans) {
    ASSIGN_OR_RETURN(FoundPtr polished, Lowered(found->solved, /*polish=*/true, limit_bytes_));
    if (KeepsFlops(polished->plan, *found)) Add(std::move(polished));
    RETURN_IF_ERROR(PlanByMoves(BoundaryOf(found->plan.device), *found));
  }
  return TrySeeds();
}

// The solver knows nothing of overlap. Reshards that products can hide are cheaper than it thinks,
// and memory that it leaves free lets more be fetched ahead.
absl::Status PlanFinder::TryForOverlap() {
  const FoundPtr before = best();
  const timeline::Durations& durations = before->plan.estimate.timeline.durations;
  if (!for_time_ || !cheapest_ || durations.exposed < (1 - kNearlyFull) * durations.step())
    return absl::OkStatus();
  const Solved start = *cheapest_;
  ASSIGN_OR_RETURN(const Solved hidden, problem_->SolveForOverlap(start.capacity, start.chosen));
  RETURN_IF_ERROR(Try(hidden, limit_bytes_).status());
  if (best() != before || limit_bytes_ == 0 || before->peak_bytes() < limit_bytes_ / 2)
    return absl::OkStatus();
  ASSIGN_OR_RETURN(const Solved roomy,
                   problem_->Solve(kRoomToFetch * start.peak_bytes, 2 * kLaterShare));
  return Try(roomy, limit_bytes_).status();
}

absl::Status PlanFinder::FindAlternatives() {
  if (!Fits(*best())) return absl::OkStatus();
  double capacity = best()->solved.peak_bytes;
  if (limit_bytes_ > 0) {
    ASSIGN_OR_RETURN(const Solved roomy,
                     problem_->Solve(best()->solved.capacity / kLessMemory, kLaterShare));
    if (roomy.cost < kNearlyFull * best()->solved.cost)
      RETURN_IF_ERROR(Try(roomy, kNoPrefetch).status());
  }
  for (int i = 0; i < kLeanAlternatives && capacity > 0; ++i) {
    ASSIGN_OR_RETURN(const Solved lean, problem_->Solve(kLessMemory * capacity, kLaterShare));

    if (lean.peak_bytes > kClearlyLess * capacity) break;
    RETURN_IF_ERROR(Try(lean, kNoPrefetch).status());
    capacity = lean.fits ? lean.peak_bytes : 0;
  }
  return absl::OkStatus();
}

// An answer for less memory than the limit is held to the bound for all of it.
std::optional<Proof> PlanFinder::proof() const {
  if (!cheapest_.has_value()) return std::nullopt;
  const Model& model = problem_->model();
  const auto limit = limit_bytes_ == 0 ? kUnlimited : static_cast<double>(limit_bytes_);
  const bool within = cheapest_->peak_bytes <= limit;
  Proof proof{
      .cost = cheapest_->cost,
      .lower_bound = std::min(within ? bound_at_limit_ : cheapest_->lower_bound, cheapest_->cost),
      .capacity = within ? limit : cheapest_->capacity,
      .most_flops = model.most_flops,
      .bytes_per_element = model.bytes_per_element,
      .breadth = problem_->breadth()};
  for (const std::vector<double>& costs : model.problem.costs)
    proof.candidates += std::ssize(costs);
  return proof;
}

std::vector<FoundPtr> PlanFinder::alternatives() const {
  std::vector<FoundPtr> all = found_;
  std::ranges::stable_sort(all, std::greater(), &Found::peak_bytes);
  const auto apart = [](const FoundPtr& a, const FoundPtr& b) {
    const auto [low, high] = std::minmax({a->peak_bytes(), b->peak_bytes()});
    return static_cast<double>(low) < kClearlyLess * static_cast<double>(high);
  };
  std::vector<FoundPtr> shown;
  for (const FoundPtr& found : all) {
    if (Fits(*best()) && apart(found, best()) && (shown.empty() || apart(found, shown.back())))
      shown.push_back(found);
  }
  return shown;
}

}  // namespace shardc::autoshard
