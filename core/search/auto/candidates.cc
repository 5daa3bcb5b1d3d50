#include "core/search/auto/candidates.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "core/base/arithmetic.h"
#include "core/base/status_macros.h"

namespace shardc::autoshard {
namespace {

// Of a tensor or an op with more, only the longest dimensions or factors are split.
constexpr size_t kMostPlaces = 7;
// A tile may be so much larger than an even share, for its padding.
constexpr double kMostPadding = 1.34;
// An *odd* layout is one that placing axes does not give: it has sub-axes, or an order of its own.
// So many of each shape are offered to all that hold that shape, and passed on so often.
constexpr size_t kMostOddLayouts = 12;
constexpr size_t kMostOddLayoutsIfNarrow = 4;
constexpr int kOddRounds = 4;

// A dimension or a factor, or else the axes that carry a partial sum.
struct Room {
  int64_t size = 0;  // 0 if it takes no more axes, and kDynamic if it takes any.
  bool must_divide = false;
  size_t pinned = 0;  // So many of its axes stay first.

  bool Takes(int64_t count) const {
    if (size == kDynamic) return true;
    if (size < count) return false;
    const auto padded = static_cast<double>(CeilDivide(size, count) * count);
    return must_divide ? size % count == 0 : padded <= kMostPadding * static_cast<double>(size);
  }
};

void KeepLongest(std::vector<Room>& rooms) {
  std::vector<Room*> order;
  order.reserve(rooms.size());
  for (Room& room : rooms) order.push_back(&room);
  absl::c_stable_sort(order, [](const Room* a, const Room* b) { return a->size > b->size; });
  for (size_t i = kMostPlaces; i < order.size(); ++i) order[i]->size = 0;
}

using Placement = std::vector<AxisList>;

// Visits each way to add some of `axes` to `lists`. The first adds none.
void Place(AxisSpan axes, absl::Span<const Room> rooms, bool any_order, Placement& lists,
           absl::FunctionRef<void(const Placement&)> visit) {
  if (axes.empty()) return visit(lists);
  Place(axes.subspan(1), rooms, any_order, lists, visit);
  for (size_t i = 0; i < rooms.size(); ++i) {
    AxisList& list = lists[i];
    if (!rooms[i].Takes(GroupSize(list) * axes[0].size)) continue;
    size_t in_order = list.size();
    while (in_order > rooms[i].pinned && axes[0] < list[in_order - 1]) --in_order;
    for (size_t at = rooms[i].pinned; at <= list.size(); ++at) {
      if (at != in_order && (!any_order || rooms[i].size == kDynamic)) continue;
      list.insert(list.begin() + at, axes[0]);
      Place(axes.subspan(1), rooms, any_order, lists, visit);
      list.erase(list.begin() + at);
    }
  }
}

Placement Canonical(Placement lists) {
  for (AxisList& list : lists) list = Joined({}, list);
  return lists;
}

class Lister {
 public:
  Lister(const Folded& folded, Choices& choices, const Breadth& breadth, Context& context)
      : folded_(folded),
        tables_(folded.graph.program->tables()),
        choices_(choices),
        breadth_(breadth),
        context_(context) {}

  absl::StatusOr<Candidates> Run() {
    found_.list_ids.resize(folded_.classes.size());
    for (const ClassId id : folded_.classes.ids()) {
      if (folded_.classes[id].kind != Class::Kind::kKept) found_.list_ids[id] = ListOf(id);
      RETURN_IF_ERROR(Poll());
    }
    for (const Link& link : folded_.links) {
      for (const Slot slot : {link.from, link.to}) {
        const Class& owner = folded_.classes[slot.owner];
        if (owner.kind != Class::Kind::kKept) NoteIfOdd(link.type, owner.initial[slot.index]);
      }
    }
    for (int round = 0; round < kOddRounds; ++round) {
      for (OpList& list : op_lists_) {
        SpreadOddLayouts(list);
        RETURN_IF_ERROR(Poll());
      }
    }
    RETURN_IF_ERROR(ListKeptLayouts());
    return std::move(found_);
  }

 private:
  struct OpList {
    Candidates::ListId id;
    SpaceId space;
    AxisList manual;
    absl::flat_hash_set<ChoiceId> known;
    std::vector<size_t> odd_seen;  // By tensor.
  };

  // An interruption is remembered, as it may be met deep inside a list.
  const absl::Status& Poll() {
    status_.Update(context_.Poll(std::exchange(work_, 0)));
    return status_;
  }

  Candidates::ListId ListOf(ClassId id) {
    const Class& own = folded_.classes[id];
    if (own.kind == Class::Kind::kFixed) return found_.lists.Add({{.shardings = own.initial}});
    const Candidate* before = breadth_.around == nullptr ? nullptr : &(*breadth_.around)[id];
    const bool is_op = own.kind == Class::Kind::kOp;
    const auto key = is_op
                         ? std::tuple(-1, own.choice.index(), before ? before->choice.index() : -1,
                                      own.may_carry ? 1 : 0, false, own.manual)
                         : std::tuple(own.type.index(), own.initial[0].index(),
                                      before ? before->at(0).index() : -1, own.annotation.index(),
                                      own.at_boundary, own.manual);
    Candidates::ListId& list = known_[key];
    if (!list.valid()) {
      list = found_.lists.Add({});
      is_op ? ListOp(own, before, list) : ListTensor(own, before, found_.lists[list]);
    }
    return list;
  }

  void ListTensor(const Class& own, const Candidate* before, std::vector<Candidate>& list) {
    const Type& type = tables_[own.type];
    const Sharding& start = tables_[before != nullptr ? before->at(0) : own.initial[0]];
    AxisList axes = Without(Without(breadth_.axes, own.manual), start.unreduced());
    std::vector<Room> rooms;
    Placement lists;
    for (int d = 0; d < type.rank(); ++d) {
      rooms.push_back({type.dims[d], own.at_boundary});
      lists.push_back(Without(start.dim(d), breadth_.axes));
      if (!own.annotation.valid()) continue;
      const Annotation& annotation = tables_[own.annotation];
      const AxisList pinned = Joined({}, annotation.dims[d].axes);
      axes = Without(Without(axes, pinned), annotation.replicated);
      if (!IsPrefix(pinned, start.dim(d))) axes = Without(axes, start.dim(d));
      lists[d] =
          IsPrefix(pinned, start.dim(d)) ? Joined(pinned, Without(lists[d], pinned)) : start.dim(d);
      rooms[d].pinned = std::min(pinned.size(), lists[d].size());
      if (!annotation.dims[d].open) rooms[d].size = 0;
    }
    // JAX writes a random key as a last dimension of words, which no spec can name.
    const bool is_key = type.element == ElementType::kU32 && type.rank() > 0 &&
                        (type.dims.back() == 2 || type.dims.back() == 4);
    if (own.at_boundary && is_key) rooms.back().size = 0;
    // What is left of an axis that the user cut is no whole axis.
    axes.erase(std::remove_if(axes.begin(), axes.end(), [&](AxisRef a) { return !IsWhole(a); }),
               axes.end());
    KeepLongest(rooms);
    absl::flat_hash_set<ShardingId> known;
    const auto add = [&](ShardingId id) {
      ++work_;
      if (known.insert(id).second) list.push_back({.shardings = {id}});
    };
    Place(axes, rooms, breadth_.wide, lists, [&](const Placement& placed) {
      add(tables_.Intern(Sharding(Canonical(placed), start.unreduced(), start.combiner())));
    });
    add(tables_.Intern(start));
  }

  void ListOp(const Class& own, const Candidate* before, Candidates::ListId id) {
    const SpaceId space_id = choices_[own.choice].space;
    const LayoutSpace& space = choices_.space(space_id);
    OpList& list =
        op_lists_.emplace_back(OpList{.id = id,
                                      .space = space_id,
                                      .manual = own.manual,
                                      .odd_seen = std::vector<size_t>(space.tensor_count())});
    const OpLayout& start = choices_[before != nullptr ? before->choice : own.choice].layout;
    const AxisList axes = Without(breadth_.axes, own.manual);
    OpLayout rest = start;
    for (AxisList& factor : rest.factors) factor = Without(factor, axes);
    rest.carried = Without(rest.carried, axes);
    AddPlacements(list, rest, axes, own.may_carry, /*fixed_tensor=*/-1);
    Add(list, choices_.Make(space_id, start));
    for (int tensor = 0; breadth_.wide && tensor < space.tensor_count(); ++tensor) {
      const auto compound = [](const DimFactors& dim) { return dim.size() > 1; };
      if (!absl::c_any_of(space.factors_of(tensor), compound)) continue;
      // An axis that divides such a dimension may be cut between its factors.
      std::vector<Room> rooms;
      for (const int64_t size : tables_[choices_.type(space_id, tensor)].dims)
        rooms.push_back({size, true});
      KeepLongest(rooms);
      Placement lists(rooms.size());
      Place(axes, rooms, breadth_.wide, lists, [&](const Placement& placed) {
        const Sharding sharding(Canonical(placed));
        const OpLayout layout = space.Project(tensor, sharding);
        if (space.ShardingOf(layout, tensor).dims() != sharding.dims()) return;
        const Choice& made = choices_[Add(list, choices_.Make(space_id, layout))];
        if (GroupSize(layout.SplitAxes()) == GroupSize(axes)) NoteOddLayouts(made);
      });
    }
  }

  // `layout` has none of `axes`. The factors of `fixed_tensor` stay as they are.
  void AddPlacements(OpList& list, const OpLayout& layout, AxisSpan axes, bool may_carry,
                     int fixed_tensor) {
    const LayoutSpace& space = choices_.space(list.space);
    std::vector<Room> rooms;
    for (int32_t f = 0; f < std::ssize(layout.factors); ++f) {
      const Factor& factor = space.rule().factors[f];
      const bool closed =
          factor.kind == FactorKind::kWhole || (fixed_tensor >= 0 && space.Has(fixed_tensor, f));
      rooms.push_back({closed ? 0 : factor.size});
    }
    KeepLongest(rooms);
    rooms.push_back({may_carry ? kDynamic : 0});
    Placement lists(layout.factors.begin(), layout.factors.end());
    lists.push_back(layout.carried);
    Place(axes, rooms, breadth_.wide, lists, [&](const Placement& placed) {
      const Placement canonical = Canonical(placed);
      OpLayout next{.factors = {canonical.begin(), canonical.end() - 1},
                    .carried = AsSet(placed.back())};
      if (next.carried.empty()) return AddWithWindows(list, next);
      for (const OperandSet carriers : space.rule().linear) {
        next.carriers = carriers;
        AddWithWindows(list, next);
      }
    });
  }

  void AddWithWindows(OpList& list, OpLayout layout) {
    const LayoutSpace& space = choices_.space(list.space);
    OpLayout legal = layout;
    space.Legalize(legal);
    work_ += space.tensor_count();
    if (legal != layout || !Poll().ok()) return;
    Add(list, choices_.Make(list.space, layout));
    if (!space.SplitsWindows(layout)) return;
    for (const OperandSet whole : {OperandSet{1}, OperandSet{2}, kAllOperands}) {
      layout.whole_operands = whole;
      Add(list, choices_.Make(list.space, layout));
    }
    layout.whole_results = true;
    Add(list, choices_.Make(list.space, layout));
  }

  ChoiceId Add(OpList& list, ChoiceId id) {
    const Choice& choice = choices_[id];
    work_ += std::ssize(choice.shardings);
    if (list.known.insert(id).second)
      found_.lists[list.id].push_back(
          {id, ShardingList(choice.shardings.begin(), choice.shardings.end())});
    return id;
  }

  bool IsWhole(AxisRef axis) const {
    return axis == WholeAxis(tables_.meshes(), axis.mesh, axis.axis);
  }

  void NoteIfOdd(TypeId type, ShardingId id) {
    const auto is_odd = [&](const AxisList& axes) {
      return !absl::c_all_of(axes, [&](AxisRef axis) { return IsWhole(axis); }) ||
             (!breadth_.wide && !absl::c_is_sorted(axes));
    };
    if (!absl::c_any_of(tables_[id].dims(), is_odd)) return;
    const ShardingId reduced = tables_.Intern(tables_[id].Reduced());
    std::vector<ShardingId>& odd = odd_[tables_[type].dims];
    if (odd.size() < (breadth_.wide ? kMostOddLayouts : kMostOddLayoutsIfNarrow) &&
        !absl::c_linear_search(odd, reduced)) {
      odd.push_back(reduced);
    }
  }

  void NoteOddLayouts(const Choice& choice) {
    if (!noted_.insert(&choice).second) return;
    for (int tensor = 0; tensor < std::ssize(choice.shardings); ++tensor)
      NoteIfOdd(choices_.type(choice.space, tensor), choice.shardings[tensor]);
  }

  void SpreadOddLayouts(OpList& list) {
    const LayoutSpace& space = choices_.space(list.space);
    for (int tensor = 0; tensor < space.tensor_count(); ++tensor) {
      ++work_;
      const Dims& dims = tables_[choices_.type(list.space, tensor)].dims;
      for (size_t& next = list.odd_seen[tensor]; next < odd_[dims].size(); ++next) {
        const Sharding& odd = tables_[odd_[dims][next]];
        const AxisList used = odd.SplitAxes();
        if (Conflict(used, list.manual)) continue;
        const OpLayout layout = space.Project(tensor, odd);
        const AxisList idle = Without(Without(breadth_.axes, list.manual), used);
        AddPlacements(list, layout, idle, /*may_carry=*/false, tensor);
        NoteOddLayouts(choices_[choices_.Make(list.space, layout)]);
      }
    }
  }

  // A value may be kept as its op gives it, or as any user wants it.
  absl::Status ListKeptLayouts() {
    std::map<ClassId, std::vector<std::pair<Candidates::ListId, int32_t>>> neighbours;
    for (const Link& link : folded_.links) {
      for (const auto& [own, other] :
           {std::pair(link.from, link.to), std::pair(link.to, link.from)}) {
        if (folded_.classes[own.owner].kind == Class::Kind::kKept)
          neighbours[own.owner].emplace_back(found_.list_ids[other.owner], other.index);
      }
    }
    absl::flat_hash_map<std::vector<ShardingId>, Candidates::ListId> known;
    for (auto& [id, slots] : neighbours) {
      std::vector<ShardingId> layouts;
      if (breadth_.around != nullptr) layouts.push_back((*breadth_.around)[id].at(0));
      absl::c_sort(slots);
      slots.erase(std::unique(slots.begin(), slots.end()), slots.end());
      for (const auto& [list, slot] : slots) {
        for (const Candidate& candidate : found_.lists[list]) layouts.push_back(candidate.at(slot));
      }
      RETURN_IF_ERROR(context_.Poll(1 + std::ssize(layouts) / 16));
      absl::c_sort(layouts);
      layouts.erase(std::unique(layouts.begin(), layouts.end()), layouts.end());
      Candidates::ListId& list = known[layouts];
      if (!list.valid()) {
        list = found_.lists.Add({});
        for (const ShardingId layout : layouts)
          found_.lists[list].push_back({.shardings = {layout}});
      }
      found_.list_ids[id] = list;
    }
    return absl::OkStatus();
  }

  const Folded& folded_;
  Tables& tables_;
  Choices& choices_;
  const Breadth& breadth_;
  Context& context_;
  Candidates found_;
  absl::Status status_;
  absl::flat_hash_map<std::tuple<int32_t, int32_t, int32_t, int32_t, bool, AxisList>,
                      Candidates::ListId>
      known_;
  std::vector<OpList> op_lists_;
  absl::flat_hash_set<const Choice*> noted_;     // Those whose odd layouts are below.
  std::map<Dims, std::vector<ShardingId>> odd_;  // By shape.
  int64_t work_ = 0;                             // Since the last poll.
};

}  // namespace

absl::StatusOr<Candidates> ListCandidates(const Folded& folded, Choices& choices,
                                          const Breadth& breadth, Context& context) {
  return Lister(folded, choices, breadth, context).Run();
}

}  // namespace shardc::autoshard
