// A program as the solver sees it, with equal layers folded onto one another. It holds for any
// mesh.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/base/context.h"
#include "core/plan/choices.h"
#include "core/plan/graph.h"
#include "core/plan/solver/problem.h"
#include "core/search/auto/ports.h"

namespace shardc::autoshard {

using ClassId = Id<struct Class>;
using LinkId = Id<struct Link>;
using ShardingList = absl::InlinedVector<ShardingId, 4>;

// Things that make one choice together: an op in all layers, or a weight in all layers with its
// next values. The choice gives a sharding to each of its *slots*, which for an op are its operands
// and then its results.
struct Class {
  enum class Kind : uint8_t {
    kOp,      // Or a lane.
    kTensor,  // An argument, a result or an open constraint. All its slots lie alike.
    kFixed,   // It has no choice.
    // The layout in which a value with several users waits for them. They each reshard from it, so
    // those that want it share one collective.
    kKept,
  };

  Kind kind = Kind::kFixed;
  double runs = 0;         // Of all members together.
  AxisList manual;         // The axes of the manual regions around it.
  ShardingList initial;    // By slot, as propagated.
  ChoiceId choice;         // Of an op, as propagated.
  bool may_carry = false;  // Whether an op's operands can arrive as partial sums.
  bool fused = false;      // Whether an op's result is computed inside its users.
  TypeId type;             // Of a tensor.
  AnnotationId annotation;
  bool at_boundary = false;
  double inputs = 0;  // How many of its members are data that the host brings for each step.
};

struct Slot {
  ClassId owner;
  int32_t index = 0;

  friend auto operator<=>(const Slot&, const Slot&) = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Slot& slot) {
    return H::combine(std::move(hash), slot.owner, slot.index);
  }
};

// Values that pass from one slot to another, and are resharded if the two differ.
struct Link {
  Slot from;
  Slot to;
  TypeId type;
  RegionId site;  // Of the first of them, for its manual axes.
  bool on_host = false;
  // Whether no product waits for it: it is a weight, which can be fetched ahead, or a gradient.
  bool has_slack = false;
  double runs = 0;  // Of all of them together.
};

// A tile of `type` as `slot` has it. With a link, it exists only if that reshards.
struct HeldTile {
  Slot slot;
  TypeId type;
  LinkId link;
};

struct Folded {
  LayoutGraph graph;
  IdVector<ClassId, Class> classes;  // About in the order of the program.
  IdVector<LinkId, Link> links;
  IdVector<solver::LoadId, HeldTile> tiles;
  solver::Resource memory;  // When each tile is held, by the quick form of the memory model.

  IdVector<OccurrenceId, Slot> slots;
  IdVector<ValueId, ClassId> kept;  // Invalid for a value with one user.
  std::vector<ClassId> arguments;
  std::vector<ClassId> results;
  int64_t members = 0;  // Of the classes that have a choice, but for kKept.
  int32_t layers = 1;
};

// Unless `open`, arguments, results and constraints keep their propagated shardings.
absl::StatusOr<Folded> Fold(const Simplified& simplified, Choices& choices,
                            absl::Span<const Tie> ties, bool open, Context& context);

}  // namespace shardc::autoshard
