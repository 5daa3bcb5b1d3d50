#include "core/ops/work/attention.h"

#include <algorithm>
#include <cstdint>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/base/arithmetic.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/scalar.h"
#include "core/ops/work/config.h"
#include "core/ops/work/flops.h"
#include "core/ops/work/sources.h"

namespace shardc {
namespace {

// For each score: how many products run over the depth of the keys, and over that of the values.
struct Pass {
  int key_products;
  int value_products;
  // Of each kind, how many the model needs. The others find again what an earlier kernel had.
  int needed_products = 1;
};
constexpr Pass kForward = {1, 1};
constexpr Pass kQueryGradient = {2, 1};
constexpr Pass kKeyGradient = {2, 2};
constexpr Pass kBackward = {3, 2, 2};

struct Shape {
  double queries = 0;  // Over all heads and the batch.
  int64_t query_length = 0;
  int64_t key_length = 0;
  int64_t key_depth = 0;
  int64_t value_depth = 0;
};

// The multiply-adds for one score.
double Depth(const Shape& shape, Pass pass) {
  return pass.key_products * static_cast<double>(shape.key_depth) +
         pass.value_products * static_cast<double>(shape.value_depth);
}

// Of the scores that the mask keeps, which are `share` of all.
Figure Count(const Shape& shape, Pass pass, double share) {
  const auto keys = static_cast<double>(shape.key_length);
  return Rounded(2 * shape.queries * keys * share * Depth(shape, pass));
}

FlopsEstimate Exact(const Shape& shape, Pass pass, double share) {
  const double needed = pass.needed_products * Depth(shape, kForward);
  return {.flops = Count(shape, pass, share), .needed_share = needed / Depth(shape, pass)};
}

FlopsEstimate Assumed(const Shape& shape, Pass pass, double share, std::string_view assumption) {
  FlopsEstimate estimate = Exact(shape, pass, share);
  estimate.flops = {estimate.flops.value, false, Count(shape, pass, 1).value};
  estimate.assumption = assumption;
  return estimate;
}

// Large models nearly always attend causally to their own sequence, and fully to another.
FlopsEstimate WithUnknownMask(const Shape& shape, Pass pass) {
  if (shape.query_length == shape.key_length) {
    return Assumed(shape, pass, 0.5, "as for a causal mask, as the program does not show the mask");
  }
  return Assumed(shape, pass, 1, "as for no mask, as the program does not show the mask");
}

// Which of a tensor's dimensions are its sequence and its depth, counted from the last as 1.
struct Layout {
  int length = 2;
  int depth = 1;
};

// Of the operands from `first` on, which are q, k and v.
std::optional<Shape> ShapeOf(const OpView& op, int first, Layout q, Layout k, Layout v) {
  if (op.operand_count() < first + 3) return std::nullopt;
  const auto fits = [&](int operand, Layout layout) {
    const Type& type = op.operand_type(first + operand);
    return type.IsStatic() && type.ElementCount() > 0 &&
           type.rank() >= std::max(layout.length, layout.depth);
  };
  if (!fits(0, q) || !fits(1, k) || !fits(2, v)) return std::nullopt;
  const auto size = [&](int operand, int from_last) {
    return op.operand_type(first + operand).dims.end()[-from_last];
  };
  if (size(0, q.depth) != size(1, k.depth) || size(1, k.length) != size(2, v.length)) {
    return std::nullopt;
  }
  return Shape{.queries = static_cast<double>(op.operand_type(first).ElementCount()) /
                          static_cast<double>(size(0, q.depth)),
               .query_length = size(0, q.length),
               .key_length = size(1, k.length),
               .key_depth = size(1, k.depth),
               .value_depth = size(2, v.depth)};
}

std::optional<Shape> ShapeOf(const OpView& op, Layout all) { return ShapeOf(op, 0, all, all, all); }

constexpr Layout kHeadsFirst = {.length = 2};     // Batch, heads, sequence, depth.
constexpr Layout kSequenceFirst = {.length = 3};  // Batch, sequence, heads, depth.

Pass PassNamed(const OpView& op, const Type& queries) {
  const std::string_view name = KernelName(op);
  if (absl::StrContains(name, "_dq")) return kQueryGradient;
  if (!absl::StrContains(name, "_dkv")) return kForward;
  // A fused kernel also gives a term of dq for each block of keys, in one more dimension.
  const bool fused = std::ranges::any_of(op.results(), [&](ValueId result) {
    return op.program().type(result).rank() > queries.rank();
  });
  return fused ? kBackward : kKeyGradient;
}

// The share of the scores in the blocks that splash attention runs. Its second operand has an entry
// for each head and block, which is 0 if the block is skipped. Rows or columns of that table that
// would be all zeros may be missing, so the size of a block does not follow from it.
std::optional<Density> SplashDensity(const OpView& op, const Shape& shape) {
  const Type& table = op.operand_type(1);
  if (table.rank() < 3 || !table.IsStatic()) return std::nullopt;
  std::optional<Density> density = DensityOf(op.program(), op.operand(1));
  if (!density.has_value()) return std::nullopt;
  const std::string_view name = KernelName(op);
  const std::string_view phase = absl::StrContains(name, "_dkv")  ? "_dkv"
                                 : absl::StrContains(name, "_dq") ? "_dq"
                                                                  : "";
  const auto cover = [&](std::string_view block, int64_t blocks, int64_t length) {
    const std::optional<int64_t> size = LeadingCount(FieldOf(op, absl::StrCat(block, phase)));
    density->exact = density->exact && size.has_value();
    if (!size.has_value()) return;
    density->share *= std::min(1.0, static_cast<double>(*size) * static_cast<double>(blocks) /
                                        static_cast<double>(length));
  };
  cover("block_q", table.dims.end()[-2], shape.query_length);
  cover("block_kv", table.dims.back(), shape.key_length);
  return density;
}

// The wrapper does not say which dimension is the sequence, so it is taken to be the longer.
Layout GuessCudnnLayout(const OpView& op) {
  const Dims& q = op.operand_type(0).dims;
  const Dims& k = op.operand_type(1).dims;
  return std::max(q[1], k[1]) >= std::max(q[2], k[2]) ? kSequenceFirst : kHeadsFirst;
}

bool StartsWithThreeOfRankFour(const OpView& op) {
  if (op.operand_count() < 3 || op.result_count() == 0) return false;
  return std::ranges::all_of(op.operands().first(3), [&](ValueId operand) {
    const Type& type = op.program().type(operand);
    return type.rank() == 4 && IsInexact(type.element) && BitWidth(type.element) <= 16;
  });
}

}  // namespace

std::optional<FlopsEstimate> SplashAttention(const OpView& op) {
  // Tables of integers come first.
  int first = 0;
  while (first < op.operand_count() && !IsInexact(op.operand_type(first).element)) ++first;
  const auto layout = [&](std::string_view field) {
    constexpr int64_t kSequenceMinor = 2;
    return LeadingCount(FieldOf(op, field)) == kSequenceMinor ? Layout{1, 2} : Layout{2, 1};
  };
  const std::optional<Shape> shape =
      ShapeOf(op, first, layout("q_layout"), layout("k_layout"), layout("v_layout"));
  if (!shape.has_value()) return std::nullopt;
  const Pass pass = PassNamed(op, op.operand_type(first));
  if (first == 0) return Exact(*shape, pass, 1);
  const std::optional<Density> density = first > 1 ? SplashDensity(op, *shape) : std::nullopt;
  if (!density.has_value()) return WithUnknownMask(*shape, pass);
  if (density->exact) return Exact(*shape, pass, density->share);
  return Assumed(*shape, pass, density->share, "as if its mask kept as much on every device");
}

std::optional<FlopsEstimate> TpuFlashAttention(const OpView& op) {
  const std::optional<Shape> shape = ShapeOf(op, kHeadsFirst);
  if (!shape.has_value()) return std::nullopt;
  return WithUnknownMask(*shape, PassNamed(op, op.operand_type(0)));
}

// Its backward kernel finds the scores once for dq, and once for dk and dv.
std::optional<FlopsEstimate> TritonAttention(const OpView& op) {
  const std::optional<Shape> shape = ShapeOf(op, kSequenceFirst);
  if (!shape.has_value()) return std::nullopt;
  return WithUnknownMask(*shape, op.result_count() == 3 ? Pass{4, 3, 2} : kForward);
}

std::optional<FlopsEstimate> CudnnAttention(const OpView& op) {
  if (!StartsWithThreeOfRankFour(op)) return std::nullopt;
  // The scores are batch by heads by queries by keys.
  const std::string_view scores = FieldOf(FieldOf(op, "intermediate_tensor_shape"), "dimensions");
  const std::optional<int64_t> heads = LeadingCount(NextItem(scores));
  const std::optional<int64_t> length = LeadingCount(NextItem(NextItem(NextItem(scores))));
  const bool sequence_first =
      heads == op.operand_type(0).dims[2] && length == op.operand_type(1).dims[1];
  const std::optional<Shape> shape = ShapeOf(op, sequence_first ? kSequenceFirst : kHeadsFirst);
  if (!shape.has_value()) return std::nullopt;
  const bool backward = absl::StrContains(op.attributes().Text(attr::kCallTargetName), "Backward");
  const Pass pass = backward ? kBackward : kForward;
  const std::string_view mask = LeadingWord(FieldOf(op, "mask_type"));
  if (mask.empty()) return WithUnknownMask(*shape, pass);

  // A causal mask keeps a band below the diagonal, as wide as the window if there is one.
  const auto queries = static_cast<double>(shape->query_length);
  const auto keys = static_cast<double>(shape->key_length);
  const auto window =
      static_cast<double>(LeadingCount(FieldOf(op, "sliding_window_length")).value_or(0));
  const double band = std::min({queries, keys, window > 0 ? window : keys});
  const double share =
      absl::StrContains(mask, "CAUSAL") ? band * (queries - band / 2) / (queries * keys) : 1;
  if (!absl::StrContains(mask, "PADDING")) return Exact(*shape, pass, share);
  return Assumed(*shape, pass, share, "as if no sequence were padded");
}

// After q, k and v come a bias, two lengths, two offsets and two page tables, each empty if it is
// not used. The backward pass adds the statistics, the output and its gradient.
std::string_view WrappedCudnnName(const OpView& op) {
  constexpr int kFewestOperands = 6;
  if (op.operand_count() < kFewestOperands || !StartsWithThreeOfRankFour(op) ||
      !ShapeOf(op, GuessCudnnLayout(op)).has_value()) {
    return {};
  }
  const auto like_operand = [&](int i) {
    return op.result_type(i).dims == op.operand_type(i).dims;
  };
  if (op.result_count() >= 3 && like_operand(0) && like_operand(1) && like_operand(2)) {
    return "cudnn_attention_bwd";
  }
  const Dims& q = op.operand_type(0).dims;
  const Dims attended = {q[0], q[1], q[2], op.operand_type(2).dims[3]};
  return op.result_type().dims == attended ? "cudnn_attention_fwd" : "";
}

std::optional<FlopsEstimate> WrappedCudnnAttention(const OpView& op) {
  const std::string_view name = WrappedCudnnName(op);
  if (name.empty()) return std::nullopt;
  FlopsEstimate estimate = WithUnknownMask(*ShapeOf(op, GuessCudnnLayout(op)),
                                           name.ends_with("bwd") ? kBackward : kForward);
  // Nothing bounds it, as these tiles are themselves an assumption.
  estimate.flops.bound = kSaturated;
  return estimate;
}

}  // namespace shardc
