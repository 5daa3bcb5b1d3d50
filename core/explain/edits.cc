#include "core/explain/edits.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/base/select.h"

namespace shardc::explain {
namespace {

constexpr size_t kCausesConsidered = 32;

// How likely each sort of change is to save the bytes of a cause. They only order the trials.
constexpr double kMatchThePlan = 1.0;
constexpr double kRemoveConstraint = 0.5;
constexpr double kDropAxis = 0.4;
constexpr double kMoveAxis = 0.3;
constexpr double kPartOfFamily = 0.9;

struct Candidate {
  std::vector<TensorRef> members;
  AnnotationId annotation;
  double score = 0;
};

// Indices into `candidates`, the highest score first.
std::vector<size_t> Ranking(absl::Span<const Candidate> candidates) {
  std::vector<size_t> order(candidates.size());
  absl::c_iota(order, 0);
  absl::c_sort(order, [&](size_t a, size_t b) {
    return std::pair(candidates[b].score, a) < std::pair(candidates[a].score, b);
  });
  return order;
}

Sharding WithoutAxes(const Sharding& sharding, AxisSpan axes) {
  std::vector<AxisList> dims;
  for (const AxisList& dim : sharding.dims()) dims.push_back(Without(dim, axes));
  return Sharding(dims);
}

class EditCandidates {
 public:
  explicit EditCandidates(const PlanFacts& facts)
      : facts_(facts),
        program_(facts.program()),
        sites_(facts.sites()),
        tables_(facts.tables()),
        editor_(facts) {}

  void Consider(const Finding& finding, const Cause& cause) {
    const auto bytes = static_cast<double>(cause.bytes.value);
    for (const Site& site : cause.sites) {
      const TensorRef first = site.members[0];
      if (site.kind == SiteKind::kManual || !sites_.FamilyOf(first).valid()) continue;
      if (site.kind == SiteKind::kConstraint)
        Add(site, Opened(facts_, first), bytes * kRemoveConstraint);
      if (finding.from.valid()) MatchThePlan(finding, site, bytes);
      for (const Split& split : finding.splits) {
        if (Has(site, split.annotation) || Has(site, finding.subject))
          DropOrMoveAxis(site, split.axis, bytes);
      }
      if (finding.required.has_value() && Has(site, finding.required->split.annotation)) {
        DropOrMoveAxis(site, finding.required->split.axis, bytes);
      }
    }
  }

  std::vector<AnnotationEdit> Best(int64_t count) const {
    std::vector<AnnotationEdit> edits;
    for (const size_t index : Ranking(candidates_)) {
      if (std::ssize(edits) == count) break;
      edits.push_back(editor_.Edit(candidates_[index].members, candidates_[index].annotation));
    }
    return edits;
  }

 private:
  static bool Has(const Site& site, TensorRef ref) {
    return absl::c_binary_search(site.members, ref);
  }
  const Type& TypeOf(TensorRef ref) const { return program_.type(sites_.ValueOf(ref)); }

  // Gives the annotation the layout at the other end of the reshard.
  void MatchThePlan(const Finding& finding, const Site& site, double bytes) {
    const Sharding& from = facts_.ShardingOf(finding.from);
    const Sharding& to = facts_.ShardingOf(finding.to);
    const Sharding& written = tables_[sites_.ShardingOf(site.members[0])];
    if (TypeOf(site.members[0]).dims != facts_.source().type(facts_.tile(finding.from).global).dims)
      return;
    if (written == from.Reduced()) Add(site, to.Reduced(), bytes * kMatchThePlan);
    if (written == to.Reduced()) Add(site, from.Reduced(), bytes * kMatchThePlan);
  }

  // Takes the axis off the site, or puts it on another dimension.
  void DropOrMoveAxis(const Site& site, AxisRef part, double bytes) {
    const Sharding& written = tables_[sites_.ShardingOf(site.members[0])];
    const AxisRef axis = WholeAxis(program_.meshes(), part.mesh, part.axis);
    const std::optional<int32_t> dim = DimOf(written, axis);
    if (!dim.has_value()) return;
    const Sharding rest = WithoutAxes(written, {axis});
    Add(site, rest, bytes * kDropAxis);
    for (int d = 0; d < rest.rank(); ++d) {
      if (d != *dim) Add(site, rest.WithDim(d, Joined(rest.dim(d), {axis})), bytes * kMoveAxis);
    }
  }

  void Add(const Site& site, const Sharding& sharding, double score) {
    const TensorRef first = site.members[0];
    if (sharding == tables_[sites_.ShardingOf(first)] ||
        !IsNameable(program_.meshes(), sharding, TypeOf(first))) {
      return;
    }
    Add(site, Annotation::Closed(sharding, sharding.mesh().value_or(0)), score);
  }

  void Add(const Site& site, const Annotation& annotation, double score) {
    const std::vector<TensorRef>& all = sites_.members(sites_.FamilyOf(site.members[0]));
    Add(all, tables_.Intern(annotation), score);
    // Unnamed arguments may be in one family only because their types are equal, so the site's own
    // members are tried alone too.
    if (site.members.size() < all.size() && site.kind != SiteKind::kConstraint)
      Add(site.members, tables_.Intern(annotation), score * kPartOfFamily);
  }

  void Add(std::vector<TensorRef> members, AnnotationId annotation, double score) {
    for (TensorRef& member : members) {
      if (member.result >= 0 && editor_.PredecessorOf(member.result).valid())
        member = {.value = editor_.PredecessorOf(member.result)};
    }
    absl::c_sort(members);
    if (sites_.KindOf(members[0]) == SiteKind::kArgument && TakesTooMuchMemory(members, annotation))
      return;
    const auto same = absl::c_find_if(candidates_, [&](const Candidate& candidate) {
      return candidate.annotation == annotation && candidate.members == members;
    });
    (same != candidates_.end()
         ? *same
         : candidates_.emplace_back(Candidate{std::move(members), annotation}))
        .score += score;
  }

  // Whether the arguments alone would add more memory than is worth a trial.
  bool TakesTooMuchMemory(absl::Span<const TensorRef> arguments, AnnotationId annotation) const {
    const Type& type = TypeOf(arguments[0]);
    const int64_t growth = type.Tile(tables_[annotation].ToSharding(type.rank())).Bytes() -
                           type.Tile(tables_[sites_.ShardingOf(arguments[0])]).Bytes();
    return growth > facts_.schedule().totals.peak_memory_bytes.value / 4 / std::ssize(arguments);
  }

  const PlanFacts& facts_;
  const Program& program_;
  const Sites& sites_;
  Tables& tables_;
  const Editor editor_;
  std::vector<Candidate> candidates_;
};

// The tile that a step makes, once it is complete, if a user could put a constraint on it.
TileId ConstrainableResult(const PlanFacts& facts, const Step& step) {
  if (step.kind != StepKind::kCompute || step.results.size() != 1) return {};
  const TileId made = step.results[0];
  const TensorRef ref = facts.RefOf(facts.tile(made).global);
  if (!ref.valid() || facts.Recomputed(facts.tile(made).global)) return {};
  const Program& program = facts.program();
  const Value& value = program.value(ref.value);
  if (value.annotation.valid() || !value.op.valid() || !program.op(value.op).regions().empty() ||
      program.op(value.op).result_count() != 1) {
    return {};
  }
  const Use use = facts.reasons().FirstUse(made);
  const bool partial = !facts.ShardingOf(made).unreduced().empty() && use.step.valid();
  return partial ? facts.step(use.step).operands[use.index] : made;
}

// The planned layout of a tile, and the same without the axes that the planner added by itself.
std::vector<Sharding> LayoutsToAskFor(const PlanFacts& facts, TileId tile) {
  const Sharding planned = facts.ShardingOf(tile).Reduced();
  AxisList chosen;
  for (const AxisRef axis : planned.SplitAxes()) {
    if (!facts.AnnotationBehind(tile, axis).valid()) chosen.push_back(axis);
  }
  if (chosen.empty()) return {planned};
  return {planned, WithoutAxes(planned, chosen)};
}

}  // namespace

std::vector<AnnotationEdit> ProposeEdits(const PlanFacts& facts, absl::Span<const Finding> findings,
                                         absl::Span<const Cause> causes, int64_t count) {
  EditCandidates candidates(facts);
  for (const Cause& cause : causes.subspan(0, kCausesConsidered)) {
    if (cause.bytes.value > 0) candidates.Consider(findings[cause.transfers[0]], cause);
  }
  return candidates.Best(count);
}

// Values of one type that the plan has in the same layout, other than the propagated one, form a
// group. A constraint on the first propagates to the rest. Groups with more bytes are tried first.
std::vector<AnnotationEdit> ProposeConstraints(const PlanFacts& facts, int64_t count) {
  const Program& program = facts.program();
  Tables& tables = facts.tables();
  std::vector<Candidate> candidates;
  absl::flat_hash_map<std::string, int32_t> known;
  for (const Step& step : facts.device().steps) {
    const TileId tile = ConstrainableResult(facts, step);
    if (!tile.valid()) continue;
    const TensorRef ref = facts.RefOf(facts.tile(tile).global);
    const ShardingId propagated = facts.sites().ShardingOf(ref);
    if (facts.tile(tile).sharding == propagated) continue;
    const Type& type = program.type(ref.value);
    for (const Sharding& layout : LayoutsToAskFor(facts, tile)) {
      if (layout == tables[propagated] || !IsNameable(program.meshes(), layout, type)) continue;
      const AnnotationId annotation =
          tables.Intern(Annotation::Closed(layout, layout.mesh().value_or(0)));
      const auto [entry, is_new] = known.try_emplace(
          absl::StrCat(program.value(ref.value).type.index(), " ", annotation.index()),
          static_cast<int32_t>(candidates.size()));
      if (is_new) candidates.push_back({{ref}, annotation});
      candidates[entry->second].score += static_cast<double>(type.Bytes());
    }
  }
  std::vector<AnnotationEdit> edits;
  for (const size_t index : Ranking(candidates)) {
    if (std::ssize(edits) == count) break;
    const Candidate& candidate = candidates[index];
    const Site site = facts.sites().Describe(WithInlinedCopies(program, candidate.members));
    const std::string spec = FormatAnnotation(program.meshes(), tables[candidate.annotation]);
    edits.push_back({{site},
                     candidate.annotation,
                     spec,
                     absl::StrCat("Constrain the ", FormatType(program.type(site.members[0].value)),
                                  " result of the ",
                                  OpAndPlace(program.op(OpOf(program, site.members[0].value))),
                                  " to ", spec, ", with jax.lax.with_sharding_constraint.")});
  }
  return edits;
}

std::vector<std::string> SelectorsOf(const PlanFacts& facts, const Site& site) {
  const Region& main = facts.program().main();
  const bool results = site.kind == SiteKind::kResult;
  std::vector<std::string_view> names;
  for (int32_t i = 0; i < std::ssize(results ? main.results : main.arguments); ++i) {
    names.push_back(
        facts.sites().NameOf(results ? TensorRef{.result = i} : TensorRef{main.arguments[i]}));
  }
  std::vector<int> positions;
  for (const TensorRef member : site.members) positions.push_back(facts.sites().PositionOf(member));
  absl::c_sort(positions);
  // A flag ends its selector at the first "=", and a terminal would not give other characters back.
  const bool typable =
      absl::c_all_of(site.name, [](char c) { return c >= ' ' && c <= '~' && c != '='; });
  const absl::StatusOr<std::vector<int>> selected = Select(site.name, names, "value");
  if (typable && selected.ok() && *selected == positions) return {site.name};
  return PositionSelectors(positions);
}

}  // namespace shardc::explain
