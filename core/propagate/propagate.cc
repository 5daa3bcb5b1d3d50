#include "core/propagate/propagate.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/key_table.h"
#include "core/base/status_macros.h"
#include "core/ops/rule_set.h"
#include "core/propagate/build_graph.h"
#include "core/propagate/constraints.h"
#include "core/propagate/graph.h"
#include "core/propagate/journal.h"
#include "core/propagate/solve.h"

namespace shardc {
namespace propagate {
namespace {

// JAX can only name whole axes that divide an argument or a result. A closed dimension may keep
// its sub-axes, because the user named them.
AxisList Nameable(MeshSpan meshes, const DimAnnotation& dim, int64_t size) {
  AxisList axes = size == kDynamic ? dim.axes : DividingPrefix(dim.axes, size);
  const auto is_part = [&](AxisRef axis) {
    return axis != WholeAxis(meshes, axis.mesh, axis.axis);
  };
  if (dim.open) axes.erase(std::ranges::find_if(axes, is_part), axes.end());
  return axes;
}

// The tiles of a manual region lie end to end, so padding inside them has no place in the whole.
// What propagation added to an in or an out sharding therefore stays only as far as it divides.
void TrimManualBorders(const Program& program, PropagationGraph& graph) {
  Tables& tables = program.tables();
  for (const Link& link : graph.links) {
    if (!link.frame.valid()) continue;
    const TensorId border = graph.last_tensor(link);
    const Value& value = program.value(ValueId(border.index()));
    const std::vector<DimAnnotation>& written = tables[value.annotation].dims;
    Annotation state = tables[graph.state(border)];
    for (size_t d = 0; d < written.size(); ++d) {
      const int64_t size = tables[value.type].dims[d];
      if (size == kDynamic) continue;
      AxisList& axes = state.dims[d].axes;
      const AxisList asked = Within(written[d].axes, axes);
      const AxisList even = DividingPrefix(axes, size);
      axes = IsPrefix(asked, even) ? even : asked;
    }
    graph.state(border) = tables.Intern(state);
  }
}

// Turns the states of a solved graph into shardings.
class Collector {
 public:
  Collector(const Program& program, const PropagationGraph& graph)
      : program_(program), tables_(program.tables()), graph_(graph) {}

  Propagation Collect() {
    Propagation propagation;
    propagation.values.reserve(program_.value_ids().size());
    for (const ValueId value : program_.value_ids()) propagation.values.Add(OfValue(value));
    for (const ValueId argument : program_.main().arguments) {
      propagation.values[argument] =
          AtBoundary(PropagationGraph::Of(argument), program_.value(argument).annotation);
    }
    const size_t count = program_.main().results.size();
    for (size_t i = 0; i < count; ++i) {
      propagation.results.push_back(OfResult(graph_.links[LinkId(graph_.links.size() - count + i)],
                                             program_.interface().results[i].annotation));
    }
    return propagation;
  }

 private:
  const Type& TypeOf(TensorId tensor) const { return tables_[graph_.tensors[tensor].type]; }
  bool IsShardDialect() const { return program_.interface().dialect == Dialect::kShard; }
  bool IsUnreduced(AnnotationId annotation) const {
    return annotation.valid() && !tables_[annotation].unreduced.empty();
  }

  // A loop's annotations are on its results, and hold for its regions' arguments too.
  AnnotationId AnnotationOf(ValueId value) const {
    const OpId parent = program_.region(program_.value(value).region).parent;
    if (program_.value(value).op.valid() || !parent.valid() ||
        program_.op(parent).kind() != OpKind::kWhile) {
      return program_.value(value).annotation;
    }
    TensorId face = PropagationGraph::Of(value);
    while (!graph_.tensors[face].definition.valid()) face = graph_.tensors[face].next_member;
    return program_.value(ValueId(face.index())).annotation;
  }

  ShardingId OfValue(ValueId value) {
    const State state = graph_.state(PropagationGraph::Of(value));
    if (!state.valid()) return tables_.Replicated(program_.type(value).rank());
    if (state.index() < by_state_.size() && by_state_[state].valid()) return by_state_[state];
    const Sharding sharding = tables_[state].ToSharding(program_.type(value).rank());
    if (IsUnreduced(state))
      return tables_.Intern(IsUnreduced(AnnotationOf(value)) ? sharding : sharding.Reduced());
    by_state_.resize(std::max(by_state_.size(), state.index() + 1));
    return by_state_[state] = tables_.Intern(sharding.Reduced());
  }

  ShardingId AtBoundary(TensorId tensor, AnnotationId written) {
    const State state = graph_.state(tensor);
    const auto [number, is_new] =
        ports_.Insert({state.index(), graph_.tensors[tensor].type.index(), written.index()});
    if (is_new) by_port_.push_back(AsJaxGives(state, TypeOf(tensor), written));
    return by_port_[number];
  }

  ShardingId AsJaxGives(State state, const Type& type, AnnotationId written) {
    if (!state.valid()) return tables_.Replicated(type.rank());
    Annotation boundary = tables_[state];
    if (IsShardDialect()) return tables_.Intern(boundary.ToSharding(type.rank()));
    for (int d = 0; d < type.rank(); ++d) {
      DimAnnotation& dim = boundary.dims[d];
      if (written.valid() && !dim.open) continue;
      dim.axes = Nameable(program_.meshes(), dim, type.dims[d]);
    }
    if (!IsUnreduced(written)) boundary.unreduced.clear();
    return tables_.Intern(boundary.ToSharding(type.rank()));
  }

  ShardingId OfResult(const Link& link, AnnotationId written) {
    const TensorId result = graph_.last_tensor(link);
    if (written.valid()) return AtBoundary(result, written);
    // The shard dialect returns a value as it lies, pending reductions included.
    if (IsShardDialect()) return AtBoundary(graph_.tensor(link, 0), written);
    const Type& type = TypeOf(result);
    return type.ElementCount() == 0 ? tables_.Replicated(type.rank()) : AtBoundary(result, written);
  }

  const Program& program_;
  Tables& tables_;
  const PropagationGraph& graph_;
  IdVector<State, ShardingId> by_state_;  // Of those with no pending reduction.
  KeyTable ports_;
  std::vector<ShardingId> by_port_;
};

void WarnIfTrimmed(const Tables& tables, const Port& port, AnnotationId written, ShardingId given,
                   Context& context) {
  if (!written.valid()) return;
  for (size_t d = 0; d < tables[written].dims.size(); ++d) {
    if (tables[written].dims[d].axes == tables[given].dims()[d]) continue;
    const AxisList lost = Without(tables[written].dims[d].axes, tables[given].dims()[d]);
    if (GroupSize(lost) == 1) continue;
    context.Warn({.code = "OPEN_DIMENSION_TRIMMED",
                  .cause = absl::StrCat("open dimension ", d, " loses `",
                                        AxisNames(tables.meshes(), Joined(lost)),
                                        "`, because JAX takes only whole axes that divide it"),
                  .fix = "close the dimension to keep its axes",
                  .place = PlaceOf(port.location)});
  }
}

void WarnOfTrimmedPorts(const Program& program, const Propagation& propagation, Context& context) {
  const Program::Interface& ports = program.interface();
  for (size_t i = 0; i < ports.arguments.size(); ++i) {
    const ValueId argument = program.main().arguments[i];
    WarnIfTrimmed(program.tables(), ports.arguments[i], program.value(argument).annotation,
                  propagation.values[argument], context);
  }
  for (size_t i = 0; i < ports.results.size(); ++i) {
    WarnIfTrimmed(program.tables(), ports.results[i], ports.results[i].annotation,
                  propagation.results[i], context);
  }
}

}  // namespace

absl::StatusOr<Propagation> Run(const Program& program, const RuleSet& rules,
                                PropagationGraph& graph, Journal* journal, Context& context) {
  ASSIGN_OR_RETURN(graph, BuildGraph(program, rules, context));
  ApplyConstraints(program, graph);
  RETURN_IF_ERROR(ApplyShardingGroups(program, graph));
  graph.SortLinks();
  if (journal != nullptr) journal->RecordAnnotations();
  RETURN_IF_ERROR(Solve(program, rules, graph, journal, context));
  TrimManualBorders(program, graph);
  return Collector(program, graph).Collect();
}

}  // namespace propagate

absl::StatusOr<Propagation> Propagate(const Program& program, Context& context) {
  const RuleSet rules(program, RuleSet::Purpose::kPropagation);
  propagate::PropagationGraph graph;
  ASSIGN_OR_RETURN(Propagation propagation,
                   propagate::Run(program, rules, graph, nullptr, context));
  propagate::WarnOfTrimmedPorts(program, propagation, context);
  return propagation;
}

}  // namespace shardc
