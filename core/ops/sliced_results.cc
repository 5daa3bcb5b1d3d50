#include "core/ops/sliced_results.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/base/arithmetic.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/literal.h"
#include "core/ops/eval/fold.h"
#include "core/ops/planner_attributes.h"
#include "core/ops/regions.h"
#include "core/ops/rules/rules.h"
#include "core/ops/sorting.h"
#include "core/ops/window.h"

namespace shardc {
namespace {

constexpr size_t kMostDerivedValues = 64;
// Positions in the padding must fit the index type, which the padded size no longer decides.
constexpr int64_t kMostPadding = 1 << 20;

bool HasPlainElements(const Program& program, ValueId value) {
  const Type& type = program.type(value);
  return type.IsStatic() && type.quantization.empty() && type.ElementCount() > 0;
}

// Gives a comparator two more arguments, which say whether each side is padding. Padding then sorts
// last, or else first.
void SetPaddingApart(Builder& b, RegionId comparator, bool last) {
  const RegionId outer = b.region();
  b.set_region(comparator);
  const TypeId flag = b.tables().Intern(Type{.element = ElementType::kI1});
  const ValueId left = b.program().AddArgument(comparator, flag);
  const ValueId right = b.program().AddArgument(comparator, flag);
  const ValueId before =
      b.Select(b.Binary(OpKind::kOr, left, right), b.Compare(last ? "LT" : "GT", left, right),
               b.program().region(comparator).results[0]);
  b.program().region(comparator).results = {before};
  b.set_region(outer);
}

class SortRewriter {
 public:
  SortRewriter(const RewriteSite& site, const OpView& sort)
      : site_(site),
        b_(site.b),
        sort_(sort),
        dim_(SortedDim(sort)),
        size_(sort.operand_type(0).dims[dim_]),
        sharding_(site.sharding_of(sort.operand(0)).Reduced()),
        tiles_(GroupSize(sharding_.dim(dim_))),
        tile_(CeilDivide(size_, tiles_)) {}

  std::vector<Replacement> Run(UsersOf users_of) {
    if (tiles_ == 1 || !FindSlices(users_of)) return {};
    from_start_ = used_end_ <= size_ - used_start_;
    kept_ = from_start_ ? used_end_ : size_ - used_start_;
    // Candidates must be real elements, and cheaper to move than one operand: an iota never moves.
    if (kept_ > size_ - (tiles_ - 1) * tile_ ||
        kept_ > tile_ / (2 * int64_t{sort_.operand_count()}))
      return {};
    const Values sorted = AddSort(b_, Candidates(), dim_, Comparator());
    const Sharding whole = sharding_.WithDim(dim_, {});
    Values ends;
    for (const ValueId x : sorted)
      ends.push_back(site_.shard(End(site_.shard(x, whole), dim_), whole));
    std::vector<Replacement> replacements;
    for (size_t i = sorted.size(); i < derived_.size(); ++i) {
      const auto [value, from, reversed] = derived_[i];
      const OpView op = sort_.program().op(sort_.program().value(value).op);
      const int64_t offset = from_start_ == derived_[from].reversed ? size_ - kept_ : 0;
      ends.push_back(site_.shard(CopyOnEnd(op, ends[from], offset),
                                 site_.sharding_of(value).WithDim(dim_, {})));
      if (op.kind() == OpKind::kSlice) replacements.push_back({value, ends.back()});
    }
    return replacements;
  }

 private:
  // A result of the sort, or of an op on an earlier one of these.
  struct Derived {
    ValueId value;
    size_t from = 0;
    bool reversed = false;
  };

  // Whether all uses end in slices, perhaps through reversals and ops on single elements.
  bool FindSlices(UsersOf users_of) {
    const Program& program = sort_.program();
    for (const ValueId result : sort_.results()) derived_.push_back({result});
    for (size_t i = 0; i < derived_.size(); ++i) {
      const Derived x = derived_[i];
      if (program.op(program.value(x.value).op).kind() == OpKind::kSlice) continue;
      if (program.value(x.value).annotation.valid()) return false;
      for (const OpId id : users_of(x.value)) {
        if (!id.valid() || derived_.size() >= kMostDerivedValues) return false;
        if (!AddUser(program.op(id), i)) return false;
      }
    }
    return used_start_ < used_end_;
  }

  bool AddUser(const OpView& op, size_t from) {
    if (op.operand_count() != 1 || op.result_count() != 1 ||
        !HasPlainElements(op.program(), op.result())) {
      return false;
    }
    bool reversed = derived_[from].reversed;
    if (op.kind() == OpKind::kSlice) {
      const int64_t start =
          op.attributes().IntsOr(attr::kStartIndices, op.result_type().rank(), 0)[dim_];
      const int64_t end = op.attributes().Ints(attr::kLimitIndices)[dim_];
      used_start_ = std::min(used_start_, reversed ? size_ - end : start);
      used_end_ = std::max(used_end_, reversed ? size_ - start : end);
    } else if (op.kind() == OpKind::kReverse) {
      reversed = reversed != Lists(op.attributes().Ints(attr::kDimensions), dim_);
    } else if (!Has(op, Trait::kElementwise)) {
      return false;
    }
    derived_.push_back({op.result(), from, reversed});
    return true;
  }

  RegionId Comparator() { return b_.CopyRegion(sort_.program(), sort_.regions()[0], site_.use); }

  ValueId End(ValueId x, int64_t dim) {
    const int64_t start = from_start_ ? 0 : b_.type(x).dims[dim] - kept_;
    return b_.Slice(x, dim, start, start + kept_);
  }

  // The end of each tile's own order. They stay in order of position, so ties fall as before.
  // If the operands are reversed, only each tile is, and then the order of the tiles' candidates.
  Values Candidates() {
    const Values unreversed = BeforeReversal();
    const auto turn = [&](ValueId x, int64_t dim) {
      if (unreversed.empty()) return x;
      return b_.Add(OpKind::kReverse, {x}, b_.type(x), Attributes().SetInt(attr::kDimensions, dim));
    };
    Dims shape = sort_.operand_type(0).dims;
    shape[dim_] = tiles_ * tile_;
    Values operands;
    for (const ValueId operand : unreversed.empty() ? sort_.operands() : ValueSpan(unreversed)) {
      const ValueId x = site_.use(operand);
      operands.push_back(shape[dim_] == size_ ? x : site_.shard(b_.Resize(x, shape), sharding_));
    }
    const RegionId comparator = Comparator();
    if (shape[dim_] != size_) {
      operands.push_back(b_.Compare("GE", b_.Iota(shape, dim_), b_.Index(size_)));
      SetPaddingApart(b_, comparator, /*last=*/from_start_);
    }
    std::vector<AxisList> axes = sharding_.dims();
    axes.insert(axes.begin() + dim_ + 1, AxisList());
    const auto by_tile = [&](ValueId x) { return site_.shard(x, Sharding(axes)); };
    Dims tiled = shape;
    tiled[dim_] = tiles_;
    tiled.insert(tiled.begin() + dim_ + 1, tile_);
    for (ValueId& x : operands) x = by_tile(turn(by_tile(b_.Reshape(x, tiled)), dim_ + 1));
    Values candidates = AddSort(b_, operands, dim_ + 1, comparator);
    for (const ValueId x : candidates) by_tile(x);
    candidates.resize(sort_.operand_count());
    shape[dim_] = tiles_ * kept_;
    const auto gathered = [&](ValueId x) {
      return site_.shard(x, Sharding(axes).WithDim(dim_, {}));
    };
    for (ValueId& x : candidates) {
      x = by_tile(End(x, dim_ + 1));
      if (!unreversed.empty()) x = gathered(turn(x, dim_));
      x = site_.shard(b_.Reshape(x, shape),
                      unreversed.empty() ? sharding_ : sharding_.WithDim(dim_, {}));
    }
    return candidates;
  }

  // What the operands are reversals of, as in JAX's descending argsort. Empty unless all are.
  Values BeforeReversal() const {
    Values sources;
    for (const ValueId operand : sort_.operands()) {
      const std::optional<OpView> op =
          UnannotatedOp(sort_.program(), site_.original(operand), OpKind::kReverse);
      if (!op || op->attributes().Ints(attr::kDimensions) != DimSpan{dim_}) return {};
      sources.push_back(op->operand(0));
    }
    return sources;
  }

  // `end` is the part of the op's operand from `offset` on.
  ValueId CopyOnEnd(const OpView& op, ValueId end, int64_t offset) {
    Type type = op.result_type();
    Attributes attributes = op.attributes();
    if (op.kind() == OpKind::kSlice) {
      for (const IntsKey name : {attr::kStartIndices, attr::kLimitIndices}) {
        Dims bounds = attributes.IntsOr(name, type.rank(), 0);
        bounds[dim_] -= offset;
        attributes.SetInts(name, bounds);
      }
    } else {
      type.dims[dim_] = kept_;
    }
    return b_.Add(op.kind(), {end}, type, attributes);
  }

  const RewriteSite& site_;
  Builder& b_;
  const OpView& sort_;
  const int64_t dim_;
  const int64_t size_;
  const Sharding sharding_;
  const int64_t tiles_;
  const int64_t tile_;
  std::vector<Derived> derived_;
  int64_t used_start_ = kSaturated;  // Of the sorted order.
  int64_t used_end_ = 0;
  bool from_start_ = true;
  int64_t kept_ = 0;
};

std::optional<int64_t> BitsOfScalarConstant(const Program& program, ValueId value) {
  const std::optional<OpView> op =
      UnannotatedOp(program, CopySource(program, value), OpKind::kConstant);
  if (!op || ClassOf(op->result_type().element) == ElementClass::kComplex) return std::nullopt;
  const Attribute& literal = *op->attributes().Find(attr::kValue);
  if (literal.kind != AttributeKind::kLiteral) return std::nullopt;
  const auto elements = DecodeLiteral(literal.text, op->result_type());
  if (!elements.ok()) return std::nullopt;
  return static_cast<int64_t>(ToBits(elements->front(), op->result_type().element));
}

bool Undoes(const OpView& slice, const OpView& pad) {
  if (slice.kind() != OpKind::kSlice) return false;
  const int rank = pad.result_type().rank();
  return slice.result_type().dims == pad.operand_type(0).dims &&
         slice.attributes().IntsOr(attr::kStrides, rank, 1) == Dims(rank, 1) &&
         pad.attributes().IntsOr(attr::kInteriorPadding, rank, 0) == Dims(rank, 0) &&
         slice.attributes().IntsOr(attr::kStartIndices, rank, 0) ==
             pad.attributes().IntsOr(attr::kEdgePaddingLow, rank, 0);
}

std::vector<Replacement> FoldPadding(const RewriteSite& site, const OpView& op, UsersOf users_of) {
  const Program& program = op.program();
  const std::optional<OpView> pad =
      UnannotatedOp(program, site.original(op.operand(0)), OpKind::kPad);
  if (!pad || program.value(op.result()).annotation.valid() ||
      !HasPlainElements(program, pad->operand(0)) || !op.attributes().Ints(kPaddingValue).empty()) {
    return {};
  }
  const absl::Span<const OpId> users = users_of(op.result());
  if (users.size() != 1 || !users[0].valid() || !Undoes(program.op(users[0]), *pad)) return {};
  const std::optional<int64_t> bits = BitsOfScalarConstant(program, site.original(pad->operand(1)));
  std::vector<Window> windows = WindowsOf(op);
  const auto padded = [](const Window& w) { return w.low != 0 || w.high != 0; };
  if (!bits || absl::c_any_of(windows, padded)) return {};
  for (Window& w : windows) {
    w.low = pad->attributes().IntsOr(attr::kEdgePaddingLow, std::ssize(windows), 0)[w.dim];
    w.high = pad->result_type().dims[w.dim] - pad->operand_type(0).dims[w.dim] - w.low;
    if (w.low + w.high > kMostPadding) return {};
  }
  const Values operands = {site.use(pad->operand(0)), site.use(op.operand(1)),
                           site.use(op.operand(2))};
  const RegionId select = site.b.CopyRegion(program, op.regions()[0], site.use);
  const RegionId scatter = site.b.CopyRegion(program, op.regions()[1], site.use);
  const OpView slice = program.op(users[0]);
  return {{slice.result(),
           site.b.Add(op.kind(), operands, slice.result_type(),
                      WithWindows(op, windows).SetInt(kPaddingValue, *bits), {select, scatter})}};
}

}  // namespace

std::vector<Replacement> RewriteSlicedResults(const RewriteSite& site, const OpView& op,
                                              UsersOf users_of) {
  if (!HasSlicedRewrite(op.kind())) return {};
  const auto plain = [&](ValueId value) { return HasPlainElements(op.program(), value); };
  if (DeviceCount(op.program().meshes()) == 1 || !absl::c_all_of(op.operands(), plain) ||
      !absl::c_all_of(op.results(), plain) || !RegionsCanBeCopied(op)) {
    return {};
  }
  return op.kind() == OpKind::kSort ? SortRewriter(site, op).Run(users_of)
                                    : FoldPadding(site, op, users_of);
}

}  // namespace shardc
