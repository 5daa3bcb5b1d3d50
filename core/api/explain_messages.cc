#include "core/api/explain_messages.h"

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/api/diagnostics.h"
#include "core/api/reply.h"
#include "core/api/sharding_messages.h"
#include "core/ops/table.h"

namespace shardc::api {
namespace {

using explain::PlanFacts;

// For an enum that lists the values of a message's enum in order, but for the unspecified one.
template <typename Message, typename Enum>
constexpr Message Numbered(Enum value) {
  return static_cast<Message>(static_cast<int>(value) + 1);
}
static_assert(Numbered<v1::CauseKind>(explain::CauseKind::kOneDevice) == v1::CAUSE_KIND_ONE_DEVICE);
static_assert(Numbered<v1::SiteKind>(explain::SiteKind::kManual) == v1::SITE_KIND_MANUAL);

v1::Victory VictoryMessage(Victory victory) {
  if (victory == Victory::kAnnotated) return v1::VICTORY_ANNOTATED;
  if (victory == Victory::kPriority) return v1::VICTORY_PRIORITY;
  const bool size = victory == Victory::kLargerTensor || victory == Victory::kMoreDevices;
  return size ? v1::VICTORY_SIZE : v1::VICTORY_ORDER;
}

void WriteSite(const PlanFacts& facts, const explain::Site& site, v1::AnnotationSite& out) {
  out.set_kind(Numbered<v1::SiteKind>(site.kind));
  out.set_name(ValidUtf8(site.name));
  if (site.position >= 0) out.set_position(site.position);
  out.set_spec(ValidUtf8(site.spec));
  WriteLocation(facts.tables(), site.location, *out.mutable_location());
  out.set_count(std::ssize(site.members));
}

void WriteHop(const PlanFacts& facts, const explain::Hop& hop, v1::Hop& out) {
  out.set_text(ValidUtf8(hop.text));
  if (hop.arrival.op.valid()) {
    const OpView op = facts.program().op(hop.arrival.op);
    out.set_op(ValidUtf8(OpName(op)));
    WriteLocation(facts.tables(), op.location(), *out.mutable_location());
  }
  out.set_backward(hop.arrival.way != Way::kForward);
  out.set_value(ValidUtf8(facts.sites().NameOf(hop.arrival.ref)));
  out.set_dim(hop.arrival.dim);
  out.set_omitted_before(hop.omitted_before);
}

void WriteAxisExplanation(const PlanFacts& facts, const explain::AxisExplanation& explanation,
                          v1::AxisExplanation& out) {
  const MeshSpan meshes = facts.program().meshes();
  out.set_axis(ValidUtf8(AxisName(meshes, explanation.axis)));
  out.set_text(ValidUtf8(explanation.text));
  WriteSite(facts, explanation.site, *out.mutable_annotation());
  for (const explain::Hop& hop : explanation.chain) WriteHop(facts, hop, *out.add_chain());
  for (const explain::Rival& rival : explanation.rivals) {
    v1::Rival& added = *out.add_rivals();
    added.set_text(ValidUtf8(rival.text));
    added.set_axis(ValidUtf8(AxisName(meshes, rival.axis)));
    WriteSite(facts, rival.site, *added.mutable_annotation());
    added.set_victory(VictoryMessage(rival.victory));
  }
}

// Specs hold single quotes, so double ones read better where they are safe.
std::string ShellWord(std::string_view word) {
  if (word.find_first_of("\"$`\\!") == std::string_view::npos)
    return absl::StrCat("\"", word, "\"");
  return absl::StrCat("'", absl::StrReplaceAll(word, {{"'", "'\\''"}}), "'");
}

void WriteOverrides(const PlanFacts& facts, const explain::Site& site, v1::Suggestion& out) {
  const bool results = site.kind == explain::SiteKind::kResult;
  for (const std::string& selector : explain::SelectorsOf(facts, site)) {
    v1::Overrides& overrides = *out.mutable_overrides();
    v1::ShardingOverride& added = results ? *overrides.add_results() : *overrides.add_arguments();
    added.set_select(selector);
    added.mutable_sharding()->set_spec(out.spec());
    absl::StrAppend(out.mutable_flags(), out.flags().empty() ? "" : " ",
                    results ? "--result " : "--arg ",
                    ShellWord(absl::StrCat(selector, "=", out.spec())));
  }
}

}  // namespace

void WriteCause(const PlanFacts& facts, absl::Span<const explain::Finding> findings,
                const explain::Cause& cause, v1::Cause& out) {
  const Tables& tables = facts.tables();
  const explain::Finding& finding = findings[cause.transfers[0]];
  const Transfer& transfer = facts.schedule().transfers[cause.transfers[0]];
  out.set_text(ValidUtf8(cause.text));
  out.set_kind(Numbered<v1::CauseKind>(finding.kind));
  out.mutable_collectives()->Assign(cause.transfers.begin(), cause.transfers.end());
  out.set_bytes(cause.bytes.value);
  out.set_exact(cause.bytes.exact);
  if (const Figure total = facts.schedule().totals.bytes; total.exact) {
    out.set_share(total.value == 0
                      ? 0
                      : static_cast<double>(cause.bytes.value) / static_cast<double>(total.value));
  }
  out.set_collective_kind(KindMessage(transfer.kind));
  WriteAxes(tables.meshes(), transfer.axes, *out.mutable_axes());
  if (finding.op.valid()) out.set_op(ValidUtf8(OpName(facts.source().op(finding.op))));
  WriteLocation(tables, finding.location, *out.mutable_location());
  if (transfer.before.valid()) {
    out.set_type(ValidUtf8(FormatType(facts.source().type(transfer.value))));
    out.set_spec_before(ValidUtf8(FormatSpec(tables.meshes(), tables[transfer.before])));
    out.set_spec_after(ValidUtf8(FormatSpec(tables.meshes(), tables[transfer.after])));
  }
  for (const explain::Site& site : cause.sites) WriteSite(facts, site, *out.add_annotations());
}

void WriteValueExplanation(const PlanFacts& facts, const explain::ValueExplanation& explanation,
                           v1::ValueExplanation& out) {
  const Tables& tables = facts.tables();
  const explain::Sites& sites = facts.sites();
  out.set_name(ValidUtf8(sites.NameOf(explanation.ref)));
  out.set_text(ValidUtf8(explanation.text));
  out.set_type(ValidUtf8(FormatType(facts.program().type(sites.ValueOf(explanation.ref)))));
  WriteSharding(tables.meshes(), tables[sites.ShardingOf(explanation.ref)],
                *out.mutable_sharding());
  WriteLocation(tables, sites.LocationOf(explanation.ref), *out.mutable_location());
  out.set_count(explanation.count);
  for (const explain::DimExplanation& dim : explanation.dims) {
    v1::DimExplanation& added = *out.add_dims();
    added.set_text(ValidUtf8(dim.text));
    for (const explain::AxisExplanation& axis : dim.axes)
      WriteAxisExplanation(facts, axis, *added.add_axes());
  }
  for (const explain::PlannedLayout& layout : explanation.planned) {
    v1::PlannedLayout& added = *out.add_planned();
    added.set_text(ValidUtf8(layout.text));
    added.set_spec(ValidUtf8(layout.spec));
  }
}

void WriteEdit(const PlanFacts& facts, const explain::AnnotationEdit& edit, v1::Suggestion& out) {
  out.set_text(ValidUtf8(edit.text));
  out.set_spec(ValidUtf8(edit.spec));
  for (const explain::Site& site : edit.sites) {
    WriteSite(facts, site, *out.add_annotations());
    if (site.position >= 0) {
      WriteOverrides(facts, site, out);
      continue;
    }
    for (const TensorRef member : site.members) {
      WriteLocation(facts.tables(), facts.sites().LocationOf(member), *out.add_locations());
    }
  }
}

}  // namespace shardc::api
