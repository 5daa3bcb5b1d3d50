// What every method does around its own work.
#pragma once

#include "absl/status/status.h"
#include "core/api/diagnostics.h"
#include "core/base/context.h"

namespace shardc::api {

// `run` has the shape of a Method.
template <typename Run, typename Request, typename Response>
absl::Status Serve(const Run& run, const Request& request, Context& context, Response& response) {
  absl::Status status = CheckRequest(request, context.limits());
  if (status.ok()) status = run(request, context, response);
  // A search that was interrupted ends early with a dearer answer, which must not be returned.
  // Nor may an error that a stage makes of what was cut short.
  if (const absl::Status stop = context.Poll(); !stop.ok()) status = stop;
  if (!status.ok()) response.Clear();
  return PublicError(status);
}

}  // namespace shardc::api
