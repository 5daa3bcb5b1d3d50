// Between gRPC's bytes and our messages. The server takes calls raw, and with gRPC's decompression
// off, because gRPC would inflate and parse a message of any size before we could refuse it.
#pragma once

#include <deque>
#include <functional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "core/base/limits.h"
#include "google/protobuf/message.h"
#include "google/rpc/status.pb.h"
#include "grpcpp/grpcpp.h"
#include "grpcpp/impl/service_type.h"

namespace shardc::server {

// A call of any kind, seen as two streams of bytes.
using RawCall = grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>;

// A service whose handlers start when a call's headers arrive, before its message is read.
class RawService : public grpc::Service {
 public:
  // Runs on one of gRPC's threads, and must not block.
  using Handler = std::function<RawCall*(grpc::CallbackServerContext*)>;

  void Handle(std::string_view service, std::string_view method, Handler handler);

 private:
  std::deque<std::string> paths_;  // gRPC keeps pointers to them.
};

absl::Status RequestTooLarge(const Limits& limits);

// How a message that was received is compressed, if at all.
grpc_compression_algorithm CompressionOf(const grpc::ByteBuffer& bytes);

// A message as it was received.
struct Encoded {
  static Encoded CopyOf(grpc::ByteBuffer& small);

  std::string bytes;
  grpc_compression_algorithm compression = GRPC_COMPRESS_NONE;
};

// Inflates and parses, within the limits' max_request_bytes.
absl::Status Decode(Encoded encoded, const Limits& limits, google::protobuf::Message& message);

// For a small message. Maps are in the order of their keys.
grpc::ByteBuffer Encode(const google::protobuf::Message& message);

// An error with its v1::Diagnostic, and back.
google::rpc::Status DetailsOf(const absl::Status& error);
absl::Status FromDetails(const google::rpc::Status& details);

// An error has those details.
grpc::Status ToGrpc(const absl::Status& status);

}  // namespace shardc::server
