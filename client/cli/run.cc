#include "client/cli/run.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/cli/checks.h"
#include "client/cli/files.h"
#include "client/cli/parallel.h"
#include "client/cli/table.h"
#include "client/cli/text_diagnostics.h"
#include "core/api/api.h"
#include "core/base/status_macros.h"

namespace shardc::client {
namespace {

ExitCode ExitCodeOf(const absl::Status& status) {
  if (IsUsageError(status)) return kWrongUsage;
  switch (status.code()) {
    case absl::StatusCode::kOk:
      return kDone;
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kUnimplemented:
    case absl::StatusCode::kResourceExhausted:
      return kInvalidProgram;
    case absl::StatusCode::kUnavailable:
    case absl::StatusCode::kDeadlineExceeded:
    case absl::StatusCode::kCancelled:
    case absl::StatusCode::kUnauthenticated:  // These two come from a proxy, or from TLS.
    case absl::StatusCode::kPermissionDenied:
      return kUnavailable;
    default:
      return kOurBug;
  }
}

std::string FormatError(std::string_view file, const absl::Status& error) {
  if (IsUsageError(error)) return absl::StrCat("shardc: error: ", Escaped(error.message()), "\n");
  return FormatDiagnostic(file, api::DiagnosticOf(error));
}

std::vector<Flag> StrictFlags(Settings& settings) {
  return {
      {"--strict", "", "exit with 1 on any warning",
       [&settings](std::string_view) {
         settings.strictness.set_strict(true);
         return true;
       }},
      {"--allow", "CODE,...", "warnings that --strict lets pass",
       [&settings](std::string_view codes) {
         for (const std::string_view code : absl::StrSplit(codes, ',')) {
           settings.strictness.add_allow(code);
         }
         return !codes.empty();
       }},
  };
}

// How the command ended for one file.
struct Outcome {
  ExitCode code = kDone;
  bool acceptable = false;  // Whether `text` may be written to a file.
  std::string text;
  std::string warnings;  // Shown before `text`.
  std::string errors;    // Shown after it, where they are seen.
};

absl::StatusOr<Outcome> Attempt(const Command& command, Job& job) {
  const Settings& settings = job.settings;
  if (command.takes_file) {
    ASSIGN_OR_RETURN(std::string bytes, job.Read(job.path));
    ASSIGN_OR_RETURN(job.request, job.Parse(std::move(bytes)));
  }
  ASSIGN_OR_RETURN(Output output, command.run(job));
  Outcome outcome{.text = std::move(output.text), .errors = std::move(output.objections)};
  for (const v1::Diagnostic& warning : output.warnings) {
    outcome.warnings += FormatDiagnostic(job.file, warning);
  }
  if (!output.warnings_checked) outcome.errors += ObjectToWarnings(job, output.warnings);
  outcome.acceptable = outcome.errors.empty();
  if (output.check_failed || !outcome.acceptable) outcome.code = kCheckFailed;
  if (!outcome.acceptable) return outcome;
  for (const FileToWrite& file : output.other_files) {
    RETURN_IF_ERROR(WriteFile(file.path, file.bytes));
  }
  if (!settings.output_dir.empty()) {
    const std::string name = OutputName(job.path, settings.format);
    RETURN_IF_ERROR(WriteFile(absl::StrCat(settings.output_dir, "/", name), outcome.text));
    outcome.text = {};
  }
  return outcome;
}

// Takes the outcomes in order, and sends them where the flags say.
class Delivery {
 public:
  Delivery(const Invocation& invocation, Console& console)
      : settings_(invocation.settings),
        console_(console),
        // The other formats are read by programs, and follow one another with nothing between.
        has_headings_(invocation.files.size() > 1 && settings_.format == "text") {}

  void Add(std::string_view path, Outcome outcome) {
    console_.Report(outcome.warnings);
    if (has_headings_ && !outcome.text.empty()) {
      outcome.text.insert(0, absl::StrCat(is_first_ ? "" : "\n", "==> ", Escaped(path), " <==\n"));
      is_first_ = false;
    }
    if (!settings_.output.empty()) {
      held_ = held_.empty() ? std::move(outcome.text) : std::move(held_) + outcome.text;
    } else if (settings_.output_dir.empty()) {
      code_ = std::max(code_, Conclude(console_.Print(outcome.text), console_));
    }
    console_.Report(outcome.errors);
    code_ = std::max(code_, outcome.code);
    all_acceptable_ &= outcome.acceptable;
  }

  ExitCode Finish() {
    if (settings_.output.empty() || !all_acceptable_) return code_;
    return std::max(code_, Conclude(WriteFile(settings_.output, held_), console_));
  }

 private:
  const Settings& settings_;
  Console& console_;
  const bool has_headings_;
  bool is_first_ = true;
  bool all_acceptable_ = true;
  ExitCode code_ = kDone;
  std::string held_;  // For --output.
};

absl::Status Prepare(const Command& command, Invocation& invocation) {
  Settings& settings = invocation.settings;
  if (std::ranges::count(invocation.files, "-") > 1) {
    return UsageError("standard input is named twice", "give - once");
  }
  if (!settings.output.empty() && !settings.output_dir.empty()) {
    return UsageError("both --output and --output-dir are given", "choose one");
  }
  if (settings.output == "-") settings.output.clear();
  RETURN_IF_ERROR(ResolveConnection(invocation.connection));
  RETURN_IF_ERROR(ResolveSettings(settings, invocation.connection.options.limits));
  if (command.check) RETURN_IF_ERROR(command.check(settings, invocation.files));
  if (settings.output_dir.empty()) return absl::OkStatus();
  RETURN_IF_ERROR(CheckDistinctNames(invocation.files, settings.format));
  return MakeDirectory(settings.output_dir);
}

}  // namespace

std::vector<Flag> FlagsOf(const Command& command, Invocation& invocation) {
  Settings& settings = invocation.settings;
  std::vector<Flag> flags = command.flags(settings);
  const auto add = [&flags](const std::vector<Flag>& more) {
    flags.insert(flags.end(), more.begin(), more.end());
  };
  if (command.takes_file) add(StrictFlags(settings));
  flags.push_back({"--format", absl::StrJoin(command.formats, "|"),
                   absl::StrCat("what to print (default ", command.formats.front(), ")"),
                   [&](std::string_view format) {
                     settings.format = format;
                     return std::ranges::find(command.formats, format) != command.formats.end();
                   }});
  add({TextFlag("--output", "FILE", "write there, all or nothing", settings.output),
       TextFlag("-o", "FILE", "the same as --output", settings.output)});
  if (command.takes_many_files) {
    add({TextFlag("--output-dir", "DIR", "write a file there for each FILE", settings.output_dir),
         JobsFlag(settings)});
  }
  add(ConnectionFlags(invocation.connection));
  return flags;
}

ExitCode Run(const Command& command, Invocation& invocation, Console& console) {
  if (const absl::Status ready = Prepare(command, invocation); !ready.ok()) {
    return Conclude(ready, console);
  }
  Connection& connection = invocation.connection;
  if (console.is_terminal()) {
    connection.options.progress = [&](int64_t done, int64_t total) {
      console.ShowShare(done, total);
    };
  }
  const std::unique_ptr<Client> client = NewClient(connection);

  if (invocation.files.empty()) invocation.files.emplace_back();
  const int64_t count = std::ssize(invocation.files);
  std::vector<Outcome> outcomes(count);
  std::atomic<int64_t> done = 0;
  const auto show_count = [&] {
    if (count > 1) console.ShowCount(done, count);
  };
  const auto work = [&](int64_t i) {
    show_count();
    Job job{.settings = invocation.settings,
            .client = *client,
            .limits = connection.options.limits,
            .console = console,
            .path = invocation.files[i],
            .operands = invocation.operands};
    absl::StatusOr<Outcome> outcome = Attempt(command, job);
    outcomes[i] = outcome.ok() ? *std::move(outcome)
                               : Outcome{.code = ExitCodeOf(outcome.status()),
                                         .errors = FormatError(job.file, outcome.status())};
    ++done;
  };
  Delivery delivery(invocation, console);
  ParallelFor(count, invocation.settings.jobs, work, [&](int64_t i) {
    delivery.Add(invocation.files[i], std::move(outcomes[i]));
    show_count();
  });
  return delivery.Finish();
}

ExitCode Conclude(const absl::Status& status, Console& console) {
  if (!status.ok()) console.Report(FormatError("shardc", status));
  return ExitCodeOf(status);
}

}  // namespace shardc::client
