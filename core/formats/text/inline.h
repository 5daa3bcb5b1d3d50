// Replaces calls by the bodies of their functions.
#pragma once

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/base/context.h"
#include "core/ir/program.h"

namespace shardc {

// An OpKind::kCall has the index of its function in this attribute.
inline constexpr IntsKey kCallee("callee");
// Any other op may list indices of functions in this one. They become its regions.
inline constexpr IntsKey kCalledComputations("called_computations");

struct Function {
  std::string_view name;
  RegionId body;  // A region with no parent. Invalid if the function is not defined.
  // Empty, or one for each result, which may be invalid. Those of arguments are on their values.
  std::vector<AnnotationId> result_annotations;
};

// Gives a program that holds only the tree of regions under `program.interface().main`, with no
// calls. Annotations on a callee's arguments and results, and on a call's results, become sharding
// constraints, and CallMarks records what the export needs of calls. Refuses recursion, undefined
// functions, calls whose types differ from the callee's, and, before it copies anything, a result
// that would be past the limits.
absl::StatusOr<Program> Inline(Program program, absl::Span<const Function> functions,
                               Context& context);

}  // namespace shardc
