#include "core/plan/simplify/analysis.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "core/ops/fingerprint.h"
#include "core/ops/rule_set.h"
#include "core/ops/table.h"

namespace shardc {
namespace {

// Partial-manual programs are full of constraints that leave everything open.
bool AsksForAnything(const OpView& op) {
  const AnnotationId id = op.program().value(op.result()).annotation;
  if (!id.valid()) return false;
  const Annotation& annotation = op.program().tables()[id];
  const auto asks = [](const DimAnnotation& dim) { return !dim.open || !dim.axes.empty(); };
  return !annotation.unreduced.empty() || !annotation.replicated.empty() ||
         absl::c_any_of(annotation.dims, asks);
}

bool IsIdentity(const OpView& op) {
  OpPredicate* is_identity = Info(op).is_identity;
  return is_identity != nullptr && is_identity(op) && !AsksForAnything(op);
}

// A union-find over values. Ops are visited in order of id, so a loop comes after its body.
class Merger {
 public:
  explicit Merger(const Program& program)
      : program_(program),
        parents_(program.value_ids().size()),
        first_users_(program.value_ids().size()) {
    for (const ValueId value : program.value_ids()) parents_[value] = value;
  }

  IdVector<ValueId, ValueId> Run() && {
    for (const OpId id : program_.op_ids()) {
      const OpView op = program_.op(id);
      if (op.kind() == OpKind::kWhile) {
        MergeInvariantCarries(op);
      } else if (IsIdentity(op)) {
        parents_[op.result()] = Find(op.operand(0));
      } else if (op.result_count() == 1 && IsPure(op)) {
        MergeWithEqual(op);
      }
    }
    for (const ValueId value : program_.value_ids()) Find(value);
    return std::move(parents_);
  }

 private:
  ValueId Find(ValueId value) {
    if (parents_[value] == value) return value;
    ValueId root = value;
    while (parents_[root] != root) root = parents_[root];
    while (value != root) value = std::exchange(parents_[value], root);
    return root;
  }

  void MergeInvariantCarries(const OpView& loop) {
    const Region& body = loop.region(1);
    for (int i = 0; i < loop.operand_count(); ++i) {
      const bool same_type =
          program_.value(loop.operand(i)).type == program_.value(body.arguments[i]).type;
      if (!same_type || Find(body.results[i]) != body.arguments[i]) continue;
      for (const ValueId carry : {loop.region(0).arguments[i], body.arguments[i], loop.result(i)}) {
        parents_[carry] = Find(loop.operand(i));
      }
    }
  }

  std::optional<Combiner> CombinerOf(const OpView& op) const {
    return op.regions().size() == 1 ? RegionCombiner(program_, op.region()) : std::nullopt;
  }

  bool Equal(const OpView& a, const OpView& b) {
    if (a.kind() != b.kind() || a.attributes_id() != b.attributes_id() || a.parent() != b.parent())
      return false;
    const Value& x = program_.value(a.result());
    const Value& y = program_.value(b.result());
    return x.type == y.type && x.annotation == y.annotation &&
           absl::c_equal(a.operands(), b.operands(),
                         [&](ValueId u, ValueId v) { return Find(u) == Find(v); }) &&
           (a.regions().empty() || CombinerOf(a) == CombinerOf(b));
  }

  void MergeWithEqual(const OpView& op) {
    if (!op.regions().empty() && !CombinerOf(op)) return;
    const OpView earlier = program_.op(FirstLike(op));
    if (earlier.id() != op.id() && Equal(earlier, op)) parents_[op.result()] = earlier.result();
  }

  // The first op that may equal this one, which may be itself. Equal ops have the same newest
  // operand. Most ops are the first for which a value is that, and need no place in the hash table.
  OpId FirstLike(const OpView& op) {
    ValueId newest;
    for (const ValueId operand : op.operands()) newest = std::max(newest, Find(operand));
    if (newest.valid()) {
      OpId& first = first_users_[newest];
      if (!first.valid()) return first = op.id();
      if (Equal(program_.op(first), op)) return first;
    }
    const Value& result = program_.value(op.result());
    uint64_t key =
        Fingerprint(static_cast<int>(op.kind()), op.parent().index(), result.type.index(),
                    result.annotation.index(), op.attributes_id().index());
    for (const ValueId operand : op.operands()) key = Fingerprint(key, Find(operand).index());
    return by_fingerprint_.try_emplace(key, op.id()).first->second;
  }

  const Program& program_;
  IdVector<ValueId, ValueId> parents_;
  IdVector<ValueId, OpId> first_users_;
  absl::flat_hash_map<uint64_t, OpId> by_fingerprint_;
};

// Marks backward from the results and from ops with effects.
class Marker {
 public:
  Marker(const Program& program, const IdVector<ValueId, ValueId>& originals,
         IdVector<ValueId, char>& values, IdVector<OpId, char>& ops)
      : program_(program), originals_(originals), values_(values), ops_(ops) {}

  void Run() {
    for (const ValueId result : program_.main().results) Need(result);
    for (const OpId id : program_.op_ids()) {
      const OpView op = program_.op(id);
      if (!IsPure(op) && HasEffects(op)) NeedOp(id);
    }
    while (!worklist_.empty()) {
      const ValueId value = worklist_.back();
      worklist_.pop_back();
      Visit(value);
    }
  }

 private:
  void Need(ValueId value) {
    value = originals_[value];
    if (std::exchange(values_[value], 1) == 0) worklist_.push_back(value);
  }

  // An op needs the ops around it.
  void NeedOp(OpId id) {
    for (; id.valid() && ops_[id] == 0; id = program_.region(program_.op(id).parent()).parent) {
      ops_[id] = 1;
      const OpView op = program_.op(id);
      if (op.kind() == OpKind::kWhile) Need(op.region(0).results[0]);
      if (op.kind() == OpKind::kCase) Need(op.operand(0));
      if (HasLanes(op)) continue;
      for (const ValueId operand : op.operands()) Need(operand);
      for (const RegionId region : op.regions()) {
        for (const ValueId result : program_.region(region).results) Need(result);
      }
    }
  }

  void NeedLane(const OpView& op, int64_t lane) {
    Need(op.result(lane));
    if (op.kind() != OpKind::kCase) Need(op.operand(lane));
    if (op.kind() == OpKind::kWhile) Need(op.region(1).results[lane]);
    if (op.kind() != OpKind::kCase) return;
    for (const RegionId branch : op.regions()) Need(program_.region(branch).results[lane]);
  }

  void Visit(ValueId id) {
    const Value& value = program_.value(id);
    const OpId owner = value.op.valid() ? value.op : program_.region(value.region).parent;
    if (!owner.valid()) return;
    NeedOp(owner);
    const OpView op = program_.op(owner);
    if (!HasLanes(op)) return;
    if (value.op.valid()) return NeedLane(op, id.index() - op.result(0).index());
    // Arguments are made in order, so their ids rise.
    const std::vector<ValueId>& arguments = program_.region(value.region).arguments;
    NeedLane(op, absl::c_lower_bound(arguments, id) - arguments.begin());
  }

  const Program& program_;
  const IdVector<ValueId, ValueId>& originals_;
  IdVector<ValueId, char>& values_;
  IdVector<OpId, char>& ops_;
  std::vector<ValueId> worklist_;
};

}  // namespace

Analysis::Analysis(const Program& program)
    : originals_(Merger(program).Run()),
      live_values_(program.value_ids().size()),
      live_ops_(program.op_ids().size()) {
  Marker(program, originals_, live_values_, live_ops_).Run();
}

absl::Span<const OpId> Users::Of(ValueId value) {
  if (users_.size() > 0) return users_[value];
  users_.resize(program_.value_ids().size());
  for (const OpId op : program_.op_ids()) {
    if (!analysis_.live(op)) continue;
    for (const ValueId operand : program_.op(op).operands())
      users_[analysis_.Original(operand)].push_back(op);
  }
  for (const RegionId region : program_.region_ids()) {
    for (const ValueId result : program_.region(region).results)
      users_[analysis_.Original(result)].emplace_back();
  }
  return users_[value];
}

}  // namespace shardc
