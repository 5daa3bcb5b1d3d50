// How a command ended for one file, and the forms in which scripts and CI systems read that.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "shardc/v1/diff.pb.h"
#include "shardc/v1/plan.pb.h"

namespace shardc::client {

// Of two codes, the greater is the graver.
enum ExitCode : uint8_t {
  kDone = 0,
  kCheckFailed = 1,
  kWrongUsage = 2,
  kInvalidProgram = 3,
  kUnavailable = 4,
  kOurBug = 70,
};

struct Outcome {
  // Whether `text` may be written to a file.
  bool acceptable() const { return !error.has_value() && violations.empty(); }

  std::string_view path;  // FILE, as it was given. Empty if the command takes none.
  std::string file;       // As diagnostics name it. It may be another, such as a baseline.
  ExitCode code = kDone;
  std::string text;
  std::vector<v1::Diagnostic> warnings;
  std::vector<v1::Violation> violations;
  bool text_has_violations = false;     // As JSON, as a plan does.
  std::optional<v1::Diagnostic> error;  // With it, there is no text.
};

// The error or the violations, for a terminal. `all` is --all.
std::string FailureText(const Outcome& outcome, bool all);

// One JSON object, also for an error. `text` must be an object or empty.
std::string OutcomeJson(Outcome&& outcome, bool with_file);

// A section for a pull request. `text` must be Markdown or empty.
std::string OutcomeMarkdown(const Outcome& outcome);

// A workflow command of GitHub Actions for each warning, violation and error.
std::string GitHubAnnotations(const Outcome& outcome, bool all);

// A JUnit XML document with a test case for each, whose output is its `text`.
std::string JUnit(std::string_view command, absl::Span<const Outcome> outcomes, bool all);

}  // namespace shardc::client
