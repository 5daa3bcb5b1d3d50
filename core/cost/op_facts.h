// What the cost model asks of each op, worked out once for each class of equal ops.
#pragma once

#include <bitset>
#include <optional>

#include "core/base/figure.h"
#include "core/base/id.h"
#include "core/cost/work.h"
#include "core/ir/op_classes.h"
#include "core/ir/program.h"
#include "core/ops/reordering.h"
#include "core/ops/table.h"
#include "core/ops/user_collectives.h"

namespace shardc {

// What is true of every op of a class.
struct OpFacts {
  bool Has(Trait any) const { return OpInfo{.traits = traits}.Has(any); }

  Trait traits = Trait::kNone;
  OpKind kind = OpKind::kUnknown;
  std::optional<TransferKind> delivery;  // See DeliveryOf().
  Reordering reordering = Reordering::kNone;
  bool counts_flops = false;   // Its row has a function for them.
  bool assumes_tiles = false;  // It is marked kAssumedTiles.
  bool is_move = false;

  // These are as the functions of timeline/fusion.h say.
  bool is_fusible = false;
  bool is_chip_view = false;
  bool is_update = false;
  bool keeps_places = false;
  bool picks_elements = false;

  // Whether its work depends on what it holds or on where its operands come from, as that of a
  // fusion or a masked kernel does. The two figures are then not filled in.
  bool has_own_work = false;
  Figure flops;
  Figure elements;
};

class ProgramFacts {
 public:
  // Takes what work.h does. The program must outlive it, and stay as it is.
  explicit ProgramFacts(const Program& program);

  const Program& program() const { return program_; }
  const OpClasses& classes() const { return classes_; }
  const OpFacts& operator[](OpId op) const { return facts_[classes_.of(op)]; }
  const OpFacts& operator[](OpClassId id) const { return facts_[id]; }
  bool HasOp(OpKind kind) const { return kinds_[static_cast<int>(kind)]; }

  // What the functions of work.h give.
  Figure FlopsOf(OpId op) const {
    return (*this)[op].has_own_work ? Flops(program_.op(op)) : (*this)[op].flops;
  }
  Figure ElementsOf(OpId op) const {
    return (*this)[op].has_own_work ? Elements(program_.op(op)) : (*this)[op].elements;
  }

 private:
  const Program& program_;
  const OpClasses classes_;
  IdVector<OpClassId, OpFacts> facts_;
  std::bitset<kOpKindCount> kinds_;
};

}  // namespace shardc
