// What rewrites ask of the ops that they copy or look through.
#pragma once

#include <optional>

#include "core/ir/program.h"

namespace shardc {

// Whether a rewrite may copy the op's regions as they are. A dead op in them could use a value
// that the new program lacks.
bool RegionsCanBeCopied(const OpView& op);

// The op of this kind that defines `value`, unless the user gave that a sharding.
std::optional<OpView> UnannotatedOp(const Program& program, ValueId value, OpKind kind);

}  // namespace shardc
