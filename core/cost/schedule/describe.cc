// What a schedule says of its transfers beside their figures: see DescribeTransfers().
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/base/status_macros.h"
#include "core/cost/schedule/payloads.h"
#include "core/cost/schedule/schedule.h"

namespace shardc {
namespace {

// For each value, the latest transfers whose results reach it through local ops alone. Values
// share sets, so a chain of ops costs nothing.
class Waits {
 public:
  struct Set {
    int32_t first = 0;  // In `members_`, where they stand in rising order.
    int16_t size = 0;
    bool more = false;
  };

  explicit Waits(const Program& program) : sets_(program.value_ids().size()) {}

  Set& operator[](ValueId value) { return sets_[value]; }
  absl::Span<const int32_t> Members(Set set) const {
    return {members_.data() + set.first, static_cast<size_t>(set.size)};
  }

  Set Only(int32_t transfer) {
    members_.push_back(transfer);
    return {static_cast<int32_t>(members_.size() - 1), 1};
  }

  Set Union(Set a, Set b) {
    if (a.size == 0) return b;
    a.more = b.more = a.more || b.more;
    return b.size == 0 || a.first == b.first ? a : Merged(a, b);
  }

 private:
  Set Merged(Set a, Set b);

  IdVector<ValueId, Set> sets_;
  std::vector<int32_t> members_;
};

Waits::Set Waits::Merged(Set a, Set b) {
  std::array<int32_t, size_t{2} * kMaxWaits> merged{};
  int32_t* end = std::ranges::set_union(Members(a), Members(b), merged.data()).out;
  int32_t* begin = end - std::min<ptrdiff_t>(end - merged.data(), kMaxWaits);
  a.more = b.more = a.more || begin != merged.data();
  const absl::Span<const int32_t> latest(begin, end - begin);
  if (latest == Members(a)) return a;
  if (latest == Members(b)) return b;
  const auto first = static_cast<int32_t>(members_.size());
  members_.insert(members_.end(), begin, end);
  return {first, static_cast<int16_t>(latest.size()), a.more};
}

// Meets the ops in the order in which the schedule lists their transfers.
class WaitFinder {
 public:
  WaitFinder(const Program& program, std::vector<Transfer>& transfers, Context& context)
      : program_(program), transfers_(transfers), context_(context), waits_(program) {}

  absl::Status Visit(const Region& region) {
    for (const OpId id : region.ops) {
      RETURN_IF_ERROR(context_.Poll());
      const OpView op = program_.op(id);
      if (op.kind() == OpKind::kWhile) {
        RETURN_IF_ERROR(VisitLoop(op));
      } else if (op.kind() == OpKind::kCase) {
        RETURN_IF_ERROR(VisitBranches(op));
      } else if (MakesNextTransfer(op)) {
        VisitExchange(op);
      } else {
        VisitLocal(op);
      }
    }
    return absl::OkStatus();
  }

 private:
  bool MakesNextTransfer(const OpView& op) const {
    return next_ != transfers_.end() && next_->op == op.id();
  }

  void VisitLocal(const OpView& op) {
    Waits::Set waits;
    for (const ValueId operand : op.operands()) waits = waits_.Union(waits, waits_[operand]);
    for (const ValueId result : op.results()) waits_[result] = waits;
  }

  absl::Status VisitLoop(const OpView& op) {
    for (const int index : {0, 1}) {
      const Region& region = op.region(index);
      for (int i = 0; i < op.operand_count(); ++i)
        waits_[region.arguments[i]] = waits_[op.operand(i)];
      RETURN_IF_ERROR(Visit(region));
    }
    const Waits::Set test = waits_[op.region(0).results[0]];
    for (int i = 0; i < op.result_count(); ++i) {
      waits_[op.result(i)] = waits_.Union(test, waits_[op.region(1).results[i]]);
    }
    return absl::OkStatus();
  }

  absl::Status VisitBranches(const OpView& op) {
    for (const ValueId result : op.results()) waits_[result] = waits_[op.operand(0)];
    for (const RegionId id : op.regions()) {
      const Region& branch = program_.region(id);
      RETURN_IF_ERROR(Visit(branch));
      for (int i = 0; i < op.result_count(); ++i) {
        waits_[op.result(i)] = waits_.Union(waits_[op.result(i)], waits_[branch.results[i]]);
      }
    }
    return absl::OkStatus();
  }

  // Each transfer gives a result. Any others, such as a token, wait for them all.
  void VisitExchange(const OpView& op) {
    int count = 0;
    for (; MakesNextTransfer(op); ++count, ++next_) {
      SetWaits(op, count, *next_);
      const Waits::Set own = waits_.Only(static_cast<int32_t>(next_ - transfers_.begin()));
      if (count < op.result_count()) waits_[op.result(count)] = own;
    }
    if (count >= op.result_count()) return;
    Waits::Set all;
    for (int i = 0; i < count; ++i) all = waits_.Union(all, waits_[op.result(i)]);
    for (int i = count; i < op.result_count(); ++i) waits_[op.result(i)] = all;
  }

  // Takes transfer `index` of the op.
  void SetWaits(const OpView& op, int index, Transfer& transfer) {
    Waits::Set waits;
    if (transfer.send.valid()) waits = waits_[program_.op(transfer.send).result()];
    for (const int i : OperandsOfTransfer(op, transfer.kind, index)) {
      waits = waits_.Union(waits, waits_[op.operand(i)]);
    }
    transfer.waits_for.assign(waits_.Members(waits).begin(), waits_.Members(waits).end());
    transfer.waits_for_more = waits.more;
  }

  const Program& program_;
  std::vector<Transfer>& transfers_;
  Context& context_;
  std::vector<Transfer>::iterator next_ = transfers_.begin();
  Waits waits_;
};

// Fills in what lowering recorded of a transfer's op.
void AddPurpose(const DeviceProgram& device, Transfer& transfer) {
  const Purpose& purpose = device.reasons->PurposeOf(transfer.op);
  transfer.reason = purpose.reason;
  transfer.source = purpose.source;
  transfer.index = purpose.index;
  const Step& step = device.steps[purpose.step];
  if (step.kind != StepKind::kReshard) return;
  const Tile& operand = device.tiles[step.operands[0]];
  transfer.value = operand.global;
  transfer.before = operand.sharding;
  transfer.after = device.tiles[step.results[0]].sharding;
}

}  // namespace

absl::Status DescribeTransfers(const DeviceProgram& device, Schedule& schedule, Context& context) {
  if (schedule.transfers.empty()) return absl::OkStatus();
  if (device.reasons != nullptr) {
    for (Transfer& transfer : schedule.transfers) AddPurpose(device, transfer);
  }
  return WaitFinder(device.program, schedule.transfers, context).Visit(device.program.main());
}

}  // namespace shardc
