// HLO's collectives, sends and receives as those of the IR.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/formats/hlo/device_lists.h"
#include "core/formats/hlo/emitter.h"
#include "core/formats/hlo/local_ops.h"

namespace shardc::hlo {

// Takes an opcode without its `-start`. Nothing if it is no collective, as a send is not.
std::optional<OpKind> CollectiveNamed(std::string_view opcode);

// The program's tables must have their grid.
class CollectiveEmitter {
 public:
  // Makes the region that combines two elements, each time anew. Invalid if there is none.
  using Reducer = absl::FunctionRef<absl::StatusOr<RegionId>()>;

  CollectiveEmitter(Emitter& out, DeviceLists& lists) : out_(out), lists_(lists) {}

  // Starts the collective, as an op for each tensor that it moves. Nothing waits for it yet.
  absl::StatusOr<Values> Start(OpKind kind, const Call& call, Reducer reducer);
  // Of a `send` or a `recv`. The results are any data that arrives, and a token.
  absl::StatusOr<Values> StartSendOrReceive(const Call& call);
  // How many devices each group of the collective has.
  absl::StatusOr<int64_t> GroupSizeOf(OpKind kind, const Instruction& instruction);

 private:
  struct Groups {
    AttributesId attributes;
    int64_t size = 0;
  };

  absl::StatusOr<Groups> GroupsOf(OpKind kind, const Instruction& instruction);
  absl::StatusOr<Values> StartInPieces(const Call& call, const Groups& groups);

  Emitter& out_;
  DeviceLists& lists_;
  // By kind and list, then whether it has a channel and whether its ids are those of devices.
  absl::flat_hash_map<std::tuple<OpKind, const DeviceList*, bool, bool>, Groups> known_;
};

}  // namespace shardc::hlo
