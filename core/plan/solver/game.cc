#include "core/plan/solver/game.h"

#include <algorithm>
#include <cstddef>
#include <limits>
#include <vector>

#include "absl/algorithm/container.h"

namespace shardc::solver {
namespace {

constexpr double kZero = 1e-13;
constexpr double kLeastPivot = 1e-11;

using Tableau = std::vector<std::vector<double>>;

void Pivot(Tableau& tableau, size_t row, size_t column) {
  const double pivot = tableau[row][column];
  for (double& entry : tableau[row]) entry /= pivot;
  for (size_t other = 0; other < tableau.size(); ++other) {
    const double factor = tableau[other][column];
    if (other == row || factor == 0) continue;
    for (size_t i = 0; i < tableau[row].size(); ++i) tableau[other][i] -= factor * tableau[row][i];
  }
}

// Makes the weights add up to 1.
void Normalize(std::vector<double>& weights) {
  for (double& weight : weights) weight = std::max(weight, 0.0);
  const double total = absl::c_accumulate(weights, 0.0);
  for (double& weight : weights) weight /= total;
}

}  // namespace

// With payoffs A between 1 and 2, it maximises the sum of y where Ay <= 1. Then y, scaled, is the
// mix of columns, and the prices of the slacks are the mix of rows.
Equilibrium SolveGame(absl::Span<const std::vector<double>> payoffs) {
  const size_t rows = payoffs.size();
  const size_t columns = payoffs[0].size();
  double lowest = payoffs[0][0];
  double highest = lowest;
  for (const std::vector<double>& row : payoffs) {
    lowest = std::min(lowest, *absl::c_min_element(row));
    highest = std::max(highest, *absl::c_max_element(row));
  }
  const double range = highest > lowest ? highest - lowest : 1;
  const size_t last = columns + rows;
  Tableau tableau(rows + 1, std::vector<double>(last + 1));
  std::vector<size_t> basis(rows);
  for (size_t row = 0; row < rows; ++row) {
    for (size_t i = 0; i < columns; ++i) tableau[row][i] = 1 + (payoffs[row][i] - lowest) / range;
    basis[row] = columns + row;
    tableau[row][basis[row]] = tableau[row][last] = 1;
  }
  std::vector<double>& objective = tableau[rows];
  std::fill_n(objective.begin(), columns, -1);

  // The bound on pivots ends any cycle. Every basis on the way gives mixes that are valid.
  for (size_t pivots = 0; pivots < 20 * last; ++pivots) {
    const size_t entering =
        std::min_element(objective.begin(), objective.end() - 1) - objective.begin();
    if (objective[entering] > -kZero) break;
    size_t leaving = rows;
    double tightest = std::numeric_limits<double>::infinity();
    for (size_t row = 0; row < rows; ++row) {
      const double rate = tableau[row][entering];
      if (rate < kLeastPivot || tableau[row][last] / rate >= tightest) continue;
      tightest = tableau[row][last] / rate;
      leaving = row;
    }
    if (leaving == rows) break;
    Pivot(tableau, leaving, entering);
    basis[leaving] = entering;
  }

  Equilibrium found{.rows = {objective.end() - 1 - std::ssize(payoffs), objective.end() - 1},
                    .columns = std::vector<double>(columns),
                    .value = lowest + (1 / objective[last] - 1) * range};
  for (size_t row = 0; row < rows; ++row) {
    if (basis[row] < columns) found.columns[basis[row]] = tableau[row][last];
  }
  Normalize(found.rows);
  Normalize(found.columns);
  return found;
}

}  // namespace shardc::solver
