// The layouts among which each class chooses.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/search/auto/folded.h"

namespace shardc::autoshard {

// One choice of a class.
struct Candidate {
  ChoiceId choice;         // Of an op.
  ShardingList shardings;  // By slot. A tensor has one for all its slots.

  ShardingId at(int32_t slot) const { return shardings[shardings.size() == 1 ? 0 : slot]; }
};

// What each class has chosen.
using Chosen = IdVector<ClassId, Candidate>;

// Classes of one kind of op share their list.
struct Candidates {
  using ListId = Id<std::vector<Candidate>>;

  const std::vector<Candidate>& of(ClassId id) const { return lists[list_ids[id]]; }

  IdVector<ListId, std::vector<Candidate>> lists;
  IdVector<ClassId, ListId> list_ids;
};

struct Breadth {
  // The axes to place. Each goes on any factor or dimension, carries a partial sum, or is idle.
  AxisList axes;
  // If not null, each class leaves all other axes where this has them, and keeps that as a choice.
  const Chosen* around = nullptr;
  // Whether axes that share a dimension may stand in any order, and not only in the mesh's, and
  // reshapes may cut them into sub-axes.
  bool wide = false;
};

// The propagated layout is always one of them. A tensor at the boundary gets only whole axes that
// divide it.
absl::StatusOr<Candidates> ListCandidates(const Folded& folded, Choices& choices,
                                          const Breadth& breadth, Context& context);

}  // namespace shardc::autoshard
