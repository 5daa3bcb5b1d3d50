#include "client/client.h"

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "client/remote/replicas.h"
#include "core/api/api.h"
#include "google/protobuf/message.h"

namespace shardc::client {
namespace {

class InProcessClient final : public Client {
 public:
  explicit InProcessClient(ClientOptions options) : options_(std::move(options)) {}

  absl::Status Compile(const v1::CompileRequest& request,
                       v1::CompileResponse& response) const override {
    return Call(api::Compile, request, response);
  }
  absl::Status Audit(const v1::CompileRequest& request,
                     v1::CompileResponse& response) const override {
    return Call(api::Audit, request, response);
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
  absl::Status Search(const v1::SearchRequest& request,
                      v1::SearchResponse& response) const override {
    return Call(api::Search, request, response);
  }
  absl::Status Calibrate(const v1::CalibrateRequest& request,
                         v1::CalibrateResponse& response) const override {
    return Call(api::Calibrate, request, response);
  }
  absl::Status Diff(const v1::DiffRequest& request, v1::DiffResponse& response) const override {
    return Call(api::Diff, request, response);
  }
  absl::Status Sweep(const v1::SweepRequest& request, v1::SweepResponse& response) const override {
    const api::SweepRunner runner = {.for_each = options_.for_each};
    return Call(std::bind_front(api::SweepWith, runner), request, response);
  }
  absl::Status Report(const v1::ReportRequest& request,
                      v1::ReportResponse& response) const override {
    return Call(api::Report, request, response);
  }
  absl::Status GetCapabilities(v1::GetCapabilitiesResponse& response) const override {
    return Call(api::GetCapabilities, v1::GetCapabilitiesRequest(), response);
  }

 private:
  template <typename Method, typename Request, typename Response>
  absl::Status Call(const Method& method, const Request& request, Response& response) const {
    const auto interrupt = [this, end = absl::Now() + options_.timeout] {
      return absl::Now() < end ? absl::OkStatus() : TimedOut(options_.timeout);
    };
    Context context(options_.limits, interrupt, options_.progress);
    response.Clear();
    return method(request, context, response);
  }

  ClientOptions options_;
};

class RemoteClient final : public Client {
 public:
  RemoteClient(const std::string& address, const ClientOptions& options)
      : replicas_(address, options.remote), timeout_(options.timeout) {}

  absl::Status Compile(const v1::CompileRequest& request,
                       v1::CompileResponse& response) const override {
    return Call("Compile", request, response);
  }
  absl::Status Audit(const v1::CompileRequest& request,
                     v1::CompileResponse& response) const override {
    return Call("Audit", request, response);
  }
  absl::Status Explain(const v1::ExplainRequest& request,
                       v1::ExplainResponse& response) const override {
    return Call("Explain", request, response);
  }
  absl::Status PlanReshard(const v1::PlanReshardRequest& request,
                           v1::PlanReshardResponse& response) const override {
    return Call("PlanReshard", request, response);
  }
  absl::Status Verify(const v1::VerifyRequest& request,
                      v1::VerifyResponse& response) const override {
    return Call("Verify", request, response);
  }
  absl::Status Convert(const v1::ConvertRequest& request,
                       v1::ConvertResponse& response) const override {
    return Call("Convert", request, response);
  }
  absl::Status Search(const v1::SearchRequest& request,
                      v1::SearchResponse& response) const override {
    return Call("Search", request, response);
  }
  absl::Status Calibrate(const v1::CalibrateRequest& request,
                         v1::CalibrateResponse& response) const override {
    return Call("Calibrate", request, response);
  }
  absl::Status Diff(const v1::DiffRequest& request, v1::DiffResponse& response) const override {
    return Call("Diff", request, response);
  }
  absl::Status Sweep(const v1::SweepRequest& request, v1::SweepResponse& response) const override {
    return Call("Sweep", request, response);
  }
  absl::Status Report(const v1::ReportRequest& request,
                      v1::ReportResponse& response) const override {
    return Call("Report", request, response);
  }
  absl::Status GetCapabilities(v1::GetCapabilitiesResponse& response) const override {
    return Call("GetCapabilities", v1::GetCapabilitiesRequest(), response);
  }

 private:
  absl::Status Call(std::string_view method, const google::protobuf::Message& request,
                    google::protobuf::Message& response) const {
    absl::Status status = replicas_.Call(method, request, timeout_, response);
    if (!status.ok()) response.Clear();
    return status;
  }

  Replicas replicas_;
  absl::Duration timeout_;
};

}  // namespace

std::unique_ptr<Client> Client::InProcess(const ClientOptions& options) {
  return std::make_unique<InProcessClient>(options);
}

std::unique_ptr<Client> Client::Connect(const std::string& address, const ClientOptions& options) {
  return std::make_unique<RemoteClient>(address, options);
}

}  // namespace shardc::client
