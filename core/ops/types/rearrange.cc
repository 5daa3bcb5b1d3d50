// Shapes of ops that make elements from nothing or move them.
#include <algorithm>
#include <cstdint>
#include <string_view>

#include "absl/algorithm/container.h"
#include "core/base/arithmetic.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/slicing_names.h"
#include "core/ops/splice.h"
#include "core/ops/types/shape_check.h"
#include "core/ops/types/shapes.h"

namespace shardc {
namespace {

bool GivesDeclared(ShapeCheck& op) { return op.Gives(op.declared()[0]); }

bool DeclaresOperandElement(ShapeCheck& op) {
  return op.Declares() && op.SameElement(op.operand(), op.declared()[0]);
}

// Each operand from `first` on has one integer for each of `count` dimensions.
bool TakesShapes(ShapeCheck& op, int64_t first, int64_t count) {
  return absl::c_all_of(op.operands().subspan(first), [&](const Type& type) {
    return op.Is(type, Elements::kInteger) && op.SameShape(type, type.WithDims({count}));
  });
}

// Each operand from `first` on is an integer scalar, and all have one type.
bool TakesIndices(ShapeCheck& op, int64_t first) {
  return absl::c_all_of(op.operands().subspan(first), [&](const Type& type) {
    return op.Is(type, Elements::kInteger) && op.HasRank(type, 0) &&
           op.SameElement(type, op.operand(first));
  });
}

bool BroadcastsToDeclared(ShapeCheck& op) {
  if (!DeclaresOperandElement(op) || !op.HasEntries(attr::kBroadcastDimensions, op.rank()) ||
      !op.Dimensions({attr::kBroadcastDimensions}, op.declared()[0].rank())) {
    return false;
  }
  for (int64_t d = 0; d < op.rank(); ++d) {
    if (op.operand().dims[d] != 1 &&
        !op.SameSize(op.operand(), d, op.declared()[0], op.Ints(attr::kBroadcastDimensions)[d])) {
      return false;
    }
  }
  return GivesDeclared(op);
}

// The operands agree with `common`, and refine it, along all dimensions but "dimension".
bool PartsLineUp(ShapeCheck& op, Type& common) {
  for (const Type& part : op.operands()) {
    if (!op.SameElement(common, part) || !op.HasRank(part, common.rank())) return false;
    for (int64_t d = 0; d < common.rank(); ++d) {
      if (d == op.Int(attr::kDimension)) continue;
      if (!op.SameSize(common, d, part, d)) return false;
      common.dims[d] = std::max(common.dims[d], part.dims[d]);
    }
  }
  return true;
}

bool TakesPaddingValue(ShapeCheck& op) {
  return op.SameElement(op.operand(), op.operand(1)) && op.HasRank(op.operand(1), 0);
}

bool SliceSizesFit(ShapeCheck& op) {
  if (!op.HasEntries(attr::kSliceSizes, op.rank())) return false;
  for (int64_t d = 0; d < op.rank(); ++d) {
    const int64_t size = op.operand().dims[d];
    if (!op.InRange(attr::kSliceSizes, op.Ints(attr::kSliceSizes)[d], 0,
                    size == kDynamic ? kMaxDimension : size)) {
      return false;
    }
  }
  return true;
}

bool BatchesPairUp(ShapeCheck& op, const SlicingNames& names, const Type& indices) {
  const DimSpan table_batch = op.Ints(names.table_batch);
  const DimSpan indices_batch = op.Ints(names.indices_batch);
  if (!op.HasEntries(names.indices_batch, std::ssize(table_batch)) ||
      !op.Dimensions({names.indices_batch}, indices.rank())) {
    return false;
  }
  for (size_t i = 0; i < table_batch.size(); ++i) {
    if (indices_batch[i] == op.Int(attr::kIndexVectorDim)) {
      return op.Refuse({"lists `index_vector_dim` in `", names.indices_batch, "`"}, "remove it");
    }
    if (!op.SameSize(op.operand(), table_batch[i], indices, indices_batch[i])) return false;
  }
  return true;
}

// Gives the shape of all the slices, if each had the given size along each dimension of the table.
bool SlicesShape(ShapeCheck& op, const SlicingNames& names, const Type& indices, DimSpan sizes,
                 Dims& slices) {
  const int64_t vector_dim = op.Int(attr::kIndexVectorDim);
  if (!op.Is(indices, Elements::kInteger) ||
      !op.InRange(attr::kIndexVectorDim, vector_dim, 0, indices.rank()) ||
      !op.Dimensions({names.collapsed, names.table_batch}, op.rank()) ||
      !op.Dimensions({names.indexed, names.table_batch}, op.rank()) ||
      !op.Ascends(names.collapsed) || !op.Ascends(names.table_batch) ||
      !BatchesPairUp(op, names, indices)) {
    return false;
  }
  slices = indices.dims;
  int64_t components = 1;
  if (vector_dim < indices.rank()) {
    components = slices[vector_dim];
    slices.erase(slices.begin() + vector_dim);
  }
  Dims window;
  for (int64_t d = 0; d < op.rank(); ++d) {
    if (!absl::c_linear_search(op.Ints(names.collapsed), d) &&
        !absl::c_linear_search(op.Ints(names.table_batch), d)) {
      window.push_back(sizes[d]);
    }
  }
  if ((components != kDynamic && !op.HasEntries(names.indexed, components)) ||
      !op.HasEntries(names.windows, std::ssize(window)) || !op.Ascends(names.windows) ||
      !op.Dimensions({names.windows}, std::ssize(slices) + std::ssize(window))) {
    return false;
  }
  for (size_t i = 0; i < window.size(); ++i) {
    slices.insert(slices.begin() + op.Ints(names.windows)[i], window[i]);
  }
  return true;
}

}  // namespace

// The literal itself is checked with the op's place, by Validate().
bool ConstantShape(ShapeCheck& op) {
  if (!op.Takes(0) || !op.Declares()) return false;
  const Attribute* value = op.attributes().Find(attr::kValue);
  if (value == nullptr ||
      (value->kind != AttributeKind::kLiteral && value->kind != AttributeKind::kRaw)) {
    return op.Refuse({"has no `value`"},
                     "give it as an attribute, in `ints`, `reals` or `literal`");
  }
  return (op.declared()[0].IsStatic() ||
          op.Refuse({"has the dynamic type ", op.declared()[0]}, "broadcast a static constant")) &&
         GivesDeclared(op);
}

bool IotaShape(ShapeCheck& op) {
  return op.Takes(0) && op.Declares() && op.Is(op.declared()[0], Elements::kNumber) &&
         op.Dimension(attr::kIotaDimension, op.declared()[0].rank()) && GivesDeclared(op);
}

bool EmptyShape(ShapeCheck& op) {
  return op.Declares() && op.Takes(absl::c_count(op.declared()[0].dims, kDynamic)) &&
         TakesIndices(op, 0) && GivesDeclared(op);
}

// StableHLO gives an i32; `tensor.dim` gives an index.
bool GetDimensionSizeShape(ShapeCheck& op) {
  const bool index = !op.declared().empty() && op.declared()[0].element == ElementType::kIndex;
  return op.Takes(1) && op.Dimension(attr::kDimension, op.rank()) &&
         op.Gives({.element = index ? ElementType::kIndex : ElementType::kI32});
}

bool BitcastConvertShape(ShapeCheck& op) {
  if (!op.Takes(1) || !op.Declares()) return false;
  const Type& from = op.operand();
  Type to = op.declared()[0].WithDims(from.dims);
  const int from_bits = BitWidth(from.element);
  const int to_bits = BitWidth(to.element);
  if ((ClassOf(from.element) == ElementClass::kComplex) !=
          (ClassOf(to.element) == ElementClass::kComplex) ||
      std::max(from_bits, to_bits) % std::min(from_bits, to_bits) != 0) {
    return op.Refuse({"cannot see ", from, " as ", op.declared()[0]}, "use a conversion");
  }
  if (from_bits > to_bits) to.dims.push_back(from_bits / to_bits);
  if (from_bits < to_bits) {
    if (from.rank() == 0 || !Agree(from.dims.back(), to_bits / from_bits)) {
      return op.Refuse({"needs a last dimension of ", to_bits / from_bits, " in ", from},
                       "reshape the operand");
    }
    to.dims.pop_back();
  }
  return op.Gives(to);
}

bool BroadcastShape(ShapeCheck& op) { return op.Takes(1) && BroadcastsToDeclared(op); }

bool ConcatenateShape(ShapeCheck& op) {
  if (!op.TakesAtLeast(1) || !op.Dimension(attr::kDimension, op.rank())) return false;
  Type result = op.operand();
  const int64_t joined = op.Int(attr::kDimension);
  if (!PartsLineUp(op, result)) return false;
  int64_t total = 0;
  for (const Type& part : op.operands()) {
    const int64_t size = part.dims[joined];
    total = total == kDynamic || size == kDynamic ? kDynamic : SaturatingAdd(total, size);
  }
  result.dims[joined] = total;
  return op.Gives(result);
}

bool SpliceShape(ShapeCheck& op) {
  if (!op.TakesAtLeast(1) || !op.Dimension(attr::kDimension, op.rank())) return false;
  Type result = op.operand();
  const int64_t joined = op.Int(attr::kDimension);
  if (!PartsLineUp(op, result) || !op.HasEntries(attr::kStarts, op.operand_count()) ||
      !op.HasEntries(attr::kSizes, op.operand_count()) ||
      !op.HasEntries(kSplicePositions, op.operand_count())) {
    return false;
  }
  result.dims[joined] = op.Int(kSpliceLength);
  int64_t end = 0;
  for (int64_t i = 0; i < op.operand_count(); ++i) {
    const int64_t whole = op.operand(i).dims[joined];
    const int64_t size = op.Ints(attr::kSizes)[i];
    if (!op.InRange(attr::kSizes, size, 0, whole) ||
        !op.InRange(attr::kStarts, op.Ints(attr::kStarts)[i], 0, whole - size) ||
        !op.InRange(kSplicePositions, op.Ints(kSplicePositions)[i], end,
                    result.dims[joined] - size)) {
      return false;
    }
    end = op.Ints(kSplicePositions)[i] + size;
  }
  return op.Gives(result);
}

bool PadShape(ShapeCheck& op) {
  if (!op.Takes(2) || !TakesPaddingValue(op) ||
      !op.Sizes(attr::kEdgePaddingLow, op.rank(), -kMaxDimension) ||
      !op.Sizes(attr::kEdgePaddingHigh, op.rank(), -kMaxDimension) ||
      !op.Sizes(attr::kInteriorPadding, op.rank(), 0)) {
    return false;
  }
  const Dims low = op.attributes().IntsOr(attr::kEdgePaddingLow, op.rank(), 0);
  const Dims high = op.attributes().IntsOr(attr::kEdgePaddingHigh, op.rank(), 0);
  const Dims interior = op.attributes().IntsOr(attr::kInteriorPadding, op.rank(), 0);
  Type result = op.operand();
  for (int64_t d = 0; d < op.rank(); ++d) {
    int64_t& size = result.dims[d];
    if (size == kDynamic) continue;
    const int64_t gaps = std::max<int64_t>(size - 1, 0);
    if (!op.InRange(attr::kInteriorPadding, interior[d], 0,
                    (kMaxDimension - size) / std::max<int64_t>(gaps, 1))) {
      return false;
    }
    size += low[d] + high[d] + gaps * interior[d];
    if (size < 0) {
      return op.Refuse({"removes more than all of dimension ", d, " of ", op.operand()},
                       "use less negative padding");
    }
  }
  return op.Gives(result);
}

bool ReshapeShape(ShapeCheck& op) {
  if (!op.Takes(1) || !DeclaresOperandElement(op)) return false;
  const Type& from = op.operand();
  const Type& to = op.declared()[0];
  if (from.IsStatic() && to.IsStatic() && from.ElementCount() != to.ElementCount()) {
    return op.Refuse({"turns the ", from.ElementCount(), " elements of ", from, " into the ",
                      to.ElementCount(), " of ", to},
                     "keep the number of elements");
  }
  Type result = to;
  if (from.IsStatic() && absl::c_count(to.dims, kDynamic) == 1 && to.ElementCount() > 0 &&
      from.ElementCount() % to.ElementCount() == 0) {
    *absl::c_find(result.dims, kDynamic) = from.ElementCount() / to.ElementCount();
  }
  return op.Gives(result);
}

bool ReverseShape(ShapeCheck& op) {
  return op.Takes(1) && op.Dimensions({attr::kDimensions}, op.rank()) && op.Gives(op.operand());
}

bool SliceShape(ShapeCheck& op) {
  if (!op.Takes(1) || !op.Sizes(attr::kStartIndices, op.rank(), 0) ||
      !op.HasEntries(attr::kLimitIndices, op.rank()) || !op.Sizes(attr::kStrides, op.rank(), 1)) {
    return false;
  }
  const Dims starts = op.attributes().IntsOr(attr::kStartIndices, op.rank(), 0);
  const Dims strides = op.attributes().IntsOr(attr::kStrides, op.rank(), 1);
  Type result = op.operand();
  for (int64_t d = 0; d < op.rank(); ++d) {
    const int64_t limit = op.Ints(attr::kLimitIndices)[d];
    const int64_t size = result.dims[d];
    if (!op.InRange(attr::kLimitIndices, limit, 0, size == kDynamic ? kMaxDimension : size) ||
        !op.InRange(attr::kStartIndices, starts[d], 0, limit)) {
      return false;
    }
    result.dims[d] = CeilDivide(limit - starts[d], strides[d]);
  }
  return op.Gives(result);
}

bool TransposeShape(ShapeCheck& op) {
  if (!op.Takes(1) || !op.HasEntries(attr::kPermutation, op.rank()) ||
      !op.Dimensions({attr::kPermutation}, op.rank())) {
    return false;
  }
  Dims dims;
  for (const int64_t d : op.Ints(attr::kPermutation)) dims.push_back(op.operand().dims[d]);
  return op.Gives(op.operand().WithDims(dims));
}

bool DynamicBroadcastShape(ShapeCheck& op) {
  return op.Takes(2) && BroadcastsToDeclared(op) && TakesShapes(op, 1, op.declared()[0].rank());
}

bool DynamicIotaShape(ShapeCheck& op) {
  return op.Takes(1) && op.Declares() && TakesShapes(op, 0, op.declared()[0].rank()) &&
         op.Dimension(attr::kIotaDimension, op.declared()[0].rank()) && GivesDeclared(op);
}

bool DynamicPadShape(ShapeCheck& op) {
  return op.Takes(5) && TakesPaddingValue(op) && TakesShapes(op, 2, op.rank()) &&
         op.Gives(op.operand().WithDims(Dims(op.rank(), kDynamic)));
}

bool DynamicReshapeShape(ShapeCheck& op) {
  return op.Takes(2) && DeclaresOperandElement(op) && TakesShapes(op, 1, op.declared()[0].rank()) &&
         GivesDeclared(op);
}

bool RealDynamicSliceShape(ShapeCheck& op) {
  return op.Takes(4) && TakesShapes(op, 1, op.rank()) &&
         op.Gives(op.operand().WithDims(Dims(op.rank(), kDynamic)));
}

bool SetDimensionSizeShape(ShapeCheck& op) {
  if (!op.Takes(2) || !TakesIndices(op, 1) || !op.Dimension(attr::kDimension, op.rank()))
    return false;
  Type result = op.operand();
  result.dims[op.Int(attr::kDimension)] = kDynamic;
  return op.Gives(result);
}

bool DynamicSliceShape(ShapeCheck& op) {
  return op.TakesAtLeast(1) && op.HasOperands(1 + op.rank()) && TakesIndices(op, 1) &&
         SliceSizesFit(op) && op.Gives(op.operand().WithDims(op.Ints(attr::kSliceSizes)));
}

bool DynamicUpdateSliceShape(ShapeCheck& op) {
  if (!op.TakesAtLeast(2) || !op.HasOperands(2 + op.rank()) || !TakesIndices(op, 2) ||
      !op.SameElement(op.operand(), op.operand(1)) || !op.HasRank(op.operand(1), op.rank())) {
    return false;
  }
  if (!std::ranges::equal(op.operand(1).dims, op.operand().dims, Fits)) {
    return op.Refuse({"writes ", op.operand(1), " into the smaller ", op.operand()},
                     "slice the update");
  }
  return op.Gives(op.operand());
}

bool GatherShape(ShapeCheck& op) {
  Dims slices;
  if (!op.Takes(2) || !SliceSizesFit(op) ||
      !SlicesShape(op, kGatherNames, op.operand(1), op.Ints(attr::kSliceSizes), slices)) {
    return false;
  }
  for (const IntsKey name : {kGatherNames.collapsed, kGatherNames.table_batch}) {
    for (const int64_t d : op.Ints(name)) {
      if (op.Ints(attr::kSliceSizes)[d] > 1) {
        return op.Refuse({"lists dimension ", d, " in `", name, "` but slices more than 1 of it"},
                         "make its slice size 1");
      }
    }
  }
  return op.Gives(op.operand().WithDims(slices));
}

bool DynamicGatherShape(ShapeCheck& op) {
  Dims slices;
  return op.Takes(3) && TakesShapes(op, 2, op.rank()) &&
         SlicesShape(op, kGatherNames, op.operand(1), Dims(op.rank(), kDynamic), slices) &&
         op.Gives(op.operand().WithDims(slices));
}

bool ScatterShape(ShapeCheck& op) {
  const int64_t count = op.operand_count() / 2;
  Dims table;
  Dims updates;
  Dims largest;
  if (!op.TakesAtLeast(3, 1) || !op.HasOperands(2 * count + 1) ||
      !op.CommonShape(0, count, table) || !op.CommonShape(count + 1, count, updates) ||
      !SlicesShape(op, kScatterNames, op.operand(count), table, largest) ||
      !op.HasRank(op.operand(count + 1), std::ssize(largest)) ||
      !op.RegionCombines(0, op.operands().first(count))) {
    return false;
  }
  for (int64_t d = 0; d < std::ssize(updates); ++d) {
    const bool window = absl::c_linear_search(op.Ints(kScatterNames.windows), d);
    if (window ? Fits(updates[d], largest[d]) : Agree(updates[d], largest[d])) continue;
    return op.Refuse({"has updates of ", op.operand(count + 1), ", whose dimension ", d,
                      window ? " may be at most " : " should be ", largest[d]},
                     "match them to the indices and the operand");
  }
  for (int64_t i = 0; i < count; ++i) {
    if (!op.SameElement(op.operand(i), op.operand(count + 1 + i))) return false;
    op.Gives(op.regions()[0].results[i].WithDims(table));
  }
  return true;
}

}  // namespace shardc
