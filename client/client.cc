#include "client/client.h"

#include <memory>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "core/api/api.h"
#include "google/rpc/status.pb.h"
#include "grpcpp/grpcpp.h"
#include "shardc/v1/service.grpc.pb.h"

namespace shardc::client {
namespace {

absl::Status TimedOut(absl::Duration timeout) {
  return absl::DeadlineExceededError(
      absl::StrCat("no answer within ", absl::FormatDuration(timeout), "; allow a longer timeout"));
}

class InProcessClient final : public Client {
 public:
  explicit InProcessClient(ClientOptions options) : options_(std::move(options)) {}

  absl::Status Compile(const v1::CompileRequest& request,
                       v1::CompileResponse& response) const override {
    return Call(api::Compile, request, response);
  }
  absl::Status PlanReshard(const v1::PlanReshardRequest& request,
                           v1::PlanReshardResponse& response) const override {
    return Call(api::PlanReshard, request, response);
  }
  absl::Status Verify(const v1::VerifyRequest& request,
                      v1::VerifyResponse& response) const override {
    return Call(api::Verify, request, response);
  }
  absl::Status Explain(const v1::ExplainRequest& request,
                       v1::ExplainResponse& response) const override {
    return Call(api::Explain, request, response);
  }
  absl::Status Convert(const v1::ConvertRequest& request,
                       v1::ConvertResponse& response) const override {
    return Call(api::Convert, request, response);
  }
  absl::Status GetCapabilities(v1::GetCapabilitiesResponse& response) const override {
    return Call(api::GetCapabilities, v1::GetCapabilitiesRequest(), response);
  }

 private:
  template <typename Request, typename Response>
  absl::Status Call(api::Method<Request, Response>& method, const Request& request,
                    Response& response) const {
    const auto interrupt = [this, end = absl::Now() + options_.timeout] {
      return absl::Now() < end ? absl::OkStatus() : TimedOut(options_.timeout);
    };
    Context context(options_.limits, interrupt, options_.progress);
    response.Clear();
    return method(request, context, response);
  }

  ClientOptions options_;
};

std::shared_ptr<grpc::Channel> OpenChannel(const std::string& address) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);  // The default of 4 MiB is too small for a large plan.
  return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
}

class RemoteClient final : public Client {
 public:
  RemoteClient(const std::string& address, absl::Duration timeout)
      : address_(address),
        timeout_(timeout),
        stub_(v1::ShardingCompiler::NewStub(OpenChannel(address))) {}

  absl::Status Compile(const v1::CompileRequest& request,
                       v1::CompileResponse& response) const override {
    return FromGrpc(stub_->Compile(NewCall().get(), request, &response));
  }
  absl::Status PlanReshard(const v1::PlanReshardRequest& request,
                           v1::PlanReshardResponse& response) const override {
    return FromGrpc(stub_->PlanReshard(NewCall().get(), request, &response));
  }
  absl::Status Verify(const v1::VerifyRequest& request,
                      v1::VerifyResponse& response) const override {
    return FromGrpc(stub_->Verify(NewCall().get(), request, &response));
  }
  absl::Status Explain(const v1::ExplainRequest& request,
                       v1::ExplainResponse& response) const override {
    return FromGrpc(stub_->Explain(NewCall().get(), request, &response));
  }
  absl::Status Convert(const v1::ConvertRequest& request,
                       v1::ConvertResponse& response) const override {
    return FromGrpc(stub_->Convert(NewCall().get(), request, &response));
  }
  absl::Status GetCapabilities(v1::GetCapabilitiesResponse& response) const override {
    return FromGrpc(stub_->GetCapabilities(NewCall().get(), {}, &response));
  }

 private:
  std::unique_ptr<grpc::ClientContext> NewCall() const {
    auto call = std::make_unique<grpc::ClientContext>();
    call->set_deadline(absl::ToChronoTime(absl::Now() + timeout_));
    return call;
  }

  absl::Status FromGrpc(const grpc::Status& status) const {
    absl::Status result(static_cast<absl::StatusCode>(status.error_code()), status.error_message());
    google::rpc::Status details;
    if (details.ParseFromString(status.error_details()) && !details.details().empty()) {
      for (const google::protobuf::Any& detail : details.details()) {
        result.SetPayload(detail.type_url(), absl::Cord(detail.value()));
      }
      return result;
    }
    // With no details, it is gRPC that speaks.
    if (absl::IsDeadlineExceeded(result)) return TimedOut(timeout_);
    if (absl::IsUnavailable(result)) {
      return absl::UnavailableError(absl::StrCat("no answer from ", address_, " (",
                                                 result.message(),
                                                 "); check that shardc-server runs there"));
    }
    return result;
  }

  std::string address_;
  absl::Duration timeout_;
  std::unique_ptr<v1::ShardingCompiler::Stub> stub_;
};

}  // namespace

std::unique_ptr<Client> Client::InProcess(const ClientOptions& options) {
  return std::make_unique<InProcessClient>(options);
}

std::unique_ptr<Client> Client::Connect(const std::string& address, const ClientOptions& options) {
  return std::make_unique<RemoteClient>(address, options.timeout);
}

}  // namespace shardc::client
