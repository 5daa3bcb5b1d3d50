#include "core/ir/sharding.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/base/arithmetic.h"

namespace shardc {
namespace {

constexpr std::array<std::string_view, 7> kCombinerNames = {"sum", "product", "max", "min",
                                                            "and", "or",      "xor"};

std::string QuotedNames(MeshSpan meshes, AxisSpan axes) {
  return absl::StrJoin(axes, ", ", [&](std::string* out, AxisRef axis) {
    absl::StrAppend(
        out, "'", absl::StrReplaceAll(AxisName(meshes, axis), {{"\\", "\\\\"}, {"'", "\\'"}}), "'");
  });
}

}  // namespace

Dims DimRange(int64_t first, int64_t end) {
  Dims dims;
  for (int64_t d = first; d < end; ++d) dims.push_back(d);
  return dims;
}

Dims OtherDims(int64_t rank, DimSpan a, DimSpan b) {
  Dims dims;
  for (int64_t d = 0; d < rank; ++d) {
    if (!absl::c_linear_search(a, d) && !absl::c_linear_search(b, d)) dims.push_back(d);
  }
  return dims;
}

std::string_view CombinerName(Combiner combiner) {
  return kCombinerNames[static_cast<int>(combiner)];
}

std::optional<Combiner> CombinerNamed(std::string_view name) {
  const auto* found = std::ranges::find(kCombinerNames, name);
  if (found == kCombinerNames.end()) return std::nullopt;
  return static_cast<Combiner>(found - kCombinerNames.begin());
}

Sharding::Sharding(absl::Span<const AxisList> dims, AxisSpan unreduced, Combiner combiner)
    : unreduced_(AsSet(unreduced)), combiner_(unreduced_.empty() ? Combiner::kSum : combiner) {
  dims_.reserve(dims.size());
  for (const AxisList& axes : dims) dims_.push_back(Joined(axes));
}

AxisList Sharding::SplitAxes() const {
  AxisList axes;
  for (const AxisList& dim : dims_) Append(axes, dim);
  return axes;
}

std::optional<int> Sharding::mesh() const {
  for (const AxisList& dim : dims_) {
    if (!dim.empty()) return dim.front().mesh;
  }
  if (!unreduced_.empty()) return unreduced_.front().mesh;
  return std::nullopt;
}

Sharding Sharding::WithDim(int64_t index, AxisSpan axes) const {
  Sharding changed = *this;
  changed.dims_[index] = Joined(axes);
  return changed;
}

Dims Sharding::TileShape(DimSpan shape) const {
  Dims tile(shape.begin(), shape.end());
  for (int d = 0; d < rank(); ++d) {
    if (tile[d] != kDynamic) tile[d] = CeilDivide(tile[d], GroupSize(dims_[d]));
  }
  return tile;
}

bool Sharding::Divides(DimSpan shape) const {
  for (int d = 0; d < rank(); ++d) {
    if (shape[d] != kDynamic && shape[d] % GroupSize(dims_[d]) != 0) return false;
  }
  return true;
}

std::string QuotedAxes(MeshSpan meshes, AxisSpan axes) {
  const std::string names = axes.empty() ? "None" : QuotedNames(meshes, axes);
  return axes.size() > 1 ? absl::StrCat("(", names, ")") : names;
}

std::string FormatSpec(MeshSpan meshes, const Sharding& sharding) {
  std::vector<std::string> parts;
  for (const AxisList& axes : sharding.dims()) parts.push_back(QuotedAxes(meshes, axes));
  if (!sharding.unreduced().empty()) {
    parts.push_back(absl::StrCat("unreduced={", QuotedNames(meshes, sharding.unreduced()), "}"));
  }
  if (sharding.combiner() != Combiner::kSum) {
    parts.push_back(absl::StrCat("combiner='", CombinerName(sharding.combiner()), "'"));
  }
  return absl::StrCat("P(", absl::StrJoin(parts, ", "), ")");
}

}  // namespace shardc
