#include "core/explain/constraints.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/base/status_macros.h"
#include "core/propagate/propagate.h"

namespace shardc::explain {
namespace {

// Propagating takes about a tenth of the time of a trial.
constexpr int64_t kPropagationsPerMend = 10;

using Constraints = std::vector<TensorRef>;

double BytesOf(const Program& program, const Constraints& constraints) {
  double bytes = 0;
  for (const TensorRef ref : constraints)
    bytes += static_cast<double>(program.type(ref.value).Bytes());
  return bytes;
}

// The families and the groups, in the order in which to try them.
std::vector<Constraints> Suspects(const PlanFacts& facts, absl::Span<const Cause> causes) {
  const Sites& sites = facts.sites();
  std::map<FamilyId, double> blamed;
  for (const Cause& cause : causes) {
    for (const Site& site : cause.sites)
      blamed[sites.FamilyOf(site.members[0])] += static_cast<double>(cause.bytes.value);
  }
  std::map<Constraints, double> scores;
  for (const Constraints& group : LikeConstraints(facts)) {
    std::map<FamilyId, double> families;
    for (const TensorRef ref : group) families[sites.FamilyOf(ref)] = blamed[sites.FamilyOf(ref)];
    for (const auto& [family, bytes] : families) {
      scores[sites.members(family)] = bytes;
      if (families.size() > 1) scores[group] += bytes;
    }
  }
  std::vector<std::pair<std::pair<double, double>, Constraints>> ranking;
  for (const auto& [constraints, score] : scores)
    ranking.push_back({{-score, -BytesOf(facts.program(), constraints)}, constraints});
  absl::c_sort(ranking);
  std::vector<Constraints> suspects;
  for (auto& [key, constraints] : ranking) suspects.push_back(std::move(constraints));
  return suspects;
}

// Absent if the constraints change nothing.
absl::StatusOr<std::optional<Annotation>> Mended(const PlanFacts& facts,
                                                 const Constraints& constraints, Context& context) {
  Tables& tables = facts.tables();
  const TensorRef first = constraints[0];
  const Annotation open = Opened(facts, first);
  Program without = facts.program();
  for (const TensorRef ref : constraints) without.value(ref.value).annotation = tables.Intern(open);
  Context quiet(context.limits(), [&] { return context.Poll(without.op_ids().size()); });
  const absl::StatusOr<Propagation> propagation = Propagate(without, quiet);
  RETURN_IF_ERROR(context.Poll(without.op_ids().size()));
  if (!propagation.ok()) return std::nullopt;
  const auto changed = absl::c_find_if(constraints, [&](TensorRef ref) {
    return propagation->values[ref.value] != facts.sites().ShardingOf(ref);
  });
  if (changed == constraints.end()) return std::nullopt;
  const Sharding& free = tables[propagation->values[changed->value]];
  const bool nameable = free.unreduced().empty() && absl::c_all_of(constraints, [&](TensorRef ref) {
                          return IsNameable(without.meshes(), free, without.type(ref.value));
                        });
  return nameable ? Annotation::Closed(free, free.mesh().value_or(open.mesh)) : open;
}

}  // namespace

std::vector<std::vector<TensorRef>> LikeConstraints(const PlanFacts& facts) {
  const Program& program = facts.program();
  std::map<std::pair<AnnotationId, TypeId>, Constraints> like;
  for (const ValueId id : program.value_ids()) {
    const Value& value = program.value(id);
    if (value.annotation.valid() && value.op.valid() && program.type(id).rank() > 0 &&
        facts.sites().KindOf({.value = id}) == SiteKind::kConstraint) {
      like[{value.annotation, value.type}].push_back({.value = id});
    }
  }
  std::vector<std::pair<double, Constraints>> ranking;
  for (auto& [key, group] : like) ranking.emplace_back(-BytesOf(program, group), group);
  absl::c_sort(ranking);
  std::vector<Constraints> groups;
  for (auto& [bytes, group] : ranking) groups.push_back(std::move(group));
  return groups;
}

absl::StatusOr<std::vector<AnnotationEdit>> ProposeMends(const PlanFacts& facts,
                                                         absl::Span<const Cause> causes,
                                                         int64_t count, Context& context) {
  const Editor editor(facts);
  std::vector<Constraints> suspects = Suspects(facts, causes);
  suspects.resize(std::min(std::ssize(suspects), count * kPropagationsPerMend));
  std::vector<AnnotationEdit> edits;
  for (const Constraints& constraints : suspects) {
    if (std::ssize(edits) == count) break;
    ASSIGN_OR_RETURN(const std::optional<Annotation> mended, Mended(facts, constraints, context));
    if (mended.has_value())
      edits.push_back(editor.Edit(constraints, facts.tables().Intern(*mended)));
  }
  return edits;
}

}  // namespace shardc::explain
