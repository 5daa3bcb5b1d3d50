// Where a command's results and diagnostics go.
#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace shardc::client {

// Safe to share between threads.
class Console {
 public:
  // Writes to standard output and standard error.
  Console();
  // Appends everything to `captured` instead.
  explicit Console(std::string& captured) : captured_(&captured) {}
  ~Console() { EraseProgress(); }

  absl::Status Print(std::string_view results);
  void Report(std::string_view diagnostics);

  // On a terminal, and once the run has lasted a moment, a line says how far it has come. Any other
  // output erases it. Once there is a count of tasks, the share of any one task is not shown.
  void ShowShare(int64_t done, int64_t total);
  void ShowCount(int64_t done, int64_t total);

  bool is_terminal() const { return is_terminal_; }

 private:
  // These two need the lock.
  void ShowProgress(std::string_view line);
  void EraseProgress();

  std::mutex mutex_;
  std::string* const captured_ = nullptr;
  const bool is_terminal_ = false;
  absl::Time next_progress_;
  bool progress_shown_ = false;
  bool counting_ = false;
};

}  // namespace shardc::client
