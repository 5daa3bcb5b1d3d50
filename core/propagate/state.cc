#include "core/propagate/state.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace shardc::propagate {
namespace {

AxisList AxesOfFrame(const Annotation& frame) {
  AxisList axes = frame.replicated;
  for (const DimAnnotation& dim : frame.dims) Append(axes, dim.axes);
  return axes;
}

}  // namespace

Annotation Canonical(Annotation annotation, int rank) {
  annotation.dims.resize(rank);
  for (DimAnnotation& dim : annotation.dims) {
    dim.axes = Joined(dim.axes);
    if (dim.priority == 0) dim.priority.reset();
  }
  annotation.replicated = AsSet(annotation.replicated);
  annotation.unreduced = AsSet(annotation.unreduced);
  return annotation;
}

bool IsBlank(const Annotation& state) {
  return state.replicated.empty() && state.unreduced.empty() &&
         std::ranges::all_of(state.dims,
                             [](const DimAnnotation& dim) { return dim.open && dim.axes.empty(); });
}

Annotation FrameOf(const Annotation& whole, AxisSpan manual_axes) {
  Annotation frame{.mesh = whole.mesh, .replicated = Without(manual_axes, whole.unreduced)};
  for (const DimAnnotation& dim : whole.dims) {
    frame.dims.push_back({.axes = Within(dim.axes, manual_axes)});
    frame.replicated = Without(frame.replicated, dim.axes);
  }
  frame.unreduced = Within(whole.unreduced, manual_axes);
  return frame;
}

Annotation TileOf(Annotation whole, const Annotation& frame) {
  const AxisList manual_axes = AxesOfFrame(frame);
  for (DimAnnotation& dim : whole.dims) dim.axes = Without(dim.axes, manual_axes);
  whole.replicated = Without(whole.replicated, manual_axes);
  whole.unreduced = Without(whole.unreduced, frame.unreduced);
  return whole;
}

Annotation WholeOf(Annotation tile, const Annotation& frame) {
  for (size_t d = 0; d < tile.dims.size(); ++d) {
    tile.dims[d].axes = Joined(frame.dims[d].axes, tile.dims[d].axes);
  }
  tile.replicated = AsSet(Joined(tile.replicated, frame.replicated));
  tile.unreduced = AsSet(Joined(tile.unreduced, frame.unreduced));
  return tile;
}

Annotation WithPrioritiesHidden(Annotation state) {
  for (DimAnnotation& dim : state.dims) {
    if (!dim.priority.has_value()) continue;
    state.replicated = AsSet(Joined(state.replicated, dim.axes));
    dim = {};
  }
  return state;
}

Annotation WithPriorityShown(Annotation state, const Annotation& original, int64_t priority) {
  for (size_t d = 0; d < state.dims.size(); ++d) {
    const DimAnnotation& dim = original.dims[d];
    if (dim.priority != priority) continue;
    state.dims[d] = {.axes = dim.axes, .open = dim.open};
    state.replicated = Without(state.replicated, dim.axes);
  }
  return state;
}

}  // namespace shardc::propagate
