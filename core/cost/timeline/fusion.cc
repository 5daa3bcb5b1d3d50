#include "core/cost/timeline/fusion.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "core/cost/timeline/transposes.h"
#include "core/ops/reordering.h"
#include "core/ops/table.h"

namespace shardc::timeline {
namespace {

// Bounds on computing a value again: the operands to visit, and the bytes read over its own.
constexpr int32_t kMostRepeatedOperands = 64;
constexpr float kMostRepeatedReads = 1.25;
// An elementwise op that is not cheap, such as an exponential, counts as so many more operands.
constexpr int32_t kOperandsOfDearOp = 4;

class Fuser {
 public:
  Fuser(const ProgramFacts& facts, const HostPlacement& placement)
      : facts_(facts),
        program_(facts.program()),
        tables_(program_.tables()),
        placement_(placement),
        orders_(FindReadOrders(facts)),
        values_(program_.value_ids().size()) {}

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
    bool stored = false;  // A user needs it in memory.
    bool shared = false;  // Several kernels use it.
    // Whether it may be computed again, and if so what that takes.
    bool repeatable = false;
    uint8_t operands = 0;
    float read_bytes = 0;
    ValueId largest;  // Of the stored values that it reads, which counts once.
    OpId kernel;      // The last op of a kernel that uses it.
  };

  float Bytes(ValueId value) const {
    return static_cast<float>(tables_.Bytes(program_.type_id(value)));
  }
  bool CanFuse(const OpView& op, const OpFacts& facts) const {
    return facts.is_fusible && !placement_.IsHostView(op);
  }

  void Measure(const OpView& op) {
    const OpFacts& facts = facts_[op.id()];
    if (!facts.Has(Trait::kCheap | Trait::kElementwise) || !CanFuse(op, facts) ||
        op.operand_count() > kMostRepeatedOperands) {
      return;
    }
    int32_t operands = facts.Has(Trait::kCheap) ? 0 : kOperandsOfDearOp;
    float read_bytes = 0;
    ValueId largest;
    float largest_bytes = -1;
    ValueId previous;
    for (const ValueId operand : op.operands()) {
      if (std::exchange(previous, operand) == operand) continue;
      const State& input = values_[operand];
      const ValueId read = input.repeatable ? input.largest : operand;
      const float bytes = read.valid() ? Bytes(read) : -1;
      operands += 1 + input.operands;
      read_bytes += input.repeatable ? input.read_bytes : bytes;
      if (read.valid() && read == largest) read_bytes -= bytes;
      if (bytes > largest_bytes) {
        largest = read;
        largest_bytes = bytes;
      }
    }
    const float bytes = Bytes(op.result());
    if (facts.picks_elements) {
      read_bytes = std::min(read_bytes, bytes);
      largest = {};  // Another part of it is another read.
    }
    if (operands > kMostRepeatedOperands || read_bytes > kMostRepeatedReads * bytes) return;
    values_[op.result()] = {.repeatable = true,
                            .operands = static_cast<uint8_t>(operands),
                            .read_bytes = read_bytes,
                            .largest = largest};
  }

  // Takes an op whose users have been decided, and returns whether its result is fused.
  bool Decide(const OpView& op) {
    const OpFacts& facts = facts_[op.id()];
    const bool fusible = CanFuse(op, facts);
    bool fused = false;
    bool shared = false;
    OpId kernel = op.id();
    if (fusible) {
      const State& own = values_[op.result()];
      fused = !own.stored && own.kernel.valid() && (!own.shared || own.repeatable);
      shared = fused && own.shared;
      if (fused) kernel = own.kernel;
    }
    const bool absorbs = fusible || facts.Has(Trait::kEndsFusion);
    const bool reduces = facts.Has(Trait::kReduction);
    const RegionId region = op.parent();
    const ValueSpan operands = op.operands();
    for (int i = 0; i < std::ssize(operands); ++i) {
      const ValueId operand = operands[i];
      State& input = values_[operand];
      if (placement_.uses_host()) {
        if (IsMadeAnewOnHost(op, i)) continue;
        if (ChangesMemory(op, i)) input.stored = true;
      }
      if (!absorbs || program_.value(operand).region != region ||
          (reduces && orders_[operand] == ReadOrder::kMixed)) {
        input.stored = true;
      }
      if (shared || (input.kernel.valid() && input.kernel != kernel)) input.shared = true;
      input.kernel = kernel;
    }
    return fused;
  }

  bool IsMadeAnewOnHost(const OpView& op, int operand) const {
    return !placement_.OnHost(op.operand(operand)) && placement_.ReadsOnHost(op, operand) &&
           IsFill(program_, op.operand(operand));
  }
  bool ChangesMemory(const OpView& op, int operand) const {
    const bool on_host = op.result_count() > 0 && placement_.OnHost(op.result());
    return placement_.OnHost(op.operand(operand)) != on_host;
  }

  const ProgramFacts& facts_;
  const Program& program_;
  const Tables& tables_;
  const HostPlacement& placement_;
  const IdVector<ValueId, ReadOrder> orders_;
  IdVector<ValueId, State> values_;
};

}  // namespace

IdVector<ValueId, char> FindFused(const ProgramFacts& facts, const HostPlacement& placement) {
  return Fuser(facts, placement).Run();
}

// A step over mesh axes that moves no data is a slice, an index or a mask.
bool IsFusible(const OpView& op) {
  if (op.result_count() != 1) return false;
  return op.kind() == OpKind::kCollective ? !op.collective().MovesData() : Has(op, Trait::kFusible);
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
