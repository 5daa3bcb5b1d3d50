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

// Some dimensions of each value. They go by their sizes, which no op that XLA moves a slice over
// changes. A dimension that is mistaken for another of its size costs only a needless guard.
class MarkedDims {
 public:
  bool Has(ValueId value, int64_t size) const {
    const auto found = sizes_.find(value);
    return found != sizes_.end() && std::ranges::count(found->second, size) > 0;
  }
  void Add(ValueId value, int64_t size) {
    if (!Has(value, size)) sizes_[value].push_back(size);
  }
  void PassOn(const Program& program, ValueId from, ValueId to) {
    if (!sizes_.contains(from)) return;
    for (const int64_t size : program.type(to).dims) {
      if (Has(from, size)) Add(to, size);
    }
  }

 private:
  absl::flat_hash_map<ValueId, Dims> sizes_;
};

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
  Guard(Program& program, Context& context) : program_(program), context_(context) {}

  absl::Status Run() {
    RETURN_IF_ERROR(Survey(program_.main()));
    for (const auto [from, to] : flows_) cut_before_.PassOn(program_, from, to);
    for (const auto [from, to] : std::views::reverse(flows_)) cut_later_.PassOn(program_, to, from);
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
      // XLA may find such an op idle, as it does a product with 1, and drop it.
      if (op.kind() == kCollective ? !op.collective().MovesData() : Has(op, Trait::kFusible)) {
        for (const ValueId operand : op.operands()) flows_.emplace_back(operand, op.result());
      }
      // It inlines calls, branches that are certain, and loops of one trip.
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
    if (op.kind() != kDynamicSlice && op.kind() != kGather && op.kind() != kScatter) return;
    const Dims window = WindowOf(op);
    if (window.empty()) return;
    const Dims& table = op.operand_type(0).dims;
    Builder b(program_, region, op.location());
    const auto replace = [&](int i, ValueId value) { program_.SetOperand(op.id(), i, value); };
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
  MarkedDims cut_before_;  // By a window that the value comes from.
  MarkedDims cut_later_;   // By a window that is taken of it.
};

}  // namespace

absl::Status GuardNestedSlices(Program& program, Context& context) {
  return Guard(program, context).Run();
}

}  // namespace shardc
