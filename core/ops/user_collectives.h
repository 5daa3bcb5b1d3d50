// What the program's own ops exchange, and between which devices.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/base/id.h"
#include "core/ir/program.h"
#include "core/ir/replica_groups.h"

namespace shardc {

enum class TransferKind : uint8_t {
  kAllGather,
  kAllToAll,
  kPermute,
  kReduceScatter,
  kAllReduce,
  // Only the user writes the rest.
  kBroadcast,
  kReduce,
  kRaggedAllToAll,
  kSendReceive,  // It is the receiving op that counts.
  kUnknown,
};

// JAX and the exported plan write an OpKind::kRaggedAllToAll as a custom call to this.
inline constexpr std::string_view kRaggedAllToAllTarget = "ragged_all_to_all";

// A custom call or an unknown op that is taken to communicate has the first of these. It has the
// others if its groups or pairs could be read. They are never exported.
inline constexpr IntsKey kOpaqueExchange("shardc.communicates");
inline constexpr IntsKey kOpaqueGroups("shardc.replica_groups");
inline constexpr IntsKey kOpaqueGroupSize("shardc.replica_group_size");
inline constexpr IntsKey kOpaquePairs("shardc.source_target_pairs");

// Nothing if the op exchanges nothing with other devices, or is an OpKind::kCollective.
std::optional<TransferKind> UserTransferKind(const OpView& op);

// What the ids in an op's groups or pairs stand for, as StableHLO's specification has it.
enum class IdScope : uint8_t {
  kReplicas,              // Each partition has groups of its own.
  kPartitions,            // Each replica has groups of its own.
  kReplicasOfPartitions,  // A group takes in all partitions of its replicas.
  kDevices,
};

// The devices that an op lists, as it lists them.
struct ListedIds {
  // The attributes need not have been validated.
  ListedIds(TransferKind kind, const Attributes& attributes);

  // If `grid` has one replica and the ids name others, they are taken to name partitions.
  IdScope ScopeIn(ProcessGrid grid) const;
  // How many ids there are to choose from.
  int64_t IdCount(ProcessGrid grid) const;
  // How many devices the largest group has.
  int64_t GroupSize(ProcessGrid grid) const;

  bool pairs = false;  // Whether each row is a source and a target, and not a group.
  // One row after another; -1 fills a group that is smaller. No groups at all mean one of all ids.
  DimSpan ids;
  int64_t row_size = 0;
  IdScope scope = IdScope::kReplicas;  // As the op's flags say.
};

// The rest take an op that passed Validate(), and that has a UserTransferKind().

ListedIds ListedIdsOf(const OpView& op);

// Its groups or pairs, as ids of devices: see ProcessGrid.
ReplicaGroups DeviceRows(const OpView& op);

struct UserGroups {
  // For pairs, the smallest groups over mesh axes that no pair leaves.
  ReplicaGroups groups;
  // Set if the devices of each group are those that differ along these axes, in whatever order.
  std::optional<AxisList> axes;
};
UserGroups GroupsOf(const OpView& op);

// How many tensors it delivers, which are its first results, or for a send its first operands.
int PayloadCount(const OpView& op);

// For each op of the program that receives from a device, the op that sends to it. The n-th
// receive on a channel, between the same pairs, belongs to the n-th send. Invalid where the two do
// not match one for one. Empty if the program receives nothing.
IdVector<OpId, OpId> MatchSends(const Program& program);

}  // namespace shardc
