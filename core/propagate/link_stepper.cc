#include "core/propagate/link_stepper.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/propagate/state.h"

namespace shardc::propagate {
namespace {

bool IsElementwise(const Link& link) {
  return link.kind == LinkKind::kElementwise || link.kind == LinkKind::kConstraint ||
         link.kind == LinkKind::kBarrier;
}

// The mesh of all states that have one, unless they differ or it is a single device. A mesh
// without axes or devices is a placeholder for any.
std::optional<int> CommonMesh(const PropagationGraph& graph, const Link& link,
                              const Tables& tables) {
  std::optional<int> common;
  for (const EndpointId endpoint : link.endpoints) {
    const State state = graph.state(graph.endpoints[endpoint].tensor);
    if (!state.valid() || tables.meshes().empty()) continue;
    const int index = tables[state].mesh;
    const Mesh& mesh = tables.meshes()[index];
    if (mesh.maximal()) return std::nullopt;
    if (mesh.axes.empty()) continue;
    if (common.value_or(index) != index) return std::nullopt;
    common = index;
  }
  return common;
}

// On a link into or out of a manual region, adds the manual axes to the result's state or takes
// them away, so that it can be compared with the operand's.
Annotation Viewed(const Link& link, const Annotation& result, const Tables& tables) {
  if (link.kind == LinkKind::kEnterManual) return WholeOf(result, tables[link.frame]);
  if (link.kind == LinkKind::kLeaveManual) return TileOf(result, tables[link.frame]);
  return result;
}

// The state of a manual edge's result, once its view has become `view`.
Annotation Unviewed(const Link& link, Annotation result, const Annotation& view,
                    const Tables& tables) {
  const Annotation& frame = tables[link.frame];
  const Annotation grown =
      link.kind == LinkKind::kEnterManual ? TileOf(view, frame) : WholeOf(view, frame);
  result.mesh = view.mesh;
  for (size_t d = 0; d < result.dims.size(); ++d) {
    if (result.dims[d].open) result.dims[d].axes = grown.dims[d].axes;
  }
  return result;
}

}  // namespace

std::vector<State> LinkStepper::Compute(const Link& link, Direction parallel,
                                        Direction other) const {
  if (link.FollowsRule() && rules_.rule(link.op) == nullptr) return {};
  const StepOptions options{parallel, other, IsElementwise(link)};
  const std::optional<int> mesh = CommonMesh(graph_, link, tables_);
  if (!mesh.has_value()) return {};
  std::vector<Annotation> before;
  before.reserve(link.endpoints.size());
  for (const EndpointId endpoint : link.endpoints) {
    const TensorId tensor = graph_.endpoints[endpoint].tensor;
    const State state = graph_.state(tensor);
    Annotation& known = before.emplace_back(state.valid() ? tables_[state] : Annotation());
    known.dims.resize(tables_[graph_.tensors[tensor].type].rank(), {.open = true});
    known.mesh = *mesh;
  }
  const Annotation result = before.back();
  before.back() = Viewed(link, result, tables_);

  std::vector<Annotation> after = before;
  if (link.FollowsRule()) {
    Step(*rules_.rule(link.op), options, absl::MakeSpan(after));
  } else {
    const Type& type = tables_[graph_.tensors[graph_.tensor(link, 0)].type];
    Step(IdentityRule(type.dims, link.operand_count), options, absl::MakeSpan(after));
  }
  if (after == before) return {};

  std::vector<State> changes(after.size());
  for (size_t i = 0; i < after.size(); ++i) {
    if (after[i] == before[i]) continue;
    const bool viewed = link.frame.valid() && i + 1 == after.size();
    changes[i] = tables_.Intern(viewed ? Unviewed(link, result, after[i], tables_) : after[i]);
  }
  return changes;
}

}  // namespace shardc::propagate
