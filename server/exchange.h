// What the server and a worker say to each other: a request, and then its reply or its error.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/base/limits.h"
#include "google/protobuf/arena.h"
#include "google/protobuf/message.h"
#include "grpcpp/support/byte_buffer.h"
#include "server/wire.h"
#include "server/workers.h"

namespace shardc::server {

struct Method {
  std::string_view name;
  // Consumes the request. The reply is on the arena.
  std::function<absl::StatusOr<const google::protobuf::Message*>(Encoded request, Context&,
                                                                 google::protobuf::Arena&)>
      run;
  // Whether an empty request is so cheap that it needs no worker, and so is never shed.
  bool instant = false;
};

// The worker's side of one request. False if the server is gone. A request that passes
// `max_memory_bytes` ends the process: see MemoryMeter.
bool ServeRequest(Link& link, const std::vector<Method>& methods, const Limits& limits,
                  int64_t max_memory_bytes);

struct Outcome {
  absl::Status status;
  grpc::ByteBuffer reply;  // If the status is OK.
  int64_t memory_bytes = 0;
};

// The server's side, for the method of that index. Consumes the request, whose trials may take so
// many `threads`. `make_room` hears the size of the reply before it is fetched. False if that
// refuses, or the link breaks.
bool SendRequest(Link& link, int64_t method, int64_t threads, grpc::ByteBuffer& request,
                 absl::FunctionRef<bool(int64_t bytes)> make_room, Outcome& outcome);

}  // namespace shardc::server
