// Costs, gathered in a tree of names.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"

namespace shardc::explain {

// A part of a plan's totals. See Cost in breakdown.proto.
struct Share {
  Share& operator+=(const Share& other);
  friend bool operator==(const Share&, const Share&) = default;

  double seconds = 0;  // With the exposed ones.
  double exposed_seconds = 0;
  int64_t flops = 0;
  int64_t received_bytes = 0;
  int64_t live_bytes = 0;
};

enum class Pass : uint8_t { kForward, kBackward, kRecomputed, kOther };

struct PassShares {
  Share& operator[](Pass pass) { return shares[static_cast<size_t>(pass)]; }
  const Share& operator[](Pass pass) const { return shares[static_cast<size_t>(pass)]; }
  PassShares& operator+=(const PassShares& other);
  Share Total() const;

  std::array<Share, 4> shares;
};

// As in breakdown.proto, and in its order, like the next.
enum class ScopeKind : uint8_t { kProgram = 1, kScope, kUnscoped, kArguments, kRest };

struct ScopeCost {
  ScopeKind kind = ScopeKind::kProgram;
  std::string name;
  std::string path;
  int32_t parent = -1;
  int64_t count = 1;
  PassShares passes;
};

// Given "layers_0/mlp", "layers_1/mlp" and "layers_1", it makes
//
//   (the program)
//     layers_*, count 2
//       mlp
//       (rest)
class ScopeTree {
 public:
  static constexpr int32_t kRoot = 0;

  // Adds the child if it is new. Unless they are unscoped, names that differ only in their numbers
  // share one.
  int32_t Child(int32_t parent, ScopeKind kind, std::string_view name);
  void Add(int32_t node, Pass pass, const Share& share) { nodes_[node].own[pass] += share; }

  // At most `most` entries, each before its children, which add up to it.
  std::vector<ScopeCost> Flatten(size_t most) &&;

 private:
  struct Node {
    ScopeKind kind = ScopeKind::kProgram;
    int32_t parent = -1;  // Always an earlier node.
    absl::btree_set<std::string> names;
    PassShares own;
    PassShares all;  // With its children's.
    std::vector<int32_t> children;
  };

  void KeepLargest(size_t most);
  std::string NameOf(const Node& node) const;
  void Append(int32_t node, int32_t parent, std::vector<ScopeCost>& out) const;

  std::vector<Node> nodes_ = std::vector<Node>(1);
  absl::flat_hash_map<std::tuple<int32_t, ScopeKind, std::string>, int32_t> by_name_;
};

}  // namespace shardc::explain
