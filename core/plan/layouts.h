// The legal layouts of factor rules, and which of them lie near which.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/base/key_table.h"
#include "core/ir/tables.h"
#include "core/ops/local/op_layout.h"

namespace shardc {

// Spaces that have the same layouts. On 8 devices the rules of a tanh of f32[16,64] and of an
// exponential of bf16[32,8] are one family, as every split that suits one suits the other.
using FamilyId = Id<struct Family>;

// A legal layout of a family.
struct KnownLayout {
  FamilyId family;
  OpLayout layout;
  absl::InlinedVector<ShardingId, 4> shardings;  // Of the operands, then the results.
};
using LayoutId = Id<KnownLayout>;
using LayoutList = absl::InlinedVector<LayoutId, 4>;

// Choices has a method of the same name for each of these, which says what it gives.
class Layouts {
 public:
  explicit Layouts(Tables& tables) : tables_(tables) {}

  // `space` must outlive this.
  FamilyId FamilyOf(const LayoutSpace& space);
  // References stay valid.
  const KnownLayout& operator[](LayoutId id) const { return *layouts_[id]; }

  LayoutId Make(FamilyId family, OpLayout layout);
  LayoutId Giving(FamilyId family, ShardingId sharding);
  // Some of these may leave the tensor as it is.
  const LayoutList& Adopting(LayoutId from, int tensor, ShardingId wanted);
  LayoutList WithoutOwnExchange(LayoutId from);
  LayoutList Moving(LayoutId from, AxisSpan axes);
  LayoutList Adding(LayoutId from, AxisRef axis);

 private:
  class Collector;

  ShardingId ShardingOf(const LayoutSpace& space, const OpLayout& layout, int tensor);
  void AddAdopting(LayoutId from, int tensor, const Sharding& wanted, Collector& found);

  Tables& tables_;
  KeyTable family_keys_;
  IdVector<FamilyId, const LayoutSpace*> families_;  // The first space of each.
  IdVector<LayoutId, std::unique_ptr<const KnownLayout>> layouts_;
  KeyTable layout_keys_;
  std::vector<int32_t> key_;
  KeyTable sharding_keys_;
  std::vector<ShardingId> shardings_;
  KeyTable giving_keys_;
  std::vector<LayoutId> giving_;
  KeyTable adopting_keys_;
  std::deque<LayoutList> adopting_;
};

}  // namespace shardc
