#include "core/plan/restructure/shifts.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "core/base/status_macros.h"
#include "core/ops/patchwork.h"
#include "core/ops/table.h"
#include "core/ops/window_shifts.h"
#include "core/plan/restructure/chains.h"
#include "core/plan/restructure/copier.h"
#include "core/plan/restructure/dim_classes.h"
#include "core/plan/restructure/frames.h"

namespace shardc::restructure {
namespace {

// Whether the op can run on longer dimensions as it is, with anything in the added places.
bool TakesPadding(const OpView& op) {
  if (Has(op, Trait::kElementwise)) return true;
  if (Has(op, Trait::kReduction))
    return RegionCombiner(op.program(), op.region()).has_value() &&
           op.operand_type(0).element == op.result_type().element;
  const std::optional<FactorRule> rule = Info(op).local == nullptr ? RuleOf(op) : std::nullopt;
  return rule && !rule->needs_even_tiles;
}

class Composer : public Copier {
 public:
  Composer(const Simplified& simplified, const HostPlacement& placement, const Chains& chains,
           const DimClasses& classes, Frames frames, Context& context)
      : Copier(simplified, context),
        simplified_(simplified),
        program_(*simplified.program),
        placement_(placement),
        chains_(chains),
        classes_(classes),
        frames_(std::move(frames)) {}

  bool changed() const { return changed_; }

 private:
  // The shape of a value's frames, and where the value lies in it.
  struct Framing {
    bool IsNone() const { return shape == box.sizes; }

    Dims shape;
    Box box;
  };
  struct Framed {
    ValueId value;
    Dims offsets;
  };

  void Visit(const OpView& op) override {
    if (const Chain* chain = op.result_count() == 1 ? chains_.Of(op.result()) : nullptr)
      return VisitChain(op, *chain);
    if (!TryFrames(op) && !TryWindows(op)) CopyAsItIs(op);
  }

  void VisitChain(const OpView& op, const Chain& chain) {
    const bool framed =
        absl::c_any_of(chain.patches, [&](const Patch& p) { return framed_.contains(p.source); });
    if (!framed && !(chain.composed && chain.split)) return CopyAsItIs(op);
    changed_ = true;
    Define(op.result(), EmitPatchwork(b(), FromCopies(chain.patches), op.result_type()));
  }

  bool TryWindows(const OpView& op) {
    const std::optional<FoldedWindows> folded =
        IsEditable(op, placement_) ? FoldShiftIntoWindows(op) : std::nullopt;
    if (!folded) return false;
    const OpView shift = program_.op(program_.value(op.operand(0)).op);
    if (!IsEditable(shift, placement_) || !ShiftsSplitDimension(simplified_, shift)) return false;
    changed_ = true;
    Values operands = CopiesOf(op.operands());
    operands[0] = CopyOf(folded->input);
    Define(op.result(), Emit(op, operands, b().tables().Intern(folded->attributes))[0]);
    return true;
  }

  bool TryFrames(const OpView& op) {
    if (frames_.empty() || classes_.rule(op.id()) == nullptr) return false;
    std::vector<Framing> framings;  // Of the operands, then the results.
    for (int i = 0; i < op.operand_count(); ++i)
      framings.push_back(
          FramingOf(op.operand(i), [&](int64_t d) { return classes_.OperandTie(op, i, d); }));
    for (const ValueId result : op.results())
      framings.push_back(
          FramingOf(result, [&](int64_t d) { return classes_.ResultTie(result, d); }));
    if (absl::c_all_of(framings, [](const Framing& framing) { return framing.IsNone(); }))
      return false;
    changed_ = true;
    Values operands;
    for (int i = 0; i < op.operand_count(); ++i) operands.push_back(InFrame(op, i, framings[i]));
    const absl::Span<const Framing> of_results =
        absl::MakeSpan(framings).subspan(op.operand_count());
    std::vector<TypeId> types;
    for (int i = 0; i < op.result_count(); ++i)
      types.push_back(b().tables().Intern(op.result_type(i).WithDims(of_results[i].shape)));
    const Values results = Emit(op, operands, types, op.attributes_id());
    for (int i = 0; i < op.result_count(); ++i) {
      if (!of_results[i].IsNone()) framed_[op.result(i)] = {results[i], of_results[i].box.starts};
      Define(op.result(i), SliceBox(b(), results[i], of_results[i].box));
    }
    return true;
  }

  Framing FramingOf(ValueId value, absl::FunctionRef<const Factor*(int64_t)> tie) const {
    Framing framing{program_.type(value).dims, Box::Whole(program_.type(value).dims)};
    for (int64_t d = 0; d < std::ssize(framing.shape); ++d) {
      const auto frame = tie(d) == nullptr ? frames_.end() : frames_.find(classes_.Of(value, d));
      if (frame == frames_.end()) continue;
      framing.shape[d] = frame->second.size;
      framing.box.starts[d] = frame->second.offset;
    }
    return framing;
  }

  ValueId InFrame(const OpView& op, int operand, const Framing& framing) {
    const ValueId value = op.operand(operand);
    if (framing.IsNone()) return CopyOf(value);
    const Type& type = program_.type(value);
    Patchwork patches =
        Shifted(FromCopies(chains_.PatchesOf(value, op.parent())), framing.box.starts);
    Box reduced = framing.box;
    for (int64_t d = 0; d < type.rank(); ++d) {
      const Factor* factor = classes_.OperandTie(op, operand, d);
      if (factor == nullptr || factor->kind != FactorKind::kReduced) continue;
      reduced.starts[d] = 0;
      reduced.sizes[d] = framing.shape[d];
    }
    for (const Box& margin : Difference(reduced, framing.box))
      patches.push_back({margin, b().Identity(classes_.rule(op.id())->combiner, type.element)});
    return EmitPatchwork(b(), patches, type.WithDims(framing.shape));
  }

  Patchwork FromCopies(Patchwork patches) const {
    for (Patch& patch : patches) {
      const auto framed = framed_.find(patch.source);
      patch.source = framed == framed_.end() ? CopyOf(patch.source) : framed->second.value;
      if (framed == framed_.end()) continue;
      for (size_t d = 0; d < patch.from.size(); ++d) patch.from[d] += framed->second.offsets[d];
    }
    return patches;
  }

  const Simplified& simplified_;
  const Program& program_;
  const HostPlacement& placement_;
  const Chains& chains_;
  const DimClasses& classes_;
  const Frames frames_;
  absl::flat_hash_map<ValueId, Framed> framed_;  // By old value.
  bool changed_ = false;
};

}  // namespace

absl::StatusOr<std::optional<Simplified>> ComposeShifts(const Simplified& simplified, bool in_place,
                                                        Context& context) {
  const Program& program = *simplified.program;
  const HostPlacement placement(program);
  const std::vector<OpId> ops = PartitionedOps(program);
  ASSIGN_OR_RETURN(const Chains chains, Chains::Find(simplified, ops, placement, context));
  DimClasses classes(program, ops, [&](const OpView& op) {
    return in_place && IsEditable(op, placement) && op.result_count() > 0 &&
           chains.Of(op.result()) == nullptr && TakesPadding(op);
  });
  Frames frames = in_place ? ChooseFrames(simplified, ops, chains, classes) : Frames();
  RETURN_IF_ERROR(context.Poll(std::ssize(ops)));
  if (in_place && frames.empty()) return std::nullopt;
  Composer composer(simplified, placement, chains, classes, std::move(frames), context);
  ASSIGN_OR_RETURN(Simplified edited, composer.Run());
  return composer.changed() ? std::optional(std::move(edited)) : std::nullopt;
}

}  // namespace shardc::restructure
