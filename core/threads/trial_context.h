// Contexts for the parts of a request whose warnings may not be wanted.
#pragma once

#include <cstdint>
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

}  // namespace shardc
