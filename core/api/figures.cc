#include "core/api/figures.h"

#include <cstdint>

#include "core/base/arithmetic.h"

namespace shardc::api {
namespace {

bool SameHostUse(const v1::HostUse& a, const v1::HostUse& b) {
  return a.peak_bytes() == b.peak_bytes() && a.to_host_bytes() == b.to_host_bytes() &&
         a.from_host_bytes() == b.from_host_bytes();
}

bool AgreeFully(const v1::Summary& a, const v1::Summary& b) {
  const bool timed = a.has_timing() && b.has_timing();
  const bool estimated = a.has_memory() && b.has_memory();
  return a.flops_per_device() == b.flops_per_device() && a.exact() == b.exact() &&
         a.peak_memory_bytes() == b.peak_memory_bytes() && SameHostUse(a.host(), b.host()) &&
         (!estimated || a.memory().peak_bytes() == b.memory().peak_bytes()) &&
         (!timed || a.timing().step_seconds() == b.timing().step_seconds());
}

// Each model defines memory and time anew. The flops of dots and convolutions have always been
// counted alike, and since the second model so have those of kernels, and copies to the host.
bool AgreeAcrossModels(const v1::Summary& older, const v1::Summary& newer) {
  const bool same_flops = older.flops_per_device() == newer.flops_per_device();
  if (!older.has_cost_model()) return same_flops || !CountFlopsAlike(older, newer);
  return same_flops && older.exact() == newer.exact() &&
         older.host().to_host_bytes() == newer.host().to_host_bytes() &&
         older.host().from_host_bytes() == newer.host().from_host_bytes();
}

}  // namespace

int64_t PeakBytes(const v1::Summary& summary) {
  return summary.has_memory() ? summary.memory().peak_bytes() : summary.peak_memory_bytes();
}

bool HasExactBytes(const v1::Summary& summary) {
  const bool of_work = summary.flops_unknown() || summary.elements_per_device() == kSaturated;
  return summary.exact() || (of_work && !summary.bytes_unknown());
}

bool HasExactFlops(const v1::Summary& summary) {
  return summary.exact() || (summary.bytes_unknown() && !summary.flops_unknown());
}

bool HasExactMemory(const v1::Summary& summary) {
  return summary.has_memory() ? !summary.memory().bytes_unknown() : summary.exact();
}

bool CountFlopsAlike(const v1::Summary& a, const v1::Summary& b) {
  if (a.has_cost_model() == b.has_cost_model()) return true;
  return a.exact() && b.exact() && !a.has_kernel_flops_per_device() &&
         !b.has_kernel_flops_per_device();
}

bool SameCostModel(const v1::Summary& a, const v1::Summary& b) {
  return a.cost_model() == b.cost_model();
}

bool SameTotals(const v1::Summary& a, const v1::Summary& b) {
  if (a.bytes_per_device() != b.bytes_per_device()) return false;
  if (a.collective_count() != b.collective_count()) return false;
  if (SameCostModel(a, b)) return AgreeFully(a, b);
  return a.cost_model() < b.cost_model() ? AgreeAcrossModels(a, b) : AgreeAcrossModels(b, a);
}

bool DiffersVisibly(const v1::DiffResponse& diff) {
  return diff.mesh().changed() || diff.summary().changed() || !diff.arguments().empty() ||
         !diff.results().empty() || !diff.added().empty() || !diff.removed().empty();
}

}  // namespace shardc::api
