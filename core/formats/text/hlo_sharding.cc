#include "core/formats/text/hlo_sharding.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/base/arithmetic.h"
#include "core/base/diagnostic.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "core/formats/text/cursor.h"
#include "core/ops/builder.h"

namespace shardc {
namespace {

using Kind = HloSharding::Kind;
using Role = HloSharding::Role;

constexpr size_t kMostGrids = 64;
constexpr size_t kMostIotaDims = 64;

absl::Status BadSharding(std::string_view cause) {
  return InvalidInput("INVALID_HLO_SHARDING", cause,
                      "write it as XLA prints it, such as \"{devices=[2,4]<=[8]}\"");
}

// A sharding as written. `ids` lists the devices of an array of `shape` in row-major order, unless
// they are an iota of `iota_shape` that is transposed by `iota_order`.
struct Tiling {
  HloSharding sharding;
  Dims shape;
  std::vector<int64_t> ids;
  Dims iota_shape;
  Dims iota_order;
};

Dims ReadList(Cursor& cursor, char open, char close) {
  Dims values;
  cursor.List(open, close, [&] { values.push_back(cursor.Integer()); });
  return values;
}

std::vector<Role> ReadSubgroupRoles(Cursor& cursor) {
  if (cursor.ConsumeWord("last_tile_dim_replicate")) return {Role::kReplicated};
  std::vector<Role> roles;
  if (!cursor.ConsumeWord("last_tile_dims")) return roles;
  cursor.Expect('=');
  cursor.List('{', '}', [&] {
    if (cursor.ConsumeWord("manual")) return roles.push_back(Role::kManual);
    if (cursor.ConsumeWord("unreduced")) return roles.push_back(Role::kUnreduced);
    cursor.Expect("replicated");
    roles.push_back(Role::kReplicated);
  });
  return roles;
}

// `=[2,4]<=[4,2]T(1,0)` or `=[2,2]0,2,1,3`, and then what the last dimensions are for.
void ReadDevices(Cursor& cursor, Tiling& tiling) {
  cursor.Expect('=');
  tiling.shape = ReadList(cursor, '[', ']');
  if (cursor.Consume("<=")) {
    tiling.iota_shape = ReadList(cursor, '[', ']');
    if (cursor.Consume('T')) tiling.iota_order = ReadList(cursor, '(', ')');
  } else {
    do {
      tiling.ids.push_back(cursor.Integer());
    } while (cursor.Consume(','));
  }
  const std::vector<Role> roles = ReadSubgroupRoles(cursor);
  if (roles.size() > tiling.shape.size()) return cursor.Expected("fewer last dimensions");
  tiling.sharding.dims.resize(tiling.shape.size() - roles.size());
  for (const Role role : roles) tiling.sharding.dims.push_back({.role = role});
}

// What stands between the braces.
Tiling ReadTiling(Cursor& cursor) {
  Tiling tiling;
  HloSharding& sharding = tiling.sharding;
  if (cursor.ConsumeWord("replicated")) {
    sharding.kind = Kind::kReplicated;
  } else if (cursor.ConsumeWord("manual")) {
    sharding.kind = Kind::kManual;
  } else if (cursor.ConsumeWord("maximal")) {
    sharding.kind = Kind::kMaximal;
    cursor.Expect("device");
    cursor.Expect('=');
    if (!absl::ascii_isdigit(cursor.Peek())) cursor.Expected("a device id");
    sharding.device = cursor.Integer();
  } else if (cursor.ConsumeWord("devices")) {
    sharding.kind = Kind::kTiled;
    ReadDevices(cursor, tiling);
  } else if (!cursor.ConsumeWord("unknown")) {
    cursor.Expected("`replicated`, `manual`, `maximal` or `devices`");
  }
  // These are only hints.
  if (cursor.LooksAt("metadata") || cursor.LooksAt("shard_")) cursor.SkipUntil("");
  return tiling;
}

int64_t Product(DimSpan sizes) {
  int64_t product = 1;
  for (const int64_t size : sizes)
    product = SaturatingMultiply(product, std::max<int64_t>(size, 0));
  return product;
}

bool IsPermutation(DimSpan values) {
  Dims sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  return std::ranges::equal(sorted, DimRange(0, std::ssize(values)));
}

// The positions that runs reach together, with the first run the most major.
std::vector<int64_t> Enumerate(absl::Span<const DeviceRun> runs) {
  std::vector<int64_t> positions = {0};
  for (const DeviceRun& run : runs) {
    if (run.size == 1) continue;
    std::vector<int64_t> longer;
    for (const int64_t position : positions) {
      for (int64_t i = 0; i < run.size; ++i) longer.push_back(position + i * run.stride);
    }
    positions = std::move(longer);
  }
  return positions;
}

absl::Status ListIds(Tiling& tiling, const Limits& limits) {
  const int64_t count = Product(tiling.shape);
  if (count > limits.max_devices) {
    return OverLimit(
        "TOO_MANY_DEVICES",
        absl::StrCat("the sharding has more than the limit of ", limits.max_devices, " devices"),
        "use fewer, or raise --max-devices");
  }
  const DimSpan sizes = tiling.iota_shape;
  if (tiling.iota_order.empty()) tiling.iota_order = DimRange(0, std::ssize(sizes));
  if (tiling.ids.empty() && count > 0 && Product(sizes) == count && sizes.size() <= kMostIotaDims &&
      tiling.iota_order.size() == sizes.size() && IsPermutation(tiling.iota_order)) {
    std::vector<DeviceRun> runs;
    for (const int64_t d : tiling.iota_order)
      runs.push_back({Product(sizes.subspan(d + 1)), sizes[d]});
    tiling.ids = Enumerate(runs);
  }
  if (count > 0 && std::ssize(tiling.ids) == count && IsPermutation(tiling.ids)) return {};
  return BadSharding("the sharding does not give each device one tile");
}

// Describes an array of positions as runs along each dimension, if that can be done.
bool FindRuns(DimSpan shape, std::vector<int64_t> positions, HloSharding& sharding) {
  if (!shape.empty() && sharding.dims.back().role == Role::kReplicated) {
    for (auto group = positions.begin(); group != positions.end(); group += shape.back()) {
      std::sort(group, group + shape.back());  // Their order means nothing.
    }
  }
  std::vector<DeviceRun> all;
  int64_t unit = 1;  // How far apart in the array the devices of the next run are.
  for (int64_t d = std::ssize(shape) - 1; d >= 0; --d) {
    std::vector<DeviceRun>& runs = sharding.dims[d].runs;
    runs.clear();
    for (int64_t left = shape[d]; left > 1;) {
      DeviceRun run{.stride = positions[unit], .size = 2};
      while (run.size < left && positions[unit * run.size] == run.stride * run.size) ++run.size;
      if (left % run.size != 0) return false;
      runs.insert(runs.begin(), run);
      all.insert(all.begin(), run);
      left /= run.size;
      unit *= run.size;
    }
  }
  return Enumerate(all) == positions;
}

// The cuts that `sharding` needs as well, if axes can have them all.
std::optional<std::vector<int64_t>> WithCuts(std::vector<int64_t> cuts,
                                             const HloSharding& sharding) {
  for (const HloSharding::Dimension& dim : sharding.dims) {
    for (const DeviceRun& run : dim.runs) cuts.push_back(run.stride);
  }
  std::ranges::sort(cuts);
  cuts.erase(std::ranges::unique(cuts).begin(), cuts.end());
  const auto breaks = [](int64_t smaller, int64_t larger) { return larger % smaller != 0; };
  if (std::ranges::adjacent_find(cuts, breaks) != cuts.end()) return std::nullopt;
  return cuts;
}

std::string UnusedName(MeshSpan meshes, std::string_view stem) {
  std::string name(stem);
  for (int n = 1; std::ranges::count(meshes, name, &Mesh::name) > 0; ++n) {
    name = absl::StrCat(stem, "_", n);
  }
  return name;
}

}  // namespace

absl::StatusOr<std::vector<HloSharding>> MeshDeriver::Read(std::string_view text) {
  Cursor cursor(text);
  std::vector<Tiling> tilings;
  cursor.List('{', '}', [&] {
    const bool in_tuple = cursor.Consume('{');
    tilings.push_back(ReadTiling(cursor));
    if (in_tuple) cursor.Expect('}');
  });
  if (!cursor.AtEnd()) cursor.Expected("the end");
  if (!cursor.ok()) {
    return BadSharding(
        absl::StrCat("in the sharding ", Quoted(text), ", ", ToDiagnostic(cursor.status()).cause));
  }
  std::vector<HloSharding> shardings;
  for (Tiling& tiling : tilings) {
    if (tiling.sharding.kind == Kind::kTiled) {
      RETURN_IF_ERROR(ListIds(tiling, context_.limits()));
      RETURN_IF_ERROR(Place(tiling.shape, std::exchange(tiling.ids, {}), tiling.sharding));
    }
    shardings.push_back(std::move(tiling.sharding));
  }
  return shardings;
}

// Tries the grids so far, then the devices in their natural order, and last in the sharding's own.
absl::Status MeshDeriver::Place(DimSpan shape, const std::vector<int64_t>& ids,
                                HloSharding& sharding) {
  if (!grids_.empty() && grids_[0].device_ids.size() != ids.size()) {
    return BadSharding(absl::StrCat("this sharding has ", ids.size(), " devices, but another has ",
                                    grids_[0].device_ids.size()));
  }
  const auto fits = [&](Grid& grid) {
    std::vector<int64_t> position_of(ids.size());
    for (int64_t p = 0; p < std::ssize(ids); ++p) position_of[grid.device_ids[p]] = p;
    std::vector<int64_t> positions = ids;
    for (int64_t& position : positions) position = position_of[position];
    if (!FindRuns(shape, std::move(positions), sharding)) return false;
    std::optional<std::vector<int64_t>> cuts = WithCuts(grid.cuts, sharding);
    if (!cuts.has_value()) return false;
    grid.cuts = *std::move(cuts);
    return true;
  };
  for (sharding.grid = 0; sharding.grid < std::ssize(grids_); ++sharding.grid) {
    RETURN_IF_ERROR(context_.Poll(std::ssize(ids)));
    if (fits(grids_[sharding.grid])) return absl::OkStatus();
  }
  if (grids_.size() == kMostGrids) {
    return OverLimit("TOO_MANY_MESHES",
                     absl::StrCat("the shardings need more than ", kMostGrids, " meshes"),
                     "lay them out on fewer");
  }
  Grid& grid = grids_.emplace_back(Grid{.device_ids = ids, .cuts = {1, std::ssize(ids)}});
  std::ranges::sort(grid.device_ids);
  if (fits(grid)) return absl::OkStatus();
  grid.device_ids = ids;
  return fits(grid) ? absl::OkStatus() : Bug("a sharding does not fit its own order of devices");
}

absl::Status MeshDeriver::AddMeshes(int64_t device_count, std::vector<Mesh>& meshes) {
  const bool has_axes = std::ranges::any_of(meshes, [](const Mesh& m) { return !m.axes.empty(); });
  if (has_axes && !grids_.empty() && grids_[0].cuts.back() != DeviceCount(meshes)) {
    return BadSharding("an mhlo.sharding has another number of devices than the sdy.mesh");
  }
  if (meshes.empty() && grids_.empty()) grids_.push_back({.cuts = {1, device_count}});
  first_mesh_ = static_cast<int>(meshes.size());
  for (const Grid& grid : grids_) {
    Mesh mesh{.name = UnusedName(meshes, "mesh")};
    for (size_t i = grid.cuts.size() - 1; i > 0; --i) {
      mesh.axes.push_back(
          {absl::StrCat("_axis_", mesh.axes.size()), grid.cuts[i] / grid.cuts[i - 1]});
    }
    if (!std::ranges::is_sorted(grid.device_ids)) mesh.device_ids = grid.device_ids;
    RETURN_IF_ERROR(ValidateMesh(mesh, context_.limits()));
    meshes.push_back(std::move(mesh));
  }
  return absl::OkStatus();
}

AxisList MeshDeriver::Axes(const HloSharding& sharding, size_t dim, MeshSpan meshes) const {
  AxisList axes;
  for (const DeviceRun& run : sharding.dims[dim].runs) {
    for (const AxisRef axis : AllAxes(meshes, first_mesh_ + sharding.grid)) {
      const int64_t stride = Stride(meshes, axis);
      if (stride >= run.stride && stride < run.stride * run.size) axes.push_back(axis);
    }
  }
  return axes;
}

AxisList MeshDeriver::AxesWithRole(const HloSharding& sharding, Role role, MeshSpan meshes) const {
  AxisList axes;
  for (size_t d = 0; d < sharding.dims.size(); ++d) {
    if (sharding.dims[d].role == role) Append(axes, Axes(sharding, d, meshes));
  }
  return AsSet(axes);
}

Annotation MeshDeriver::ToAnnotation(const HloSharding& sharding, int rank,
                                     std::vector<Mesh>& meshes) const {
  if (sharding.kind == Kind::kReplicated) return Annotation::Closed(Sharding::Replicated(rank));
  if (sharding.kind == Kind::kMaximal) {
    const std::vector<int64_t> ids = {sharding.device};
    const auto index = std::ranges::find(meshes, ids, &Mesh::device_ids) - meshes.begin();
    if (index == std::ssize(meshes)) {
      meshes.push_back({.name = UnusedName(meshes, absl::StrCat("maximal_mesh_", sharding.device)),
                        .device_ids = ids});
    }
    return {.mesh = static_cast<int>(index)};
  }
  Annotation annotation{.mesh = first_mesh_ + sharding.grid,
                        .unreduced = AxesWithRole(sharding, Role::kUnreduced, meshes)};
  for (size_t d = 0; d < sharding.dims.size() && sharding.dims[d].role == Role::kSplit; ++d) {
    annotation.dims.push_back({.axes = Axes(sharding, d, meshes)});
  }
  return annotation;
}

}  // namespace shardc
