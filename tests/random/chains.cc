// Writers of the chains that the planner may restructure: shifts with ops between them, and ops on
// a folded dimension.
#include <algorithm>
#include <array>
#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "tests/random/writer.h"

namespace shardc {
namespace {

using enum ElementType;
using Link = Named(Writer& w, const Named& x, int64_t dim);

constexpr int64_t kMostLinks = 5;
constexpr int64_t kLongest = 40;

Dims Along(const Named& x, int64_t dim, int64_t value, int64_t others = 0) {
  Dims values(x.rank(), others);
  values[dim] = value;
  return values;
}

Named ScalarOf(Writer& w, const Named& x, double value) {
  return w.Constant(x.type.WithDims({}), value);
}

Named PadAlong(Writer& w, const Named& x, int64_t dim, int64_t low, int64_t high, double fill = 0) {
  return Pad(w, x, ScalarOf(w, x, fill), Along(x, dim, low), Along(x, dim, high), Along(x, dim, 0));
}

// Most of the dimension.
Named Crop(Writer& w, const Named& x, int64_t dim) {
  const int64_t size = x.type.dims[dim];
  const int64_t start = std::min(w.Below(3), size - 1);
  return SliceAlong(w, x, dim, start, std::max(size - w.Below(3), start + 1));
}

Named Widen(Writer& w, const Named& x, int64_t dim) {
  const int64_t low = w.Below(3);
  const int64_t high = w.Below(3);
  return PadAlong(w, x, dim, low, high, w.From({0.0, 0.0, 1.0}));
}

// As jnp.pad wraps, reflects or repeats the edge.
Named Extend(Writer& w, const Named& x, int64_t dim) {
  const int64_t size = x.type.dims[dim];
  const int64_t width = std::min(w.Between(1, 2), size);
  const int64_t kind = w.Below(3);
  const auto edge = [&](bool first) {
    if (kind == 0) return SliceAlong(w, x, dim, first ? size - width : 0, first ? size : width);
    const int64_t taken = kind == 1 ? width : 1;
    const Named rows = SliceAlong(w, x, dim, first ? 0 : size - taken, first ? taken : size);
    if (kind == 1) return w.Op("reverse", {rows}, rows.type, "dimensions = " + ArrayText({dim}));
    Dims spread = rows.type.dims;
    spread.insert(spread.begin() + dim + 1, width);
    Type repeated = rows.type;
    repeated.dims[dim] = width;
    return w.Op("reshape", {Broadcast(w, rows, spread, OtherDims(x.rank() + 1, {dim + 1}))},
                repeated);
  };
  const Named before = edge(true);
  return Concatenate(w, {before, x, edge(false)}, dim);
}

// A rotation, as its gradient is written.
Named AddPaddedParts(Writer& w, const Named& x, int64_t dim) {
  const int64_t size = x.type.dims[dim];
  const int64_t cut = w.Below(size + 1);
  const Named front = PadAlong(w, SliceAlong(w, x, dim, 0, cut), dim, size - cut, 0);
  return w.Op("add", {front, PadAlong(w, SliceAlong(w, x, dim, cut, size), dim, 0, cut)});
}

Named Stencil(Writer& w, const Named& x, int64_t dim) {
  const int64_t size = x.type.dims[dim];
  const int64_t reach = std::min(w.Between(1, 2), size - 1);
  const Named first = SliceAlong(w, x, dim, 0, size - reach);
  return w.Op(w.From({"add", "maximum"}), {first, SliceAlong(w, x, dim, reach, size)});
}

Named StencilGradient(Writer& w, const Named& x, int64_t dim) {
  const Named first = PadAlong(w, x, dim, 2, 0);
  const Named sum = w.Op("subtract", {first, PadAlong(w, x, dim, 0, 2)});
  return w.OneIn(4) ? sum : SliceAlong(w, sum, dim, 1, x.type.dims[dim] + 1);
}

Named Map(Writer& w, const Named& x, int64_t /*dim*/) {
  if (w.OneIn(2)) return w.Op("negate", {x});
  return w.Op("add", {x, w.OneIn(2) ? w.PickOf(x.type) : w.Constant(x.type, 1.0)});
}

Named AddPositions(Writer& w, const Named& x, int64_t dim) {
  const Type positions = x.type.WithElement(kI32);
  const Named iota = w.Op("iota", {}, positions, absl::StrCat("iota_dimension = ", dim, " : i64"));
  if (w.OneIn(2)) return w.Op("add", {x, Coerce(w, iota, x.type)});
  const Named bound = w.Constant(positions, static_cast<double>(w.Below(x.type.dims[dim] + 1)));
  const Named mask = Compare(w, w.From({"LT", "GE", "EQ", "GT", "LE", "NE"}), iota, bound);
  return w.Op("select", {mask, x, w.PickOf(x.type)});
}

// Changes a part, and writes it back where it was or beside that.
Named Update(Writer& w, const Named& x, int64_t dim) {
  const int64_t other = w.Below(x.rank());
  const Named part = Map(w, Crop(w, Crop(w, x, dim), other), dim);
  NamedList operands = {x, part};
  for (int64_t d = 0; d < x.rank(); ++d)
    operands.push_back(w.Constant(ScalarType(kI32), static_cast<double>(w.Below(3))));
  return w.Op("dynamic_update_slice", operands, x.type);
}

Named Total(Writer& w, const Named& x, int64_t dim) {
  const Reduction reduction = ReductionOf(w, SomeCombiner(w, x.type.element), x.type.element);
  Type type = x.type;
  type.dims.erase(type.dims.begin() + dim);
  w.Offer(w.Op("reduce", {x, w.Constant(x.type.WithDims({}), reduction.identity)}, type,
               "dimensions = " + ArrayText({dim}), {reduction.region}));
  return x;
}

// Contracts one dimension with a square matrix, which takes its place.
Named Project(Writer& w, const Named& x, int64_t /*dim*/) {
  const int64_t last = x.rank() - 1;
  const Named matrix = w.PickOf(x.type.WithDims({x.type.dims[last], x.type.dims[last]}));
  return w.Op("dot_general", {x, matrix}, x.type,
              absl::StrCat("dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [",
                           last, "], rhs_contracting_dimensions = [0]>"));
}

Named Pool(Writer& w, const Named& x, int64_t dim) {
  const Reduction reduction = ReductionOf(w, Combiner::kSum, x.type.element);
  const int64_t low = w.Below(3);
  const int64_t high = w.Below(3);
  const int64_t size = std::min(w.Between(2, 3), x.type.dims[dim]);
  const int64_t stride = w.From({1, 1, 2});
  Type type = x.type;
  type.dims[dim] = (x.type.dims[dim] + low + high - size) / stride + 1;
  Dims padding(2 * x.type.dims.size(), 0);
  padding[2 * dim] = low;
  padding[2 * dim + 1] = high;
  return w.Op("reduce_window", {x, ScalarOf(w, x, 0)}, type,
              absl::StrCat("window_dimensions = ", ArrayText(Along(x, dim, size, 1)),
                           ", window_strides = ", ArrayText(Along(x, dim, stride, 1)),
                           ", padding = ", MatrixText(padding, 2)),
              {reduction.region});
}

Named PickWithElements(Writer& w, int64_t least_rank) {
  const Named x = w.PickNumbers(least_rank, 3);
  return x.type.ElementCount() > 0 ? x : w.PickOf(x.type.WithDims({8, 6}));
}

}  // namespace

void WriteShifts(Writer& w) {
  static constexpr auto kLinks =
      std::to_array<Link*>({Crop, Crop, Widen, Widen, Extend, AddPaddedParts, Stencil, Stencil,
                            StencilGradient, Map, Map, AddPositions, Update, Total, Project, Pool});
  Named x = PickWithElements(w, 1);
  const int64_t usual = w.Below(x.rank());
  w.Repeat(kMostLinks, [&] {
    const int64_t dim = w.OneIn(4) ? w.Below(x.rank()) : usual;
    if (std::ranges::max(x.type.dims) <= kLongest) x = w.From(kLinks)(w, x, dim);
  });
  w.Offer(x);
}

void WriteFolded(Writer& w) {
  static constexpr auto kLinks =
      std::to_array<Link*>({Map, Map, Map, AddPositions, Total, Project, AddPaddedParts});
  const Named unfolded = PickWithElements(w, 2);
  const int64_t dim = w.Below(unfolded.rank() - 1);
  Type type = unfolded.type;
  type.dims[dim] *= type.dims[dim + 1];
  type.dims.erase(type.dims.begin() + dim + 1);
  Named x = w.Op("reshape", {unfolded}, type);
  w.Repeat(kMostLinks, [&] {
    Link* link = w.From(kLinks);
    if (link != Project || type.dims.back() <= kLongest) x = link(w, x, dim);
  });
  type = unfolded.type;
  if (w.OneIn(4)) std::swap(type.dims[dim], type.dims[dim + 1]);
  w.Offer(w.OneIn(5) ? x : w.Op("reshape", {x}, type));
}

}  // namespace shardc
