#include "core/base/context.h"

#include <cstdint>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "core/base/limits.h"

namespace shardc {

Context::Context() : Context(Limits()) {}

Context::Context(const Limits& limits, Interrupt interrupt, Progress progress)
    : limits_(std::make_shared<const Limits>(limits)),
      interrupt_(std::move(interrupt)),
      progress_(std::move(progress)) {}

absl::Status Context::PollNow() {
  constexpr int64_t kUnitsBetweenPolls = 2048;
  absl::Status status = interrupt_ ? interrupt_() : absl::OkStatus();
  // Once interrupted, every later poll fails too, so a caller may drop the first error.
  until_poll_ = status.ok() ? kUnitsBetweenPolls : 0;
  return status;
}

}  // namespace shardc
