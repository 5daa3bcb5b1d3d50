#include "core/explain/breakdown.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/base/arithmetic.h"
#include "core/base/status_macros.h"
#include "core/cost/timeline/outline.h"
#include "core/cost/work.h"
#include "core/explain/region_runs.h"
#include "core/ir/origins.h"
#include "core/ops/work/kernels.h"

namespace shardc::explain {
namespace {

constexpr size_t kMostScopes = 1000;  // As breakdown.proto states it.
// Real paths are far shorter. These bound the reply for any others.
constexpr size_t kLongestPath = 1024;
constexpr int kMostNames = 32;

// What each op of the per-device program costs, over all its runs.
struct Charges {
  IdVector<OpId, Share> ops;
  std::vector<Share> arguments;
  Share copies;  // Of the program's results, which no op makes.
};

// Appends the flops of the ops that count in the totals, and returns their sum. Of the arms of a
// branch, the one with the most counts.
int64_t CountFlops(const Program& program, RegionId region, const IdVector<RegionId, Figure>& runs,
                   std::vector<std::pair<OpId, int64_t>>& counted) {
  int64_t sum = 0;
  for (const OpId id : program.region(region).ops) {
    const OpView op = program.op(id);
    int64_t flops = 0;
    if (op.kind() == OpKind::kWhile) {
      for (const RegionId inner : op.regions())
        flops = SaturatingAdd(flops, CountFlops(program, inner, runs, counted));
    } else if (op.kind() == OpKind::kCase) {
      const auto first = std::ssize(counted);
      for (const RegionId arm : op.regions()) {
        const auto begin = std::ssize(counted);
        const int64_t own = CountFlops(program, arm, runs, counted);
        if (own > flops) counted.erase(counted.begin() + first, counted.begin() + begin);
        if (own <= flops) counted.resize(begin);
        flops = std::max(flops, own);
      }
    } else {
      flops = (Flops(op) * runs[region]).value;
      if (flops > 0) counted.emplace_back(id, flops);
    }
    sum = SaturatingAdd(sum, flops);
  }
  return sum;
}

void ChargeTime(const Program& program, const Estimate& estimate,
                const IdVector<RegionId, Figure>& runs, Charges& charges) {
  const auto& [schedule, timeline] = estimate;
  const auto share_of = [&](OpId op) -> Share& {
    return op.valid() ? charges.ops[op] : charges.copies;
  };
  for (const timeline::ComputeSpan& span : timeline.compute) {
    const int64_t count = span.op.valid() ? runs[program.op(span.op).parent()].value : 1;
    share_of(span.op) += {.seconds = span.busy * static_cast<double>(count)};
  }
  for (size_t i = 0; i < schedule.transfers.size(); ++i) {
    const Transfer& transfer = schedule.transfers[i];
    const double exposed = timeline.transfers[i].exposed;
    const int64_t bytes = transfer.counted ? (transfer.received_bytes * transfer.count).value : 0;
    share_of(transfer.op) +=
        {.seconds = exposed, .exposed_seconds = exposed, .received_bytes = bytes};
  }
  for (size_t i = 0; i < timeline.host.copies.size(); ++i) {
    const double exposed = timeline.host.times[i].exposed;
    share_of(timeline.host.copies[i].user) += {.seconds = exposed, .exposed_seconds = exposed};
  }
}

void ChargeMemory(const Program& program, const timeline::Timeline& timeline, Charges& charges) {
  absl::flat_hash_map<ValueId, size_t> positions;
  for (const ValueId argument : program.main().arguments)
    positions.emplace(argument, positions.size());
  const std::vector<timeline::Writer> writers = timeline::WritersOf(program, timeline.live_at_peak);
  for (size_t i = 0; i < writers.size(); ++i) {
    const timeline::Buffer& buffer = timeline.live_at_peak[i];
    const OpId op = writers[i].op;
    Share& share = op.valid() ? charges.ops[op] : charges.arguments[positions.at(buffer.value)];
    share += {.live_bytes = buffer.bytes};
  }
}

// What an op's location says.
struct OpPlace {
  Scope scope;
  std::string class_path;       // See ClassPathOf().
  bool traced = false;          // Whether JAX wrote its name scope, which then tells the pass.
  bool differentiated = false;  // Whether it stands within jax.grad or the like.
  std::string_view file;
  int32_t line = 0;
};

// Puts the charges in the tree.
class TreeBuilder {
 public:
  TreeBuilder(const DeviceProgram& device, Context& context)
      : device_(device), program_(device.program), context_(context) {}

  // Call it first.
  absl::Status ReadLocations(const Charges& charges) {
    for (const OpId op : program_.op_ids()) {
      if (charges.ops[op] == Share()) continue;
      const OriginId id = OriginOf(op);
      if (by_origin_.contains(id)) continue;
      OpPlace& where = by_origin_[id];
      if (!id.valid()) continue;
      const std::string name_scope = NameScopeOf(program_.tables(), id);
      RETURN_IF_ERROR(context_.Poll(1 + std::ssize(name_scope) / 16));
      const Origin& origin = program_.tables().origins()[id];
      where = {.scope = ScopeOf(program_.tables(), id),
               .class_path = ClassPathOf(program_.tables(), id),
               .traced = !TracedFunction(name_scope).empty(),
               .differentiated = absl::StrContains(name_scope, "jvp("),
               .file = origin.file.substr(origin.file.rfind('/') + 1),
               .line = origin.line};
      has_backward_pass_ |= where.scope.phase != Phase::kForward;
      has_scopes_ |= !where.scope.path.empty();
      has_lines_ |= !where.file.empty();
    }
    by_classes_ = MostFlopsHaveClassPaths(charges);
    return absl::OkStatus();
  }

  // Takes an op that has a charge.
  Pass PassOf(OpId op) const {
    const OpPlace& where = by_origin_.at(OriginOf(op));
    if (where.scope.phase == Phase::kBackward) return Pass::kBackward;
    if (where.scope.phase == Phase::kRecomputed) return Pass::kRecomputed;
    const bool forward = where.traced && (where.differentiated || !has_backward_pass_);
    return forward ? Pass::kForward : Pass::kOther;
  }

  absl::StatusOr<std::vector<ScopeCost>> Build(const Charges& charges) {
    for (const OpId op : program_.op_ids()) {
      if (charges.ops[op] == Share()) continue;
      RETURN_IF_ERROR(context_.Poll(kMostNames));
      tree_.Add(NodeOf(op), PassOf(op), charges.ops[op]);
    }
    for (size_t i = 0; i < charges.arguments.size(); ++i) {
      if (charges.arguments[i] == Share()) continue;
      RETURN_IF_ERROR(context_.Poll(kMostNames));
      tree_.Add(NodeOfArgument(i), Pass::kOther, charges.arguments[i]);
    }
    tree_.Add(ScopeTree::kRoot, Pass::kOther, charges.copies);
    return std::move(tree_).Flatten(kMostScopes);
  }

  std::string Hint() const {
    if (has_scopes_ || by_origin_.empty()) return "";
    if (has_lines_) {
      return "the program has no name scopes, so its ops are listed by line; name its parts with "
             "jax.named_scope";
    }
    return "the program has no locations, so its ops are listed by kind and tile, and their passes "
           "are not known, so MFU counts recomputed work too; print it with "
           "lowered.as_text(debug_info=True)";
  }

 private:
  bool MostFlopsHaveClassPaths(const Charges& charges) const {
    double lead = 0;
    for (const OpId op : program_.op_ids()) {
      const auto flops = static_cast<double>(charges.ops[op].flops);
      if (flops > 0) lead += by_origin_.at(OriginOf(op)).class_path.empty() ? -flops : flops;
    }
    return lead > 0;
  }

  // The reshard of a result has no place in the user's code, but the op before it has.
  OriginId OriginOf(OpId id) const {
    constexpr int kMostSteps = 8;
    for (int step = 0; step < kMostSteps && id.valid(); ++step) {
      const OpView op = program_.op(id);
      if (op.location().origin.valid() || op.operand_count() == 0) return op.location().origin;
      id = program_.value(op.operand(0)).op;
    }
    return {};
  }

  template <typename Delimiter>
  int32_t Descend(int32_t node, ScopeKind kind, std::string_view path, Delimiter delimiter) {
    int names = 0;
    for (const std::string_view name :
         absl::StrSplit(path.substr(0, kLongestPath), delimiter, absl::SkipEmpty())) {
      if (++names > kMostNames) break;
      node = tree_.Child(node, kind, name);
    }
    return node;
  }

  int32_t Unscoped(std::string_view group, std::string_view member) {
    const int32_t node =
        tree_.Child(ScopeTree::kRoot, ScopeKind::kUnscoped, group.substr(0, kLongestPath));
    if (member.empty()) return node;
    return tree_.Child(node, ScopeKind::kUnscoped, member.substr(0, kLongestPath));
  }

  int32_t NodeOf(OpId id) {
    const OpPlace& where = by_origin_.at(OriginOf(id));
    const std::string& path =
        by_classes_ && !where.class_path.empty() ? where.class_path : where.scope.path;
    if (!path.empty()) return Descend(ScopeTree::kRoot, ScopeKind::kScope, path, '/');
    if (!where.file.empty()) return Unscoped(where.file, absl::StrCat("line ", where.line));
    // Tiles of one type are the nearest thing to one place in all the layers.
    const OpView op = program_.op(id);
    const std::string_view name = timeline::LocalOpName(op);
    return Unscoped(name.substr(name.rfind('.') + 1),
                    op.result_count() == 0 ? "" : FormatType(op.result_type()));
  }

  // "state['params'].w" lies in "(arguments)/state/params/w".
  int32_t NodeOfArgument(size_t position) {
    const int32_t all = tree_.Child(ScopeTree::kRoot, ScopeKind::kArguments, "(arguments)");
    return Descend(all, ScopeKind::kArguments, device_.source->interface().arguments[position].name,
                   absl::ByAnyChar("[]'\"./"));
  }

  const DeviceProgram& device_;
  const Program& program_;
  Context& context_;
  absl::flat_hash_map<OriginId, OpPlace> by_origin_;
  bool has_backward_pass_ = false;
  bool has_scopes_ = false;
  bool has_lines_ = false;
  // Whether the tree is one of classes, so that a named kernel stands within its layer.
  bool by_classes_ = false;
  ScopeTree tree_;
};

// The devices among which an op of the source is to be shared. Within a manual region, it is one
// device's share along the manual axes already.
int64_t DevicesFor(const OpView& op) {
  const Program& source = op.program();
  int64_t devices = DeviceCount(source.meshes());
  for (OpId outer = source.region(op.parent()).parent; outer.valid();
       outer = source.region(source.op(outer).parent()).parent) {
    if (source.op(outer).kind() != OpKind::kManualComputation) continue;
    devices /= GroupSize(ManualAxes(source.op(outer)));
  }
  return std::max<int64_t>(devices, 1);
}

// Of some flops of the op, those that it does not compute again within itself.
int64_t Needed(const OpView& op, int64_t flops) {
  const double share = NeededShare(op);
  return share < 1 ? std::llround(share * static_cast<double>(flops)) : flops;
}

// The flops that are not recomputed, less what a device does of each op beyond its even share.
int64_t ModelFlops(const DeviceProgram& device, const IdVector<RegionId, Figure>& runs,
                   const Charges& charges, const TreeBuilder& builder) {
  const auto first_time = [&](OpId op) {
    const int64_t flops = charges.ops[op].flops;
    return flops > 0 && builder.PassOf(op) != Pass::kRecomputed
               ? Needed(device.program.op(op), flops)
               : 0;
  };
  int64_t model = 0;
  for (const OpId op : device.program.op_ids()) model = SaturatingAdd(model, first_time(op));
  if (model == kSaturated) return model;
  for (const Step& step : device.steps) {
    int64_t done = 0;
    for (const OpId op : step.ops) done += first_time(op);
    if (done == 0 || !step.source.valid()) continue;
    const OpView source = device.source->op(step.source);
    const int64_t whole = Flops(source).value;
    if (whole == kSaturated) continue;
    const int64_t even = SaturatingMultiply(CeilDivide(whole, DevicesFor(source)),
                                            runs[device.program.op(step.ops[0]).parent()].value);
    model -= std::max<int64_t>(done - Needed(source, even), 0);
  }
  return model;
}

}  // namespace

absl::StatusOr<Breakdown> BreakDown(const DeviceProgram& device, const Estimate& estimate,
                                    Context& context) {
  const Program& program = device.program;
  RETURN_IF_ERROR(context.Poll(program.op_ids().size()));
  const IdVector<RegionId, Figure> runs = RegionRuns(program, estimate.schedule);
  Charges charges = {.ops = IdVector<OpId, Share>(program.op_ids().size()),
                     .arguments = std::vector<Share>(program.main().arguments.size())};
  std::vector<std::pair<OpId, int64_t>> counted;
  CountFlops(program, program.interface().main, runs, counted);
  std::map<ElementType, double> by_type;
  for (const auto& [op, flops] : counted) {
    charges.ops[op].flops = flops;
    by_type[FlopType(program.op(op))] += static_cast<double>(flops);
  }
  ChargeTime(program, estimate, runs, charges);
  ChargeMemory(program, estimate.timeline, charges);

  TreeBuilder builder(device, context);
  RETURN_IF_ERROR(builder.ReadLocations(charges));
  Breakdown breakdown = {.model_flops = ModelFlops(device, runs, charges, builder),
                         .hint = builder.Hint()};
  ASSIGN_OR_RETURN(breakdown.scopes, builder.Build(charges));
  if (!by_type.empty()) {
    const auto flops_of = [](const auto& entry) { return entry.second; };
    breakdown.flop_type = std::ranges::max_element(by_type, {}, flops_of)->first;
  }
  return breakdown;
}

}  // namespace shardc::explain
