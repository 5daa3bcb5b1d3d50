// Chooses where ops on slices run.
//
// x[4:60] of 64 rows over four devices would be cut into four new tiles of 14. In a *frame* of 64
// rows at offset 4, it keeps the tiles of x, and nothing moves. The rows around it are like
// padding: they may hold anything, and are masked before an op reduces over them.
#pragma once

#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "core/plan/restructure/chains.h"
#include "core/plan/restructure/dim_classes.h"

namespace shardc::restructure {

struct Frame {
  int64_t size = 0;
  int64_t offset = 0;

  friend auto operator<=>(const Frame&, const Frame&) = default;
};

// Only classes that are better off in a frame have one.
using Frames = absl::flat_hash_map<DimClasses::ClassId, Frame>;

// Ops that make a chain must tie nothing. It joins the classes that chains hand on unchanged.
Frames ChooseFrames(const Simplified& simplified, absl::Span<const OpId> ops, const Chains& chains,
                    DimClasses& classes);

}  // namespace shardc::restructure
