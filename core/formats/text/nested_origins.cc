#include "core/formats/text/nested_origins.h"

#include <array>
#include <optional>

namespace shardc {

OriginId NestedOrigins::Nested(OriginId own, const Surroundings& around) {
  const auto [entry, is_new] =
      known_.try_emplace(std::array{own, around.parent, around.caller}, tables_.origins().size());
  if (!is_new) return OriginId(entry->second);
  Origin origin = tables_.origins()[own];
  origin.caller = around.caller;
  CodeOwner owner = Owner(own);
  if (owner < Owner(around.parent)) {
    const Origin& parent = tables_.origins()[around.parent];
    origin.file = parent.file;
    origin.line = parent.line;
    origin.column = parent.column;
    owner = Owner(around.parent);
  }
  const OriginId id = tables_.origins().Add(origin);
  owners_.resize(tables_.origins().size());
  owners_[id] = owner;
  return id;
}

CodeOwner NestedOrigins::Owner(OriginId id) {
  owners_.resize(tables_.origins().size());
  std::optional<CodeOwner>& owner = owners_[id];
  if (!owner.has_value()) owner = files_.Of(tables_.origins()[id].file);
  return *owner;
}

}  // namespace shardc
