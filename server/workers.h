// The processes that run requests. They know neither gRPC nor the compiler.
//
// A thread cannot be stopped from outside, but a process can, whatever it is doing, and all its
// memory is then free. So a request that loops, allocates without end or crashes takes only its own
// worker with it, and the next request gets a new one.
//
// A process with threads cannot safely fork. The server therefore forks once, at its start, and
// that child, the fork server, forks each worker:
//
//   server ── fork server ─┬─ worker 0
//                          └─ worker 1
//
// None of them outlives the server, however it ends.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace shardc::server {

// Gives the reason to stop, or OK to go on.
using Interrupt = absl::FunctionRef<absl::Status()>;

// One end of the socket between the server and a worker. It waits for the other end until that is
// gone or `interrupt` gives a reason, and fails from then on.
class Link {
 public:
  Link(int socket, Interrupt interrupt) : socket_(socket), interrupt_(interrupt) {}

  bool Send(const void* data, size_t size);
  bool Receive(void* data, size_t size);
  // Whether the other end says nothing for that long.
  bool StaysSilent(std::chrono::milliseconds time) const;

 private:
  bool Transfer(size_t size, absl::FunctionRef<ssize_t(size_t done)> step);

  int socket_;
  Interrupt interrupt_;
  bool broken_ = false;
};

class Workers {
 public:
  // How a use of a worker ended.
  struct Ending {
    enum Kind {
      kDone,
      kStopped,     // The server gave up on it, and killed it.
      kExited,      // With the exit code `detail`.
      kSignalled,   // By the signal `detail`.
      kNotStarted,  // The system refused a process.
    };
    Kind kind = kDone;
    int detail = 0;
    int64_t peak_resident_bytes = 0;  // Of a process that has ended.
  };

  // Of all workers together.
  struct Usage {
    double cpu_seconds = 0;      // With those that have ended.
    int64_t resident_bytes = 0;  // Without the program's code, which they share with the server.
  };

  // A worker calls `serve` for each request, until that returns false. It sees memory as it is now,
  // and no other thread, so no other thread may be holding a lock that `serve` takes.
  Workers(int64_t count, const std::function<bool(Link&)>& serve);
  // None may be in use.
  ~Workers();

  // False if the fork server could not start, or was killed.
  bool can_start() const;

  // Has `talk` go through one request with worker `index`, which starts if need be. If `talk`
  // returns false, the worker has ended when this returns. One thread at a time may use a worker.
  Ending Use(int64_t index, Interrupt interrupt, absl::FunctionRef<bool(Link&)> talk);

  Usage usage() const;

 private:
  struct Worker {
    pid_t pid = 0;  // 0 if it does not run.
    int socket = -1;
  };

  bool Start(Worker& worker);
  Ending End(Worker& worker);

  pid_t fork_server_ = -1;
  int control_ = -1;          // The socket to the fork server.
  mutable std::mutex mutex_;  // Guards that socket, changes to a worker, and the sum below.
  std::vector<Worker> workers_;
  double ended_cpu_seconds_ = 0;
};

}  // namespace shardc::server
