// Finds the exchanges of a program that was just read, as text or as typed ops.
#pragma once

#include <cstdint>

#include "absl/status/status.h"
#include "core/base/context.h"
#include "core/ir/program.h"

namespace shardc {

// How many replicas and partitions a program says that it has. 0 if it does not say.
struct StatedGrid {
  int64_t replicas = 0;
  int64_t partitions = 0;
};

absl::Status CheckGridSize(ProcessGrid grid, const Limits& limits);

// Whether a custom call or an unknown op with these attributes shows signs of communicating.
bool SeemsToCommunicate(const Attributes& attributes, Program& program, Context& context);

// Changes the program in place, before it is validated:
//  - A custom call that stands for a collective becomes that collective. The call that waits for
//    an asynchronous one becomes a barrier.
//  - Any other custom call or unknown op that shows signs of communicating gets kOpaqueExchange.
//  - If it states several partitions, and has neither a mesh nor exchanges, it gets a mesh of them.
//  - Its tables get their ProcessGrid. Where neither a mesh nor `stated` gives the size of that, it
//    is the smallest that holds the ids in the program's collectives.
absl::Status ImportExchanges(Program& program, StatedGrid stated, Context& context);

}  // namespace shardc
