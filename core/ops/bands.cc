#include "core/ops/bands.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/base/arithmetic.h"
#include "core/ops/planner_attributes.h"
#include "core/ops/rule_set.h"

namespace shardc {
namespace {

// Updates that each reach many tiles are all sent everywhere, which bounds the work.
constexpr int64_t kMostOverlaps = 1 << 21;

using Ranges = std::vector<std::pair<int64_t, int64_t>>;  // Each is [first, second).

// Adds the shortest window that holds all of `ranges`. It leaves out the widest gap between them.
void AddWindow(Ranges ranges, int64_t size, bool may_wrap, Windows& windows) {
  absl::c_sort(ranges);
  int64_t start = ranges.empty() ? 0 : ranges.front().first;
  int64_t end = start;
  int64_t widest_gap = 0;
  int64_t after_gap = 0;
  for (const auto& [low, high] : ranges) {
    if (low - end > widest_gap) {
      widest_gap = low - end;
      after_gap = low;
    }
    end = std::max(end, high);
  }
  if (may_wrap && size - widest_gap < end - start) {
    start = after_gap;
    end = start + size - widest_gap;
  }
  windows.starts.push_back(start);
  windows.lengths.push_back(end - start);
  windows.width = std::max(windows.width, end - start);
}

std::vector<Ranges> RowsRead(const Band& band, int64_t count) {
  const int64_t tile = CeilDivide(std::ssize(band.lows), count);
  std::vector<Ranges> read(count);
  for (int64_t p = 0; p < std::ssize(band.lows); ++p)
    read[p / tile].emplace_back(band.lows[p], band.highs[p]);
  return read;
}

std::vector<Ranges> UpdatesLanding(const Band& band, int64_t rows, int64_t count) {
  const int64_t tile = CeilDivide(rows, count);
  std::vector<Ranges> landing(count);
  int64_t overlaps = 0;
  for (int64_t p = 0; p < std::ssize(band.lows); ++p) {
    if (band.lows[p] >= band.highs[p]) continue;
    for (int64_t i = band.lows[p] / tile; i * tile < band.highs[p]; ++i) {
      if (++overlaps > kMostOverlaps) return std::vector(count, Ranges{{0, std::ssize(band.lows)}});
      landing[i].emplace_back(p, p + 1);
    }
  }
  return landing;
}

}  // namespace

// Each band is written as its two dimensions, its length, its lows and its highs.
std::vector<Band> BandsOf(const OpView& op) {
  std::vector<Band> bands;
  for (DimSpan rest = op.attributes().Ints(kBands); !rest.empty();) {
    const int64_t length = rest[2];
    bands.push_back({rest[0], rest[1], rest.subspan(3, length), rest.subspan(3 + length, length)});
    rest.remove_prefix(3 + 2 * length);
  }
  return bands;
}

const Band* FindBand(const std::vector<Band>& bands, int64_t table_dim) {
  const auto found =
      absl::c_find_if(bands, [&](const Band& b) { return b.table_dim == table_dim; });
  return found == bands.end() ? nullptr : &*found;
}

void AddBand(const Band& band, Attributes& attributes) {
  Dims all = attributes.IntsOr(kBands, 0, 0);
  all.insert(all.end(), {band.table_dim, band.slices_dim, std::ssize(band.lows)});
  all.insert(all.end(), band.lows.begin(), band.lows.end());
  all.insert(all.end(), band.highs.begin(), band.highs.end());
  attributes.SetInts(kBands, all);
}

Windows WindowsOfBand(const OpView& op, const Band& band, int64_t count) {
  const int64_t rows = op.operand_type(0).dims[band.table_dim];
  const bool gather = op.kind() == OpKind::kGather;
  // A window that wraps changes the order of updates.
  const bool may_wrap = gather || RegionCombiner(op.program(), op.region()).has_value();
  Windows windows{.width = 1};
  for (Ranges& ranges : gather ? RowsRead(band, count) : UpdatesLanding(band, rows, count))
    AddWindow(std::move(ranges), gather ? rows : std::ssize(band.lows), may_wrap, windows);
  return windows;
}

bool WrapsAround(const Windows& windows, int64_t size) {
  for (size_t i = 0; i < windows.starts.size(); ++i) {
    if (windows.starts[i] + windows.lengths[i] > size) return true;
  }
  return false;
}

ValueId FetchAround(Builder& b, const SplitDim& split, const Row& row, const Windows& windows) {
  std::vector<Segment> segments = {{.row = row, .length = row.size}};
  if (WrapsAround(windows, row.size))
    segments.push_back({.row = row, .at = row.size, .length = row.size});
  return Fetch(b, split, segments, windows);
}

}  // namespace shardc
