#include "client/cli/run.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/cli/files.h"
#include "client/cli/table.h"
#include "client/cli/text_diagnostics.h"
#include "core/api/api.h"
#include "core/api/checks.h"
#include "core/base/status_macros.h"
#include "core/threads/parallel.h"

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

Outcome Failure(std::string_view path, std::string file, const absl::Status& status) {
  v1::Diagnostic error = api::DiagnosticOf(status);
  if (IsUsageError(status)) {
    error.set_code("WRONG_USAGE");
    error.set_cause(Escaped(status.message()));
  }
  return {.path = path, .file = std::move(file), .code = ExitCodeOf(status), .error = error};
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

// These say how the command ended, so they are written to their files however it did.
bool IsVerdictFormat(const Command& command, std::string_view format) {
  return command.takes_many_files &&
         (format == "markdown" || format == "junit" || format == "github");
}

std::string OutputPath(const Settings& settings, std::string_view path) {
  if (settings.output_dir.empty()) return settings.output;
  return absl::StrCat(settings.output_dir, "/", OutputName(path, settings.format));
}

absl::StatusOr<Outcome> Attempt(const Command& command, Job& job) {
  if (command.takes_file) {
    ASSIGN_OR_RETURN(std::string bytes, job.Read(job.path));
    ASSIGN_OR_RETURN(job.request, job.Parse(std::move(bytes)));
  }
  ASSIGN_OR_RETURN(Output output, command.run(job));
  Outcome outcome{.path = job.path,
                  .file = job.file,
                  .text = std::move(output.text),
                  .warnings = std::move(output.warnings),
                  .violations = std::move(output.violations),
                  .text_has_violations = output.warnings_checked};
  if (!output.warnings_checked) {
    std::optional<v1::Violation> strict =
        api::CheckWarnings(job.settings.strictness, outcome.warnings);
    if (strict.has_value()) outcome.violations.push_back(*std::move(strict));
  }
  if (output.check_failed || !outcome.acceptable()) outcome.code = kCheckFailed;
  if (!outcome.acceptable()) return outcome;
  for (const FileToWrite& file : output.other_files) {
    RETURN_IF_ERROR(WriteFile(file.path, file.bytes));
  }
  return outcome;
}

// Takes the outcomes in order, and sends them where the flags say.
class Delivery {
 public:
  Delivery(const Command& command, const Invocation& invocation, Console& console)
      : command_(command),
        settings_(invocation.settings),
        console_(console),
        is_verdict_(IsVerdictFormat(command, settings_.format)),
        names_files_(invocation.files.size() > 1 && settings_.output_dir.empty()) {}

  void Add(Outcome outcome) {
    for (const v1::Diagnostic& warning : outcome.warnings) {
      console_.Report(FormatDiagnostic(outcome.file, warning));
    }
    const std::string failure = FailureText(outcome, settings_.all);
    const bool is_written = outcome.acceptable() || is_verdict_;
    all_written_ &= is_written;
    code_ = std::max(code_, outcome.code);
    if (!settings_.output_dir.empty()) {
      if (is_written) Note(WriteFile(OutputPath(settings_, outcome.path), Render(outcome)));
    } else if (settings_.format == "junit") {
      cases_.push_back(std::move(outcome));
    } else {
      Emit(Render(outcome));
    }
    console_.Report(failure);  // After the text, where it is seen.
  }

  ExitCode Finish() {
    if (!cases_.empty()) Emit(JUnit(command_.name, cases_, settings_.all));
    if (!settings_.output.empty() && all_written_) Note(WriteFile(settings_.output, held_));
    return code_;
  }

 private:
  // It may take the outcome's text.
  std::string Render(Outcome& outcome) {
    const std::string& format = settings_.format;
    if (is_verdict_) {
      return format == "markdown" ? OutcomeMarkdown(outcome)
             : format == "github" ? GitHubAnnotations(outcome, settings_.all)
                                  : JUnit(command_.name, {&outcome, 1}, settings_.all);
    }
    // Where JSON is the default, it is not the form of a reply: `convert` prints a request.
    if (format == "json" && command_.formats.front() != "json") {
      return OutcomeJson(std::move(outcome), names_files_);
    }
    if (format != "text" || !names_files_ || outcome.text.empty()) return std::move(outcome.text);
    return absl::StrCat(std::exchange(is_first_, false) ? "" : "\n", "==> ", Escaped(outcome.path),
                        " <==\n", outcome.text);
  }

  void Emit(std::string text) {
    if (settings_.output.empty()) return Note(console_.Print(text));
    held_ = held_.empty() ? std::move(text) : std::move(held_) + text;
  }

  void Note(const absl::Status& status) { code_ = std::max(code_, Conclude(status, console_)); }

  const Command& command_;
  const Settings& settings_;
  Console& console_;
  const bool is_verdict_;
  const bool names_files_;
  bool is_first_ = true;
  bool all_written_ = true;
  ExitCode code_ = kDone;
  std::string held_;            // For --output.
  std::vector<Outcome> cases_;  // Of the one JUnit document.
};

absl::Status CheckInputsSurvive(const Command& command, const Invocation& invocation) {
  const Settings& settings = invocation.settings;
  const TlsPaths& tls = invocation.connection.options.remote.tls_paths;
  Words inputs = {tls.ca, tls.certificate, tls.key};
  inputs.insert(inputs.end(), invocation.files.begin(), invocation.files.end());
  inputs.insert(inputs.end(), invocation.flag_files.begin(), invocation.flag_files.end());
  // Operands are files where there is no FILE.
  if (!command.takes_file)
    inputs.insert(inputs.end(), invocation.operands.begin(), invocation.operands.end());
  // A profile that is fitted further may replace itself.
  if (settings.format != "profile" && !IsProfileName(settings.hardware_flag))
    inputs.push_back(settings.hardware_flag);
  std::vector<std::string> outputs = {settings.output};
  if (!settings.output_dir.empty()) {
    for (const std::string_view file : invocation.files)
      outputs.push_back(OutputPath(settings, file));
  }
  return CheckNotOverwritten(inputs, outputs);
}

absl::Status Prepare(const Command& command, Invocation& invocation) {
  Settings& settings = invocation.settings;
  if (std::ranges::count(invocation.files, "-") > 1) {
    return UsageError("standard input is named twice", "give - once");
  }
  if (!settings.output.empty() && !settings.output_dir.empty()) {
    return UsageError("both --output and --output-dir are given", "choose one");
  }
  if (settings.output == "-") settings.output.clear();
  RETURN_IF_ERROR(CheckInputsSurvive(command, invocation));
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
  const int64_t jobs = invocation.settings.jobs;
  SetTrialAllowance(jobs > 0 ? TrialAllowance{jobs, std::numeric_limits<int64_t>::max()}
                             : TrialAllowance{UsableCores()});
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
            .connection = connection,
            .client = *client,
            .limits = connection.options.limits,
            .console = console,
            .path = invocation.files[i],
            .operands = invocation.operands};
    absl::StatusOr<Outcome> outcome = Attempt(command, job);
    outcomes[i] =
        outcome.ok() ? *std::move(outcome) : Failure(job.path, job.file, outcome.status());
    ++done;
  };
  Delivery delivery(command, invocation, console);
  ParallelFor(count, jobs, work, [&](int64_t i) {
    delivery.Add(std::move(outcomes[i]));
    show_count();
  });
  return delivery.Finish();
}

ExitCode Conclude(const absl::Status& status, Console& console) {
  if (!status.ok()) console.Report(FailureText(Failure("", "shardc", status), /*all=*/false));
  return ExitCodeOf(status);
}

}  // namespace shardc::client
