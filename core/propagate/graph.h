// The graph along which shardings travel.
#pragma once

#include <cstdint>
#include <vector>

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
  ValueId value;      // What it is, or is a copy of. Invalid for a result of main.
  TensorId bound_by;  // The constraint whose annotation it took, if any.
  // Tensors that must have one sharding, such as a loop's result and its regions' arguments, form a
  // list.
  // Its head is their `owner`, and only the owner's `state` counts.
  TensorId owner;
  TensorId next_member;
  State state;

  LinkId definition;
  EndpointId first_use;
  int32_t use_count = 0;
  int32_t position = -1;  // Where a link that comes right after the definition would stand.
  bool via_edge = false;  // Whether an edge delivers it, and not an op of its own.
};

// Relates the shardings of its operands and results.
struct Link {
  LinkKind kind = LinkKind::kInert;
  bool removable = false;  // Whether it is dead once nothing uses its results.
  OpId op;
  // Of a manual edge: the manual axes, in the dimensions that they split or else as replicated.
  State frame;
  // Filled in by PropagationGraph::AddLink().
  int32_t position = 0;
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

  static TensorId Of(ValueId value) { return TensorId(value.index()); }
  State& state(TensorId tensor) { return tensors[tensors[tensor].owner].state; }
  State state(TensorId tensor) const { return tensors[tensors[tensor].owner].state; }
  TensorId tensor(const Link& link, int32_t endpoint) const {
    return endpoints[link.endpoints[endpoint]].tensor;
  }
  TensorId last_tensor(const Link& link) const { return tensor(link, link.endpoints.size() - 1); }

  TensorId AddTensor(TypeId type, ValueId value, State state);
  LinkId AddLink(Link link, absl::Span<const TensorId> operands,
                 absl::Span<const TensorId> results);
  // The position between the links so far and the next one.
  int32_t NextGap() const { return 2 * links.size() - 1; }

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

  // Renumbers the links in order of position. Of those in one gap, the latest comes first.
  void SortLinks();

 private:
  void AddUse(EndpointId endpoint, TensorId tensor);
};

}  // namespace shardc::propagate
