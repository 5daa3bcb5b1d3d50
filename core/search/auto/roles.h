// What each argument is to a model. It is a guess, so only words and small prices rest on it.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "core/ir/program.h"
#include "core/search/auto/ports.h"

namespace shardc::autoshard {

// As ArgumentRole in search.proto.
enum class Role : uint8_t { kInput, kWeight, kOptimizerState, kCache };

struct Roles {
  std::vector<Role> arguments;
  // The one argument that a value is a cast, a slice or the like of. Else -1.
  IdVector<ValueId, int32_t> origins;
  IdVector<ValueId, char> feeds_product;
};

// State is what is tied: a cache if it is updated in place, and else weights if a product depends
// on it. Of the rest, those that have the batch as their first dimension are inputs. The batch is
// that of the last argument of integers, or else of the last argument, as in f(params, batch).
Roles FindRoles(const Program& program, absl::Span<const Tie> ties);

}  // namespace shardc::autoshard
