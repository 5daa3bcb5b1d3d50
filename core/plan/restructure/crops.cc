#include "core/plan/restructure/crops.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "core/base/allowances.h"
#include "core/base/status_macros.h"
#include "core/ops/table.h"
#include "core/ops/window_shifts.h"
#include "core/plan/restructure/chains.h"
#include "core/plan/restructure/copier.h"

namespace shardc::restructure {
namespace {

// Bit d stands for dimension d.
using DimSet = uint64_t;
constexpr int kMostDims = 64;
// These bound the recursion that crops a value, and how often one op is written.
constexpr int32_t kMostDepth = 64;
constexpr int32_t kMostParts = 16;

// Finds the values that are better computed in parts.
class CropFinder {
 public:
  CropFinder(const Simplified& simplified, const Chains& chains, const HostPlacement& placement)
      : simplified_(simplified),
        program_(*simplified.program),
        chains_(chains),
        placement_(placement),
        states_(program_.value_ids().size()) {}

  IdVector<ValueId, char> Run(absl::Span<const OpId> ops) && {
    for (const OpId op : ops) FindPadding(program_.op(op));
    for (const RegionId region : program_.region_ids()) {
      for (const ValueId result : program_.region(region).results) Need(result, region, 1, false);
    }
    IdVector<ValueId, char> cropped(program_.value_ids().size());
    for (const OpId id : std::views::reverse(ops)) {
      const OpView op = program_.op(id);
      if (op.result_count() == 1 && chains_.Of(op.result()) != nullptr) continue;
      const bool crops = op.result_count() == 1 && IsWorthCropping(op.result());
      if (crops) cropped[op.result()] = 1;
      const bool passes_on = crops && Has(op, Trait::kElementwise);
      for (const ValueId operand : op.operands())
        Need(operand, op.parent(), passes_on ? states_[op.result()].used : 1, passes_on);
    }
    return cropped;
  }

 private:
  struct State {
    DimSet padded = 0;  // The split dimensions along which it is longer than what it is made from.
    int32_t depth = 0;
    double used = 0;  // Its elements that users take, as a share of all.
    bool needed_whole = false;
  };

  bool IsWorthCropping(ValueId value) const {
    const State& state = states_[value];
    return state.padded != 0 && !state.needed_whole && state.used <= 1 + kElementAllowance;
  }

  void Need(ValueId value, RegionId region, double share, bool in_parts) {
    if (states_[value].padded == 0 && chains_.Of(value) == nullptr) return;
    for (const Patch& patch : chains_.PatchesOf(value, region)) {
      State& state = states_[patch.source];
      if (patch.IsFill() || state.padded == 0) continue;
      const Type& type = program_.type(patch.source);
      state.used += share * static_cast<double>(type.WithDims(patch.box.sizes).ElementCount()) /
                    static_cast<double>(type.ElementCount());
      state.needed_whole |= program_.value(patch.source).region != region ||
                            (!in_parts && patch.box.sizes == type.dims);
    }
  }

  DimSet LongerDims(ValueId value, ValueId source) const {
    const Sharding& sharding = program_.tables()[simplified_.shardings.values[source]];
    DimSet dims = 0;
    for (int d = 0; d < sharding.rank(); ++d) {
      const int64_t excess = program_.type(value).dims[d] - program_.type(source).dims[d];
      const bool longer = excess > 0 ? !sharding.dim(d).empty()
                                     : excess == 0 && (states_[source].padded >> d & 1) != 0;
      if (longer) dims |= DimSet{1} << d;
    }
    return dims;
  }

  void FindPadding(const OpView& op) {
    if (op.result_count() != 1 || op.result_type().rank() > kMostDims ||
        !IsEditable(op, placement_))
      return;
    const ValueId result = op.result();
    Values sources;
    if (const Chain* chain = chains_.Of(result)) {
      for (const Patch& patch : chain->patches) sources.push_back(patch.source);
    } else if (Has(op, Trait::kElementwise)) {
      sources.assign(op.operands().begin(), op.operands().end());
    } else {
      for (const auto& [operand_dim, result_dim] : LengthenedDims(op)) {
        const Sharding& sharding = program_.tables()[simplified_.shardings.values[op.operand(0)]];
        if (!sharding.dim(operand_dim).empty()) states_[result].padded |= DimSet{1} << result_dim;
      }
      return;
    }
    std::optional<DimSet> padded;
    int32_t depth = 0;
    for (const ValueId source : sources) {
      if (program_.type(source).rank() == 0 || simplified_.recomputed[source] != 0) continue;
      padded = padded.value_or(~DimSet{0}) & LongerDims(result, source);
      depth = std::max(depth, states_[source].depth + 1);
    }
    if (depth < kMostDepth && padded.value_or(0) != 0)
      states_[result] = {.padded = *padded, .depth = depth};
  }

  const Simplified& simplified_;
  const Program& program_;
  const Chains& chains_;
  const HostPlacement& placement_;
  IdVector<ValueId, State> states_;
};

class Cropper : public Copier {
 public:
  Cropper(const Simplified& simplified, const Chains& chains, IdVector<ValueId, char> cropped,
          Context& context)
      : Copier(simplified, context),
        program_(*simplified.program),
        chains_(chains),
        cropped_(std::move(cropped)) {}

 private:
  struct Part {
    Box box;
    ValueId value;
  };

  void Visit(const OpView& op) override {
    const Chain* chain = op.result_count() == 1 ? chains_.Of(op.result()) : nullptr;
    const auto is_cropped = [&](const Patch& patch) { return cropped_[patch.source] != 0; };
    if (chain == nullptr || absl::c_none_of(chain->patches, is_cropped)) return CopyAsItIs(op);
    Define(op.result(), FromParts(chain->patches, op.result_type(), op));
  }

  ValueId FromParts(Patchwork patches, const Type& type, const OpView& user) {
    for (Patch& patch : patches) {
      const bool crops =
          cropped_[patch.source] != 0 && program_.value(patch.source).region == user.parent();
      const ValueId part = !crops ? ValueId() : PartOf(patch.source, {patch.from, patch.box.sizes});
      patch.source = part.valid() ? part : CopyOf(patch.source);
      if (part.valid()) absl::c_fill(patch.from, 0);
    }
    b().set_location(user.location());
    return EmitPatchwork(b(), patches, type);
  }

  // Invalid if it has to be sliced from the whole.
  ValueId PartOf(ValueId value, const Box& box) {
    const OpView op = program_.op(program_.value(value).op);
    for (const Part& part : parts_[value]) {
      if (part.box == box) return part.value;
    }
    if (std::ssize(parts_[value]) == kMostParts) return {};
    const ValueId part = Has(op, Trait::kElementwise) ? OfElementwise(op, box) : OfWindows(op, box);
    parts_[value].push_back({box, part});
    return part;
  }

  ValueId OfElementwise(const OpView& op, const Box& box) {
    Values operands;
    for (const ValueId operand : op.operands()) {
      const Type& type = program_.type(operand);
      operands.push_back(type.rank() == 0
                             ? CopyOf(operand)
                             : FromParts(Cropped(chains_.PatchesOf(operand, op.parent()), box),
                                         type.WithDims(box.sizes), op));
    }
    return EmitPart(op, operands, op.attributes(), box);
  }

  ValueId OfWindows(const OpView& op, const Box& box) {
    const std::optional<Attributes> attributes = CropWindows(op, box);
    return attributes ? EmitPart(op, CopiesOf(op.operands()), *attributes, box) : ValueId();
  }

  ValueId EmitPart(const OpView& op, ValueSpan operands, const Attributes& attributes,
                   const Box& box) {
    const TypeId type = b().tables().Intern(op.result_type().WithDims(box.sizes));
    b().set_location(op.location());
    return Emit(op, operands, {type}, b().tables().Intern(attributes))[0];
  }

  const Program& program_;
  const Chains& chains_;
  const IdVector<ValueId, char> cropped_;
  absl::flat_hash_map<ValueId, std::vector<Part>> parts_;
};

}  // namespace

absl::StatusOr<std::optional<Simplified>> CropEarly(const Simplified& simplified,
                                                    Context& context) {
  const Program& program = *simplified.program;
  const HostPlacement placement(program);
  const std::vector<OpId> ops = PartitionedOps(program);
  ASSIGN_OR_RETURN(const Chains chains, Chains::Find(simplified, ops, placement, context));
  IdVector<ValueId, char> cropped = CropFinder(simplified, chains, placement).Run(ops);
  if (absl::c_count(cropped, 1) == 0) return std::nullopt;
  return Cropper(simplified, chains, std::move(cropped), context).Run();
}

}  // namespace shardc::restructure
