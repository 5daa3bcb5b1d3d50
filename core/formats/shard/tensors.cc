// The ops of tensor and tosa that make, rearrange, multiply and reduce tensors.
#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "core/base/arithmetic.h"
#include "core/formats/shard/written_op.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/literal.h"
#include "core/ir/scalar.h"

namespace shardc::shard {
namespace {

using enum OpKind;

constexpr int kAny = std::numeric_limits<int>::max();

// A list that tosa has had as an attribute, as a constant operand and as a `!tosa.shape`.
Dims ListOf(const WrittenOp& op, std::string_view field, size_t position) {
  if (op.Has(field)) return op.Ints(field);
  if (position < op.handles.size()) return op.handles[position].shape;
  if (position + 1 < op.operands.size()) {
    const ValueId operand = op.operands[position + 1];
    const std::optional<std::string_view> literal = LiteralOf(op.b.program(), operand);
    if (auto numbers = SmallIntegers(literal.value_or("?"), op.b.type(operand))) return *numbers;
  }
  op.Decline("has an operand that is not a constant", "make it one");
  return {};
}

bool HasOnePerDimension(const WrittenOp& op, const Type& type, DimSpan list) {
  return op.ok() &&
         (std::ssize(list) == type.rank() ||
          op.Refuse("has a list of the wrong length", "give one entry for each dimension"));
}

ValueList ReadConstant(WrittenOp& op) {
  std::string_view text = op.Has("values") ? op.Text("values") : op.Text("value");
  if (op.types.empty() && (text == "true" || text == "false")) {
    return {op.b.Constant({.element = ElementType::kI1}, text)};
  }
  if (!op.Takes(0)) return {};
  op.cursor.Within(text, [&] {
    if (op.cursor.ConsumeWord("dense")) {
      const std::string_view group = op.cursor.SkipGroup();
      if (group.size() >= 2) text = absl::StripAsciiWhitespace(group.substr(1, group.size() - 2));
    }
    op.cursor.SkipToEnd();
  });
  return {op.b.Constant(op.result(), text)};
}

ValueList ReadEmpty(WrittenOp& op) {
  if (!op.Takes(0, kAny)) return {};
  return {op.b.Add(kEmpty, op.operands, op.result())};
}

ValueList ReadDimensionSize(WrittenOp& op) {
  if (!op.Takes(2)) return {};
  const Dims dim = ListOf(op, "index", 0);
  return {op.b.Add(kGetDimensionSize, {op.operands[0]}, {.element = ElementType::kIndex},
                   Attributes().SetInts(attr::kDimension, dim))};
}

ValueList ReadReshape(WrittenOp& op) {
  if (!op.Takes(1, kAny)) return {};
  if (!op.result().IsStatic() || !op.type(0).IsStatic()) {
    op.Decline("reshapes a dynamic tensor", "give the sizes");
  }
  return {op.b.Add(kReshape, {op.operands[0]}, op.result())};
}

ValueList ReadSplat(WrittenOp& op) {
  if (!op.Takes(1)) return {};
  return {op.b.Add(kBroadcastInDim, op.operands, op.result())};
}

ValueList ReadFromElements(WrittenOp& op) {
  if (!op.Takes(1, kAny)) return {};
  if (op.operands.size() == 1) return {op.b.Reshape(op.operands[0], op.result().dims)};
  for (ValueId& element : op.operands) element = op.b.Reshape(element, {1});
  const ValueId row =
      op.b.Add(kConcatenate, op.operands, op.result().WithDims({std::ssize(op.operands)}),
               Attributes().SetInt(attr::kDimension, 0));
  return {op.b.Reshape(row, op.result().dims)};
}

ValueList ReadExtract(WrittenOp& op) {
  if (!op.Takes(1, kAny)) return {};
  if (op.type(0).rank() == 0) return {op.operands[0]};
  const Dims ones(op.type(0).rank(), 1);
  const ValueId element = op.b.Add(kDynamicSlice, op.operands, op.type(0).WithDims(ones),
                                   Attributes().SetInts(attr::kSliceSizes, ones));
  return {op.b.Reshape(element, {})};
}

ValueList Slice(WrittenOp& op, const Dims& starts, const Dims& sizes, const Dims& strides) {
  const Type& type = op.type(0);
  Dims limits;
  for (const Dims& list : {starts, sizes, strides}) {
    if (!HasOnePerDimension(op, type, list)) return {};
    if (std::ranges::any_of(list, [](int64_t number) { return number < 0; })) {
      op.Refuse("has a negative offset, size or stride", "use numbers from 0");
    }
  }
  if (!op.ok()) return {};
  for (int d = 0; d < type.rank(); ++d) {
    const int64_t span =
        sizes[d] == 0 ? 0 : SaturatingAdd(SaturatingMultiply(sizes[d] - 1, strides[d]), 1);
    limits.push_back(SaturatingAdd(starts[d], span));
  }
  const ValueId slice = op.b.Add(kSlice, {op.operands[0]}, type.WithDims(sizes),
                                 Attributes()
                                     .SetInts(attr::kStartIndices, starts)
                                     .SetInts(attr::kLimitIndices, limits)
                                     .SetInts(attr::kStrides, strides));
  return {op.b.Reshape(slice, op.result().dims)};
}

ValueList ReadExtractSlice(WrittenOp& op) {
  if (!op.Takes(1, kAny)) return {};
  return Slice(op, op.Ints("", 0), op.Ints("", 1), op.Ints("", 2));
}

ValueList ReadTosaSlice(WrittenOp& op) {
  if (!op.Takes(1)) return {};
  return Slice(op, ListOf(op, "start", 0), op.result().dims, Dims(op.type(0).rank(), 1));
}

ValueList ReadInsertSlice(WrittenOp& op) {
  if (!op.Takes(2, kAny)) return {};
  const Dims sizes = op.Ints("", 1);
  if (!HasOnePerDimension(op, op.type(1), sizes)) return {};
  if (op.Ints("", 2) != Dims(sizes.size(), 1) ||
      std::ranges::any_of(sizes, [](int64_t size) { return size < 0; })) {
    op.Decline("has a stride or a negative size", "insert a dense block");
    return {};
  }
  ValueList operands = {op.operands[1], op.b.Reshape(op.operands[0], sizes)};
  for (const int64_t start : op.Ints("", 0)) {
    operands.push_back(op.b.Constant({.element = ElementType::kI64},
                                     ScalarLiteral(Scalar::Integer(start), ElementType::kI64)));
  }
  return {op.b.Add(kDynamicUpdateSlice, operands, op.result())};
}

ValueList ReadConcatenate(WrittenOp& op) {
  if (!op.Takes(1, kAny)) return {};
  return {op.b.Add(kConcatenate, op.operands, op.result(),
                   Attributes().SetInt(attr::kDimension, op.Int(op.Has("dim") ? "dim" : "axis")))};
}

ValueList ReadPad(WrittenOp& op) {
  if (!op.Takes(1, kAny)) return {};
  const Program& program = op.b.program();
  if (!op.body.valid() || program.region(op.body).results.size() != 1) {
    op.Refuse("yields no padding value", "end its region with tensor.yield");
    return {};
  }
  ValueId fill = program.region(op.body).results[0];
  if (const std::optional<std::string_view> literal = LiteralOf(program, fill)) {
    fill = op.b.Constant(program.type(fill), *literal);
  } else if (program.value(fill).region == op.body) {
    op.Decline("computes its padding value in its region", "compute it before the op");
  }
  return {op.b.Add(kPad, {op.operands[0], fill}, op.result(),
                   Attributes()
                       .SetInts(attr::kEdgePaddingLow, op.Ints("low"))
                       .SetInts(attr::kEdgePaddingHigh, op.Ints("high"))
                       .SetInts(attr::kInteriorPadding, Dims(op.type(0).rank(), 0)))};
}

ValueList ReadTranspose(WrittenOp& op) {
  if (!op.Takes(1, 2)) return {};
  return {op.b.Add(kTranspose, {op.operands[0]}, op.result(),
                   Attributes().SetInts(attr::kPermutation, ListOf(op, "perms", 0)))};
}

ValueList ReadReverse(WrittenOp& op) {
  if (!op.Takes(1)) return {};
  return {op.b.Add(kReverse, op.operands, op.result(),
                   Attributes().SetInt(attr::kDimensions, op.Int("axis")))};
}

// The zero points of floats must be 0, so only integers have any.
ValueList ReadMatmul(WrittenOp& op) {
  if (!op.Takes(2, 4)) return {};
  if (op.Has("quantization_info") || op.Has("a_zp"))
    op.Decline("has zero points as attributes", "give them as operands");
  const ElementType element = op.result().element;
  for (size_t i = 0; i + 2 < op.operands.size() && !IsInexact(element); ++i) {
    if (IsZero(op.b.program(), op.operands[i + 2])) continue;
    for (const int side : {0, 1}) op.operands[side] = op.b.Convert(op.operands[side], element);
    const ValueId zero = op.b.Convert(op.b.Reshape(op.operands[i + 2], {}), element);
    op.operands[i] = op.b.Add(kSubtract, {op.operands[i], Stretch(op.b, zero, op.operands[i])},
                              op.b.type(op.operands[i]));
  }
  return {op.b.Add(kDotGeneral, {op.operands[0], op.operands[1]}, op.result(),
                   Attributes()
                       .SetInt(attr::kLhsBatchingDimensions, 0)
                       .SetInt(attr::kRhsBatchingDimensions, 0)
                       .SetInt(attr::kLhsContractingDimensions, 2)
                       .SetInt(attr::kRhsContractingDimensions, 1))};
}

// Tosa keeps the reduced dimension, with size 1.
template <OpKind Kind, Combiner Finish>
ValueList ReadReduce(WrittenOp& op) {
  const int64_t axis = op.Int("axis");
  if (!op.Takes(1) || !op.HasDimension(op.type(0), axis)) return {};
  if (!op.result().IsStatic()) op.Decline("gives a dynamic tensor", "use linalg.reduce");
  const Type scalar = op.type(0).WithDims({});
  Type reduced = op.type(0);
  reduced.dims.erase(reduced.dims.begin() + axis);
  const ValueId result = op.b.Add(
      kReduce, {op.operands[0], op.b.Constant(scalar, IdentityLiteral(Finish, scalar.element))},
      reduced, Attributes().SetInt(attr::kDimensions, axis), {op.b.BinaryRegion(Kind, scalar)});
  return {op.b.Reshape(result, op.result().dims)};
}

constexpr auto kOps = std::to_array<NamedTranslator>({
    {"arith.constant", ReadConstant},
    {"tensor.collapse_shape", ReadReshape},
    {"tensor.concat", ReadConcatenate},
    {"tensor.dim", ReadDimensionSize},
    {"tensor.empty", ReadEmpty},
    {"tensor.expand_shape", ReadReshape},
    {"tensor.extract", ReadExtract},
    {"tensor.extract_slice", ReadExtractSlice},
    {"tensor.from_elements", ReadFromElements},
    {"tensor.insert_slice", ReadInsertSlice},
    {"tensor.pad", ReadPad},
    {"tensor.reshape", ReadReshape},
    {"tensor.splat", ReadSplat},
    {"tosa.concat", ReadConcatenate},
    {"tosa.const", ReadConstant},
    {"tosa.matmul", ReadMatmul},
    {"tosa.reduce_all", ReadReduce<kAnd, Combiner::kAnd>},
    {"tosa.reduce_any", ReadReduce<kOr, Combiner::kOr>},
    {"tosa.reduce_max", ReadReduce<kMaximum, Combiner::kMax>},
    {"tosa.reduce_min", ReadReduce<kMinimum, Combiner::kMin>},
    {"tosa.reduce_prod", ReadReduce<kMultiply, Combiner::kProduct>},
    {"tosa.reduce_product", ReadReduce<kMultiply, Combiner::kProduct>},
    {"tosa.reduce_sum", ReadReduce<kAdd, Combiner::kSum>},
    {"tosa.reshape", ReadReshape},
    {"tosa.reverse", ReadReverse},
    {"tosa.slice", ReadTosaSlice},
    {"tosa.transpose", ReadTranspose},
});

}  // namespace

Translator FindTensorOp(std::string_view name) { return FindIn(kOps, name); }

}  // namespace shardc::shard
