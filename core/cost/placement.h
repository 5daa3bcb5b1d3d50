// Which values lie in the host's memory, and not in the chip's.
#pragma once

#include <cstdint>

#include "core/base/id.h"
#include "core/ir/program.h"

namespace shardc {

// Follows offloaded tensors as XLA's host offloader does. A tensor is offloaded by its memory kind
// or by a placement op, and stays so through loops, branches, manual regions, views, slices and
// updates, until a placement op moves it back. Any other op that reads it runs on the host, but
// for collectives and custom calls, which need a copy on the chip.
//
// So a scan that offloads a value on each trip has the whole stack of them on the host: the
// update, the loop's carry, and the zeros that it starts from.
class HostPlacement {
 public:
  // Takes a valid program, global or per device.
  explicit HostPlacement(const Program& program);

  bool uses_host() const { return uses_host_; }
  bool OnHost(ValueId value) const { return uses_host() && residences_[value] != Residence::kChip; }

  // Whether the op needs this operand on the host. Where the operand is not so, it is copied.
  bool ReadsOnHost(const OpView& op, int operand) const {
    return uses_host_ && NeedsOnHost(op, operand);
  }
  // The same for a result of a region.
  bool YieldsOnHost(RegionId region, int result) const;

  // Whether the op's result is all or a part of its operand on the host, with no memory of its own.
  bool IsHostView(const OpView& op) const { return uses_host_ && SelectsOnHost(op); }
  // Whether the host's own processor has to compute the op.
  bool IsHostCompute(const OpView& op) const;

 private:
  class Finder;
  enum class Residence : uint8_t {
    kChip,
    kMadeOnHost,  // It goes to the chip for the first op there that needs it.
    kOffloaded,   // It draws its users to the host.
  };

  bool NeedsOnHost(const OpView& op, int operand) const;
  bool SelectsOnHost(const OpView& op) const;

  const Program& program_;
  bool uses_host_ = false;
  IdVector<ValueId, Residence> residences_;  // Empty if all lie on the chip.
};

// Whether the value can be made in either memory with nothing copied: a constant, a broadcast
// scalar, or memory with no content.
bool IsFill(const Program& program, ValueId value);

}  // namespace shardc
