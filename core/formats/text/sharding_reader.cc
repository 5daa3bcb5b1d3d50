#include "core/formats/text/sharding_reader.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/diagnostic.h"
#include "core/base/limits.h"
#include "core/formats/text/limit_errors.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/attribute_syntax.h"

namespace shardc {
namespace {

constexpr size_t kMostMeshes = 4096;

bool IsEmpty(const Mesh& mesh) { return mesh.axes.empty() && mesh.device_ids.empty(); }

// A size that is out of range stays so, for ValidateAnnotation() to refuse.
int32_t ReadSubAxisSize(Cursor& cursor) {
  return static_cast<int32_t>(
      std::clamp<int64_t>(cursor.Integer(), 0, std::numeric_limits<int32_t>::max()));
}

}  // namespace

absl::Status UnknownAxis(const Mesh& mesh, std::string_view name) {
  const std::string names = absl::StrJoin(mesh.axes, ", ", [](std::string* out, const MeshAxis& a) {
    absl::StrAppend(out, Quoted(a.name));
  });
  const std::string title = mesh.name.empty() ? "the mesh" : "mesh " + Quoted(mesh.name);
  return InvalidInput("UNKNOWN_AXIS", absl::StrCat(title, " has no axis ", Quoted(name)),
                      names.empty() ? "add it to the mesh" : absl::StrCat("use one of ", names));
}

absl::Status UnknownMesh(std::string_view name) {
  return InvalidInput("UNKNOWN_MESH", absl::StrCat("there is no mesh ", Quoted(name)),
                      "define it in the module, as in sdy.mesh @mesh = <[\"x\"=2]>");
}

Mesh ReadShardyMesh(MlirText& text) {
  Cursor& cursor = text.cursor;
  const char* where = cursor.Here();
  Mesh mesh;
  cursor.Consume("#sdy.mesh");
  cursor.Expect('<');
  if (cursor.Peek() == '[') {
    cursor.List('[', ']', [&] {
      const std::string name(Unescape(cursor.String(), text.program.tables()));
      cursor.Expect('=');
      mesh.axes.push_back({name, cursor.Integer()});
    });
    cursor.Consume(',');
  }
  if (cursor.ConsumeWord("device_ids")) {
    cursor.Expect('=');
    cursor.List('[', ']', [&] { mesh.device_ids.push_back(cursor.Integer()); });
  }
  cursor.Expect('>');
  cursor.Fail(where, ValidateMesh(mesh, text.context.limits()));
  if (!mesh.maximal() && std::ranges::is_sorted(mesh.device_ids)) mesh.device_ids.clear();
  return mesh;
}

ShardingReader::ShardingReader(MlirText& text) : text_(text), cursor_(text.cursor) {
  text.find_mesh = [this](std::string_view name) -> const Mesh* {
    const Declaration* found = Find(name);
    return found == nullptr ? nullptr : &found->mesh;
  };
}

absl::Status ShardingCountMismatch(size_t shardings, size_t values, std::string_view role) {
  return InvalidInput("INVALID_OP",
                      absl::StrCat("the op has ", shardings, " shardings for ", values, " ", role),
                      "give one sharding for each");
}

AttributesId PinToDevice(Tables& tables, AttributesId attributes, size_t result_count,
                         absl::Span<const AnnotationId> shardings) {
  if (shardings.size() != 1 || result_count > 0) return attributes;
  const Mesh& mesh = tables.meshes()[tables[shardings[0]].mesh];
  if (!mesh.maximal()) return attributes;
  return tables.Intern(Attributes(tables[attributes]).SetInt(kOnlyDevice, mesh.device_ids[0]));
}

void ShardingReader::ReadMeshDictionary() {
  cursor_.Dictionary([&](std::string_view name, std::string_view value) {
    cursor_.Within(value, [&] { Declare(name, ReadShardyMesh(text_), name.data()); });
  });
  CommitMeshes();
}

bool ShardingReader::ReadMeshOp() {
  const char* where = cursor_.Here();
  std::string_view name;
  Mesh mesh;
  if (cursor_.ConsumeWord("sdy.mesh")) {
    name = cursor_.Symbol();
    cursor_.Expect('=');
    mesh = ReadShardyMesh(text_);
    if (cursor_.Peek() == '{') cursor_.SkipGroup();
  } else if (cursor_.Consume("\"sdy.mesh\"")) {
    cursor_.SkipGroup();
    cursor_.AttributeDictionaries([&](std::string_view key, std::string_view value) {
      if (key == "sym_name") cursor_.Within(value, [&] { name = cursor_.String(); });
      if (key == "mesh") cursor_.Within(value, [&] { mesh = ReadShardyMesh(text_); });
    });
    cursor_.SkipEmptySignature();
  } else {
    return false;
  }
  text_.locations.ReadOptional();
  Declare(name, std::move(mesh), where);
  return true;
}

void ShardingReader::Declare(std::string_view name, Mesh mesh, const char* where) {
  if (!cursor_.ok()) return;
  const auto [entry, is_new] = declared_.try_emplace(name, declarations_.size());
  mesh.name = Unescape(name, text_.program.tables());
  // XLA writes a mesh in the module's attributes, and again as an op if replica groups name it.
  if (is_new) {
    declarations_.push_back({.mesh = std::move(mesh), .where = where});
  } else if (declarations_[entry->second].mesh != mesh) {
    cursor_.Fail(
        where, InvalidInput("REDEFINED_SYMBOL", absl::StrCat("there are two meshes ", Quoted(name)),
                            "rename one of them"));
  }
}

void ShardingReader::CommitMeshes() {
  const auto precedence = [](const Mesh& mesh) { return mesh.axes.empty() + IsEmpty(mesh); };
  for (const int turn : {0, 1, 2}) {
    for (Declaration& declaration : absl::MakeSpan(declarations_).subspan(committed_)) {
      if (precedence(declaration.mesh) != turn) continue;
      declaration.index = Commit(declaration.mesh, declaration.where);
    }
  }
  committed_ = declarations_.size();
}

int ShardingReader::Commit(Mesh mesh, const char* where) {
  if (!cursor_.ok()) return 0;
  std::vector<Mesh>& meshes = text_.program.tables().meshes();
  for (int i = 0; i < std::ssize(meshes); ++i) {
    const Mesh& other = meshes[i];
    if (other.axes == mesh.axes && other.device_ids == mesh.device_ids) return i;
    if (other.axes.empty()) continue;
    if (IsEmpty(mesh)) return i;
    if (mesh.axes.empty() || other.DeviceCount() == mesh.DeviceCount()) continue;
    cursor_.Fail(where, InvalidInput("INVALID_MESH",
                                     absl::StrCat("this mesh has ", mesh.DeviceCount(),
                                                  " devices, but mesh ", Quoted(other.name),
                                                  " has ", other.DeviceCount()),
                                     "make all meshes span the same devices"));
  }
  if (meshes.size() == kMostMeshes) {
    cursor_.Fail(where, OverLimit("TOO_MANY_MESHES",
                                  absl::StrCat("the program has over ", kMostMeshes, " meshes"),
                                  "use fewer"));
  }
  meshes.push_back(std::move(mesh));
  return static_cast<int>(meshes.size() - 1);
}

void ShardingReader::SearchForMeshes() {
  cursor_.Within(std::exchange(unsearched_, {}), [&] {
    while (!cursor_.AtEnd()) {
      if (!ReadMeshOp()) cursor_.SkipToken();
    }
  });
}

const ShardingReader::Declaration* ShardingReader::Find(std::string_view name) {
  if (!declared_.contains(name)) SearchForMeshes();
  const auto found = declared_.find(name);
  return found == declared_.end() ? nullptr : &declarations_[found->second];
}

// `@name`, or `mesh<...>`. The index is valid only if the cursor is ok.
int ShardingReader::ReadMeshReference() {
  const char* where = cursor_.Here();
  if (cursor_.ConsumeWord("mesh")) {
    Mesh mesh = ReadShardyMesh(text_);
    CommitMeshes();
    mesh.name = "mesh";
    while (std::ranges::count(text_.program.meshes(), mesh.name, &Mesh::name) > 0) {
      mesh.name = absl::StrCat(mesh.name, "_", text_.program.meshes().size());
    }
    return Commit(std::move(mesh), where);
  }
  const std::string_view name = cursor_.Symbol();
  const Declaration* found = Find(name);
  CommitMeshes();
  if (found != nullptr) return found->index;
  cursor_.Fail(where, UnknownMesh(name));
  return 0;
}

AnnotationId ShardingReader::Read() {
  cursor_.Consume("#sdy.sharding");
  if (cursor_.Peek() != '<') cursor_.Expected("a sharding, such as <@mesh, [{\"x\"}, {}]>");
  if (const auto found = known_.find(cursor_.PeekThrough('>'));
      found != known_.end() && cursor_.Consume(found->first)) {
    return AnnotationId(found->second);
  }
  const std::string_view spelling = cursor_.SkipGroup();
  if (!cursor_.ok()) return {};
  if (const auto found = known_.find(spelling); found != known_.end()) {
    return AnnotationId(found->second);
  }
  Annotation annotation;
  cursor_.Within(spelling, [&] { annotation = ReadAnnotation(); });
  if (!cursor_.ok()) return {};
  const auto rank = static_cast<int>(annotation.dims.size());
  cursor_.Fail(spelling.data(), ValidateAnnotation(text_.program.meshes(), annotation, rank));
  if (!cursor_.ok()) return {};
  const AnnotationId id = text_.program.tables().Intern(annotation);
  known_[spelling] = id.index();
  return id;
}

std::vector<AnnotationId> ShardingReader::ReadList() {
  std::vector<AnnotationId> annotations;
  const bool wrapped = cursor_.Consume("#sdy.sharding_per_value");
  if (wrapped) cursor_.Expect('<');
  if (cursor_.LooksAt("#sdy.sharding<")) {
    annotations.push_back(Read());
  } else {
    cursor_.List('[', ']', [&] { annotations.push_back(Read()); });
  }
  if (wrapped) cursor_.Expect('>');
  return annotations;
}

Annotation ShardingReader::ReadAnnotation() {
  cursor_.Expect('<');
  Annotation annotation{.mesh = ReadMeshReference()};
  cursor_.Expect(',');
  cursor_.List('[', ']', [&] {
    const Limits& limits = text_.context.limits();
    if (std::ssize(annotation.dims) >= limits.max_rank) {
      cursor_.Fail(cursor_.Here(), RankTooHigh(limits));
    }
    annotation.dims.push_back(ReadDimension(annotation.mesh));
  });
  while (cursor_.Consume(',')) {
    const bool replicated = cursor_.ConsumeWord("replicated");
    if (!replicated && !cursor_.ConsumeWord("unreduced")) {
      cursor_.Expected("`replicated` or `unreduced`");
    }
    cursor_.Expect('=');
    if (!replicated && cursor_.Peek() != '{') {
      const std::string_view word = cursor_.Word();
      const std::optional<Combiner> combiner = CombinerNamed(word);
      if (!combiner) cursor_.Fail(word.data(), SyntaxError("expected `{`, `sum`, `max` or `min`"));
      annotation.combiner = combiner.value_or(Combiner::kSum);
    }
    (replicated ? annotation.replicated : annotation.unreduced) = ReadAxes(annotation.mesh);
  }
  cursor_.Expect('>');
  return annotation;
}

// `{"x", "y", ?}p1`
DimAnnotation ShardingReader::ReadDimension(int mesh) {
  DimAnnotation dim;
  cursor_.List('{', '}', [&] {
    if (dim.open) cursor_.Expected("nothing after `?`");
    dim.open = cursor_.Consume('?');
    if (!dim.open) dim.axes.push_back(ReadAxis(mesh));
  });
  if (cursor_.Consume('p')) {
    if (cursor_.Peek() == '-') cursor_.Expected("a priority of 0 or more");
    dim.priority = cursor_.Integer();
  }
  return dim;
}

AxisList ShardingReader::ReadAxes(int mesh) {
  AxisList axes;
  cursor_.List('{', '}', [&] { axes.push_back(ReadAxis(mesh)); });
  return axes;
}

AxisRef ShardingReader::ReadAxis(int mesh) {
  const char* where = cursor_.Here();
  const std::string_view name = Unescape(cursor_.String(), text_.program.tables());
  if (!cursor_.ok()) return {};
  const MeshSpan meshes = text_.program.meshes();
  const std::optional<int> index = meshes[mesh].FindAxis(name);
  if (!index.has_value()) {
    cursor_.Fail(where, UnknownAxis(meshes[mesh], name));
    return {};
  }
  AxisRef axis = WholeAxis(meshes, mesh, *index);
  if (cursor_.Consume(':')) {
    cursor_.Expect('(');
    axis.pre_size = ReadSubAxisSize(cursor_);
    cursor_.Expect(')');
    axis.size = ReadSubAxisSize(cursor_);
  }
  return axis;
}

Attributes ShardingReader::ReadManualAxes(absl::Span<const AnnotationId> in,
                                          absl::Span<const AnnotationId> out) {
  const char* where = cursor_.Here();
  const auto fail = [&](std::string_view cause, std::string_view fix) {
    cursor_.Fail(where, InvalidInput("INVALID_MANUAL_AXES", cause, fix));
  };
  std::vector<int> meshes;
  for (const absl::Span<const AnnotationId> list : {in, out}) {
    for (const AnnotationId id : list) meshes.push_back(text_.program.tables()[id].mesh);
  }
  const int mesh = meshes.empty() ? 0 : meshes[0];
  if (std::ranges::count(meshes, mesh) != std::ssize(meshes)) {
    fail("the shardings of a manual computation are on different meshes", "use one mesh for all");
  }
  CommitMeshes();
  const bool wrapped = cursor_.Consume("#sdy<manual_axes");
  Dims axes;
  cursor_.List('{', '}', [&] {
    if (text_.program.meshes().empty()) fail("a manual computation has no mesh", "define one");
    const AxisRef axis = ReadAxis(mesh);
    if (!cursor_.ok()) return;
    if (axis != WholeAxis(text_.program.meshes(), mesh, axis.axis) ||
        std::ranges::count(axes, axis.axis) > 0) {
      fail("a manual axis is a sub-axis, or is listed twice", "list whole axes, each once");
    }
    axes.push_back(axis.axis);
  });
  if (wrapped) cursor_.Expect('>');
  std::ranges::sort(axes);
  return Attributes().SetInt(attr::kMesh, mesh).SetInts(attr::kManualAxes, axes);
}

void ShardingReader::CheckRank(AnnotationId annotation, TypeId type, const char* where) {
  if (!cursor_.ok() || !annotation.valid()) return;
  const Tables& tables = text_.program.tables();
  if (const int rank = tables[type].rank(); std::ssize(tables[annotation].dims) != rank) {
    cursor_.Fail(where, ValidateAnnotation(tables.meshes(), tables[annotation], rank));
  }
}

}  // namespace shardc
