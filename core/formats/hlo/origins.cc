#include "core/formats/hlo/origins.h"

#include <algorithm>
#include <limits>

#include "core/base/scope.h"
#include "core/formats/hlo/values.h"
#include "core/formats/text/short_names.h"
#include "core/formats/text/stack_summary.h"

namespace shardc::hlo {
namespace {

int32_t PositionOf(std::string_view text, std::string_view name) {
  return static_cast<int32_t>(
      std::min<int64_t>(CountOf(text, name).value_or(0), std::numeric_limits<int32_t>::max()));
}

// Row `id` of a table whose row 0 stands for what is unknown.
template <typename T>
T RowOf(const std::vector<T>& rows, int64_t id) {
  return rows[id > 0 && id < std::ssize(rows) ? id : 0];
}

std::vector<std::string_view> Names(const std::vector<std::string_view>& rows, Tables& tables) {
  std::vector<std::string_view> names(1);
  for (const std::string_view row : rows) names.push_back(Decoded(row, tables));
  return names;
}

}  // namespace

OriginReader::OriginReader(const FrameTables& frames, Tables& tables)
    : tables_(tables), stacks_(1) {
  const std::vector<std::string_view> files = Names(frames.files, tables);
  const std::vector<std::string_view> functions = Names(frames.functions, tables);
  std::vector<CallStackId> places(1);
  for (const std::string_view row : frames.locations) {
    places.push_back(tables.call_stacks().Add(
        {.file = ShortPath(RowOf(files, PositionOf(row, "file_name_id"))),
         .line = PositionOf(row, "line"),
         .column = PositionOf(row, "column"),
         .function = ShortName(RowOf(functions, PositionOf(row, "function_name_id")))}));
  }
  // The first frame has no parent. XLA prints that as 1, and every other parent one too high.
  const int32_t none = frames.frames.empty() ? 0 : PositionOf(frames.frames[0], "parent_frame_id");
  for (const std::string_view row : frames.frames) {
    const CallStackId own = RowOf(places, PositionOf(row, "file_location_id"));
    const CallStackId parent = RowOf(stacks_, PositionOf(row, "parent_frame_id") - none);
    stacks_.push_back(own.valid() && parent.valid()
                          ? tables.call_stacks().Add({.inner = own, .outer = parent})
                          : own);
  }
}

OriginId OriginReader::Of(const Instruction& instruction) {
  const std::string_view metadata = instruction["metadata"];
  const std::string_view scope = EntryOf(metadata, "op_name");
  const int32_t frame = PositionOf(metadata, "stack_frame_id");
  // Older versions have no tables, and write the line here.
  const std::string_view file = frame > 0 ? "" : EntryOf(metadata, "source_file");
  const int32_t line = file.empty() ? 0 : PositionOf(metadata, "source_line");
  if (scope.empty() && frame == 0 && file.empty()) return {};
  const auto [entry, is_new] = known_.try_emplace(std::tuple(scope, frame, file, line));
  if (!is_new) return entry->second;
  Origin origin = {.scope = ShortName(Decoded(scope, tables_)), .stack = RowOf(stacks_, frame)};
  if (!file.empty()) {
    origin.stack =
        tables_.call_stacks().Add({.file = ShortPath(Decoded(file, tables_)), .line = line});
  }
  return entry->second = tables_.origins().Add(origin);
}

void OriginReader::Finish(bool keep_call_stacks) {
  std::string_view traced_function;
  for (const Origin& origin : tables_.origins()) {
    if (traced_function.empty()) traced_function = TracedFunction(origin.scope);
  }
  StackSummarizer summarizer(tables_, traced_function);
  for (Origin& origin : tables_.origins()) {
    summarizer.Summarize(origin);
    if (!keep_call_stacks) origin.stack = {};
  }
}

}  // namespace shardc::hlo
