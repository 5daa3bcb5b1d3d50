#include "server/health.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "core/base/limits.h"
#include "grpc/health/v1/health.pb.h"
#include "server/wire.h"

namespace shardc::server {
namespace {

using Response = grpc::health::v1::HealthCheckResponse;

constexpr std::string_view kLiveness = "liveness";
constexpr std::array<std::string_view, 3> kNames = {"", "shardc.v1.ShardingCompiler", kLiveness};

Response::ServingStatus StatusOf(std::string_view name, bool ready) {
  if (std::ranges::count(kNames, name) == 0) return Response::SERVICE_UNKNOWN;
  return ready || name == kLiveness ? Response::SERVING : Response::NOT_SERVING;
}

// Reads the request, and deletes itself at the end.
class HealthCall : public RawCall {
 public:
  HealthCall() { StartRead(&request_); }

 protected:
  virtual void OnRequest(const std::string& name) = 0;

  // Valid until the next call.
  const grpc::ByteBuffer* ReplyOf(const google::protobuf::Message& response) {
    reply_ = Encode(response);
    return &reply_;
  }
  const grpc::ByteBuffer* ReplyOf(Response::ServingStatus status) {
    Response response;
    response.set_status(status);
    return ReplyOf(response);
  }

 private:
  // A request of List has no fields, so it reads as one of Check.
  void OnReadDone(bool received) override {
    constexpr int kLongest = 4096;
    grpc::health::v1::HealthCheckRequest request;
    if (received && request_.Length() <= kLongest &&
        Decode(Encoded::CopyOf(request_), {.max_request_bytes = kLongest}, request).ok()) {
      OnRequest(request.service());
    } else {
      Finish({grpc::StatusCode::INVALID_ARGUMENT, "the request is not a valid message"});
    }
  }

  void OnDone() override { delete this; }

  grpc::ByteBuffer request_;
  grpc::ByteBuffer reply_;
};

}  // namespace

class Health::Check final : public HealthCall {
 public:
  explicit Check(const Health& health) : health_(health) {}

 private:
  void OnRequest(const std::string& name) override {
    const Response::ServingStatus status = StatusOf(name, health_.ready());
    if (status == Response::SERVICE_UNKNOWN) {
      Finish({grpc::StatusCode::NOT_FOUND, "the server has no such service"});
    } else {
      StartWriteAndFinish(ReplyOf(status), {}, grpc::Status::OK);
    }
  }

  const Health& health_;
};

class Health::List final : public HealthCall {
 public:
  explicit List(const Health& health) : health_(health) {}

 private:
  void OnRequest(const std::string&) override {
    const bool ready = health_.ready();
    grpc::health::v1::HealthListResponse response;
    for (const std::string_view name : kNames) {
      (*response.mutable_statuses())[name].set_status(StatusOf(name, ready));
    }
    StartWriteAndFinish(ReplyOf(response), {}, grpc::Status::OK);
  }

  const Health& health_;
};

// It is among the watches from its request until it finishes.
class Health::Watch final : public HealthCall {
 public:
  explicit Watch(Health& health) : health_(health) {}

  // Starts what is due, unless a write is under way. Needs the mutex.
  void Advance() {
    if (writing_ || !health_.watches_.contains(this)) return;
    const Response::ServingStatus status = StatusOf(name_, health_.ready_);
    if (abandoned_) {
      health_.watches_.erase(this);
      Finish(grpc::Status::CANCELLED);
    } else if (sent_ != status) {
      sent_ = status;
      writing_ = true;
      StartWrite(ReplyOf(status));
    }
  }

 private:
  void OnRequest(const std::string& name) override {
    const std::lock_guard lock(health_.mutex_);
    name_ = name;
    health_.watches_.insert(this);
    Advance();
  }

  void OnWriteDone(bool written) override {
    const std::lock_guard lock(health_.mutex_);
    writing_ = false;
    abandoned_ |= !written;
    Advance();
  }

  void OnCancel() override {
    const std::lock_guard lock(health_.mutex_);
    abandoned_ = true;
    Advance();
  }

  Health& health_;
  std::string name_;
  std::optional<Response::ServingStatus> sent_;
  bool writing_ = false;
  bool abandoned_ = false;
};

void Health::AddMethodsTo(RawService& service) {
  constexpr std::string_view kName = "grpc.health.v1.Health";
  service.Handle(kName, "Check", [this](grpc::CallbackServerContext*) { return new Check(*this); });
  service.Handle(kName, "List", [this](grpc::CallbackServerContext*) { return new List(*this); });
  service.Handle(kName, "Watch", [this](grpc::CallbackServerContext*) { return new Watch(*this); });
}

bool Health::ready() const {
  const std::lock_guard lock(mutex_);
  return ready_;
}

void Health::BeginDrain() {
  const std::lock_guard lock(mutex_);
  ready_ = false;
  // None leaves the set here: one that was abandoned has left it, or is writing.
  for (Watch* watch : watches_) watch->Advance();
}

}  // namespace shardc::server
