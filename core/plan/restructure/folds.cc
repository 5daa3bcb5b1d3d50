#include "core/plan/restructure/folds.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "core/base/status_macros.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/table.h"
#include "core/plan/restructure/copier.h"
#include "core/plan/restructure/dim_classes.h"

namespace shardc::restructure {
namespace {

using ClassId = DimClasses::ClassId;

// The sizes of a dimension's parts, major to minor. Those at even places are split over devices
// into single elements, and the others lie within a device. [1, 2, 4, 2] is the example of folds.h.
// Empty for the usual order, in which the split parts come first.
using Interleaving = Dims;

// `counts` says how many ways each factor is split.
Interleaving InterleavingOf(const FactorRule& rule, const DimFactors& factors, DimSpan counts) {
  Interleaving parts = {1};
  const auto append = [&](int64_t size, bool split) {
    if (size == 1) return;
    if ((parts.size() % 2 == 1) != split) parts.push_back(1);
    parts.back() *= size;
  };
  for (const int32_t factor : factors) {
    append(counts[factor], true);
    append(rule.factors[factor].size / counts[factor], false);
  }
  return parts.size() > 2 ? parts : Interleaving();
}

// For each dimension on one side of a reshape, how the sharding of the other side would lie on it.
std::vector<Interleaving> InterleavingsOf(const FactorRule& rule, const TensorFactors& folded,
                                          const TensorFactors& other, const Sharding& sharding) {
  Dims counts(rule.factors.size(), 1);
  for (int d = 0; d < sharding.rank(); ++d) {
    AxisList rest = sharding.dim(d);
    for (const int32_t factor : other[d]) {
      const AxisList taken = DividingPrefix(rest, rule.factors[factor].size);
      counts[factor] = GroupSize(taken);
      if (counts[factor] < rule.factors[factor].size) break;
      rest = Without(rest, taken);
    }
  }
  std::vector<Interleaving> dims;
  for (const DimFactors& factors : folded) dims.push_back(InterleavingOf(rule, factors, counts));
  return dims;
}

// A dimension of a reshape's operand or result that it would take no exchange to have interleaved.
struct Fold {
  OpId reshape;
  bool in_result = false;
  int64_t dim = 0;
  Interleaving parts;
};

std::vector<Fold> FindFolds(const Simplified& simplified) {
  const Program& program = *simplified.program;
  absl::flat_hash_map<std::tuple<TypeId, TypeId, ShardingId, ShardingId>, std::vector<Fold>> known;
  std::vector<Fold> folds;
  for (const OpId id : program.op_ids()) {
    const OpView op = program.op(id);
    if (op.kind() != OpKind::kReshape || simplified.recomputed[op.result()] != 0) continue;
    const ShardingId before = simplified.shardings.values[op.operand(0)];
    const ShardingId after = simplified.shardings.values[op.result()];
    const auto [like, is_new] = known.try_emplace(
        {program.value(op.operand(0)).type, program.value(op.result()).type, before, after});
    const std::optional<FactorRule> rule = is_new ? RuleOf(op) : std::nullopt;
    for (const bool in_result : {false, true}) {
      if (!rule) break;
      const std::vector<Interleaving> dims =
          in_result ? InterleavingsOf(*rule, rule->results[0], rule->operands[0],
                                      program.tables()[before])
                    : InterleavingsOf(*rule, rule->operands[0], rule->results[0],
                                      program.tables()[after]);
      for (int64_t d = 0; d < std::ssize(dims); ++d) {
        if (!dims[d].empty()) like->second.push_back({OpId(), in_result, d, dims[d]});
      }
    }
    for (const Fold& fold : like->second) folds.emplace_back(fold).reshape = id;
  }
  return folds;
}

// Gives each class the order that spares most, if that outweighs reordering where the class ends.
class OrderChooser {
 public:
  OrderChooser(const Simplified& simplified, const DimClasses& classes)
      : simplified_(simplified), program_(*simplified.program), classes_(classes) {}

  absl::flat_hash_map<ClassId, Interleaving> Choose(absl::Span<const Fold> folds,
                                                    absl::Span<const OpId> ops) && {
    for (const Fold& fold : folds) {
      const OpView op = program_.op(fold.reshape);
      const ValueId value = fold.in_result ? op.result() : op.operand(0);
      gains_[{classes_.Of(value, fold.dim), fold.parts}] += Bytes(value);
    }
    for (const OpId op : ops) AddEnds(program_.op(op));
    for (const ValueId result : program_.main().results) AddUntied(result);
    absl::flat_hash_map<ClassId, Interleaving> orders;
    for (const auto& [key, gain] : gains_) {
      if (gain <= to_beat_[key.first]) continue;
      to_beat_[key.first] = gain;
      orders[key.first] = key.second;
    }
    return orders;
  }

 private:
  double Bytes(ValueId value) const { return static_cast<double>(program_.type(value).Bytes()); }

  // A value that is whole along the dimension can be reordered where it lies.
  void AddEnd(ValueId value, int64_t dim) {
    const Sharding& sharding = program_.tables()[simplified_.shardings.values[value]];
    if (simplified_.recomputed[value] == 0 && !sharding.dim(dim).empty())
      to_beat_[classes_.Of(value, dim)] += kEndShare * Bytes(value);
  }

  void AddUntied(ValueId value) {
    for (int64_t d = 0; d < program_.type(value).rank(); ++d) {
      if (classes_.ResultTie(value, d) != nullptr) AddEnd(value, d);
    }
  }

  void AddEnds(const OpView& op) {
    for (int i = 0; i < op.operand_count(); ++i) {
      const ValueId value = op.operand(i);
      const OpId maker = program_.value(value).op;
      for (int64_t d = 0; d < program_.type(value).rank(); ++d) {
        const bool taken = classes_.OperandTie(op, i, d) != nullptr;
        if (taken == (classes_.ResultTie(value, d) != nullptr)) continue;
        const bool reshaped = taken ? maker.valid() && program_.op(maker).kind() == OpKind::kReshape
                                    : op.kind() == OpKind::kReshape;
        if (!reshaped) AddEnd(value, d);
      }
    }
  }

  // An end costs an all-to-all, and a fold in the usual order that or a gather.
  static constexpr double kEndShare = 0.5;

  const Simplified& simplified_;
  const Program& program_;
  const DimClasses& classes_;
  absl::btree_map<std::pair<ClassId, Interleaving>, double> gains_;
  absl::flat_hash_map<ClassId, double>
      to_beat_;  // Bytes, at the ends of each class or else of its best order.
};

class Reorderer : public Copier {
 public:
  Reorderer(const Simplified& simplified, const DimClasses& classes,
            absl::flat_hash_map<ClassId, Interleaving> orders, Context& context)
      : Copier(simplified, context),
        program_(*simplified.program),
        classes_(classes),
        orders_(std::move(orders)) {}

 private:
  // A value, and the dimensions along which it is in its class's order.
  struct Stored {
    ValueId value;
    Dims reordered;
  };

  void Visit(const OpView& op) override {
    Values operands;
    for (int i = 0; i < op.operand_count(); ++i) {
      const auto tied = [&](int64_t d) { return classes_.OperandTie(op, i, d) != nullptr; };
      operands.push_back(InOrder(op.operand(i), ReorderedDims(op.operand(i), tied)));
    }
    const bool reshapes = op.kind() == OpKind::kReshape && classes_.rule(op.id()) != nullptr;
    const Values results = reshapes ? Values{Reshape(operands[0], op.result_type().dims)}
                                    : Emit(op, operands, AttributesFor(op, operands));
    for (int i = 0; i < op.result_count(); ++i) {
      const ValueId result = op.result(i);
      const auto tied = [&](int64_t d) { return classes_.ResultTie(result, d) != nullptr; };
      const Stored stored{results[i], ReorderedDims(result, tied)};
      if (!stored.reordered.empty()) stored_[result] = stored;
      Define(result, Convert(result, stored, {}));
    }
  }

  // Indices that were sorted are so no longer in another order.
  AttributesId AttributesFor(const OpView& op, const Values& operands) {
    if (!op.attributes().Flag(attr::kIndicesAreSorted) || operands[1] == CopyOf(op.operand(1)))
      return op.attributes_id();
    return b().tables().Intern(Attributes(op.attributes()).Remove(attr::kIndicesAreSorted));
  }

  Dims ReorderedDims(ValueId value, absl::FunctionRef<bool(int64_t)> tied) const {
    Dims dims;
    for (int64_t d = 0; d < program_.type(value).rank(); ++d) {
      if (tied(d) && orders_.contains(classes_.Of(value, d))) dims.push_back(d);
    }
    return dims;
  }

  ValueId InOrder(ValueId value, const Dims& reordered) {
    if (reordered.empty()) return CopyOf(value);
    const auto found = stored_.find(value);
    return Convert(value, found == stored_.end() ? Stored{CopyOf(value), {}} : found->second,
                   reordered);
  }

  ValueId Convert(ValueId value, const Stored& stored, const Dims& reordered) {
    Dims seen;         // The parts of all dimensions, as they are stored.
    Dims permutation;  // And as they are wanted.
    for (int64_t d = 0; d < program_.type(value).rank(); ++d) {
      const bool is = absl::c_linear_search(stored.reordered, d);
      const bool wanted = absl::c_linear_search(reordered, d);
      const int64_t first = std::ssize(seen);
      if (is == wanted) {
        seen.push_back(program_.type(value).dims[d]);
        permutation.push_back(first);
        continue;
      }
      const Interleaving& parts = orders_.at(classes_.Of(value, d));
      Dims split_first = DimRange(0, std::ssize(parts));
      absl::c_stable_partition(split_first, [](int64_t place) { return place % 2 == 0; });
      for (int64_t i = 0; i < std::ssize(parts); ++i) {
        seen.push_back(parts[is ? split_first[i] : i]);
        permutation.push_back(
            first + (is ? absl::c_find(split_first, i) - split_first.begin() : split_first[i]));
      }
    }
    if (absl::c_is_sorted(permutation)) return stored.value;
    return Reshape(b().Transpose(Reshape(stored.value, seen), permutation),
                   program_.type(value).dims);
  }

  // Between two reshapes the value would be folded in the usual order, so they become one.
  ValueId Reshape(ValueId x, DimSpan shape) {
    if (const auto found = unreshaped_.find(x); found != unreshaped_.end()) x = found->second;
    const ValueId result = b().Reshape(x, shape);
    if (result != x) unreshaped_[result] = x;
    return result;
  }

  const Program& program_;
  const DimClasses& classes_;
  const absl::flat_hash_map<ClassId, Interleaving> orders_;
  absl::flat_hash_map<ValueId, Stored> stored_;       // By old value.
  absl::flat_hash_map<ValueId, ValueId> unreshaped_;  // The operand of each new reshape.
};

}  // namespace

absl::StatusOr<std::optional<Simplified>> ReorderFolds(const Simplified& simplified,
                                                       Context& context) {
  const Program& program = *simplified.program;
  const std::vector<Fold> folds = FindFolds(simplified);
  if (folds.empty()) return std::nullopt;
  const HostPlacement placement(program);
  const std::vector<OpId> ops = PartitionedOps(program);
  // What has no operands makes its elements from their positions.
  const DimClasses classes(program, ops, [&](const OpView& op) {
    return op.operand_count() > 0 && IsEditable(op, placement);
  });
  RETURN_IF_ERROR(context.Poll(std::ssize(ops)));
  auto orders = OrderChooser(simplified, classes).Choose(folds, ops);
  if (orders.empty()) return std::nullopt;
  return Reorderer(simplified, classes, std::move(orders), context).Run();
}

}  // namespace shardc::restructure
