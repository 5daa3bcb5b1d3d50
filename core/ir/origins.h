// Where an op comes from, seen through the calls that were inlined around it. Each function takes
// an invalid id too.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/scope.h"
#include "core/ir/tables.h"

namespace shardc {

// JAX's name scope from the entry function down, such as "jit(step)/mlp/jit(silu)/mul".
std::string NameScopeOf(const Tables& tables, OriginId id);

// The model's own names in that. If it gave none, as with Flax NNX, the classes on the call stack.
Scope ScopeOf(const Tables& tables, OriginId id);

// For a model that is built of classes and names only a few of its parts: all the classes on the
// call stack, and then those names. Empty if the names say about as much as the classes do.
std::string ClassPathOf(const Tables& tables, OriginId id);

// Equal for one place in all the layers of a model, and in all phases: "layers_3/mlp" is like
// "layers_4/mlp (backward)".
std::string ScopeKey(const Tables& tables, OriginId id);

struct Frame {
  std::string_view file;
  int32_t line = 0;
  std::string_view function;

  friend bool operator==(const Frame&, const Frame&) = default;
};

// A longer stack loses its outermost frames.
inline constexpr size_t kMostFrames = 128;

// The single frames of one stack, innermost first.
std::vector<CallStackId> FramesOf(const Tables& tables, CallStackId stack);

// The calls that led to the op, innermost first, with repeats dropped.
std::vector<Frame> CallStackOf(const Tables& tables, OriginId id);

}  // namespace shardc
