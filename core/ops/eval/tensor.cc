#include "core/ops/eval/tensor.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/base/arithmetic.h"
#include "core/base/status_macros.h"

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

absl::StatusOr<Tensor> Filled(Type type, Scalar fill, Pace& pace) {
  Tensor tensor;
  tensor.elements = pace.Filled(type.ElementCount(), fill);
  RETURN_IF_ERROR(pace.status());
  tensor.type = std::move(type);
  return tensor;
}

absl::StatusOr<Tensor> CopyOf(const Tensor& tensor, Pace& pace) {
  ASSIGN_OR_RETURN(Tensor copy, Filled(tensor.type, {}, pace));
  CopyElements(tensor, copy, pace);
  RETURN_IF_ERROR(pace.status());
  return copy;
}

std::vector<int64_t> Offsets(DimSpan sizes, DimSpan strides, Pace& pace, int64_t base) {
  if (absl::c_linear_search(sizes, 0)) return {};
  std::vector<int64_t> offsets;
  offsets.reserve(absl::c_accumulate(sizes, int64_t{1}, SaturatingMultiply));
  offsets.push_back(base);
  for (size_t d = sizes.size(); d-- > 0;) {
    for (const int64_t i : pace.Upto(std::ssize(offsets) * (sizes[d] - 1))) {
      offsets.push_back(offsets[i] + strides[d]);
    }
  }
  return offsets;
}

std::vector<int64_t> OffsetsAlong(DimSpan shape, DimSpan dims, Pace& pace) {
  return Offsets(Pick(shape, dims), Pick(View::Of(shape).strides, dims), pace);
}

void CopyElements(const Tensor& from, Tensor& to, Pace& pace) {
  for (const int64_t i : pace.Upto(from.size())) to[i] = from[i];
}

void CopyBlock(DimSpan sizes, const Tensor& from, const View& source, Tensor& to,
               const View& target, Pace& pace) {
  if (absl::c_linear_search(sizes, 0)) return;
  if (sizes.empty()) {
    to[target.base] = from[source.base];
    return;
  }
  const DimSpan rows = sizes.first(sizes.size() - 1);
  const std::vector<int64_t> reads = Offsets(rows, source.strides, pace, source.base);
  const std::vector<int64_t> writes = Offsets(rows, target.strides, pace, target.base);
  const int64_t length = sizes.back();
  const int64_t read_step = source.strides.back();
  const int64_t write_step = target.strides.back();
  for (const int64_t row : pace.Upto(std::ssize(reads))) {
    const Scalar* read = &from[reads[row]];
    Scalar* write = &to[writes[row]];
    for (const int64_t i : pace.Upto(length)) write[i * write_step] = read[i * read_step];
  }
}

void Spread(const Tensor& from, DimSpan low, DimSpan spacing, Tensor& to, Pace& pace) {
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
  CopyBlock(sizes, from, source, to, target, pace);
}

}  // namespace shardc
