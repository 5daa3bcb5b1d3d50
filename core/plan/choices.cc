#include "core/plan/choices.h"

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/cost/work.h"
#include "core/ops/builder.h"
#include "core/ops/local/local_form.h"

namespace shardc {

// Gathers distinct choices other than the present one.
class Choices::Collector {
 public:
  Collector(Choices& choices, ChoiceId from)
      : choices_(choices), from_(from), space_(choices[from].space) {}

  const LayoutSpace& space() const { return choices_.space(space_); }
  const ChoiceList& list() const { return list_; }

  ChoiceId Add(const OpLayout& layout) {
    const ChoiceId id = choices_.Make(space_, layout);
    if (id != from_ && !absl::c_linear_search(list_, id)) list_.push_back(id);
    return id;
  }

  // Adds a choice for each factor that can take `axes` beside what `layout` gives it. The factors
  // of the operand or result `fixed` stay as they are.
  void AddWith(const OpLayout& layout, AxisSpan axes, int fixed = -1) {
    const AxisList free = Without(Without(axes, layout.SplitAxes()), layout.carried);
    if (free.empty()) return;
    for (int32_t f = 0; f < std::ssize(layout.factors); ++f) {
      const Factor& factor = space().rule().factors[f];
      if (fixed >= 0 && space().Has(fixed, f)) continue;
      OpLayout moved = layout;
      Append(moved.factors[f], free);
      const int64_t count = GroupSize(moved.factors[f]);
      // More devices than elements would buy nothing.
      if (factor.size == kDynamic || count <= factor.size) AddIfFiner(std::move(moved), layout);
      if (factor.size != kDynamic && factor.size % count != 0)
        AddIfFiner(Dealt(layout, free, f, fixed), layout);
    }
  }

 private:
  void AddIfFiner(OpLayout layout, const OpLayout& than) {
    space().Legalize(layout);
    if (GroupSize(layout.SplitAxes()) > GroupSize(than.SplitAxes())) Add(layout);
  }

  // The factor `first` takes as much of `axes` as divides it, and the parallel factors take the
  // rest. Nothing changes if `first` can take none.
  OpLayout Dealt(OpLayout layout, AxisList axes, int32_t first, int fixed) const {
    const auto deal = [&](int32_t f) {
      const int64_t size = space().rule().factors[f].size;
      const int64_t count = GroupSize(layout.factors[f]);
      if (size <= 0 || size % count != 0 || (fixed >= 0 && space().Has(fixed, f))) return false;
      const AxisList taken = DividingPrefix(axes, size / count);
      Append(layout.factors[f], taken);
      axes = Without(axes, taken);
      return !taken.empty();
    };
    if (!deal(first)) return layout;
    for (int32_t f = 0; f < std::ssize(layout.factors); ++f) {
      if (space().rule().factors[f].kind == FactorKind::kParallel) deal(f);
    }
    return layout;
  }

  Choices& choices_;
  ChoiceId from_;
  SpaceId space_;
  ChoiceList list_;
};

Choices::Choices(const Program& program, RuleSet::Purpose purpose, Pace pace)
    : program_(program),
      rules_(program, purpose),
      index_type_(IndexTypeFor(program)),
      pace_(std::move(pace)),
      op_spaces_(rules_.signature_count()) {}

SpaceId Choices::SpaceOf(OpId id) {
  SpaceId& known = op_spaces_[rules_.signature(id)];
  if (known.valid() || rules_.rule(id) == nullptr) return known;
  const OpView op = program_.op(id);
  Space space{LayoutSpace(op, *rules_.rule(id)), {}};
  for (const ValueId value : op.operands()) space.types.push_back(program_.value(value).type);
  for (const ValueId value : op.results()) space.types.push_back(program_.value(value).type);
  spaces_.push_back(std::move(space));
  return known = SpaceId(spaces_.size() - 1);
}

SpaceId Choices::LaneOf(TypeId type, int operand_count, int result_count) {
  const auto [known, is_new] =
      lanes_.try_emplace(Key{type.index(), operand_count, result_count}, spaces_.size());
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
    spaces_.push_back({LayoutSpace(rule), {}});
    spaces_.back().types.assign(operand_count + result_count, type);
  }
  return SpaceId(known->second);
}

ChoiceId Choices::Make(SpaceId space_id, OpLayout layout) {
  const Space& space = spaces_[space_id.index()];
  space.layouts.Legalize(layout);
  const auto [known, is_new] = by_layout_.try_emplace(std::pair(space_id, layout), choices_.size());
  if (!is_new) return known->second;
  Tables& tables = program_.tables();
  Choice& choice = *choices_.emplace_back(
      std::make_unique<Choice>(Choice{.space = space_id, .layout = std::move(layout)}));
  for (int tensor = 0; tensor < space.layouts.tensor_count(); ++tensor) {
    const Sharding sharding = space.layouts.ShardingOf(choice.layout, tensor);
    choice.shardings.push_back(tables.Intern(sharding));
    if (tensor < space.layouts.operand_count()) continue;
    choice.result_tiles.push_back(tables.Intern(tables[space.types[tensor]].Tile(sharding)));
  }
  if (space.layouts.op()) Measure(space, choice);
  return known->second;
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
  if (Flops(op).value == 0 && !space.layouts.SplitsWindows(choice.layout)) return;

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
  const auto [known, is_new] = giving_.try_emplace(Key{id.index(), sharding.index(), 0}, 0);
  if (is_new) {
    known->second =
        Make(id, space(id).Project(space(id).operand_count(), program_.tables()[sharding])).index();
  }
  return ChoiceId(known->second);
}

ChoiceList Choices::Adopting(ChoiceId from, int tensor, ShardingId wanted) {
  const auto [known, is_new] = adopting_.try_emplace(Key{from.index(), tensor, wanted.index()});
  if (!is_new) return known->second;
  Collector found(*this, from);
  AddAdopting(from, tensor, program_.tables()[wanted], found);
  for (const ChoiceId id : found.list()) {
    if ((*this)[id].shardings[tensor] != (*this)[from].shardings[tensor])
      known->second.push_back(id);
  }
  return known->second;
}

void Choices::AddAdopting(ChoiceId from, int tensor, const Sharding& wanted, Collector& found) {
  const LayoutSpace& space = found.space();
  const FactorRule& rule = space.rule();
  const OpLayout& old = (*this)[from].layout;
  const bool result = tensor >= space.operand_count();

  // The tensor's own factors follow `wanted`, and the others keep what they can.
  OpLayout layout = space.Project(tensor, wanted);
  const AxisList taken = layout.SplitAxes();
  OpLayout windows_kept = layout;
  for (int32_t f = 0; f < std::ssize(rule.factors); ++f) {
    const bool own = space.Has(tensor, f);
    const bool unsplit_window =
        rule.factors[f].kind == FactorKind::kWindowed && layout.factors[f].empty();
    if (!own) layout.factors[f] = Without(old.factors[f], taken);
    if (!own || unsplit_window) windows_kept.factors[f] = Without(old.factors[f], taken);
  }
  const OperandSet bit = result ? 0 : OperandSet{1} << std::min(tensor, 31);
  layout.whole_operands = old.whole_operands & ~bit;
  layout.whole_results = old.whole_results && !result;
  windows_kept.whole_operands = old.whole_operands | bit;
  windows_kept.whole_results = result;
  if (!result && !Holds(old.carriers, tensor)) {
    layout.carried = old.carried;
    layout.carriers = old.carriers;
  }

  const AxisList displaced = Joined(old.SplitAxes(), Without(wanted.SplitAxes(), old.SplitAxes()));
  const auto add = [&](OpLayout variant) {
    space.Legalize(variant);
    found.Add(variant);
    found.AddWith(variant, displaced, result ? tensor : -1);
  };
  // A pending sum is carried through, or comes from factors that are split for it.
  const AxisList pending = wanted.combiner() == Combiner::kSum ? wanted.unreduced() : AxisList();
  for (const OperandSet carriers : rule.linear) {
    if (pending.empty() || (!result && !Holds(carriers, tensor))) continue;
    OpLayout carrying = layout;
    const bool makes_some = result || Holds(rule.accumulators, tensor);
    carrying.carried = makes_some ? Without(pending, space.PartialAxes(layout)) : pending;
    carrying.carriers = carriers;
    for (AxisList& axes : carrying.factors) axes = Without(axes, carrying.carried);
    add(carrying);
  }
  add(layout);
  if (windows_kept.factors != layout.factors) found.Add(windows_kept);
  found.AddWith(layout, wanted.unreduced(), result ? tensor : -1);
  if (!result) return;

  // A result that must be complete cannot have its reduced factors split.
  const AxisList unwanted = Without(space.PartialAxes(layout), wanted.unreduced());
  for (AxisList& axes : layout.factors) axes = Without(axes, unwanted);
  add(layout);
}

ChoiceList Choices::WithoutOwnExchange(ChoiceId from) {
  Collector found(*this, from);
  const OpLayout& old = (*this)[from].layout;
  for (size_t f = 0; f < old.factors.size(); ++f) {
    if (found.space().rule().factors[f].kind != FactorKind::kWindowed || old.factors[f].empty())
      continue;
    OpLayout layout = old;
    layout.factors[f].clear();
    found.Add(layout);
    found.AddWith(layout, old.factors[f]);
  }
  OpLayout layout = old;
  layout.whole_operands = kAllOperands;
  found.Add(layout);
  layout.whole_results = true;
  found.Add(layout);
  return found.list();
}

ChoiceList Choices::Moving(ChoiceId from, AxisSpan axes) {
  Collector found(*this, from);
  OpLayout layout = (*this)[from].layout;
  for (AxisList& factor : layout.factors) factor = Without(factor, axes);
  layout.carried = Without(layout.carried, axes);
  found.Add(layout);
  found.AddWith(layout, axes);
  return found.list();
}

ChoiceList Choices::Adding(ChoiceId from, AxisRef axis) {
  Collector found(*this, from);
  OpLayout layout = (*this)[from].layout;
  layout.carried = Without(layout.carried, {axis});
  found.AddWith(layout, {axis});
  return found.list();
}

}  // namespace shardc
