#include "core/propagate/graph.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace shardc::propagate {

TensorId PropagationGraph::AddExtra(TensorId like, ValueId value, State state) {
  copied_.push_back(value);
  return tensors.Add({.type = tensors[like].type,
                      .owner = TensorId(tensors.size()),
                      .state = state,
                      .scalar = tensors[like].scalar});
}

LinkId PropagationGraph::AddLink(const Link& link, absl::Span<const TensorId> operands,
                                 TensorId result) {
  BeginLink(link);
  for (const TensorId operand : operands) AddOperand(operand);
  return EndLink({result, result.valid() ? 1 : 0});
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

void PropagationGraph::MoveAfterDefinition(LinkId link, TensorId tensor) {
  const auto find = [](const auto& gaps, auto key, int32_t otherwise) {
    const auto found = gaps.find(key);
    return found == gaps.end() ? otherwise : found->second;
  };
  const LinkId definition = tensors[tensor].definition;
  const int32_t gap = definition.valid() ? find(moved_to_gaps_, definition, definition.index() + 1)
                                         : find(region_gaps_, tensor, 0);
  moved_to_gaps_[link] = gap;
}

void PropagationGraph::PutLink(const Link& link, LinkId id) {
  links[id] = link;
  for (int32_t i = 0; i < link.endpoints.size(); ++i) {
    endpoints[link.endpoints[i]].link = id;
    if (i >= link.operand_count) tensors[tensor(link, i)].definition = id;
  }
}

// Links move only towards the front, so filling the list from its end overwrites none too early.
void PropagationGraph::SortLinks() {
  if (moved_to_gaps_.empty()) return;
  struct Moved {
    int32_t gap;
    LinkId id;
    Link link;
  };
  std::vector<Moved> moved;
  IdVector<LinkId, char> is_moved(links.size());
  for (const auto& [id, gap] : moved_to_gaps_) {
    moved.push_back({gap, id, links[id]});
    is_moved[id] = 1;
  }
  moved_to_gaps_.clear();
  std::ranges::sort(moved, {}, [](const Moved& m) { return std::pair(-m.gap, m.id); });
  int32_t unread = links.size();
  int32_t unwritten = links.size();
  for (const Moved& next : moved) {
    while (unread > next.gap) {
      const LinkId id(--unread);
      if (is_moved[id] == 0 && --unwritten != unread) PutLink(links[id], LinkId(unwritten));
    }
    PutLink(next.link, LinkId(--unwritten));
  }
}

}  // namespace shardc::propagate
