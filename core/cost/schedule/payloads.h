// What each exchange of a per-device program delivers, and how many bytes that takes.
#pragma once

#include <cstdint>
#include <optional>

#include "absl/container/inlined_vector.h"
#include "core/base/figure.h"
#include "core/ir/collective.h"
#include "core/ir/program.h"
#include "core/ops/user_collectives.h"

namespace shardc {

// Of one of our own steps that moves data.
TransferKind TransferKindOf(CollectiveKind kind);
// Of our steps and of the user's ops alike. Nothing if the op delivers nothing from other devices,
// as a send does not.
std::optional<TransferKind> DeliveryOf(const OpView& op);

// The one of our own steps that loads the links as it does. A broadcast is taken as a scatter and
// a gather, and a reduction to one device as a reduce-scatter and a gather, as an all-reduce is.
CollectiveKind PatternOf(TransferKind kind);

// One transfer of an op.
struct Payload {
  TypeId operand;
  TypeId result;
  int64_t tile_bytes = 0;  // What each device puts in.
  Figure received_bytes;
};
using Payloads = absl::InlinedVector<Payload, 1>;

// One for each result that it delivers, but only one for an unknown exchange.
Payloads PayloadsOf(const OpView& op, TransferKind kind, int64_t group_size);

// The operands that transfer `index` of the op reads: its own, and those that all of them read,
// such as a root, offsets or a token.
absl::InlinedVector<int, 2> OperandsOfTransfer(const OpView& op, TransferKind kind, int index);

}  // namespace shardc
