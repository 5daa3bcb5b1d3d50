// The one definition of what a kernel and a collective take. The timeline adds up these times, and
// the search for the fastest plan has them as its prices.
#pragma once

#include "absl/types/span.h"
#include "core/cost/hardware/machine.h"
#include "core/cost/schedule/schedule.h"
#include "core/ir/program.h"

namespace shardc {

// What one run of a kernel does on one device.
struct KernelWork {
  double flops = 0;
  ElementType flop_type = ElementType::kF32;
  double traffic_bytes = 0;   // Read from memory and written to it.
  bool hand_written = false;  // As fused attention is, and a library's product is not.
  // How many equal kernels share the work. 0 if it is fused into another.
  double launches = 1;
};

// A roofline at achieved rates: products and memory traffic overlap, so the slower decides. To that
// come the ramp and the launch, unless there is no work.
double KernelSeconds(const hardware::Hardware& hardware, const KernelWork& work);

// The work of an op whose neighbours are not known, on `tiles`: its operands, then its results. An
// op with flops is a kernel by itself, and reads and writes all its tiles. Most others are fused,
// so each of their `elements` is charged one trip to memory.
KernelWork WorkAlone(const OpView& op, double flops, double elements, absl::Span<const Type> tiles);

// The arithmetic of an op that does so many flops, without its memory traffic.
KernelWork ArithmeticOf(const OpView& op, double flops);

struct Interval {
  double low = 0;
  double high = 0;
};

// Where the time of most real steps lies, given the two parts of its estimate.
Interval StepInterval(const hardware::Hardware& hardware, double compute, double exposed);

// Of a transfer that `op` makes, ours or the user's.
hardware::TransferCost CostOf(const hardware::Machine& machine, const OpView& op,
                              const Transfer& transfer, const ReplicaGroups& groups);

}  // namespace shardc
