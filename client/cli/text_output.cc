#include "client/cli/text_output.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "client/cli/table.h"
#include "client/cli/text_host.h"
#include "client/cli/text_schedule.h"
#include "client/cli/text_summary.h"
#include "client/cli/text_tensors.h"

namespace shardc::client {

std::string FormatPlan(const v1::CompileResponse& plan, bool all) {
  std::string text = plan.meshes().empty() ? "no mesh (1 device)\n" : "";
  for (const v1::Mesh& mesh : plan.meshes()) text += FormatMesh(mesh, all);
  const bool several_meshes = plan.meshes_size() > 1;
  absl::StrAppend(&text, FormatTensors("arguments", plan.arguments(), several_meshes, all),
                  FormatTensors("results", plan.results(), several_meshes, all),
                  FormatValues(plan.values(), several_meshes), FormatSchedule(plan.schedule(), all),
                  FormatHostCopies(plan.schedule(), all), FormatSummary(plan.summary(), all));
  return text;
}

std::string FormatReshard(const v1::PlanReshardResponse& plan) {
  Table ends({"", "type", "spec", "per device"});
  const auto add_end = [&](const char* name, const v1::Tensor& tensor) {
    ends.Add({name, tensor.type(), tensor.sharding().spec(), LocalType(tensor)});
  };
  add_end("from", plan.source());
  add_end("to", plan.target());
  const v1::Timing& timing = plan.summary().timing();
  const std::string time = plan.summary().has_timing()
                               ? absl::StrCat("  est. time     ", FormatStepTime(timing), " on ",
                                              Escaped(timing.hardware()), "\n")
                               : "";
  return absl::StrCat(FormatMesh(plan.mesh(), /*all=*/true), "\n", ends.Format(),
                      FormatSchedule(plan.schedule(), /*all=*/true), FormatReceived(plan.summary()),
                      "  largest tile  ", FormatExactBytes(plan.largest_tile_bytes()), "\n", time);
}

}  // namespace shardc::client
