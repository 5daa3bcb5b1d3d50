// The work and memory that one run may use.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/base/pace.h"
#include "core/ops/eval/tensor.h"

namespace shardc {

using TensorPtr = std::shared_ptr<const Tensor>;
// One value on every device, by device id. Devices that are known to hold the same tensor share
// it, and one that does not run the value's op may hold none.
using Lanes = std::vector<TensorPtr>;
// Ascending ids.
using DeviceSet = std::vector<int>;

// Says that a run cannot tell whether a plan is right.
absl::Status Inconclusive(std::string_view code, std::string_view cause, std::string_view fix);

// The memory that a tensor of this type takes in a run. Saturates.
int64_t HeldBytes(const Type& type);

// Passing a limit of the context is Inconclusive(), since no estimate foresaw it. A budget must
// outlive the tensors that it keeps.
class Budget {
 public:
  // Reports progress towards `expected_work`, unless that is 0.
  Budget(Context& context, int64_t expected_work)
      : context_(context), pace_(context), expected_(expected_work) {}

  // Takes scalar operations, and polls the context.
  absl::Status Spend(int64_t work);
  absl::Status CanHold(const Type& type) const;
  // A tensor that the run can hold.
  absl::StatusOr<Tensor> Make(const Type& type, Scalar fill = {});
  // Counts the tensor for as long as it lives.
  TensorPtr Keep(Tensor tensor);

  // For loops over elements. If it ends one early,
  // the next Spend() fails.
  Pace& pace() { return pace_; }
  // Polls for a visit to a device, or to each of several tensors.
  absl::Status Turn(int64_t tensors = 1) {
    return pace_.Go(kStepsPerTurn + tensors) ? absl::OkStatus() : pace_.status();
  }

 private:
  static constexpr int64_t kStepsPerTurn = 16;

  Context& context_;
  Pace pace_;
  int64_t expected_;
  int64_t done_ = 0;
  int64_t next_check_ = 0;
  int64_t next_report_ = 0;
  int64_t held_bytes_ = 0;
};

}  // namespace shardc
