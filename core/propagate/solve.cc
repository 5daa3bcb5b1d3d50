#include "core/propagate/solve.h"

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/status_macros.h"
#include "core/ir/attribute_keys.h"
#include "core/propagate/link_set.h"
#include "core/propagate/link_stepper.h"
#include "core/propagate/state.h"
#include "core/propagate/step.h"

namespace shardc::propagate {
namespace {

// Each phase allows what the one before did, and what its name says.
enum class Phase : uint8_t {
  kSoleUsers,          // Ops that keep every element, if nothing else uses their operands.
  kPassThrough,        // All such ops.
  kParallelFactors,    // The parallel factors of all ops, but a broadcast only backward.
  kAllFactors,         // The other factors.
  kForwardBroadcasts,  // Everything.
};
constexpr Phase kPhases[] = {Phase::kSoleUsers, Phase::kPassThrough, Phase::kParallelFactors,
                             Phase::kAllFactors, Phase::kForwardBroadcasts};

// A link with more endpoints waits until the others are done. Otherwise it could be visited once
// for each of its operands, which is quadratic.
constexpr int32_t kWideLink = 256;

Direction BarrierDirection(const OpView& op) {
  const std::string_view allowed = op.attributes().Text(attr::kAllowedDirection);
  if (allowed == "FORWARD") return Direction::kForward;
  if (allowed == "BACKWARD") return Direction::kBackward;
  return allowed == "BOTH" ? Direction::kBoth : Direction::kNone;
}

// A dimension of a tensor's annotation that takes effect late.
struct Deferred {
  int64_t priority = 0;
  TensorId tensor;
  State original;

  friend auto operator<=>(const Deferred&, const Deferred&) = default;
};

class Solver {
 public:
  Solver(const Program& program, const RuleSet& rules, PropagationGraph& graph, Journal* journal,
         Context& context)
      : program_(program),
        tables_(program.tables()),
        graph_(graph),
        journal_(journal),
        context_(context),
        stepper_(program.tables(), rules, graph),
        first_result_(graph.links.size() - static_cast<int32_t>(program.main().results.size())),
        unsettled_(graph.links.size()),
        queued_(graph.links.size()),
        dead_(graph.links.size()) {}

  absl::Status Run() {
    const std::vector<Deferred> deferred = HidePriorities();
    RETURN_IF_ERROR(RunPhases());
    for (auto next = deferred.begin(); next != deferred.end();) {
      const int64_t priority = next->priority;
      cursor_ = LinkId();
      for (; next != deferred.end() && next->priority == priority; ++next) Show(*next);
      RETURN_IF_ERROR(RunPhases());
    }
    FillInDeadValues();
    return absl::OkStatus();
  }

 private:
  std::vector<Deferred> HidePriorities() {
    std::vector<Deferred> deferred;
    for (const TensorId id : graph_.tensors.ids()) {
      Tensor& tensor = graph_.tensors[id];
      if (tensor.owner != id || !tensor.state.valid()) continue;
      const Annotation& original = tables_[tensor.state];
      const auto count = deferred.size();
      for (const DimAnnotation& dim : original.dims) {
        if (dim.priority.has_value()) deferred.push_back({*dim.priority, id, tensor.state});
      }
      if (deferred.size() > count) tensor.state = tables_.Intern(WithPrioritiesHidden(original));
    }
    std::ranges::sort(deferred);
    return deferred;
  }

  void Show(const Deferred& deferred) {
    const Annotation shown = WithPriorityShown(tables_[graph_.state(deferred.tensor)],
                                               tables_[deferred.original], deferred.priority);
    Set(deferred.tensor, tables_.Intern(shown), LinkId());
  }

  absl::Status RunPhases() {
    for (const Phase phase : kPhases) {
      phase_ = phase;
      RETURN_IF_ERROR(VisitResults());
      for (cursor_ = unsettled_.After(LinkId()); cursor_ < first_result_;
           cursor_ = unsettled_.After(cursor_)) {
        RETURN_IF_ERROR(Visit(cursor_));
        if (!stack_.empty()) RETURN_IF_ERROR(Drain(stack_));
      }
      cursor_ = LinkId(first_result_.index() - 1);
      RETURN_IF_ERROR(Drain(wide_));
      RETURN_IF_ERROR(VisitResults());
    }
    return absl::OkStatus();
  }

  // Visits the links to main's results. Links that this wakes are visited in the next phase.
  absl::Status VisitResults() {
    cursor_ = LinkId();
    for (LinkId id = unsettled_.After(LinkId(first_result_.index() - 1)); id != unsettled_.end();
         id = unsettled_.After(id)) {
      RETURN_IF_ERROR(Visit(id));
    }
    return absl::OkStatus();
  }

  // Terminates: a link is queued only when a state grows or a link dies, and a state can only grow
  // until it uses the whole mesh.
  absl::Status Drain(std::vector<LinkId>& queue) {
    while (!stack_.empty() || !queue.empty()) {
      std::vector<LinkId>& source = stack_.empty() ? queue : stack_;
      const LinkId id = source.back();
      source.pop_back();
      queued_[id] = 0;
      RETURN_IF_ERROR(Visit(id));
    }
    return absl::OkStatus();
  }

  void Wake(LinkId id) {
    if (dead_[id] != 0) return;
    unsettled_.Insert(id);
    if (id > cursor_ || std::exchange(queued_[id], 1) != 0) return;
    (graph_.links[id].endpoints.size() > kWideLink ? wide_ : stack_).push_back(id);
  }

  // Wakes all links around the tensor but `cause`.
  void Set(TensorId tensor, State state, LinkId cause) {
    graph_.state(tensor) = state;
    for (TensorId id = graph_.tensors[tensor].owner; id.valid();
         id = graph_.tensors[id].next_member) {
      const Tensor& member = graph_.tensors[id];
      if (member.definition.valid() && member.definition != cause) Wake(member.definition);
      for (EndpointId use = member.first_use; use.valid(); use = graph_.endpoints[use].next_use) {
        if (graph_.endpoints[use].link != cause) Wake(graph_.endpoints[use].link);
      }
    }
  }

  absl::Status Visit(LinkId id) {
    const Link& link = graph_.links[id];
    if (IsUnused(link)) {
      Remove(id);
      return absl::OkStatus();
    }
    const auto [parallel, other] = Directions(link);
    const absl::Span<const State> changes = parallel == Direction::kNone
                                                ? absl::Span<const State>()
                                                : stepper_.Changes(link, parallel, other);
    const bool unrestricted = phase_ == Phase::kForwardBroadcasts ||
                              link.kind == LinkKind::kInert ||
                              (parallel == Direction::kBoth && other == Direction::kBoth);
    if (changes.empty() && unrestricted) unsettled_.Erase(id);
    if (journal_ != nullptr) journal_->RecordStep(id, changes);
    for (int32_t i = 0; i < std::ssize(changes); ++i) {
      const TensorId tensor = graph_.tensor(link, i);
      if (changes[i].valid() && changes[i] != graph_.state(tensor)) Set(tensor, changes[i], id);
    }
    return context_.Poll(1 + link.endpoints.size() / 8);
  }

  // Along parallel factors, and along the others.
  std::pair<Direction, Direction> Directions(const Link& link) const {
    const auto along_all = [](Direction direction) { return std::pair(direction, direction); };
    const auto from = [&](Phase first, Direction before) {
      return phase_ >= first ? Direction::kBoth : before;
    };
    const auto by_factor = [&](Direction before) {
      return std::pair(from(Phase::kParallelFactors, before), from(Phase::kAllFactors, before));
    };
    switch (link.kind) {
      case LinkKind::kElementwise:
      case LinkKind::kRearrangement:
      case LinkKind::kConstraint:
        return along_all(PassesThrough(link) ? Direction::kBoth : Direction::kNone);
      case LinkKind::kDynamicSlicing:
        return by_factor(PassesThrough(link) ? Direction::kForward : Direction::kNone);
      case LinkKind::kBroadcast:
        if (phase_ < Phase::kParallelFactors) return along_all(Direction::kNone);
        return along_all(from(Phase::kForwardBroadcasts, Direction::kBackward));
      case LinkKind::kGeneral:
        return by_factor(Direction::kNone);
      case LinkKind::kBarrier:
        return along_all(BarrierDirection(program_.op(link.op)));
      case LinkKind::kInert:
        return along_all(Direction::kNone);
      default:
        return along_all(Direction::kBoth);
    }
  }

  bool PassesThrough(const Link& link) const {
    if (phase_ > Phase::kSoleUsers) return true;
    for (int32_t i = 0; i < link.operand_count; ++i) {
      const Tensor& operand = graph_.tensors[graph_.tensor(link, i)];
      if (operand.use_count > 1 && !operand.scalar) return false;
    }
    return true;
  }

  bool IsUnused(const Link& link) const {
    if (!link.removable) return false;
    for (int32_t i = link.operand_count; i < link.endpoints.size(); ++i) {
      if (graph_.tensors[graph_.tensor(link, i)].use_count > 0) return false;
    }
    return true;
  }

  void Remove(LinkId id) {
    dead_[id] = 1;
    unsettled_.Erase(id);
    const Link& link = graph_.links[id];
    for (int32_t i = 0; i < link.operand_count; ++i) {
      Tensor& operand = graph_.tensors[graph_.tensor(link, i)];
      if (--operand.use_count <= 1 && operand.definition.valid()) Wake(operand.definition);
    }
  }

  // Dead ops take no part in propagation. Their results then follow their operands, which is
  // cheapest if such an op does run.
  void FillInDeadValues() {
    for (const LinkId id : graph_.links.ids()) {
      if (dead_[id] == 0 || graph_.links[id].kind == LinkKind::kInert) continue;
      const Link& link = graph_.links[id];
      const auto changes = stepper_.Changes(link, Direction::kForward, Direction::kForward);
      if (journal_ != nullptr) journal_->RecordStep(id, changes);
      for (int32_t i = 0; i < std::ssize(changes); ++i) {
        if (changes[i].valid()) graph_.state(graph_.tensor(link, i)) = changes[i];
      }
    }
  }

  const Program& program_;
  Tables& tables_;
  PropagationGraph& graph_;
  Journal* journal_;
  Context& context_;
  LinkStepper stepper_;
  const LinkId first_result_;

  Phase phase_ = Phase::kSoleUsers;
  // A phase sweeps the links in order. Those up to the cursor that wake are visited at once, the
  // latest first; the sweep will reach the others.
  LinkId cursor_;
  std::vector<LinkId> stack_;
  std::vector<LinkId> wide_;
  LinkSet unsettled_;  // The links that may still change a state in some phase.
  IdVector<LinkId, char> queued_;
  IdVector<LinkId, char> dead_;
};

}  // namespace

absl::Status Solve(const Program& program, const RuleSet& rules, PropagationGraph& graph,
                   Journal* journal, Context& context) {
  return Solver(program, rules, graph, journal, context).Run();
}

}  // namespace shardc::propagate
