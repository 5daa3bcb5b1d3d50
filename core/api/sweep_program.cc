#include "core/api/sweep_program.h"

#include <string>
#include <utility>

#include "core/api/pipeline.h"
#include "core/api/request.h"
#include "core/api/unsearched.h"
#include "core/api/warnings.h"
#include "core/base/status_macros.h"
#include "core/ops/sizes/refine.h"
#include "core/search/sweep_axes.h"

namespace shardc::api {

absl::StatusOr<SweptProgram> SweptProgram::Read(const v1::SweepRequest& request, Context& context) {
  ASSIGN_OR_RETURN(Overrides overrides, ReadOverrides(request.overrides(), context.limits()));
  ASSIGN_OR_RETURN(Program program, LoadAsWritten(request.program(), v1::Overrides(), context));
  SweptProgram swept(std::move(program), std::move(overrides));
  swept.warnings_ = context.warnings();

  Program overridden = swept.program_.Fork();
  RETURN_IF_ERROR(ApplyOverrides(swept.overrides_, overridden, context));
  const std::string name = swept.overrides_.mesh ? swept.overrides_.mesh->name : "mesh";
  for (const Mesh& mesh : overridden.meshes()) {
    if (!mesh.axes.empty() && (swept.mesh_.axes.empty() || mesh.name == name)) swept.mesh_ = mesh;
  }
  swept.dropped_axes_ = sweep::AxesPerhapsDropped(swept.program_, overridden);
  return swept;
}

absl::StatusOr<List<v1::Diagnostic>> SweptProgram::Plan(
    const Mesh* mesh, const v1::PlanOptions& options,
    absl::FunctionRef<bool(const v1::Summary&)> take, Context& context) const {
  for (const Diagnostic& warning : warnings_) context.Warn(warning);
  RETURN_IF_ERROR(context.Poll(program_.op_ids().size()));
  Program program = program_.Fork();
  Overrides overrides = overrides_;
  if (mesh != nullptr) overrides.mesh = *mesh;
  RETURN_IF_ERROR(ApplyOverrides(overrides, program, context));
  RETURN_IF_ERROR(RelateDynamicSizes(program, context));
  ASSIGN_OR_RETURN(const Compiled made, MakePlan(program, options, context));
  List<v1::Diagnostic> warnings;
  if (take(Summarize(made)))
    WritePlanWarnings(program, made, made.estimate.schedule, context, warnings);
  return warnings;
}

}  // namespace shardc::api
