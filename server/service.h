// shardc.v1.ShardingCompiler: the life of a call, from its headers to its reply.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <vector>

#include "absl/time/time.h"
#include "core/base/limits.h"
#include "server/admission.h"
#include "server/exchange.h"
#include "server/outbox.h"
#include "server/record.h"
#include "server/wire.h"
#include "server/workers.h"

namespace shardc::server {

// All that GetCapabilities reports of a server.
struct ServiceLimits {
  Limits compiler;
  Capacity capacity;
  int64_t max_memory_bytes = 0;  // Of one request.
  int64_t max_unread_bytes = 0;  // Of all replies that wait for their callers.
  absl::Duration max_time;       // Of one request, from its arrival.
};

// gRPC's threads only move bytes. Inflating, parsing, compiling and serializing happen in the
// workers' processes, within the request's limits.
class CompilerService {
 public:
  // Hears of each call once, just before it is answered. It must not block.
  using Observer = std::function<void(const Record&)>;

  CompilerService(const ServiceLimits& limits, Observer observer);

  // This object must outlive the gRPC server that `service` is registered with.
  void AddMethodsTo(RawService& service);

  const ServiceLimits& limits() const { return limits_; }
  Admission::Load load() const { return admission_.load(); }
  Outbox::Load unread() const { return outbox_.load(); }
  const Workers& workers() const { return workers_; }
  // Whether every call has been answered to its last byte.
  bool idle() const { return open_calls_ == 0; }

 private:
  class Call;

  std::vector<Method> Methods() const;

  const ServiceLimits limits_;
  const Observer observer_;
  const std::vector<Method> methods_ = Methods();
  std::atomic<int64_t> open_calls_ = 0;
  Workers workers_;  // It forks, so it comes after all that a worker reads, and before any thread.
  Outbox outbox_;
  Admission admission_;
};

}  // namespace shardc::server
