#include "core/propagate/provenance.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/base/status_macros.h"
#include "core/propagate/journal.h"

namespace shardc {
namespace propagate {
namespace {

// Bounds on what one question looks at.
constexpr size_t kMostLinks = 32;
constexpr int32_t kMostEndpoints = 32;
constexpr size_t kMostDims = 256;

// A dimension of another tensor that shares a factor, across `link`, with dimension `own_dim` of
// the tensor that was asked about.
struct Neighbour {
  LinkId link;
  TensorId tensor;
  int32_t dim = 0;
  int32_t own_dim = 0;
  bool exact = false;  // Whether each is all of the other, and axes may pass between them.
};

int RankOf(const Journal& journal, TensorId tensor) {
  return journal.program().tables()[journal.graph().tensors[tensor].type].rank();
}

int64_t SizeOf(const Journal& journal, TensorId tensor) {
  return journal.program().tables()[journal.graph().tensors[tensor].type].ElementCount();
}

// In its final state.
DimAnnotation DimOf(const Journal& journal, TensorId tensor, int32_t dim) {
  const State state = journal.graph().state(tensor);
  return state.valid() ? journal.program().tables()[state].dims[dim] : DimAnnotation{.open = true};
}

std::vector<EndpointId> EndpointsOf(const PropagationGraph& graph, TensorId tensor) {
  std::vector<EndpointId> endpoints;
  for (TensorId id = graph.tensors[tensor].owner; id.valid() && endpoints.size() < kMostLinks;
       id = graph.tensors[id].next_member) {
    if (const LinkId definition = graph.tensors[id].definition; definition.valid()) {
      const Link& link = graph.links[definition];
      // The results of an op are consecutive tensors.
      const int32_t from_end = graph.last_tensor(link).index() - id.index();
      endpoints.push_back(link.endpoints[link.endpoints.size() - 1 - from_end]);
    }
    for (EndpointId use = graph.tensors[id].first_use; use.valid() && endpoints.size() < kMostLinks;
         use = graph.endpoints[use].next_use) {
      endpoints.push_back(use);
    }
  }
  return endpoints;
}

void AddNeighbours(const Journal& journal, LinkId id, int32_t own, int32_t other,
                   std::vector<Neighbour>& found) {
  const Link& link = journal.graph().links[id];
  const FactorRule* rule = journal.RuleOf(link);
  const TensorId tensor = journal.graph().tensor(link, other);
  for (int32_t d = 0; d < RankOf(journal, journal.graph().tensor(link, own)); ++d) {
    const DimFactors ours = journal.FactorsOf(link, own, d);
    for (int32_t e = 0; e < RankOf(journal, tensor); ++e) {
      const DimFactors theirs = journal.FactorsOf(link, other, e);
      if (absl::c_find_first_of(ours, theirs) == ours.end()) continue;
      const bool blocked = rule != nullptr && rule->factors[ours[0]].blocked;
      found.push_back({id, tensor, e, d, ours == theirs && !blocked});
    }
  }
}

std::vector<Neighbour> NeighboursOf(const Journal& journal, TensorId tensor) {
  const PropagationGraph& graph = journal.graph();
  std::vector<Neighbour> found;
  for (const EndpointId endpoint : EndpointsOf(graph, tensor)) {
    const LinkId id = graph.endpoints[endpoint].link;
    const Link& link = graph.links[id];
    if (journal.PassesNothing(link)) continue;
    const int32_t own = endpoint.index() - link.endpoints[0].index();
    for (int32_t other = std::max(0, link.endpoints.size() - kMostEndpoints);
         other < link.endpoints.size(); ++other) {
      if (other != own) AddNeighbours(journal, id, own, other, found);
    }
  }
  return found;
}

// Links of a lower rank propagate in earlier phases.
int PhaseRank(const Link& link) {
  if (link.kind == LinkKind::kBroadcast) return 2;
  return link.kind == LinkKind::kGeneral ? 1 : 0;
}

Victory VictoryOf(const Journal& journal, ArrivalId winner, ArrivalId loser,
                  const Neighbour& neighbour) {
  const Journal::Entry& won = journal[winner];
  const Journal::Entry& lost = journal[loser];
  if (!won.arrival.from.valid()) return Victory::kAnnotated;
  if (won.arrival.priority < lost.arrival.priority) return Victory::kPriority;
  if (lost.step >= won.step) return Victory::kEarlier;
  const Link& link = journal.graph().links[won.link];
  if (won.link != neighbour.link) {
    const bool sooner = PhaseRank(link) < PhaseRank(journal.graph().links[neighbour.link]);
    return sooner ? Victory::kEarlierPhase : Victory::kEarlier;
  }
  // Both were on offer in one step, which orders them as Step() says.
  if (SizeOf(journal, won.source) > SizeOf(journal, neighbour.tensor))
    return Victory::kLargerTensor;
  const int32_t source_dim = journal[won.arrival.from].arrival.dim;
  const bool wider = GroupSize(DimOf(journal, won.source, source_dim).axes) >
                     GroupSize(DimOf(journal, neighbour.tensor, neighbour.dim).axes);
  return wider && link.kind == LinkKind::kElementwise ? Victory::kMoreDevices
                                                      : Victory::kEarlierOperand;
}

// The axis of a neighbour that `tensor` could not take because it has the axis of `won`.
std::optional<AxisRef> DisplacedAxis(const Journal& journal, TensorId tensor, const Arrival& won,
                                     const Neighbour& neighbour) {
  const AxisList ours = DimOf(journal, tensor, neighbour.own_dim).axes;
  const AxisList theirs = DimOf(journal, neighbour.tensor, neighbour.dim).axes;
  const AxisList agreed = CommonPrefix(ours, theirs);
  const AxisList refused = Without(theirs, agreed);
  if (!neighbour.exact || refused.empty()) return std::nullopt;
  const bool in_the_way = neighbour.own_dim == won.dim ? Conflict(Without(ours, agreed), {won.axis})
                                                       : Conflict(refused[0], won.axis);
  return in_the_way ? std::optional(refused[0]) : std::nullopt;
}

ArrivalId FirstArrival(const Journal& journal, TensorId tensor, int32_t dim) {
  const AxisList axes = DimOf(journal, tensor, dim).axes;
  return axes.empty() ? ArrivalId() : journal.Find(tensor, dim, axes[0]);
}

// Why an open dimension of `tensor` took nothing from the neighbours that split it.
Obstacle WhyRefused(const Journal& journal, TensorId tensor, absl::Span<const Neighbour> split) {
  Obstacle obstacle{.kind = Obstacle::Kind::kBlocked,
                    .ref = journal.RefOf(tensor),
                    .offer = FirstArrival(journal, split[0].tensor, split[0].dim),
                    .op = journal.graph().links[split[0].link].op};
  const AxisRef axis = journal[obstacle.offer].arrival.axis;
  const State state = journal.graph().state(tensor);
  if (state.valid() && Conflict(journal.program().tables()[state].replicated, {axis}) &&
      journal.AnnotatorOf(tensor).valid()) {
    obstacle.kind = Obstacle::Kind::kKeptReplicated;
    obstacle.ref = journal.AnnotatorOf(tensor);
    return obstacle;
  }
  for (int32_t d = 0; d < RankOf(journal, tensor); ++d) {
    obstacle.other = journal.Find(tensor, d, axis);
    if (!obstacle.other.valid()) continue;
    obstacle.kind = Obstacle::Kind::kTaken;
    return obstacle;
  }
  for (const Neighbour& neighbour : split) {
    const ArrivalId other = FirstArrival(journal, neighbour.tensor, neighbour.dim);
    if (neighbour.link != split[0].link || Conflict(journal[other].arrival.axis, axis)) continue;
    obstacle.kind = Obstacle::Kind::kDisputed;
    obstacle.other = other;
  }
  return obstacle;
}

// Goes outwards from an open dimension without axes, over others like it.
Obstacle NearestObstacle(const Journal& journal, TensorId start, int32_t start_dim) {
  const PropagationGraph& graph = journal.graph();
  std::vector<std::pair<TensorId, int32_t>> queue = {{graph.tensors[start].owner, start_dim}};
  Obstacle fallback;
  for (size_t next = 0; next < queue.size(); ++next) {
    const auto [tensor, dim] = queue[next];
    std::vector<Neighbour> split;
    TensorRef closed;
    for (const Neighbour& neighbour : NeighboursOf(journal, tensor)) {
      if (neighbour.own_dim != dim) continue;
      const std::pair place(graph.tensors[neighbour.tensor].owner, neighbour.dim);
      if (FirstArrival(journal, neighbour.tensor, neighbour.dim).valid()) {
        split.push_back(neighbour);
      } else if (!DimOf(journal, neighbour.tensor, neighbour.dim).open) {
        if (!closed.valid()) closed = journal.AnnotatorOf(neighbour.tensor);
      } else if (queue.size() < kMostDims && !absl::c_linear_search(queue, place)) {
        queue.push_back(place);
      }
    }
    if (!split.empty()) return WhyRefused(journal, next == 0 ? start : tensor, split);
    if (closed.valid()) return {.kind = Obstacle::Kind::kClosed, .ref = closed};
    const LinkId definition = graph.tensors[tensor].definition;
    if (!fallback.op.valid() && definition.valid() &&
        journal.PassesNothing(graph.links[definition])) {
      fallback = {.kind = Obstacle::Kind::kBlocked,
                  .ref = journal.RefOf(tensor),
                  .op = graph.links[definition].op};
    }
  }
  return fallback;
}

}  // namespace
}  // namespace propagate

absl::StatusOr<Provenance> Provenance::Trace(const Program& program, Context& context) {
  auto journal = std::make_unique<propagate::Journal>(program);
  ASSIGN_OR_RETURN(
      Propagation propagation,
      propagate::Run(program, journal->rules(), journal->graph(), journal.get(), context));
  return Provenance(std::move(propagation), std::move(journal));
}

Provenance::Provenance(Propagation propagation, std::unique_ptr<propagate::Journal> journal)
    : propagation_(std::move(propagation)), journal_(std::move(journal)) {}
Provenance::Provenance(Provenance&&) noexcept = default;
Provenance::~Provenance() = default;

const Arrival& Provenance::operator[](ArrivalId id) const { return (*journal_)[id].arrival; }

ArrivalId Provenance::Find(TensorRef ref, int32_t dim, AxisRef axis) const {
  return journal_->Find(journal_->TensorOf(ref), dim, axis);
}

std::vector<Contest> Provenance::Contests(TensorRef ref, ArrivalId arrival) const {
  const propagate::Journal& journal = *journal_;
  const propagate::TensorId tensor = journal.TensorOf(ref);
  std::vector<Contest> contests;
  for (const propagate::Neighbour& neighbour : propagate::NeighboursOf(journal, tensor)) {
    const std::optional<AxisRef> axis =
        propagate::DisplacedAxis(journal, tensor, (*this)[arrival], neighbour);
    if (!axis.has_value()) continue;
    const ArrivalId loser = journal.Find(neighbour.tensor, neighbour.dim, *axis);
    if (!loser.valid()) continue;
    contests.push_back({arrival, loser, journal.graph().links[neighbour.link].op, neighbour.own_dim,
                        propagate::VictoryOf(journal, arrival, loser, neighbour)});
  }
  return contests;
}

Obstacle Provenance::WhyWhole(TensorRef ref, int32_t dim) const {
  const propagate::Journal& journal = *journal_;
  const propagate::TensorId tensor = journal.TensorOf(ref);
  if (const ArrivalId offer = propagate::FirstArrival(journal, tensor, dim); offer.valid()) {
    return {.kind = Obstacle::Kind::kTrimmed, .ref = ref, .offer = offer};
  }
  if (!propagate::DimOf(journal, tensor, dim).open && journal.AnnotatorOf(tensor).valid()) {
    return {.kind = Obstacle::Kind::kClosed, .ref = journal.AnnotatorOf(tensor)};
  }
  return propagate::NearestObstacle(journal, tensor, dim);
}

}  // namespace shardc
