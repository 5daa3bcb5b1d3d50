#include "core/cost/loops/batching.h"

#include <cstdint>
#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/eval/fold.h"
#include "core/ops/rule_set.h"
#include "core/ops/table.h"

namespace shardc::loops {
namespace {

// Of values that one search may visit, which also bounds its recursion.
constexpr int kMostVisits = 512;

// Whether its results follow from its operands alone.
bool IsFunction(const OpView& op) {
  if (HasEffects(op) || Has(op, Trait::kOpaque | Trait::kCommunicates)) return false;
  return op.regions().empty() ||
         (op.regions().size() == 1 && RegionCombiner(op.program(), op.region()).has_value());
}

class Matcher {
 public:
  explicit Matcher(const OpView& loop) : loop_(loop), program_(loop.program()) {}

  bool Alike(ValueId a, ValueId b) {
    a = AsInBody(a);
    b = AsInBody(b);
    if (a == b || alike_.contains(std::pair(a, b))) return true;
    const Value& first = program_.value(a);
    const Value& second = program_.value(b);
    if (--visits_ < 0 || !first.op.valid() || !second.op.valid() || first.type != second.type) {
      return false;
    }
    const OpView x = program_.op(first.op);
    const OpView y = program_.op(second.op);
    const bool alike = x.kind() == y.kind() && x.attributes_id() == y.attributes_id() &&
                       x.result_count() == 1 && IsFunction(x) && IsFunction(y) &&
                       (x.regions().empty() || RegionCombiner(program_, x.region()) ==
                                                   RegionCombiner(program_, y.region())) &&
                       absl::c_equal(x.operands(), y.operands(),
                                     [&](ValueId p, ValueId q) { return Alike(p, q); });
    if (alike) alike_.emplace(a, b);
    return alike;
  }

 private:
  ValueId AsInBody(ValueId value) const {
    value = CopySource(program_, value);
    const int64_t slot = SlotOf(program_, loop_.regions()[0], value);
    return slot < 0 ? value : loop_.region(1).arguments[slot];
  }

  OpView loop_;
  const Program& program_;
  absl::flat_hash_set<std::pair<ValueId, ValueId>> alike_;
  int visits_ = kMostVisits;
};

class BatchingFinder {
 public:
  BatchingFinder(const OpView& loop, ValueId predicate)
      : loop_(loop), program_(loop.program()), matcher_(loop), found_{.predicate = predicate} {
    const Dims& shape = program_.type(predicate).dims;
    for (int64_t d = 0; d < std::ssize(shape); ++d) {
      if (shape[d] != 1) batch_.push_back(d);
    }
  }

  std::optional<Batching> Run() && {
    if (batch_.empty() || !StaysOnceDone(found_.predicate, batch_)) return std::nullopt;
    return std::move(found_);
  }

 private:
  // Whether the part of `value` that belongs to a member stops changing when that member is done.
  // `dims` are the value's batch dimensions, each kAbsent if it does not have it.
  bool StaysOnceDone(ValueId value, const Dims& dims) {
    const Value& info = program_.value(value);
    if (info.region != loop_.regions()[0] || !seen_.emplace(value, dims).second) return true;
    if (--visits_ < 0) return false;
    if (!info.op.valid()) return IsFrozen(SlotOf(program_, info.region, value), dims);
    const OpView op = program_.op(info.op);
    if (!IsFunction(op) || op.result_count() != 1) return false;
    const std::optional<FactorRule> rule = RuleOf(op);
    for (int i = 0; i < op.operand_count(); ++i) {
      Dims inner;
      for (const int64_t d : dims) inner.push_back(rule ? OperandDim(*rule, i, d) : kAbsent);
      if (!StaysOnceDone(op.operand(i), inner)) return false;
    }
    return true;
  }

  // The dimension of an operand that runs beside this one of the result.
  static int64_t OperandDim(const FactorRule& rule, int operand, int64_t dim) {
    if (dim == kAbsent) return kAbsent;
    const DimFactors& factors = rule.results[0][dim];
    if (factors.size() != 1 || rule.factors[factors[0]].kind != FactorKind::kParallel) {
      return kAbsent;
    }
    const TensorFactors& dims = rule.operands[operand];
    const auto found = absl::c_find(dims, factors);
    return found == dims.end() ? kAbsent : found - dims.begin();
  }

  bool IsFrozen(int64_t slot, const Dims& dims) {
    if (KeepsCarry(loop_, slot)) return true;
    const Region& body = loop_.region(1);
    const OpId last = program_.value(CopySource(program_, body.results[slot])).op;
    if (!last.valid() || program_.op(last).kind() != OpKind::kSelect) return false;
    const OpView select = program_.op(last);
    if (CopySource(program_, select.operand(2)) != body.arguments[slot]) return false;
    ValueId guard = CopySource(program_, select.operand(0));
    Dims guarded = batch_;
    const OpId spread = program_.value(guard).op;
    if (spread.valid() && IsBroadcast(program_.op(spread))) {
      const DimSpan targets = program_.op(spread).attributes().Ints(attr::kBroadcastDimensions);
      guard = program_.op(spread).operand(0);
      if (program_.type(guard) != program_.type(found_.predicate)) return false;
      for (int64_t& d : guarded) d = targets[d];
    }
    found_.freezers.insert(last);
    return guarded == dims && matcher_.Alike(found_.predicate, guard);
  }

  static bool IsBroadcast(const OpView& op) {
    return op.kind() == OpKind::kBroadcastInDim || op.kind() == OpKind::kDynamicBroadcastInDim;
  }

  OpView loop_;
  const Program& program_;
  Matcher matcher_;
  Batching found_;
  Dims batch_;  // The predicate's dimensions that have more than one member.
  absl::flat_hash_set<std::pair<ValueId, Dims>> seen_;
  int visits_ = kMostVisits;
};

}  // namespace

std::optional<Batching> FindBatching(const OpView& loop, const KnownValues& values) {
  const Program& program = loop.program();
  const OpId last = program.value(CopySource(program, loop.region(0).results[0])).op;
  if (!last.valid()) return std::nullopt;
  const OpView any = program.op(last);
  if (any.kind() != OpKind::kReduce || RegionCombiner(program, any.region()) != Combiner::kOr ||
      values.range(any.operand(1)) != kFalse) {
    return std::nullopt;
  }
  return BatchingFinder(loop, any.operand(0)).Run();
}

bool ComputedAlike(const OpView& loop, ValueId a, ValueId b) { return Matcher(loop).Alike(a, b); }

}  // namespace shardc::loops
