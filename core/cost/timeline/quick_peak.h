// The quick form of peak memory, for a search that asks of many plans and lowers none.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "core/base/id.h"
#include "core/cost/placement.h"
#include "core/ir/program.h"

namespace shardc {
struct OpFacts;
}  // namespace shardc

namespace shardc::timeline {

// It has the rules of the full form (peak.h) for fusion, views, updates in place, donation and the
// host. But it keeps the order of the program, and does not see what a reshard or a local form
// holds between its steps. Time is counted in ops; an op's operands and results overlap at its own.
class QuickPeak {
 public:
  struct Span {
    int32_t begin = 0;
    int32_t end = 0;  // Inclusive.
  };

  // Adds up the tiles of one plan. A value must be held after those that read it.
  class Sum {
   public:
    Sum(const QuickPeak& rules, int32_t end_time);
    // Takes back what Hold() said of the operands of a value that had no memory of its own.
    void ReleaseOperands(ValueId value) {
      const auto [first, count] = rules_.OperandsBehind(value);
      for (int32_t use = first; use < first + count; ++use) last_reads_[use] = 0;
    }

    // When an operand is last read, if its op runs at `time`. A fused op reads it with its users.
    int32_t LastRead(int32_t use, int32_t time) const { return std::max(time, last_reads_[use]); }
    // When the tile that the value's op gives has memory of its own, if it is needed over `span`.
    // If `resharded`, a collective needs it in memory.
    std::optional<Span> Hold(ValueId value, Span span, bool resharded = false);
    // That tile, or a copy of the value in another layout. Negative bytes take one away again.
    void AddCopy(double bytes, Span span) {
      changes_[span.begin] += bytes;
      changes_[span.end + 1] -= bytes;
    }
    double Peak() const;

   private:
    const QuickPeak& rules_;
    const int32_t end_time_;
    std::vector<int32_t> last_reads_;  // By OpView::use().
    std::vector<double> changes_;      // By time.
  };

  // Takes a valid global program.
  explicit QuickPeak(const Program& program);

  bool OnHost(ValueId value) const { return placement_.OnHost(value); }
  bool IsFused(ValueId value) const { return rules_[value].storage == Storage::kFused; }
  // Whether it is a result that has its memory from the start.
  bool IsReserved(ValueId value) const { return rules_[value].storage == Storage::kReserved; }
  // Those that must last as long as the value does, if it has no memory: the first, as in
  // OpView::use(), and how many.
  std::pair<int32_t, int32_t> OperandsBehind(ValueId value) const {
    return {rules_[value].first_use, rules_[value].use_count};
  }

 private:
  enum class Storage : uint8_t {
    kOwn,
    kInPlace,     // It takes over from an operand.
    kFused,       // It has no memory unless it is resharded.
    kAlias,       // It never has any.
    kReserved,    // A result that has its memory from the start.
    kThroughout,  // An argument that no result takes over.
  };
  struct Rule {
    Storage storage = Storage::kOwn;
    // The operands that must last as long as a value without memory does, by OpView::use().
    int32_t first_use = 0;
    int32_t use_count = 0;
  };

  void AddOp(const OpView& op, const OpFacts& facts, const IdVector<ValueId, char>& fused);
  void AddBoundary();

  const Program& program_;
  const HostPlacement placement_;
  IdVector<ValueId, Rule> rules_;
};

inline std::optional<QuickPeak::Span> QuickPeak::Sum::Hold(ValueId value, Span span,
                                                           bool resharded) {
  if (rules_.OnHost(value)) return std::nullopt;
  const auto [storage, first_use, use_count] = rules_.rules_[value];
  if (storage == Storage::kAlias || (storage == Storage::kFused && !resharded)) {
    std::fill_n(last_reads_.begin() + first_use, use_count, span.end);
    return std::nullopt;
  }
  if (storage == Storage::kInPlace) ++span.begin;
  if (storage >= Storage::kReserved) span = {0, end_time_};
  return span;
}

}  // namespace shardc::timeline
