// What commands share: their inputs, and the names of their outputs.
#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "client/cli/commands.h"
#include "client/cli/files.h"
#include "core/api/api.h"
#include "core/base/decode.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/json/json.h"
#include "google/protobuf/text_format.h"

namespace shardc::client {
namespace {

// What is wrong with the text, or nothing.
std::string ParseHardware(std::string_view text, v1::Hardware& hardware) {
  const std::optional<std::string> json = JsonIn(text);
  if (json.has_value() || absl::StripLeadingAsciiWhitespace(text).starts_with('{')) {
    std::string problem(
        google::protobuf::json::JsonStringToMessage(json.value_or(std::string(text)), &hardware)
            .message());
    // The library varies the white space of its messages.
    absl::RemoveExtraAsciiWhitespace(&problem);
    return problem;
  }
  struct FirstError : google::protobuf::io::ErrorCollector {
    void RecordError(int line, int, std::string_view message) override {
      if (problem.empty()) {
        problem = absl::StrCat("line ", line + 1, ": ", absl::StripSuffix(message, "."));
      }
    }
    std::string problem;
  } error;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.ParseFromString(text, &hardware);
  return error.problem;
}

// No suffix is that of a plain program, so that outputs may stand beside their inputs.
std::string_view SuffixOf(std::string_view format) {
  if (format == "json") return ".plan.json";
  if (format == "trace") return ".trace.json";
  if (format == "stablehlo") return ".stablehlo.mlir";
  if (format == "shard") return ".shard.mlir";
  if (format == "markdown") return ".plan.md";
  if (format == "junit") return ".junit.xml";
  if (format == "github") return ".github.txt";
  return ".plan.txt";
}

}  // namespace

absl::StatusOr<std::string> Job::Read(std::string_view path_to_read) {
  file = path_to_read == "-" ? "<stdin>" : path_to_read;
  return ReadFile(std::string(path_to_read), limits.max_request_bytes);
}

absl::StatusOr<v1::CompileRequest> Job::Parse(std::string bytes) {
  ASSIGN_OR_RETURN(v1::CompileRequest parsed, api::ReadRequestFile(std::move(bytes), limits));
  ApplySettings(settings, parsed);
  // Lines then count within that string, not within the file.
  if (!parsed.program().text().empty()) file += "(program.text)";
  return parsed;
}

bool IsProfileName(std::string_view word) {
  return word != "-" && std::ranges::all_of(word, [](char c) {
           return absl::ascii_isalnum(c) || c == '-' || c == '_';
         });
}

absl::Status ResolveSettings(Settings& settings, const Limits& limits) {
  const std::string& word = settings.hardware_flag;
  if (word.empty()) return absl::OkStatus();
  v1::Hardware& hardware = settings.hardware.emplace();
  if (IsProfileName(word)) {
    hardware.set_name(word);
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const std::string text, ReadText(word, limits.max_request_bytes));
  const std::string problem = ParseHardware(text, hardware);
  if (problem.empty()) return absl::OkStatus();
  return UsageError(absl::StrCat(word, " is not a hardware profile: ", problem),
                    "write a Hardware of shardc/v1/hardware.proto as JSON or text proto");
}

std::string OutputName(std::string_view path, std::string_view format) {
  if (path == "-") path = "stdin";
  const std::string_view name = absl::StripSuffix(path.substr(path.rfind('/') + 1), ".gz");
  return absl::StrCat(name.substr(0, name.rfind('.')), SuffixOf(format));
}

absl::Status CheckDistinctNames(const Words& paths, std::string_view format) {
  std::map<std::string, std::string_view> owners;
  for (const std::string_view path : paths) {
    const auto [entry, is_new] = owners.emplace(OutputName(path, format), path);
    if (is_new) continue;
    return UsageError(absl::StrCat(entry->second, " and ", path, " would share ", entry->first),
                      "rename one, or compile them in separate calls");
  }
  return absl::OkStatus();
}

absl::Status NeedsHardware(std::string_view flag) {
  return UsageError(absl::StrCat(flag, " needs a hardware profile"),
                    "add --hardware h100, or another that `shardc capabilities` lists");
}

}  // namespace shardc::client
