// What a chip and its links can do. Hardware in hardware.proto describes each field.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "core/ir/type.h"

namespace shardc::hardware {

struct Link {
  double achieved() const { return bytes_per_second * efficiency; }

  double bytes_per_second = 0;  // 0 if there is no such link.
  double latency_seconds = 0;
  double efficiency = 1;
  double ramp_seconds = 0;
  double reduction_efficiency = 0;
  double relay_seconds = 0;
};

struct Torus {
  int dimensions = 0;  // 0 if a switch joins the chips of a domain.
  Dims shape;          // Empty if it follows from the number of devices.
  int64_t wrap_multiple = 0;
  bool wrap_together = false;
};

enum class LinkKind : uint8_t { kFast, kNetwork, kDedicated };

struct AxisLink {
  std::string axis;
  LinkKind kind = LinkKind::kFast;
  Link link;  // Only of kDedicated.
};

// As a name in ElementRate, it stands for all 8-bit floating-point types.
inline constexpr std::string_view kAnyFloat8 = "f8";

struct ElementRate {
  std::string element_type;  // As ElementName() gives it, or kAnyFloat8.
  double flops_per_second = 0;
  double efficiency = 1;
};

// Rates and sizes are positive and finite, except that `network` and `host_link` may be absent.
struct Hardware {
  // The peak rate of dense products of such elements, and the share of it that large ones achieve.
  double FlopsPerSecond(ElementType element) const;
  double ProductEfficiency(ElementType element) const;
  // What a plan must fit in.
  int64_t UsableMemoryBytes() const { return memory_bytes - reserved_memory_bytes; }

  std::string name;
  double flops_per_second = 0;
  double flops_per_second_8bit = 0;
  int64_t memory_bytes = 0;
  double memory_bytes_per_second = 0;
  Link fast_link;
  Link network;
  int64_t domain_size = 0;
  Torus torus;
  double launch_seconds = 0;
  std::vector<AxisLink> axes;
  Link host_link;
  std::vector<ElementRate> rates;
  bool eager = false;
  bool peak_rates = false;  // Only says that AtPeakRates() made it.
  bool full_mesh = false;
  int64_t reserved_memory_bytes = 0;
  double product_efficiency = 1;
  double product_efficiency_8bit = 1;
  double attention_efficiency = 1;
  double eager_attention_efficiency = 1;  // What the last is by default with `eager`.
  double memory_efficiency = 1;
  double ramp_seconds = 0;
  double kernel_seconds = 0;
  double dispatch_seconds = 0;
  double overlap_slowdown = 0;
  double unfused_share = 1;
};

// The same chip with nothing lost but the latencies of its links.
Hardware AtPeakRates(Hardware hardware);

// The built-in profiles. docs/hardware.md gives the source of each figure.
std::vector<Hardware> Profiles();

// An INVALID_HARDWARE error.
absl::Status BadHardware(std::string_view cause, std::string_view fix);

}  // namespace shardc::hardware
