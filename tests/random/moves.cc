// Writers of elementwise ops, and of ops that move elements. Values are kept finite.
#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "core/ir/literal.h"
#include "core/ops/eval/element.h"
#include "core/ops/eval/tensor.h"
#include "tests/random/writer.h"

namespace shardc {
namespace {

using enum ElementType;

bool IsFloat(const Type& type) { return ClassOf(type.element) == ElementClass::kFloat; }

// Arguments lie in [0, 7], so these fall off both ends of most dimensions.
Named Indices(Writer& w, DimSpan shape) {
  const Type type = ScalarType(w.From({kI32, kI32, kI32, kI64, kU32, kI8})).WithDims(shape);
  Named indices = w.PickOf(type);
  if (!w.OneIn(3)) return indices;
  const Named doubled = w.Op("add", {indices, indices});
  return w.Op("subtract", {doubled, w.Constant(type, 3.0)});
}

void AppendStartIndices(Writer& w, DimSpan shape, NamedList& operands) {
  const Type type = ScalarType(w.From({kI32, kI32, kI64, kU32}));
  const bool constant = w.OneIn(2);
  for (const int64_t size : shape) {
    const auto start = static_cast<double>(w.Between(0, size + 2) - (w.OneIn(8) ? 2 : 0));
    Named index = constant || w.OneIn(3) ? w.Constant(type, start) : w.PickOf(type);
    if (!constant && w.OneIn(4)) index = w.Op("subtract", {index, w.Constant(type, 2.0)});
    operands.push_back(index);
  }
}

// Each dimension is whole, or else a part.
Dims PartOf(Writer& w, Dims shape) {
  for (int64_t& size : shape) {
    if (w.OneIn(2) && size > 0) size = w.Between(w.OneIn(30) ? 0 : 1, size);
  }
  return shape;
}

// The dimension numbers of a gather or a scatter on a table.
struct Slicing {
  Dims windows, collapsed, table_batch, indices_batch, indexed;
  int64_t vector_dim = 0;
  Dims sizes;
  Dims indices_shape;
  Dims slices_shape;
  bool known = false;  // Whether the indices follow from their positions.
};

void ChooseRoles(Writer& w, const Dims& table, Slicing& s) {
  s.sizes = table;
  for (int64_t d = 0; d < std::ssize(table); ++d) {
    enum Role : uint8_t { kCollapsed, kWhole, kBatch, kWindow, kIndexedWhole };
    Role role = w.From({kCollapsed, kWhole, kWhole, kCollapsed, kBatch, kWindow, kIndexedWhole});
    if (table[d] == 0) role = kWhole;
    if (role == kCollapsed || role == kBatch) {
      s.sizes[d] = 1;
      (role == kBatch ? s.table_batch : s.collapsed).push_back(d);
    }
    if (role == kWindow) s.sizes[d] = w.Between(1, table[d]);
    if (role != kWhole && role != kBatch && !w.OneIn(8)) s.indexed.push_back(d);
  }
  w.Shuffle(s.indexed);
}

Slicing ChooseSlicing(Writer& w, const Dims& table) {
  Slicing s;
  ChooseRoles(w, table, s);
  const int64_t batch_rank = std::ssize(s.table_batch) + w.From({1, 1, 2, 0});
  s.known = !s.indexed.empty() && w.OneIn(2);
  for (int64_t d = 0; d < batch_rank; ++d) {
    const int64_t rows = s.known && d < std::ssize(s.indexed) ? table[s.indexed[d]] : 0;
    const bool near = rows > 0 && rows <= 24;
    s.indices_shape.push_back(near ? w.From({rows, rows, 2 * rows, rows + 2, (rows + 1) / 2})
                                   : w.SmallSize());
  }
  s.indices_batch = w.SomeDims(batch_rank, std::ssize(s.table_batch));
  for (size_t i = 0; i < s.table_batch.size(); ++i) {
    s.indices_shape[s.indices_batch[i]] = table[s.table_batch[i]];
  }
  s.slices_shape = s.indices_shape;
  s.vector_dim = batch_rank;
  if (s.indexed.size() != 1 || w.OneIn(2)) {
    s.vector_dim -= w.OneIn(4) ? w.Below(batch_rank + 1) : 0;
    s.indices_shape.insert(s.indices_shape.begin() + s.vector_dim, std::ssize(s.indexed));
    for (int64_t& d : s.indices_batch) d += d >= s.vector_dim ? 1 : 0;
  }
  for (int64_t d = 0; d < std::ssize(table); ++d) {
    if (absl::c_linear_search(s.collapsed, d) || absl::c_linear_search(s.table_batch, d)) continue;
    const int64_t first = s.windows.empty() ? 0 : s.windows.back() + 1;
    const int64_t place =
        std::ssize(s.slices_shape) - w.Between(0, std::ssize(s.slices_shape) - first);
    s.slices_shape.insert(s.slices_shape.begin() + place, s.sizes[d]);
    s.windows.push_back(place);
  }
  return s;
}

Named IndicesOf(Writer& w, const Slicing& s, const Dims& table) {
  if (!s.known) return Indices(w, s.indices_shape);
  return KnownIndices(w, s.indices_shape, s.vector_dim, Pick(table, s.indexed));
}

}  // namespace

Named Slice(Writer& w, const Named& x, DimSpan starts, DimSpan limits, DimSpan strides) {
  Type type = x.type;
  for (int d = 0; d < x.rank(); ++d)
    type.dims[d] = (limits[d] - starts[d] + strides[d] - 1) / strides[d];
  return w.Op("slice", {x}, type,
              absl::StrCat("start_indices = ", ArrayText(starts), ", limit_indices = ",
                           ArrayText(limits), ", strides = ", ArrayText(strides)));
}

Named SliceAlong(Writer& w, const Named& x, int64_t dim, int64_t start, int64_t limit) {
  Dims starts(x.rank(), 0);
  Dims limits = x.type.dims;
  starts[dim] = start;
  limits[dim] = limit;
  return Slice(w, x, starts, limits, Dims(x.rank(), 1));
}

Named Pad(Writer& w, const Named& x, const Named& fill, DimSpan low, DimSpan high,
          DimSpan interior) {
  Type type = x.type;
  for (int d = 0; d < x.rank(); ++d) {
    type.dims[d] += low[d] + high[d] + std::max<int64_t>(type.dims[d] - 1, 0) * interior[d];
  }
  return w.Op("pad", {x, fill}, type,
              absl::StrCat("edge_padding_low = ", ArrayText(low), ", edge_padding_high = ",
                           ArrayText(high), ", interior_padding = ", ArrayText(interior)));
}

Named Concatenate(Writer& w, const NamedList& parts, int64_t dim) {
  Type type = parts[0].type;
  type.dims[dim] = 0;
  for (const Named& part : parts) type.dims[dim] += part.type.dims[dim];
  return w.Op("concatenate", parts, type, absl::StrCat("dimension = ", dim, " : i64"));
}

Named Broadcast(Writer& w, const Named& x, DimSpan shape, DimSpan dims) {
  return w.Op("broadcast_in_dim", {x}, x.type.WithDims(shape),
              "broadcast_dimensions = " + ArrayText(dims));
}

Named Compare(Writer& w, std::string_view direction, const Named& a, const Named& b) {
  return w.Op(
      "compare", {a, b}, a.type.WithElement(kI1),
      absl::StrCat("comparison_direction = #stablehlo<comparison_direction ", direction, ">"));
}

Named Coerce(Writer& w, Named value, const Type& type) {
  if (ClassOf(value.type.element) == ElementClass::kComplex) {
    value = w.Op("real", {value}, value.type.WithElement(PartType(value.type.element)));
  }
  if (value.type.element != type.element) {
    value = w.Op("convert", {value}, value.type.WithElement(type.element));
  }
  if (value.type == type) return value;
  Type fitted = type;
  if (value.rank() != type.rank()) {
    value = w.Op("reshape", {value}, type.WithDims({value.type.ElementCount()}));
    fitted.dims = {type.ElementCount()};
  }
  Dims high = fitted.dims;
  for (int d = 0; d < value.rank(); ++d) high[d] -= value.type.dims[d];
  const Dims zeros(value.rank(), 0);
  value = Pad(w, value, w.Constant(type.WithDims({}), 1.0), zeros, high, zeros);
  return fitted == type ? value : w.Op("reshape", {value}, type);
}

void WriteUnary(Writer& w) {
  const Named x = w.PickNumbers();
  if (IsFloat(x.type) && w.OneIn(6)) {  // Makes ties, for sorts and selections.
    return w.Offer(w.Op("floor", {w.Op("multiply", {x, w.Constant(x.type, 2.9)})}));
  }
  w.Offer(w.Op(IsFloat(x.type)
                   ? w.From({"cosine", "negate", "tanh", "abs", "logistic", "chlo.square"})
                   : w.From({"not", "negate", "popcnt"}),
               {x}));
}

void WriteBinary(Writer& w) {
  const Named x = w.PickNumbers();
  Named y =
      w.OneIn(5) ? Broadcast(w, w.PickOf(x.type.WithDims({})), x.type.dims, {}) : w.PickOf(x.type);
  const std::string_view name =
      w.From({"add", "multiply", "subtract", "add", "multiply", "maximum", "minimum", "divide"});
  if (name == "divide" && IsFloat(x.type)) y = w.Op("logistic", {w.Op("sine", {y})});
  w.Offer(w.OneIn(2) && name != "divide" ? w.Op(name, {y, x}) : w.Op(name, {x, y}));
}

void WriteSelect(Writer& w) {
  const Named x = w.PickNumbers();
  const Type tested = w.OneIn(4) ? x.type.WithDims({}) : x.type;
  const Named a = w.PickOf(tested);
  const Named predicate =
      Compare(w, w.From({"GT", "LE", "NE"}), a, w.Constant(tested, IsFloat(tested) ? 0.1 : 3.0));
  if (w.OneIn(4)) return w.Offer(predicate);
  if (w.OneIn(5)) return w.Offer(w.Op("clamp", {w.Constant(tested, 0.0), x, a}, x.type));
  w.Offer(w.Op("select", {predicate, x, w.OneIn(2) ? w.Constant(x.type, 0.0) : w.PickOf(x.type)}));
}

void WriteConvert(Writer& w) {
  const Named x = w.PickAny();
  if (x.type.element == kI32 && w.OneIn(2)) {
    Type bytes = x.type.WithElement(kI8);
    bytes.dims.push_back(4);
    const Named split = w.Op("bitcast_convert", {x}, bytes);
    return w.Offer(w.OneIn(2) ? w.Op("bitcast_convert", {w.Op("not", {split})}, x.type) : split);
  }
  w.Offer(Coerce(w, x, x.type.WithElement(w.NumberElement())));
}

// Adds values that depend on their position.
void WriteSource(Writer& w) {
  const Named x = w.PickNumbers(1);
  const int64_t dim = w.Below(x.rank());
  Named made;
  if (w.OneIn(3) && x.type.ElementCount() > 0) {
    std::vector<Scalar> elements;
    for (int64_t i = 0; i < x.type.ElementCount(); ++i) {
      elements.push_back(Convert(Scalar::Integer(i * i % 11), kI64, x.type.element));
    }
    made = w.Op(
        "constant", {}, x.type,
        absl::StrCat("value = dense<", ListLiteral(elements, x.type), "> : ", TensorText(x.type)));
  } else if (w.OneIn(8)) {
    const Named size = w.Op("get_dimension_size", {x}, ScalarType(kI32),
                            absl::StrCat("dimension = ", dim, " : i64"));
    made = Broadcast(w, Coerce(w, size, x.type.WithDims({})), x.type.dims, {});
  } else {
    made = w.Op("iota", {}, x.type, absl::StrCat("iota_dimension = ", dim, " : i64"));
  }
  w.Offer(w.OneIn(4) ? made : w.Op("add", {x, made}));
}

void WriteBroadcast(Writer& w) {
  const Named x = w.PickAny();
  Dims shape(x.rank() + w.Between(0, x.rank() < 2 ? 2 : 1));
  for (int64_t& size : shape) size = w.SmallSize();
  Dims dims = w.SomeDims(std::ssize(shape), x.rank());
  if (!w.OneIn(4)) absl::c_sort(dims);
  for (int d = 0; d < x.rank(); ++d) {
    if (x.type.dims[d] != 1 || w.OneIn(3)) shape[dims[d]] = x.type.dims[d];
  }
  w.Offer(Broadcast(w, x, shape, dims));
}

void WriteTranspose(Writer& w) {
  const Named x = w.PickAny(1);
  const Dims order = w.SomeDims(x.rank(), x.rank());
  Type type = x.type;
  for (int d = 0; d < x.rank(); ++d) type.dims[d] = x.type.dims[order[d]];
  w.Offer(w.Op("transpose", {x}, type, "permutation = " + ArrayText(order)));
}

// Cuts the dimensions into primes, perhaps reorders those, and joins neighbours at random.
void WriteReshape(Writer& w) {
  const Named x = w.PickAny();
  Dims factors;
  for (int64_t size : x.type.dims) {
    Dims primes;
    for (int64_t prime = 2; prime <= size; ++prime) {
      for (; size % prime == 0; size /= prime) primes.push_back(prime);
    }
    if (primes.empty()) primes.push_back(size);
    w.Shuffle(primes);
    factors.insert(factors.end(), primes.begin(), primes.end());
  }
  if (w.OneIn(4)) w.Shuffle(factors);
  Dims shape;
  for (const int64_t factor : factors) {
    if (shape.empty() || (shape.size() < 4 && w.OneIn(3))) shape.push_back(1);
    shape.back() *= factor;
  }
  if (w.OneIn(4)) shape.insert(shape.begin() + w.Below(std::ssize(shape) + 1), 1);
  w.Offer(w.Op("reshape", {x}, x.type.WithDims(shape)));
}

void WriteSlice(Writer& w) {
  const Named x = w.PickAny(1);
  Dims limits = PartOf(w, x.type.dims);
  Dims starts;
  Dims strides;
  for (int d = 0; d < x.rank(); ++d) {
    limits[d] += starts.emplace_back(w.Between(0, x.type.dims[d] - limits[d]));
    strides.push_back(w.From({1, 1, 1, 1, 1, 2, 3}));
  }
  w.Offer(Slice(w, x, starts, limits, strides));
}

void WritePad(Writer& w) {
  const Named x = w.PickAny(1);
  Dims low(x.rank(), 0);
  Dims high = low;
  Dims interior = low;
  for (const int64_t d : w.SomeDims(x.rank(), w.Between(1, std::min(x.rank(), 2)))) {
    interior[d] = w.From({0, 0, 0, 1, 2});
    low[d] = std::max<int64_t>(w.From({0, 1, 2, 3, -1, -2, 5}), -x.type.dims[d]);
    high[d] = std::max<int64_t>(w.From({0, 1, 2, 3, -1, -3, 6}),
                                -x.type.dims[d] - std::min<int64_t>(low[d], 0));
  }
  const Type scalar = x.type.WithDims({});
  w.Offer(Pad(w, x, w.OneIn(2) ? w.PickOf(scalar) : w.Constant(scalar, 0.0), low, high, interior));
}

void WriteReverse(Writer& w) {
  const Named x = w.PickAny(1);
  w.Offer(w.Op("reverse", {x}, x.type,
               "dimensions = " + ArrayText(w.SomeDims(x.rank(), w.Between(1, x.rank())))));
}

void WriteConcatenate(Writer& w) {
  NamedList parts = {w.PickAny(1)};
  const int64_t dim = w.Below(parts[0].rank());
  for (int64_t more = w.Between(1, 2); more > 0; --more) {
    Type type = parts[0].type;
    if (w.OneIn(2)) type.dims[dim] = w.SmallSize();
    parts.push_back(w.PickOf(type));
  }
  w.Shuffle(parts);
  w.Offer(Concatenate(w, parts, dim));
}

// A roll, or the two shifted views that a stencil adds.
void WriteRoll(Writer& w) {
  const Named x = w.PickNumbers(1);
  const int64_t dim = w.Below(x.rank());
  const int64_t size = x.type.dims[dim];
  const int64_t shift = w.Between(0, size);
  const Named tail = SliceAlong(w, x, dim, shift, size);
  if (w.OneIn(3)) return w.Offer(w.Op("add", {tail, SliceAlong(w, x, dim, 0, size - shift)}));
  w.Offer(Concatenate(w, {tail, SliceAlong(w, x, dim, 0, shift)}, dim));
}

void WriteDynamicSlice(Writer& w) {
  NamedList operands = {w.PickAny(1)};
  const Type type = operands[0].type;
  const Dims sizes = PartOf(w, type.dims);
  AppendStartIndices(w, type.dims, operands);
  w.Offer(
      w.Op("dynamic_slice", operands, type.WithDims(sizes), "slice_sizes = " + ArrayText(sizes)));
}

void WriteDynamicUpdate(Writer& w) {
  NamedList operands = {w.PickAny(1)};
  const Type type = operands[0].type;
  operands.push_back(w.PickOf(type.WithDims(PartOf(w, type.dims))));
  AppendStartIndices(w, type.dims, operands);
  w.Offer(w.Op("dynamic_update_slice", operands, type));
}

void WriteGather(Writer& w) {
  const Named table = w.PickAny(1);
  const Slicing s = ChooseSlicing(w, table.type.dims);
  w.Offer(
      w.Op("gather", {table, IndicesOf(w, s, table.type.dims)}, table.type.WithDims(s.slices_shape),
           absl::StrCat("dimension_numbers = #stablehlo.gather<offset_dims = ", ListText(s.windows),
                        ", collapsed_slice_dims = ", ListText(s.collapsed),
                        ", operand_batching_dims = ", ListText(s.table_batch),
                        ", start_indices_batching_dims = ", ListText(s.indices_batch),
                        ", start_index_map = ", ListText(s.indexed), ", index_vector_dim = ",
                        s.vector_dim, ">, slice_sizes = ", ArrayText(s.sizes))));
}

// Where an overwrite hits one place twice, shardc keeps the later update and XLA may keep either.
void WriteScatter(Writer& w) {
  Named table = w.PickNumbers(1);
  const Slicing s = ChooseSlicing(w, table.type.dims);
  // XLA aborts on an empty index vector, even on one device.
  if (w.for_judge() && s.indexed.empty()) return w.Offer(table);
  const Type scalar = table.type.WithDims({});
  const Named updates = w.PickOf(table.type.WithDims(s.slices_shape));
  if (w.OneIn(4)) table = w.Constant(table.type, 0.0);
  const std::string region =
      w.OneIn(4) && !w.for_judge()
          ? w.Region({scalar, scalar}, [](const NamedList& pair) { return NamedList{pair[1]}; })
          : ReductionOf(w, SomeCombiner(w, scalar.element), scalar.element).region;
  w.Offer(w.Op("scatter", {table, IndicesOf(w, s, table.type.dims), updates}, table.type,
               absl::StrCat("scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = ",
                            ListText(s.windows), ", inserted_window_dims = ", ListText(s.collapsed),
                            ", input_batching_dims = ", ListText(s.table_batch),
                            ", scatter_indices_batching_dims = ", ListText(s.indices_batch),
                            ", scatter_dims_to_operand_dims = ", ListText(s.indexed),
                            ", index_vector_dim = ", s.vector_dim, ">"),
               {region}));
}

}  // namespace shardc
