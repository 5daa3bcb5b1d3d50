#include "client/cli/older_servers.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "core/api/api.h"
#include "core/api/checks.h"
#include "core/api/report.h"
#include "core/api/sweep.h"
#include "core/base/context.h"
#include "core/base/status_macros.h"
#include "core/threads/parallel.h"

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

using PlanMethod = absl::Status (Client::*)(const v1::CompileRequest&, v1::CompileResponse&) const;

absl::Status PlanOnAnyServer(const Job& job, PlanMethod method, const v1::CompileRequest& request,
                             v1::CompileResponse& plan) {
  absl::Status status = (job.client.*method)(request, plan);
  if (status.ok() || !MayServeWithLess(request, status)) return status;
  v1::CompileRequest less = request;
  less.clear_checks();
  if (request.has_checks()) status = (job.client.*method)(less, plan);
  if (!status.ok() && MayServeWithLess(less, status)) {
    std::ranges::replace_if(*less.mutable_parts(), IsNewPart, int{v1::PART_SUMMARY});
    status = (job.client.*method)(less, plan);
  }
  RETURN_IF_ERROR(status);
  Context context(job.limits);
  RETURN_IF_ERROR(api::ApplyChecks(request.checks(), context, plan));
  // It is that of the request without checks, under which a cache must not file violations.
  if (!plan.violations().empty()) plan.clear_request_digest();
  return absl::OkStatus();
}

// gRPC's errors have no diagnostic, and all of shardc's have one.
bool IsOfShardc(const absl::Status& status) {
  return status.GetPayload(api::kDiagnosticType).has_value();
}

bool LacksMethod(const absl::Status& status) {
  return absl::IsUnimplemented(status) && !IsOfShardc(status);
}

// For the part of a method that runs here. --timeout counts from `start`.
Context ContextFor(const Job& job, std::function<absl::Time()> start) {
  const auto interrupt = [start = std::move(start), timeout = job.connection.options.timeout] {
    return absl::Now() < start() + timeout
               ? absl::OkStatus()
               : absl::DeadlineExceededError("the time ran out; raise --timeout");
  };
  return Context(job.limits, interrupt, job.connection.options.progress);
}

}  // namespace

absl::Status CompileOnAnyServer(const Job& job, const v1::CompileRequest& request,
                                v1::CompileResponse& plan) {
  return PlanOnAnyServer(job, &Client::Compile, request, plan);
}

absl::Status AuditOnAnyServer(const Job& job, const v1::CompileRequest& request,
                              v1::CompileResponse& plan) {
  return PlanOnAnyServer(job, &Client::Audit, request, plan);
}

absl::Status SweepOnAnyServer(const Job& job, const v1::SweepRequest& request,
                              v1::SweepResponse& response) {
  // --timeout is for each compilation, so with one the meshes go one by one.
  const absl::Duration timeout = job.connection.options.timeout;
  const bool in_process = job.connection.server.empty();
  if (timeout == absl::InfiniteDuration() && (in_process || job.settings.jobs <= 1)) {
    absl::Status status = job.client.Sweep(request, response);
    const bool is_too_long = absl::IsDeadlineExceeded(status) && IsOfShardc(status);
    if (in_process || (!LacksMethod(status) && !is_too_long)) return status;
  }
  std::atomic<int64_t> start = absl::GetCurrentTimeNanos();
  Context context = ContextFor(job, [&start] { return absl::FromUnixNanos(start); });
  const auto compile = [&](const v1::CompileRequest& one, v1::CompileResponse& plan) {
    absl::Status status = job.client.Compile(one, plan);
    if (!absl::IsDeadlineExceeded(status)) start = absl::GetCurrentTimeNanos();
    return status;
  };
  const auto for_each = [&](int64_t count, absl::FunctionRef<void(int64_t)> work) {
    ParallelFor(count, job.settings.jobs, work, [](int64_t) {});
  };
  return api::SweepWith({.for_each = for_each, .compile = compile}, request, context, response);
}

absl::Status ReportOnAnyServer(const Job& job, const v1::ReportRequest& request,
                               v1::ReportResponse& response) {
  Context context = ContextFor(job, [now = absl::Now()] { return now; });
  absl::Status status = job.client.Report(request, response);
  if (!LacksMethod(status)) return status;
  return api::ReportWith(
      {.compile = std::bind_front(PlanOnAnyServer, std::cref(job), &Client::Compile),
       .audit = std::bind_front(PlanOnAnyServer, std::cref(job), &Client::Audit),
       .explain = std::bind_front(&Client::Explain, &job.client)},
      request, context, response);
}

}  // namespace shardc::client
