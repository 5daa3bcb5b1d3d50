// What the reshards between two lists of shardings cost, for millions of pairs in a second.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/base/context.h"
#include "core/cost/hardware/machine.h"
#include "core/plan/reshard/resharder.h"
#include "core/plan/solver/problem.h"
#include "core/plan/time_prices.h"

namespace shardc::autoshard {

// It prices the plain route: slice, reduce, move axes between dimensions, reorder, gather. Each
// step costs what core/cost says. The resharder finds that route or a slightly better one, and is
// asked itself about what the route does not cover.
class ReshardPrices {
 public:
  struct Question {
    TypeId type;
    AxisSpan manual;
    bool on_host = false;
    // Whether the copy is made to be kept. A slice is not, so it is priced out.
    bool keeps = false;
  };

  // `machine` and `times` are null for prices in bytes. If `exact_if_uneven`, the resharder prices
  // what has padding.
  ReshardPrices(Tables& tables, int mesh, Resharder& resharder, const hardware::Machine* machine,
                TimePrices* times, bool exact_if_uneven);

  // An entry is 0 only between equal shardings.
  absl::StatusOr<solver::Table> Of(const Question& question, absl::Span<const ShardingId> from,
                                   absl::Span<const ShardingId> to, Context& context);

 private:
  // The mesh is cut into *atoms*, which are sub-axes of prime size. A set of them is a bit mask.
  using Atoms = uint64_t;
  struct Dim {
    Atoms atoms = 0;
    absl::InlinedVector<uint8_t, 16> order;
  };
  struct Layout {
    bool known = true;  // Whether it is made of atoms.
    Atoms split = 0;
    Atoms pending = 0;
    Combiner combiner = Combiner::kSum;
    std::vector<Dim> dims;
  };
  struct Group {
    double size = 0;
    std::array<hardware::TransferCost, 8> costs;  // By CollectiveKind.
  };

  const Layout& LayoutOf(ShardingId id);
  bool AddAtoms(AxisSpan axes, Dim& dim) const;
  const Group& GroupOf(Atoms atoms);
  double OfStep(CollectiveKind kind, Atoms atoms, double operand_bytes);
  double OfRoute(const Layout& from, const Layout& to, double bytes);

  Tables& tables_;
  Resharder& resharder_;
  const hardware::Machine* const machine_;
  TimePrices* const times_;
  const bool exact_if_uneven_;
  std::vector<AxisRef> atoms_;
  IdVector<ShardingId, std::shared_ptr<const Layout>> layouts_;
  absl::flat_hash_map<Atoms, std::unique_ptr<Group>> groups_;
};

}  // namespace shardc::autoshard
