// Shapes of contractions, reductions and windows.
#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/base/arithmetic.h"
#include "core/ops/types/shape_check.h"
#include "core/ops/types/shapes.h"

namespace shardc {
namespace {

constexpr std::string_view kLhsBatch = "lhs_batching_dimensions";
constexpr std::string_view kRhsBatch = "rhs_batching_dimensions";
constexpr std::string_view kLhsSummed = "lhs_contracting_dimensions";
constexpr std::string_view kRhsSummed = "rhs_contracting_dimensions";
constexpr std::string_view kRhsGroup = "rhs_group_dimensions";

bool Lists(const ShapeCheck& op, std::string_view name, int64_t dim) {
  return absl::c_linear_search(op.Ints(name), dim);
}

// Products may be summed in any element type. Without a declared one, it is the left operand's.
bool GivesProducts(ShapeCheck& op, DimSpan dims) {
  if (op.declared().empty()) return op.Gives(op.operand().WithDims(dims));
  return op.Declares() && op.Gives(op.declared()[0].WithDims(dims));
}

bool PairsUp(ShapeCheck& op, std::string_view lhs_name, std::string_view rhs_name) {
  const DimSpan lhs = op.Ints(lhs_name);
  if (!op.HasEntries(rhs_name, std::ssize(lhs))) return false;
  for (size_t i = 0; i < lhs.size(); ++i) {
    if (!op.SameSize(op.operand(0), lhs[i], op.operand(1), op.Ints(rhs_name)[i])) return false;
  }
  return true;
}

// Appends the batch dimensions, then the free ones of each side.
bool DotDims(ShapeCheck& op, Dims& dims) {
  if (!op.Dimensions({kLhsBatch, kLhsSummed}, op.rank(0)) ||
      !op.Dimensions({kRhsBatch, kRhsSummed}, op.rank(1)) || !PairsUp(op, kLhsBatch, kRhsBatch) ||
      !PairsUp(op, kLhsSummed, kRhsSummed)) {
    return false;
  }
  const Dims& lhs = op.operand(0).dims;
  const Dims& rhs = op.operand(1).dims;
  for (size_t i = 0; i < op.Ints(kLhsBatch).size(); ++i) {
    dims.push_back(std::max(lhs[op.Ints(kLhsBatch)[i]], rhs[op.Ints(kRhsBatch)[i]]));
  }
  for (int64_t d = 0; d < op.rank(0); ++d) {
    if (!Lists(op, kLhsBatch, d) && !Lists(op, kLhsSummed, d)) dims.push_back(lhs[d]);
  }
  for (int64_t d = 0; d < op.rank(1); ++d) {
    if (!Lists(op, kRhsBatch, d) && !Lists(op, kRhsSummed, d) && !Lists(op, kRhsGroup, d)) {
      dims.push_back(rhs[d]);
    }
  }
  return true;
}

// Group sizes are one vector for all, or one for each index of the dimensions that come before
// the ragged one: the batch, then those of its own kind.
bool GroupSizesFit(ShapeCheck& op, int64_t ragged) {
  const Type& sizes = op.operand(2);
  if (!op.Is(sizes, Elements::kInteger) || !op.HasRankAtLeast(sizes, 1)) return false;
  if (sizes.rank() == 1) return true;
  Dims order(op.Ints(kLhsBatch).begin(), op.Ints(kLhsBatch).end());
  if (Lists(op, kLhsSummed, ragged)) {
    for (const int64_t d : op.Ints(kLhsSummed)) order.push_back(d);
  }
  for (int64_t d = 0; d < op.rank(0); ++d) {
    if (!Lists(op, kLhsBatch, d) && !Lists(op, kLhsSummed, d)) order.push_back(d);
  }
  Type wanted = sizes.WithDims({});
  for (size_t i = 0; order[i] != ragged; ++i) wanted.dims.push_back(op.operand().dims[order[i]]);
  wanted.dims.push_back(sizes.dims.back());
  return op.SameShape(sizes, wanted);
}

// The size of `count` elements that lie `spacing` apart.
int64_t Spread(int64_t count, int64_t spacing) {
  return count == 0 ? 0 : SaturatingAdd(SaturatingMultiply(count - 1, spacing), 1);
}

// Turns each of `sizes` into the number of windows along it.
bool CountWindows(ShapeCheck& op, DimSpan window, std::string_view base_dilation_name,
                  std::string_view dilation_name, Dims& sizes) {
  const int64_t count = std::ssize(sizes);
  if (!op.Sizes("window_strides", count, 1) || !op.Sizes("padding", 2 * count, -kMaxDimension) ||
      !op.Sizes(base_dilation_name, count, 1) || !op.Sizes(dilation_name, count, 1)) {
    return false;
  }
  const Dims strides = op.attributes().IntsOr("window_strides", count, 1);
  const Dims padding = op.attributes().IntsOr("padding", 2 * count, 0);
  const Dims base_dilations = op.attributes().IntsOr(base_dilation_name, count, 1);
  const Dims dilations = op.attributes().IntsOr(dilation_name, count, 1);
  for (int64_t i = 0; i < count; ++i) {
    const int64_t base = Spread(std::max<int64_t>(sizes[i], 0), base_dilations[i]);
    const int64_t span = Spread(std::max<int64_t>(window[i], 0), dilations[i]);
    if (std::max(base, span) > kMaxDimension) {
      return op.Refuse({"dilates a dimension past 2^48"}, "use a smaller dilation");
    }
    const int64_t padded = base + padding[2 * i] + padding[2 * i + 1];
    if (sizes[i] == kDynamic || window[i] == kDynamic) {
      sizes[i] = kDynamic;
    } else {
      sizes[i] = padded <= 0 || span > padded ? 0 : (padded - span) / strides[i] + 1;
    }
  }
  return true;
}

bool CountPoolingWindows(ShapeCheck& op, Dims& sizes) {
  return op.Sizes("window_dimensions", op.rank(), 1) &&
         CountWindows(op, op.attributes().IntsOr("window_dimensions", op.rank(), 1),
                      "base_dilations", "window_dilations", sizes);
}

// The three attributes name each dimension once.
bool IsLayout(ShapeCheck& op, std::string_view first, std::string_view second,
              std::string_view spatial) {
  if (!op.HasEntries(spatial, op.rank() - 2) || !op.Dimension(first, op.rank()) ||
      !op.Dimension(second, op.rank()) || !op.Dimensions({spatial}, op.rank())) {
    return false;
  }
  return (op.Int(first) != op.Int(second) && !Lists(op, spatial, op.Int(first)) &&
          !Lists(op, spatial, op.Int(second))) ||
         op.Refuse({"uses a dimension twice in `", first, "`, `", second, "` and `", spatial, "`"},
                   "use each once");
}

bool Divides(ShapeCheck& op, std::string_view count_name, int64_t size, std::string_view what) {
  const int64_t count = op.Int(count_name, 1);
  return size == kDynamic || size % count == 0 ||
         op.Refuse(
             {"has a `", count_name, "` of ", count, ", which does not divide its ", size, what},
             "use a count that does");
}

bool GroupsFit(ShapeCheck& op) {
  const int64_t feature_groups = op.Int("feature_group_count", 1);
  if (!op.Sizes("feature_group_count", 1, 1) || !op.Sizes("batch_group_count", 1, 1)) return false;
  if (feature_groups > 1 && op.Int("batch_group_count", 1) > 1) {
    return op.Refuse({"groups both its batch and its features"}, "make one of the counts 1");
  }
  const int64_t batch = op.operand().dims[op.Int("input_batch_dimension")];
  const int64_t features = op.operand().dims[op.Int("input_feature_dimension")];
  const int64_t kernel_in = op.operand(1).dims[op.Int("kernel_input_feature_dimension")];
  const int64_t kernel_out = op.operand(1).dims[op.Int("kernel_output_feature_dimension")];
  return Divides(op, "batch_group_count", batch, " batch elements") &&
         Divides(op, "batch_group_count", kernel_out, " output features") &&
         Divides(op, "feature_group_count", features, " input features") &&
         Divides(op, "feature_group_count", kernel_out, " output features") &&
         (features == kDynamic || Agree(features / feature_groups, kernel_in) ||
          op.Refuse(
              {"has ", features / feature_groups, " input features in a group, but its kernel ",
               op.operand(1), " takes ", kernel_in},
              "make them equal"));
}

bool ConvolutionDims(ShapeCheck& op, Dims& dims) {
  if (!op.HasRankAtLeast(op.operand(), 2) || !op.HasRank(op.operand(1), op.rank()) ||
      !IsLayout(op, "input_batch_dimension", "input_feature_dimension",
                "input_spatial_dimensions") ||
      !IsLayout(op, "kernel_input_feature_dimension", "kernel_output_feature_dimension",
                "kernel_spatial_dimensions") ||
      !IsLayout(op, "output_batch_dimension", "output_feature_dimension",
                "output_spatial_dimensions") ||
      !op.Sizes("window_reversal", op.rank() - 2, 0) || !GroupsFit(op)) {
    return false;
  }
  Dims sizes;
  Dims window;
  for (const int64_t d : op.Ints("input_spatial_dimensions")) sizes.push_back(op.operand().dims[d]);
  for (const int64_t d : op.Ints("kernel_spatial_dimensions"))
    window.push_back(op.operand(1).dims[d]);
  if (!CountWindows(op, window, "lhs_dilation", "rhs_dilation", sizes)) return false;
  dims.resize(op.rank());
  for (size_t i = 0; i < sizes.size(); ++i)
    dims[op.Ints("output_spatial_dimensions")[i]] = sizes[i];
  const int64_t batch = op.operand().dims[op.Int("input_batch_dimension")];
  dims[op.Int("output_batch_dimension")] =
      batch == kDynamic ? kDynamic : batch / op.Int("batch_group_count", 1);
  dims[op.Int("output_feature_dimension")] =
      op.operand(1).dims[op.Int("kernel_output_feature_dimension")];
  return true;
}

// Inputs of one shape, then an initial value for each.
bool TakesInputsAndInitials(ShapeCheck& op, Dims& shape) {
  const int64_t count = (op.operand_count() + 1) / 2;
  if (!op.TakesAtLeast(2, 1) || !op.HasOperands(2 * count)) return false;
  const absl::Span<const Type> inputs = op.operands().first(count);
  return op.CommonShape(0, count, shape) &&
         op.SameTypes("initial value", op.operands().subspan(count), ScalarsOf(inputs)) &&
         op.RegionCombines(0, inputs);
}

bool GivesRegionResults(ShapeCheck& op, DimSpan dims) {
  for (const Type& scalar : op.regions()[0].results) op.Gives(scalar.WithDims(dims));
  return true;
}

// Dimensions that one loop runs over have one size, and every loop runs over some.
bool LoopsFit(ShapeCheck& op) {
  int64_t total_rank = 0;
  for (const Type& type : op.operands()) total_rank += type.rank();
  const int64_t loop_count = op.Int("loop_count");
  if (!op.HasEntries("indexing", total_rank) ||
      !op.InRange("loop_count", loop_count, 0, std::min<int64_t>(total_rank, 64)) ||
      !op.Dimensions({"reduction_loops"}, loop_count)) {
    return false;
  }
  Dims sizes(loop_count, kDynamic);
  const int64_t* index = op.Ints("indexing").data();
  for (const Type& type : op.operands()) {
    for (const int64_t size : type.dims) {
      const int64_t loop = *index++;
      if (!op.InRange("indexing", loop, size == 0 ? 0 : -1, loop_count - 1)) return false;
      if (loop < 0) continue;
      if (!Agree(sizes[loop], size)) {
        return op.Refuse({"runs loop ", loop, " over sizes ", sizes[loop], " and ", size},
                         "correct the shapes or the indexing maps");
      }
      sizes[loop] = std::max(sizes[loop], size);
    }
  }
  for (int64_t loop = 0; loop < loop_count; ++loop) {
    if (!Lists(op, "indexing", loop)) {
      return op.Refuse({"indexes no operand by loop ", loop}, "remove the loop");
    }
  }
  return true;
}

}  // namespace

bool DotGeneralShape(ShapeCheck& op) {
  Dims dims;
  return op.Takes(2) && op.HasEntries(kRhsGroup, 0) && DotDims(op, dims) && GivesProducts(op, dims);
}

// If the ragged dimension is free, each group has a right operand of its own. If it is summed,
// each has a result of its own.
bool RaggedDotShape(ShapeCheck& op) {
  Dims dims;
  if (!op.Takes(3) || !op.HasEntries("lhs_ragged_dimensions", 1) ||
      !op.Dimension("lhs_ragged_dimensions", op.rank()) ||
      !op.Dimensions({kRhsBatch, kRhsSummed, kRhsGroup}, op.rank(1)) || !DotDims(op, dims)) {
    return false;
  }
  const int64_t ragged = op.Int("lhs_ragged_dimensions");
  const bool summed = Lists(op, kLhsSummed, ragged);
  const bool free = !summed && !Lists(op, kLhsBatch, ragged);
  if (!GroupSizesFit(op, ragged) || !op.HasEntries(kRhsGroup, free ? 1 : 0) ||
      (free && !op.SameSize(op.operand(1), op.Int(kRhsGroup), op.operand(2), op.rank(2) - 1))) {
    return false;
  }
  if (summed) dims.insert(dims.begin(), op.operand(2).dims.back());
  return GivesProducts(op, dims);
}

bool ConvolutionShape(ShapeCheck& op) {
  Dims dims;
  return op.Takes(2) && ConvolutionDims(op, dims) && GivesProducts(op, dims);
}

bool DynamicConvShape(ShapeCheck& op) {
  Dims dims;
  if (!op.Takes(3) || !ConvolutionDims(op, dims) || !op.Is(op.operand(2), Elements::kInteger) ||
      !op.SameShape(op.operand(2), op.operand(2).WithDims({op.rank() - 2, 2}))) {
    return false;
  }
  for (const int64_t d : op.Ints("output_spatial_dimensions")) dims[d] = kDynamic;
  return GivesProducts(op, dims);
}

bool ReduceShape(ShapeCheck& op) {
  Dims shape;
  if (!TakesInputsAndInitials(op, shape) || !op.Dimensions({"dimensions"}, op.rank())) return false;
  Dims kept;
  for (int64_t d = 0; d < op.rank(); ++d) {
    if (!Lists(op, "dimensions", d)) kept.push_back(shape[d]);
  }
  return GivesRegionResults(op, kept);
}

bool ReduceWindowShape(ShapeCheck& op) {
  Dims sizes;
  return TakesInputsAndInitials(op, sizes) && CountPoolingWindows(op, sizes) &&
         GivesRegionResults(op, sizes);
}

bool SelectAndScatterShape(ShapeCheck& op) {
  if (!op.Takes(3, 2) || !op.HasEntries("base_dilations", 0) ||
      !op.HasEntries("window_dilations", 0)) {
    return false;
  }
  Type source = op.operand();
  const Type scalar = source.WithDims({});
  return CountPoolingWindows(op, source.dims) &&
         op.SameTypes("operand", op.operands(), {op.operand(), source, scalar}) &&
         op.RegionIs(0, {scalar, scalar}, {Type{.element = ElementType::kI1}}) &&
         op.RegionCombines(1, {scalar}) &&
         op.Gives(op.regions()[1].results[0].WithDims(op.operand().dims));
}

bool MapShape(ShapeCheck& op) {
  Dims shape;
  if (!op.TakesAtLeast(1, 1) || !op.CommonShape(0, op.operand_count(), shape)) return false;
  const std::vector<Type>& results = op.regions()[0].results;
  const Type result = (results.empty() ? op.operand() : results[0]).WithDims({});
  return op.Is(result, Elements::kAny) && op.RegionIs(0, ScalarsOf(op.operands()), {result}) &&
         GivesRegionResults(op, shape);
}

bool SortShape(ShapeCheck& op) {
  Dims shape;
  if (!op.TakesAtLeast(1, 1) || !op.CommonShape(0, op.operand_count(), shape) ||
      !op.InRange("dimension", op.Int("dimension", -1), -op.rank(), op.rank() - 1)) {
    return false;
  }
  std::vector<Type> pairs;
  for (const Type& type : op.operands()) {
    pairs.insert(pairs.end(), 2, type.WithDims({}));
    op.Gives(type.WithDims(shape));
  }
  return op.RegionIs(0, pairs, {Type{.element = ElementType::kI1}});
}

bool TopKShape(ShapeCheck& op) {
  if (!op.Takes(1) || !op.HasRankAtLeast(op.operand(), 1)) return false;
  Type values = op.operand();
  int64_t& last = values.dims.back();
  if (!op.InRange("k", op.Int("k"), 0, last == kDynamic ? kMaxDimension : last)) return false;
  last = op.Int("k");
  return op.GivesAll({values, values.WithElement(ElementType::kI32)});
}

bool LinalgGenericShape(ShapeCheck& op) {
  const int64_t inputs = op.Int("input_count");
  if (!op.TakesAtLeast(1, 1) || !op.InRange("input_count", inputs, 0, op.operand_count() - 1)) {
    return false;
  }
  const absl::Span<const Type> outputs = op.operands().subspan(inputs);
  return LoopsFit(op) && op.RegionIs(0, ScalarsOf(op.operands()), ScalarsOf(outputs)) &&
         op.GivesAll(outputs);
}

}  // namespace shardc
