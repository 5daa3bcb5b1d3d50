#include "client/remote/replicas.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/cord.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "core/base/diagnostic.h"
#include "core/base/status_macros.h"
#include "google/rpc/status.pb.h"
#include "grpcpp/security/tls_certificate_provider.h"
#include "grpcpp/security/tls_credentials_options.h"

namespace shardc::client {
namespace {

constexpr absl::Duration kFirstPause = absl::Milliseconds(25);
constexpr absl::Duration kLongestPause = absl::Seconds(2);

// Spreads calls over the servers of a name, and leaves out those that drain.
constexpr char kBalanced[] = R"({"loadBalancingConfig": [{"round_robin": {}}],
    "healthCheckConfig": {"serviceName": "shardc.v1.ShardingCompiler"}})";

std::shared_ptr<grpc::ChannelCredentials> CredentialsOf(const RemoteOptions& options) {
  constexpr unsigned kSecondsBetweenReads = 10;
  const TlsPaths& paths = options.tls_paths;
  if (!options.tls && paths.empty() && options.tls_server_name.empty()) {
    return grpc::InsecureChannelCredentials();
  }
  grpc::experimental::TlsChannelCredentialsOptions tls;
  if (!paths.empty()) {
    tls.set_certificate_provider(
        std::make_shared<grpc::experimental::FileWatcherCertificateProvider>(
            paths.key, paths.certificate, paths.ca, kSecondsBetweenReads));
  }
  if (!paths.ca.empty()) tls.watch_root_certs();
  if (!paths.key.empty()) tls.watch_identity_key_cert_pairs();
  return grpc::experimental::TlsCredentials(tls);
}

grpc::ChannelArguments ArgumentsOf(const RemoteOptions& options, bool balanced) {
  grpc::ChannelArguments arguments;
  const auto set = [&](const char* name, absl::Duration time) {
    arguments.SetInt(name, static_cast<int>(absl::ToInt64Milliseconds(time)));
  };
  arguments.SetMaxReceiveMessageSize(-1);  // The default of 4 MiB is too small for a large plan.
  // Notices a server that vanishes during a long call.
  set(GRPC_ARG_KEEPALIVE_TIME_MS, absl::Seconds(30));
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // By default a server that comes back is found only after up to two minutes.
  set(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, absl::Milliseconds(100));
  set(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, kLongestPause);
  set(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, absl::Seconds(1));
  if (balanced) arguments.SetServiceConfigJSON(kBalanced);
  if (!options.tls_server_name.empty()) arguments.SetSslTargetNameOverride(options.tls_server_name);
  return arguments;
}

// gRPC's own lists, such as ipv4:127.0.0.1:80,127.0.0.2:80, stay whole.
std::vector<std::string> PartsOf(const std::string& address) {
  if (address.starts_with("ipv4:") || address.starts_with("ipv6:")) return {address};
  return absl::StrSplit(address, ',');
}

// The error, if it is the server's own: all of those have details.
std::optional<absl::Status> ServerError(const grpc::Status& status) {
  google::rpc::Status details;
  if (!details.ParseFromString(status.error_details()) || details.details().empty()) {
    return std::nullopt;
  }
  absl::Status error(static_cast<absl::StatusCode>(status.error_code()), status.error_message());
  for (const google::protobuf::Any& detail : details.details()) {
    error.SetPayload(detail.type_url(), absl::Cord(detail.value()));
  }
  return error;
}

// Whether gRPC or a proxy lost the call. Which code that gives depends on who noticed, and when.
bool WasLost(const grpc::Status& status) {
  switch (status.error_code()) {
    case grpc::StatusCode::UNAVAILABLE:
    case grpc::StatusCode::CANCELLED:  // We never cancel, so a server that stopped did.
    case grpc::StatusCode::INTERNAL:
    case grpc::StatusCode::UNKNOWN:
      return true;
    case grpc::StatusCode::RESOURCE_EXHAUSTED:  // Full buffers, unless the message is to blame.
      return !absl::StrContains(status.error_message(), "larger than max");
    default:
      return false;
  }
}

// How long the server wants to be left alone. Forever if the value is negative or malformed.
absl::Duration PushbackOf(const grpc::ClientContext& call) {
  const auto& trailers = call.GetServerTrailingMetadata();
  const auto found = trailers.find("grpc-retry-pushback-ms");
  if (found == trailers.end()) return absl::ZeroDuration();
  const std::string_view text(found->second.data(), found->second.size());
  uint32_t milliseconds = 0;
  return absl::SimpleAtoi(text, &milliseconds) ? absl::Milliseconds(milliseconds)
                                               : absl::InfiniteDuration();
}

// Up to a quarter more, so that clients that were refused together do not return together.
absl::Duration Jittered(absl::Duration pause) {
  std::random_device random;
  return pause * std::uniform_real_distribution<double>(1, 1.25)(random);
}

}  // namespace

absl::Status TimedOut(absl::Duration timeout) {
  return absl::DeadlineExceededError(
      absl::StrCat("no answer within ", absl::FormatDuration(timeout), "; allow a longer timeout"));
}

// It is worth trying again if and only if the status is UNAVAILABLE.
struct Replicas::Outcome {
  absl::Status status;
  bool from_server = false;
  absl::Duration pushback;
};

// The first turn is random, so that short-lived clients spread over the replicas too.
Replicas::Replicas(const std::string& address, const RemoteOptions& options)
    : options_(options),
      setup_(ReadGoodTlsFiles(options.tls_paths).status()),
      turn_(std::random_device()()) {
  if (!setup_.ok()) return;
  const std::vector<std::string> parts = PartsOf(address);
  // A lone HOST:PORT may be a proxy, whose answer to a health check is that of just one replica.
  const bool balanced = absl::StrContains(address, ',') || address.starts_with("dns:");
  const std::shared_ptr<grpc::ChannelCredentials> credentials = CredentialsOf(options);
  for (const std::string& part : parts) {
    const std::shared_ptr<grpc::Channel> channel =
        grpc::CreateCustomChannel(part, credentials, ArgumentsOf(options, balanced));
    targets_.push_back({part, channel, v1::ShardingCompiler::NewStub(channel)});
  }
}

absl::Status Replicas::Call(size_t request_bytes, absl::Duration timeout, Send send) const {
  RETURN_IF_ERROR(setup_);
  if (request_bytes > std::numeric_limits<int>::max()) {
    return OverLimit("REQUEST_TOO_LARGE", "the request is over protobuf's limit of 2 GiB",
                     "pass large constants as arguments");
  }
  const absl::Time deadline = absl::Now() + timeout;
  absl::Duration backoff = kFirstPause;
  for (int64_t retries = options_.retries;; --retries) {
    // gRPC rounds a deadline up, so it would still send, and a quick server would answer.
    if (absl::Now() >= deadline) return TimedOut(timeout);
    const Outcome outcome = Round(request_bytes, deadline, send);
    if (absl::IsDeadlineExceeded(outcome.status) && !outcome.from_server) return TimedOut(timeout);
    if (!absl::IsUnavailable(outcome.status) || retries <= 0) return outcome.status;
    const absl::Duration pause = Jittered(std::max(backoff, outcome.pushback));
    if (pause >= deadline - absl::Now()) return outcome.status;
    absl::SleepFor(pause);
    backoff = std::min(2 * backoff, kLongestPause);
  }
}

// Those that are connected come first: a host that is gone takes long to say so. One that is known
// to be down, or to drain, fails at once without sending anything.
std::vector<const Replicas::Target*> Replicas::TargetsInTurn() const {
  std::vector<const Target*> ready;
  std::vector<const Target*> others;
  for (const Target& target : targets_) {
    const bool is_ready = target.channel->GetState(/*try_to_connect=*/true) == GRPC_CHANNEL_READY;
    (is_ready ? ready : others).push_back(&target);
  }
  const size_t turn = turn_++;
  for (std::vector<const Target*>* group : {&ready, &others}) {
    if (!group->empty()) std::ranges::rotate(*group, group->begin() + turn % group->size());
  }
  ready.insert(ready.end(), others.begin(), others.end());
  return ready;
}

Replicas::Outcome Replicas::Round(size_t request_bytes, absl::Time deadline, Send send) const {
  Outcome refusal;
  for (const Target* target : TargetsInTurn()) {
    Outcome outcome = Attempt(*target, request_bytes, deadline, send);
    if (!absl::IsUnavailable(outcome.status)) return outcome;
    refusal.pushback = std::max(refusal.pushback, outcome.pushback);
    // That one server is full says more than that another is down.
    if (!refusal.from_server) refusal.status = outcome.status;
    refusal.from_server |= outcome.from_server;
  }
  return refusal;
}

Replicas::Outcome Replicas::Attempt(const Target& target, size_t request_bytes, absl::Time deadline,
                                    Send send) const {
  grpc::ClientContext call;
  call.set_deadline(absl::ToChronoTime(deadline));
  call.AddMetadata("shardc-request-bytes", absl::StrCat(request_bytes));
  if (options_.gzip) call.set_compression_algorithm(GRPC_COMPRESS_GZIP);
  const grpc::Status status = send(*target.stub, call);
  if (status.ok()) return {};
  if (const std::optional<absl::Status> error = ServerError(status)) {
    return {.status = *error, .from_server = true, .pushback = PushbackOf(call)};
  }
  if (!WasLost(status)) {
    return {.status = {static_cast<absl::StatusCode>(status.error_code()), status.error_message()}};
  }
  return {.status = absl::UnavailableError(absl::StrCat("no answer from ", target.address, " (",
                                                        status.error_message(),
                                                        "); check that shardc-server runs there")),
          .pushback = PushbackOf(call)};
}

}  // namespace shardc::client
