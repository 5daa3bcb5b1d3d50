#include "core/api/plan_reply.h"

#include <string>

#include "core/api/checks.h"
#include "core/api/device_messages.h"
#include "core/api/diagnostics.h"
#include "core/api/explain.h"
#include "core/api/plan_parts.h"
#include "core/api/reply.h"
#include "core/api/unsearched.h"
#include "core/api/warnings.h"
#include "core/base/status_macros.h"
#include "core/formats/export/shard.h"
#include "core/formats/export/stablehlo.h"

namespace shardc::api {
namespace {

absl::Status WriteExports(const v1::CompileRequest& request, const DeviceProgram& device,
                          Context& context, v1::CompileResponse& response) {
  if (Wants(request, v1::PART_STABLEHLO)) {
    ASSIGN_OR_RETURN(const std::string text, ExportStableHlo(device, context));
    response.set_stablehlo(ValidUtf8(text));
  }
  if (Wants(request, v1::PART_SHARD)) {
    ASSIGN_OR_RETURN(const std::string text, ExportShard(device, context));
    response.set_shard(ValidUtf8(text));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status PrepareReply(const v1::CompileRequest& request, Context& context) {
  if (Wants(request, v1::PART_UNSPECIFIED)) {
    return InField("parts", BadRequest("a part is PART_UNSPECIFIED", "name the part"));
  }
  // An export always has the stacks, as XLA takes source lines from them.
  context.set_keeps_call_stacks(Wants(request, v1::PART_CALL_STACKS) ||
                                Wants(request, v1::PART_STABLEHLO));
  return absl::OkStatus();
}

absl::Status WriteReply(const v1::CompileRequest& request, const Program& program,
                        const Compiled& plan, Context& context, v1::CompileResponse& response) {
  const Schedule& schedule = plan.estimate.schedule;
  RETURN_IF_ERROR(WriteExports(request, plan.device, context, response));
  if (!Wants(request, v1::PART_CALL_STACKS)) DropCallStacks(program.tables());

  RETURN_IF_ERROR(WritePlan(request, program, plan, context, response));
  WriteUnsearched(plan, request.options(), response);
  if (Wants(request, v1::PART_CAUSES)) {
    RETURN_IF_ERROR(WriteCauses(program, plan, schedule, context, response));
  }
  if (Wants(request, v1::PART_DEVICE_PROGRAM)) {
    RETURN_IF_ERROR(WriteDeviceProgram(plan.device, schedule, context, response));
  }
  if (Wants(request, v1::PART_VALUES)) {
    RETURN_IF_ERROR(
        WriteValues(program, plan.propagation, plan.variance, context, *response.mutable_values()));
  }
  WritePlanWarnings(program, plan, schedule, context, *response.mutable_diagnostics());
  return ApplyChecks(request.checks(), context, response);
}

}  // namespace shardc::api
