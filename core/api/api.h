// The compiler's one entry: requests to responses. The server and the in-process client both call
// it, so they give the same bytes. See proto/shardc/v1 for what the messages mean.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "shardc/v1/service.pb.h"

namespace shardc::api {

inline constexpr std::string_view kVersion = "0.7.0";
// Of a CompileResponse that is saved as a plan. It rises when an older reader would misread one.
inline constexpr int kPlanFormatVersion = 1;

// Each fills an empty response, which is best made on an arena, and needs a context of its own.
// They share no state, so any number may run at once. Every string in a response or an error is
// valid UTF-8, and an error is short enough for gRPC's trailers.
absl::Status Compile(const v1::CompileRequest& request, Context& context,
                     v1::CompileResponse& response);
absl::Status Audit(const v1::CompileRequest& request, Context& context,
                   v1::CompileResponse& response);
absl::Status Search(const v1::SearchRequest& request, Context& context,
                    v1::SearchResponse& response);
absl::Status PlanReshard(const v1::PlanReshardRequest& request, Context& context,
                         v1::PlanReshardResponse& response);
absl::Status Verify(const v1::VerifyRequest& request, Context& context,
                    v1::VerifyResponse& response);
absl::Status Explain(const v1::ExplainRequest& request, Context& context,
                     v1::ExplainResponse& response);
absl::Status Diff(const v1::DiffRequest& request, Context& context, v1::DiffResponse& response);
absl::Status Sweep(const v1::SweepRequest& request, Context& context, v1::SweepResponse& response);
absl::Status Report(const v1::ReportRequest& request, Context& context,
                    v1::ReportResponse& response);
absl::Status Convert(const v1::ConvertRequest& request, Context& context,
                     v1::ConvertResponse& response);
absl::Status Calibrate(const v1::CalibrateRequest& request, Context& context,
                       v1::CalibrateResponse& response);
absl::Status GetCapabilities(const v1::GetCapabilitiesRequest& request, Context& context,
                             v1::GetCapabilitiesResponse& response);

// The shape of the functions above.
template <typename Request, typename Response>
using Method = absl::Status(const Request&, Context&, Response&);

// Their errors carry a serialized v1::Diagnostic as the payload of this name.
inline constexpr std::string_view kDiagnosticType = "type.googleapis.com/shardc.v1.Diagnostic";

// That diagnostic, or for any other error one made of its code and message.
v1::Diagnostic DiagnosticOf(const absl::Status& error);

// CompileResponse.request_digest, found without compiling.
absl::StatusOr<std::string> RequestDigest(const v1::CompileRequest& request, Context& context);

// The request that a file stands for. It holds a CompileRequest as JSON, text proto or binary
// proto, or else a program, and may be gzipped.
absl::StatusOr<v1::CompileRequest> ReadRequestFile(std::string bytes, const Limits& limits);

}  // namespace shardc::api
