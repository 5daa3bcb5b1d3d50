#include "server/server.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "core/api/api.h"
#include "core/base/diagnostic.h"
#include "core/base/status_macros.h"
#include "google/protobuf/arena.h"
#include "google/rpc/status.pb.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/grpcpp.h"
#include "grpcpp/health_check_service_interface.h"
#include "shardc/v1/service.grpc.pb.h"

namespace shardc::server {
namespace {

grpc::Status ToGrpc(const absl::Status& error) {
  google::rpc::Status details;
  details.set_code(error.raw_code());
  details.set_message(error.message());
  details.add_details()->PackFrom(api::DiagnosticOf(error));
  return {static_cast<grpc::StatusCode>(error.raw_code()), details.message(),
          details.SerializeAsString()};
}

// The methods are unary on the wire. gRPC's "streamed" form of them lets us own the messages, and
// so keep them on an arena.
class Service final : public v1::ShardingCompiler::StreamedUnaryService {
 public:
  explicit Service(const ServerOptions& options)
      : limits_(options.limits), max_time_(options.max_time) {}

 private:
  template <typename Request, typename Response>
  using Stream = grpc::ServerUnaryStreamer<Request, Response>;

  grpc::Status StreamedCompile(grpc::ServerContext* call,
                               Stream<v1::CompileRequest, v1::CompileResponse>* stream) override {
    return Serve(api::Compile, *call, *stream);
  }
  grpc::Status StreamedPlanReshard(
      grpc::ServerContext* call,
      Stream<v1::PlanReshardRequest, v1::PlanReshardResponse>* stream) override {
    return Serve(api::PlanReshard, *call, *stream);
  }
  grpc::Status StreamedVerify(grpc::ServerContext* call,
                              Stream<v1::VerifyRequest, v1::VerifyResponse>* stream) override {
    return Serve(api::Verify, *call, *stream);
  }
  grpc::Status StreamedExplain(grpc::ServerContext* call,
                               Stream<v1::ExplainRequest, v1::ExplainResponse>* stream) override {
    return Serve(api::Explain, *call, *stream);
  }
  grpc::Status StreamedConvert(grpc::ServerContext* call,
                               Stream<v1::ConvertRequest, v1::ConvertResponse>* stream) override {
    return Serve(api::Convert, *call, *stream);
  }
  grpc::Status StreamedGetCapabilities(
      grpc::ServerContext* call,
      Stream<v1::GetCapabilitiesRequest, v1::GetCapabilitiesResponse>* stream) override {
    return Serve(api::GetCapabilities, *call, *stream);
  }

  template <typename Request, typename Response>
  grpc::Status Serve(api::Method<Request, Response>& method, grpc::ServerContext& call,
                     Stream<Request, Response>& stream) const {
    google::protobuf::Arena arena;
    auto* request = google::protobuf::Arena::Create<Request>(&arena);
    auto* response = google::protobuf::Arena::Create<Response>(&arena);
    if (!stream.Read(request)) {
      return ToGrpc(InvalidInput("INVALID_REQUEST", "the request is not a valid message",
                                 "send text that is not UTF-8 as program.data"));
    }
    Context context(limits_, InterruptOf(call));
    if (const absl::Status status = method(*request, context, *response); !status.ok()) {
      return ToGrpc(status);
    }
    stream.Write(*response);
    return grpc::Status::OK;
  }

  // gRPC cancels a call when its deadline passes.
  Context::Interrupt InterruptOf(const grpc::ServerContext& call) const {
    return [this, &call, end = absl::Now() + max_time_] {
      if (call.IsCancelled()) return absl::CancelledError("the call was cancelled");
      if (absl::Now() < end) return absl::OkStatus();
      return absl::DeadlineExceededError(absl::StrCat("the request passed the server's limit of ",
                                                      absl::FormatDuration(max_time_),
                                                      "; raise its --max-seconds"));
    };
  }

  Limits limits_;
  absl::Duration max_time_;
};

// A request that is only just too large still gets in, and is refused in the compiler's words.
int ReceiveLimit(const Limits& limits) {
  constexpr int64_t kSlack = 1 << 20;
  return static_cast<int>(
      std::min<int64_t>(limits.max_request_bytes, std::numeric_limits<int>::max() - kSlack) +
      kSlack);
}

class GrpcServer final : public Server {
 public:
  explicit GrpcServer(const ServerOptions& options) : service_(options) {}

  absl::Status Listen(const ServerOptions& options) {
    grpc::EnableDefaultHealthCheckService(true);
    if (options.reflection) grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    int port = 0;
    builder.AddListeningPort(options.address, grpc::InsecureServerCredentials(), &port);
    // By default a second server would share the port, and take a part of the traffic.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.SetMaxReceiveMessageSize(ReceiveLimit(options.limits));
    builder.RegisterService(&service_);
    server_ = builder.BuildAndStart();
    if (server_ == nullptr) {
      return absl::UnavailableError(
          absl::StrCat("cannot listen on ", options.address,
                       "; give --listen an address of this machine and a port that is free"));
    }
    address_ = absl::StrCat(options.address.substr(0, options.address.rfind(':')), ":", port);
    server_->GetHealthCheckService()->SetServingStatus(v1::ShardingCompiler::service_full_name(),
                                                       true);
    return absl::OkStatus();
  }

  std::string address() const override { return address_; }

  void Drain(absl::Duration notice, absl::Duration grace) override {
    server_->GetHealthCheckService()->Shutdown();
    absl::SleepFor(notice);
    server_->Shutdown(absl::ToChronoTime(absl::Now() + grace));
  }

 private:
  Service service_;
  std::unique_ptr<grpc::Server> server_;
  std::string address_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options) {
  auto server = std::make_unique<GrpcServer>(options);
  RETURN_IF_ERROR(server->Listen(options));
  return server;
}

}  // namespace shardc::server
