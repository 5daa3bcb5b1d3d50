#include "core/cost/hardware/machine.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/arithmetic.h"
#include "core/base/diagnostic.h"
#include "core/base/status_macros.h"

namespace shardc::hardware {
namespace {

constexpr int kFastLink = 0;
constexpr int kNetworkLink = 1;
constexpr int kToHostLink = 62;
constexpr int kFromHostLink = 63;
// Where no formula says how groups or pairs lie, this many are looked at.
constexpr int64_t kDevicesSampled = 1024;
constexpr int64_t kPairsSampled = 128;
constexpr int64_t kLargePrime = 2'654'435'761;

// The shape of `chips` with the most even lengths, in multiples of `unit` if it can be.
Dims NearestCube(int64_t chips, int dimensions, int64_t unit) {
  int64_t block = 1;
  for (int d = 0; d < dimensions; ++d) block = SaturatingMultiply(block, unit);
  const bool whole_blocks = unit > 0 && chips % block == 0;
  Dims shape(dimensions, whole_blocks ? unit : 1);
  int64_t rest = whole_blocks ? chips / block : chips;
  Dims primes;
  for (int64_t p = 2; p * p <= rest; ++p) {
    for (; rest % p == 0; rest /= p) primes.push_back(p);
  }
  primes.push_back(rest);
  for (auto p = primes.rbegin(); p != primes.rend(); ++p) *std::ranges::min_element(shape) *= *p;
  std::ranges::sort(shape);
  return shape;
}

// The products of the last one, two, ... of `sizes`.
Dims Boundaries(Dims sizes) {
  std::ranges::reverse(sizes);
  std::partial_sum(sizes.begin(), sizes.end(), sizes.begin(), std::multiplies<>());
  return sizes;
}

void KeepSlower(TransferCost& cost, const TransferCost& other) {
  cost.latency_seconds = std::max(cost.latency_seconds, other.latency_seconds);
  cost.seconds_per_byte = std::max(cost.seconds_per_byte, other.seconds_per_byte);
  cost.links |= other.links;
  cost.ramp_seconds = std::max(cost.ramp_seconds, other.ramp_seconds);
  cost.ring_seconds = std::max(cost.ring_seconds, other.ring_seconds);
}

}  // namespace

absl::StatusOr<Machine> Machine::Create(const Hardware& hardware, MeshSpan meshes, int64_t copies) {
  Machine machine(hardware, meshes);
  machine.copies_ = copies;
  const Place place = {.field = "options.hardware"};
  RETURN_IF_ERROR(At(place, machine.FindPinnedMesh()));
  RETURN_IF_ERROR(At(place, machine.AddLevels()));
  return machine;
}

absl::Status Machine::FindPinnedMesh() {
  if (hardware_.axes.empty()) return absl::OkStatus();
  for (const AxisLink& pin : hardware_.axes) {
    const auto has_it = [&](const Mesh& mesh) { return mesh.FindAxis(pin.axis).has_value(); };
    if (std::ranges::any_of(meshes_, has_it)) continue;
    return BadHardware(
        absl::StrCat("the hardware pins the axis `", pin.axis, "`, which no mesh has"),
        "name a whole axis of the program's mesh");
  }
  const Mesh* mesh = std::ranges::find_if(meshes_, [&](const Mesh& m) {
    return std::ranges::all_of(
        hardware_.axes, [&](const AxisLink& pin) { return m.FindAxis(pin.axis).has_value(); });
  });
  if (mesh == meshes_.end()) {
    return BadHardware("the hardware pins axes of different meshes", "pin those of one mesh");
  }
  pinned_mesh_ = static_cast<int>(mesh - meshes_.begin());
  positions_.resize(mesh->device_ids.size());
  for (int64_t i = 0; i < std::ssize(positions_); ++i) positions_[mesh->device_ids[i]] = i;
  return absl::OkStatus();
}

const AxisLink* Machine::PinOf(int axis) const {
  const auto pin =
      std::ranges::find(hardware_.axes, meshes_[pinned_mesh_].axes[axis].name, &AxisLink::axis);
  return pin == hardware_.axes.end() ? nullptr : &*pin;
}

int64_t Machine::PinnedSize(LinkKind kind) const {
  int64_t size = 1;
  for (const int axis : SeatingOrder()) {
    const AxisLink* pin = PinOf(axis);
    if (pin != nullptr && pin->kind == kind) size *= meshes_[pinned_mesh_].axes[axis].size;
  }
  return size;
}

std::vector<int> Machine::SeatingOrder() const {
  if (pinned_mesh_ < 0) return {};
  const auto rank = [&](int axis) {
    const AxisLink* pin = PinOf(axis);
    if (pin == nullptr) return 2;
    if (pin->kind == LinkKind::kFast) return 3;
    return pin->kind == LinkKind::kNetwork ? 1 : 0;
  };
  std::vector<int> order;
  for (int wanted = 0; wanted <= 3; ++wanted) {
    for (const AxisRef axis : AllAxes(meshes_, pinned_mesh_)) {
      if (rank(axis.axis) == wanted) order.push_back(axis.axis);
    }
  }
  return order;
}

// A node is filled before the next is begun, while slices of a torus are all alike.
absl::StatusOr<int64_t> Machine::DomainSize(int64_t devices) const {
  const int64_t together = PinnedSize(LinkKind::kFast);
  const int64_t most = hardware_.domain_size;
  const bool shaped = !hardware_.torus.shape.empty();
  if (together > most || (shaped && devices > most && most % together != 0)) {
    return BadHardware(
        absl::StrCat("the axes that are pinned to fast links span ", together,
                     " devices, but a domain has ", most,
                     together > most ? "" : ", which is no multiple of that"),
        shaped ? "pin other axes, or change torus.shape" : "pin fewer axes, or change domain_size");
  }
  if (shaped) return most;
  int64_t size = std::min(most, devices) / together * together;
  while (hardware_.torus.dimensions > 0 && devices % size != 0) size -= together;
  return size;
}

// Of the ways to turn it, the one in which most of its dimensions end where a mesh axis does.
Dims Machine::TorusShape(int64_t chips) const {
  const Torus& torus = hardware_.torus;
  if (!torus.shape.empty()) return torus.shape;
  Dims axis_sizes;
  for (const int axis : SeatingOrder()) axis_sizes.push_back(meshes_[pinned_mesh_].axes[axis].size);
  for (int mesh = 0; mesh < std::ssize(meshes_) && axis_sizes.empty(); ++mesh) {
    for (const AxisRef axis : AllAxes(meshes_, mesh)) axis_sizes.push_back(axis.size);
  }
  const Dims axis_ends = Boundaries(axis_sizes);
  const auto matches = [&](const Dims& shape) {
    return std::ranges::count_if(
        Boundaries(shape), [&](int64_t end) { return std::ranges::count(axis_ends, end) > 0; });
  };
  Dims shape = NearestCube(chips, torus.dimensions, torus.wrap_multiple);
  Dims best = shape;
  while (std::next_permutation(shape.begin(), shape.end())) {
    if (matches(shape) > matches(best)) best = shape;
  }
  return best;
}

void Machine::AddLevel(Level level) {
  if (!levels_.empty()) level.stride = levels_.back().stride * levels_.back().length;
  levels_.push_back(level);
}

absl::Status Machine::AddLevels() {
  const int64_t apart = PinnedSize(LinkKind::kNetwork);
  const int64_t devices = copies_ * DeviceCount(meshes_) / apart / PinnedSize(LinkKind::kDedicated);
  ASSIGN_OR_RETURN(const int64_t chips, DomainSize(devices));
  const Torus& torus = hardware_.torus;
  const Dims shape = torus.dimensions > 0 ? TorusShape(chips) : Dims{chips};
  const auto closes = [&](int64_t length) {
    return torus.wrap_multiple > 0 && length % torus.wrap_multiple == 0;
  };
  const bool may_wrap = !torus.wrap_together || std::ranges::all_of(shape, closes);
  for (auto length = shape.rbegin(); length != shape.rend(); ++length) {
    AddLevel({.length = *length,
              .link = hardware_.fast_link,
              .link_index = kFastLink,
              .torus = torus.dimensions > 0,
              .wraps = may_wrap && closes(*length)});
  }
  const int64_t domains = CeilDivide(devices, chips);
  if (domains * apart > 1 && hardware_.network.bytes_per_second == 0) {
    return BadHardware(absl::StrCat("the devices lie in ", domains * apart,
                                    " domains, but the hardware has no network"),
                       "give network.bytes_per_second, or raise domain_size");
  }
  AddLevel({.length = domains * apart, .link = hardware_.network, .link_index = kNetworkLink});

  const std::vector<int> order = SeatingOrder();
  if (pinned_mesh_ >= 0) seat_strides_.resize(meshes_[pinned_mesh_].axes.size());
  copy_stride_ = devices / copies_;
  int64_t stride = 1;
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    const AxisLink* pin = PinOf(*axis);
    const int64_t size = meshes_[pinned_mesh_].axes[*axis].size;
    // An axis that is not within domains starts at a new one, even if the last is not full.
    if (pin != nullptr && pin->kind != LinkKind::kFast) stride = std::max(stride, domains * chips);
    seat_strides_[*axis] = stride;
    stride *= size;
    if (pin == nullptr || pin->kind != LinkKind::kDedicated) continue;
    AddLevel(
        {.length = size, .link = pin->link, .link_index = static_cast<int>(link_names_.size())});
    link_names_.push_back(absl::StrCat("axis ", pin->axis));
  }
  return absl::OkStatus();
}

int64_t Machine::Seat(int64_t id) const {
  if (pinned_mesh_ < 0) return id;
  const std::vector<MeshAxis>& axes = meshes_[pinned_mesh_].axes;
  const int64_t copy_size = meshes_[pinned_mesh_].DeviceCount();
  int64_t position = positions_.empty() ? id % copy_size : positions_[id % copy_size];
  int64_t seat = id / copy_size * copy_stride_;
  for (size_t axis = axes.size(); axis-- > 0; position /= axes[axis].size) {
    seat += position % axes[axis].size * seat_strides_[axis];
  }
  return seat;
}

// The device with these indices over two lists of axes, which together span one mesh.
int64_t Machine::IdAt(AxisSpan others, int64_t group, AxisSpan axes, int64_t index) const {
  const auto offset = [&](AxisSpan list, int64_t rest) {
    int64_t sum = 0;
    for (size_t i = list.size(); i-- > 0; rest /= list[i].size) {
      sum += rest % list[i].size * Stride(meshes_, list[i]);
    }
    return sum;
  };
  const int64_t position = offset(others, group) + offset(axes, index);
  const std::vector<int64_t>& ids = meshes_[axes.front().mesh].device_ids;
  return ids.empty() ? position : ids[position];
}

TransferCost Machine::Of(const Collective& collective) const {
  if (GroupSize(collective.axes) == 1) return {};
  const Collective key = collective.kind == CollectiveKind::kPermute
                             ? collective
                             : Collective{.kind = collective.kind, .axes = AsSet(collective.axes)};
  const auto [entry, is_new] = known_.try_emplace(key);
  if (is_new) entry->second = Measure(key);
  return entry->second;
}

TransferCost Machine::Measure(const Collective& collective) const {
  const AxisList& axes = collective.axes;
  const AxisList others = Without(AllAxes(meshes_, axes.front().mesh), axes);
  if (collective.kind == CollectiveKind::kPermute) return Between(PairsOf(collective, others));
  if (const Spreads spreads = SpreadsOfAxes(axes); !spreads.empty()) {
    return OfGroup(collective.kind, spreads);
  }
  // Groups that straddle domains repeat soon, but listed devices may lie anywhere.
  const int64_t size = GroupSize(axes);
  int64_t groups = GroupSize(others);
  if (!ListsDevices(axes)) groups = std::min(groups, CeilDivide(kDevicesSampled, size));
  std::vector<int64_t> ids;
  for (int64_t i = 0; i < groups * size; ++i) ids.push_back(IdAt(others, i / size, axes, i % size));
  return Among(collective.kind, ids, size);
}

bool Machine::ListsDevices(AxisSpan axes) const {
  const int mesh = axes.front().mesh;
  return pinned_mesh_ < 0 ? !meshes_[mesh].device_ids.empty() : mesh != pinned_mesh_;
}

// A permute that only reorders axes moves most devices alike, so a few of them stand for all.
std::vector<int64_t> Machine::PairsOf(const Collective& permute, AxisSpan others) const {
  const AxisList& source_axes = permute.source_axes.empty() ? permute.axes : permute.source_axes;
  const int64_t size = GroupSize(permute.axes);
  const int64_t devices = size * GroupSize(others);
  const bool scattered = permute.sources.empty() && devices > kPairsSampled;
  int64_t count = scattered ? kPairsSampled : devices;
  if (!ListsDevices(permute.axes))
    count = std::min(count, CeilDivide(kDevicesSampled, size) * size);
  std::vector<int64_t> pairs;
  for (int64_t k = 0; k < count; ++k) {
    const int64_t device = scattered ? k * kLargePrime % devices : k;
    const int64_t index = device % size;
    const int64_t source = permute.sources.empty() ? index : permute.sources[index];
    if (source < 0) continue;
    pairs.push_back(IdAt(others, device / size, source_axes, source));
    pairs.push_back(IdAt(others, device / size, permute.axes, index));
  }
  return pairs;
}

// An axis is a digit of the seat too. Where levels cut it evenly, all groups lie alike, and no
// device need be looked at. Empty if that is not so.
Machine::Spreads Machine::SpreadsOfAxes(AxisSpan axes) const {
  if (ListsDevices(axes)) return {};
  Spreads spreads(levels_.size());
  for (const AxisRef axis : axes) {
    const int64_t stride =
        pinned_mesh_ < 0
            ? Stride(meshes_, axis)
            : seat_strides_[axis.axis] * (meshes_[axis.mesh].axes[axis.axis].size / axis.end());
    const int64_t end = stride * axis.size;
    const auto cuts_evenly = [&](int64_t cut) {
      if (cut <= stride) return stride % cut == 0;
      return cut % stride == 0 && (cut < end ? end % cut : cut % end) == 0;
    };
    // How many values the axis takes in the digits of a seat from `cut` up.
    const auto values_from = [&](int64_t cut) {
      const int64_t values = end / std::clamp(cut, stride, end);
      return static_cast<double>(values);
    };
    for (size_t l = 0; l < levels_.size(); ++l) {
      const Level& level = levels_[l];
      if (level.length > 1 && !cuts_evenly(level.stride)) return {};
      const double within = values_from(level.stride);
      const double above = values_from(level.stride * level.length);
      const int64_t gap = std::max<int64_t>(stride / level.stride, 1);
      spreads[l].within *= within;
      spreads[l].above *= above;
      spreads[l].extent += (within / above - 1) * static_cast<double>(gap);
    }
  }
  return spreads;
}

TransferCost Machine::Among(CollectiveKind kind, DimSpan ids, int64_t group_size) const {
  const int64_t devices = copies_ * DeviceCount(meshes_);
  TransferCost slowest;
  std::vector<int64_t> seats;
  for (size_t first = 0; first < ids.size(); first += group_size) {
    seats.clear();
    for (const int64_t id : ids.subspan(first, group_size)) {
      if (id >= 0) seats.push_back(Seat(id % devices));
    }
    std::ranges::sort(seats);
    if (seats.size() > 1) KeepSlower(slowest, OfGroup(kind, SpreadsOfSeats(seats)));
  }
  return slowest;
}

Machine::Spreads Machine::SpreadsOfSeats(DimSpan sorted) const {
  Spreads spreads;
  for (const Level& level : levels_) {
    Spread& spread = spreads.emplace_back();
    int64_t lowest = level.Digit(sorted[0]);
    int64_t highest = lowest;
    for (size_t i = 1; i < sorted.size(); ++i) {
      const int64_t here = sorted[i] / level.stride;
      const int64_t before = sorted[i - 1] / level.stride;
      if (here != before) ++spread.within;
      if (here / level.length != before / level.length) ++spread.above;
      lowest = std::min(lowest, here % level.length);
      highest = std::max(highest, here % level.length);
    }
    spread.extent = static_cast<double>(highest - lowest);
  }
  return spreads;
}

// What a chip achieves on one level, with a group that has so many chips along it.
double Machine::RateOf(const Level& level, double chips) const {
  const bool pairwise = hardware_.full_mesh && level.link_index == kFastLink && !level.torus;
  if (!pairwise) return level.link.achieved();
  // A domain of no given size is all the devices.
  const int64_t domain = hardware_.domain_size == kSaturated ? level.length : hardware_.domain_size;
  return level.link.achieved() * (chips - 1) / static_cast<double>(domain - 1);
}

// A gather runs in stages, from the major level to the minor, so that the least data crosses the
// slowest links: at each, a chip receives `within - above` tiles. Stages overlap, so the slowest
// decides, while their latencies add up. The dimensions of a torus are one stage.
TransferCost Machine::OfGroup(CollectiveKind kind, const Spreads& spreads) const {
  const bool all_to_all = kind == CollectiveKind::kAllToAll;
  const bool all_reduce = kind == CollectiveKind::kAllReduce;
  TransferCost cost;
  double torus_tiles = 0;
  double torus_rate = 0;
  const double domains = spreads[hardware_.torus.dimensions].within;
  for (size_t l = 0; l < levels_.size(); ++l) {
    const Level& level = levels_[l];
    const Spread& spread = spreads[l];
    const double size = spread.within / spread.above;
    if (size == 1) continue;
    cost.links |= LinkSet{1} << level.link_index;
    double hops = all_to_all ? 1 : size - 1;
    double tiles = all_to_all ? 1 / spread.above - 1 / spread.within : spread.within - spread.above;
    double rate = RateOf(level, size);
    double hop = level.link.latency_seconds;
    if (level.torus) {
      // Groups whose chips stand `gap` apart share each link among `gap` of them.
      const double gap = spread.extent / std::max(size - 1, 1.0);
      const bool ring = level.wraps && size * gap >= static_cast<double>(level.length);
      hops = ring ? gap * std::floor(size / 2) : spread.extent;
      rate *= (ring ? 2 : 1) / gap;
      if (!all_to_all) {
        torus_tiles += std::exchange(tiles, 0);
        torus_rate += rate;
      } else {
        tiles = (size - 1) / std::min(size, 4.0) / domains;
      }
    } else if (all_reduce) {
      // To a switch that adds, a chip sends its operand once and its part of the sum again.
      const double adding = level.link.bytes_per_second * level.link.reduction_efficiency;
      rate = std::max(rate, adding * 2 * (size - 1) / (size + 1));
    }
    if (level.link_index == kNetworkLink && !all_to_all) {
      hop += level.link.relay_seconds * spreads.front().within / spread.within;
      if (all_reduce) {
        hops = std::min(hops, std::ceil(std::log2(size)));
        cost.ring_seconds = 2 * (size - 1 - hops) * hop;
      }
    }
    cost.latency_seconds += hops * hop;
    cost.ramp_seconds = std::max(cost.ramp_seconds, level.link.ramp_seconds);
    cost.seconds_per_byte = std::max(cost.seconds_per_byte, tiles / rate);
  }
  if (torus_rate > 0) {
    cost.seconds_per_byte = std::max(cost.seconds_per_byte, torus_tiles / torus_rate);
  }
  // A reduce-scatter is a gather in reverse, and an all-reduce is one of each.
  const double passes = all_reduce ? 2 : 1;
  const bool reduces = kind >= CollectiveKind::kReduceScatter;
  cost.seconds_per_byte *= reduces ? passes / spreads.front().within : 1;
  cost.latency_seconds = hardware_.launch_seconds + passes * cost.latency_seconds;
  return cost;
}

TransferCost Machine::Between(DimSpan pairs) const {
  const int64_t devices = copies_ * DeviceCount(meshes_);
  TransferCost cost;
  std::vector<std::array<double, 2>> hops(levels_.size());  // Of all pairs, in each direction.
  for (size_t i = 0; i + 1 < pairs.size(); i += 2) {
    if (pairs[i] < 0 || pairs[i + 1] < 0) continue;
    const int64_t from = Seat(pairs[i] % devices);
    const int64_t to = Seat(pairs[i + 1] % devices);
    double latency = hardware_.launch_seconds;
    for (size_t l = levels_.size(); l-- > 0;) {
      const Level& level = levels_[l];
      int64_t step = level.Digit(to) - level.Digit(from);
      if (step == 0) continue;
      if (level.wraps && 2 * std::abs(step) > level.length) {
        step += step > 0 ? -level.length : level.length;
      }
      const double distance = level.torus ? static_cast<double>(std::abs(step)) : 1;
      latency += distance * level.link.latency_seconds;
      KeepSlower(cost, {latency, 1 / RateOf(level, 2), LinkSet{1} << level.link_index,
                        level.link.ramp_seconds});
      if (!level.torus) break;  // A switch leads straight to the chip.
      hops[l][step > 0 ? 1 : 0] += distance;
    }
  }
  // On a torus, tiles that each travel d hops in one direction share every link among d of them.
  for (size_t l = 0; l < levels_.size(); ++l) {
    const double most = std::max(hops[l][0], hops[l][1]);
    if (most == 0) continue;
    const double sharing = 2 * most / static_cast<double>(pairs.size());
    KeepSlower(cost, {.seconds_per_byte = sharing / levels_[l].link.achieved()});
  }
  return cost;
}

TransferCost Machine::OfHostCopy(bool to_host) const {
  const Link& link = hardware_.host_link;
  if (link.bytes_per_second == 0) return {};
  return {link.latency_seconds, 1 / link.achieved(),
          LinkSet{1} << (to_host ? kToHostLink : kFromHostLink), link.ramp_seconds};
}

std::vector<std::string> Machine::LinkNames(LinkSet links) const {
  std::vector<std::string> names;
  for (; links != 0; links &= links - 1) names.push_back(link_names_[std::countr_zero(links)]);
  return names;
}

}  // namespace shardc::hardware
