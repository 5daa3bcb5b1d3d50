// A choice among finite candidates, with pairwise costs and limited resources. It knows nothing of
// programs or meshes.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "core/base/id.h"

namespace shardc::solver {

using VariableId = Id<struct Variable>;
using LabelsId = Id<struct Labels>;
using TableId = Id<class Table>;
using EdgeId = Id<struct Edge>;
using AmountsId = Id<struct Amounts>;
using LoadId = Id<struct Load>;

// The state of each variable.
using Assignment = IdVector<VariableId, int32_t>;

// What an edge sees of a variable: a *label* for each of its states. An op's states are its
// layouts, and the label of one is the sharding that it gives to a tensor. Labels count from 0.
struct End {
  VariableId variable;
  LabelsId labels;

  friend bool operator==(const End&, const End&) = default;
};

// Costs that are not negative, by the labels of two ends. They are rounded to floats, as most of
// the solver's time goes into reading them.
class Table {
 public:
  Table() = default;
  Table(int32_t rows, int32_t columns) : sizes_{rows, columns} {
    for (std::vector<float>& entries : entries_) entries.resize(int64_t{rows} * columns);
  }

  int32_t size(int side) const { return sizes_[side]; }
  // The costs for one label of the end `side`, by the labels of the other end.
  const float* line(int side, int32_t label) const {
    return entries_[side].data() + int64_t{label} * sizes_[1 - side];
  }
  double at(int32_t row, int32_t column) const { return line(0, row)[column]; }
  double largest() const { return largest_; }

  void Set(int32_t row, int32_t column, double cost) {
    constexpr double kHighest = 1e36;
    const auto entry = static_cast<float>(std::min(cost, kHighest));
    entries_[0][int64_t{row} * sizes_[1] + column] = entry;
    entries_[1][int64_t{column} * sizes_[0] + row] = entry;
    largest_ = std::max<double>(largest_, entry);
  }

 private:
  std::array<int32_t, 2> sizes_ = {0, 0};
  std::array<std::vector<float>, 2> entries_;  // By row, and by column.
  double largest_ = 0;
};

// Costs `weight` times an entry of its table. Its ends are of different variables.
struct Edge {
  std::array<End, 2> ends;
  TableId table;
  double weight = 1;  // Positive.
};

// An amount of a resource that depends on one label. With an `edge`, of which `end` is an end, it
// counts only where that edge costs something, as the copy that a reshard makes does.
struct Load {
  End end;
  AmountsId amounts;  // By label. None is negative.
  EdgeId edge = {};
};

// Something of which only so much may be held at any one time.
struct Resource {
  struct Holding {
    LoadId load;
    int32_t begin = 0;
    int32_t end = 0;  // Inclusive, and below `times`.
    double count = 1;
  };

  int32_t times = 1;
  std::vector<Holding> holdings;
};

struct Problem {
  int32_t Label(const End& end, const Assignment& states) const {
    return labels[end.labels][states[end.variable]];
  }
  double Entry(const Edge& edge, const Assignment& states) const {
    return tables[edge.table].at(Label(edge.ends[0], states), Label(edge.ends[1], states));
  }
  double Cost(const Assignment& states) const;
  IdVector<LoadId, double> Loads(const Assignment& states) const;

  // By state; each variable has at least one. Messages flow best if neighbours have near ids.
  IdVector<VariableId, std::vector<double>> costs;
  IdVector<LabelsId, std::vector<int32_t>> labels;
  IdVector<TableId, Table> tables;
  IdVector<EdgeId, Edge> edges;
  IdVector<AmountsId, std::vector<double>> amounts;
  IdVector<LoadId, Load> loads;
  std::vector<Resource> resources;
};

// The most that is held of a resource, and when.
struct Peak {
  double amount = 0;
  int32_t time = 0;
};
Peak PeakOf(const Resource& resource, const IdVector<LoadId, double>& loads);

}  // namespace shardc::solver
