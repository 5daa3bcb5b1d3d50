// Rewrites of an op together with the slices that take a part of its results.
//
//  - A sort along a split dimension, of which only one end is used, becomes a sort of each tile and
//    then a sort of the candidates that those give.
//  - A pad, a select_and_scatter and the slice that undoes the pad become one op. That is how JAX
//    writes the gradient of a max pool.
#pragma once

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "core/ops/rewrites.h"

namespace shardc {

// The live ops that use a value of the old program. An invalid id stands for a region's result.
using UsersOf = absl::FunctionRef<absl::Span<const OpId>(ValueId)>;

struct Replacement {
  ValueId old;  // The result of a later op.
  ValueId made;
};

// Once these are made, nothing needs `op`. Empty if it is best left as it is.
std::vector<Replacement> RewriteSlicedResults(const RewriteSite& site, const OpView& op,
                                              UsersOf users_of);

// The only ops for which it does anything.
constexpr bool HasSlicedRewrite(OpKind kind) {
  return kind == OpKind::kSort || kind == OpKind::kSelectAndScatter;
}

}  // namespace shardc
