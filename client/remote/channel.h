// Calls to the servers that one address resolves to.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "client/remote/options.h"
#include "google/protobuf/message.h"

struct grpc_channel;

namespace shardc::client {

struct GrpcLibrary;

// Safe to share between threads.
class Channel {
 public:
  // How a call ended, in gRPC's terms.
  struct Ending {
    absl::Status status;
    std::string details;      // A google.rpc.Status, if the server sent one.
    absl::Duration pushback;  // How long the server wants to be left alone.
  };

  // If `balanced`, it spreads calls over the servers, and leaves out those that drain.
  Channel(const GrpcLibrary& grpc, std::string address, const RemoteOptions& options,
          bool balanced);
  ~Channel();
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  const std::string& address() const { return address_; }

  // If it is not, it starts to connect.
  bool IsConnected() const;

  // `method` is one of ShardingCompiler, such as "Compile".
  Ending Call(std::string_view method, const google::protobuf::Message& request,
              absl::Time deadline, google::protobuf::Message& response) const;

 private:
  const GrpcLibrary& grpc_;
  const std::string address_;
  const bool gzip_;
  grpc_channel* channel_ = nullptr;
};

}  // namespace shardc::client
