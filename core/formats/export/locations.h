// The locations of an exported plan, from which XLA takes op names, scopes and source lines.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "core/ir/device_program.h"
#include "core/ir/origins.h"

namespace shardc {

// Moves the ops of each reshard to the location of the op that it serves, as the schedule names it:
// the product whose sum it finishes, say. One that serves a result goes to the op that makes that.
void LocateReshards(DeviceProgram& plan);

// Writes origins as JAX does: a scope around a call stack, all under aliases.
//
//   #loc0 = loc("mlp"("model.py":12:8))
//   #loc1 = loc("step"("train.py":40:0))
//   #loc2 = loc(callsite(#loc0 at #loc1))
//   #loc3 = loc("jit(step)/mlp/dot_general"(#loc2))
class LocationWriter {
 public:
  explicit LocationWriter(const Program& program);

  // What follows an op, such as " loc(#loc3)". Empty if the program has no locations.
  std::string_view Suffix(OriginId origin);
  // The same for a manual computation or a call. XLA puts its name before that of each op inside,
  // unless that begins with it already, so it is named as all scopes begin: "jit(step)".
  std::string_view WrapperSuffix() { return wrapper_.empty() ? Suffix({}) : wrapper_; }
  // The definitions of all that were asked for.
  const std::string& aliases() const { return aliases_; }

 private:
  std::string Spell(OriginId id);
  std::string SpellFrame(const Frame& frame, int32_t column);
  std::string Alias(std::string location);

  const Tables& tables_;
  IdVector<OriginId, std::string> suffixes_;
  absl::flat_hash_map<std::string, int32_t> numbers_;
  std::string aliases_;
  std::string wrapper_;
};

}  // namespace shardc
