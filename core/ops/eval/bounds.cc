#include "core/ops/eval/bounds.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/base/arithmetic.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/literal.h"
#include "core/ops/eval/fold.h"
#include "core/ops/eval/ranges.h"
#include "core/ops/table.h"

namespace shardc {
namespace {

using enum OpKind;

constexpr int64_t kMostElements = 1 << 18;  // Of one tensor.
constexpr int64_t kMostWork = 1 << 22;      // Elements of all tensors.
constexpr int kMostOps = 256;
constexpr Wide kLargestExact = Wide{1} << 53;
// Allows for a few roundings of an f32, as when a division becomes a product with the reciprocal.
constexpr double kRoundingError = 0x1p-20;

using Operands = std::array<Interval, 3>;

Interval IntervalOf(Range range, ElementType element) {
  Interval interval;
  if (range == Range::Of(element)) return interval;
  if (range.low >= -kLargestExact)
    interval.low = static_cast<double>(std::min(range.low, kLargestExact));
  if (range.high <= kLargestExact)
    interval.high = static_cast<double>(std::max(range.high, -kLargestExact));
  return interval;
}

Interval IntervalOf(Scalar value, ElementType element) {
  if (!IsInexact(element)) return IntervalOf(Range::Only(value, element), element);
  // A device may take a subnormal number for zero.
  const double x = Narrow(value, element).real();
  return x == 0 || std::isnormal(static_cast<float>(x)) ? Interval{value.real(), value.real()}
                                                        : Interval();
}

Range RangeIn(Interval interval, ElementType element) {
  Range range = Range::Of(element);
  if (std::isfinite(interval.low)) range.low = static_cast<Wide>(interval.low);
  if (std::isfinite(interval.high)) range.high = static_cast<Wide>(interval.high);
  return range;
}

Scalar ScalarOf(double value, ElementType element) {
  return IsInexact(element) ? Scalar::Real(value) : Scalar::Integer(static_cast<int64_t>(value));
}

Interval Hull(Interval a, Interval b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }

bool IsFollowed(const Type& type) {
  const bool floats = type.element == ElementType::kF32 || type.element == ElementType::kF64;
  return type.IsStatic() && type.ElementCount() > 0 &&
         (HoldsIntegers(type) || (floats && type.quantization.empty()));
}

// Bounds one element of an elementwise op's result.
class ElementBounder {
 public:
  explicit ElementBounder(const OpView& op) : op_(op), element_(ElementOf(op)) {}

  Interval operator()(const Operands& x) {
    return IsInexact(element_.from) || IsInexact(element_.to) ? OfFloats(x) : OfIntegers(x);
  }

 private:
  Interval OfIntegers(const Operands& x) {
    bool exact = true;
    for (int i = 0; exact && i < op_.operand_count(); ++i) {
      exact = x[i].single();
      if (exact) element_.operands[i] = ScalarOf(x[i].low, element_.from);
    }
    if (exact) return IntervalOf(element_.Apply(), element_.to);
    const ValueSpan operands = op_.operands();
    const auto range_of = [&](ValueId value) {
      const int64_t i = absl::c_find(operands, value) - operands.begin();
      return RangeIn(i < op_.operand_count() ? x[i] : Interval(),
                     op_.program().type(value).element);
    };
    return IntervalOf(ResultRange(op_, 0, range_of), element_.to);
  }

  Interval OfFloats(const Operands& x) {
    const Interval a = x[0];
    const Interval b = x[op_.operand_count() - 1];
    if (!std::isfinite(a.high - a.low) || !std::isfinite(b.high - b.low)) return {};
    switch (op_.kind()) {
      case kConvert:
        return element_.to == ElementType::kI1 ? Interval() : AtCorners(a, b);
      case kCeil:
      case kFloor:
      case kMaximum:
      case kMinimum:
      case kNegate:
      case kRoundNearestAfz:
      case kRoundNearestEven:
        return AtCorners(a, b);
      case kAdd:
      case kMultiply:
      case kSubtract: {
        const Interval y = AtCorners(a, b);
        const bool exact = y.single() && static_cast<float>(y.low) == y.low;
        return exact ? y : Widened(y);
      }
      case kDivide:
        return b.low > 0 || b.high < 0 ? Widened(AtCorners(a, b)) : Interval();
      default:
        return {};
    }
  }

  // For an op that is monotonic in each operand.
  Interval AtCorners(Interval a, Interval b) {
    const auto at = [&](double x, double y) {
      element_.operands = {ScalarOf(x, element_.from), ScalarOf(y, element_.from)};
      return IntervalOf(element_.Apply(), element_.to);
    };
    if (a.single() && b.single()) return at(a.low, b.low);
    return Hull(Hull(at(a.low, b.low), at(a.low, b.high)),
                Hull(at(a.high, b.low), at(a.high, b.high)));
  }

  static Interval Widened(Interval x) {
    return {x.low - std::abs(x.low) * kRoundingError, x.high + std::abs(x.high) * kRoundingError};
  }

  OpView op_;
  Element element_;
};

// Where an op takes each element from: dimension d of its operand is read at starts[d] + steps[d]
// times the result's position along dims[d], or at 0 if that is kAbsent.
struct Source {
  Dims dims, starts, steps;
};

// If the reshape only adds and drops dimensions of size 1.
std::optional<Dims> KeptDims(DimSpan from, DimSpan to) {
  Dims dims;
  size_t next = 0;
  for (const int64_t size : from) {
    while (next < to.size() && to[next] == 1) ++next;
    if (size != 1 && (next == to.size() || to[next] != size)) return std::nullopt;
    dims.push_back(size == 1 ? kAbsent : static_cast<int64_t>(next++));
  }
  return dims;
}

std::optional<Source> SourceOf(const OpView& op) {
  if (op.operand_count() != 1 || op.result_count() != 1) return std::nullopt;
  const Dims& from = op.operand_type(0).dims;
  const int64_t rank = std::ssize(from);
  const Attributes& attributes = op.attributes();
  Source source{DimRange(0, rank), Dims(rank, 0), Dims(rank, 1)};
  switch (op.kind()) {
    case kBroadcastInDim:
      source.dims = attributes.IntsOr(attr::kBroadcastDimensions, rank, 0);
      break;
    case kTranspose:
      for (int64_t d = 0; d < rank; ++d) source.dims[attributes.Ints(attr::kPermutation)[d]] = d;
      break;
    case kReshape: {
      const std::optional<Dims> kept = KeptDims(from, op.result_type().dims);
      if (!kept) return std::nullopt;
      source.dims = *kept;
      break;
    }
    case kSlice:
      source.starts = attributes.IntsOr(attr::kStartIndices, rank, 0);
      source.steps = attributes.IntsOr(attr::kStrides, rank, 1);
      break;
    case kReverse:
      for (const int64_t d : attributes.Ints(attr::kDimensions)) {
        source.starts[d] = from[d] - 1;
        source.steps[d] = -1;
      }
      break;
    default:
      if (!Has(op, Trait::kPassesOn)) return std::nullopt;
  }
  for (int64_t d = 0; d < rank; ++d) {
    if (from[d] == 1) source.dims[d] = kAbsent;
  }
  return source;
}

int64_t OffsetOf(DimSpan shape, DimSpan index) {
  int64_t offset = 0;
  for (size_t d = 0; d < shape.size(); ++d) {
    if (shape[d] != 1) offset = offset * shape[d] + index[d];
  }
  return offset;
}

void Widen(Dims& shape, DimSpan other) {
  for (size_t d = 0; d < other.size(); ++d) shape[d] = std::max(shape[d], other[d]);
}

Bounds Uniform(size_t rank, Interval x) {
  return {.shape = Dims(rank, 1), .hull = x, .elements = {x}};
}

Bounds Positions(DimSpan shape, int64_t dim) {
  Bounds bounds{.shape = Dims(shape.size(), 1),
                .hull = {0, static_cast<double>(shape[dim] - 1)},
                .position_dim = dim};
  bounds.shape[dim] = shape[dim];
  return bounds;
}

// The operand that an op on integers is sure to give unchanged, by the hulls of all, or else -1.
int UnchangedOperand(const OpView& op, const Operands& x, Interval result) {
  if (!HoldsIntegers(op.operand_type(0)) || !HoldsIntegers(op.result_type())) return -1;
  const auto ordered = [&](int a, int b) { return x[a].high <= x[b].low; };
  switch (op.kind()) {
    case kConvert:
      return result == x[0] && std::isfinite(result.high - result.low) ? 0 : -1;
    case kClamp:
      return ordered(0, 1) && ordered(1, 2) ? 1 : -1;
    case kMinimum:
    case kMaximum:
      if (!ordered(0, 1) && !ordered(1, 0)) return -1;
      return ordered(0, 1) == (op.kind() == kMinimum) ? 0 : 1;
    default:
      return -1;
  }
}

class Bounder {
 public:
  Bounder(const Program& program, absl::FunctionRef<ValueId(ValueId)> original)
      : program_(program), original_(original) {}

  const Bounds& Of(ValueId value, Plane plane) {
    value = original_(value);
    const Type& type = program_.type(value);
    if (type.rank() == 0) plane = {};
    const auto [known, is_new] = known_.try_emplace({value, plane.dim, plane.position});
    if (!is_new) return known->second;
    std::optional<Bounds> bounds;
    const OpId op = program_.value(value).op;
    if (op.valid() && IsFollowed(type) && ops_left_-- > 0)
      bounds = OfOp(program_.op(op), value, plane);
    return known->second = bounds ? *std::move(bounds) : Uniform(type.rank(), {});
  }

 private:
  std::optional<Bounds> OfOp(const OpView& op, ValueId value, Plane plane) {
    const auto followed = [&](ValueId x) { return IsFollowed(program_.type(x)); };
    if (!absl::c_all_of(op.operands(), followed)) return std::nullopt;
    if (Info(op).eval_element != nullptr) return OfElementwise(op, plane);
    if (const std::optional<Source> source = SourceOf(op)) return OfSource(op, *source, plane);
    switch (op.kind()) {
      case kIota:
        return OfIota(op, plane);
      case kConstant:
        return OfConstant(op, plane);
      case kConcatenate:
        return OfConcatenate(op, plane);
      case kReshape:
        return OfReshape(op, plane);
      default:
        return OfFolded(value, plane);
    }
  }

  // `shape` is 1 along the dimensions that `at` ignores.
  std::optional<Bounds> Tabulate(Dims shape, Plane plane, absl::FunctionRef<Interval(DimSpan)> at) {
    Dims index(shape.size(), 0);
    if (plane.dim != kAbsent) {
      shape[plane.dim] = 1;
      index[plane.dim] = plane.position;
    }
    const int64_t count = Type().WithDims(shape).ElementCount();
    if (!Spend(count)) return std::nullopt;
    Bounds bounds{.shape = shape, .hull = at(index), .elements = std::vector<Interval>(count)};
    for (Interval& element : bounds.elements) {
      element = at(index);
      bounds.hull = Hull(bounds.hull, element);
      for (size_t d = shape.size(); d-- > 0;) {
        if (shape[d] == 1) continue;
        if (++index[d] < shape[d]) break;
        index[d] = 0;
      }
    }
    const auto like_first = [&](const Interval& x) { return x == bounds.elements[0]; };
    if (absl::c_all_of(bounds.elements, like_first)) return Uniform(shape.size(), bounds.hull);
    return bounds;
  }

  bool Spend(int64_t elements) {
    if (elements > std::min(kMostElements, work_left_)) return false;
    work_left_ -= elements;
    return true;
  }

  std::optional<Bounds> OfElementwise(const OpView& op, Plane plane) {
    if (op.kind() == kSelect) {
      const Interval chosen = Of(op.operand(0), plane).hull;
      if (chosen.single()) return Of(op.operand(chosen.low != 0 ? 1 : 2), plane);
    }
    const bool needs_all = op.kind() == kAdd || op.kind() == kSubtract || op.kind() == kMultiply;
    Dims shape(op.result_type().rank(), 1);
    std::vector<const Bounds*> operands;
    Operands hulls;
    for (int i = 0; i < op.operand_count(); ++i) {
      const Bounds& bounds = *operands.emplace_back(&Of(op.operand(i), plane));
      if (needs_all && bounds.elements == std::vector{Interval()}) return std::nullopt;
      Widen(shape, bounds.shape);
      hulls[i] = bounds.hull;
    }
    ElementBounder bound(op);
    const Interval hull = bound(hulls);
    if (hull.single()) return Uniform(shape.size(), hull);
    if (const int same = UnchangedOperand(op, hulls, hull); same >= 0) return *operands[same];
    return Tabulate(shape, plane, [&](DimSpan index) {
      Operands x;
      for (size_t i = 0; i < operands.size(); ++i) x[i] = operands[i]->At(index);
      return bound(x);
    });
  }

  std::optional<Bounds> OfSource(const OpView& op, const Source& source, Plane plane) {
    const int64_t rank = std::ssize(source.dims);
    const auto read = [&](int64_t d, int64_t at) {
      return source.starts[d] + source.steps[d] * at;
    };
    Plane inner;
    for (int64_t d = 0; d < rank && plane.dim != kAbsent; ++d) {
      if (source.dims[d] == plane.dim) inner = {d, read(d, plane.position)};
    }
    const Bounds& operand = Of(op.operand(0), inner);
    if (const int64_t d = operand.position_dim; d != kAbsent && read(d, 0) == 0 &&
                                                source.steps[d] == 1 &&
                                                op.result_type().dims[source.dims[d]] > 1) {
      return Positions(op.result_type().dims, source.dims[d]);
    }
    Dims shape(op.result_type().rank(), 1);
    for (int64_t d = 0; d < rank; ++d) {
      if (operand.shape[d] > 1) shape[source.dims[d]] = op.result_type().dims[source.dims[d]];
    }
    Dims from(rank, 0);
    return Tabulate(shape, plane, [&](DimSpan index) {
      for (int64_t d = 0; d < rank; ++d) {
        if (operand.shape[d] > 1) from[d] = read(d, index[source.dims[d]]);
      }
      return operand.At(from);
    });
  }

  std::optional<Bounds> OfIota(const OpView& op, Plane plane) {
    const Type& type = op.result_type();
    const int64_t dim = op.attributes().Int(attr::kIotaDimension);
    const bool exact = HoldsIntegers(type) && type.dims[dim] <= kLargestExact &&
                       Range::Of(type.element).Holds({0, type.dims[dim]});
    if (exact && type.dims[dim] > 1 && plane.dim != dim) return Positions(type.dims, dim);
    Dims shape(type.rank(), 1);
    shape[dim] = type.dims[dim];
    return Tabulate(shape, plane, [&](DimSpan index) {
      return IntervalOf(Convert(Scalar::Integer(index[dim]), ElementType::kI64, type.element),
                        type.element);
    });
  }

  std::optional<Bounds> OfConstant(const OpView& op, Plane plane) {
    const Attribute& value = *op.attributes().Find(attr::kValue);
    if (value.kind != AttributeKind::kLiteral) return std::nullopt;
    Type type = op.result_type();
    const std::optional<std::string> splat = SplatLiteral(value.text, type);
    if (splat) type.dims = Dims(type.rank(), 1);
    if (!Spend(type.ElementCount())) return std::nullopt;
    const auto elements = DecodeLiteral(splat ? *splat : value.text, type);
    if (!elements.ok()) return std::nullopt;
    if (elements->size() == 1) type.dims = Dims(type.rank(), 1);
    return Tabulate(type.dims, plane, [&](DimSpan index) {
      return IntervalOf((*elements)[OffsetOf(type.dims, index)], type.element);
    });
  }

  std::optional<Bounds> OfConcatenate(const OpView& op, Plane plane) {
    const int64_t dim = op.attributes().Int(attr::kDimension);
    Dims starts = {0};
    for (int i = 0; i < op.operand_count(); ++i)
      starts.push_back(starts.back() + op.operand_type(i).dims[dim]);
    const auto part_at = [&](int64_t position) {
      return absl::c_upper_bound(starts, position) - starts.begin() - 1;
    };
    if (plane.dim == dim) {
      const int64_t i = part_at(plane.position);
      return Of(op.operand(i), {dim, plane.position - starts[i]});
    }
    Dims shape(op.result_type().rank(), 1);
    std::vector<const Bounds*> parts;
    for (const ValueId part : op.operands())
      Widen(shape, parts.emplace_back(&Of(part, plane))->shape);
    shape[dim] = starts.back();
    return Tabulate(shape, plane, [&](DimSpan index) {
      const int64_t i = part_at(index[dim]);
      Dims within(index.begin(), index.end());
      within[dim] -= starts[i];
      return parts[i]->At(within);
    });
  }

  std::optional<Bounds> OfReshape(const OpView& op, Plane plane) {
    const Bounds& operand = Of(op.operand(0), {});
    const Dims& to = op.result_type().dims;
    if (operand.elements.size() == 1) return Uniform(to.size(), operand.hull);
    if (op.result_type().ElementCount() == kSaturated) return std::nullopt;
    return Tabulate(to, plane, [&](DimSpan index) {
      return operand.At(IndexAt(op.operand_type(0).dims, OffsetOf(to, index)));
    });
  }

  // Any other op, such as a running total, if it is small and made of constants.
  std::optional<Bounds> OfFolded(ValueId value, Plane plane) {
    const Type& type = program_.type(value);
    if (!IsFoldable(type) || !Spend(kMostElements)) return std::nullopt;
    const std::optional<Dims> folded = FoldIntegers(program_, value);
    if (!folded) return std::nullopt;
    return Tabulate(type.dims, plane, [&](DimSpan index) {
      return IntervalOf(Range::Only((*folded)[OffsetOf(type.dims, index)]), type.element);
    });
  }

  const Program& program_;
  absl::FunctionRef<ValueId(ValueId)> original_;
  std::map<std::tuple<ValueId, int64_t, int64_t>, Bounds> known_;
  int64_t work_left_ = kMostWork;
  int ops_left_ = kMostOps;
};

}  // namespace

Interval Bounds::At(DimSpan index) const {
  if (position_dim == kAbsent) return elements[OffsetOf(shape, index)];
  const auto position = static_cast<double>(index[position_dim]);
  return {position, position};
}

std::vector<Interval> Bounds::Along(int64_t dim) const {
  if (shape[dim] == 1) return {hull};
  std::vector<Interval> hulls;
  if (shape[dim] > kMostElements) return hulls;
  for (Dims index(shape.size(), 0); dim == position_dim && index[dim] < shape[dim]; ++index[dim])
    hulls.push_back(At(index));
  const int64_t stride = View::Of(shape).strides[dim];
  for (int64_t i = 0; i < std::ssize(elements); ++i) {
    const int64_t position = i / stride % shape[dim];
    if (position == std::ssize(hulls)) hulls.push_back(elements[i]);
    hulls[position] = Hull(hulls[position], elements[i]);
  }
  return hulls;
}

Bounds BoundsOf(const Program& program, ValueId value, Plane plane,
                absl::FunctionRef<ValueId(ValueId)> original) {
  return Bounder(program, original).Of(value, plane);
}

}  // namespace shardc
