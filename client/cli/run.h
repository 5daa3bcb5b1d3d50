// Runs a command whose flags have been read, and delivers what it makes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "client/cli/commands.h"
#include "client/cli/connection.h"
#include "client/cli/console.h"
#include "client/cli/outcome.h"
#include "core/base/flags.h"

namespace shardc::client {

// What a command line says.
struct Invocation {
  Settings settings;
  Connection connection;
  std::vector<std::string_view> files;
  std::vector<std::string_view> operands;
  std::vector<std::string> flag_files;  // Each PATH of an @PATH.
};

// The command's own flags, then those that all commands share.
std::vector<Flag> FlagsOf(const Command& command, Invocation& invocation);

// With several files, each is reported in its turn, and the gravest exit code is returned.
ExitCode Run(const Command& command, Invocation& invocation, Console& console);

// Reports an error that belongs to no file. OK is kDone.
ExitCode Conclude(const absl::Status& status, Console& console);

}  // namespace shardc::client
