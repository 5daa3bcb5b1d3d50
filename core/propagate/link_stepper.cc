#include "core/propagate/link_stepper.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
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

std::vector<State> LinkStepper::Compute(const Link& link, Direction parallel, Direction other) {
  if (link.FollowsRule() && rules_.rule(link.op) == nullptr) return {};
  const StepOptions options{parallel, other, IsElementwise(link)};
  const std::optional<int> mesh = CommonMesh(graph_, link, tables_);
  if (!mesh.has_value()) return {};
  const auto count = static_cast<size_t>(link.endpoints.size());
  before_.resize(std::max(before_.size(), count));
  after_.resize(before_.size());
  const absl::Span<Annotation> before = absl::MakeSpan(before_).first(count);
  const absl::Span<Annotation> after = absl::MakeSpan(after_).first(count);
  const Annotation unknown;
  for (int32_t i = 0; i < link.endpoints.size(); ++i) {
    const TensorId tensor = graph_.tensor(link, i);
    const State state = graph_.state(tensor);
    Annotation& known = before[i] = state.valid() ? tables_[state] : unknown;
    known.dims.resize(tables_[graph_.tensors[tensor].type].rank(), {.open = true});
    known.mesh = *mesh;
  }
  std::optional<Annotation> unviewed_result;
  if (link.frame.valid())
    unviewed_result = std::exchange(before.back(), Viewed(link, before.back(), tables_));

  std::ranges::copy(before, after.begin());
  if (link.FollowsRule()) {
    Step(*rules_.rule(link.op), options, after);
  } else {
    const Type& type = tables_[graph_.tensors[graph_.tensor(link, 0)].type];
    Step(IdentityRule(type.dims, link.operand_count), options, after);
  }
  if (after == before) return {};

  std::vector<State> changes(count);
  for (size_t i = 0; i < count; ++i) {
    if (after[i] == before[i]) continue;
    changes[i] = unviewed_result.has_value() && i + 1 == count
                     ? tables_.Intern(Unviewed(link, *unviewed_result, after[i], tables_))
                     : tables_.Intern(after[i]);
  }
  return changes;
}

}  // namespace shardc::propagate
