#include "server/service.h"

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "core/api/api.h"
#include "core/base/context.h"
#include "core/base/diagnostic.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "google/protobuf/arena.h"
#include "grpcpp/security/auth_context.h"
#include "server/memory.h"

namespace shardc::server {
namespace {

// Unlike absl::Now(), it does not jump when the machine's clock is set.
using Clock = std::chrono::steady_clock;

absl::Duration Since(Clock::time_point start) { return absl::FromChrono(Clock::now() - start); }

// An error of the server's own, in the form of the compiler's.
absl::Status Refusal(absl::StatusCode status, std::string_view code, std::string_view cause,
                     std::string_view fix) {
  const absl::Status parts = OverLimit(code, cause, fix);
  absl::Status error(status, parts.message());
  error.SetPayload(api::kDiagnosticType, api::DiagnosticOf(parts).SerializeAsCord());
  return error;
}

// RESOURCE_EXHAUSTED would not tell a client that trying again helps.
absl::Status Overloaded(const Capacity& capacity) {
  return Refusal(
      absl::StatusCode::kUnavailable, "OVERLOADED",
      absl::StrCat("the server is busy, and its queue is at the limit of ", capacity.max_queue,
                   " requests or ", capacity.max_queue_bytes, " bytes"),
      "try again, add replicas, or raise --max-queue or --max-queue-bytes");
}

absl::Status OutOfTime(absl::Duration limit) {
  return Refusal(
      absl::StatusCode::kDeadlineExceeded, "DEADLINE_EXCEEDED",
      absl::StrCat("the request passed the server's limit of ", absl::FormatDuration(limit)),
      "raise its --max-seconds");
}

absl::Status OutOfMemory(int64_t limit) {
  return OverLimit(
      "TOO_MUCH_MEMORY",
      absl::StrCat("the request needs more memory than the server's limit of ", limit, " bytes"),
      "use a loop, such as jax.lax.scan, for what repeats, or raise --max-memory-bytes");
}

// For a worker that did not answer, though the server let it.
absl::Status WhyLost(const Workers::Ending& ending, int64_t max_memory_bytes) {
  using enum Workers::Ending::Kind;
  if (ending.kind == kExited && ending.detail == kOutOfMemoryExitCode) {
    return OutOfMemory(max_memory_bytes);
  }
  if (ending.kind == kNotStarted) {
    return Refusal(absl::StatusCode::kUnavailable, "WORKER_LOST",
                   "the server could not start a process for the request",
                   "try again, or raise its limits on processes, open files and memory");
  }
  if (ending.kind == kSignalled && ending.detail == SIGKILL) {
    return Refusal(absl::StatusCode::kUnavailable, "WORKER_LOST",
                   "the request's process was killed, as when the machine runs out of memory",
                   "try again, or lower the server's --max-memory-bytes or --workers");
  }
  return Bug(absl::StrCat("the request's process ended with ",
                          ending.kind == kExited ? "exit code " : "signal ", ending.detail));
}

// Empty if it was not sent.
std::string_view Header(const grpc::CallbackServerContext& call, const char* name) {
  const auto found = call.client_metadata().find(name);
  if (found == call.client_metadata().end()) return {};
  return {found->second.data(), found->second.size()};
}

// What the client says that it will send, so that it can be refused before the upload; or 0.
int64_t AnnouncedBytes(const grpc::CallbackServerContext& call) {
  int64_t bytes = 0;
  return absl::SimpleAtoi(Header(call, "shardc-request-bytes"), &bytes) && bytes > 0 ? bytes : 0;
}

std::string CertifiedName(const grpc::CallbackServerContext& call) {
  const auto authentication = call.auth_context();
  if (authentication == nullptr) return "";
  const std::vector<grpc::string_ref> names = authentication->GetPeerIdentity();
  return names.empty() ? "" : std::string(names.front().data(), names.front().size());
}

// Turns a function of messages into one of bytes.
template <typename Request, typename Response>
auto OnBytes(std::function<api::Method<Request, Response>> method) {
  using google::protobuf::Arena;
  return [method](Encoded in, Context& context,
                  Arena& arena) -> absl::StatusOr<const google::protobuf::Message*> {
    Request& request = *Arena::Create<Request>(&arena);
    Response& response = *Arena::Create<Response>(&arena);
    RETURN_IF_ERROR(Decode(std::move(in), context.limits(), request));
    RETURN_IF_ERROR(method(request, context, response));
    return &response;
  };
}

void AddServiceLimits(const ServiceLimits& limits, v1::Limits& message) {
  message.set_max_memory_bytes(limits.max_memory_bytes);
  message.set_max_seconds(absl::ToDoubleSeconds(limits.max_time));
  message.set_workers(limits.capacity.workers);
  message.set_max_queue(limits.capacity.max_queue);
  message.set_max_queue_bytes(limits.capacity.max_queue_bytes);
  message.set_max_unread_bytes(limits.max_unread_bytes);
}

}  // namespace

// A call is read, then waits, then runs. Whoever holds it at each stage (gRPC's reader, the queue,
// a worker) either passes it on or answers it, so it is answered exactly once. OnCancel() may come
// at any time: it answers only a call that it took out of the queue, and otherwise leaves a flag.
class CompilerService::Call final : public RawCall, private Admission::Job, private Outbox::Reply {
 public:
  Call(CompilerService& service, const Method& method, grpc::CallbackServerContext& grpc)
      : service_(service), limits_(service.limits_), method_(method), grpc_(grpc) {
    ++service_.open_calls_;
    record_.request_bytes = AnnouncedBytes(grpc_);
    if (record_.request_bytes > limits_.compiler.max_request_bytes) {
      Answer(RequestTooLarge(limits_.compiler));
    } else if (!method_.instant && !service_.admission_.HasRoom()) {
      Shed();
    } else {
      StartRead(&request_);
    }
  }

 private:
  void OnReadDone(bool received) override {
    record_.request_bytes = static_cast<int64_t>(request_.Length());
    compression_ = CompressionOf(request_);
    read_at_ = Clock::now();
    if (cancelled_ || grpc_.IsCancelled()) {
      Answer(WhyCancelled());
    } else if (!received) {
      Answer(InvalidInput("INVALID_REQUEST", "the call ended without a request", "send one"));
    } else if (record_.request_bytes > limits_.compiler.max_request_bytes) {
      Answer(RequestTooLarge(limits_.compiler));
    } else if (method_.instant && record_.request_bytes == 0) {
      Answer(RunHere());
    } else if (!service_.admission_.Submit(*this, record_.request_bytes)) {
      Shed();
    }
  }

  // gRPC also cancels a call when its deadline passes.
  void OnCancel() override {
    cancelled_ = true;
    if (service_.admission_.Withdraw(*this)) Answer(WhyCancelled());
  }

  void OnDone() override {
    std::atomic<int64_t>& open_calls = service_.open_calls_;
    outcome_.reply.Clear();
    service_.outbox_.Leave(*this);
    delete this;
    --open_calls;
  }

  void Cut() override { grpc_.TryCancel(); }

  absl::Status RunHere() {
    Context context(limits_.compiler);
    google::protobuf::Arena arena;
    ASSIGN_OR_RETURN(const auto* reply, method_.run(Encoded::CopyOf(request_), context, arena));
    outcome_.reply = Encode(*reply);
    return absl::OkStatus();
  }

  void Run(int64_t worker) override {
    const Clock::time_point start = Clock::now();
    record_.queue_time = absl::FromChrono(start - read_at_);
    outcome_.status = ReasonToStop();
    if (outcome_.status.ok()) RunOn(worker);
    record_.ran = true;
    record_.work_time = Since(start);
    record_.memory_bytes = outcome_.memory_bytes;
  }

  void RunOn(int64_t worker) {
    const auto interrupt = [this] { return ReasonToStop(); };
    const auto make_room = [&](int64_t bytes) {
      return service_.outbox_.Enter(*this, bytes, interrupt).ok();
    };
    // The requests that run share out the workers' cores.
    const int64_t threads = limits_.capacity.workers / service_.admission_.load().running;
    const Workers::Ending ending = service_.workers_.Use(worker, interrupt, [&](Link& link) {
      return SendRequest(link, &method_ - service_.methods_.data(), threads, request_, make_room,
                         outcome_);
    });
    if (ending.kind == Workers::Ending::kDone) return;
    outcome_.memory_bytes = ending.peak_resident_bytes;
    outcome_.status = ending.kind == Workers::Ending::kStopped
                          ? ReasonToStop()
                          : WhyLost(ending, limits_.max_memory_bytes);
  }

  void Deliver() override { Answer(outcome_.status); }

  // Once it gives a reason it always gives one.
  absl::Status ReasonToStop() const {
    if (cancelled_) return WhyCancelled();
    return Since(arrived_at_) < limits_.max_time ? absl::OkStatus() : OutOfTime(limits_.max_time);
  }

  absl::Status WhyCancelled() const {
    // The client's timer started before ours, so its cancellation can come a little early.
    constexpr std::chrono::milliseconds kHeadStart(50);
    return std::chrono::system_clock::now() + kHeadStart >= grpc_.deadline()
               ? absl::DeadlineExceededError("the call's deadline passed")
               : absl::CancelledError("the call was cancelled");
  }

  void Shed() {
    grpc_.AddTrailingMetadata("grpc-retry-pushback-ms",
                              absl::StrCat(service_.admission_.RetryDelay().count()));
    Answer(Overloaded(limits_.capacity));
  }

  // The call may be deleted before this returns.
  void Answer(const absl::Status& status) {
    request_.Clear();
    Report(status);
    if (!status.ok()) return Finish(ToGrpc(status));
    if (compression_ != GRPC_COMPRESS_NONE) grpc_.set_compression_algorithm(compression_);
    StartWriteAndFinish(&outcome_.reply, {}, grpc::Status::OK);
  }

  void Report(const absl::Status& status) {
    record_.method = method_.name;
    record_.status = status.code();
    if (status.ok()) {
      record_.reply_bytes = static_cast<int64_t>(outcome_.reply.Length());
    } else {
      record_.code = api::DiagnosticOf(status).code();
    }
    record_.peer = grpc_.peer();
    record_.client = CertifiedName(grpc_);
    record_.request_id = Header(grpc_, "x-request-id");
    record_.total_time = Since(arrived_at_);
    service_.observer_(record_);
  }

  CompilerService& service_;
  const ServiceLimits& limits_;
  const Method& method_;
  grpc::CallbackServerContext& grpc_;
  const Clock::time_point arrived_at_ = Clock::now();
  Clock::time_point read_at_;
  std::atomic<bool> cancelled_ = false;
  grpc::ByteBuffer request_;
  grpc_compression_algorithm compression_ = GRPC_COMPRESS_NONE;  // The reply's is the request's.
  Outcome outcome_;
  Record record_;
};

CompilerService::CompilerService(const ServiceLimits& limits, Observer observer)
    : limits_(limits),
      observer_(std::move(observer)),
      workers_(limits.capacity.workers,
               [this](Link& link) {
                 return ServeRequest(link, methods_, limits_.compiler, limits_.max_memory_bytes);
               }),
      outbox_({.max_bytes = limits.max_unread_bytes}),
      admission_(limits.capacity) {}

std::vector<Method> CompilerService::Methods() const {
  const auto capabilities = [this](const v1::GetCapabilitiesRequest& request, Context& context,
                                   v1::GetCapabilitiesResponse& response) {
    AddServiceLimits(limits_, *response.mutable_limits());
    return api::GetCapabilities(request, context, response);
  };
  return {
      {"Compile", OnBytes(std::function(api::Compile))},
      {"Explain", OnBytes(std::function(api::Explain))},
      {"PlanReshard", OnBytes(std::function(api::PlanReshard))},
      {"Verify", OnBytes(std::function(api::Verify))},
      {"Audit", OnBytes(std::function(api::Audit))},
      {"Diff", OnBytes(std::function(api::Diff))},
      {"Search", OnBytes(std::function(api::Search))},
      {"Sweep", OnBytes(std::function(api::Sweep))},
      {"Report", OnBytes(std::function(api::Report))},
      {"Convert", OnBytes(std::function(api::Convert))},
      {"Calibrate", OnBytes(std::function(api::Calibrate))},
      {"GetCapabilities", OnBytes(std::function(capabilities)), /*instant=*/true},
  };
}

void CompilerService::AddMethodsTo(RawService& service) {
  for (const Method& method : methods_) {
    service.Handle("shardc.v1.ShardingCompiler", method.name,
                   [this, &method](grpc::CallbackServerContext* grpc) {
                     return new Call(*this, method, *grpc);
                   });
  }
}

}  // namespace shardc::server
