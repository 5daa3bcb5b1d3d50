// The shardings of a program's arguments as few rules, and as code for JAX.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "core/ir/program.h"
#include "core/search/auto/roles.h"

namespace shardc::autoshard {

// Arguments of one type and one sharding.
struct Family {
  // Their path, with * for a number in which they differ. If they have none, their positions.
  std::string name;
  std::vector<int> arguments;
};

// In the order of their first arguments. `shardings` and `roles` are by argument.
std::vector<Family> FindFamilies(const Program& program, absl::Span<const ShardingId> shardings,
                                 absl::Span<const Role> roles);

// Python that defines `mesh` and `shardings`. `other_results` are those that are not tied.
std::string JaxCode(const Program& program, int mesh, absl::Span<const ShardingId> shardings,
                    absl::Span<const Family> families, absl::Span<const Role> roles,
                    absl::Span<const std::pair<int, ShardingId>> other_results);

}  // namespace shardc::autoshard
