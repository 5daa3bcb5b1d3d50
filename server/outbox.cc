#include "server/outbox.h"

#include <chrono>
#include <cstdint>
#include <mutex>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace shardc::server {

absl::Status Outbox::Enter(Reply& reply, int64_t bytes,
                           absl::FunctionRef<absl::Status()> interrupt) {
  constexpr std::chrono::milliseconds kBetweenLooks(5);
  std::unique_lock lock(mutex_);
  while (!entries_.empty() && bytes > rules_.max_bytes - load_.bytes) {
    CutOverdue();
    if (bytes <= rules_.small_bytes) break;
    if (absl::Status reason = interrupt(); !reason.ok()) return reason;
    left_.wait_for(lock, kBetweenLooks);
  }
  const std::chrono::duration<double> to_read(static_cast<double>(bytes) / rules_.bytes_per_second);
  entries_[&reply] = {bytes,
                      Clock::now() + std::chrono::ceil<Clock::duration>(rules_.patience + to_read)};
  load_.bytes += bytes;
  return absl::OkStatus();
}

void Outbox::Leave(Reply& reply) {
  const std::lock_guard lock(mutex_);
  const auto entry = entries_.find(&reply);
  if (entry == entries_.end()) return;
  load_.bytes -= entry->second.bytes;
  entries_.erase(entry);
  left_.notify_all();
}

Outbox::Load Outbox::load() const {
  const std::lock_guard lock(mutex_);
  return load_;
}

void Outbox::CutOverdue() {
  const Clock::time_point now = Clock::now();
  for (auto& [reply, entry] : entries_) {
    if (entry.due > now) continue;
    entry.due = Clock::time_point::max();
    ++load_.cut_replies;
    reply->Cut();
  }
}

}  // namespace shardc::server
