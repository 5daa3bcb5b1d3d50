#include "client/cli/commands.h"

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "client/cli/json.h"
#include "client/cli/stacks.h"
#include "client/cli/text_capabilities.h"
#include "client/cli/text_diagnostics.h"
#include "client/cli/text_output.h"
#include "client/cli/text_planner.h"
#include "core/base/status_macros.h"
#include "google/protobuf/text_format.h"

namespace shardc::client {
namespace {

// Flags.

// Cuts `text` at the separator found at `at`. False if there is none, or a part is empty.
bool Cut(std::string_view text, size_t at, std::string_view& left, std::string_view& right) {
  if (at == std::string_view::npos) return false;
  left = text.substr(0, at);
  right = text.substr(at + 1);
  return !left.empty() && !right.empty();
}

// A flag whose value is N=REST, where N selects arguments or results.
Flag SelectingFlag(std::string_view name, std::string_view value, std::string help,
                   const std::function<bool(std::string_view select, std::string_view rest)>& add) {
  return {name, std::string(value), std::move(help), [add](std::string_view text) {
            std::string_view select;
            std::string_view rest;
            return Cut(text, text.find('='), select, rest) && add(select, rest);
          }};
}

Flag ShardingFlag(std::string_view name, std::string help,
                  google::protobuf::RepeatedPtrField<v1::ShardingOverride>& overrides) {
  return SelectingFlag(name, "N=SPEC", std::move(help),
                       [&overrides](std::string_view select, std::string_view spec) {
                         v1::ShardingOverride& added = *overrides.Add();
                         added.set_select(select);
                         added.mutable_sharding()->set_spec(spec);
                         return true;
                       });
}

Flag SizeFlag(v1::Overrides& overrides) {
  return SelectingFlag("--size", "N=DIM:SIZE", "bind a dynamic dimension of argument N",
                       [&overrides](std::string_view select, std::string_view rest) {
                         std::string_view dim_text;
                         std::string_view size_text;
                         int32_t dim = 0;
                         int64_t size = 0;
                         if (!Cut(rest, rest.find(':'), dim_text, size_text) ||
                             !absl::SimpleAtoi(dim_text, &dim) ||
                             !absl::SimpleAtoi(size_text, &size)) {
                           return false;
                         }
                         v1::SizeBinding& added = *overrides.add_sizes();
                         added.set_select(select);
                         added.set_dim(dim);
                         added.set_size(size);
                         return true;
                       });
}

Flag KernelFlag(std::string_view name, std::string_view value, std::string help,
                std::string* (v1::KernelOverride::*field)(), v1::Overrides& overrides) {
  return SelectingFlag(name, value, std::move(help),
                       [&overrides, field](std::string_view select, std::string_view rest) {
                         v1::KernelOverride& added = *overrides.add_kernels();
                         added.set_select(select);
                         *(added.*field)() = rest;
                         return true;
                       });
}

Flag TripCountFlag(v1::Overrides& overrides) {
  return SelectingFlag("--trip-count", "LOOP=N",
                       "how often a loop runs, if the program does not say",
                       [&overrides](std::string_view select, std::string_view rest) {
                         int64_t count = 0;
                         if (!absl::SimpleAtoi(rest, &count)) return false;
                         v1::TripCountOverride& added = *overrides.add_trip_counts();
                         added.set_select(select);
                         added.set_count(count);
                         return true;
                       });
}

Flag RangeFlag(v1::VerifyRequest& request) {
  return SelectingFlag("--range", "N=MIN:MAX", "inclusive range of argument N's random values",
                       [&request](std::string_view select, std::string_view rest) {
                         std::string_view min_text;
                         std::string_view max_text;
                         double min = 0;
                         double max = 0;
                         if (!Cut(rest, rest.find(':'), min_text, max_text) ||
                             !absl::SimpleAtod(min_text, &min) ||
                             !absl::SimpleAtod(max_text, &max)) {
                           return false;
                         }
                         v1::InputRange& added = *request.add_ranges();
                         added.set_select(select);
                         added.set_min(min);
                         added.set_max(max);
                         return std::isfinite(max - min) && min <= max;
                       });
}

std::vector<Flag> OverrideFlags(Settings& settings) {
  v1::Overrides& overrides = settings.overrides;
  return {
      {"--entry", "NAME", "the function to compile (default main)",
       [&settings](std::string_view text) {
         settings.entry = text;
         return !text.empty();
       }},
      {"--mesh", "x=2,y=4", "replace the program's mesh, or give it one",
       [&overrides](std::string_view text) {
         overrides.mutable_mesh()->set_spec(text);
         return true;
       }},
      ShardingFlag("--arg", "shard argument N: a position, a name or a glob",
                   *overrides.mutable_arguments()),
      ShardingFlag("--result", "shard result N", *overrides.mutable_results()),
      {"--free-constraints", "GLOB", "ignore the sharding constraints in such name scopes",
       [&overrides](std::string_view glob) {
         overrides.add_free_constraints(glob);
         return !glob.empty();
       }},
      SizeFlag(overrides),
      TripCountFlag(overrides),
      KernelFlag("--kernel-rule", "NAME=RULE", "how a custom call can be split",
                 &v1::KernelOverride::mutable_rule, overrides),
      KernelFlag("--kernel-flops", "NAME=FLOPS", "its work, as a number or as in 2*a0*a1*b1",
                 &v1::KernelOverride::mutable_flops, overrides),
  };
}

std::vector<Flag> ConvertFlags(Settings& settings) {
  std::vector<Flag> flags = OverrideFlags(settings);
  flags.push_back(StacksFlag(settings));
  return flags;
}

std::vector<Flag> VerifyFlags(Settings& settings) {
  v1::VerifyRequest& request = settings.verify;
  std::vector<Flag> flags = PlanFlags(settings);
  flags.push_back(RangeFlag(request));
  flags.push_back({"--seed", "N", "of the random inputs (default 0)", [&](std::string_view text) {
                     uint64_t seed = 0;
                     if (!absl::SimpleAtoi(text, &seed)) return false;
                     request.set_seed(seed);
                     return true;
                   }});
  flags.push_back({"--dynamic-size", "N", "run unbound dynamic dimensions at this size",
                   [&](std::string_view text) {
                     int64_t size = 0;
                     if (!absl::SimpleAtoi(text, &size)) return false;
                     request.set_dynamic_size(size);
                     return size >= 0;
                   }});
  return flags;
}

std::vector<Flag> ReshardFlags(Settings& settings) {
  v1::PlanReshardRequest& request = settings.reshard;
  std::vector<Flag> flags = {
      TextFlag("--mesh", "x=2,y=4", "the devices", *request.mutable_mesh()->mutable_spec()),
      TextFlag("--type", "TYPE", "the whole tensor, such as 8x16xi8", *request.mutable_type()),
      TextFlag("--from", "SPEC", "how it lies now", *request.mutable_source()->mutable_spec()),
      TextFlag("--to", "SPEC", "how it must lie", *request.mutable_target()->mutable_spec()),
  };
  for (Flag& flag : flags) flag.required = true;
  flags.push_back(TextFlag("--hardware", "NAME|FILE",
                           "estimate its time on a profile, such as h100", settings.hardware_flag));
  return flags;
}

// Commands.

absl::StatusOr<Output> Reshard(Job& job) {
  v1::PlanReshardRequest request = job.settings.reshard;
  if (job.settings.hardware.has_value()) *request.mutable_hardware() = *job.settings.hardware;
  v1::PlanReshardResponse plan;
  RETURN_IF_ERROR(job.client.PlanReshard(request, plan));
  Output output;
  output.text = job.settings.format == "json" ? Json(plan) : FormatReshard(plan);
  return output;
}

absl::StatusOr<Output> Verify(Job& job) {
  v1::VerifyRequest request = job.settings.verify;
  request.mutable_program()->Swap(job.request.mutable_program());
  *request.mutable_overrides() = job.request.overrides();
  *request.mutable_options() = job.request.options();
  v1::VerifyResponse outcome;
  RETURN_IF_ERROR(job.client.Verify(request, outcome));
  outcome.set_planner(v1::PLANNER_SHARDC);  // An older server does not say.
  Output output = WarningsOf(outcome);
  output.check_failed = outcome.verdict() != v1::VERDICT_PASSED;
  output.text = job.settings.format == "json" ? Json(outcome)
                                              : absl::StrCat(FormatVerdict(job.file, outcome),
                                                             WhosePlan(v1::Summary()), "\n");
  return output;
}

absl::StatusOr<Output> Convert(Job& job) {
  v1::ConvertRequest request;
  request.mutable_program()->Swap(job.request.mutable_program());
  request.mutable_overrides()->Swap(job.request.mutable_overrides());
  request.set_call_stacks(WantsStacks(job.settings, job.request));
  v1::ConvertResponse response;
  RETURN_IF_ERROR(job.client.Convert(request, response));
  Output output = WarningsOf(response);
  v1::CompileRequest& converted = job.request;
  converted.clear_overrides();
  SetParts(job.settings, PartsOf(converted), converted);
  converted.mutable_program()->Swap(response.mutable_program());
  if (job.settings.format == "json") {
    output.text = JsonWithoutZeros(converted);
  } else if (job.settings.format == "binary") {
    output.text = converted.SerializeAsString();
  } else {
    google::protobuf::TextFormat::Printer printer;
    printer.SetUseShortRepeatedPrimitives(true);
    printer.PrintToString(converted, &output.text);
  }
  return output;
}

absl::StatusOr<Output> Capabilities(Job& job) {
  v1::GetCapabilitiesResponse response;
  RETURN_IF_ERROR(job.client.GetCapabilities(response));
  Output output;
  output.text = job.settings.format == "json" ? Json(response) : FormatCapabilities(response);
  return output;
}

}  // namespace

std::vector<Flag> PlanFlags(Settings& settings) {
  std::vector<Flag> flags = OverrideFlags(settings);
  flags.push_back(SwitchFlag("--no-search", "partition the propagated layouts as they are",
                             settings.no_search));
  flags.push_back(
      SwitchFlag("--solve", "choose the layouts with the solver of `search`", settings.solve));
  flags.push_back(BytesFlag("--memory-limit", "most memory per device, such as 80GiB",
                            settings.memory_limit_bytes));
  flags.push_back(TextFlag("--hardware", "NAME|FILE",
                           "minimise estimated time on a profile, such as h100",
                           settings.hardware_flag));
  flags.push_back(SwitchFlag("--minimize-bytes", "with --hardware, time the plan of fewest bytes",
                             settings.minimize_bytes));
  flags.push_back(SwitchFlag("--keep-special-values",
                             "finish sums before ops that could make a NaN of an infinity",
                             settings.keep_special_values));
  return flags;
}

Flag JobsFlag(Settings& settings) {
  return CountFlag("--jobs", "compilations at once (default: one for each core)", settings.jobs);
}

std::vector<Command> Commands() {
  return {
      CompileCommand(),
      SearchCommand(),
      AuditCommand(),
      ExplainCommand(),
      ReportCommand(),
      DiffCommand(),
      SweepCommand(),
      {.name = "reshard",
       .summary = "Find the cheapest way from one sharding of a tensor to another",
       .examples = "  shardc reshard --mesh x=2,y=2,z=2 --type 8x16xi8 \\\n"
                   "      --from \"P(('x','y'),'z')\" --to \"P('x',('y','z'))\"\n",
       .takes_file = false,
       .formats = {"text", "json"},
       .flags = ReshardFlags,
       .run = Reshard},
      {.name = "verify",
       .summary = "Run the plan on simulated devices, and compare it with the program",
       .examples = "  shardc verify step.mlir --range 3=0:255\n",
       .formats = {"text", "json"},
       .flags = VerifyFlags,
       .run = Verify},
      {.name = "convert",
       .summary = "Print a program as a typed request, which needs no MLIR",
       .examples = "  shardc convert step.mlir > step.json\n",
       .formats = {"json", "textproto", "binary"},
       .flags = ConvertFlags,
       .run = Convert},
      CalibrateCommand(),
      DigestCommand(),
      {.name = "capabilities",
       .summary = "List the supported ops and element types, and the limits",
       .examples = "  shardc capabilities --server 127.0.0.1:50051\n",
       .takes_file = false,
       .formats = {"text", "json"},
       .flags = [](Settings&) { return std::vector<Flag>(); },
       .run = Capabilities},
      CompletionCommand(),
  };
}

void ApplySettings(const Settings& settings, v1::CompileRequest& request) {
  if (!settings.entry.empty()) request.mutable_program()->set_entry(settings.entry);
  if (settings.overrides.has_mesh()) request.mutable_overrides()->clear_mesh();
  request.mutable_overrides()->MergeFrom(settings.overrides);
  if (settings.no_search) request.mutable_options()->set_no_search(true);
  if (settings.solve) request.mutable_options()->set_solve(true);
  if (settings.memory_limit_bytes > 0) {
    request.mutable_options()->set_memory_limit_bytes(settings.memory_limit_bytes);
  }
  if (settings.minimize_bytes) request.mutable_options()->set_minimize_bytes(true);
  if (settings.keep_special_values) request.mutable_options()->set_keep_special_values(true);
  if (settings.hardware.has_value()) {
    *request.mutable_options()->mutable_hardware() = *settings.hardware;
  }
}

}  // namespace shardc::client
