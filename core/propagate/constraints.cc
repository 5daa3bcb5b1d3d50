#include "core/propagate/constraints.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/diagnostic.h"
#include "core/ir/attribute_keys.h"
#include "core/propagate/state.h"

namespace shardc::propagate {
namespace {

bool Constrains(const Link& link) {
  return link.kind == LinkKind::kConstraint || link.kind == LinkKind::kEnterManual;
}

// What a link that constrains its operand asks of it.
State RequiredState(const PropagationGraph& graph, const Link& link, Tables& tables) {
  const State state = graph.state(graph.last_tensor(link));
  if (link.kind == LinkKind::kConstraint) return state;
  return tables.Intern(WholeOf(tables[state], tables[link.frame]));
}

template <typename Predicate>
bool AnyConstraintOn(const PropagationGraph& graph, TensorId tensor, Predicate holds) {
  for (EndpointId use = graph.tensors[tensor].first_use; use.valid();
       use = graph.endpoints[use].next_use) {
    const LinkId user = graph.endpoints[use].link;
    if (Constrains(graph.links[user]) && holds(user)) return true;
  }
  return false;
}

// Puts `constraint` between its operand and all the other users of that.
void Interpose(PropagationGraph& graph, LinkId constraint) {
  const Link& link = graph.links[constraint];
  const TensorId operand = graph.tensor(link, 0);
  graph.MoveAfterDefinition(constraint, operand);
  graph.MoveUses(operand, graph.last_tensor(link), [&](LinkId user) { return user != constraint; });
}

// The same with a new constraint, whose result it returns.
TensorId InterposeNew(PropagationGraph& graph, TensorId operand, State state) {
  const TensorId result = graph.AddCopy(operand, state);
  Interpose(graph, graph.AddLink({.kind = LinkKind::kConstraint}, {operand}, result));
  return result;
}

// The last of the constraints that follow `first`, each as the only user of the one before.
LinkId EndOfChain(const PropagationGraph& graph, LinkId first) {
  for (LinkId last = first;;) {
    const Tensor& result = graph.tensors[graph.last_tensor(graph.links[last])];
    if (result.use_count != 1) return last;
    const LinkId user = graph.endpoints[result.first_use].link;
    if (graph.links[user].kind != LinkKind::kConstraint) return last;
    last = user;
  }
}

// After a chain of constraints on a value, later ops of the same region see the end of the chain.
void FollowChain(const Program& program, PropagationGraph& graph, LinkId first) {
  const LinkId last = EndOfChain(graph, first);
  const Link& end = graph.links[last];
  const TensorId operand = graph.tensor(graph.links[first], 0);
  if (last == first || !end.op.valid() ||
      AnyConstraintOn(graph, operand, [&](LinkId user) { return user != first; }) ||
      AnyConstraintOn(graph, graph.last_tensor(end), [](LinkId) { return true; })) {
    return;
  }
  graph.MoveUses(operand, graph.last_tensor(end), [&](LinkId user) {
    const OpId op = graph.links[user].op;
    return user > last && op.valid() && program.op(op).parent() == program.op(end.op).parent();
  });
}

void BindOperand(PropagationGraph& graph, LinkId id, Tables& tables) {
  const Link link = graph.links[id];
  const TensorId operand = graph.tensor(link, 0);
  const State required = RequiredState(graph, link, tables);
  if (!required.valid() || !tables[required].IsClosed() ||
      AnyConstraintOn(graph, operand, [&](LinkId user) {
        return RequiredState(graph, graph.links[user], tables) != required;
      })) {
    return;
  }
  // A loop carry has one sharding as an argument of both regions and as a result. Constraining one
  // of these must not fix the others, so only its users are constrained.
  if (!graph.tensors[operand].via_edge) {
    graph.state(operand) = required;
    graph.bound_by[operand] = graph.last_tensor(link);
  } else if (link.kind == LinkKind::kConstraint) {
    Interpose(graph, id);
  } else {
    const TensorId copy = InterposeNew(graph, operand, required);
    graph.bound_by[copy] = graph.last_tensor(link);
  }
}

// One sharding_group op.
struct Membership {
  OpId manual_region;  // Groups do not reach across the border of one.
  int64_t group = 0;
  OpId op;
  TensorId tensor;
};

OpId EnclosingManualRegion(const Program& program, OpId op) {
  do {
    op = program.region(program.op(op).parent()).parent;
  } while (op.valid() && program.op(op).kind() != OpKind::kManualComputation);
  return op;
}

std::vector<Membership> FindMemberships(const Program& program, const PropagationGraph& graph) {
  std::vector<Membership> memberships;
  for (const Link& link : graph.links) {
    if (link.kind != LinkKind::kInert) continue;
    const OpView op = program.op(link.op);
    if (op.kind() != OpKind::kShardingGroup) continue;
    memberships.push_back({.manual_region = EnclosingManualRegion(program, link.op),
                           .group = op.attributes().Int(attr::kGroupId),
                           .op = link.op,
                           .tensor = graph.tensor(link, 0)});
  }
  std::ranges::sort(memberships, {},
                    [](const Membership& m) { return std::tuple(m.manual_region, m.group, m.op); });
  return memberships;
}

// Tensors that already share a state start in one set.
class DisjointSets {
 public:
  explicit DisjointSets(const PropagationGraph& graph) {
    for (const Tensor& tensor : graph.tensors) parents_.Add(tensor.owner);
  }
  TensorId Find(TensorId tensor) {
    while (parents_[tensor] != tensor) tensor = parents_[tensor] = parents_[parents_[tensor]];
    return tensor;
  }
  void Join(TensorId a, TensorId b) {
    const TensorId root = Find(a);
    parents_[Find(b)] = root;
  }

 private:
  IdVector<TensorId, TensorId> parents_;
};

void UniteGroup(PropagationGraph& graph, std::vector<TensorId> members, Tables& tables) {
  State common;
  bool disagree = false;
  for (const TensorId member : members) {
    const State state = graph.state(member);
    if (!state.valid() || IsBlank(tables[state])) continue;
    if (!common.valid()) common = state;
    disagree |= state != common;
  }
  if (disagree) {
    const std::vector<DimAnnotation> open(tables[common].dims.size(), {.open = true});
    common = tables.Intern(Annotation{.mesh = tables[common].mesh, .dims = open});
    for (TensorId& member : members) member = InterposeNew(graph, member, common);
  }
  for (TensorId& member : members) {
    if (!common.valid()) common = graph.state(member);
    member = graph.tensors[member].owner;
  }
  std::ranges::sort(members);
  members.erase(std::ranges::unique(members).begin(), members.end());
  graph.Unite(members);
  graph.state(members.front()) = common;
}

absl::Status ShapesDiffer(const Program& program, const Membership& a, const Membership& b) {
  return At(program.op(b.op).place(),
            InvalidInput("SHARDING_GROUP_MISMATCH",
                         absl::StrCat("sharding group ", b.group, " holds both a ",
                                      FormatType(program.op(a.op).operand_type(0)), " and a ",
                                      FormatType(program.op(b.op).operand_type(0))),
                         "group only values of one shape"));
}

}  // namespace

void ApplyConstraints(const Program& program, PropagationGraph& graph) {
  // If the first constraint on a tensor does not bind it, no later one can.
  IdVector<TensorId, char> seen(graph.tensors.size());
  for (const LinkId id : graph.links.ids()) {
    if (!Constrains(graph.links[id])) continue;
    const TensorId operand = graph.tensor(graph.links[id], 0);
    if (graph.state(operand).valid() || std::exchange(seen[operand], 1) != 0) continue;
    if (graph.links[id].kind == LinkKind::kConstraint) FollowChain(program, graph, id);
    BindOperand(graph, id, program.tables());
  }
}

absl::Status ApplyShardingGroups(const Program& program, PropagationGraph& graph) {
  const std::vector<Membership> memberships = FindMemberships(program, graph);
  if (memberships.empty()) return absl::OkStatus();

  // Groups that share a value are one group.
  DisjointSets sets(graph);
  for (size_t i = 1; i < memberships.size(); ++i) {
    const Membership& a = memberships[i - 1];
    const Membership& b = memberships[i];
    if (a.manual_region != b.manual_region || a.group != b.group) continue;
    if (program.op(a.op).operand_type(0).dims != program.op(b.op).operand_type(0).dims) {
      return ShapesDiffer(program, a, b);
    }
    sets.Join(a.tensor, b.tensor);
  }

  IdVector<TensorId, std::vector<TensorId>> groups(graph.tensors.size());
  IdVector<TensorId, char> listed(graph.tensors.size());
  for (const Membership& membership : memberships) {
    if (std::exchange(listed[membership.tensor], 1) != 0) continue;
    groups[sets.Find(membership.tensor)].push_back(membership.tensor);
  }
  for (std::vector<TensorId>& members : groups) {
    if (members.size() > 1) UniteGroup(graph, std::move(members), program.tables());
  }
  return absl::OkStatus();
}

}  // namespace shardc::propagate
