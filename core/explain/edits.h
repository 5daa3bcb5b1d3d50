// Edits to annotations that might save traffic. Only compiling one tells whether it does.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "core/explain/causes.h"
#include "core/explain/editor.h"
#include "core/explain/findings.h"
#include "core/explain/plan_facts.h"
#include "core/explain/sites.h"

namespace shardc::explain {

// At most `count`, the most promising first. They act on the annotations behind dear causes.
std::vector<AnnotationEdit> ProposeEdits(const PlanFacts& facts, absl::Span<const Finding> findings,
                                         absl::Span<const Cause> causes, int64_t count);

// Likewise, new constraints at the values where the plan parts from propagation. They are for a
// compiler that does not search.
std::vector<AnnotationEdit> ProposeConstraints(const PlanFacts& facts, int64_t count);

// Selectors, as in core/formats/overrides, that together select the members of a site of arguments
// or results, and no others.
std::vector<std::string> SelectorsOf(const PlanFacts& facts, const Site& site);

}  // namespace shardc::explain
