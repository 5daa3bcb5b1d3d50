#include "core/api/audit.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/api/checks.h"
#include "core/api/diagnostics.h"
#include "core/api/pipeline.h"
#include "core/api/plan_parts.h"
#include "core/api/reply.h"
#include "core/api/request.h"
#include "core/api/sharding_messages.h"
#include "core/api/warnings.h"
#include "core/base/figure.h"
#include "core/base/status_macros.h"
#include "core/cost/estimate.h"
#include "core/cost/trip_count.h"
#include "core/explain/warn/host.h"
#include "core/explain/warn/unknowns.h"
#include "core/formats/hlo/read.h"
#include "core/ir/origins.h"

namespace shardc::api {
namespace {

constexpr size_t kMostMeshes = 64;

// JAX's primitives that are collectives.
constexpr auto kWrittenCollectives = std::to_array<std::string_view>(
    {"all_gather", "all_gather_invariant", "all_gather_reduced", "all_to_all", "pbroadcast", "pmax",
     "pmin", "ppermute", "precv", "psum", "psum2", "psum_invariant", "ragged_all_to_all",
     "reduce_scatter", "unreduced_psum", "unreduced_reduce_scatter"});

absl::Status RefuseWhatPlans(const v1::CompileRequest& request) {
  const v1::Program& program = request.program();
  const v1::PlanOptions& options = request.options();
  const auto has_rule = [](const v1::KernelOverride& kernel) { return !kernel.rule().empty(); };
  const auto wants = [&](v1::Part part) { return Wants(request, part); };
  const std::pair<std::string_view, bool> fields[] = {
      {"program.functions", !program.functions().empty()},
      {"program.entry", !program.entry().empty()},
      {"program.dialect", program.dialect() != v1::DIALECT_UNSPECIFIED},
      {"program.replica_count", program.has_replica_count()},
      {"program.partition_count", program.has_partition_count()},
      {"overrides.free_constraints", !request.overrides().free_constraints().empty()},
      {"overrides.sizes", !request.overrides().sizes().empty()},
      {"overrides.kernels", std::ranges::any_of(request.overrides().kernels(), has_rule)},
      {"options.no_search", options.no_search()},
      {"options.solve", options.solve()},
      {"options.memory_limit_bytes", options.memory_limit_bytes() != 0},
      {"options.keep_special_values", options.keep_special_values()},
      {"parts", wants(v1::PART_UNSPECIFIED) || wants(v1::PART_VALUES) ||
                    wants(v1::PART_STABLEHLO) || wants(v1::PART_SHARD) ||
                    wants(v1::PART_DEVICE_PROGRAM)},
  };
  for (const auto& [field, is_set] : fields) {
    if (!is_set) continue;
    return InField(field, BadRequest("this is for making a plan, and XLA has made this one",
                                     "leave it out, or call Compile with the lowered program"));
  }
  if (program.text().empty() || program.data().empty()) return absl::OkStatus();
  return InField("program", BadRequest("the program is given in more than one form",
                                       "give only one of text and data"));
}

absl::StatusOr<hlo::CompiledModule> ReadModule(const v1::CompileRequest& request,
                                               Context& context) {
  const v1::Program& program = request.program();
  ASSIGN_OR_RETURN(Overrides overrides, ReadOverrides(request.overrides(), context.limits()));
  std::vector<Mesh> meshes;
  if (overrides.mesh.has_value()) {
    meshes.push_back(*overrides.mesh);
  } else {
    overrides.mesh_place = {.field = "program.meshes"};
    for (const v1::Mesh& message : program.meshes()) {
      const std::string field = Indexed("program.meshes", std::ssize(meshes));
      ASSIGN_OR_RETURN(Mesh mesh, InField(field, ReadMesh(message, context.limits())));
      if (std::ranges::count(meshes, mesh.name, &Mesh::name) > 0 || meshes.size() == kMostMeshes) {
        return InField(field, BadRequest("the mesh has another's name, or is one too many",
                                         absl::StrCat("give at most ", kMostMeshes,
                                                      " meshes, each with a name of its own")));
      }
      meshes.push_back(std::move(mesh));
    }
  }
  return hlo::ReadCompiled(program.text().empty() ? program.data() : program.text(),
                           std::move(meshes), overrides, context);
}

absl::StatusOr<Compiled> Cost(hlo::CompiledModule& module, const v1::PlanOptions& choices,
                              Context& context) {
  ASSIGN_OR_RETURN(PartitionOptions options, ReadPlanOptions(choices));
  RETURN_IF_ERROR(TakeKnownTrips(module.device.program));
  Compiled plan = {{.device = std::move(module.device)}, {}, {}};
  const Tables& tables = plan.device.program.tables();
  if (options.hardware.has_value()) {
    options.hardware->eager = false;  // The module says what is fused.
    ASSIGN_OR_RETURN(plan.machine, hardware::Machine::Create(*options.hardware, tables.meshes(),
                                                             tables.mesh_copies()));
  }
  ASSIGN_OR_RETURN(plan.estimate,
                   EstimateCosts(plan.device, plan.machine.has_value() ? &*plan.machine : nullptr,
                                 /*memory_limit_bytes=*/0, context, &module.compilation));
  if (plan.machine.has_value()) {
    WarnOfUnknownHostTime(plan.device.program, plan.estimate.timeline.host, *options.hardware,
                          context);
  }
  if (module.scheduled) return plan;
  plan.estimate.timeline.exact_times = plan.estimate.timeline.exact_memory = false;
  plan.estimate.schedule.totals.peak_memory_bytes.exact = false;
  context.Warn({.code = "NOT_SCHEDULED",
                .cause = "XLA has not finished compiling this module, so its collectives may still "
                         "change, and its memory and times are rough",
                .fix = "give compiled.as_text(), or the dump named *after_optimizations.txt"});
  return plan;
}

void MarkUnknown(const std::vector<bool>& known, List<v1::Tensor>& tensors) {
  for (int i = 0; i < tensors.size(); ++i) {
    if (known[i]) continue;
    tensors[i].set_sharding_unknown(true);
    tensors[i].mutable_sharding()->set_spec("?");
  }
}

// The primitive that ends a name scope, such as "dot_general". May be empty.
std::string_view PrimitiveOf(const Tables& tables, OriginId origin) {
  if (!origin.valid()) return {};
  const std::string_view scope = tables.origins()[origin].scope;
  const size_t slash = scope.rfind('/');
  if (slash == std::string_view::npos) return {};
  const std::string_view last = scope.substr(slash + 1);
  const bool is_word =
      std::ranges::all_of(last, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
  return is_word ? last : std::string_view();
}

// All that a compiled module says of why a collective is there is the primitive that it came from.
struct Purpose {
  Purpose(const Program& program, const Transfer& transfer)
      : location(program.op(transfer.op).location()),
        primitive(PrimitiveOf(program.tables(), location.origin)),
        written(absl::c_linear_search(kWrittenCollectives, primitive)) {}

  Location location;
  std::string_view primitive;
  bool written;
};

void WritePurposes(const CostedPlan& plan, v1::Schedule& out) {
  for (int i = 0; i < out.collectives_size(); ++i) {
    const Purpose purpose(plan.device.program, plan.estimate.schedule.transfers[i]);
    v1::Collective& collective = *out.mutable_collectives(i);
    collective.set_op(purpose.primitive);
    collective.set_reason(purpose.written ? v1::REASON_WRITTEN_BY_USER : v1::REASON_CHOSEN_BY_XLA);
  }
}

v1::Cause NewCause(const Tables& tables, const Transfer& transfer, const Purpose& purpose) {
  v1::Cause cause;
  const std::string moved = absl::StrCat(FormatType(tables[transfer.operand]), " from each device");
  const std::string op = absl::StrCat("`", purpose.primitive, "`");
  cause.set_text(purpose.written
                     ? absl::StrCat("The program's own ", op, " takes ", moved, ".")
                     : absl::StrCat("XLA exchanges ", moved,
                                    purpose.primitive.empty() ? "" : " for " + op, "."));
  cause.set_kind(purpose.written ? v1::CAUSE_KIND_WRITTEN : v1::CAUSE_KIND_CHOSEN_BY_XLA);
  cause.set_collective_kind(KindMessage(transfer.kind));
  WriteAxes(tables.meshes(), transfer.axes, *cause.mutable_axes());
  cause.set_op(purpose.primitive);
  WriteLocation(tables, purpose.location, *cause.mutable_location());
  return cause;
}

// Collectives share a cause if they do the same to one type, for one line in all the layers.
absl::Status WriteCausesOfXla(const CostedPlan& plan, Context& context, v1::CompileResponse& out) {
  using Likeness = std::tuple<TransferKind, int32_t, TypeId, std::string_view, std::string_view,
                              int32_t, std::string>;
  const Tables& tables = plan.device.program.tables();
  const Schedule& schedule = plan.estimate.schedule;
  std::map<Likeness, size_t> numbers;
  std::vector<std::pair<Figure, v1::Cause>> causes;
  for (int i = 0; i < std::ssize(schedule.transfers); ++i) {
    const Transfer& transfer = schedule.transfers[i];
    const Purpose purpose(plan.device.program, transfer);
    const OriginId id = purpose.location.origin;
    const Origin origin = id.valid() ? tables.origins()[id] : Origin();
    RETURN_IF_ERROR(context.Poll(1 + std::ssize(origin.scope) / 16));
    const Likeness likeness = {transfer.kind,       transfer.groups, transfer.operand,
                               purpose.primitive,   origin.file,     origin.line,
                               ScopeKey(tables, id)};
    const size_t number = numbers.try_emplace(likeness, causes.size()).first->second;
    if (number == causes.size()) causes.emplace_back(Figure(), NewCause(tables, transfer, purpose));
    auto& [bytes, cause] = causes[number];
    if (transfer.counted) bytes = bytes + transfer.received_bytes * transfer.count;
    cause.add_collectives(i);
  }
  std::ranges::stable_sort(causes, {}, [](const auto& cause) { return -cause.first.value; });
  for (auto& [bytes, cause] : causes) {
    cause.set_bytes(bytes.value);
    cause.set_exact(bytes.exact);
    if (const Figure total = schedule.totals.bytes; total.exact) {
      cause.set_share(static_cast<double>(bytes.value) /
                      std::max(static_cast<double>(total.value), 1.0));
    }
    for (const int32_t i : cause.collectives()) {
      if (out.has_schedule())
        out.mutable_schedule()->mutable_collectives(i)->set_cause(out.causes_size());
    }
    *out.add_causes() = std::move(cause);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status RunAudit(const v1::CompileRequest& request, Context& context,
                      v1::CompileResponse& response) {
  RETURN_IF_ERROR(RefuseWhatPlans(request));
  context.set_keeps_call_stacks(Wants(request, v1::PART_CALL_STACKS));
  ASSIGN_OR_RETURN(hlo::CompiledModule module, ReadModule(request, context));
  ASSIGN_OR_RETURN(const Compiled plan, Cost(module, request.options(), context));

  RETURN_IF_ERROR(WritePlan(request, *plan.device.source, plan, context, response));
  response.mutable_summary()->set_planner(v1::PLANNER_XLA);
  MarkUnknown(module.known_arguments, *response.mutable_arguments());
  MarkUnknown(module.known_results, *response.mutable_results());
  if (response.has_schedule()) WritePurposes(plan, *response.mutable_schedule());
  if (Wants(request, v1::PART_CAUSES)) RETURN_IF_ERROR(WriteCausesOfXla(plan, context, response));
  WarnOfAllUnknowns(plan.device, plan.estimate.schedule, context);
  WriteWarnings(plan.device.program, context, *response.mutable_diagnostics());
  return ApplyChecks(request.checks(), context, response);
}

}  // namespace shardc::api
