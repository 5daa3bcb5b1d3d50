#include "core/plan/simplify/simplify.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "core/base/status_macros.h"
#include "core/cost/trip_count.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/inlined_calls.h"
#include "core/ops/builder.h"
#include "core/ops/callback.h"
#include "core/ops/rewrites.h"
#include "core/ops/sliced_results.h"
#include "core/ops/table.h"
#include "core/plan/simplify/analysis.h"

namespace shardc {
namespace {

// Longer chains are computed once and moved, which also bounds the recursion that recomputes them.
constexpr char kMaxRecomputedDepth = 24;
// One rewrite can make way for another, as a constant dynamic slice of a sort does.
constexpr int kMostPasses = 4;

bool IsConstraint(OpKind kind) {
  return kind == OpKind::kShardingConstraint || kind == OpKind::kReshard ||
         kind == OpKind::kPropagationBarrier;
}

// Copies what is live, region by region.
class Simplifier {
 public:
  Simplifier(const Program& from, const Propagation& propagation, Context& context)
      : from_(from),
        propagation_(propagation),
        context_(context),
        analysis_(from),
        users_(from, analysis_),
        to_(std::make_shared<Program>(from.shared_tables())),
        b_(*to_, IndexTypeFor(from)),
        copies_(from.value_ids().size()) {}

  absl::StatusOr<Simplified> Run() {
    to_->Reserve(from_.op_ids().size());
    to_->interface() = from_.interface();
    const Lanes arguments = AllOf(from_.main().arguments.size());
    ASSIGN_OR_RETURN(to_->interface().main,
                     CopyRegion(from_.interface().main, Role::kOther, arguments,
                                AllOf(from_.main().results.size())));
    Classify();
    CopyComposites();
    return Simplified{to_,
                      {std::move(shardings_), propagation_.results},
                      std::move(depths_),
                      std::move(originals_)};
  }

  // A rewrite leaves dead ops behind.
  bool rewrote() const { return rewrote_; }

 private:
  enum class Role : uint8_t { kLoop, kScalars, kOther };
  struct OpenRegion {
    RegionId id;
    Role role;
  };
  using Lanes = absl::InlinedVector<int32_t, 4>;  // Indices of what is kept.

  static Lanes AllOf(size_t count) {
    Lanes lanes(count);
    absl::c_iota(lanes, 0);
    return lanes;
  }

  // A broadcast has a copy for each user, and any of them will do.
  void CopyComposites() {
    if (from_.composites().empty()) return;
    IdVector<ValueId, ValueId> copies = copies_;
    for (const ValueId copy : originals_.ids()) {
      const ValueId original = originals_[copy];
      if (original.valid() && !copies_[original].valid()) copies[original] = copy;
    }
    KeepComposites(from_, *to_, [&](ValueId value) { return copies[analysis_.Original(value)]; });
  }

  // Brings `depths_`, `shardings_` and `originals_` up to the values made so far.
  void Classify() {
    while (depths_.size() < to_->value_ids().size()) {
      const ValueId value(depths_.size());
      depths_.Add(RecomputedDepth(value));
      originals_.Add({});
      shardings_.Add(to_->tables().Replicated(to_->type(value).rank()));
    }
  }

  char RecomputedDepth(ValueId value) const {
    if (!to_->value(value).op.valid()) return 0;
    const OpView op = to_->op(to_->value(value).op);
    const bool spreads = op.kind() == OpKind::kBroadcastInDim || op.kind() == OpKind::kEmpty;
    if (!spreads && !Has(op, Trait::kElementwise) && op.kind() != OpKind::kConstant &&
        op.kind() != OpKind::kIota && op.kind() != OpKind::kReshape &&
        op.kind() != OpKind::kTranspose) {
      return 0;
    }
    char depth = 0;
    for (const ValueId operand : op.operands()) {
      const bool spread_scalar = spreads && to_->type(operand).rank() == 0;
      if (depths_[operand] == 0 && !spread_scalar) return 0;
      depth = std::max(depth, depths_[operand]);
    }
    return depth < kMaxRecomputedDepth ? static_cast<char>(depth + 1) : char{0};
  }

  bool Recomputed(ValueId copy) {
    Classify();
    return depths_[copy] != 0;
  }

  ValueId Shard(ValueId copy, ShardingId sharding) {
    Classify();
    shardings_[copy] = sharding;
    return copy;
  }

  // Gives a new value what its original has beside a type.
  ValueId Describe(ValueId copy, ValueId original) {
    to_->value(copy).name = from_.value(original).name;
    Shard(copy, propagation_.values[original]);
    originals_[copy] = original;
    return copy;
  }

  // A broadcast is not copied until a user needs it. This follows such broadcasts back to the
  // nearest value that has been copied.
  ValueId Root(ValueId value) const {
    value = analysis_.Original(value);
    while (!copies_[value].valid())
      value = analysis_.Original(from_.op(from_.value(value).op).operand(0));
    return value;
  }

  ValueId Use(ValueId value) {
    value = analysis_.Original(value);
    if (copies_[value].valid()) return copies_[value];
    const OpView last = from_.op(from_.value(value).op);
    Dims dims(last.result_type().rank());
    absl::c_iota(dims, 0);
    ValueId root = value;
    while (!copies_[root].valid()) {
      const OpView broadcast = from_.op(from_.value(root).op);
      Dims composed;
      for (const int64_t d : broadcast.attributes().Ints(attr::kBroadcastDimensions))
        composed.push_back(dims[d]);
      dims = std::move(composed);
      root = analysis_.Original(broadcast.operand(0));
    }
    // Resharding a broadcast that adds no elements costs no more than resharding its operand, so
    // the search might leave one reshard on each copy. Its users share one instead.
    const bool shared = last.result_type().ElementCount() == from_.type(root).ElementCount();
    const std::pair key(value, b_.region());
    if (const auto found = shared_broadcasts_.find(key); found != shared_broadcasts_.end())
      return found->second;
    const bool single = root == analysis_.Original(last.operand(0));
    const AttributesId attributes =
        single ? last.attributes_id()
               : to_->tables().Intern(
                     Attributes(last.attributes()).SetInts(attr::kBroadcastDimensions, dims));
    const OpId copy = to_->AddOp(b_.region(), {OpKind::kBroadcastInDim,
                                               {copies_[root]},
                                               {from_.value(value).type},
                                               attributes,
                                               {},
                                               last.location()});
    if (shared) shared_broadcasts_[key] = to_->op(copy).result();
    return Describe(to_->op(copy).result(), value);
  }

  bool WaitsForUsers(const OpView& op) {
    if (op.kind() != OpKind::kBroadcastInDim || from_.value(op.result()).annotation.valid())
      return false;
    const ValueId root = copies_[Root(op.operand(0))];
    return to_->type(root).rank() > 0 && !Recomputed(root) && op.result_type().IsStatic();
  }

  // The outermost region that the op can move to, out of loops that do not change its operands.
  // An op that makes a much larger value than it reads stays, to save memory.
  RegionId Home(const OpView& op) {
    size_t home = open_.size() - 1;
    if (open_[home].role != Role::kLoop || !IsPure(op) || !op.regions().empty())
      return open_[home].id;
    // A transpose is fused into its user, but would be a second copy if a loop had to keep it.
    if (op.kind() == OpKind::kTranspose) return open_[home].id;
    int64_t read = 0;
    bool cheap = true;
    absl::InlinedVector<RegionId, 4> needed;
    for (const ValueId operand : op.operands()) {
      const ValueId root = copies_[Root(operand)];
      needed.push_back(to_->value(root).region);
      read = std::max(read, to_->type(root).Bytes());
      cheap = cheap && Recomputed(root);
    }
    if (!cheap && op.result_count() > 0 && op.result_type().Bytes() / 4 > read)
      return open_[home].id;
    while (open_[home].role == Role::kLoop && !absl::c_linear_search(needed, open_[home].id))
      --home;
    return open_[home].id;
  }

  absl::StatusOr<RegionId> CopyRegion(RegionId id, Role role, const Lanes& arguments,
                                      const Lanes& results) {
    const Region& region = from_.region(id);
    const RegionId copy = to_->AddRegion();
    const bool in_scalars = !open_.empty() && open_.back().role == Role::kScalars;
    open_.push_back({copy, in_scalars ? Role::kScalars : role});
    for (const int32_t i : arguments) {
      const ValueId argument = region.arguments[i];
      copies_[argument] = Describe(to_->AddArgument(copy, from_.value(argument).type), argument);
      if (role == Role::kOther)
        to_->value(copies_[argument]).annotation = from_.value(argument).annotation;
    }
    for (const OpId op : region.ops) {
      RETURN_IF_ERROR(context_.Poll());
      if (analysis_.live(op)) RETURN_IF_ERROR(CopyOp(from_.op(op)));
    }
    b_.set_region(copy);
    for (const int32_t i : results) {
      const ValueId result = Use(region.results[i]);
      to_->region(copy).results.push_back(result);
    }
    open_.pop_back();
    return copy;
  }

  Lanes KeptResults(const OpView& op) const {
    Lanes lanes;
    for (int32_t i = 0; i < op.result_count(); ++i) {
      if (!HasLanes(op) || analysis_.live(op.result(i))) lanes.push_back(i);
    }
    return lanes;
  }

  absl::StatusOr<RegionId> CopyRegionOf(const OpView& op, size_t index, const Lanes& kept) {
    const RegionId id = op.regions()[index];
    if (op.kind() == OpKind::kWhile)
      return CopyRegion(id, Role::kLoop, kept, index == 0 ? AllOf(1) : kept);
    if (op.kind() == OpKind::kCase) return CopyRegion(id, Role::kOther, {}, kept);
    const Region& region = from_.region(id);
    return CopyRegion(id, HasPartitionedRegions(op) ? Role::kOther : Role::kScalars,
                      AllOf(region.arguments.size()), AllOf(region.results.size()));
  }

  absl::Status CopyOp(const OpView& op) {
    if (op.kind() == OpKind::kManualComputation && open_.back().role == Role::kScalars) {
      return At(op.place(), Unsupported("MANUAL_IN_SCALAR_REGION",
                                        "a manual region stands inside a reducer or a comparator",
                                        "move it out of that region"));
    }
    if (WaitsForUsers(op)) return absl::OkStatus();
    const Lanes kept = KeptResults(op);
    MoveTo(op);
    if (IsConstraint(op.kind())) {
      copies_[op.result()] = Use(op.operand(0));
    } else if (!TryRewrite(op)) {
      RETURN_IF_ERROR(CopyPlainly(op, kept));
    }
    for (const int32_t i : kept) KeepAnnotation(op, op.result(i));
    return absl::OkStatus();
  }

  void MoveTo(const OpView& op) {
    b_.set_region(Home(op));
    b_.set_location(op.location());
  }

  bool TryRewrite(const OpView& op) {
    if (op.result_count() == 0 || !IsPure(op) || open_.back().role == Role::kScalars) return false;
    if (copies_[op.result()].valid()) return true;  // An earlier op's rewrite has made it.
    const auto use = [&](ValueId value) { return Use(value); };
    const auto shard = [&](ValueId copy, const Sharding& sharding) {
      return Shard(copy, to_->tables().Intern(sharding));
    };
    const auto original = [&](ValueId value) { return analysis_.Original(value); };
    const auto sharding_of = [&](ValueId value) -> const Sharding& {
      return to_->tables()[propagation_.values[value]];
    };
    const OpId first_new(to_->op_ids().size());
    const auto users_of = [&](ValueId value) { return users_.Of(value); };
    const RewriteSite site{original, sharding_of, b_, use, shard};
    // The op itself is still copied, in case another rewrite looks through its users.
    for (const auto [old, made] : RewriteSlicedResults(site, op, users_of)) {
      copies_[old] = Describe(made, old);
      rewrote_ = true;
    }
    const std::optional<ValueId> result = op.result_count() == 1 ? Rewrite(site, op) : std::nullopt;
    if (result) copies_[op.result()] = Describe(*result, op.result());
    InheritFrontendAttributes(op, *to_, first_new);
    rewrote_ |= result.has_value();
    return result.has_value();
  }

  absl::Status CopyPlainly(const OpView& op, const Lanes& kept) {
    absl::InlinedVector<RegionId, 2> regions;
    for (size_t i = 0; i < op.regions().size(); ++i) {
      ASSIGN_OR_RETURN(regions.emplace_back(), CopyRegionOf(op, i, kept));
    }
    if (!regions.empty()) MoveTo(op);
    Values operands;
    if (HasLanes(op) && op.kind() != OpKind::kCase) {
      for (const int32_t i : kept) operands.push_back(Use(op.operand(i)));
    } else {
      for (const ValueId operand : op.operands()) operands.push_back(Use(operand));
    }
    absl::InlinedVector<TypeId, 2> types;
    for (const int32_t i : kept) types.push_back(from_.value(op.result(i)).type);
    const IdRange<ValueId> results =
        b_.AddOp({op.kind(), operands, types, op.attributes_id(), regions, {}});
    for (int32_t i = 0; i < results.size(); ++i) {
      copies_[op.result(kept[i])] = Describe(results[i], op.result(kept[i]));
    }
    return absl::OkStatus();
  }

  // Moves a result's annotation to a constraint after the op, so that the planner need look for
  // annotations only on constraints and manual regions.
  void KeepAnnotation(const OpView& op, ValueId result) {
    const AnnotationId annotation = from_.value(result).annotation;
    ValueId& copy = copies_[result];
    if (!annotation.valid() || open_.back().role == Role::kScalars || Recomputed(copy)) return;
    if (op.kind() != OpKind::kManualComputation) {
      const TypeId type = from_.value(result).type;
      copy = Describe(
          b_.AddOp(
              {.kind = OpKind::kShardingConstraint, .operands = {copy}, .result_types = {type}})[0],
          result);
    }
    to_->value(copy).annotation = annotation;
  }

  const Program& from_;
  const Propagation& propagation_;
  Context& context_;
  const Analysis analysis_;
  Users users_;
  std::shared_ptr<Program> to_;
  Builder b_;
  IdVector<ValueId, ValueId> copies_;  // By the old program's values.
  absl::flat_hash_map<std::pair<ValueId, RegionId>, ValueId> shared_broadcasts_;
  std::vector<OpenRegion> open_;
  IdVector<ValueId, ShardingId> shardings_;
  IdVector<ValueId, char> depths_;  // Of the chain that recomputes a value; 0 if none does.
  IdVector<ValueId, ValueId> originals_;
  bool rewrote_ = false;
};

}  // namespace

absl::StatusOr<Simplified> Simplify(const Program& program, const Propagation& propagation,
                                    Context& context) {
  // The copy has the same ids.
  Program counted = program;
  RETURN_IF_ERROR(CountTrips(counted, context));
  PinToDevices(counted);
  Simplifier first(counted, propagation, context);
  ASSIGN_OR_RETURN(Simplified simplified, first.Run());
  return first.rewrote() ? SimplifyAgain(std::move(simplified), context) : std::move(simplified);
}

absl::StatusOr<Simplified> SimplifyAgain(Simplified edited, Context& context) {
  bool rewrote = true;
  for (int pass = 1; rewrote && pass < kMostPasses; ++pass) {
    Simplifier next(*edited.program, edited.shardings, context);
    ASSIGN_OR_RETURN(Simplified again, next.Run());
    for (ValueId& original : again.originals) {
      if (original.valid()) original = edited.originals[original];
    }
    rewrote = next.rewrote();
    edited = std::move(again);
  }
  return edited;
}

}  // namespace shardc
