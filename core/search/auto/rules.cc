#include "core/search/auto/rules.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/select.h"
#include "core/ops/memory_kinds.h"

namespace shardc::autoshard {
namespace {

constexpr std::string_view kDigits = "0123456789";
// Of a name's numbers, one of the first so many may count its layers.
constexpr int kMostNumbers = 6;
constexpr size_t kLongestName = 500;

bool HasNames(const Program& program) {
  const std::vector<Port>& ports = program.interface().arguments;
  return absl::c_none_of(
      ports, [](const Port& port) { return port.name.empty() || port.name.size() > kLongestName; });
}

// With * for its number at that position, or for all of them if that is -1.
std::string Starred(std::string_view name, int position) {
  std::string starred;
  for (int number = 0; !name.empty(); ++number) {
    const size_t begin = std::min(name.find_first_of(kDigits), name.size());
    const size_t end = std::min(name.find_first_not_of(kDigits, begin), name.size());
    const bool stars = begin < end && (position < 0 || number == position);
    absl::StrAppend(&starred, name.substr(0, stars ? begin : end), stars ? "*" : "");
    name.remove_prefix(end);
  }
  return starred;
}

class Grouper {
 public:
  Grouper(const Program& program, absl::Span<const ShardingId> shardings)
      : program_(program), shardings_(shardings) {}

  // `like` differ only in their numbers.
  std::vector<Family> Group(const std::vector<int>& like) const {
    std::vector<Family> best = GroupBy(like, 0);
    for (int position = 1; position < kMostNumbers && best.size() > 1; ++position) {
      std::vector<Family> families = GroupBy(like, position);
      if (families.size() < best.size()) best = std::move(families);
    }
    return best;
  }

 private:
  std::string_view NameOf(int i) const { return program_.interface().arguments[i].name; }
  std::pair<TypeId, ShardingId> KindOf(int i) const {
    return {program_.value(program_.main().arguments[i]).type, shardings_[i]};
  }

  // Of those with one pattern, the commonest kind has it, and the others go by their own names.
  std::vector<Family> GroupBy(const std::vector<int>& like, int position) const {
    std::map<std::string, std::map<std::pair<TypeId, ShardingId>, std::vector<int>>> by_pattern;
    for (const int i : like) by_pattern[Starred(NameOf(i), position)][KindOf(i)].push_back(i);
    std::vector<Family> families;
    for (const auto& [pattern, kinds] : by_pattern) {
      const auto commonest =
          std::ranges::max_element(kinds, {}, [](const auto& kind) { return kind.second.size(); });
      for (const auto& [kind, arguments] : kinds) {
        if (kind == commonest->first && arguments.size() > 1) {
          families.push_back({pattern, arguments});
          continue;
        }
        for (const int i : arguments) families.push_back({std::string(NameOf(i)), {i}});
      }
    }
    return families;
  }

  const Program& program_;
  const absl::Span<const ShardingId> shardings_;
};

// The keys of the code's SPECS, which are ends of paths. So one key serves a weight and its state.
class PathEnds {
 public:
  PathEnds(const Program& program, absl::Span<const ShardingId> shardings,
           absl::Span<const Family> families, absl::Span<const Role> roles) {
    const auto is_weight = [&](const Family& family) {
      return roles[family.arguments[0]] == Role::kWeight;
    };
    std::optional<std::string_view> root;  // What the paths of all weights begin with.
    for (const Family& family : families) {
      if (!is_weight(family)) continue;
      const std::string_view common =
          absl::FindLongestCommonPrefix(root.value_or(family.name), family.name);
      root = family.name.size() == common.size() ||
                     !absl::StrContains("[.", family.name[common.size()])
                 ? common.substr(
                       0, common.find_last_of("[.") == common.npos ? 0 : common.find_last_of("[."))
                 : common;
    }
    for (const Family& family : families) {
      if (is_weight(family)) Set(family.name.substr(root->size()), shardings[family.arguments[0]]);
    }
    // A whole path always wins, so each argument needs at most one key of its own.
    for (bool by_family = true, added = true; added; by_family = false) {
      added = by_family;
      for (const Family& family : families) {
        for (const int i : family.arguments) {
          const std::string_view name = program.interface().arguments[i].name;
          if (Find(name) != shardings[i])
            added |= Set(by_family ? family.name : std::string(name), shardings[i]);
        }
      }
    }
  }

  const std::vector<std::pair<std::string, ShardingId>>& keys() const { return keys_; }

 private:
  bool Set(const std::string& key, ShardingId sharding) {
    if (!known_.try_emplace(key, sharding).second) return false;
    keys_.emplace_back(key, sharding);
    return true;
  }

  // As the code does it.
  ShardingId Find(std::string_view name) const {
    std::vector<std::string> paths = {std::string(name)};
    for (int position = 0; paths.size() == 1 || paths.back() != name; ++position)
      paths.push_back(Starred(name, position));
    for (size_t start = 0; start < name.size(); ++start) {
      for (const std::string_view path : paths) {
        const auto found = known_.find(path.substr(std::min(start, path.size())));
        if (found != known_.end()) return found->second;
      }
    }
    return {};
  }

  absl::flat_hash_map<std::string, ShardingId> known_;
  std::vector<std::pair<std::string, ShardingId>> keys_;
};

std::string Literal(std::string_view text) {
  std::string escaped = absl::Utf8SafeCEscape(text);
  std::string literal = "\"";
  for (size_t i = 0; i < escaped.size(); ++i) {
    // Between double quotes, a single one needs no backslash.
    const bool escapes = escaped[i] == '\\';
    if (escapes && escaped[i + 1] != '\'') literal += '\\';
    literal += escaped[escapes ? ++i : i];
  }
  return literal + "\"";
}

std::string Tuple(const std::vector<std::string>& items) {
  return absl::StrCat("(", absl::StrJoin(items, ", "), items.size() == 1 ? ",)" : ")");
}

std::string SpecCode(MeshSpan meshes, const Sharding& sharding) {
  const auto names = [&](AxisSpan axes) {
    std::vector<std::string> literals;
    for (const AxisRef axis : axes) literals.push_back(Literal(AxisName(meshes, axis)));
    return literals;
  };
  std::vector<std::string> dims;
  for (const AxisList& axes : sharding.dims())
    dims.push_back(axes.empty() ? "None" : axes.size() == 1 ? names(axes)[0] : Tuple(names(axes)));
  // A random key has one dimension less in JAX.
  while (!dims.empty() && dims.back() == "None") dims.pop_back();
  if (!sharding.unreduced().empty())
    dims.push_back(
        absl::StrCat("unreduced={", absl::StrJoin(names(sharding.unreduced()), ", "), "}"));
  return absl::StrCat("P(", absl::StrJoin(dims, ", "), ")");
}

constexpr std::string_view kByName = R"(}


def shardings(name, tree):
    """For the argument `name` of the step, or for its next value."""

    def of_leaf(path, _):
        leaf = name + jax.tree_util.keystr(path)
        numbers = re.finditer("[0-9]+", leaf)
        paths = [leaf] + [f"{leaf[: n.start()]}*{leaf[n.end() :]}" for n in numbers]
        ends = (path[start:] for start in range(len(leaf)) for path in paths)
        return NamedSharding(mesh, next((SPECS[end] for end in ends if end in SPECS), P()))

    return jax.tree_util.tree_map_with_path(of_leaf, tree)
)";

constexpr std::string_view kByPosition = R"(]


def shardings(*args):
    """For all arguments of the step. Lower it with debug_info=True to get rules by name."""
    specs = {i: spec for positions, spec in SPECS for i in positions}
    if len(specs) != len(jax.tree.leaves(args)):
        raise ValueError("jit left out unused arguments, so lower again with keep_unused=True")
    leaves = [NamedSharding(mesh, specs[i]) for i in range(len(specs))]
    return jax.tree.unflatten(jax.tree.structure(args), leaves)
)";

// Comments on what the code cannot give to JAX.
std::string Caveats(const Program& program, int mesh, absl::Span<const ShardingId> shardings,
                    absl::Span<const Family> families) {
  const MeshSpan meshes = program.meshes();
  std::string text = meshes[mesh].device_ids.empty()
                         ? ""
                         : "# The program orders its devices in a way of its own, so use its mesh "
                           "and not this one.\n";
  for (const auto& [name, arguments] : families) {
    const auto is_odd = [&](AxisRef axis) { return axis != WholeAxis(meshes, mesh, axis.axis); };
    const Sharding& sharding = program.tables()[shardings[arguments[0]]];
    if (sharding.mesh().value_or(mesh) != mesh || absl::c_any_of(sharding.SplitAxes(), is_odd))
      absl::StrAppend(&text, "# ", Literal(name),
                      " is annotated with a sub-axis or another mesh, so keep its own sharding.\n");
    const std::string_view kind =
        HostMemoryKind(program.tables()[program.interface().arguments[arguments[0]].attributes]);
    if (!kind.empty())
      absl::StrAppend(&text, "# ", Literal(name), " is offloaded, so add .with_memory_kind(",
                      Literal(kind), ") to its sharding.\n");
  }
  return text.empty() ? text : text + "\n";
}

// "range(2, 290, 9)", or a list.
std::string PositionsCode(const std::vector<int>& positions) {
  const int step = positions.size() > 2 ? positions[1] - positions[0] : 0;
  const auto uneven = [step](int a, int b) { return b - a != step; };
  if (step == 0 || absl::c_adjacent_find(positions, uneven) != positions.end())
    return absl::StrCat("[", absl::StrJoin(positions, ", "), "]");
  return absl::StrCat("range(", positions[0], ", ", positions.back() + 1, ", ", step, ")");
}

}  // namespace

std::vector<Family> FindFamilies(const Program& program, absl::Span<const ShardingId> shardings,
                                 absl::Span<const Role> roles) {
  std::vector<Family> families;
  if (HasNames(program)) {
    std::map<std::string, std::vector<int>> like;
    for (int i = 0; i < std::ssize(shardings); ++i)
      like[Starred(program.interface().arguments[i].name, -1)].push_back(i);
    for (const auto& [pattern, arguments] : like)
      absl::c_move(Grouper(program, shardings).Group(arguments), std::back_inserter(families));
  } else {
    std::map<std::tuple<TypeId, ShardingId, Role>, std::vector<int>> like;
    for (int i = 0; i < std::ssize(shardings); ++i)
      like[{program.value(program.main().arguments[i]).type, shardings[i], roles[i]}].push_back(i);
    for (const auto& [kind, arguments] : like) {
      families.push_back({absl::StrCat(arguments.size() == 1 ? "argument " : "arguments ",
                                       absl::StrJoin(PositionSelectors(arguments), ",")),
                          arguments});
    }
  }
  std::ranges::sort(families, {}, [](const Family& family) { return family.arguments[0]; });
  return families;
}

std::string JaxCode(const Program& program, int mesh, absl::Span<const ShardingId> shardings,
                    absl::Span<const Family> families, absl::Span<const Role> roles,
                    absl::Span<const std::pair<int, ShardingId>> other_results) {
  std::vector<std::string> sizes;
  std::vector<std::string> names;
  for (const MeshAxis& axis : program.meshes()[mesh].axes) {
    sizes.push_back(absl::StrCat(axis.size));
    names.push_back(Literal(axis.name));
  }
  const bool named = HasNames(program);
  std::string code = absl::StrCat(
      named ? "import re\n\n" : "",
      "import jax\nfrom jax.sharding import AxisType, NamedSharding, PartitionSpec as P\n\n",
      "mesh = jax.make_mesh(", Tuple(sizes), ", ", Tuple(names), ", axis_types=(AxisType.Auto,) * ",
      sizes.size(), ")\n\n", Caveats(program, mesh, shardings, families));
  const auto spec = [&](ShardingId id) { return SpecCode(program.meshes(), program.tables()[id]); };
  if (!other_results.empty()) {
    code +=
        "# The results that are no argument's next value, by their positions among the "
        "leaves.\nRESULTS = {\n";
    for (const auto& [position, sharding] : other_results)
      absl::StrAppend(&code, "    ", position, ": ", spec(sharding), ",\n");
    code += "}\n\n";
  }
  absl::StrAppend(
      &code,
      named ? "# By the end of a path. The longest wins, and a * stands for a number.\nSPECS = {\n"
            : "SPECS = [\n");

  if (named) {
    const PathEnds ends(program, shardings, families, roles);
    for (const auto& [key, sharding] : ends.keys())
      absl::StrAppend(&code, "    ", Literal(key), ": ", spec(sharding), ",\n");
    return absl::StrCat(code, kByName);
  }
  for (const auto& [name, arguments] : families)
    absl::StrAppend(&code, "    (", PositionsCode(arguments), ", ", spec(shardings[arguments[0]]),
                    "),\n");
  return absl::StrCat(code, kByPosition);
}

}  // namespace shardc::autoshard
