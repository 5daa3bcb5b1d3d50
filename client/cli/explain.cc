#include "client/cli/commands.h"

namespace shardc::client {

Command ExplainCommand() {
  return {.name = "explain",
          .summary = "Say why values lie as they do, and why collectives exist",
          .formats = {"text"},
          .flags = PlanFlags,
          .run = [](Job&) { return absl::UnimplementedError("explain"); }};
}

}  // namespace shardc::client
