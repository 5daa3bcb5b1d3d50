#include "core/ops/eval/tensor.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/base/arithmetic.h"

namespace shardc {

int64_t Tensor::Index(int64_t offset) const {
  constexpr int64_t kFar = int64_t{1} << 56;
  const int64_t value = elements[offset].integer();
  return type.element == ElementType::kU64 && value < 0 ? kFar : std::clamp(value, -kFar, kFar);
}

View View::Of(DimSpan shape, DimSpan origin) {
  View view{.strides = Dims(shape.size())};
  if (absl::c_linear_search(shape, 0)) return view;
  int64_t stride = 1;
  for (size_t d = shape.size(); d-- > 0;) {
    view.strides[d] = stride;
    if (!origin.empty()) view.base += origin[d] * stride;
    stride *= shape[d];
  }
  return view;
}

Dims Pick(DimSpan values, DimSpan dims) {
  Dims picked;
  for (const int64_t d : dims) picked.push_back(values[d]);
  return picked;
}

Dims IndexAt(DimSpan shape, int64_t offset) {
  Dims index(shape.size());
  for (size_t d = shape.size(); d-- > 0;) {
    index[d] = offset % shape[d];
    offset /= shape[d];
  }
  return index;
}

std::vector<int64_t> Offsets(DimSpan sizes, DimSpan strides, int64_t base) {
  if (absl::c_linear_search(sizes, 0)) return {};
  std::vector<int64_t> offsets = {base};
  for (size_t d = sizes.size(); d-- > 0;) {
    const size_t inner = offsets.size();
    offsets.resize(inner * sizes[d]);
    for (size_t i = inner; i < offsets.size(); ++i) offsets[i] = offsets[i - inner] + strides[d];
  }
  return offsets;
}

std::vector<int64_t> OffsetsAlong(DimSpan shape, DimSpan dims) {
  return Offsets(Pick(shape, dims), Pick(View::Of(shape).strides, dims));
}

void CopyBlock(DimSpan sizes, const Tensor& from, const View& source, Tensor& to,
               const View& target) {
  if (absl::c_linear_search(sizes, 0)) return;
  if (sizes.empty()) {
    to[target.base] = from[source.base];
    return;
  }
  const DimSpan rows = sizes.first(sizes.size() - 1);
  const std::vector<int64_t> reads = Offsets(rows, source.strides, source.base);
  const std::vector<int64_t> writes = Offsets(rows, target.strides, target.base);
  const int64_t length = sizes.back();
  const int64_t read_step = source.strides.back();
  const int64_t write_step = target.strides.back();
  for (size_t row = 0; row < reads.size(); ++row) {
    const Scalar* read = &from[reads[row]];
    Scalar* write = &to[writes[row]];
    for (int64_t i = 0; i < length; ++i) write[i * write_step] = read[i * read_step];
  }
}

void Spread(const Tensor& from, DimSpan low, DimSpan spacing, Tensor& to) {
  Dims sizes;
  View source = View::Of(from.dims());
  View target = View::Of(to.dims());
  for (int d = 0; d < from.rank(); ++d) {
    const int64_t first = std::max<int64_t>(CeilDivide(-low[d], spacing[d]), 0);
    const int64_t end = std::min(CeilDivide(to.dims()[d] - low[d], spacing[d]), from.dims()[d]);
    if (end <= first) return;
    sizes.push_back(end - first);
    source.base += first * source.strides[d];
    target.base += (low[d] + first * spacing[d]) * target.strides[d];
    target.strides[d] *= std::min(spacing[d], to.dims()[d]);
  }
  CopyBlock(sizes, from, source, to, target);
}

}  // namespace shardc
