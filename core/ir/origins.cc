#include "core/ir/origins.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/base/names.h"

namespace shardc {
namespace {

// Of what one call adds to a scope. Real ones are a tenth as long.
constexpr size_t kLongestScope = 2048;

// The origin and those of the calls around it, outermost first.
std::vector<const Origin*> WithCallers(const Tables& tables, OriginId id) {
  std::vector<const Origin*> origins;
  for (; id.valid(); id = origins.back()->caller) origins.push_back(&tables.origins()[id]);
  std::ranges::reverse(origins);
  return origins;
}

std::vector<std::string_view> ClassesOf(const Tables& tables, OriginId id) {
  std::vector<std::string_view> classes;
  for (const Origin* origin : WithCallers(tables, id)) {
    for (const std::string_view name :
         absl::StrSplit(origin->classes.substr(0, kLongestScope), '/', absl::SkipEmpty())) {
      classes.push_back(name);
    }
  }
  DropRepeats(classes);
  return classes;
}

// JAX writes an argument's name where an op has its scope.
bool IsOnlyAName(const Origin& origin) {
  return origin.file.empty() && !origin.caller.valid() && TracedFunction(origin.scope).empty() &&
         (!absl::StrContains(origin.scope, '/') || absl::StrContains(origin.scope, '['));
}

Scope NamedScope(const Tables& tables, OriginId id) {
  return IsOnlyAName(tables.origins()[id]) ? Scope() : CleanScope(NameScopeOf(tables, id));
}

// One name around a whole pipeline stage says little of the layers in it.
constexpr ptrdiff_t kMoreClasses = 2;
bool SayMore(const std::vector<std::string_view>& classes, std::string_view names) {
  return std::ssize(classes) > std::ranges::count(names, '/') + kMoreClasses;
}

}  // namespace

std::string NameScopeOf(const Tables& tables, OriginId id) {
  std::string scope;
  for (const Origin* origin : WithCallers(tables, id)) {
    scope = JoinScopes(scope, origin->scope.substr(0, kLongestScope));
  }
  return scope;
}

Scope ScopeOf(const Tables& tables, OriginId id) {
  if (!id.valid()) return {};
  Scope scope = NamedScope(tables, id);
  const std::vector<std::string_view> classes = ClassesOf(tables, id);
  if (scope.path.empty()) {
    scope.path = absl::StrJoin(classes, "/");
  } else if (SayMore(classes, scope.path)) {
    scope.path += "/" + absl::StrJoin(classes.end() - kMoreClasses, classes.end(), "/");
  }
  return scope;
}

std::string ClassPathOf(const Tables& tables, OriginId id) {
  if (!id.valid()) return "";
  const std::string names = NamedScope(tables, id).path;
  std::vector<std::string_view> path = ClassesOf(tables, id);
  if (!names.empty()) {
    if (!SayMore(path, names)) return "";
    path.push_back(names);
  }
  return absl::StrJoin(path, "/");
}

std::string ScopeKey(const Tables& tables, OriginId id) {
  return WithoutNumbers(ScopeOf(tables, id).path);
}

std::vector<CallStackId> FramesOf(const Tables& tables, CallStackId stack) {
  std::vector<CallStackId> frames;
  std::vector<CallStackId> pending;
  if (stack.valid()) pending.push_back(stack);
  // Stacks share their parts, so a short text can spell a very deep one.
  while (!pending.empty() && frames.size() < kMostFrames && pending.size() < kMostFrames) {
    const CallStackId id = pending.back();
    pending.pop_back();
    if (const CallStack& part = tables.call_stacks()[id]; part.inner.valid()) {
      pending.push_back(part.outer);
      pending.push_back(part.inner);
    } else {
      frames.push_back(id);
    }
  }
  return frames;
}

std::vector<Frame> CallStackOf(const Tables& tables, OriginId id) {
  std::vector<Frame> stack;
  for (const Origin* origin : WithCallers(tables, id)) {
    std::vector<Frame> own;
    for (const CallStackId frame : FramesOf(tables, origin->stack)) {
      const CallStack& part = tables.call_stacks()[frame];
      own.push_back({part.file, part.line, part.function});
    }
    // Older JAX gives an op the whole stack of its function's first call. This call replaces that.
    if (!own.empty() && !stack.empty() && own.back() == stack.back()) {
      const auto in_caller = [&](const Frame& frame) {
        return frame.file == stack[0].file && frame.function == stack[0].function;
      };
      const auto call = std::ranges::find_if(own, in_caller);
      if (call == own.end()) stack.clear();
      own.erase(call, own.end());
    }
    stack.insert(stack.begin(), own.begin(), own.end());
    DropRepeats(stack);
    stack.resize(std::min(stack.size(), kMostFrames));
  }
  return stack;
}

}  // namespace shardc
