// shardc-server: serves until SIGTERM or SIGINT, then drains.
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <ctime>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/base/log_severity.h"
#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/log/log_entry.h"
#include "absl/log/log_sink.h"
#include "absl/log/log_sink_registry.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_format.h"
#include "core/base/flags.h"
#include "server/log.h"
#include "server/memory.h"
#include "server/server.h"
#include "server/settings.h"

namespace shardc::server {
namespace {

constexpr int kCannotServe = 1;
constexpr int kWrongUsage = 2;

// gRPC and protobuf would write plain text to standard error, on whichever thread they are, and
// wait if it is full. While this lives, what they say goes to the log.
class LibraryMessages final : public absl::LogSink {
 public:
  explicit LibraryMessages(Log& log) : log_(log) {
    absl::InitializeLog();
    absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
    absl::AddLogSink(this);
  }
  ~LibraryMessages() override { absl::RemoveLogSink(this); }

  void Send(const absl::LogEntry& entry) override {
    log_.Write(LogLine("library").Text("message", entry.text_message()));
  }

 private:
  Log& log_;
};

int Fail(int exit_code, std::string_view message, std::string_view suffix = "") {
  absl::FPrintF(stderr, "shardc-server: error: %s%s\n", message, suffix);
  return exit_code;
}

// Threads inherit the mask, so these then reach only the thread that waits for them.
sigset_t BlockStopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

void PrintAddresses(const Server& server) {
  const auto print = [](std::string_view what, std::string_view address) {
    if (!address.empty()) absl::PrintF("shardc-server %s on %s\n", what, address);
  };
  print("listening", server.address());
  print("health", server.health_address());
  print("metrics", server.metrics_address());
  std::fflush(stdout);
}

int Serve(const Settings& settings) {
  const sigset_t stop = BlockStopSignals();
  std::signal(SIGPIPE, SIG_IGN);
  TuneAllocator();
  Log log(STDERR_FILENO);
  LibraryMessages library_messages(log);

  const absl::StatusOr<std::unique_ptr<Server>> server = Server::Start(settings.server, &log);
  if (!server.ok()) return Fail(kCannotServe, server.status().message());
  PrintAddresses(**server);

  constexpr timespec kSecond = {.tv_sec = 1};
  while (sigtimedwait(&stop, nullptr, &kSecond) < 0) {
    if (!(*server)->can_work()) {
      log.Write(LogLine("fork_server_lost"));
      return kCannotServe;
    }
    ReturnFreeMemory();
  }
  (*server)->Drain(settings.notice, settings.grace);
  return 0;
}

int Main(const std::vector<std::string_view>& words) {
  if (AsksForHelp(words)) {
    absl::PrintF("%s", Help());
    return 0;
  }
  const absl::StatusOr<Settings> settings = ParseSettings(words);
  if (settings.ok()) return Serve(*settings);
  return Fail(kWrongUsage, settings.status().message(), "; see shardc-server --help");
}

}  // namespace
}  // namespace shardc::server

int main(int argc, char** argv) { return shardc::server::Main({argv + 1, argv + argc}); }
