#include "client/cli/either_plan.h"

#include <cstdint>
#include <limits>

#include "core/api/api.h"
#include "core/api/compiled_module.h"
#include "core/base/status_macros.h"

namespace shardc::client {

bool IsDerived(const v1::Mesh& mesh) {
  return !mesh.axes().empty() && mesh.axes(0).name().starts_with("_axis_");
}

absl::Status AuditBeside(const v1::CompileResponse& other, const Client& client,
                         v1::CompileRequest& request, v1::CompileResponse& plan) {
  api::DropPlanningOptions(request);
  request.mutable_overrides()->clear_arguments();
  request.mutable_overrides()->clear_results();
  if (request.overrides().has_mesh() || !request.program().meshes().empty()) {
    return client.Audit(request, plan);
  }
  for (const v1::Mesh& mesh : other.meshes()) {
    if (!mesh.axes().empty() && !IsDerived(mesh)) *request.mutable_program()->add_meshes() = mesh;
  }
  absl::Status status = client.Audit(request, plan);
  if (status.ok() || api::DiagnosticOf(status).code() != "INVALID_MESH") return status;
  request.mutable_program()->clear_meshes();
  return client.Audit(request, plan);
}

absl::StatusOr<v1::DiffResponse> CompareHere(const v1::DiffRequest& request, Limits limits) {
  // Each plan has been held to the limit on size already.
  limits.max_request_bytes = std::numeric_limits<int64_t>::max();
  Context context(limits);
  v1::DiffResponse diff;
  RETURN_IF_ERROR(api::Diff(request, context, diff));
  return diff;
}

}  // namespace shardc::client
