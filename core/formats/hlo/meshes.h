// The meshes on which a compiled module's shardings and groups are named.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/base/context.h"
#include "core/formats/hlo/module.h"
#include "core/ir/mesh.h"
#include "core/ir/program.h"
#include "core/ir/sharding.h"

namespace shardc::hlo {

// Those of `written`, and of the module's own attributes, that have the user's names for their axes
// and span `devices`. XLA calls the axes of its own meshes `axis_0`, `axis_1` and so on.
std::vector<Mesh> UsersMeshes(const Module& module, std::vector<Mesh> written, int64_t devices,
                              const Limits& limits);

// A mesh with axes `_axis_0`, `_axis_1`, ..., cut where `hints` are and then where the groups of
// the program's collectives need it, as far as one mesh can be.
Mesh DeriveMesh(const Program& program, MeshSpan hints);

// The same placement of data on the first of `to` that can name it. Both span the same devices.
std::optional<Sharding> Translate(const Sharding& sharding, MeshSpan from, MeshSpan to);

}  // namespace shardc::hlo
