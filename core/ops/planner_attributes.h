// Attributes that rewrites give to ops, for their rules and local forms. No input may have them,
// and no per-device op does.
#pragma once

#include "core/ir/attributes.h"

namespace shardc {

// Of a gather or a scatter: see bands.h.
inline constexpr IntsKey kBands("shardc.bands");
// Of a select_and_scatter: the bits of a value that its padding holds. Such padding can be
// selected, and what is scattered there is dropped.
inline constexpr IntsKey kPaddingValue("shardc.padding_value");

}  // namespace shardc
