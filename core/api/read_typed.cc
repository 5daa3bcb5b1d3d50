#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "core/api/diagnostics.h"
#include "core/api/sharding_messages.h"
#include "core/api/typed.h"
#include "core/api/typed_parts.h"
#include "core/base/arithmetic.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "core/formats/exchanges.h"
#include "core/formats/text/einsum.h"
#include "core/formats/text/entry.h"
#include "core/formats/text/limit_errors.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/builder.h"
#include "core/ops/table.h"
#include "core/ops/types/validate.h"

namespace shardc::api {
namespace {

// AxisRef holds a mesh's index in 16 bits, and names are compared in pairs.
constexpr int kMostMeshes = 4096;

// Indices by name.
using NameMap = absl::flat_hash_map<std::string_view, int32_t>;

Location FunctionLocation(int function) { return {.line = -1 - function, .column = -1}; }

absl::Status In(const Location& location, const absl::Status& status) {
  return status.ok() ? status : InField(PlaceOf(location).field, status);
}

absl::Status CountMismatch(std::string_view what, int64_t given, int64_t wanted) {
  return InvalidInput("ILL_TYPED", absl::StrCat("the op has ", wanted, " ", what, ", not ", given),
                      "list one for each");
}

// The functions of a program, which are copied wherever they are used.
class Functions {
 public:
  explicit Functions(const List<v1::Function>& list) : list_(list), sizes_(list.size()) {}

  // Refuses cycles, and a program whose copies would be past the limits, before any is made.
  absl::Status Check(std::string_view wanted_entry, const Limits& limits) {
    for (int i = 0; i < list_.size(); ++i) {
      if (by_name_.try_emplace(list_[i].name(), i).second) continue;
      return In(FunctionLocation(i),
                InvalidInput("REDEFINED_SYMBOL",
                             absl::StrCat("two functions are named `", list_[i].name(), "`"),
                             "rename one of them"));
    }
    entry_ = Find("main").value_or(0);
    if (!wanted_entry.empty()) {
      std::vector<EntryCandidate> candidates;
      for (const v1::Function& function : list_) candidates.push_back({function.name()});
      ASSIGN_OR_RETURN(entry_, InField("program.entry", ChooseEntry(candidates, wanted_entry)));
    }
    return Measure(entry(), 0, limits);
  }

  int entry() const { return static_cast<int>(entry_); }
  const v1::Function& operator[](int index) const { return list_[index]; }
  std::optional<int> Find(std::string_view name) const {
    const auto found = by_name_.find(name);
    if (found == by_name_.end()) return std::nullopt;
    return found->second;
  }

 private:
  struct Size {
    int64_t ops = -1;  // With all that it uses. Negative until it is first visited.
    int64_t depth = 0;
    bool done = false;
  };

  absl::Status Measure(int function, int64_t depth, const Limits& limits) {
    // Long lists of values cost memory too, so this many count as one op.
    constexpr int64_t kValuesPerOp = 8;
    Size& size = sizes_[function];
    if (depth + size.depth > limits.max_nesting) return NestedTooDeeply(limits);
    if (size.done) return absl::OkStatus();
    if (size.ops >= 0) {
      return In(FunctionLocation(function),
                Unsupported("RECURSIVE_CALL",
                            absl::StrCat("function `", list_[function].name(), "` uses itself"),
                            "write the recursion as a while loop"));
    }
    size.ops = (list_[function].arguments_size() + list_[function].results_size()) / kValuesPerOp;
    for (const v1::Op& op : list_[function].ops()) {
      size.ops += 1 + op.regions_size() + (op.operands_size() + op.results_size()) / kValuesPerOp;
      for (const std::string& name : op.regions()) {
        const std::optional<int> inner = Find(name);
        if (!inner.has_value()) continue;
        RETURN_IF_ERROR(Measure(*inner, depth + 1, limits));
        size.ops += sizes_[*inner].ops;
        size.depth = std::max(size.depth, 1 + sizes_[*inner].depth);
        if (size.ops > MostOps(limits)) break;
      }
      if (size.ops > MostOps(limits)) return TooManyOps(limits);
    }
    size.done = true;
    return absl::OkStatus();
  }

  // Ids have 32 bits, whatever the limit says.
  static int64_t MostOps(const Limits& limits) {
    return std::min(limits.max_ops, int64_t{1} << 27);
  }

  const List<v1::Function>& list_;
  NameMap by_name_;
  std::vector<Size> sizes_;
  size_t entry_ = 0;
};

// The values that names stand for. A later definition hides an earlier one until its scope ends.
class Scopes {
 public:
  void Define(std::string_view name, ValueId value) {
    if (name.empty()) return;
    int32_t& index = values_.try_emplace(name, -1).first->second;
    hidden_.emplace_back(name, std::exchange(index, value.index()));
  }

  absl::StatusOr<ValueId> Find(std::string_view name) const {
    const auto found = values_.find(name);
    if (found != values_.end() && found->second >= 0) return ValueId(found->second);
    return InvalidInput("UNDEFINED_VALUE", absl::StrCat("no value `", name, "` is defined here"),
                        "name an argument, or the result of an earlier op");
  }

  size_t Open() const { return hidden_.size(); }
  void Close(size_t scope) {
    for (; hidden_.size() > scope; hidden_.pop_back()) {
      values_[hidden_.back().first] = hidden_.back().second;
    }
  }

 private:
  NameMap values_;
  std::vector<std::pair<std::string_view, int32_t>> hidden_;
};

// An op whose operands and attributes have been read.
struct PendingOp {
  const v1::Op& message;
  RegionId parent;
  Location location;
  OpKind kind = OpKind::kUnknown;
  AttributesId attributes;
  std::vector<ValueId> operands;
};

class TypedReader {
 public:
  TypedReader(const v1::Program& message, Context& context)
      : message_(message),
        context_(context),
        functions_(message.functions()),
        program_(std::make_shared<Tables>()),
        tables_(program_.tables()) {}

  absl::StatusOr<Program> Read() {
    RETURN_IF_ERROR(functions_.Check(message_.entry(), context_.limits()));
    for (int i = 0; i < message_.meshes_size(); ++i) {
      RETURN_IF_ERROR(InField(Indexed("program.meshes", i), AddMesh(message_.meshes(i))));
    }
    const StatedGrid stated = {message_.replica_count(), message_.partition_count()};
    // Types may be inferred from it as ops are read.
    RETURN_IF_ERROR(InField("program", SetStatedGrid(stated)));
    const int entry = functions_.entry();
    Program::Interface& interface = program_.interface();
    interface.name =
        functions_[entry].name().empty() ? "main" : tables_.Keep(functions_[entry].name());
    interface.dialect =
        message_.dialect() == v1::DIALECT_SHARD ? Dialect::kShard : Dialect::kStableHlo;
    ASSIGN_OR_RETURN(interface.main, ReadRegion(entry, nullptr));
    RETURN_IF_ERROR(In(FunctionLocation(entry), ReadPorts(entry)));
    RETURN_IF_ERROR(ImportExchanges(program_, stated, context_));
    return std::move(program_);
  }

 private:
  absl::Status SetStatedGrid(StatedGrid stated) {
    if (stated.replicas < 0 || stated.partitions < 0) {
      return BadRequest("replica_count or partition_count is negative", "give 1 or more");
    }
    const ProcessGrid grid = {std::max<int64_t>(stated.replicas, 1),
                              std::max(stated.partitions, DeviceCount(tables_.meshes()))};
    RETURN_IF_ERROR(CheckGridSize(grid, context_.limits()));
    tables_.SetGrid(grid.replicas, grid.partitions);
    return absl::OkStatus();
  }

  absl::Status AddMesh(const v1::Mesh& message) {
    ASSIGN_OR_RETURN(Mesh mesh, ReadMesh(message, context_.limits()));
    std::vector<Mesh>& meshes = tables_.meshes();
    if (std::ssize(meshes) == kMostMeshes) {
      return OverLimit("TOO_MANY_MESHES", absl::StrCat("there are over ", kMostMeshes, " meshes"),
                       "list each mesh once");
    }
    if (std::ranges::count(meshes, mesh.name, &Mesh::name) > 0) {
      return InvalidInput("REDEFINED_SYMBOL",
                          absl::StrCat("two meshes are named `", mesh.name, "`"),
                          "rename one of them");
    }
    meshes.push_back(std::move(mesh));
    return absl::OkStatus();
  }

  absl::Status ReadPorts(int entry) {
    const auto read_port = [&](const auto& message) -> absl::StatusOr<Port> {
      ASSIGN_OR_RETURN(const Attributes attributes, ReadAttributes(message.attributes(), tables_));
      if (std::ranges::any_of(attributes, [](auto& a) { return a.kind != AttributeKind::kRaw; })) {
        return BadRequest("an attribute of an argument or a result is not `raw`",
                          "give it as MLIR");
      }
      return Port{.name = message.label(),
                  .attributes = tables_.Intern(attributes),
                  .location = FunctionLocation(entry)};
    };
    const v1::Function& function = functions_[entry];
    Program::Interface& interface = program_.interface();
    for (int i = 0; i < function.arguments_size(); ++i) {
      ASSIGN_OR_RETURN(interface.arguments.emplace_back(),
                       InField(Indexed("arguments", i), read_port(function.arguments(i))));
    }
    for (int i = 0; i < function.results_size(); ++i) {
      const std::string field = Indexed("results", i);
      ASSIGN_OR_RETURN(Port port, InField(field, read_port(function.results(i))));
      const int rank = program_.type(program_.main().results[i]).rank();
      ASSIGN_OR_RETURN(port.annotation, InField(field, AnnotationOf(function.results(i), rank)));
      interface.results.push_back(port);
    }
    return absl::OkStatus();
  }

  // Functions.

  // `owner` is null for the entry.
  absl::StatusOr<RegionId> ReadRegion(int function, const PendingOp* owner) {
    const RegionId region = program_.AddRegion();
    const size_t scope = scopes_.Open();
    for (int i = 0; i < functions_[function].arguments_size(); ++i) {
      const absl::Status status = AddArgument(functions_[function].arguments(i), i, owner, region);
      if (!status.ok())
        return In(FunctionLocation(function), InField(Indexed("arguments", i), status));
    }
    ASSIGN_OR_RETURN(std::vector<ValueId> results, ReadBody(function, region));
    program_.region(region).results = std::move(results);
    scopes_.Close(scope);
    return region;
  }

  absl::Status AddArgument(const v1::Value& message, int index, const PendingOp* owner,
                           RegionId region) {
    ASSIGN_OR_RETURN(TypeId type, TypeOf(message));
    if (!type.valid() && owner != nullptr) {
      ASSIGN_OR_RETURN(type, ArgumentType(*owner, index, message));
    }
    if (!type.valid()) return MissingType();
    if (owner != nullptr) RETURN_IF_ERROR(RefusePort(message));
    return Define(message, program_.AddArgument(region, type));
  }

  // Invalid if the op does not decide it.
  absl::StatusOr<TypeId> ArgumentType(const PendingOp& op, int index, const v1::Value& message) {
    const int count = static_cast<int>(op.operands.size());
    if (const std::optional<int> source = ScalarSource(op.kind, count, index)) {
      return tables_.Intern(program_.type(op.operands[*source]).WithDims({}));
    }
    if (index >= count) return TypeId();
    const TypeId operand = program_.value(op.operands[index]).type;
    if (op.kind == OpKind::kManualComputation)
      return AcrossManual(op, operand, message, CeilDivide);
    return op.kind == OpKind::kWhile ? operand : TypeId();
  }

  // The type on the other side of a manual region's boundary, where `value` has the sharding.
  absl::StatusOr<TypeId> AcrossManual(const PendingOp& op, TypeId known, const v1::Value& value,
                                      int64_t (*scale)(int64_t size, int64_t devices)) {
    Type type = tables_[known];
    ASSIGN_OR_RETURN(const AnnotationId annotation, AnnotationOf(value, type.rank()));
    if (!annotation.valid()) return known;
    const DimSpan manual = tables_[op.attributes].Ints(attr::kManualAxes);
    const std::vector<DimAnnotation>& dims = tables_[annotation].dims;
    for (size_t d = 0; d < dims.size(); ++d) {
      for (const AxisRef axis : dims[d].axes) {
        const bool scales = type.dims[d] != kDynamic && std::ranges::count(manual, axis.axis) > 0;
        if (scales) type.dims[d] = scale(type.dims[d], axis.size);
      }
    }
    return tables_.Intern(type);
  }

  // Appends the function's ops to `region`, and gives the values that it returns.
  absl::StatusOr<std::vector<ValueId>> ReadBody(int index, RegionId region) {
    const v1::Function& function = functions_[index];
    for (int i = 0; i < function.ops_size(); ++i) {
      const Location location{.line = -1 - index, .column = i, .origin = OriginOf(function.ops(i))};
      const PendingOp op{.message = function.ops(i), .parent = region, .location = location};
      RETURN_IF_ERROR(In(location, ReadOp(op)));
    }
    std::vector<ValueId> results;
    for (const v1::Result& result : function.results()) {
      absl::StatusOr<ValueId> value = scopes_.Find(result.value());
      if (index != functions_.entry()) {
        if (const absl::Status status = RefusePort(result); !status.ok()) value = status;
        if (result.has_sharding()) {
          value = BadRequest("only the entry's results can have a sharding",
                             "put it on the result of an op");
        }
      }
      if (!value.ok()) {
        return In(FunctionLocation(index),
                  InField(Indexed("results", std::ssize(results)), value.status()));
      }
      results.push_back(*value);
    }
    return results;
  }

  // Ops.

  absl::Status ReadOp(PendingOp op) {
    const v1::Op& message = op.message;
    constexpr int64_t kBytesPerUnit = 64;
    RETURN_IF_ERROR(
        context_.Poll(1 + static_cast<int64_t>(message.ByteSizeLong()) / kBytesPerUnit));
    ASSIGN_OR_RETURN(op.kind, ReadKind(message));
    ASSIGN_OR_RETURN(op.attributes, ReadOpAttributes(message, op.kind, context_.limits(), tables_));
    RETURN_IF_ERROR(CheckOpAttributes(message, op.kind, PlaceOf(op.location), tables_, context_));
    for (const std::string& name : message.operands()) {
      const absl::StatusOr<ValueId> value = scopes_.Find(name);
      if (!value.ok()) return InField(Indexed("operands", std::ssize(op.operands)), value.status());
      op.operands.push_back(*value);
    }
    const int first_new = program_.value_ids().size();
    ASSIGN_OR_RETURN(const std::vector<ValueId> results, op.kind == OpKind::kCall ? AddCall(op)
                                                         : message.kind() == "einsum"
                                                             ? AddEinsum(op)
                                                             : AddOp(op));
    if (std::ssize(results) != message.results_size()) {
      return CountMismatch("results", message.results_size(), std::ssize(results));
    }
    for (int i = 0; i < message.results_size(); ++i) {
      const bool own = op.kind != OpKind::kCall && results[i].index() >= first_new;
      const absl::Status status = Bind(message.results(i), results[i], own, op);
      if (!status.ok()) return InField(Indexed("results", i), status);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<ValueId>> AddOp(const PendingOp& op) {
    RETURN_IF_ERROR(CheckBeforeRegions(op));
    std::vector<RegionId> regions;
    for (const std::string& name : op.message.regions()) {
      const std::optional<int> function = functions_.Find(name);
      ASSIGN_OR_RETURN(const RegionId region, function.has_value() ? ReadRegion(*function, &op)
                                                                   : CombinerRegion(name, op));
      regions.push_back(region);
    }
    NewOp added{.kind = op.kind,
                .operands = op.operands,
                .attributes = op.attributes,
                .regions = regions,
                .location = op.location};
    ASSIGN_OR_RETURN(std::vector<TypeId> types, WrittenResultTypes(op, regions));
    // Types that are all written are left for Validate() to check.
    if (std::ranges::count(types, TypeId()) > 0) {
      ASSIGN_OR_RETURN(types, InferResultTypes(program_, added));
    }
    added.result_types = types;
    const IdRange<ValueId> results = program_.op(program_.AddOp(op.parent, added)).results();
    return std::vector<ValueId>(results.begin(), results.end());
  }

  // What is missing here would otherwise come to light as a fault of a region or of the results.
  absl::Status CheckBeforeRegions(const PendingOp& op) {
    const OpInfo& info = Info(op.kind);
    if (info.scalars != RegionScalars::kNoScalars && !FirstScalarSource(op).has_value()) {
      // The op has too few operands, and its own check says which it takes.
      return InferResultTypes(program_, {.kind = op.kind,
                                         .operands = op.operands,
                                         .attributes = op.attributes,
                                         .location = op.location})
          .status();
    }
    for (int i = 0; i < op.message.results_size() && info.Has(Trait::kDeclaresResults); ++i) {
      if (!op.message.results(i).type().empty()) continue;
      return InField(Indexed("results", i),
                     InvalidInput("ILL_TYPED",
                                  absl::StrCat("nothing decides the type of a result of `",
                                               op.message.kind(), "`"),
                                  "give its `type`, such as 8x16xf32"));
    }
    return absl::OkStatus();
  }

  static std::optional<int> FirstScalarSource(const PendingOp& op) {
    return ScalarSource(op.kind, static_cast<int>(op.operands.size()), 0);
  }

  // Invalid where it is left to inference. A manual region's follow from its shardings.
  absl::StatusOr<std::vector<TypeId>> WrittenResultTypes(const PendingOp& op,
                                                         const std::vector<RegionId>& regions) {
    const bool manual = op.kind == OpKind::kManualComputation && !regions.empty();
    const ValueSpan inner = manual ? ValueSpan(program_.region(regions[0]).results) : ValueSpan();
    std::vector<TypeId> types;
    for (const v1::Value& result : op.message.results()) {
      const size_t i = types.size();
      absl::StatusOr<TypeId> type = TypeOf(result);
      if (result.type().empty() && i < inner.size()) {
        type = AcrossManual(op, program_.value(inner[i]).type, result, SaturatingMultiply);
      }
      if (!type.ok()) return InField(Indexed("results", std::ssize(types)), type.status());
      types.push_back(*type);
    }
    return types;
  }

  absl::StatusOr<RegionId> CombinerRegion(std::string_view name, const PendingOp& op) {
    ASSIGN_OR_RETURN(const OpKind kind, ReadCombinerOp(name, op.kind));
    return Builder(program_, op.parent, op.location)
        .BinaryRegion(kind, program_.type(op.operands[*FirstScalarSource(op)]).WithDims({}));
  }

  absl::StatusOr<std::vector<ValueId>> AddCall(const PendingOp& op) {
    if (op.message.regions_size() != 1)
      return CountMismatch("region", op.message.regions_size(), 1);
    const std::optional<int> callee = functions_.Find(op.message.regions(0));
    if (!callee.has_value()) return UndefinedFunction(op.message.regions(0), op.kind);
    const List<v1::Value>& arguments = functions_[*callee].arguments();
    if (arguments.size() != std::ssize(op.operands)) {
      return CountMismatch("operands", std::ssize(op.operands), arguments.size());
    }
    const size_t scope = scopes_.Open();
    for (int i = 0; i < arguments.size(); ++i) {
      const absl::Status status = Bind(arguments[i], op.operands[i], /*own=*/false, op);
      if (!status.ok())
        return In(FunctionLocation(*callee), InField(Indexed("arguments", i), status));
    }
    absl::StatusOr<std::vector<ValueId>> results = ReadBody(*callee, op.parent);
    scopes_.Close(scope);
    return results;
  }

  absl::StatusOr<std::vector<ValueId>> AddEinsum(const PendingOp& op) {
    if (op.message.results_size() != 1)
      return CountMismatch("result", op.message.results_size(), 1);
    ASSIGN_OR_RETURN(const TypeId type, InField("results[0]", TypeOf(op.message.results(0))));
    const auto element = type.valid() ? std::optional(tables_[type].element) : std::nullopt;
    Builder builder(program_, op.parent, op.location);
    ASSIGN_OR_RETURN(const ValueId result,
                     shardc::AddEinsum(builder, op.message.equation(), op.operands, element,
                                       tables_[op.attributes]));
    return std::vector{result};
  }

  // Values.

  // Makes `message` stand for `value`. If that is not the op's own, it may have other names and
  // users, so a sharding becomes a constraint.
  absl::Status Bind(const v1::Value& message, ValueId value, bool own, const PendingOp& op) {
    RETURN_IF_ERROR(RefusePort(message));
    ASSIGN_OR_RETURN(const TypeId written, TypeOf(message));
    if (written.valid() && written != program_.value(value).type) {
      return InvalidInput(
          "ILL_TYPED",
          absl::StrCat("the value is ", FormatType(program_.type(value)), ", not ", message.type()),
          "correct the type, or leave it out");
    }
    if (own) return Define(message, value);
    if (message.has_sharding()) {
      return Define(message, Builder(program_, op.parent, op.location)
                                 .Add(OpKind::kShardingConstraint, {value}, program_.type(value)));
    }
    scopes_.Define(message.name(), value);
    return absl::OkStatus();
  }

  absl::Status Define(const v1::Value& message, ValueId id) {
    Value& value = program_.value(id);
    value.name = message.name();
    ASSIGN_OR_RETURN(value.annotation, AnnotationOf(message, program_.type(id).rank()));
    scopes_.Define(message.name(), id);
    return absl::OkStatus();
  }

  // Invalid if it is not written.
  absl::StatusOr<TypeId> TypeOf(const v1::Value& message) {
    if (message.type().empty()) return TypeId();
    const auto known = types_.find(message.type());
    if (known != types_.end()) return TypeId(known->second);
    ASSIGN_OR_RETURN(const TypeId type,
                     InField("type", ReadType(message.type(), context_.limits(), tables_)));
    types_[message.type()] = type.index();
    return type;
  }

  template <typename Message>
  absl::StatusOr<AnnotationId> AnnotationOf(const Message& message, int rank) {
    if (!message.has_sharding()) return AnnotationId();
    ASSIGN_OR_RETURN(
        const Annotation annotation,
        InField("sharding", ReadAnnotation(message.sharding(), tables_.meshes(), rank)));
    return tables_.Intern(annotation);
  }

  OriginId OriginOf(const v1::Op& op) {
    if (!op.has_origin()) return {};
    const v1::Origin& origin = op.origin();
    CallStackId stack;
    for (int i = origin.stack_size(); i-- > 0;) {
      const v1::Frame& call = origin.stack(i);
      const CallStackId frame = tables_.call_stacks().Add(
          {.file = call.file(), .line = call.line(), .function = call.function()});
      stack = stack.valid() ? tables_.call_stacks().Add({.inner = frame, .outer = stack}) : frame;
    }
    return tables_.origins().Add({.file = origin.file(),
                                  .line = origin.line(),
                                  .column = origin.column(),
                                  .scope = origin.scope(),
                                  .classes = origin.short_scope(),
                                  .stack = stack});
  }

  template <typename Message>
  static absl::Status RefusePort(const Message& message) {
    if (message.label().empty() && message.attributes().empty()) return absl::OkStatus();
    return BadRequest("only the entry's arguments and results have labels and attributes",
                      "remove them");
  }

  static absl::Status MissingType() {
    return InvalidInput("INVALID_TYPE", "the argument has no type", "give one such as 8x16xf32");
  }

  const v1::Program& message_;
  Context& context_;
  Functions functions_;
  Scopes scopes_;
  NameMap types_;
  Program program_;
  Tables& tables_;
};

}  // namespace

absl::StatusOr<Program> ReadTyped(const v1::Program& message, Context& context) {
  return TypedReader(message, context).Read();
}

}  // namespace shardc::api
