// Reads MLIR's mesh and shard dialects, and the tosa, linalg, tensor, arith and math ops that are
// used with them.
#pragma once

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/ir/program.h"

namespace shardc {

// Whether the text has ops of those dialects, and no StableHLO before the first that only they use.
bool IsShardDialect(std::string_view text, Context& context);

// `tables` must have adopted or borrowed `text`. `entry` is as ChooseEntry() takes it, and a
// function that another calls does not count as public.
//
// A program with explicit collectives is already what one device runs. It becomes a manual region
// over all axes, and each argument and result has the devices' tiles stacked along dimension 0.
absl::StatusOr<Program> ReadShardDialect(std::string_view text, std::string_view entry,
                                         std::shared_ptr<Tables> tables, Context& context);

}  // namespace shardc
