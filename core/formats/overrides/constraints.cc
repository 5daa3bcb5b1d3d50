#include "core/formats/overrides/constraints.h"

#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/select.h"
#include "core/base/status_macros.h"
#include "core/ir/origins.h"

namespace shardc {

absl::Status FreeConstraints(std::string_view glob, Program& program, Context& context) {
  RETURN_IF_ERROR(CheckSelector(glob));
  bool matched = false;
  for (const OpId id : program.op_ids()) {
    RETURN_IF_ERROR(context.Poll());
    const OpView op = program.op(id);
    if (op.kind() == OpKind::kManualComputation) continue;
    for (const ValueId result : op.results()) {
      AnnotationId& annotation = program.value(result).annotation;
      if (!annotation.valid()) continue;
      if (glob != "*" && !Matches(glob, NameScopeOf(program.tables(), op.location().origin))) break;
      matched = true;
      annotation = program.tables().Intern(Annotation{
          .mesh = program.tables()[annotation].mesh,
          .dims =
              std::vector(program.tables()[annotation].dims.size(), DimAnnotation{.open = true})});
    }
  }
  if (matched || glob == "*") return absl::OkStatus();
  return InvalidInput("NOTHING_SELECTED",
                      absl::StrCat("no sharding constraint has a name scope like `", glob, "`"),
                      "give a glob such as */attention/*, or * for all");
}

}  // namespace shardc
