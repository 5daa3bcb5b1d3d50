#include "core/propagate/build_graph.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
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

bool IsRemovable(const OpView& op) {
  if (HasEffects(op)) return false;
  return op.kind() == OpKind::kCustomCall ||
         (op.kind() != OpKind::kShardingConstraint && op.result_count() > 0);
}

// What ops of one signature have in common.
struct OpTraits {
  explicit OpTraits(const OpView& op)
      : kind(KindOf(op)),
        removable(IsRemovable(op)),
        keeps_constants(Has(op, Trait::kKeepsConstants) || IsElementwise(op)),
        spreads_scalar(op.kind() == OpKind::kBroadcastInDim && op.operand_type(0).rank() == 0) {}

  LinkKind kind;
  bool removable;
  bool keeps_constants;  // Whether its result counts as a constant if all its operands do.
  bool spreads_scalar;
};

// How the users of a value relate to each other.
enum class Sharing : uint8_t {
  kShared,
  kGrouped,   // Shared whatever computes it, because a sharding group names it.
  kPrivate,   // Each user has a copy.
  kConstant,  // Each user has a copy, and so may the users of what is computed from it.
};

class GraphBuilder {
 public:
  GraphBuilder(const Program& program, const RuleSet& rules, Context& context)
      : program_(program),
        tables_(program.tables()),
        rules_(rules),
        context_(context),
        traits_(rules.signature_count()),
        sharing_(program.value_ids().size(), Sharing::kShared) {}

  absl::StatusOr<PropagationGraph> Build() && {
    AddValues();
    RETURN_IF_ERROR(AddRegion(program_.main()));
    AddResults();
    for (const TensorId tensor : edge_targets_) graph_.ReverseUses(tensor);
    return std::move(graph_);
  }

 private:
  State InitialState(AnnotationId annotation, TypeId type) {
    return annotation.valid() ? StateOfWritten(annotation, type) : State();
  }
  State StateOfWritten(AnnotationId annotation, TypeId type) {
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
    // Lanes and results have links too, and no more of them than there are values.
    graph_.links.reserve(program_.op_ids().size() + program_.value_ids().size());
    graph_.endpoints.reserve(2 * program_.value_ids().size() + program_.use_count());
    for (const ValueId id : program_.value_ids()) {
      const Value& value = program_.value(id);
      graph_.tensors.Add({.type = value.type,
                          .owner = PropagationGraph::Of(id),
                          .state = InitialState(value.annotation, value.type),
                          .scalar = tables_[value.type].rank() == 0});
    }
    for (const OpId id : program_.op_ids()) {
      const OpView op = program_.op(id);
      if (op.kind() == OpKind::kShardingGroup) sharing_[op.operand(0)] = Sharing::kGrouped;
    }
  }

  // The tensor that stands for `value` in one more use.
  TensorId Use(ValueId value) {
    const TensorId own = PropagationGraph::Of(value);
    const bool copied = sharing_[value] >= Sharing::kPrivate && !graph_.tensors[own].scalar &&
                        std::exchange(taken_[value], 1) != 0;
    return copied ? graph_.AddCopy(own, graph_.tensors[own].state) : own;
  }

  // Recurses as deep as regions nest, which readers bound.
  absl::Status AddRegion(const Region& region) {
    for (const ValueId argument : region.parent.valid() ? region.arguments : ValueSpan())
      graph_.BeginsHere(PropagationGraph::Of(argument));
    for (const OpId id : region.ops) {
      RETURN_IF_ERROR(context_.Poll());
      const OpView op = program_.op(id);
      switch (op.kind()) {
        case OpKind::kWhile:
          RETURN_IF_ERROR(AddWhile(op));
          break;
        case OpKind::kCase:
          RETURN_IF_ERROR(AddCase(op));
          break;
        case OpKind::kManualComputation:
          RETURN_IF_ERROR(AddManual(op));
          break;
        case OpKind::kOptimizationBarrier:
          AddBarrier(op);
          break;
        default:
          AddPlainOp(op);
      }
    }
    return absl::OkStatus();
  }

  Sharing SharingOfResult(const OpView& op, OpTraits traits) const {
    if (op.result_count() != 1 || sharing_[op.result()] == Sharing::kGrouped) {
      return Sharing::kShared;
    }
    if (traits.keeps_constants && std::ranges::all_of(op.operands(), [&](ValueId operand) {
          return sharing_[operand] == Sharing::kConstant;
        })) {
      // An annotation must reach the ops that use the constant, so those need their links.
      const bool annotated =
          program_.value(op.result()).annotation.valid() && op.result_type().rank() > 0;
      return annotated ? Sharing::kPrivate : Sharing::kConstant;
    }
    return traits.spreads_scalar ? Sharing::kPrivate : Sharing::kShared;
  }

  void AddPlainOp(const OpView& op) {
    std::optional<OpTraits>& traits = traits_[rules_.signature(op.id())];
    if (!traits.has_value()) traits.emplace(op);
    if (const Sharing sharing = SharingOfResult(op, *traits); sharing != Sharing::kShared) {
      sharing_[op.result()] = sharing;
      // A link that passes nothing on counts as a use, so the op that computes the scalar is not
      // dead.
      if (op.operand_count() == 1 && sharing_[op.operand(0)] != Sharing::kConstant) {
        graph_.AddLink({.op = op.id()}, {Use(op.operand(0))});
      }
      return;
    }
    graph_.BeginLink({.kind = traits->kind, .removable = traits->removable, .op = op.id()});
    for (const ValueId operand : op.operands()) graph_.AddOperand(Use(operand));
    graph_.EndLink({PropagationGraph::Of(op.results()[0]), op.result_count()});
  }

  void AddEdge(const OpView& op, absl::Span<const TensorId> sources, ValueId target,
               LinkKind kind = LinkKind::kEdge, State frame = {}) {
    const TensorId tensor = edge_targets_.emplace_back(PropagationGraph::Of(target));
    graph_.AddLink({.kind = kind, .op = op.id(), .frame = frame}, sources, tensor);
    graph_.tensors[tensor].via_edge = true;
  }

  void AddBarrier(const OpView& op) {
    for (int i = 0; i < op.result_count(); ++i) AddEdge(op, {Use(op.operand(i))}, op.result(i));
  }

  absl::Status AddWhile(const OpView& op) {
    const Region& condition = op.region(0);
    const Region& body = op.region(1);
    RETURN_IF_ERROR(AddRegion(condition));
    graph_.AddLink({.op = op.id()}, {Use(condition.results[0])});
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
    graph_.AddLink({.op = op.id()}, {Use(op.operand(0))});
    for (const RegionId branch : op.regions()) RETURN_IF_ERROR(AddRegion(program_.region(branch)));
    for (int i = 0; i < op.result_count(); ++i) {
      std::vector<TensorId> sources;
      for (const RegionId branch : op.regions())
        sources.push_back(Use(program_.region(branch).results[i]));
      AddEdge(op, sources, op.result(i));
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
      const TensorId source = Use(returned[i]);
      graph_.AddLink({.kind = LinkKind::kResult}, {source}, graph_.AddResult(source, state));
    }
  }

  const Program& program_;
  Tables& tables_;
  const RuleSet& rules_;
  Context& context_;
  IdVector<SignatureId, std::optional<OpTraits>> traits_;
  PropagationGraph graph_;
  IdVector<ValueId, Sharing> sharing_;
  IdVector<ValueId, char> taken_{program_.value_ids().size()};  // Whether a user has the original.
  IdVector<AnnotationId, State> canonical_;
  std::vector<TensorId> edge_targets_;
};

}  // namespace

absl::StatusOr<PropagationGraph> BuildGraph(const Program& program, const RuleSet& rules,
                                            Context& context) {
  return GraphBuilder(program, rules, context).Build();
}

}  // namespace shardc::propagate
