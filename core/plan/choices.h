// The layouts that ops can take, each with what it costs. All is computed once per signature.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "core/base/key_table.h"
#include "core/base/pace.h"
#include "core/ir/program.h"
#include "core/ops/local/op_layout.h"
#include "core/ops/rule_set.h"
#include "core/plan/layouts.h"

namespace shardc {

// The layouts that one op may take, with the types of its operands and results. Ops with the same
// kind, attributes and types (the same *signature*) share one.
using SpaceId = Id<LayoutSpace>;

// One legal layout of a space. Its figures are for one device and one execution.
struct Choice {
  SpaceId space;
  LayoutId layout_id;
  const OpLayout& layout;
  absl::Span<const ShardingId> shardings;  // Of the operands, then the results.
  absl::InlinedVector<TypeId, 2> result_tiles;
  std::vector<std::pair<const Collective*, TypeId>> exchanges;  // Its own, with their operands.
  double bytes = 0;                                             // Received in them.
  double flops = 0;
  double elements = 0;
};
using ChoiceId = Id<Choice>;
using ChoiceList = absl::InlinedVector<ChoiceId, 4>;

class Choices {
 public:
  // Once `pace` stops, the bytes and flops of new choices may be wrong.
  explicit Choices(const Program& program,
                   RuleSet::Purpose purpose = RuleSet::Purpose::kPartitioning, Pace pace = {});

  // Invalid if the op has no rule.
  SpaceId SpaceOf(OpId op) {
    const SpaceId known = op_spaces_[rules_.signature(op)];
    return known.valid() ? known : AddSpaceOf(op);
  }
  // The space of a value that passes unchanged from some operands to some results.
  SpaceId LaneOf(TypeId type, int operand_count, int result_count);

  const LayoutSpace& space(SpaceId id) const { return spaces_[id]->layouts; }
  TypeId type(SpaceId id, int tensor) const { return spaces_[id]->types[tensor]; }
  // Of the whole op.
  int64_t flops(SpaceId id) const { return spaces_[id]->flops; }
  // References stay valid.
  const Choice& operator[](ChoiceId id) const { return *choices_[id]; }

  int64_t size() const { return choices_.size(); }

  // The choice for `layout`, less any split that the op cannot do. No axis may be on two factors.
  ChoiceId Make(SpaceId space, OpLayout layout);
  // The choice whose first result is split as nearly like `sharding` as the op allows, and that
  // splits no other factor.
  ChoiceId Giving(SpaceId space, ShardingId sharding);

  // Choices that differ little from `from`, and bring the operand or result `tensor` nearer to the
  // sharding `wanted`. That may take an axis off its factor: one choice then leaves the axis idle,
  // and the others each put it on another factor.
  const ChoiceList& Adopting(ChoiceId from, int tensor, ShardingId wanted);
  // Choices that avoid the op's own exchanges, such as halos. Each either takes the axes off a
  // windowed factor of `from`, or has the operands or the results whole along such factors.
  ChoiceList WithoutOwnExchange(ChoiceId from);
  // Choices that take `axes` off their factors, and leave them idle or put them on other factors.
  ChoiceList Moving(ChoiceId from, AxisSpan axes);
  // Choices that also split a factor by `axis`, and carry no sum over it.
  ChoiceList Adding(ChoiceId from, AxisRef axis);

 private:
  struct Space {
    LayoutSpace layouts;
    absl::InlinedVector<TypeId, 4> types;
    int64_t flops = 0;
    FamilyId family;
  };

  SpaceId AddSpaceOf(OpId op);
  SpaceId AddSpace(Space space);
  ChoiceId Of(SpaceId space, LayoutId layout);
  ChoiceList Of(SpaceId space, const LayoutList& layouts);
  void Measure(const Space& space, Choice& choice) const;

  const Program& program_;
  const RuleSet rules_;
  const ElementType index_type_;
  mutable Pace pace_;
  std::deque<FactorRule> lane_rules_;
  IdVector<SpaceId, std::unique_ptr<Space>> spaces_;
  Layouts layouts_;
  IdVector<SignatureId, SpaceId> op_spaces_;
  KeyTable choice_keys_;
  IdVector<ChoiceId, std::unique_ptr<const Choice>> choices_;
  KeyTable lane_keys_;
  std::vector<SpaceId> lanes_;
  KeyTable giving_keys_;
  std::vector<ChoiceId> giving_;
  KeyTable adopting_keys_;
  std::deque<ChoiceList> adopting_;
};

}  // namespace shardc
