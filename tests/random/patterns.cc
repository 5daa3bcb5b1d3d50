// Writers of groups of ops that the planner takes together: indices that follow from positions,
// the ends of a sort, and the gradient of a padded pool.
#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/random/writer.h"

namespace shardc {
namespace {

using enum ElementType;

Named Positions(Writer& w, const Type& type, int64_t dim) {
  return w.Op("iota", {}, type, absl::StrCat("iota_dimension = ", dim, " : i64"));
}

Named With(Writer& w, std::string_view name, const Named& x, int64_t number) {
  return w.Op(name, {x, w.Constant(x.type, static_cast<double>(number))});
}

Named Clamp(Writer& w, int64_t low, const Named& x, int64_t high) {
  const Type scalar = x.type.WithDims({});
  return w.Op("clamp",
              {w.Constant(scalar, static_cast<double>(low)), x,
               w.Constant(scalar, static_cast<double>(high))},
              x.type);
}

// For each of `count` positions, a row of a table of `rows`. Some fall outside it.
Named Line(Writer& w, int64_t count, int64_t rows) {
  const Type type = ScalarType(kI32).WithDims({count});
  Named i = Positions(w, type, 0);
  switch (w.Below(9)) {
    case 0:
      return With(w, "divide", With(w, "multiply", i, rows), count);
    case 1: {  // As a nearest-neighbour resize.
      const Type floats = type.WithElement(kF32);
      const Named centre = w.Op("add", {Positions(w, floats, 0), w.Constant(floats, 0.5)});
      const Named scaled = With(w, "divide", With(w, "multiply", centre, rows), count);
      return w.Op("convert", {w.Op("floor", {scaled})}, type);
    }
    case 2:
      return With(w, "remainder", With(w, "add", i, w.From({1, 2, -1})), rows);
    case 3:
      return With(w, "add", i, w.From({1, -1, 2, -2}));
    case 4:  // As a reflecting pad.
      return w.Op("abs", {With(w, "subtract", i, 1)});
    case 5:
      return w.Op("add", {i, Clamp(w, -1, With(w, "subtract", w.PickOf(type), 3), 1)});
    default:
      return i;
  }
}

Named Component(Writer& w, const Dims& shape, int64_t rows) {
  const Type type = ScalarType(kI32).WithDims(shape);
  Dims long_dims;
  for (int64_t d = 0; d < type.rank(); ++d) {
    if (shape[d] > 1) long_dims.insert(long_dims.end(), shape[d] >= rows ? 4 : 1, d);
  }
  if (long_dims.empty() || rows == 0 || w.OneIn(5)) return w.PickOf(type);
  const int64_t dim = w.From(long_dims);
  Named x = w.Op("broadcast_in_dim", {Line(w, shape[dim], rows)}, type,
                 "broadcast_dimensions = " + ArrayText({dim}));
  if (w.OneIn(8)) x = w.Op("add", {x, Positions(w, type, w.Below(type.rank()))});
  if (w.OneIn(3))
    x = w.Op("select", {Compare(w, "LT", x, w.Constant(type, 0.0)), With(w, "add", x, rows), x});
  return w.OneIn(4) ? Clamp(w, 0, x, rows - 1) : x;
}

// Long enough along `dim` for tiles to hold a few candidates, and with ties.
Named Contestants(Writer& w, int64_t& dim) {
  Type type = ScalarType(w.From({kF32, kF32, kI32})).WithDims(Dims(w.Below(3)));
  for (int64_t& size : type.dims) size = w.From({2, 1, 3});
  dim = w.Below(type.rank() + 1);
  type.dims.insert(type.dims.begin() + dim, w.From({24, 16, 23, 31, 48, 47}));
  const Named x = w.PickOf(type);
  return type.element == kF32 && w.OneIn(2) ? w.Op("floor", {With(w, "multiply", x, 5)}) : x;
}

std::string Comparator(Writer& w, const NamedList& operands) {
  std::vector<Type> pairs;
  for (const Named& x : operands) pairs.insert(pairs.end(), 2, x.type.WithDims({}));
  return w.Region(pairs, [&](const NamedList& a) {
    return NamedList{Compare(w, w.From({"LT", "GT"}), a[0], a[1])};
  });
}

Named Reverse(Writer& w, const Named& x, int64_t dim) {
  return w.Op("reverse", {x}, x.type, "dimensions = " + ArrayText({dim}));
}

}  // namespace

Named KnownIndices(Writer& w, Dims shape, int64_t vector_dim, DimSpan rows) {
  const Type type = ScalarType(kI32).WithDims(shape);
  if (vector_dim < type.rank()) shape[vector_dim] = 1;
  NamedList parts;
  for (const int64_t size : rows) parts.push_back(Component(w, shape, size));
  const Named indices =
      parts.size() == 1
          ? parts[0]
          : w.Op("concatenate", parts, type, absl::StrCat("dimension = ", vector_dim, " : i64"));
  return Coerce(w, indices, type.WithElement(w.From({kI32, kI32, kI32, kI64, kU32, kI8})));
}

void WriteSortedEnd(Writer& w) {
  int64_t dim = 0;
  NamedList operands = {Contestants(w, dim)};
  const Type type = operands[0].type;
  std::vector<Type> types = {type};
  if (!w.OneIn(3))
    operands.push_back(Positions(w, types.emplace_back(type.WithElement(kI32)), dim));
  if (w.OneIn(4)) {
    for (Named& x : operands) x = Reverse(w, x, dim);
  }
  const NamedList sorted =
      w.Ops("sort", operands, types, absl::StrCat("dimension = ", dim, " : i64, is_stable = true"),
            {Comparator(w, operands)});
  const bool reversed = w.OneIn(3);
  const bool last = w.OneIn(2);
  for (Named x : sorted) {
    if (reversed) x = Reverse(w, x, dim);
    if (w.OneIn(4)) x = w.Op("negate", {x});
    const int64_t skipped = w.From({0, 0, 0, 1});
    const int64_t count = w.From({1, 2, 3});
    const int64_t start = last ? type.dims[dim] - skipped - count : skipped;
    w.Offer(SliceAlong(w, x, dim, start, start + count));
  }
}

// XLA breaks ties as it likes, so the judge gets a top_k.
void WriteLongTopK(Writer& w) {
  int64_t dim = 0;
  const Named x = Contestants(w, dim);
  const int64_t k = w.From({1, 2, 3});
  Type top = x.type;
  top.dims[dim] = k;
  const std::vector<Type> types = {top, top.WithElement(kI32)};
  NamedList results;
  if (dim + 1 == x.rank() && (w.for_judge() || w.OneIn(2))) {
    results = w.Ops("chlo.top_k", {x}, types, absl::StrCat("k = ", k, " : i64"));
  } else if (!w.for_judge()) {
    const NamedList inputs = {x, Positions(w, x.type.WithElement(kI32), dim)};
    const std::string wins =
        w.Function({x.type.WithDims({}), x.type.WithDims({}), ScalarType(kI32), ScalarType(kI32)},
                   [&](const NamedList& a) { return NamedList{Compare(w, "GT", a[0], a[1])}; });
    results =
        w.Ops("custom_call",
              {x, inputs[1], w.Constant(x.type.WithDims({}), Lowest(x.type.element)),
               w.Constant(ScalarType(kI32), -1.0)},
              types,
              absl::StrCat(
                  "call_target_name = \"ApproxTopK\", called_computations = [", wins,
                  "], mhlo.backend_config = {aggregate_to_topk = true, is_fallback = true, "
                  "recall_target = 0.95 : f32, reduction_dim = ",
                  dim, " : i64, reduction_input_size_override = -1 : i64, top_k = ", k, " : i64}"));
  }
  for (const Named& result : results) w.Offer(result);
}

// As JAX writes it. The padding may win a window, unless it is the lowest value.
void WritePoolGradient(Writer& w) {
  const Named x = w.PickNumbers(1, 3);
  const Type scalar = x.type.WithDims({});
  Dims low, high, sizes, strides;
  Type windows = x.type;
  for (int64_t& size : windows.dims) {
    const bool slides = !w.OneIn(3);
    low.push_back(slides ? w.Below(3) : 0);
    high.push_back(slides ? w.Below(3) : 0);
    size += low.back() + high.back();
    sizes.push_back(slides ? std::clamp<int64_t>(size, 1, w.From({3, 2, 4, 1})) : 1);
    strides.push_back(slides ? w.From({2, 1, 3}) : 1);
    if (size > 0) size = (size - sizes.back()) / strides.back() + 1;
  }
  const Named fill = w.OneIn(2) ? w.Constant(scalar, Lowest(scalar.element))
                                : w.Constant(scalar, w.From({0.0, 3.0}));
  const Named padded = Pad(w, x, fill, low, high, Dims(x.rank(), 0));
  const std::string select = w.Region({scalar, scalar}, [&](const NamedList& pair) {
    return NamedList{Compare(w, w.From({"GE", "GT", "LE"}), pair[0], pair[1])};
  });
  const Named scattered =
      w.Op("select_and_scatter", {padded, w.PickOf(windows), w.Constant(scalar, 0.0)}, padded.type,
           absl::StrCat("window_dimensions = ", ArrayText(sizes),
                        ", window_strides = ", ArrayText(strides)),
           {select, ReductionOf(w, Combiner::kSum, scalar.element).region});
  Dims limits = x.type.dims;
  for (int d = 0; d < x.rank(); ++d) limits[d] += low[d];
  w.Offer(Slice(w, scattered, low, limits, Dims(x.rank(), 1)));
}

// A ragged dot with a batch: its rows are ragged, or its summed dimension, or the batch itself.
void WriteBatchedRaggedDot(Writer& w) {
  if (w.for_judge()) return WriteDot(w);
  const Named lhs = w.PickNumbers(3, 3);
  const Dims& d = lhs.type.dims;
  const int64_t ragged = w.Below(3);
  const int64_t groups = w.Between(1, 4);
  Type rhs = lhs.type.WithDims({d[0], d[2], w.SmallSize()});
  Type result = lhs.type.WithDims({d[0], d[1], rhs.dims[2]});
  if (ragged == 1) rhs.dims.push_back(groups);
  if (ragged == 2) result.dims.insert(result.dims.begin(), groups);
  const Dims sizes = ragged == 0 || w.OneIn(2) ? Dims{groups} : Dims{d[0], groups};
  w.Offer(w.Op("chlo.ragged_dot", {lhs, w.PickOf(rhs), w.PickOf(ScalarType(kI32).WithDims(sizes))},
               result,
               absl::StrCat("ragged_dot_dimension_numbers = #chlo.ragged_dot<"
                            "lhs_batching_dimensions = [0], rhs_batching_dimensions = [0], "
                            "lhs_contracting_dimensions = [2], rhs_contracting_dimensions = [1], "
                            "lhs_ragged_dimensions = [",
                            ragged, ragged == 1 ? "], rhs_group_dimensions = [3]>" : "]>")));
}

}  // namespace shardc
