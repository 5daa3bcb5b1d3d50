#include "core/formats/text/location_reader.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/base/limits.h"
#include "core/base/scope.h"
#include "core/formats/text/code_owner.h"
#include "core/formats/text/short_names.h"
#include "core/formats/text/stack_summary.h"
#include "core/ir/origins.h"

namespace shardc {
namespace {

const Origin& MoreUseful(const Origin& inner, const Origin& outer) {
  return OwnerOf(outer.file) > OwnerOf(inner.file) ? outer : inner;
}

int32_t ReadPosition(Cursor& cursor) {
  return static_cast<int32_t>(
      std::clamp<int64_t>(cursor.Integer(), 0, std::numeric_limits<int32_t>::max()));
}

}  // namespace

OriginId LocationReader::ReadSpelling() {
  if (const std::string_view text = cursor_.Rest(); text.starts_with("(#")) {
    std::string_view rest = text.substr(1);
    const NameTable::Slot alias = origins_of_aliases_.Take(rest);
    if (rest.starts_with(')')) {
      cursor_.SkipInLine(rest.data() + 1);
      return OriginOf({text.data(), rest.data() + 1}, origins_of_aliases_[alias]);
    }
  }
  const std::string_view spelling = cursor_.SkipGroup();
  return OriginOf(spelling, origin_ids_.try_emplace(spelling, -1).first->second);
}

// `known` is -1 when the spelling is first seen.
OriginId LocationReader::OriginOf(std::string_view spelling, int32_t& known) {
  if (known < 0)
    known = unresolved_.emplace_back(tables_.origins().Add({}), spelling).first.index();
  return OriginId(known);
}

void LocationReader::ReadAliases() {
  while (cursor_.Peek() == '#' || cursor_.Peek() == '!') {
    const std::string_view name = cursor_.Name(cursor_.Peek());
    cursor_.Expect('=');
    if (cursor_.ConsumeWord("loc")) {
      cursor_.Expect('(');
      aliases_.push_back(ReadLocation(0));
      if (cursor_.ok())
        alias_ids_[alias_ids_.Find(name)] = static_cast<int32_t>(aliases_.size() - 1);
      cursor_.Expect(')');
    } else {
      cursor_.DefineAlias(name, cursor_.SkipUntil("\n"));
    }
  }
}

void LocationReader::Finish() {
  std::string_view traced_function;
  for (const auto& [id, spelling] : unresolved_) {
    cursor_.Within(spelling, [&] {
      cursor_.Expect('(');
      tables_.origins()[id] = ReadLocation(0);
      cursor_.Expect(')');
    });
    if (traced_function.empty()) traced_function = TracedFunction(tables_.origins()[id].scope);
  }
  StackSummarizer summarizer(tables_, traced_function);
  for (const auto& [id, spelling] : unresolved_) {
    if (cursor_.pace().Go(kMostFrames)) summarizer.Summarize(tables_.origins()[id]);
  }
}

// A location only adds to messages, so one that is missing or too deep is unknown, not an error.
Origin LocationReader::ReadLocation(int depth) {
  if (depth > limits_.max_nesting) {
    cursor_.SkipUntil("");
    return {};
  }
  if (cursor_.Peek() == '#') {
    const std::string_view name = cursor_.Name('#');
    const int32_t alias = name.empty() ? -1 : alias_ids_[alias_ids_.Find(name)];
    return alias < 0 ? Origin() : aliases_[alias];
  }
  if (cursor_.Peek() == '"') return ReadNamed(depth);
  if (cursor_.ConsumeWord("fused")) return ReadFused(depth);
  if (!cursor_.ConsumeWord("callsite")) {
    if (!cursor_.ConsumeWord("unknown")) cursor_.Expected("a location");
    return {};
  }
  cursor_.Expect('(');
  const Origin callee = ReadLocation(depth + 1);
  const Origin caller = cursor_.ConsumeWord("at") ? ReadLocation(depth + 1) : Origin();
  cursor_.Expect(')');
  Origin origin = callee.stack.valid() ? callee : caller;
  if (callee.stack.valid() && caller.stack.valid())
    origin.stack = tables_.call_stacks().Add({.inner = callee.stack, .outer = caller.stack});
  origin.scope = {};  // A frame is named after its Python function.
  return origin;
}

// `"file":3:4 to :9`, `"name"` or `"name"(location)`.
Origin LocationReader::ReadNamed(int depth) {
  const std::string_view whole = Unescape(cursor_.String(), tables_);
  Origin origin;
  if (cursor_.Consume(':')) {
    origin = {.file = ShortPath(whole), .line = ReadPosition(cursor_)};
    if (cursor_.Consume(':')) origin.column = ReadPosition(cursor_);
    if (cursor_.ConsumeWord("to")) {
      if (absl::ascii_isdigit(cursor_.Peek())) cursor_.Integer();
      if (cursor_.Consume(':')) cursor_.Integer();
    }
    origin.stack = tables_.call_stacks().Add(
        {.file = origin.file, .line = origin.line, .column = origin.column});
    return origin;
  }
  const std::string_view name = ShortName(whole);
  if (cursor_.Consume('(')) {
    origin = ReadLocation(depth + 1);
    cursor_.Expect(')');
  }
  // The name right around a line is that of its function, unless JAX was told to write no stacks.
  if (origin.stack.valid() && origin.scope.empty() && !absl::StrContains(name, '/') &&
      TracedFunction(name).empty() && !tables_.call_stacks()[origin.stack].inner.valid()) {
    CallStack frame = tables_.call_stacks()[origin.stack];
    if (frame.function.empty()) frame.function = name;
    origin.stack = tables_.call_stacks().Add(frame);
  }
  // JAX wraps some scopes in the name of their primitive, as in "psum:"("jit(f)/psum").
  if (origin.scope.empty() || !name.ends_with(':')) origin.scope = name;
  return origin;
}

Origin LocationReader::ReadFused(int depth) {
  if (cursor_.Peek() == '<') cursor_.SkipGroup();
  Origin origin;
  cursor_.List('[', ']', [&] {
    const Origin part = ReadLocation(depth + 1);
    origin = origin.file.empty() && origin.scope.empty() ? part : MoreUseful(origin, part);
  });
  return origin;
}

}  // namespace shardc
