#include "core/api/diagnostics.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "core/api/api.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/message.h"
#include "utf8_validity.h"

namespace shardc::api {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// An error travels in gRPC's trailers three times over, and clients drop trailers past 8 KiB.
constexpr size_t kLongestCause = 700;
constexpr size_t kLongestFix = 300;
constexpr size_t kLongestField = 120;

// Keeps both ends: a long name in the middle matters less than what is said of it.
std::string Clipped(std::string_view text, size_t most) {
  constexpr std::string_view kGap = " ... ";
  std::string valid = ValidUtf8(text);
  if (valid.size() <= most) return valid;
  const auto inside_character = [&](size_t at) { return (valid[at] & 0xC0) == 0x80; };
  size_t head = (most - kGap.size()) / 2;
  size_t tail = valid.size() - head;
  while (inside_character(head)) --head;
  while (inside_character(tail)) ++tail;
  return valid.replace(head, tail - head, kGap);
}

absl::Status Unknown(std::string_view what) {
  return InvalidInput("UNKNOWN_FIELD", absl::StrCat("shardc ", kVersion, " does not know ", what),
                      "leave it out, or use a newer shardc");
}

absl::Status CheckKnown(const Message& message);

// `index` is negative for a field that is not repeated.
absl::Status CheckKnown(const Message& message, const FieldDescriptor& field, int index) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  if (field.message_type() != nullptr) {
    return CheckKnown(index < 0 ? reflection.GetMessage(message, &field)
                                : reflection.GetRepeatedMessage(message, &field, index));
  }
  const int number = index < 0 ? reflection.GetEnumValue(message, &field)
                               : reflection.GetRepeatedEnumValue(message, &field, index);
  if (field.enum_type()->FindValueByNumber(number) != nullptr) return absl::OkStatus();
  return Unknown(absl::StrCat("value ", number, " of ", field.enum_type()->name()));
}

// No message of the API holds itself, so the recursion is shallow.
absl::Status CheckKnown(const Message& message) {
  // A saved plan may be from a newer version. It holds no option that could be dropped.
  if (message.GetDescriptor() == v1::CompileResponse::descriptor()) return absl::OkStatus();
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  if (const auto& unknown = reflection.GetUnknownFields(message); !unknown.empty()) {
    return Unknown(
        absl::StrCat("field ", unknown.field(0).number(), " of ", message.GetDescriptor()->name()));
  }
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    if (field->message_type() == nullptr && field->enum_type() == nullptr) continue;
    if (!field->is_repeated()) {
      RETURN_IF_ERROR(InField(field->name(), CheckKnown(message, *field, -1)));
      continue;
    }
    for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
      const absl::Status status = CheckKnown(message, *field, i);
      if (!status.ok()) return InField(Indexed(field->name(), i), status);
    }
  }
  return absl::OkStatus();
}

}  // namespace

std::string ValidUtf8(std::string_view text) {
  std::string valid;
  while (true) {
    const size_t length = utf8_range::SpanStructurallyValid(text);
    valid += text.substr(0, length);
    if (length == text.size()) return valid;
    valid += "\uFFFD";
    text.remove_prefix(length + 1);
  }
}

std::string Indexed(std::string_view name, int64_t index) {
  return absl::StrCat(name, "[", index, "]");
}

absl::Status InField(std::string_view name, const absl::Status& status) {
  if (status.ok()) return status;
  const Diagnostic parts = ToDiagnostic(status);
  const std::string& inner = parts.place.field;
  // A path from the request's root is complete, and so is a line.
  if (parts.place.line > 0 || inner.starts_with("program.")) return status;
  const Place place{.field = absl::StrCat(name, inner.empty() ? "" : ".", inner)};
  switch (status.code()) {
    case absl::StatusCode::kInvalidArgument:
      return At(place, InvalidInput(parts.code, parts.cause, parts.fix));
    case absl::StatusCode::kUnimplemented:
      return At(place, Unsupported(parts.code, parts.cause, parts.fix));
    case absl::StatusCode::kResourceExhausted:
      return At(place, OverLimit(parts.code, parts.cause, parts.fix));
    default:
      return status;  // No field is to blame.
  }
}

absl::Status BadRequest(std::string_view cause, std::string_view fix) {
  return InvalidInput("INVALID_REQUEST", cause, fix);
}

absl::Status CheckRequest(const Message& request, const Limits& limits) {
  if (static_cast<int64_t>(request.ByteSizeLong()) > limits.max_request_bytes) {
    return OverLimit(
        "REQUEST_TOO_LARGE",
        absl::StrCat("the request is over the limit of ", limits.max_request_bytes, " bytes"),
        "pass large constants as arguments, or raise --max-request-bytes");
  }
  return CheckKnown(request);
}

void WriteDiagnostic(const Diagnostic& diagnostic, v1::Severity severity, v1::Diagnostic& out) {
  out.set_severity(severity);
  out.set_code(diagnostic.code);
  out.set_cause(Clipped(diagnostic.cause, kLongestCause));
  out.set_fix(Clipped(diagnostic.fix, kLongestFix));
  out.set_count(1);
  if (!diagnostic.place.known()) return;
  v1::Location& location = *out.mutable_location();
  location.set_line(diagnostic.place.line);
  location.set_column(diagnostic.place.column);
  location.set_field(Clipped(diagnostic.place.field, kLongestField));
}

v1::Diagnostic DiagnosticOf(const absl::Status& error) {
  v1::Diagnostic diagnostic;
  const std::optional<absl::Cord> payload = error.GetPayload(kDiagnosticType);
  if (!payload.has_value() || !diagnostic.ParseFromString(*payload)) {
    diagnostic.Clear();
    WriteDiagnostic(ToDiagnostic(error), v1::SEVERITY_ERROR, diagnostic);
  }
  return diagnostic;
}

absl::Status PublicError(const absl::Status& status) {
  if (status.ok()) return status;
  const v1::Diagnostic diagnostic = DiagnosticOf(status);
  const v1::Location& location = diagnostic.location();
  const std::string place = location.line() > 0
                                ? absl::StrCat(location.line(), ":", location.column())
                                : location.field();
  absl::Status error(status.code(),
                     absl::StrCat(place, place.empty() ? "" : ": ", diagnostic.cause(),
                                  diagnostic.fix().empty() ? "" : "; ", diagnostic.fix()));
  error.SetPayload(kDiagnosticType, diagnostic.SerializeAsCord());
  return error;
}

}  // namespace shardc::api
