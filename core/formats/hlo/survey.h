// What each computation of a module holds, itself or through those that it calls.
#pragma once

#include <string_view>

#include "core/base/id.h"
#include "core/formats/hlo/module.h"

namespace shardc::hlo {

// The custom calls in the fusions that start and end an asynchronous collective on a TPU.
inline constexpr std::string_view kChainStart = "AsyncCollectiveStart";
inline constexpr std::string_view kChainEnd = "AsyncCollectiveDone";

bool IsSendOrReceive(std::string_view opcode);
// Whether it is a loop, a branch, or a part of an asynchronous op.
bool IsControl(std::string_view opcode);

struct Contents {
  bool communicates = false;  // With other devices.
  bool has_control = false;
  // The rest are of its own instructions alone.
  // The opcode that says most of it: that of a product, or else of its root behind any bitcast.
  std::string_view main_opcode;
  bool starts_chain = false;
  bool ends_chain = false;
  // Its only collective, if that is an all-reduce and its root is a dynamic slice of that.
  const Instruction* sliced_all_reduce = nullptr;
};

IdVector<ComputationId, Contents> Survey(const Module& module);

}  // namespace shardc::hlo
