// Ops that make elements from nothing or move them.
#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "core/base/diagnostic.h"
#include "core/base/status_macros.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/literal.h"
#include "core/ops/eval/element.h"
#include "core/ops/eval/evals.h"
#include "core/ops/eval/evaluation.h"
#include "core/ops/slicing_names.h"
#include "core/ops/splice.h"

namespace shardc {
namespace {

// Fills the result from a view of the first operand.
absl::Status GiveView(Evaluation& op, const View& source) {
  Tensor& result = op.result();
  CopyBlock(result.dims(), op.operand(), source, result, View::Of(result.dims()), op.pace());
  return absl::OkStatus();
}

// Copies a range of each operand along "dimension" to its position in the result.
absl::Status GiveRanges(Evaluation& op, DimSpan starts, DimSpan lengths, DimSpan positions) {
  const int64_t dim = op.Int(attr::kDimension);
  View target = View::Of(op.result().dims());
  for (int64_t i = 0; i < op.operand_count(); ++i) {
    Dims sizes = op.operand(i).dims();
    View source = View::Of(sizes);
    source.base = starts[i] * source.strides[dim];
    sizes[dim] = lengths[i];
    target.base = positions[i] * target.strides[dim];
    CopyBlock(sizes, op.operand(i), source, op.result(), target, op.pace());
  }
  return absl::OkStatus();
}

// The view at the indices in the operands from `first` on, moved so that `sizes` fit.
View ClampedView(const Evaluation& op, int64_t first, DimSpan sizes) {
  const Dims& shape = op.operand().dims();
  Dims origin;
  for (size_t d = 0; d < shape.size(); ++d) {
    const int64_t start = op.operand(first + std::ssize(origin)).Index(0);
    origin.push_back(std::clamp<int64_t>(start, 0, shape[d] - sizes[d]));
  }
  return View::Of(shape, origin);
}

// The parts of the elements, whose bits a bitcast keeps: two for each complex number.
std::vector<uint64_t> PartBits(const Tensor& tensor, Pace& pace) {
  const ElementType part = PartType(tensor.type.element);
  std::vector<uint64_t> bits;
  bits.reserve(tensor.size() * (part == tensor.type.element ? 1 : 2));
  for (const int64_t i : pace.Upto(tensor.size())) {
    const Scalar value = tensor[i];
    bits.push_back(ToBits(value, part));
    if (part != tensor.type.element) bits.push_back(ToBits(Scalar::Real(value.imag()), part));
  }
  return bits;
}

// The `index`th run of `width` bits, in little-endian parts of `part_width` bits each.
uint64_t BitsAt(const std::vector<uint64_t>& parts, int64_t part_width, int64_t index,
                int64_t width) {
  const int64_t first = index * width;
  uint64_t bits = parts[first / part_width] >> first % part_width;
  for (int64_t done = part_width; done < width; done += part_width) {
    bits |= parts[(first + done) / part_width] << done;
  }
  return bits;
}

// The windows of a table (the first operand) that a gather reads or a scatter writes.
struct Windows {
  // Where each starts in the table, or -1 if it is left out; and where in the slices.
  std::vector<int64_t> table_starts;
  std::vector<int64_t> slice_starts;
  // Where each element of a window lies from there.
  std::vector<int64_t> table_steps;
  std::vector<int64_t> slice_steps;
};

// A window that would not fit is moved back if `clamp`, and is otherwise left out.
Windows FindWindows(const Evaluation& op, const SlicingNames& names, const Tensor& indices,
                    DimSpan slices, bool clamp) {
  const Dims& table = op.operand().dims();
  const Dims strides = View::Of(table).strides;
  const DimSpan window_dims = op.Ints(names.windows);
  const Dims spanned =
      OtherDims(std::ssize(table), op.Ints(names.collapsed), op.Ints(names.table_batch));
  Dims room(table);  // The last place at which a window can start.
  for (int64_t& last : room) --last;
  for (size_t i = 0; i < spanned.size(); ++i) room[spanned[i]] -= slices[window_dims[i]] - 1;

  const int64_t vector_dim = op.Int(attr::kIndexVectorDim);
  const Dims batch_dims = OtherDims(indices.rank(), {vector_dim});
  Dims batch_strides(indices.rank());
  for (size_t i = 0; i < op.Ints(names.table_batch).size(); ++i) {
    batch_strides[op.Ints(names.indices_batch)[i]] = strides[op.Ints(names.table_batch)[i]];
  }
  Pace& pace = op.pace();
  Windows windows{
      .table_starts =
          Offsets(Pick(indices.dims(), batch_dims), Pick(batch_strides, batch_dims), pace),
      .slice_starts = OffsetsAlong(slices, OtherDims(std::ssize(slices), window_dims), pace),
      .table_steps = Offsets(Pick(slices, window_dims), Pick(strides, spanned), pace),
      .slice_steps = OffsetsAlong(slices, window_dims, pace)};

  const std::vector<int64_t> vectors = OffsetsAlong(indices.dims(), batch_dims, pace);
  const DimSpan indexed = op.Ints(names.indexed);
  const int64_t step = indexed.size() > 1 ? View::Of(indices.dims()).strides[vector_dim] : 0;
  for (const int64_t i : pace.Upto(std::ssize(vectors))) {
    int64_t& start = windows.table_starts[i];
    for (int64_t k = 0; k < std::ssize(indexed) && start >= 0; ++k) {
      const int64_t asked = indices.Index(vectors[i] + k * step);
      const int64_t index = std::clamp<int64_t>(asked, 0, room[indexed[k]]);
      start = clamp || index == asked ? start + index * strides[indexed[k]] : -1;
    }
  }
  return windows;
}

}  // namespace

absl::Status EvalZeros(Evaluation& /*op*/) { return absl::OkStatus(); }

absl::Status EvalConstant(Evaluation& op) {
  const Attribute& value = *op.attributes().Find(attr::kValue);
  if (value.kind != AttributeKind::kLiteral) {
    return Unsupported("NOT_EVALUATED", "a constant's elements are not in the program",
                       "print the module with its large constants");
  }
  Tensor& result = op.result();
  ASSIGN_OR_RETURN(std::vector<Scalar> given, DecodeLiteral(value.text, result.type, op.pace()));
  if (given.size() == 1) {
    for (const int64_t i : op.pace().Upto(result.size())) result[i] = given[0];
  } else {
    result.elements = std::move(given);
  }
  return absl::OkStatus();
}

absl::Status EvalIota(Evaluation& op) {
  Tensor& result = op.result();
  const int64_t dim = op.Int(attr::kIotaDimension);
  ASSIGN_OR_RETURN(Tensor line, Filled(result.type.WithDims({result.dims()[dim]}), {}, op.pace()));
  for (const int64_t i : op.pace().Upto(line.size())) {
    line[i] = Convert(Scalar::Integer(i), ElementType::kI64, result.type.element);
  }
  View source{.strides = Dims(result.rank())};
  source.strides[dim] = 1;
  CopyBlock(result.dims(), line, source, result, View::Of(result.dims()), op.pace());
  return absl::OkStatus();
}

absl::Status EvalGetDimensionSize(Evaluation& op) {
  const int64_t size = op.operand().dims()[op.Int(attr::kDimension)];
  op.result()[0] = Narrow(Scalar::Integer(size), op.result().type.element);
  return absl::OkStatus();
}

absl::Status EvalBitcastConvert(Evaluation& op) {
  const std::vector<uint64_t> parts = PartBits(op.operand(), op.pace());
  const int64_t part_width = BitWidth(PartType(op.operand().type.element));
  Tensor& result = op.result();
  const ElementType to = PartType(result.type.element);
  const auto part = [&](int64_t i) {
    return FromBits(BitsAt(parts, part_width, i, BitWidth(to)), to);
  };
  for (const int64_t i : op.pace().Upto(result.size())) {
    result[i] = to == result.type.element
                    ? part(i)
                    : Scalar::Complex({part(2 * i).real(), part(2 * i + 1).real()});
  }
  return absl::OkStatus();
}

absl::Status EvalBroadcastInDim(Evaluation& op) {
  const Dims& from = op.operand().dims();
  const Dims strides = View::Of(from).strides;
  View source{.strides = Dims(op.result().rank())};
  for (size_t d = 0; d < from.size(); ++d) {
    if (from[d] != 1) source.strides[op.Ints(attr::kBroadcastDimensions)[d]] = strides[d];
  }
  return GiveView(op, source);
}

absl::Status EvalConcatenate(Evaluation& op) {
  Dims lengths;
  Dims positions;
  for (int64_t i = 0; i < op.operand_count(); ++i) {
    positions.push_back(i == 0 ? 0 : positions.back() + lengths.back());
    lengths.push_back(op.operand(i).dims()[op.Int(attr::kDimension)]);
  }
  return GiveRanges(op, Dims(lengths.size()), lengths, positions);
}

absl::Status EvalSplice(Evaluation& op) {
  return GiveRanges(op, op.Ints(attr::kStarts), op.Ints(attr::kSizes), op.Ints(kSplicePositions));
}

absl::Status EvalPad(Evaluation& op) {
  const int rank = op.result().rank();
  Dims spacing = op.attributes().IntsOr(attr::kInteriorPadding, rank, 0);
  for (int64_t& gap : spacing) ++gap;
  for (const int64_t i : op.pace().Upto(op.result().size())) op.result()[i] = op.operand(1)[0];
  Spread(op.operand(), op.attributes().IntsOr(attr::kEdgePaddingLow, rank, 0), spacing, op.result(),
         op.pace());
  return absl::OkStatus();
}

absl::Status EvalReshape(Evaluation& op) {
  CopyElements(op.operand(), op.result(), op.pace());
  return absl::OkStatus();
}

absl::Status EvalReverse(Evaluation& op) {
  View source = View::Of(op.operand().dims());
  for (const int64_t d : op.Ints(attr::kDimensions)) {
    source.base += (op.operand().dims()[d] - 1) * source.strides[d];
    source.strides[d] = -source.strides[d];
  }
  return GiveView(op, source);
}

absl::Status EvalSlice(Evaluation& op) {
  const Dims& from = op.operand().dims();
  View source = View::Of(from, op.Ints(attr::kStartIndices));
  const DimSpan steps = op.Ints(attr::kStrides);
  for (size_t d = 0; d < steps.size(); ++d) source.strides[d] *= std::min(steps[d], from[d]);
  return GiveView(op, source);
}

absl::Status EvalTranspose(Evaluation& op) {
  return GiveView(
      op, {.strides = Pick(View::Of(op.operand().dims()).strides, op.Ints(attr::kPermutation))});
}

absl::Status EvalDynamicSlice(Evaluation& op) {
  return GiveView(op, ClampedView(op, 1, op.result().dims()));
}

absl::Status EvalDynamicUpdateSlice(Evaluation& op) {
  const Tensor& update = op.operand(1);
  CopyElements(op.operand(), op.result(), op.pace());
  CopyBlock(update.dims(), update, View::Of(update.dims()), op.result(),
            ClampedView(op, 2, update.dims()), op.pace());
  return absl::OkStatus();
}

absl::Status EvalGather(Evaluation& op) {
  const Tensor& table = op.operand();
  Tensor& slices = op.result();
  if (table.size() == 0) return absl::OkStatus();
  const Windows windows =
      FindWindows(op, kGatherNames, op.operand(1), slices.dims(), /*clamp=*/true);
  for (const int64_t i : op.pace().Upto(std::ssize(windows.table_starts))) {
    for (const int64_t j : op.pace().Upto(std::ssize(windows.table_steps))) {
      slices[windows.slice_starts[i] + windows.slice_steps[j]] =
          table[windows.table_starts[i] + windows.table_steps[j]];
    }
  }
  return absl::OkStatus();
}

// As in XLA, a window that lies partly outside the table is dropped whole.
absl::Status EvalScatter(Evaluation& op) {
  const int64_t count = op.result_count();
  const auto promoted = [&](int64_t operand, int64_t k, int64_t offset) {
    return Convert(op.operand(operand)[offset], op.operand(k).type.element,
                   op.result(k).type.element);
  };
  for (int64_t k = 0; k < count; ++k) {
    for (const int64_t i : op.pace().Upto(op.result().size())) op.result(k)[i] = promoted(k, k, i);
  }
  const Tensor& updates = op.operand(count + 1);
  if (updates.size() == 0) return absl::OkStatus();
  const Windows windows =
      FindWindows(op, kScatterNames, op.operand(count), updates.dims(), /*clamp=*/false);
  std::vector<Scalar> values(2 * count);
  for (const int64_t i : op.pace().Upto(std::ssize(windows.table_starts))) {
    if (windows.table_starts[i] < 0) continue;
    for (const int64_t j : op.pace().Upto(std::ssize(windows.table_steps))) {
      const int64_t place = windows.table_starts[i] + windows.table_steps[j];
      for (int64_t k = 0; k < count; ++k) {
        values[k] = op.result(k)[place];
        values[count + k] =
            promoted(count + 1 + k, k, windows.slice_starts[i] + windows.slice_steps[j]);
      }
      op.host().Apply(0, values.data(), values.data());
      for (int64_t k = 0; k < count; ++k) op.result(k)[place] = values[k];
    }
  }
  return absl::OkStatus();
}

}  // namespace shardc
