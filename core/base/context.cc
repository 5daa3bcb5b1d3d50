#include "core/base/context.h"

#include <cstdint>

#include "absl/status/status.h"

namespace shardc {

absl::Status Context::PollNow() {
  constexpr int64_t kUnitsBetweenPolls = 2048;
  absl::Status status = interrupt_ ? interrupt_() : absl::OkStatus();
  // Once interrupted, every later poll fails too, so a caller may drop the first error.
  until_poll_ = status.ok() ? kUnitsBetweenPolls : 0;
  return status;
}

}  // namespace shardc
