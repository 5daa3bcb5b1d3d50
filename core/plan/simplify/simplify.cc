#include "core/plan/simplify/simplify.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "core/base/key_table.h"
#include "core/base/status_macros.h"
#include "core/cost/trip_count.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/inlined_calls.h"
#include "core/ops/builder.h"
#include "core/ops/callback.h"
#include "core/ops/loops.h"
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

// Whether Rewrite() or RewriteSlicedResults() could do anything with an op that has results.
bool HasRewrite(const OpView& op) {
  const Program& program = op.program();
  return Info(op).rewrite != nullptr || HasSlicedRewrite(op.kind()) ||
         program.tables().ElementCount(program.type_id(op.result())) == 0;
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
    // Broadcasts with several users add a few.
    const auto live = static_cast<int32_t>(
        std::ranges::count_if(from_.op_ids(), [&](OpId op) { return analysis_.live(op); }));
    to_->Reserve(live + live / 16);
    depths_.reserve(from_.value_ids().size());
    originals_.reserve(from_.value_ids().size());
    shardings_.reserve(from_.value_ids().size());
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
      shardings_.Add(to_->tables().Replicated(to_->tables().rank(to_->type_id(value))));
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
      const bool spread_scalar = spreads && to_->tables().rank(to_->type_id(operand)) == 0;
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
    return copies_[value].valid() ? copies_[value] : CopyBroadcast(value);
  }

  ValueId CopyBroadcast(ValueId value) {
    const OpView last = from_.op(from_.value(value).op);
    const ValueId root = Root(value);
    // Resharding a broadcast that adds no elements costs no more than resharding its operand, so
    // the search might leave one reshard on each copy. Its users share one instead.
    const Tables& tables = from_.tables();
    const bool shared =
        tables.ElementCount(from_.type_id(value)) == tables.ElementCount(from_.type_id(root));
    const std::pair key(value, b_.region());
    if (shared) {
      if (const auto found = shared_broadcasts_.find(key); found != shared_broadcasts_.end())
        return found->second;
    }
    const AttributesId attributes = AttributesFromRoot(last);
    const OpId copy = to_->AddOp(b_.region(), {OpKind::kBroadcastInDim,
                                               {copies_[root]},
                                               {from_.value(value).type},
                                               attributes,
                                               {},
                                               last.location()});
    if (shared) shared_broadcasts_[key] = to_->op(copy).result();
    return Describe(to_->op(copy).result(), value);
  }

  // Those of one broadcast that does what this one does after all those that wait before it.
  AttributesId AttributesFromRoot(const OpView& last) {
    chain_.assign(1, last.attributes_id().index());
    for (ValueId value = analysis_.Original(last.operand(0)); !copies_[value].valid();) {
      const OpView broadcast = from_.op(from_.value(value).op);
      chain_.push_back(broadcast.attributes_id().index());
      value = analysis_.Original(broadcast.operand(0));
    }
    if (chain_.size() == 1) return last.attributes_id();
    const auto [number, is_new] = chains_.Insert(chain_);
    if (!is_new) return composed_[number];
    Tables& tables = to_->tables();
    Dims dims = DimRange(0, last.result_type().rank());
    for (const int32_t attributes : chain_) {
      Dims composed;
      for (const int64_t d : tables[AttributesId(attributes)].Ints(attr::kBroadcastDimensions))
        composed.push_back(dims[d]);
      dims = std::move(composed);
    }
    return composed_.emplace_back(
        tables.Intern(Attributes(last.attributes()).SetInts(attr::kBroadcastDimensions, dims)));
  }

  bool WaitsForUsers(const OpView& op) {
    if (op.kind() != OpKind::kBroadcastInDim || from_.value(op.result()).annotation.valid())
      return false;
    const ValueId root = copies_[Root(op.operand(0))];
    return to_->type(root).rank() > 0 && !Recomputed(root) &&
           from_.tables().IsStatic(from_.type_id(op.result()));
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
    if (op.result_count() == 1 && op.regions().empty() && !HasLanes(op) &&
        !IsConstraint(op.kind()) && !HasRewrite(op) && !copies_[op.result()].valid()) {
      CopyOrdinary(op);
      return absl::OkStatus();
    }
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

  // What CopyOp() comes to for nearly all ops.
  void CopyOrdinary(const OpView& op) {
    MoveTo(op);
    operands_.clear();
    for (const ValueId operand : op.operands()) operands_.push_back(Use(operand));
    const TypeId type = from_.type_id(op.result());
    const OpId copy = to_->AddOp(
        b_.region(), {op.kind(), operands_, {&type, 1}, op.attributes_id(), {}, op.location()});
    copies_[op.result()] = Describe(to_->op(copy).result(), op.result());
    KeepAnnotation(op, op.result());
  }

  void MoveTo(const OpView& op) {
    b_.set_region(Home(op));
    b_.set_location(op.location());
  }

  bool TryRewrite(const OpView& op) {
    if (op.result_count() == 0 || !IsPure(op) || open_.back().role == Role::kScalars) return false;
    if (copies_[op.result()].valid()) return true;  // An earlier op's rewrite has made it.
    if (!HasRewrite(op)) return false;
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
  std::vector<int32_t> chain_;  // The attributes of a broadcast, and of those before it.
  KeyTable chains_;
  std::vector<AttributesId> composed_;
  std::vector<ValueId> operands_;
  std::vector<OpenRegion> open_;
  IdVector<ValueId, ShardingId> shardings_;
  IdVector<ValueId, char> depths_;  // Of the chain that recomputes a value; 0 if none does.
  IdVector<ValueId, ValueId> originals_;
  bool rewrote_ = false;
};

}  // namespace

absl::StatusOr<Simplified> Simplify(const Program& program, const Propagation& propagation,
                                    Context& context) {
  // Only loops and meshes of one device leave marks. They go on a copy, which has the same ids.
  std::optional<Program> marked;
  if (!LoopsOf(program).empty() || std::ranges::any_of(program.meshes(), &Mesh::maximal)) {
    RETURN_IF_ERROR(CountTrips(marked.emplace(program), context));
    PinToDevices(*marked);
  }
  Simplifier first(marked ? *marked : program, propagation, context);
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
