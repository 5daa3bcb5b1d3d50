#include "server/server.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <future>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "core/base/arithmetic.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "grpcpp/grpcpp.h"
#include "grpcpp/resource_quota.h"
#include "server/credentials.h"
#include "server/health.h"
#include "server/machine.h"
#include "server/metrics.h"
#include "server/reflection.h"
#include "server/service.h"

namespace shardc::server {
namespace {

// What connections, health checks and reflection may take beside the requests.
constexpr int64_t kSpareBytes = 64 << 20;
constexpr int kSpareStreams = 128;

ServiceLimits LimitsOf(const ServerOptions& options) {
  const Machine machine = ThisMachine();
  const int64_t workers = options.workers.value_or(DefaultWorkers(machine));
  ServiceLimits limits{
      .compiler = options.limits,
      .capacity = {.workers = workers,
                   .max_queue = options.max_queue.value_or(DefaultQueue(workers)),
                   .max_queue_bytes = options.max_queue_bytes.value_or(DefaultQueueBytes(machine))},
      .max_memory_bytes = options.max_memory_bytes.value_or(DefaultRequestMemory(machine, workers)),
      .max_unread_bytes = options.max_unread_bytes.value_or(DefaultUnreadBytes(machine)),
      .max_time = options.max_time};
  // A verification that cannot fit is then refused at once, with its estimate.
  limits.compiler.max_verify_bytes =
      std::min(limits.compiler.max_verify_bytes, limits.max_memory_bytes);
  return limits;
}

// To gRPC the largest int means no limit.
int Saturated(int64_t value) {
  return static_cast<int>(std::min<int64_t>(value, std::numeric_limits<int>::max()));
}

int MillisecondsOrNever(absl::Duration time) {
  if (time == absl::ZeroDuration()) time = absl::InfiniteDuration();
  return Saturated(absl::ToInt64Milliseconds(absl::Ceil(time, absl::Milliseconds(1))));
}

// gRPC checks a message's size only when it has all of it, so its own limit saves nothing, and its
// refusal would not name our flag. The quota is what bounds its buffers: past it, gRPC resets
// streams.
void BoundBuffers(int64_t request_bytes, int64_t requests, grpc::ServerBuilder& builder) {
  builder.SetMaxReceiveMessageSize(-1);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0);
  const int streams = Saturated(SaturatingAdd(requests, kSpareStreams));
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(SaturatingAdd(request_bytes, kSpareBytes)));
  // With fewer, one client's calls would wait on its own side, unshed and ahead of its probes.
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, streams);
}

void ManageConnections(const ServerOptions& options, grpc::ServerBuilder& builder) {
  const auto set = [&](const char* name, absl::Duration time) {
    builder.AddChannelArgument(name, MillisecondsOrNever(time));
  };
  const absl::Duration keepalive =
      options.keepalive == absl::ZeroDuration() ? absl::InfiniteDuration() : options.keepalive;
  set(GRPC_ARG_KEEPALIVE_TIME_MS, keepalive);
  // gRPC has two timeouts for a ping's answer, and its default for the second is a minute.
  set(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, std::min(keepalive, absl::Seconds(20)));
  set("grpc.http2.ping_timeout_ms", std::min(keepalive, absl::Seconds(20)));
  // By default a client that pings more than once in five minutes, or while idle, is dropped.
  set(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
      std::min(keepalive / 4, absl::Seconds(5)));
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  set(GRPC_ARG_MAX_CONNECTION_AGE_MS, options.max_connection_age);
  // Long enough for any call that has begun.
  set(GRPC_ARG_MAX_CONNECTION_AGE_GRACE_MS, options.max_time + absl::Minutes(1));
}

absl::Status CannotListen(std::string_view flag, std::string_view address) {
  return absl::UnavailableError(
      absl::StrCat("cannot listen on ", address, "; give ", flag,
                   " an address of this machine and a port that is free"));
}

std::string WithPort(std::string_view address, int port) {
  return absl::StrCat(address.substr(0, address.rfind(':')), ":", port);
}

// A gRPC server on one address.
class Port {
 public:
  ~Port() {
    if (server_ != nullptr) server_->Shutdown(std::chrono::system_clock::now());
  }

  absl::Status Open(std::string_view flag, const std::string& address,
                    std::shared_ptr<grpc::ServerCredentials> credentials,
                    grpc::ServerBuilder& builder) {
    int port = 0;
    builder.AddListeningPort(address, std::move(credentials), &port);
    // By default a second server would share the port, and take a part of the traffic.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    server_ = builder.BuildAndStart();
    if (server_ == nullptr) return CannotListen(flag, address);
    address_ = WithPort(address, port);
    return absl::OkStatus();
  }

  const std::string& address() const { return address_; }
  grpc::Server& server() { return *server_; }

 private:
  std::unique_ptr<grpc::Server> server_;
  std::string address_;
};

LogLine LineOf(const Record& request) {
  LogLine line("request");
  line.Text("method", request.method)
      .Text("status", absl::StatusCodeToString(request.status))
      .Text("code", request.code)
      .Text("peer", request.peer)
      .Text("client", request.client)
      .Text("request_id", request.request_id)
      .Count("request_bytes", request.request_bytes)
      .Count("reply_bytes", request.reply_bytes)
      .Seconds("seconds", request.total_time);
  if (request.ran) {
    line.Seconds("queue_seconds", request.queue_time)
        .Seconds("work_seconds", request.work_time)
        .Count("memory_bytes", request.memory_bytes);
  }
  return line;
}

class GrpcServer final : public Server {
 public:
  GrpcServer(const ServerOptions& options, Log* log)
      : options_(options),
        log_(log != nullptr ? *log : own_log_.emplace(STDERR_FILENO)),
        compiler_(LimitsOf(options), [this](const Record& request) { Observe(request); }) {}

  // The main port opens last, so that no request comes before all else is in place.
  absl::Status Open() {
    if (!can_work()) {
      return absl::UnavailableError("cannot start a process; raise the limit on processes");
    }
    if (!options_.tls.empty()) {
      ASSIGN_OR_RETURN(credentials_, Credentials::Load(options_.tls, log_));
    }
    if (!options_.metrics_address.empty()) RETURN_IF_ERROR(OpenMetrics());
    if (!options_.health_address.empty()) RETURN_IF_ERROR(OpenHealthPort());
    return OpenMainPort();
  }

  std::string address() const override { return main_port_.address(); }
  std::string health_address() const override { return health_port_.address(); }
  std::string metrics_address() const override {
    return metrics_ == nullptr ? "" : WithPort(options_.metrics_address, metrics_->port());
  }

  bool can_work() const override { return compiler_.workers().can_start(); }

  void Drain(absl::Duration notice, absl::Duration grace) override {
    log_.Write(LogLine("draining"));
    health_.BeginDrain();
    absl::SleepFor(notice);
    CloseMainPort(absl::Now() + grace);
    log_.Write(LogLine("stopped"));
  }

 private:
  absl::Status OpenMetrics() {
    auto metrics = Metrics::Serve(options_.metrics_address, [this] { return TakeSnapshot(); });
    if (!metrics.ok()) return CannotListen("--metrics-listen", options_.metrics_address);
    metrics_ = *std::move(metrics);
    return absl::OkStatus();
  }

  absl::Status OpenHealthPort() {
    grpc::ServerBuilder builder;
    health_.AddMethodsTo(probe_methods_);
    builder.RegisterService(&probe_methods_);
    BoundBuffers(/*request_bytes=*/0, /*requests=*/0, builder);
    ManageConnections(options_, builder);
    return health_port_.Open("--health-listen", options_.health_address,
                             grpc::InsecureServerCredentials(), builder);
  }

  absl::Status OpenMainPort() {
    grpc::ServerBuilder builder;
    compiler_.AddMethodsTo(compiler_methods_);
    health_.AddMethodsTo(health_methods_);
    builder.RegisterService(&compiler_methods_).RegisterService(&health_methods_);
    if (options_.reflection) {
      reflection_.AddMethodsTo(reflection_methods_);
      builder.RegisterService(&reflection_methods_);
    }
    const ServiceLimits& limits = compiler_.limits();
    BoundBuffers(SaturatingAdd(limits.compiler.max_request_bytes, limits.capacity.max_queue_bytes),
                 SaturatingAdd(limits.capacity.workers, limits.capacity.max_queue), builder);
    ManageConnections(options_, builder);
    return main_port_.Open(
        "--listen", options_.address,
        credentials_ != nullptr ? credentials_->ForGrpc() : grpc::InsecureServerCredentials(),
        builder);
  }

  // Shutdown() waits for every stream and connection, and a health watch never ends by itself. So
  // once the compiler's calls are over, and their last bytes have had time to leave, the rest is
  // cut.
  void CloseMainPort(absl::Time deadline) {
    constexpr std::chrono::milliseconds kLinger(250);
    grpc::Server& server = main_port_.server();
    const std::future<void> closed =
        std::async(std::launch::async, [&] { server.Shutdown(absl::ToChronoTime(deadline)); });
    bool was_idle = false;
    while (closed.wait_for(kLinger) != std::future_status::ready) {
      const bool idle = compiler_.idle();
      if (idle && was_idle) grpc_server_cancel_all_calls(server.c_server());
      was_idle = idle;
    }
  }

  void Observe(const Record& request) {
    if (metrics_ != nullptr) metrics_->Count(request);
    if (options_.log_requests) log_.Write(LineOf(request));
  }

  Snapshot TakeSnapshot() const {
    Snapshot snapshot{.capacity = compiler_.limits().capacity,
                      .load = compiler_.load(),
                      .unread = compiler_.unread(),
                      .workers = compiler_.workers().usage(),
                      .ready = health_.ready(),
                      .dropped_log_lines = log_.dropped_lines()};
    if (credentials_ != nullptr) snapshot.certificate_expiry = credentials_->Expiry();
    return snapshot;
  }

  // Each uses only those above it, but for the calls' use of the metrics, which ends with the
  // ports.
  const ServerOptions options_;
  std::optional<Log> own_log_;
  Log& log_;
  std::unique_ptr<Credentials> credentials_;
  Health health_;
  const Reflection reflection_;
  CompilerService compiler_;
  std::unique_ptr<Metrics> metrics_;
  RawService compiler_methods_;
  RawService health_methods_;
  RawService reflection_methods_;
  RawService probe_methods_;  // A service belongs to one gRPC server.
  Port health_port_;
  Port main_port_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options, Log* log) {
  auto server = std::make_unique<GrpcServer>(options, log);
  RETURN_IF_ERROR(server->Open());
  return server;
}

}  // namespace shardc::server
