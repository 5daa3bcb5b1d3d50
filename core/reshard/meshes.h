// Shardings on different meshes over the same devices.
#pragma once

#include <optional>

#include "core/sharding/mesh.h"
#include "core/sharding/sharding.h"

namespace shardc::reshard {

// The same placement in the axes of `mesh`, if that has the same order of devices and can name it.
// From {x=2, y=4} to {a=4, b=2}, `y` becomes `a:(2)2, b`. The sharding is not replicated.
std::optional<Sharding> Translate(MeshSpan meshes, const Sharding& sharding, int mesh);

// Whether every device has the same part of the tensor under both. Neither is replicated.
bool SamePlacement(MeshSpan meshes, const Sharding& a, const Sharding& b);

// A sharding on the mesh of `like`, and close to it, with the tile shape of `shape`.
Sharding WithTileShape(MeshSpan meshes, const Sharding& like, const Sharding& shape);

}  // namespace shardc::reshard
