#include "core/api/timing.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/api/diagnostics.h"
#include "core/api/hardware_messages.h"
#include "core/api/host_messages.h"
#include "core/api/reply.h"
#include "core/base/arithmetic.h"
#include "core/base/status_macros.h"
#include "core/cost/hardware/machine.h"
#include "core/cost/time.h"
#include "core/cost/timeline/outline.h"
#include "core/cost/timeline/timeline.h"

namespace shardc::api {
namespace {

using hardware::Hardware;
using hardware::Machine;
using timeline::LocalOpName;
using timeline::Role;
using timeline::Timeline;

// As plan.proto states them.
constexpr int kCostModel = 3;
constexpr size_t kMostLiveValues = 16;
constexpr size_t kMostSpans = 20'000;
constexpr size_t kMostSamples = 4'000;

void WriteLinks(const Machine& machine, hardware::LinkSet links, List<std::string>& out) {
  for (const std::string& name : machine.LinkNames(links)) out.Add(ValidUtf8(name));
}

// The place of `value` among `values`, if it has one.
std::optional<int> IndexOf(const std::vector<ValueId>& values, ValueId value) {
  const auto found = std::ranges::find(values, value);
  if (found == values.end()) return std::nullopt;
  return static_cast<int>(found - values.begin());
}

void WriteMemory(const DeviceProgram& device, const Timeline& timeline, v1::MemoryEstimate& out) {
  const auto total = [&](Role role) {
    int64_t bytes = 0;
    for (const timeline::Buffer& buffer : timeline.live_at_peak) {
      if (buffer.role == role) bytes = SaturatingAdd(bytes, buffer.bytes);
    }
    return bytes;
  };
  out.set_peak_bytes(timeline.peak.bytes);
  out.set_argument_bytes(total(Role::kArgument));
  out.set_result_bytes(total(Role::kResult));
  out.set_temporary_bytes(total(Role::kTemporary));
  out.set_bytes_unknown(!timeline.exact_memory);
  for (const timeline::LiveGroup& group : LargestLive(device, timeline, kMostLiveValues)) {
    WriteLiveValue(device, group, *out.add_live());
  }
}

void WriteAxisTraffic(MeshSpan meshes, const Schedule& schedule, const Machine* machine,
                      List<v1::AxisTraffic>& out) {
  for (const auto& [axis, bytes] : timeline::BytesByAxis(meshes, schedule)) {
    v1::AxisTraffic& traffic = *out.Add();
    traffic.set_received_bytes(bytes.value);
    traffic.set_bytes_unknown(!bytes.exact);
    if (axis.mesh < 0) continue;
    traffic.set_axis(ValidUtf8(meshes[axis.mesh].axes[axis.axis].name));
    if (machine == nullptr) continue;
    WriteLinks(*machine, machine->Of({.axes = {axis}}).links, *traffic.mutable_links());
  }
}

void WriteTotals(const Hardware& chip, const Timeline& timeline, v1::Timing& out) {
  out.set_hardware(chip.name);
  out.set_step_seconds(timeline.durations.step());
  out.set_compute_seconds(timeline.durations.compute);
  out.set_exposed_seconds(timeline.durations.exposed);
  out.set_communication_seconds(timeline.durations.communication);
  out.set_seconds_unknown(!timeline.exact_times);
  if (timeline.exact_times && !chip.peak_rates) {
    const Interval interval =
        StepInterval(chip, timeline.durations.compute, timeline.durations.exposed);
    out.set_low_seconds(interval.low);
    out.set_high_seconds(interval.high);
  }
  out.set_chip_memory_bytes(chip.memory_bytes);
  out.set_reserved_memory_bytes(chip.reserved_memory_bytes);
  // An unknown size counts as 1, which can show that a plan is too large but not that it fits.
  const bool fits = timeline.peak.bytes <= chip.UsableMemoryBytes();
  if (timeline.exact_memory || !fits) out.set_fits(fits);
}

void WriteScheduleTimes(const Machine& machine, const Timeline& timeline, v1::Schedule& out) {
  for (int i = 0; i < out.collectives_size(); ++i) {
    const timeline::TransferTime& time = timeline.transfers[i];
    v1::Collective& collective = *out.mutable_collectives(i);
    collective.set_start_seconds(time.start);
    collective.set_duration_seconds(time.duration);
    collective.set_exposed_seconds(time.exposed);
    WriteLinks(machine, time.links, *collective.mutable_links());
    if (time.combined_with >= 0) collective.set_combined_with(time.combined_with);
  }
  for (int i = 0; i < out.loops_size(); ++i) {
    v1::Loop& loop = *out.mutable_loops(i);
    loop.set_start_seconds(timeline.loops[i].start);
    loop.set_trip_seconds(timeline.loops[i].trip);
    loop.set_duration_seconds(timeline.loops[i].duration);
  }
}

void WriteTimeline(const Program& local, const Schedule& schedule, const Timeline& timeline,
                   bool timed, v1::Timeline& out) {
  for (const timeline::ComputeSpan& span :
       MergeSpans(timeline.compute, schedule.loops, kMostSpans)) {
    v1::ComputeSpan& added = *out.add_compute();
    added.set_start_seconds(span.start);
    added.set_duration_seconds(span.duration);
    added.set_busy_seconds(span.busy);
    added.set_kernel_count(span.kernels);
    if (span.loop >= 0) added.set_loop(span.loop);
    added.set_op(span.op.valid() ? ValidUtf8(LocalOpName(local.op(span.op))) : "copy");
    if (!span.op.valid()) continue;
    WriteLocation(local.tables(), local.op(span.op).location(), *added.mutable_location());
  }
  for (const timeline::MemorySample& sample : ThinSamples(timeline.memory, kMostSamples)) {
    v1::MemorySample& added = *out.add_memory();
    added.set_position(sample.position);
    if (timed) added.set_seconds(sample.time);
    added.set_bytes(sample.bytes);
  }
}

}  // namespace

void WriteLiveValue(const DeviceProgram& device, const timeline::LiveGroup& group,
                    v1::LiveValue& out) {
  const Program& local = device.program;
  const Program& source = *device.source;
  out.set_role(group.first.role == Role::kArgument ? v1::VALUE_ROLE_ARGUMENT
               : group.first.role == Role::kResult ? v1::VALUE_ROLE_RESULT
                                                   : v1::VALUE_ROLE_TEMPORARY);
  out.set_local_type(ValidUtf8(FormatType(local.type(group.first.value))));
  out.set_count(group.count);
  out.set_bytes(group.bytes);
  out.set_stacked(group.writer.stacked);
  const OpId op = group.writer.op;
  Location location = op.valid() ? local.op(op).location() : Location();
  if (op.valid()) out.set_op(ValidUtf8(LocalOpName(local.op(op))));

  std::string_view name = group.source.valid() ? source.value(group.source).name : "";
  const std::optional<int> argument = IndexOf(source.main().arguments, group.source);
  const std::optional<int> result = IndexOf(local.main().results, group.first.value);
  if (argument.has_value()) {
    name = ArgumentName(source, *argument);
    if (!op.valid()) location = source.interface().arguments[*argument].location;
  }
  if (group.first.role == Role::kResult && result.has_value() &&
      !source.interface().results[*result].name.empty()) {
    name = source.interface().results[*result].name;
  }
  out.set_name(ValidUtf8(name));
  WriteLocation(local.tables(), location, *out.mutable_location());
}

void WriteEstimates(const Compiled& plan, bool with_timeline, v1::CompileResponse& out) {
  const auto& [schedule, timeline] = plan.estimate;
  const Machine* machine = plan.machine.has_value() ? &*plan.machine : nullptr;
  v1::Summary& summary = *out.mutable_summary();
  summary.set_cost_model(kCostModel);
  if (const int64_t flops = schedule.totals.kernel_flops.value; flops > 0) {
    summary.set_kernel_flops_per_device(flops);
  }
  WriteHostUse(plan, out);
  WriteMemory(plan.device, timeline, *summary.mutable_memory());
  WriteAxisTraffic(plan.device.program.meshes(), schedule, machine, *summary.mutable_axes());
  if (with_timeline) {
    WriteTimeline(plan.device.program, schedule, timeline, machine != nullptr,
                  *out.mutable_timeline());
  }
  if (machine == nullptr) return;
  summary.mutable_memory()->set_peak_seconds(timeline.peak.time);
  WriteTotals(machine->hardware(), timeline, *summary.mutable_timing());
  if (out.has_schedule()) WriteScheduleTimes(*machine, timeline, *out.mutable_schedule());
}

absl::Status WriteReshardTimes(const v1::Hardware& profile, const Tables& tables,
                               const ReshardPlan& plan, const Schedule& schedule,
                               v1::PlanReshardResponse& out) {
  ASSIGN_OR_RETURN(const Hardware chip, InField("hardware", ReadHardware(profile)));
  ASSIGN_OR_RETURN(const Machine machine, Machine::Create(chip, tables.meshes()));
  Timeline timeline;
  double& now = timeline.durations.exposed;
  for (const ReshardStep& step : plan.steps) {
    if (!tables[step.collective].MovesData()) continue;
    const hardware::TransferCost cost = machine.Of(tables[step.collective]);
    const double seconds = cost.Seconds(static_cast<double>(tables[step.operand].Bytes()));
    timeline.transfers.push_back({now, seconds, seconds, cost.links});
    now += seconds;
  }
  timeline.durations.communication = now;
  timeline.peak.bytes = schedule.totals.peak_memory_bytes.value;
  timeline.exact_times = timeline.exact_memory = schedule.totals.exact();
  WriteTotals(chip, timeline, *out.mutable_summary()->mutable_timing());
  WriteScheduleTimes(machine, timeline, *out.mutable_schedule());
  return absl::OkStatus();
}

}  // namespace shardc::api
