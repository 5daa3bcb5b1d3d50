#include "core/cost/calibration/chips.h"

#include <map>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "core/cost/calibration/readers.h"
#include "core/cost/hardware/hardware.h"

namespace shardc::calibration {
namespace {

// The profile with the longest name that `chip` holds, or nothing.
std::string BuiltIn(std::string_view chip) {
  const std::string letters = Letters(chip);
  std::string found;
  for (const hardware::Hardware& profile : hardware::Profiles()) {
    // A GB200 does not say which rack it stands in.
    const bool holds =
        absl::StrContains(letters, Letters(absl::StripSuffix(profile.name, "-nvl72")));
    if (holds && profile.name.size() > found.size()) found = profile.name;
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
         .fix = "check --hardware, as its memory and peak rates stay"});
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
