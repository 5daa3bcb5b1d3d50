#include "core/cost/calibration/chips.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/cost/calibration/cells.h"
#include "core/cost/calibration/readers.h"
#include "core/cost/hardware/hardware.h"

namespace shardc::calibration {
namespace {

// Whether a chip that has the profile's name in its own has another memory or other rates, as
// "A100-SXM4-40GB" and "H100 PCIe" do.
bool IsOtherModel(std::string_view chip, const hardware::Hardware& profile) {
  constexpr double kMostDeviation = 0.15;
  const double gibibytes = static_cast<double>(profile.memory_bytes) / 0x1p30;
  const std::vector<std::string> words =
      absl::StrSplit(absl::AsciiStrToLower(chip), absl::ByAnyChar(" -_"));
  return std::ranges::any_of(words, [&](std::string_view word) {
    int size = 0;
    return IsAmong(word, "pcie nvl gh200 a1000") ||
           (absl::ConsumeSuffix(&word, "gb") && absl::SimpleAtoi(word, &size) &&
            std::abs(size / gibibytes - 1) > kMostDeviation);
  });
}

// The profile with the longest name that `chip` holds, or nothing.
std::string BuiltIn(std::string_view chip) {
  // JAX calls a v5e "TPU v5 lite".
  const std::string letters = absl::StrReplaceAll(Letters(chip), {{"lite", "e"}});
  std::string found;
  for (const hardware::Hardware& profile : hardware::Profiles()) {
    // A GB200 does not say which rack it stands in.
    const bool holds =
        absl::StrContains(letters, Letters(absl::StripSuffix(profile.name, "-nvl72")));
    if (holds && !IsOtherModel(chip, profile) && profile.name.size() > found.size())
      found = profile.name;
  }
  return found;
}

// Each chip that is named, with its profile or else its own name.
struct Chips {
  explicit Chips(absl::Span<const Measurement> measurements) {
    for (const Measurement& m : measurements) {
      if (m.chip.empty() || kind_of.contains(m.chip)) continue;
      const std::string profile = BuiltIn(m.chip);
      kinds.insert(kind_of[m.chip] = profile.empty() ? m.chip : profile);
    }
  }

  std::map<std::string, std::string> kind_of;
  std::set<std::string> kinds;
};

}  // namespace

absl::StatusOr<std::string> ProfileOf(absl::Span<const Measurement> measurements) {
  const std::set<std::string> kinds = Chips(measurements).kinds;
  if (kinds.size() == 1 && !BuiltIn(*kinds.begin()).empty()) return *kinds.begin();
  return BadMeasurements(
      kinds.empty() ? "nothing says which chip was timed"
                    : absl::StrCat("the timings are of ", absl::StrJoin(kinds, ", "),
                                   kinds.size() == 1 ? ", which has no built-in profile" : ""),
      "give the profile to start from, as with --hardware h100");
}

absl::Status KeepThoseOf(std::string_view profile, std::vector<Measurement>& measurements,
                         Context& context) {
  const Chips chips(measurements);
  const std::string all = absl::StrJoin(chips.kinds, ", ");
  const bool among = chips.kinds.contains(std::string(profile));
  if (chips.kinds.size() > 1 && !among) {
    return BadMeasurements(absl::StrCat("the timings are of ", all, ", and none of the profile"),
                           "name one of them with --hardware, or keep the rows of one chip");
  }
  if (!among && !profile.empty() && !all.empty()) {
    context.Warn(
        {.code = "OTHER_CHIP",
         .cause = absl::StrCat("the timings are of ", all, ", but the profile is ", profile),
         .fix = "give this chip's memory_bytes and peak rates in the profile, as those stay"});
  }
  if (chips.kinds.size() <= 1) return absl::OkStatus();
  const size_t dropped = std::erase_if(measurements, [&](const Measurement& m) {
    return !m.chip.empty() && chips.kind_of.at(m.chip) != profile;
  });
  context.Warn(
      {.code = "MEASUREMENT_SKIPPED",
       .cause = absl::StrCat("rows of other chips than ", profile, " are left out: ", dropped)});
  return absl::OkStatus();
}

}  // namespace shardc::calibration
