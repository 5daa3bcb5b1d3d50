// How a server is set up. docs/operations.md explains the flag of each field.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/time/time.h"
#include "core/base/context.h"
#include "core/base/limits.h"
#include "core/base/tls_files.h"

namespace shardc::server {

struct ServerOptions {
  std::string address = "127.0.0.1:50051";  // Port 0 takes any free one.
  Limits limits;
  absl::Duration max_time = absl::Minutes(5);  // Of one request, whatever its deadline.
  bool reflection = true;

  // What is left out is sized to the machine: see machine.h.
  std::optional<int64_t> workers;  // At least 1.
  std::optional<int64_t> max_queue;
  std::optional<int64_t> max_queue_bytes;
  std::optional<int64_t> max_memory_bytes;  // Of one request.
  std::optional<int64_t> max_unread_bytes;

  // Each is off if empty.
  std::string health_address;
  std::string metrics_address;
  TlsPaths tls;

  // Each is off if zero.
  absl::Duration keepalive = absl::Minutes(1);
  absl::Duration max_connection_age = absl::Minutes(5);

  bool log_requests = true;
};

}  // namespace shardc::server
