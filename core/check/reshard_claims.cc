#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/base/arithmetic.h"
#include "core/base/status_macros.h"
#include "core/check/claims.h"

namespace shardc {
namespace {

using enum CollectiveKind;

// Rewrites `axes` as digits of a device's index over `numbering`, which become parts of an axis of
// no mesh. What lies outside `numbering` stays as it is. Nothing if the two cut an axis
// differently.
std::optional<AxisList> AsDigits(AxisSpan axes, AxisSpan numbering) {
  AxisList digits;
  for (AxisRef rest : axes) {
    while (rest.size > 1) {
      AxisRef digit = rest;
      int32_t end = rest.end();
      int32_t place = 1;
      for (const AxisRef part : numbering) {
        const bool same_axis = part.mesh == rest.mesh && part.axis == rest.axis;
        if (same_axis && part.pre_size > rest.pre_size) {
          end = std::min(end, part.pre_size);
        } else if (same_axis && part.end() > rest.pre_size) {
          end = std::min(end, part.end());
          if (rest.pre_size % part.pre_size != 0 || part.end() % end != 0) return std::nullopt;
          digit = {.mesh = -1, .pre_size = place * (rest.pre_size / part.pre_size)};
        }
        place *= part.size;
      }
      if (end % rest.pre_size != 0 || rest.end() % end != 0) return std::nullopt;
      digit.size = end / rest.pre_size;
      Append(digits, digit);
      rest = rest.Minor(digit.size);
    }
  }
  return digits;
}

// Whether a device's index over `a` is that over `b` of the device that has the same number.
bool SameDigits(AxisSpan a, AxisSpan a_numbering, AxisSpan b, AxisSpan b_numbering) {
  const std::optional<AxisList> digits = AsDigits(a, a_numbering);
  return digits.has_value() && digits == AsDigits(b, b_numbering);
}

std::vector<int64_t> IndexByDevice(MeshSpan meshes, AxisSpan axes) {
  std::vector<int64_t> indices(DeviceCount(meshes));
  for (int64_t position = 0; position < std::ssize(indices); ++position) {
    for (const AxisRef axis : axes) {
      const std::vector<int64_t>& ids = meshes[axis.mesh].device_ids;
      int64_t& index = indices[ids.empty() ? position : ids[position]];
      index = index * axis.size + position / Stride(meshes, axis) % axis.size;
    }
  }
  return indices;
}

// Whether every device has the same index over both.
bool SameIndex(MeshSpan meshes, const AxisList& a, const AxisList& b) {
  if (a.empty() || b.empty() || a[0].mesh == b[0].mesh) return a == b;
  if (meshes[a[0].mesh].device_ids == meshes[b[0].mesh].device_ids) {
    return SameDigits(a, AllAxes(meshes, a[0].mesh), b, AllAxes(meshes, b[0].mesh));
  }
  // Only meshes that list their devices come here.
  return IndexByDevice(meshes, a) == IndexByDevice(meshes, b);
}

absl::Status CheckNoMovement(MeshSpan meshes, const Sharding& from, const Sharding& to) {
  bool same =
      from.combiner() == to.combiner() && SameIndex(meshes, from.unreduced(), to.unreduced());
  for (int d = 0; d < from.rank(); ++d) same = same && SameIndex(meshes, from.dim(d), to.dim(d));
  return Require(same, "nothing moves, but the layouts place data differently");
}

absl::Status CheckPermute(MeshSpan meshes, const Sharding& from, const Collective& permute,
                          const Sharding& to) {
  const AxisList& receivers = permute.axes;
  const AxisList& senders = permute.source_axes.empty() ? receivers : permute.source_axes;
  const bool all_devices =
      GroupSize(receivers) == DeviceCount(meshes) && GroupSize(senders) == DeviceCount(meshes);
  RETURN_IF_ERROR(Require(all_devices || AsSet(senders) == AsSet(receivers),
                          "the permute's senders are not its receivers"));
  RETURN_IF_ERROR(Require(permute.sources.empty(), "a reshard permutes by a table"));
  RETURN_IF_ERROR(Require(from.unreduced() == to.unreduced() && from.combiner() == to.combiner() &&
                              !Conflict(from.unreduced(), senders),
                          "the permute disturbs a pending reduction"));
  for (int d = 0; d < from.rank(); ++d) {
    RETURN_IF_ERROR(Require(SameDigits(from.dim(d), senders, to.dim(d), receivers),
                            "the permute delivers the wrong tiles"));
  }
  return absl::OkStatus();
}

// `more` has the reductions of `fewer` pending, and those over the collective's axes.
bool DiffersByAxes(const Sharding& more, const Collective& collective, const Sharding& fewer) {
  return more.unreduced() == AsSet(Joined(fewer.unreduced(), collective.axes)) &&
         more.combiner() == collective.combiner &&
         (fewer.unreduced().empty() || fewer.combiner() == collective.combiner);
}

bool ChangesPendingRightly(const Sharding& from, const Collective& collective, const Sharding& to) {
  if (collective.kind == kUnreduce) return DiffersByAxes(to, collective, from);
  if (collective.kind == kAllReduce || collective.kind == kReduceScatter) {
    return DiffersByAxes(from, collective, to);
  }
  return from.unreduced() == to.unreduced() && from.combiner() == to.combiner();
}

// Whether the lists, one for each dimension, hold just the collective's axes if it has such lists.
bool HasLists(bool expected, const std::vector<AxisList>& lists, const Collective& collective,
              int rank) {
  if (!expected) return lists.empty();
  AxisList axes;
  for (const AxisList& list : lists) Append(axes, list);
  return std::ssize(lists) == rank && AsSet(axes) == AsSet(collective.axes);
}

// `fine` is `coarse` and then `more`, and its tiles laid end to end are those of `coarse`.
bool Refines(int64_t size, const AxisList& coarse, AxisSpan more, const AxisList& fine) {
  if (Joined(coarse, more) != fine) return false;
  if (size == kDynamic || coarse.empty()) return true;
  return CeilDivide(size, GroupSize(coarse)) ==
         SaturatingMultiply(CeilDivide(size, GroupSize(fine)), GroupSize(more));
}

absl::Status CheckDimensions(const Type& global, const Sharding& from, const Collective& collective,
                             const Sharding& to) {
  const CollectiveKind kind = collective.kind;
  const bool joins = kind == kAllGather || kind == kAllToAll;
  const bool splits = kind == kSlice || kind == kAllToAll || kind == kReduceScatter;
  RETURN_IF_ERROR(Require(HasLists(joins, collective.joins, collective, global.rank()) &&
                              HasLists(splits, collective.splits, collective, global.rank()),
                          "the collective joins or splits by other axes than it spans"));
  for (int d = 0; d < global.rank(); ++d) {
    const AxisSpan joined = joins ? AxisSpan(collective.joins[d]) : AxisSpan();
    const AxisSpan split = splits ? AxisSpan(collective.splits[d]) : AxisSpan();
    const bool right =
        joined.empty() ? Refines(global.dims[d], from.dim(d), split, to.dim(d))
                       : split.empty() && Refines(global.dims[d], to.dim(d), joined, from.dim(d));
    RETURN_IF_ERROR(Require(right, "the collective does not give the layout that is claimed"));
  }
  return absl::OkStatus();
}

// Only a dimension that is cut may be padded, and only to whole pieces.
bool PadsRightly(const Type& global, const Sharding& from, const Type& operand,
                 const Collective& collective, const Sharding& to) {
  Type expected = global.Tile(from);
  const Dims pieces = to.TileShape(global.dims);
  for (int d = 0; d < std::ssize(collective.splits); ++d) {
    if (collective.splits[d].empty() || pieces[d] == kDynamic) continue;
    expected.dims[d] = SaturatingMultiply(pieces[d], GroupSize(collective.splits[d]));
  }
  return operand == expected;
}

}  // namespace

absl::Status CheckReshard(MeshSpan meshes, const Type& global, const Sharding& from,
                          const Type& operand, const Collective& collective, const Sharding& to) {
  if (global.Bytes() == 0) return absl::OkStatus();
  RETURN_IF_ERROR(Require(collective.kind != kIndex, "an axis index stands for a reshard"));
  if (collective.kind == kPermute) {
    RETURN_IF_ERROR(CheckPermute(meshes, from, collective, to));
  } else if (collective.axes.empty()) {
    RETURN_IF_ERROR(CheckNoMovement(meshes, from, to));
  } else {
    RETURN_IF_ERROR(Require(ChangesPendingRightly(from, collective, to),
                            "the collective does not leave pending what is claimed"));
    RETURN_IF_ERROR(CheckDimensions(global, from, collective, to));
  }
  return Require(PadsRightly(global, from, operand, collective, to),
                 "the collective's operand has the wrong padding");
}

}  // namespace shardc
