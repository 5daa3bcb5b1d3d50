// The commands of shardc. Each turns its flags into a request, and the response into output.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/client.h"
#include "client/flags.h"

namespace shardc::client {

// What flags can say. A command may also keep settings of its own, in its Command.
struct Settings {
  std::string format;
  bool all = false;
  bool values = false;
  v1::Overrides overrides;
  bool no_search = false;
  int64_t memory_limit_bytes = 0;
  v1::PlanReshardRequest reshard;
  v1::VerifyRequest verify;  // Only what is its own: the seed, the ranges and the dynamic size.
};

// What a command works on.
struct Job {
  const Settings& settings;
  const Client& client;
  std::string_view file;                   // As diagnostics name it.
  v1::CompileRequest request;              // What the file holds, with the settings applied.
  std::vector<std::string_view> operands;  // The words after FILE.
};

struct Output {
  std::string text;
  std::vector<v1::Diagnostic> warnings;
  bool check_failed = false;
};

struct Command {
  std::string_view name;
  std::string_view summary;
  std::string_view examples;
  bool takes_file = true;
  // The words after FILE, as help names them. One in brackets may be left out.
  std::vector<std::string_view> operands;
  std::vector<std::string_view> formats;  // The first is the default.
  std::function<std::vector<Flag>(Settings&)> flags;
  std::function<absl::StatusOr<Output>(Job&)> run;
};

// Each is good for one command line.
std::vector<Command> Commands();
Command ExplainCommand();
Command ReportCommand();
Command DiffCommand();
Command SweepCommand();

// The flags that change a plan.
std::vector<Flag> PlanFlags(Settings& settings);

template <typename Response>
Output WarningsOf(const Response& response) {
  return {.warnings = {response.diagnostics().begin(), response.diagnostics().end()}};
}

// Flags win over what a request file says.
void ApplySettings(const Settings& settings, v1::CompileRequest& request);

}  // namespace shardc::client
