#include "core/plan/min_cut.h"

#include <algorithm>
#include <cstdint>
#include <vector>

namespace shardc {

void MinCut::Reset(int32_t count) {
  if_yes_.assign(count, 0);
  first_edge_.assign(count, -1);
  edges_.clear();
}

int32_t MinCut::AddVariable() {
  if_yes_.push_back(0);
  first_edge_.push_back(-1);
  return static_cast<int32_t>(if_yes_.size()) - 1;
}

void MinCut::AddIfNoAndYes(int32_t x, int32_t y, double cost) {
  if (cost <= 0 || x == y) return;
  edges_.push_back({y, first_edge_[x], cost});
  first_edge_[x] = static_cast<int32_t>(edges_.size()) - 1;
  edges_.push_back({x, first_edge_[y], 0});
  first_edge_[y] = static_cast<int32_t>(edges_.size()) - 1;
}

// The source's side of the cut is no, and the sink's is yes.
std::vector<char> MinCut::Solve() {
  const auto count = static_cast<int32_t>(if_yes_.size());
  const int32_t source = AddVariable();
  const int32_t sink = AddVariable();
  for (int32_t x = 0; x < count; ++x) {
    AddIfNoAndYes(source, x, if_yes_[x]);
    AddIfNoAndYes(x, sink, -if_yes_[x]);
  }
  for (MeasureDistances(sink); distance_[source] >= 0; MeasureDistances(sink))
    PushFlows(source, sink);
  std::vector<char> answers(count);
  for (int32_t x = 0; x < count; ++x) answers[x] = distance_[x] >= 0 ? 1 : 0;
  return answers;
}

void MinCut::MeasureDistances(int32_t sink) {
  distance_.assign(first_edge_.size(), -1);
  distance_[sink] = 0;
  std::vector<int32_t> queue = {sink};
  for (size_t i = 0; i < queue.size(); ++i) {
    for (int32_t e = first_edge_[queue[i]]; e >= 0; e = edges_[e].next) {
      const int32_t from = edges_[e].to;
      if (edges_[e ^ 1].room <= 0 || distance_[from] >= 0) continue;
      distance_[from] = distance_[queue[i]] + 1;
      queue.push_back(from);
    }
  }
}

// Fills shortest paths until none has room. Each path fills one edge exactly, so rounding cannot
// keep it from ending.
void MinCut::PushFlows(int32_t source, int32_t sink) {
  std::vector<int32_t> untried = first_edge_;
  std::vector<int32_t> path;
  while (true) {
    const int32_t at = path.empty() ? source : edges_[path.back()].to;
    if (at == sink) {
      double flow = kForbidden;
      for (const int32_t e : path) flow = std::min(flow, edges_[e].room);
      for (const int32_t e : path) {
        edges_[e].room -= flow;
        edges_[e ^ 1].room += flow;
      }
      path.erase(std::ranges::find_if(path, [&](int32_t e) { return edges_[e].room <= 0; }),
                 path.end());
      continue;
    }
    int32_t& e = untried[at];
    while (e >= 0 && (edges_[e].room <= 0 || distance_[edges_[e].to] != distance_[at] - 1))
      e = edges_[e].next;
    if (e >= 0) {
      path.push_back(e);
    } else if (path.empty()) {
      return;
    } else {
      distance_[at] = -2;  // A dead end.
      path.pop_back();
    }
  }
}

}  // namespace shardc
