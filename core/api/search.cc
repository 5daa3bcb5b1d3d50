#include "core/api/search.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/api/diagnostics.h"
#include "core/api/pipeline.h"
#include "core/api/plan_reply.h"
#include "core/api/request.h"
#include "core/api/sharding_messages.h"
#include "core/api/unsearched.h"
#include "core/base/allowances.h"
#include "core/base/amounts.h"
#include "core/base/limits.h"
#include "core/base/select.h"
#include "core/base/status_macros.h"
#include "core/check/check.h"
#include "core/ops/table.h"
#include "core/search/auto/auto_shard.h"
#include "core/search/auto/rules.h"
#include "core/search/auto/strategy.h"

namespace shardc::api {
namespace {

using autoshard::Outcome;

static_assert(static_cast<int>(autoshard::Role::kCache) + 1 == v1::ARGUMENT_ROLE_CACHE);
static_assert(static_cast<int>(autoshard::Parallelism::kCache) + 1 == v1::PARALLELISM_CACHE);

absl::StatusOr<autoshard::Options> ReadOptions(const v1::SearchRequest& request,
                                               const Limits& limits) {
  if (request.options().no_search()) {
    return InField("options.no_search", BadRequest("a search cannot be made without searching",
                                                   "leave it out, or use Compile"));
  }
  if (request.devices() < 0 || request.devices() > limits.max_devices) {
    return InField("devices",
                   BadRequest(absl::StrCat("a mesh cannot have ", request.devices(), " devices"),
                              absl::StrCat("give from 1 to ", limits.max_devices)));
  }
  if (request.devices() > 0 && request.overrides().has_mesh()) {
    return InField("devices", BadRequest("both a mesh and a number of devices are given",
                                         "give the mesh, or the number to have a mesh chosen"));
  }
  autoshard::Options options{.devices = request.devices(),
                             .alternatives = !request.no_alternatives()};
  ASSIGN_OR_RETURN(options.overrides, ReadOverrides(request.overrides(), limits));
  ASSIGN_OR_RETURN(options.plan, ReadPlanOptions(request.options()));
  for (int i = 0; i < request.free_size(); ++i)
    options.freed.push_back({request.free(i), {.field = Indexed("free", i)}});
  for (int i = 0; i < request.ties_size(); ++i) {
    options.ties.push_back(
        {request.ties(i).arguments(), request.ties(i).results(), {.field = Indexed("ties", i)}});
  }
  return options;
}

void WriteShardings(const Tables& tables, absl::Span<const ShardingId> shardings, int mesh,
                    List<v1::ShardingOverride>& out) {
  std::vector<ShardingId> order;
  std::map<ShardingId, std::vector<int>> positions;
  for (int i = 0; i < std::ssize(shardings); ++i) {
    if (!positions.contains(shardings[i])) order.push_back(shardings[i]);
    positions[shardings[i]].push_back(i);
  }
  for (const ShardingId id : order) {
    for (const std::string& selector : PositionSelectors(positions[id])) {
      v1::ShardingOverride& added = *out.Add();
      added.set_select(selector);
      added.mutable_sharding()->set_spec(ValidUtf8(FormatSpec(tables.meshes(), tables[id])));
      if (const int own = tables[id].mesh().value_or(mesh); own != mesh)
        added.mutable_sharding()->set_mesh(ValidUtf8(tables.meshes()[own].name));
    }
  }
}

void WriteOverrides(const v1::SearchRequest& request, const DeviceProgram& device, int mesh,
                    v1::Overrides& out) {
  const Tables& tables = device.program.tables();
  out = request.overrides();
  for (const std::string& select : request.free()) {
    if (const auto glob = autoshard::ConstraintsFreedBy(select)) out.add_free_constraints(*glob);
  }
  out.clear_mesh();
  out.clear_arguments();
  out.clear_results();
  WriteMesh(tables.meshes()[mesh], *out.mutable_mesh());
  const autoshard::Boundary boundary = autoshard::BoundaryOf(device);
  WriteShardings(tables, boundary.arguments, mesh, *out.mutable_arguments());
  WriteShardings(tables, boundary.results, mesh, *out.mutable_results());
}

void WriteStrategy(const autoshard::Strategist& strategist, const Outcome& outcome,
                   v1::Strategy& out) {
  const Mesh& mesh = outcome.program.meshes()[outcome.mesh];
  const std::vector<autoshard::AxisUse> uses = strategist.Uses(outcome.mesh);
  out.set_text(ValidUtf8(autoshard::StrategyText(uses, mesh)));
  for (const autoshard::AxisUse& use : uses) {
    v1::AxisUse& added = *out.add_axes();
    added.set_axis(ValidUtf8(mesh.axes[use.axis].name));
    added.set_text(ValidUtf8(use.text));
    for (const autoshard::Parallelism parallelism : use.parallelisms)
      added.add_parallelisms(static_cast<v1::Parallelism>(static_cast<int>(parallelism) + 1));
  }
}

void WriteRules(const autoshard::Strategist& strategist, const Outcome& outcome,
                v1::SearchResponse& out) {
  const Program& program = outcome.program;
  const auto [shardings, results] = autoshard::BoundaryOf(outcome.best->plan.device);
  const std::vector<autoshard::Family> families =
      autoshard::FindFamilies(program, shardings, strategist.roles());
  for (const auto& [name, arguments] : families) {
    v1::ShardingRule& rule = *out.add_rules();
    rule.set_name(ValidUtf8(name));
    rule.mutable_arguments()->Assign(arguments.begin(), arguments.end());
    rule.set_type(ValidUtf8(FormatType(program.type(program.main().arguments[arguments[0]]))));
    WriteSharding(program.meshes(), program.tables()[shardings[arguments[0]]],
                  *rule.mutable_sharding());
    rule.set_role(
        static_cast<v1::ArgumentRole>(static_cast<int>(strategist.roles()[arguments[0]]) + 1));
  }
  std::vector<std::pair<int, ShardingId>> other_results;
  for (int i = 0; i < std::ssize(results); ++i) {
    if (!std::ranges::binary_search(outcome.ties, i, {}, &autoshard::Tie::result))
      other_results.emplace_back(i, results[i]);
  }
  out.set_code(ValidUtf8(autoshard::JaxCode(program, outcome.mesh, shardings, families,
                                            strategist.roles(), other_results)));
}

std::string HoldsOver(const Outcome& outcome, bool in_bytes) {
  const autoshard::Proof& proof = *outcome.proof;
  const MeshSpan meshes = outcome.program.meshes();
  const bool all_axes = proof.breadth.axes == AllAxes(meshes, outcome.mesh);
  std::string text = absl::StrCat("the candidates on this mesh, which place ",
                                  all_axes ? "whole axes" : AxisNames(meshes, proof.breadth.axes),
                                  proof.breadth.wide ? " in any order" : " in the mesh's order",
                                  all_axes ? "" : " and leave the other axes as found",
                                  outcome.layers > 1 ? ", alike in equal layers" : "");
  if (std::isfinite(proof.capacity)) {
    absl::StrAppend(&text, ", within ",
                    FormatBytes(static_cast<int64_t>(std::min(proof.capacity, 9e18))),
                    " by the quick model of memory");
  }
  if (std::isfinite(proof.most_flops))
    absl::StrAppend(&text, ", with flops at most ", std::lround(100 * kFlopAllowance),
                    "% over the fewest");
  const auto bytes = static_cast<double>(outcome.best->totals().bytes.value);
  if (proof.bytes_per_element > 0) {
    absl::StrAppend(&text, "; with so few flops, ", std::lround(1 / proof.bytes_per_element),
                    " elements computed count as a byte, so these are not the plan's bytes");
  } else if (in_bytes && bytes < 0.99 * proof.lower_bound - 1) {
    text += "; the plan lies outside those, and moves less";
  }
  const auto communicates = [&](OpId id) {
    return Has(outcome.program.op(id), Trait::kCommunicates);
  };
  if (std::ranges::any_of(outcome.program.op_ids(), communicates))
    text += "; the program's own collectives are left out of the cost";
  return ValidUtf8(text);
}

void WriteBound(const Outcome& outcome, const PartitionOptions& options, v1::SearchBound& out) {
  const autoshard::Proof& proof = *outcome.proof;
  out.set_unit(options.ForTime() ? "seconds" : "bytes");
  out.set_cost(proof.cost);
  out.set_lower_bound(proof.lower_bound);
  // Less than a byte only settles ties.
  const double open = proof.cost - proof.lower_bound;
  out.set_gap(open > (options.ForTime() ? 0 : 1) ? open / proof.cost : 0);
  out.set_holds_over(HoldsOver(outcome, out.unit() == "bytes"));
  out.set_ops(outcome.ops);
  out.set_classes(outcome.classes);
  out.set_candidates(proof.candidates);
  out.set_layers(outcome.layers);
  out.set_steps(outcome.steps);
}

void WriteNoFit(const Outcome& outcome, const v1::Summary& summary, v1::NoFit& out) {
  const v1::MemoryEstimate& memory = summary.memory();
  out.set_excess_bytes(summary.peak_memory_bytes() - outcome.limit_bytes);
  std::string text = absl::StrCat(
      "No plan was found within ", FormatBytes(outcome.limit_bytes), ": the smallest needs ",
      FormatBytes(summary.peak_memory_bytes()), ", which is ", FormatBytes(out.excess_bytes()),
      " too much. Arguments take ", FormatBytes(memory.argument_bytes()), ", results ",
      FormatBytes(memory.result_bytes()), " and temporaries ",
      FormatBytes(memory.temporary_bytes()), ".");
  if (!memory.live().empty()) {
    const v1::LiveValue& largest = memory.live(0);
    absl::StrAppend(&text, " The largest part is ", FormatBytes(largest.bytes()), " in ",
                    FormatCount(largest.count(), "tile"), " of ", largest.local_type(), ".");
  }
  if (outcome.fewest_devices.has_value()) {
    out.set_fewest_devices(*outcome.fewest_devices);
    absl::StrAppend(&text, " It should fit on ", FormatCount(*outcome.fewest_devices, "device"),
                    ". Or try");
  } else {
    absl::StrAppend(
        &text,
        " More devices do not help, as what fills the memory is annotated or cannot be split. Try");
  }
  out.set_text(absl::StrCat(text, outcome.meshes.empty() ? " another mesh (--devices)," : "",
                            " a smaller batch, donated state, or jax.checkpoint."));
}

}  // namespace

absl::Status RunSearch(const v1::SearchRequest& request, Context& context,
                       v1::SearchResponse& response) {
  v1::CompileRequest wanted;  // It has no program, so it gives the reply no digest.
  *wanted.mutable_options() = request.options();
  *wanted.mutable_parts() = request.parts();
  *wanted.mutable_checks() = request.checks();
  RETURN_IF_ERROR(PrepareReply(wanted, context));
  ASSIGN_OR_RETURN(const autoshard::Options options, ReadOptions(request, context.limits()));
  ASSIGN_OR_RETURN(Program given, LoadAsWritten(request.program(), {}, context));
  ASSIGN_OR_RETURN(Outcome outcome, autoshard::AutoShard(std::move(given), options, context));
  RETURN_IF_ERROR(CheckLayouts(outcome.best->plan.device, context));

  const autoshard::Strategist strategist(outcome.best->plan.device, outcome.ties);
  WriteOverrides(request, outcome.best->plan.device, outcome.mesh, *response.mutable_overrides());
  WriteStrategy(strategist, outcome, *response.mutable_strategy());
  WriteRules(strategist, outcome, response);
  for (const autoshard::Tie tie : outcome.ties) {
    v1::TiedPair& pair = *response.add_ties();
    pair.set_argument(tie.argument);
    pair.set_result(tie.result);
  }
  if (outcome.proof.has_value()) WriteBound(outcome, options.plan, *response.mutable_bound());
  for (const autoshard::FoundPtr& found : outcome.alternatives) {
    RETURN_IF_ERROR(context.Poll(found->plan.device.steps.size()));
    v1::Alternative& added = *response.add_alternatives();
    WriteOverrides(request, found->plan.device, outcome.mesh, *added.mutable_overrides());
    WriteStrategy(autoshard::Strategist(found->plan.device, outcome.ties), outcome,
                  *added.mutable_strategy());
    added.set_fits(outcome.limit_bytes == 0 || found->peak_bytes() <= outcome.limit_bytes);
    *added.mutable_summary() = Summarize({std::move(found->plan), {}, {}});
    added.mutable_summary()->mutable_memory()->clear_live();
  }
  for (const autoshard::RankedMesh& mesh : outcome.meshes) {
    v1::TriedMesh& added = *response.add_meshes();
    added.mutable_sizes()->Assign(mesh.sizes.begin(), mesh.sizes.end());
    added.set_cost(mesh.cost);
    added.set_fits(mesh.fits);
  }
  if (outcome.limit_bytes > 0) response.set_memory_limit_bytes(outcome.limit_bytes);

  ASSIGN_OR_RETURN(Variance variance, FindVariance(outcome.program, context));
  const Compiled plan{std::move(outcome.best->plan), std::move(outcome.propagation),
                      std::move(variance)};
  RETURN_IF_ERROR(WriteReply(wanted, outcome.program, plan, context, *response.mutable_plan()));
  if (!outcome.fits) WriteNoFit(outcome, response.plan().summary(), *response.mutable_no_fit());
  return absl::OkStatus();
}

}  // namespace shardc::api
