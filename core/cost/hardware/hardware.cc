#include "core/cost/hardware/hardware.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "core/base/diagnostic.h"

namespace shardc::hardware {
namespace {

// Null if the rate follows from the element's width.
const ElementRate* OwnRate(const std::vector<ElementRate>& rates, ElementType element) {
  auto rate = std::ranges::find(rates, ElementName(element), &ElementRate::element_type);
  // A chip widens the narrower floating-point types that it has no rate for.
  if (rate == rates.end() && BitWidth(element) <= 8 && ClassOf(element) == ElementClass::kFloat) {
    rate = std::ranges::find(rates, kAnyFloat8, &ElementRate::element_type);
  }
  return rate == rates.end() ? nullptr : &*rate;
}

ElementType PartOf(ElementType complex) {
  return complex == ElementType::kC64 ? ElementType::kF32 : ElementType::kF64;
}

void LoseNothing(Link& link) { link = {link.bytes_per_second, link.latency_seconds}; }

}  // namespace

double Hardware::FlopsPerSecond(ElementType element) const {
  if (const ElementRate* rate = OwnRate(rates, element)) return rate->flops_per_second;
  if (ClassOf(element) == ElementClass::kComplex) return FlopsPerSecond(PartOf(element)) / 2;
  const int bits = BitWidth(element);
  return bits <= 8 ? flops_per_second_8bit : flops_per_second * 16 / bits;
}

double Hardware::ProductEfficiency(ElementType element) const {
  if (const ElementRate* rate = OwnRate(rates, element)) return rate->efficiency;
  if (ClassOf(element) == ElementClass::kComplex) return ProductEfficiency(PartOf(element));
  return BitWidth(element) <= 8 ? product_efficiency_8bit : product_efficiency;
}

Hardware AtPeakRates(Hardware hardware) {
  Hardware& h = hardware;
  h.peak_rates = true;
  h.product_efficiency = h.product_efficiency_8bit = h.attention_efficiency = 1;
  h.memory_efficiency = 1;
  h.ramp_seconds = h.kernel_seconds = h.dispatch_seconds = h.overlap_slowdown = 0;
  for (ElementRate& rate : h.rates) rate.efficiency = 1;
  for (Link* link : {&h.fast_link, &h.network, &h.host_link}) LoseNothing(*link);
  for (AxisLink& pin : h.axes) LoseNothing(pin.link);
  return hardware;
}

absl::Status BadHardware(std::string_view cause, std::string_view fix) {
  return InvalidInput("INVALID_HARDWARE", cause, fix);
}

}  // namespace shardc::hardware
