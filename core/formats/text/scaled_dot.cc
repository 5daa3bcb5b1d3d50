#include "core/formats/text/scaled_dot.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "core/base/arithmetic.h"
#include "core/base/diagnostic.h"
#include "core/base/status_macros.h"
#include "core/formats/text/cursor.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/attributes.h"
#include "core/ir/scalar.h"
#include "core/ops/types/shape_check.h"

namespace shardc {
namespace {

constexpr TextKey kScaling("block_scaling_config");
constexpr TextKey kSparsity("sparsity_config");

absl::Status Malformed(std::string_view cause) {
  return InvalidInput("INVALID_OP", absl::StrCat("`stablehlo.dot_general` ", cause),
                      "correct the op");
}

// One side's fields in `#name<lhs = <scale_idx = 2, steps = [4]>, rhs = <...>>`.
absl::StatusOr<std::optional<Attributes>> ReadSide(std::string_view config, std::string_view side) {
  std::optional<Attributes> found;
  if (config.empty()) return found;
  Cursor cursor(config);
  if (cursor.Peek() == '#') cursor.Name('#');
  cursor.List('<', '>', [&] {
    const bool wanted = cursor.Word() == side;
    Attributes fields;
    cursor.Expect('=');
    cursor.List('<', '>', [&] {
      const IntsKey name(cursor.Word());
      Dims values;
      const auto read = [&] { values.push_back(cursor.Integer()); };
      cursor.Expect('=');
      cursor.Peek() == '[' ? cursor.List('[', ']', read) : read();
      fields.SetInts(name, values);
    });
    if (wanted) found = fields;
  });
  if (!cursor.ok()) return Malformed(absl::StrCat("has a malformed ", Quoted(config)));
  return found;
}

// How a dimension is stretched. With {.group = 2, .times = 2, .run = 3}, "abcd" becomes
// "aaabbb aaabbb cccddd cccddd".
struct Stretch {
  int64_t group = 1;
  int64_t times = 1;
  int64_t run = 1;
};

absl::StatusOr<ValueId> AddStretch(Builder& builder, ValueId x, int64_t dim, Stretch by) {
  const Dims shape = builder.type(x).dims;
  if (std::min({by.group, by.times, by.run}) < 1 || shape[dim] % by.group != 0 ||
      SaturatingMultiply(shape[dim], SaturatingMultiply(by.times, by.run)) > kMaxDimension) {
    return Malformed("has blocks or groups that do not fit its operands");
  }
  const auto with = [&](DimSpan sizes) {
    Dims dims = shape;
    dims.insert(dims.erase(dims.begin() + dim), sizes.begin(), sizes.end());
    return dims;
  };
  const int64_t groups = shape[dim] / by.group;
  const Dims spread = with({groups, by.times, by.group, by.run});
  Dims kept = DimRange(0, std::ssize(spread));
  kept.erase(kept.begin() + dim + 3);
  kept.erase(kept.begin() + dim + 1);
  x = builder.Broadcast(builder.Reshape(x, with({groups, by.group})), spread, kept);
  return builder.Reshape(x, with({shape[dim] * by.times * by.run}));
}

class Side {
 public:
  Side(const WrittenOp& dot, Builder& builder, int index, ElementType element)
      : dot_(dot),
        builder_(builder),
        attributes_(builder.tables()[dot.attributes]),
        name_(index == 0 ? "lhs" : "rhs"),
        type_(builder.type(dot.operands[index]).WithElement(element)),
        value_(builder.Convert(dot.operands[index], element)) {}

  absl::StatusOr<ValueId> AddDense() {
    ASSIGN_OR_RETURN(const auto scaling, ReadSide(attributes_.Text(kScaling), name_));
    ASSIGN_OR_RETURN(const auto sparsity, ReadSide(attributes_.Text(kSparsity), name_));
    if (scaling) {
      if (scaling->Has(AttributeKey("zero_idx")))
        RETURN_IF_ERROR(Apply(OpKind::kSubtract, *scaling, IntsKey("zero_idx")));
      RETURN_IF_ERROR(Apply(OpKind::kMultiply, *scaling, IntsKey("scale_idx")));
    }
    if (sparsity) return Scatter(*sparsity);
    return value_;
  }

 private:
  absl::StatusOr<ValueId> Extra(const Attributes& fields, IntsKey field) const {
    const int64_t index = fields.Int(field, -1);
    if (index < 2 || index >= std::ssize(dot_.operands) ||
        builder_.type(dot_.operands[index]).rank() != type_.rank()) {
      return Malformed(absl::StrCat("has a `", field, "` that names no further operand of the ",
                                    name_, "'s rank"));
    }
    return dot_.operands[index];
  }

  // Combines each element with what the operand in `field` has for its block.
  absl::Status Apply(OpKind kind, const Attributes& fields, IntsKey field) {
    ASSIGN_OR_RETURN(ValueId blocks, Extra(fields, field));
    blocks = builder_.Convert(blocks, type_.element);
    for (const int64_t dim : attributes_.Ints(name_ == "lhs" ? attr::kLhsContractingDimensions
                                                             : attr::kRhsContractingDimensions)) {
      if (dim < 0 || dim >= type_.rank()) return Malformed("contracts a dimension that it lacks");
      // Each list has an entry for every dimension of the side.
      const auto given = [&](IntsKey name, int64_t otherwise) {
        return dim < std::ssize(fields.Ints(name)) ? fields.Ints(name)[dim] : otherwise;
      };
      const int64_t size = type_.dims[dim];
      const int64_t count = builder_.type(blocks).dims[dim];
      if (size == 0 && count == 0) continue;
      // A block is runs of `step` elements that lie `stride` apart.
      const int64_t block = given(IntsKey("block_sizes"), size / std::max<int64_t>(count, 1));
      const int64_t step = std::max<int64_t>(given(IntsKey("steps"), block), 1);
      const Stretch by{
          .group = given(IntsKey("strides"), step) / step, .times = block / step, .run = step};
      ASSIGN_OR_RETURN(blocks, AddStretch(builder_, blocks, dim, by));
      const int64_t covered = builder_.type(blocks).dims[dim];
      if (covered < size) return Malformed("has too few blocks to cover an operand");
      blocks = builder_.Slice(blocks, dim, 0, size);
    }
    value_ = builder_.Binary(kind, value_, blocks);
    return absl::OkStatus();
  }

  // Each element goes to the slot that its index names in a group of zeros.
  absl::StatusOr<ValueId> Scatter(const Attributes& fields) {
    const int64_t dim = fields.Int(attr::kDimension, -1);
    if (fields.Int(IntsKey("num_non_zero")) != 1 || dim < 0 || dim >= type_.rank()) {
      return Malformed("must keep one element of each group along a dimension that it has");
    }
    const Stretch by{.group = fields.Int(IntsKey("stride"), 1),
                     .times = fields.Int(IntsKey("block_size"))};
    ASSIGN_OR_RETURN(ValueId indices, Extra(fields, IntsKey("idx")));
    indices = builder_.Convert(indices, builder_.index_type());
    ASSIGN_OR_RETURN(indices, AddStretch(builder_, indices, dim, by));
    ASSIGN_OR_RETURN(const ValueId values, AddStretch(builder_, value_, dim, by));
    const auto apply = [&](OpKind kind, ValueId x, int64_t number) {
      return builder_.Binary(kind, x, builder_.Index(number));
    };
    const ValueId positions = builder_.Iota(builder_.type(values).dims, dim);
    const ValueId slots =
        apply(OpKind::kRemainder, apply(OpKind::kDivide, positions, by.group), by.times);
    return builder_.Select(builder_.Compare("EQ", slots, indices), values,
                           builder_.Zero(type_.element));
  }

  const WrittenOp& dot_;
  Builder& builder_;
  const Attributes& attributes_;
  std::string_view name_;
  Type type_;
  ValueId value_;
};

}  // namespace

absl::StatusOr<ValueList> AddScaledDot(const WrittenOp& dot, Builder& b) {
  const Tables& tables = b.tables();
  Attributes attributes = tables[dot.attributes];
  if (!attributes.Has(kScaling) && !attributes.Has(kSparsity)) {
    return Malformed("has more than two operands, but neither block scaling nor sparsity");
  }
  if (!std::ranges::all_of(dot.operands, [&](ValueId x) { return b.type(x).IsStatic(); })) {
    return Unsupported("UNSUPPORTED_TYPE",
                       "a `stablehlo.dot_general` with scales or sparsity has a dynamic size",
                       "lower it with static sizes");
  }
  const Type result = tables[dot.result_types.leaves[0]];
  // Scaled values need more range than the narrow types have.
  const bool wide_enough = IsInexact(result.element) && BitWidth(result.element) >= 16;
  const ElementType element =
      wide_enough || !attributes.Has(kScaling) ? result.element : ElementType::kF32;
  ASSIGN_OR_RETURN(const ValueId lhs, Side(dot, b, 0, element).AddDense());
  ASSIGN_OR_RETURN(const ValueId rhs, Side(dot, b, 1, element).AddDense());
  attributes.Remove(kScaling).Remove(kSparsity);
  const ValueId product =
      b.Add(OpKind::kDotGeneral, {lhs, rhs}, result.WithElement(element), attributes);
  return ValueList{b.Convert(product, result.element)};
}

}  // namespace shardc
