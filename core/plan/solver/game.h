// Two-player zero-sum games, by the simplex method.
#pragma once

#include <vector>

#include "absl/types/span.h"

namespace shardc::solver {

// How often each player does best to play each strategy.
struct Equilibrium {
  std::vector<double> rows;
  std::vector<double> columns;
  double value = 0;
};

// The player who chooses a column pays `payoffs[row][column]` to the one who chooses a row. There
// is at least one of each, and few of both.
Equilibrium SolveGame(absl::Span<const std::vector<double>> payoffs);

}  // namespace shardc::solver
