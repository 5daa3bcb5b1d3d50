#include "core/api/typed_parts.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/api/attribute_messages.h"
#include "core/api/sharding_messages.h"
#include "core/base/diagnostic.h"
#include "core/base/status_macros.h"
#include "core/formats/attribute_names.h"
#include "core/formats/overrides/kernels.h"
#include "core/formats/text/cursor.h"
#include "core/formats/text/type_reader.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/parse_type.h"
#include "core/ops/op_names.h"
#include "core/ops/rules/rules.h"
#include "core/ops/table.h"

namespace shardc::api {
namespace {

// No op has a tenth as many, and sorting them takes quadratic time.
constexpr int kMostAttributes = 1000;

absl::Status OnlyFor(bool given, std::string_view field, bool allowed, std::string_view kinds) {
  if (!given || allowed) return absl::OkStatus();
  return InField(field, BadRequest(absl::StrCat("`", field, "` is only for ", kinds), "remove it"));
}

// Axes that can be used together, in canonical form.
absl::StatusOr<AxisList> ReadGroup(const List<std::string>& names, MeshSpan meshes, int mesh) {
  ASSIGN_OR_RETURN(const AxisList axes, ReadAxes(names, meshes, mesh));
  RETURN_IF_ERROR(ValidateAnnotation(meshes, {.mesh = mesh, .dims = {{.axes = axes}}}, 1));
  return Joined(axes);
}

absl::StatusOr<std::vector<AxisList>> ReadGroups(const List<v1::Axes>& lists, MeshSpan meshes,
                                                 int mesh) {
  std::vector<AxisList> groups;
  for (const v1::Axes& list : lists) {
    ASSIGN_OR_RETURN(groups.emplace_back(), ReadGroup(list.axes(), meshes, mesh));
  }
  return groups;
}

absl::StatusOr<CollectiveKind> StepKindNamed(std::string_view name) {
  for (int kind = 0; kind <= static_cast<int>(CollectiveKind::kAllReduce); ++kind) {
    if (CollectiveName(static_cast<CollectiveKind>(kind)) == name) {
      return static_cast<CollectiveKind>(kind);
    }
  }
  return BadRequest(absl::StrCat("`", name, "` is no kind of step"), "use one such as all_gather");
}

// Whether `lists` hold each of `axes` once if they are `needed`, and are empty if not.
bool ListsMatch(const std::vector<AxisList>& lists, AxisSpan axes, bool needed) {
  if (!needed) return lists.empty();
  AxisList listed;
  for (const AxisList& list : lists) {
    if (Conflict(listed, list)) return false;
    listed.insert(listed.end(), list.begin(), list.end());
  }
  return AsSet(listed) == AsSet(axes);
}

absl::Status CheckStep(const Collective& step) {
  using enum CollectiveKind;
  const bool joins = step.kind == kAllGather || step.kind == kAllToAll;
  const bool splits = step.kind == kSlice || step.kind == kAllToAll || step.kind == kReduceScatter;
  if (!ListsMatch(step.joins, step.axes, joins) || !ListsMatch(step.splits, step.axes, splits)) {
    return BadRequest("the step's joins or splits do not fit its kind and axes",
                      "join each axis once to gather, and split by each once to slice or scatter");
  }
  std::vector<int32_t> senders = step.sources;
  std::erase(senders, -1);
  std::ranges::sort(senders);
  if (std::ranges::adjacent_find(senders) != senders.end() ||
      (step.kind != kPermute && !step.sources.empty())) {
    return BadRequest("a source sends twice, or the step is no permute", "correct its sources");
  }
  return absl::OkStatus();
}

absl::StatusOr<Collective> ReadStep(const v1::MeshStep& message, MeshSpan meshes, int mesh) {
  Collective step{.combiner = ReadCombiner(message.combiner()),
                  .sources = {message.sources().begin(), message.sources().end()}};
  ASSIGN_OR_RETURN(step.kind, InField("kind", StepKindNamed(message.kind())));
  ASSIGN_OR_RETURN(step.axes, InField("axes", ReadGroup(message.axes(), meshes, mesh)));
  ASSIGN_OR_RETURN(step.joins, InField("joins", ReadGroups(message.joins(), meshes, mesh)));
  ASSIGN_OR_RETURN(step.splits, InField("splits", ReadGroups(message.splits(), meshes, mesh)));
  RETURN_IF_ERROR(CheckStep(step));
  return step;
}

absl::StatusOr<Dims> ReadManualAxes(const List<std::string>& names, MeshSpan meshes, int mesh) {
  ASSIGN_OR_RETURN(const AxisList axes, ReadAxes(names, meshes, mesh));
  Dims indices;
  for (const AxisRef axis : axes) {
    if (axis != WholeAxis(meshes, mesh, axis.axis) || std::ranges::count(indices, axis.axis) > 0) {
      return BadRequest("a manual axis is a sub-axis, or is named twice", "name whole axes, once");
    }
    indices.push_back(axis.axis);
  }
  return indices;
}

// Whether its regions work on scalars.
bool Combines(OpKind kind) { return Info(kind).scalars != RegionScalars::kNoScalars; }

// The value of a constant, if it is given as numbers and the result has a type.
absl::Status ReadValue(const v1::Op& op, const Limits& limits, Tables& tables,
                       Attributes& attributes) {
  if (op.results_size() != 1 || op.results(0).type().empty()) return absl::OkStatus();
  for (int i = 0; i < op.attributes_size(); ++i) {
    const v1::Attribute& message = op.attributes(i);
    if (message.name() != std::string_view(attr::kValue) ||
        message.value_case() != v1::Attribute::VALUE_NOT_SET)
      continue;
    ASSIGN_OR_RETURN(const TypeId type,
                     InField("results[0].type", ReadType(op.results(0).type(), limits, tables)));
    ASSIGN_OR_RETURN(const Attribute value, InField(Indexed("attributes", i),
                                                    ReadElements(message, tables[type], tables)));
    attributes.Set(value);
  }
  return absl::OkStatus();
}

// An op that is not in the table must be the user's own, and not a slip for one that is.
absl::Status CheckOwnOp(const v1::Op& op) {
  const std::string_view near = op.rule().empty() ? NearOpName(op.kind()) : "";
  if (near.empty() && absl::StrContains(op.kind(), '.')) return absl::OkStatus();
  return Unsupported(
      "UNKNOWN_OP", absl::StrCat("no op is named `", op.kind(), "`"),
      absl::StrCat(near.empty() ? "use one that GetCapabilities or `shardc capabilities` lists"
                                : absl::StrCat("write `", near, "`"),
                   ", or give your own op a dialect of its own, as in my.op"));
}

}  // namespace

std::optional<OpKind> KindNamed(std::string_view name) {
  if (name == "collective" || name == Info(OpKind::kCollective).name) return OpKind::kCollective;
  if (absl::StrContains(name, '.')) return OpKindNamed(name);
  for (const std::string_view dialect :
       {"stablehlo", "chlo", "sdy", "func", "tensor", "linalg", "mhlo"}) {
    if (const std::optional<OpKind> kind = OpKindNamed(absl::StrCat(dialect, ".", name)))
      return kind;
  }
  return std::nullopt;
}

absl::StatusOr<OpKind> ReadKind(const v1::Op& op) {
  const bool einsum = op.kind() == "einsum";
  const OpKind kind =
      einsum ? OpKind::kDotGeneral : KindNamed(op.kind()).value_or(OpKind::kUnknown);
  if (kind == OpKind::kUnknown) RETURN_IF_ERROR(InField("kind", CheckOwnOp(op)));
  const bool manual = kind == OpKind::kManualComputation;
  const bool step = kind == OpKind::kCollective;
  const bool custom = kind == OpKind::kCustomCall || kind == OpKind::kUnknown;
  RETURN_IF_ERROR(OnlyFor(!op.equation().empty(), "equation", einsum, "einsum"));
  RETURN_IF_ERROR(OnlyFor(!op.regions().empty(), "regions", !einsum, "ops that have regions"));
  RETURN_IF_ERROR(OnlyFor(!op.rule().empty(), "rule", custom, "custom_call and your own ops"));
  RETURN_IF_ERROR(OnlyFor(!op.manual_axes().empty(), "manual_axes", manual, "manual_computation"));
  RETURN_IF_ERROR(OnlyFor(op.has_step(), "step", step, "collective"));
  RETURN_IF_ERROR(
      OnlyFor(!op.mesh().empty(), "mesh", manual || step, "manual_computation and collective"));
  constexpr std::string_view kReplies = "the per-device program of a reply";
  RETURN_IF_ERROR(OnlyFor(op.has_location(), "location", false, kReplies));
  RETURN_IF_ERROR(OnlyFor(op.has_peers(), "peers", false, kReplies));
  RETURN_IF_ERROR(OnlyFor(!op.collectives().empty(), "collectives", false, kReplies));
  return kind;
}

absl::StatusOr<TypeId> ReadType(std::string_view text, const Limits& limits, Tables& tables) {
  if (!absl::StrContains(text, "!quant.")) {
    ASSIGN_OR_RETURN(const Type type, ParseType(text, limits));
    return tables.Intern(type);
  }
  // Only MLIR's own grammar has quantized types.
  Cursor cursor(text.starts_with("tensor<") ? text
                                            : tables.Keep(absl::StrCat("tensor<", text, ">")));
  const TypeId type = TypeReader(cursor, tables, limits).Read();
  if (cursor.AtEnd() && cursor.ok()) return type;
  return InvalidInput("INVALID_TYPE", absl::StrCat("`", text, "` is not a quantized type"),
                      "write one like 8x16x!quant.uniform<i8:f32, 0.5>");
}

absl::StatusOr<Attributes> ReadAttributes(const List<v1::Attribute>& messages, Tables& tables) {
  if (messages.size() > kMostAttributes) {
    return InField("attributes", BadRequest(absl::StrCat("there are over ", kMostAttributes),
                                            "keep those that the op needs"));
  }
  Attributes attributes;
  int64_t reals = 0;
  for (int i = 0; i < messages.size(); ++i) {
    const v1::Attribute& message = messages[i];
    reals += message.reals_size();
    RETURN_IF_ERROR(InField("attributes", CheckNumberCount(reals)));
    const bool two_values = !message.ints().empty() + !message.reals().empty() +
                                (message.value_case() != v1::Attribute::VALUE_NOT_SET) >
                            1;
    if (message.name().empty() || attributes.Has(AttributeKey(message.name())) || two_values) {
      return InField(Indexed("attributes", i),
                     BadRequest("the attribute has no name, an earlier one's name, or two values",
                                "give each a name of its own and one value"));
    }
    attributes.Set(ReadAttribute(message, tables));
  }
  return attributes;
}

absl::Status CheckOpAttributes(const v1::Op& op, OpKind kind, const Place& place, Tables& tables,
                               Context& context) {
  std::vector<Attribute> given;
  for (const v1::Attribute& message : op.attributes())
    given.push_back(ReadAttribute(message, tables));
  // An einsum's equation says all that its dot needs.
  if (op.kind() == "einsum") given.push_back({.name = "lhs_contracting_dimensions"});
  return InField("attributes", CheckAttributeNames(kind, given, place, context));
}

absl::StatusOr<AttributesId> ReadOpAttributes(const v1::Op& op, OpKind kind, const Limits& limits,
                                              Tables& tables) {
  ASSIGN_OR_RETURN(Attributes attributes, ReadAttributes(op.attributes(), tables));
  if (kind == OpKind::kConstant) RETURN_IF_ERROR(ReadValue(op, limits, tables, attributes));
  if (kind == OpKind::kUnknown)
    attributes.SetText(attr::kOpName, AttributeKind::kString, op.kind());
  const std::string rule = RuleAttribute(op.rule());
  if (!op.rule().empty()) attributes.SetText(kWrittenRule, AttributeKind::kRaw, rule);
  if (kind != OpKind::kManualComputation && kind != OpKind::kCollective) {
    return tables.Intern(attributes);
  }
  const MeshSpan meshes = tables.meshes();
  ASSIGN_OR_RETURN(const int mesh, InField("mesh", FindMesh(meshes, op.mesh())));
  if (kind == OpKind::kCollective) {
    ASSIGN_OR_RETURN(const Collective step, InField("step", ReadStep(op.step(), meshes, mesh)));
    return tables.Intern(attributes.SetInt(attr::kCollective, tables.Intern(step).index()));
  }
  ASSIGN_OR_RETURN(const Dims axes,
                   InField("manual_axes", ReadManualAxes(op.manual_axes(), meshes, mesh)));
  return tables.Intern(attributes.SetInt(attr::kMesh, mesh).SetInts(attr::kManualAxes, axes));
}

absl::Status UndefinedFunction(std::string_view name, OpKind owner) {
  return InField(
      "regions",
      InvalidInput("UNDEFINED_FUNCTION", absl::StrCat("no function is named `", name, "`"),
                   Combines(owner) ? "name an op of two operands, such as add, multiply, maximum "
                                     "or minimum, or add the function to program.functions"
                                   : "add it to program.functions"));
}

absl::StatusOr<OpKind> ReadCombinerOp(std::string_view name, OpKind owner) {
  const std::optional<OpKind> kind = KindNamed(name);
  if (!Combines(owner) || !kind.has_value() || !Info(*kind).Has(Trait::kElementwise)) {
    return UndefinedFunction(name, owner);
  }
  return *kind;
}

}  // namespace shardc::api
