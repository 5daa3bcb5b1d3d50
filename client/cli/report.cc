#include "client/cli/commands.h"

namespace shardc::client {

Command ReportCommand() {
  return {.name = "report",
          .summary = "Draw a plan as one HTML file",
          .formats = {"text"},
          .flags = PlanFlags,
          .run = [](Job&) { return absl::UnimplementedError("report"); }};
}

}  // namespace shardc::client
