#include "core/cost/time.h"

#include <algorithm>

#include "core/cost/schedule/payloads.h"
#include "core/cost/work.h"
#include "core/ops/table.h"

namespace shardc {

double KernelSeconds(const hardware::Hardware& hardware, const KernelWork& work) {
  double seconds =
      work.traffic_bytes / (hardware.memory_bytes_per_second * hardware.memory_efficiency);
  if (work.flops > 0) {
    const double efficiency = work.hand_written ? hardware.attention_efficiency
                                                : hardware.ProductEfficiency(work.flop_type);
    seconds =
        std::max(seconds, work.flops / (hardware.FlopsPerSecond(work.flop_type) * efficiency));
  }
  if (seconds == 0) return 0;
  return work.launches * hardware.kernel_seconds +
         hardware::Ramped(seconds, work.launches * hardware.ramp_seconds);
}

// The factors by which each part may be off: see docs/accuracy.md.
Interval StepInterval(const hardware::Hardware& hardware, double compute, double exposed) {
  constexpr double kCompiled = 1.2;
  constexpr double kEager = 1.25;
  constexpr double kExposed = 2;
  const double factor = hardware.eager ? kEager : kCompiled;
  return {compute / factor + exposed / kExposed, compute * factor + exposed * kExposed};
}

KernelWork ArithmeticOf(const OpView& op, double flops) {
  if (flops == 0) return {};
  return {
      .flops = flops, .flop_type = FlopType(op), .hand_written = Has(MainOp(op), Trait::kOpaque)};
}

KernelWork WorkAlone(const OpView& op, double flops, double elements,
                     absl::Span<const Type> tiles) {
  KernelWork work = ArithmeticOf(op, flops);
  if (flops == 0) {
    work.launches = 0;
    work.traffic_bytes = elements * std::max(BitWidth(tiles.front().element), 8) / 8;
  } else {
    for (const Type& tile : tiles) work.traffic_bytes += static_cast<double>(tile.Bytes());
  }
  return work;
}

hardware::TransferCost CostOf(const hardware::Machine& machine, const OpView& op,
                              const Transfer& transfer, const ReplicaGroups& groups) {
  const CollectiveKind kind = PatternOf(transfer.kind);
  if (op.kind() == OpKind::kCollective) return machine.Of(op.collective());
  if (ListedIdsOf(op).pairs) return machine.Between(DeviceRows(op).ids);
  if (!transfer.axes.empty() || groups.size == 1) {
    return machine.Of({.kind = kind, .axes = transfer.axes});
  }
  return machine.Among(kind, ListDevices(groups), groups.size);
}

}  // namespace shardc
