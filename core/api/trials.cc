#include "core/api/trials.h"

#include <cstdint>
#include <optional>
#include <utility>

#include "core/api/explain_messages.h"
#include "core/base/status_macros.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/types/validate.h"

namespace shardc::api {
namespace {

// So many units of work make the request's context look at its deadline.
constexpr int64_t kUnitsOfTrial = 200'000;

absl::StatusOr<Compiled> Compile(const v1::ExplainRequest& request, const explain::PlanFacts& facts,
                                 const explain::ProgramChange& change, bool unsearched,
                                 Context& context) {
  v1::Overrides overrides = request.overrides();
  for (const explain::AnnotationEdit& edit : change.edits) {
    v1::Suggestion written;
    WriteEdit(facts, edit, written);
    overrides.MergeFrom(written.overrides());
  }
  ASSIGN_OR_RETURN(Program program, Load(request.program(), overrides, context));
  Tables& tables = program.tables();
  for (const explain::AnnotationEdit& edit : change.edits) {
    for (const explain::Site& site : edit.sites) {
      if (site.position >= 0) continue;
      const AnnotationId annotation = tables.Intern(facts.tables()[edit.annotation]);
      for (const TensorRef member : site.members)
        program.value(member.value).annotation = annotation;
    }
  }
  for (const int32_t position : change.donated) {
    AttributesId& port = program.interface().arguments[position].attributes;
    port = tables.Intern(
        Attributes(tables[port]).SetText(attr::kBufferDonor, AttributeKind::kRaw, "true"));
  }
  RETURN_IF_ERROR(Validate(program, context));
  v1::PlanOptions options = request.options();
  if (unsearched) options.set_no_search(true);
  return MakePlan(program, options, context);
}

}  // namespace

absl::StatusOr<std::optional<Compiled>> CompileTrial(const v1::ExplainRequest& request,
                                                     const explain::PlanFacts& facts,
                                                     const explain::ProgramChange& change,
                                                     Context& context, bool unsearched) {
  const auto interrupt = [&] { return context.Poll(kUnitsOfTrial); };
  Context own(context.limits(), interrupt);
  own.set_keeps_call_stacks(context.keeps_call_stacks());
  absl::StatusOr<Compiled> plan = Compile(request, facts, change, unsearched, own);
  RETURN_IF_ERROR(interrupt());
  if (!plan.ok()) return std::nullopt;
  return *std::move(plan);
}

}  // namespace shardc::api
