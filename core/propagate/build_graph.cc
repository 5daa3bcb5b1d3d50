#include "core/propagate/build_graph.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/base/status_macros.h"
#include "core/ops/table.h"
#include "core/propagate/state.h"

namespace shardc::propagate {
namespace {

bool IsElementwise(const OpView& op) {
  if (op.kind() == OpKind::kBitcastConvert) {
    return op.operand_type(0).rank() == op.result_type().rank();
  }
  return Has(op, Trait::kElementwise);
}

// XLA turns such a broadcast, JAX's x[:, None], into a reshape before Shardy sees it.
bool OnlyAddsUnitDims(const OpView& broadcast) {
  const Type& from = broadcast.operand_type(0);
  const Type& to = broadcast.result_type();
  return from.rank() < to.rank() && to.IsStatic() && from.ElementCount() == to.ElementCount();
}

LinkKind KindOf(const OpView& op) {
  const LinkKind kind = Info(op).link;
  if (kind == LinkKind::kBroadcast && OnlyAddsUnitDims(op)) return LinkKind::kRearrangement;
  return kind == LinkKind::kGeneral && IsElementwise(op) ? LinkKind::kElementwise : kind;
}

// Whether its result counts as a constant if all its operands do.
bool KeepsConstants(const OpView& op) {
  return Has(op, Trait::kKeepsConstants) || IsElementwise(op);
}

bool IsRemovable(const OpView& op) {
  if (HasEffects(op)) return false;
  return op.kind() == OpKind::kCustomCall ||
         (op.kind() != OpKind::kShardingConstraint && op.result_count() > 0);
}

// How the users of a value relate to each other.
enum class Sharing : uint8_t {
  kShared,
  kGrouped,   // Shared whatever computes it, because a sharding group names it.
  kPrivate,   // Each user has a copy.
  kConstant,  // Each user has a copy, and so may the users of what is computed from it.
};

class GraphBuilder {
 public:
  GraphBuilder(const Program& program, Context& context)
      : program_(program),
        tables_(program.tables()),
        context_(context),
        sharing_(program.value_ids().size(), Sharing::kShared) {}

  absl::StatusOr<PropagationGraph> Build() && {
    AddValues();
    RETURN_IF_ERROR(AddRegion(program_.main()));
    AddResults();
    for (const TensorId tensor : graph_.tensors.ids()) {
      if (graph_.tensors[tensor].via_edge && graph_.tensors[tensor].definition.valid()) {
        graph_.ReverseUses(tensor);
      }
    }
    return std::move(graph_);
  }

 private:
  State InitialState(AnnotationId annotation, TypeId type) {
    if (!annotation.valid()) return {};
    const Annotation& written = tables_[annotation];
    const int rank = tables_[type].rank();
    // Only an annotation on a maximal mesh fits values of several ranks.
    if (std::ssize(written.dims) != rank) return tables_.Intern(Canonical(written, rank));
    canonical_.resize(std::max(canonical_.size(), annotation.index() + 1));
    State& state = canonical_[annotation];
    if (!state.valid()) state = tables_.Intern(Canonical(written, rank));
    return state;
  }

  void AddValues() {
    graph_.tensors.reserve(program_.value_ids().size() + program_.use_count() / 4);
    graph_.links.reserve(program_.op_ids().size());
    graph_.endpoints.reserve(program_.value_ids().size() + program_.use_count());
    for (const ValueId id : program_.value_ids()) {
      const Value& value = program_.value(id);
      graph_.AddTensor(value.type, id, InitialState(value.annotation, value.type));
    }
    for (const OpId id : program_.op_ids()) {
      const OpView op = program_.op(id);
      if (op.kind() == OpKind::kShardingGroup) sharing_[op.operand(0)] = Sharing::kGrouped;
    }
  }

  // The tensor that stands for `value` in one more use.
  TensorId Use(ValueId value) {
    const Tensor& tensor = graph_.tensors[PropagationGraph::Of(value)];
    const bool copied = sharing_[value] >= Sharing::kPrivate && tables_[tensor.type].rank() > 0;
    if (copied && std::exchange(taken_[value], 1) != 0) {
      return graph_.AddTensor(tensor.type, value, tensor.state);
    }
    return PropagationGraph::Of(value);
  }

  // Recurses as deep as regions nest, which readers bound.
  absl::Status AddRegion(const Region& region) {
    for (const ValueId argument : region.arguments) {
      Tensor& tensor = graph_.tensors[PropagationGraph::Of(argument)];
      if (!tensor.definition.valid()) tensor.position = graph_.NextGap();
    }
    for (const OpId id : region.ops) {
      RETURN_IF_ERROR(context_.Poll());
      RETURN_IF_ERROR(AddOp(program_.op(id)));
    }
    return absl::OkStatus();
  }

  absl::Status AddOp(const OpView& op) {
    switch (op.kind()) {
      case OpKind::kWhile:
        return AddWhile(op);
      case OpKind::kCase:
        return AddCase(op);
      case OpKind::kManualComputation:
        return AddManual(op);
      case OpKind::kOptimizationBarrier:
        for (int i = 0; i < op.result_count(); ++i) AddEdge(op, {Use(op.operand(i))}, op.result(i));
        return absl::OkStatus();
      default:
        AddPlainOp(op);
        return absl::OkStatus();
    }
  }

  Sharing SharingOfResult(const OpView& op) const {
    if (op.result_count() != 1 || sharing_[op.result()] == Sharing::kGrouped) {
      return Sharing::kShared;
    }
    if (KeepsConstants(op) && std::ranges::all_of(op.operands(), [&](ValueId operand) {
          return sharing_[operand] == Sharing::kConstant;
        })) {
      // An annotation must reach the ops that use the constant, so those need their links.
      const bool annotated =
          program_.value(op.result()).annotation.valid() && op.result_type().rank() > 0;
      return annotated ? Sharing::kPrivate : Sharing::kConstant;
    }
    const bool spreads_scalar =
        op.kind() == OpKind::kBroadcastInDim && op.operand_type(0).rank() == 0;
    return spreads_scalar ? Sharing::kPrivate : Sharing::kShared;
  }

  void AddPlainOp(const OpView& op) {
    if (const Sharing sharing = SharingOfResult(op); sharing != Sharing::kShared) {
      sharing_[op.result()] = sharing;
      // A link that passes nothing on counts as a use, so the op that computes the scalar is not
      // dead.
      if (op.operand_count() == 1 && sharing_[op.operand(0)] != Sharing::kConstant) {
        graph_.AddLink({.op = op.id()}, {Use(op.operand(0))}, {});
      }
      return;
    }
    operands_.clear();
    results_.clear();
    for (const ValueId operand : op.operands()) operands_.push_back(Use(operand));
    for (const ValueId result : op.results()) results_.push_back(PropagationGraph::Of(result));
    graph_.AddLink({.kind = KindOf(op), .removable = IsRemovable(op), .op = op.id()}, operands_,
                   results_);
  }

  void AddEdge(const OpView& op, absl::Span<const TensorId> sources, ValueId target,
               LinkKind kind = LinkKind::kEdge, State frame = {}) {
    graph_.AddLink({.kind = kind, .op = op.id(), .frame = frame}, sources,
                   {PropagationGraph::Of(target)});
    graph_.tensors[PropagationGraph::Of(target)].via_edge = true;
  }

  absl::Status AddWhile(const OpView& op) {
    const Region& condition = op.region(0);
    const Region& body = op.region(1);
    RETURN_IF_ERROR(AddRegion(condition));
    graph_.AddLink({.op = op.id()}, {Use(condition.results[0])}, {});
    RETURN_IF_ERROR(AddRegion(body));
    for (int i = 0; i < op.result_count(); ++i) {
      AddEdge(op, {Use(op.operand(i)), Use(body.results[i])}, op.result(i));
      const TensorId tested = PropagationGraph::Of(condition.arguments[i]);
      const TensorId carried = PropagationGraph::Of(body.arguments[i]);
      graph_.tensors[tested].via_edge = graph_.tensors[carried].via_edge = true;
      graph_.state(tested) = graph_.state(PropagationGraph::Of(op.result(i)));
      graph_.Unite({tested, carried, PropagationGraph::Of(op.result(i))});
    }
    return absl::OkStatus();
  }

  absl::Status AddCase(const OpView& op) {
    graph_.AddLink({.op = op.id()}, {Use(op.operand(0))}, {});
    for (const RegionId branch : op.regions()) RETURN_IF_ERROR(AddRegion(program_.region(branch)));
    for (int i = 0; i < op.result_count(); ++i) {
      operands_.clear();
      for (const RegionId branch : op.regions()) {
        operands_.push_back(Use(program_.region(branch).results[i]));
      }
      AddEdge(op, operands_, op.result(i));
    }
    return absl::OkStatus();
  }

  // Links a value at the border of a manual region, which holds an in or an out sharding.
  void AddManualEdge(const OpView& op, LinkKind kind, ValueId source, ValueId target) {
    const TensorId from = Use(source);
    State& state = graph_.state(PropagationGraph::Of(target));
    const Annotation whole =
        state.valid() ? tables_[state] : Canonical({}, program_.type(target).rank());
    const Annotation frame = FrameOf(whole, ManualAxes(op));
    const Annotation tile = TileOf(whole, frame);
    state = tables_.Intern(kind == LinkKind::kEnterManual ? tile : WholeOf(tile, frame));
    AddEdge(op, {from}, target, kind, tables_.Intern(frame));
  }

  absl::Status AddManual(const OpView& op) {
    const Region& body = op.region();
    for (int i = 0; i < op.operand_count(); ++i) {
      AddManualEdge(op, LinkKind::kEnterManual, op.operand(i), body.arguments[i]);
    }
    RETURN_IF_ERROR(AddRegion(body));
    for (int i = 0; i < op.result_count(); ++i) {
      AddManualEdge(op, LinkKind::kLeaveManual, body.results[i], op.result(i));
    }
    return absl::OkStatus();
  }

  void AddResults() {
    const std::vector<ValueId>& returned = program_.main().results;
    for (size_t i = 0; i < returned.size(); ++i) {
      const TypeId type = program_.value(returned[i]).type;
      const State state = InitialState(program_.interface().results[i].annotation, type);
      graph_.AddLink({.kind = LinkKind::kResult}, {Use(returned[i])},
                     {graph_.AddTensor(type, ValueId(), state)});
    }
  }

  const Program& program_;
  Tables& tables_;
  Context& context_;
  PropagationGraph graph_;
  IdVector<ValueId, Sharing> sharing_;
  IdVector<ValueId, char> taken_{program_.value_ids().size()};  // Whether a user has the original.
  IdVector<AnnotationId, State> canonical_;
  std::vector<TensorId> operands_;
  std::vector<TensorId> results_;
};

}  // namespace

absl::StatusOr<PropagationGraph> BuildGraph(const Program& program, Context& context) {
  return GraphBuilder(program, context).Build();
}

}  // namespace shardc::propagate
