// A plan's timeline in the Trace Event Format of Chrome, which Perfetto opens.
#pragma once

#include <string>
#include <string_view>

#include "shardc/v1/service.pb.h"

namespace shardc::client {

// One device is a process, with tracks for compute, loops and each set of links, and a counter for
// memory. Slices of a track never overlap. Loops are unrolled as far as a viewer can bear. The plan
// must have times, PART_SCHEDULE and PART_TIMELINE; with PART_CAUSES, collectives are explained.
std::string FormatTrace(const v1::CompileResponse& plan, std::string_view file);

}  // namespace shardc::client
