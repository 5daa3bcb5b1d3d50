#include "core/search/auto/strategy.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/cost/work.h"
#include "core/ops/table.h"

namespace shardc::autoshard {
namespace {

// Less than this share of the flops or the bytes is not worth a word, and this much is "all".
constexpr double kLittle = 0.1;
constexpr double kNearlyAll = 0.85;

constexpr size_t kMostWeightsOfExpert = 4;
constexpr size_t kMostNames = 6;

// "a", "a and b", "a, b and c".
std::string Listed(std::vector<std::string> items) {
  if (items.size() > kMostNames) {
    items[kMostNames - 1] = absl::StrCat(items.size() - kMostNames + 1, " more");
    items.resize(kMostNames);
  }
  if (items.size() < 2) return absl::StrJoin(items, "");
  return absl::StrCat(absl::StrJoin(items.begin(), items.end() - 1, ", "), " and ", items.back());
}

// "params['layers'][3]['up']['kernel']" gives "`up`". An argument with no name has its result's, or
// else goes by its type.
std::string ShortName(std::string_view name, const Type& type) {
  constexpr std::array<std::string_view, 7> kVague = {"kernel",    "weight", "w",     "value",
                                                      "embedding", "result", "params"};
  const std::vector<std::string_view> parts =
      absl::StrSplit(name, absl::ByAnyChar("[]'\"."), absl::SkipEmpty());
  std::string_view last;
  for (const std::string_view part : parts) {
    if (name.starts_with('%') || absl::c_all_of(part, absl::ascii_isdigit) || part == "result")
      continue;
    if (last.empty() || !absl::c_linear_search(kVague, part) || last == "params") last = part;
  }
  return last.empty() ? absl::StrCat("the ", FormatType(type)) : absl::StrCat("`", last, "`");
}

// The dimension that has some of the axis, or -1.
int DimOf(const Sharding& sharding, AxisRef axis) {
  for (int d = 0; d < sharding.rank(); ++d) {
    if (Conflict(sharding.dim(d), AxisSpan(&axis, 1))) return d;
  }
  return -1;
}

bool HasFactor(const TensorFactors& tensor, int32_t factor) {
  return absl::c_any_of(tensor,
                        [&](const DimFactors& dim) { return absl::c_linear_search(dim, factor); });
}

}  // namespace

// What one axis does to each argument.
class Strategist::Tally {
 public:
  Tally(const Strategist& strategist, AxisRef axis)
      : own_(strategist),
        device_(strategist.device_),
        tables_(device_.program.tables()),
        axis_(axis) {
    for (size_t i = 0; i < device_.arguments.size(); ++i) Add(i);
  }

  AxisUse Use() const {
    using enum Parallelism;
    AxisUse use{.axis = axis_.axis};
    std::vector<std::string> parts;
    const auto say = [&](Parallelism parallelism, std::string words) {
      if (!absl::c_linear_search(use.parallelisms, parallelism))
        use.parallelisms.push_back(parallelism);
      parts.push_back(std::move(words));
    };
    const auto some = [](double share) { return share < kNearlyAll ? "some of " : ""; };
    if (Share(kBatch) >= kLittle)
      say(kData, by_dimension_[kInputs].empty() ? "the work on the batch" : "the batch");
    if (Share(kPositions) >= kLittle) say(kSequence, "the sequence");
    const double gathered = gathered_bytes_ / std::max(bytes_[kWeights], 1.0);
    const double state = split_bytes_[kState] / std::max(bytes_[kState], 1.0);
    const double weights = split_bytes_[kWeights] / std::max(bytes_[kWeights], 1.0);
    if (gathered >= kLittle)
      say(kFsdp, absl::StrCat(some(weights), "the weights (gathered for use)"));
    if (state >= weights + kLittle) say(kZero, absl::StrCat(some(state), "the optimizer's state"));
    if (Share(kColumns) + Share(kRows) >= kLittle) {
      if (!names_[kColumns].empty()) say(kTensor, Listed(names_[kColumns]) + " by column");
      if (!names_[kRows].empty()) say(kTensor, Listed(names_[kRows]) + " by row");
    }
    // Only the stages of a pipeline have weights of their own for every product.
    if (Share(kExperts) >= kNearlyAll && names_[kExperts].size() > kMostWeightsOfExpert) {
      parts.emplace_back("the weights by stage");
    } else if (Share(kExperts) >= kLittle) {
      say(kExpert, Listed(names_[kExperts]) + " by expert");
    }
    if (!parts.empty() && gathered < kLittle && unused_bytes_ > bytes_[kWeights] / 2)
      parts.emplace_back("the weights");
    for (const auto& [dim, names] : by_dimension_[kCaches])
      say(kCache, absl::StrCat("the cache by dimension ", dim));
    const bool says_nothing = parts.empty();
    for (const int role : {kInputs, kWeights}) {
      for (const auto& [dim, names] : by_dimension_[role]) {
        if (says_nothing) parts.push_back(absl::StrCat(Listed(names), " by dimension ", dim));
      }
    }
    absl::c_sort(use.parallelisms);
    use.text = parts.empty() ? "only ops and results" : absl::StrJoin(parts, ", ");
    return use;
  }

 private:
  enum Split : uint8_t { kBatch, kPositions, kColumns, kRows, kExperts, kNone };
  static constexpr int kInputs = static_cast<int>(Role::kInput);
  static constexpr int kWeights = static_cast<int>(Role::kWeight);
  static constexpr int kState = static_cast<int>(Role::kOptimizerState);
  static constexpr int kCaches = static_cast<int>(Role::kCache);

  double Share(Split split) const {
    return flops_[split] / std::max(absl::c_accumulate(flops_, 0.0), 1.0);
  }

  static void Note(std::vector<std::string>& names, const std::string& name) {
    if (names.size() <= 4 * kMostNames && !absl::c_linear_search(names, name))
      names.push_back(name);
  }

  void Add(size_t argument) {
    const Tile& stored = device_.tiles[device_.arguments[argument]];
    const auto bytes = static_cast<double>(device_.source->type(stored.global).Bytes());
    const int role = static_cast<int>(own_.roles_.arguments[argument]);
    const int dim = DimOf(tables_[stored.sharding], axis_);
    bytes_[role] += bytes;
    split_bytes_[role] += dim >= 0 ? bytes : 0;
    if (dim >= 0) Note(by_dimension_[role][dim], own_.names_[argument]);
    const FirstUse& use = own_.first_uses_[argument];
    if (use.step == nullptr) {
      unused_bytes_ += role == kWeights && dim >= 0 ? bytes : 0;
      return;
    }
    const Split split = SplitOf(use);
    // A stack of layers that a loop walks counts by its size.
    const ValueId used = device_.tiles[use.step->operands[use.operand]].global;
    const auto layers =
        static_cast<double>(device_.source->type(stored.global).ElementCount()) /
        static_cast<double>(std::max<int64_t>(device_.source->type(used).ElementCount(), 1));
    flops_[split] +=
        layers * static_cast<double>(Flops(device_.source->op(use.step->source)).value);
    if (split == kColumns || split == kRows || split == kExperts) {
      Note(names_[split], own_.names_[argument] + (dim >= 0 ? "" : " (stored whole)"));
    } else if (dim >= 0) {
      gathered_bytes_ += bytes;
    }
  }

  Split SplitOf(const FirstUse& use) const {
    const std::optional<FactorRule> rule = RuleOf(device_.source->op(use.step->source));
    if (!rule.has_value()) return kNone;
    const TensorFactors& weight = rule->operands[use.operand];
    const int other = use.operand == 0 ? 1 : 0;
    const TensorFactors& data = rule->operands[other];
    const auto dim_in = [&](int operand) {
      return DimOf(tables_[device_.tiles[use.step->operands[operand]].sharding], axis_);
    };
    if (const int d = dim_in(use.operand); d >= 0 && !weight[d].empty()) {
      if (rule->factors[weight[d][0]].kind == FactorKind::kReduced) return kRows;
      const bool in_results = HasFactor(rule->results[0], weight[d][0]);
      return HasFactor(data, weight[d][0]) || !in_results ? kExperts : kColumns;
    }
    const int d = dim_in(other);
    if (d < 0) return kNone;
    const auto is_own = [&](const DimFactors& dim) {
      return !dim.empty() && !HasFactor(weight, dim[0]);
    };
    return absl::c_find_if(data, is_own) - data.begin() == d ? kBatch : kPositions;
  }

  const Strategist& own_;
  const DeviceProgram& device_;
  const Tables& tables_;
  const AxisRef axis_;
  std::array<double, kNone + 1> flops_ = {};  // Of the weights' first products.
  std::array<std::vector<std::string>, kNone> names_;
  // By role.
  std::array<double, 4> bytes_ = {};
  std::array<double, 4> split_bytes_ = {};
  std::array<std::map<int, std::vector<std::string>>, 4> by_dimension_;
  double gathered_bytes_ = 0;
  double unused_bytes_ = 0;  // Of split weights whose product was not found, as in a kernel.
};

Strategist::Strategist(const DeviceProgram& device, absl::Span<const Tie> ties)
    : device_(device),
      roles_(FindRoles(*device.source, ties)),
      first_uses_(device.arguments.size()) {
  const Program& program = *device.source;
  std::vector<std::string_view> names = ArgumentNames(program);
  for (const Tie tie : ties) {
    if (program.interface().arguments[tie.argument].name.empty())
      names[tie.argument] = program.interface().results[tie.result].name;
  }
  for (size_t i = 0; i < names.size(); ++i)
    names_.push_back(ShortName(names[i], program.type(program.main().arguments[i])));
  for (const Step& step : device.steps) {
    if (step.kind != StepKind::kCompute || !step.source.valid()) continue;
    const OpView op = program.op(step.source);
    if (!Has(op, Trait::kContraction) || op.operand_count() < 2) continue;
    for (const int operand : {0, 1}) {
      const int32_t origin = roles_.origins[op.operand(operand)];
      if (origin >= 0 && roles_.arguments[origin] == Role::kWeight &&
          first_uses_[origin].step == nullptr)
        first_uses_[origin] = {&step, operand};
    }
  }
}

std::vector<AxisUse> Strategist::Uses(int mesh) const {
  std::vector<AxisUse> uses;
  for (const AxisRef axis : AllAxes(device_.program.meshes(), mesh))
    uses.push_back(Tally(*this, axis).Use());
  return uses;
}

std::string StrategyText(absl::Span<const AxisUse> uses, const Mesh& mesh) {
  std::vector<std::string> clauses;
  for (size_t i = 0; i < uses.size(); ++i) {
    std::vector<std::string> axes;
    bool said = false;
    for (size_t j = 0; j < uses.size(); ++j) {
      if (uses[j].text != uses[i].text) continue;
      said |= j < i;
      axes.push_back(absl::StrCat("`", mesh.axes[uses[j].axis].name, "`"));
    }
    if (!said) clauses.push_back(absl::StrCat(uses[i].text, " over ", Listed(std::move(axes))));
  }
  return clauses.empty() ? "everything on one device" : absl::StrJoin(clauses, "; ");
}

void NameAxes(absl::Span<const AxisUse> uses, Mesh& mesh) {
  using enum Parallelism;
  constexpr std::array<std::pair<Parallelism, std::string_view>, 7> kNames = {
      {{kExpert, "expert"},
       {kTensor, "model"},
       {kSequence, "sequence"},
       {kFsdp, "fsdp"},
       {kData, "data"},
       {kZero, "data"},
       {kCache, "model"}}};
  if (uses.empty()) mesh.axes[0].name = "data";
  std::map<std::string, int> taken;
  for (const AxisUse& use : uses) {
    const auto named = absl::c_find_if(kNames, [&](const auto& entry) {
      return absl::c_linear_search(use.parallelisms, entry.first);
    });
    std::string name =
        named != kNames.end() ? std::string(named->second) : std::string(1, "xyz"[use.axis % 3]);
    if (const int count = ++taken[name]; count > 1) absl::StrAppend(&name, count);
    mesh.axes[use.axis].name = std::move(name);
  }
}

}  // namespace shardc::autoshard
