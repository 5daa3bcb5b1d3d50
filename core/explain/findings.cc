#include "core/explain/findings.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/base/status_macros.h"
#include "core/explain/step_axes.h"
#include "core/ops/attribute_syntax.h"
#include "core/ops/local/local_form.h"
#include "core/ops/local/op_layout.h"
#include "core/ops/table.h"
#include "core/plan/simplify/analysis.h"

namespace shardc::explain {
namespace {

// How many ops a search follows from a collective.
constexpr int kMostHops = 64;

CauseKind KindOfExchange(const OpView& op) {
  if (Has(op, Trait::kRandom)) return CauseKind::kRandomNumbers;
  if (op.attributes().Has(kOnlyDevice)) return CauseKind::kOneDevice;
  switch (LocalFormOf(op).exchanges) {
    case Exchanged::kHalos:
      return CauseKind::kHalo;
    case Exchanged::kCandidates:
      return CauseKind::kCandidates;
    case Exchanged::kShiftedRows:
      break;
  }
  return CauseKind::kShift;
}

// The axes of `from` that a slice alone cannot bring to their place in `to`.
AxisList Displaced(const Sharding& from, const Sharding& to) {
  AxisList axes;
  for (int d = 0; d < from.rank(); ++d) {
    Append(axes, Without(from.dim(d), CommonPrefix(from.dim(d), to.dim(d))));
  }
  return axes;
}

// Those of `axes` that a collective spans, or all if it spans none.
AxisList Concerned(const AxisList& axes, const Transfer& transfer) {
  AxisList spanned;
  for (const AxisRef axis : axes) {
    if (Conflict(transfer.axes, {axis})) spanned.push_back(axis);
  }
  return spanned.empty() ? axes : spanned;
}

TileId TileAt(const Step& step, int32_t tensor) {
  const auto operands = std::ssize(step.operands);
  return tensor < operands ? step.operands[tensor] : step.results[tensor - operands];
}

// The tile as its first user takes it.
TileId AsUsed(const PlanFacts& facts, TileId tile) {
  const Use use = facts.reasons().FirstUse(tile);
  return use.step.valid() ? facts.step(use.step).operands[use.index] : tile;
}

// The layouts of the op that was last asked about. The reshards for one op follow one another, and
// the rule of an op with many operands is long.
class LatestSpace {
 public:
  // Null if the op has no rule.
  const LayoutSpace* Of(const OpView& op) {
    if (std::exchange(op_, op.id()) != op.id()) {
      space_.reset();
      rule_ = RuleOf(op);
      if (rule_.has_value()) space_.emplace(op, *rule_);
    }
    return space_.has_value() ? &*space_ : nullptr;
  }

 private:
  OpId op_;
  std::optional<FactorRule> rule_;
  std::optional<LayoutSpace> space_;
};

class FindingBuilder {
 public:
  FindingBuilder(const PlanFacts& facts, const Transfer& transfer, LatestSpace& spaces)
      : facts_(facts),
        spaces_(spaces),
        source_(facts.source()),
        transfer_(transfer),
        step_(facts.step(facts.reasons().PurposeOf(transfer.op).step)) {}

  Finding Run() && {
    finding_.op = step_.source;
    if (step_.kind != StepKind::kReshard) {
      FindOwnExchange();
    } else {
      finding_.from = facts_.reasons().StartOf(facts_.device(), step_.results[0]);
      finding_.to = AsUsed(facts_, step_.results[0]);
      finding_.use = facts_.reasons().FirstUse(step_.results[0]);
      if (!FinishesReduction() || !FindReduction()) FindReshard();
    }
    finding_.location = Locate();
    return std::move(finding_);
  }

 private:
  // A reduction may pass through layouts of its own, where that is cheaper.
  bool FinishesReduction() const {
    const Sharding& from = facts_.ShardingOf(finding_.from);
    const Sharding& to = facts_.ShardingOf(finding_.to);
    return transfer_.reason == Reason::kFinishReduction ||
           (from.unreduced() != to.unreduced() && !Conflict(Displaced(from, to), transfer_.axes));
  }

  void AddSplit(TileId tile, AxisRef axis) {
    const std::optional<int32_t> dim = DimOf(facts_.ShardingOf(tile), axis);
    if (dim.has_value())
      finding_.splits.push_back({axis, *dim, facts_.AnnotationBehind(tile, axis), tile});
  }

  void FindOwnExchange() {
    if (transfer_.reason == Reason::kWrittenByUser ||
        source_.op(step_.source).kind() >= OpKind::kAllGather) {
      finding_.kind = CauseKind::kWritten;
      return;
    }
    finding_.kind = KindOfExchange(source_.op(step_.source));
    const auto tensors = static_cast<int32_t>(step_.operands.size() + step_.results.size());
    for (const AxisRef axis : transfer_.axes) {
      const size_t found = finding_.splits.size();
      for (int32_t i = 0; i < tensors && finding_.splits.size() == found; ++i) {
        AddSplit(TileAt(step_, i), axis);
      }
    }
  }

  // False if nothing but the plan itself made the value partial.
  bool FindReduction() {
    std::optional<PartialOrigin> first;
    for (const AxisRef axis : Concerned(facts_.ShardingOf(finding_.from).unreduced(), transfer_)) {
      const std::optional<PartialOrigin> origin = facts_.reasons().WhyPartial(finding_.from, axis);
      if (!first.has_value()) first = origin;
      if (origin.has_value() && origin->step == first->step)
        AddSplit(SplitOperand(*origin, axis), axis);
    }
    if (!first.has_value()) return false;
    if (!first->step.valid()) {
      finding_.kind = CauseKind::kUnreducedAnnotation;
      finding_.subject = facts_.RefOf(facts_.tile(first->tile).global);
      return true;
    }
    finding_.op = facts_.step(first->step).source;
    const OpKind kind = source_.op(finding_.op).kind();
    const bool contracts = kind == OpKind::kDotGeneral || kind == OpKind::kRaggedDot ||
                           kind == OpKind::kConvolution || kind == OpKind::kLinalgGeneric;
    finding_.kind = contracts ? CauseKind::kSplitContraction : CauseKind::kSplitReduction;
    return true;
  }

  // Of the operands that the axis splits, one that an annotation splits so, if there is one.
  TileId SplitOperand(const PartialOrigin& origin, AxisRef axis) const {
    if (!origin.step.valid() || facts_.step(origin.step).operands.size() > kMostHops)
      return origin.tile;
    for (const TileId operand : facts_.step(origin.step).operands) {
      const TensorRef stored = StoredArgument(operand);
      if (stored.valid() && facts_.AnnotationBehind(operand, axis) == stored) return operand;
    }
    return origin.tile;
  }

  void FindReshard() {
    const Sharding& from = facts_.ShardingOf(finding_.from);
    const AxisList displaced = Displaced(from, facts_.ShardingOf(finding_.to));
    for (const AxisRef axis :
         Concerned(displaced.empty() ? from.SplitAxes() : displaced, transfer_))
      AddSplit(finding_.from, axis);
    if (!finding_.use.step.valid()) {
      // The op's own region, such as a comparator, reads it; or it is a spare copy.
      const bool read = finding_.op.valid() && !source_.op(finding_.op).regions().empty() &&
                        !HasPartitionedRegions(source_.op(finding_.op));
      finding_.kind = read ? CauseKind::kNeedsWhole : CauseKind::kPlannerChoice;
      return;
    }
    const Step& user = facts_.step(finding_.use.step);
    finding_.op = user.source;
    finding_.subject = FixedBy(finding_.use);
    if (!user.source.valid()) {
      finding_.kind = CauseKind::kResult;
      return;
    }
    const OpView op = source_.op(user.source);
    if (op.kind() == OpKind::kShardingConstraint) {
      finding_.kind = CauseKind::kConstraint;
    } else if (op.kind() == OpKind::kManualComputation) {
      finding_.kind = CauseKind::kManualBoundary;
    } else if (HasLanes(op)) {
      FindLane(op);
    } else {
      FindOperand(op, user);
    }
  }

  // The result, constraint or manual border that settles the layout of a use, if one does.
  TensorRef FixedBy(const Use& use) const {
    const Step& user = facts_.step(use.step);
    if (!user.source.valid()) return {.result = use.index};
    const OpView op = source_.op(user.source);
    if (op.kind() == OpKind::kShardingConstraint) return facts_.RefOf(op.result());
    if (op.kind() != OpKind::kManualComputation) return {};
    return facts_.RefOf(user.kind == StepKind::kLeaveRegion ? op.result(use.index)
                                                            : op.region().arguments[use.index]);
  }

  void FindLane(const OpView& op) {
    FindRequiredSplitIn(finding_.to, finding_.use.index, /*elsewhere=*/true);
    FindRequiredSplitIn(finding_.to, finding_.use.index, /*elsewhere=*/false);
    if (op.kind() == OpKind::kWhile) {
      finding_.kind = CauseKind::kLoopCarry;
    } else if (op.kind() == OpKind::kCase) {
      finding_.kind = CauseKind::kBranch;
    } else {
      ClassifyOperand();
    }
  }

  void FindOperand(const OpView& op, const Step& user) {
    const LayoutSpace* space = spaces_.Of(op);
    if (space == nullptr) {
      finding_.kind = CauseKind::kNoRule;
      return;
    }
    if (KeepOnlyImpossibleSplits(*space)) {
      finding_.kind = CauseKind::kNeedsWhole;
      return;
    }
    if (FindExcludingConstraint(user, *space)) return;
    // The best reason is the same axis on another tensor of the op, so those are tried first.
    const auto tensors = static_cast<int32_t>(user.operands.size() + user.results.size());
    for (int32_t i = 0; i < std::min(tensors, kMostHops); ++i) {
      if (i != finding_.use.index) FindRequiredSplitIn(TileAt(user, i), i, /*elsewhere=*/true);
    }
    FindRequiredSplitIn(finding_.to, finding_.use.index, /*elsewhere=*/true);
    FindRequiredSplitIn(finding_.to, finding_.use.index, /*elsewhere=*/false);
    if (!finding_.required.has_value()) FindRequiredSplitDownstream(user);
    ClassifyOperand();
  }

  // Whether the op could have passed a displaced axis on to its result, but does not use it at all,
  // because a constraint that the result reaches in one piece lacks it.
  bool FindExcludingConstraint(const Step& user, const LayoutSpace& space) {
    if (user.results.size() != 1 || user.operands.size() > kMostHops) return false;
    const Sharding passed = space.ShardingOf(
        space.Project(finding_.use.index, facts_.ShardingOf(finding_.from)), space.operand_count());
    absl::InlinedVector<Split, 2> excluded;
    for (const Split& split : finding_.splits) {
      const auto has_axis = [&](TileId tile) {
        return DimOf(facts_.ShardingOf(tile), split.axis).has_value();
      };
      if (!DimOf(passed, split.axis).has_value() || absl::c_any_of(user.operands, has_axis))
        continue;
      const TensorRef constraint = ConstraintWithout(split.axis, user.results[0]);
      if (!constraint.valid()) continue;
      finding_.subject = constraint;
      excluded.push_back(split);
    }
    if (excluded.empty()) return false;
    finding_.kind = CauseKind::kConstraint;
    finding_.splits = std::move(excluded);
    return true;
  }

  // Follows a tile through elementwise ops and views, for as long as the axis does not split it.
  TensorRef ConstraintWithout(AxisRef axis, TileId tile) const {
    for (int hop = 0; hop < kMostHops; ++hop) {
      const Use use = facts_.reasons().FirstUse(tile);
      if (!use.step.valid()) break;
      const Step& step = facts_.step(use.step);
      if (!step.source.valid() || DimOf(facts_.ShardingOf(tile), axis).has_value() ||
          DimOf(facts_.ShardingOf(step.operands[use.index]), axis).has_value()) {
        break;
      }
      const OpView op = source_.op(step.source);
      if (op.kind() == OpKind::kShardingConstraint) {
        const TensorRef constraint = facts_.RefOf(op.result());
        const AnnotationId written =
            constraint.valid() ? facts_.sites().AnnotationOf(constraint) : AnnotationId();
        return written.valid() && facts_.tables()[written].IsClosed() ? constraint : TensorRef();
      }
      if (!Has(op, Trait::kElementwise | Trait::kView)) break;
      tile = step.results[0];
    }
    return {};
  }

  // False, with no change, if the op could have run with all of them.
  bool KeepOnlyImpossibleSplits(const LayoutSpace& space) {
    const int32_t operand = finding_.use.index;
    const Sharding possible =
        space.ShardingOf(space.Project(operand, facts_.ShardingOf(finding_.from)), operand);
    absl::InlinedVector<Split, 2> impossible;
    for (const Split& split : finding_.splits) {
      if (!Without({split.axis}, possible.dim(split.dim)).empty()) impossible.push_back(split);
    }
    if (impossible.empty()) return false;
    finding_.splits = std::move(impossible);
    return true;
  }

  // The split of `dim` by `sought`, or by its major axis if the tile is on another mesh.
  Split SplitOf(TileId tile, int32_t dim, AxisRef sought) const {
    const AxisRef major = facts_.ShardingOf(tile).dim(dim)[0];
    const AxisRef axis = major.mesh == sought.mesh ? sought : major;
    return {axis, dim, facts_.AnnotationBehind(tile, axis), tile};
  }

  // With `elsewhere`, looks in `tile` for an axis that the reshard removes. Without, looks for
  // another axis on the dimension that it was removed from. The first find is kept, unless only a
  // later one comes from an annotation.
  void FindRequiredSplitIn(TileId tile, int32_t tensor, bool elsewhere) {
    const Sharding& sharding = facts_.ShardingOf(tile);
    const Sharding& from = facts_.ShardingOf(finding_.from);
    for (const Split& split : finding_.splits) {
      const AxisList axes =
          elsewhere ? AxisList{split.axis} : Without(sharding.dim(split.dim), from.dim(split.dim));
      const std::optional<int32_t> dim = axes.empty() ? std::nullopt : DimOf(sharding, axes[0]);
      if (!dim.has_value()) continue;
      const RequiredSplit required{.split = SplitOf(tile, *dim, axes[0]), .tensor = tensor};
      const std::optional<RequiredSplit>& known = finding_.required;
      if (!known.has_value() ||
          (!known->split.annotation.valid() && required.split.annotation.valid())) {
        finding_.required = required;
      }
    }
  }

  // No tensor of the op has the axis. Follows its result to the op or annotation that excludes it.
  void FindRequiredSplitDownstream(const Step& start) {
    if (finding_.splits.empty()) return;
    const AxisRef axis = finding_.splits[0].axis;
    const Step* step = &start;
    for (int hop = 0; hop < kMostHops && step->results.size() == 1; ++hop) {
      const Use use = facts_.reasons().FirstUse(step->results[0]);
      if (!use.step.valid()) return;
      step = &facts_.step(use.step);
      if (DimOf(facts_.ShardingOf(step->operands[use.index]), axis).has_value()) return;
      const TensorRef fixed = FixedBy(use);
      if (fixed.valid() && facts_.sites().AnnotationOf(fixed).valid())
        finding_.required = RequiredSplit{.split = {.axis = axis, .annotation = fixed}};
      if (fixed.valid() || !step->source.valid() || HasLanes(source_.op(step->source)) ||
          FindRequiredSplitAt(*step, axis))
        return;
    }
  }

  // Whether a later op has the axis on another operand, or has no rule.
  bool FindRequiredSplitAt(const Step& later, AxisRef axis) {
    if (later.operands.size() > kMostHops) return true;
    for (const TileId tile : later.operands) {
      const std::optional<int32_t> dim = DimOf(facts_.ShardingOf(tile), axis);
      if (!dim.has_value()) continue;
      finding_.required = RequiredSplit{.split = SplitOf(tile, *dim, axis), .later = later.source};
      return true;
    }
    const OpView op = source_.op(later.source);
    if (Has(op, Trait::kElementwise) || RuleOf(op).has_value()) return false;
    finding_.required = RequiredSplit{.split = {.axis = axis}, .later = later.source};
    return true;
  }

  // The argument that a tile is a view of, if any.
  TensorRef StoredArgument(TileId tile) const {
    ValueId value = facts_.tile(tile).global;
    for (int hop = 0; hop < kMostHops; ++hop) {
      const OpId id = OpOf(source_, value);
      if (!id.valid()) return facts_.RefOf(value);
      const OpView op = source_.op(id);
      if (!Has(op, Trait::kRecasts) && op.kind() != OpKind::kOptimizationBarrier) break;
      value = op.operand(value.index() - op.result(0).index());
    }
    return {};
  }

  void ClassifyOperand() {
    const TensorRef stored = StoredArgument(finding_.from);
    const bool gathered = GroupSize(facts_.ShardingOf(finding_.to).SplitAxes()) <
                          GroupSize(facts_.ShardingOf(finding_.from).SplitAxes());
    const auto is_stored = [&](const Split& split) {
      return DimOf(facts_.tables()[facts_.sites().ShardingOf(stored)], split.axis).has_value();
    };
    const auto is_annotated = [](const Split& split) { return split.annotation.valid(); };
    if (stored.valid() && gathered && absl::c_any_of(finding_.splits, is_stored)) {
      finding_.kind = CauseKind::kStoredSplit;
      finding_.subject = stored;
    } else if (absl::c_any_of(finding_.splits, is_annotated) && finding_.required.has_value() &&
               is_annotated(finding_.required->split)) {
      finding_.kind = CauseKind::kAnnotationsDisagree;
    } else {
      finding_.kind = CauseKind::kPlannerChoice;
    }
  }

  // Results, and some ops that JAX adds, have no source line. They take that of the moved value.
  Location Locate() const {
    Location location = finding_.op.valid() ? source_.op(finding_.op).location()
                                            : facts_.device().program.op(transfer_.op).location();
    ValueId value = finding_.from.valid() ? facts_.tile(finding_.from).global : ValueId();
    for (int hop = 0; hop < kMostHops && value.valid(); ++hop) {
      const OpId id = OpOf(source_, value);
      if (!id.valid() || !SourceLine(facts_.tables(), location).empty()) break;
      const OpView op = source_.op(id);
      if (!op.location().origin.valid()) break;
      if (!SourceLine(facts_.tables(), op.location()).empty())
        location.origin = op.location().origin;
      value = op.operand_count() > 0 ? op.operand(0) : ValueId();
    }
    return location;
  }

  const PlanFacts& facts_;
  LatestSpace& spaces_;
  const Program& source_;
  const Transfer& transfer_;
  const Step& step_;
  Finding finding_;
};

// The op's layout if it took `from` without a reshard, and otherwise kept to the plan.
OpLayout LayoutAround(const PlanFacts& facts, const Finding& finding, const LayoutSpace& space) {
  const Step& user = facts.step(finding.use.step);
  OpLayout layout = space.Project(finding.use.index, facts.ShardingOf(finding.from));
  for (int tensor = 0; tensor < space.tensor_count(); ++tensor) {
    const OpLayout planned = space.Project(tensor, facts.ShardingOf(TileAt(user, tensor)));
    for (size_t f = 0; f < layout.factors.size(); ++f) {
      if (layout.factors[f].empty())
        layout.factors[f] = FreePrefix(planned.factors[f], layout.SplitAxes());
    }
  }
  space.Legalize(layout);
  return layout;
}

}  // namespace

absl::StatusOr<std::vector<Finding>> CollectFindings(const PlanFacts& facts, Context& context) {
  LatestSpace spaces;
  std::vector<Finding> findings;
  findings.reserve(facts.schedule().transfers.size());
  for (const Transfer& transfer : facts.schedule().transfers) {
    findings.push_back(FindingBuilder(facts, transfer, spaces).Run());
    RETURN_IF_ERROR(context.Poll(16));
  }
  return findings;
}

std::optional<double> CostWithoutReshard(const PlanFacts& facts, const Finding& finding,
                                         Resharder& resharder) {
  const OpView op = facts.source().op(finding.op);
  if (HasLanes(op) || op.operand_count() > kMostHops) return std::nullopt;
  const std::optional<FactorRule> rule = RuleOf(op);
  if (!rule.has_value()) return std::nullopt;
  const LayoutSpace space(op, *rule);
  const OpLayout layout = LayoutAround(facts, finding, space);
  if (space.SplitsWindows(layout)) return std::nullopt;  // Its halos are not counted here.

  const AxisList manual = ManualAxesAround(facts.source(), op.parent());
  const Step& user = facts.step(finding.use.step);
  double planned = 0;
  double staying = 0;
  for (int tensor = 0; tensor < space.tensor_count(); ++tensor) {
    const TileId id = TileAt(user, tensor);
    const Tile& tile = facts.tile(id);
    if (!facts.source().type(tile.global).IsStatic()) return std::nullopt;
    if (facts.Recomputed(tile.global)) continue;
    const auto bytes = [&](ShardingId at_op) {
      const TypeId type = facts.source().value(tile.global).type;
      const TileId start =
          tensor == finding.use.index ? finding.from : facts.reasons().StartOf(facts.device(), id);
      return static_cast<double>(
          tensor < space.operand_count()
              ? resharder.EstimateBytes(type, facts.tile(start).sharding, at_op, manual)
              : resharder.EstimateBytes(type, at_op, facts.tile(AsUsed(facts, id)).sharding,
                                        manual));
    };
    planned += bytes(tile.sharding);
    staying += bytes(facts.tables().Intern(space.ShardingOf(layout, tensor)));
  }
  return planned > 0 ? std::optional(staying / planned) : std::nullopt;
}

}  // namespace shardc::explain
