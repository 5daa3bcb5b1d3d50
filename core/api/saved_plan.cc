#include "core/api/saved_plan.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/api/api.h"
#include "core/base/decode.h"
#include "core/base/diagnostic.h"
#include "core/base/status_macros.h"
#include "google/protobuf/json/json.h"

namespace shardc::api {
namespace {

// What follows the first `"key":` in JSON. Within a string, the key's quotes would be escaped.
std::optional<std::string_view> AfterKey(std::string_view json, std::string_view key) {
  const std::string quoted = absl::StrCat("\"", key, "\"");
  for (size_t at = 0; (at = json.find(quoted)) != std::string_view::npos;) {
    json = absl::StripLeadingAsciiWhitespace(json.substr(at + quoted.size()));
    if (absl::ConsumePrefix(&json, ":")) return absl::StripLeadingAsciiWhitespace(json);
  }
  return std::nullopt;
}

// It goes by keys, so that a plan that was cut short is still known as one.
bool LooksLikePlan(std::string_view text) {
  if (!AfterKey(text, "program")) return true;
  // A request has a summary only in its baseline.
  return AfterKey(text, "summary") && !AfterKey(text, "baseline");
}

// Read apart from the rest, which a newer format need not let us parse.
int64_t FormatVersion(std::string_view json) {
  const std::string_view rest =
      absl::StripPrefix(AfterKey(json, "format_version").value_or(""), "\"");
  int64_t version = 0;
  return absl::SimpleAtoi(rest.substr(0, rest.find_first_not_of("0123456789")), &version) ? version
                                                                                          : 1;
}

absl::Status Damaged(std::string_view why) {
  constexpr size_t kLongest = 200;
  std::string shown(why);
  absl::RemoveExtraAsciiWhitespace(&shown);  // Protobuf varies its spaces from run to run.
  shown.resize(std::min(shown.size(), kLongest));
  std::ranges::replace_if(shown, [](char c) { return !absl::ascii_isprint(c); }, '?');
  return InvalidInput("DAMAGED_PLAN", absl::StrCat("the saved plan is damaged: ", shown),
                      "save it again with shardc compile --format json");
}

bool HasNegativeFigure(const v1::CompileResponse& plan) {
  const v1::Summary& totals = plan.summary();
  return std::min({totals.bytes_per_device(), totals.flops_per_device(), totals.peak_memory_bytes(),
                   totals.collective_count(), totals.memory().peak_bytes(),
                   totals.host().peak_bytes(), totals.host().to_host_bytes(),
                   totals.host().from_host_bytes()}) < 0 ||
         std::ranges::any_of(
             plan.schedule().collectives(),
             [](const v1::Collective& c) { return c.received_bytes() < 0 || c.count() < 0; });
}

absl::Status CheckFormat(int64_t version) {
  if (version <= kPlanFormatVersion) return absl::OkStatus();
  return Unsupported("PLAN_TOO_NEW",
                     absl::StrCat("the saved plan is of format version ", version,
                                  ", and this shardc reads up to ", kPlanFormatVersion),
                     "use a newer shardc, or save the plan again with this one");
}

}  // namespace

absl::Status CheckSavedPlan(const v1::CompileResponse& plan) {
  RETURN_IF_ERROR(CheckFormat(plan.format_version()));
  if (!plan.has_summary()) return Damaged("it has no summary");
  if (HasNegativeFigure(plan)) return Damaged("it has a negative figure");
  const int listed = plan.schedule().collectives_size();
  if (plan.has_schedule() && listed != plan.summary().collective_count()) {
    return Damaged(absl::StrCat("it lists ", listed, " collectives, but its summary counts ",
                                plan.summary().collective_count()));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::optional<v1::CompileResponse>> ReadSavedPlan(std::string_view bytes,
                                                                 const Limits& limits) {
  std::string storage;
  ASSIGN_OR_RETURN(const std::string_view text, DecodeText(bytes, limits, storage));
  const std::optional<std::string> json = JsonIn(text);
  if (!json.has_value() || !LooksLikePlan(*json)) return std::nullopt;
  RETURN_IF_ERROR(CheckFormat(FormatVersion(*json)));
  v1::CompileResponse plan;
  const absl::Status parsed =
      google::protobuf::json::JsonStringToMessage(*json, &plan, {.ignore_unknown_fields = true});
  if (!parsed.ok()) return Damaged(parsed.message());
  RETURN_IF_ERROR(CheckSavedPlan(plan));
  return std::optional(std::move(plan));
}

v1::CompileResponse BaselineOf(const v1::CompileResponse& plan) {
  v1::CompileResponse stable;
  stable.set_format_version(plan.format_version());
  *stable.mutable_meshes() = plan.meshes();
  *stable.mutable_arguments() = plan.arguments();
  *stable.mutable_results() = plan.results();
  v1::Summary& summary = *stable.mutable_summary() = plan.summary();
  if (summary.has_memory()) {
    summary.mutable_memory()->clear_live();
    summary.mutable_memory()->clear_peak_seconds();
  }
  v1::Schedule& schedule = *stable.mutable_schedule() = plan.schedule();
  for (v1::Loop& loop : *schedule.mutable_loops()) {
    loop.clear_location();
    loop.clear_start_seconds();
  }
  for (v1::Collective& collective : *schedule.mutable_collectives()) {
    collective.clear_location();
    collective.clear_value();
    collective.clear_waits_for();
    collective.clear_waits_for_more();
    collective.clear_cause();
    collective.clear_start_seconds();
    collective.clear_exposed_seconds();
    collective.clear_combined_with();
  }
  for (v1::HostCopy& copy : *schedule.mutable_host_copies()) {
    copy.clear_location();
    copy.clear_start_seconds();
    copy.clear_exposed_seconds();
  }
  return stable;
}

}  // namespace shardc::api
