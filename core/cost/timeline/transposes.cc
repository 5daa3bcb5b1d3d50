#include "core/cost/timeline/transposes.h"

#include <cstdint>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "core/cost/timeline/fusion.h"
#include "core/ops/reordering.h"
#include "core/ops/table.h"

namespace shardc::timeline {
namespace {

// How many casts, reshapes and barriers may stand between a slice and its gather.
constexpr int kMostCasts = 8;

ReadOrder OrderOfFused(const OpView& op, Reordering reordering,
                       const IdVector<ValueId, ReadOrder>& orders) {
  const Program& program = op.program();
  const Tables& tables = program.tables();
  const TypeId result = program.type_id(op.result());
  ReadOrder last = ReadOrder::kAny;
  int inputs = 0;
  bool straight = false;
  bool transposed = false;
  for (const ValueId operand : op.operands()) {
    if (orders[operand] == ReadOrder::kAny) continue;
    const TypeId type = program.type_id(operand);
    if (type != result && tables.ElementCount(type) < tables.ElementCount(result)) continue;
    ++inputs;
    last = orders[operand];
    (last == ReadOrder::kTransposed ? transposed : straight) = true;
  }
  if (inputs > 0 && reordering != Reordering::kNone) return ReadOrder::kTransposed;
  if (inputs <= 1) return last;
  if (!transposed) return ReadOrder::kStraight;
  return straight ? ReadOrder::kMixed : ReadOrder::kTransposed;
}

// The loop whose body takes the value as an argument or whose result it is, and in which lane.
std::optional<std::pair<OpView, int>> LaneOf(const Program& program, ValueId id) {
  const Value& value = program.value(id);
  const OpId holder = value.op.valid() ? value.op : program.region(value.region).parent;
  if (!holder.valid() || program.op(holder).kind() != OpKind::kWhile) return std::nullopt;
  const OpView loop = program.op(holder);
  const ValueId first =
      value.op.valid() ? loop.result() : program.region(value.region).arguments[0];
  return std::pair(loop, id.index() - first.index());
}

class StackFinder {
 public:
  StackFinder(const ProgramFacts& facts, const HostPlacement& placement)
      : facts_(facts), program_(facts.program()), placement_(placement) {}

  StackCopies Find() && {
    for (const OpId id : program_.op_ids()) {
      const OpView op = program_.op(id);
      if (op.parent() == program_.interface().main) continue;
      if (GathersInnerDimension(op)) {
        AddIfArgument(op.operand(0));
      } else if (IsSliceOfStack(op) && WasFilledTransposed(StackOf(op))) {
        Add(op);
      }
    }
    return std::move(copies_);
  }

 private:
  // What the op's first operand is outside the loops that only pass it on.
  ValueId StackOf(const OpView& op) const {
    ValueId value = op.operand(0);
    while (const auto lane = LaneOf(program_, value)) {
      const Region& body = lane->first.region(1);
      if (body.results[lane->second] != body.arguments[lane->second]) break;
      value = lane->first.operand(lane->second);
    }
    return value;
  }

  bool IsSliceOfStack(const OpView& op) const {
    return Has(op, Trait::kPicksElements) && op.operand_count() > 1 &&
           program_.value(StackOf(op)).region != op.parent() && !placement_.OnHost(op.operand(0));
  }

  bool WasFilledTransposed(ValueId stack) {
    const auto lane = LaneOf(program_, stack);
    if (!lane.has_value() || !program_.value(stack).op.valid()) return false;
    const OpId writer = program_.value(lane->first.region(1).results[lane->second]).op;
    if (!writer.valid() || !IsUpdate(program_.op(writer))) return false;
    if (orders_.size() == 0) orders_ = FindReadOrders(facts_);
    return orders_[program_.op(writer).operand(1)] == ReadOrder::kTransposed;
  }

  void AddIfArgument(ValueId gathered) {
    for (int casts = 0; casts < kMostCasts && program_.value(gathered).op.valid(); ++casts) {
      const OpView op = program_.op(program_.value(gathered).op);
      if (IsSliceOfStack(op)) {
        const Value& stack = program_.value(StackOf(op));
        if (!stack.op.valid() && stack.region == program_.interface().main) Add(op);
      }
      if (!Has(op, Trait::kPassesOn) && (!KeepsPlaces(op) || op.operand_count() != 1)) return;
      gathered = op.operand(gathered.index() - op.result().index());
    }
  }

  void Add(const OpView& slice) {
    const ValueId stack = StackOf(slice);
    OpView outermost = slice;
    while (outermost.parent() != program_.value(stack).region)
      outermost = program_.op(program_.region(outermost.parent()).parent);
    if (outermost.kind() == OpKind::kWhile && known_.emplace(outermost.id(), stack).second)
      copies_[outermost.id()].push_back(stack);
  }

  const ProgramFacts& facts_;
  const Program& program_;
  const HostPlacement& placement_;
  IdVector<ValueId, ReadOrder> orders_;  // Empty until it is needed.
  absl::flat_hash_set<std::pair<OpId, ValueId>> known_;
  StackCopies copies_;
};

}  // namespace

IdVector<ValueId, ReadOrder> FindReadOrders(const ProgramFacts& facts) {
  const Program& program = facts.program();
  IdVector<ValueId, ReadOrder> orders(program.value_ids().size(), ReadOrder::kStraight);
  for (const OpId id : program.op_ids()) {
    const OpView op = program.op(id);
    if (op.result_count() == 1 && facts[id].Has(Trait::kFusible))
      orders[op.result()] = OrderOfFused(op, facts[id].reordering, orders);
  }
  return orders;
}

StackCopies FindStackCopies(const ProgramFacts& facts, const HostPlacement& placement) {
  return facts.HasOp(OpKind::kWhile) ? StackFinder(facts, placement).Find() : StackCopies();
}

}  // namespace shardc::timeline
