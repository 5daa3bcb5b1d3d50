// Losses that lie in the plan. Like ones are judged together, so that the layers of a model add up.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/base/arithmetic.h"
#include "core/base/key_table.h"
#include "core/cost/work.h"
#include "core/explain/region_runs.h"
#include "core/explain/step_axes.h"
#include "core/explain/warn/losses.h"
#include "core/explain/warn/weight_gathers.h"
#include "core/ir/origins.h"
#include "core/ops/attribute_syntax.h"
#include "core/ops/fingerprint.h"
#include "core/ops/table.h"

namespace shardc::warn {
namespace {

// The least shares of the plan's traffic and of a device's work that deserve a warning.
constexpr double kLeastTraffic = 0.01;
constexpr double kLeastWork = 0.1;

// Transfers or steps that are alike.
struct Group {
  double amount = 0;
  int32_t count = 0;
  int32_t largest = 0;  // The index of the first member that none exceeds.
  double most = -1;
};

class Groups {
 public:
  void Add(uint64_t key, const Group& more) {
    const auto [number, is_new] =
        keys_.Insert({static_cast<int32_t>(key), static_cast<int32_t>(key >> 32)});
    if (is_new) groups_.emplace_back();
    Group& group = groups_[number];
    group.amount += more.amount;
    group.count += more.count;
    if (more.most > group.most) {
      group.largest = more.largest;
      group.most = more.most;
    }
  }
  void Add(uint64_t key, int32_t index, double amount) { Add(key, {amount, 1, index, amount}); }

  // The groups whose amount is not zero and is at least `least`. The largest comes first.
  std::vector<Group> AtLeast(double least) const {
    std::vector<Group> found = groups_;
    std::erase_if(found, [&](const Group& g) { return g.amount == 0 || g.amount < least; });
    std::ranges::sort(found, {}, [](const Group& g) { return std::pair(-g.amount, g.largest); });
    return found;
  }

 private:
  KeyTable keys_;
  std::vector<Group> groups_;
};

// " and 3 more values".
std::string AndMore(const Group& group, std::string_view noun) {
  if (group.count == 1) return "";
  return absl::StrCat(" and ", group.count - 1, " more ", noun, group.count > 2 ? "s" : "");
}

std::string Percent(double part, double whole) {
  return absl::StrFormat("%.0f%%", 100 * part / whole);
}

// The words to put after a percentage of `whole`, if that is inexact.
std::string_view Caveat(const Figure& whole) {
  return whole.exact ? "" : " if unknown sizes and trip counts are 1";
}

// The second half of an all-reduce is no loss: the value was never split.
bool GathersWhole(const Tables& tables, const Transfer& transfer) {
  return transfer.kind == TransferKind::kAllGather && transfer.after.valid() &&
         transfer.reason != Reason::kFinishReduction && tables[transfer.after].SplitAxes().empty();
}

bool IsAskedFor(const Transfer& transfer) {
  return transfer.reason == Reason::kResultLayout || transfer.reason == Reason::kConstraint;
}

std::string GatherFix(const Program& source, const Transfer& transfer) {
  if (!IsAskedFor(transfer)) return "keep a dimension split where it is used";
  const Sharding& before = source.tables()[transfer.before];
  const std::string spec = FormatSpec(source.meshes(), before);
  // JAX refuses a result that its axes do not divide.
  if (transfer.reason == Reason::kResultLayout &&
      !before.Divides(source.type(transfer.value).dims)) {
    return absl::StrCat("pad it until ", spec, " divides it, unless it must be whole");
  }
  return absl::StrCat("ask for ", spec, " there, unless it must be whole");
}

// The program's own results have no line of the user's code, so there the value's op stands in.
Place GatherPlace(const DeviceProgram& device, const Transfer& transfer) {
  const OpId maker = device.source->value(transfer.value).op;
  const bool stands_in = !transfer.source.valid() && maker.valid();
  return stands_in ? device.source->op(maker).place() : device.program.op(transfer.op).place();
}

// Of one device, over all runs.
double Work(const ProgramFacts& local, const Step& step, const IdVector<RegionId, Figure>& runs) {
  double work = 0;
  for (const OpId id : step.ops) {
    const int64_t once = SaturatingAdd(local.FlopsOf(id).value, local.ElementsOf(id).value);
    work += static_cast<double>(once) *
            static_cast<double>(runs[local.program().op(id).parent()].value);
  }
  return work;
}

// A scalar cannot be split, and an op with no operands costs nothing once it is fused.
bool CanBeShared(const OpView& op) {
  return op.operand_count() > 0 && (Flops(op) + Elements(op)).value > 1 &&
         !op.attributes().Has(kOnlyDevice);
}

// The axes along which devices run a step on the same tiles.
AxisList RepeatedOver(const DeviceProgram& device, const Step& step, AxisSpan unused) {
  const Program& source = *device.source;
  std::vector<AxisRef> used = AxesAtWork(device, step);
  if (!used.empty()) used.insert(used.end(), unused.begin(), unused.end());
  AxisList repeated = AllAxes(source.meshes(), MeshOf(source.meshes(), used));
  for (const AxisRef axis : used) repeated = Without(repeated, {axis});
  return repeated;
}

// Steps with the same key are repeated along the same axes.
uint64_t LayoutKey(const DeviceProgram& device, const Step& step) {
  uint64_t key = Fingerprint(step.region.index());
  for (const TileList* tiles : {&step.operands, &step.results}) {
    for (const TileId tile : *tiles) key = Fingerprint(key, device.tiles[tile].sharding.index());
  }
  return key;
}

uint64_t AxesKey(AxisSpan axes) {
  uint64_t key = 0;
  for (const AxisRef a : axes) key = Fingerprint(key, a.mesh, a.axis, a.pre_size, a.size);
  return key;
}

// A device's work, by the layouts of the steps that other devices could share.
class WorkByLayout {
 public:
  WorkByLayout(const DeviceProgram& device, const ProgramFacts& local, const Schedule& schedule);

  double total() const { return total_; }
  // The steps that are repeated along the same axes, where they are much of the total.
  std::vector<std::pair<Group, AxisList>> Repeats(AxisSpan unused) const;
  AxisList WastedAxes() const;

 private:
  const DeviceProgram& device_;
  std::vector<Group> groups_;
  double total_ = 0;
};

WorkByLayout::WorkByLayout(const DeviceProgram& device, const ProgramFacts& local,
                           const Schedule& schedule)
    : device_(device) {
  const Program& source = *device.source;
  const IdVector<RegionId, Figure> runs = RegionRuns(device.program, schedule);
  const ProgramFacts facts(source);
  IdVector<OpClassId, char> shared;
  for (const OpClassId id : facts.classes().ids())
    shared.Add(static_cast<char>(CanBeShared(source.op(facts.classes().first(id)))));
  Groups by_layout;
  for (const StepId id : device.steps.ids()) {
    const Step& step = device.steps[id];
    if (step.kind != StepKind::kCompute || facts[step.source].Has(Trait::kPartitionedRegions))
      continue;
    const double work = Work(local, step, runs);
    total_ += work;
    if (facts[step.source].has_own_work ? CanBeShared(source.op(step.source))
                                        : shared[facts.classes().of(step.source)] != 0) {
      by_layout.Add(LayoutKey(device, step), id.index(), work);
    }
  }
  groups_ = by_layout.AtLeast(0);
}

std::vector<std::pair<Group, AxisList>> WorkByLayout::Repeats(AxisSpan unused) const {
  const auto axes_of = [&](const Group& group) {
    return RepeatedOver(device_, device_.steps[StepId(group.largest)], unused);
  };
  Groups by_axes;
  for (const Group& group : groups_) {
    if (const AxisList axes = axes_of(group); !axes.empty()) by_axes.Add(AxesKey(axes), group);
  }
  std::vector<std::pair<Group, AxisList>> repeats;
  for (const Group& group : by_axes.AtLeast(kLeastWork * total_))
    repeats.emplace_back(group, axes_of(group));
  return repeats;
}

AxisList WorkByLayout::WastedAxes() const {
  AxisList wasted;
  for (const auto& [group, axes] : Repeats({}))
    wasted.insert(wasted.end(), axes.begin(), axes.end());
  return wasted;
}

void WholeGathers(const DeviceProgram& device, const Schedule& schedule, const WorkByLayout& work,
                  Context& context) {
  const Program& source = *device.source;
  const auto key = [&](int32_t index) {
    const Transfer& transfer = schedule.transfers[index];
    return Fingerprint(AxesKey(transfer.axes), IsAskedFor(transfer));
  };
  std::optional<WeightGathers> fsdp;
  Groups by_scope;
  double traffic = 0;
  for (int32_t i = 0; i < std::ssize(schedule.transfers); ++i) {
    const Transfer& transfer = schedule.transfers[i];
    if (!transfer.counted) continue;
    const double bytes = static_cast<double>(transfer.received_bytes.value) *
                         static_cast<double>(transfer.count.value);
    traffic += bytes;
    if (!GathersWhole(source.tables(), transfer)) continue;
    constexpr int64_t kUnitsPerGather = 32;
    if (!context.Poll(kUnitsPerGather).ok()) return;  // The request's last poll gives the error.
    if (!fsdp.has_value()) fsdp.emplace(device, work.WastedAxes());
    if (fsdp->Includes(transfer.op)) continue;
    uint64_t scoped = key(i);
    for (const char c : ScopeKey(source.tables(), OriginId(GatherPlace(device, transfer).origin)))
      scoped = Fingerprint(scoped, c);
    by_scope.Add(scoped, i, bytes);
  }
  // Scopes that are too small for a warning of their own may deserve one together.
  const double least = kLeastTraffic * traffic;
  Groups groups;
  for (const Group& group : by_scope.AtLeast(0)) {
    groups.Add(Fingerprint(key(group.largest), group.amount < least ? -1 : group.largest), group);
  }
  for (const Group& group : groups.AtLeast(least)) {
    const Transfer& transfer = schedule.transfers[group.largest];
    context.Warn({.code = "TENSOR_GATHERED_WHOLE",
                  .cause = absl::StrCat(Describe(source, transfer.value), AndMore(group, "tensor"),
                                        group.count == 1 ? " is" : " are", " gathered whole over ",
                                        AxisNames(source.meshes(), transfer.axes), ", which is ",
                                        Percent(group.amount, traffic), " of all traffic",
                                        Caveat(schedule.totals.bytes)),
                  .fix = GatherFix(source, transfer),
                  .place = GatherPlace(device, transfer)});
  }
}

void RepeatedWork(const DeviceProgram& device, const Schedule& schedule, const WorkByLayout& work,
                  AxisSpan unused, Context& context) {
  const Program& source = *device.source;
  const int64_t devices = DeviceCount(source.meshes());
  const Totals& totals = schedule.totals;
  for (const auto& [group, axes] : work.Repeats(unused)) {
    const OpView op = source.op(device.steps[StepId(group.largest)].source);
    const std::string names = AxisNames(source.meshes(), axes);
    context.Warn({.code = "COMPUTE_REPEATED",
                  .cause = absl::StrCat(
                      "`", OpName(op), "`", AndMore(group, "op"), group.count == 1 ? " is" : " are",
                      " repeated on ",
                      GroupSize(axes) == devices
                          ? "every device"
                          : absl::StrCat("the ", GroupSize(axes), " devices along ", names),
                      ", which is ", Percent(group.amount, work.total()), " of a device's work",
                      Caveat(totals.flops.exact ? totals.elements : totals.flops)),
                  .fix = absl::StrCat("split an operand or the result by ", names),
                  .place = op.place()});
  }
}

}  // namespace

void Waste(const DeviceProgram& device, const ProgramFacts& facts, const Schedule& schedule,
           AxisSpan unused, Context& context) {
  if (DeviceCount(device.program.meshes()) == 1) return;
  const WorkByLayout work(device, facts, schedule);
  WholeGathers(device, schedule, work, context);
  RepeatedWork(device, schedule, work, unused, context);
}

}  // namespace shardc::warn
