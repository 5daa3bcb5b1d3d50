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
void MinCut::Solve() {
  const auto count = static_cast<int32_t>(if_yes_.size());
  const int32_t source = AddVariable();
  const int32_t sink = AddVariable();
  for (int32_t x = 0; x < count; ++x) {
    if (if_yes_[x] > 0) AddIfNoAndYes(source, x, if_yes_[x]);
    if (if_yes_[x] < 0) AddIfNoAndYes(x, sink, -if_yes_[x]);
  }
  for (MeasureDistances(sink); distance_[source] >= 0; MeasureDistances(sink))
    PushFlows(source, sink);
}

void MinCut::MeasureDistances(int32_t sink) {
  distance_.assign(first_edge_.size(), -1);
  distance_[sink] = 0;
  queue_.assign(1, sink);
  for (size_t i = 0; i < queue_.size(); ++i) {
    for (int32_t e = first_edge_[queue_[i]]; e >= 0; e = edges_[e].next) {
      const int32_t from = edges_[e].to;
      if (edges_[e ^ 1].room <= 0 || distance_[from] >= 0) continue;
      distance_[from] = distance_[queue_[i]] + 1;
      queue_.push_back(from);
    }
  }
}

// Fills shortest paths until none has room. Each path fills one edge exactly, so rounding cannot
// keep it from ending.
void MinCut::PushFlows(int32_t source, int32_t sink) {
  untried_ = first_edge_;
  path_.clear();
  while (true) {
    const int32_t at = path_.empty() ? source : edges_[path_.back()].to;
    if (at == sink) {
      double flow = kForbidden;
      for (const int32_t e : path_) flow = std::min(flow, edges_[e].room);
      for (const int32_t e : path_) {
        edges_[e].room -= flow;
        edges_[e ^ 1].room += flow;
      }
      path_.erase(std::ranges::find_if(path_, [&](int32_t e) { return edges_[e].room <= 0; }),
                  path_.end());
      continue;
    }
    int32_t& e = untried_[at];
    while (e >= 0 && (edges_[e].room <= 0 || distance_[edges_[e].to] != distance_[at] - 1))
      e = edges_[e].next;
    if (e >= 0) {
      path_.push_back(e);
    } else if (path_.empty()) {
      return;
    } else {
      distance_[at] = -2;  // A dead end.
      path_.pop_back();
    }
  }
}

}  // namespace shardc
