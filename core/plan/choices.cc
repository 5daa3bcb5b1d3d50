#include "core/plan/choices.h"

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/cost/work.h"
#include "core/ops/builder.h"
#include "core/ops/local/local_form.h"

namespace shardc {

Choices::Choices(const Program& program, RuleSet::Purpose purpose, Pace pace)
    : program_(program),
      rules_(program, purpose),
      index_type_(IndexTypeFor(program)),
      pace_(std::move(pace)),
      layouts_(program.tables()),
      op_spaces_(rules_.signature_count()) {}

SpaceId Choices::AddSpaceOf(OpId id) {
  if (rules_.rule(id) == nullptr) return {};
  const OpView op = program_.op(id);
  Space space{.layouts = LayoutSpace(op, *rules_.rule(id)), .flops = Flops(op).value};
  for (const ValueId value : op.operands()) space.types.push_back(program_.value(value).type);
  for (const ValueId value : op.results()) space.types.push_back(program_.value(value).type);
  return op_spaces_[rules_.signature(id)] = AddSpace(std::move(space));
}

SpaceId Choices::LaneOf(TypeId type, int operand_count, int result_count) {
  const auto [number, is_new] = lane_keys_.Insert({type.index(), operand_count, result_count});
  if (is_new) {
    const Type& tensor = program_.tables()[type];
    FactorRule& rule = lane_rules_.emplace_back();
    TensorFactors dims;
    for (const int64_t size : tensor.dims) {
      dims.push_back({static_cast<int32_t>(rule.factors.size())});
      rule.factors.push_back({size});
    }
    rule.operands.assign(operand_count, dims);
    rule.results.assign(result_count, dims);
    const bool has_zero = !tensor.IsToken() && tensor.element != ElementType::kF8E8M0FNU;
    if (has_zero && tensor.quantization.empty()) rule.linear = {kAllOperands};
    Space space{.layouts = LayoutSpace(rule)};
    space.types.assign(operand_count + result_count, type);
    lanes_.push_back(AddSpace(std::move(space)));
  }
  return lanes_[number];
}

SpaceId Choices::AddSpace(Space space) {
  const SpaceId id = spaces_.Add(std::make_unique<Space>(std::move(space)));
  spaces_[id]->family = layouts_.FamilyOf(spaces_[id]->layouts);
  return id;
}

ChoiceId Choices::Make(SpaceId space, OpLayout layout) {
  return Of(space, layouts_.Make(spaces_[space]->family, std::move(layout)));
}

ChoiceId Choices::Of(SpaceId space_id, LayoutId layout) {
  const auto [number, is_new] = choice_keys_.Insert({space_id.index(), layout.index()});
  if (!is_new) return ChoiceId(number);
  const Space& space = *spaces_[space_id];
  auto choice = std::make_unique<Choice>(Choice{.space = space_id,
                                                .layout_id = layout,
                                                .layout = layouts_[layout].layout,
                                                .shardings = layouts_[layout].shardings});
  for (int i = space.layouts.operand_count(); i < space.layouts.tensor_count(); ++i)
    choice->result_tiles.push_back(program_.tables().Tile(space.types[i], choice->shardings[i]));
  if (space.layouts.op()) Measure(space, *choice);
  return choices_.Add(std::move(choice));
}

ChoiceList Choices::Of(SpaceId space, const LayoutList& layouts) {
  ChoiceList choices;
  for (const LayoutId layout : layouts) choices.push_back(Of(space, layout));
  return choices;
}

// Finds the bytes and flops of a choice by emitting its local form into a scratch program, so that
// they are those of the code that lowering will emit.
void Choices::Measure(const Space& space, Choice& choice) const {
  Tables& tables = program_.tables();
  const OpView& op = *space.layouts.op();
  const auto operand_tile = [&](int i) {
    return op.operand_type(i).Tile(tables[choice.shardings[i]]);
  };
  const auto tile = [&](int i) {
    return i < op.operand_count() ? operand_tile(i)
                                  : tables[choice.result_tiles[i - op.operand_count()]];
  };
  choice.elements = static_cast<double>(Elements(op, tile).value);
  if (space.flops == 0 && !space.layouts.SplitsWindows(choice.layout)) return;

  Program trial(program_.shared_tables());
  Builder b(trial, index_type_);
  const RegionId main = trial.AddRegion();
  b.set_region(main);
  const ValueSpan values = op.operands();
  Values operands;
  absl::flat_hash_map<ValueId, int> first_uses;
  for (int i = 0; i < op.operand_count(); ++i) {
    // A value that is used twice in one layout has one tile, which a local form may make use of.
    const int first = first_uses.try_emplace(values[i], i).first->second;
    const bool again = first < i && choice.shardings[first] == choice.shardings[i];
    operands.push_back(again ? operands[first]
                             : trial.AddArgument(main, tables.Intern(operand_tile(i))));
  }
  EmitLocal(
      b, op, space.layouts.rule(), choice.layout, operands, choice.result_tiles,
      [&](ValueId value) { return trial.AddArgument(main, program_.value(value).type); }, pace_);
  for (const OpId id : trial.region(main).ops) {
    const OpView local = trial.op(id);
    choice.flops += static_cast<double>(Flops(local).value);
    if (local.kind() != OpKind::kCollective || !local.collective().MovesData()) continue;
    choice.bytes += static_cast<double>(local.collective().ReceivedBytes(local.operand_type(0)));
    choice.exchanges.emplace_back(&local.collective(), trial.value(local.operand(0)).type);
  }
}

ChoiceId Choices::Giving(SpaceId id, ShardingId sharding) {
  const auto [number, is_new] = giving_keys_.Insert({id.index(), sharding.index()});
  if (is_new) giving_.push_back(Of(id, layouts_.Giving(spaces_[id]->family, sharding)));
  return giving_[number];
}

const ChoiceList& Choices::Adopting(ChoiceId from, int tensor, ShardingId wanted) {
  const auto [number, is_new] = adopting_keys_.Insert({from.index(), tensor, wanted.index()});
  if (!is_new) return adopting_[number];
  const Choice& old = (*this)[from];
  ChoiceList& nearer = adopting_.emplace_back();
  for (const ChoiceId id : Of(old.space, layouts_.Adopting(old.layout_id, tensor, wanted))) {
    if ((*this)[id].shardings[tensor] != old.shardings[tensor]) nearer.push_back(id);
  }
  return nearer;
}

ChoiceList Choices::WithoutOwnExchange(ChoiceId from) {
  return Of((*this)[from].space, layouts_.WithoutOwnExchange((*this)[from].layout_id));
}

ChoiceList Choices::Moving(ChoiceId from, AxisSpan axes) {
  return Of((*this)[from].space, layouts_.Moving((*this)[from].layout_id, axes));
}

ChoiceList Choices::Adding(ChoiceId from, AxisRef axis) {
  return Of((*this)[from].space, layouts_.Adding((*this)[from].layout_id, axis));
}

}  // namespace shardc
