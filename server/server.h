// shardc.v1.ShardingCompiler over gRPC, with health, reflection, metrics and a log.
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/log.h"
#include "server/options.h"

namespace shardc::server {

class Server {
 public:
  // Fails if an address cannot be bound, as when its port is in use, or if the TLS files are not
  // good. `log` must outlive the server. Without one, it logs to standard error.
  // It forks, so no other thread may be using protobuf or the compiler meanwhile.
  static absl::StatusOr<std::unique_ptr<Server>> Start(const ServerOptions& options,
                                                       Log* log = nullptr);

  // Cancels the calls that are left.
  virtual ~Server() = default;

  // Each with the port that was bound, or empty if it is off.
  virtual std::string address() const = 0;
  virtual std::string health_address() const = 0;
  virtual std::string metrics_address() const = 0;

  // False for good once the process that starts its workers has been killed.
  virtual bool can_work() const = 0;

  // Reports NOT_SERVING but goes on serving for `notice`, so that balancers can turn away. Then
  // refuses new calls, and cancels those that take longer than `grace` to end.
  virtual void Drain(absl::Duration notice, absl::Duration grace) = 0;
};

}  // namespace shardc::server
