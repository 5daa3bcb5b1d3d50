// The C++ client: one interface to a compiler in this process or on a server.
//
//   const std::unique_ptr<Client> client = Client::Connect("127.0.0.1:50051");
//   v1::CompileRequest request;
//   request.mutable_program()->set_text(mlir);
//   v1::CompileResponse plan;
//   RETURN_IF_ERROR(client->Compile(request, plan));
#pragma once

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "client/remote/options.h"
#include "core/api/api.h"
#include "core/api/sweep.h"
#include "core/base/context.h"
#include "core/base/limits.h"

namespace shardc::client {

struct ClientOptions {
  absl::Duration timeout = absl::InfiniteDuration();  // Of each call, with its retries.
  // These two apply only in process.
  Limits limits;
  Context::Progress progress;
  RemoteOptions remote;   // Applies only to servers.
  api::ForEach for_each;  // In process, it may spread the meshes of a sweep over threads.
};

// Both kinds give the same responses and the same errors, which api::DiagnosticOf() takes apart.
// Safe to share between threads.
class Client {
 public:
  static std::unique_ptr<Client> InProcess(const ClientOptions& options = {});
  // `address` is HOST:PORT, or names replicas that take calls in turn while they are healthy: a
  // list with commas, or dns:///HOST:PORT for all addresses of HOST. Connects on the first call,
  // which is UNAVAILABLE if no server answers, even after the retries.
  static std::unique_ptr<Client> Connect(const std::string& address,
                                         const ClientOptions& options = {});

  virtual ~Client() = default;

  // Each replaces what `response` holds. A large one is built faster on an arena.
  virtual absl::Status Compile(const v1::CompileRequest& request,
                               v1::CompileResponse& response) const = 0;
  virtual absl::Status PlanReshard(const v1::PlanReshardRequest& request,
                                   v1::PlanReshardResponse& response) const = 0;
  virtual absl::Status Verify(const v1::VerifyRequest& request,
                              v1::VerifyResponse& response) const = 0;
  virtual absl::Status Convert(const v1::ConvertRequest& request,
                               v1::ConvertResponse& response) const = 0;
  virtual absl::Status GetCapabilities(v1::GetCapabilitiesResponse& response) const = 0;
  // A subclass need not have it.
  virtual absl::Status Explain(const v1::ExplainRequest& /*request*/,
                               v1::ExplainResponse& /*response*/) const {
    return absl::UnimplementedError("this client cannot explain");
  }
  virtual absl::Status Calibrate(const v1::CalibrateRequest& /*request*/,
                                 v1::CalibrateResponse& /*response*/) const {
    return absl::UnimplementedError("this client cannot calibrate");
  }
  virtual absl::Status Search(const v1::SearchRequest& /*request*/,
                              v1::SearchResponse& /*response*/) const {
    return absl::UnimplementedError("this client cannot search");
  }
  // Nor this.
  virtual absl::Status Audit(const v1::CompileRequest& /*request*/,
                             v1::CompileResponse& /*response*/) const {
    return absl::UnimplementedError("this client cannot audit");
  }
  virtual absl::Status Diff(const v1::DiffRequest& /*request*/,
                            v1::DiffResponse& /*response*/) const {
    return absl::UnimplementedError("this client cannot compare plans");
  }
  virtual absl::Status Sweep(const v1::SweepRequest& /*request*/,
                             v1::SweepResponse& /*response*/) const {
    return absl::UnimplementedError("this client cannot sweep");
  }
  virtual absl::Status Report(const v1::ReportRequest& /*request*/,
                              v1::ReportResponse& /*response*/) const {
    return absl::UnimplementedError("this client cannot draw a report");
  }
};

}  // namespace shardc::client
