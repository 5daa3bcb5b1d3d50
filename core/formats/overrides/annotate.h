// A mesh, shardings and sizes that are given apart from the program.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/base/diagnostic.h"
#include "core/formats/overrides/kernels.h"
#include "core/ir/program.h"

namespace shardc {

// A selector is, in this order: the exact name of some arguments or results; a position from 0, or
// a list of positions and slices such as 0,3:20:8; or a glob over names, in which only * and ? are
// special. It must select something.

struct ShardingOverride {
  // Gives the annotation for a selected value, on `meshes[mesh]` unless it names another.
  using Reader = std::function<absl::StatusOr<Annotation>(MeshSpan meshes, int mesh, int rank)>;

  std::string select;
  Reader read;
  Place place;  // For errors.
};

// Reads `spec` with ParseSpec().
ShardingOverride::Reader SpecReader(std::string spec);

struct SizeBinding {
  std::string select;  // Of arguments.
  int64_t dim = 0;
  int64_t size = 0;
  Place place;
};

struct TripCountOverride {
  // Of loops, which have the positions of LoopsOf() and are named by their name scopes.
  std::string select;
  int64_t count = 0;
  Place place;
};

// Sharding constraints to ignore, by a glob over their name scopes.
struct FreedConstraints {
  std::string select;
  Place place;
};

struct Overrides {
  // Takes the place of the program's mesh of the same name, or else of its first mesh with axes,
  // or else is added. Axes correspond by name.
  std::optional<Mesh> mesh;
  Place mesh_place;
  // Each replaces the annotations of the values it selects, and earlier overrides of them.
  std::vector<ShardingOverride> arguments;
  std::vector<ShardingOverride> results;
  std::vector<SizeBinding> sizes;
  std::vector<TripCountOverride> trip_counts;
  std::vector<KernelOverride> kernels;
  std::vector<FreedConstraints> freed_constraints;
};

// Takes a valid program and leaves a valid one. After an error the program must not be used.
absl::Status ApplyOverrides(const Overrides& overrides, Program& program, Context& context);

}  // namespace shardc
