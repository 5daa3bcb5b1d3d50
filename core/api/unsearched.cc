#include "core/api/unsearched.h"

#include <cmath>
#include <cstdint>
#include <utility>

#include "core/api/reply.h"
#include "core/api/timing.h"

namespace shardc::api {
namespace {

template <typename Number>
bool ChangesMuch(Number before, Number after) {
  const double change = std::abs(static_cast<double>(after - before));
  return change > 0 && change >= kLargeChangeBySearch * static_cast<double>(before);
}

bool ChangesFit(const v1::Summary& before, const v1::Summary& after, int64_t limit) {
  if (limit == 0 && !after.has_timing()) return false;
  return (limit > 0 && before.peak_memory_bytes() > limit) ||
         before.timing().fits() != after.timing().fits() ||
         ChangesMuch(before.peak_memory_bytes(), after.peak_memory_bytes());
}

}  // namespace

v1::Summary Summarize(const Compiled& plan) {
  v1::CompileResponse response;
  WriteSummary(plan.device.program.tables(), plan.estimate.schedule, *response.mutable_summary());
  WriteEstimates(plan, /*with_timeline=*/false, response);
  return response.summary();
}

void WriteUnsearched(const Compiled& plan, const v1::PlanOptions& options,
                     v1::CompileResponse& response) {
  if (!plan.unsearched_summary.has_value()) return;
  v1::Summary before = *plan.unsearched_summary;
  const v1::Summary& after = response.summary();
  if (ChangesMuch(before.bytes_per_device(), after.bytes_per_device()) ||
      ChangesMuch(before.timing().step_seconds(), after.timing().step_seconds()) ||
      ChangesFit(before, after, options.memory_limit_bytes())) {
    before.mutable_memory()->clear_live();
    *response.mutable_unsearched() = std::move(before);
  }
}

}  // namespace shardc::api
