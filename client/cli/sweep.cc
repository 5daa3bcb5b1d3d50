// shardc sweep: the best way to share a number of devices among a program's mesh axes.
#include "core/api/sweep.h"

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "client/cli/commands.h"
#include "client/cli/files.h"
#include "client/cli/json.h"
#include "client/cli/older_servers.h"
#include "client/cli/sweep_text.h"
#include "core/api/api.h"

namespace shardc::client {
namespace {

absl::StatusOr<Output> Sweep(Job& job, v1::SweepRequest request) {
  request.mutable_program()->Swap(job.request.mutable_program());
  *request.mutable_overrides() = job.request.overrides();
  *request.mutable_options() = job.request.options();
  v1::SweepResponse ranking;
  if (absl::Status status = SweepOnAnyServer(job, request, ranking); !status.ok()) {
    const v1::Diagnostic error = api::DiagnosticOf(status);
    return error.code() == "INVALID_SWEEP" ? UsageError(error.cause(), error.fix()) : status;
  }
  Output output = WarningsOf(ranking);
  output.text =
      job.settings.format == "json" ? Json(ranking) : FormatRanking(ranking, job.settings.all);
  output.check_failed = !api::Fits(ranking.meshes(0));
  return output;
}

// 0 unless the text is a number from 1 to `most`.
int64_t CountUpTo(int64_t most, std::string_view text) {
  int64_t count = 0;
  return absl::SimpleAtoi(text, &count) && count >= 1 && count <= most ? count : 0;
}

bool AddFixedAxis(std::string_view text, v1::FixedAxis& axis) {
  const size_t equals = text.rfind('=');
  axis.set_name(text.substr(0, equals));
  if (equals == std::string_view::npos) return true;
  axis.set_size(CountUpTo(api::kMostSweepDevices, text.substr(equals + 1)));
  return axis.size() > 0;
}

std::vector<Flag> SweepFlags(Settings& settings, v1::SweepRequest& own) {
  std::vector<Flag> flags = {
      {"--devices", "N", "how many devices to share among the axes",
       [&own](std::string_view text) {
         own.set_device_count(CountUpTo(api::kMostSweepDevices, text));
         return own.device_count() > 0;
       },
       /*required=*/true},
      {"--fix", "AXIS[=SIZE]", "hold an axis at this size, or at the one that it has",
       [&own](std::string_view text) { return AddFixedAxis(text, *own.add_fixed()); }},
      {"--max-meshes", "N",
       absl::StrCat("if there are more meshes, search among them (default ",
                    api::kDefaultSweepMeshes, ")"),
       [&own](std::string_view text) {
         own.set_max_meshes(CountUpTo(api::kMostSweepMeshes, text));
         return own.max_meshes() > 0;
       }},
      {"--items-per-step", "N", "tokens or examples in a step, to show how many a second",
       [&own](std::string_view text) {
         double items = 0;
         if (!absl::SimpleAtod(text, &items)) return false;
         own.set_items_per_step(items);
         return std::isfinite(items) && items > 0;
       }},
      SwitchFlag("--all", "list every mesh that was tried", settings.all),
      JobsFlag(settings),
  };
  for (Flag& flag : PlanFlags(settings)) flags.push_back(std::move(flag));
  return flags;
}

}  // namespace

Command SweepCommand() {
  const auto own = std::make_shared<v1::SweepRequest>();
  return {.name = "sweep",
          .summary = "Rank the ways to share a number of devices among a program's mesh axes",
          .examples =
              "  shardc sweep step.mlir --devices 1024 --hardware h100\n"
              "  shardc sweep step.mlir --devices 256 --fix tensor=8 --memory-limit 80GB\n",
          .formats = {"text", "json"},
          .flags = [own](Settings& settings) { return SweepFlags(settings, *own); },
          .run = [own](Job& job) { return Sweep(job, *own); }};
}

}  // namespace shardc::client
