// Ops that take sizes as operands, and the ops that they become once those sizes are known.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "core/ir/program.h"

namespace shardc {

// What the last operands of an op say, each a list of integers. A dynamic_pad is a pad whose last
// three operands are the attributes "edge_padding_low", "edge_padding_high" and "interior_padding".
struct SizeOperands {
  struct Use {
    IntsKey attribute;  // Empty if it is the shape of a result.
    int result = 0;
  };

  // The operand that gives this attribute or this result's shape, or -1.
  int Giving(std::string_view attribute, int result = 0) const;

  OpKind static_kind = OpKind::kUnknown;
  int first = 0;  // The number of other operands.
  absl::InlinedVector<Use, 3> uses;
};

// Also knows the custom calls with which JAX stands in for ops that StableHLO lacks. Nothing checks
// those until their static form is checked.
std::optional<SizeOperands> SizeOperandsOf(const OpView& op);

// It has the op's regions, and its operands before the sizes.
struct StaticForm {
  OpKind kind = OpKind::kUnknown;
  Attributes attributes;
  std::vector<Type> results = {};
};

// `values` has the elements of each size operand.
StaticForm MakeStatic(const OpView& op, const SizeOperands& sizes, absl::Span<const Dims> values);

}  // namespace shardc
