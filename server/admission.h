// A fixed number of workers behind a bounded queue. It knows neither gRPC nor the compiler.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

namespace shardc::server {

struct Capacity {
  int64_t workers = 1;
  int64_t max_queue = 0;        // Jobs that may wait for a worker.
  int64_t max_queue_bytes = 0;  // Their sizes, summed.
};

// Runs jobs in order of arrival. A job that finds a worker free is always taken; any other is taken
// only if it fits the queue.
//
// Invariant: a job that Submit() took is either run once or withdrawn once, never both.
// Safe to share between threads. No method waits for a job.
class Admission {
 public:
  class Job {
   public:
    virtual ~Job() = default;
    // Workers are numbered from 0.
    virtual void Run(int64_t worker) = 0;
    // Follows Run() once the worker counts as free, so that whoever hears of the result finds room
    // for its next job. The job may delete itself in here.
    virtual void Deliver() = 0;
  };

  struct Load {
    int64_t running = 0;
    int64_t waiting = 0;
    int64_t waiting_bytes = 0;
  };

  explicit Admission(const Capacity& capacity);
  // Runs what still waits.
  ~Admission();

  // Whether Submit() would take a small enough job now.
  bool HasRoom() const;
  // False if there is no room. The job must live until it is delivered or withdrawn.
  bool Submit(Job& job, int64_t bytes);
  // False if the job does not wait: it was never taken, or a worker has it.
  bool Withdraw(const Job& job);

  Load load() const;
  // How long a job that found no room should stay away: until about half the queue has run.
  std::chrono::milliseconds RetryDelay() const;

 private:
  struct Entry {
    Job* job;
    int64_t bytes;
  };

  bool Fits(int64_t bytes) const;
  void Work(int64_t worker);
  // Waits for a job. Null once there will be no more.
  Job* Take();
  void Release(std::chrono::duration<double> run_time);

  const Capacity capacity_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Entry> waiting_;
  int64_t waiting_bytes_ = 0;
  int64_t running_ = 0;
  std::chrono::duration<double> recent_run_time_{0};  // A moving average.
  bool closing_ = false;
  std::vector<std::thread> workers_;
};

}  // namespace shardc::server
