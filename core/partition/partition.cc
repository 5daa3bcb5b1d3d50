#include "core/partition/partition.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/lower/lower.h"
#include "core/ops/rules/rules.h"
#include "core/partition/warnings.h"
#include "core/plan/plan.h"
#include "core/schedule/schedule.h"
#include "core/simplify/simplify.h"

namespace shardc {
namespace {

// Under a memory limit, each gives up more bytes for memory than the one before.
std::vector<PlanOptions> Attempts(const PartitionOptions& options) {
  std::vector<PlanOptions> attempts = {{.search = options.search}};
  if (options.memory_limit_bytes == 0) return attempts;
  if (options.search) attempts.push_back({.memory_price = 0.02});
  attempts.push_back({.search = options.search, .share_gathers = false});
  if (!options.search) return attempts;
  for (const double price : {0.1, 0.5, 2.0, 16.0}) {
    attempts.push_back({.share_gathers = false, .memory_price = price});
  }
  attempts.push_back({.search = false, .share_gathers = false});
  return attempts;
}

absl::Status CheckWrittenRules(const Program& program) {
  for (const OpId id : program.op_ids()) {
    const OpView op = program.op(id);
    const bool takes_rule = op.kind() == OpKind::kCustomCall || op.kind() == OpKind::kUnknown;
    if (takes_rule && op.attributes().Has(kWrittenRule))
      RETURN_IF_ERROR(At(op.place(), ParseWrittenRule(op).status()));
  }
  return absl::OkStatus();
}

// Empty tensors are never moved, so a dynamic size of theirs would stay that of a tile.
absl::Status CheckEmptyTensors(const Program& program, const Propagation& propagation) {
  for (const ValueId value : program.value_ids()) {
    const Type& type = program.type(value);
    if (type.IsStatic() || type.ElementCount() > 0 ||
        program.tables()[propagation.values[value]].IsReplicated())
      continue;
    return Unsupported(
        "EMPTY_DYNAMIC_TENSOR",
        absl::StrCat("the empty tensor ", FormatType(type), " has a dynamic size and is split"),
        "bind its size, or replicate it");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<DeviceProgram> Partition(const Program& program, const Propagation& propagation,
                                        const PartitionOptions& options, Context& context) {
  RETURN_IF_ERROR(CheckWrittenRules(program));
  RETURN_IF_ERROR(CheckEmptyTensors(program, propagation));
  ASSIGN_OR_RETURN(const Simplified simplified, Simplify(program, propagation, context));
  Choices choices(*simplified.program);
  Resharder resharder(program.tables(), context);
  int64_t smallest_peak = std::numeric_limits<int64_t>::max();
  for (const PlanOptions& attempt : Attempts(options)) {
    ASSIGN_OR_RETURN(const Plan plan, MakePlan(simplified, attempt, choices, resharder, context));
    ASSIGN_OR_RETURN(DeviceProgram device, Lower(simplified, plan, choices, resharder, context));
    // An interrupted resharder settles for dear plans, which must not be returned.
    RETURN_IF_ERROR(context.Poll());
    if (options.memory_limit_bytes > 0) {
      ASSIGN_OR_RETURN(const Schedule schedule, BuildSchedule(device, context));
      smallest_peak = std::min(smallest_peak, schedule.totals.peak_memory_bytes.value);
      if (smallest_peak > options.memory_limit_bytes) continue;
    }
    WarnOfFallbacks(simplified, plan, choices, context);
    return device;
  }
  return OverLimit(
      "MEMORY_LIMIT",
      absl::StrCat("no plan was found within ", options.memory_limit_bytes,
                   " bytes per device: the smallest peak was ", smallest_peak, " bytes"),
      "raise --memory-limit, split the arguments further, or use more devices");
}

}  // namespace shardc
