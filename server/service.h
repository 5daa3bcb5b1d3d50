// shardc.v1.ShardingCompiler: the life of a call, from its headers to its reply.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "core/base/context.h"
#include "core/base/limits.h"
#include "server/admission.h"
#include "server/record.h"
#include "server/wire.h"

namespace shardc::server {

// All that GetCapabilities reports of a server.
struct ServiceLimits {
  Limits compiler;
  Capacity capacity;
  int64_t max_memory_bytes = 0;  // Of one request.
  absl::Duration max_time;       // Of one request, from its arrival.
};

// gRPC's threads only move bytes. Inflating, parsing, compiling and serializing happen on the
// workers, within the request's limits.
class CompilerService {
 public:
  // Hears of each call once, just before it is answered. It must not block.
  using Observer = std::function<void(const Record&)>;

  CompilerService(const ServiceLimits& limits, Observer observer);

  // This object must outlive the gRPC server that `service` is registered with.
  void AddMethodsTo(RawService& service);

  const ServiceLimits& limits() const { return limits_; }
  Admission::Load load() const { return admission_.load(); }
  // Whether every call has been answered to its last byte.
  bool idle() const { return open_calls_ == 0; }

 private:
  class Call;

  struct Method {
    std::string_view name;
    // Consumes the request.
    std::function<absl::Status(grpc::ByteBuffer& request, Context&, grpc::ByteBuffer& reply)> run;
    // Whether an empty request is so cheap that it needs no worker, and so is never shed.
    bool instant = false;
  };

  std::vector<Method> Methods() const;

  const ServiceLimits limits_;
  const Observer observer_;
  const std::vector<Method> methods_ = Methods();
  std::atomic<int64_t> open_calls_ = 0;
  Admission admission_;
};

}  // namespace shardc::server
