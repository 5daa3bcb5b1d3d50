#include "core/formats/export/locations.h"

#include <algorithm>
#include <cstdint>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/scope.h"
#include "core/formats/export/spelling.h"
#include "core/ir/reasons.h"

namespace shardc {

void LocateReshards(DeviceProgram& plan) {
  for (const Step& step : plan.steps) {
    if (step.kind != StepKind::kReshard) continue;
    const OpId maker = plan.source->value(plan.tiles[step.operands[0]].global).op;
    for (const OpId op : step.ops) {
      OpId served = plan.reasons->PurposeOf(op).source;
      if (!served.valid()) served = maker;
      if (served.valid()) plan.program.SetLocation(op, plan.source->op(served).location());
    }
  }
}

LocationWriter::LocationWriter(const Program& program)
    : tables_(program.tables()), suffixes_(tables_.origins().size()) {
  for (const OpId op : program.op_ids()) {
    const std::string scope = NameScopeOf(tables_, program.op(op).location().origin);
    if (TracedFunction(scope).empty()) continue;
    wrapper_ = absl::StrCat(" loc(", SpellString(scope.substr(0, scope.find('/'))), ")");
    break;
  }
}

std::string_view LocationWriter::Suffix(OriginId origin) {
  if (suffixes_.size() == 0) return {};
  // MLIR would give the op its line in the export, which XLA then reports as a source line.
  if (!origin.valid()) return " loc(unknown)";
  std::string& suffix = suffixes_[origin];
  if (suffix.empty()) suffix = absl::StrCat(" loc(", Spell(origin), ")");
  return suffix;
}

std::string LocationWriter::Spell(OriginId id) {
  const Origin& origin = tables_.origins()[id];
  std::vector<Frame> stack = CallStackOf(tables_, id);
  if (stack.empty() && !origin.file.empty()) stack.push_back({origin.file, origin.line, {}});
  std::string location;
  for (const Frame& frame : std::views::reverse(stack)) {
    const bool own = frame.file == origin.file && frame.line == origin.line;
    const std::string callee = SpellFrame(frame, own ? origin.column : 0);
    location =
        location.empty() ? callee : Alias(absl::StrCat("callsite(", callee, " at ", location, ")"));
  }
  const std::string scope = NameScopeOf(tables_, id);
  if (scope.empty()) return location.empty() ? "unknown" : location;
  return Alias(SpellString(scope) + (location.empty() ? "" : absl::StrCat("(", location, ")")));
}

std::string LocationWriter::SpellFrame(const Frame& frame, int32_t column) {
  std::string line =
      absl::StrCat(SpellString(frame.file), ":", std::max(frame.line, 0), ":", std::max(column, 0));
  return Alias(frame.function.empty() ? std::move(line)
                                      : absl::StrCat(SpellString(frame.function), "(", line, ")"));
}

std::string LocationWriter::Alias(std::string location) {
  const auto [entry, is_new] = numbers_.try_emplace(std::move(location), numbers_.size());
  std::string alias = absl::StrCat("#loc", entry->second);
  if (is_new) absl::StrAppend(&aliases_, alias, " = loc(", entry->first, ")\n");
  return alias;
}

}  // namespace shardc
