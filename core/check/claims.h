// Whether the layouts that a step claims can be right. Each failure is an error whose message is
// the reason. Every sharding given here is valid for its type.
#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/ir/program.h"
#include "core/ops/rule.h"

namespace shardc {

inline absl::Status Require(bool holds, std::string_view otherwise) {
  return holds ? absl::OkStatus() : absl::InternalError(otherwise);
}

// Padding tiles of `from` to `operand`, running `collective` and cropping gives tiles of `to`.
absl::Status CheckReshard(MeshSpan meshes, const Type& global, const Sharding& from,
                          const Type& operand, const Collective& collective, const Sharding& to);

// The ops of `local` that lead from `x`, a tile of `from`, to `result` move blocks by permutes,
// and give a tile of `to`.
absl::Status CheckBlockExchange(const Program& local, const Type& global, const Sharding& from,
                                ValueId x, const Sharding& to, ValueId result, AxisSpan manual);

// What the layouts of an op ask of its local ops.
struct LocalNeeds {
  bool own_form = false;  // A windowed factor is split.
  bool masks = false;     // A reduced factor has padding.
};

// An op with this rule gives tiles of `results` when it runs on tiles of `operands`.
absl::StatusOr<LocalNeeds> CheckCompute(const FactorRule& rule,
                                        absl::Span<const Sharding* const> operands,
                                        absl::Span<const Sharding* const> results);

}  // namespace shardc
