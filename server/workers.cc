#include "server/workers.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <functional>
#include <mutex>
#include <string>
#include <system_error>
#include <vector>

#include "absl/base/log_severity.h"
#include "absl/log/globals.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"

namespace shardc::server {
namespace {

// How long the server waits for a worker before it asks its interrupt again.
constexpr timeval kPatience = {.tv_usec = 4000};

// The fork server takes two orders. One that comes with a socket is to start a worker on it, and
// any other is to collect the remains of the worker that it names. Until then that worker's pid
// cannot be given to another process.
struct Answer {
  pid_t pid = -1;
  int wait_status = 0;
  rusage usage{};
};

struct Order {
  Order() = default;
  Order(const Order&) = delete;  // It points into itself.

  pid_t pid = 0;
  iovec body = {&pid, sizeof pid};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> socket{};
  msghdr message = {.msg_iov = &body,
                    .msg_iovlen = 1,
                    .msg_control = socket.data(),
                    .msg_controllen = socket.size()};
};

Answer Ask(int control, pid_t pid, int socket) {
  Order order;
  order.pid = pid;
  if (socket < 0) {
    order.message.msg_controllen = 0;
  } else {
    cmsghdr* header = CMSG_FIRSTHDR(&order.message);
    *header = {
        .cmsg_len = CMSG_LEN(sizeof socket), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    std::memcpy(CMSG_DATA(header), &socket, sizeof socket);
  }
  Answer answer;
  if (TEMP_FAILURE_RETRY(sendmsg(control, &order.message, MSG_NOSIGNAL)) > 0) {
    TEMP_FAILURE_RETRY(recv(control, &answer, sizeof answer, 0));
  }
  return answer;
}

// Neither a worker nor the fork server speaks unasked, so anything to read is the socket's end.
bool HasEnded(int socket) {
  pollfd events = {.fd = socket, .events = POLLIN};
  return poll(&events, 1, 0) > 0;
}

// A socket of the server's would stay open for as long as a child has it.
void CloseFilesBut(int kept) {
  std::vector<int> open;
  std::error_code ignored;
  for (const auto& file : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    open.push_back(std::stoi(file.path().filename()));
  }
  for (const int file : open) {
    if (file > STDERR_FILENO && file != kept) close(file);
  }
}

// An exception must not unwind into the frames that were copied from the server.
[[noreturn]] void BeWorker(int socket, pid_t parent,
                           const std::function<bool(Link&)>& serve) noexcept {
  prctl(PR_SET_NAME, "shardc-worker");
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const auto never = [] { return absl::OkStatus(); };
  Link link(socket, never);
  if (getppid() == parent) {
    while (serve(link)) continue;
  }
  _exit(0);
}

[[noreturn]] void BeForkServer(int control, const std::function<bool(Link&)>& serve) noexcept {
  prctl(PR_SET_NAME, "shardc-forks");
  CloseFilesBut(control);
  std::signal(SIGCHLD, SIG_DFL);  // If it is ignored, nothing is left to collect.
  absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);  // The log's writer is not here.
  const pid_t self = getpid();
  while (true) {
    Order order;
    if (TEMP_FAILURE_RETRY(recvmsg(control, &order.message, 0)) <= 0) _exit(0);
    Answer answer;
    if (const cmsghdr* header = CMSG_FIRSTHDR(&order.message)) {
      int socket = -1;
      std::memcpy(&socket, CMSG_DATA(header), sizeof socket);
      answer.pid = fork();
      if (answer.pid == 0) {
        close(control);
        BeWorker(socket, self, serve);
      }
      close(socket);
    } else if (order.pid > 0) {
      answer.pid = TEMP_FAILURE_RETRY(wait4(order.pid, &answer.wait_status, 0, &answer.usage));
    }
    send(control, &answer, sizeof answer, MSG_NOSIGNAL);
  }
}

double CpuSecondsOf(pid_t pid) {
  clockid_t clock = 0;
  timespec time{};
  if (clock_getcpuclockid(pid, &clock) == 0) clock_gettime(clock, &time);
  return absl::ToDoubleSeconds(absl::DurationFromTimespec(time));
}

int64_t OwnResidentBytesOf(pid_t pid) {
  int64_t all_pages = 0;
  int64_t resident_pages = 0;
  int64_t file_pages = 0;
  std::ifstream(absl::StrCat("/proc/", pid, "/statm")) >> all_pages >> resident_pages >> file_pages;
  return (resident_pages - file_pages) * sysconf(_SC_PAGESIZE);
}

}  // namespace

bool Link::Send(const void* data, size_t size) {
  return Transfer(size, [&](size_t done) {
    return send(socket_, static_cast<const char*>(data) + done, size - done, MSG_NOSIGNAL);
  });
}

bool Link::Receive(void* data, size_t size) {
  return Transfer(size, [&](size_t done) {
    return recv(socket_, static_cast<char*>(data) + done, size - done, 0);
  });
}

bool Link::StaysSilent(std::chrono::milliseconds time) const {
  pollfd events = {.fd = socket_, .events = POLLIN};
  return poll(&events, 1, static_cast<int>(time.count())) == 0;
}

bool Link::Transfer(size_t size, absl::FunctionRef<ssize_t(size_t done)> step) {
  for (size_t done = 0; done < size && !broken_;) {
    const ssize_t count = interrupt_().ok() ? step(done) : 0;
    if (count > 0) done += count;
    broken_ = count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR);
  }
  return !broken_;
}

Workers::Workers(int64_t count, const std::function<bool(Link&)>& serve) : workers_(count) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  fork_server_ = fork();
  if (fork_server_ == 0) {
    close(ends[0]);
    BeForkServer(ends[1], serve);
  }
  close(ends[1]);
  control_ = ends[0];
}

Workers::~Workers() {
  for (Worker& worker : workers_) {
    if (worker.pid != 0) End(worker);
  }
  shutdown(control_, SHUT_RDWR);
  close(control_);
  if (fork_server_ > 0) TEMP_FAILURE_RETRY(waitpid(fork_server_, nullptr, 0));
}

bool Workers::can_start() const {
  const std::lock_guard lock(mutex_);
  return fork_server_ > 0 && !HasEnded(control_);
}

Workers::Ending Workers::Use(int64_t index, Interrupt interrupt,
                             absl::FunctionRef<bool(Link&)> talk) {
  Worker& worker = workers_[index];
  if (worker.pid != 0 && HasEnded(worker.socket)) End(worker);
  if (worker.pid == 0 && !Start(worker)) return {.kind = Ending::kNotStarted};
  Link link(worker.socket, interrupt);
  if (talk(link)) return {};
  const bool stopped = !interrupt().ok();
  Ending ending = End(worker);
  if (stopped) ending.kind = Ending::kStopped;
  return ending;
}

Workers::Usage Workers::usage() const {
  const std::lock_guard lock(mutex_);
  Usage usage = {.cpu_seconds = ended_cpu_seconds_};
  for (const Worker& worker : workers_) {
    if (worker.pid == 0) continue;
    usage.cpu_seconds += CpuSecondsOf(worker.pid);
    usage.resident_bytes += OwnResidentBytesOf(worker.pid);
  }
  return usage;
}

bool Workers::Start(Worker& worker) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return false;
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) {
    setsockopt(ends[0], SOL_SOCKET, option, &kPatience, sizeof kPatience);
  }
  const std::lock_guard lock(mutex_);
  const pid_t pid = Ask(control_, /*pid=*/0, ends[1]).pid;
  close(ends[1]);
  if (pid < 0) {
    close(ends[0]);
    return false;
  }
  worker = {.pid = pid, .socket = ends[0]};
  return true;
}

Workers::Ending Workers::End(Worker& worker) {
  // Its socket closes once its memory is free. That can take a while, so others go on meanwhile.
  pollfd hangup = {.fd = worker.socket, .events = POLLRDHUP};
  if (poll(&hangup, 1, 0) <= 0) kill(worker.pid, SIGKILL);
  TEMP_FAILURE_RETRY(poll(&hangup, 1, -1));
  close(worker.socket);

  const std::lock_guard lock(mutex_);
  const Answer remains = Ask(control_, worker.pid, /*socket=*/-1);
  worker = {};
  // A worker dies with the fork server.
  if (remains.pid < 0) return {.kind = Ending::kSignalled, .detail = SIGKILL};
  ended_cpu_seconds_ += absl::ToDoubleSeconds(absl::DurationFromTimeval(remains.usage.ru_utime) +
                                              absl::DurationFromTimeval(remains.usage.ru_stime));
  const int status = remains.wait_status;
  return {.kind = WIFEXITED(status) ? Ending::kExited : Ending::kSignalled,
          .detail = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status),
          .peak_resident_bytes = remains.usage.ru_maxrss * 1024};
}

}  // namespace shardc::server
