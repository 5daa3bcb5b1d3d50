#include "core/formats/text/round_trip.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/base/diagnostic.h"
#include "core/base/status_macros.h"
#include "core/formats/text/attribute_values.h"
#include "core/formats/text/frontend_attributes.h"
#include "core/formats/text/hlo_import.h"
#include "core/formats/text/manual_regions.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/attribute_syntax.h"
#include "core/ops/builder.h"
#include "core/ops/rules/rules.h"
#include "core/ops/table.h"

namespace shardc {
namespace {

constexpr std::string_view kPrefix = "xla.sdy.";
constexpr std::string_view kResultSharding = "xla.sdy.FuncResultSharding";
constexpr std::string_view kGlobalToLocal = "xla.sdy.GlobalToLocalShape";
constexpr std::string_view kLocalToGlobal = "xla.sdy.LocalToGlobalShape";
constexpr std::string_view kManualBody = "xla.sdy.manual_computation_body";

std::string_view TargetOf(const OpView& op) {
  return op.kind() == OpKind::kCustomCall ? op.attributes().Text(attr::kCallTargetName) : "";
}

std::string_view Entry(const Attributes& attributes, std::string_view name) {
  return RawEntry(attributes.Text(kFrontendAttributes), name);
}

bool IsRoundTrip(const Program& program, const ReadModule& module) {
  const auto mentions = [&](AttributesId id) {
    return absl::StrContains(program.tables()[id].Text(kFrontendAttributes), kPrefix);
  };
  if (absl::StrContains(module.frontend_attributes, kPrefix)) return true;
  if (std::ranges::none_of(program.tables().attributes_ids(), mentions)) return false;
  AttributesId newest = Tables::kNoAttributes;
  for (const OpId op : program.op_ids()) newest = std::max(newest, program.op(op).attributes_id());
  for (const Port& port : module.functions[module.entry].arguments) {
    newest = std::max(newest, port.attributes);
  }
  return std::ranges::any_of(IdRange<AttributesId>(AttributesId(0), newest.index() + 1), mentions);
}

absl::Status BrokenManualRegion(std::string_view cause) {
  return Unsupported("UNSUPPORTED_MANUAL_REGION", cause,
                     "print the program before XLA's passes have run on it");
}

class Importer {
 public:
  Importer(MlirText& text, ShardingReader& shardings, const ReadModule& module)
      : text_(text),
        cursor_(text.cursor),
        program_(text.program),
        tables_(text.program.tables()),
        shardings_(shardings),
        module_(module),
        uses_(program_.value_ids().size()) {}

  absl::Status Run() {
    CountUses();
    for (size_t i = 0; i < module_.functions.size(); ++i) {
      ImportPorts(module_.functions[i], i == module_.entry);
    }
    for (const RegionId region : program_.region_ids()) {
      for (const OpId op : std::exchange(program_.region(region).ops, {})) {
        RETURN_IF_ERROR(text_.context.Poll());
        RETURN_IF_ERROR(cursor_.status());
        RETURN_IF_ERROR(At(program_.op(op).place(), ImportOp(program_.op(op))));
      }
    }
    RETURN_IF_ERROR(cursor_.status());
    return ReplaceUses();
  }

 private:
  // HLO puts a reshape that changes nothing after each result, and leaves it unused.
  bool IsLeftover(const OpView& op) const {
    return op.kind() == OpKind::kReshape && op.operand_count() == 1 && op.result_count() == 1 &&
           uses_[op.result()] == 0 && op.operand_type(0) == op.result_type();
  }

  void CountUses() {
    for (const RegionId region : program_.region_ids()) {
      for (const ValueId result : program_.region(region).results) ++uses_[result];
    }
    for (int32_t i = program_.op_ids().size(); i-- > 0;) {
      const OpView op = program_.op(OpId(i));
      if (IsLeftover(op)) continue;
      for (const ValueId operand : op.operands()) {
        ++uses_[operand];
        if (TargetOf(op) == kLocalToGlobal) exits_[program_.value(operand).op] = op.id();
      }
    }
  }

  // Attributes.

  std::vector<AnnotationId> ReadShardings(std::string_view quoted) {
    std::vector<AnnotationId> annotations;
    cursor_.WithinString(quoted, tables_, [&] { annotations = shardings_.ReadList(); });
    if (!cursor_.ok()) annotations.clear();
    return annotations;
  }

  // Fails unless there is a sharding of the right rank for each type.
  std::vector<AnnotationId> ReadShardingsFor(ValueSpan values, std::string_view quoted) {
    std::vector<AnnotationId> annotations = ReadShardings(quoted);
    if (annotations.size() != values.size()) {
      cursor_.Fail(quoted.data(),
                   ShardingCountMismatch(annotations.size(), values.size(), "values"));
    }
    annotations.resize(values.size());
    for (size_t i = 0; i < values.size(); ++i) {
      shardings_.CheckRank(annotations[i], program_.value(values[i]).type, quoted.data());
    }
    return annotations;
  }

  Attributes WithoutRoundTrip(AttributesId id) {
    Attributes attributes = tables_[id];
    const auto is_ours = [](std::string_view name) { return name.starts_with(kPrefix); };
    const std::string rest = WithoutEntries(attributes.Text(kFrontendAttributes), is_ours);
    if (rest.empty()) return attributes.Remove(kFrontendAttributes);
    return attributes.SetText(kFrontendAttributes, AttributeKind::kRaw, tables_.Keep(rest));
  }

  // Ports.

  void ImportPorts(Program::Interface& function, bool is_entry) {
    Region& body = program_.region(function.main);
    bool arguments_named = false;
    for (size_t i = 0; i < body.arguments.size(); ++i) {
      const std::string_view quoted =
          Entry(tables_[function.arguments[i].attributes], kRoundTripSharding);
      if (quoted.empty()) continue;
      program_.value(body.arguments[i]).annotation =
          ReadShardingsFor({body.arguments[i]}, quoted)[0];
      arguments_named = true;
    }
    bool results_named = false;
    for (size_t i = 0; i < body.results.size(); ++i) {
      ValueId& result = body.results[i];
      std::string_view quoted = Entry(tables_[function.results[i].attributes], kRoundTripSharding);
      if (const OpId op = program_.value(result).op;
          op.valid() && IsCallTo(program_.op(op), kResultSharding) && KeepsType(program_.op(op))) {
        quoted = Entry(program_.op(op).attributes(), kRoundTripSharding);
        --uses_[std::exchange(result, program_.op(op).operand(0))];
      }
      if (quoted.empty()) continue;
      function.results[i].annotation = ReadShardingsFor({result}, quoted)[0];
      results_named = true;
    }
    if (is_entry) ImportTupleShardings(function, arguments_named, results_named);
    CleanPorts(function.arguments, arguments_named);
    CleanPorts(function.results, results_named);
  }

  // The module lists the shardings of an entry whose arguments or results were one tuple.
  void ImportTupleShardings(Program::Interface& entry, bool& arguments_named, bool& results_named) {
    const Region& body = program_.region(entry.main);
    const std::string_view attributes = module_.frontend_attributes;
    if (const auto quoted = RawEntry(attributes, "xla.sdy.tuple_args_shardings"); !quoted.empty()) {
      Annotate(body.arguments, ReadShardingsFor(body.arguments, quoted));
      arguments_named = true;
    }
    if (const auto quoted = RawEntry(attributes, "xla.sdy.tuple_results_shardings");
        !quoted.empty()) {
      const std::vector<AnnotationId> annotations = ReadShardingsFor(body.results, quoted);
      for (size_t i = 0; i < annotations.size(); ++i) entry.results[i].annotation = annotations[i];
      results_named = true;
    }
  }

  // Beside Shardy's shardings, an `mhlo.sharding` repeats one, or calls a port replicated that was
  // left open. Without any, it is all that there is.
  void CleanPorts(std::vector<Port>& ports, bool named) {
    for (Port& port : ports) {
      Attributes attributes = WithoutRoundTrip(port.attributes);
      if (named) attributes.Remove(kHloSharding);
      port.attributes = tables_.Intern(attributes);
    }
  }

  // Ops. Each is put back at the end of its region, replaced there, or left out.

  absl::Status ImportOp(const OpView& op) {
    const std::string_view target = TargetOf(op);
    if (IsLeftover(op)) return absl::OkStatus();
    if (target == kGlobalToLocal || target == kLocalToGlobal) {
      Withdraw(op);
    } else if (op.kind() == OpKind::kCall && IsManualBody(op)) {
      return ImportManualRegion(op);
    } else if (target == "xla.sdy.ShardingGroup") {
      return ImportHint(op, OpKind::kShardingGroup, "xla.sdy.sharding_group_id");
    } else if (target == "xla.sdy.PropagationBarrier") {
      return ImportHint(op, OpKind::kPropagationBarrier, "xla.sdy.allowed_direction");
    } else if (target == kResultSharding ||
               (target == kShardingCall && !Entry(op.attributes(), kRoundTripSharding).empty())) {
      return ImportConstraint(op);
    } else {
      ImportOther(op);
    }
    return absl::OkStatus();
  }

  void ImportOther(const OpView& op) {
    program_.region(op.parent()).ops.push_back(op.id());
    if (op.attributes().empty()) return;
    const std::vector<AnnotationId> annotations =
        ReadShardings(Entry(op.attributes(), kRoundTripSharding));
    Attributes attributes = WithoutRoundTrip(op.attributes_id());
    attributes.Remove(AttributeKey("xla_shape"));
    if (!annotations.empty() || op.kind() != OpKind::kCustomCall) attributes.Remove(kHloSharding);
    if (const auto rule = Entry(op.attributes(), "xla.sdy.sharding_rule"); !rule.empty()) {
      attributes.SetText(kWrittenRule, AttributeKind::kRaw, Unescape(Unquoted(rule), tables_));
    }
    const AttributesId id = tables_.Intern(attributes);
    program_.SetAttributes(op.id(), PinToDevice(tables_, id, op.result_count(), annotations));
    // XLA may copy frontend attributes to an op that it makes, whatever its shape.
    const auto fits = [&](AnnotationId annotation, ValueId result) {
      return std::ssize(tables_[annotation].dims) == program_.type(result).rank();
    };
    const std::vector<ValueId> results = ResultsOf(op);
    if (std::ranges::equal(annotations, results, fits)) Annotate(results, annotations);
  }

  // What else uses a function's result is only guided by that result's sharding, as in XLA.
  absl::Status ImportConstraint(const OpView& op) {
    const std::string_view quoted = Entry(op.attributes(), kRoundTripSharding);
    if (!KeepsType(op) || quoted.empty()) return Malformed(op, kRoundTripSharding);
    AnnotationId annotation = ReadShardingsFor({op.result()}, quoted)[0];
    RETURN_IF_ERROR(cursor_.status());
    if (TargetOf(op) == kResultSharding) {
      if (uses_[op.result()] == 0) return absl::OkStatus();
      Annotation open = tables_[annotation];
      for (DimAnnotation& dim : open.dims) dim.open = true;
      annotation = tables_.Intern(open);
    }
    const ValueId result =
        BuilderAt(op).Add(OpKind::kShardingConstraint, {op.operand(0)}, op.result_type());
    program_.value(result).annotation = annotation;
    Replace(op.result(), result);
    return absl::OkStatus();
  }

  // A group or a barrier, whose one attribute is the frontend attribute `name`.
  absl::Status ImportHint(const OpView& op, OpKind kind, std::string_view name) {
    const std::string_view quoted = Entry(op.attributes(), name);
    if (quoted.empty() || op.operand_count() != 1 || (op.result_count() > 0 && !KeepsType(op))) {
      return Malformed(op, name);
    }
    Attributes attributes;
    cursor_.WithinString(quoted, tables_,
                         [&] { ReadAttributeValue(Info(kind).attributes[0], text_, attributes); });
    ValueId value = op.operand(0);
    if (kind == OpKind::kShardingGroup) {
      BuilderAt(op).AddOp(
          {.kind = kind, .operands = {value}, .attributes = tables_.Intern(attributes)});
    } else {
      value = BuilderAt(op).Add(kind, {value}, program_.type(value), attributes);
    }
    if (op.result_count() > 0) Replace(op.result(), value);
    return absl::OkStatus();
  }

  // Manual regions.

  bool IsManualBody(const OpView& call) const {
    return absl::StrContains(module_.callees[call.attributes().Int(kCallee)].name, kManualBody);
  }

  // The kGlobalToLocal that gives the call its operands. XLA puts a constant for an empty one.
  OpId EntranceOf(const OpView& call) const {
    for (const ValueId operand : call.operands()) {
      const OpId op = program_.value(operand).op;
      if (op.valid() && TargetOf(program_.op(op)) == kGlobalToLocal) return op;
    }
    return {};
  }

  bool Hands(const OpView& from, const OpView& to) const {
    return std::ranges::equal(from.results(), to.operands(), [&](ValueId given, ValueId taken) {
      const Type& type = program_.type(given);
      return given == taken || (type.ElementCount() == 0 && type == program_.type(taken));
    });
  }

  // A region without operands has no entrance, and one without results no exit. The call then
  // stands in for it, and so it does in older programs, where it has all the attributes.
  absl::Status ImportManualRegion(const OpView& call) {
    Withdraw(call);
    const auto found = exits_.find(call.id());
    const OpId entrance_id = EntranceOf(call);
    const OpView entrance = entrance_id.valid() ? program_.op(entrance_id) : call;
    const OpView exit = found != exits_.end() ? program_.op(found->second) : call;
    const bool enters = entrance_id.valid() ? Hands(entrance, call) : call.operand_count() == 0;
    const bool leaves = found != exits_.end() ? Hands(call, exit) : call.result_count() == 0;
    if (!leaves && found == exits_.end() && enters) return absl::OkStatus();  // It is unused.
    if (!enters || !leaves || entrance.operand_count() != call.operand_count() ||
        exit.result_count() != call.result_count()) {
      return BrokenManualRegion(absl::StrCat("the body of a manual region does not stand between `",
                                             kGlobalToLocal, "` and `", kLocalToGlobal, "`"));
    }
    const auto entry = [&](std::string_view name) {
      for (const OpView& op : {entrance, exit}) {
        if (const auto quoted = Entry(op.attributes(), name); !quoted.empty()) return quoted;
      }
      return Entry(call.attributes(), name);
    };
    const std::vector<ValueId> operands(entrance.operands().begin(), entrance.operands().end());
    const std::vector<ValueId> results = ResultsOf(exit);
    const auto in = ReadShardingsFor(operands, entry("xla.sdy.in_shardings"));
    const auto out = ReadShardingsFor(results, entry("xla.sdy.out_shardings"));
    Attributes attributes = Attributes().SetInt(attr::kMesh, 0);
    cursor_.WithinString(entry("xla.sdy.manual_axes"), tables_,
                         [&] { attributes = shardings_.ReadManualAxes(in, out); });
    RETURN_IF_ERROR(cursor_.status());

    const RegionId body = RegionThatCalls(call);
    Annotate(program_.region(body).arguments, in);
    const IdRange<ValueId> added = BuilderAt(call).AddOp({OpKind::kManualComputation,
                                                          operands,
                                                          TypesOf(results),
                                                          tables_.Intern(attributes),
                                                          {body},
                                                          {}});
    for (int i = 0; i < added.size(); ++i) {
      program_.value(added[i]).annotation = out[i];
      Replace(results[i], added[i]);
    }
    return absl::OkStatus();
  }

  RegionId RegionThatCalls(const OpView& call) {
    const RegionId region = program_.AddRegion();
    for (const TypeId type : TypesOf(call.operands())) program_.AddArgument(region, type);
    const Attributes callee = Attributes().SetInt(kCallee, call.attributes().Int(kCallee));
    const IdRange<ValueId> results = Builder(program_, region, call.location())
                                         .AddOp({.kind = OpKind::kCall,
                                                 .operands = program_.region(region).arguments,
                                                 .result_types = TypesOf(ResultsOf(call)),
                                                 .attributes = tables_.Intern(callee)});
    program_.region(region).results.assign(results.begin(), results.end());
    return region;
  }

  // Values.

  void Replace(ValueId old, ValueId value) {
    if (program_.value(value).name.empty()) program_.value(value).name = program_.value(old).name;
    replacements_[old] = value;
  }

  // Its results must be replaced, or unused.
  void Withdraw(const OpView& op) { withdrawn_.insert(op.id()); }

  absl::StatusOr<ValueId> Replacement(ValueId value) {
    for (auto found = replacements_.find(value); found != replacements_.end();
         found = replacements_.find(value)) {
      RETURN_IF_ERROR(text_.context.Poll());
      value = found->second;
    }
    const OpId op = program_.value(value).op;
    if (!withdrawn_.contains(op)) return value;
    return At(
        program_.op(op).place(),
        BrokenManualRegion("a value at the edge of a manual region is used outside its body"));
  }

  absl::Status ReplaceUses() {
    for (const RegionId id : program_.region_ids()) {
      Region& region = program_.region(id);
      for (const OpId op : region.ops) {
        for (int i = 0; i < program_.op(op).operand_count(); ++i) {
          ASSIGN_OR_RETURN(const ValueId operand, Replacement(program_.op(op).operand(i)));
          program_.SetOperand(op, i, operand);
        }
      }
      for (ValueId& result : region.results) {
        ASSIGN_OR_RETURN(result, Replacement(result));
      }
    }
    return absl::OkStatus();
  }

  void Annotate(ValueSpan values, absl::Span<const AnnotationId> annotations) {
    for (size_t i = 0; i < values.size(); ++i)
      program_.value(values[i]).annotation = annotations[i];
  }

  std::vector<TypeId> TypesOf(ValueSpan values) const {
    std::vector<TypeId> types;
    for (const ValueId value : values) types.push_back(program_.value(value).type);
    return types;
  }

  Builder BuilderAt(const OpView& op) const { return {program_, op.parent(), op.location()}; }

  static std::vector<ValueId> ResultsOf(const OpView& op) {
    return {op.results().begin(), op.results().end()};
  }

  static bool KeepsType(const OpView& op) {
    return op.operand_count() == 1 && op.result_count() == 1 &&
           op.operand_type(0) == op.result_type();
  }

  static absl::Status Malformed(const OpView& op, std::string_view attribute) {
    return InvalidInput(
        "INVALID_OP",
        absl::StrCat(Quoted(TargetOf(op)), " must pass on one operand, and have the ",
                     "frontend attribute `", attribute, "`"),
        "print the program again");
  }

  MlirText& text_;
  Cursor& cursor_;
  Program& program_;
  Tables& tables_;
  ShardingReader& shardings_;
  const ReadModule& module_;
  IdVector<ValueId, int32_t> uses_;
  absl::flat_hash_map<OpId, OpId> exits_;  // The kLocalToGlobal that takes an op's results.
  absl::flat_hash_map<ValueId, ValueId> replacements_;
  absl::flat_hash_set<OpId> withdrawn_;
};

}  // namespace

absl::Status ImportRoundTrip(MlirText& text, ShardingReader& shardings, const ReadModule& module) {
  if (!IsRoundTrip(text.program, module)) return absl::OkStatus();
  return Importer(text, shardings, module).Run();
}

}  // namespace shardc
