// The graph along which shardings travel.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "core/base/id.h"
#include "core/ir/program.h"
#include "core/ops/link_kind.h"

namespace shardc::propagate {

using TensorId = Id<struct Tensor>;
using LinkId = Id<struct Link>;
using EndpointId = Id<struct Endpoint>;

// What is known of a sharding so far: an annotation in canonical form, whose open dimensions may
// still grow. It is invalid while nothing is known.
using State = AnnotationId;

// A value of the program, with the same index, or one that only propagation sees: a result of
// main, or a private copy of a constant.
struct Tensor {
  TypeId type;
  // Tensors that must have one sharding, such as a loop's result and its regions' arguments, form a
  // list. Its head is their `owner`, and only the owner's `state` counts.
  TensorId owner;
  TensorId next_member;
  State state;

  LinkId definition;
  EndpointId first_use;
  int32_t use_count = 0;
  bool via_edge = false;  // Whether an edge delivers it, and not an op of its own.
  bool scalar = false;
};

// Relates the shardings of its operands and results.
struct Link {
  bool FollowsRule() const { return kind <= LinkKind::kGeneral; }

  LinkKind kind = LinkKind::kInert;
  bool removable = false;  // Whether it is dead once nothing uses its results.
  OpId op;
  // Of a manual edge: the manual axes, in the dimensions that they split or else as replicated.
  State frame;
  // Filled in by the graph.
  int32_t operand_count = 0;
  IdRange<EndpointId> endpoints;  // Operands, then results.
};

// An operand or a result of a link.
struct Endpoint {
  TensorId tensor;
  LinkId link;
  EndpointId next_use;
};

// Where two shardings compete, the one that arrives first wins. So the order of the links, and of
// each tensor's uses, is part of the answer: both follow Shardy. A new use goes to the front.
struct PropagationGraph {
  IdVector<TensorId, Tensor> tensors;
  IdVector<LinkId, Link> links;
  IdVector<EndpointId, Endpoint> endpoints;
  // For each tensor that took the annotation of a constraint, that constraint's result.
  absl::flat_hash_map<TensorId, TensorId> bound_by;

  static TensorId Of(ValueId value) { return TensorId(value.index()); }
  // What the tensor is, or is a copy of. Invalid for a result of main.
  ValueId ValueOf(TensorId tensor) const {
    const int32_t extra = tensor.index() - (tensors.size() - static_cast<int32_t>(copied_.size()));
    return extra < 0 ? ValueId(tensor.index()) : copied_[extra];
  }
  State& state(TensorId tensor) { return tensors[tensors[tensor].owner].state; }
  State state(TensorId tensor) const { return tensors[tensors[tensor].owner].state; }
  TensorId tensor(const Link& link, int32_t endpoint) const {
    return endpoints[link.endpoints[endpoint]].tensor;
  }
  TensorId last_tensor(const Link& link) const { return tensor(link, link.endpoints.size() - 1); }

  // Once each value of the program has its tensor.
  TensorId AddCopy(TensorId of, State state) { return AddExtra(of, ValueOf(of), state); }
  TensorId AddResult(TensorId returned, State state) { return AddExtra(returned, {}, state); }

  // A link is made by BeginLink(), then AddOperand() for each operand, and then EndLink().
  void BeginLink(const Link& link) {
    links[links.Add(link)].endpoints = {EndpointId(endpoints.size()), 0};
  }
  void AddOperand(TensorId operand) {
    AddUse(endpoints.Add({.link = LinkId(links.size() - 1)}), operand);
  }
  LinkId EndLink(IdRange<TensorId> results) {
    const LinkId id(links.size() - 1);
    Link& link = links[id];
    const EndpointId first = link.endpoints[0];
    link.operand_count = endpoints.size() - first.index();
    link.endpoints = {first, link.operand_count + results.size()};
    for (const TensorId result : results) {
      endpoints.Add({.tensor = result, .link = id});
      tensors[result].definition = id;
    }
    return id;
  }
  // The same at once. `result` may be invalid.
  LinkId AddLink(const Link& link, absl::Span<const TensorId> operands, TensorId result = {});

  // Notes that the region which has this argument begins with the next link.
  void BeginsHere(TensorId argument) { region_gaps_[argument] = links.size(); }
  // From SortLinks() on, the link stands right after the definition of the tensor.
  void MoveAfterDefinition(LinkId link, TensorId tensor);
  // Renumbers the links in their new order. Of those moved to one place, the latest comes first.
  void SortLinks();

  // Makes the given owners, and their members, share the state of the first.
  void Unite(absl::Span<const TensorId> owners);

  // Hands each use of `from` whose link `moves` accepts to `to`. This reverses their order.
  template <typename Predicate>
  void MoveUses(TensorId from, TensorId to, Predicate moves) {
    for (EndpointId* use = &tensors[from].first_use; use->valid();) {
      const EndpointId endpoint = *use;
      if (moves(endpoints[endpoint].link)) {
        *use = endpoints[endpoint].next_use;
        --tensors[from].use_count;
        AddUse(endpoint, to);
      } else {
        use = &endpoints[endpoint].next_use;
      }
    }
  }
  void ReverseUses(TensorId tensor);

 private:
  TensorId AddExtra(TensorId like, ValueId value, State state);
  void AddUse(EndpointId endpoint, TensorId tensor) {
    endpoints[endpoint].tensor = tensor;
    endpoints[endpoint].next_use = std::exchange(tensors[tensor].first_use, endpoint);
    ++tensors[tensor].use_count;
  }
  void PutLink(const Link& link, LinkId id);

  std::vector<ValueId> copied_;  // For each tensor past those of the values.
  // Gap i is the place before link i.
  absl::flat_hash_map<TensorId, int32_t> region_gaps_;
  absl::flat_hash_map<LinkId, int32_t> moved_to_gaps_;
};

}  // namespace shardc::propagate
