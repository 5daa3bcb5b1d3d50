#include "core/propagate/graph.h"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace shardc::propagate {

TensorId PropagationGraph::AddTensor(TypeId type, ValueId value, State state) {
  return tensors.Add(
      {.type = type, .value = value, .owner = TensorId(tensors.size()), .state = state});
}

LinkId PropagationGraph::AddLink(Link link, absl::Span<const TensorId> operands,
                                 absl::Span<const TensorId> results) {
  link.position = NextGap() + 1;
  link.operand_count = static_cast<int32_t>(operands.size());
  link.endpoints = {EndpointId(endpoints.size()),
                    static_cast<int32_t>(operands.size() + results.size())};
  const LinkId id = links.Add(link);
  for (const TensorId operand : operands) AddUse(endpoints.Add({.link = id}), operand);
  for (const TensorId result : results) {
    endpoints.Add({.tensor = result, .link = id});
    tensors[result].definition = id;
    tensors[result].position = NextGap();
  }
  return id;
}

void PropagationGraph::AddUse(EndpointId endpoint, TensorId tensor) {
  endpoints[endpoint].tensor = tensor;
  endpoints[endpoint].next_use = std::exchange(tensors[tensor].first_use, endpoint);
  ++tensors[tensor].use_count;
}

void PropagationGraph::Unite(absl::Span<const TensorId> owners) {
  TensorId last;
  for (const TensorId owner : owners) {
    if (last.valid()) tensors[last].next_member = owner;
    for (TensorId member = owner; member.valid(); member = tensors[member].next_member) {
      tensors[member].owner = owners.front();
      last = member;
    }
  }
}

void PropagationGraph::ReverseUses(TensorId tensor) {
  EndpointId reversed;
  for (EndpointId use = tensors[tensor].first_use; use.valid();) {
    const EndpointId next = std::exchange(endpoints[use].next_use, reversed);
    reversed = std::exchange(use, next);
  }
  tensors[tensor].first_use = reversed;
}

void PropagationGraph::SortLinks() {
  if (std::ranges::is_sorted(links, {}, &Link::position)) return;
  std::ranges::reverse(links);
  std::ranges::stable_sort(links, {}, &Link::position);
  for (const LinkId id : links.ids()) {
    const Link& link = links[id];
    for (int32_t i = 0; i < link.endpoints.size(); ++i) {
      endpoints[link.endpoints[i]].link = id;
      if (i >= link.operand_count) tensors[tensor(link, i)].definition = id;
    }
  }
}

}  // namespace shardc::propagate
