#include "core/api/breakdown_messages.h"

#include <cstdint>

#include "core/api/diagnostics.h"
#include "core/base/status_macros.h"
#include "core/explain/breakdown.h"

namespace shardc::api {
namespace {

using explain::Pass;

void WriteCost(const explain::Share& share, bool timed, v1::Cost& out) {
  if (timed) {
    out.set_seconds(share.seconds);
    out.set_exposed_seconds(share.exposed_seconds);
  }
  out.set_flops(share.flops);
  out.set_received_bytes(share.received_bytes);
  out.set_live_bytes(share.live_bytes);
}

void WriteScope(const explain::ScopeCost& scope, bool timed, v1::ScopeCost& out) {
  static_assert(static_cast<v1::ScopeKind>(explain::ScopeKind::kRest) == v1::SCOPE_KIND_REST);
  out.set_kind(static_cast<v1::ScopeKind>(scope.kind));
  out.set_name(ValidUtf8(scope.name));
  out.set_path(ValidUtf8(scope.path));
  if (scope.parent >= 0) out.set_parent(scope.parent);
  out.set_count(scope.count);
  WriteCost(scope.passes.Total(), timed, *out.mutable_total());
  WriteCost(scope.passes[Pass::kForward], timed, *out.mutable_forward());
  WriteCost(scope.passes[Pass::kBackward], timed, *out.mutable_backward());
  WriteCost(scope.passes[Pass::kRecomputed], timed, *out.mutable_recomputed());
  WriteCost(scope.passes[Pass::kOther], timed, *out.mutable_other());
}

}  // namespace

absl::Status WriteBreakdown(const CostedPlan& plan, Context& context, v1::Breakdown& out) {
  ASSIGN_OR_RETURN(const explain::Breakdown breakdown,
                   explain::BreakDown(plan.device, plan.estimate, context));
  const bool timed = plan.machine.has_value();
  for (const explain::ScopeCost& scope : breakdown.scopes)
    WriteScope(scope, timed, *out.add_scopes());
  out.set_model_flops_per_device(breakdown.model_flops);
  if (!breakdown.hint.empty()) out.set_hint(breakdown.hint);

  const int64_t flops = plan.estimate.schedule.totals.flops.value;
  const double step = plan.estimate.timeline.durations.step();
  if (!plan.machine.has_value() || flops == 0 || step == 0) return absl::OkStatus();
  const double rate = plan.machine->hardware().FlopsPerSecond(breakdown.flop_type);
  v1::Utilization& utilization = *out.mutable_utilization();
  utilization.set_mfu(static_cast<double>(breakdown.model_flops) / (rate * step));
  utilization.set_hfu(static_cast<double>(flops) / (rate * step));
  utilization.set_peak_flops_per_second(rate);
  utilization.set_element_type(ElementName(breakdown.flop_type));
  return absl::OkStatus();
}

}  // namespace shardc::api
