#include "core/plan/reshard/search.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <queue>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "core/plan/reshard/construct.h"

namespace shardc::reshard {
namespace {

using enum CollectiveKind;

constexpr int kSmallMeshFactors = 5;
constexpr int64_t kSmallMeshSteps = 400'000;
constexpr int64_t kLargeMeshSteps = 3'000;
constexpr int64_t kStepsPerCompletion = 16;

// How finely a search cuts axes.
enum class Grain : uint8_t {
  // Only where the source or the target cuts them. Axes that move together keep the target's
  // order, and permutes come from Complete() alone.
  kCoarse,
  kFine,  // Into primes, in every way and every order.
};

// With repeats, in rising order.
Dims PrimeFactors(int64_t number) {
  Dims primes;
  for (int64_t prime = 2; prime * prime <= number; ++prime) {
    for (; number % prime == 0; number /= prime) primes.push_back(prime);
  }
  if (number > 1) primes.push_back(number);
  return primes;
}

// Every sub-axis of prime size. They overlap where an axis has several factorisations.
AxisBag PrimeParts(AxisSpan axes) {
  AxisBag parts;
  for (const AxisRef axis : axes) {
    for (int32_t before = 1; before <= axis.size / 2; ++before) {
      if (axis.size % before != 0) continue;
      const AxisRef rest = axis.Minor(before);
      for (const int64_t prime : PrimeFactors(rest.size)) {
        const AxisRef part = rest.Major(static_cast<int32_t>(prime));
        if (parts.empty() || parts.back() != part) parts.push_back(part);
      }
    }
  }
  return parts;
}

// Cuts `axes` wherever one of `marks` begins or ends.
AxisBag CutAt(AxisSpan axes, AxisSpan marks) {
  AxisBag parts(axes.begin(), axes.end());
  for (const AxisRef mark : marks) {
    for (const int32_t cut : {mark.pre_size, mark.end()}) {
      auto* part = std::ranges::find_if(parts, [&](AxisRef axis) {
        return axis.axis == mark.axis && axis.pre_size < cut && cut < axis.end() &&
               cut % axis.pre_size == 0 && axis.end() % cut == 0;
      });
      if (part == parts.end()) continue;
      const AxisRef whole = *part;
      *part = whole.Minor(cut / whole.pre_size);
      parts.insert(part, whole.Major(cut / whole.pre_size));
    }
  }
  return parts;
}

class Search {
 public:
  Search(const Problem& problem, Grain grain, int64_t steps, Route& best, Context& context)
      : problem_(problem),
        grain_(grain),
        steps_left_(steps),
        best_(best),
        context_(context),
        marks_(problem.target().UsedAxes()) {
    for (const AxisRef axis : problem.source().UsedAxes()) marks_.push_back(axis);
  }

  // Improves `best` in place, and returns the steps taken.
  int64_t Run() {
    const int64_t budget = steps_left_;
    nodes_.push_back({.move = {.to = problem_.source()}});
    cheapest_[problem_.source()] = Cost();
    queue_.emplace(problem_.LowerBound(problem_.source()), 0);
    while (!queue_.empty() && queue_.top().first < best_.cost() && Spend(kStepsPerCompletion)) {
      current_ = -queue_.top().second;
      queue_.pop();
      if (cheapest_[here()] < nodes_[current_].cost) continue;
      if (current_ != 0) best_.KeepBetter(Complete(problem_, RouteTo(current_)));
      Expand();
    }
    return budget - steps_left_;
  }

 private:
  struct Node {
    Move move;
    Cost cost;
    int32_t parent = -1;
  };
  // A node's bound, and its negated index: of equally promising nodes the latest comes first.
  using Entry = std::pair<Cost, int32_t>;
  // Is called with a layout, and with the axes that have not yet been given to a dimension.
  using Visitor = absl::FunctionRef<void(const Layout&, AxisSpan)>;
  // Says whether a dimension of the layout takes this axis.
  using Taker = absl::FunctionRef<bool(const Layout&, int, AxisRef)>;

  const Layout& here() const { return nodes_[current_].move.to; }

  bool Spend(int64_t steps) {
    steps_left_ -= steps;
    if (!context_.Poll(steps).ok()) steps_left_ = 0;
    return steps_left_ > 0;
  }

  Route RouteTo(int32_t node) const {
    std::vector<const Move*> moves;
    for (; node != 0; node = nodes_[node].parent) moves.push_back(&nodes_[node].move);
    Route route(problem_, problem_.source());
    for (; !moves.empty(); moves.pop_back()) route.Add(moves.back()->kind, moves.back()->to);
    return route;
  }

  void Reach(CollectiveKind kind, const Layout& to) {
    const std::optional<Cost> price = problem_.Price(kind, here(), to);
    if (!price.has_value() || price->over_bound) return;
    const Cost cost = nodes_[current_].cost + *price;
    const Cost bound = cost + problem_.LowerBound(to);
    if (bound >= best_.cost()) return;
    const auto [known, is_new] = cheapest_.try_emplace(to, cost);
    if (!is_new && known->second <= cost) return;
    known->second = cost;
    queue_.emplace(bound, -static_cast<int32_t>(nodes_.size()));
    nodes_.push_back({{kind, to}, cost, current_});
  }

  AxisBag Parts(AxisSpan axes) const {
    return grain_ == Grain::kFine ? PrimeParts(axes) : CutAt(axes, marks_);
  }

  // The parts of `pool` that may be dealt next.
  AxisBag NextParts(AxisSpan pool) const {
    AxisBag parts = Parts(pool);
    if (grain_ == Grain::kFine || parts.empty()) return parts;
    const auto place = [&](AxisRef part) {
      const auto holds = [&](AxisRef mark) { return Contains(mark, part); };
      return std::ranges::find_if(marks_, holds) - marks_.begin();
    };
    return {*std::ranges::min_element(parts, {}, place)};
  }

  // Whether tiles still nest in those of here() once the dimension has `part` too. If they do not,
  // no further axis mends that.
  bool CanGrow(const Layout& layout, int dim, AxisRef part) const {
    return problem_.Nests(dim, GroupSize(here().dims[dim]),
                          GroupSize(layout.dims[dim]) * part.size);
  }

  // Visits the layouts that appending some of `pool` to dimensions from `first` on can give.
  void Deal(Layout& layout, AxisSpan pool, int first, Taker takes, Visitor visit) {
    if (!Spend(1)) return;
    visit(layout, pool);
    for (const AxisRef part : NextParts(pool)) {
      const AxisList rest = Without(pool, {part});
      for (int d = first; d < problem_.rank(); ++d) {
        if (!takes(layout, d, part)) continue;
        AxisList before = layout.dims[d];
        Append(layout.dims[d], part);
        // With parts in any order, filling dimensions in order loses nothing.
        Deal(layout, rest, grain_ == Grain::kFine ? d : 0, takes, visit);
        layout.dims[d] = std::move(before);
      }
    }
  }

  void Expand() {
    Layout layout = here();
    Slice(layout);
    if (!layout.pending.empty()) Reduce(layout);
    TakeSuffixes(layout, 0, {});
    if (grain_ == Grain::kFine) Permute();
  }

  void Slice(Layout& layout) {
    for (const AxisRef part : Parts(problem_.FreeAxes(layout))) {
      for (int d = 0; d < problem_.rank() && Spend(1); ++d) {
        if (!CanGrow(layout, d, part)) continue;
        Append(layout.dims[d], part);
        Reach(kSlice, layout);
        layout.dims[d] = here().dims[d];
      }
    }
  }

  void Reduce(Layout& layout) {
    Reach(kAllReduce, {.dims = layout.dims});
    Deal(
        layout, here().pending, 0,
        [&](const Layout& dealt, int d, AxisRef part) { return CanGrow(dealt, d, part); },
        [&](const Layout& dealt, AxisSpan rest) {
          if (dealt != here()) Reach(kReduceScatter, {dealt.dims, Joined(rest)});
        });
  }

  // Tries every way to take suffixes off the dimensions from `dim` on, then gathers them or gives
  // them to the other dimensions.
  void TakeSuffixes(Layout& layout, int dim, const AxisList& taken) {
    if (dim == problem_.rank()) {
      if (taken.empty() || !Spend(1)) return;
      Reach(kAllGather, layout);
      AllToAll(layout, AsSet(taken));
      return;
    }
    TakeSuffixes(layout, dim + 1, taken);
    const AxisList& axes = here().dims[dim];
    for (const AxisRef part : Parts(axes)) {
      AxisList kept = FreePrefix(axes, {part});
      // Parts of several sizes may begin in one place.
      if (steps_left_ <= 0 || kept == layout.dims[dim]) continue;
      if (!problem_.Nests(dim, GroupSize(kept), GroupSize(axes))) continue;
      const AxisList more = Joined(taken, Without(axes, kept));
      layout.dims[dim] = std::move(kept);
      TakeSuffixes(layout, dim + 1, more);
    }
    layout.dims[dim] = axes;
  }

  void AllToAll(Layout& layout, const AxisList& moving) {
    if (nodes_[current_].cost + problem_.LeastAllToAll(here(), GroupSize(moving)) >= best_.cost())
      return;
    absl::InlinedVector<bool, 8> gives(problem_.rank());
    for (int d = 0; d < problem_.rank(); ++d) gives[d] = layout.dims[d] != here().dims[d];
    Deal(
        layout, moving, 0,
        [&](const Layout& dealt, int d, AxisRef part) {
          return !gives[d] && CanGrow(dealt, d, part);
        },
        [&](const Layout& dealt, AxisSpan rest) {
          if (rest.empty()) Reach(kAllToAll, dealt);
        });
  }

  void Permute() {
    const Dims counts = here().Counts();
    // Layouts with the same tile shape reach the same layouts by a permute, so only the cheapest of
    // them tries any. Their common key is a layout with made-up axes, on no mesh.
    Layout shape = {.pending = here().pending};
    shape.dims.resize(problem_.rank());
    Layout layout = shape;
    for (int d = 0; d < problem_.rank(); ++d) {
      shape.dims[d].push_back({.mesh = -1, .size = static_cast<int32_t>(counts[d])});
    }
    const Cost cost =
        nodes_[current_].cost + problem_.Price(kPermute, here(), here()).value_or(Cost());
    if (cost >= best_.cost()) return;
    const auto [known, is_new] = cheapest_.try_emplace(shape, cost);
    if (!is_new && known->second <= cost) return;
    known->second = cost;

    const auto first_unfilled = [&](const Layout& dealt) {
      int d = 0;
      while (d < problem_.rank() && GroupSize(dealt.dims[d]) == counts[d]) ++d;
      return d;
    };
    Deal(
        layout, problem_.FreeAxes(layout), 0,
        [&](const Layout& dealt, int d, AxisRef part) {
          return d == first_unfilled(dealt) &&
                 counts[d] / GroupSize(dealt.dims[d]) % part.size == 0;
        },
        [&](const Layout& dealt, AxisSpan) {
          if (first_unfilled(dealt) == problem_.rank()) Reach(kPermute, dealt);
        });
  }

  const Problem& problem_;
  Grain grain_;
  int64_t steps_left_;
  Route& best_;
  Context& context_;
  AxisBag marks_;  // The target's axes in order, then the source's.

  std::deque<Node> nodes_;
  absl::flat_hash_map<Layout, Cost> cheapest_;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue_;
  int32_t current_ = 0;
};

}  // namespace

int64_t Improve(const Problem& problem, Route& best, Context& context) {
  const Cost least = problem.LowerBound(problem.source());
  if (best.cost() <= least) return 0;
  if (std::ssize(PrimeFactors(GroupSize(problem.usable()))) <= kSmallMeshFactors) {
    // With padding there may be no route within the bound, and proving that is not worth much.
    const int64_t steps = problem.IsEven() ? kSmallMeshSteps : kSmallMeshSteps / 20;
    return Search(problem, Grain::kFine, steps, best, context).Run();
  }
  if (!best.cost().over_bound && best.cost().bytes <= least.bytes) return 0;
  return Search(problem, Grain::kCoarse, kLargeMeshSteps, best, context).Run();
}

}  // namespace shardc::reshard
