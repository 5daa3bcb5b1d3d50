// shardc: the command line. Results go to standard output, and all else to standard error.
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "absl/types/span.h"
#include "client/cli/commands.h"
#include "client/cli/table.h"
#include "client/cli/text_output.h"
#include "client/client.h"
#include "client/flags.h"
#include "core/api/api.h"

namespace shardc::client {
namespace {

enum ExitCode : uint8_t {
  kDone = 0,
  kCheckFailed = 1,
  kWrongUsage = 2,
  kInvalidProgram = 3,
  kUnavailable = 4,
  kOurBug = 70,
};

constexpr std::string_view kAboutFiles = R"(
FILE holds StableHLO as JAX prints it, MLIR's mesh or shard dialect, or a request as JSON, text
proto or binary proto. It may be gzipped, or - for standard input.
)";

constexpr std::string_view kAboutExitCodes = R"(
Exit codes: 0 done; 1 a check failed; 2 wrong usage; 3 the program or mesh is invalid, unsupported
or past a limit; 4 the server is unavailable or the time ran out; 70 a fault in shardc.
)";

// What all commands share.
struct Connection {
  std::string server;
  ClientOptions options;
};

std::string Overview() {
  std::string text =
      "Usage: shardc COMMAND [FILE] [FLAGS]\n\n"
      "Finds how a tensor program runs on a mesh of devices.\n\nCommands:\n";
  for (const Command& command : Commands()) {
    absl::StrAppendFormat(&text, "  %-14s%s\n", command.name, command.summary);
  }
  return absl::StrCat(text, "\n`shardc COMMAND --help` lists a command's flags.\n", kAboutFiles,
                      kAboutExitCodes);
}

std::string Help(const Command& command, absl::Span<const Flag> flags) {
  return absl::StrCat("Usage: shardc ", command.name, command.takes_file ? " FILE" : "",
                      " [FLAGS]\n\n", command.summary, ".\n", command.takes_file ? kAboutFiles : "",
                      "\nFlags:\n", DescribeFlags(flags), "\nExamples:\n", command.examples,
                      kAboutExitCodes);
}

std::vector<Flag> FlagsOf(const Command& command, Settings& settings, Connection& connection) {
  std::vector<Flag> flags = command.flags(settings);
  flags.push_back({"--format", absl::StrJoin(command.formats, "|"),
                   absl::StrCat("what to print (default ", command.formats.front(), ")"),
                   [&](std::string_view format) {
                     settings.format = format;
                     return std::ranges::find(command.formats, format) != command.formats.end();
                   }});
  flags.push_back(AddressFlag("--server", "ask a shardc-server, whose own limits then apply",
                              connection.server));
  flags.push_back(SecondsFlag("--timeout", "give up after this long", connection.options.timeout));
  for (const Flag& flag : LimitFlags(connection.options.limits)) flags.push_back(flag);
  return flags;
}

ExitCode WrongUsage(std::string_view cause, std::string_view fix) {
  absl::FPrintF(stderr, "shardc: error: %s; %s\n", Escaped(cause), fix);
  return kWrongUsage;
}

ExitCode Print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) {
    return kDone;
  }
  return WrongUsage(absl::StrCat("cannot write the output: ", std::strerror(errno)),
                    "check where it goes");
}

ExitCode Fail(std::string_view file, const absl::Status& error) {
  absl::FPrintF(stderr, "%s", FormatDiagnostic(file, api::DiagnosticOf(error)));
  switch (error.code()) {
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kUnimplemented:
    case absl::StatusCode::kResourceExhausted:
      return kInvalidProgram;
    case absl::StatusCode::kUnavailable:
    case absl::StatusCode::kDeadlineExceeded:
    case absl::StatusCode::kCancelled:
      return kUnavailable;
    default:
      return kOurBug;
  }
}

// Stops a little past `limit`, which is enough for the request to be refused.
absl::StatusOr<std::string> ReadFile(const std::string& path, int64_t limit) {
  const bool piped = path == "-";
  const std::unique_ptr<FILE, int (*)(FILE*)> opened(
      piped ? nullptr : std::fopen(path.c_str(), "rb"), std::fclose);
  FILE* const file = piped ? stdin : opened.get();
  if (file == nullptr) return absl::NotFoundError(std::strerror(errno));
  std::string bytes;
  if (struct stat facts{}; fstat(fileno(file), &facts) == 0) {
    bytes.reserve(std::min<int64_t>(facts.st_size, limit));
  }
  std::array<char, size_t{1} << 16> chunk{};
  while (std::ssize(bytes) <= limit && std::feof(file) == 0) {
    bytes.append(chunk.data(), std::fread(chunk.data(), 1, chunk.size(), file));
    if (std::ferror(file) != 0) return absl::NotFoundError(std::strerror(errno));
  }
  return bytes;
}

// A line on a terminal that says how far a long run has come, and is gone when the run ends.
class ProgressLine {
 public:
  void Show(int64_t done, int64_t total) {
    if (absl::Now() < next_ || total <= 0) return;
    next_ = absl::Now() + absl::Milliseconds(200);
    shown_ = true;
    absl::FPrintF(stderr, "\r%3.0f%% done",
                  100 * static_cast<double>(done) / static_cast<double>(total));
  }
  void Erase() const {
    if (shown_) absl::FPrintF(stderr, "\r\033[K");
  }

 private:
  absl::Time next_ = absl::Now() + absl::Seconds(1);
  bool shown_ = false;
};

// `path` is empty if the command takes no file.
ExitCode Run(const Command& command, const Settings& settings, Connection connection,
             const std::string& path, std::vector<std::string_view> operands) {
  std::string file = path == "-" ? "<stdin>" : path;
  v1::CompileRequest request;
  if (command.takes_file) {
    const Limits& limits = connection.options.limits;
    absl::StatusOr<std::string> bytes = ReadFile(path, limits.max_request_bytes);
    if (!bytes.ok()) {
      return WrongUsage(absl::StrCat("cannot read ", file, ": ", bytes.status().message()),
                        "give the path of a program, or - for standard input");
    }
    absl::StatusOr<v1::CompileRequest> read = api::ReadRequestFile(*std::move(bytes), limits);
    if (!read.ok()) return Fail(file, read.status());
    request = *std::move(read);
    ApplySettings(settings, request);
    // Lines then count within that string, not within the file.
    if (!request.program().text().empty()) file += "(program.text)";
  } else {
    file = "shardc";
  }

  ProgressLine progress;
  if (isatty(STDERR_FILENO) != 0) {
    connection.options.progress = [&](int64_t done, int64_t total) { progress.Show(done, total); };
  }
  const std::unique_ptr<Client> client =
      connection.server.empty() ? Client::InProcess(connection.options)
                                : Client::Connect(connection.server, connection.options);
  Job job{settings, *client, file, std::move(request), std::move(operands)};
  const absl::StatusOr<Output> output = command.run(job);
  progress.Erase();
  if (!output.ok()) return Fail(file, output.status());
  for (const v1::Diagnostic& warning : output->warnings) {
    absl::FPrintF(stderr, "%s", FormatDiagnostic(file, warning));
  }
  const ExitCode printed = Print(output->text);
  return output->check_failed ? kCheckFailed : printed;
}

ExitCode ParseAndRun(const Command& command, absl::Span<const std::string_view> words) {
  Settings settings{.format = std::string(command.formats.front())};
  Connection connection;
  const std::vector<Flag> flags = FlagsOf(command, settings, connection);
  if (AsksForHelp(words)) return Print(Help(command, flags));
  const std::string fix = absl::StrCat("see shardc ", command.name, " --help");
  const absl::StatusOr<std::vector<std::string_view>> files = ParseFlags(words, flags);
  if (!files.ok()) return WrongUsage(files.status().message(), fix);
  std::vector<std::string_view> wanted = command.operands;
  if (command.takes_file) wanted.insert(wanted.begin(), "FILE");
  if (files->size() < wanted.size() && !wanted[files->size()].starts_with('[')) {
    return WrongUsage(absl::StrCat("no ", wanted[files->size()], " is given"), fix);
  }
  if (files->size() > wanted.size()) {
    return WrongUsage(absl::StrCat("unexpected `", (*files)[wanted.size()], "`"), fix);
  }
  return Run(command, settings, connection, command.takes_file ? std::string(files->front()) : "",
             {files->begin() + (command.takes_file ? 1 : 0), files->end()});
}

ExitCode Main(const std::vector<std::string_view>& words) {
  if (words.empty()) {
    absl::FPrintF(stderr, "%s", Overview());
    return kWrongUsage;
  }
  const std::string_view name = words.front();
  if (name == "--version") return Print(absl::StrCat("shardc ", api::kVersion, "\n"));
  const bool help = name == "help" || AsksForHelp({name});
  for (const Command& command : Commands()) {
    if (command.name == name) return ParseAndRun(command, absl::MakeSpan(words).subspan(1));
    if (help && words.size() > 1 && command.name == words[1])
      return ParseAndRun(command, {"--help"});
  }
  if (help) return Print(Overview());
  return WrongUsage(absl::StrCat("unknown command `", name, "`"), "see shardc --help");
}

}  // namespace
}  // namespace shardc::client

int main(int argc, char** argv) { return shardc::client::Main({argv + 1, argv + argc}); }
