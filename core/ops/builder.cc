#include "core/ops/builder.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "core/base/arithmetic.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/literal.h"
#include "core/ops/fingerprint.h"
#include "core/ops/rule_set.h"

namespace shardc {
namespace {

OpKind KindOf(Combiner combiner) {
  static constexpr std::array kKinds = {OpKind::kAdd,     OpKind::kMultiply, OpKind::kMaximum,
                                        OpKind::kMinimum, OpKind::kAnd,      OpKind::kOr,
                                        OpKind::kXor};
  return kKinds[static_cast<int>(combiner)];
}

// `fallback` for every dimension but one.
Dims AlongOne(int rank, int64_t dim, int64_t value, int64_t fallback) {
  Dims values(rank, fallback);
  values[dim] = value;
  return values;
}

class RegionCopier {
 public:
  RegionCopier(const Program& from, Program& to, absl::FunctionRef<ValueId(ValueId)> captured)
      : from_(from), to_(to), captured_(captured) {}

  RegionId Copy(RegionId id) {
    const Region& region = from_.region(id);
    const RegionId copy = to_.AddRegion();
    for (const ValueId argument : region.arguments) {
      copies_[argument] = to_.AddArgument(copy, from_.value(argument).type);
    }
    for (const OpId op : region.ops) CopyOp(from_.op(op), copy);
    const Values results = Mapped(region.results);
    to_.region(copy).results.assign(results.begin(), results.end());
    return copy;
  }

 private:
  Values Mapped(ValueSpan values) {
    Values mapped;
    for (const ValueId value : values) {
      const auto found = copies_.find(value);
      mapped.push_back(found == copies_.end() ? captured_(value) : found->second);
    }
    return mapped;
  }

  void CopyOp(const OpView& op, RegionId into) {
    absl::InlinedVector<RegionId, 2> regions;
    for (const RegionId inner : op.regions()) regions.push_back(Copy(inner));
    absl::InlinedVector<TypeId, 2> types;
    for (const ValueId result : op.results()) types.push_back(from_.value(result).type);
    const OpId copy = to_.AddOp(into, {op.kind(), Mapped(op.operands()), types, op.attributes_id(),
                                       regions, op.location()});
    for (int i = 0; i < op.result_count(); ++i) copies_[op.result(i)] = to_.op(copy).result(i);
  }

  const Program& from_;
  Program& to_;
  absl::FunctionRef<ValueId(ValueId)> captured_;
  absl::flat_hash_map<ValueId, ValueId> copies_;
};

}  // namespace

IdRange<ValueId> Builder::AddOp(NewOp op) {
  op.location = location_;
  return program_.op(program_.AddOp(region_, op)).results();
}

ValueId Builder::Add(OpKind kind, ValueSpan operands, TypeId type, AttributesId attributes,
                     std::optional<Combiner> combiner) {
  uint64_t key = Fingerprint(static_cast<int>(kind), region_.index(), type.index(),
                             attributes.index(), combiner ? static_cast<int>(*combiner) : -1);
  for (const ValueId operand : operands) key = Fingerprint(key, operand.index());
  OpId unshared;
  OpId& known = reuses_ops_ ? by_fingerprint_[key] : unshared;
  if (known.valid()) {
    const OpView op = program_.op(known);
    if (op.kind() == kind && op.parent() == region_ && op.attributes_id() == attributes &&
        op.operands() == operands && program_.value(op.result()).type == type &&
        (!combiner || RegionCombiner(program_, op.region()) == combiner) &&
        !forgotten_.contains(op.result())) {
      return op.result();
    }
  }
  absl::InlinedVector<RegionId, 1> regions;
  if (combiner)
    regions.push_back(BinaryRegion(KindOf(*combiner), {.element = tables()[type].element}));
  known = program_.AddOp(region_, {kind, operands, {type}, attributes, regions, location_});
  return program_.op(known).result();
}

ValueId Builder::Add(OpKind kind, ValueSpan operands, const Type& type,
                     const Attributes& attributes, std::optional<Combiner> combiner) {
  return Add(kind, operands, tables().Intern(type), tables().Intern(attributes), combiner);
}

ValueId Builder::Add(OpKind kind, ValueSpan operands, const Type& type,
                     const Attributes& attributes, absl::Span<const RegionId> regions) {
  return AddOp({.kind = kind,
                .operands = operands,
                .result_types = {tables().Intern(type)},
                .attributes = tables().Intern(attributes),
                .regions = regions})[0];
}

RegionId Builder::BinaryRegion(OpKind kind, const Type& scalar) {
  const TypeId type = tables().Intern(scalar);
  const RegionId region = program_.AddRegion();
  const std::array operands = {program_.AddArgument(region, type),
                               program_.AddArgument(region, type)};
  const OpId op = program_.AddOp(
      region, {.kind = kind, .operands = operands, .result_types = {type}, .location = location_});
  program_.region(region).results = {program_.op(op).result()};
  return region;
}

RegionId Builder::CopyRegion(const Program& from, RegionId region,
                             absl::FunctionRef<ValueId(ValueId)> captured) {
  return RegionCopier(from, program_, captured).Copy(region);
}

ValueId Builder::Constant(const Type& type, std::string_view literal) {
  return Add(OpKind::kConstant, {}, type,
             Attributes().SetText(attr::kValue, AttributeKind::kLiteral, literal));
}

ValueId Builder::Integer(int64_t value, ElementType element) {
  return Constant({.element = element}, absl::StrCat(value));
}

ValueId Builder::Identity(Combiner combiner, ElementType element) {
  return Constant({.element = element}, IdentityLiteral(combiner, element));
}

ValueId Builder::Iota(DimSpan shape, int64_t dim) {
  return Add(OpKind::kIota, {}, Type{.element = index_type_}.WithDims(shape),
             Attributes().SetInt(attr::kIotaDimension, dim));
}

ValueId Builder::Spread(ValueId x, DimSpan shape) {
  return type(x).rank() == 0 ? Broadcast(x, shape) : x;
}

ValueId Builder::Binary(OpKind kind, ValueId a, ValueId b) {
  const Type& result = type(type(a).rank() == 0 ? b : a);
  return Add(kind, {Spread(a, result.dims), Spread(b, result.dims)}, result);
}

ValueId Builder::Combine(Combiner combiner, ValueId a, ValueId b) {
  return Binary(KindOf(combiner), a, b);
}

ValueId Builder::Compare(std::string_view direction, ValueId a, ValueId b) {
  const Type& shape = type(type(a).rank() == 0 ? b : a);
  return Add(OpKind::kCompare, {Spread(a, shape.dims), Spread(b, shape.dims)},
             shape.WithElement(ElementType::kI1),
             Attributes().SetText(attr::kComparisonDirection, AttributeKind::kWord, direction));
}

ValueId Builder::Select(ValueId predicate, ValueId yes, ValueId no) {
  const Dims& shape = type(type(yes).rank() == 0 ? predicate : yes).dims;
  return Add(OpKind::kSelect, {predicate, Spread(yes, shape), Spread(no, shape)},
             type(yes).WithDims(shape));
}

ValueId Builder::Convert(ValueId x, ElementType element) {
  return type(x).element == element ? x : Add(OpKind::kConvert, {x}, type(x).WithElement(element));
}

ValueId Builder::Broadcast(ValueId x, DimSpan shape, DimSpan dims) {
  if (DimSpan(type(x).dims) == shape && absl::c_is_sorted(dims)) return x;
  return Add(OpKind::kBroadcastInDim, {x}, type(x).WithDims(shape),
             Attributes().SetInts(attr::kBroadcastDimensions, dims));
}

ValueId Builder::Reshape(ValueId x, DimSpan shape) {
  return DimSpan(type(x).dims) == shape ? x : Add(OpKind::kReshape, {x}, type(x).WithDims(shape));
}

ValueId Builder::Transpose(ValueId x, DimSpan permutation) {
  if (absl::c_is_sorted(permutation)) return x;
  Dims shape;
  for (const int64_t dim : permutation) shape.push_back(type(x).dims[dim]);
  return Add(OpKind::kTranspose, {x}, type(x).WithDims(shape),
             Attributes().SetInts(attr::kPermutation, permutation));
}

ValueId Builder::Reduce(ValueId x, Combiner combiner, DimSpan dims) {
  Dims shape;
  for (int64_t d = 0; d < type(x).rank(); ++d) {
    if (!absl::c_linear_search(dims, d)) shape.push_back(type(x).dims[d]);
  }
  return Add(OpKind::kReduce, {x, Identity(combiner, type(x).element)}, type(x).WithDims(shape),
             Attributes().SetInts(attr::kDimensions, dims), combiner);
}

ValueId Builder::Resize(ValueId x, DimSpan shape) {
  for (int64_t d = 0; d < std::ssize(shape); ++d) {
    const int64_t size = type(x).dims[d];
    // A slice must give a limit for every dimension, so a dynamic shape is cropped by a pad.
    if (shape[d] < size && type(x).IsStatic()) {
      x = Slice(x, d, 0, shape[d]);
    } else if (shape[d] != size) {
      const Type scalar = type(x).WithDims({});
      x = Pad(x, Constant(scalar, ZeroLiteral(scalar.element)), d, 0, shape[d] - size);
    }
  }
  return x;
}

Type Builder::Resized(ValueId x, int64_t dim, int64_t size) const {
  Type resized = type(x);
  resized.dims[dim] = size;
  return resized;
}

ValueId Builder::Slice(ValueId x, int64_t dim, int64_t start, int64_t limit, int64_t stride) {
  const Type result = Resized(x, dim, CeilDivide(limit - start, stride));
  if (result == type(x)) return x;
  const int rank = result.rank();
  return Add(OpKind::kSlice, {x}, result,
             Attributes()
                 .SetInts(attr::kStartIndices, AlongOne(rank, dim, start, 0))
                 .SetInts(attr::kLimitIndices, Resized(x, dim, limit).dims)
                 .SetInts(attr::kStrides, AlongOne(rank, dim, stride, 1)));
}

ValueId Builder::DynamicSlice(ValueId x, int64_t dim, ValueId start, int64_t size) {
  const Type result = Resized(x, dim, size);
  if (result == type(x)) return x;
  Values operands(result.rank() + 1, Integer(0, type(start).element));
  operands[0] = x;
  operands[dim + 1] = start;
  return Add(OpKind::kDynamicSlice, operands, result,
             Attributes().SetInts(attr::kSliceSizes, result.dims));
}

ValueId Builder::Pad(ValueId x, ValueId fill, int64_t dim, int64_t low, int64_t high,
                     int64_t interior) {
  if (low == 0 && high == 0 && interior == 0) return x;
  const int rank = type(x).rank();
  const int64_t size = type(x).dims[dim];
  return Add(OpKind::kPad, {x, fill},
             Resized(x, dim, low + size + std::max<int64_t>(size - 1, 0) * interior + high),
             Attributes()
                 .SetInts(attr::kEdgePaddingLow, AlongOne(rank, dim, low, 0))
                 .SetInts(attr::kEdgePaddingHigh, AlongOne(rank, dim, high, 0))
                 .SetInts(attr::kInteriorPadding, AlongOne(rank, dim, interior, 0)));
}

ValueId Builder::Concatenate(ValueSpan parts, int64_t dim) {
  if (parts.size() == 1) return parts[0];
  int64_t size = 0;
  for (const ValueId part : parts) size += type(part).dims[dim];
  return Add(OpKind::kConcatenate, parts, Resized(parts[0], dim, size),
             Attributes().SetInt(attr::kDimension, dim));
}

ValueId Builder::InRange(DimSpan shape, int64_t dim, ValueId from, ValueId to) {
  const ValueId position = Iota({shape[dim]}, 0);
  const ValueId after_start = Compare("GE", position, from);
  const ValueId before_end = Compare("LT", position, to);
  return Broadcast(Binary(OpKind::kAnd, after_start, before_end), shape, {dim});
}

ValueId Builder::Run(const Collective& collective, ValueId x) {
  return Add(OpKind::kCollective, {x}, tables().Intern(collective.ResultType(type(x))),
             tables().CollectiveAttributes(collective));
}

ValueId Builder::DeviceIndex(AxisSpan axes) {
  const Collective index{.kind = CollectiveKind::kIndex, .axes = Joined(axes)};
  return Convert(Add(OpKind::kCollective, {}, tables().Intern(Type{.element = ElementType::kI32}),
                     tables().CollectiveAttributes(index)),
                 index_type_);
}

ElementType IndexTypeFor(const Program& program) {
  constexpr int64_t kLongest = int64_t{1} << 28;
  const Tables& tables = program.tables();
  const auto is_long = [&](TypeId type) {
    return absl::c_any_of(tables[type].dims, [](int64_t size) { return size > kLongest; });
  };
  // The tables have far fewer types than the program has values, but also those of other programs.
  const bool has_long = std::ranges::any_of(tables.type_ids(), is_long) &&
                        std::ranges::any_of(program.value_ids(), is_long,
                                            [&](ValueId value) { return program.type_id(value); });
  return has_long ? ElementType::kI64 : ElementType::kI32;
}

}  // namespace shardc
