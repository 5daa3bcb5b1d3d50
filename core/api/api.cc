#include "core/api/api.h"

#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/api/audit.h"
#include "core/api/calibrate.h"
#include "core/api/capabilities.h"
#include "core/api/diagnostics.h"
#include "core/api/diff.h"
#include "core/api/explain.h"
#include "core/api/pipeline.h"
#include "core/api/plan_reply.h"
#include "core/api/reply.h"
#include "core/api/request.h"
#include "core/api/search.h"
#include "core/api/serve.h"
#include "core/api/sharding_messages.h"
#include "core/api/timing.h"
#include "core/api/typed.h"
#include "core/api/warnings.h"
#include "core/base/status_macros.h"
#include "core/check/verify/verify.h"
#include "core/cost/schedule/schedule.h"
#include "core/formats/export/digest.h"
#include "core/plan/reshard/resharder.h"

namespace shardc::api {
namespace {

absl::Status RunCompile(const v1::CompileRequest& request, Context& context,
                        v1::CompileResponse& response) {
  RETURN_IF_ERROR(PrepareReply(request, context));
  ASSIGN_OR_RETURN(const Program program, Load(request.program(), request.overrides(), context));
  ASSIGN_OR_RETURN(const Compiled plan, MakePlan(program, request.options(), context,
                                                 Wants(request, v1::PART_UNSEARCHED)));
  return WriteReply(request, program, plan, context, response);
}

absl::Status RunPlanReshard(const v1::PlanReshardRequest& request, Context& context,
                            v1::PlanReshardResponse& response) {
  Tables tables;
  ASSIGN_OR_RETURN(const ReshardTask task, ReadReshard(request, context.limits(), tables));
  Resharder resharder(tables, context);
  const ReshardPlan& plan = resharder.Plan(task.type, task.source, task.target, /*manual=*/{});
  const Schedule schedule = BuildSchedule(tables, task.type, task.source, plan);

  WriteMesh(tables.meshes().front(), *response.mutable_mesh());
  WriteTensor(tables, task.type, task.source, *response.mutable_source());
  WriteTensor(tables, task.type, task.target, *response.mutable_target());
  WriteSchedule(tables, schedule, nullptr, *response.mutable_schedule());
  WriteSummary(tables, schedule, *response.mutable_summary());
  response.set_largest_tile_bytes(plan.largest_tile_bytes);
  if (!request.has_hardware()) return absl::OkStatus();
  return WriteReshardTimes(request.hardware(), tables, plan, schedule, response);
}

absl::Status RunVerify(const v1::VerifyRequest& request, Context& context,
                       v1::VerifyResponse& response) {
  ASSIGN_OR_RETURN(const Program program, Load(request.program(), request.overrides(), context));
  ASSIGN_OR_RETURN(const VerifyOptions options, ReadVerifyOptions(request, program, context));
  ASSIGN_OR_RETURN(const Compiled plan, MakePlan(program, request.options(), context));
  const Schedule& schedule = plan.estimate.schedule;
  ASSIGN_OR_RETURN(const Verdict verdict, shardc::Verify(program, plan.device, options, context));

  WriteVerdict(verdict, response);
  response.set_planner(v1::PLANNER_SHARDC);
  ASSIGN_OR_RETURN(*response.mutable_plan_digest(), PlanDigest(plan.device, context));
  WritePlanWarnings(program, plan, schedule, context, *response.mutable_diagnostics());
  return absl::OkStatus();
}

absl::Status RunConvert(const v1::ConvertRequest& request, Context& context,
                        v1::ConvertResponse& response) {
  context.set_keeps_call_stacks(request.call_stacks());
  ASSIGN_OR_RETURN(const Program program,
                   LoadAsWritten(request.program(), request.overrides(), context));
  RETURN_IF_ERROR(WriteTyped(program, context, *response.mutable_program()));
  WriteWarnings(program, context, *response.mutable_diagnostics());
  return absl::OkStatus();
}

absl::Status RunGetCapabilities(const v1::GetCapabilitiesRequest&, Context& context,
                                v1::GetCapabilitiesResponse& response) {
  WriteCapabilities(context.limits(), response);
  return absl::OkStatus();
}

}  // namespace

absl::Status Compile(const v1::CompileRequest& request, Context& context,
                     v1::CompileResponse& response) {
  return Serve(RunCompile, request, context, response);
}

absl::Status Audit(const v1::CompileRequest& request, Context& context,
                   v1::CompileResponse& response) {
  return Serve(RunAudit, request, context, response);
}

absl::Status Search(const v1::SearchRequest& request, Context& context,
                    v1::SearchResponse& response) {
  return Serve(RunSearch, request, context, response);
}

absl::Status PlanReshard(const v1::PlanReshardRequest& request, Context& context,
                         v1::PlanReshardResponse& response) {
  return Serve(RunPlanReshard, request, context, response);
}

absl::Status Verify(const v1::VerifyRequest& request, Context& context,
                    v1::VerifyResponse& response) {
  return Serve(RunVerify, request, context, response);
}

absl::Status Explain(const v1::ExplainRequest& request, Context& context,
                     v1::ExplainResponse& response) {
  return Serve(RunExplain, request, context, response);
}

absl::Status Diff(const v1::DiffRequest& request, Context& context, v1::DiffResponse& response) {
  return Serve(RunDiff, request, context, response);
}

absl::Status Convert(const v1::ConvertRequest& request, Context& context,
                     v1::ConvertResponse& response) {
  return Serve(RunConvert, request, context, response);
}

absl::Status Calibrate(const v1::CalibrateRequest& request, Context& context,
                       v1::CalibrateResponse& response) {
  return Serve(RunCalibrate, request, context, response);
}

absl::Status GetCapabilities(const v1::GetCapabilitiesRequest& request, Context& context,
                             v1::GetCapabilitiesResponse& response) {
  return Serve(RunGetCapabilities, request, context, response);
}

}  // namespace shardc::api
