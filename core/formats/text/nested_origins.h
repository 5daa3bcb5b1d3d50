// Origins for the ops of inlined functions and of regions.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "core/formats/text/code_owner.h"
#include "core/ir/program.h"

namespace shardc {

// What stands around an op. Both are invalid in the entry function's own body.
struct Surroundings {
  OriginId parent;  // Of the call or the op that holds it.
  OriginId caller;  // Of the nearest call or manual region: see Origin::caller.

  // Those of the ops in the regions, or in the callee, of an op that stands here.
  Surroundings Inside(const OpView& op, OriginId origin) const {
    const bool calls = op.kind() == OpKind::kCall || op.kind() == OpKind::kManualComputation;
    return {origin, calls ? origin : caller};
  }
};

class NestedOrigins {
 public:
  explicit NestedOrigins(Tables& tables) : tables_(tables) {}

  // The origin of an op whose own loc(...) gives `own`. It has the parent's line if that says more,
  // as where `own` lies in a framework.
  OriginId Of(OriginId own, const Surroundings& around) {
    if (!around.parent.valid()) return own;
    return own.valid() ? Nested(own, around) : around.parent;
  }

 private:
  OriginId Nested(OriginId own, const Surroundings& around);
  CodeOwner Owner(OriginId id);

  Tables& tables_;
  CodeOwners files_;
  IdVector<OriginId, std::optional<CodeOwner>> owners_;
  absl::flat_hash_map<std::array<OriginId, 3>, int32_t> known_;
};

}  // namespace shardc
