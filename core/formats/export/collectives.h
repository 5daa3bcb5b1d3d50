// Steps over mesh axes, as StableHLO ops over device ids.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "core/ir/program.h"
#include "core/ops/builder.h"

namespace shardc {

// Ways around what XLA cannot run.
struct XlaDetours {
  // Its CPU back end fails when an FFT follows a gather along another dimension than the first.
  // This avoids those, at the price of a transpose.
  bool gather_first_only = false;
  // It has no collective for some reductions: see ReduceByHand().
  bool reduce_by_hand = false;
};

// Each step that moves data becomes one StableHLO collective, with local ops around it, in which
// every device receives the bytes that Collective::ReceivedBytes() counts. The exception is a
// reduction by hand.
class CollectiveExpander {
 public:
  CollectiveExpander(std::shared_ptr<Tables> tables, XlaDetours detours);

  // A region of program() that takes the op's operands and gives its result.
  absl::StatusOr<RegionId> Expand(const OpView& op);
  const Program& program() const { return program_; }

 private:
  ValueId Run(const Collective& collective, ValueId x);
  ValueId Index(AxisSpan axes);
  ValueId Position(const Mesh& mesh);
  ValueId Slice(const Collective& collective, ValueId x);
  ValueId Unreduce(const Collective& collective, ValueId x);
  ValueId AllGather(const Collective& collective, ValueId x);
  ValueId AllToAll(const Collective& collective, ValueId x);
  ValueId Permute(const Collective& collective, ValueId x);
  ValueId ReduceScatter(const Collective& collective, ValueId x);
  ValueId AllReduce(const Collective& collective, ValueId x);
  ValueId ReduceByHand(AxisSpan axes, Combiner combiner, ValueId pieces);

  // Between a tensor and a stack of its pieces, in order of their index over the lists' axes.
  ValueId Stack(ValueId x, absl::Span<const AxisList> splits);
  ValueId Unstack(ValueId pieces, absl::Span<const AxisList> joins);
  ValueId Reorder(ValueId pieces, AxisSpan from, AxisSpan to);

  // One StableHLO collective each.
  ValueId GatherAlong(ValueId x, int64_t dim, AxisSpan axes);
  ValueId Exchange(ValueId x, int64_t split_dim, int64_t join_dim, AxisSpan axes);
  ValueId ScatterAlong(ValueId x, int64_t dim, AxisSpan axes, Combiner combiner);

  ValueId Table(DimSpan values);
  Dims Devices(AxisSpan axes) const;
  Attributes GroupAttributes(AxisSpan axes) const;
  Attributes GlobalGroupAttributes(AxisSpan axes) const;
  const Type& type(ValueId x) const { return program_.type(x); }

  Program program_;
  Builder builder_;
  XlaDetours detours_;
};

}  // namespace shardc
