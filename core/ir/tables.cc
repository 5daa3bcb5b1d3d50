#include "core/ir/tables.h"

#include <algorithm>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/interner.h"
#include "core/base/key_table.h"
#include "core/ir/attribute_keys.h"

namespace shardc {

struct Tables::Storage {
  Interner<TypeId, Type> types;
  Interner<AttributesId, Attributes> attributes;
  Interner<ShardingId, Sharding> shardings;
  Interner<AnnotationId, Annotation> annotations;
  Interner<CollectiveId, Collective> collectives;
  KeyTable tile_keys;
  std::vector<TypeId> tiles;
  std::deque<std::string> owned_text;
  std::vector<std::string_view> lasting_text;
};

namespace {

template <typename T>
Id<T> InternInto(Interner<Id<T>, T>& interner, IdVector<Id<T>, const T*>& index, const T& value) {
  const Id<T> id = interner.Intern(value);
  if (id.index() == index.size()) index.Add(&interner[id]);
  return id;
}

}  // namespace

Tables::Tables() : storage_(std::make_unique<Storage>()) { Intern(Attributes()); }
Tables::~Tables() = default;

std::shared_ptr<Tables> Tables::Fork() const {
  auto fork = std::make_shared<Tables>();
  Storage& storage = *fork->storage_;
  const auto copy = [](const auto& from, auto& interner, auto& index) {
    for (const auto id : from.ids()) InternInto(interner, index, *from[id]);
  };
  copy(types_, storage.types, fork->types_);
  copy(attributes_, storage.attributes, fork->attributes_);
  copy(shardings_, storage.shardings, fork->shardings_);
  copy(annotations_, storage.annotations, fork->annotations_);
  copy(collectives_, storage.collectives, fork->collectives_);
  storage.lasting_text = storage_->lasting_text;
  fork->sizes_ = sizes_;
  fork->replicated_ = replicated_;
  fork->meshes_ = meshes_;
  fork->grid_ = grid_;
  fork->origins_ = origins_;
  fork->call_stacks_ = call_stacks_;
  return fork;
}

TypeId Tables::Intern(const Type& type) {
  const TypeId id = InternInto(storage_->types, types_, type);
  if (id.index() == sizes_.size())
    sizes_.Add({type.Bytes(), type.ElementCount(), type.rank(), type.IsStatic()});
  return id;
}

TypeId Tables::Tile(TypeId type, ShardingId sharding) {
  const auto [number, is_new] = storage_->tile_keys.Insert({type.index(), sharding.index()});
  if (is_new) storage_->tiles.push_back(Intern((*this)[type].Tile((*this)[sharding])));
  return storage_->tiles[number];
}

AttributesId Tables::Intern(const Attributes& attributes) {
  if (const AttributesId id = storage_->attributes.Find(attributes); id.valid()) return id;
  Attributes kept;
  for (const Attribute& item : attributes) {
    kept.Set({Keep(item.name), item.kind, item.ints, Keep(item.text)});
  }
  return InternInto(storage_->attributes, attributes_, kept);
}

ShardingId Tables::Intern(const Sharding& sharding) {
  return InternInto(storage_->shardings, shardings_, sharding);
}

AnnotationId Tables::Intern(const Annotation& annotation) {
  return InternInto(storage_->annotations, annotations_, annotation);
}

CollectiveId Tables::Intern(const Collective& collective) {
  return InternInto(storage_->collectives, collectives_, collective);
}

ProcessGrid Tables::grid() const {
  const int64_t spanned = DeviceCount(meshes_);
  return {grid_.replicas, spanned > 1 ? spanned : grid_.partitions};
}

ShardingId Tables::AddReplicated(int rank) {
  while (std::ssize(replicated_) <= rank) {
    replicated_.push_back(Intern(Sharding::Replicated(static_cast<int>(replicated_.size()))));
  }
  return replicated_[rank];
}

AttributesId Tables::CollectiveAttributes(const Collective& collective) {
  return Intern(Attributes().SetInt(attr::kCollective, Intern(collective).index()));
}

std::string_view Tables::Keep(std::string_view text) {
  const auto holds_text = [&](std::string_view lasting) {
    const std::less_equal<> at_most;
    return at_most(lasting.begin(), text.begin()) && at_most(text.end(), lasting.end());
  };
  if (text.empty()) return {};
  if (std::ranges::any_of(storage_->lasting_text, holds_text)) return text;
  return storage_->owned_text.emplace_back(text);
}

std::string_view Tables::Adopt(std::string text) {
  const std::string_view adopted = storage_->owned_text.emplace_back(std::move(text));
  Borrow(adopted);
  return adopted;
}

void Tables::Borrow(std::string_view text) { storage_->lasting_text.push_back(text); }

}  // namespace shardc
