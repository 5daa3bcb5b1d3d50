#include "core/search/auto/model.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "core/base/allowances.h"
#include "core/base/interner.h"
#include "core/base/status_macros.h"
#include "core/plan/time_prices.h"
#include "core/search/auto/reshard_prices.h"

namespace shardc::autoshard {
namespace {

using solver::VariableId;

// Where bytes count, the bound on flops is what makes devices share the work. A program with fewer
// flops than elements has little of that, so each element that a device computes costs this much.
constexpr double kBytesPerElement = 1.0 / 16;

// A fused op makes no trip to memory of its own, but its kernel reads and writes more as it grows.
constexpr double kShareIfFused = 0.2;

// A host loads whole examples of each input, and for so many chips in turn. No figure has that
// time, but without its price each chip would as soon take the whole batch.
constexpr double kChipsOfHost = 8;

// Of a tile's bytes. It only settles ties.
constexpr double kShareOfFault = 1e-5;

// Even what never runs should lie sensibly.
constexpr double kLeastRuns = 1e-3;

class ModelBuilder {
 public:
  ModelBuilder(const Folded& folded, Choices& choices, int mesh, bool wide,
               const hardware::Machine* machine, Model& model, Context& context)
      : folded_(folded),
        tables_(folded.graph.program->tables()),
        choices_(choices),
        model_(model),
        problem_(model.problem),
        context_(context),
        resharder_(tables_, context),
        times_(machine == nullptr
                   ? std::nullopt
                   : std::make_optional<TimePrices>(*machine, tables_, choices, resharder_)),
        prices_(tables_, mesh, resharder_, machine, times_ ? &*times_ : nullptr, wide) {}

  absl::Status Run() {
    RETURN_IF_ERROR(AddVariables());
    for (const Link& link : folded_.links) RETURN_IF_ERROR(AddEdge(link));
    for (const HeldTile& tile : folded_.tiles) {
      RETURN_IF_ERROR(context_.Poll());
      AddLoad(tile);
    }
    problem_.resources = {folded_.memory, {}};
    model_.most_flops = std::numeric_limits<double>::infinity();
    if (!times_.has_value()) BoundFlops();
    return absl::OkStatus();
  }

 private:
  using LayoutsId = Id<std::vector<ShardingId>>;
  // A slot's distinct shardings, and which of them each candidate has.
  struct View {
    LayoutsId layouts;
    solver::LabelsId labels;
  };

  static VariableId VariableOf(ClassId id) { return VariableId(id.index()); }

  double PriceOfElement() const {
    double flops = 0;
    double elements = 0;
    for (const Class& own : folded_.classes) {
      if (!own.choice.valid()) continue;
      const SpaceId space = choices_[own.choice].space;
      const Choice& whole = choices_[choices_.Make(space, choices_.space(space).Whole())];
      flops += own.runs * whole.flops;
      elements += own.runs * whole.elements;
    }
    return flops < elements ? kBytesPerElement : 0;
  }

  double TimeOf(const Class& own, const Candidate& candidate) {
    if (own.inputs > 0 && own.kind == Class::Kind::kTensor) {
      const Sharding& layout = tables_[candidate.at(0)];
      const auto parts = static_cast<double>(layout.rank() == 0 ? 1 : GroupSize(layout.dim(0)));
      return own.inputs * kChipsOfHost *
             times_->OfHostCopy(static_cast<double>(tables_[own.type].Bytes()) / parts);
    }
    if (!candidate.choice.valid()) return 0;
    const TimePrices::OfChoice price = times_->Of(candidate.choice);
    return own.runs * (price.exchanges + (own.fused ? kShareIfFused : 1) * price.work);
  }

  double BytesOf(const Class& own, const Candidate& candidate) const {
    if (!candidate.choice.valid()) return 0;
    const Choice& choice = choices_[candidate.choice];
    return own.runs * (choice.bytes + model_.bytes_per_element * choice.elements);
  }

  // Of shardings that cost the same, people would write the one with its axes in the mesh's order,
  // and on early dimensions.
  double Untidiness(const Class& own, const Candidate& candidate) const {
    if (own.kind != Class::Kind::kTensor) return 0;
    const Sharding& layout = tables_[candidate.at(0)];
    double faults = absl::c_is_sorted(layout.SplitAxes()) ? 0 : 1;
    for (int d = 0; d < layout.rank(); ++d) faults += layout.dim(d).empty() ? 0 : d / 4.0;
    return kShareOfFault * faults * own.runs *
           static_cast<double>(tables_[own.type].Tile(layout).Bytes());
  }

  absl::Status AddVariables() {
    if (!times_.has_value()) model_.bytes_per_element = PriceOfElement();
    for (const ClassId id : folded_.classes.ids()) {
      const Class& own = folded_.classes[id];
      std::vector<double> costs;
      for (const Candidate& candidate : model_.candidates.of(id))
        costs.push_back(Untidiness(own, candidate) +
                        (times_.has_value() ? TimeOf(own, candidate) : BytesOf(own, candidate)));
      RETURN_IF_ERROR(context_.Poll(1 + std::ssize(costs) / 16));
      problem_.costs.Add(std::move(costs));
    }
    return absl::OkStatus();
  }

  View ViewOf(Slot slot) {
    const auto [view, is_new] =
        views_.try_emplace(std::pair(model_.candidates.list_ids[slot.owner], slot.index));
    if (!is_new) return view->second;
    const std::vector<Candidate>& candidates = model_.candidates.of(slot.owner);
    std::vector<ShardingId> layouts;
    for (const Candidate& candidate : candidates) layouts.push_back(candidate.at(slot.index));
    absl::c_sort(layouts);
    layouts.erase(std::unique(layouts.begin(), layouts.end()), layouts.end());
    std::vector<int32_t> labels;
    for (const Candidate& candidate : candidates)
      labels.push_back(static_cast<int32_t>(absl::c_lower_bound(layouts, candidate.at(slot.index)) -
                                            layouts.begin()));
    return view->second = {layouts_.Intern(layouts), problem_.labels.Add(std::move(labels))};
  }

  absl::Status AddEdge(const Link& link) {
    const View from = ViewOf(link.from);
    const View to = ViewOf(link.to);
    const ReshardPrices::Question question{
        .type = link.type,
        .manual = folded_.graph.scopes[link.site].manual,
        .on_host = link.on_host,
        .keeps = folded_.classes[link.to.owner].kind == Class::Kind::kKept};
    solver::TableId& table = known_tables_[std::tuple(
        link.type, from.layouts, to.layouts,
        AxisList(question.manual.begin(), question.manual.end()), link.on_host, question.keeps)];
    if (!table.valid()) {
      ASSIGN_OR_RETURN(solver::Table made, prices_.Of(question, layouts_[from.layouts],
                                                      layouts_[to.layouts], context_));
      table = problem_.tables.Add(std::move(made));
    }
    if (link.from.owner != link.to.owner) {
      edges_.Add(problem_.edges.Add({{solver::End{VariableOf(link.from.owner), from.labels},
                                      solver::End{VariableOf(link.to.owner), to.labels}},
                                     table,
                                     std::max(link.runs, kLeastRuns)}));
      if (link.has_slack) model_.edges_with_slack.push_back(*(edges_.end() - 1));
      return context_.Poll();
    }
    // An op feeds itself in the next layer.
    edges_.Add({});
    std::vector<double>& costs = problem_.costs[VariableOf(link.from.owner)];
    for (size_t state = 0; state < costs.size(); ++state) {
      costs[state] += link.runs * problem_.tables[table].at(problem_.labels[from.labels][state],
                                                            problem_.labels[to.labels][state]);
    }
    return context_.Poll();
  }

  void AddLoad(const HeldTile& tile) {
    const View view = ViewOf(tile.slot);
    const solver::EdgeId edge = tile.link.valid() ? edges_[tile.link] : solver::EdgeId();
    // The copy on a link from a class to itself is left out.
    const bool counts = !tile.link.valid() || edge.valid();
    solver::AmountsId& amounts =
        known_amounts_[std::pair(counts ? tile.type : TypeId(), view.layouts)];
    if (!amounts.valid()) {
      std::vector<double> bytes;
      for (const ShardingId layout : layouts_[view.layouts])
        bytes.push_back(
            counts ? static_cast<double>(tables_[tile.type].Tile(tables_[layout]).Bytes()) : 0);
      amounts = problem_.amounts.Add(std::move(bytes));
    }
    problem_.loads.Add({{VariableOf(tile.slot.owner), view.labels}, amounts, edge});
  }

  void BoundFlops() {
    double least = 0;
    for (const ClassId id : folded_.classes.ids()) {
      const Class& own = folded_.classes[id];
      if (!own.choice.valid() || choices_[own.choice].flops == 0) continue;
      std::vector<double> flops;
      for (const Candidate& candidate : model_.candidates.of(id))
        flops.push_back(choices_[candidate.choice].flops);
      least += own.runs * *absl::c_min_element(flops);
      std::vector<int32_t> states(flops.size());
      absl::c_iota(states, 0);
      const solver::LoadId load =
          problem_.loads.Add({{VariableOf(id), problem_.labels.Add(std::move(states))},
                              problem_.amounts.Add(std::move(flops))});
      problem_.resources[kFlops].holdings.push_back({.load = load, .count = own.runs});
    }
    if (least > 0) model_.most_flops = (1 + kFlopAllowance) * least;
  }

  const Folded& folded_;
  Tables& tables_;
  Choices& choices_;
  Model& model_;
  solver::Problem& problem_;
  Context& context_;
  Resharder resharder_;
  std::optional<TimePrices> times_;
  ReshardPrices prices_;
  Interner<LayoutsId, std::vector<ShardingId>> layouts_;
  absl::flat_hash_map<std::pair<Candidates::ListId, int32_t>, View> views_;
  absl::flat_hash_map<std::tuple<TypeId, LayoutsId, LayoutsId, AxisList, bool, bool>,
                      solver::TableId>
      known_tables_;
  absl::flat_hash_map<std::pair<TypeId, LayoutsId>, solver::AmountsId> known_amounts_;
  IdVector<LinkId, solver::EdgeId> edges_;
};

}  // namespace

Chosen Model::Read(const solver::Assignment& states) const {
  Chosen chosen;
  for (const ClassId id : candidates.list_ids.ids())
    chosen.Add(candidates.of(id)[states[VariableId(id.index())]]);
  return chosen;
}

solver::Assignment Model::Write(const Chosen& chosen) const {
  solver::Assignment states;
  for (const ClassId id : chosen.ids()) {
    const std::vector<Candidate>& list = candidates.of(id);
    const auto is_it = [&](const Candidate& c) {
      return c.choice == chosen[id].choice && c.shardings == chosen[id].shardings;
    };
    states.Add(static_cast<int32_t>(absl::c_find_if(list, is_it) - list.begin()));
  }
  return states;
}

absl::StatusOr<std::unique_ptr<Model>> BuildModel(const Folded& folded, Choices& choices, int mesh,
                                                  Candidates candidates, const Breadth& breadth,
                                                  const hardware::Machine* machine,
                                                  Context& context) {
  auto model = std::make_unique<Model>();
  model->candidates = std::move(candidates);
  RETURN_IF_ERROR(
      ModelBuilder(folded, choices, mesh, breadth.wide, machine, *model, context).Run());
  return model;
}

}  // namespace shardc::autoshard
