#include "core/formats/shard/reader.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/arithmetic.h"
#include "core/base/diagnostic.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "core/formats/shard/body_reader.h"
#include "core/formats/text/entry.h"
#include "core/formats/text/inline.h"
#include "core/formats/text/limit_errors.h"
#include "core/ir/attribute_keys.h"

namespace shardc {
namespace {

constexpr auto kOwnDialects = std::to_array<std::string_view>({"mesh", "shard", "tosa", "linalg"});
// These also stand among StableHLO ops.
constexpr auto kSharedDialects = std::to_array<std::string_view>({"tensor", "arith", "math"});
constexpr auto kOtherDialects =
    std::to_array<std::string_view>({"stablehlo", "sdy", "chlo", "mhlo", "vhlo"});

// Moves on to the next word that could name an op, and takes it. Empty at the end.
std::string_view NextOpName(Cursor& cursor) {
  while (!cursor.AtEnd()) {
    const char next = cursor.Peek();
    const std::string_view word = next == '"' ? cursor.String() : cursor.Word();
    if (next == '%' || next == '@') {
      cursor.Consume(next);
      cursor.Word();
    } else if (word == "loc" && cursor.Peek() == '(') {
      cursor.SkipGroup();
    } else if (word.find('.') != std::string_view::npos && (next != '"' || cursor.Peek() == '(')) {
      return word;
    } else if (word.empty() && next != '"') {
      cursor.Consume(next);
    }
  }
  return {};
}

bool DeclaresMesh(std::string_view name) { return name == "mesh.mesh" || name == "shard.grid"; }

// `@name(shape = 2x4)`
Mesh ReadMesh(Cursor& cursor) {
  Mesh mesh = {.name = std::string(cursor.Symbol())};
  for (const std::string_view token : {"(", "shape", "="}) cursor.Expect(token);
  do {
    if (cursor.Peek() == '?') {
      cursor.Fail(cursor.Here(),
                  Unsupported("UNSUPPORTED_MESH", "the size of a mesh axis is not given",
                              "write a number in place of `?`"));
    }
    mesh.axes.push_back({absl::StrCat(mesh.axes.size()), cursor.Integer()});
  } while (cursor.Consume('x'));
  cursor.Expect(')');
  if (cursor.Peek() == '{') cursor.SkipGroup();
  return mesh;
}

absl::Status CheckMesh(const Mesh& mesh, MeshSpan earlier, const Limits& limits) {
  constexpr size_t kMostMeshes = 1024;
  RETURN_IF_ERROR(ValidateMesh(mesh, limits));
  if (earlier.size() >= kMostMeshes) {
    return OverLimit("TOO_MANY_MESHES",
                     absl::StrCat("the program has over ", kMostMeshes, " meshes"), "share them");
  }
  if (std::ranges::count(earlier, mesh.name, &Mesh::name) > 0) {
    return InvalidInput("REDEFINED_SYMBOL",
                        absl::StrCat("there are two meshes ", Quoted(mesh.name)),
                        "rename one of them");
  }
  if (earlier.empty() || earlier[0].DeviceCount() == mesh.DeviceCount()) return absl::OkStatus();
  return InvalidInput("INVALID_MESH",
                      absl::StrCat("this mesh has ", mesh.DeviceCount(), " devices, but mesh ",
                                   Quoted(earlier[0].name), " has ", earlier[0].DeviceCount()),
                      "give all meshes the same devices");
}

// Meshes may be declared after their use, so they are read first.
absl::Status ReadMeshes(std::string_view text, Context& context, std::vector<Mesh>& meshes) {
  Cursor cursor(text, context);
  for (std::string_view name = NextOpName(cursor); !name.empty(); name = NextOpName(cursor)) {
    if (!DeclaresMesh(name)) continue;
    if (cursor.Peek() == '(') {
      cursor.Fail(name.data(), Unsupported("UNSUPPORTED_OP", "the mesh is in MLIR's generic form",
                                           "print the module without --mlir-print-op-generic"));
    }
    Mesh mesh = ReadMesh(cursor);
    if (cursor.ok()) cursor.Fail(name.data(), CheckMesh(mesh, meshes, context.limits()));
    meshes.push_back(std::move(mesh));
  }
  return cursor.status();
}

// The type and annotation of the tensor that has each device's `tile` along its first dimension.
std::pair<TypeId, AnnotationId> Stacked(Tables& tables, const Type& tile) {
  Type type = tile;
  Annotation annotation = {.dims = std::vector<DimAnnotation>(tile.rank())};
  if (tile.rank() > 0) {
    annotation.dims[0].axes = AllAxes(tables.meshes(), 0);
    if (type.dims[0] != kDynamic)
      type.dims[0] = SaturatingMultiply(type.dims[0], DeviceCount(tables.meshes()));
  }
  return {tables.Intern(type), tables.Intern(annotation)};
}

// Gives a region that runs `body` on every device, as a manual region over all axes.
RegionId OnEveryDevice(Program& program, RegionId body, const Location& location) {
  Tables& tables = program.tables();
  const RegionId main = program.AddRegion();
  const Region inner = program.region(body);
  std::vector<ValueId> operands;
  for (const ValueId argument : inner.arguments) {
    const auto [type, annotation] = Stacked(tables, program.type(argument));
    operands.push_back(program.AddArgument(main, type));
    program.value(operands.back()).annotation = program.value(argument).annotation = annotation;
  }
  std::vector<TypeId> types;
  for (const ValueId result : inner.results)
    types.push_back(Stacked(tables, program.type(result)).first);
  const AttributesId attributes = tables.Intern(
      Attributes()
          .SetInt(attr::kMesh, 0)
          .SetInts(attr::kManualAxes, DimRange(0, std::ssize(tables.meshes()[0].axes))));
  const IdRange<ValueId> results = Builder(program, main, location)
                                       .AddOp({.kind = OpKind::kManualComputation,
                                               .operands = operands,
                                               .result_types = types,
                                               .attributes = attributes,
                                               .regions = {&body, 1}});
  for (int i = 0; i < results.size(); ++i) {
    program.value(results[i]).annotation = Stacked(tables, program.type(inner.results[i])).second;
    program.region(main).results.push_back(results[i]);
  }
  return main;
}

class ModuleReader {
 public:
  ModuleReader(std::string_view text, Program& program, Context& context)
      : text_(text, program, context), cursor_(text_.cursor), bodies_(text_, text, functions_) {}

  absl::Status Read(std::string_view entry) {
    ReadItems(0);
    if (!cursor_.AtEnd()) cursor_.Expected("a module or a function");
    text_.locations.Finish();
    RETURN_IF_ERROR(cursor_.status());
    ASSIGN_OR_RETURN(const size_t index, ChooseEntry(Candidates(), entry));
    text_.program.interface() = std::move(interfaces_[index]);
    if (bodies_.first_collective() != nullptr) MakeManual();
    return cursor_.status();
  }

  absl::Span<const Function> functions() const { return functions_.all(); }

 private:
  void ReadItems(int depth) {
    if (depth > text_.context.limits().max_nesting)
      cursor_.Fail(cursor_.Here(), NestedTooDeeply(text_.context.limits()));
    for (text_.locations.ReadAliases(); !cursor_.AtEnd() && cursor_.Peek() != '}';
         text_.locations.ReadAliases()) {
      if (cursor_.ConsumeWord("func.func")) {
        text_.values.InScope(/*isolated=*/true, [&] { ReadFunction(); });
      } else if (cursor_.ConsumeWord("module") || cursor_.ConsumeWord("builtin.module")) {
        if (cursor_.Peek() == '@') cursor_.Symbol();
        if (cursor_.ConsumeWord("attributes")) cursor_.SkipGroup();
        cursor_.Expect('{');
        ReadItems(depth + 1);
        cursor_.Expect('}');
      } else if (cursor_.ConsumeWord("mesh.mesh") || cursor_.ConsumeWord("shard.grid")) {
        ReadMesh(cursor_);
      } else {
        cursor_.Expected("`module`, `func.func` or `shard.grid`");
      }
      text_.locations.ReadOptional();
    }
  }

  std::vector<TypeId> ReadResultTypes() {
    std::vector<TypeId> types;
    if (!cursor_.Consume("->")) return types;
    if (cursor_.Peek() != '(') return {text_.types.Read()};
    cursor_.List('(', ')', [&] {
      types.push_back(text_.types.Read());
      if (cursor_.Peek() == '{') cursor_.SkipGroup();
    });
    return types;
  }

  void ReadFunction() {
    Program& program = text_.program;
    const char* start = cursor_.Here();
    const Location location = cursor_.LocationOf(start);
    const bool is_public = !cursor_.ConsumeWord("private") && !cursor_.ConsumeWord("nested");
    cursor_.ConsumeWord("public");
    Program::Interface interface = {
        .name = cursor_.Symbol(), .dialect = Dialect::kShard, .main = program.AddRegion()};
    interface.arguments = bodies_.ReadArguments(interface.main);
    const std::vector<TypeId> declared = ReadResultTypes();
    if (cursor_.ConsumeWord("attributes")) cursor_.SkipGroup();
    if (cursor_.Peek() != '{') return;
    bodies_.ReadBlock(interface.main);
    if (!cursor_.ok()) return;

    const Region& body = program.region(interface.main);
    std::vector<TypeId> returned;
    for (const ValueId result : body.results) returned.push_back(program.value(result).type);
    if (returned != declared || body.arguments.size() != interface.arguments.size()) {
      cursor_.Fail(start, InvalidInput("TYPE_MISMATCH",
                                       absl::StrCat("the function's body, which returns ",
                                                    FormatTypes(program.tables(), returned),
                                                    ", does not have its type"),
                                       "make the two agree"));
    }
    Function& function = functions_[functions_.IndexOf(interface.name)];
    if (function.body.valid()) {
      cursor_.Fail(start,
                   InvalidInput("REDEFINED_SYMBOL",
                                absl::StrCat("there are two functions ", Quoted(interface.name)),
                                "rename one of them"));
    }
    function.body = interface.main;
    // A value is returned in the layout that it has.
    for (const ValueId result : body.results) {
      interface.results.push_back(
          {.annotation = program.value(result).annotation, .location = location});
    }
    candidates_.push_back({interface.name, is_public});
    interfaces_.push_back(std::move(interface));
  }

  absl::Span<const EntryCandidate> Candidates() {
    for (EntryCandidate& candidate : candidates_) {
      if (bodies_.IsCalled(functions_.IndexOf(candidate.name))) candidate.is_public = false;
    }
    return candidates_;
  }

  void MakeManual() {
    if (bodies_.first_annotation() != nullptr) {
      cursor_.Fail(
          bodies_.first_collective(),
          Unsupported(
              "UNSUPPORTED_OP",
              "this op acts on one device's values, but the program also annotates whole tensors",
              "write either annotations or collectives"));
    }
    Program::Interface& interface = text_.program.interface();
    interface.main = OnEveryDevice(text_.program, interface.main,
                                   cursor_.LocationOf(bodies_.first_collective()));
  }

  MlirText text_;
  Cursor& cursor_;
  FunctionTable functions_;
  shard::BodyReader bodies_;
  // Of each function with a body.
  std::vector<Program::Interface> interfaces_;
  std::vector<EntryCandidate> candidates_;
};

}  // namespace

bool IsShardDialect(std::string_view text, Context& context) {
  bool has_shared_ops = false;
  Cursor cursor(text, context);
  for (std::string_view name = NextOpName(cursor); !name.empty(); name = NextOpName(cursor)) {
    const std::string_view dialect = name.substr(0, name.find('.'));
    if (std::ranges::count(kOwnDialects, dialect) > 0) return true;
    if (std::ranges::count(kOtherDialects, dialect) > 0) return false;
    has_shared_ops |= std::ranges::count(kSharedDialects, dialect) > 0;
  }
  return has_shared_ops;
}

absl::StatusOr<Program> ReadShardDialect(std::string_view text, std::string_view entry,
                                         std::shared_ptr<Tables> tables, Context& context) {
  RETURN_IF_ERROR(ReadMeshes(text, context, tables->meshes()));
  Program program(std::move(tables));
  ModuleReader reader(text, program, context);
  RETURN_IF_ERROR(reader.Read(entry));
  return Inline(std::move(program), reader.functions(), context);
}

}  // namespace shardc
