#include "core/explain/editor.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/table.h"

namespace shardc::explain {
namespace {

constexpr size_t kMostUpdateOps = 64;
constexpr size_t kConstraintsNamed = 4;

// The operands of which a result of an op is an update, element by element, in place or by a loop.
ValueSpan Updated(const OpView& op, int result) {
  if (op.kind() == OpKind::kWhile) return op.operands().subspan(result, 1);
  if (op.kind() == OpKind::kDynamicUpdateSlice || op.kind() == OpKind::kScatter)
    return op.operands().first(1);
  const bool all = Has(op, Trait::kElementwise) || op.kind() == OpKind::kShardingConstraint;
  return all ? op.operands() : ValueSpan();
}

// The nearest argument that a result updates, and lies like.
int32_t UpdatedArgument(const PlanFacts& facts, int32_t result, absl::Span<const int32_t> taken) {
  const Program& program = facts.program();
  const Sites& sites = facts.sites();
  std::vector<ValueId> queue = {program.main().results[result]};
  for (size_t next = 0; next < std::min(queue.size(), kMostUpdateOps); ++next) {
    const TensorRef ref{.value = queue[next]};
    const Value& value = program.value(ref.value);
    if (const int32_t position = sites.PositionOf(ref); position >= 0) {
      if (taken[position] < 0 && value.type == program.value(queue[0]).type &&
          sites.ShardingOf(ref) == sites.ShardingOf({.result = result})) {
        return position;
      }
    } else if (value.op.valid()) {
      const OpView op = program.op(value.op);
      const ValueSpan updated = Updated(op, ref.value.index() - op.result().index());
      queue.insert(queue.end(), updated.begin(), updated.end());
    }
  }
  return -1;
}

// For each argument, the result that is its next value, or -1.
std::vector<int32_t> FindSuccessors(const PlanFacts& facts) {
  const Program& program = facts.program();
  const auto results = static_cast<int32_t>(program.main().results.size());
  std::vector<int32_t> successors(program.main().arguments.size(), -1);
  std::vector<char> donated(results);
  for (size_t i = 0; i < successors.size(); ++i) {
    const Attributes& attributes = program.tables()[program.interface().arguments[i].attributes];
    const std::string_view text = attributes.Text(attr::kAliasingOutput);
    int32_t result = 0;
    if (absl::SimpleAtoi(text.substr(0, text.find(':')), &result) && result >= 0 &&
        result < results &&
        program.type(program.main().results[result]) == program.type(program.main().arguments[i])) {
      successors[i] = result;
      donated[result] = 1;
    }
  }
  for (int32_t result = 0; result < results; ++result) {
    const int32_t argument = donated[result] != 0 ? -1 : UpdatedArgument(facts, result, successors);
    if (argument >= 0) successors[argument] = result;
  }
  return successors;
}

}  // namespace

Editor::Editor(const PlanFacts& facts)
    : facts_(facts),
      successors_(FindSuccessors(facts)),
      predecessors_(facts.program().main().results.size()) {
  for (size_t i = 0; i < successors_.size(); ++i) {
    if (successors_[i] >= 0) predecessors_[successors_[i]] = facts.program().main().arguments[i];
  }
}

AnnotationEdit Editor::Edit(absl::Span<const TensorRef> members, AnnotationId annotation) const {
  AnnotationEdit edit{
      .annotation = annotation,
      .spec = FormatAnnotation(facts_.program().meshes(), facts_.tables()[annotation])};
  if (facts_.sites().KindOf(members[0]) == SiteKind::kConstraint) {
    EditConstraints(members, edit);
  } else {
    EditBoundary(members, edit);
  }
  return edit;
}

void Editor::EditConstraints(absl::Span<const TensorRef> members, AnnotationEdit& edit) const {
  const Sites& sites = facts_.sites();
  std::vector<TensorRef> all(members.begin(), members.end());
  if (facts_.program().value(members[0].value).op.valid())
    all = WithInlinedCopies(facts_.program(), members);
  std::map<FamilyId, std::vector<TensorRef>> families;
  for (const TensorRef member : all) families[sites.FamilyOf(member)].push_back(member);
  std::vector<std::string> phrases;
  for (auto& [family, refs] : families) {
    const Site& site = edit.sites.emplace_back(sites.Describe(std::move(refs)));
    if (phrases.size() < kConstraintsNamed)
      phrases.push_back(phrases.empty() ? sites.Phrase(site) : sites.Title(site));
  }
  if (families.size() > phrases.size())
    phrases.push_back(absl::StrCat(families.size() - phrases.size(), " more like them"));
  const std::string phrase = absl::StrJoin(phrases, " and ");
  edit.text = facts_.tables()[edit.annotation].IsClosed()
                  ? absl::StrCat("Change ", phrase, " to ", edit.spec, ".")
                  : absl::StrCat("Remove ", phrase, ".");
}

void Editor::EditBoundary(absl::Span<const TensorRef> members, AnnotationEdit& edit) const {
  const Sites& sites = facts_.sites();
  std::vector<TensorRef> arguments;
  std::vector<TensorRef> results;
  for (const TensorRef member : members) {
    (member.value.valid() ? arguments : results).push_back(member);
    const int32_t next = member.value.valid() ? successors_[sites.PositionOf(member)] : -1;
    if (next >= 0) results.push_back({.result = next});
  }
  if (!arguments.empty()) edit.sites.push_back(sites.Describe(std::move(arguments)));
  if (!results.empty()) edit.sites.push_back(sites.Describe(std::move(results)));
  const Site& site = edit.sites[0];
  edit.text = absl::StrCat(
      "Shard ", sites.Title(site), " as ", edit.spec, " in place of ",
      FormatSpec(facts_.program().meshes(), facts_.tables()[sites.ShardingOf(site.members[0])]),
      edit.sites.size() > 1 ? absl::StrCat(", along with ", sites.Title(edit.sites[1])) : "", ".");
}

Annotation Opened(const PlanFacts& facts, TensorRef ref) {
  const int rank = facts.program().type(facts.sites().ValueOf(ref)).rank();
  return {.mesh = facts.tables()[facts.sites().AnnotationOf(ref)].mesh,
          .dims = std::vector<DimAnnotation>(rank, {.open = true})};
}

bool IsNameable(MeshSpan meshes, const Sharding& sharding, const Type& type) {
  const auto is_whole = [&](AxisRef axis) {
    return axis == WholeAxis(meshes, axis.mesh, axis.axis);
  };
  return sharding.rank() == type.rank() && sharding.Divides(type.dims) &&
         absl::c_all_of(sharding.dims(),
                        [&](const AxisList& axes) { return absl::c_all_of(axes, is_whole); });
}

std::vector<TensorRef> WithInlinedCopies(const Program& program,
                                         absl::Span<const TensorRef> members) {
  const auto key = [&](ValueId id) {
    const Value& value = program.value(id);
    const OpView op = program.op(value.op);
    return absl::StrCat(op.location().line, " ", op.location().column, " ", OpName(op), " ",
                        value.type.index(), " ", value.annotation.index());
  };
  absl::flat_hash_map<std::string, int32_t> edited;
  std::vector<int32_t> lines;
  for (const TensorRef member : members) {
    edited[key(member.value)] = 1;
    lines.push_back(program.op(program.value(member.value).op).location().line);
  }
  absl::c_sort(lines);
  std::vector<TensorRef> copies;
  for (const ValueId id : program.value_ids()) {
    const OpId op = program.value(id).op;
    if (op.valid() && absl::c_binary_search(lines, program.op(op).location().line) &&
        edited.contains(key(id))) {
      copies.push_back({.value = id});
    }
  }
  return copies;
}

}  // namespace shardc::explain
