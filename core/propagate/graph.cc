#include "core/propagate/graph.h"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace shardc::propagate {

TensorId Graph::AddTensor(TypeId type, ValueId value, State state) {
  return tensors.Add(
      {.type = type, .value = value, .owner = TensorId(tensors.size()), .state = state});
}

LinkId Graph::AddLink(Link link, absl::Span<const TensorId> operands,
                      absl::Span<const TensorId> results) {
  link.position = NextGap() + 1;
  link.operand_count = static_cast<int32_t>(operands.size());
  link.slots = {SlotId(slots.size()), static_cast<int32_t>(operands.size() + results.size())};
  const LinkId id = links.Add(link);
  for (const TensorId operand : operands) AddUse(slots.Add({.link = id}), operand);
  for (const TensorId result : results) {
    slots.Add({.tensor = result, .link = id});
    tensors[result].definition = id;
    tensors[result].position = NextGap();
  }
  return id;
}

void Graph::AddUse(SlotId slot, TensorId tensor) {
  slots[slot].tensor = tensor;
  slots[slot].next_use = std::exchange(tensors[tensor].first_use, slot);
  ++tensors[tensor].use_count;
}

void Graph::Unite(absl::Span<const TensorId> owners) {
  TensorId last;
  for (const TensorId owner : owners) {
    if (last.valid()) tensors[last].next_member = owner;
    for (TensorId member = owner; member.valid(); member = tensors[member].next_member) {
      tensors[member].owner = owners.front();
      last = member;
    }
  }
}

void Graph::ReverseUses(TensorId tensor) {
  SlotId reversed;
  for (SlotId use = tensors[tensor].first_use; use.valid();) {
    const SlotId next = std::exchange(slots[use].next_use, reversed);
    reversed = std::exchange(use, next);
  }
  tensors[tensor].first_use = reversed;
}

void Graph::SortLinks() {
  if (std::ranges::is_sorted(links, {}, &Link::position)) return;
  std::ranges::reverse(links);
  std::ranges::stable_sort(links, {}, &Link::position);
  for (const LinkId id : links.ids()) {
    const Link& link = links[id];
    for (int32_t i = 0; i < link.slots.size(); ++i) {
      slots[link.slots[i]].link = id;
      if (i >= link.operand_count) tensors[tensor(link, i)].definition = id;
    }
  }
}

}  // namespace shardc::propagate
