#include "tests/random/damage.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/base/random.h"
#include "core/check/check.h"
#include "core/check/verify/verify.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/literal.h"
#include "core/ops/table.h"
#include "tests/random/trial.h"

namespace shardc {
namespace {

constexpr uint64_t kSeeds = 24;

// An op of a plan, and the kind of the source op whose step it belongs to.
struct Site {
  OpView op;
  std::optional<OpKind> serves;
};

// Changes the op in `damaged`, which is a copy of the site's program, unless it does not apply.
using Damage = bool(const Site& site, Program& damaged);

bool Edit(const Site& site, Program& damaged, absl::FunctionRef<bool(Collective&)> edit) {
  if (site.op.kind() != OpKind::kCollective) return false;
  Collective collective = site.op.collective();
  if (!edit(collective) || collective == site.op.collective()) return false;
  damaged.SetAttributes(site.op.id(), damaged.tables().CollectiveAttributes(collective));
  return true;
}

// The lists whose order says who gets what.
std::vector<AxisList*> OrderedLists(Collective& c) {
  if (c.kind == CollectiveKind::kIndex || c.kind == CollectiveKind::kPermute) return {&c.axes};
  std::vector<AxisList*> lists;
  for (AxisList& list : c.joins) lists.push_back(&list);
  for (AxisList& list : c.splits) lists.push_back(&list);
  return lists;
}

// One that changes the shape cannot be dropped without a type error, so it is not tried.
bool DropCollective(const Site& site, Program& damaged) {
  return Edit(site, damaged, [](Collective& c) {
    using enum CollectiveKind;
    if (c.kind == kReduceScatter) {
      c.kind = kSlice;
    } else if (c.kind == kAllReduce || c.kind == kPermute || c.kind == kUnreduce) {
      c = {.kind = kAllReduce};
    }
    return true;
  });
}

bool SwapAxis(const Site& site, Program& damaged) {
  return Edit(site, damaged, [&](Collective& c) {
    if (c.axes.empty() || !c.source_axes.empty()) return false;
    const AxisRef from = c.axes[0];
    for (const AxisRef whole : AllAxes(damaged.meshes(), from.mesh)) {
      if (whole.size % from.size != 0 || Conflict({whole.Major(from.size)}, c.axes)) continue;
      std::vector<AxisList*> lists = OrderedLists(c);
      lists.push_back(&c.axes);
      for (AxisList* list : lists) std::ranges::replace(*list, from, whole.Major(from.size));
      return true;
    }
    return false;
  });
}

bool SwapGroupOrder(const Site& site, Program& damaged) {
  return Edit(site, damaged, [](Collective& c) {
    for (AxisList* list : OrderedLists(c)) {
      if (list->size() == 1 && list->front().size > 2 && list->front().size % 2 == 0) {
        *list = {list->front().Major(2), list->front().Minor(2)};
      }
      std::ranges::reverse(*list);
      if (list->size() > 1) return true;
    }
    return false;
  });
}

bool ChangeCombiner(const Site& site, Program& damaged) {
  return Edit(site, damaged, [&](Collective& c) {
    const bool boolean = site.op.result_type().element == ElementType::kI1;
    const Combiner usual = boolean ? Combiner::kAnd : Combiner::kSum;
    c.combiner = c.combiner != usual ? usual : Combiner::kMax;
    return c.kind == CollectiveKind::kAllReduce || c.kind == CollectiveKind::kReduceScatter;
  });
}

// Whether the partitioner added the op, as opposed to copying it from the source.
bool IsAdded(const Site& site, OpKind kind) {
  const Program& program = site.op.program();
  const OpId holder = program.region(site.op.parent()).parent;
  return site.op.kind() == kind && site.serves != kind &&
         (!holder.valid() || program.op(holder).kind() == OpKind::kWhile ||
          program.op(holder).kind() == OpKind::kCase);
}

bool RemoveMask(const Site& site, Program& damaged) {
  if (!IsAdded(site, OpKind::kSelect)) return false;
  damaged.SetOperand(site.op.id(), 2, site.op.operand(1));
  return true;
}

bool ShiftConstant(const Site& site, Program& damaged) {
  const OpView& op = site.op;
  if (!IsAdded(site, OpKind::kConstant) || op.result_type().element != ElementType::kI32)
    return false;
  const std::optional<Dims> values =
      SmallIntegers(op.attributes().Text(attr::kValue), op.result_type());
  if (!values.has_value()) return false;
  std::vector<Scalar> shifted;
  for (const int64_t value : *values)
    shifted.push_back(Narrow(Scalar::Integer(value + 1), ElementType::kI32));
  const std::string text = ListLiteral(shifted, op.result_type());
  damaged.SetAttributes(op.id(), damaged.tables().Intern(Attributes().SetText(
                                     attr::kValue, AttributeKind::kLiteral, text)));
  return true;
}

bool ShiftSlice(const Site& site, Program& damaged) {
  const OpView& op = site.op;
  if (!IsAdded(site, OpKind::kSlice)) return false;
  const Dims& shape = op.operand_type(0).dims;
  Dims starts = op.attributes().IntsOr(attr::kStartIndices, std::ssize(shape), 0);
  Dims limits = op.attributes().IntsOr(attr::kLimitIndices, std::ssize(shape), 0);
  for (size_t d = 0; d < shape.size(); ++d) {
    if (starts[d] == 0 && limits[d] == shape[d]) continue;
    const int64_t shift = starts[d] > 0 ? -1 : 1;
    starts[d] += shift;
    limits[d] += shift;
    Attributes attributes = op.attributes();
    attributes.SetInts(attr::kStartIndices, starts).SetInts(attr::kLimitIndices, limits);
    damaged.SetAttributes(op.id(), damaged.tables().Intern(attributes));
    return true;
  }
  return false;
}

bool ShiftOffset(const Site& site, Program& damaged) {
  return ShiftConstant(site, damaged) || ShiftSlice(site, damaged) ||
         Edit(site, damaged, [](Collective& c) {
           if (!c.sources.empty()) std::ranges::rotate(c.sources, c.sources.begin() + 1);
           return true;
         });
}

constexpr auto kDamages = std::to_array<std::pair<std::string_view, Damage*>>({
    {"drop a collective", DropCollective},
    {"swap an axis", SwapAxis},
    {"swap a group's order", SwapGroupOrder},
    {"change a combiner", ChangeCombiner},
    {"remove a mask", RemoveMask},
    {"shift an offset", ShiftOffset},
});

// In a random order. An op without elements cannot be damaged.
std::vector<Site> SitesOf(const DeviceProgram& plan, Random& random) {
  std::vector<Site> sites;
  for (const Step& step : plan.steps) {
    const bool computes = step.kind == StepKind::kCompute && step.source.valid();
    for (const OpId id : step.ops) {
      const OpView op = plan.program.op(id);
      if (op.result_count() != 1 || op.result_type().ElementCount() == 0) continue;
      sites.push_back(
          {op, computes ? std::optional(plan.source->op(step.source).kind()) : std::nullopt});
      std::swap(sites.back(), sites[random.Below(std::ssize(sites))]);
    }
  }
  return sites;
}

VerifyOptions OptionsFor(const DeviceProgram& plan, uint64_t seed) {
  VerifyOptions options{.seed = seed};
  // Only with other ranges do indices reach the far end of a dimension or all stay inside a short
  // one, and does a stray 0 win a maximum.
  constexpr auto kRanges = std::to_array<std::optional<ValueRange>>(
      {std::nullopt, ValueRange{-4, 20}, ValueRange{-20, 4}, ValueRange{-4, 20}, ValueRange{0, 1}});
  options.arguments.assign(plan.arguments.size(), {.range = kRanges[seed % kRanges.size()]});
  return options;
}

Outcome OutcomeOf(const Program& program, const DeviceProgram& plan, uint64_t seed,
                  bool every_tile = false) {
  VerifyOptions options = OptionsFor(plan, seed);
  options.check_every_tile = every_tile;
  Context context;
  const absl::StatusOr<Verdict> verdict = Verify(program, plan, options, context);
  return verdict.ok() ? verdict->outcome : Outcome::kInconclusive;
}

bool SomeSeedFails(const Program& program, const DeviceProgram& plan, bool every_tile) {
  for (uint64_t seed = 0; seed < kSeeds; ++seed) {
    if (OutcomeOf(program, plan, seed, every_tile) == Outcome::kMismatch) return true;
  }
  return false;
}

// Gives whether the damage was caught.
bool Tally(const Program& program, const DeviceProgram& damaged, DamageTally& tally) {
  Context context;
  const bool by_check = !CheckLayouts(damaged, context).ok();
  const bool by_verify = OutcomeOf(program, damaged, 0) == Outcome::kMismatch;
  ++tally.tried;
  tally.caught_by_check += by_check ? 1 : 0;
  tally.caught_by_verify += by_verify ? 1 : 0;
  if (by_check || by_verify) {
    ++tally.caught_by_either;
  } else if (SomeSeedFails(program, damaged, /*every_tile=*/false)) {
    ++tally.caught_by_more_seeds;
  } else if (SomeSeedFails(program, damaged, /*every_tile=*/true)) {
    ++tally.caught_in_a_tile;
  } else {
    return false;
  }
  return true;
}

}  // namespace

void DamagePlan(std::string_view text, uint64_t seed, uint64_t traces, DamageReport& report) {
  Context context;
  const absl::StatusOr<Compiled> compiled = CompileText(text, context);
  if (!compiled.ok()) return;
  const auto& [program, plan] = *compiled;
  if (OutcomeOf(*program, plan, 0) != Outcome::kPassed || !CheckLayouts(plan, context).ok()) return;
  Random random(seed);
  const std::vector<Site> sites = SitesOf(plan, random);
  for (const auto& [name, damage] : kDamages) {
    DeviceProgram damaged = plan;
    const auto site = std::ranges::find_if(
        sites, [&](const Site& each) { return damage(each, damaged.program); });
    if (site == sites.end()) continue;
    DamageTally& tally = report[std::string(name)];
    if (Tally(*program, damaged, tally)) continue;
    Excuse excuse = Excuse::kNeverRuns;
    for (uint64_t run = 0; run < traces; ++run) {
      excuse = std::max(excuse,
                        TraceDamage(*program, plan, damaged, site->op.id(), OptionsFor(plan, run)));
    }
    tally.survivors[excuse].push_back(absl::StrFormat(
        "%d (%s, %%%d)", seed, site->serves ? Info(*site->serves).name : "a reshard",
        site->op.result().index()));
  }
}

int64_t CountSurvivors(const DamageReport& report, Excuse excuse) {
  int64_t count = 0;
  for (const auto& [name, tally] : report) {
    if (tally.survivors.contains(excuse)) count += std::ssize(tally.survivors.at(excuse));
  }
  return count;
}

std::string FormatReport(const DamageReport& report) {
  std::string table = "damage                  tried  check verify either  seeds  tiles\n";
  std::string survivors;
  for (const auto& [name, tally] : report) {
    absl::StrAppendFormat(&table, "%-22s %6d %6d %6d %6d %6d %6d\n", name, tally.tried,
                          tally.caught_by_check, tally.caught_by_verify, tally.caught_by_either,
                          tally.caught_by_more_seeds, tally.caught_in_a_tile);
    for (const auto& [excuse, plans] : tally.survivors) {
      absl::StrAppendFormat(&survivors, "%4d survive \"%s\", %s: %s\n", plans.size(), name,
                            ExcuseText(excuse), absl::StrJoin(plans, ", "));
    }
  }
  return table + survivors;
}

}  // namespace shardc
