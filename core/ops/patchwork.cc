#include "core/ops/patchwork.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/scalar.h"
#include "core/ops/splice.h"
#include "core/ops/uniform.h"

namespace shardc {
namespace {

using OfOperand = absl::FunctionRef<Patchwork(ValueId)>;

constexpr int64_t kMostPatches = 32;
// A reversal or a repetition takes a patch for each position, so only short ones count, as in a pad
// that reflects or repeats the edge.
constexpr int64_t kMostRows = 4;
// Sums of a few such positions cannot overflow.
constexpr int64_t kFarthest = int64_t{1} << 48;

bool AreNear(DimSpan positions) {
  return absl::c_all_of(positions, [](int64_t p) { return -kFarthest < p && p < kFarthest; });
}

bool AllAre(DimSpan values, int64_t value) {
  return absl::c_count(values, value) == std::ssize(values);
}

Patch Narrowed(Patch patch, const Box& part) {
  for (size_t d = 0; d < patch.from.size(); ++d)
    patch.from[d] += part.starts[d] - patch.box.starts[d];
  patch.box = part;
  return patch;
}

// Appends what `patches` have within `box`, moved so that the box starts at `to`.
void AppendPart(const Patchwork& patches, const Box& box, DimSpan to, Patchwork& out) {
  for (const Patch& patch : patches) {
    const std::optional<Box> part = Intersection(patch.box, box);
    if (!part) continue;
    Dims& starts = out.emplace_back(Narrowed(patch, *part)).box.starts;
    for (size_t d = 0; d < starts.size(); ++d) starts[d] += to[d] - box.starts[d];
  }
}

// Grows `a` by `b`, if that goes on where `a` ends.
bool Extend(Patch& a, const Patch& b) {
  if (a.source != b.source || a.adds_zero != b.adds_zero) return false;
  for (int64_t d = 0; d < std::ssize(a.box.starts); ++d) {
    Box next = a.box;
    next.starts[d] = a.box.end(d);
    next.sizes[d] = b.box.sizes[d];
    if (next != b.box || Narrowed(a, next).from != b.from) continue;
    a.box.sizes[d] += b.box.sizes[d];
    return true;
  }
  return false;
}

Patchwork Coalesced(Patchwork patches) {
  absl::c_sort(patches, [](const Patch& a, const Patch& b) { return a.box.starts < b.box.starts; });
  Patchwork joined;
  for (const Patch& patch : patches) {
    if (std::ranges::none_of(joined, [&](Patch& earlier) { return Extend(earlier, patch); }))
      joined.push_back(patch);
  }
  return joined;
}

Patchwork OfSlice(const OpView& op, OfOperand of_operand) {
  const Dims& sizes = op.result_type().dims;
  return Cropped(of_operand(op.operand(0)),
                 {op.attributes().IntsOr(attr::kStartIndices, std::ssize(sizes), 0), sizes});
}

Patchwork OfPad(const OpView& op, OfOperand of_operand) {
  const Box whole = Box::Whole(op.result_type().dims);
  const Box operand{op.attributes().IntsOr(attr::kEdgePaddingLow, std::ssize(whole.sizes), 0),
                    op.operand_type(0).dims};
  Patchwork out;
  AppendPart(Shifted(of_operand(op.operand(0)), operand.starts), whole, whole.starts, out);
  for (const Box& margin : Difference(whole, operand)) out.push_back({margin, op.operand(1)});
  return out;
}

Patchwork OfRanges(const OpView& op, OfOperand of_operand) {
  const int64_t dim = op.attributes().Int(attr::kDimension);
  Dims to(op.result_type().rank(), 0);
  Patchwork out;
  for (const SplicePart& part : SplicePartsOf(op)) {
    Box range = Box::Whole(op.program().type(part.value).dims);
    range.starts[dim] = part.from;
    range.sizes[dim] = part.length;
    to[dim] = part.at;
    AppendPart(of_operand(part.value), range, to, out);
  }
  return out;
}

Patchwork OfReverse(const OpView& op, OfOperand of_operand) {
  const Dims& shape = op.result_type().dims;
  Patchwork patches = of_operand(op.operand(0));
  for (const int64_t dim : op.attributes().Ints(attr::kDimensions)) {
    Box row = Box::Whole(shape);
    row.sizes[dim] = 1;
    Dims to(shape.size(), 0);
    Patchwork reversed;
    for (; row.starts[dim] < shape[dim]; ++row.starts[dim]) {
      to[dim] = shape[dim] - 1 - row.starts[dim];
      AppendPart(patches, row, to, reversed);
    }
    patches = std::move(reversed);
  }
  return patches;
}

// A value whose one row along `dim` is repeated.
struct Repetition {
  ValueId row;
  int64_t dim = 0;
};

// By a broadcast, which a reshape may follow.
std::optional<Repetition> AsRepetition(const OpView& op) {
  const OpId maker = op.kind() == OpKind::kReshape ? op.program().value(op.operand(0)).op : op.id();
  if (!maker.valid() || op.program().op(maker).kind() != OpKind::kBroadcastInDim)
    return std::nullopt;
  const OpView broadcast = op.program().op(maker);
  const Dims& row = broadcast.operand_type(0).dims;
  const Dims& shape = op.result_type().dims;
  const DimSpan targets = broadcast.attributes().Ints(attr::kBroadcastDimensions);
  if (row.size() != shape.size() || !absl::c_is_sorted(targets)) return std::nullopt;
  const int64_t dim = absl::c_mismatch(row, shape).first - row.begin();
  if (row == shape) return Repetition{broadcast.operand(0), 0};
  Dims repeated = row;
  repeated[dim] = shape[dim];
  if (row[dim] != 1 || repeated != shape || shape[dim] > kMostRows) return std::nullopt;
  // The broadcast may add elements only between the dimensions on either side.
  const Dims& spread = broadcast.result_type().dims;
  const int64_t first = dim == 0 ? 0 : targets[dim - 1] + 1;
  const int64_t end = dim + 1 == std::ssize(row) ? std::ssize(spread) : targets[dim + 1];
  const int64_t added =
      std::reduce(spread.begin() + first, spread.begin() + end, int64_t{1}, std::multiplies());
  return added == shape[dim] ? std::optional(Repetition{broadcast.operand(0), dim}) : std::nullopt;
}

Patchwork OfRepetition(const OpView& op, OfOperand of_operand) {
  const Dims& shape = op.result_type().dims;
  if (op.operand_type(0).rank() == 0) return {{Box::Whole(shape), op.operand(0)}};
  const auto [row, dim] = *AsRepetition(op);
  const Box box = Box::Whole(op.program().type(row).dims);
  const Patchwork patches = of_operand(row);
  Patchwork out;
  for (Dims to = box.starts; to[dim] < shape[dim]; to[dim] += box.sizes[dim])
    AppendPart(patches, box, to, out);
  return out;
}

Patchwork OfSelect(const OpView& op, OfOperand of_operand) {
  const Box box = *BoxOfMask(op.program(), op.operand(0));
  const Patchwork outside = of_operand(op.operand(2));
  Patchwork out;
  AppendPart(of_operand(op.operand(1)), box, box.starts, out);
  for (const Box& margin : Difference(Box::Whole(op.result_type().dims), box))
    AppendPart(outside, margin, margin.starts, out);
  return out;
}

// The gradient of a concatenation of slices is such a sum: at each position, one term is zero.
std::optional<Patchwork> OfSum(const OpView& op, OfOperand of_operand) {
  const auto is_zero = [&](const Patch& p) { return p.IsFill() && IsZero(op.program(), p.source); };
  const Patchwork seconds = of_operand(op.operand(1));
  Patchwork out;
  for (const Patch& first : of_operand(op.operand(0))) {
    for (const Patch& second : seconds) {
      const std::optional<Box> part = Intersection(first.box, second.box);
      if (!part) continue;
      if (!is_zero(first) && !is_zero(second)) return std::nullopt;
      Patch& term = out.emplace_back(Narrowed(is_zero(first) ? second : first, *part));
      term.adds_zero = IsInexact(op.result_type().element) && !is_zero(term);
    }
  }
  return out;
}

std::optional<Patchwork> Uncoalesced(const OpView& op, OfOperand of_operand) {
  switch (op.kind()) {
    case OpKind::kSlice:
      return OfSlice(op, of_operand);
    case OpKind::kPad:
      return OfPad(op, of_operand);
    case OpKind::kReverse:
      return OfReverse(op, of_operand);
    case OpKind::kSelect:
      return OfSelect(op, of_operand);
    case OpKind::kAdd:
      return OfSum(op, of_operand);
    case OpKind::kBroadcastInDim:
    case OpKind::kReshape:
      return OfRepetition(op, of_operand);
    default:
      return OfRanges(op, of_operand);
  }
}

bool IsShortReversal(const OpView& op) {
  int64_t positions = 1;
  for (const int64_t dim : op.attributes().Ints(attr::kDimensions)) {
    positions *= op.result_type().dims[dim];
    if (positions > kMostRows) return false;
  }
  return true;
}

}  // namespace

Patchwork WholePatchwork(const Program& program, ValueId value) {
  const Box whole = Box::Whole(program.type(value).dims);
  return {{whole, value, whole.starts}};
}

Dims ShiftedDims(const OpView& op) {
  using enum OpKind;
  const OpKind kind = op.kind();
  const Attributes& attributes = op.attributes();
  if (kind == kConcatenate || kind == kSplice) return {attributes.Int(attr::kDimension)};
  if (kind == kReverse) return attributes.IntsOr(attr::kDimensions, 0, 0);
  if (kind != kSlice && kind != kPad) return {};
  const Dims low = attributes.IntsOr(attr::kEdgePaddingLow, op.result_type().rank(), 0);
  Dims dims;
  for (int64_t d = 0; d < op.result_type().rank(); ++d) {
    if (low[d] != 0 || op.result_type().dims[d] != op.operand_type(0).dims[d]) dims.push_back(d);
  }
  return dims;
}

bool MayBePatchwork(const OpView& op, absl::FunctionRef<bool(ValueId)> is_patchwork) {
  if (op.result_count() != 1 || op.operand_count() == 0 || op.result_type().rank() == 0 ||
      !AreNear(op.result_type().dims) || !AreNear(op.operand_type(0).dims)) {
    return false;
  }
  const Attributes& attributes = op.attributes();
  switch (op.kind()) {
    case OpKind::kSlice:
      return AllAre(attributes.Ints(attr::kStrides), 1);
    case OpKind::kPad:
      return AllAre(attributes.Ints(attr::kInteriorPadding), 0) &&
             AreNear(attributes.Ints(attr::kEdgePaddingLow));
    case OpKind::kConcatenate:
    case OpKind::kSplice:
      return op.operand_count() <= kMostPatches;
    case OpKind::kReverse:
      return IsShortReversal(op);
    case OpKind::kSelect:
      return op.operand_type(0).rank() > 0 && BoxOfMask(op.program(), op.operand(0)).has_value();
    case OpKind::kAdd:
      return absl::c_all_of(op.operands(), is_patchwork);
    case OpKind::kBroadcastInDim:
    case OpKind::kReshape:
      return op.operand_type(0).rank() == 0 || AsRepetition(op).has_value();
    default:
      return false;
  }
}

std::optional<Patchwork> PatchworkOf(const OpView& op, OfOperand of_operand) {
  std::optional<Patchwork> patches = Uncoalesced(op, of_operand);
  if (!patches || patches->empty() || std::ssize(*patches) > 4 * kMostPatches) return std::nullopt;
  patches = Coalesced(*std::move(patches));
  return std::ssize(*patches) <= kMostPatches ? patches : std::nullopt;
}

Patchwork Cropped(const Patchwork& patches, const Box& box) {
  Patchwork out;
  AppendPart(patches, box, Dims(box.sizes.size(), 0), out);
  return out;
}

Patchwork Shifted(Patchwork patches, DimSpan offsets) {
  for (Patch& patch : patches) {
    for (size_t d = 0; d < offsets.size(); ++d) patch.box.starts[d] += offsets[d];
  }
  return patches;
}

}  // namespace shardc
