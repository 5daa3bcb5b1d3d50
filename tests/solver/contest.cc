#include "tests/solver/contest.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <map>
#include <numeric>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace shardc::solver {
namespace {

// The texts of the inner lists of the list of lists that follows `key`.
std::vector<std::string_view> Lists(std::string_view json, std::string_view key) {
  std::vector<std::string_view> lists;
  for (size_t at = json.find('[', json.find(key));
       json[at = json.find_first_of("[]", at + 1)] == '[';) {
    const size_t end = json.find(']', at);
    lists.push_back(json.substr(at + 1, end - at - 1));
    at = end;
  }
  return lists;
}

// The text of the object that `key` names. It holds no other.
std::string_view Object(std::string_view json, std::string_view key) {
  size_t at = 0;
  do {
    at = json.find_first_of("[{", json.find(key, at));
  } while (json[at] != '{');
  return json.substr(at, json.find('}', at) - at);
}

std::vector<double> Numbers(std::string_view list) {
  std::vector<double> numbers;
  for (const std::string_view word : absl::StrSplit(list, ',')) {
    if (!absl::SimpleAtod(word, &numbers.emplace_back())) std::abort();
  }
  return numbers;
}

// The contest writes 1e18 for a pair that is forbidden. Beside that, a float keeps nothing of the
// real costs, so it becomes a multiple of the largest of those.
void LowerForbiddenCosts(Problem& problem) {
  constexpr double kForbidden = 1e17;
  constexpr double kMultiple = 64;
  double largest = 1;
  const auto for_each_entry = [&](auto visit) {
    for (Table& table : problem.tables) {
      for (int32_t row = 0; row < table.size(0); ++row) {
        for (int32_t column = 0; column < table.size(1); ++column) visit(table, row, column);
      }
    }
  };
  for_each_entry([&](Table& table, int32_t row, int32_t column) {
    if (table.at(row, column) < kForbidden) largest = std::max(largest, table.at(row, column));
  });
  for_each_entry([&](Table& table, int32_t row, int32_t column) {
    table.Set(row, column, std::min(table.at(row, column), kMultiple * largest));
  });
}

}  // namespace

ContestInstance ReadContestInstance(std::string_view json) {
  ContestInstance instance{.capacity = std::numeric_limits<double>::infinity()};
  Problem& problem = instance.problem;
  if (const size_t at = json.find("\"usage_limit\""); at != std::string_view::npos)
    instance.capacity = std::strtod(json.data() + json.find(':', at) + 1, nullptr);

  const std::string_view nodes = Object(json, "\"nodes\"");
  std::map<size_t, LabelsId> identities;
  std::vector<End> ends;
  for (const std::string_view list : Lists(nodes, "\"costs\"")) {
    const VariableId id = problem.costs.Add(Numbers(list));
    LabelsId& labels = identities[problem.costs[id].size()];
    if (!labels.valid()) {
      labels = problem.labels.Add(std::vector<int32_t>(problem.costs[id].size()));
      std::iota(problem.labels[labels].begin(), problem.labels[labels].end(), 0);
    }
    ends.push_back({id, labels});
  }
  Resource& memory = problem.resources.emplace_back();
  const std::vector<std::string_view> intervals = Lists(nodes, "\"intervals\"");
  const std::vector<std::string_view> usages = Lists(nodes, "\"usages\"");
  for (size_t i = 0; i < ends.size(); ++i) {
    const std::vector<double> interval = Numbers(intervals[i]);
    const auto begin = static_cast<int32_t>(interval[0]);
    const auto end = static_cast<int32_t>(interval[1]);
    if (begin >= end) continue;
    memory.holdings.push_back(
        {problem.loads.Add({ends[i], problem.amounts.Add(Numbers(usages[i]))}), begin, end - 1});
    memory.times = std::max(memory.times, end);
  }

  const std::string_view edges = Object(json, "\"edges\"");
  const std::vector<std::string_view> pairs = Lists(edges, "\"nodes\"");
  const std::vector<std::string_view> costs = Lists(edges, "\"costs\"");
  absl::flat_hash_map<std::pair<int32_t, std::string_view>, TableId> tables;
  for (size_t i = 0; i < pairs.size(); ++i) {
    const std::vector<double> pair = Numbers(pairs[i]);
    const End from = ends[static_cast<size_t>(pair[0])];
    const End to = ends[static_cast<size_t>(pair[1])];
    const auto columns = static_cast<int32_t>(problem.costs[to.variable].size());
    TableId& id = tables[std::pair(columns, costs[i])];
    if (!id.valid()) {
      const std::vector<double> entries = Numbers(costs[i]);
      id = problem.tables.Add(Table(static_cast<int32_t>(entries.size()) / columns, columns));
      for (int32_t j = 0; j < std::ssize(entries); ++j)
        problem.tables[id].Set(j / columns, j % columns, entries[j]);
    }
    problem.edges.Add({{from, to}, id});
  }
  LowerForbiddenCosts(problem);
  return instance;
}

}  // namespace shardc::solver
