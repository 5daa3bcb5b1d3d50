#include "client/cli/tiles.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "client/cli/table.h"
#include "core/base/arithmetic.h"
#include "core/base/select.h"
#include "core/base/status_macros.h"

namespace shardc::client {
namespace {

constexpr int64_t kMostRows = 8;
constexpr int64_t kMostColumns = 8;
constexpr int64_t kMostDevices = 4;  // In one box.
constexpr size_t kMostDrawings = 8;
constexpr size_t kWidth = 100;
constexpr int64_t kGap = -1;  // In place of the indices that are left out.

// An axis or a sub-axis, as a digit of a device's position in the mesh.
struct Digit {
  std::string name;
  int64_t size = 1;
  int64_t stride = 1;
};
using Digits = std::vector<Digit>;  // Major to minor.

int64_t Count(const Digits& digits) {
  int64_t count = 1;
  for (const Digit& digit : digits) count *= digit.size;
  return count;
}

// What the digits add to a position when they spell `index`.
int64_t Offset(const Digits& digits, int64_t index) {
  int64_t offset = 0;
  for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit) {
    offset += index % digit->size * digit->stride;
    index /= digit->size;
  }
  return offset;
}

std::string Names(const Digits& digits) {
  return absl::StrJoin(digits, ",",
                       [](std::string* text, const Digit& digit) { *text += digit.name; });
}

Digits AxesOf(const v1::Mesh& mesh) {
  Digits axes(mesh.axes_size());
  int64_t stride = 1;
  for (int i = mesh.axes_size() - 1; i >= 0; --i) {
    axes[i] = {mesh.axes(i).name(), mesh.axes(i).size(), stride};
    stride *= axes[i].size;
  }
  return axes;
}

// `name` is "x", or "x:(2)4" for the 4 in x seen as 2 x 4 x rest.
Digit DigitOf(const std::string& name, const Digits& axes) {
  const std::vector<std::string_view> parts = absl::StrSplit(name, ':');
  const auto axis = std::ranges::find(axes, parts.front(), &Digit::name);
  if (axis == axes.end()) return {name};
  const std::pair<std::string_view, std::string_view> numbers =
      absl::StrSplit(absl::StripPrefix(parts.back(), "("), ')');
  int64_t before = 0;
  int64_t size = 0;
  if (parts.size() == 1 || !absl::SimpleAtoi(numbers.first, &before) ||
      !absl::SimpleAtoi(numbers.second, &size)) {
    return *axis;
  }
  return {name, size, axis->stride * axis->size / (before * size)};
}

// The parts of the axes that `used` leaves.
Digits Unused(const Digits& axes, Digits used) {
  std::ranges::sort(used, std::greater<>(), &Digit::stride);
  Digits unused;
  auto next = used.begin();
  for (const Digit& axis : axes) {
    const int64_t whole = axis.size * axis.stride;
    int64_t top = whole;
    const auto leave_down_to = [&](int64_t stride) {
      const int64_t size = top / stride;
      if (size <= 1) return;
      unused.push_back({size == axis.size
                            ? axis.name
                            : absl::StrFormat("%s:(%d)%d", axis.name, whole / top, size),
                        size, stride});
    };
    for (; next != used.end() && next->stride >= axis.stride; ++next) {
      leave_down_to(next->stride * next->size);
      top = next->stride;
    }
    leave_down_to(axis.stride);
  }
  return unused;
}

// A dimension that is split.
struct Split {
  int dim = 0;
  int64_t size = 0;  // Negative if it is dynamic.
  Digits digits;
};

// "4:8", "8:10+2" with two elements of padding, or "2/4" for the second quarter of a dynamic size.
std::string Range(const Split& split, int64_t index) {
  if (split.size < 0) return absl::StrCat(index + 1, "/", Count(split.digits));
  const int64_t tile = CeilDivide(split.size, Count(split.digits));
  const int64_t begin = std::min(SaturatingMultiply(index, tile), split.size);
  const int64_t length = std::min(tile, split.size - begin);
  if (length == 0 && tile > 0) return "padding";
  return absl::StrCat(begin, ":", begin + length,
                      length < tile ? absl::StrCat("+", tile - length) : "");
}

// The split dimensions that run along one side of the grid.
struct Side {
  std::vector<Split> splits;
  Digits digits;  // Of all of them.

  std::string Label(int64_t index) const {
    if (index == kGap) return "...";
    std::vector<std::string> ranges(splits.size());
    for (size_t i = splits.size(); i-- > 0; index /= Count(splits[i].digits)) {
      ranges[i] = Range(splits[i], index % Count(splits[i].digits));
    }
    return absl::StrJoin(ranges, ", ");
  }

  std::string Legend(std::string_view title) const {
    if (splits.empty()) return "";
    return absl::StrCat(title, ": ",
                        absl::StrJoin(splits, ", then ",
                                      [](std::string* text, const Split& split) {
                                        absl::StrAppend(text, "dimension ", split.dim, " over ",
                                                        Names(split.digits));
                                      }),
                        "; ");
  }
};

struct Tiling {
  const v1::Mesh* mesh = nullptr;
  Side rows;
  Side columns;    // The last split dimension, unless that is the first of several.
  Digits pending;  // Devices that differ in these hold partial results.
  Digits copies;   // Devices that differ in these hold the same data.
  Digits holders;  // Both, in the order of the mesh.
};

Tiling TilingOf(const v1::CompileResponse& plan, const v1::Tensor& tensor) {
  const v1::Sharding& sharding = tensor.sharding();
  const auto mesh = std::ranges::find(plan.meshes(), sharding.mesh(), &v1::Mesh::name);
  Tiling tiling = {.mesh = mesh == plan.meshes().end() ? &v1::Mesh::default_instance() : &*mesh};
  const Digits axes = AxesOf(*tiling.mesh);
  const std::vector<std::string_view> sizes = absl::StrSplit(tensor.type(), 'x');
  Digits used;
  std::vector<Split> splits;
  for (int dim = 0; dim < sharding.dims_size() && dim < std::ssize(sizes); ++dim) {
    if (sharding.dims(dim).axes().empty()) continue;
    Split& split = splits.emplace_back(Split{.dim = dim});
    if (!absl::SimpleAtoi(sizes[dim], &split.size)) split.size = -1;
    for (const std::string& name : sharding.dims(dim).axes())
      split.digits.push_back(DigitOf(name, axes));
    used.insert(used.end(), split.digits.begin(), split.digits.end());
  }
  for (const Split& split : splits) {
    const bool across = &split == &splits.back() && (split.dim > 0 || sharding.dims_size() == 1);
    Side& side = across ? tiling.columns : tiling.rows;
    side.splits.push_back(split);
    side.digits.insert(side.digits.end(), split.digits.begin(), split.digits.end());
  }
  tiling.holders = Unused(axes, used);
  for (const std::string& name : sharding.unreduced())
    tiling.pending.push_back(DigitOf(name, axes));
  used.insert(used.end(), tiling.pending.begin(), tiling.pending.end());
  tiling.copies = Unused(axes, used);
  return tiling;
}

// All indices below `count`, or if they are more than `most`, the first few, a gap and the last.
std::vector<int64_t> Sample(int64_t count, int64_t most) {
  std::vector<int64_t> indices;
  for (int64_t i = 0; i < (count <= most ? count : most - 2); ++i) indices.push_back(i);
  if (count > most) indices.insert(indices.end(), {kGap, count - 1});
  return indices;
}

std::string Devices(const Tiling& tiling, int64_t row, int64_t column) {
  if (row == kGap || column == kGap) return "...";
  const int64_t first = Offset(tiling.rows.digits, row) + Offset(tiling.columns.digits, column);
  std::vector<std::string> devices;
  for (const int64_t holder : Sample(Count(tiling.holders), kMostDevices)) {
    if (holder == kGap) {
      devices.emplace_back("...");
      continue;
    }
    const int64_t position = first + Offset(tiling.holders, holder);
    const bool listed = position < tiling.mesh->device_ids_size();
    devices.push_back(
        absl::StrCat(listed ? tiling.mesh->device_ids(static_cast<int>(position)) : position));
  }
  return absl::StrJoin(devices, ", ");
}

// ASCII cells under a row of labels. Each row starts with its own label.
using Cells = std::vector<std::vector<std::string>>;

Cells CellsOf(const Tiling& tiling, int64_t most_columns) {
  const std::vector<int64_t> columns = Sample(Count(tiling.columns.digits), most_columns);
  Cells cells = {{""}};
  for (const int64_t column : columns) cells[0].push_back(tiling.columns.Label(column));
  for (const int64_t row : Sample(Count(tiling.rows.digits), kMostRows)) {
    cells.push_back({tiling.rows.Label(row)});
    for (const int64_t column : columns) cells.back().push_back(Devices(tiling, row, column));
  }
  return cells;
}

std::vector<size_t> Widths(const Cells& cells) {
  std::vector<size_t> widths(cells[0].size());
  for (const std::vector<std::string>& row : cells) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  return widths;
}

std::string Boxes(const Cells& cells) {
  const std::vector<size_t> widths = Widths(cells);
  const auto rule = [&](const char* left, const char* middle, const char* right) {
    std::string line = std::string(widths[0] + 3, ' ') + left;
    for (size_t i = 1; i < widths.size(); ++i) {
      for (size_t n = 0; n < widths[i] + 2; ++n) line += "─";
      line += i + 1 < widths.size() ? middle : right;
    }
    return line + "\n";
  };
  std::string text;
  for (size_t row = 0; row < cells.size(); ++row) {
    std::string line = " ";
    for (size_t i = 0; i < widths.size(); ++i) {
      absl::StrAppendFormat(&line, " %-*s %s", widths[i], cells[row][i], row == 0 ? " " : "│");
    }
    absl::StripTrailingAsciiWhitespace(&line);
    absl::StrAppend(&text, line, line.empty() ? "" : "\n",
                    row == 0                 ? rule("┌", "┬", "┐")
                    : row + 1 < cells.size() ? rule("├", "┼", "┤")
                                             : rule("└", "┴", "┘"));
  }
  return text;
}

// With as many columns as a terminal has room for.
std::string Grid(const Tiling& tiling) {
  constexpr int64_t kFewestColumns = 4;
  for (int64_t columns = kMostColumns;; --columns) {
    const Cells cells = CellsOf(tiling, columns);
    size_t width = 1;
    for (const size_t column : Widths(cells)) width += column + 3;
    if (width <= kWidth || columns == kFewestColumns) return Boxes(cells);
  }
}

std::string Drawing(const v1::CompileResponse& plan, const v1::Tensor& tensor) {
  const Tiling tiling = TilingOf(plan, tensor);
  const int64_t tiles = Count(tiling.rows.digits) * Count(tiling.columns.digits);
  std::vector<std::string> lines = {
      absl::StrCat(FormatCount(tiles, "tile"), " of ", tensor.local_type())};
  if (!tiling.copies.empty()) {
    absl::StrAppend(&lines[0], ", with ", FormatCount(Count(tiling.copies)), " copies along ",
                    Names(tiling.copies));
  }
  if (!tiling.pending.empty()) {
    lines.push_back(
        absl::StrCat("pending: each tile is ", FormatCount(Count(tiling.pending)),
                     " partial results along ", Names(tiling.pending), ", still to be combined by ",
                     absl::AsciiStrToLower(absl::StripPrefix(
                         v1::Combiner_Name(tensor.sharding().combiner()), "COMBINER_"))));
  }
  if (tensor.has_padded_type()) {
    lines.push_back(
        absl::StrCat("padded to ", tensor.padded_type(), "; +N marks N elements of padding"));
  }
  lines.push_back(
      absl::StrCat(tiling.rows.Legend("rows"), tiling.columns.Legend("columns"), "boxes: devices"));
  std::string text;
  for (const std::string& line : lines) absl::StrAppend(&text, "  ", Escaped(line), "\n");
  return text + Grid(tiling);
}

// Positions among the arguments, followed by the results.
absl::StatusOr<std::vector<int>> SelectTensors(const v1::CompileResponse& plan,
                                               std::string_view selector) {
  std::vector<std::string_view> names;
  const bool only_results = absl::ConsumePrefix(&selector, "result:");
  const bool only_arguments =
      !only_results && (absl::ConsumePrefix(&selector, "arg:") ||
                        selector.find_first_not_of("0123456789,:- ") == std::string_view::npos);
  if (!only_results) {
    for (const v1::Tensor& tensor : plan.arguments()) names.push_back(tensor.name());
  }
  if (!only_arguments) {
    for (const v1::Tensor& tensor : plan.results()) names.push_back(tensor.name());
  }
  const char* noun = only_results ? "result" : only_arguments ? "argument" : "argument or result";
  ASSIGN_OR_RETURN(std::vector<int> positions, Select(selector, names, noun));
  for (int& position : positions) position += only_results ? plan.arguments_size() : 0;
  return positions;
}

// Tensors that one drawing stands for.
struct Group {
  const v1::Tensor* first = nullptr;
  std::string title;
  int64_t others = 0;
};

bool Alike(const v1::Tensor& a, const v1::Tensor& b) {
  return a.type() == b.type() && a.sharding().spec() == b.sharding().spec() &&
         a.sharding().mesh() == b.sharding().mesh();
}

}  // namespace

absl::StatusOr<std::string> FormatTiles(const v1::CompileResponse& plan,
                                        std::string_view selector) {
  ASSIGN_OR_RETURN(const std::vector<int> positions, SelectTensors(plan, selector));
  std::vector<Group> groups;
  int64_t hidden = 0;
  for (const int position : positions) {
    const int result = position - plan.arguments_size();
    const v1::Tensor& tensor = result < 0 ? plan.arguments(position) : plan.results(result);
    const auto like = std::ranges::find_if(
        groups, [&](const Group& group) { return Alike(*group.first, tensor); });
    if (like != groups.end()) {
      ++like->others;
    } else if (groups.size() == kMostDrawings) {
      ++hidden;
    } else {
      groups.push_back({&tensor, result < 0 ? absl::StrCat("argument ", position)
                                            : absl::StrCat("result ", result)});
    }
  }
  std::string text;
  for (const auto& [tensor, title, others] : groups) {
    const std::string heading = absl::StrCat(
        title, ": ", tensor->name(), tensor->name().empty() ? "" : ", ", tensor->type(), ", ",
        tensor->sharding().spec(),
        others == 0 ? "" : absl::StrCat(" (and ", FormatCount(others), " more like it)"));
    absl::StrAppend(&text, "\n", Escaped(heading), "\n",
                    tensor->sharding_unknown() ? "  the compiled module does not say how it lies\n"
                                               : Drawing(plan, *tensor));
  }
  if (hidden > 0)
    absl::StrAppend(&text, "\n... and ", FormatCount(hidden), " more; select fewer to see them\n");
  return text;
}

}  // namespace shardc::client
