#include "core/check/verify/lifetimes.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/base/arithmetic.h"
#include "core/check/verify/budget.h"
#include "core/ops/table.h"

namespace shardc {
namespace {

int64_t TermsPerElement(const OpView& op) {
  TermsFunction* terms = Info(op).terms;
  return terms == nullptr ? 0 : terms(op);
}

int64_t Work(const OpView& op) {
  int64_t work = 0;
  for (const ValueId value : op.operands()) {
    work = SaturatingAdd(work, op.program().type(value).ElementCount());
  }
  for (const ValueId value : op.results()) {
    work = SaturatingAdd(work, SaturatingMultiply(op.program().type(value).ElementCount(),
                                                  SaturatingAdd(TermsPerElement(op), 1)));
  }
  return work;
}

class Estimator {
 public:
  Estimator(const Program& program, int64_t devices)
      : program_(program), lifetimes_(program), devices_(devices) {}

  // `copies` is how many devices hold tensors of their own. `held` is in use around the region.
  void Visit(const Region& region, int64_t copies, int64_t held) {
    const auto bytes = [&](ValueId value) {
      return SaturatingAdd(SaturatingMultiply(HeldBytes(program_.type(value)), copies),
                           devices_ * int64_t{sizeof(TensorPtr)});
    };
    for (const ValueId argument : region.arguments) held = SaturatingAdd(held, bytes(argument));
    estimate_.peak_bytes = std::max(estimate_.peak_bytes, held);
    for (const OpId id : region.ops) {
      const OpView op = program_.op(id);
      estimate_.work = SaturatingAdd(estimate_.work, SaturatingMultiply(Work(op), copies));
      estimate_.work = SaturatingAdd(estimate_.work, kWorkPerOp * devices_);
      for (const RegionId inner : op.regions()) {
        Visit(program_.region(inner), op.kind() == OpKind::kManualComputation ? devices_ : copies,
              held);
      }
      for (const ValueId result : op.results()) held = SaturatingAdd(held, bytes(result));
      estimate_.peak_bytes = std::max(estimate_.peak_bytes, held);
      if (held == kSaturated) continue;
      for (const ValueId value : lifetimes_.ended(id)) held -= bytes(value);
    }
  }

  const RunEstimate& estimate() const { return estimate_; }

 private:
  const Program& program_;
  Lifetimes lifetimes_;
  int64_t devices_;
  RunEstimate estimate_;
};

}  // namespace

Lifetimes::Lifetimes(const Program& program)
    : captured_(program.op_ids().size()),
      ended_(program.op_ids().size()),
      used_(program.value_ids().size()) {
  IdVector<ValueId, OpId> last_user(program.value_ids().size());
  IdVector<ValueId, char> returned(program.value_ids().size());
  IdVector<OpId, int32_t> positions(program.op_ids().size());
  for (const RegionId id : program.region_ids()) {
    int32_t position = 0;
    for (const OpId op : program.region(id).ops) positions[op] = position++;
  }
  // `user` stands in `region`, and is invalid for the region's own results.
  const auto use = [&](ValueId value, RegionId region, OpId user) {
    used_[value] = 1;
    while (region != program.value(value).region && program.region(region).parent.valid()) {
      user = program.region(region).parent;
      captured_[user].push_back(value);
      region = program.op(user).parent();
    }
    if (!user.valid()) {
      returned[value] = 1;
    } else if (!last_user[value].valid() || positions[last_user[value]] < positions[user]) {
      last_user[value] = user;
    }
  };
  for (const OpId id : program.op_ids()) {
    for (const ValueId operand : program.op(id).operands())
      use(operand, program.op(id).parent(), id);
  }
  for (const RegionId id : program.region_ids()) {
    for (const ValueId result : program.region(id).results) use(result, id, OpId());
  }
  for (const ValueId value : program.value_ids()) {
    const OpId last = last_user[value].valid() ? last_user[value] : program.value(value).op;
    if (returned[value] == 0 && last.valid()) ended_[last].push_back(value);
  }
}

RunEstimate EstimateRun(const Program& program, int64_t devices, bool per_device) {
  Estimator estimator(program, devices);
  estimator.Visit(program.main(), per_device ? devices : program.tables().mesh_copies(), 0);
  return estimator.estimate();
}

}  // namespace shardc
