// A ranking of meshes, as text for a terminal.
#pragma once

#include <string>

#include "shardc/v1/sweep.pb.h"

namespace shardc::client {

// It must have a trial. Unless `all` is set, it lists only the best and the program's own mesh.
std::string FormatRanking(const v1::SweepResponse& ranking, bool all);

}  // namespace shardc::client
