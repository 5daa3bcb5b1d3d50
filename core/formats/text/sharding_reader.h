// Reads Shardy's meshes and shardings.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/formats/text/mlir_text.h"

namespace shardc {

// `<["x"=2, "y"=4], device_ids=[...]>`, with or without `#sdy.mesh` before it.
Mesh ReadShardyMesh(MlirText& text);

absl::Status UnknownMesh(std::string_view name);
absl::Status UnknownAxis(const Mesh& mesh, std::string_view name);

absl::Status ShardingCountMismatch(size_t shardings, size_t values, std::string_view role);

// An op with no results, such as the callback of jax.debug.print, may name the device it runs on,
// and has no value to keep that on. Gives its attributes, with kOnlyDevice if it does.
AttributesId PinToDevice(Tables& tables, AttributesId attributes, size_t result_count,
                         absl::Span<const AnnotationId> shardings);

// Meshes with equal axes and devices become one. Those with axes come first in the tables, and the
// empty mesh, which Shardy uses for "any mesh", stands for the first.
class ShardingReader {
 public:
  explicit ShardingReader(MlirText& text);

  // `module` is all text from the module's first op on. A mesh may be defined after its use.
  void StartModule(std::string_view module) { unsearched_ = module; }
  // Reads an `sdy.mesh` op if one stands here.
  bool ReadMeshOp();
  // `{name = #sdy.mesh<...>, ...}`
  void ReadMeshDictionary();
  // Puts the meshes read so far into the tables. A sharding does so by itself.
  void CommitMeshes();

  // `<@mesh, [...]>`, with or without `#sdy.sharding` before it. Invalid after an error.
  AnnotationId Read();
  // `[<...>, <...>]`, or the same in `#sdy.sharding_per_value<...>`.
  std::vector<AnnotationId> ReadList();
  // `"x"` or `"x":(2)4`.
  AxisRef ReadAxis(int mesh);

  // `{"x", "y"}`, or the same in `#sdy<manual_axes...>`: axes of the mesh that the shardings of a
  // manual computation are on. Gives its attributes.
  Attributes ReadManualAxes(absl::Span<const AnnotationId> in, absl::Span<const AnnotationId> out);

  // Fails unless the annotation suits a value of this type.
  void CheckRank(AnnotationId annotation, TypeId type, const char* where);

 private:
  struct Declaration {
    Mesh mesh;
    const char* where = nullptr;
    int index = -1;  // In the tables, once committed.
  };

  void Declare(std::string_view name, Mesh mesh, const char* where);
  int Commit(Mesh mesh, const char* where);
  void SearchForMeshes();
  const Declaration* Find(std::string_view name);
  int ReadMeshReference();
  Annotation ReadAnnotation();
  DimAnnotation ReadDimension(int mesh);
  AxisList ReadAxes(int mesh);

  MlirText& text_;
  Cursor& cursor_;
  std::string_view unsearched_;
  std::vector<Declaration> declarations_;
  size_t committed_ = 0;
  absl::flat_hash_map<std::string_view, int32_t> declared_;  // By name.
  absl::flat_hash_map<std::string_view, int32_t> known_;     // Annotations, by spelling.
};

}  // namespace shardc
