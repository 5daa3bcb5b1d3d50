#include "client/cli/text_schedule.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "client/cli/row_groups.h"
#include "client/cli/table.h"
#include "client/cli/text_diagnostics.h"
#include "client/cli/wording.h"
#include "core/base/arithmetic.h"
#include "core/base/names.h"

namespace shardc::client {
namespace {

// In order of execution, or if folded, the dearest first.
std::vector<Group> GroupCollectives(const v1::Schedule& schedule, bool fold) {
  const google::protobuf::RepeatedPtrField<v1::Collective>& collectives = schedule.collectives();
  const std::vector<int> numbers = NumberAlike(collectives.size(), fold, [&](int i) {
    const v1::Collective& c = collectives[i];
    return absl::StrCat(c.kind(), " ", c.combiner(), " ", c.replica_groups(), " ", TilesOf(c),
                        Why(c), c.uncounted(), WithoutNumbers(ScopeOf(c.location())));
  });
  std::vector<Group> groups = GroupsOf(numbers);
  absl::flat_hash_map<int, int> companies;  // Combined collectives share their time.
  for (const v1::Collective& c : collectives) {
    if (c.has_combined_with()) ++companies[c.combined_with()];
  }
  for (int i = 0; i < collectives.size(); ++i) {
    const v1::Collective& c = collectives[i];
    Group& group = groups[numbers[i]];
    group.bytes = SaturatingAdd(group.bytes, SaturatingMultiply(c.received_bytes(), c.count()));
    group.runs = SaturatingAdd(group.runs, c.count());
    group.unknown |= c.count_unknown();
    group.seconds += c.duration_seconds() * static_cast<double>(c.count()) /
                     (c.has_combined_with() ? companies[c.combined_with()] : 1);
    group.exposed_seconds += c.exposed_seconds();
  }
  if (!fold) return groups;
  std::ranges::stable_sort(groups, std::greater<>(), [](const Group& group) {
    return std::pair(group.seconds, group.bytes);
  });
  return groups;
}

// The estimates for a row: its start, its time and how much of that is exposed.
std::array<std::string, 3> Times(const v1::Collective& first, const Group& group, bool fold) {
  if (!first.has_duration_seconds()) return {};
  const std::string start = fold ? "" : FormatSeconds(first.start_seconds());
  if ((first.bytes_unknown() && !IsEstimated(first)) || (fold && group.unknown))
    return {start, "?", "?"};
  return {start, FormatSeconds(fold ? group.seconds : first.duration_seconds()),
          group.unknown ? "?" : FormatSeconds(group.exposed_seconds)};
}

std::string Notes(const v1::Collective& collective, int index, bool fold) {
  const bool follows =
      !fold && collective.has_combined_with() && collective.combined_with() != index;
  return absl::StrCat(
      collective.has_max_received_bytes()
          ? absl::StrCat(" (at most ", FormatBytes(collective.max_received_bytes()), ")")
          : "",
      collective.uncounted() ? " (cheaper branch)" : "",
      follows ? absl::StrCat(" (combined with ", collective.combined_with(), ")") : "");
}

}  // namespace

std::string FormatSchedule(const v1::Schedule& schedule, bool all) {
  if (schedule.collectives().empty()) return "\nschedule\n  no collectives\n";
  const bool fold = !all && schedule.collectives_size() > kMostRows;
  std::vector<Group> groups = GroupCollectives(schedule, fold);
  const std::string rest = fold ? CutShort(groups) : "";
  const bool repeats = std::ranges::any_of(
      groups, [](const Group& group) { return group.runs != 1 || group.unknown; });
  Table table({">#", "collective", "axes", "per device", ">received", ">runs", ">in all",
               ">est. start", fold ? ">est. time" : ">est. duration", ">est. exposed", "why",
               fold ? "first at" : "where", "scope"});
  const auto scope_of = [&](int i) { return ScopeOf(schedule.collectives(i).location()); };
  for (const Group& group : groups) {
    const v1::Collective& c = schedule.collectives(group.first);
    const std::string runs = group.unknown ? "?" : FormatCount(group.runs);
    const std::string total = group.unknown ? "?" : Received(c, group.bytes);
    const auto [start, duration, exposed] = Times(c, group, fold);
    table.Add({fold ? "" : absl::StrCat(group.first), KindOf(c), AxesOf(c, schedule), TilesOf(c),
               Received(c, c.received_bytes()), repeats ? runs : "", repeats ? total : "", start,
               duration, exposed, Why(c) + Notes(c, group.first, fold), LineOf(c.location()),
               CommonText(group, scope_of)});
    table.AddBelow(FormatStack(c.location(), kStackIndent));
  }
  if (!all) table.Shorten("scope", kScopeWidth);
  return absl::StrCat(Heading("schedule", schedule.collectives_size(), fold, "dearest"),
                      table.Format(), rest);
}

}  // namespace shardc::client
