// What a search may choose at a program's boundary: which annotations it ignores, and which results
// must lie like arguments.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/base/context.h"
#include "core/formats/overrides/annotate.h"
#include "core/ir/program.h"

namespace shardc::autoshard {

// A result that is the next value of an argument. Both are positions.
struct Tie {
  int32_t argument = 0;
  int32_t result = 0;
};

// Selectors of equally many arguments and results.
struct TieRequest {
  std::string arguments;
  std::string results;
  Place place;
};

// A selector, as in SearchRequest.free.
struct FreeRequest {
  std::string select;
  Place place;
};

// As in replies and selectors.
std::vector<std::string_view> ArgumentNames(const Program& program);

// Finds the ties: those that are asked for, then those by pytree path, then those by donation. No
// argument or result is in two. It then takes the freed annotations out of the program, applies the
// overrides, and gives both ends of each tie the same annotation. In order of their results.
absl::StatusOr<std::vector<Tie>> OpenAndTie(Program& program, absl::Span<const FreeRequest> freed,
                                            Overrides overrides,
                                            absl::Span<const TieRequest> requested,
                                            Context& context);

// The glob with which a selector frees constraints, if it does.
std::optional<std::string_view> ConstraintsFreedBy(std::string_view select);

}  // namespace shardc::autoshard
