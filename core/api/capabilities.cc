#include "core/api/capabilities.h"

#include <algorithm>
#include <string_view>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/api/api.h"
#include "core/api/diagnostics.h"
#include "core/api/hardware_messages.h"
#include "core/formats/attribute_names.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/table.h"

namespace shardc::api {
namespace {

void WriteParameters(std::string_view names, List<v1::OpParameter>& out) {
  for (std::string_view name : absl::StrSplit(names, ", ", absl::SkipEmpty())) {
    v1::OpParameter& parameter = *out.Add();
    parameter.set_variadic(absl::ConsumeSuffix(&name, "..."));
    parameter.set_name(name);
  }
}

std::string_view FieldOf(const TypedAttribute& attribute) {
  if (attribute.name == attr::kEpsilon) return "reals";
  if (attribute.syntax == nullptr) return "ints";
  switch (attribute.syntax->form) {
    case AttributeForm::kEnum:
      return "word";
    case AttributeForm::kString:
      return "text";
    case AttributeForm::kLiteral:
      return "literal";
    default:
      return "ints";
  }
}

// Whether leaving it out is the same as giving one number, or one for each dimension.
bool HasDefault(const TypedAttribute& attribute) {
  // These two follow from the replica groups.
  if (attribute.name == attr::kSplitCount || attribute.name == attr::kReplicaGroupSize)
    return false;
  if (!attribute.list) return true;
  const AttributeSyntax* syntax = attribute.syntax;
  return syntax != nullptr && attribute.name != attr::kSourceTargetPairs &&
         (syntax->form == AttributeForm::kPerDimension || !syntax->absent.required);
}

void WriteAttribute(const TypedAttribute& attribute, v1::AttributeCapability& out) {
  out.set_name(attribute.name);
  out.set_field(FieldOf(attribute));
  out.set_list(attribute.list);
  if (out.field() == "ints" && HasDefault(attribute)) {
    out.set_default_value(attribute.syntax == nullptr ? 0 : attribute.syntax->absent.value);
  }
  if (attribute.syntax == nullptr) return;
  for (const std::string_view word : attribute.syntax->words) out.add_words(word);
}

void WriteOp(const OpInfo& info, v1::OpCapability& out) {
  out.set_name(info.kind == OpKind::kCollective ? "collective" : info.name);
  out.set_has_rule(info.rule != nullptr);
  out.set_elementwise(info.Has(Trait::kElementwise));
  out.set_has_effects(info.Has(Trait::kEffects));
  out.set_needs_result_types(info.Has(Trait::kDeclaresResults));
  WriteParameters(info.operands, *out.mutable_operands());
  WriteParameters(info.regions, *out.mutable_regions());
  for (const TypedAttribute& attribute : TypedAttributesOf(info.kind)) {
    WriteAttribute(attribute, *out.add_attributes());
  }
  if (info.Has(Trait::kOpaque)) out.add_fields("rule");
  if (info.kind == OpKind::kManualComputation) out.add_fields("manual_axes");
  if (info.kind == OpKind::kCollective) out.add_fields("step");
  if (info.kind == OpKind::kManualComputation || info.kind == OpKind::kCollective) {
    out.add_fields("mesh");
  }
}

// It is read as dots, whose dimension numbers follow from its equation.
void WriteEinsum(v1::OpCapability& out) {
  out.set_name("einsum");
  out.set_has_rule(true);
  WriteParameters("operands...", *out.mutable_operands());
  for (const TypedAttribute& attribute : TypedAttributesOf(OpKind::kDotGeneral)) {
    if (attribute.name == attr::kPrecisionConfig) WriteAttribute(attribute, *out.add_attributes());
  }
  out.add_fields("equation");
}

void WriteOps(List<v1::OpCapability>& out) {
  for (int kind = 0; kind < kOpKindCount; ++kind) {
    // The IR has kinds of its own, which no program can name.
    const OpInfo& info = Info(static_cast<OpKind>(kind));
    if (info.kind == OpKind::kCollective || OpKindNamed(info.name).has_value()) {
      WriteOp(info, *out.Add());
    }
  }
  WriteEinsum(*out.Add());
  std::sort(out.pointer_begin(), out.pointer_end(),
            [](const auto* a, const auto* b) { return a->name() < b->name(); });
}

}  // namespace

void WriteCapabilities(const Limits& limits, v1::GetCapabilitiesResponse& out) {
  out.set_version(kVersion);
  WriteOps(*out.mutable_ops());
  for (int element = 0; element <= static_cast<int>(ElementType::kToken); ++element) {
    out.add_element_types(ElementName(static_cast<ElementType>(element)));
  }
  WriteProfiles(*out.mutable_hardware());
  v1::Limits& message = *out.mutable_limits();
  message.set_max_request_bytes(limits.max_request_bytes);
  message.set_max_ops(limits.max_ops);
  message.set_max_nesting(limits.max_nesting);
  message.set_max_rank(limits.max_rank);
  message.set_max_devices(limits.max_devices);
  message.set_max_verify_bytes(limits.max_verify_bytes);
  message.set_max_verify_work(limits.max_verify_work);
}

}  // namespace shardc::api
