#include "client/cli/commands.h"

namespace shardc::client {

Command SweepCommand() {
  return {.name = "sweep",
          .summary = "Rank the meshes of a number of devices",
          .formats = {"text"},
          .flags = PlanFlags,
          .run = [](Job&) { return absl::UnimplementedError("sweep"); }};
}

}  // namespace shardc::client
