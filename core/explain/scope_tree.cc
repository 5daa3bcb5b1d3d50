#include "core/explain/scope_tree.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/arithmetic.h"
#include "core/base/names.h"

namespace shardc::explain {
namespace {

constexpr std::string_view kRestName = "(rest)";

// The largest of the fractions that its figures are of the whole's.
double Weight(const Share& part, const Share& whole) {
  const auto fraction = [](auto a, auto b) {
    return b > 0 ? static_cast<double>(a) / static_cast<double>(b) : 0.0;
  };
  return std::max({fraction(part.seconds, whole.seconds), fraction(part.flops, whole.flops),
                   fraction(part.received_bytes, whole.received_bytes),
                   fraction(part.live_bytes, whole.live_bytes)});
}

std::string Joined(std::string_view outer, std::string_view inner) {
  return absl::StrCat(outer, outer.empty() ? "" : "/", inner);
}

}  // namespace

Share& Share::operator+=(const Share& other) {
  seconds += other.seconds;
  exposed_seconds += other.exposed_seconds;
  flops = SaturatingAdd(flops, other.flops);
  received_bytes = SaturatingAdd(received_bytes, other.received_bytes);
  live_bytes = SaturatingAdd(live_bytes, other.live_bytes);
  return *this;
}

PassShares& PassShares::operator+=(const PassShares& other) {
  for (size_t i = 0; i < shares.size(); ++i) shares[i] += other.shares[i];
  return *this;
}

Share PassShares::Total() const {
  Share total;
  for (const Share& share : shares) total += share;
  return total;
}

int32_t ScopeTree::Child(int32_t parent, ScopeKind kind, std::string_view name) {
  std::string key = kind == ScopeKind::kUnscoped ? std::string(name) : WithoutNumbers(name);
  const auto [entry, is_new] =
      by_name_.try_emplace({parent, kind, std::move(key)}, static_cast<int32_t>(nodes_.size()));
  if (is_new) nodes_.push_back({.kind = kind, .parent = parent});
  nodes_[entry->second].names.emplace(name);
  return entry->second;
}

// Links the weightiest nodes to their parents. Each of the others becomes part of its parent's own
// share. No node outweighs its parent, so the parent of one that is kept is kept too.
void ScopeTree::KeepLargest(size_t most) {
  const Share whole = nodes_[kRoot].all.Total();
  std::vector<double> weights;
  weights.reserve(nodes_.size());
  for (const Node& node : nodes_) weights.push_back(Weight(node.all.Total(), whole));
  std::vector<int32_t> order(nodes_.size() - 1);
  std::iota(order.begin(), order.end(), kRoot + 1);
  std::ranges::stable_sort(order, std::greater<>(), [&](int32_t node) { return weights[node]; });
  for (size_t rank = 0; rank < order.size(); ++rank) {
    Node& parent = nodes_[nodes_[order[rank]].parent];
    if (rank + 1 < most) {
      parent.children.push_back(order[rank]);
    } else {
      parent.own += nodes_[order[rank]].all;
    }
  }
}

std::string ScopeTree::NameOf(const Node& node) const {
  const std::vector<std::string_view> names(node.names.begin(), node.names.end());
  if (names.empty()) return "";
  const std::string glob = CommonGlob(names);
  return glob.empty() ? WithoutNumbers(names.front()) : glob;
}

void ScopeTree::Append(int32_t index, int32_t parent, std::vector<ScopeCost>& out) const {
  const Node* node = &nodes_[index];
  ScopeCost scope = {.kind = node->kind,
                     .name = NameOf(*node),
                     .parent = parent,
                     .count = std::max<int64_t>(std::ssize(node->names), 1),
                     .passes = node->all};
  while (index != kRoot && node->children.size() == 1 && node->own.Total() == Share()) {
    const Node& child = nodes_[node->children.front()];
    if (scope.count > 1 && child.names.size() > 1) break;
    scope.name = Joined(scope.name, NameOf(child));
    scope.count *= std::ssize(child.names);
    node = &child;
  }
  if (index != kRoot) scope.path = Joined(out[parent].path, scope.name);
  const auto position = static_cast<int32_t>(out.size());
  out.push_back(std::move(scope));
  for (const int32_t child : node->children) Append(child, position, out);
  if (node->children.empty() || node->own.Total() == Share()) return;
  out.push_back({.kind = ScopeKind::kRest,
                 .name = std::string(kRestName),
                 .path = Joined(out[position].path, kRestName),
                 .parent = position,
                 .passes = node->own});
}

std::vector<ScopeCost> ScopeTree::Flatten(size_t most) && {
  for (size_t i = nodes_.size(); i-- > 0;) {
    Node& node = nodes_[i];
    node.all += node.own;
    if (node.parent >= 0) nodes_[node.parent].all += node.all;
  }
  KeepLargest(most / 2);  // Each may have a rest.
  for (Node& node : nodes_) {
    std::ranges::stable_sort(node.children, std::greater<>(), [&](int32_t child) {
      const Share total = nodes_[child].all.Total();
      return std::tuple(total.seconds, total.flops, total.live_bytes, total.received_bytes);
    });
  }
  std::vector<ScopeCost> scopes;
  Append(kRoot, -1, scopes);
  return scopes;
}

}  // namespace shardc::explain
