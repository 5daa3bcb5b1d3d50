#include "core/formats/hlo/device_lists.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "core/base/arithmetic.h"
#include "core/base/diagnostic.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "core/formats/exchanges.h"
#include "core/formats/hlo/values.h"
#include "core/ir/annotation.h"
#include "core/ir/replica_groups.h"

namespace shardc::hlo {
namespace {

constexpr size_t kMostIotaDims = 64;
constexpr size_t kMostMeshes = 16;
constexpr int64_t kListedIdsPerOp = 4;

// The ids of `[2,4]T(1,0)`.
std::vector<int64_t> ReadIotaIds(Cursor& cursor, const Limits& limits) {
  const char* start = cursor.Here();
  ReplicaGroups iota = {.shape = ReadIntegers(cursor, '[', ']')};
  const Dims in_order = DimRange(0, std::ssize(iota.shape));
  iota.order = cursor.Consume('T') ? ReadIntegers(cursor, '(', ')') : in_order;
  int64_t count = 1;
  for (const int64_t size : iota.shape) {
    count = SaturatingMultiply(count, std::max<int64_t>(size, 0));
  }
  if (count == 0 || iota.shape.size() > kMostIotaDims ||
      !absl::c_is_permutation(iota.order, in_order)) {
    cursor.Fail(start, Damaged("this is no array of devices with an order of its dimensions"));
  } else {
    cursor.Fail(start, CheckGridSize({.partitions = count}, limits));
  }
  return cursor.ok() ? ListDevices(iota) : std::vector<int64_t>();
}

// XLA does not escape the names of axes.
std::string ReadAxisName(Cursor& cursor) {
  cursor.Expect('\'');
  const char* start = cursor.Here();
  const char* end = start;
  while (!cursor.AtEnd() && cursor.Peek() != '\'') {
    end = cursor.Here() + 1;
    cursor.Consume(cursor.Peek());
  }
  cursor.Expect('\'');
  return {start, end};
}

// `'x'`, or `'x':(2)4`.
AxisRef ReadAxis(Cursor& cursor, const Mesh& mesh) {
  const char* start = cursor.Here();
  const std::optional<int> index = mesh.FindAxis(ReadAxisName(cursor));
  if (!index.has_value()) {
    cursor.Fail(start, Damaged("the mesh has no such axis"));
    return {};
  }
  AxisRef axis = WholeAxis({&mesh, 1}, 0, *index);
  if (!cursor.Consume(':')) return axis;
  const auto part = [&] {
    return static_cast<int32_t>(std::clamp<int64_t>(cursor.Integer(), 0, mesh.DeviceCount() + 1));
  };
  cursor.Expect('(');
  axis.pre_size = part();
  cursor.Expect(')');
  axis.size = part();
  return axis;
}

// Counts the members. In pairs, sources and targets are looked at apart.
absl::Status CheckIds(DeviceList& list, const Limits& limits) {
  const size_t step = list.pairs ? 2 : 1;
  for (size_t side = 0; side < step; ++side) {
    std::vector<int64_t> ids;
    for (size_t i = side; i < list.ids.size(); i += step) {
      if (list.ids[i] >= 0) ids.push_back(list.ids[i]);
    }
    std::ranges::sort(ids);
    if (const auto repeated = std::ranges::adjacent_find(ids); repeated != ids.end()) {
      return Damaged(absl::StrCat("device ", *repeated, " is listed twice"));
    }
    list.members += std::ssize(ids);
    if (!ids.empty()) list.id_count = std::max(list.id_count, SaturatingAdd(ids.back(), 1));
  }
  return CheckGridSize({.partitions = std::max<int64_t>(list.id_count, 1)}, limits);
}

}  // namespace

Mesh ReadMesh(Cursor& cursor, const Limits& limits) {
  const char* start = cursor.Here();
  Mesh mesh = {.name = "mesh"};
  cursor.Expect("mesh");
  cursor.List('[', ']', [&] {
    std::string name = ReadAxisName(cursor);
    cursor.Expect('=');
    mesh.axes.push_back({std::move(name), cursor.Integer()});
  });
  if (cursor.Consume(", device_ids=(")) {
    if (cursor.Peek() == '[') mesh.device_ids = ReadIotaIds(cursor, limits);
    while (cursor.ok() && !cursor.Consume(')')) {
      mesh.device_ids.push_back(cursor.Integer());
      cursor.Consume(',');
    }
  }
  cursor.Fail(start, ValidateMesh(mesh, limits));
  if (!mesh.axes.empty() && std::ranges::is_sorted(mesh.device_ids)) mesh.device_ids.clear();
  return mesh;
}

DeviceList DeviceLists::ReadRows() {
  const char* start = cursor_.Here();
  std::vector<Dims> rows;
  DeviceList list;
  cursor_.List('{', '}', [&] {
    const char* at = cursor_.Here();
    const Dims& row = rows.emplace_back(ReadIntegers(cursor_, '{', '}'));
    if (row.empty() || std::ranges::min(row) < 0) cursor_.Fail(at, Damaged("these are no devices"));
    list.row_size = std::max<int64_t>(list.row_size, std::ssize(row));
  });
  cursor_.Fail(start, Charge(std::ssize(rows) * list.row_size));
  if (!cursor_.ok()) return {};
  for (const Dims& row : rows) {
    list.ids.insert(list.ids.end(), row.begin(), row.end());
    list.ids.resize(list.ids.size() + list.row_size - row.size(), -1);
  }
  return list;
}

DeviceList DeviceLists::ReadIota() {
  const char* start = cursor_.Here();
  const Dims sizes = ReadIntegers(cursor_, '[', ']');
  cursor_.Expect("<=");
  DeviceList list = {.ids = ReadIotaIds(cursor_, context_.limits())};
  if (sizes.size() != 2 || std::ranges::min(sizes) < 1 ||
      SaturatingMultiply(sizes[0], sizes[1]) != std::ssize(list.ids)) {
    cursor_.Fail(start, Damaged("the groups do not hold as many devices as their array"));
    return {};
  }
  list.row_size = sizes[1];
  cursor_.Fail(start, Charge(std::ssize(list.ids)));
  return list;
}

DeviceList DeviceLists::ReadAxes() {
  const char* start = cursor_.Here();
  Mesh mesh = ReadMesh(cursor_, context_.limits());
  AxisList over;
  cursor_.List('{', '}', [&] {
    const AxisRef axis = cursor_.ok() ? ReadAxis(cursor_, mesh) : AxisRef();
    if (axis.size == 1) return;
    // Each is checked by itself, as XLA does not merge sub-axes that follow one another.
    if (!cursor_.ok() || !ValidateAnnotation({&mesh, 1}, {.dims = {{.axes = {axis}}}}, 1).ok() ||
        Conflict({axis}, over)) {
      return cursor_.Fail(start, Damaged("the groups are not over distinct parts of the mesh"));
    }
    Append(over, axis);
  });
  if (cursor_.ok()) cursor_.Fail(start, Charge(mesh.DeviceCount()));
  if (!cursor_.ok()) return {};
  const ReplicaGroups groups = GroupsOver({&mesh, 1}, over);
  if (meshes_.size() < kMostMeshes && !absl::c_linear_search(meshes_, mesh)) {
    meshes_.push_back(std::move(mesh));
  }
  return {.ids = ListDevices(groups), .row_size = groups.size};
}

absl::Status DeviceLists::Charge(int64_t ids) {
  listed_ = SaturatingAdd(listed_, ids);
  if (listed_ / kListedIdsPerOp <= context_.limits().max_ops) return context_.Poll(ids);
  return OverLimit(
      "TOO_MANY_OPS",
      absl::StrCat("the collectives list more than ", kListedIdsPerOp,
                   " devices for each of the limit of ", context_.limits().max_ops, " ops"),
      "raise --max-ops");
}

absl::StatusOr<const DeviceList*> DeviceLists::Of(const Instruction& instruction) {
  std::string_view text = instruction["replica_groups"];
  const bool pairs = text.empty();
  if (pairs) text = instruction["source_target_pairs"];
  if (text.empty()) {
    text = EntryOf(instruction["frontend_attributes"], "_xla_send_recv_source_target_pairs");
  }
  if (text.empty()) return nullptr;
  const auto [entry, is_new] = known_.try_emplace(std::pair(pairs, text));
  DeviceList& list = entry->second;
  if (!is_new) return &list;
  cursor_.Within(text, [&] {
    list = text.starts_with('{') ? ReadRows() : text.starts_with('[') ? ReadIota() : ReadAxes();
  });
  list.pairs = pairs;
  cursor_.Fail(text.data(), CheckIds(list, context_.limits()));
  if (pairs && list.members > 0 && (list.row_size != 2 || list.members < std::ssize(list.ids))) {
    cursor_.Fail(text.data(), Damaged("a pair is not one source and one target"));
  }
  RETURN_IF_ERROR(cursor_.status());
  return &list;
}

}  // namespace shardc::hlo
