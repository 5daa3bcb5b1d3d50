// How the arguments and results of a compiled module lie on the devices.
#pragma once

#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/formats/hlo/device_lists.h"
#include "core/formats/hlo/module.h"
#include "core/formats/hlo/read.h"
#include "core/formats/overrides/annotate.h"

namespace shardc::hlo {

// The shardings that the module writes, on meshes of their own.
struct WrittenBoundary {
  std::vector<Mesh> meshes;
  // One for each array. Absent where the module does not say.
  std::vector<std::optional<Sharding>> arguments;
  std::vector<std::optional<Sharding>> results;
};

absl::StatusOr<WrittenBoundary> ReadBoundary(const Module& module, const Tables& tables,
                                             DeviceLists& lists, Context& context);

// Gives a module that has its per-device program and its meshes the rest of its DeviceProgram. It
// adds a mesh for any sharding that those cannot name. The overrides' shardings are the user's word
// on how the tensors lie.
absl::Status AddBoundary(const WrittenBoundary& written, const Overrides& overrides,
                         Context& context, CompiledModule& compiled);

}  // namespace shardc::hlo
