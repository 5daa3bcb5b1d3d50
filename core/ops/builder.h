// Appends ops to a program, working out their types.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "core/ir/program.h"

namespace shardc {

using Values = absl::InlinedVector<ValueId, 4>;

// It checks nothing. A request for an op that would change nothing gives its operand.
class Builder {
 public:
  // For stages after Validate(). Except for AddOp(), a request for an op that the current region
  // already has gives that op's result. Offsets and positions have `index_type`: see
  // IndexTypeFor().
  Builder(Program& program, ElementType index_type)
      : program_(program), index_type_(index_type), reuses_ops_(true) {}
  // For readers. Each op is a new one, as they go on to name and annotate its results.
  Builder(Program& program, RegionId region, const Location& location)
      : program_(program), region_(region), location_(location) {}

  Program& program() const { return program_; }
  Tables& tables() const { return program_.tables(); }
  const Type& type(ValueId value) const { return program_.type(value); }
  ElementType index_type() const { return index_type_; }

  RegionId region() const { return region_; }
  void set_region(RegionId region) { region_ = region; }
  void set_location(const Location& location) { location_ = location; }

  // Always adds the op, at the current location.
  IdRange<ValueId> AddOp(NewOp op);
  // An op with one result. Given a combiner, it gets a region that applies it.
  ValueId Add(OpKind kind, ValueSpan operands, TypeId type, AttributesId attributes,
              std::optional<Combiner> combiner = std::nullopt);
  ValueId Add(OpKind kind, ValueSpan operands, const Type& type, const Attributes& attributes = {},
              std::optional<Combiner> combiner = std::nullopt);
  ValueId Add(OpKind kind, ValueSpan operands, const Type& type, const Attributes& attributes,
              absl::Span<const RegionId> regions);
  // A region that applies a binary op to two scalars.
  RegionId BinaryRegion(OpKind kind, const Type& scalar);

  // Keeps Add() from giving this value again.
  void Forget(ValueId value) { forgotten_.insert(value); }

  // A copy of another program's region. `captured` gives the values that it uses from outside.
  RegionId CopyRegion(const Program& from, RegionId region,
                      absl::FunctionRef<ValueId(ValueId)> captured);

  ValueId Constant(const Type& type, std::string_view literal);
  ValueId Integer(int64_t value, ElementType element);
  ValueId Index(int64_t value) { return Integer(value, index_type_); }
  ValueId Identity(Combiner combiner, ElementType element);
  ValueId Zero(ElementType element) { return Identity(Combiner::kSum, element); }
  ValueId Iota(DimSpan shape, int64_t dim);

  // Elementwise. A scalar operand is first broadcast to the shape of the others.
  ValueId Binary(OpKind kind, ValueId a, ValueId b);
  ValueId Combine(Combiner combiner, ValueId a, ValueId b);
  ValueId Compare(std::string_view direction, ValueId a, ValueId b);
  ValueId Select(ValueId predicate, ValueId yes, ValueId no);
  ValueId Convert(ValueId x, ElementType element);

  ValueId Broadcast(ValueId x, DimSpan shape, DimSpan dims = {});
  ValueId Reshape(ValueId x, DimSpan shape);
  ValueId Transpose(ValueId x, DimSpan permutation);
  ValueId Reduce(ValueId x, Combiner combiner, DimSpan dims);
  // Pads with zeros or crops, at the high end of each dimension.
  ValueId Resize(ValueId x, DimSpan shape);

  // These act along one dimension.
  ValueId Slice(ValueId x, int64_t dim, int64_t start, int64_t limit, int64_t stride = 1);
  ValueId DynamicSlice(ValueId x, int64_t dim, ValueId start, int64_t size);
  ValueId Pad(ValueId x, ValueId fill, int64_t dim, int64_t low, int64_t high,
              int64_t interior = 0);
  ValueId Concatenate(ValueSpan parts, int64_t dim);
  // Whether from <= position < to along `dim`, for each element of `shape`. The two are scalars.
  ValueId InRange(DimSpan shape, int64_t dim, ValueId from, ValueId to);

  ValueId Run(const Collective& collective, ValueId x);
  // The device's index over `axes`.
  ValueId DeviceIndex(AxisSpan axes);

 private:
  ValueId Spread(ValueId x, DimSpan shape);
  Type Resized(ValueId x, int64_t dim, int64_t size) const;

  Program& program_;
  ElementType index_type_ = ElementType::kI64;
  bool reuses_ops_ = false;
  RegionId region_;
  Location location_;
  absl::flat_hash_map<uint64_t, OpId> by_fingerprint_;
  absl::flat_hash_set<ValueId> forgotten_;
};

// i32, unless the program has a dimension so long that sums of positions would overflow it.
ElementType IndexTypeFor(const Program& program);

}  // namespace shardc
