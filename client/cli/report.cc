// shardc report: a plan as one HTML file. The page itself is in client/report.
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/commands.h"
#include "client/cli/either_plan.h"
#include "client/cli/json.h"
#include "client/cli/older_servers.h"
#include "client/cli/stacks.h"
#include "client/report/page.h"
#include "core/base/status_macros.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/message.h"

namespace shardc::client {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

// The profile whose times are drawn if the request has none.
constexpr std::string_view kAssumedHardware = "h100";

// Messages as a JSON list that holds each distinct value once, which suits the repeated layers of a
// model. An array in it refers to earlier entries by their indices: [0, ITEM...] is a list, and
// [NAMES, VALUE...] is an object. Entry 0 is null. unpack() in client/report/plan.js undoes it.
class Pool {
 public:
  static constexpr int kNull = 0;

  Pool() { Add(JsonWriter(0).Null()); }

  int AddText(std::string_view text) { return Add(JsonWriter(0).Text(text)); }
  int AddBool(bool holds) { return Add(JsonWriter(0).Bool(holds)); }
  int AddObject(const std::vector<std::string_view>& names, const std::vector<int>& values) {
    return AddArray(AddNames(names), values);
  }

  // A field that is absent is null.
  int AddMessage(const Message& message) {
    const google::protobuf::Descriptor& type = *message.GetDescriptor();
    std::vector<int> values;
    for (int i = 0; i < type.field_count(); ++i) values.push_back(AddField(message, type.field(i)));
    const auto [names, is_new] = names_.try_emplace(type.full_name());
    if (is_new) {
      std::vector<std::string_view> fields;
      for (int i = 0; i < type.field_count(); ++i) fields.push_back(type.field(i)->name());
      names->second = AddNames(fields);
    }
    return AddArray(names->second, values);
  }

  std::string Json() const { return absl::StrCat("[", entries_, "]"); }

 private:
  static constexpr int kSingular = -1;

  int AddField(const Message& message, const FieldDescriptor* field) {
    const Reflection& reflection = *message.GetReflection();
    if (field->has_presence() && !reflection.HasField(message, field)) return kNull;
    if (!field->is_repeated()) return AddValue(message, field, kSingular);
    std::vector<int> items(reflection.FieldSize(message, field));
    for (int i = 0; i < std::ssize(items); ++i) items[i] = AddValue(message, field, i);
    return AddArray(kNull, items);
  }

  int AddValue(const Message& message, const FieldDescriptor* field, int index) {
    const Reflection& reflection = *message.GetReflection();
    const auto get = [&](auto singular, auto repeated) {
      return index == kSingular ? (reflection.*singular)(message, field)
                                : (reflection.*repeated)(message, field, index);
    };
    switch (field->cpp_type()) {
      case FieldDescriptor::CPPTYPE_MESSAGE:
        return AddMessage(index == kSingular
                              ? reflection.GetMessage(message, field)
                              : reflection.GetRepeatedMessage(message, field, index));
      case FieldDescriptor::CPPTYPE_STRING:
        return AddText(get(&Reflection::GetString, &Reflection::GetRepeatedString));
      case FieldDescriptor::CPPTYPE_ENUM:
        return AddText(get(&Reflection::GetEnum, &Reflection::GetRepeatedEnum)->name());
      case FieldDescriptor::CPPTYPE_BOOL:
        return AddBool(get(&Reflection::GetBool, &Reflection::GetRepeatedBool));
      case FieldDescriptor::CPPTYPE_INT32:
        return Add(
            JsonWriter(0).Integer(get(&Reflection::GetInt32, &Reflection::GetRepeatedInt32)));
      case FieldDescriptor::CPPTYPE_INT64:
        return Add(
            JsonWriter(0).Integer(get(&Reflection::GetInt64, &Reflection::GetRepeatedInt64)));
      case FieldDescriptor::CPPTYPE_DOUBLE:
        return Add(JsonWriter(0).Real(get(&Reflection::GetDouble, &Reflection::GetRepeatedDouble)));
      default:
        return kNull;  // A plan has no other types.
    }
  }

  int AddNames(const std::vector<std::string_view>& names) {
    std::vector<int> items;
    for (const std::string_view name : names) items.push_back(AddText(name));
    return AddArray(kNull, items);
  }

  int AddArray(int head, const std::vector<int>& items) {
    return Add(JsonWriter(0).Raw(
        absl::StrCat("[", head, items.empty() ? "" : ",", absl::StrJoin(items, ","), "]")));
  }

  int Add(const JsonWriter& entry) {
    const auto [found, is_new] = indices_.try_emplace(entry.text(), indices_.size());
    if (is_new) absl::StrAppend(&entries_, entries_.empty() ? "" : ",", entry.text());
    return found->second;
  }

  std::string entries_;
  absl::flat_hash_map<std::string, int> indices_;
  absl::flat_hash_map<std::string, int> names_;  // The entry with the field names of each type.
};

// Gives a plan that was made without hardware the times that it would take on the assumed one. All
// else stays as `shardc compile` has it. It gets none if that hardware leads to another plan.
absl::Status AddAssumedTimes(Job& job, v1::CompileResponse& plan) {
  SetParts(job.settings, {v1::PART_SCHEDULE, v1::PART_DIGEST, v1::PART_CAUSES, v1::PART_TIMELINE},
           job.request);
  job.request.clear_checks();
  job.request.mutable_options()->mutable_hardware()->set_name(kAssumedHardware);
  job.request.mutable_options()->set_minimize_bytes(true);
  v1::CompileResponse timed;
  const absl::Status status = CompileOrAudit(job.client, job.request, timed);
  // A mesh or a memory limit may not suit that hardware.
  if (absl::IsInvalidArgument(status) || absl::IsResourceExhausted(status)) return absl::OkStatus();
  RETURN_IF_ERROR(status);
  if (timed.plan_digest() != plan.plan_digest()) return absl::OkStatus();
  plan.mutable_schedule()->Swap(timed.mutable_schedule());
  plan.mutable_timeline()->mutable_compute()->Swap(timed.mutable_timeline()->mutable_compute());
  *plan.mutable_summary()->mutable_timing() = timed.summary().timing();
  return absl::OkStatus();
}

// Without its causes, which the plan has.
absl::StatusOr<v1::Explanation> Suggestions(const Job& job) {
  v1::ExplainRequest request;
  *request.mutable_program() = job.request.program();
  *request.mutable_overrides() = job.request.overrides();
  *request.mutable_options() = job.request.options();
  v1::ExplainResponse response;
  RETURN_IF_ERROR(job.client.Explain(request, response));
  response.mutable_explanation()->clear_causes();
  return std::move(*response.mutable_explanation());
}

absl::StatusOr<Output> Report(Job& job, bool no_suggestions) {
  SetParts(job.settings,
           {v1::PART_BOUNDARY, v1::PART_SCHEDULE, v1::PART_DIGEST, v1::PART_CAUSES,
            v1::PART_TIMELINE, v1::PART_BREAKDOWN, v1::PART_UNSEARCHED},
           job.request);
  v1::CompileResponse plan;
  const bool compiled = HoldsHlo(job.request);
  RETURN_IF_ERROR(compiled ? CompileOrAudit(job.client, job.request, plan)
                           : CompileOnAnyServer(job, plan));
  Pool pool;
  int explanation = Pool::kNull;
  if (!no_suggestions && !compiled) {
    ASSIGN_OR_RETURN(const v1::Explanation found, Suggestions(job));
    explanation = pool.AddMessage(found);
  }
  const bool assumed = !job.request.options().has_hardware();
  if (assumed) RETURN_IF_ERROR(AddAssumedTimes(job, plan));
  pool.AddObject(
      {"file", "assumed", "plan", "explanation"},
      {pool.AddText(job.file), pool.AddBool(assumed), pool.AddMessage(plan), explanation});
  Output output = WarningsOf(plan);
  output.text = report::Page(pool.Json());
  return output;
}

}  // namespace

Command ReportCommand() {
  const auto no_suggestions = std::make_shared<bool>(false);
  return {.name = "report",
          .summary = "Write a plan as one HTML file, with pictures of its tiles, time and memory",
          .examples = "  shardc report step.mlir --hardware h100 -o plan.html\n",
          .formats = {"html"},
          .flags =
              [no_suggestions](Settings& settings) {
                std::vector<Flag> flags = PlanFlags(settings);
                flags.push_back(SwitchFlag("--no-suggestions",
                                           "do not compile other annotations to find savings",
                                           *no_suggestions));
                flags.push_back(StacksFlag(settings));
                return flags;
              },
          .run = [no_suggestions](Job& job) { return Report(job, *no_suggestions); }};
}

}  // namespace shardc::client
