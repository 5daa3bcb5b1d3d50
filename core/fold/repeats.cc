#include "core/fold/repeats.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "core/base/status_macros.h"

namespace shardc {
namespace {

// A layer may hold so many nodes with one label, and still be found from the first of them.
constexpr int kMostGuesses = 24;
constexpr double kLeastShareExplained = 0.8;
// Of all guesses together, for each node.
constexpr int64_t kStepsPerNode = 60;
// Without landmarks, only a longer layer is worth folding.
constexpr int32_t kLeastPlainNodes = 8;
// A value with more users, such as a mask, belongs to no layer.
constexpr size_t kMostUsers = 32;

class Matcher {
 public:
  Matcher(absl::Span<const FlowNode> nodes, Context& context)
      : nodes_(nodes),
        context_(context),
        users_(nodes.size()),
        next_like_(nodes.size(), -1),
        next_(nodes.size(), -1),
        previous_(nodes.size(), -1) {
    absl::flat_hash_map<int32_t, int32_t> last_with_label;
    for (int32_t node = 0; node < std::ssize(nodes); ++node) {
      for (int32_t i = 0; i < std::ssize(nodes[node].inputs); ++i) {
        const FlowNode::Input input = nodes[node].inputs[i];
        if (input.node >= 0)
          users_[input.node].push_back({{input.output, nodes[node].label, i}, node});
      }
      const auto [last, is_new] = last_with_label.try_emplace(nodes[node].label, node);
      if (!is_new) next_like_[std::exchange(last->second, node)] = node;
    }
    for (auto& users : users_) absl::c_sort(users);
  }

  absl::StatusOr<Repeats> Run() {
    const int64_t most_steps = 10'000 + kStepsPerNode * std::ssize(nodes_);
    for (const bool landmarks : {true, false}) {
      for (int32_t node = 0; node < std::ssize(nodes_) && steps_ < most_steps; ++node) {
        if (nodes_[node].landmark != landmarks || nodes_[node].inputs.empty()) continue;
        int32_t later = next_like_[node];
        for (int guess = 0; guess < kMostGuesses && later >= 0 && !IsPaired(node); ++guess) {
          const int64_t before = steps_;
          Try(node, later);
          later = next_like_[later];
          RETURN_IF_ERROR(context_.Poll(1 + (steps_ - before) / 16));
        }
      }
    }
    return Collect();
  }

 private:
  // How a node uses another: which output, its own label, and as which input.
  using Role = std::tuple<int32_t, int32_t, int32_t>;
  using Users = absl::InlinedVector<std::pair<Role, int32_t>, 2>;

  bool IsPaired(int32_t node) const { return next_[node] >= 0 || previous_[node] >= 0; }

  // A node has at most one next and one previous, so the pairs form chains, and a wrong pair cannot
  // draw the different ops of one layer together.
  void Pair(int32_t a, int32_t b) {
    ++steps_;
    if (a < 0 || b < 0 || a == b || next_[a] >= 0 || previous_[b] >= 0) return;
    if (nodes_[a].label != nodes_[b].label) return;
    next_[a] = b;
    previous_[b] = a;
    paired_.push_back(a);
  }

  void PairInputs(int32_t a) {
    const auto& first = nodes_[a].inputs;
    const auto& second = nodes_[next_[a]].inputs;
    for (size_t i = 0; i < first.size(); ++i) {
      if (first[i].output == second[i].output) Pair(first[i].node, second[i].node);
    }
  }

  // Users in one role go together in order, if both have equally many.
  void PairUsers(int32_t a) {
    const Users& first = users_[a];
    const Users& second = users_[next_[a]];
    if (first.size() > kMostUsers || second.size() > kMostUsers) return;
    for (auto run = first.begin(); run != first.end();) {
      const auto role = &Users::value_type::first;
      const auto own = std::ranges::equal_range(first, run->first, {}, role);
      const auto other = std::ranges::equal_range(second, run->first, {}, role);
      for (int64_t i = 0; own.size() == other.size() && i < std::ssize(own); ++i)
        Pair(own[i].second, other[i].second);
      run = own.end();
    }
  }

  void Try(int32_t a, int32_t b) {
    paired_.clear();
    Pair(a, b);
    // Inputs leave no doubt, so they go first.
    for (size_t inputs = 0, users = 0; users < paired_.size();) {
      if (inputs < paired_.size()) {
        PairInputs(paired_[inputs++]);
      } else {
        PairUsers(paired_[users++]);
      }
    }
    if (!paired_.empty() && IsLayer(a, b)) return;
    for (const int32_t node : paired_) previous_[std::exchange(next_[node], -1)] = -1;
  }

  bool IsLayer(int32_t a, int32_t b) {
    const int32_t length = b - a;
    if (std::ssize(paired_) < length / 8) return false;
    steps_ += length;
    std::vector<char> depends(length + 1);
    depends[0] = 1;
    int32_t followers = 1;
    int32_t explained = 1;
    int32_t landmarks = nodes_[a].landmark ? 1 : 0;
    for (int32_t node = a + 1; node <= b; ++node) {
      for (const FlowNode::Input input : nodes_[node].inputs) {
        if (input.node >= a && input.node < node) depends[node - a] |= depends[input.node - a];
      }
      if (node == b || depends[node - a] == 0) continue;
      ++followers;
      explained += next_[node] >= 0 ? 1 : 0;
      landmarks += nodes_[node].landmark ? 1 : 0;
    }
    // Two equal products in a row are more often the halves of one block than two layers.
    const bool thrice = next_[b] >= 0;
    const bool enough =
        landmarks >= 2 || (thrice && (landmarks == 1 || followers >= kLeastPlainNodes));
    return depends[length] != 0 && enough && explained >= kLeastShareExplained * followers;
  }

  Repeats Collect() const {
    Repeats repeats{.first = std::vector<int32_t>(nodes_.size(), -1)};
    for (int32_t node = 0; node < std::ssize(nodes_); ++node) {
      int32_t count = 0;
      // A chain may close into a ring.
      const auto mark = [&](int32_t from, const std::vector<int32_t>& links) {
        for (; from >= 0 && repeats.first[from] < 0; from = links[from], ++count)
          repeats.first[from] = node;
      };
      mark(node, next_);
      mark(previous_[node], previous_);
      if (nodes_[node].landmark) repeats.layers = std::max(repeats.layers, count);
    }
    return repeats;
  }

  const absl::Span<const FlowNode> nodes_;
  Context& context_;
  std::vector<Users> users_;        // Sorted.
  std::vector<int32_t> next_like_;  // The next node with the same label.
  std::vector<int32_t> next_;       // The same op, one layer on.
  std::vector<int32_t> previous_;
  std::vector<int32_t> paired_;  // The first nodes of the pairs of the present guess.
  int64_t steps_ = 0;
};

}  // namespace

absl::StatusOr<Repeats> FindRepeats(absl::Span<const FlowNode> nodes, Context& context) {
  return Matcher(nodes, context).Run();
}

}  // namespace shardc
