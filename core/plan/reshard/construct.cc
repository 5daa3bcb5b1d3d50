#include "core/plan/reshard/construct.h"

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <utility>

namespace shardc::reshard {
namespace {

using enum CollectiveKind;

// Extends each dimension that is on its way to the target, as far as it can without `taken`.
Layout AlongTarget(const Problem& problem, Layout layout, AxisSpan taken) {
  for (int d = 0; d < problem.rank(); ++d) {
    AxisList& axes = layout.dims[d];
    const AxisList& goal = problem.target().dims[d];
    const int64_t count = GroupSize(axes);
    if (count >= problem.target_counts()[d] || !IsPrefix(axes, goal)) continue;
    const AxisList more = FreePrefix(Without(goal, axes), taken);
    const int64_t grown = count * GroupSize(more);
    if (problem.Nests(d, count, grown) && problem.Nests(d, grown, problem.target_counts()[d])) {
      Append(axes, more);
    }
  }
  return layout;
}

void SliceAlongTarget(const Problem& problem, Route& route) {
  route.Add(kSlice, AlongTarget(problem, route.end(), route.end().UsedAxes()));
}

// Splits a dimension by as much of `pool` as divides it.
void Fill(const Problem& problem, int dim, AxisList& pool, Layout& layout) {
  if (pool.empty()) return;
  Pour(pool, problem.Room(dim, GroupSize(layout.dims[dim])), layout.dims[dim]);
}

// Splits by all of `pool` that fits. An axis goes to the dimension where the target has it, or
// else to a finished dimension, from which the last gather takes it at no extra cost.
Layout Spread(const Problem& problem, Layout layout, AxisList pool) {
  const Layout& target = problem.target();
  for (int d = 0; d < problem.rank(); ++d) {
    const int64_t room = problem.Room(d, GroupSize(layout.dims[d]));
    const AxisList wanted = DividingPrefix(Within(target.dims[d], pool), room);
    Append(layout.dims[d], wanted);
    pool = Without(pool, wanted);
  }
  for (int d = 0; d < problem.rank(); ++d) {
    if (IsPrefix(target.dims[d], layout.dims[d])) Fill(problem, d, pool, layout);
  }
  for (int d = 0; d < problem.rank(); ++d) Fill(problem, d, pool, layout);
  return layout;
}

// Reduce-scatters to `scattered`, which has pending axes appended, and all-reduces the others.
void Reduce(const Problem& problem, Layout scattered, Route& route) {
  const AxisList pending = std::exchange(scattered.pending, {});
  scattered.pending = Without(pending, scattered.UsedAxes());
  route.Add(kReduceScatter, std::move(scattered));
  SliceAlongTarget(problem, route);
  route.Add(kAllReduce, {.dims = route.end().dims});
}

// Finishes the reductions, and meanwhile splits the tensor only as the target does.
Route ReduceAlongTarget(const Problem& problem, Route route) {
  const AxisList not_pending = Without(problem.usable(), route.end().pending);
  Reduce(problem, AlongTarget(problem, route.end(), not_pending), route);
  return route;
}

// Shares the work of the reduction among all devices.
Route ReduceSpread(const Problem& problem, Route route) {
  route.Add(kSlice, Spread(problem, route.end(), problem.FreeAxes(route.end())));
  Reduce(problem, Spread(problem, route.end(), route.end().pending), route);
  return route;
}

// Gathers what is out of place, and slices. It always works.
Route ByGather(const Problem& problem, Route route) {
  Layout kept = route.end();
  for (int d = 0; d < problem.rank(); ++d) {
    AxisList common = CommonPrefix(kept.dims[d], problem.target().dims[d]);
    const int64_t count = GroupSize(common);
    const bool nests = problem.Nests(d, count, GroupSize(kept.dims[d])) &&
                       problem.Nests(d, count, problem.target_counts()[d]);
    kept.dims[d] = nests ? std::move(common) : AxisList();
  }
  route.Add(kAllGather, std::move(kept));
  route.Add(kSlice, problem.target());
  return route;
}

// One all-to-all, if each dimension has either too many axes or too few. A free axis that the
// target wants behind a moved one is sliced first and travels along. So does an unwanted axis
// behind a moved one, which is gathered last.
std::optional<Route> ByAllToAll(const Problem& problem, Route route) {
  const Layout& target = problem.target();
  Layout before = route.end();
  AxisList wanted;
  for (int d = 0; d < problem.rank(); ++d) {
    if (IsPrefix(target.dims[d], before.dims[d])) continue;
    if (!IsPrefix(before.dims[d], target.dims[d])) return std::nullopt;
    Append(wanted, Without(target.dims[d], before.dims[d]));
  }
  Layout after = target;
  AxisList fresh = Without(wanted, before.UsedAxes());
  AxisList given;
  for (int d = 0; d < problem.rank(); ++d) {
    if (GroupSize(before.dims[d]) <= problem.target_counts()[d]) continue;
    after.dims[d] = FreePrefix(before.dims[d], wanted);
    if (after.dims[d] != before.dims[d]) Fill(problem, d, fresh, before);
    Append(given, Without(before.dims[d], after.dims[d]));
  }
  AxisList riders = Without(given, wanted);
  if (AsSet(given) != AsSet(Joined(wanted, riders))) return std::nullopt;
  for (int d = 0; d < problem.rank(); ++d) {
    if (IsPrefix(before.dims[d], target.dims[d])) Fill(problem, d, riders, after);
  }
  if (!riders.empty()) return std::nullopt;
  route.Add(kSlice, std::move(before));
  route.Add(kAllToAll, std::move(after));
  route.Add(kAllGather, target);
  return route;
}

// The counts after one all-to-all that moves only what the target lacks from where it is spare.
Dims ExchangedCounts(const Dims& from, const Dims& target) {
  Dims counts = from;
  for (size_t taker = 0; taker < counts.size(); ++taker) {
    for (size_t giver = 0; giver < counts.size(); ++giver) {
      if (counts[taker] < from[taker] || counts[giver] > from[giver]) continue;
      const int64_t lacking = target[taker] / std::gcd(target[taker], counts[taker]);
      const int64_t spare = counts[giver] / std::gcd(target[giver], counts[giver]);
      const int64_t moved = std::gcd(lacking, spare);
      counts[giver] /= moved;
      counts[taker] *= moved;
    }
  }
  return counts;
}

// Appends axes from `pool` until each count is a multiple of the one given, or `pool` is empty.
Layout Grown(Layout layout, const Dims& counts, AxisList pool) {
  for (size_t d = 0; d < counts.size(); ++d) {
    Pour(pool, counts[d] / std::gcd(counts[d], GroupSize(layout.dims[d])), layout.dims[d]);
  }
  return layout;
}

// Any layout with these counts that one all-to-all reaches. There is none if a dimension does not
// end in axes of the size that it must give up.
std::optional<Layout> Exchanged(Layout layout, const Dims& counts) {
  AxisList pool;
  for (size_t d = 0; d < counts.size(); ++d) {
    if (GroupSize(layout.dims[d]) <= counts[d]) continue;
    AxisList kept = DividingPrefix(layout.dims[d], counts[d]);
    if (GroupSize(kept) != counts[d]) return std::nullopt;
    // Merging the axes could let Pour() cut them another way.
    for (const AxisRef axis : Without(layout.dims[d], kept)) pool.push_back(axis);
    layout.dims[d] = std::move(kept);
  }
  return Grown(std::move(layout), counts, std::move(pool));
}

// A layout with the counts `before` that Exchanged() can take to `after`.
Layout ReadyToExchange(const Problem& problem, const Dims& before, const Dims& after) {
  Dims kept;
  for (int d = 0; d < problem.rank(); ++d) kept.push_back(std::gcd(before[d], after[d]));
  Layout layout;
  layout.dims.resize(problem.rank());
  layout = Grown(std::move(layout), kept, problem.usable());
  return Grown(layout, before, problem.FreeAxes(layout));
}

// Reaches the target's tile shape with whatever axes are at hand. A permute puts them in place.
// The all-to-alls are made backward from the target as far as they can be, and the rest forward.
Route ByPermute(const Problem& problem, Route route) {
  const Layout& target = problem.target();
  route.Add(kSlice, Grown(route.end(), problem.target_counts(), problem.FreeAxes(route.end())));
  absl::InlinedVector<Dims, 2> counts = {route.end().Counts()};
  // Terminates: each round lowers what the target lacks.
  while (true) {
    Dims next = ExchangedCounts(counts.back(), problem.target_counts());
    if (next == counts.back()) break;
    counts.push_back(std::move(next));
  }
  absl::InlinedVector<Layout, 2> tail = {Grown(target, counts.back(), problem.FreeAxes(target))};
  if (tail.back().Counts() != counts.back()) route.Invalidate();
  while (counts.size() > 1) {
    std::optional<Layout> earlier = Exchanged(tail.back(), counts[counts.size() - 2]);
    if (!earlier.has_value()) break;
    tail.push_back(*std::move(earlier));
    counts.pop_back();
  }
  for (size_t i = 1; i < counts.size(); ++i) {
    if (!Exchanged(route.end(), counts[i]).has_value()) {
      route.Add(kPermute, ReadyToExchange(problem, counts[i - 1], counts[i]));
    }
    if (std::optional<Layout> next = Exchanged(route.end(), counts[i])) {
      route.Add(kAllToAll, *std::move(next));
    } else {
      route.Invalidate();
    }
  }
  route.Add(kPermute, std::move(tail.back()));
  for (tail.pop_back(); !tail.empty(); tail.pop_back()) {
    route.Add(kAllToAll, std::move(tail.back()));
  }
  route.Add(kAllGather, target);
  return route;
}

// Completes a route that has nothing pending.
Route Rearrange(const Problem& problem, Route route) {
  SliceAlongTarget(problem, route);
  if (route.end() == problem.target()) return route;
  const Cost least = route.cost() + problem.LowerBound(route.end());
  Route best = ByGather(problem, route);
  if (best.cost() <= least) return best;
  if (std::optional<Route> other = ByAllToAll(problem, route)) best.KeepBetter(*std::move(other));
  if (best.cost() <= least) return best;
  best.KeepBetter(ByPermute(problem, std::move(route)));
  return best;
}

}  // namespace

Route Complete(const Problem& problem, Route route) {
  if (route.end().pending.empty()) return Rearrange(problem, std::move(route));
  const Cost least = route.cost() + problem.LowerBound(route.end());
  SliceAlongTarget(problem, route);
  Route best = Rearrange(problem, ReduceAlongTarget(problem, route));
  if (best.cost() <= least) return best;
  best.KeepBetter(Rearrange(problem, ReduceSpread(problem, std::move(route))));
  return best;
}

}  // namespace shardc::reshard
