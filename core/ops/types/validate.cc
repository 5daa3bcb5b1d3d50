#include "core/ops/types/validate.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/base/diagnostic.h"
#include "core/base/key_table.h"
#include "core/base/limits.h"
#include "core/base/pace.h"
#include "core/base/status_macros.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/literal.h"
#include "core/ops/planner_attributes.h"
#include "core/ops/rules/rules.h"
#include "core/ops/table.h"
#include "core/ops/types/shape_check.h"

namespace shardc {
namespace {

absl::StatusOr<std::vector<Type>> ResultTypes(const Program& program, const NewOp& op) {
  const Tables& tables = program.tables();
  std::vector<Type> operands;
  std::vector<Type> declared;
  operands.reserve(op.operands.size());
  for (const ValueId operand : op.operands) operands.push_back(program.type(operand));
  for (const TypeId type : op.result_types) declared.push_back(tables[type]);
  for (const Type& type : operands) RETURN_IF_ERROR(CheckSizes(type));
  for (const Type& type : declared) RETURN_IF_ERROR(CheckSizes(type));
  ShapeCheck check(program, tables[op.attributes], std::move(operands), std::move(declared),
                   op.regions);
  return check.Run(Info(op.kind).shape, Info(op.kind).name);
}

absl::Status CheckSignature(const OpView& op, Context& context) {
  std::vector<TypeId> declared;
  for (const ValueId result : op.results()) declared.push_back(op.program().value(result).type);
  ASSIGN_OR_RETURN(const std::vector<Type> results,
                   ResultTypes(op.program(), {op.kind(), op.operands(), declared,
                                              op.attributes_id(), op.regions(), op.location()}));
  if (results.size() != declared.size()) {
    return InvalidInput("ILL_TYPED",
                        absl::StrCat("`", OpName(op), "` has no result but gives ", results.size()),
                        "give it that many");
  }
  for (const IntsKey name : {kBands, kPaddingValue}) {
    if (op.attributes().Ints(name).empty()) continue;
    return InvalidInput("INVALID_ATTRIBUTE",
                        absl::StrCat("only the planner may set the attribute `", name, "`"),
                        "remove it");
  }
  const Attribute* value = op.attributes().Find(attr::kValue);
  if (op.kind() == OpKind::kConstant && value->kind == AttributeKind::kLiteral) {
    Pace pace(context);
    RETURN_IF_ERROR(CheckLiteral(value->text, op.result_type(), pace));
  }
  return op.attributes().Has(kWrittenRule) ? ParseWrittenRule(op).status() : absl::OkStatus();
}

absl::Status CheckMeshes(MeshSpan meshes, const Limits& limits) {
  for (const Mesh& mesh : meshes) RETURN_IF_ERROR(ValidateMesh(mesh, limits));
  const int64_t devices = DeviceCount(meshes);
  for (const Mesh& mesh : meshes) {
    if (mesh.DeviceCount() != 1 && mesh.DeviceCount() != devices) {
      return InvalidInput("INVALID_MESH",
                          absl::StrCat("mesh `", mesh.name, "` has ", mesh.DeviceCount(),
                                       " devices, and another has ", devices),
                          "give all meshes the same number of devices");
    }
  }
  return absl::OkStatus();
}

AxisList AxesOf(const Annotation& annotation) {
  AxisList axes = annotation.replicated;
  axes.insert(axes.end(), annotation.unreduced.begin(), annotation.unreduced.end());
  for (const DimAnnotation& dim : annotation.dims) {
    axes.insert(axes.end(), dim.axes.begin(), dim.axes.end());
  }
  return axes;
}

bool NamesItsMesh(MeshSpan meshes, const Annotation& annotation) {
  return annotation.mesh >= 0 && annotation.mesh < std::ssize(meshes) &&
         std::ranges::all_of(
             AxesOf(annotation),
             [&](AxisRef axis) {
               return axis.mesh == annotation.mesh && axis.axis >= 0 &&
                      axis.axis < std::ssize(meshes[axis.mesh].axes);
             });
}

absl::Status BadManual(std::string_view cause, std::string_view fix) {
  return InvalidInput("INVALID_MANUAL_REGION", cause, fix);
}

// The shape that a manual region sees of `outer`.
absl::StatusOr<Dims> LocalShape(MeshSpan meshes, const Type& outer, const Annotation& annotation,
                                AxisSpan manual) {
  Dims local = outer.dims;
  for (size_t d = 0; d < annotation.dims.size(); ++d) {
    const AxisList axes = Joined(annotation.dims[d].axes);
    const AxisList manual_part = Within(axes, manual);
    if (!IsPrefix(manual_part, axes)) {
      return BadManual(
          absl::StrCat("dimension ", d, " of ", FormatType(outer), " is split by `",
                       AxisNames(meshes, axes), "`, with a free axis before a manual one"),
          "put the manual axes first");
    }
    if (local[d] == kDynamic) continue;
    if (local[d] % GroupSize(manual_part) != 0) {
      return BadManual(absl::StrCat("the manual axes `", AxisNames(meshes, manual_part),
                                    "` do not divide dimension ", d, " of ", FormatType(outer)),
                       absl::StrCat("pad it to a multiple of ", GroupSize(manual_part)));
    }
    local[d] /= GroupSize(manual_part);
  }
  return local;
}

// `annotated` is whichever of the other two holds the sharding.
absl::Status CheckManualPort(const OpView& op, ValueId outer, ValueId inner, ValueId annotated) {
  const Program& program = op.program();
  const AnnotationId id = program.value(annotated).annotation;
  const Type& type = program.type(outer);
  if (!id.valid()) {
    return BadManual(absl::StrCat("the manual region has no sharding for ", FormatType(type)),
                     "give one for each operand and each result");
  }
  const Annotation& annotation = program.tables()[id];
  const AxisList manual = ManualAxes(op);
  if (!manual.empty() && annotation.mesh != manual.front().mesh && !AxesOf(annotation).empty()) {
    return BadManual("the manual region's shardings are on different meshes", "use one mesh");
  }
  ASSIGN_OR_RETURN(const Dims local, LocalShape(program.meshes(), type, annotation, manual));
  if (std::ranges::equal(local, program.type(inner).dims, Agree)) return absl::OkStatus();
  return BadManual(
      absl::StrCat("the manual region has ", FormatType(program.type(inner)), " as its piece of ",
                   FormatType(type), ", which should be ", FormatType(type.WithDims(local))),
      "correct the type or the sharding");
}

absl::Status CheckManualPorts(const OpView& op) {
  const Region& body = op.region();
  for (int i = 0; i < op.operand_count(); ++i) {
    RETURN_IF_ERROR(CheckManualPort(op, op.operand(i), body.arguments[i], body.arguments[i]));
  }
  for (int i = 0; i < op.result_count(); ++i) {
    RETURN_IF_ERROR(CheckManualPort(op, op.result(i), body.results[i], op.result(i)));
  }
  return absl::OkStatus();
}

// All that decides whether an op is valid, if it has one result, few operands and no regions, as
// nearly all have.
struct SmallOp {
  static constexpr int kSlotBits = 10;
  size_t Slot() const {
    const uint32_t sum = static_cast<uint32_t>(kind) + 131U * attributes + 8191U * result +
                         524287U * operands[0] + 31U * operands[1] + 65537U * annotation;
    return sum * 0x9E3779B1U >> (32 - kSlotBits);
  }
  friend bool operator==(const SmallOp&, const SmallOp&) = default;

  int32_t kind = -1;
  int32_t attributes = 0;
  std::array<int32_t, 3> operands = {-1, -1, -1};  // Their types.
  int32_t result = 0;
  int32_t annotation = 0;
  int32_t scope = 0;  // It matters only to the annotation.
};

class Validator {
 public:
  Validator(const Program& program, Context& context)
      : program_(program),
        context_(context),
        homes_(program.value_ids().size()),
        sized_(program.tables().type_ids().size()) {}

  absl::Status Run() {
    RETURN_IF_ERROR(CheckMeshes(program_.meshes(), context_.limits()));
    const Program::Interface& interface = program_.interface();
    const Region& main = program_.main();
    const Scope scope{.id = ++scope_count_};
    for (size_t i = 0; i < main.arguments.size(); ++i) {
      const Location location =
          i < interface.arguments.size() ? interface.arguments[i].location : Location();
      RETURN_IF_ERROR(At(PlaceOf(location), CheckValue(main.arguments[i], scope)));
    }
    RETURN_IF_ERROR(CheckRegion(main, scope, 0));
    for (size_t i = 0; i < std::min(main.results.size(), interface.results.size()); ++i) {
      const Port& port = interface.results[i];
      RETURN_IF_ERROR(At(PlaceOf(port.location),
                         CheckAnnotation(port.annotation, program_.type(main.results[i]), scope)));
    }
    return absl::OkStatus();
  }

 private:
  // The body of main or of a manual region, with the other regions in it.
  struct Scope {
    int32_t id = 0;   // From 1.
    AxisList manual;  // Its own axes and those of the scopes around it.
  };
  // The last use of an annotation that passed.
  struct Checked {
    int32_t scope = 0;
    int rank = 0;
  };
  struct GroupMember {
    int32_t scope = 0;
    ValueId value;
  };

  absl::Status CheckRegion(const Region& region, const Scope& scope, int64_t depth) {
    if (depth > context_.limits().max_nesting) {
      return OverLimit("NESTING_TOO_DEEP",
                       absl::StrCat("regions are nested more than the limit of ",
                                    context_.limits().max_nesting, " deep"),
                       "flatten the program");
    }
    for (const ValueId argument : region.arguments) homes_[argument] = scope.id;
    for (const OpId id : region.ops) {
      RETURN_IF_ERROR(context_.Poll());
      const OpView op = program_.op(id);
      SmallOp small;
      SmallOp* const twin = Describe(op, scope, small) ? &passed_[small.Slot()] : nullptr;
      if (twin != nullptr && *twin == small) {
        homes_[op.result()] = scope.id;
      } else if (absl::Status status = CheckOp(op, scope, depth); !status.ok()) {
        return At(op.place(), std::move(status));
      } else if (twin != nullptr) {
        *twin = small;
      }
    }
    RETURN_IF_ERROR(CheckUses(region.results, scope));
    if (depth == 0) return absl::OkStatus();  // Nothing comes after main.
    for (const ValueId argument : region.arguments) homes_[argument] = 0;
    for (const OpId id : region.ops) {
      for (const ValueId result : program_.op(id).results()) homes_[result] = 0;
    }
    return absl::OkStatus();
  }

  // Whether the op is small, and has its operands in sight.
  bool Describe(const OpView& op, const Scope& scope, SmallOp& small) const {
    const ValueSpan operands = op.operands();
    if (op.result_count() != 1 || !op.regions().empty() || operands.size() > small.operands.size())
      return false;
    for (size_t i = 0; i < small.operands.size() && i < operands.size(); ++i) {
      if (homes_[operands[i]] != scope.id) return false;
      small.operands[i] = program_.type_id(operands[i]).index();
    }
    const Value& result = program_.value(op.result());
    small.kind = static_cast<int32_t>(op.kind());
    small.attributes = op.attributes_id().index();
    small.result = result.type.index();
    small.annotation = result.annotation.index();
    small.scope = result.annotation.valid() ? scope.id : 0;
    return true;
  }

  [[gnu::noinline]] absl::Status CheckOp(const OpView& op, const Scope& scope, int64_t depth) {
    RETURN_IF_ERROR(CheckUses(op.operands(), scope));
    for (const ValueId result : op.results()) RETURN_IF_ERROR(CheckValue(result, scope));
    for (const RegionId region : op.regions()) {
      for (const ValueId argument : program_.region(region).arguments) {
        RETURN_IF_ERROR(CheckValue(argument, scope));
      }
    }
    if (IsNewSignature(op)) RETURN_IF_ERROR(CheckSignature(op, context_));
    if (op.kind() == OpKind::kShardingGroup) RETURN_IF_ERROR(CheckGroup(op, scope));
    if (op.kind() == OpKind::kManualComputation) {
      RETURN_IF_ERROR(CheckManual(op, scope, depth));
    } else {
      for (const RegionId region : op.regions()) {
        RETURN_IF_ERROR(CheckRegion(program_.region(region), scope, depth + 1));
      }
    }
    for (const ValueId result : op.results()) homes_[result] = scope.id;
    return absl::OkStatus();
  }

  absl::Status CheckManual(const OpView& op, const Scope& outer, int64_t depth) {
    const AxisList own = ManualAxes(op);
    if (Conflict(own, outer.manual)) {
      return BadManual(absl::StrCat("a region that is manual over `", AxisNames(meshes(), own),
                                    "` lies in one that is manual over `",
                                    AxisNames(meshes(), outer.manual), "`"),
                       "use other axes of the same mesh");
    }
    RETURN_IF_ERROR(CheckManualPorts(op));
    return CheckRegion(op.region(), {++scope_count_, AsSet(Joined(outer.manual, own))}, depth + 1);
  }

  absl::Status CheckUses(ValueSpan values, const Scope& scope) const {
    for (const ValueId value : values) {
      if (homes_[value] != scope.id) [[unlikely]]
        return OutOfSight(value);
    }
    return absl::OkStatus();
  }

  absl::Status OutOfSight(ValueId value) const {
    const std::string_view name = program_.value(value).name;
    const std::string subject = name.empty() ? "a value" : absl::StrCat("`", name, "`");
    if (homes_[value] == 0) {
      return InvalidInput("UNDEFINED_VALUE",
                          absl::StrCat(subject, " is used where it is not defined"),
                          "define it earlier, in this region or one around it");
    }
    return BadManual(absl::StrCat("a manual region uses ", subject, " from outside it"),
                     "pass it as an operand");
  }

  absl::Status CheckValue(ValueId id, const Scope& scope) {
    const Value& value = program_.value(id);
    if (sized_[value.type] == 0) [[unlikely]]
      RETURN_IF_ERROR(CheckType(value.type));
    if (!value.annotation.valid()) return absl::OkStatus();
    return CheckAnnotation(value.annotation, program_.type(id), scope);
  }

  absl::Status CheckType(TypeId id) {
    sized_[id] = 1;
    const Type& type = program_.tables()[id];
    if (type.rank() <= context_.limits().max_rank) return CheckSizes(type);
    return OverLimit("RANK_TOO_HIGH",
                     absl::StrCat("a tensor has ", type.rank(), " dimensions, over the limit of ",
                                  context_.limits().max_rank),
                     "merge some of them");
  }

  absl::Status CheckAnnotation(AnnotationId id, const Type& type, const Scope& scope) {
    if (!id.valid()) return absl::OkStatus();
    if (id.index() >= annotations_.size()) annotations_.resize(id.index() + 1);
    Checked& last = annotations_[id];
    if (last.scope == scope.id && last.rank == type.rank()) return absl::OkStatus();
    last = {scope.id, type.rank()};
    const Annotation& annotation = program_.tables()[id];
    if (!NamesItsMesh(meshes(), annotation)) {
      return InvalidInput("UNKNOWN_AXIS", "a sharding uses a mesh or an axis that does not exist",
                          "declare the mesh, and use only its axes");
    }
    RETURN_IF_ERROR(ValidateAnnotation(meshes(), annotation, type.rank()));
    if (type.IsToken() && !annotation.unreduced.empty()) {
      return InvalidInput("ILL_TYPED", "a token is marked unreduced", "remove the unreduced axes");
    }
    for (const AxisRef axis : AxesOf(annotation)) {
      if (axis.size > 1 && Conflict(AxisSpan(&axis, 1), scope.manual)) {
        return BadManual(
            absl::StrCat("a sharding uses axis `", AxisName(meshes(), axis), "` where `",
                         AxisNames(meshes(), scope.manual), "` is manual"),
            "use only the free axes of that mesh inside the region");
      }
    }
    return absl::OkStatus();
  }

  absl::Status CheckGroup(const OpView& op, const Scope& scope) {
    const int64_t group = op.attributes().Int(attr::kGroupId);
    const GroupMember first = groups_.try_emplace(group, scope.id, op.operand(0)).first->second;
    if (first.scope != scope.id) {
      return InvalidInput(
          "INVALID_SHARDING_GROUP",
          absl::StrCat("sharding group ", group, " crosses the edge of a manual region"),
          "use a group of its own on each side");
    }
    if (program_.type(first.value).dims == op.operand_type(0).dims) return absl::OkStatus();
    return InvalidInput("INVALID_SHARDING_GROUP",
                        absl::StrCat("sharding group ", group, " holds both ",
                                     FormatType(program_.type(first.value)), " and ",
                                     FormatType(op.operand_type(0))),
                        "group values of one shape");
  }

  // The key holds all that CheckSignature() looks at.
  bool IsNewSignature(const OpView& op) {
    size_t length = 4 + static_cast<size_t>(op.operand_count() + op.result_count());
    for (const RegionId id : op.regions())
      length += 2 + program_.region(id).arguments.size() + program_.region(id).results.size();
    if (key_.size() < length) key_.resize(length);
    int32_t* next = key_.data();
    *next++ = static_cast<int32_t>(op.kind());
    *next++ = op.attributes_id().index();
    const auto add = [&](const auto& values) {
      for (const ValueId value : values) *next++ = program_.type_id(value).index();
      *next++ = -1;
    };
    add(op.operands());
    add(op.results());
    for (const RegionId region : op.regions()) {
      add(program_.region(region).arguments);
      add(program_.region(region).results);
    }
    return signatures_.Insert({key_.data(), length}).is_new;
  }

  MeshSpan meshes() const { return program_.meshes(); }

  const Program& program_;
  Context& context_;
  int32_t scope_count_ = 0;
  IdVector<ValueId, int32_t> homes_;  // The scope of each value that is in sight, or else 0.
  IdVector<TypeId, char> sized_;
  IdVector<AnnotationId, Checked> annotations_;
  absl::flat_hash_map<int64_t, GroupMember> groups_;
  std::vector<int32_t> key_;
  KeyTable signatures_;
  // Some of those that were valid. A new one takes the place of what was in its slot.
  std::vector<SmallOp> passed_ = std::vector<SmallOp>(1 << SmallOp::kSlotBits);
};

}  // namespace

absl::Status Validate(const Program& program, Context& context) {
  return Validator(program, context).Run();
}

absl::StatusOr<std::vector<TypeId>> InferResultTypes(const Program& program, const NewOp& op) {
  const absl::StatusOr<std::vector<Type>> types = ResultTypes(program, op);
  if (!types.ok()) return At(PlaceOf(op.location), types.status());
  std::vector<TypeId> ids(op.result_types.begin(), op.result_types.end());
  if (ids.empty()) {
    for (const Type& type : *types) ids.push_back(program.tables().Intern(type));
  }
  return ids;
}

}  // namespace shardc
