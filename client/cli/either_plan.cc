#include "client/cli/either_plan.h"

#include <algorithm>
#include <string_view>

#include "absl/strings/strip.h"
#include "core/api/api.h"
#include "core/base/decode.h"

namespace shardc::client {

bool HoldsHlo(const v1::CompileRequest& request) {
  std::string_view data = request.program().data();
  absl::ConsumePrefix(&data, "\xEF\xBB\xBF");
  return IsHloText(data) || IsHloText(request.program().text());
}

bool IsDerived(const v1::Mesh& mesh) {
  return !mesh.axes().empty() && mesh.axes(0).name().starts_with("_axis_");
}

absl::Status CompileOrAudit(const Client& client, v1::CompileRequest& request,
                            v1::CompileResponse& plan) {
  if (!HoldsHlo(request)) return client.Compile(request, plan);
  v1::PlanOptions options;
  if (request.options().has_hardware()) *options.mutable_hardware() = request.options().hardware();
  *request.mutable_options() = options;
  request.mutable_program()->clear_entry();
  request.mutable_overrides()->clear_sizes();
  auto& kernels = *request.mutable_overrides()->mutable_kernels();
  for (v1::KernelOverride& kernel : kernels) kernel.clear_rule();
  const auto is_empty = [](const v1::KernelOverride& kernel) { return kernel.flops().empty(); };
  kernels.erase(std::remove_if(kernels.begin(), kernels.end(), is_empty), kernels.end());
  return client.Audit(request, plan);
}

absl::Status AuditBeside(const v1::CompileResponse& other, const Client& client,
                         v1::CompileRequest& request, v1::CompileResponse& plan) {
  request.mutable_overrides()->clear_arguments();
  request.mutable_overrides()->clear_results();
  if (request.overrides().has_mesh() || !request.program().meshes().empty()) {
    return CompileOrAudit(client, request, plan);
  }
  for (const v1::Mesh& mesh : other.meshes()) {
    if (!mesh.axes().empty() && !IsDerived(mesh)) *request.mutable_program()->add_meshes() = mesh;
  }
  absl::Status status = CompileOrAudit(client, request, plan);
  if (status.ok() || api::DiagnosticOf(status).code() != "INVALID_MESH") return status;
  request.mutable_program()->clear_meshes();
  return CompileOrAudit(client, request, plan);
}

}  // namespace shardc::client
