#include "core/search/auto/reshard_prices.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/base/status_macros.h"

namespace shardc::autoshard {
namespace {

using enum CollectiveKind;

// These settle ties, and are too small to matter otherwise. A tensor is better made as it is used
// than sliced, and one all-reduce is better than a reduce-scatter and a gather.
constexpr double kOfAnyChange = 1.0 / 256;
constexpr double kShareOfAnyChange = 1e-6;
constexpr double kMarkupOfHalves = 1.001;
// A slice that is kept costs so many times the bytes that it is cut from.
constexpr double kMarkupOfKeptSlice = 4;

}  // namespace

ReshardPrices::ReshardPrices(Tables& tables, int mesh, Resharder& resharder,
                             const hardware::Machine* machine, TimePrices* times,
                             bool exact_if_uneven)
    : tables_(tables),
      resharder_(resharder),
      machine_(machine),
      times_(times),
      exact_if_uneven_(exact_if_uneven) {
  for (AxisRef rest : AllAxes(tables.meshes(), mesh)) {
    for (int32_t prime = 2; rest.size > 1;) {
      if (rest.size % prime != 0) {
        prime = int64_t{prime} * prime > rest.size ? rest.size : prime + 1;
        continue;
      }
      atoms_.push_back(rest.Major(prime));
      rest = rest.Minor(prime);
    }
  }
}

bool ReshardPrices::AddAtoms(AxisSpan axes, Dim& dim) const {
  for (const AxisRef axis : axes) {
    int64_t size = 1;
    for (size_t i = 0; i < atoms_.size(); ++i) {
      if (!Contains(axis, atoms_[i])) continue;
      dim.atoms |= Atoms{1} << i;
      dim.order.push_back(static_cast<uint8_t>(i));
      size *= atoms_[i].size;
    }
    if (size != axis.size) return false;
  }
  return true;
}

const ReshardPrices::Layout& ReshardPrices::LayoutOf(ShardingId id) {
  layouts_.resize(std::max(layouts_.size(), id.index() + 1));
  if (layouts_[id] != nullptr) return *layouts_[id];
  const Sharding& sharding = tables_[id];
  auto layout = std::make_shared<Layout>();
  for (const AxisList& axes : sharding.dims()) {
    layout->known &= AddAtoms(axes, layout->dims.emplace_back());
    layout->split |= layout->dims.back().atoms;
  }
  Dim pending;
  layout->known &= AddAtoms(sharding.unreduced(), pending);
  layout->pending = pending.atoms;
  layout->combiner = sharding.combiner();
  return *(layouts_[id] = std::move(layout));
}

const ReshardPrices::Group& ReshardPrices::GroupOf(Atoms atoms) {
  std::unique_ptr<Group>& group = groups_[atoms];
  if (group != nullptr) return *group;
  AxisList axes;
  for (size_t i = 0; i < atoms_.size(); ++i) {
    if ((atoms >> i & 1) != 0) Append(axes, atoms_[i]);
  }
  group = std::make_unique<Group>(Group{.size = static_cast<double>(GroupSize(axes))});
  if (machine_ == nullptr || axes.empty()) return *group;
  for (const CollectiveKind kind : {kAllGather, kAllToAll, kReduceScatter, kAllReduce})
    group->costs[static_cast<int>(kind)] = machine_->Of({.kind = kind, .axes = axes});
  return *group;
}

double ReshardPrices::OfStep(CollectiveKind kind, Atoms atoms, double operand_bytes) {
  if (atoms == 0) return 0;
  const Group& group = GroupOf(atoms);
  const double others = (group.size - 1) / group.size;
  // Which pairs a permute joins is not known here. It takes as long as an all-to-all of its bytes.
  if (kind == kPermute) return OfStep(kAllToAll, atoms, operand_bytes / others);
  if (machine_ != nullptr) {
    return group.costs[static_cast<int>(kind)].Seconds(operand_bytes) *
           machine_->hardware().fast_link.bytes_per_second;
  }
  if (kind == kAllReduce) return 2 * others * operand_bytes;
  if (kind == kAllToAll) return others * operand_bytes;
  return kMarkupOfHalves * others * operand_bytes * (kind == kAllGather ? group.size : 1);
}

double ReshardPrices::OfRoute(const Layout& from, const Layout& to, double bytes) {
  const Atoms stays_pending = from.combiner == to.combiner ? from.pending & to.pending : 0;
  const Atoms sliced = to.split & ~from.split & ~from.pending;
  const Atoms scattered = to.split & from.pending;
  Atoms moved = 0;
  Atoms reordered = 0;
  for (size_t d = 0; d < from.dims.size(); ++d) {
    const Dim& before = from.dims[d];
    const Dim& after = to.dims[d];
    moved |= before.atoms & to.split & ~after.atoms;
    if (after.atoms == 0) continue;
    Atoms common = 0;
    size_t i = 0;
    for (;
         i < std::min(before.order.size(), after.order.size()) && before.order[i] == after.order[i];
         ++i)
      common |= Atoms{1} << before.order[i];
    if (after.atoms == common) continue;
    // Axes leave and join a dimension only at its minor end. Those that are sliced or scattered
    // join first, then those that move, and those that are gathered leave last.
    const Atoms early = after.atoms & ~from.split;
    const Atoms leaving = before.atoms & ~common;
    bool in_order = (leaving & (after.atoms | ~to.split)) == 0 && (early == 0 || leaving == 0);
    for (Atoms left = early; left != 0 && in_order; left &= ~(Atoms{1} << after.order[i++]))
      in_order = (left >> after.order[i] & 1) != 0;
    if (!in_order) reordered |= (before.atoms | after.atoms) & ~common;
  }
  // Where bytes count, a block exchange does both at once.
  if (machine_ == nullptr && reordered != 0) reordered |= std::exchange(moved, 0);
  if (sliced != 0) bytes /= GroupOf(sliced).size;
  double price = OfStep(kReduceScatter, scattered, bytes);
  if (scattered != 0) bytes /= GroupOf(scattered).size;
  price += OfStep(kAllReduce, from.pending & ~scattered & ~stays_pending, bytes);
  price += OfStep(kAllToAll, moved, bytes) + OfStep(kPermute, reordered, bytes);
  return price + OfStep(kAllGather, from.split & ~to.split, bytes);
}

absl::StatusOr<solver::Table> ReshardPrices::Of(const Question& question,
                                                absl::Span<const ShardingId> from,
                                                absl::Span<const ShardingId> to, Context& context) {
  struct Side {
    const Layout* layout;
    double bytes;
    bool plain;
  };
  const Type& type = tables_[question.type];
  const auto describe = [&](absl::Span<const ShardingId> shardings) {
    std::vector<Side> sides;
    for (const ShardingId id : shardings) {
      const Layout& layout = LayoutOf(id);
      sides.push_back({&layout, static_cast<double>(type.Tile(tables_[id]).Bytes()),
                       layout.known && (!exact_if_uneven_ || tables_[id].Divides(type.dims))});
    }
    return sides;
  };
  const std::vector<Side> sources = describe(from);
  const std::vector<Side> targets = describe(to);
  solver::Table table(static_cast<int32_t>(from.size()), static_cast<int32_t>(to.size()));
  for (int32_t row = 0; row < table.size(0); ++row) {
    for (int32_t column = 0; column < table.size(1); ++column) {
      if (from[row] == to[column]) continue;
      const Side& source = sources[row];
      const Side& target = targets[column];
      double price = 0;
      if (source.plain && target.plain) {
        price = OfRoute(*source.layout, *target.layout, source.bytes);
      } else {
        RETURN_IF_ERROR(context.Poll(8));
        price = times_ != nullptr
                    ? times_->OfReshard(question.type, from[row], to[column], question.manual)
                    : static_cast<double>(resharder_.EstimateBytes(question.type, from[row],
                                                                   to[column], question.manual));
      }
      if (price == 0 && question.keeps) price = kMarkupOfKeptSlice * source.bytes;
      // A collective cannot run in the host's memory, so the tile also goes to the chip and back.
      if (price > 0 && question.on_host) {
        const double copied = source.bytes + target.bytes;
        price += times_ != nullptr ? times_->OfHostCopy(copied) : copied;
      }
      table.Set(row, column,
                price + kOfAnyChange + kShareOfAnyChange * std::min(source.bytes, target.bytes));
    }
    RETURN_IF_ERROR(context.Poll(1 + table.size(1) / 16));
  }
  return table;
}

}  // namespace shardc::autoshard
