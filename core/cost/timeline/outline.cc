#include "core/cost/timeline/outline.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "core/base/arithmetic.h"
#include "core/cost/schedule/payloads.h"
#include "core/ir/origins.h"
#include "core/ops/memory_kinds.h"
#include "core/ops/table.h"

namespace shardc::timeline {
namespace {

// What buffers that are alike share.
using Likeness = std::tuple<Role, TypeId, std::string_view, std::string_view, int32_t, std::string>;

Likeness LikenessOf(const Program& program, const Buffer& buffer, OpId writer) {
  const Value& value = program.value(buffer.value);
  if (!writer.valid()) return {buffer.role, value.type, "", "", 0, ""};
  const OpView op = program.op(writer);
  const OriginId id = op.location().origin;
  const Origin origin = id.valid() ? program.tables().origins()[id] : Origin();
  return {buffer.role, value.type,  LocalOpName(op),
          origin.file, origin.line, ScopeKey(program.tables(), id)};
}

void Add(Figure& sum, int64_t bytes, bool exact) {
  sum.value = SaturatingAdd(sum.value, bytes);
  sum.exact = sum.exact && exact && sum.value != kSaturated;
}

// The innermost loop that holds both. A loop stands after the one around it.
int32_t CommonLoop(const std::vector<Loop>& loops, int32_t a, int32_t b) {
  while (a != b) {
    int32_t& inner = a > b ? a : b;
    inner = loops[inner].parent;
  }
  return a;
}

// Merges neighbours for as long as they last no longer than `longest` together.
std::vector<ComputeSpan> MergeUpTo(const std::vector<ComputeSpan>& spans,
                                   const std::vector<Loop>& loops, double longest) {
  std::vector<ComputeSpan> merged;
  double longest_kernel = 0;
  for (const ComputeSpan& span : spans) {
    const double end = span.start + span.duration;
    if (merged.empty() || end - merged.back().start > longest) {
      merged.push_back(span);
      longest_kernel = span.busy;
      continue;
    }
    ComputeSpan& last = merged.back();
    last.busy += span.busy;
    last.duration = std::max(end - last.start, last.busy);
    last.kernels += span.kernels;
    last.loop = CommonLoop(loops, last.loop, span.loop);
    if (span.busy > longest_kernel) last.op = span.op;
    longest_kernel = std::max(longest_kernel, span.busy);
  }
  return merged;
}

}  // namespace

std::string_view LocalOpName(const OpView& op) {
  if (IsMove(op)) return "host copy";
  return op.kind() == OpKind::kCollective ? CollectiveName(op.collective().kind) : OpName(op);
}

std::vector<LiveGroup> LargestLive(const DeviceProgram& device, const Timeline& timeline,
                                   size_t most) {
  const bool fold = timeline.live_at_peak.size() > most;
  const std::vector<Writer> writers = WritersOf(device.program, timeline.live_at_peak);
  std::vector<LiveGroup> groups;
  std::map<Likeness, size_t> numbers;
  for (size_t i = 0; i < writers.size(); ++i) {
    const Buffer& buffer = timeline.live_at_peak[i];
    if (buffer.bytes == 0) continue;
    const Writer writer = writers[i];
    const size_t number =
        fold ? numbers.try_emplace(LikenessOf(device.program, buffer, writer.op), groups.size())
                   .first->second
             : groups.size();
    if (number == groups.size()) groups.push_back({.first = buffer, .writer = writer, .count = 0});
    ++groups[number].count;
    groups[number].bytes = SaturatingAdd(groups[number].bytes, buffer.bytes);
  }
  std::ranges::sort(groups, {}, [](const LiveGroup& group) {
    return std::tuple(-group.bytes, group.first.value, group.first.role);
  });
  groups.resize(std::min(groups.size(), most));
  IdVector<ValueId, char> is_listed(device.program.value_ids().size());
  for (const LiveGroup& group : groups) is_listed[group.first.value] = 1;
  for (const Tile& tile : device.tiles) {
    if (is_listed[tile.local] == 0) continue;
    for (LiveGroup& group : groups) {
      if (group.first.value == tile.local && !group.source.valid()) group.source = tile.global;
    }
  }
  return groups;
}

std::vector<AxisBytes> BytesByAxis(MeshSpan meshes, const Schedule& schedule) {
  std::vector<AxisBytes> all;
  std::vector<size_t> first_of_mesh;
  for (int mesh = 0; mesh < std::ssize(meshes); ++mesh) {
    first_of_mesh.push_back(all.size());
    for (int axis = 0; axis < std::ssize(meshes[mesh].axes); ++axis) {
      all.push_back({.axis = WholeAxis(meshes, mesh, axis)});
    }
  }
  Figure elsewhere;
  for (const Transfer& transfer : schedule.transfers) {
    const Figure once = transfer.received_bytes;
    const Figure runs = transfer.count;
    if (!transfer.counted || (once.value == 0 && once.exact) || runs.value == 0) continue;
    const int64_t bytes = SaturatingMultiply(once.value, runs.value);
    const bool exact = once.exact && runs.exact && bytes != kSaturated;
    if (transfer.axes.empty()) Add(elsewhere, bytes, exact);
    // Tiles grow from stage to stage of a gather. In an exchange, most go furthest.
    const CollectiveKind pattern = PatternOf(transfer.kind);
    const bool exchange =
        pattern == CollectiveKind::kAllToAll || pattern == CollectiveKind::kPermute;
    const int64_t group = GroupSize(transfer.axes);
    int64_t reached = 1;
    int64_t given = 0;
    for (const AxisRef axis : AsSet(transfer.axes)) {
      reached *= axis.size;
      const int64_t peers = exchange ? group - group / reached : reached - 1;
      const auto so_far = static_cast<int64_t>(Bytes{bytes} * peers / (group - 1));
      Add(all[first_of_mesh[axis.mesh] + axis.axis].bytes, so_far - given, exact);
      given = so_far;
    }
  }
  if (elsewhere.value > 0 || !elsewhere.exact) all.push_back({{.mesh = -1}, elsewhere});
  return all;
}

// Two neighbours that stay apart last longer than the bound together. So a bound of twice the whole
// time over `most` is always enough, and the doubling ends.
std::vector<ComputeSpan> MergeSpans(const std::vector<ComputeSpan>& spans,
                                    const std::vector<Loop>& loops, size_t most) {
  if (spans.size() <= most) return spans;
  const double whole = spans.back().start + spans.back().duration;
  for (double longest = whole / static_cast<double>(64 * most);; longest *= 2) {
    std::vector<ComputeSpan> merged = MergeUpTo(spans, loops, longest);
    if (merged.size() <= most) return merged;
  }
}

std::vector<MemorySample> ThinSamples(const std::vector<MemorySample>& samples, size_t most) {
  const auto run = static_cast<size_t>(CeilDivide(std::ssize(samples), static_cast<int64_t>(most)));
  std::vector<MemorySample> thinned;
  for (size_t i = 0; i < samples.size(); ++i) {
    if (i % run == 0) thinned.push_back(samples[i]);
    thinned.back().bytes = std::max(thinned.back().bytes, samples[i].bytes);
  }
  return thinned;
}

}  // namespace shardc::timeline
