// shardc-server: serves until SIGTERM or SIGINT, then drains.
#include <csignal>
#include <cstdio>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "client/flags.h"
#include "server/server.h"

namespace shardc::server {
namespace {

constexpr int kCannotListen = 1;
constexpr int kWrongUsage = 2;

constexpr std::string_view kHelp = R"(Usage: shardc-server [FLAGS]

Serves shardc.v1.ShardingCompiler over gRPC, with health checks and reflection. It prints the
address that it listens on. On SIGTERM or SIGINT it finishes its calls and exits with 0.

Flags:
)";

struct Settings {
  ServerOptions server;
  bool no_reflection = false;
  absl::Duration notice = absl::ZeroDuration();
  absl::Duration grace = absl::Seconds(20);
};

std::vector<client::Flag> FlagsOf(Settings& settings) {
  std::vector<client::Flag> flags = {
      client::AddressFlag("--listen", "port 0 takes a free one (default 127.0.0.1:50051)",
                          settings.server.address),
      client::SwitchFlag("--no-reflection", "do not describe the API to clients",
                         settings.no_reflection),
      client::SecondsFlag("--drain-notice",
                          "after a signal, report NOT_SERVING but serve (default 0)",
                          settings.notice),
      client::SecondsFlag("--drain-grace", "then wait for running calls (default 20)",
                          settings.grace),
      client::SecondsFlag("--max-seconds", "time of one request (default 300)",
                          settings.server.max_time),
  };
  for (const client::Flag& flag : client::LimitFlags(settings.server.limits)) flags.push_back(flag);
  return flags;
}

int Fail(int exit_code, std::string_view message) {
  absl::FPrintF(stderr, "shardc-server: error: %s\n", message);
  return exit_code;
}

int Serve(const Settings& settings) {
  // Threads inherit the mask, so the signals reach only the sigwait() below.
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  const absl::StatusOr<std::unique_ptr<Server>> server = Server::Start(settings.server);
  if (!server.ok()) return Fail(kCannotListen, server.status().message());
  absl::PrintF("shardc-server listening on %s\n", (*server)->address());
  std::fflush(stdout);

  int signal = 0;
  sigwait(&signals, &signal);
  (*server)->Drain(settings.notice, settings.grace);
  return 0;
}

int Main(const std::vector<std::string_view>& words) {
  Settings settings;
  const std::vector<client::Flag> flags = FlagsOf(settings);
  if (client::AsksForHelp(words)) {
    absl::PrintF("%s%s", kHelp, client::DescribeFlags(flags));
    return 0;
  }
  const absl::StatusOr<std::vector<std::string_view>> others = client::ParseFlags(words, flags);
  if (!others.ok() || !others->empty()) {
    return Fail(kWrongUsage,
                absl::StrCat(others.ok() ? absl::StrCat("unexpected `", others->front(), "`")
                                         : others.status().message(),
                             "; see shardc-server --help"));
  }
  settings.server.reflection = !settings.no_reflection;
  return Serve(settings);
}

}  // namespace
}  // namespace shardc::server

int main(int argc, char** argv) { return shardc::server::Main({argv + 1, argv + argc}); }
