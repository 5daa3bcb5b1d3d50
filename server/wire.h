// Between gRPC's bytes and our messages. The server takes calls raw, and with gRPC's decompression
// off, because gRPC would inflate and parse a message of any size before we could refuse it.
#pragma once

#include <deque>
#include <functional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "core/base/context.h"
#include "google/protobuf/message.h"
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

// Inflates and parses. Keeps within the context's max_request_bytes, and polls it as it goes: two
// bytes on the wire can stand for hundreds in memory.
absl::Status Decode(grpc::ByteBuffer& bytes, Context& context, google::protobuf::Message& message);

absl::Status Encode(const google::protobuf::Message& message, grpc::ByteBuffer& bytes);

// An error has a v1::Diagnostic in its details.
grpc::Status ToGrpc(const absl::Status& status);

}  // namespace shardc::server
