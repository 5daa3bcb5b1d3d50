// Everything that programs refer to by id.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/id.h"
#include "core/ir/annotation.h"
#include "core/ir/attributes.h"
#include "core/ir/collective.h"
#include "core/ir/mesh.h"
#include "core/ir/sharding.h"
#include "core/ir/type.h"

namespace shardc {

using TypeId = Id<Type>;
using AttributesId = Id<Attributes>;
using ShardingId = Id<Sharding>;
using AnnotationId = Id<Annotation>;
using CollectiveId = Id<Collective>;

// One frame of a call stack; or, if `inner` is valid, the frames of `inner` and then of `outer`.
struct CallStack {
  std::string_view file;
  int32_t line = 0;
  int32_t column = 0;
  std::string_view function;
  Id<CallStack> inner;
  Id<CallStack> outer;
};
using CallStackId = Id<CallStack>;

// Where an op comes from in the code that made the program, as its loc(...) says.
struct Origin {
  std::string_view file;  // Empty if unknown.
  int32_t line = 0;
  int32_t column = 0;
  std::string_view scope;  // Such as "jit(step)/attention/dot_general".
  // The classes whose methods are on the call stack, outermost first, such as "Decoder/Mlp/Dense".
  std::string_view classes;
  CallStackId stack;  // Invalid unless the request asks for call stacks.
  // The inlined call or the manual region that holds the op, if any. JAX writes scopes and stacks
  // relative to that: origins.h has the whole ones.
  Id<Origin> caller;
};
using OriginId = Id<Origin>;

// The devices that run a program. Each of its replicas has arguments of its own, and is split into
// partitions, which are what a mesh arranges. A device's id is replica * partitions + partition.
struct ProcessGrid {
  int64_t size() const { return replicas * partitions; }

  int64_t replicas = 1;
  int64_t partitions = 1;
};

// One request's meshes and interned values, shared by all its programs, so that an id means the
// same in each. Equal values have equal ids. References stay valid as more is added.
class Tables {
 public:
  Tables();
  ~Tables();
  Tables(const Tables&) = delete;
  Tables& operator=(const Tables&) = delete;
  // Tables with the same contents and ids. They borrow their text from these, which must outlive
  // them.
  std::shared_ptr<Tables> Fork() const;

  TypeId Intern(const Type& type);
  AttributesId Intern(const Attributes& attributes);
  ShardingId Intern(const Sharding& sharding);
  AnnotationId Intern(const Annotation& annotation);
  CollectiveId Intern(const Collective& collective);

  const Type& operator[](TypeId id) const { return *types_[id]; }
  const Attributes& operator[](AttributesId id) const { return *attributes_[id]; }
  const Sharding& operator[](ShardingId id) const { return *shardings_[id]; }
  const Annotation& operator[](AnnotationId id) const { return *annotations_[id]; }
  const Collective& operator[](CollectiveId id) const { return *collectives_[id]; }

  // Those interned so far, for arrays that keep something of each.
  IdRange<TypeId> type_ids() const { return types_.ids(); }
  IdRange<AttributesId> attributes_ids() const { return attributes_.ids(); }
  IdRange<ShardingId> sharding_ids() const { return shardings_.ids(); }

  // What the type's methods of these names give.
  int64_t Bytes(TypeId id) const { return sizes_[id].bytes; }
  int64_t ElementCount(TypeId id) const { return sizes_[id].elements; }
  bool IsStatic(TypeId id) const { return sizes_[id].is_static; }
  int rank(TypeId id) const { return sizes_[id].rank; }
  // The type of each device's tile.
  TypeId Tile(TypeId type, ShardingId sharding);

  static constexpr AttributesId kNoAttributes = AttributesId(0);
  ShardingId Replicated(int rank) {
    return rank < std::ssize(replicated_) ? replicated_[rank] : AddReplicated(rank);
  }
  // The attributes of an OpKind::kCollective op that performs `collective`.
  AttributesId CollectiveAttributes(const Collective& collective);

  // Text that lives as long as the tables. Keep() copies, unless the text lies in one that was
  // adopted or borrowed. The caller keeps borrowed text alive.
  std::string_view Keep(std::string_view text);
  std::string_view Adopt(std::string text);
  void Borrow(std::string_view text);

  std::vector<Mesh>& meshes() { return meshes_; }
  MeshSpan meshes() const { return meshes_; }
  // `partitions` counts only while the meshes span one device: the program is then written for
  // each partition by itself.
  void SetGrid(int64_t replicas, int64_t partitions) { grid_ = {replicas, partitions}; }
  ProcessGrid grid() const;
  // How many times the grid holds the devices of the meshes. Each copy runs the same plan.
  int64_t mesh_copies() const { return grid().size() / DeviceCount(meshes_); }
  IdVector<OriginId, Origin>& origins() { return origins_; }
  const IdVector<OriginId, Origin>& origins() const { return origins_; }
  IdVector<CallStackId, CallStack>& call_stacks() { return call_stacks_; }
  const IdVector<CallStackId, CallStack>& call_stacks() const { return call_stacks_; }

 private:
  struct Storage;  // Keeps hash tables out of this header, which every file includes.
  struct Size {
    int64_t bytes;
    int64_t elements;
    int32_t rank;
    bool is_static;
  };

  ShardingId AddReplicated(int rank);

  std::unique_ptr<Storage> storage_;
  IdVector<TypeId, const Type*> types_;
  IdVector<TypeId, Size> sizes_;
  IdVector<AttributesId, const Attributes*> attributes_;
  IdVector<ShardingId, const Sharding*> shardings_;
  IdVector<AnnotationId, const Annotation*> annotations_;
  IdVector<CollectiveId, const Collective*> collectives_;
  std::vector<ShardingId> replicated_;
  std::vector<Mesh> meshes_;
  ProcessGrid grid_;
  IdVector<OriginId, Origin> origins_;
  IdVector<CallStackId, CallStack> call_stacks_;
};

}  // namespace shardc
