// Other ways to write an op, which move less data once a dimension that it acts on is split:
//  - a slice, update, gather or scatter at constant indices becomes a shift;
//  - a concatenation of slices becomes one splice, so that a rotation is a single exchange;
//  - an FFT over several dimensions becomes one per dimension, between which the layout can turn;
//  - an inner product of flattened tensors becomes a contraction over all their dimensions.
#pragma once

#include <optional>

#include "absl/functional/function_ref.h"
#include "core/ops/builder.h"
#include "core/ops/table.h"

namespace shardc {

// The program being read, and the one being written.
struct RewriteSite {
  // Of a value of the old program: the first that is certain to equal it, and its sharding.
  absl::FunctionRef<ValueId(ValueId)> original;
  absl::FunctionRef<const Sharding&(ValueId)> sharding_of;
  Builder& b;
  // The new program's value for one of the old.
  absl::FunctionRef<ValueId(ValueId)> use;
  // Gives a new value its propagated sharding, and returns it.
  absl::FunctionRef<ValueId(ValueId, const Sharding&)> shard;
};

// The new result of an op with one result, or nothing if it is best left as it is.
std::optional<ValueId> Rewrite(const RewriteSite& site, const OpView& op);

// What rows name. The predicates say whether an op gives its operand unchanged.
RewriteFunction RewriteConcatenate, RewriteInnerProduct, RewriteDynamicSlice, RewriteUpdate,
    RewriteFft, RewriteGather, RewriteScatter;
OpPredicate KeepsType, TakesAll, KeepsOrder;

}  // namespace shardc
