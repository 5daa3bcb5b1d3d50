// Bounds the replies that wait for their callers to read them. It knows no gRPC.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace shardc::server {

// A reply that finds no room waits, and so holds its worker. Meanwhile it has the replies cut whose
// callers have had time enough. So a caller is cut only if it is slow while others need its room.
// Safe to share between threads.
class Outbox {
 public:
  class Reply {
   public:
    virtual ~Reply() = default;
    // Asks it to leave soon. It is called once, under the outbox's lock.
    virtual void Cut() = 0;
  };

  struct Rules {
    int64_t max_bytes = 0;  // A larger reply is let in when it is alone.
    // A reply of this size never waits, as it costs no more than its call does.
    int64_t small_bytes = 64 << 10;
    // A caller has this long, and the time that its reply takes at this rate.
    std::chrono::duration<double> patience{1};
    double bytes_per_second = 16 << 20;
  };

  struct Load {
    int64_t bytes = 0;
    int64_t cut_replies = 0;  // So far.
  };

  explicit Outbox(const Rules& rules) : rules_(rules) {}

  // Waits for room, or until `interrupt` gives a reason, which it returns.
  absl::Status Enter(Reply& reply, int64_t bytes, absl::FunctionRef<absl::Status()> interrupt);
  // Call when its memory is free. Does nothing if it has not entered.
  void Leave(Reply& reply);

  Load load() const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Entry {
    int64_t bytes;
    Clock::time_point due;  // The end of time once it is cut.
  };

  void CutOverdue();

  const Rules rules_;
  mutable std::mutex mutex_;
  std::condition_variable left_;
  std::map<Reply*, Entry> entries_;
  Load load_;
};

}  // namespace shardc::server
