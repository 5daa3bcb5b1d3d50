#include "core/check/verify/compare.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/base/status_macros.h"
#include "core/check/verify/network.h"
#include "core/ir/literal.h"

namespace shardc {
namespace {

// Within a factor of 1.5 of the modulus, and much faster. It is NaN if either part is.
double Size(std::complex<double> value) { return std::abs(value.real()) + std::abs(value.imag()); }

std::string FormatElement(Scalar value, ElementType element) {
  if (!IsInexact(element)) return ScalarLiteral(value, element);
  const int digits = PartType(element) == ElementType::kF64 ? 15 : 9;
  if (PartType(element) == element) return absl::StrFormat("%.*g", digits, value.real());
  return absl::StrFormat("%.*g%+.*gi", digits, value.real(), digits, value.imag());
}

void CompareTile(const Tensor& whole, const Tensor& tile, const Placement& placement, int device,
                 double allowed, Pace& pace, Comparison& comparison) {
  const ElementType element = whole.type.element;
  if (tile.type != whole.type.WithDims(placement.tile)) {
    comparison.largest_distance = INFINITY;
    if (comparison.first.has_value()) return;
    comparison.first = {.device = device,
                        .index = placement.origin,
                        .expected = FormatType(whole.type.WithDims(placement.tile)),
                        .actual = FormatType(tile.type)};
    return;
  }
  const View view = View::Of(whole.dims(), placement.origin);
  const std::vector<int64_t> in_whole = Offsets(placement.data, view.strides, pace, view.base);
  const std::vector<int64_t> in_tile = Offsets(placement.data, View::Of(tile.dims()).strides, pace);
  comparison.elements += std::ssize(in_whole);
  for (const int64_t i : pace.Upto(std::ssize(in_whole))) {
    const double distance = Distance(whole[in_whole[i]], tile[in_tile[i]], element);
    comparison.largest_distance = std::max(comparison.largest_distance, distance);
    if (distance <= allowed || comparison.first.has_value()) continue;
    comparison.first = {.device = device,
                        .index = IndexAt(whole.dims(), in_whole[i]),
                        .expected = FormatElement(whole[in_whole[i]], element),
                        .actual = FormatElement(tile[in_tile[i]], element)};
  }
}

}  // namespace

// Narrow floats are computed as doubles too, so they need no more room than an f32.
double ToleranceOf(ElementType element) {
  if (!IsInexact(element)) return 0;
  return PartType(element) == ElementType::kF64 ? 1e-10 : 1e-6;
}

std::optional<double> LargestFinite(const Tensor& tensor, Pace& pace) {
  std::optional<double> largest;
  for (const int64_t i : pace.Upto(tensor.size())) {
    const Scalar value = tensor[i];
    const double size = Size(value.complex());
    if (largest.has_value() && !(size > *largest)) continue;
    if (std::isfinite(Size(Narrow(value, tensor.type.element).complex()))) largest = size;
  }
  return largest;
}

double ScaleOf(const Tensor& whole, const std::vector<Lanes>& arguments, Pace& pace) {
  if (!IsInexact(whole.type.element)) return 0;
  double scale = LargestFinite(whole, pace).value_or(0);
  for (const Lanes& lanes : arguments) {
    const Tensor& argument = *lanes[0];
    if (whole.rank() == 0 || argument.dims() != whole.dims() || !IsInexact(argument.type.element)) {
      continue;
    }
    double change = 0;
    for (int64_t i = 0; i < whole.size() && change < scale && pace.Go(); ++i) {
      change = std::fmax(change, Size(whole[i].complex() - argument[i].complex()));
    }
    scale = std::min(scale, change);
  }
  return scale;
}

double Distance(Scalar expected, Scalar actual, ElementType element) {
  constexpr double kLastBits = 0x1p-46;
  if (expected == actual) return 0;
  if (!IsInexact(element)) return INFINITY;
  const std::complex<double> a = expected.complex();
  const std::complex<double> b = actual.complex();
  if (a == b || (std::isnan(Size(a)) && std::isnan(Size(b)))) return 0;
  const double distance = Size(a - b) - kLastBits * Size(a);
  return std::isnan(distance) ? INFINITY : std::max(distance, 0.0);
}

absl::StatusOr<Comparison> CompareTiles(const Lanes& wholes, const Lanes& tiles,
                                        const Sharding& sharding, double allowed,
                                        const Devices& devices, const DeviceSet& active,
                                        Budget& budget) {
  ASSIGN_OR_RETURN(
      const Lanes reduced,
      Network(devices, active, budget).Reduce(tiles, sharding.unreduced(), sharding.combiner()));
  Comparison comparison;
  for (const int device : active) {
    if (wholes[device] == nullptr) continue;
    const Tensor& whole = *wholes[device];
    RETURN_IF_ERROR(budget.Turn());
    RETURN_IF_ERROR(budget.Spend(reduced[device]->size()));
    CompareTile(whole, *reduced[device], devices.Place(device, whole.dims(), sharding.dims()),
                device, allowed, budget.pace(), comparison);
  }
  RETURN_IF_ERROR(budget.pace().status());
  return comparison;
}

}  // namespace shardc
