#include "tests/random/brute_force.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "core/ir/tables.h"
#include "core/plan/reshard/resharder.h"

namespace shardc::brute_force {
namespace {

using Work = EinsumGraph::Op::Work;

constexpr int64_t kNever = int64_t{1} << 50;

// How a value lies. Axes are named by the letters x and y.
struct Layout {
  EinsumGraph::Spec dims;
  std::string partial;

  friend bool operator==(const Layout&, const Layout&) = default;
};

// Each way to deal x and y out to `places` lists, or to none of them.
std::vector<std::vector<std::string>> Deals(int places) {
  std::vector<std::vector<std::string>> deals;
  for (int x = -1; x < places; ++x) {
    for (int y = -1; y < places; ++y) {
      std::vector<std::string>& deal = deals.emplace_back(places);
      if (x >= 0) deal[x] += 'x';
      if (y >= 0) deal[y] += 'y';
      if (x >= 0 && x == y) deals.emplace_back(places)[x] = "yx";
    }
  }
  return deals;
}

// All layouts of one shape, and what it costs to get from one to others.
class ShapeLayouts {
 public:
  using Set = uint32_t;  // A bit for each layout. A matrix has 18.

  // Filling the table takes longer than most searches, so all graphs share one for each shape.
  static ShapeLayouts& Of(const std::array<int64_t, 2>& mesh, const std::vector<int64_t>& shape) {
    static std::map<std::pair<std::array<int64_t, 2>, std::vector<int64_t>>, ShapeLayouts> known;
    return known.try_emplace({mesh, shape}, mesh, shape).first->second;
  }

  ShapeLayouts(const std::array<int64_t, 2>& mesh, const std::vector<int64_t>& shape) {
    Tables tables;
    tables.meshes().push_back({.name = "mesh", .axes = {{"x", mesh[0]}, {"y", mesh[1]}}});
    Context context;
    Resharder resharder(tables, context);
    for (std::vector<std::string> deal : Deals(static_cast<int>(shape.size()) + 1)) {
      const std::string partial = deal.back();
      deal.pop_back();
      if (partial != "yx") layouts_.push_back({deal, partial});
    }
    const auto axes = [&](const std::string& names) {
      AxisList list;
      for (const char name : names) list.push_back(WholeAxis(tables.meshes(), 0, name - 'x'));
      return list;
    };
    std::vector<ShardingId> ids;
    for (const Layout& layout : layouts_) {
      std::vector<AxisList> dims;
      for (const std::string& names : layout.dims) dims.push_back(axes(names));
      ids.push_back(tables.Intern(Sharding(dims, axes(layout.partial))));
    }
    const TypeId type =
        tables.Intern(Type{.element = ElementType::kF32, .dims = Dims(shape.begin(), shape.end())});
    for (const ShardingId from : ids) {
      std::vector<int64_t>& row = bytes_.emplace_back();
      for (const ShardingId to : ids) row.push_back(resharder.FewestBytes(type, from, to, {}));
    }
    // The resharder keeps its tiles small, so two reshards can be cheaper than one.
    for (size_t via = 0; via < ids.size(); ++via) {
      for (std::vector<int64_t>& row : bytes_) {
        for (size_t to = 0; to < ids.size(); ++to)
          row[to] = std::min(row[to], row[via] + bytes_[via][to]);
      }
    }
  }

  int IndexOf(Layout layout) const {
    absl::c_sort(layout.partial);
    return static_cast<int>(absl::c_find(layouts_, layout) - layouts_.begin());
  }

  // The cheapest tree from one layout to all of `wanted`: a Steiner tree, by Dreyfus and Wagner's
  // recurrence. It goes to some layout, and forks there.
  int64_t Tree(int from, Set wanted) {
    if (wanted == 0) return 0;
    if (std::has_single_bit(wanted)) return bytes_[from][std::countr_zero(wanted)];
    const std::pair key(from, wanted);
    if (const auto known = trees_.find(key); known != trees_.end()) return known->second;
    int64_t least = kNever;
    for (int fork = 0; fork < std::ssize(layouts_); ++fork) {
      for (Set part = (wanted - 1) & wanted; part > (wanted ^ part); part = (part - 1) & wanted)
        least = std::min(least, bytes_[from][fork] + Tree(fork, part) + Tree(fork, wanted ^ part));
    }
    return trees_[key] = least;
  }

 private:
  std::vector<Layout> layouts_;
  std::vector<std::vector<int64_t>> bytes_;
  absl::flat_hash_map<std::pair<int, Set>, int64_t> trees_;
};

// Depth first over the ops. A branch is cut only when it is sure to pass a limit or the best plan.
class BruteForce {
 public:
  BruteForce(const EinsumGraph& graph, const PlanCosts& most) : graph_(graph), most_(most) {
    for (const std::vector<int64_t>& shape : graph.shapes)
      values_.push_back({&ShapeLayouts::Of(graph.mesh, shape)});
    for (size_t i = 0; i < graph.arguments.size(); ++i)
      values_[i].made = values_[i].layouts->IndexOf({graph.arguments[i], ""});
    for (const auto& [value, spec] : graph.results)
      values_[value].wanted |= 1U << values_[value].layouts->IndexOf({spec, ""});
    for (size_t op = 0; op < graph.ops.size(); ++op) options_.push_back(OptionsOf(op));
  }

  std::optional<int64_t> Run() {
    // Each option's work is counted beyond the least that its op can do, so limits cut early.
    PlanCosts least;
    for (std::vector<Option>& options : options_) {
      const int64_t flops = std::ranges::min(options, {}, &Option::flops).flops;
      const int64_t elements = std::ranges::min(options, {}, &Option::elements).elements;
      least.flops += flops;
      least.elements += elements;
      for (Option& option : options) {
        option.flops -= flops;
        option.elements -= elements;
      }
    }
    Visit(0, least);
    return best_;
  }

 private:
  struct Option {
    std::vector<int> layouts;  // Of the operands, and then of the result.
    int64_t flops = 0;
    int64_t elements = 0;
  };
  struct ValueState {
    ShapeLayouts* layouts = nullptr;
    int made = 0;
    ShapeLayouts::Set wanted = 0;

    int64_t Bytes() const { return layouts->Tree(made, wanted); }
  };

  int ValueOf(size_t op, size_t tensor) const {
    const std::vector<int>& operands = graph_.ops[op].operands;
    return tensor < operands.size() ? operands[tensor]
                                    : static_cast<int>(graph_.arguments.size() + op);
  }

  // An axis goes to one of the indices i, j and k, or to a linear set, which is then partial on it.
  std::vector<Option> OptionsOf(size_t id) const {
    const EinsumGraph::Op& op = graph_.ops[id];
    std::map<char, int64_t> sizes;
    for (size_t t = 0; t < op.indices.size(); ++t) {
      for (size_t d = 0; d < op.indices[t].size(); ++d)
        sizes[op.indices[t][d]] = graph_.shapes[ValueOf(id, t)][d];
    }
    std::vector<Option> options;
    for (const auto& deal : Deals(static_cast<int>(sizes.size() + op.linear_in.size()))) {
      const auto tile = [&](const std::string& indices) {
        int64_t elements = 1;
        for (const char index : indices) {
          elements *= sizes[index];
          for (const char axis : deal[index - 'i']) elements /= graph_.mesh[axis - 'x'];
        }
        return elements;
      };
      Option& option = options.emplace_back();
      for (size_t t = 0; t < op.indices.size(); ++t) {
        const bool result = t == op.operands.size();
        Layout layout;
        for (const char index : op.indices[t]) layout.dims.push_back(deal[index - 'i']);
        for (const auto& [index, size] : sizes) {
          if (result && !absl::c_linear_search(op.indices[t], index))
            layout.partial += deal[index - 'i'];
        }
        for (size_t set = 0; set < op.linear_in.size(); ++set) {
          if (result || (op.linear_in[set] >> t & 1) != 0)
            layout.partial += deal[sizes.size() + set];
        }
        option.layouts.push_back(values_[ValueOf(id, t)].layouts->IndexOf(layout));
      }
      if (op.work == Work::kProduct) option.flops = 2 * tile("ijk");
      if (op.work == Work::kElementwise) option.elements = tile("ij");
      if (op.work == Work::kReduction) option.elements = tile("ij") + tile("i");
    }
    return options;
  }

  // `spent` is of the ops before `op`. Its bytes can only grow, as later ops want more layouts.
  void Visit(size_t op, const PlanCosts& spent) {
    if (spent.bytes > most_.bytes || spent.flops > most_.flops || spent.elements > most_.elements)
      return;
    if (op == options_.size()) {
      best_ = spent.bytes;
      most_.bytes = spent.bytes - 1;
      return;
    }
    const std::vector<int>& operands = graph_.ops[op].operands;
    ValueState& result = values_[ValueOf(op, operands.size())];
    for (const Option& option : options_[op]) {
      result.made = option.layouts.back();
      int64_t bytes = spent.bytes + result.Bytes();
      std::array<ShapeLayouts::Set, 2> before = {};
      for (size_t i = 0; i < operands.size(); ++i) {
        ValueState& operand = values_[operands[i]];
        bytes -= operand.Bytes();
        before[i] = std::exchange(operand.wanted, operand.wanted | 1U << option.layouts[i]);
        bytes += operand.Bytes();
      }
      Visit(op + 1, {bytes, spent.flops + option.flops, spent.elements + option.elements});
      for (size_t i = operands.size(); i-- > 0;) values_[operands[i]].wanted = before[i];
    }
  }

  const EinsumGraph& graph_;
  PlanCosts most_;
  std::vector<ValueState> values_;
  std::vector<std::vector<Option>> options_;
  std::optional<int64_t> best_;
};

}  // namespace

std::optional<int64_t> FewestBytes(const EinsumGraph& graph, const PlanCosts& most) {
  return BruteForce(graph, most).Run();
}

}  // namespace shardc::brute_force
