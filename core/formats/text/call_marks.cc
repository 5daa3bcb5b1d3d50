#include "core/formats/text/call_marks.h"

#include <cstddef>
#include <string_view>

#include "core/formats/text/frontend_attributes.h"
#include "core/ops/table.h"

namespace shardc {

CallMarks::OpenCall CallMarks::Enter(const Attributes& call) {
  const OpenCall open{scope_, unfit_ops_};
  if (call.Has(kCompositeName)) ++scope_.composites;
  // JAX repeats the attributes of a call on the calls inside it.
  if (const std::string_view own = call.Text(kFrontendAttributes);
      !own.empty() && own != scope_.attributes) {
    // Many ops may each get a copy of what is merged, so a long dictionary stands alone.
    constexpr size_t kLongestMerged = 1024;
    const bool merges =
        !scope_.attributes.empty() && scope_.attributes.size() + own.size() <= kLongestMerged;
    scope_.attributes =
        merges ? program_.tables().Keep(MergeDictionaries(scope_.attributes, own)) : own;
    if (!RawEntry(own, "inlineable").empty()) scope_.number = ++numbered_calls_;
  }
  return open;
}

void CallMarks::Leave(const OpenCall& open, const OpView& call,
                      const IdVector<ValueId, ValueId>& copies) {
  scope_ = open.outer;
  if (!call.attributes().Has(kCompositeName) || unfit_ops_ > open.unfit_ops) return;
  Attributes kept;
  for (const TextKey name : {kCompositeName, kCompositeVersion, kCompositeAttributes}) {
    if (const Attribute* attribute = call.attributes().Find(name)) kept.Set(*attribute);
  }
  Composite& composite = program_.composites().emplace_back(
      Composite{.attributes = program_.tables().Intern(kept), .depth = scope_.composites});
  for (const ValueId operand : call.operands()) composite.operands.push_back(copies[operand]);
  for (const ValueId result : call.results()) composite.results.push_back(copies[result]);
}

void CallMarks::MarkInCall(OpId id) {
  const OpView op = program_.op(id);
  if (HasEffects(op) || op.kind() == OpKind::kManualComputation) ++unfit_ops_;
  if (scope_.attributes.empty() || Info(op.kind()).name.starts_with("sdy.")) return;
  Attributes marked = op.attributes();
  marked.SetText(kCallAttributes, AttributeKind::kRaw, scope_.attributes);
  if (scope_.number > 0) marked.SetInt(kCallNumber, scope_.number);
  program_.SetAttributes(id, program_.tables().Intern(marked));
}

}  // namespace shardc
