#include "core/api/report.h"

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "core/api/api.h"
#include "core/api/compiled_module.h"
#include "core/api/diagnostics.h"
#include "core/api/report_data.h"
#include "core/api/serve.h"
#include "core/base/status_macros.h"
#include "core/report/page.h"
#include "core/threads/trial_context.h"

namespace shardc::api {
namespace {

// The profile whose times are drawn if the request has none.
constexpr std::string_view kAssumedHardware = "h100";

class Reporter {
 public:
  Reporter(const ReportSources& sources, const v1::CompileRequest& request, Context& context)
      : sources_(sources), request_(request), is_compiled_(HoldsHlo(request.program(), context)) {}

  absl::Status Run(const v1::ReportRequest& request, v1::ReportResponse& response) {
    v1::CompileResponse plan;
    RETURN_IF_ERROR(Plan({v1::PART_BOUNDARY, v1::PART_SCHEDULE, v1::PART_DIGEST, v1::PART_CAUSES,
                          v1::PART_TIMELINE, v1::PART_BREAKDOWN, v1::PART_UNSEARCHED},
                         plan));
    const bool suggests = !request.no_suggestions() && !is_compiled_;
    v1::ExplainResponse explained;
    if (suggests) RETURN_IF_ERROR(Suggest(explained));
    const bool assumed = !request_.options().has_hardware();
    if (assumed) RETURN_IF_ERROR(AddAssumedTimes(plan));
    const v1::Explanation* explanation = suggests ? &explained.explanation() : nullptr;
    response.set_html(report::Page(ReportData(request.title(), assumed, plan, explanation)));
    *response.mutable_diagnostics() = plan.diagnostics();
    return absl::OkStatus();
  }

 private:
  absl::Status Plan(std::initializer_list<v1::Part> parts, v1::CompileResponse& plan) {
    const bool with_stacks = std::ranges::count(request_.parts(), v1::PART_CALL_STACKS) > 0;
    request_.mutable_parts()->Assign(parts.begin(), parts.end());
    if (with_stacks) request_.add_parts(v1::PART_CALL_STACKS);
    if (!is_compiled_) return sources_.compile(request_, plan);
    DropPlanningOptions(request_);
    return sources_.audit(request_, plan);
  }

  // Without the causes, which the plan has.
  absl::Status Suggest(v1::ExplainResponse& response) const {
    v1::ExplainRequest request;
    *request.mutable_program() = request_.program();
    *request.mutable_overrides() = request_.overrides();
    *request.mutable_options() = request_.options();
    RETURN_IF_ERROR(sources_.explain(request, response));
    response.mutable_explanation()->clear_causes();
    return absl::OkStatus();
  }

  // Gives a plan that was made without hardware the times that it would take on the assumed one.
  // All else stays as Compile has it. It gets none if that hardware leads to another plan.
  absl::Status AddAssumedTimes(v1::CompileResponse& plan) {
    request_.clear_checks();
    request_.mutable_options()->mutable_hardware()->set_name(kAssumedHardware);
    request_.mutable_options()->set_minimize_bytes(true);
    v1::CompileResponse timed;
    const absl::Status status =
        Plan({v1::PART_SCHEDULE, v1::PART_DIGEST, v1::PART_CAUSES, v1::PART_TIMELINE}, timed);
    // A mesh or a memory limit may not suit that hardware.
    if (absl::IsInvalidArgument(status) || absl::IsResourceExhausted(status))
      return absl::OkStatus();
    RETURN_IF_ERROR(status);
    if (timed.plan_digest() != plan.plan_digest()) return absl::OkStatus();
    plan.mutable_schedule()->Swap(timed.mutable_schedule());
    plan.mutable_timeline()->mutable_compute()->Swap(timed.mutable_timeline()->mutable_compute());
    *plan.mutable_summary()->mutable_timing() = timed.summary().timing();
    return absl::OkStatus();
  }

  const ReportSources& sources_;
  v1::CompileRequest request_;
  const bool is_compiled_;
};

// Runs a method as a part of the request that `context` serves.
template <typename Request, typename Response>
auto Within(Context& context, Method<Request, Response>& method) {
  return [&context, &method](const Request& request, Response& response) {
    Context own = TrialContext(context);
    response.Clear();
    return method(request, own, response);
  };
}

}  // namespace

absl::Status ReportWith(const ReportSources& sources, const v1::ReportRequest& request,
                        Context& context, v1::ReportResponse& response) {
  const auto run = [&](const v1::ReportRequest&, Context&, v1::ReportResponse&) {
    if (!request.has_compile()) {
      return InField("compile", BadRequest("there is no program", "give a request as for Compile"));
    }
    return Reporter(sources, request.compile(), context).Run(request, response);
  };
  return Serve(run, request, context, response);
}

absl::Status Report(const v1::ReportRequest& request, Context& context,
                    v1::ReportResponse& response) {
  return ReportWith({Within(context, Compile), Within(context, Audit), Within(context, Explain)},
                    request, context, response);
}

}  // namespace shardc::api
