// The record of one propagation, from which Provenance answers.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/base/context.h"
#include "core/ir/program.h"
#include "core/ops/rule_set.h"
#include "core/propagate/graph.h"
#include "core/propagate/propagate.h"
#include "core/propagate/provenance.h"

namespace shardc::propagate {

// The solver writes to it and never reads it, so keeping one cannot change the shardings.
class Journal {
 public:
  // An arrival, with the details that only core/propagate needs.
  struct Entry {
    Arrival arrival;
    LinkId link;
    TensorId source;   // Of `arrival.from`.
    int32_t step = 0;  // Counts the steps that changed something. 0 for an annotation.
    ArrivalId older;   // At the same tensor.
  };

  explicit Journal(const Program& program)
      : program_(program), rules_(program, RuleSet::Purpose::kPropagation) {}

  // The graph to solve. The journal keeps it, because questions are about a tensor's neighbours.
  PropagationGraph& graph() { return graph_; }
  const PropagationGraph& graph() const { return graph_; }
  const RuleSet& rules() const { return rules_; }
  // Call once, when the graph is ready to be solved.
  void RecordAnnotations();
  // Call before the changes of a step are applied.
  void RecordStep(LinkId id, absl::Span<const State> edits);

  const Program& program() const { return program_; }
  const Entry& operator[](ArrivalId id) const { return entries_[id]; }
  ArrivalId Find(TensorId tensor, int32_t dim, AxisRef axis) const;
  TensorId TensorOf(TensorRef ref) const;
  TensorRef RefOf(TensorId tensor) const;
  // Whose annotation gave the tensor its first state. Invalid if it had none.
  TensorRef AnnotatorOf(TensorId tensor) const;

  // Null if the link passes nothing, or relates each dimension to the same one.
  const FactorRule* RuleOf(const Link& link) const;
  bool PassesNothing(const Link& link) const;
  // Dimensions of a link's endpoints belong together if they share one of these.
  DimFactors FactorsOf(const Link& link, int32_t endpoint, int32_t dim) const;

 private:
  // An axis that an endpoint has along a factor.
  struct Offer {
    int32_t factor = 0;
    AxisRef axis;
    int32_t endpoint = 0;
    ArrivalId arrival;
  };

  ArrivalId AddRoot(TensorRef ref, int32_t dim, AxisRef axis, int64_t priority);
  void Attach(TensorId tensor, ArrivalId id);
  void CollectOffers(const Link& link);
  Offer SourceOf(const Link& link, int32_t endpoint, int32_t dim, AxisRef axis);
  void AddArrival(LinkId id, int32_t endpoint, int32_t dim, AxisRef axis);
  bool IsAnnotated(TensorRef ref) const;

  const Program& program_;
  const RuleSet rules_;
  PropagationGraph graph_;
  IdVector<ArrivalId, Entry> entries_;
  IdVector<TensorId, ArrivalId> newest_;  // By owner.
  std::vector<Offer> offers_;
  int32_t step_ = 0;
};

// Propagates over an empty `graph`. It and `rules` must be the journal's if there is one.
absl::StatusOr<Propagation> Run(const Program& program, const RuleSet& rules,
                                PropagationGraph& graph, Journal* journal, Context& context);

}  // namespace shardc::propagate
