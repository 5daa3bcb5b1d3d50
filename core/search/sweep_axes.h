// What a saved program cannot tell a sweep about the axes of its mesh.
//
// A library may leave an axis of size 1 out of the specs that it writes, as MaxText does. Enlarging
// that axis in the text then splits nothing, where lowering again would have split the weights.
#pragma once

#include <string>
#include <vector>

#include "core/ir/program.h"

namespace shardc::sweep {

// The axes of size 1 that may have been left out, in mesh order. There are none if a sharding of
// the program `as_written` names any axis of size 1, since its writer then keeps them. Nor does an
// axis count that the same program names once it is `overridden`.
std::vector<std::string> AxesPerhapsDropped(const Program& as_written, const Program& overridden);

}  // namespace shardc::sweep
