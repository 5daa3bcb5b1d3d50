// Contexts for the parts of a request whose warnings may not be wanted.
#pragma once

#include <cstdint>
#include <mutex>
#include <utility>

#include "absl/status/status.h"
#include "core/base/context.h"

namespace shardc {

// Asks at once whether the request must stop, however little work its own context has seen.
inline absl::Status PollAtOnce(Context& request) {
  constexpr int64_t kUnitsOfAnyPoll = 200'000;
  return request.Poll(kUnitsOfAnyPoll);
}

// It has the settings of `request`, and stops when `interrupt` says so.
inline Context TrialContext(const Context& request, Context::Interrupt interrupt) {
  Context own(request.limits(), std::move(interrupt));
  own.set_keeps_call_stacks(request.keeps_call_stacks());
  return own;
}

// For the thread of `request`. It stops when that does, which must outlive it.
inline Context TrialContext(Context& request) {
  return TrialContext(request, [&request] { return PollAtOnce(request); });
}

// A request as the threads of its trials see it. Nothing else may use its context while they run.
class SharedRequest {
 public:
  explicit SharedRequest(Context& request) : request_(request) {}

  // For one trial. It stops once there is a reason to, and must not outlive this.
  Context NewContext() {
    return TrialContext(request_, [this] { return ReasonToStop(); });
  }

  // The first that the request or Stop() has given.
  absl::Status ReasonToStop() {
    const std::lock_guard lock(mutex_);
    if (stop_.ok()) stop_ = PollAtOnce(request_);
    return stop_;
  }
  void Stop(const absl::Status& reason) {
    const std::lock_guard lock(mutex_);
    stop_.Update(reason);
  }

  // Reports that one more of `planned` trials has ended.
  void CountTrial(int64_t planned) {
    const std::lock_guard lock(mutex_);
    request_.ReportProgress(++ended_, planned);
  }

 private:
  std::mutex mutex_;
  Context& request_;
  absl::Status stop_;
  int64_t ended_ = 0;
};

}  // namespace shardc
