#include "core/cost/timeline/quick_peak.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <vector>

#include "core/cost/op_facts.h"
#include "core/cost/timeline/fusion.h"
#include "core/ops/memory_kinds.h"
#include "core/ops/table.h"

namespace shardc::timeline {

QuickPeak::QuickPeak(const Program& program)
    : program_(program), placement_(program), rules_(program.value_ids().size()) {
  const ProgramFacts facts(program);
  const IdVector<ValueId, char> fused = FindFused(facts, placement_);
  for (const OpId id : program.op_ids()) AddOp(program.op(id), facts[id], fused);
  AddBoundary();
}

void QuickPeak::AddOp(const OpView& op, const OpFacts& facts,
                      const IdVector<ValueId, char>& fused) {
  const auto alias = [&](ValueId value, int operand) {
    rules_[value] = {Storage::kAlias, op.use(operand), 1};
  };
  if (facts.Has(Trait::kPartitionedRegions)) {
    for (const ValueId result : op.results()) rules_[result].storage = Storage::kInPlace;
    for (int i = 0; op.kind() != OpKind::kCase && i < op.operand_count(); ++i) {
      alias(op.region(0).arguments[i], i);
      if (op.kind() != OpKind::kWhile) continue;
      rules_[op.region(0).arguments[i]].use_count = 0;
      rules_[op.region(1).arguments[i]].storage = Storage::kInPlace;
    }
  } else if (facts.Has(Trait::kLanes)) {
    for (int i = 0; i < op.result_count(); ++i) alias(op.result(i), i);
  } else if (op.result_count() != 1) {
    return;
  } else if (fused[op.result()] != 0) {
    rules_[op.result()] = {Storage::kFused, op.use(0), op.operand_count()};
  } else if (IsView(op, facts, placement_) && fused[op.operand(0)] == 0) {
    alias(op.result(), 0);
  } else if (facts.keeps_places || facts.is_update) {
    rules_[op.result()].storage = Storage::kInPlace;
  }
}

// A donated argument passes its memory to a result of its size.
void QuickPeak::AddBoundary() {
  const Region& main = program_.main();
  std::map<int64_t, std::vector<ValueId>> donors;
  for (int i = 0; i < std::ssize(main.arguments); ++i) {
    const ValueId argument = main.arguments[i];
    rules_[argument].storage = Storage::kThroughout;
    const Attributes& port = program_.tables()[program_.interface().arguments[i].attributes];
    if (IsDonated(port) && !OnHost(argument)) {
      donors[program_.tables().Bytes(program_.type_id(argument))].push_back(argument);
    }
  }
  for (ValueId result : main.results) {
    while (rules_[result].storage == Storage::kAlias) {
      const OpView op = program_.op(program_.value(result).op);
      result = op.operand(rules_[result].first_use - op.use(0));
    }
    const OpId op = program_.value(result).op;
    if (!op.valid() || OnHost(result)) continue;
    std::vector<ValueId>& fitting = donors[program_.tables().Bytes(program_.type_id(result))];
    if (!fitting.empty()) {
      rules_[fitting.back()].storage = Storage::kOwn;
      fitting.pop_back();
    } else if (!Has(program_.op(op), Trait::kPartitionedRegions)) {
      rules_[result].storage = Storage::kReserved;
    }
  }
}

QuickPeak::Sum::Sum(const QuickPeak& rules, int32_t end_time)
    : rules_(rules),
      end_time_(end_time),
      last_reads_(rules.program_.use_count()),
      changes_(end_time + 2) {}

double QuickPeak::Sum::Peak() const {
  double live = 0;
  double peak = 0;
  for (const double change : changes_) peak = std::max(peak, live += change);
  return peak;
}

}  // namespace shardc::timeline
