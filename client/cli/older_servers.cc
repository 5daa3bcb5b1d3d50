#include "client/cli/older_servers.h"

#include <algorithm>
#include <string>

#include "absl/status/status.h"
#include "core/api/api.h"
#include "core/api/checks.h"
#include "core/base/context.h"
#include "core/base/status_macros.h"

namespace shardc::client {
namespace {

bool IsNewPart(int part) { return part > v1::PART_CALL_STACKS && v1::Part_IsValid(part); }

bool MayServeWithLess(const v1::CompileRequest& request, const absl::Status& refusal) {
  const std::string code = api::DiagnosticOf(refusal).code();
  // A program that is within the limit on size may be past it together with its baseline.
  if (code == "REQUEST_TOO_LARGE") return request.checks().has_baseline();
  return code == "UNKNOWN_FIELD" &&
         (request.has_checks() || std::ranges::any_of(request.parts(), IsNewPart));
}

}  // namespace

absl::Status CompileOnAnyServer(const Job& job, v1::CompileResponse& plan) {
  absl::Status status = job.client.Compile(job.request, plan);
  if (status.ok() || !MayServeWithLess(job.request, status)) return status;
  v1::CompileRequest less = job.request;
  less.clear_checks();
  if (!absl::IsResourceExhausted(status)) {
    std::ranges::replace_if(*less.mutable_parts(), IsNewPart, int{v1::PART_SUMMARY});
  }
  RETURN_IF_ERROR(job.client.Compile(less, plan));
  Context context(job.limits);
  RETURN_IF_ERROR(api::ApplyChecks(job.request.checks(), context, plan));
  // It is that of the request without checks, under which a cache must not file violations.
  if (!plan.violations().empty()) plan.clear_request_digest();
  return absl::OkStatus();
}

}  // namespace shardc::client
