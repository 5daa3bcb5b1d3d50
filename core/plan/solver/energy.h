// A problem without limits: its resources have prices instead, which are part of its costs.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "absl/status/status.h"
#include "core/base/context.h"
#include "core/plan/solver/problem.h"

namespace shardc::solver {

inline constexpr double kForbidden = std::numeric_limits<double>::infinity();

// Counts the solver's work, in steps of about a nanosecond.
class Meter {
 public:
  explicit Meter(Context& context) : context_(context) {}

  int64_t steps() const { return steps_; }
  void Charge(int64_t steps) { steps_ += steps; }
  absl::Status Poll();

 private:
  Context& context_;
  int64_t steps_ = 0;
  int64_t polled_ = 0;
};

// An edge, as one of its variables sees it.
struct Arc {
  EdgeId edge;
  int side = 0;  // Of that variable.
  VariableId other;
};

class Energy {
 public:
  // `problem` must outlive it. At first, nothing has a price.
  explicit Energy(const Problem& problem);

  const Problem& problem() const { return problem_; }
  IdRange<VariableId> variables() const { return costs_.ids(); }
  const std::vector<Arc>& arcs(VariableId variable) const { return arcs_[variable]; }
  const std::vector<int32_t>& labels(EdgeId edge, int side) const {
    return problem_.labels[problem_.edges[edge].ends[side].labels];
  }

  const std::vector<double>& costs(VariableId variable) const { return costs_[variable]; }
  const Table& table(EdgeId edge) const {
    return priced_[edge] != 0 ? priced_tables_[edge] : problem_.tables[problem_.edges[edge].table];
  }
  double weight(EdgeId edge) const { return problem_.edges[edge].weight; }
  // Of the arc's edge, for a state of its own variable and one of the other.
  double Of(const Arc& arc, int32_t own, int32_t other) const {
    const float* line = table(arc.edge).line(arc.side, labels(arc.edge, arc.side)[own]);
    return weight(arc.edge) * line[labels(arc.edge, 1 - arc.side)[other]];
  }
  double Of(const Assignment& states) const;

  // Makes each unit of each load cost so much, and allows all states again.
  void SetPrices(const IdVector<LoadId, double>& prices, Meter& meter);
  // A variable must keep at least one state.
  void Forbid(VariableId variable, int32_t state) { costs_[variable][state] = kForbidden; }

 private:
  const Problem& problem_;
  IdVector<VariableId, std::vector<Arc>> arcs_;
  IdVector<EdgeId, std::vector<LoadId>> edge_loads_;
  IdVector<VariableId, std::vector<double>> costs_;
  IdVector<EdgeId, char> priced_;
  IdVector<EdgeId, Table> priced_tables_;
};

}  // namespace shardc::solver
