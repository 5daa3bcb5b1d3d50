#include "core/api/hardware_messages.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/arithmetic.h"
#include "core/base/status_macros.h"

namespace shardc::api {
namespace {

using hardware::BadHardware;
using hardware::ElementRate;
using hardware::Hardware;

// What a figure may be. The bounds keep every time finite.
struct Bounds {
  double least;
  double most;
};
constexpr Bounds kRate = {1, 1e24};
constexpr Bounds kDelay = {0, 3600};
constexpr Bounds kSize = {1, 1e18};
constexpr Bounds kReserve = {0, 1e18};
constexpr Bounds kEfficiency = {1e-6, 1};
constexpr Bounds kShare = {0, 1};
constexpr int kMostTorusDimensions = 6;
constexpr int64_t kLargestTorus = int64_t{1} << 30;

// Lays a message's figures over those of a profile, and keeps the first error.
class HardwareReader {
 public:
  absl::StatusOr<Hardware> Read(const v1::Hardware& m) {
    ASSIGN_OR_RETURN(Hardware h, InField("name", Named(m.name())));
    Take("flops_per_second", m.has_flops_per_second(), m.flops_per_second(), kRate,
         h.flops_per_second);
    if (m.name().empty()) h.flops_per_second_8bit = h.flops_per_second;
    Take("flops_per_second_8bit", m.has_flops_per_second_8bit(), m.flops_per_second_8bit(), kRate,
         h.flops_per_second_8bit);
    Take("memory_bytes", m.has_memory_bytes(), m.memory_bytes(), kSize, h.memory_bytes);
    Take("memory_bytes_per_second", m.has_memory_bytes_per_second(), m.memory_bytes_per_second(),
         kRate, h.memory_bytes_per_second);
    TakeLink("fast_link", m.fast_link(), h.fast_link);
    if (m.has_network()) TakeLink("network", m.network(), h.network);
    if (m.has_host_link()) TakeLink("host_link", m.host_link(), h.host_link);
    TakeAchieved(m, h);
    TakeRates(m, h);
    TakeReserve(m, h);
    Take("domain_size", m.has_domain_size(), m.domain_size(), kSize, h.domain_size);
    if (m.has_torus()) TakeTorus(m.torus(), h);
    Take("launch_seconds", m.has_launch_seconds(), m.launch_seconds(), kDelay, h.launch_seconds);
    for (int i = 0; i < m.axes_size() && error_.ok(); ++i)
      TakePin(Indexed("axes", i), m.axes(i), h);
    if (m.has_full_mesh()) h.full_mesh = m.full_mesh();
    h.eager = m.eager();
    RETURN_IF_ERROR(error_);
    return m.peak_rates() ? hardware::AtPeakRates(h) : h;
  }

 private:
  static absl::StatusOr<Hardware> Named(std::string_view name) {
    if (name.empty()) return Hardware{.name = "custom", .domain_size = kSaturated};
    std::vector<std::string> names;
    for (const Hardware& profile : hardware::Profiles()) {
      if (profile.name == name) return profile;
      names.push_back(profile.name);
    }
    return BadHardware(absl::StrCat("there is no hardware profile `", name, "`"),
                       absl::StrCat("use one of ", absl::StrJoin(names, ", "),
                                    ", or give your own figures and no name"));
  }

  void Fail(std::string_view field, std::string_view cause, std::string_view fix) {
    error_.Update(InField(field, BadHardware(cause, fix)));
  }

  // A figure that must be positive is missing if it is 0 and the message does not give it.
  template <typename T>
  void Take(std::string_view field, bool given, T value, Bounds bounds, T& out) {
    if (given) out = value;
    const auto figure = static_cast<double>(out);
    if (figure >= bounds.least && figure <= bounds.most) return;
    if (given) {
      Fail(field, absl::StrCat(field, " is ", value),
           absl::StrCat("give a number from ", bounds.least, " to ", bounds.most));
    } else if (out == 0) {
      Fail(field, absl::StrCat("the hardware has no ", field), "give it, or name a profile");
    }
  }

  void TakeLink(const std::string& field, const v1::Link& m, hardware::Link& link) {
    // A rate or a latency that is given is all there is to it.
    if (m.has_bytes_per_second()) {
      link = {.latency_seconds = link.latency_seconds, .relay_seconds = link.relay_seconds};
    }
    if (m.has_latency_seconds()) link.relay_seconds = 0;
    Take(field + ".bytes_per_second", m.has_bytes_per_second(), m.bytes_per_second(), kRate,
         link.bytes_per_second);
    Take(field + ".latency_seconds", m.has_latency_seconds(), m.latency_seconds(), kDelay,
         link.latency_seconds);
    Take(field + ".efficiency", m.has_efficiency(), m.efficiency(), kEfficiency, link.efficiency);
    Take(field + ".ramp_seconds", m.has_ramp_seconds(), m.ramp_seconds(), kDelay,
         link.ramp_seconds);
    Take(field + ".reduction_efficiency", m.has_reduction_efficiency(), m.reduction_efficiency(),
         kShare, link.reduction_efficiency);
    Take(field + ".relay_seconds", m.has_relay_seconds(), m.relay_seconds(), kDelay,
         link.relay_seconds);
  }

  // A rate that the message gives is achieved, unless it also says what is lost.
  void TakeAchieved(const v1::Hardware& m, Hardware& h) {
    if (m.eager()) h.attention_efficiency = h.eager_attention_efficiency;
    if (m.has_flops_per_second()) h.product_efficiency = h.attention_efficiency = 1;
    if (m.has_flops_per_second_8bit()) h.product_efficiency_8bit = 1;
    if (m.has_memory_bytes_per_second()) h.memory_efficiency = 1;
    if (m.has_flops_per_second() || m.has_memory_bytes_per_second()) h.ramp_seconds = 0;
    Take("product_efficiency", m.has_product_efficiency(), m.product_efficiency(), kEfficiency,
         h.product_efficiency);
    if (m.has_product_efficiency()) {
      h.product_efficiency_8bit = h.product_efficiency;
      for (ElementRate& rate : h.rates) rate.efficiency = h.product_efficiency;
    }
    Take("attention_efficiency", m.has_attention_efficiency(), m.attention_efficiency(),
         kEfficiency, h.attention_efficiency);
    Take("memory_efficiency", m.has_memory_efficiency(), m.memory_efficiency(), kEfficiency,
         h.memory_efficiency);
    Take("ramp_seconds", m.has_ramp_seconds(), m.ramp_seconds(), kDelay, h.ramp_seconds);
    Take("kernel_seconds", m.has_kernel_seconds(), m.kernel_seconds(), kDelay, h.kernel_seconds);
    Take("dispatch_seconds", m.has_dispatch_seconds(), m.dispatch_seconds(), kDelay,
         h.dispatch_seconds);
    Take("overlap_slowdown", m.has_overlap_slowdown(), m.overlap_slowdown(), kShare,
         h.overlap_slowdown);
    Take("unfused_share", m.has_unfused_share(), m.unfused_share(), kShare, h.unfused_share);
  }

  void TakeReserve(const v1::Hardware& m, Hardware& h) {
    if (m.has_memory_bytes()) h.reserved_memory_bytes = 0;
    Take("reserved_memory_bytes", m.has_reserved_memory_bytes(), m.reserved_memory_bytes(),
         kReserve, h.reserved_memory_bytes);
    if (h.reserved_memory_bytes < h.memory_bytes) return;
    Fail("reserved_memory_bytes", "all of the memory is reserved", "give less than memory_bytes");
  }

  // A rate that the message gives for a width holds for all types of that width, so it also
  // replaces the profile's own rates for them.
  void TakeRates(const v1::Hardware& m, Hardware& h) {
    std::erase_if(h.rates, [&](const ElementRate& rate) {
      const std::optional<ElementType> element = ElementNamed(rate.element_type);
      const bool narrow = !element.has_value() || BitWidth(*element) <= 8;
      return narrow ? m.has_flops_per_second_8bit() : m.has_flops_per_second();
    });
    std::vector<ElementRate> given;
    for (int i = 0; i < m.rates_size() && error_.ok(); ++i) {
      const std::string field = Indexed("rates", i);
      const std::string& name = m.rates(i).element_type();
      const std::optional<ElementType> element = ElementNamed(name);
      if (!element.has_value() && name != hardware::kAnyFloat8) {
        return Fail(field, absl::StrCat("there is no element type `", name, "`"),
                    "name one as MLIR does, such as f64, or f8 for all 8-bit floating-point types");
      }
      ElementRate rate = {element.has_value() ? std::string(ElementName(*element)) : name};
      if (std::ranges::count(given, rate.element_type, &ElementRate::element_type) > 0) {
        return Fail(field, absl::StrCat("`", name, "` has two rates"), "give it one");
      }
      Take(field + ".flops_per_second", true, m.rates(i).flops_per_second(), kRate,
           rate.flops_per_second);
      Take(field + ".efficiency", m.rates(i).has_efficiency(), m.rates(i).efficiency(), kEfficiency,
           rate.efficiency);
      given.push_back(rate);
    }
    std::erase_if(h.rates, [&](const ElementRate& rate) {
      return std::ranges::count(given, rate.element_type, &ElementRate::element_type) > 0;
    });
    h.rates.insert(h.rates.begin(), given.begin(), given.end());
  }

  void TakeTorus(const v1::Torus& m, Hardware& h) {
    hardware::Torus& torus = h.torus;
    if (m.has_dimensions() || !m.shape().empty()) {
      torus.dimensions = m.has_dimensions() ? m.dimensions() : m.shape_size();
    }
    const int least = m.has_dimensions() ? 0 : 1;
    if (torus.dimensions < least || torus.dimensions > kMostTorusDimensions) {
      return Fail("torus.dimensions",
                  absl::StrCat("the torus has ", torus.dimensions, " dimensions"),
                  absl::StrCat("give from 1 to ", kMostTorusDimensions));
    }
    if (m.has_wrap_multiple()) {
      Take("torus.wrap_multiple", true, m.wrap_multiple(), kSize, torus.wrap_multiple);
    }
    if (m.has_wrap_together()) torus.wrap_together = m.wrap_together();
    if (m.shape().empty()) return;
    torus.shape.assign(m.shape().begin(), m.shape().end());
    h.domain_size = 1;
    for (const int64_t length : torus.shape) {
      h.domain_size = SaturatingMultiply(h.domain_size, std::max<int64_t>(length, 0));
    }
    if (m.shape_size() != torus.dimensions || h.domain_size == 0 || h.domain_size > kLargestTorus) {
      Fail("torus.shape", "the shape of the torus is not valid",
           "give a positive length for each dimension, for at most 2^30 chips");
    }
  }

  void TakePin(const std::string& field, const v1::AxisLink& m, Hardware& h) {
    if (std::ranges::count(h.axes, m.axis(), &hardware::AxisLink::axis) > 0) {
      return Fail(field, absl::StrCat("the axis `", m.axis(), "` is pinned twice"), "pin it once");
    }
    if (m.kind() == v1::LINK_KIND_UNSPECIFIED) {
      return Fail(field, "the pin has no kind",
                  "give LINK_KIND_FAST, LINK_KIND_NETWORK or LINK_KIND_DEDICATED");
    }
    if (std::ssize(h.axes) == kMostPins) {
      return Fail(field, absl::StrCat("more than ", kMostPins, " axes are pinned"), "pin fewer");
    }
    hardware::AxisLink& pin = h.axes.emplace_back(hardware::AxisLink{.axis = m.axis()});
    if (m.kind() == v1::LINK_KIND_NETWORK) pin.kind = hardware::LinkKind::kNetwork;
    if (m.kind() == v1::LINK_KIND_DEDICATED) {
      pin.kind = hardware::LinkKind::kDedicated;
      TakeLink(field + ".link", m.link(), pin.link);
    } else if (m.has_link()) {
      Fail(field, "the pin has a link of its own but another kind", "give LINK_KIND_DEDICATED");
    }
  }

  static constexpr int kMostPins = 32;

  absl::Status error_;
};

void WriteLink(const hardware::Link& link, v1::Link& out) {
  out.set_bytes_per_second(link.bytes_per_second);
  out.set_latency_seconds(link.latency_seconds);
  out.set_efficiency(link.efficiency);
  if (link.ramp_seconds > 0) out.set_ramp_seconds(link.ramp_seconds);
  if (link.reduction_efficiency > 0) out.set_reduction_efficiency(link.reduction_efficiency);
  if (link.relay_seconds > 0) out.set_relay_seconds(link.relay_seconds);
}

}  // namespace

absl::StatusOr<Hardware> ReadHardware(const v1::Hardware& message) {
  return HardwareReader().Read(message);
}

void WriteFigures(const Hardware& hardware, v1::Hardware& out) {
  const Hardware& h = hardware;
  out.set_flops_per_second(h.flops_per_second);
  out.set_flops_per_second_8bit(h.flops_per_second_8bit);
  out.set_memory_bytes(h.memory_bytes);
  out.set_reserved_memory_bytes(h.reserved_memory_bytes);
  out.set_memory_bytes_per_second(h.memory_bytes_per_second);
  WriteLink(h.fast_link, *out.mutable_fast_link());
  if (h.network.bytes_per_second > 0) WriteLink(h.network, *out.mutable_network());
  if (h.host_link.bytes_per_second > 0) WriteLink(h.host_link, *out.mutable_host_link());
  out.clear_rates();
  for (const ElementRate& rate : h.rates) {
    v1::ElementRate& written = *out.add_rates();
    written.set_element_type(rate.element_type);
    written.set_flops_per_second(rate.flops_per_second);
    written.set_efficiency(rate.efficiency);
  }
  if (h.domain_size != kSaturated) out.set_domain_size(h.domain_size);
  if (h.full_mesh) out.set_full_mesh(true);
  out.set_launch_seconds(h.launch_seconds);
  out.set_product_efficiency(h.product_efficiency);
  out.set_attention_efficiency(h.attention_efficiency);
  out.set_memory_efficiency(h.memory_efficiency);
  out.set_ramp_seconds(h.ramp_seconds);
  out.set_kernel_seconds(h.kernel_seconds);
  out.set_dispatch_seconds(h.dispatch_seconds);
  out.set_overlap_slowdown(h.overlap_slowdown);
  out.set_unfused_share(h.unfused_share);
}

void WriteProfiles(List<v1::Hardware>& out) {
  for (const Hardware& profile : hardware::Profiles()) {
    v1::Hardware& added = *out.Add();
    added.set_name(profile.name);
    WriteFigures(profile, added);
    if (profile.torus.dimensions == 0) continue;
    v1::Torus& torus = *added.mutable_torus();
    torus.set_dimensions(profile.torus.dimensions);
    torus.set_wrap_multiple(profile.torus.wrap_multiple);
    torus.set_wrap_together(profile.torus.wrap_together);
  }
}

}  // namespace shardc::api
