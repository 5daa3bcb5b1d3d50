// The commands of shardc. Each turns its flags into a request, and the response into output.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "client/cli/connection.h"
#include "client/cli/console.h"
#include "client/cli/files.h"
#include "client/client.h"
#include "core/base/flags.h"

namespace shardc::client {

using Words = std::vector<std::string_view>;

// What flags can say. A command may also keep settings of its own, in its Command.
struct Settings {
  std::string format;
  std::string output;      // Empty for standard output.
  std::string output_dir;  // In place of `output`, for a file for each FILE.
  int64_t jobs = 0;        // 0 for one on each core.
  v1::Checks strictness;   // Only `strict` and `allow`.
  bool all = false;
  bool values = false;
  bool breakdown = false;
  bool device_program = false;
  bool stacks = false;
  std::string entry;
  v1::Overrides overrides;
  bool no_search = false;
  int64_t memory_limit_bytes = 0;
  bool solve = false;
  bool minimize_bytes = false;
  bool keep_special_values = false;
  std::string hardware_flag;
  std::optional<v1::Hardware> hardware;  // What `hardware_flag` stands for.
  v1::PlanReshardRequest reshard;
  v1::VerifyRequest verify;  // Only what is its own: the seed, the ranges and the dynamic size.
};

// What a command works on.
struct Job {
  // Also makes `path` the file that diagnostics name.
  absl::StatusOr<std::string> Read(std::string_view path);
  // The request that a file's bytes stand for, with the settings applied.
  absl::StatusOr<v1::CompileRequest> Parse(std::string bytes);

  const Settings& settings;
  const Connection& connection;
  const Client& client;
  const Limits& limits;
  Console& console;                        // For progress alone.
  std::string_view path;                   // FILE, as it was given.
  std::string file = "shardc";             // As diagnostics name it.
  v1::CompileRequest request;              // What FILE holds, with the settings applied.
  std::vector<std::string_view> operands;  // The words after FILE.
};

struct FileToWrite {
  std::string path;
  std::string bytes;
};

// A command prints and writes nothing itself: it may be one of many in a process.
struct Output {
  std::string text;
  std::vector<v1::Diagnostic> warnings;
  // Whether `violations` has that of --strict already.
  bool warnings_checked = false;
  // The exit code is 1, and `text` says why.
  bool check_failed = false;
  // If there are any, the exit code is 1 and no file is written.
  std::vector<v1::Violation> violations;
  std::vector<FileToWrite> other_files;
};

struct Command {
  std::string_view name;
  std::string_view summary;
  std::string_view examples;
  bool takes_file = true;
  // If set, it takes any number of FILEs and runs for each, on several threads at once.
  bool takes_many_files = false;
  // The words after FILE, as help names them. One in brackets may be left out, and a last one
  // that ends in "..." may repeat.
  std::vector<std::string_view> operands;
  std::vector<std::string_view> formats;  // The first is the default.
  std::function<std::vector<Flag>(Settings&)> flags;
  // If set, it may refuse the flags and FILEs as a whole, before anything runs.
  std::function<absl::Status(const Settings&, const Words& files)> check;
  std::function<absl::StatusOr<Output>(Job&)> run;
};

// Each is good for one command line.
std::vector<Command> Commands();
Command CompileCommand();
Command SearchCommand();
Command AuditCommand();
Command DigestCommand();
Command CompletionCommand();
Command ExplainCommand();
Command ReportCommand();
Command DiffCommand();
Command SweepCommand();
Command CalibrateCommand();

// The flags that change a plan.
std::vector<Flag> PlanFlags(Settings& settings);
Flag JobsFlag(Settings& settings);

// Whether --hardware names a built-in profile. That is decided by the spelling alone, so that a
// stray file cannot change what a command means.
bool IsProfileName(std::string_view word);
// Reads the files that flags name.
absl::Status ResolveSettings(Settings& settings, const Limits& limits);

// What the output for `path` is called in a directory: "step.plan.json" for "a/step.mlir.gz".
std::string OutputName(std::string_view path, std::string_view format);
// A usage error if two of the files would have one output name.
absl::Status CheckDistinctNames(const Words& paths, std::string_view format);

// The usage error for a flag that means nothing without times.
absl::Status NeedsHardware(std::string_view flag);

template <typename Response>
Output WarningsOf(const Response& response) {
  return {.warnings = {response.diagnostics().begin(), response.diagnostics().end()}};
}

// Flags win over what a request file says.
void ApplySettings(const Settings& settings, v1::CompileRequest& request);

}  // namespace shardc::client
