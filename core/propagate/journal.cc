#include "core/propagate/journal.h"

#include <cstddef>
#include <cstdint>
#include <utility>

#include "absl/algorithm/container.h"

namespace shardc::propagate {
namespace {

// Keeps the time to record a step linear in the link's endpoints. Only an op with more pairs of a
// factor and an axis than this loses any record.
constexpr size_t kMostOffers = 256;
constexpr int32_t kUsualAxesPerTensor = 3;

Way WayBetween(const Link& link, int32_t from, int32_t to) {
  const bool from_operand = from < link.operand_count;
  if (from_operand == (to < link.operand_count)) return Way::kAcross;
  return from_operand ? Way::kForward : Way::kBackward;
}

}  // namespace

TensorId Journal::TensorOf(TensorRef ref) const {
  if (ref.value.valid()) return PropagationGraph::Of(ref.value);
  const auto first = graph_.links.size() - std::ssize(program_.main().results);
  return graph_.last_tensor(graph_.links[LinkId(first + ref.result)]);
}

TensorRef Journal::RefOf(TensorId tensor) const {
  if (const ValueId value = graph_.ValueOf(tensor); value.valid()) return {.value = value};
  const auto first = graph_.links.size() - std::ssize(program_.main().results);
  return {.result = static_cast<int32_t>(graph_.tensors[tensor].definition.index() - first)};
}

bool Journal::IsAnnotated(TensorRef ref) const {
  return ref.value.valid() ? program_.value(ref.value).annotation.valid()
                           : program_.interface().results[ref.result].annotation.valid();
}

TensorRef Journal::AnnotatorOf(TensorId tensor) const {
  TensorRef binder;
  for (TensorId id = graph_.tensors[tensor].owner; id.valid();
       id = graph_.tensors[id].next_member) {
    if (IsAnnotated(RefOf(id))) return RefOf(id);
    if (const auto bound = graph_.bound_by.find(id); bound != graph_.bound_by.end())
      binder = RefOf(bound->second);
  }
  return binder;
}

const FactorRule* Journal::RuleOf(const Link& link) const {
  return link.FollowsRule() ? rules_.rule(link.op) : nullptr;
}

bool Journal::PassesNothing(const Link& link) const {
  return link.kind == LinkKind::kInert || (link.FollowsRule() && RuleOf(link) == nullptr);
}

DimFactors Journal::FactorsOf(const Link& link, int32_t endpoint, int32_t dim) const {
  const FactorRule* rule = RuleOf(link);
  if (rule == nullptr) return {dim};
  return endpoint < link.operand_count ? rule->operands[endpoint][dim]
                                       : rule->results[endpoint - link.operand_count][dim];
}

ArrivalId Journal::Find(TensorId tensor, int32_t dim, AxisRef axis) const {
  ArrivalId oldest;
  for (ArrivalId id = newest_[graph_.tensors[tensor].owner]; id.valid(); id = entries_[id].older) {
    const Arrival& arrival = entries_[id].arrival;
    if (arrival.dim == dim && Conflict(arrival.axis, axis)) oldest = id;
  }
  return oldest;
}

ArrivalId Journal::AddRoot(TensorRef ref, int32_t dim, AxisRef axis, int64_t priority) {
  const ArrivalId id(entries_.size());
  return entries_.Add(
      {.arrival = {.ref = ref, .axis = axis, .dim = dim, .root = id, .priority = priority}});
}

void Journal::Attach(TensorId tensor, ArrivalId id) {
  entries_[id].older = std::exchange(newest_[graph_.tensors[tensor].owner], id);
}

void Journal::RecordAnnotations() {
  newest_.resize(graph_.tensors.size());
  entries_.reserve(kUsualAxesPerTensor * graph_.tensors.size());
  for (const TensorId id : graph_.tensors.ids()) {
    const Tensor& tensor = graph_.tensors[id];
    if (tensor.owner != id || !tensor.state.valid()) continue;
    const TensorRef annotated = AnnotatorOf(id);
    const Annotation& state = program_.tables()[tensor.state];
    for (int32_t d = 0; d < std::ssize(state.dims); ++d) {
      for (const AxisRef axis : state.dims[d].axes) {
        Attach(id, AddRoot(annotated.valid() ? annotated : RefOf(id), d, axis,
                           state.dims[d].priority.value_or(0)));
      }
    }
  }
}

// Lists the axes that the link's tensors have on each factor. If several tensors have the same one,
// it keeps the tensor that got it first.
void Journal::CollectOffers(const Link& link) {
  offers_.clear();
  const auto add = [&](const Offer& offer) {
    const auto same = absl::c_find_if(offers_, [&](const Offer& other) {
      return other.factor == offer.factor && other.axis == offer.axis;
    });
    if (same == offers_.end()) {
      if (offers_.size() < kMostOffers) offers_.push_back(offer);
    } else if (offer.arrival < same->arrival) {
      *same = offer;
    }
  };
  for (int32_t endpoint = 0; endpoint < link.endpoints.size(); ++endpoint) {
    const TensorId tensor = graph_.tensor(link, endpoint);
    if (!graph_.state(tensor).valid()) continue;
    const Annotation& state = program_.tables()[graph_.state(tensor)];
    for (int32_t d = 0; d < std::ssize(state.dims); ++d) {
      for (const AxisRef axis : state.dims[d].axes) {
        const ArrivalId arrival = Find(tensor, d, axis);
        if (!arrival.valid()) continue;
        for (const int32_t factor : FactorsOf(link, endpoint, d))
          add({factor, axis, endpoint, arrival});
      }
    }
  }
}

Journal::Offer Journal::SourceOf(const Link& link, int32_t endpoint, int32_t dim, AxisRef axis) {
  const DimFactors factors = FactorsOf(link, endpoint, dim);
  const Offer* nearly = nullptr;
  for (const Offer& offer : offers_) {
    if (!Conflict(offer.axis, axis)) continue;
    if (absl::c_linear_search(factors, offer.factor)) return offer;
    nearly = &offer;
  }
  if (nearly != nullptr) return *nearly;
  // A manual axis is in no state: it comes from the sharding at the region's border.
  return {.endpoint = link.endpoints.size() - 1,
          .arrival = AddRoot(RefOf(graph_.last_tensor(link)), dim, axis, 0)};
}

void Journal::AddArrival(LinkId id, int32_t endpoint, int32_t dim, AxisRef axis) {
  const Link& link = graph_.links[id];
  const Offer source = SourceOf(link, endpoint, dim, axis);
  const Arrival from = entries_[source.arrival].arrival;
  const TensorId tensor = graph_.tensor(link, endpoint);
  Attach(tensor, entries_.Add({.arrival = {.ref = RefOf(tensor),
                                           .axis = axis,
                                           .dim = dim,
                                           .from = source.arrival,
                                           .root = from.root,
                                           .op = link.op,
                                           .way = WayBetween(link, source.endpoint, endpoint),
                                           .priority = from.priority},
                               .link = id,
                               .source = graph_.tensor(link, source.endpoint),
                               .step = step_}));
}

void Journal::RecordStep(LinkId id, absl::Span<const State> edits) {
  if (edits.empty()) return;
  ++step_;
  const Tables& tables = program_.tables();
  const Link& link = graph_.links[id];
  CollectOffers(link);
  for (int32_t endpoint = 0; endpoint < std::ssize(edits); ++endpoint) {
    if (!edits[endpoint].valid()) continue;
    const State before = graph_.state(graph_.tensor(link, endpoint));
    const Annotation& after = tables[edits[endpoint]];
    for (int32_t d = 0; d < std::ssize(after.dims); ++d) {
      const AxisSpan had = before.valid() ? AxisSpan(tables[before].dims[d].axes) : AxisSpan();
      for (const AxisRef axis : Without(after.dims[d].axes, had)) AddArrival(id, endpoint, d, axis);
    }
  }
}

}  // namespace shardc::propagate
