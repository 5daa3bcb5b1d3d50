// The method Report, for callers that compile elsewhere. The page itself is in core/report.
#pragma once

#include <functional>

#include "absl/status/status.h"
#include "core/base/context.h"
#include "shardc/v1/service.pb.h"

namespace shardc::api {

// The methods that a report is made of. Each replaces what its response holds.
struct ReportSources {
  std::function<absl::Status(const v1::CompileRequest&, v1::CompileResponse&)> compile;
  std::function<absl::Status(const v1::CompileRequest&, v1::CompileResponse&)> audit;
  std::function<absl::Status(const v1::ExplainRequest&, v1::ExplainResponse&)> explain;
};

// As Report(), and with the same reply.
absl::Status ReportWith(const ReportSources& sources, const v1::ReportRequest& request,
                        Context& context, v1::ReportResponse& response);

}  // namespace shardc::api
