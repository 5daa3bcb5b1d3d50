#include "core/ops/box.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/ir/attribute_keys.h"
#include "core/ops/uniform.h"

namespace shardc {
namespace {

// Narrows a box by the comparisons that a mask is made of.
class MaskReader {
 public:
  MaskReader(const Program& program, DimSpan shape) : program_(program), box_(Box::Whole(shape)) {}

  // Dimension d of `mask` runs along dimension along[d] of the box.
  bool Read(ValueId mask, const Dims& along) {
    const std::optional<OpView> op = Visit(mask);
    if (!op) return false;
    if (op->kind() == OpKind::kAnd)
      return Read(op->operand(0), along) && Read(op->operand(1), along);
    if (op->kind() == OpKind::kBroadcastInDim) return Read(op->operand(0), OperandDims(*op, along));
    return op->kind() == OpKind::kCompare && ReadComparison(*op, along);
  }

  const Box& box() const { return box_; }

 private:
  static constexpr int64_t kStretched = -1;

  std::optional<OpView> Visit(ValueId value) {
    if (--ops_left_ < 0 || !program_.value(value).op.valid()) return std::nullopt;
    return program_.op(program_.value(value).op);
  }

  static Dims OperandDims(const OpView& broadcast, const Dims& along) {
    Dims dims;
    for (const int64_t d : broadcast.attributes().Ints(attr::kBroadcastDimensions)) {
      const bool kept =
          broadcast.operand_type(0).dims[dims.size()] == broadcast.result_type().dims[d];
      dims.push_back(kept ? along[d] : kStretched);
    }
    return dims;
  }

  // The dimension of the box whose positions the value holds, or kStretched.
  int64_t CountedDim(ValueId value, const Dims& along) {
    const std::optional<OpView> op = Visit(value);
    if (op && op->kind() == OpKind::kBroadcastInDim)
      return CountedDim(op->operand(0), OperandDims(*op, along));
    if (!op || op->kind() != OpKind::kIota) return kStretched;
    const Type& type = op->result_type();
    const int64_t dim = op->attributes().Int(attr::kIotaDimension);
    const bool counts = type.element == ElementType::kI64 ||
                        (type.element == ElementType::kI32 && type.dims[dim] <= int64_t{1} << 31);
    return counts ? along[dim] : kStretched;
  }

  bool ReadComparison(const OpView& op, const Dims& along) {
    const int64_t dim = CountedDim(op.operand(0), along);
    const std::optional<Scalar> constant = UniformValue(program_, op.operand(1));
    const std::string_view direction = op.attributes().Text(attr::kComparisonDirection);
    if (dim == kStretched || !constant || direction == "NE") return false;
    int64_t low = box_.starts[dim];
    int64_t high = box_.end(dim);
    const int64_t bound = std::clamp<int64_t>(constant->integer(), -1, high);
    if (!direction.starts_with('L')) low = std::max(low, bound + (direction == "GT" ? 1 : 0));
    if (!direction.starts_with('G')) high = std::min(high, bound + (direction == "LT" ? 0 : 1));
    box_.starts[dim] = low;
    box_.sizes[dim] = high - low;
    return low < high;
  }

  const Program& program_;
  Box box_;
  int ops_left_ = 64;
};

}  // namespace

std::optional<Box> Intersection(const Box& a, const Box& b) {
  Box both = a;
  for (int64_t d = 0; d < std::ssize(a.starts); ++d) {
    both.starts[d] = std::max(a.starts[d], b.starts[d]);
    both.sizes[d] = std::min(a.end(d), b.end(d)) - both.starts[d];
    if (both.sizes[d] <= 0) return std::nullopt;
  }
  return both;
}

std::vector<Box> Difference(const Box& outer, const Box& inner) {
  const std::optional<Box> hole = Intersection(outer, inner);
  if (!hole) return {outer};
  std::vector<Box> parts;
  Box rest = outer;
  for (int64_t d = 0; d < std::ssize(outer.starts); ++d) {
    const auto add = [&](int64_t from, int64_t to) {
      rest.starts[d] = from;
      rest.sizes[d] = to - from;
      if (from < to) parts.push_back(rest);
    };
    add(outer.starts[d], hole->starts[d]);
    add(hole->end(d), outer.end(d));
    rest.starts[d] = hole->starts[d];
    rest.sizes[d] = hole->sizes[d];
  }
  return parts;
}

ValueId SliceBox(Builder& b, ValueId x, const Box& box) {
  if (box.sizes == b.type(x).dims) return x;
  Dims limits;
  for (int64_t d = 0; d < std::ssize(box.starts); ++d) limits.push_back(box.end(d));
  return b.Add(OpKind::kSlice, {x}, b.type(x).WithDims(box.sizes),
               Attributes()
                   .SetInts(attr::kStartIndices, box.starts)
                   .SetInts(attr::kLimitIndices, limits)
                   .SetInts(attr::kStrides, Dims(limits.size(), 1)));
}

ValueId BoxMask(Builder& b, DimSpan shape, const Box& box) {
  ValueId inside;
  for (int64_t d = 0; d < std::ssize(shape); ++d) {
    if (box.sizes[d] == shape[d]) continue;
    const ValueId range = b.InRange(shape, d, b.Index(box.starts[d]), b.Index(box.end(d)));
    inside = inside.valid() ? b.Binary(OpKind::kAnd, inside, range) : range;
  }
  return inside;
}

std::optional<Box> BoxOfMask(const Program& program, ValueId mask) {
  const Type& type = program.type(mask);
  MaskReader reader(program, type.dims);
  return reader.Read(mask, DimRange(0, type.rank())) ? std::optional(reader.box()) : std::nullopt;
}

}  // namespace shardc
