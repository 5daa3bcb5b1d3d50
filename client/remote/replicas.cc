#include "client/remote/replicas.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/cord.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "client/remote/grpc_library.h"
#include "core/base/diagnostic.h"
#include "core/base/status_macros.h"
#include "google/rpc/status.pb.h"

namespace shardc::client {
namespace {

constexpr absl::Duration kFirstPause = absl::Milliseconds(25);
constexpr absl::Duration kLongestPause = absl::Seconds(2);

// gRPC's own lists, such as ipv4:127.0.0.1:80,127.0.0.2:80, stay whole.
std::vector<std::string> PartsOf(const std::string& address) {
  if (address.starts_with("ipv4:") || address.starts_with("ipv6:")) return {address};
  return absl::StrSplit(address, ',');
}

// The error, if it is the server's own: all of those have details.
std::optional<absl::Status> ServerError(const Channel::Ending& ending) {
  google::rpc::Status details;
  if (!details.ParseFromString(ending.details) || details.details().empty()) {
    return std::nullopt;
  }
  absl::Status error = ending.status;
  for (const google::protobuf::Any& detail : details.details()) {
    error.SetPayload(detail.type_url(), absl::Cord(detail.value()));
  }
  return error;
}

// Whether gRPC or a proxy lost the call. Which code that gives depends on who noticed, and when.
bool WasLost(const absl::Status& status) {
  switch (status.code()) {
    case absl::StatusCode::kUnavailable:
    case absl::StatusCode::kCancelled:  // We never cancel, so a server that stopped did.
    case absl::StatusCode::kInternal:
    case absl::StatusCode::kUnknown:
      return true;
    case absl::StatusCode::kResourceExhausted:  // Full buffers, unless the message is to blame.
      return !absl::StrContains(status.message(), "larger than max");
    default:
      return false;
  }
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
    : retries_(options.retries),
      setup_(ReadGoodTlsFiles(options.tls_paths).status()),
      turn_(std::random_device()()) {
  if (!setup_.ok()) return;
  const absl::StatusOr<GrpcLibrary>& grpc = LoadGrpc();
  setup_ = grpc.status();
  if (!setup_.ok()) return;
  // A lone HOST:PORT may be a proxy, whose answer to a health check is that of just one replica.
  const bool balanced = absl::StrContains(address, ',') || address.starts_with("dns:");
  for (const std::string& part : PartsOf(address)) {
    channels_.emplace_back(*grpc, part, options, balanced);
  }
}

absl::Status Replicas::Call(std::string_view method, const Message& request, absl::Duration timeout,
                            Message& response) const {
  RETURN_IF_ERROR(setup_);
  if (request.ByteSizeLong() > std::numeric_limits<int>::max()) {
    return OverLimit("REQUEST_TOO_LARGE", "the request is over protobuf's limit of 2 GiB",
                     "pass large constants as arguments");
  }
  const absl::Time deadline = absl::Now() + timeout;
  absl::Duration backoff = kFirstPause;
  for (int64_t retries = retries_;; --retries) {
    // gRPC rounds a deadline up, so it would still send, and a quick server would answer.
    if (absl::Now() >= deadline) return TimedOut(timeout);
    const Outcome outcome = Round(method, request, deadline, response);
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
std::vector<const Channel*> Replicas::ChannelsInTurn() const {
  std::vector<const Channel*> ready;
  std::vector<const Channel*> others;
  for (const Channel& channel : channels_)
    (channel.IsConnected() ? ready : others).push_back(&channel);
  const size_t turn = turn_++;
  for (std::vector<const Channel*>* group : {&ready, &others}) {
    if (!group->empty()) std::ranges::rotate(*group, group->begin() + turn % group->size());
  }
  ready.insert(ready.end(), others.begin(), others.end());
  return ready;
}

Replicas::Outcome Replicas::Round(std::string_view method, const Message& request,
                                  absl::Time deadline, Message& response) const {
  Outcome refusal;
  for (const Channel* channel : ChannelsInTurn()) {
    Outcome outcome = OutcomeOf(*channel, channel->Call(method, request, deadline, response));
    if (!absl::IsUnavailable(outcome.status)) return outcome;
    refusal.pushback = std::max(refusal.pushback, outcome.pushback);
    // That one server is full says more than that another is down.
    if (!refusal.from_server) refusal.status = outcome.status;
    refusal.from_server |= outcome.from_server;
  }
  return refusal;
}

Replicas::Outcome Replicas::OutcomeOf(const Channel& channel, const Channel::Ending& ending) {
  if (ending.status.ok()) return {};
  if (const std::optional<absl::Status> error = ServerError(ending)) {
    return {.status = *error, .from_server = true, .pushback = ending.pushback};
  }
  if (!WasLost(ending.status)) return {.status = ending.status};
  return {.status = absl::UnavailableError(absl::StrCat("no answer from ", channel.address(), " (",
                                                        ending.status.message(),
                                                        "); check that shardc-server runs there")),
          .pushback = ending.pushback};
}

}  // namespace shardc::client
