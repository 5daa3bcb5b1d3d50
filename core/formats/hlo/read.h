// From the HLO text that XLA compiled to the program that each device runs.
#pragma once

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/formats/overrides/annotate.h"
#include "core/ir/compiled.h"
#include "core/ir/device_program.h"
#include "core/ir/mesh.h"

namespace shardc::hlo {

struct CompiledModule {
  // Its program is as core/ir/compiled.h describes. It has no steps and no reasons, and its source
  // has only the boundary.
  DeviceProgram device;
  Compilation compilation;
  // Whether it is known how each lies. One for which it is not stands as a whole tensor.
  std::vector<bool> known_arguments;
  std::vector<bool> known_results;
  // False for a dump from the midst of XLA's passes, whose order and fusions are not final.
  bool scheduled = true;
};

// Reads text as DecodeText() takes it. The result may point into `bytes`. `meshes` are the user's,
// if they are known. Of `overrides`, it takes the shardings, the trip counts and the kernels, and
// the place of the mesh.
absl::StatusOr<CompiledModule> ReadCompiled(std::string_view bytes, std::vector<Mesh> meshes,
                                            const Overrides& overrides, Context& context);

}  // namespace shardc::hlo
