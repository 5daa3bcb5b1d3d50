#pragma once

#include <cstdint>

#include "core/base/context.h"

namespace shardc {

// For a part of a request whose warnings may not be wanted. It stops when `request` does, which
// must outlive it.
inline Context TrialContext(Context& request) {
  // So many units of work make the request's context look at its deadline.
  constexpr int64_t kUnits = 200'000;
  Context own(request.limits(), [&request] { return request.Poll(kUnits); });
  own.set_keeps_call_stacks(request.keeps_call_stacks());
  return own;
}

}  // namespace shardc
