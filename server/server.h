// shardc.v1.ShardingCompiler over gRPC, with health and reflection.
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/base/context.h"

namespace shardc::server {

struct ServerOptions {
  std::string address = "127.0.0.1:50051";  // Port 0 takes any free one.
  Limits limits;
  absl::Duration max_time = absl::Minutes(5);  // Of one request, whatever its deadline.
  bool reflection = true;
};

class Server {
 public:
  // Fails if the address cannot be bound, as when its port is in use.
  static absl::StatusOr<std::unique_ptr<Server>> Start(const ServerOptions& options);

  virtual ~Server() = default;

  // With the port that was bound.
  virtual std::string address() const = 0;

  // Reports NOT_SERVING but goes on serving for `notice`, so that balancers can turn away. Then
  // refuses new calls, and cancels those that take longer than `grace` to end.
  virtual void Drain(absl::Duration notice, absl::Duration grace) = 0;
};

}  // namespace shardc::server
