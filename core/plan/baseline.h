// The layout that propagation implies for an op.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "core/base/key_table.h"
#include "core/plan/choices.h"
#include "core/plan/reshard/resharder.h"

namespace shardc {

// An op computes in its result's layout, and keeps the axes that its operands share on a factor
// that it reduces. If both need the same axis, it goes where fewer bytes then move. A product also
// keeps the other axes of its operands, if that moves less.
class Baseline {
 public:
  Baseline(Tables& tables, Choices& choices, Resharder& resharder)
      : tables_(tables), choices_(choices), resharder_(resharder) {}

  // `shardings` has one for each tensor, and is invalid for an operand that can have any.
  ChoiceId Choose(SpaceId space, absl::Span<const ShardingId> shardings, AxisSpan manual);

 private:
  ChoiceId Cheapest(SpaceId space, absl::Span<const ShardingId> shardings, AxisSpan manual);
  ChoiceList SplitCandidates(SpaceId space, absl::Span<const ShardingId> shardings);
  ChoiceList Candidates(SpaceId space, absl::Span<const ShardingId> shardings);
  double Cost(ChoiceId choice, absl::Span<const ShardingId> shardings, AxisSpan manual);

  Tables& tables_;
  Choices& choices_;
  Resharder& resharder_;
  std::vector<int32_t> key_;
  KeyTable keys_;
  std::vector<ChoiceId> chosen_;
};

}  // namespace shardc
