#include "core/formats/text/hlo_import.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/base/diagnostic.h"
#include "core/base/status_macros.h"
#include "core/formats/text/cursor.h"
#include "core/formats/text/frontend_attributes.h"
#include "core/formats/text/hlo_sharding.h"
#include "core/formats/text/manual_regions.h"
#include "core/formats/text/op_sharding.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/attributes.h"
#include "core/ir/translate.h"
#include "core/ops/attribute_syntax.h"

namespace shardc {
namespace {

constexpr size_t kMostMeshes = 4096;
// On a port that was part of a tuple: its index there, and the number of the tuple's values.
constexpr IntsKey kTuplePart("shardc.tuple_part");

// @Sharding leaves some dimensions to propagation by backend_config = "unspecified_dims=[1]".
void OpenUnspecified(const Attributes& attributes, Annotation& annotation) {
  Cursor cursor(Unquoted(attributes.Text(attr::kBackendConfig)));
  if (!cursor.Consume("unspecified_dims=")) return;
  cursor.List('[', ']', [&] {
    const int64_t d = cursor.Integer();
    if (cursor.ok() && d >= 0 && d < std::ssize(annotation.dims)) annotation.dims[d].open = true;
  });
}

// Moves every `mhlo.sharding` from attributes to annotations, in place.
class Annotator {
 public:
  Annotator(Program& program, Context& context)
      : program_(program), tables_(program.tables()), context_(context), deriver_(context) {}

  absl::Status ReadAll() {
    const Program::Interface& interface = program_.interface();
    for (const std::vector<Port>* ports : {&interface.arguments, &interface.results}) {
      for (const Port& port : *ports) RETURN_IF_ERROR(Read(port.attributes, port.location));
    }
    for (const OpId id : program_.op_ids()) {
      RETURN_IF_ERROR(Read(program_.op(id).attributes_id(), program_.op(id).location()));
    }
    return absl::OkStatus();
  }

  bool found_any() const { return !read_.empty(); }

  absl::Status Apply(int64_t device_count) {
    const size_t named_meshes = tables_.meshes().size();
    RETURN_IF_ERROR(deriver_.AddMeshes(device_count, tables_.meshes()));
    Program::Interface& interface = program_.interface();
    for (size_t i = 0; i < interface.arguments.size(); ++i) {
      const ValueId value = program_.main().arguments[i];
      RETURN_IF_ERROR(ApplyToPort(interface.arguments[i], value, program_.value(value).annotation));
    }
    for (size_t i = 0; i < interface.results.size(); ++i) {
      Port& port = interface.results[i];
      RETURN_IF_ERROR(ApplyToPort(port, program_.main().results[i], port.annotation));
    }
    bool only_ports = true;
    for (const OpId id : program_.op_ids()) {
      const OpView op = program_.op(id);
      if (!op.attributes().Has(kHloSharding)) continue;
      RETURN_IF_ERROR(At(op.place(), ApplyToOp(op)));
      only_ports = false;
    }
    if (only_ports && named_meshes > 0) MovePortsToNamedMesh(static_cast<int>(named_meshes));
    return absl::OkStatus();
  }

 private:
  absl::Status Read(AttributesId attributes, const Location& location) {
    const Attribute* found = tables_[attributes].Find(kHloSharding);
    if (found == nullptr || read_.contains(found->text)) return absl::OkStatus();
    const std::string_view written = Unquoted(found->text);
    const std::optional<std::string> decoded =
        written.starts_with('{') ? std::nullopt : OpShardingAsText(Unescape(written, tables_));
    absl::StatusOr<std::vector<HloSharding>> shardings =
        deriver_.Read(decoded.has_value() ? *decoded : written);
    RETURN_IF_ERROR(At(PlaceOf(location), shardings.status()));
    read_[found->text] = *std::move(shardings);
    return absl::OkStatus();
  }

  // XLA keeps only `mhlo.sharding` on arguments that were one tuple, but the rest of the program
  // names its mesh. If that can name their shardings too, the derived meshes are dropped.
  void MovePortsToNamedMesh(int named_meshes) {
    std::vector<AnnotationId*> annotations;
    for (const ValueId id : program_.main().arguments)
      annotations.push_back(&program_.value(id).annotation);
    for (Port& port : program_.interface().results) annotations.push_back(&port.annotation);
    bool all_moved = true;
    for (AnnotationId* id : annotations) {
      if (!id->valid() || tables_[*id].mesh < named_meshes) continue;
      const Annotation& annotation = tables_[*id];
      std::optional<Sharding> moved =
          annotation.ToSharding(static_cast<int>(annotation.dims.size()));
      if (program_.meshes()[annotation.mesh].maximal() || program_.meshes()[0].axes.empty()) {
        moved.reset();
      } else if (moved->mesh().has_value()) {
        moved = Translate(program_.meshes(), *moved, 0);
      }
      if (moved.has_value()) *id = tables_.Intern(Annotation::Closed(*moved));
      all_moved &= moved.has_value();
    }
    if (all_moved) tables_.meshes().resize(named_meshes);
  }

  absl::Status ApplyToPort(Port& port, ValueId value, AnnotationId& annotation) {
    const Attributes& attributes = tables_[port.attributes];
    if (!attributes.Has(kHloSharding)) return absl::OkStatus();
    port.attributes =
        tables_.Intern(Attributes(attributes).Remove(kHloSharding).Remove(kTuplePart));
    const DimSpan given = attributes.Ints(kTuplePart);
    const Dims part = given.empty() ? Dims{0, 1} : Dims(given.begin(), given.end());
    return At(PlaceOf(port.location), Annotate(attributes, part[0], part[1], value, annotation));
  }

  absl::Status ApplyToOp(const OpView& op) {
    RETURN_IF_ERROR(context_.Poll());
    for (int i = 0; i < op.result_count(); ++i) {
      RETURN_IF_ERROR(Annotate(op.attributes(), i, op.result_count(), op.result(i),
                               program_.value(op.result(i)).annotation));
    }
    Attributes others = Attributes(op.attributes()).Remove(kHloSharding);
    if (const std::vector<HloSharding>& given = read_[op.attributes().Text(kHloSharding)];
        given.size() == 1) {
      if (given[0].kind == HloSharding::Kind::kMaximal && op.result_count() == 0) {
        others.SetInt(kOnlyDevice, given[0].device);
      }
      if (given[0].kind == HloSharding::Kind::kTiled) NoteManualAxes(op, given[0], others);
    }
    program_.SetAttributes(op.id(), tables_.Intern(others));
    return absl::OkStatus();
  }

  void NoteManualAxes(const OpView& op, const HloSharding& sharding, Attributes& attributes) const {
    if (!IsCallTo(op, kFullToShard)) return;
    Dims axes;
    for (const AxisRef axis :
         deriver_.AxesWithRole(sharding, HloSharding::Role::kManual, program_.meshes())) {
      axes.push_back(axis.axis);
    }
    attributes.SetInts(kPartlyManualAxes, axes);
  }

  // `value` is number `index` of `count` that the attributes describe.
  absl::Status Annotate(const Attributes& attributes, int64_t index, int64_t count, ValueId value,
                        AnnotationId& target) {
    const std::vector<HloSharding>& given = read_[attributes.Text(kHloSharding)];
    if (given.size() != 1 && std::ssize(given) != count) {
      return InvalidInput(
          "INVALID_HLO_SHARDING",
          absl::StrCat("there are ", given.size(), " shardings for ", count, " values"),
          "give one for each");
    }
    const HloSharding& sharding = given[given.size() == 1 ? 0 : index];
    if (target.valid() || sharding.kind == HloSharding::Kind::kUnknown ||
        sharding.kind == HloSharding::Kind::kManual) {
      return absl::OkStatus();
    }
    const int rank = program_.type(value).rank();
    Annotation annotation = deriver_.ToAnnotation(sharding, rank, tables_.meshes());
    if (tables_.meshes().size() > kMostMeshes) {
      return OverLimit("TOO_MANY_MESHES", "the shardings name too many single devices",
                       "use fewer");
    }
    RETURN_IF_ERROR(ValidateAnnotation(program_.meshes(), annotation, rank));
    OpenUnspecified(attributes, annotation);
    target = tables_.Intern(annotation);
    return absl::OkStatus();
  }

  Program& program_;
  Tables& tables_;
  Context& context_;
  MeshDeriver deriver_;
  absl::flat_hash_map<std::string_view, std::vector<HloSharding>> read_;
};

}  // namespace

void DealHloSharding(std::string_view quoted, absl::Span<Port> ports, Tables& tables) {
  for (int64_t i = 0; i < std::ssize(ports); ++i) {
    ports[i].attributes = tables.Intern(Attributes()
                                            .SetText(kHloSharding, AttributeKind::kRaw, quoted)
                                            .SetInts(kTuplePart, {i, std::ssize(ports)}));
  }
}

absl::StatusOr<Program> ImportHloShardings(Program program, int64_t device_count,
                                           Context& context) {
  const Tables& tables = program.tables();
  const auto has_sharding = [&](AttributesId id) { return tables[id].Has(kHloSharding); };
  if (std::ranges::none_of(tables.attributes_ids(), has_sharding)) return program;
  Annotator annotator(program, context);
  RETURN_IF_ERROR(annotator.ReadAll());
  if (!annotator.found_any()) return program;
  RETURN_IF_ERROR(annotator.Apply(device_count));
  return ReplaceShardingCalls(program, context);
}

}  // namespace shardc
