#include "core/cost/calibration/measurement.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "core/cost/calibration/readers.h"

namespace shardc::calibration {
namespace {

// They keep every ratio of times finite.
constexpr double kLeastSeconds = 1e-9;
constexpr double kMostSeconds = 1e5;
constexpr double kMostWork = 1e30;

absl::Status Check(const Measurement& m, const Limits& limits) {
  if (m.seconds < kLeastSeconds || m.seconds > kMostSeconds) {
    return BadMeasurements(absl::StrCat("the time is ", m.seconds, " seconds"), "check its unit");
  }
  if (std::max({m.bytes, m.work.flops, m.work.traffic_bytes}) > kMostWork) {
    return BadMeasurements("the sizes are larger than any machine's", "check their units");
  }
  if (m.devices > limits.max_devices) {
    return OverLimit("TOO_MANY_DEVICES", absl::StrCat("it is over ", m.devices, " devices"),
                     "raise --max-devices");
  }
  if (m.nodes > 0 && m.devices % m.nodes != 0) {
    return BadMeasurements(
        absl::StrCat(m.devices, " devices do not lie evenly in ", m.nodes, " nodes"),
        "count the devices of all nodes, and time as many in each");
  }
  return absl::OkStatus();
}

}  // namespace

std::string Measurement::Describe() const {
  if (kind.subject == Subject::kCopy)
    return absl::StrFormat("copy of %.0f bytes", work.traffic_bytes);
  if (kind.subject != Subject::kCollective) {
    return absl::StrFormat("%s of %.0f flops in %s",
                           kind.subject == Subject::kProduct ? "matmul" : "attention", work.flops,
                           ElementName(work.flop_type));
  }
  return absl::StrCat(
      absl::StrFormat("%s of %.0f bytes on %d devices", CollectiveName(kind.collective), bytes,
                      devices),
      nodes == 0 ? "" : absl::StrCat(" in ", nodes, nodes == 1 ? " node" : " nodes"));
}

std::optional<Kind> KindIn(std::string_view name) {
  using enum CollectiveKind;
  static constexpr auto kNames = std::to_array<std::pair<std::string_view, Kind>>({
      {"allreduce", {.collective = kAllReduce}},
      {"allgather", {.collective = kAllGather}},
      {"reducescatter", {.collective = kReduceScatter}},
      {"psumscatter", {.collective = kReduceScatter}},
      {"psum", {.collective = kAllReduce}},
      {"alltoall", {.collective = kAllToAll}},
      {"permute", {.collective = kPermute}},
      {"sendrecv", {.collective = kPermute}},
      {"matmul", {Subject::kProduct}},
      {"gemm", {Subject::kProduct}},
      {"attention", {Subject::kAttention}},
      {"copy", {Subject::kCopy}},
  });
  const std::string letters = Letters(name);
  for (const auto& [word, kind] : kNames) {
    if (absl::StrContains(letters, word)) return kind;
  }
  return std::nullopt;
}

absl::StatusOr<std::vector<Measurement>> ReadMeasurements(const File& file, Context& context) {
  ASSIGN_OR_RETURN(std::vector<Measurement> all, ReadNcclTests(file, context));
  if (all.empty()) {
    ASSIGN_OR_RETURN(all, ReadTable(file, context));
  }
  if (all.empty()) {
    return At(file.PlaceOf(1),
              BadMeasurements("it holds no timing that can be used",
                              "give the output of nccl-tests, or a table with a header such as "
                              "kind,devices,nodes,bytes,seconds or dtype,m,n,k,seconds"));
  }
  for (const Measurement& m : all) RETURN_IF_ERROR(At(m.place, Check(m, context.limits())));
  return all;
}

std::vector<std::string_view> LinesOf(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of("\r\n"), text.size());
    lines.push_back(text.substr(0, end));
    text.remove_prefix(end);
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(text.size(), 1));
  }
  return lines;
}

std::string Letters(std::string_view text) {
  std::string letters = absl::AsciiStrToLower(text);
  std::erase_if(letters, [](char c) { return !absl::ascii_isalnum(c); });
  return letters;
}

double BusFactor(CollectiveKind kind, int64_t devices) {
  if (kind == CollectiveKind::kPermute) return 1;
  return (kind == CollectiveKind::kAllReduce ? 2 : 1) * (1 - 1 / static_cast<double>(devices));
}

absl::Status BadMeasurements(std::string_view cause, std::string_view fix) {
  return InvalidInput("INVALID_MEASUREMENTS", cause, fix);
}

void WarnSkipped(const Place& place, std::string_view why, Context& context) {
  context.Warn({.code = "MEASUREMENT_SKIPPED",
                .cause = absl::StrCat("a row is left out, as ", why),
                .place = place});
}

}  // namespace shardc::calibration
