#include "core/cost/timeline/compiled_kernels.h"

#include <algorithm>
#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/cost/timeline/fusion.h"
#include "core/ops/table.h"

namespace shardc::timeline {
namespace {

// What the users of a value inside a fusion ask of it.
struct Need {
  double share = 0;      // Of its elements.
  bool in_place = true;  // Whether each element goes only to the same place of a result.
};
using Needs = absl::flat_hash_map<ValueId, Need>;

double ElementsOf(const Program& program, ValueId value) {
  return static_cast<double>(program.type(value).ElementCount());
}

// Follows a result back through views and updates. If they start from an operand, the result is
// that operand changed in place, and this gives the share of it that is written.
double ShareWritten(const Program& program, ValueId result, absl::flat_hash_set<OpId>& in_place) {
  constexpr int kMostSteps = 64;
  std::vector<OpId> updates;
  double changed = 0;
  ValueId value = result;
  for (int step = 0; step < kMostSteps && program.value(value).op.valid(); ++step) {
    const OpView op = program.op(program.value(value).op);
    if (Has(op, Trait::kAllocates)) return 0;
    if (IsUpdate(op)) {
      updates.push_back(op.id());
      // A scatter's updates come last, after its indices.
      const bool scatters = op.kind() == OpKind::kScatter;
      changed += ElementsOf(program, op.operand(scatters ? op.operand_count() - 1 : 1));
    } else if (op.kind() != OpKind::kReshape) {
      return 1;
    }
    value = op.operand(0);
  }
  if (updates.empty() || program.value(value).op.valid()) return 1;
  in_place.insert(updates.begin(), updates.end());
  return std::min(changed / std::max(ElementsOf(program, result), 1.0), 1.0);
}

Needs FindNeeds(const Program& program, const Region& body,
                const absl::flat_hash_set<OpId>& in_place) {
  Needs needs;
  for (const ValueId result : body.results) needs[result].share = 1;
  for (auto id = body.ops.rbegin(); id != body.ops.rend(); ++id) {
    const OpView op = program.op(*id);
    const Need own = op.result_count() == 1 ? needs[op.result()] : Need{.share = 1};
    for (int i = 0; i < op.operand_count(); ++i) {
      const bool updated = i == 0 && in_place.contains(*id);
      double share = updated ? 0 : KeepsPlaces(op) || Has(op, Trait::kView) ? own.share : 1;
      if (i == 0 && PicksElements(op)) {
        share = own.share * ElementsOf(program, op.result()) /
                std::max(ElementsOf(program, op.operand(0)), 1.0);
      }
      Need& need = needs[op.operand(i)];
      need.share = std::min(need.share + share, 1.0);
      need.in_place &= own.in_place && (updated || KeepsPlaces(op));
    }
  }
  return needs;
}

}  // namespace

KernelAccess AccessOf(const OpView& op, const Compilation& compilation) {
  const Program& program = op.program();
  const bool fusion = IsFusion(op);
  KernelAccess access = {.overwrites = std::vector<bool>(op.operand_count())};
  if (Has(op, Trait::kAllocates)) return access;
  absl::flat_hash_set<OpId> in_place;
  absl::flat_hash_set<int64_t> result_sizes;
  for (int i = 0; i < op.result_count(); ++i) {
    const int64_t bytes = compilation.stored_bytes[op.result(i)];
    const double share = fusion ? ShareWritten(program, op.region().results[i], in_place) : 1;
    access.traffic_bytes += share * static_cast<double>(bytes);
    result_sizes.insert(bytes);
  }
  Needs needs = fusion ? FindNeeds(program, op.region(), in_place) : Needs();
  // A copy that XLA has left is there because the two must lie apart.
  const bool may_share = fusion && OpName(op) != "copy";
  for (int i = 0; i < op.operand_count(); ++i) {
    const int64_t bytes = compilation.stored_bytes[op.operand(i)];
    const Need need = fusion ? needs[op.region().arguments[i]] : Need{.share = 1};
    access.traffic_bytes += need.share * static_cast<double>(bytes);
    access.overwrites[i] = may_share && need.in_place && result_sizes.contains(bytes);
  }
  for (const int64_t i : op.attributes().Ints(kOverwrites)) {
    if (i >= 0 && i < op.operand_count()) access.overwrites[i] = true;
  }
  return access;
}

}  // namespace shardc::timeline
