#include "core/check/verify/mailboxes.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/diagnostic.h"
#include "core/base/status_macros.h"
#include "core/check/verify/local_op.h"
#include "core/check/verify/network.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/user_collectives.h"

namespace shardc {

absl::StatusOr<std::vector<Lanes>> Mailboxes::Run(const OpView& op,
                                                  const std::vector<Lanes>& operands,
                                                  const DeviceSet& active) {
  std::vector<Lanes> results(op.result_count(), Lanes(devices_));
  results.back() = operands.back();  // The token.
  if (op.kind() == OpKind::kSend) {
    Send(op, operands, active);
    return results;
  }
  const std::vector<int> senders = SendersOf(op, devices_);
  for (const int device : active) {
    RETURN_IF_ERROR(budget_.Turn());
    ASSIGN_OR_RETURN(const Message message, Receive(op, senders[device], device));
    for (int i = 0; i < std::ssize(message); ++i) results[i][device] = message[i];
  }
  return results;
}

void Mailboxes::Send(const OpView& op, const std::vector<Lanes>& operands,
                     const DeviceSet& active) {
  const std::vector<int> senders = SendersOf(op, devices_);
  for (int target = 0; target < devices_ && budget_.Turn().ok(); ++target) {
    const int source = senders[target];
    if (!std::ranges::binary_search(active, source)) continue;
    Message& message =
        waiting_[{op.attributes().Int(attr::kChannelId), source, target}].emplace_back();
    for (int i = 0; i < PayloadCount(op); ++i) message.push_back(operands[i][source]);
  }
}

absl::StatusOr<Mailboxes::Message> Mailboxes::Receive(const OpView& op, int source, int target) {
  Message message;
  if (source < 0) {
    for (int i = 0; i < PayloadCount(op); ++i) {
      const Type type = HeldType(op.result_type(i));
      if (!type.IsStatic()) {
        return Inconclusive(
            "NOT_EVALUATED",
            absl::StrCat("nothing gives a size to what device ", target, " receives"),
            "give the result a static shape");
      }
      ASSIGN_OR_RETURN(Tensor zeros, budget_.Make(type));
      message.push_back(budget_.Keep(std::move(zeros)));
    }
    return message;
  }
  std::deque<Message>& queue = waiting_[{op.attributes().Int(attr::kChannelId), source, target}];
  if (queue.empty()) {
    return Inconclusive(
        "NOT_EVALUATED",
        absl::StrCat("device ", target, " receives from device ", source,
                     ", which has sent nothing yet"),
        "put each send before its receive, since the interpreter runs ops in order");
  }
  message = std::move(queue.front());
  queue.pop_front();
  bool fits = std::ssize(message) == PayloadCount(op);
  for (int i = 0; fits && i < PayloadCount(op); ++i) {
    fits = message[i]->type.element == HeldType(op.result_type(i)).element;
  }
  if (fits) return message;
  return InvalidInput(
      "ILL_TYPED",
      absl::StrCat("device ", target, " expects other types than device ", source, " has sent"),
      "give the send and the receive the same types");
}

}  // namespace shardc
