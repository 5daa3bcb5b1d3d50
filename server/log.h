// The server's log: one JSON object on each line.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <thread>

#include "absl/time/time.h"

namespace shardc::server {

// Starts with the fields "time" and "event".
class LogLine {
 public:
  explicit LogLine(std::string_view event);

  // Left out if empty, and clipped if long. What is not printable ASCII becomes '?'.
  LogLine& Text(std::string_view name, std::string_view text);
  LogLine& Count(std::string_view name, int64_t count);
  LogLine& Seconds(std::string_view name, absl::Duration time);

  std::string ToString() const { return fields_ + "}\n"; }

 private:
  std::string fields_;
};

// Writes on a thread of its own, so that a reader that is slow or gone stops nobody: lines that do
// not fit the backlog, or cannot be written, are dropped whole. Safe to share between threads.
class Log {
 public:
  explicit Log(int descriptor, size_t max_backlog_bytes = size_t{1} << 20);
  // Waits a second at most for the backlog to be written.
  ~Log();

  void Write(const LogLine& line);
  int64_t dropped_lines() const;

 private:
  class Backlog;

  std::shared_ptr<Backlog> backlog_;  // The writer may outlive the log, stuck in write().
  std::thread writer_;
};

}  // namespace shardc::server
