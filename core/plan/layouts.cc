#include "core/plan/layouts.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

namespace shardc {
namespace {

constexpr int32_t kEndOfList = -1;

inline void WriteAxes(AxisSpan axes, std::vector<int32_t>& key) {
  for (const AxisRef axis : axes) {
    key.push_back(axis.mesh << 16 | axis.axis);
    key.push_back(axis.pre_size);
    key.push_back(axis.size);
  }
}

int64_t Pieces(const OpLayout& layout) {
  int64_t pieces = 1;
  for (const AxisList& axes : layout.factors) pieces *= GroupSize(axes);
  return pieces;
}

}  // namespace

// Gathers distinct layouts other than the present one.
class Layouts::Collector {
 public:
  Collector(Layouts& layouts, LayoutId from)
      : layouts_(layouts), from_(from), family_(layouts[from].family) {}

  const LayoutSpace& space() const { return *layouts_.families_[family_]; }
  const LayoutList& list() const { return list_; }

  void Add(OpLayout layout) {
    const LayoutId id = layouts_.Make(family_, std::move(layout));
    if (id != from_ && !absl::c_linear_search(list_, id)) list_.push_back(id);
  }

  // Adds a layout for each factor that can take `axes` beside what `layout` gives it. The factors
  // of the operand or result `fixed` stay as they are.
  void AddWith(const OpLayout& layout, AxisSpan axes, int fixed = -1) {
    const AxisList free = Without(Without(axes, layout.SplitAxes()), layout.carried);
    if (free.empty()) return;
    for (int32_t f = 0; f < std::ssize(layout.factors); ++f) {
      const Factor& factor = space().rule().factors[f];
      if (fixed >= 0 && space().Has(fixed, f)) continue;
      const int64_t count = GroupSize(layout.factors[f]) * GroupSize(free);
      // More devices than elements would buy nothing.
      if (factor.size == kDynamic || count <= factor.size) {
        OpLayout moved = layout;
        Append(moved.factors[f], free);
        AddIfFiner(std::move(moved), layout);
      }
      if (factor.size != kDynamic && factor.size % count != 0)
        AddIfFiner(Dealt(layout, free, f, fixed), layout);
    }
  }

 private:
  void AddIfFiner(OpLayout layout, const OpLayout& than) {
    space().Legalize(layout);
    if (Pieces(layout) > Pieces(than)) Add(std::move(layout));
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

  Layouts& layouts_;
  LayoutId from_;
  FamilyId family_;
  LayoutList list_;
};

// A factor is split among a number of devices that divides the number of them all. So all that
// matters of its size is which of those numbers divide it, and which are larger.
FamilyId Layouts::FamilyOf(const LayoutSpace& space) {
  const FactorRule& rule = space.rule();
  const int64_t devices = DeviceCount(tables_.meshes());
  key_.clear();
  const auto write = [&](auto... numbers) { (key_.push_back(static_cast<int32_t>(numbers)), ...); };
  write(rule.factors.size(), rule.operands.size(), rule.results.size(), rule.linear.size());
  write(rule.combiner, rule.accumulators, rule.needs_even_tiles);
  for (const OperandSet operands : rule.linear) write(operands);
  for (const Factor& factor : rule.factors) {
    write(factor.kind, std::gcd(factor.size, devices), std::min(factor.size, devices + 1));
    // Whether a window can be split is for each op's local form to say.
    if (factor.kind == FactorKind::kWindowed) write(families_.size());
  }
  for (int tensor = 0; tensor < space.tensor_count(); ++tensor) {
    write(space.factors_of(tensor).size());
    for (const DimFactors& dim : space.factors_of(tensor)) {
      write(dim.size());
      for (const int32_t factor : dim) write(factor);
    }
  }
  const auto [number, is_new] = family_keys_.Insert(key_);
  if (is_new) families_.Add(&space);
  return FamilyId(number);
}

LayoutId Layouts::Make(FamilyId family, OpLayout layout) {
  const LayoutSpace& space = *families_[family];
  space.Legalize(layout);
  key_.assign({family.index(), static_cast<int32_t>(layout.carriers),
               static_cast<int32_t>(layout.whole_operands), layout.whole_results ? 1 : 0});
  for (const AxisList& axes : layout.factors) {
    WriteAxes(axes, key_);
    key_.push_back(kEndOfList);
  }
  WriteAxes(layout.carried, key_);
  const auto [number, is_new] = layout_keys_.Insert(key_);
  if (!is_new) return LayoutId(number);
  auto known = std::make_unique<KnownLayout>(KnownLayout{family, std::move(layout), {}});
  for (int tensor = 0; tensor < space.tensor_count(); ++tensor)
    known->shardings.push_back(ShardingOf(space, known->layout, tensor));
  return layouts_.Add(std::move(known));
}

// Thousands of layouts come to a hundred shardings, and to build one costs more than to find it.
ShardingId Layouts::ShardingOf(const LayoutSpace& space, const OpLayout& layout, int tensor) {
  if (layout.whole_operands != 0 || layout.whole_results)
    return tables_.Intern(space.ShardingOf(layout, tensor));
  key_.assign({static_cast<int32_t>(space.rule().combiner)});
  for (const DimFactors& dim : space.factors_of(tensor)) {
    for (const int32_t factor : dim) WriteAxes(layout.factors[factor], key_);
    key_.push_back(kEndOfList);
  }
  const bool result = tensor >= space.operand_count();
  if (result || Holds(space.rule().accumulators, tensor))
    WriteAxes(space.PartialAxes(layout), key_);
  if (result || Holds(layout.carriers, tensor)) WriteAxes(layout.carried, key_);
  const auto [number, is_new] = sharding_keys_.Insert(key_);
  if (is_new) shardings_.push_back(tables_.Intern(space.ShardingOf(layout, tensor)));
  return shardings_[number];
}

LayoutId Layouts::Giving(FamilyId family, ShardingId sharding) {
  const auto [number, is_new] = giving_keys_.Insert({family.index(), sharding.index()});
  const LayoutSpace& space = *families_[family];
  if (is_new)
    giving_.push_back(Make(family, space.Project(space.operand_count(), tables_[sharding])));
  return giving_[number];
}

const LayoutList& Layouts::Adopting(LayoutId from, int tensor, ShardingId wanted) {
  const auto [number, is_new] = adopting_keys_.Insert({from.index(), tensor, wanted.index()});
  if (!is_new) return adopting_[number];
  Collector found(*this, from);
  AddAdopting(from, tensor, tables_[wanted], found);
  return adopting_.emplace_back(found.list());
}

void Layouts::AddAdopting(LayoutId from, int tensor, const Sharding& wanted, Collector& found) {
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
  if (unwanted.empty()) return;
  for (AxisList& axes : layout.factors) axes = Without(axes, unwanted);
  add(layout);
}

LayoutList Layouts::WithoutOwnExchange(LayoutId from) {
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

LayoutList Layouts::Moving(LayoutId from, AxisSpan axes) {
  Collector found(*this, from);
  OpLayout layout = (*this)[from].layout;
  for (AxisList& factor : layout.factors) factor = Without(factor, axes);
  layout.carried = Without(layout.carried, axes);
  found.Add(layout);
  found.AddWith(layout, axes);
  return found.list();
}

LayoutList Layouts::Adding(LayoutId from, AxisRef axis) {
  Collector found(*this, from);
  OpLayout layout = (*this)[from].layout;
  layout.carried = Without(layout.carried, {axis});
  found.AddWith(layout, {axis});
  return found.list();
}

}  // namespace shardc
