// Writers of contractions, reductions, windows, sorts and numerical routines.
#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/ops/eval/tensor.h"
#include "tests/random/writer.h"

namespace shardc {
namespace {

using enum ElementType;

Named PickFloats(Writer& w, int64_t least_rank, int64_t most_rank) {
  const Named x = w.PickNumbers(least_rank, most_rank);
  return Coerce(w, x, x.type.WithElement(kF32));
}

// One sliding window for each of some dimensions.
struct Windows {
  // Adds one over a dimension of this size, and gives the number of its positions.
  int64_t Add(Writer& w, int64_t size, bool dilates) {
    const int64_t length =
        w.OneIn(8) ? std::max<int64_t>(size - w.Below(3), 1) : w.From({3, 2, 1, 3, 4, 5});
    const int64_t base = dilates ? w.From({1, 1, 1, 1, 2, 3}) : 1;
    const int64_t dilation = dilates && length < 6 ? w.From({1, 1, 1, 2, 3}) : 1;
    const int64_t span = (length - 1) * dilation + 1;
    const int64_t spread = size == 0 ? 0 : (size - 1) * base + 1;
    const int64_t low = w.OneIn(2) ? (span - 1) / 2 : w.From({0, 1, 2, 0, 4, size > 1 ? -1 : 0});
    const int64_t high =
        std::max<int64_t>(w.OneIn(2) ? span / 2 : w.From({0, 1, 2, 0, 3, -1}), span - spread - low);
    const int64_t stride = w.From({1, 1, 2, 1, 2, 3});
    Add(length, stride, low, high, base, dilation);
    return (spread + low + high - span) / stride + 1;
  }
  void Add(int64_t length, int64_t stride, int64_t low, int64_t high, int64_t base,
           int64_t dilation) {
    sizes.push_back(length);
    strides.push_back(stride);
    padding.insert(padding.end(), {low, high});
    base_dilations.push_back(base);
    dilations.push_back(dilation);
  }
  // Slides along one or two dimensions of `shape`, and gives the shape of the positions.
  Dims Cover(Writer& w, Dims shape, bool dilates) {
    const int64_t rank = std::ssize(shape);
    const Dims slid = w.SomeDims(rank, w.Between(1, std::min<int64_t>(rank, 2)));
    for (int64_t d = 0; d < rank; ++d) {
      if (absl::c_linear_search(slid, d)) {
        shape[d] = Add(w, shape[d], dilates);
      } else {
        Add(1, 1, 0, 0, 1, 1);
      }
    }
    return shape;
  }
  std::string Text() const {
    return absl::StrCat("window_strides = ", ArrayText(strides),
                        ", padding = ", MatrixText(padding, 2));
  }
  std::string PoolingText() const {
    return absl::StrCat(Text(), ", window_dimensions = ", ArrayText(sizes));
  }

  Dims sizes, strides, padding, base_dilations, dilations;
};

// `order` gives the dimensions of the two named roles, then the spatial ones.
std::string LayoutText(const Dims& order, std::string_view first, std::string_view second) {
  std::vector<std::string> names(order.size());
  for (size_t i = 0; i < order.size(); ++i) {
    names[order[i]] = i < 2 ? std::string(i == 0 ? first : second) : absl::StrCat(i - 2);
  }
  return absl::StrCat("[", absl::StrJoin(names, ", "), "]");
}

Dims Arranged(const Dims& order, const Dims& sizes) {
  Dims shape(order.size());
  for (size_t i = 0; i < order.size(); ++i) shape[order[i]] = sizes[i];
  return shape;
}

int64_t SomeDivisor(Writer& w, int64_t size) {
  Dims divisors = {1};
  for (int64_t divisor = 2; divisor <= size; ++divisor) {
    if (size % divisor == 0) divisors.push_back(divisor);
  }
  return w.From(divisors);
}

std::string DimensionText(int64_t dim) { return absl::StrCat("dimension = ", dim, " : i64"); }

Named Iota(Writer& w, const Type& like, int64_t dim) {
  return w.Op("iota", {}, like.WithElement(kI32), absl::StrCat("iota_dimension = ", dim, " : i64"));
}

void WriteFft(Writer& w) {
  const Named x = PickFloats(w, 1, 3);
  if (x.type.ElementCount() == 0 || w.for_judge()) return w.Offer(x);  // XLA fails after a gather.
  const Dims lengths(x.type.dims.end() - w.Between(1, std::min(x.rank(), 2)), x.type.dims.end());
  const auto transform = [&](std::string_view kind, const Named& operand, const Type& result) {
    return w.Op("fft", {operand}, result,
                absl::StrCat("fft_type = #stablehlo<fft_type ", kind,
                             ">, fft_length = ", ArrayText(lengths)));
  };
  Type spectrum = x.type.WithElement(kC64);
  if (w.OneIn(2)) {
    return w.Offer(transform(w.From({"FFT", "IFFT"}), w.Op("complex", {x, x}, spectrum), spectrum));
  }
  spectrum.dims.back() = spectrum.dims.back() / 2 + 1;
  const Named half = transform("RFFT", x, spectrum);
  w.Offer(w.OneIn(2) ? transform("IRFFT", w.Op("multiply", {half, half}), x.type) : half);
}

// A unit diagonal keeps the solution tame.
void WriteTriangularSolve(Writer& w) {
  const Named b = PickFloats(w, 2, 3);
  const bool left = w.OneIn(2);
  Type square = b.type;
  square.dims[b.rank() - (left ? 1 : 2)] = square.dims[b.rank() - (left ? 2 : 1)];
  const Named a = w.Op("sine", {w.PickOf(square)});
  w.Offer(w.Op(
      "triangular_solve", {a, b}, b.type,
      absl::StrCat("left_side = ", left ? "true" : "false", ", lower = ", w.From({"true", "false"}),
                   ", unit_diagonal = true, transpose_a = #stablehlo<transpose ",
                   w.From({"NO_TRANSPOSE", "TRANSPOSE"}), ">")));
}

void WriteBatchNorm(Writer& w) {
  const Named x = PickFloats(w, 1, 3);
  const int64_t feature = w.Below(x.rank());
  const Type vector = x.type.WithDims({x.type.dims[feature]});
  const std::string attributes =
      absl::StrCat("epsilon = 1.0e-01 : f32, feature_index = ", feature, " : i64");
  NamedList operands = {x, w.PickOf(vector), w.PickOf(vector)};
  const std::string_view name =
      w.From({"batch_norm_training", "batch_norm_inference", "batch_norm_grad"});
  if (name == "batch_norm_inference") operands.push_back(w.PickOf(vector));
  if (name != "batch_norm_training") operands.push_back(w.Op("abs", {w.PickOf(vector)}));
  if (name == "batch_norm_grad") operands.push_back(w.PickOf(x.type));
  std::vector<Type> results = {x.type, vector, vector};
  if (name == "batch_norm_inference") results.resize(1);
  for (const Named& result : w.Ops(name, operands, results, attributes)) w.Offer(result);
}

void WriteMap(Writer& w) {
  const Named x = w.PickNumbers();
  const Type scalar = x.type.WithDims({});
  const std::string region = w.Region({scalar, scalar}, [&](const NamedList& pair) {
    return NamedList{w.Op("subtract", {w.Op("multiply", pair), w.Constant(scalar, 1.0)})};
  });
  w.Offer(w.Op("map", {x, w.PickOf(x.type)}, x.type,
               "dimensions = " + ArrayText(OtherDims(x.rank(), {})), {region}));
}

}  // namespace

Combiner SomeCombiner(Writer& w, ElementType element) {
  using enum Combiner;
  if (element == kI1) return w.From({kOr, kAnd, kXor});
  if (ClassOf(element) == ElementClass::kComplex) return kSum;
  if (IsInexact(element)) return w.From({kSum, kSum, kSum, kSum, kMax, kMax, kMin, kProduct});
  return w.From({kSum, kSum, kSum, kMax, kMin, kProduct, kAnd, kOr, kXor});
}

Reduction ReductionOf(Writer& w, Combiner combiner, ElementType element) {
  // In the order of Combiner.
  static constexpr std::array<std::string_view, 7> kOps = {"add", "multiply", "maximum", "minimum",
                                                           "and", "or",       "xor"};
  const auto body = [&](const NamedList& pair) {
    return NamedList{w.Op(kOps[static_cast<int>(combiner)], pair)};
  };
  return {w.Region({ScalarType(element), ScalarType(element)}, body), Identity(combiner, element)};
}

void WriteDot(Writer& w) {
  const Named lhs = w.PickNumbers(1, 3);
  const int64_t summed = std::min<int64_t>(w.From({1, 1, 1, 2, 0}), lhs.rank());
  const int64_t batched = std::min<int64_t>(w.From({0, 0, 1}), lhs.rank() - summed);
  const Dims paired = w.SomeDims(lhs.rank(), batched + summed);
  Dims rhs_sizes = Pick(lhs.type.dims, paired);
  for (int64_t free = w.From({1, 1, 1, 0, 2}); free > 0; --free) {
    rhs_sizes.push_back(free == 1 ? w.Size() : w.SmallSize());
  }
  const Dims order = w.SomeDims(std::ssize(rhs_sizes), std::ssize(rhs_sizes));
  const Named rhs = w.PickOf(lhs.type.WithDims(Arranged(order, rhs_sizes)));
  const DimSpan rhs_paired = DimSpan(order).first(paired.size());
  Dims shape(rhs_sizes.begin(), rhs_sizes.begin() + batched);
  for (const int64_t d : OtherDims(lhs.rank(), paired)) shape.push_back(lhs.type.dims[d]);
  for (const int64_t d : OtherDims(rhs.rank(), rhs_paired)) shape.push_back(rhs.type.dims[d]);
  Type result = lhs.type.WithDims(shape);
  if (w.OneIn(2) && BitWidth(result.element) < 32)
    result.element = IsInexact(result.element) ? kF32 : kI32;
  w.Offer(w.Op(
      "dot_general", {lhs, rhs}, result,
      absl::StrCat("dot_dimension_numbers = #stablehlo.dot<lhs_batching_dimensions = ",
                   ListText(DimSpan(paired).first(batched)),
                   ", rhs_batching_dimensions = ", ListText(rhs_paired.first(batched)),
                   ", lhs_contracting_dimensions = ", ListText(DimSpan(paired).subspan(batched)),
                   ", rhs_contracting_dimensions = ", ListText(rhs_paired.subspan(batched)), ">")));
}

void WriteRaggedDot(Writer& w) {
  if (w.for_judge()) return WriteDot(w);
  const Named lhs = w.PickNumbers(2, 2);
  const int64_t groups = w.Between(1, 4);
  const int64_t columns = w.Size();
  const bool summed = w.OneIn(2);
  Type rhs = lhs.type.WithDims({lhs.type.dims[1], columns});
  Type result = lhs.type.WithDims({lhs.type.dims[0], columns});
  Dims& grouped = summed ? result.dims : rhs.dims;
  grouped.insert(grouped.begin(), groups);
  w.Offer(
      w.Op("chlo.ragged_dot", {lhs, w.PickOf(rhs), w.PickOf(ScalarType(kI32).WithDims({groups}))},
           result,
           absl::StrCat(
               "ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [1], ",
               summed ? "rhs_contracting_dimensions = [0], lhs_ragged_dimensions = [1]>"
                      : "rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0], "
                        "rhs_group_dimensions = [0]>")));
}

void WriteConvolution(Writer& w) {
  const Named x = PickFloats(w, 3, w.From({3, 3, 4}));
  // The longest dimensions tend to be the spatial ones, so that tiles are longer than halos.
  Dims input = w.SomeDims(x.rank(), x.rank());
  if (w.OneIn(2))
    absl::c_stable_sort(input,
                        [&](int64_t a, int64_t b) { return x.type.dims[a] < x.type.dims[b]; });
  const Dims sizes = Pick(x.type.dims, input);
  const int64_t feature_groups = w.OneIn(3) ? SomeDivisor(w, sizes[1]) : 1;
  const int64_t batch_groups = feature_groups == 1 && w.OneIn(6) ? SomeDivisor(w, sizes[0]) : 1;
  const int64_t features = feature_groups * batch_groups * w.Between(1, 3);
  Windows windows;
  Dims kernel_sizes = {sizes[1] / feature_groups, features};
  Dims output_sizes = {sizes[0] / batch_groups, features};
  std::vector<std::string_view> reversals;
  for (int i = 2; i < x.rank(); ++i) {
    output_sizes.push_back(windows.Add(w, sizes[i], /*dilates=*/true));
    kernel_sizes.push_back(windows.sizes.back());
    reversals.emplace_back(w.OneIn(8) ? "true" : "false");
  }
  const Dims kernel = w.SomeDims(x.rank(), x.rank());
  const Dims output = w.SomeDims(x.rank(), x.rank());
  w.Offer(
      w.Op("convolution", {x, w.PickOf(x.type.WithDims(Arranged(kernel, kernel_sizes)))},
           x.type.WithDims(Arranged(output, output_sizes)),
           absl::StrCat("dimension_numbers = #stablehlo.conv<", LayoutText(input, "b", "f"), "x",
                        LayoutText(kernel, "i", "o"), "->", LayoutText(output, "b", "f"), ">, ",
                        windows.Text(), ", lhs_dilation = ", ArrayText(windows.base_dilations),
                        ", rhs_dilation = ", ArrayText(windows.dilations),
                        ", window_reversal = array<i1: ", absl::StrJoin(reversals, ", "),
                        ">, feature_group_count = ", feature_groups,
                        " : i64, batch_group_count = ", batch_groups, " : i64")));
}

// XLA may apply an initial value many times, so the judge gets only identities.
void WriteReduce(Writer& w) {
  const Named x = w.PickAny(1);
  const Type scalar = x.type.WithDims({});
  const Dims dims = w.SomeDims(x.rank(), w.Between(1, x.rank()));
  const Reduction reduction = ReductionOf(w, SomeCombiner(w, scalar.element), scalar.element);
  const Named initial =
      w.OneIn(4) && !w.for_judge() ? w.PickOf(scalar) : w.Constant(scalar, reduction.identity);
  w.Offer(w.Op("reduce", {x, initial},
               x.type.WithDims(Pick(x.type.dims, OtherDims(x.rank(), dims))),
               "dimensions = " + ArrayText(dims), {reduction.region}));
}

// As JAX writes it: a NaN wins, and so does the lower index of a tie.
void WriteArgmax(Writer& w) {
  const Named x = w.PickNumbers(1);
  const int64_t dim = w.Below(x.rank());
  const Type value = x.type.WithDims({});
  const Type index = ScalarType(kI32);
  const bool least = w.OneIn(3);
  const std::string region = w.Region({value, index, value, index}, [&](const NamedList& a) {
    const Named wins =
        w.Op("or", {Compare(w, least ? "LT" : "GT", a[0], a[2]), Compare(w, "NE", a[0], a[0])});
    const Named first = w.Op("and", {Compare(w, "EQ", a[0], a[2]), Compare(w, "LT", a[1], a[3])});
    return NamedList{w.Op("select", {wins, a[0], a[2]}),
                     w.Op("select", {w.Op("or", {wins, first}), a[1], a[3]})};
  });
  const Dims kept = Pick(x.type.dims, OtherDims(x.rank(), {dim}));
  const Named initial = w.Constant(value, least ? Highest(value.element) : Lowest(value.element));
  const NamedList results = w.Ops(
      "reduce", {x, Iota(w, x.type, dim), initial, w.Constant(index, 0.0)},
      {value.WithDims(kept), index.WithDims(kept)}, "dimensions = " + ArrayText({dim}), {region});
  if (w.OneIn(2)) w.Offer(results[0]);
  w.Offer(results[1]);
}

// A window that holds only padding would give an infinity, so extremes start from a finite value.
void WriteReduceWindow(Writer& w) {
  const Named x = w.PickNumbers(1);
  const Type scalar = x.type.WithDims({});
  const Combiner combiner = w.From({Combiner::kSum, Combiner::kMax, Combiner::kMin});
  const Reduction reduction = ReductionOf(w, combiner, scalar.element);
  const Named initial = combiner == Combiner::kSum || w.OneIn(3)
                            ? w.Constant(scalar, reduction.identity)
                            : w.Constant(scalar, combiner == Combiner::kMax ? -0.9 : 6.0);
  Windows windows;
  const Dims shape = windows.Cover(w, x.type.dims, /*dilates=*/true);
  w.Offer(w.Op(
      "reduce_window", {x, initial}, x.type.WithDims(shape),
      absl::StrCat(windows.PoolingText(), ", base_dilations = ", ArrayText(windows.base_dilations),
                   ", window_dilations = ", ArrayText(windows.dilations)),
      {reduction.region}));
}

void WriteCumulative(Writer& w) {
  const Named x = w.PickNumbers(1);
  const Reduction reduction = ReductionOf(w, SomeCombiner(w, x.type.element), x.type.element);
  const int64_t dim = w.Below(x.rank());
  const bool backward = w.OneIn(3);
  Windows windows;
  for (int64_t d = 0; d < x.rank(); ++d) {
    const int64_t reach = d == dim ? std::max<int64_t>(x.type.dims[d] - 1, 0) : 0;
    windows.Add(reach + 1, 1, backward ? 0 : reach, backward ? reach : 0, 1, 1);
  }
  w.Offer(w.Op("reduce_window", {x, w.Constant(x.type.WithDims({}), reduction.identity)}, x.type,
               windows.PoolingText(), {reduction.region}));
}

void WriteSelectAndScatter(Writer& w) {
  const Named x = w.PickNumbers(1);
  const Type scalar = x.type.WithDims({});
  Windows windows;
  const Named source = w.PickOf(x.type.WithDims(windows.Cover(w, x.type.dims, /*dilates=*/false)));
  const std::string_view direction = w.From({"GE", "GE", "LE", "GT"});
  const std::string select = w.Region({scalar, scalar}, [&](const NamedList& pair) {
    return NamedList{Compare(w, direction, pair[0], pair[1])};
  });
  const Named initial = w.Constant(scalar, w.OneIn(6) && !w.for_judge() ? 1.0 : 0.0);
  w.Offer(w.Op("select_and_scatter", {x, source, initial}, x.type, windows.PoolingText(),
               {select, ReductionOf(w, Combiner::kSum, scalar.element).region}));
}

void WriteSort(Writer& w) {
  NamedList operands = {w.PickNumbers(1)};
  const Type type = operands[0].type;
  const int64_t dim = w.Below(type.rank());
  if (w.OneIn(2)) operands.push_back(w.OneIn(2) ? w.PickOf(type) : Iota(w, type, dim));
  std::vector<Type> types;
  std::vector<Type> pairs;
  for (const Named& operand : operands) {
    types.push_back(operand.type);
    pairs.insert(pairs.end(), 2, operand.type.WithDims({}));
  }
  const std::string region = w.Region(pairs, [&](const NamedList& a) {
    return NamedList{Compare(w, w.From({"LT", "GT"}), a[0], a[1])};
  });
  for (const Named& result :
       w.Ops("sort", operands, types, DimensionText(dim) + ", is_stable = true", {region})) {
    w.Offer(result);
  }
}

void WriteTopK(Writer& w) {
  const Named x = w.PickNumbers(1);
  Type top = x.type;
  top.dims.back() = std::min<int64_t>(w.From({1, 2, 3, 5}), top.dims.back());
  const NamedList results = w.Ops("chlo.top_k", {x}, {top, top.WithElement(kI32)},
                                  absl::StrCat("k = ", top.dims.back(), " : i64"));
  if (w.OneIn(2)) w.Offer(results[0]);
  w.Offer(results[1]);
}

void WriteRoutine(Writer& w) {
  w.From({WriteMap, WriteFft, WriteTriangularSolve, WriteBatchNorm})(w);
}

}  // namespace shardc
