// grpc.health.v1.Health. gRPC's own cannot read a compressed request once decompression is off.
#pragma once

#include <mutex>
#include <set>

#include "server/wire.h"

namespace shardc::server {

// The names "" and "shardc.v1.ShardingCompiler" stand for readiness, which ends when the server
// drains. "liveness" is SERVING for as long as the process answers. Load changes neither, and a
// check never waits for a worker. Safe to share between threads.
class Health {
 public:
  // It must outlive the gRPC server that `service` is registered with.
  void AddMethodsTo(RawService& service);

  bool ready() const;
  void BeginDrain();

 private:
  class Check;
  class List;
  class Watch;

  mutable std::mutex mutex_;  // Also guards the state of each watch.
  bool ready_ = true;
  std::set<Watch*> watches_;
};

}  // namespace shardc::server
