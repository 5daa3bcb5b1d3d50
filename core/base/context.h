// What every stage knows about the request it serves.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "core/base/diagnostic.h"

namespace shardc {

struct Limits;  // See limits.h, which only those who read a limit include.

// Limits, cancellation and warnings of one request. Used by one thread.
class Context {
 public:
  // Returns the reason to stop (cancelled, out of time, out of memory), or OK to go on.
  using Interrupt = std::function<absl::Status()>;
  // Hears how far a long run has come.
  using Progress = std::function<void(int64_t done, int64_t total)>;

  Context();  // With the default limits.
  explicit Context(const Limits& limits, Interrupt interrupt = nullptr,
                   Progress progress = nullptr);

  const Limits& limits() const { return *limits_; }

  // Whether the readers keep the call stack of each op. Set it before the program is read.
  bool keeps_call_stacks() const { return keeps_call_stacks_; }
  void set_keeps_call_stacks(bool keep) { keeps_call_stacks_ = keep; }

  // Call once per unit of work, where a unit takes about a microsecond; it is nearly free. An
  // error must abort the request, and never change its answer.
  absl::Status Poll(int64_t units = 1) {
    until_poll_ -= units;
    return until_poll_ > 0 ? absl::OkStatus() : PollNow();
  }

  void ReportProgress(int64_t done, int64_t total) const {
    if (progress_) progress_(done, total);
  }

  void Warn(Diagnostic warning) { warnings_.push_back(std::move(warning)); }
  const std::vector<Diagnostic>& warnings() const { return warnings_; }

 private:
  absl::Status PollNow();

  std::shared_ptr<const Limits> limits_;
  Interrupt interrupt_;
  Progress progress_;
  int64_t until_poll_ = 0;
  bool keeps_call_stacks_ = false;
  std::vector<Diagnostic> warnings_;
};

}  // namespace shardc
