// Shapes of contractions, reductions and windows.
#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/base/arithmetic.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/types/shape_check.h"
#include "core/ops/types/shapes.h"

namespace shardc {
namespace {

bool Lists(const ShapeCheck& op, IntsKey name, int64_t dim) {
  return absl::c_linear_search(op.Ints(name), dim);
}

// Products may be summed in any element type. Without a declared one, it is the left operand's.
bool GivesProducts(ShapeCheck& op, DimSpan dims) {
  if (op.declared().empty()) return op.Gives(op.operand().WithDims(dims));
  return op.Declares() && op.Gives(op.declared()[0].WithDims(dims));
}

bool PairsUp(ShapeCheck& op, IntsKey lhs_name, IntsKey rhs_name) {
  const DimSpan lhs = op.Ints(lhs_name);
  if (!op.HasEntries(rhs_name, std::ssize(lhs))) return false;
  for (size_t i = 0; i < lhs.size(); ++i) {
    if (!op.SameSize(op.operand(0), lhs[i], op.operand(1), op.Ints(rhs_name)[i])) return false;
  }
  return true;
}

// Appends the batch dimensions, then the free ones of each side.
bool DotDims(ShapeCheck& op, Dims& dims) {
  if (!op.Dimensions({attr::kLhsBatchingDimensions, attr::kLhsContractingDimensions}, op.rank(0)) ||
      !op.Dimensions({attr::kRhsBatchingDimensions, attr::kRhsContractingDimensions}, op.rank(1)) ||
      !PairsUp(op, attr::kLhsBatchingDimensions, attr::kRhsBatchingDimensions) ||
      !PairsUp(op, attr::kLhsContractingDimensions, attr::kRhsContractingDimensions)) {
    return false;
  }
  const Dims& lhs = op.operand(0).dims;
  const Dims& rhs = op.operand(1).dims;
  for (size_t i = 0; i < op.Ints(attr::kLhsBatchingDimensions).size(); ++i) {
    dims.push_back(std::max(lhs[op.Ints(attr::kLhsBatchingDimensions)[i]],
                            rhs[op.Ints(attr::kRhsBatchingDimensions)[i]]));
  }
  for (int64_t d = 0; d < op.rank(0); ++d) {
    if (!Lists(op, attr::kLhsBatchingDimensions, d) &&
        !Lists(op, attr::kLhsContractingDimensions, d))
      dims.push_back(lhs[d]);
  }
  for (int64_t d = 0; d < op.rank(1); ++d) {
    if (!Lists(op, attr::kRhsBatchingDimensions, d) &&
        !Lists(op, attr::kRhsContractingDimensions, d) &&
        !Lists(op, attr::kRhsGroupDimensions, d)) {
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
  Dims order(op.Ints(attr::kLhsBatchingDimensions).begin(),
             op.Ints(attr::kLhsBatchingDimensions).end());
  if (Lists(op, attr::kLhsContractingDimensions, ragged)) {
    for (const int64_t d : op.Ints(attr::kLhsContractingDimensions)) order.push_back(d);
  }
  for (int64_t d = 0; d < op.rank(0); ++d) {
    if (!Lists(op, attr::kLhsBatchingDimensions, d) &&
        !Lists(op, attr::kLhsContractingDimensions, d))
      order.push_back(d);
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
bool CountWindows(ShapeCheck& op, DimSpan window, IntsKey base_dilation_name, IntsKey dilation_name,
                  Dims& sizes) {
  const int64_t count = std::ssize(sizes);
  if (!op.Sizes(attr::kWindowStrides, count, 1) ||
      !op.Sizes(attr::kPadding, 2 * count, -kMaxDimension) ||
      !op.Sizes(base_dilation_name, count, 1) || !op.Sizes(dilation_name, count, 1)) {
    return false;
  }
  const Dims strides = op.attributes().IntsOr(attr::kWindowStrides, count, 1);
  const Dims padding = op.attributes().IntsOr(attr::kPadding, 2 * count, 0);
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
  return op.Sizes(attr::kWindowDimensions, op.rank(), 1) &&
         CountWindows(op, op.attributes().IntsOr(attr::kWindowDimensions, op.rank(), 1),
                      attr::kBaseDilations, attr::kWindowDilations, sizes);
}

// The three attributes name each dimension once.
bool IsLayout(ShapeCheck& op, IntsKey first, IntsKey second, IntsKey spatial) {
  if (!op.HasEntries(spatial, op.rank() - 2) || !op.Dimension(first, op.rank()) ||
      !op.Dimension(second, op.rank()) || !op.Dimensions({spatial}, op.rank())) {
    return false;
  }
  return (op.Int(first) != op.Int(second) && !Lists(op, spatial, op.Int(first)) &&
          !Lists(op, spatial, op.Int(second))) ||
         op.Refuse({"uses a dimension twice in `", first, "`, `", second, "` and `", spatial, "`"},
                   "use each once");
}

bool Divides(ShapeCheck& op, IntsKey count_name, int64_t size, std::string_view what) {
  const int64_t count = op.Int(count_name, 1);
  return size == kDynamic || size % count == 0 ||
         op.Refuse(
             {"has a `", count_name, "` of ", count, ", which does not divide its ", size, what},
             "use a count that does");
}

bool GroupsFit(ShapeCheck& op) {
  const int64_t feature_groups = op.Int(attr::kFeatureGroupCount, 1);
  if (!op.Sizes(attr::kFeatureGroupCount, 1, 1) || !op.Sizes(attr::kBatchGroupCount, 1, 1))
    return false;
  if (feature_groups > 1 && op.Int(attr::kBatchGroupCount, 1) > 1) {
    return op.Refuse({"groups both its batch and its features"}, "make one of the counts 1");
  }
  const int64_t batch = op.operand().dims[op.Int(attr::kInputBatchDimension)];
  const int64_t features = op.operand().dims[op.Int(attr::kInputFeatureDimension)];
  const int64_t kernel_in = op.operand(1).dims[op.Int(attr::kKernelInputFeatureDimension)];
  const int64_t kernel_out = op.operand(1).dims[op.Int(attr::kKernelOutputFeatureDimension)];
  return Divides(op, attr::kBatchGroupCount, batch, " batch elements") &&
         Divides(op, attr::kBatchGroupCount, kernel_out, " output features") &&
         Divides(op, attr::kFeatureGroupCount, features, " input features") &&
         Divides(op, attr::kFeatureGroupCount, kernel_out, " output features") &&
         (features == kDynamic || Agree(features / feature_groups, kernel_in) ||
          op.Refuse(
              {"has ", features / feature_groups, " input features in a group, but its kernel ",
               op.operand(1), " takes ", kernel_in},
              "make them equal"));
}

bool ConvolutionDims(ShapeCheck& op, Dims& dims) {
  if (!op.HasRankAtLeast(op.operand(), 2) || !op.HasRank(op.operand(1), op.rank()) ||
      !IsLayout(op, attr::kInputBatchDimension, attr::kInputFeatureDimension,
                attr::kInputSpatialDimensions) ||
      !IsLayout(op, attr::kKernelInputFeatureDimension, attr::kKernelOutputFeatureDimension,
                attr::kKernelSpatialDimensions) ||
      !IsLayout(op, attr::kOutputBatchDimension, attr::kOutputFeatureDimension,
                attr::kOutputSpatialDimensions) ||
      !op.Sizes(attr::kWindowReversal, op.rank() - 2, 0) || !GroupsFit(op)) {
    return false;
  }
  Dims sizes;
  Dims window;
  for (const int64_t d : op.Ints(attr::kInputSpatialDimensions))
    sizes.push_back(op.operand().dims[d]);
  for (const int64_t d : op.Ints(attr::kKernelSpatialDimensions))
    window.push_back(op.operand(1).dims[d]);
  if (!CountWindows(op, window, attr::kLhsDilation, attr::kRhsDilation, sizes)) return false;
  dims.resize(op.rank());
  for (size_t i = 0; i < sizes.size(); ++i)
    dims[op.Ints(attr::kOutputSpatialDimensions)[i]] = sizes[i];
  const int64_t batch = op.operand().dims[op.Int(attr::kInputBatchDimension)];
  dims[op.Int(attr::kOutputBatchDimension)] =
      batch == kDynamic ? kDynamic : batch / op.Int(attr::kBatchGroupCount, 1);
  dims[op.Int(attr::kOutputFeatureDimension)] =
      op.operand(1).dims[op.Int(attr::kKernelOutputFeatureDimension)];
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
  const int64_t loop_count = op.Int(attr::kLoopCount);
  if (!op.HasEntries(attr::kIndexing, total_rank) ||
      !op.InRange(attr::kLoopCount, loop_count, 0, std::min<int64_t>(total_rank, 64)) ||
      !op.Dimensions({attr::kReductionLoops}, loop_count)) {
    return false;
  }
  Dims sizes(loop_count, kDynamic);
  const int64_t* index = op.Ints(attr::kIndexing).data();
  for (const Type& type : op.operands()) {
    for (const int64_t size : type.dims) {
      const int64_t loop = *index++;
      if (!op.InRange(attr::kIndexing, loop, size == 0 ? 0 : -1, loop_count - 1)) return false;
      if (loop < 0) continue;
      if (!Agree(sizes[loop], size)) {
        return op.Refuse({"runs loop ", loop, " over sizes ", sizes[loop], " and ", size},
                         "correct the shapes or the indexing maps");
      }
      sizes[loop] = std::max(sizes[loop], size);
    }
  }
  for (int64_t loop = 0; loop < loop_count; ++loop) {
    if (!Lists(op, attr::kIndexing, loop)) {
      return op.Refuse({"indexes no operand by loop ", loop}, "remove the loop");
    }
  }
  return true;
}

}  // namespace

bool DotGeneralShape(ShapeCheck& op) {
  Dims dims;
  return op.Takes(2) && op.HasEntries(attr::kRhsGroupDimensions, 0) && DotDims(op, dims) &&
         GivesProducts(op, dims);
}

// If the ragged dimension is free, each group has a right operand of its own. If it is summed,
// each has a result of its own.
bool RaggedDotShape(ShapeCheck& op) {
  Dims dims;
  if (!op.Takes(3) || !op.HasEntries(attr::kLhsRaggedDimensions, 1) ||
      !op.Dimension(attr::kLhsRaggedDimensions, op.rank()) ||
      !op.Dimensions({attr::kRhsBatchingDimensions, attr::kRhsContractingDimensions,
                      attr::kRhsGroupDimensions},
                     op.rank(1)) ||
      !DotDims(op, dims)) {
    return false;
  }
  const int64_t ragged = op.Int(attr::kLhsRaggedDimensions);
  const bool summed = Lists(op, attr::kLhsContractingDimensions, ragged);
  const bool free = !summed && !Lists(op, attr::kLhsBatchingDimensions, ragged);
  if (!GroupSizesFit(op, ragged) || !op.HasEntries(attr::kRhsGroupDimensions, free ? 1 : 0) ||
      (free && !op.SameSize(op.operand(1), op.Int(attr::kRhsGroupDimensions), op.operand(2),
                            op.rank(2) - 1))) {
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
  for (const int64_t d : op.Ints(attr::kOutputSpatialDimensions)) dims[d] = kDynamic;
  return GivesProducts(op, dims);
}

bool ReduceShape(ShapeCheck& op) {
  Dims shape;
  if (!TakesInputsAndInitials(op, shape) || !op.Dimensions({attr::kDimensions}, op.rank()))
    return false;
  Dims kept;
  for (int64_t d = 0; d < op.rank(); ++d) {
    if (!Lists(op, attr::kDimensions, d)) kept.push_back(shape[d]);
  }
  return GivesRegionResults(op, kept);
}

bool ReduceWindowShape(ShapeCheck& op) {
  Dims sizes;
  return TakesInputsAndInitials(op, sizes) && CountPoolingWindows(op, sizes) &&
         GivesRegionResults(op, sizes);
}

bool SelectAndScatterShape(ShapeCheck& op) {
  if (!op.Takes(3, 2) || !op.HasEntries(attr::kBaseDilations, 0) ||
      !op.HasEntries(attr::kWindowDilations, 0)) {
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
      !op.InRange(attr::kDimension, op.Int(attr::kDimension, -1), -op.rank(), op.rank() - 1)) {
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
  if (!op.InRange(attr::kK, op.Int(attr::kK), 0, last == kDynamic ? kMaxDimension : last))
    return false;
  last = op.Int(attr::kK);
  return op.GivesAll({values, values.WithElement(ElementType::kI32)});
}

bool LinalgGenericShape(ShapeCheck& op) {
  const int64_t inputs = op.Int(attr::kInputCount);
  if (!op.TakesAtLeast(1, 1) || !op.InRange(attr::kInputCount, inputs, 0, op.operand_count() - 1)) {
    return false;
  }
  const absl::Span<const Type> outputs = op.operands().subspan(inputs);
  return LoopsFit(op) && op.RegionIs(0, ScalarsOf(op.operands()), ScalarsOf(outputs)) &&
         op.GivesAll(outputs);
}

}  // namespace shardc
