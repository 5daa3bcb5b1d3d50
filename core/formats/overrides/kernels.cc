#include "core/formats/overrides/kernels.h"

#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/base/select.h"
#include "core/base/status_macros.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/rules/rules.h"
#include "core/ops/table.h"
#include "core/ops/work/kernels.h"

namespace shardc {
namespace {

// Says which op an override does not fit.
absl::Status About(const OpView& op, const absl::Status& status) {
  if (status.ok()) return status;
  const Diagnostic error = ToDiagnostic(status);
  return InvalidInput(error.code, absl::StrCat("for ", OpTitle(op), ", ", error.cause), error.fix);
}

absl::Status Give(const KernelOverride& given, OpId id, Program& program) {
  const OpView op = program.op(id);
  Attributes attributes = op.attributes();
  const std::string rule = RuleAttribute(given.rule);
  if (!given.flops.empty()) {  // It is a formula until the op is lowered.
    attributes.SetText(TextKey(kStatedFlops), AttributeKind::kString, given.flops);
  }
  if (!given.rule.empty()) {
    attributes.SetText(kWrittenRule, AttributeKind::kRaw, rule);
    if (Has(op, Trait::kPartitionedByCallback)) attributes.SetInt(kStatedRule, 1);
  }
  program.SetAttributes(id, program.tables().Intern(attributes));
  if (!given.rule.empty()) RETURN_IF_ERROR(About(op, ParseWrittenRule(op).status()));
  return About(op, StatedFlops(op).status());
}

absl::Status Apply(const KernelOverride& given, absl::Span<const OpId> kernels, Program& program,
                   Context& context) {
  RETURN_IF_ERROR(CheckSelector(given.select));
  if (given.rule.empty() && given.flops.empty()) {
    return InvalidInput("INVALID_REQUEST", "the kernel has neither a rule nor flops",
                        "give one or both");
  }
  std::vector<std::string_view> others;
  for (const OpId id : kernels) {
    const OpView op = program.op(id);
    const std::string_view name = KernelSelector(op);
    const std::string_view target = op.attributes().Text(attr::kCallTargetName);
    RETURN_IF_ERROR(context.Poll(1 + std::ssize(name) + std::ssize(target)));
    if (Matches(given.select, name) || Matches(given.select, target)) {
      RETURN_IF_ERROR(Give(given, id, program));
    } else {
      others.push_back(name);
    }
  }
  if (others.size() < kernels.size()) return absl::OkStatus();
  return InvalidInput("NOTHING_SELECTED", absl::StrCat("`", given.select, "` selects no kernel"),
                      others.empty()
                          ? "leave it out, as the program has no custom call or unknown op"
                          : absl::StrCat("use a name such as ", NearNames(given.select, others)));
}

}  // namespace

std::string RuleAttribute(std::string_view rule) {
  rule = absl::StripAsciiWhitespace(rule);
  return rule.starts_with('#') ? std::string(rule)
                               : absl::StrCat("#sdy.op_sharding_rule<", rule, ", custom>");
}

absl::Status ApplyKernelOverrides(absl::Span<const KernelOverride> overrides, Program& program,
                                  Context& context) {
  if (overrides.empty()) return absl::OkStatus();
  std::vector<OpId> kernels;
  for (const OpId id : program.op_ids()) {
    if (Has(program.op(id), Trait::kOpaque)) kernels.push_back(id);
  }
  for (const KernelOverride& given : overrides) {
    RETURN_IF_ERROR(At(given.place, Apply(given, kernels, program, context)));
  }
  for (const OpId id : kernels) {
    RETURN_IF_ERROR(At(program.op(id).place(), StatedFlops(program.op(id)).status()));
  }
  return absl::OkStatus();
}

}  // namespace shardc
