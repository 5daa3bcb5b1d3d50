#include "server/settings.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "core/base/flags.h"
#include "core/base/status_macros.h"

namespace shardc::server {
namespace {

constexpr int64_t kMostWorkers = 4096;

constexpr std::string_view kAbout = R"(Usage: shardc-server [FLAGS]

Serves shardc.v1.ShardingCompiler over gRPC, with health checks and reflection. It prints the
address that it listens on, and logs lines of JSON to standard error. On SIGTERM or SIGINT it
finishes its calls and exits with 0. CPUs and memory are counted within its control group.

Flags:
)";

Flag OffFlag(std::string_view name, std::string help, bool& target) {
  return {name, "", std::move(help), [&target](std::string_view) {
            target = false;
            return true;
          }};
}

// `kind` is CountFlag or BytesFlag.
Flag OptionalFlag(Flag (&kind)(std::string_view, std::string, int64_t&), std::string_view name,
                  std::string help, std::optional<int64_t>& target) {
  int64_t unused = 0;
  Flag flag = kind(name, std::move(help), unused);
  flag.set = [&kind, &target](std::string_view text) {
    return kind("", "", target.emplace()).set(text);
  };
  return flag;
}

std::vector<Flag> FlagsOf(Settings& settings) {
  ServerOptions& server = settings.server;
  std::vector<Flag> flags = {
      AddressFlag("--listen", "port 0 takes a free one (default 127.0.0.1:50051)", server.address),
      AddressFlag("--health-listen", "also answer health checks here, without TLS",
                  server.health_address),
      AddressFlag("--metrics-listen", "serve Prometheus metrics at /metrics here",
                  server.metrics_address),
      OffFlag("--no-reflection", "do not describe the API to clients", server.reflection),
      OffFlag("--no-request-log", "do not log each request", server.log_requests),
      TextFlag("--tls-cert", "FILE", "serve TLS with this certificate, reloaded as it changes",
               server.tls.certificate),
      TextFlag("--tls-key", "FILE", "its private key", server.tls.key),
      TextFlag("--tls-client-ca", "FILE", "admit only clients whose certificate it signed",
               server.tls.ca),
      SecondsFlag("--keepalive", "ping a silent client after this long; 0 is never (default 60)",
                  server.keepalive),
      SecondsFlag("--max-connection-age", "then have a client reconnect; 0 is never (default 300)",
                  server.max_connection_age),
      SecondsFlag("--drain-notice", "after a signal, report NOT_SERVING but serve (default 0)",
                  settings.notice),
      SecondsFlag("--drain-grace", "then wait for running calls (default 20)", settings.grace),
      OptionalFlag(CountFlag, "--workers",
                   "requests that run at once (default one per CPU and 512MiB)", server.workers),
      OptionalFlag(CountFlag, "--max-queue", "requests that may wait (default 32 per worker)",
                   server.max_queue),
      OptionalFlag(BytesFlag, "--max-queue-bytes",
                   "their size (default 256MiB, or 1/8 of memory if less)", server.max_queue_bytes),
      OptionalFlag(BytesFlag, "--max-unread-bytes",
                   "replies not yet read (default 128MiB, or 1/16 of memory if less)",
                   server.max_unread_bytes),
      OptionalFlag(BytesFlag, "--max-memory-bytes",
                   "memory of one request (default 3/4 of memory, over the workers)",
                   server.max_memory_bytes),
      SecondsFlag("--max-seconds", "time of one request (default 300)", server.max_time),
  };
  for (const Flag& flag : LimitFlags(server.limits)) flags.push_back(flag);
  return flags;
}

absl::Status Check(const ServerOptions& server) {
  if (server.workers.has_value() && (*server.workers < 1 || *server.workers > kMostWorkers)) {
    return absl::InvalidArgumentError(absl::StrCat("--workers takes 1 to ", kMostWorkers));
  }
  if (!server.tls.empty() && (server.tls.certificate.empty() || server.tls.key.empty())) {
    return absl::InvalidArgumentError("TLS needs both --tls-cert and --tls-key");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Settings> ParseSettings(absl::Span<const std::string_view> words) {
  Settings settings;
  ASSIGN_OR_RETURN(const std::vector<std::string_view> others,
                   ParseFlags(words, FlagsOf(settings)));
  if (!others.empty()) {
    return absl::InvalidArgumentError(absl::StrCat("unexpected `", others.front(), "`"));
  }
  RETURN_IF_ERROR(Check(settings.server));
  return settings;
}

std::string Help() {
  Settings defaults;
  return absl::StrCat(kAbout, DescribeFlags(FlagsOf(defaults)));
}

}  // namespace shardc::server
