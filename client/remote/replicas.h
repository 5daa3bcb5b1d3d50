// The servers behind an address, and how a call finds one that answers.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/time/time.h"
#include "client/remote/options.h"
#include "grpcpp/grpcpp.h"
#include "shardc/v1/service.grpc.pb.h"

namespace shardc::client {

absl::Status TimedOut(absl::Duration timeout);

// Every method of the service is free of effects, so a call may be sent again at any point. We do
// that ourselves: gRPC's retries skip large requests, and calls whose reply has begun.
//
// Safe to share between threads.
class Replicas {
 public:
  using Stub = v1::ShardingCompiler::Stub;
  using Send = absl::FunctionRef<grpc::Status(Stub&, grpc::ClientContext&)>;

  // `address` is as for Client::Connect(). If the TLS files are not good, every call says so.
  Replicas(const std::string& address, const RemoteOptions& options);

  // Goes over the replicas in rounds, with a pause between rounds, until one gives an answer or an
  // error that every replica would give. `timeout` covers all of that.
  absl::Status Call(size_t request_bytes, absl::Duration timeout, Send send) const;

 private:
  // One part of the address. gRPC balances over the servers that it resolves to.
  struct Target {
    std::string address;
    std::shared_ptr<grpc::Channel> channel;
    std::unique_ptr<Stub> stub;
  };
  struct Outcome;

  std::vector<const Target*> TargetsInTurn() const;
  Outcome Round(size_t request_bytes, absl::Time deadline, Send send) const;
  Outcome Attempt(const Target& target, size_t request_bytes, absl::Time deadline, Send send) const;

  RemoteOptions options_;
  absl::Status setup_;
  std::vector<Target> targets_;
  mutable std::atomic<size_t> turn_;
};

}  // namespace shardc::client
