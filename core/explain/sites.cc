#include "core/explain/sites.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/names.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/table.h"

namespace shardc::explain {
namespace {

std::string ShardyAxes(MeshSpan meshes, AxisSpan axes) {
  return absl::StrJoin(axes, ", ", [&](std::string* out, AxisRef axis) {
    const std::string& name = meshes[axis.mesh].axes[axis.axis].name;
    absl::StrAppend(out, "\"", name, "\"", AxisName(meshes, axis).substr(name.size()));
  });
}

std::string ShardyForm(MeshSpan meshes, const Annotation& annotation) {
  const auto write = [&](std::string* out, const DimAnnotation& dim) {
    const std::string_view open = dim.axes.empty() ? "?" : ", ?";
    absl::StrAppend(out, "{", ShardyAxes(meshes, dim.axes), dim.open ? open : "", "}");
    if (dim.priority.has_value()) absl::StrAppend(out, "p", *dim.priority);
  };
  std::string text = absl::StrCat("[", absl::StrJoin(annotation.dims, ", ", write), "]");
  if (!annotation.replicated.empty())
    absl::StrAppend(&text, ", replicated={", ShardyAxes(meshes, annotation.replicated), "}");
  if (!annotation.unreduced.empty())
    absl::StrAppend(&text, ", unreduced={", ShardyAxes(meshes, annotation.unreduced), "}");
  return text;
}

}  // namespace

Sites::Sites(const Program& program, const Propagation& propagation)
    : program_(program),
      propagation_(propagation),
      positions_(program.value_ids().size(), -1),
      value_families_(program.value_ids().size()),
      result_families_(program.main().results.size()) {
  const auto add_port = [&](std::string_view side, TensorRef ref) {
    AddToFamily(ref, absl::StrCat(side, program.value(ValueOf(ref)).type.index(), " ",
                                  ShardingOf(ref).index(), " ", AnnotationOf(ref).index(), " ",
                                  WithoutNumbers(NameOf(ref))));
  };
  const Region& main = program.main();
  for (int32_t i = 0; i < std::ssize(main.arguments); ++i) {
    positions_[main.arguments[i]] = i;
    add_port("argument ", {.value = main.arguments[i]});
  }
  for (int32_t i = 0; i < std::ssize(main.results); ++i) add_port("result ", {.result = i});
  for (const ValueId id : program.value_ids()) {
    const Value& value = program.value(id);
    if (!value.annotation.valid() || positions_[id] >= 0) continue;
    const TensorRef ref{.value = id};
    const std::string line = SourceLine(program.tables(), LocationOf(ref));
    AddToFamily(ref, absl::StrCat(static_cast<int>(KindOf(ref)), value.op.valid() ? "<" : ">",
                                  value.annotation.index(), " ", program.type(id).rank(), " ",
                                  line.empty() ? value.type.index() : -1, " ", line, " ",
                                  ScopeKey(program.tables(), LocationOf(ref).origin)));
  }
}

void Sites::AddToFamily(TensorRef ref, const std::string& key) {
  const auto [entry, is_new] = families_.try_emplace(key, members_.size());
  if (is_new) members_.Add({});
  const FamilyId family(entry->second);
  members_[family].push_back(ref);
  (ref.value.valid() ? value_families_[ref.value] : result_families_[ref.result]) = family;
}

FamilyId Sites::FamilyOf(TensorRef ref) const {
  if (!ref.valid()) return {};
  return ref.value.valid() ? value_families_[ref.value] : result_families_[ref.result];
}

SiteKind Sites::KindOf(TensorRef ref) const {
  if (!ref.value.valid()) return SiteKind::kResult;
  const OpId op = OpOf(program_, ref.value);
  if (!op.valid()) return SiteKind::kArgument;
  return program_.op(op).kind() == OpKind::kManualComputation ? SiteKind::kManual
                                                              : SiteKind::kConstraint;
}

int32_t Sites::PositionOf(TensorRef ref) const {
  return ref.value.valid() ? positions_[ref.value] : ref.result;
}

std::string_view Sites::NameOf(TensorRef ref) const {
  if (!ref.value.valid()) return program_.interface().results[ref.result].name;
  const int32_t position = positions_[ref.value];
  const std::string_view name = position < 0 ? "" : program_.interface().arguments[position].name;
  return name.empty() ? program_.value(ref.value).name : name;
}

ValueId Sites::ValueOf(TensorRef ref) const {
  return ref.value.valid() ? ref.value : program_.main().results[ref.result];
}

AnnotationId Sites::AnnotationOf(TensorRef ref) const {
  return ref.value.valid() ? program_.value(ref.value).annotation
                           : program_.interface().results[ref.result].annotation;
}

ShardingId Sites::ShardingOf(TensorRef ref) const {
  return ref.value.valid() ? propagation_.values[ref.value] : propagation_.results[ref.result];
}

Location Sites::LocationOf(TensorRef ref) const {
  if (!ref.value.valid()) return program_.interface().results[ref.result].location;
  const OpId op = OpOf(program_, ref.value);
  return op.valid() ? program_.op(op).location()
                    : program_.interface().arguments[positions_[ref.value]].location;
}

Site Sites::Describe(std::vector<TensorRef> members) const {
  absl::c_sort(members);
  members.erase(std::unique(members.begin(), members.end()), members.end());
  const TensorRef first = members[0];
  Site site{.kind = KindOf(first),
            .members = std::move(members),
            .name = std::string(NameOf(first)),
            .position = PositionOf(first),
            .location = LocationOf(first)};
  if (const AnnotationId annotation = AnnotationOf(first); annotation.valid()) {
    site.spec = FormatAnnotation(program_.meshes(), program_.tables()[annotation]);
  }
  // The numbers in "%arg3" tell one from another, and say nothing of layers.
  if (site.members.size() == 1 || site.position < 0 || site.name.starts_with('%')) return site;
  std::vector<std::string_view> names;
  for (const TensorRef member : site.members) names.push_back(NameOf(member));
  if (std::string glob = CommonGlob(names); !glob.empty()) {
    site.name = std::move(glob);
    site.glob = true;
  }
  return site;
}

std::string Sites::Title(const Site& site) const {
  const Tables& tables = program_.tables();
  const size_t others = site.members.size() - 1;
  const bool covered = others == 0 || site.glob || !SourceLine(tables, site.location).empty();
  const std::string more = covered ? "" : absl::StrCat(" and ", others, " like it");
  if (site.position >= 0) {
    const std::string_view noun = site.kind == SiteKind::kArgument ? "argument " : "result ";
    if (site.name.empty()) return absl::StrCat(noun, site.position, more);
    // JAX calls its results `result[0]`.
    return absl::StrCat(site.name.starts_with("result") ? "" : noun, "`", site.name, "`", more);
  }
  const OpView op = program_.op(OpOf(program_, site.members[0].value));
  std::vector<Scope> scopes;
  for (const TensorRef member : site.members)
    scopes.push_back(ScopeOf(tables, LocationOf(member).origin));
  const Scope scope = CommonScope(scopes);
  if (op.kind() != OpKind::kShardingConstraint)
    return absl::StrCat(OpAndPlace(op, site.location, scope), more);
  return absl::StrCat("the constraint at ", Where(tables, site.location, scope), more);
}

std::string Sites::Phrase(const Site& site) const {
  if (site.spec.empty()) return Title(site);
  if (site.kind == SiteKind::kManual) {
    const bool leaves = program_.value(site.members[0].value).op.valid();
    return absl::StrCat(leaves ? "the out_spec " : "the in_spec ", site.spec, " of ", Title(site));
  }
  const std::string title = Title(site);
  std::string_view place = title;
  if (absl::ConsumePrefix(&place, "the constraint"))
    return absl::StrCat("the constraint ", site.spec, place);
  return absl::StrCat(site.spec, " on ", title);
}

OpId OpOf(const Program& program, ValueId value) {
  const Value& held = program.value(value);
  return held.op.valid() ? held.op : program.region(held.region).parent;
}

std::string SourceLine(const Tables& tables, const Location& location) {
  if (!location.origin.valid()) return "";
  const Origin& origin = tables.origins()[location.origin];
  return origin.file.empty() ? "" : absl::StrCat(origin.file, ":", origin.line);
}

std::string Where(const Tables& tables, const Location& location, Scope scope) {
  constexpr int kMostNames = 3;
  const std::vector<std::string_view> names = absl::StrSplit(scope.path, '/');
  if (std::ssize(names) > kMostNames)
    scope.path = ".../" + absl::StrJoin(names.end() - kMostNames, names.end(), "/");
  const Origin origin = location.origin.valid() ? tables.origins()[location.origin] : Origin();
  return FormatPlace(FormatLine(origin.file, origin.line, PlaceOf(location)), scope);
}

std::string OpAndPlace(const OpView& op, const Location& location, const Scope& scope) {
  std::string name(OpName(op).substr(OpName(op).find('.') + 1));
  if (op.kind() == OpKind::kSplice) name = op.operand_count() == 1 ? "shift" : "concatenate";
  if (op.kind() == OpKind::kManualComputation) name = "shard_map";
  if (op.kind() == OpKind::kCustomCall)
    absl::StrAppend(&name, " `", op.attributes().Text(attr::kCallTargetName), "`");
  const std::string where = Where(op.program().tables(), location, scope);
  return where.empty() ? name : absl::StrCat(name, " at ", where);
}

std::string FormatAnnotation(MeshSpan meshes, const Annotation& annotation) {
  const bool plain = annotation.replicated.empty() &&
                     absl::c_all_of(annotation.dims, [](const DimAnnotation& dim) {
                       return dim.priority.value_or(0) == 0 && (!dim.open || dim.axes.empty());
                     });
  if (plain && annotation.IsClosed())
    return FormatSpec(meshes, annotation.ToSharding(static_cast<int>(annotation.dims.size())));
  if (!plain || !annotation.unreduced.empty()) return ShardyForm(meshes, annotation);
  const auto write = [&](std::string* out, const DimAnnotation& dim) {
    *out += dim.open ? "P.UNCONSTRAINED" : QuotedAxes(meshes, dim.axes);
  };
  return absl::StrCat("P(", absl::StrJoin(annotation.dims, ", ", write), ")");
}

}  // namespace shardc::explain
