#include "server/metrics.h"

#include <sys/resource.h>
#include <unistd.h>

#include <cstdint>
#include <exception>
#include <fstream>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "core/api/api.h"
#include "prometheus/collectable.h"
#include "prometheus/counter.h"
#include "prometheus/exposer.h"
#include "prometheus/histogram.h"
#include "prometheus/metric_family.h"
#include "prometheus/registry.h"

namespace shardc::server {
namespace {

using prometheus::MetricFamily;
using Counters = prometheus::Family<prometheus::Counter>;
using Histograms = prometheus::Family<prometheus::Histogram>;
using Buckets = prometheus::Histogram::BucketBoundaries;

MetricFamily Gauge(const char* name, const char* help, double value) {
  MetricFamily family{.name = name, .help = help, .type = prometheus::MetricType::Gauge};
  family.metric.emplace_back().gauge.value = value;
  return family;
}

MetricFamily Total(const char* name, const char* help, double value) {
  MetricFamily family{.name = name, .help = help, .type = prometheus::MetricType::Counter};
  family.metric.emplace_back().counter.value = value;
  return family;
}

MetricFamily BuildInfo() {
  MetricFamily family = Gauge("shardc_build_info", "Always 1, with the version as a label.", 1);
  family.metric.front().label.push_back({.name = "version", .value = std::string(api::kVersion)});
  return family;
}

int64_t ResidentBytes() {
  int64_t all_pages = 0;
  int64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> all_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

double CpuSeconds() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return absl::ToDoubleSeconds(absl::DurationFromTimeval(usage.ru_utime) +
                               absl::DurationFromTimeval(usage.ru_stime));
}

// The metrics that are read at each scrape, where the others are counted as requests end.
class State final : public prometheus::Collectable {
 public:
  explicit State(std::function<Snapshot()> snapshot) : snapshot_(std::move(snapshot)) {}

  std::vector<MetricFamily> Collect() const override {
    const Snapshot now = snapshot_();
    std::vector<MetricFamily> families = {
        BuildInfo(),
        Gauge("shardc_ready", "1 while serving, 0 while draining.", now.ready ? 1 : 0),
        Gauge("shardc_workers", "Requests that can run at once.", now.capacity.workers),
        Gauge("shardc_busy_workers", "Requests that run now.", now.load.running),
        Gauge("shardc_queue_length", "Requests that wait for a worker.", now.load.waiting),
        Gauge("shardc_queue_bytes", "The size of the requests that wait.", now.load.waiting_bytes),
        Gauge("shardc_max_queue_length", "Requests that may wait.", now.capacity.max_queue),
        Gauge("shardc_unread_bytes", "The size of the replies not yet read.", now.unread.bytes),
        Total("shardc_cut_replies_total", "Replies dropped unread, to make room for others.",
              now.unread.cut_replies),
        Total("shardc_dropped_log_lines_total", "Log lines that could not be written.",
              now.dropped_log_lines),
        Gauge("process_resident_memory_bytes", "Resident memory, with that of the workers.",
              ResidentBytes() + now.workers.resident_bytes),
        Total("process_cpu_seconds_total", "User and system CPU time, with that of the workers.",
              CpuSeconds() + now.workers.cpu_seconds),
        Gauge("process_start_time_seconds", "When the server started.",
              absl::ToUnixSeconds(start_)),
    };
    if (now.certificate_expiry.has_value()) {
      families.push_back(Gauge("shardc_certificate_expiry_timestamp_seconds",
                               "When the certificate in use expires.",
                               absl::ToUnixSeconds(*now.certificate_expiry)));
    }
    return families;
  }

 private:
  std::function<Snapshot()> snapshot_;
  absl::Time start_ = absl::Now();
};

class PrometheusMetrics final : public Metrics {
 public:
  PrometheusMetrics(const std::string& address, std::function<Snapshot()> snapshot)
      : state_(std::make_shared<State>(std::move(snapshot))), exposer_(address) {
    exposer_.RegisterCollectable(registry_);
    exposer_.RegisterCollectable(state_);
  }

  int port() const override { return exposer_.GetListeningPorts().front(); }

  void Count(const Record& request) override {
    const prometheus::Labels method = {{"method", std::string(request.method)}};
    prometheus::Labels outcome = method;
    outcome["status"] = absl::StatusCodeToString(request.status);
    requests_.Add(outcome).Increment();
    if (!request.code.empty()) errors_.Add({{"code", request.code}}).Increment();
    received_.Add(method).Increment(request.request_bytes);
    sent_.Add(method).Increment(request.reply_bytes);
    if (!request.ran) return;
    queue_time_.Add(method, seconds_).Observe(absl::ToDoubleSeconds(request.queue_time));
    work_time_.Add(method, seconds_).Observe(absl::ToDoubleSeconds(request.work_time));
    memory_.Add(method, bytes_).Observe(request.memory_bytes);
  }

 private:
  Counters& NewCounters(const char* name, const char* help) {
    return prometheus::BuildCounter().Name(name).Help(help).Register(*registry_);
  }
  Histograms& NewHistograms(const char* name, const char* help) {
    return prometheus::BuildHistogram().Name(name).Help(help).Register(*registry_);
  }

  const Buckets seconds_ = {0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300};
  const Buckets bytes_ = {0x1p20, 0x1p22, 0x1p24, 0x1p26, 0x1p28, 0x1p30, 0x1p32};

  std::shared_ptr<prometheus::Registry> registry_ = std::make_shared<prometheus::Registry>();
  Counters& requests_ = NewCounters("shardc_requests_total", "Requests that have ended.");
  Counters& errors_ = NewCounters("shardc_errors_total", "Errors, by their diagnostic's code.");
  Counters& received_ = NewCounters("shardc_request_bytes_total", "Requests, as they were sent.");
  Counters& sent_ = NewCounters("shardc_reply_bytes_total", "Replies, before compression.");
  Histograms& queue_time_ = NewHistograms("shardc_queue_seconds", "The wait for a worker.");
  Histograms& work_time_ = NewHistograms("shardc_work_seconds", "The time on a worker.");
  Histograms& memory_ = NewHistograms("shardc_request_memory_bytes", "A request's peak memory.");
  std::shared_ptr<State> state_;
  prometheus::Exposer exposer_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Metrics>> Metrics::Serve(const std::string& address,
                                                        std::function<Snapshot()> snapshot) {
  try {
    return std::make_unique<PrometheusMetrics>(address, std::move(snapshot));
  } catch (const std::exception& error) {  // The library's only way to say that it cannot listen.
    return absl::UnavailableError(error.what());
  }
}

}  // namespace shardc::server
