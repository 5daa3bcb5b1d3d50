#include "client/cli/text_output.h"

#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"
#include "client/cli/either_plan.h"
#include "client/cli/table.h"
#include "client/cli/text_host.h"
#include "client/cli/text_planner.h"
#include "client/cli/text_schedule.h"
#include "client/cli/text_summary.h"
#include "client/cli/text_tensors.h"

namespace shardc::client {
namespace {

// What a compiled module does not say, and how to supply it.
std::string FormatUntold(const v1::CompileResponse& plan) {
  if (plan.summary().planner() != v1::PLANNER_XLA) return "";
  std::string text;
  if (!plan.meshes().empty() && IsDerived(plan.meshes(0))) {
    text += "  the module does not name its axes; give them with --mesh\n";
  }
  if (std::ranges::any_of(plan.arguments(), &v1::Tensor::sharding_unknown) ||
      std::ranges::any_of(plan.results(), &v1::Tensor::sharding_unknown)) {
    text += "  where a spec is ?, the module shows only the tile; give it with --arg or --result\n";
  }
  return text;
}

}  // namespace

std::string FormatPlan(const v1::CompileResponse& plan, bool all) {
  std::string text = plan.meshes().empty() ? "no mesh (1 device)\n" : "";
  for (const v1::Mesh& mesh : plan.meshes()) text += FormatMesh(mesh, all);
  text += FormatUntold(plan);
  const bool several_meshes = plan.meshes_size() > 1;
  absl::StrAppend(&text, FormatTensors("arguments", plan.arguments(), several_meshes, all),
                  FormatTensors("results", plan.results(), several_meshes, all),
                  FormatValues(plan.values(), several_meshes), FormatSchedule(plan.schedule(), all),
                  FormatHostCopies(plan.schedule(), all), FormatSummary(plan.summary(), all));
  absl::StrAppend(&text, "\n", WhosePlan(plan.summary()), "\n", FormatUnsearched(plan));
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
