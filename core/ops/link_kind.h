// How shardings propagate across an op, or along an edge of control flow.
#pragma once

#include <cstdint>

namespace shardc {

enum class LinkKind : uint8_t {
  // Ops that follow their factor rule. The kind decides in which phases they do.
  kElementwise,
  kRearrangement,
  kDynamicSlicing,
  kBroadcast,
  kGeneral,
  // These relate each dimension to the same dimension.
  kConstraint,
  kBarrier,
  kEdge,         // From all that may flow into a loop carry or a branch's result, to that value.
  kEnterManual,  // An edge whose result is the tile of its operand.
  kLeaveManual,  // An edge whose operand is the tile of its result.
  kResult,       // From a returned value to a result of main.
  // Uses its operands, and passes nothing on.
  kInert,
};

}  // namespace shardc
