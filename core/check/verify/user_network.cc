// The part of Network that runs the user's own collectives, which list their devices by id.
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/check/verify/network.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/user_collectives.h"

namespace shardc {
namespace {

// The groups of an op, by device. A device in none has an empty one.
class GroupsByDevice {
 public:
  GroupsByDevice(const OpView& op, int devices) : rows_(DeviceRows(op)), starts_(devices, -1) {
    for (int64_t i = 0; i < std::ssize(rows_.ids); ++i) {
      if (rows_.ids[i] >= 0) starts_[rows_.ids[i]] = i - i % rows_.size;
    }
  }

  bool Holds(int device) const { return starts_[device] >= 0; }
  std::vector<int> Of(int device) const {
    if (!Holds(device)) return {};
    const DimSpan row = DimSpan(rows_.ids).subspan(starts_[device], rows_.size);
    std::vector<int> group(row.begin(), row.end());
    std::erase(group, -1);
    return group;
  }

 private:
  ReplicaGroups rows_;
  std::vector<int64_t> starts_;
};

absl::Status Undefined(std::string_view cause) {
  return Inconclusive("UNDEFINED_EXCHANGE", absl::StrCat(cause, ", so the result is not defined"),
                      "give the arguments ranges that suit the program");
}

// The place in the group of the device that sends or collects result `index`.
absl::StatusOr<int64_t> RootOf(const OpView& op, const std::vector<Lanes>& operands, int index,
                               const std::vector<int>& group) {
  if (!op.attributes().Flag(attr::kHasDynamicRoot)) return 0;
  const int64_t root = operands.back()[group[0]]->Index(index);
  if (root < 0 || root >= std::ssize(group)) {
    return Undefined(absl::StrCat("the root is ", root, " in a group of ", group.size()));
  }
  for (const int device : group) {
    if (operands.back()[device]->Index(index) == root) continue;
    return Undefined(absl::StrCat("devices ", group[0], " and ", device, " name different roots"));
  }
  return root;
}

// The operands of a ragged all-to-all.
enum RaggedOperand : uint8_t {
  kInput,
  kOutput,
  kInputOffsets,
  kSendSizes,
  kOutputOffsets,
  kReceiveSizes
};

// Writes the slices that member `from` of the group sends to member `to`.
absl::Status SendSlices(const std::vector<Lanes>& operands, const std::vector<int>& group,
                        int64_t from, int64_t to, Tensor& output, Budget& budget) {
  const int sender = group[from];
  const Tensor& input = *operands[kInput][sender];
  const int64_t entries = operands[kSendSizes][sender]->size();
  for (int list = kInputOffsets; list <= kReceiveSizes; ++list) {
    if (operands[list][sender]->size() != entries || operands[list][group[to]]->size() != entries) {
      return Undefined("the lists of offsets and sizes differ in length");
    }
  }
  Dims block = input.dims();
  block[0] = output.dims()[0];
  if (block != output.dims()) return Undefined("the rows of the input and the output differ");
  const int64_t slices = entries / std::ssize(group);
  for (int64_t k = 0; k < slices; ++k) {
    const auto entry = [&](int list) { return operands[list][sender]->Index(to * slices + k); };
    block[0] = entry(kSendSizes);
    if (block[0] != operands[kReceiveSizes][group[to]]->Index(from * slices + k)) {
      return Undefined(absl::StrCat("device ", sender, " sends ", block[0],
                                    " rows, which is not what device ", group[to], " expects"));
    }
    Dims source(input.rank(), 0);
    Dims target = source;
    source[0] = entry(kInputOffsets);
    target[0] = entry(kOutputOffsets);
    if (block[0] == 0) continue;
    if (block[0] < 0 || source[0] < 0 || source[0] + block[0] > input.dims()[0] || target[0] < 0 ||
        target[0] + block[0] > output.dims()[0]) {
      return Undefined(absl::StrCat("rows that device ", sender, " sends to device ", group[to],
                                    " lie outside their buffer"));
    }
    RETURN_IF_ERROR(budget.Spend(input.type.WithDims(block).ElementCount()));
    CopyBlock(block, input, View::Of(input.dims(), source), output, View::Of(output.dims(), target),
              budget.pace());
  }
  return budget.Spend(slices + 1);
}

}  // namespace

absl::StatusOr<Lanes> Network::RunUserOp(const OpView& op, const std::vector<Lanes>& operands,
                                         int index, ElementType result, Combine combine) {
  const Lanes& operand = operands[index];
  const TransferKind kind = UserTransferKind(op).value_or(TransferKind::kUnknown);
  if (kind == TransferKind::kPermute) return Permute(operand, SendersOf(op, devices_.count()));
  const GroupsByDevice groups(op, devices_.count());
  const bool rooted = kind == TransferKind::kBroadcast || kind == TransferKind::kReduce;
  // Where a rooted collective delivers nothing, it gives zeros.
  Lanes results(devices_.count());
  TensorPtr zeros;
  for (const int device : active_) {
    RETURN_IF_ERROR(budget_.Turn());
    if (rooted) {
      const Type type = operand[device]->type.WithElement(result);
      if (zeros == nullptr || zeros->type != type) {
        ASSIGN_OR_RETURN(Tensor made, budget_.Make(type));
        zeros = budget_.Keep(std::move(made));
      }
      results[device] = zeros;
    } else if (!groups.Holds(device)) {
      return Inconclusive("NOT_EVALUATED",
                          absl::StrCat("device ", device, " is in no group of a collective"),
                          "list every device in `replica_groups`");
    }
  }
  const auto exchange = [&](const Group& group, const Members& members) -> absl::Status {
    ASSIGN_OR_RETURN(const int64_t root, rooted ? RootOf(op, operands, index, group) : 0);
    for (int64_t i = 0; i < std::ssize(group); ++i) {
      TensorPtr& delivered = results[group[i]];
      if (kind == TransferKind::kBroadcast) {
        delivered = operand[group[root]];
      } else if (kind == TransferKind::kRaggedAllToAll) {
        ASSIGN_OR_RETURN(delivered, RaggedResult(operands, group, i));
      } else if (!rooted || i == root) {
        ASSIGN_OR_RETURN(delivered, UserResult(op, members, i, result, combine));
      }
    }
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(ForEachGroup(operand, [&](int device) { return groups.Of(device); }, exchange));
  return results;
}

absl::StatusOr<TensorPtr> Network::RaggedResult(const std::vector<Lanes>& operands,
                                                const Group& group, int64_t index) {
  const Tensor& buffer = *operands[kOutput][group[index]];
  RETURN_IF_ERROR(budget_.CanHold(buffer.type));
  RETURN_IF_ERROR(budget_.Spend(buffer.size()));
  ASSIGN_OR_RETURN(Tensor output, CopyOf(buffer, budget_.pace()));
  for (int64_t from = 0; from < std::ssize(group); ++from) {
    RETURN_IF_ERROR(SendSlices(operands, group, from, index, output, budget_));
  }
  return budget_.Keep(std::move(output));
}

// What the group's member `index` gets.
absl::StatusOr<TensorPtr> Network::UserResult(const OpView& op, const Members& members,
                                              int64_t index, ElementType result, Combine combine) {
  const Attributes& attributes = op.attributes();
  const int64_t count = std::ssize(members);
  RETURN_IF_ERROR(budget_.Spend(count));
  if (op.kind() == OpKind::kAllGather)
    return JoinAlong(members, attributes.Int(attr::kAllGatherDim));
  if (op.kind() == OpKind::kAllToAll) {
    Members pieces;
    for (const Tensor* member : members) {
      RETURN_IF_ERROR(budget_.Turn());
      ASSIGN_OR_RETURN(const TensorPtr piece,
                       CutAlong(*member, attributes.Int(attr::kSplitDimension), count, index));
      pieces.push_back(piece.get());
    }
    return JoinAlong(pieces, attributes.Int(attr::kConcatDimension));
  }
  ASSIGN_OR_RETURN(TensorPtr total, Fold(members, result, combine));
  if (op.kind() != OpKind::kReduceScatter) return total;
  return CutAlong(*total, attributes.Int(attr::kScatterDimension), count, index);
}

std::vector<int> SendersOf(const OpView& op, int devices) {
  const std::vector<int64_t> pairs = DeviceRows(op).ids;
  std::vector<int> senders(devices, -1);
  for (size_t i = 0; i < pairs.size(); i += 2) senders[pairs[i + 1]] = static_cast<int>(pairs[i]);
  return senders;
}

}  // namespace shardc
