// Tensors in memory, and strided walks over them.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/pace.h"
#include "core/ir/scalar.h"
#include "core/ir/type.h"

namespace shardc {

// A static type and its elements in row-major order. A token has one element, which means nothing.
//
// Floats of every width are held, and computed, as doubles. They are rounded to their own type
// only by ops that round on purpose or that jump, such as a conversion or a comparison. So the
// order of a sum changes its result by about 1e-16, even in bf16.
struct Tensor {
  Tensor() = default;
  // For a small one. Others come from Filled().
  explicit Tensor(Type of, Scalar fill = {})
      : type(std::move(of)), elements(type.ElementCount(), fill) {}

  int rank() const { return type.rank(); }
  const Dims& dims() const { return type.dims; }
  int64_t size() const { return std::ssize(elements); }
  Scalar& operator[](int64_t offset) { return elements[offset]; }
  const Scalar& operator[](int64_t offset) const { return elements[offset]; }
  // An integer element, brought within 2^56 of zero so that sizes can be added to it.
  int64_t Index(int64_t offset) const;

  Type type;
  std::vector<Scalar> elements;
};

// Element (i, j, ...) of a block lies at base + i * strides[0] + j * strides[1] + ...
struct View {
  // All of a tensor of this shape, from the index `origin` on.
  static View Of(DimSpan shape, DimSpan origin = {});

  int64_t base = 0;
  Dims strides;
};

// values[d] for each d of `dims`.
Dims Pick(DimSpan values, DimSpan dims);
// The index of the element at this row-major offset.
Dims IndexAt(DimSpan shape, int64_t offset);

absl::StatusOr<Tensor> Filled(Type type, Scalar fill, Pace& pace);
absl::StatusOr<Tensor> CopyOf(const Tensor& tensor, Pace& pace);

// The rest end early if `pace` does.

// The offset of each element of a block, in row-major order.
std::vector<int64_t> Offsets(DimSpan sizes, DimSpan strides, Pace& pace, int64_t base = 0);
// Those of the block that spans just these dimensions of `shape`.
std::vector<int64_t> OffsetsAlong(DimSpan shape, DimSpan dims, Pace& pace);

// Both have the same number of elements.
void CopyElements(const Tensor& from, Tensor& to, Pace& pace);
void CopyBlock(DimSpan sizes, const Tensor& from, const View& source, Tensor& to,
               const View& target, Pace& pace);

// Writes element i of `from`, along each dimension, at low + i * spacing of `to`, if that is in it.
void Spread(const Tensor& from, DimSpan low, DimSpan spacing, Tensor& to, Pace& pace);

}  // namespace shardc
