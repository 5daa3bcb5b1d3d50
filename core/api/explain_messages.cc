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

using explain::Inquiry;

// For an enum that lists the values of a message's enum in order, but for the unspecified one.
template <typename Message, typename Enum>
constexpr Message Numbered(Enum value) {
  return static_cast<Message>(static_cast<int>(value) + 1);
}
static_assert(Numbered<v1::CauseKind>(explain::CauseKind::kPlannerChoice) ==
              v1::CAUSE_KIND_PLANNER_CHOICE);
static_assert(Numbered<v1::SiteKind>(explain::SiteKind::kManual) == v1::SITE_KIND_MANUAL);

v1::Victory VictoryMessage(Victory victory) {
  if (victory == Victory::kAnnotated) return v1::VICTORY_ANNOTATED;
  if (victory == Victory::kPriority) return v1::VICTORY_PRIORITY;
  const bool size = victory == Victory::kLargerTensor || victory == Victory::kMoreDevices;
  return size ? v1::VICTORY_SIZE : v1::VICTORY_ORDER;
}

void WriteSite(const Inquiry& inquiry, const explain::Site& site, v1::AnnotationSite& out) {
  out.set_kind(Numbered<v1::SiteKind>(site.kind));
  out.set_name(ValidUtf8(site.name));
  if (site.position >= 0) out.set_position(site.position);
  out.set_spec(ValidUtf8(site.spec));
  WriteLocation(inquiry.tables(), site.location, *out.mutable_location());
  out.set_count(std::ssize(site.members));
}

void WriteHop(const Inquiry& inquiry, const explain::Hop& hop, v1::Hop& out) {
  out.set_text(ValidUtf8(hop.text));
  if (hop.arrival.op.valid()) {
    const OpView op = inquiry.program().op(hop.arrival.op);
    out.set_op(ValidUtf8(OpName(op)));
    WriteLocation(inquiry.tables(), op.location(), *out.mutable_location());
  }
  out.set_backward(hop.arrival.way != Way::kForward);
  out.set_value(ValidUtf8(inquiry.sites().NameOf(hop.arrival.holder)));
  out.set_dim(hop.arrival.dim);
  out.set_omitted_before(hop.omitted_before);
}

void WriteAxisStory(const Inquiry& inquiry, const explain::AxisStory& story,
                    v1::AxisExplanation& out) {
  const MeshSpan meshes = inquiry.program().meshes();
  out.set_axis(ValidUtf8(AxisName(meshes, story.axis)));
  out.set_text(ValidUtf8(story.text));
  WriteSite(inquiry, story.site, *out.mutable_annotation());
  for (const explain::Hop& hop : story.chain) WriteHop(inquiry, hop, *out.add_chain());
  for (const explain::Rival& rival : story.rivals) {
    v1::Rival& added = *out.add_rivals();
    added.set_text(ValidUtf8(rival.text));
    added.set_axis(ValidUtf8(AxisName(meshes, rival.axis)));
    WriteSite(inquiry, rival.site, *added.mutable_annotation());
    added.set_victory(VictoryMessage(rival.victory));
  }
}

// Specs hold single quotes, so double ones read better where they are safe.
std::string ShellWord(std::string_view word) {
  if (word.find_first_of("\"$`\\!") == std::string_view::npos)
    return absl::StrCat("\"", word, "\"");
  return absl::StrCat("'", absl::StrReplaceAll(word, {{"'", "'\\''"}}), "'");
}

void WriteOverrides(const Inquiry& inquiry, const explain::Site& site, v1::Suggestion& out) {
  const bool results = site.kind == explain::SiteKind::kResult;
  for (const std::string& selector : explain::SelectorsOf(inquiry, site)) {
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

void WriteCause(const Inquiry& inquiry, absl::Span<const explain::Finding> findings,
                const explain::Cause& cause, v1::Cause& out) {
  const Tables& tables = inquiry.tables();
  const explain::Finding& finding = findings[cause.transfers[0]];
  const Transfer& transfer = inquiry.schedule().transfers[cause.transfers[0]];
  out.set_text(ValidUtf8(cause.text));
  out.set_kind(Numbered<v1::CauseKind>(finding.kind));
  out.mutable_collectives()->Assign(cause.transfers.begin(), cause.transfers.end());
  out.set_bytes(cause.bytes.value);
  out.set_exact(cause.bytes.exact);
  if (const Figure total = inquiry.schedule().totals.bytes; total.exact) {
    out.set_share(total.value == 0
                      ? 0
                      : static_cast<double>(cause.bytes.value) / static_cast<double>(total.value));
  }
  out.set_collective_kind(KindMessage(transfer.kind));
  WriteAxes(tables.meshes(), transfer.axes, *out.mutable_axes());
  if (finding.op.valid()) out.set_op(ValidUtf8(OpName(inquiry.source().op(finding.op))));
  WriteLocation(tables, finding.location, *out.mutable_location());
  if (transfer.before.valid()) {
    out.set_type(ValidUtf8(FormatType(inquiry.source().type(transfer.value))));
    out.set_spec_before(ValidUtf8(FormatSpec(tables.meshes(), tables[transfer.before])));
    out.set_spec_after(ValidUtf8(FormatSpec(tables.meshes(), tables[transfer.after])));
  }
  for (const explain::Site& site : cause.sites) WriteSite(inquiry, site, *out.add_annotations());
}

void WriteValueStory(const Inquiry& inquiry, const explain::ValueStory& story,
                     v1::ValueExplanation& out) {
  const Tables& tables = inquiry.tables();
  const explain::Sites& sites = inquiry.sites();
  out.set_name(ValidUtf8(sites.NameOf(story.holder)));
  out.set_text(ValidUtf8(story.text));
  out.set_type(ValidUtf8(FormatType(inquiry.program().type(sites.ValueOf(story.holder)))));
  WriteSharding(tables.meshes(), tables[sites.ShardingOf(story.holder)], *out.mutable_sharding());
  WriteLocation(tables, sites.LocationOf(story.holder), *out.mutable_location());
  out.set_count(story.count);
  for (const explain::DimStory& dim : story.dims) {
    v1::DimExplanation& added = *out.add_dims();
    added.set_text(ValidUtf8(dim.text));
    for (const explain::AxisStory& axis : dim.axes)
      WriteAxisStory(inquiry, axis, *added.add_axes());
  }
  for (const explain::PlannedLayout& layout : story.planned) {
    v1::PlannedLayout& added = *out.add_planned();
    added.set_text(ValidUtf8(layout.text));
    added.set_spec(ValidUtf8(layout.spec));
  }
}

void WriteChange(const Inquiry& inquiry, const explain::Change& change, v1::Suggestion& out) {
  out.set_text(ValidUtf8(change.text));
  out.set_spec(ValidUtf8(change.spec));
  for (const explain::Site& site : change.sites) {
    WriteSite(inquiry, site, *out.add_annotations());
    if (site.position >= 0) {
      WriteOverrides(inquiry, site, out);
      continue;
    }
    for (const Holder member : site.members) {
      WriteLocation(inquiry.tables(), inquiry.sites().LocationOf(member), *out.add_locations());
    }
  }
}

}  // namespace shardc::api
