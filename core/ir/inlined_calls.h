// What a program keeps of the calls that were inlined into it, for the export to write them again.
#pragma once

#include <string_view>

#include "absl/functional/function_ref.h"
#include "core/ir/program.h"

namespace shardc {

// XLA's name for a dictionary of strings that an op or a call hands to the back end.
inline constexpr TextKey kFrontendAttributes("mhlo.frontend_attributes");

// Each op of a call that had frontend attributes has them under this name, merged with those of the
// calls around it.
inline constexpr TextKey kCallAttributes("shardc.call_attributes");
// Tells apart the calls that say how they are inlined, so that they stay separate calls.
inline constexpr IntsKey kCallNumber("shardc.call_number");

// Gives those three attributes of `original` to the ops of `to` that replace it, from `first` on.
void InheritFrontendAttributes(const OpView& original, Program& to, OpId first);

// Carries the composites over to a copy of the program. Leaves out each that has an operand or a
// result whose `copy_of` is invalid.
void KeepComposites(const Program& from, Program& to, absl::FunctionRef<ValueId(ValueId)> copy_of);

}  // namespace shardc
