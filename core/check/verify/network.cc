#include "core/check/verify/network.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/diagnostic.h"
#include "core/base/status_macros.h"
#include "core/ir/exact_identity.h"
#include "core/ops/eval/element.h"
#include "core/ops/eval/evals.h"

namespace shardc {
namespace {

enum Recipe : uint8_t { kCut, kJoin, kFold };

RecipeKey KeyOf(Recipe recipe, absl::Span<const Tensor* const> tensors) {
  RecipeKey key = {recipe};
  for (const Tensor* tensor : tensors) key.push_back(reinterpret_cast<intptr_t>(tensor));
  return key;
}

absl::Status Deadlock(int waiting, int absent) {
  return InvalidInput("DEADLOCK",
                      absl::StrCat("device ", waiting, " waits in a collective that device ",
                                   absent, " does not reach"),
                      "make the devices of a group take the same branches and iterations");
}

Element CombinerElement(Combiner combiner, ElementType element) {
  // In the order of Combiner.
  static constexpr std::array<ElementFunction*, 7> kFunctions = {
      EvalAdd, EvalMultiply, EvalMaximum, EvalMinimum, EvalAnd, EvalOr, EvalXor};
  return {kFunctions[static_cast<int>(combiner)], {}, element, element};
}

}  // namespace

absl::Status CheckDivides(const Tensor& whole, int64_t dim, int64_t count) {
  if (whole.dims()[dim] % count == 0) return absl::OkStatus();
  return Inconclusive(kUnevenSize,
                      absl::StrCat("dimension ", dim, " of ", FormatType(whole.type),
                                   " cannot be cut into ", count, " equal pieces"),
                      "bind dynamic dimensions to sizes that their axes divide");
}

Network::Network(const Devices& devices, const DeviceSet& active, Budget& budget)
    : devices_(devices), active_(active), is_active_(devices.count()), budget_(budget) {
  for (const int device : active) is_active_[device] = 1;
}

Network::~Network() = default;

absl::StatusOr<Lanes> Network::Run(const Collective& collective, const Lanes& operand) {
  Lanes result(devices_.count());
  switch (collective.kind) {
    case CollectiveKind::kIndex:
      for (const int device : active_) {
        RETURN_IF_ERROR(budget_.Turn());
        const Scalar index = Scalar::Integer(devices_.Index(device, collective.axes));
        result[device] = budget_.Keep(Tensor({.element = ElementType::kI32}, index));
      }
      return result;
    case CollectiveKind::kUnreduce:
      return Unreduce(operand, collective.axes, collective.combiner);
    case CollectiveKind::kPermute:
      return PermuteOverAxes(collective, operand);
    case CollectiveKind::kSlice:
      return SliceEvenly(operand, collective.splits);
    case CollectiveKind::kAllGather:
      return Gather(operand, collective.joins);
    case CollectiveKind::kAllReduce:
      return Reduce(operand, collective.axes, collective.combiner);
    case CollectiveKind::kAllToAll: {
      ASSIGN_OR_RETURN(result, Gather(operand, collective.joins));
      break;
    }
    case CollectiveKind::kReduceScatter: {
      ASSIGN_OR_RETURN(result, Reduce(operand, collective.axes, collective.combiner));
      break;
    }
  }
  return SliceEvenly(result, collective.splits);
}

absl::StatusOr<Lanes> Network::Slice(const Lanes& wholes, Splits splits) {
  Lanes tiles(devices_.count());
  made_.reserve(active_.size());
  for (const int device : active_) {
    RETURN_IF_ERROR(budget_.Turn());
    const Tensor& whole = *wholes[device];
    const Placement placement = devices_.Place(device, whole.dims(), splits);
    tiles[device] = wholes[device];
    if (placement.data == whole.dims()) continue;
    ASSIGN_OR_RETURN(tiles[device], Cut(whole, placement));
  }
  return tiles;
}

absl::StatusOr<Lanes> Network::SliceEvenly(const Lanes& wholes, Splits splits) {
  for (const int device : active_) {
    RETURN_IF_ERROR(budget_.Turn());
    for (int64_t d = 0; d < std::ssize(splits); ++d) {
      RETURN_IF_ERROR(CheckDivides(*wholes[device], d, CountAlong(splits[d])));
    }
  }
  return Slice(wholes, splits);
}

absl::StatusOr<Lanes> Network::Gather(const Lanes& tiles, Splits joins) {
  AxisList axes;
  Dims counts;
  for (const AxisList& dim : joins) {
    axes.insert(axes.end(), dim.begin(), dim.end());
    counts.push_back(CountAlong(dim));
  }
  if (CountAlong(axes) == 1) return tiles;
  Lanes wholes(devices_.count());
  RETURN_IF_ERROR(ForEachGroup(
      tiles, [&](int device) { return devices_.Group(device, axes); },
      [&](const Group& group, const Members& members) -> absl::Status {
        ASSIGN_OR_RETURN(const TensorPtr whole, Join(members, counts));
        for (const int device : group) wholes[device] = whole;
        return absl::OkStatus();
      }));
  return wholes;
}

absl::StatusOr<Lanes> Network::Reduce(const Lanes& parts, AxisSpan axes, Combiner combiner) {
  if (CountAlong(axes) == 1) return parts;
  Lanes totals(devices_.count());
  RETURN_IF_ERROR(ForEachGroup(
      parts, [&](int device) { return devices_.Group(device, axes); },
      [&](const Group& group, const Members& members) -> absl::Status {
        Element element = CombinerElement(combiner, members[0]->type.element);
        ASSIGN_OR_RETURN(const TensorPtr total, Fold(members, element.to, [&](Scalar a, Scalar b) {
                           element.operands = {a, b};
                           return element.Apply();
                         }));
        for (const int device : group) totals[device] = total;
        return absl::OkStatus();
      }));
  return totals;
}

absl::StatusOr<Lanes> Network::Unreduce(const Lanes& values, AxisSpan axes, Combiner combiner) {
  Lanes parts = values;
  TensorPtr identity;
  for (const int device : active_) {
    RETURN_IF_ERROR(budget_.Turn());
    if (devices_.Index(device, axes) == 0) continue;
    const Type& type = values[device]->type;
    if (identity == nullptr || identity->type != type) {
      ASSIGN_OR_RETURN(Tensor made, budget_.Make(type, ExactIdentity(combiner, type.element)));
      identity = budget_.Keep(std::move(made));
    }
    parts[device] = identity;
  }
  return parts;
}

absl::Status Network::ForEachGroup(
    const Lanes& operand, absl::FunctionRef<Group(int)> group_of,
    absl::FunctionRef<absl::Status(const Group&, const Members&)> exchange) {
  std::vector<char> served(devices_.count());
  for (const int device : active_) {
    RETURN_IF_ERROR(budget_.Turn());
    if (served[device] != 0) continue;
    const Group group = group_of(device);
    Members members;
    for (const int member : group) {
      RETURN_IF_ERROR(budget_.Turn());
      if (is_active_[member] == 0) return Deadlock(device, member);
      if (operand[member]->dims() != operand[device]->dims()) {
        return InvalidInput("ILL_TYPED", "the devices of a group hold tensors of different shapes",
                            "give dynamic dimensions one size on all of them");
      }
      served[member] = 1;
      members.push_back(operand[member].get());
    }
    if (!group.empty()) RETURN_IF_ERROR(exchange(group, members));
  }
  return absl::OkStatus();
}

// `senders` gives the sender to each device, or -1.
absl::StatusOr<Lanes> Network::Permute(const Lanes& operand, const std::vector<int>& senders) {
  Lanes received(devices_.count());
  for (int device = 0; device < devices_.count(); ++device) {
    RETURN_IF_ERROR(budget_.Turn());
    const int sender = senders[device];
    if (sender >= 0 && is_active_[sender] != is_active_[device]) {
      return is_active_[device] != 0 ? Deadlock(device, sender) : Deadlock(sender, device);
    }
    if (is_active_[device] == 0) continue;
    if (sender >= 0) {
      received[device] = operand[sender];
    } else {
      ASSIGN_OR_RETURN(Tensor zeros, budget_.Make(operand[device]->type));
      received[device] = budget_.Keep(std::move(zeros));
    }
  }
  return received;
}

absl::StatusOr<Lanes> Network::PermuteOverAxes(const Collective& permute, const Lanes& operand) {
  const AxisList& source_axes = permute.source_axes.empty() ? permute.axes : permute.source_axes;
  std::vector<int> senders;
  for (int device = 0; device < devices_.count(); ++device) {
    RETURN_IF_ERROR(budget_.Turn());
    const int64_t index = devices_.Index(device, permute.axes);
    const int64_t source = permute.sources.empty() ? index : permute.sources[index];
    senders.push_back(source < 0 ? -1 : devices_.Peer(device, source_axes, source));
  }
  return Permute(operand, senders);
}

absl::StatusOr<TensorPtr> Network::Cut(const Tensor& whole, const Placement& placement) {
  RecipeKey key = KeyOf(kCut, {&whole});
  key.insert(key.end(), placement.origin.begin(), placement.origin.end());
  return Make(std::move(key), whole.type.WithDims(placement.tile), [&](Tensor& tile) {
    CopyBlock(placement.data, whole, View::Of(whole.dims(), placement.origin), tile,
              View::Of(tile.dims()), budget_.pace());
  });
}

absl::StatusOr<TensorPtr> Network::CutAlong(const Tensor& whole, int64_t dim, int64_t count,
                                            int64_t index) {
  RETURN_IF_ERROR(CheckDivides(whole, dim, count));
  Dims counts(whole.rank(), 1);
  Dims position(whole.rank(), 0);
  counts[dim] = count;
  position[dim] = index;
  return Cut(whole, PlacePiece(whole.dims(), counts, position));
}

// The tiles are in row-major order of their positions.
absl::StatusOr<TensorPtr> Network::Join(const Members& tiles, DimSpan counts) {
  const Dims& sizes = tiles[0]->dims();
  Type type = tiles[0]->type;
  for (int d = 0; d < type.rank(); ++d) type.dims[d] *= counts[d];
  return Make(KeyOf(kJoin, tiles), type, [&](Tensor& whole) {
    for (int64_t i = 0; i < std::ssize(tiles) && budget_.Turn().ok(); ++i) {
      const Placement placement = PlacePiece(whole.dims(), counts, IndexAt(counts, i));
      CopyBlock(sizes, *tiles[i], View::Of(sizes), whole, View::Of(whole.dims(), placement.origin),
                budget_.pace());
    }
  });
}

absl::StatusOr<TensorPtr> Network::JoinAlong(const Members& tiles, int64_t dim) {
  Dims counts(tiles[0]->rank(), 1);
  counts[dim] = std::ssize(tiles);
  return Join(tiles, counts);
}

absl::StatusOr<TensorPtr> Network::Fold(const Members& parts, ElementType result, Combine combine) {
  const ElementType from = parts[0]->type.element;
  return Make(KeyOf(kFold, parts), parts[0]->type.WithElement(result), [&](Tensor& total) {
    for (size_t k = 0; k < parts.size(); ++k) {
      for (const int64_t i : budget_.pace().Upto(total.size())) {
        const Scalar part = Convert((*parts[k])[i], from, result);
        total[i] = k == 0 ? part : combine(total[i], part);
      }
    }
  });
}

absl::StatusOr<TensorPtr> Network::Make(RecipeKey key, const Type& type,
                                        absl::FunctionRef<void(Tensor&)> fill) {
  TensorPtr& made = made_[std::move(key)];
  if (made != nullptr) return made;
  RETURN_IF_ERROR(budget_.Spend(type.ElementCount()));
  ASSIGN_OR_RETURN(Tensor tensor, budget_.Make(type));
  fill(tensor);
  RETURN_IF_ERROR(budget_.pace().status());
  return made = budget_.Keep(std::move(tensor));
}

}  // namespace shardc
