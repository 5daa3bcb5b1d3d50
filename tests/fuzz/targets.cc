#include "tests/fuzz/targets.h"

#include <algorithm>
#include <ctime>
#include <initializer_list>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/api/api.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"

namespace shardc {
namespace {

constexpr Limits kLimits = {.max_request_bytes = 1 << 20,
                            .max_ops = 2'000,
                            .max_devices = 4096,
                            .max_verify_bytes = 4 << 20,
                            .max_verify_work = 200'000};

double most_seconds_between_polls = std::numeric_limits<double>::infinity();

// A count of polls stands in for a deadline, so that an input always takes the same path.
template <typename Response, typename Request>
absl::Status Call(api::Method<Request, Response>* method, const Request& request,
                  Response& response) {
  constexpr int kMostPolls = 16;
  int polls = 0;
  std::clock_t last_poll = std::clock();
  std::clock_t longest = 0;
  const auto note_gap = [&] {
    const std::clock_t now = std::clock();
    longest = std::max(longest, now - std::exchange(last_poll, now));
  };
  Context context(kLimits, [&] {
    // Once it is late, polling again does not excuse going on.
    if (polls <= kMostPolls) note_gap();
    return ++polls > kMostPolls ? absl::DeadlineExceededError("out of polls") : absl::OkStatus();
  });
  absl::Status status = method(request, context, response);
  note_gap();
  if (const double seconds = static_cast<double>(longest) / CLOCKS_PER_SEC;
      seconds > most_seconds_between_polls) {
    return absl::InternalError(absl::StrCat("it went on for ", seconds, " s without a poll"));
  }
  if (polls > kMostPolls && !absl::IsDeadlineExceeded(status)) {
    return absl::InternalError(absl::StrCat("past its deadline, it gave ", status.ToString()));
  }
  return status;
}

absl::Status Compile(v1::CompileRequest request, std::initializer_list<v1::Part> parts) {
  for (const v1::Part part : parts) request.add_parts(part);
  v1::CompileResponse response;
  return Call(api::Compile, request, response);
}

// Compiling is most of the time, so one call serves all exports unless one is refused.
absl::Status CompileAndExport(const v1::CompileRequest& request) {
  absl::Status all = Compile(
      request, {v1::PART_VALUES, v1::PART_STABLEHLO, v1::PART_SHARD, v1::PART_DEVICE_PROGRAM});
  if (!absl::IsUnimplemented(all)) return all;
  for (const v1::Part part : {v1::PART_STABLEHLO, v1::PART_SHARD, v1::PART_DEVICE_PROGRAM}) {
    const absl::Status status = Compile(request, {v1::PART_VALUES, part});
    if (!absl::IsUnimplemented(status)) return status;
  }
  return Compile(request, {v1::PART_VALUES});
}

absl::Status Explain(const v1::CompileRequest& compile) {
  v1::ExplainRequest request;
  *request.mutable_program() = compile.program();
  *request.mutable_overrides() = compile.overrides();
  *request.mutable_options() = compile.options();
  v1::ExplainResponse response;
  return Call(api::Explain, request, response);
}

absl::Status Convert(const v1::CompileRequest& compile) {
  v1::ConvertRequest request;
  *request.mutable_program() = compile.program();
  *request.mutable_overrides() = compile.overrides();
  v1::ConvertResponse response;
  return Call(api::Convert, request, response);
}

absl::Status Verify(const v1::CompileRequest& compile) {
  v1::VerifyRequest request;
  *request.mutable_program() = compile.program();
  *request.mutable_overrides() = compile.overrides();
  *request.mutable_options() = compile.options();
  request.set_dynamic_size(24);
  v1::VerifyResponse response;
  RETURN_IF_ERROR(Call(api::Verify, request, response));
  if (response.verdict() != v1::VERDICT_FAILED) return absl::OkStatus();
  return absl::InternalError(response.reason().cause());
}

}  // namespace

void LimitSecondsBetweenPolls(double seconds) { most_seconds_between_polls = seconds; }

absl::Status FuzzFile(std::string_view bytes) {
  ASSIGN_OR_RETURN(v1::CompileRequest request, api::ReadRequestFile(std::string(bytes), kLimits));
  // A program's text cannot name hardware, so its length does.
  if (!request.options().has_hardware() && bytes.size() % 4 < 2) {
    request.mutable_options()->mutable_hardware()->set_name(bytes.size() % 2 == 0 ? "h100"
                                                                                  : "tpu-v5e");
  }
  request.add_parts(v1::PART_SCHEDULE);
  request.add_parts(v1::PART_CAUSES);
  if (request.options().has_hardware()) request.add_parts(v1::PART_TIMELINE);
  RETURN_IF_ERROR(CompileAndExport(request));
  // A program that compiles may still be past what one of these can do.
  for (const absl::Status& status : {Convert(request), Explain(request), Verify(request)}) {
    if (absl::IsInternal(status)) return status;
  }
  return absl::OkStatus();
}

absl::Status FuzzHlo(std::string_view bytes) {
  v1::CompileRequest request;
  request.mutable_program()->set_data(bytes);
  if (bytes.size() % 4 > 0) {
    request.mutable_options()->mutable_hardware()->set_name(bytes.size() % 2 == 0 ? "h100"
                                                                                  : "tpu-v5e");
  }
  for (const v1::Part part :
       {v1::PART_BOUNDARY, v1::PART_SCHEDULE, v1::PART_DIGEST, v1::PART_CAUSES, v1::PART_TIMELINE,
        v1::PART_CALL_STACKS, v1::PART_BREAKDOWN}) {
    request.add_parts(part);
  }
  v1::CompileResponse response;
  return Call(api::Audit, request, response);
}

absl::Status FuzzSpecs(std::string_view bytes) {
  std::vector<std::string> lines = absl::StrSplit(bytes, absl::MaxSplits('\n', 3));
  lines.resize(4);
  v1::PlanReshardRequest request;
  request.mutable_mesh()->set_spec(lines[0]);
  request.set_type(lines[1]);
  request.mutable_source()->set_spec(lines[2]);
  request.mutable_target()->set_spec(lines[3]);
  v1::PlanReshardResponse response;
  return Call(api::PlanReshard, request, response);
}

}  // namespace shardc
