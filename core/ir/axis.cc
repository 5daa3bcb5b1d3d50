#include "core/ir/axis.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>

#include "core/ir/sharding.h"

namespace shardc {
namespace {

bool SameAxis(AxisRef a, AxisRef b) { return a.mesh == b.mesh && a.axis == b.axis; }

// The part of `axis` between two cuts, or a part of size 1 if there is no such sub-axis.
AxisRef Between(AxisRef axis, int32_t from, int32_t to) {
  const bool exists = from % axis.pre_size == 0 && to % from == 0 && axis.end() % to == 0;
  return {axis.mesh, axis.axis, from, exists ? to / from : 1};
}

// The largest parts of `axis` before and after `other` that can be used together with it.
AxisRef Before(AxisRef axis, AxisRef other) {
  return Between(axis, axis.pre_size, std::gcd(axis.end(), other.pre_size));
}
AxisRef After(AxisRef axis, AxisRef other) {
  const int64_t from = std::lcm<int64_t>(axis.pre_size, other.end());
  return Between(axis, static_cast<int32_t>(std::min<int64_t>(from, axis.end())), axis.end());
}

// Without(), in general.
AxisList CutOut(AxisSpan axes, AxisSpan removed) {
  AxisList rest(axes.begin(), axes.end());
  for (const AxisRef other : removed) {
    AxisList next;
    for (const AxisRef axis : rest) {
      if (!Conflict(axis, other)) {
        Append(next, axis);
      } else if (axis.mesh == other.mesh) {
        Append(next, Before(axis, other));
        Append(next, After(axis, other));
      }
    }
    rest = std::move(next);
  }
  return rest;
}

}  // namespace

bool Conflict(AxisRef a, AxisRef b) {
  if (a.mesh != b.mesh) return true;
  if (a.axis != b.axis) return false;
  return a == b || (b.pre_size % a.end() != 0 && a.pre_size % b.end() != 0);
}

bool Conflict(AxisSpan a, AxisSpan b) {
  for (const AxisRef x : a) {
    for (const AxisRef y : b) {
      if (Conflict(x, y)) return true;
    }
  }
  return false;
}

bool Contains(AxisRef outer, AxisRef inner) {
  return SameAxis(outer, inner) && inner.pre_size % outer.pre_size == 0 &&
         outer.end() % inner.end() == 0;
}

void Append(AxisList& list, AxisRef axis) {
  if (axis.size == 1) return;
  if (!list.empty() && SameAxis(list.back(), axis) && list.back().end() == axis.pre_size) {
    list.back().size *= axis.size;
  } else {
    list.push_back(axis);
  }
}

void Append(AxisList& list, AxisSpan axes) {
  for (const AxisRef axis : axes) Append(list, axis);
}

AxisList Joined(AxisSpan major, AxisSpan minor) {
  AxisList list;
  Append(list, major);
  Append(list, minor);
  return list;
}

AxisList AsSet(AxisSpan axes) {
  AxisList sorted(axes.begin(), axes.end());
  std::ranges::sort(sorted);
  return Joined(sorted);
}

AxisList CommonPrefix(AxisSpan a, AxisSpan b) {
  AxisList prefix;
  for (size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    if (!SameAxis(a[i], b[i]) || a[i].pre_size != b[i].pre_size) break;
    Append(prefix, a[i].Major(std::gcd(a[i].size, b[i].size)));
    if (a[i].size != b[i].size) break;
  }
  return prefix;
}

bool IsPrefix(AxisSpan prefix, AxisSpan axes) {
  return GroupSize(CommonPrefix(prefix, axes)) == GroupSize(prefix);
}

AxisList DividingPrefix(AxisSpan axes, int64_t size) {
  // A dynamic size is taken to divide.
  if (size == kDynamic) return {axes.begin(), axes.end()};
  AxisList prefix;
  for (const AxisRef axis : axes) {
    const auto part = static_cast<int32_t>(std::gcd<int64_t>(size, axis.size));
    Append(prefix, axis.Major(part));
    if (part != axis.size) break;
    size /= part;
  }
  return prefix;
}

AxisList FreePrefix(AxisSpan axes, AxisSpan taken) {
  AxisList prefix;
  for (const AxisRef axis : axes) {
    AxisRef part = axis;
    for (const AxisRef other : taken) {
      if (other.mesh != part.mesh) return prefix;
      if (part.size > 1 && Conflict(part, other)) part = Before(part, other);
    }
    Append(prefix, part);
    if (part != axis) break;
  }
  return prefix;
}

AxisList Without(AxisSpan axes, AxisSpan removed) {
  if (removed.empty()) return AxisList(axes.begin(), axes.end());
  // Nearly always each axis stays or goes whole, which takes one pass.
  AxisList rest;
  for (const AxisRef axis : axes) {
    if (std::ranges::find(removed, axis) != removed.end()) continue;
    if (Conflict(AxisSpan(&axis, 1), removed)) return CutOut(axes, removed);
    Append(rest, axis);
  }
  return rest;
}

AxisList Within(AxisSpan axes, AxisSpan kept) {
  const AxisList sorted = AsSet(kept);
  AxisList parts;
  for (const AxisRef axis : axes) {
    for (const AxisRef other : sorted) {
      const int32_t from = std::max(axis.pre_size, other.pre_size);
      const int32_t to = std::min(axis.end(), other.end());
      if (!SameAxis(axis, other) || from >= to) continue;
      const AxisRef part = Between(axis, from, to);
      if (Contains(other, part)) Append(parts, part);
    }
  }
  return parts;
}

}  // namespace shardc
