// Which op of the model a buffer is owed to: see WritersOf().
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/cost/placement.h"
#include "core/cost/timeline/fusion.h"
#include "core/cost/timeline/outline.h"
#include "core/ops/memory_kinds.h"
#include "core/ops/table.h"

namespace shardc::timeline {
namespace {

// Slots that a loop passes round in a circle have no writer, so the search must end by itself.
constexpr int kMostSteps = 64;

// Whether its result has just the elements of its operand.
bool OnlyRearranges(const OpView& op) {
  return (Has(op, Trait::kFree) || IsMove(op)) && op.operand_count() == 1 &&
         op.result_count() == 1 &&
         op.operand_type(0).ElementCount() == op.result_type().ElementCount();
}

class Writers {
 public:
  explicit Writers(const Program& program);

  Writer Of(ValueId value) const;

 private:
  void AddLoop(const OpView& loop);

  const Program& program_;
  // For each value that only stands for another, that other.
  absl::flat_hash_map<ValueId, ValueId> stands_for_;
};

Writers::Writers(const Program& program) : program_(program) {
  for (const OpId id : program.op_ids()) {
    const OpView op = program.op(id);
    if (op.kind() == OpKind::kWhile) {
      AddLoop(op);
    } else if (op.kind() == OpKind::kOptimizationBarrier) {
      for (int i = 0; i < op.result_count(); ++i) stands_for_[op.result(i)] = op.operand(i);
    }
  }
}

void Writers::AddLoop(const OpView& loop) {
  const Region& body = loop.region(1);
  for (int slot = 0; slot < loop.result_count(); ++slot) {
    const ValueId initial = loop.operand(slot);
    const bool is_written = body.results[slot] != body.arguments[slot];
    const ValueId next = is_written ? body.results[slot] : initial;
    for (const ValueId carried :
         {loop.region(0).arguments[slot], body.arguments[slot], loop.result(slot)}) {
      stands_for_[carried] = next;
    }
    if (is_written && IsFill(program_, initial)) stands_for_.try_emplace(initial, next);
  }
}

Writer Writers::Of(ValueId value) const {
  const Value& own = program_.value(value);
  const Writer plain = {own.op.valid() ? own.op : program_.region(own.region).parent};
  bool carried = false;
  bool stacked = false;
  for (int step = 0; step < kMostSteps; ++step) {
    if (const auto other = stands_for_.find(value); other != stands_for_.end()) {
      value = other->second;
      carried = true;
      continue;
    }
    if (!program_.value(value).op.valid()) break;
    const OpView op = program_.op(program_.value(value).op);
    if (IsUpdate(op) && op.regions().empty() && op.parent() != program_.interface().main &&
        (carried || stands_for_.contains(op.operand(0)))) {
      value = op.operand(1);
      stacked = true;
    } else if ((carried || stacked) && OnlyRearranges(op)) {
      value = op.operand(0);
    } else {
      return {op.id(), stacked};
    }
  }
  return plain;
}

}  // namespace

std::vector<Writer> WritersOf(const Program& program, absl::Span<const Buffer> buffers) {
  const Writers writers(program);
  std::vector<Writer> found;
  found.reserve(buffers.size());
  for (const Buffer& buffer : buffers) found.push_back(writers.Of(buffer.value));
  return found;
}

}  // namespace shardc::timeline
