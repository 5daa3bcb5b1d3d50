#include "core/formats/export/barriers.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <ranges>
#include <tuple>
#include <utility>
#include <vector>

#include "core/base/status_macros.h"
#include "core/formats/text/frontend_attributes.h"
#include "core/formats/uses.h"
#include "core/ops/table.h"

namespace shardc {
namespace {

// Distances are counted in heavy ops, as in core/ops/slack.h.
//
// A value that the next few need leads on through the program. One that they do not can be put off.
constexpr int32_t kSoon = 6;
// A collective gets more slack if it needs that to be hidden on the slowest links in common use: an
// H100 does about so many flops while its network card moves a byte.
constexpr int32_t kMostCollectiveSlack = 4 * kCollectiveSlack;
constexpr double kFlopsPerByte = 11'000;

constexpr int32_t kNever = std::numeric_limits<int32_t>::max();

// An op of a region, or else a new barrier for some of its values.
struct Entry {
  OpId op;
  std::vector<ValueId> barrier;
};

bool IsHeavy(const OpView& op) {
  return Info(op).flops != nullptr || op.kind() == OpKind::kCall ||
         Has(op, Trait::kPartitionedRegions);
}

bool IsExchange(const OpView& op) {
  return op.kind() == OpKind::kCollective ? op.collective().MovesData()
                                          : Has(op, Trait::kCommunicates);
}

// XLA refuses a scheduling group that something else runs between.
bool IsScheduledByHand(const OpView& op) {
  return !RawEntry(op.attributes().Text(kFrontendAttributes), "_scheduling_group_id").empty();
}

bool HasEffectsWithin(const OpView& op) {
  const Program& program = op.program();
  return HasEffects(op) || std::ranges::any_of(op.regions(), [&](RegionId region) {
           return std::ranges::any_of(program.region(region).ops, [&](OpId inner) {
             return HasEffectsWithin(program.op(inner));
           });
         });
}

struct Facts {
  int32_t needed_at = kNever;  // The number of the first heavy op that depends on it.
  int32_t made_at = 0;         // That of the last one that it depends on, from 1.
  int32_t uses = 0;
  bool viewed = false;  // Its only use is a view, which XLA may fold into what makes it.
  OpId maker;  // The product, kernel, reduction or collective that it is the result or a view of.
  bool waiting = false;  // For a barrier, or for a value that does.
};

// Decides the barriers of one region, and the order of its ops.
//
// Whatever uses a value that is held for a barrier waits too: XLA drops an operand of a barrier
// whose result is unused. Heavy ops and those with effects never wait, so they keep their order.
class RegionOrder {
 public:
  RegionOrder(const Program& program, RegionId region, double least_bytes,
              IdVector<ValueId, Facts>& facts, Context& context)
      : program_(program),
        region_(region),
        least_bytes_(least_bytes),
        facts_(facts),
        context_(context) {}

  // Empty if the region gets no barrier.
  absl::StatusOr<std::vector<Entry>> Make() && {
    FindNeeds();
    for (const OpId id : program_.region(region_).ops) RETURN_IF_ERROR(Take(program_.op(id)));
    if (!has_barrier_) return std::vector<Entry>();
    RETURN_IF_ERROR(ReleaseAll());
    return std::move(entries_);
  }

 private:
  // A value that is to pass through a barrier.
  struct Held {
    ValueId value;
    double frees = 0;
    int32_t since = 0;
    bool collective = false;
    double hidden_at = 0;  // The flops by which a collective has had its time.
  };

  template <typename Visit>
  void ForEachInput(const OpView& op, Visit visit) const {
    ForEachUse(op, [&](ValueId value) {
      if (program_.value(value).region == region_) visit(facts_[value]);
    });
  }

  void FindNeeds() {
    const Region& region = program_.region(region_);
    int32_t number = heavy_ops_ = static_cast<int32_t>(
        std::ranges::count_if(region.ops, [&](OpId id) { return IsHeavy(program_.op(id)); }));
    for (const ValueId result : region.results) ++facts_[result].uses;
    for (const OpId id : std::views::reverse(region.ops)) {
      const OpView op = program_.op(id);
      int32_t needed_at = IsHeavy(op) ? number-- : kNever;
      for (const ValueId result : op.results())
        needed_at = std::min(needed_at, facts_[result].needed_at);
      ForEachInput(op, [&](Facts& input) {
        input.needed_at = std::min(input.needed_at, needed_at);
        input.viewed = ++input.uses == 1 && Has(op, Trait::kView);
      });
    }
  }

  absl::Status Take(const OpView& op) {
    RETURN_IF_ERROR(context_.Poll());
    if (Waits(op) && HasEffectsWithin(op)) RETURN_IF_ERROR(ReleaseAll());
    if (!IsHeavy(op)) {
      Place(op);
    } else {
      ++number_;
      // Releasing one value may show that the op needs another.
      while (Waits(op)) {
        RETURN_IF_ERROR(Release([&](const Held& held) { return NeededIn(held.value) <= 0; }));
      }
      if (op.kind() == OpKind::kWhile) RETURN_IF_ERROR(AddBarrierBefore(op));
      if (Info(op).flops != nullptr) flops_ += static_cast<double>(Info(op).flops(op).value);
      Place(op);
    }
    if (op.result_count() == 0 || heavy_ops_ - number_ < kFreeTail) return absl::OkStatus();
    const ValueId value = LargestResult(op);
    const Facts& facts = facts_[value];
    if (facts.waiting || facts.viewed || !facts.maker.valid() || NeededIn(value) > kSoon ||
        !Has(program_.op(facts.maker), Trait::kContraction)) {
      return absl::OkStatus();
    }
    return AddBarrier(value, [&](const Held& held) { return IsDue(held); });
  }

  int32_t NeededIn(ValueId value) const { return facts_[value].needed_at - number_; }
  double BytesOf(ValueId value) const { return static_cast<double>(program_.type(value).Bytes()); }
  ValueId LargestResult(const OpView& op) const {
    ValueId largest = op.result();
    for (const ValueId result : op.results()) {
      if (BytesOf(result) > BytesOf(largest)) largest = result;
    }
    return largest;
  }

  bool Waits(const OpView& op) const {
    bool waits = false;
    if (!held_.empty()) ForEachInput(op, [&](const Facts& input) { waits |= input.waiting; });
    return waits;
  }

  void Place(const OpView& op) {
    const bool waits = Waits(op);
    int32_t made_at = IsHeavy(op) ? number_ : 0;
    ForEachInput(op, [&](const Facts& input) { made_at = std::max(made_at, input.made_at); });
    for (const ValueId result : op.results()) {
      facts_[result].waiting = waits;
      facts_[result].made_at = made_at;
    }
    if (waits) return waiting_.push_back(op.id());
    entries_.push_back({.op = op.id()});
    if (op.result_count() == 0) return;
    const ValueId value = LargestResult(op);
    Facts& facts = facts_[value];
    if (Info(op).flops != nullptr || Has(op, Trait::kReduction) || IsExchange(op))
      facts.maker = op.id();
    if (Has(op, Trait::kView) && facts_[op.operand(0)].viewed)
      facts.maker = facts_[op.operand(0)].maker;
    if (facts.maker.valid() && !facts.viewed && facts.uses > 0 && NeededIn(value) > kSoon)
      Hold(value, program_.op(facts.maker));
  }

  void Hold(ValueId value, const OpView& maker) {
    double read = 0;
    double written = 0;
    for (const ValueId operand : maker.operands()) read += BytesOf(operand);
    for (const ValueId result : maker.results()) written += BytesOf(result);
    // An all-reduce frees nothing. But if its products must run early and it need not, XLA combines
    // it with those of the last layer, and has no work left to hide it.
    const double frees =
        IsExchange(maker) && has_barrier_ && read == written ? read : read - written;
    if (frees < least_bytes_ / kPartsOfBarrier) return;
    held_.push_back({value, frees, number_, IsExchange(maker), flops_ + kFlopsPerByte * read});
    facts_[value].waiting = true;
  }

  bool IsDue(const Held& held) const {
    const int32_t age = number_ - held.since;
    if (!held.collective) return age >= kProductSlack;
    return age >= (flops_ >= held.hidden_at ? kCollectiveSlack : kMostCollectiveSlack);
  }

  // A product that is put off past a loop keeps its operands throughout. The loop is made to wait
  // by the carry that is ready last, which is the smallest of several.
  absl::Status AddBarrierBefore(const OpView& loop) {
    ValueId last;
    const auto lateness = [&](ValueId value) {
      return std::tuple(facts_[value].made_at, -BytesOf(value));
    };
    for (const ValueId carry : loop.operands()) {
      if (facts_[carry].made_at > 0 && program_.value(carry).region == region_ &&
          program_.type(carry).rank() > 0 && (!last.valid() || lateness(carry) > lateness(last))) {
        last = carry;
      }
    }
    if (!last.valid()) return absl::OkStatus();
    return AddBarrier(last, [&](const Held& held) { return !held.collective || IsDue(held); });
  }

  template <typename Predicate>
  absl::Status AddBarrier(ValueId leader, Predicate is_due) {
    RETURN_IF_ERROR(context_.Poll(std::ssize(held_)));
    std::vector<ValueId> values = {leader};
    double frees = 0;
    for (const Held& held : held_) {
      if (!is_due(held)) continue;
      values.push_back(held.value);
      frees += held.frees;
    }
    if (values.size() == 1 || frees < least_bytes_) return absl::OkStatus();
    entries_.push_back({.barrier = std::move(values)});
    has_barrier_ = true;
    return Release(is_due);
  }

  // Places the ops that waited only for the chosen values. Their results may be held in turn.
  template <typename Predicate>
  absl::Status Release(Predicate is_chosen) {
    for (const Held& held : held_) {
      if (is_chosen(held)) facts_[held.value].waiting = false;
    }
    std::erase_if(held_, is_chosen);
    for (const OpId id : std::exchange(waiting_, {})) {
      RETURN_IF_ERROR(context_.Poll());
      Place(program_.op(id));
    }
    return absl::OkStatus();
  }

  absl::Status ReleaseAll() {
    while (!held_.empty()) RETURN_IF_ERROR(Release([](const Held&) { return true; }));
    return absl::OkStatus();
  }

  const Program& program_;
  const RegionId region_;
  const double least_bytes_;
  IdVector<ValueId, Facts>& facts_;
  Context& context_;
  int32_t heavy_ops_ = 0;
  int32_t number_ = 0;  // Of the latest heavy op.
  double flops_ = 0;    // So far.
  std::vector<Held> held_;
  std::vector<OpId> waiting_;
  std::vector<Entry> entries_;
  bool has_barrier_ = false;
};

class BarrierWriter {
 public:
  BarrierWriter(const Program& program, const IdVector<RegionId, std::vector<Entry>>& orders)
      : program_(program), orders_(orders), passed_(program.value_ids().size()) {}

  Program Write() && {
    Rewrite(program_.interface().main);
    return std::move(program_);
  }

 private:
  ValueId Latest(ValueId value) const { return passed_[value].valid() ? passed_[value] : value; }

  void Rewrite(RegionId id) {
    if (orders_[id].empty()) {
      for (const OpId op : program_.region(id).ops) Rewrite(op);
    } else {
      program_.region(id).ops.clear();
    }
    for (const Entry& entry : orders_[id]) {
      if (entry.op.valid()) {
        program_.region(id).ops.push_back(entry.op);
        Rewrite(entry.op);
      } else {
        AddBarrier(id, entry.barrier);
      }
    }
    for (ValueId& result : program_.region(id).results) result = Latest(result);
  }

  void Rewrite(OpId id) {
    const OpView op = program_.op(id);
    for (int i = 0; i < op.operand_count(); ++i) program_.SetOperand(id, i, Latest(op.operand(i)));
    // By index, as a barrier within a region invalidates spans.
    for (size_t i = 0; i < op.regions().size(); ++i) Rewrite(op.regions()[i]);
  }

  void AddBarrier(RegionId region, ValueSpan values) {
    std::vector<ValueId> operands;
    std::vector<TypeId> types;
    for (const ValueId value : values) {
      operands.push_back(Latest(value));
      types.push_back(program_.value(value).type);
    }
    const Location location = program_.op(program_.value(values[0]).op).location();
    const OpView barrier = program_.op(program_.AddOp(region, {.kind = OpKind::kOptimizationBarrier,
                                                               .operands = operands,
                                                               .result_types = types,
                                                               .location = location}));
    for (int i = 0; i < barrier.result_count(); ++i) passed_[values[i]] = barrier.result(i);
  }

  Program program_;
  const IdVector<RegionId, std::vector<Entry>>& orders_;
  IdVector<ValueId, ValueId> passed_;  // What a value is called after its latest barrier.
};

// That of the program, or one of a loop or a branch in it.
bool IsScheduled(const Program& program, RegionId region) {
  const OpId parent = program.region(region).parent;
  return !parent.valid() || (Has(program.op(parent), Trait::kPartitionedRegions) &&
                             IsScheduled(program, program.op(parent).parent()));
}

}  // namespace

absl::StatusOr<std::optional<Program>> WithBarriers(const Program& program, Context& context,
                                                    int64_t least_bytes) {
  IdVector<ValueId, Facts> facts(program.value_ids().size());
  IdVector<RegionId, std::vector<Entry>> orders(program.region_ids().size());
  bool any = false;
  for (const RegionId region : program.region_ids()) {
    const auto by_hand = [&](OpId id) { return IsScheduledByHand(program.op(id)); };
    if (!IsScheduled(program, region) || std::ranges::any_of(program.region(region).ops, by_hand))
      continue;
    ASSIGN_OR_RETURN(
        orders[region],
        RegionOrder(program, region, static_cast<double>(least_bytes), facts, context).Make());
    any |= !orders[region].empty();
  }
  if (!any) return std::nullopt;
  return BarrierWriter(program, orders).Write();
}

}  // namespace shardc
