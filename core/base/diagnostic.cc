#include "core/base/diagnostic.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/cord.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace shardc {
namespace {

constexpr std::string_view kCodeKey = "shardc/code";
constexpr std::string_view kFixKey = "shardc/fix";
constexpr std::string_view kPlaceKey = "shardc/place";
constexpr std::string_view kSeparator = "; ";

absl::Status Error(absl::StatusCode kind, std::string_view code, std::string_view cause,
                   std::string_view fix) {
  absl::Status status(kind, absl::StrCat(cause, fix.empty() ? "" : kSeparator, fix));
  status.SetPayload(kCodeKey, absl::Cord(code));
  status.SetPayload(kFixKey, absl::Cord(fix));
  return status;
}

std::string Payload(const absl::Status& status, std::string_view key) {
  return std::string(status.GetPayload(key).value_or(absl::Cord()));
}

Place PlaceOf(const absl::Status& status) {
  const std::vector<std::string> parts =
      absl::StrSplit(Payload(status, kPlaceKey), absl::MaxSplits(':', 2));
  Place place;
  if (parts.size() == 3 && absl::SimpleAtoi(parts[0], &place.line) &&
      absl::SimpleAtoi(parts[1], &place.column)) {
    place.field = parts[2];
  }
  return place;
}

}  // namespace

absl::Status InvalidInput(std::string_view code, std::string_view cause, std::string_view fix) {
  return Error(absl::StatusCode::kInvalidArgument, code, cause, fix);
}

absl::Status Unsupported(std::string_view code, std::string_view cause, std::string_view fix) {
  return Error(absl::StatusCode::kUnimplemented, code, cause, fix);
}

absl::Status OverLimit(std::string_view code, std::string_view cause, std::string_view fix) {
  return Error(absl::StatusCode::kResourceExhausted, code, cause, fix);
}

absl::Status Bug(std::string_view cause) {
  return Error(absl::StatusCode::kInternal, "INTERNAL", cause,
               "this is a fault in shardc, so please report it with the program");
}

absl::Status At(const Place& place, absl::Status status) {
  if (!status.ok() && place.known() && !status.GetPayload(kPlaceKey).has_value()) {
    status.SetPayload(kPlaceKey,
                      absl::Cord(absl::StrCat(place.line, ":", place.column, ":", place.field)));
  }
  return status;
}

Diagnostic ToDiagnostic(const absl::Status& status) {
  Diagnostic diagnostic{.code = Payload(status, kCodeKey),
                        .cause = std::string(status.message()),
                        .fix = Payload(status, kFixKey),
                        .place = PlaceOf(status)};
  if (diagnostic.code.empty()) diagnostic.code = absl::StatusCodeToString(status.code());
  if (!diagnostic.fix.empty()) {
    diagnostic.cause.resize(diagnostic.cause.size() - diagnostic.fix.size() - kSeparator.size());
  }
  return diagnostic;
}

}  // namespace shardc
