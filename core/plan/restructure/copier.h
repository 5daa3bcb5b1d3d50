// Copies a simplified program op by op, for a pass that writes some of its ops otherwise.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/base/context.h"
#include "core/cost/placement.h"
#include "core/ops/builder.h"
#include "core/plan/simplify/simplify.h"

namespace shardc::restructure {

// Whether a pass may change the op. It must be pure, work on plain tensors on the chip, and carry
// nothing that a back end reads.
bool IsEditable(const OpView& op, const HostPlacement& placement);

// The ops outside scalar regions. An op comes before those in its regions.
std::vector<OpId> PartitionedOps(const Program& program);

class Copier {
 public:
  Copier(const Simplified& from, Context& context);
  virtual ~Copier() = default;

  // The copy has dead ops, and shardings only for the values that stand for old ones.
  absl::StatusOr<Simplified> Run();

 protected:
  // Writes an op without partitioned regions, and calls Define() for each result.
  virtual void Visit(const OpView& op) = 0;

  Builder& b() { return b_; }
  ValueId CopyOf(ValueId value) const { return copies_[value]; }
  Values CopiesOf(ValueSpan values) const;
  // From now on `copy` stands for `value`.
  void Define(ValueId value, ValueId copy);

  // The same op on other operands, and with results of other types.
  Values Emit(const OpView& op, ValueSpan operands, absl::Span<const TypeId> types,
              AttributesId attributes);
  Values Emit(const OpView& op, ValueSpan operands, AttributesId attributes);
  void CopyAsItIs(const OpView& op);

 private:
  absl::StatusOr<RegionId> CopyRegion(RegionId id);
  absl::Status CopyWithRegions(const OpView& op);
  void CoverNewValues();

  const Simplified& from_;
  const Program& source_;
  Context& context_;
  Simplified to_;
  Builder b_;
  IdVector<ValueId, ValueId> copies_;
  IdVector<ValueId, char> defined_;  // By the copy's values.
};

}  // namespace shardc::restructure
