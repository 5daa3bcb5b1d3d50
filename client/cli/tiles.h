// Draws for a terminal which devices hold which tile of a tensor.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "shardc/v1/service.pb.h"

namespace shardc::client {

// `selector` is the position of an argument, a name or a glob; after "result:" it selects among
// the results alone. Like tensors are drawn once, and a large grid lacks its middle, so the time
// and the text do not grow with the mesh. The plan must have PART_BOUNDARY. Each
// drawing follows an empty line:
//
//   argument 0: %arg0, 8x16xf32, P('X', None)
//     2 tiles of 4x16xf32, with 2 copies along Y
//     rows: dimension 0 over X; boxes: devices
//          ┌──────┐
//     0:4  │ 0, 1 │
//          ├──────┤
//     4:8  │ 2, 3 │
//          └──────┘
absl::StatusOr<std::string> FormatTiles(const v1::CompileResponse& plan, std::string_view selector);

}  // namespace shardc::client
