#include "core/cost/op_facts.h"

#include "core/cost/schedule/payloads.h"
#include "core/cost/timeline/fusion.h"
#include "core/ops/callback.h"
#include "core/ops/memory_kinds.h"

namespace shardc {
namespace {

OpFacts FactsOf(const OpView& op) {
  const OpInfo& row = Info(op);
  const bool has_own_work = row.Has(Trait::kOpaque) || op.kind() == OpKind::kRaggedDot;
  return {.traits = row.traits,
          .kind = op.kind(),
          .delivery = DeliveryOf(op),
          .reordering = ReorderingOf(op),
          .counts_flops = row.flops != nullptr,
          .assumes_tiles = op.attributes().Flag(kAssumedTiles),
          .is_move = IsMove(op),
          .is_fusible = timeline::IsFusible(op),
          .is_chip_view = timeline::IsChipView(op),
          .is_update = timeline::IsUpdate(op),
          .keeps_places = timeline::KeepsPlaces(op),
          .picks_elements = timeline::PicksElements(op),
          .has_own_work = has_own_work,
          .flops = has_own_work ? Figure() : Flops(op),
          .elements = has_own_work ? Figure() : Elements(op)};
}

}  // namespace

ProgramFacts::ProgramFacts(const Program& program) : program_(program), classes_(program) {
  facts_.reserve(classes_.size());
  for (const OpClassId id : classes_.ids()) {
    const OpView op = program.op(classes_.first(id));
    facts_.Add(FactsOf(op));
    kinds_[static_cast<int>(op.kind())] = true;
  }
}

}  // namespace shardc
