// Sharding constraints that may be wrong, and what they might say instead.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/base/context.h"
#include "core/explain/causes.h"
#include "core/explain/editor.h"
#include "core/explain/plan_facts.h"

namespace shardc::explain {

// Constraints that ask the same of tensors of one type, as those on a residual stream do. Each
// group is in order, and may have several families. Those on the most bytes come first.
std::vector<std::vector<TensorRef>> LikeConstraints(const PlanFacts& facts);

// A wrong constraint often costs nothing where it stands, because the ops around it adapt, and
// the traffic shows elsewhere. So this propagates again without each family and each group of
// constraints, and proposes what the rest of the program then gives their tensors.
//
// At most `count`. Constraints that dear causes name come first, and then those on the most bytes.
absl::StatusOr<std::vector<AnnotationEdit>> ProposeMends(const PlanFacts& facts,
                                                         absl::Span<const Cause> causes,
                                                         int64_t count, Context& context);

}  // namespace shardc::explain
