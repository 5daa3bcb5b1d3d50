// What the log and the metrics learn of one request.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace shardc::server {

// Nothing in it comes from the request's message. That rules out the text of an error, which may
// quote the program; its code is one of a fixed set.
struct Record {
  std::string_view method;
  absl::StatusCode status = absl::StatusCode::kOk;
  std::string code;  // Of the diagnostic. Empty if there is no error.
  std::string peer;
  std::string client;      // The name in its certificate, if it showed one.
  std::string request_id;  // The x-request-id header, if it sent one.
  int64_t request_bytes = 0;
  int64_t reply_bytes = 0;
  absl::Duration total_time;

  // The rest is known only of a request that reached a worker.
  bool ran = false;
  absl::Duration queue_time;
  absl::Duration work_time;
  int64_t memory_bytes = 0;
};

}  // namespace shardc::server
