// Writes a patchwork as slices, splices and selects.
#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/ops/patchwork.h"
#include "core/ops/splice.h"

namespace shardc {
namespace {

constexpr int64_t kNoDim = -1;

// A value of this shape that is right within the patch's box. Along `left_dim`, it is left as the
// source has it.
ValueId Place(Builder& b, const Patch& patch, DimSpan shape, int64_t left_dim = kNoDim) {
  ValueId x = patch.source;
  if (patch.adds_zero) x = b.Binary(OpKind::kAdd, x, b.Zero(b.type(x).element));
  if (patch.IsFill()) return b.Broadcast(x, shape);
  // What shrinks the value comes first, so that less is exchanged.
  Box kept = Box::Whole(b.type(x).dims);
  Dims spliced;
  for (int64_t d = 0; d < std::ssize(shape); ++d) {
    const bool in_place = kept.sizes[d] == shape[d] && patch.from[d] == patch.box.starts[d];
    if (d == left_dim || in_place) continue;
    if (patch.box.sizes[d] < shape[d]) {
      spliced.push_back(d);
    } else {
      kept.starts[d] = patch.from[d];
      kept.sizes[d] = shape[d];
    }
  }
  x = SliceBox(b, x, kept);
  for (const int64_t d : spliced)
    x = Splice(b, {{x, patch.from[d], patch.box.starts[d], patch.box.sizes[d]}}, d, shape[d]);
  return x;
}

// The one dimension along which the boxes differ, or kNoDim.
int64_t LinedUpAlong(const Patchwork& patches) {
  const Box& first = patches.front().box;
  int64_t found = kNoDim;
  for (int64_t d = 0; d < std::ssize(first.starts); ++d) {
    const bool differ = absl::c_any_of(patches, [&](const Patch& patch) {
      return patch.box.starts[d] != first.starts[d] || patch.box.sizes[d] != first.sizes[d];
    });
    if (differ && found != kNoDim) return kNoDim;
    if (differ) found = d;
  }
  return found;
}

// In one splice, ranges of one source share their permutes.
ValueId EmitLinedUp(Builder& b, const Patchwork& patches, DimSpan shape, int64_t dim) {
  std::vector<SplicePart> parts;
  for (const Patch& patch : patches) {
    if (!patch.IsFill())
      parts.push_back({Place(b, patch, shape, dim), patch.from[dim], patch.box.starts[dim],
                       patch.box.sizes[dim]});
  }
  absl::c_sort(parts, [](const SplicePart& x, const SplicePart& y) { return x.at < y.at; });
  ValueId result = Splice(b, parts, dim, shape[dim]);
  for (const Patch& patch : patches) {
    if (patch.IsFill())
      result = b.Select(BoxMask(b, shape, patch.box), Place(b, patch, shape), result);
  }
  return result;
}

// The value that serves the most patches lies at the bottom, and needs no mask.
ValueId EmitLayered(Builder& b, const Patchwork& patches, DimSpan shape) {
  Values layers;
  for (const Patch& patch : patches) layers.push_back(Place(b, patch, shape));
  const ValueId bottom = *absl::c_max_element(layers, [&](ValueId x, ValueId y) {
    return absl::c_count(layers, x) < absl::c_count(layers, y);
  });
  ValueId result = bottom;
  for (size_t i = 0; i < patches.size(); ++i) {
    if (layers[i] != bottom)
      result = b.Select(BoxMask(b, shape, patches[i].box), layers[i], result);
  }
  return result;
}

}  // namespace

ValueId EmitPatchwork(Builder& b, const Patchwork& patches, const Type& type) {
  if (patches.empty()) return b.Broadcast(b.Zero(type.element), type.dims);
  const int64_t dim = LinedUpAlong(patches);
  const auto moves = [&](const Patch& patch) {
    return !patch.IsFill() && (b.type(patch.source).dims[dim] != type.dims[dim] ||
                               patch.from[dim] != patch.box.starts[dim]);
  };
  return dim != kNoDim && absl::c_any_of(patches, moves) ? EmitLinedUp(b, patches, type.dims, dim)
                                                         : EmitLayered(b, patches, type.dims);
}

}  // namespace shardc
