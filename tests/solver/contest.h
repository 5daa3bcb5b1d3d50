// The instances of the ASPLOS and EuroSys 2025 contest on intra-operator parallelism (IOPDDL).
#pragma once

#include <string_view>

#include "core/plan/solver/problem.h"

namespace shardc::solver {

struct ContestInstance {
  Problem problem;
  double capacity = 0;
};

// Takes the JSON as the contest wrote it, and trusts it.
ContestInstance ReadContestInstance(std::string_view json);

}  // namespace shardc::solver
