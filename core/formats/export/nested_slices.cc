#include "core/formats/export/nested_slices.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/status_macros.h"
#include "core/ops/builder.h"
#include "core/ops/slicing.h"
#include "core/ops/table.h"

namespace shardc {
namespace {

using enum OpKind;

// The shape of the one part of its first operand that the op reads or writes, at a place that is
// known only as it runs. Empty for any other op.
Dims WindowOf(const OpView& op) {
  const bool takes_tile =
      op.kind() == kCollective && op.collective().kind == CollectiveKind::kSlice;
  if (takes_tile || op.kind() == kDynamicSlice) return op.result_type().dims;
  if (op.kind() == kDynamicUpdateSlice) return op.operand_type(1).dims;
  if (op.kind() != kGather && op.kind() != kScatter) return {};
  const Slicing slicing = Slicing::Of(op);
  const int64_t numbers = op.operand_type(slicing.indices_operand).ElementCount();
  if (numbers == 0 || numbers != std::ssize(slicing.indexed)) return {};
  Dims window = op.operand_type(0).dims;
  for (const int64_t d : slicing.indexed) window[d] = slicing.Thickness(op, d);
  return window;
}

// Whether XLA is sure to compute the op. It may find any other idle, as it does a product with 1, a
// sum of one element, or a reshape that the next undoes.
bool IsNeverIdle(const OpView& op) {
  if (op.kind() == kCollective) return op.collective().MovesData();
  if (op.result_count() == 0 || Has(op, Trait::kOpaque)) return false;
  const int64_t elements = op.result_type().ElementCount();
  if (op.kind() == kReduce) return op.operand_type(0).ElementCount() > elements;
  return Has(op, Trait::kContraction) && Info(op).flops(op).value / 2 > elements;
}

// For each value, a set of sizes of dimensions. A dimension goes by its size, as that is the same
// wherever XLA moves a slice. Taking one for another costs only a needless guard.
class SizeSets {
 public:
  explicit SizeSets(const Program& program) : sets_(program.value_ids().size()) {}

  bool Has(ValueId value, int64_t size) const {
    const auto found = bits_.find(size);
    return found != bits_.end() && (sets_[value] & found->second) != 0;
  }
  void Add(ValueId value, int64_t size) {
    sets_[value] |= bits_.try_emplace(size, uint64_t{1} << bits_.size() % 64).first->second;
  }
  void PassOn(ValueId from, ValueId to) { sets_[to] |= sets_[from]; }

 private:
  absl::flat_hash_map<int64_t, uint64_t> bits_;  // By size.
  IdVector<ValueId, uint64_t> sets_;
};

// The operands that say where the op's window lies.
std::pair<int, int> IndexOperands(const OpView& op) {
  if (op.kind() == kDynamicSlice) return {1, op.operand_count()};
  if (op.kind() == kDynamicUpdateSlice) return {2, op.operand_count()};
  const int indices = Slicing::Of(op).indices_operand;
  return {indices, indices + 1};
}

// Indices in their own type, with each component from 0 to its limit.
ValueId WithinLimits(Builder& b, ValueId indices, Dims limits) {
  const Type& type = b.type(indices);
  const bool is_signed = ClassOf(type.element) == ElementClass::kSigned;
  const int bits = std::min(BitWidth(type.element) - (is_signed ? 1 : 0), 62);
  for (int64_t& limit : limits) limit = std::min(limit, (int64_t{1} << bits) - 1);
  const ValueId most =
      limits.size() == 1
          ? b.Integer(limits[0], type.element)
          : b.Reshape(b.Constant(type.WithDims({std::ssize(limits)}),
                                 absl::StrCat("[", absl::StrJoin(limits, ", "), "]")),
                      type.dims);
  indices = b.Binary(kMinimum, indices, most);
  return is_signed ? b.Binary(kMaximum, indices, b.Zero(type.element)) : indices;
}

class Guard {
 public:
  Guard(Program& program, Context& context)
      : program_(program), context_(context), cut_before_(program), cut_later_(program) {}

  absl::Status Run() {
    RETURN_IF_ERROR(Survey(program_.main()));
    for (const auto [from, to] : flows_) cut_before_.PassOn(from, to);
    for (const auto [from, to] : std::views::reverse(flows_)) cut_later_.PassOn(to, from);
    for (const RegionId region : program_.region_ids()) {
      for (const OpId id : std::exchange(program_.region(region).ops, {})) {
        RETURN_IF_ERROR(context_.Poll());
        AddGuards(program_.op(id), region);
        program_.region(region).ops.push_back(id);
      }
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Survey(const Region& region) {
    for (const OpId id : region.ops) {
      RETURN_IF_ERROR(context_.Poll());
      const OpView op = program_.op(id);
      MarkCuts(op);
      if (IsNeverIdle(op)) continue;
      if (Has(op, Trait::kLanes) || op.kind() == kCall) {
        AddFlows(op.operands(), op.results());
      } else if (op.result_count() > 0) {
        // From each operand to each result, by way of the first.
        for (const ValueId operand : op.operands()) flows_.emplace_back(operand, op.result());
        for (int i = 1; i < op.result_count(); ++i) flows_.emplace_back(op.result(), op.result(i));
      }
      // XLA inlines calls, branches that are certain, and loops of one trip.
      for (const RegionId inner_id : op.regions()) {
        const Region& inner = program_.region(inner_id);
        AddFlows(op.operands(), inner.arguments);
        RETURN_IF_ERROR(Survey(inner));
        AddFlows(inner.results, op.results());
      }
    }
    return absl::OkStatus();
  }

  template <typename Values>
  void AddFlows(ValueSpan from, const Values& to) {
    if (std::ssize(from) != std::ssize(to)) return;
    for (int32_t i = 0; i < std::ssize(from); ++i) flows_.emplace_back(from[i], to[i]);
  }

  void MarkCuts(const OpView& op) {
    const Dims window = WindowOf(op);
    for (size_t d = 0; d < window.size(); ++d) {
      const int64_t size = op.operand_type(0).dims[d];
      if (window[d] == size) continue;
      for (int i = 0; i < op.result_count(); ++i) cut_later_.Add(op.operand(i), size);
      if (!Has(op, Trait::kUpdates)) cut_before_.Add(op.result(), window[d]);
    }
  }

  // Whether the op's window of operand `table` could meet another along dimension `d`.
  bool IsNested(const OpView& op, int table, DimSpan window, int64_t d) const {
    const int64_t size = op.operand_type(table).dims[d];
    return window[d] < size && (cut_before_.Has(op.operand(table), size) ||
                                (op.kind() != kScatter && cut_later_.Has(op.result(), window[d])));
  }

  void AddGuards(const OpView& op, RegionId region) {
    const Dims window = WindowOf(op);
    if (window.empty() || op.kind() == kCollective) return;
    const Dims& table = op.operand_type(0).dims;
    Builder b(program_, region, op.location());
    const auto replace = [&](int i, ValueId value) { program_.SetOperand(op.id(), i, value); };
    const auto [first, end] = IndexOperands(op);
    for (int i = first; i < end; ++i) {
      if (BitWidth(op.operand_type(i).element) < 32)
        replace(i, b.Convert(op.operand(i), ElementType::kI32));
    }
    if (op.kind() == kDynamicUpdateSlice) return;
    if (op.kind() == kDynamicSlice) {
      for (int d = 0; d < std::ssize(window); ++d) {
        if (IsNested(op, 0, window, d))
          replace(1 + d, WithinLimits(b, op.operand(1 + d), {table[d] - window[d]}));
      }
      return;
    }
    const DimSpan indexed = Slicing::Of(op).indexed;
    for (int i = 0; i < op.result_count(); ++i) {
      if (std::ranges::none_of(indexed, [&](int64_t d) { return IsNested(op, i, window, d); }))
        continue;
      if (op.kind() == kScatter) {
        replace(i, b.Add(kOptimizationBarrier, {op.operand(i)}, op.operand_type(i)));
      } else {
        Dims limits;
        for (const int64_t d : indexed) limits.push_back(table[d] - window[d]);
        replace(1, WithinLimits(b, op.operand(1), limits));
      }
    }
  }

  Program& program_;
  Context& context_;
  // From a value to one that XLA might see it through, in the order of execution.
  std::vector<std::pair<ValueId, ValueId>> flows_;
  SizeSets cut_before_;  // To which windows have cut what the value comes from.
  SizeSets cut_later_;   // Which windows cut in what comes from it.
};

}  // namespace

absl::Status GuardNestedSlices(Program& program, Context& context) {
  return Guard(program, context).Run();
}

}  // namespace shardc
