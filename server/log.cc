#include "server/log.h"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"

namespace shardc::server {
namespace {

bool WriteAll(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd writable{.fd = descriptor, .events = POLLOUT};
      poll(&writable, 1, /*timeout=*/-1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

// A write to a closed pipe then fails, where it would have ended the process.
void BlockSigpipeInThisThread() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

}  // namespace

LogLine::LogLine(std::string_view event)
    : fields_(absl::StrFormat(
          R"({"time":"%s","event":"%s")",
          absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::Now(), absl::UTCTimeZone()), event)) {}

LogLine& LogLine::Text(std::string_view name, std::string_view text) {
  constexpr size_t kLongest = 400;
  if (text.empty()) return *this;
  absl::StrAppend(&fields_, ",\"", name, "\":\"");
  for (const char c : text.substr(0, kLongest)) {
    if (c == '"' || c == '\\') fields_ += '\\';
    fields_ += absl::ascii_isprint(c) ? c : '?';
  }
  fields_ += '"';
  return *this;
}

LogLine& LogLine::Count(std::string_view name, int64_t count) {
  absl::StrAppend(&fields_, ",\"", name, "\":", count);
  return *this;
}

LogLine& LogLine::Seconds(std::string_view name, absl::Duration time) {
  absl::StrAppendFormat(&fields_, R"(,"%s":%.6f)", name, absl::ToDoubleSeconds(time));
  return *this;
}

class Log::Backlog {
 public:
  explicit Backlog(size_t max_bytes) : room_(max_bytes) {}

  void Add(std::string line) {
    const std::lock_guard lock(mutex_);
    if (line.size() > room_) {
      ++dropped_;
      return;
    }
    room_ -= line.size();
    lines_.push_back(std::move(line));
    changed_.notify_all();
  }

  // Returns once the backlog is closed and empty.
  void WriteTo(int descriptor) {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [this] { return closed_ || !lines_.empty(); });
      if (lines_.empty()) return;
      const std::string_view line = lines_.front();  // A deque's elements stay in place.
      lock.unlock();
      const bool written = WriteAll(descriptor, line);
      lock.lock();
      if (!written) ++dropped_;
      room_ += line.size();
      lines_.pop_front();
      changed_.notify_all();
    }
  }

  // Whether it became empty in time.
  bool Close(std::chrono::seconds patience) {
    std::unique_lock lock(mutex_);
    closed_ = true;
    changed_.notify_all();
    return changed_.wait_for(lock, patience, [this] { return lines_.empty(); });
  }

  int64_t dropped() {
    const std::lock_guard lock(mutex_);
    return dropped_;
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::string> lines_;
  size_t room_;
  int64_t dropped_ = 0;
  bool closed_ = false;
};

Log::Log(int descriptor, size_t max_backlog_bytes)
    : backlog_(std::make_shared<Backlog>(max_backlog_bytes)),
      writer_([backlog = backlog_, descriptor] {
        BlockSigpipeInThisThread();
        backlog->WriteTo(descriptor);
      }) {}

Log::~Log() {
  if (backlog_->Close(std::chrono::seconds(1))) {
    writer_.join();
  } else {
    writer_.detach();
  }
}

void Log::Write(const LogLine& line) { backlog_->Add(line.ToString()); }

int64_t Log::dropped_lines() const { return backlog_->dropped(); }

}  // namespace shardc::server
