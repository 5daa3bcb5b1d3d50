#include "core/ops/local/positions.h"

#include <cstdint>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace shardc {

ValueId Clamped(Builder& b, ValueId indices, int64_t low, int64_t high) {
  const ElementType element = b.type(indices).element;
  const bool is_signed = ClassOf(element) == ElementClass::kSigned;
  const int bits = BitWidth(element) - (is_signed ? 1 : 0);
  if (bits >= 63 || high < (int64_t{1} << bits)) {
    indices = b.Binary(OpKind::kMinimum, indices, b.Integer(high, element));
  }
  if (is_signed) indices = b.Binary(OpKind::kMaximum, indices, b.Integer(low, element));
  return b.Convert(indices, b.index_type());
}

ValueId OfDevice(Builder& b, const SplitDim& split, absl::Span<const int64_t> values) {
  const ValueId table = b.Constant({.element = b.index_type(), .dims = {std::ssize(values)}},
                                   absl::StrCat("[", absl::StrJoin(values, ", "), "]"));
  return b.Reshape(b.DynamicSlice(table, 0, b.DeviceIndex(split.axes), 1), {});
}

ValueId OwnTile(Builder& b, const SplitDim& split, ValueId x) {
  const int64_t size = b.type(x).dims[split.dim];
  return Fetch(b, split, {{.row = {x, size, /*split=*/false}, .length = size}},
               Windows::ForTiles(split, size, 0));
}

const SplitDim* FindSplit(const LocalOp& local, int64_t dim) {
  const auto found =
      absl::c_find_if(local.windows, [&](const SplitDim& s) { return s.dim == dim; });
  return found == local.windows.end() ? nullptr : &*found;
}

}  // namespace shardc
