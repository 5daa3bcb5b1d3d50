// Sequential tree-reweighted message passing (TRW-S; Kolmogorov, 2006).
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "core/plan/solver/energy.h"

namespace shardc::solver {

// A message moves cost from an edge into one of its variables, and leaves the energy of every
// assignment as it is. The passes move it so that the sum of all minima, which is a lower bound,
// rises towards the optimum of the linear relaxation. Any messages give a true bound, so those for
// one set of prices are a start for the next.
class Messages {
 public:
  Messages(const Energy& energy, Meter& meter);

  void Clear();
  // Call it when the energy has changed.
  void Restart();
  // One pass in each direction. Returns a lower bound on the energy.
  absl::StatusOr<double> Pass();
  // The cost of each state with all that the edges have moved into it. The least is the likeliest.
  const std::vector<double>& Belief(VariableId variable);
  // Gives each variable its best state, given the neighbours that have theirs already.
  Assignment Decode();

 private:
  double* Into(EdgeId edge, int side) { return values_.data() + offsets_[edge][side]; }
  absl::StatusOr<double> Sweep(bool forward);
  // Returns the least value, which it takes off the message.
  double Send(const Arc& arc, double share);

  const Energy& energy_;
  Meter& meter_;
  IdVector<EdgeId, std::array<int64_t, 2>> offsets_;
  std::vector<double> values_;
  std::vector<double> previous_;         // After the pass before the last.
  double bound_ = kForbidden;            // Of the last pass.
  int rising_ = 0;                       // For so many passes.
  IdVector<VariableId, double> shares_;  // Of its belief, for each edge in one direction.
  std::vector<VariableId> decoding_order_;
  std::vector<double> belief_;
  std::vector<double> by_label_;
  std::vector<float> sums_;
};

}  // namespace shardc::solver
