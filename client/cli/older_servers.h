// Asking a server that may be older than the command.
#pragma once

#include "absl/status/status.h"
#include "client/cli/commands.h"

namespace shardc::client {

// An older server refuses the checks and the parts that came after it. It is then asked without
// them: the reply lacks those parts, and the checks are made here, by the
// code that a newer server would run. An option that would change the plan is never dropped.
absl::Status CompileOnAnyServer(const Job& job, const v1::CompileRequest& request,
                                v1::CompileResponse& plan);
inline absl::Status CompileOnAnyServer(const Job& job, v1::CompileResponse& plan) {
  return CompileOnAnyServer(job, job.request, plan);
}
absl::Status AuditOnAnyServer(const Job& job, const v1::CompileRequest& request,
                              v1::CompileResponse& plan);

// A server that lacks the method is asked for each mesh's plan, and the ranking is made here. So it
// is if the whole sweep passes the server's limit on time, or if --jobs asks for several at once,
// since a server gives a request one worker.
absl::Status SweepOnAnyServer(const Job& job, const v1::SweepRequest& request,
                              v1::SweepResponse& response);

// A server that lacks the method is asked for the parts, and the page is made here.
absl::Status ReportOnAnyServer(const Job& job, const v1::ReportRequest& request,
                               v1::ReportResponse& response);

}  // namespace shardc::client
