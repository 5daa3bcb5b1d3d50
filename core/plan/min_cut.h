#pragma once

#include <cstdint>
#include <vector>

namespace shardc {

// Minimises a sum of costs over yes-or-no variables, as a minimum cut (by Dinic's algorithm).
class MinCut {
 public:
  static constexpr double kForbidden = 1e200;

  // Starts again with this many variables.
  void Reset(int32_t count);
  int32_t AddVariable();

  // `cost`, which may be negative, is paid if `x` is yes.
  void AddIfYes(int32_t x, double cost) { if_yes_[x] += cost; }
  // `cost`, which may not, is paid if `x` is no and `y` is yes.
  void AddIfNoAndYes(int32_t x, int32_t y, double cost);

  // Finds the cheapest answers, and of those the ones with the fewest yeses.
  void Solve();
  bool IsYes(int32_t x) const { return distance_[x] >= 0; }

 private:
  struct Edge {
    int32_t to;
    int32_t next;  // Of those that leave the same node. Edges 2i and 2i + 1 are opposites.
    double room;
  };

  void MeasureDistances(int32_t sink);
  void PushFlows(int32_t source, int32_t sink);

  std::vector<double> if_yes_;
  std::vector<int32_t> first_edge_;
  std::vector<Edge> edges_;
  std::vector<int32_t> distance_;  // To the sink, or -1 if no path has room.
  // Kept between cuts only for their memory.
  std::vector<int32_t> queue_;
  std::vector<int32_t> untried_;
  std::vector<int32_t> path_;
};

}  // namespace shardc
