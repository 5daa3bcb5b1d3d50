#include "core/plan/restructure/chains.h"

#include <cstdint>
#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "core/base/status_macros.h"
#include "core/plan/restructure/copier.h"

namespace shardc::restructure {
namespace {

bool IsFill(const Patchwork& patches) { return patches.size() == 1 && patches[0].IsFill(); }

}  // namespace

bool ShiftsSplitDimension(const Simplified& simplified, const OpView& op) {
  return absl::c_any_of(ShiftedDims(op), [&](int64_t dim) {
    const auto is_split = [&](ValueId value) {
      const Sharding& sharding = op.program().tables()[simplified.shardings.values[value]];
      return sharding.rank() > 0 && !sharding.dim(dim).empty();
    };
    return is_split(op.result()) || absl::c_any_of(op.operands(), is_split);
  });
}

absl::StatusOr<Chains> Chains::Find(const Simplified& simplified, absl::Span<const OpId> ops,
                                    const HostPlacement& placement, Context& context) {
  const Program& program = *simplified.program;
  IdVector<ValueId, char> candidates(program.value_ids().size());
  IdVector<ValueId, char> needed(program.value_ids().size());  // By an op that is no candidate.
  for (const OpId id : ops) {
    const OpView op = program.op(id);
    const bool candidate =
        MayBePatchwork(op, [&](ValueId value) { return candidates[value] != 0; }) &&
        IsEditable(op, placement);
    if (candidate) candidates[op.result()] = 1;
    for (const ValueId operand : op.operands()) needed[operand] |= static_cast<char>(!candidate);
  }

  Chains chains(program);
  for (const OpId id : ops) {
    const OpView op = program.op(id);
    if (op.result_count() != 1 || candidates[op.result()] == 0) continue;
    Chain chain{.split = ShiftsSplitDimension(simplified, op)};
    std::optional<Patchwork> patches = PatchworkOf(op, [&](ValueId operand) {
      Patchwork parts = chains.PatchesOf(operand, op.parent());
      // One that is put together anyway is not put together again.
      if (parts.size() > 1 && needed[operand] != 0) return WholePatchwork(program, operand);
      if (parts[0].source != operand && !IsFill(parts)) {
        chain.composed = true;
        chain.split |= chains.Of(operand)->split;
      }
      return parts;
    });
    if (!patches) continue;
    RETURN_IF_ERROR(context.Poll(std::ssize(*patches) * std::ssize(*patches)));
    chain.patches = *std::move(patches);
    chains.chains_[op.result()] = std::move(chain);
  }
  return chains;
}

const Chain* Chains::Of(ValueId value) const {
  const auto found = chains_.find(value);
  return found == chains_.end() ? nullptr : &found->second;
}

Patchwork Chains::PatchesOf(ValueId value, RegionId region) const {
  const Chain* chain = Of(value);
  const bool taken_in =
      chain != nullptr && (program_->value(value).region == region || IsFill(chain->patches));
  return taken_in ? chain->patches : WholePatchwork(*program_, value);
}

}  // namespace shardc::restructure
