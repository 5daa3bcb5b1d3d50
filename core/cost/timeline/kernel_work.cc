#include "core/cost/timeline/kernel_work.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/cost/timeline/fusion.h"
#include "core/ops/table.h"

namespace shardc::timeline {
namespace {

bool IsScalar(const Program& program, ValueId value) { return program.type(value).dims.empty(); }

// Whether an eager framework needs no kernel for it. Slices and broadcasts are views there, what a
// scan stacks is a list, and the host computes scalars.
bool IsFreeWhenEager(const OpView& op) {
  const auto scalar = [&](ValueId value) { return IsScalar(op.program(), value); };
  if (Has(op, Trait::kFree | Trait::kView)) return true;
  if (std::ranges::all_of(op.operands(), scalar) && std::ranges::all_of(op.results(), scalar)) {
    return true;
  }
  // Without tensors of indices, an op picks or updates one block.
  if (PicksElements(op)) return std::ranges::all_of(op.operands().subspan(1), scalar);
  return IsUpdate(op) && std::ranges::all_of(op.operands().subspan(2), scalar);
}

}  // namespace

KernelMeter::KernelMeter(const TaskGraph& graph, const hardware::Hardware& hardware)
    : facts_(*graph.facts),
      program_(*graph.program),
      hardware_(hardware),
      arithmetic_(facts_.classes().size()) {
  if (!hardware.eager) return;
  counted_.resize(program_.op_ids().size());
  for (const Task& task : graph.tasks) {
    if (task.op.valid() && task.kind != TaskKind::kHostCopy) counted_[task.op] = 1;
  }
}

KernelWork KernelMeter::WorkOf(const Task& kernel) {
  if (!kernel.op.valid() || kernel.kind != TaskKind::kKernel)
    return {.traffic_bytes = kernel.traffic};
  std::optional<KernelWork>& arithmetic = arithmetic_[facts_.classes().of(kernel.op)];
  if (!arithmetic.has_value() || facts_[kernel.op].has_own_work) {
    arithmetic =
        ArithmeticOf(program_.op(kernel.op), static_cast<double>(facts_.FlopsOf(kernel.op).value));
  }
  KernelWork work = *arithmetic;
  work.traffic_bytes = kernel.traffic;
  return hardware_.eager ? Unfused(kernel, work) : work;
}

// Of a broadcast, only its source is read.
double KernelMeter::BytesRead(ValueId value) const {
  const auto bytes = [&](ValueId v) { return static_cast<double>(program_.type(v).Bytes()); };
  const OpId maker = program_.value(value).op;
  if (!maker.valid() || !Has(program_.op(maker), Trait::kFree)) return bytes(value);
  const OpView op = program_.op(maker);
  if (op.operand_count() == 0 || op.result_count() != 1) return bytes(value);
  return std::min(bytes(value), bytes(op.operand(0)));
}

KernelWork KernelMeter::Unfused(const Task& kernel, KernelWork fused) {
  double ops = 0;
  double traffic = 0;
  for (std::vector<OpId> pending = {kernel.op}; !pending.empty();) {
    const OpView op = program_.op(pending.back());
    pending.pop_back();
    for (const ValueId operand : op.operands()) {
      const OpId maker = program_.value(operand).op;
      if (maker.valid() && std::exchange(counted_[maker], 1) == 0) pending.push_back(maker);
    }
    if (IsFreeWhenEager(op)) continue;
    ++ops;
    double written = 0;
    for (const ValueId result : op.results()) written += BytesRead(result);
    traffic += written;
    for (const ValueId operand : op.operands()) {
      traffic += PicksElements(op) ? std::min(BytesRead(operand), written) : BytesRead(operand);
    }
  }
  if (ops == 0) return {};
  if (ops == 1) return fused;
  fused.launches += hardware_.unfused_share * (ops - 1);
  fused.traffic_bytes += hardware_.unfused_share * std::max(traffic - fused.traffic_bytes, 0.0);
  return fused;
}

}  // namespace shardc::timeline
