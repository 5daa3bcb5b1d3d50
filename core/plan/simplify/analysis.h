// Which values of a program are the same as others, and which are needed at all.
#pragma once

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "core/ir/program.h"
#include "core/ops/table.h"

namespace shardc {

// Whether the op may be merged with an equal one, or run where it would not have.
inline bool IsPure(const OpView& op) {
  using enum Trait;
  return op.kind() != OpKind::kCollective &&
         !Has(op, kCommunicates | kOpaque | kEffects | kLanes | kPartitionedRegions);
}
inline bool HasPartitionedRegions(const OpView& op) { return Has(op, Trait::kPartitionedRegions); }
inline bool HasLanes(const OpView& op) { return Has(op, Trait::kLanes); }

class Analysis {
 public:
  explicit Analysis(const Program& program);

  // The first value that is certain to equal `value`, and is in scope wherever it is.
  ValueId Original(ValueId value) const { return originals_[value]; }
  // Only originals are live.
  bool live(ValueId value) const { return live_values_[value] != 0; }
  bool live(OpId op) const { return live_ops_[op] != 0; }

 private:
  IdVector<ValueId, ValueId> originals_;
  IdVector<ValueId, char> live_values_;
  IdVector<OpId, char> live_ops_;
};

// The live ops that use each original value. They are listed when first asked for.
class Users {
 public:
  Users(const Program& program, const Analysis& analysis)
      : program_(program), analysis_(analysis) {}

  // An invalid id stands for a region's result.
  absl::Span<const OpId> Of(ValueId value);

 private:
  const Program& program_;
  const Analysis& analysis_;
  IdVector<ValueId, absl::InlinedVector<OpId, 2>> users_;
};

}  // namespace shardc
