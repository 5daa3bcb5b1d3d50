// Runs the solver by itself, so that it can be compared with others. It reads standard input, and
// prints JSON.
//
//   solve program BYTES FILE.lp   the problem of a search with all annotations freed, which it also
//                                 writes as an integer program
//   solve contest STEPS           an instance of the IOPDDL contest; a second line has the states
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <sstream>
#include <string>
#include <string_view>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/base/status_macros.h"
#include "core/formats/read.h"
#include "core/ops/types/validate.h"
#include "core/search/auto/auto_shard.h"
#include "tests/solver/contest.h"
#include "tests/solver/integer_program.h"

namespace shardc {
namespace {

void Print(const solver::Problem& problem, double cost, double bound, bool fits, int64_t steps) {
  absl::PrintF(R"({"cost": %.17g, "bound": %.17g, "fits": %v, "variables": %d, "steps": %d})"
               "\n",
               cost, bound, fits, problem.costs.size(), steps);
}

absl::Status SolveProgram(std::string_view text, double memory_bytes, const char* path) {
  Context context;
  ASSIGN_OR_RETURN(Program program, ReadText(text, context));
  RETURN_IF_ERROR(Validate(program, context));
  ASSIGN_OR_RETURN(const auto ties,
                   autoshard::OpenAndTie(program, {{.select = "*"}}, {}, {}, context));
  ASSIGN_OR_RETURN(const Propagation propagation, Propagate(program, context));
  ASSIGN_OR_RETURN(autoshard::Subject subject,
                   autoshard::MakeSubject(program, propagation, ties, /*open=*/true, {}, context));
  autoshard::MeshProblem problem(subject, nullptr, autoshard::Effort::kFull, context);
  ASSIGN_OR_RETURN(const autoshard::Solved solved, problem.Solve(memory_bytes));
  const autoshard::Model& model = problem.model();
  if (std::string_view(path) != "/dev/null")
    std::ofstream(path) << solver::IntegerProgram(model.problem, model.Capacities(memory_bytes));
  Print(model.problem, solved.cost, solved.lower_bound, solved.fits, problem.steps());
  return absl::OkStatus();
}

absl::Status SolveContest(std::string_view json, double steps) {
  const solver::ContestInstance instance = solver::ReadContestInstance(json);
  Context context;
  solver::Solver solver(instance.problem, context);
  ASSIGN_OR_RETURN(const solver::Answer answer,
                   solver.Solve({instance.capacity}, {.steps = static_cast<int64_t>(steps)}));
  Print(instance.problem, answer.cost, answer.lower_bound, answer.fits, solver.steps());
  absl::PrintF("%s\n", absl::StrJoin(answer.states, " "));
  return absl::OkStatus();
}

}  // namespace
}  // namespace shardc

int main(int argc, char** argv) {
  std::ostringstream input;
  input << std::cin.rdbuf();
  const std::string_view mode = argc > 1 ? argv[1] : "";
  absl::Status status =
      absl::InvalidArgumentError("usage: solve program BYTES FILE.lp | contest STEPS");
  if (mode == "program" && argc == 4)
    status = shardc::SolveProgram(input.view(), std::atof(argv[2]), argv[3]);
  if (mode == "contest" && argc == 3)
    status = shardc::SolveContest(input.view(), std::atof(argv[2]));
  if (!status.ok()) std::cerr << status << "\n";
  return status.ok() ? 0 : 1;
}
