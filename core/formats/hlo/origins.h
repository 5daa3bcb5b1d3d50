// Where HLO's instructions come from in the user's code, as their `metadata` says.
#pragma once

#include <cstdint>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/formats/hlo/module.h"
#include "core/ir/tables.h"

namespace shardc::hlo {

// Metadata only adds to messages, so what makes no sense in it is unknown, and no error.
class OriginReader {
 public:
  OriginReader(const FrameTables& frames, Tables& tables);

  // Invalid if the instruction has no name scope and no line.
  OriginId Of(const Instruction& instruction);
  // Gives the origins their lines and classes. Call it once, at the end.
  void Finish(bool keep_call_stacks);

 private:
  Tables& tables_;
  std::vector<CallStackId> stacks_;  // By `stack_frame_id`.
  // By name scope, frame, file and line, as they are written.
  absl::flat_hash_map<std::tuple<std::string_view, int64_t, std::string_view, int32_t>, OriginId>
      known_;
};

}  // namespace shardc::hlo
