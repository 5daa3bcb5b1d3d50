// The commands of shardc. Each turns its flags into a request, and the response into output.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/client.h"
#include "client/flags.h"

namespace shardc::client {

// What the flags of all commands can say.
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
  std::string_view file;       // As diagnostics name it.
  v1::CompileRequest request;  // What the file holds, with the settings applied.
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
  std::vector<std::string_view> formats;  // The first is the default.
  std::vector<Flag> (*flags)(Settings&) = nullptr;
  absl::StatusOr<Output> (*run)(Job&) = nullptr;
};

std::vector<Command> Commands();

// Flags win over what a request file says.
void ApplySettings(const Settings& settings, v1::CompileRequest& request);

}  // namespace shardc::client
