#include "client/cli/commands.h"

namespace shardc::client {

Command DiffCommand() {
  return {.name = "diff",
          .summary = "Compare two programs or saved plans",
          .formats = {"text"},
          .flags = PlanFlags,
          .run = [](Job&) { return absl::UnimplementedError("diff"); }};
}

}  // namespace shardc::client
