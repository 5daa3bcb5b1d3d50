#include "core/api/plan_parts.h"

#include "core/api/api.h"
#include "core/api/breakdown_messages.h"
#include "core/api/reply.h"
#include "core/api/sharding_messages.h"
#include "core/api/timing.h"
#include "core/base/status_macros.h"
#include "core/formats/export/digest.h"

namespace shardc::api {

absl::Status WritePlan(const v1::CompileRequest& request, const Program& program,
                       const Compiled& plan, Context& context, v1::CompileResponse& response) {
  const Schedule& schedule = plan.estimate.schedule;
  response.set_format_version(kPlanFormatVersion);
  response.set_compiler_version(kVersion);
  for (const Mesh& mesh : program.meshes()) WriteMesh(mesh, *response.add_meshes());
  WriteSummary(program.tables(), schedule, *response.mutable_summary());
  if (Wants(request, v1::PART_BOUNDARY)) WriteBoundary(program, plan.device, response);
  if (Wants(request, v1::PART_SCHEDULE)) {
    WriteSchedule(program.tables(), schedule, &plan.device, *response.mutable_schedule());
  }
  WriteEstimates(plan, Wants(request, v1::PART_TIMELINE), response);
  if (Wants(request, v1::PART_BREAKDOWN)) {
    RETURN_IF_ERROR(WriteBreakdown(plan, context, *response.mutable_breakdown()));
  }
  if (Wants(request, v1::PART_DIGEST)) {
    ASSIGN_OR_RETURN(*response.mutable_plan_digest(), PlanDigest(plan.device, context));
  }
  if (Wants(request, v1::PART_DIGEST) && request.has_program()) {
    ASSIGN_OR_RETURN(*response.mutable_request_digest(), RequestDigest(request, context));
  }
  return absl::OkStatus();
}

}  // namespace shardc::api
