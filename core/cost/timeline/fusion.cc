#include "core/cost/timeline/fusion.h"

#include <algorithm>
#include <cstdint>

#include "core/cost/timeline/transposes.h"
#include "core/ops/memory_kinds.h"
#include "core/ops/reordering.h"
#include "core/ops/table.h"

namespace shardc::timeline {
namespace {

// Bounds on computing a value again: the operands to visit, and the bytes read over its own.
constexpr int32_t kMostRepeatedOperands = 64;
constexpr float kMostRepeatedReads = 1.25;
// An elementwise op that is not cheap, such as an exponential, counts as so many more operands.
constexpr int32_t kOperandsOfDearOp = 4;

// A step over mesh axes that moves no data is a slice, an index or a mask.
bool IsFusible(const OpView& op) {
  return op.kind() == OpKind::kCollective ? !op.collective().MovesData() : Has(op, Trait::kFusible);
}

class Fuser {
 public:
  Fuser(const Program& program, const HostPlacement& placement)
      : program_(program),
        placement_(placement),
        orders_(FindReadOrders(program)),
        values_(program.value_ids().size()) {}

  // Ids rise from definitions to uses.
  IdVector<ValueId, char> Run() {
    for (const OpId id : program_.op_ids()) Measure(program_.op(id));
    for (const RegionId region : program_.region_ids()) {
      for (const ValueId result : program_.region(region).results) values_[result].stored = true;
    }
    IdVector<ValueId, char> fused(values_.size());
    for (int32_t index = program_.op_ids().size(); index-- > 0;) {
      const OpView op = program_.op(OpId(index));
      if (Decide(op)) fused[op.result()] = 1;
    }
    return fused;
  }

 private:
  struct State {
    bool fusible = false;
    bool repeatable = false;
    bool stored = false;  // A user needs it in memory.
    bool shared = false;  // Several kernels use it.
    OpId kernel;          // The last op of one that does.
    // What computing it again would take.
    int32_t operands = 0;
    float read_bytes = 0;
    ValueId largest;  // Of the stored values that it reads, which counts once.
  };

  float Bytes(ValueId value) const { return static_cast<float>(program_.type(value).Bytes()); }

  void Measure(const OpView& op) {
    if (op.result_count() != 1 || !IsFusible(op) || placement_.IsHostView(op)) return;
    State& state = values_[op.result()];
    state.fusible = true;
    if (!Has(op, Trait::kCheap | Trait::kElementwise) ||
        op.operand_count() > kMostRepeatedOperands) {
      return;
    }
    if (!Has(op, Trait::kCheap)) state.operands = kOperandsOfDearOp;
    ValueId previous;
    for (const ValueId operand : op.operands()) {
      if (operand == previous) continue;
      previous = operand;
      const State& input = values_[operand];
      state.operands += 1 + (input.repeatable ? input.operands : 0);
      state.read_bytes += input.repeatable ? input.read_bytes : Bytes(operand);
      const ValueId largest = input.repeatable ? input.largest : operand;
      if (!largest.valid()) continue;
      if (largest == state.largest) state.read_bytes -= Bytes(largest);
      if (!state.largest.valid() || Bytes(largest) > Bytes(state.largest)) state.largest = largest;
    }
    const float bytes = Bytes(op.result());
    if (PicksElements(op)) {
      state.read_bytes = std::min(state.read_bytes, bytes);
      state.largest = {};  // Another part of it is another read.
    }
    state.repeatable =
        state.operands <= kMostRepeatedOperands && state.read_bytes <= kMostRepeatedReads * bytes;
  }

  // Takes an op whose users have been decided, and returns whether its result is fused.
  bool Decide(const OpView& op) {
    const State own = op.result_count() == 1 ? values_[op.result()] : State();
    const bool fused =
        own.fusible && !own.stored && own.kernel.valid() && (!own.shared || own.repeatable);
    const OpId kernel = fused ? own.kernel : op.id();
    const bool absorbs = own.fusible || Has(op, Trait::kEndsFusion);
    const bool on_host = op.result_count() > 0 && placement_.OnHost(op.result());
    for (int i = 0; i < op.operand_count(); ++i) {
      const ValueId operand = op.operand(i);
      const bool crosses = placement_.OnHost(operand) != on_host;
      // The host makes a fill anew.
      if (!placement_.OnHost(operand) && placement_.ReadsOnHost(op, i) && IsFill(program_, operand))
        continue;
      State& input = values_[operand];
      input.stored |= !absorbs || crosses || program_.value(operand).region != op.parent();
      input.stored |= orders_[operand] == ReadOrder::kMixed && Has(op, Trait::kReduction);
      input.shared |= (fused && own.shared) || (input.kernel.valid() && input.kernel != kernel);
      input.kernel = kernel;
    }
    return fused;
  }

  const Program& program_;
  const HostPlacement& placement_;
  const IdVector<ValueId, ReadOrder> orders_;
  IdVector<ValueId, State> values_;
};

}  // namespace

IdVector<ValueId, char> FindFused(const Program& program, const HostPlacement& placement) {
  return Fuser(program, placement).Run();
}

bool IsView(const OpView& op, const HostPlacement& placement) {
  if (IsMove(op)) return placement.OnHost(op.operand(0)) == placement.OnHost(op.result());
  return IsChipView(op) || placement.IsHostView(op);
}

bool IsChipView(const OpView& op) {
  return Has(op, Trait::kView) && ReorderingOf(op) != Reordering::kGeneral;
}

bool KeepsPlaces(const OpView& op) {
  return op.kind() == OpKind::kReshape || op.kind() == OpKind::kShardingConstraint ||
         Has(op, Trait::kElementwise);
}

bool IsUpdate(const OpView& op) { return Has(op, Trait::kUpdates) && op.result_count() == 1; }

bool PicksElements(const OpView& op) {
  return op.kind() == OpKind::kCollective ? op.collective().kind == CollectiveKind::kSlice
                                          : Has(op, Trait::kPicksElements);
}

}  // namespace shardc::timeline
