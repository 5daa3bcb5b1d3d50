#include "client/cli/wording.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/amounts.h"
#include "core/base/scope.h"

namespace shardc::client {
namespace {

// A later version may know more phases.
Scope ReadScope(const v1::Location& location) {
  const v1::Origin& origin = location.origin();
  return {origin.short_scope(),
          v1::Phase_IsValid(origin.phase()) ? static_cast<Phase>(origin.phase()) : Phase::kForward};
}

}  // namespace

std::string EnumWord(std::string_view name, std::string_view prefix) {
  return absl::AsciiStrToLower(absl::StripPrefix(name, prefix));
}

std::string_view WithoutDialect(std::string_view op) { return op.substr(op.rfind('.') + 1); }

std::string NamePattern(std::string_view name) {
  std::string pattern;
  bool in_word = false;
  for (const char c : name) {
    if (!absl::ascii_isdigit(c) || (in_word && pattern != "%arg")) {
      pattern += c;
      in_word = absl::ascii_isalnum(c);
    } else if (!pattern.ends_with('*')) {
      pattern += '*';
      in_word = false;
    }
  }
  return pattern;
}

std::string LineOf(const v1::Location& location) {
  return FormatLine(location.origin().file(), location.origin().line(),
                    {.line = location.line(), .field = location.field()});
}

std::string ScopeOf(const v1::Location& location) { return FormatScope(ReadScope(location)); }

std::string Where(const v1::Location& location) {
  return FormatPlace(LineOf(location), ReadScope(location));
}

std::string FormatFrame(const v1::Frame& frame) {
  const std::string line = absl::StrCat(frame.file(), ":", frame.line());
  return frame.function().empty() ? line : absl::StrCat(frame.function(), " (", line, ")");
}

MeshAxes AxesOf(const v1::Mesh& mesh, bool all) {
  const auto idle = std::ranges::count(mesh.axes(), 1, &v1::MeshAxis::size);
  all |= idle == 0 || idle == mesh.axes_size();
  MeshAxes axes;
  for (const v1::MeshAxis& axis : mesh.axes()) {
    if (all || axis.size() != 1) axes.shown.push_back(absl::StrCat(axis.name(), "=", axis.size()));
  }
  if (!all)
    axes.left_out = absl::StrCat(idle, idle == 1 ? " axis" : " axes", " of size 1 left out");
  return axes;
}

double ElementCount(std::string_view type) {
  double count = 1;
  for (const std::string_view dim : absl::StrSplit(type, 'x')) {
    if (int64_t size = 0; absl::SimpleAtoi(dim, &size)) count *= static_cast<double>(size);
  }
  return count;
}

std::string Why(const v1::Collective& collective) {
  const std::string_view op = WithoutDialect(collective.op());
  switch (collective.reason()) {
    case v1::REASON_FINISH_REDUCTION:
      return absl::StrCat("partial result of ", op);
    case v1::REASON_OPERAND_LAYOUT:
      return absl::StrCat("operand ", collective.index(), " of ", op);
    case v1::REASON_CONSTRAINT:
      return collective.op().starts_with("sdy.") ? std::string(op)
                                                 : absl::StrCat("sharding given to ", op);
    case v1::REASON_RESULT_LAYOUT:
      return "layout of a result";
    case v1::REASON_OWN_EXCHANGE:
      return absl::StrCat("exchange within ", op);
    case v1::REASON_NO_LOCAL_FORM:
      return absl::StrCat(op, " takes a dimension whole");
    case v1::REASON_CHOSEN_BY_XLA:
      return op.empty() ? "XLA's choice" : absl::StrCat("XLA's choice for ", op);
    case v1::REASON_REQUESTED:
      return absl::StrCat(collective.spec_before(), " -> ", collective.spec_after());
    default: {
      std::string words = EnumWord(v1::Reason_Name(collective.reason()), "REASON_");
      std::ranges::replace(words, '_', ' ');
      return words;
    }
  }
}

std::string KindOf(const v1::Collective& collective) {
  const bool plain = !collective.has_combiner() || collective.combiner() == v1::COMBINER_SUM;
  return absl::StrCat(
      EnumWord(v1::CollectiveKind_Name(collective.kind()), "COLLECTIVE_KIND_"),
      plain ? "" : " " + EnumWord(v1::Combiner_Name(collective.combiner()), "COMBINER_"));
}

std::string AxesOf(const v1::Collective& collective, int64_t group_size) {
  if (!collective.axes().empty()) return absl::StrJoin(collective.axes(), ",");
  return group_size > 0 ? absl::StrCat("groups of ", group_size) : "";
}

std::string AxesOf(const v1::Collective& collective, const v1::Schedule& schedule) {
  const int groups = collective.replica_groups();
  const bool known = groups >= 0 && groups < schedule.replica_groups_size();
  return AxesOf(collective, known ? schedule.replica_groups(groups).size() : 0);
}

std::string TilesOf(const v1::Collective& collective) {
  if (collective.operand_type() == collective.result_type()) return collective.result_type();
  return absl::StrCat(collective.operand_type(), " -> ", collective.result_type());
}

bool IsEstimated(const v1::Collective& collective) {
  const bool guessed = collective.kind() == v1::COLLECTIVE_KIND_RAGGED_ALL_TO_ALL ||
                       collective.kind() == v1::COLLECTIVE_KIND_UNKNOWN_EXCHANGE;
  return guessed && !absl::StrContains(TilesOf(collective), '?');
}

std::string Received(const v1::Collective& collective, int64_t bytes) {
  if (!collective.bytes_unknown()) return FormatBytes(bytes);
  return IsEstimated(collective) ? absl::StrCat("~", FormatBytes(bytes)) : "?";
}

std::string FormatSeconds(double seconds) {
  if (seconds == 0) return "0 s";
  for (const char* unit : {"s", "ms", "us"}) {
    if (seconds >= 99.95) return absl::StrFormat("%.0f %s", seconds, unit);
    if (seconds >= 0.9995) return absl::StrFormat("%#.3g %s", seconds, unit);
    seconds *= 1000;
  }
  return absl::StrFormat("%.3g ns", seconds);
}

}  // namespace shardc::client
