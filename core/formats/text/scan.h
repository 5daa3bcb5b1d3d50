// The chlo.scan that JAX prints for a cumulative sum on a GPU.
#pragma once

#include <optional>

#include "core/formats/text/expand.h"

namespace shardc {

// Adds a scan that accumulates one tensor by a sum, a product, a maximum or their like, as the
// reduce_window that JAX prints for other chips. Adds nothing, and gives nothing, for any other.
std::optional<ValueList> AddCumulative(const WrittenOp& scan, Builder& b);

}  // namespace shardc
