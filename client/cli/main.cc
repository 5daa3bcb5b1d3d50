// shardc: the command line. Results go to standard output, and all else to standard error.
#include <algorithm>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/types/span.h"
#include "client/cli/commands.h"
#include "client/cli/console.h"
#include "client/cli/files.h"
#include "client/cli/run.h"
#include "client/worker/worker.h"
#include "core/api/api.h"
#include "core/base/flags.h"
#include "core/base/heap.h"
#include "core/base/status_macros.h"

namespace shardc::client {
namespace {

constexpr std::string_view kAboutFiles = R"(
FILE holds StableHLO as JAX prints it, MLIR's mesh or shard dialect, or a request as JSON, text
proto or binary proto. It may be gzipped, or - for standard input. For `audit` it holds HLO that XLA
has compiled, as compiled.as_text() gives it, which `report` and `diff` take too.
)";

constexpr std::string_view kAboutExitCodes = R"(
Exit codes: 0 done; 1 a check failed; 2 wrong usage; 3 the program or mesh is invalid, unsupported
or past a limit; 4 the server is unavailable or the time ran out; 70 a fault in shardc.
)";

constexpr int64_t kLongestFlagFile = int64_t{64} << 20;

std::string Overview() {
  std::string text =
      "Usage: shardc COMMAND [FILE] [FLAGS]\n\n"
      "Finds how a tensor program runs on a mesh of devices.\n\nCommands:\n";
  for (const Command& command : Commands()) {
    absl::StrAppendFormat(&text, "  %-14s%s\n", command.name, command.summary);
  }
  return absl::StrCat(text,
                      "\n`shardc COMMAND --help` lists a command's flags. @PATH stands for the "
                      "lines of that file.\n",
                      kAboutFiles, kAboutExitCodes);
}

std::string Help(const Command& command, absl::Span<const Flag> flags) {
  std::string usage = absl::StrCat("Usage: shardc ", command.name);
  if (command.takes_file) usage += command.takes_many_files ? " FILE..." : " FILE";
  for (const std::string_view operand : command.operands) absl::StrAppend(&usage, " ", operand);
  return absl::StrCat(usage, " [FLAGS]\n\n", command.summary, ".\n",
                      command.takes_file ? kAboutFiles : "", "\nFlags:\n", DescribeFlags(flags),
                      "\nExamples:\n", command.examples, kAboutExitCodes);
}

// Sorts the words that are not flags into files and operands.
absl::Status TakeOperands(const Command& command, const Words& words, Invocation& invocation) {
  Words wanted = command.operands;
  if (command.takes_file) wanted.insert(wanted.begin(), "FILE");
  if (words.size() < wanted.size() && !wanted[words.size()].starts_with('[')) {
    return absl::InvalidArgumentError(absl::StrCat("no ", wanted[words.size()], " is given"));
  }
  const bool open_ended = !wanted.empty() && wanted.back().ends_with("...");
  if (words.size() > wanted.size() && !command.takes_many_files && !open_ended) {
    return absl::InvalidArgumentError(absl::StrCat("unexpected `", words[wanted.size()], "`"));
  }
  const auto first_operand =
      command.takes_many_files ? words.end() : words.begin() + (command.takes_file ? 1 : 0);
  invocation.files = {words.begin(), first_operand};
  invocation.operands = {first_operand, words.end()};
  return absl::OkStatus();
}

ExitCode ParseAndRun(const Command& command, absl::Span<const std::string_view> words,
                     const std::vector<std::string>& flag_files, Console& console) {
  Invocation invocation{.settings = {.format = std::string(command.formats.front())},
                        .flag_files = flag_files};
  const std::vector<Flag> flags = FlagsOf(command, invocation);
  if (AsksForHelp(words)) return Conclude(console.Print(Help(command, flags)), console);
  const absl::StatusOr<Words> others = ParseFlags(words, flags);
  const absl::Status parsed =
      others.ok() ? TakeOperands(command, *others, invocation) : others.status();
  if (parsed.ok()) return Run(command, invocation, console);
  const std::string fix = absl::StrCat("see shardc ", command.name, " --help");
  return Conclude(UsageError(parsed.message(), fix), console);
}

// Replaces each @PATH before "--" with the lines of that file. As with C compilers, a word that
// names no file stays as it is, since a name in a program may start with @ too.
absl::StatusOr<std::vector<std::string>> ExpandFlagFiles(const std::vector<std::string>& words,
                                                         std::vector<std::string>& paths) {
  std::vector<std::string> expanded;
  bool literal = false;
  for (const std::string& word : words) {
    literal |= word == "--";
    if (literal || !word.starts_with('@') || !Exists(word.substr(1))) {
      expanded.push_back(word);
      continue;
    }
    paths.push_back(word.substr(1));
    ASSIGN_OR_RETURN(const std::string text, ReadText(paths.back(), kLongestFlagFile));
    for (const std::string_view line : absl::StrSplit(text, '\n')) {
      if (line != "" && line != "\r") expanded.emplace_back(absl::StripSuffix(line, "\r"));
    }
  }
  return expanded;
}

ExitCode RunCommandLine(const std::vector<std::string>& arguments, Console& console) {
  std::vector<std::string> flag_files;
  const absl::StatusOr<std::vector<std::string>> expanded = ExpandFlagFiles(arguments, flag_files);
  if (!expanded.ok()) return Conclude(expanded.status(), console);
  const Words words(expanded->begin(), expanded->end());
  if (words.empty()) {
    console.Report(Overview());
    return kWrongUsage;
  }
  const std::string_view name = words.front();
  if (name == "--version") {
    return Conclude(console.Print(absl::StrCat("shardc ", api::kVersion, "\n")), console);
  }
  const bool help = name == "help" || AsksForHelp({name});
  for (const Command& command : Commands()) {
    if (command.name == name) {
      return ParseAndRun(command, absl::MakeSpan(words).subspan(1), flag_files, console);
    }
    if (help && words.size() > 1 && command.name == words[1]) {
      return ParseAndRun(command, {"--help"}, flag_files, console);
    }
  }
  if (help) return Conclude(console.Print(Overview()), console);
  return Conclude(UsageError(absl::StrCat("unknown command `", name, "`"), "see shardc --help"),
                  console);
}

// Each request's command line is `start`, then its own arguments.
absl::Status ServeBazel(const std::vector<std::string>& start) {
  const absl::Status served =
      worker::Serve([&](const std::vector<std::string>& arguments, std::string& output) {
        std::vector<std::string> words = start;
        words.insert(words.end(), arguments.begin(), arguments.end());
        Console console(output);
        return int{RunCommandLine(words, console)};
      });
  return served.ok() ? served : UsageError(served.message(), "leave --persistent_worker to Bazel");
}

ExitCode Main(std::vector<std::string> arguments) {
  // A write past `ulimit -f` then fails, and its temporary file is removed.
  std::signal(SIGXFSZ, SIG_IGN);
  Console console;
  const auto end = std::ranges::find(arguments, "--");
  const auto worker_flag = std::find(arguments.begin(), end, "--persistent_worker");
  if (worker_flag == end) {
    UseHugePages();
    return RunCommandLine(arguments, console);
  }
  arguments.erase(worker_flag);
  return Conclude(ServeBazel(arguments), console);
}

}  // namespace
}  // namespace shardc::client

int main(int argc, char** argv) { return shardc::client::Main({argv + 1, argv + argc}); }
