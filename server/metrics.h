// Prometheus metrics, which docs/operations.md lists.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/admission.h"
#include "server/outbox.h"
#include "server/record.h"
#include "server/workers.h"

namespace shardc::server {

// The state of the server at the moment of a scrape.
struct Snapshot {
  Capacity capacity;
  Admission::Load load;
  Outbox::Load unread;
  Workers::Usage workers;
  bool ready = false;
  int64_t dropped_log_lines = 0;
  std::optional<absl::Time> certificate_expiry;
};

// No label takes its value from a request, so the number of series is bounded. Safe to share
// between threads.
class Metrics {
 public:
  // Serves http://ADDRESS/metrics for as long as it lives. Fails if the address cannot be bound.
  static absl::StatusOr<std::unique_ptr<Metrics>> Serve(const std::string& address,
                                                        std::function<Snapshot()> snapshot);

  virtual ~Metrics() = default;

  virtual int port() const = 0;
  virtual void Count(const Record& request) = 0;
};

}  // namespace shardc::server
