#include "server/admission.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <thread>

namespace shardc::server {

Admission::Admission(const Capacity& capacity) : capacity_(capacity) {
  for (int64_t i = 0; i < capacity.workers; ++i) workers_.emplace_back([this, i] { Work(i); });
}

Admission::~Admission() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  changed_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

bool Admission::HasRoom() const {
  const std::lock_guard lock(mutex_);
  return Fits(/*bytes=*/0);
}

bool Admission::Submit(Job& job, int64_t bytes) {
  const std::lock_guard lock(mutex_);
  if (!Fits(bytes)) return false;
  waiting_.push_back({&job, bytes});
  waiting_bytes_ += bytes;
  changed_.notify_one();
  return true;
}

bool Admission::Withdraw(const Job& job) {
  const std::lock_guard lock(mutex_);
  const auto entry = std::ranges::find(waiting_, &job, &Entry::job);
  if (entry == waiting_.end()) return false;
  waiting_bytes_ -= entry->bytes;
  waiting_.erase(entry);
  return true;
}

Admission::Load Admission::load() const {
  const std::lock_guard lock(mutex_);
  return {.running = running_, .waiting = std::ssize(waiting_), .waiting_bytes = waiting_bytes_};
}

std::chrono::milliseconds Admission::RetryDelay() const {
  constexpr std::chrono::milliseconds kShortest(50);
  constexpr std::chrono::milliseconds kLongest(10'000);
  const std::lock_guard lock(mutex_);
  const int64_t rounds = 1 + std::ssize(waiting_) / 2 / capacity_.workers;
  return std::clamp(std::chrono::ceil<std::chrono::milliseconds>(recent_run_time_ * rounds),
                    kShortest, kLongest);
}

bool Admission::Fits(int64_t bytes) const {
  // The first entries belong to free workers that have yet to wake.
  const int64_t free_workers = capacity_.workers - running_;
  const int64_t queued = std::ssize(waiting_) - free_workers;
  if (queued < 0) return true;
  int64_t queued_bytes = waiting_bytes_;
  for (int64_t i = 0; i < free_workers; ++i) queued_bytes -= waiting_[i].bytes;
  return queued < capacity_.max_queue && bytes <= capacity_.max_queue_bytes - queued_bytes;
}

void Admission::Work(int64_t worker) {
  while (Job* job = Take()) {
    const auto start = std::chrono::steady_clock::now();
    job->Run(worker);
    Release(std::chrono::steady_clock::now() - start);
    job->Deliver();
  }
}

Admission::Job* Admission::Take() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return closing_ || !waiting_.empty(); });
  if (waiting_.empty()) return nullptr;
  const Entry entry = waiting_.front();
  waiting_.pop_front();
  waiting_bytes_ -= entry.bytes;
  ++running_;
  return entry.job;
}

void Admission::Release(std::chrono::duration<double> run_time) {
  constexpr double kWeightOfNewest = 0.125;
  const std::lock_guard lock(mutex_);
  --running_;
  recent_run_time_ += (run_time - recent_run_time_) * kWeightOfNewest;
}

}  // namespace shardc::server
