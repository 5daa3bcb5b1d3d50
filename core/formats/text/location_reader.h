// Reads `loc(...)`, which says where in the user's code an op comes from.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/base/context.h"
#include "core/formats/text/cursor.h"
#include "core/formats/text/name_table.h"
#include "core/ir/tables.h"

namespace shardc {

// Aliases such as `#loc3` may be defined after their use, so origins get their ids at once and
// their contents in Finish(). See StackSummarizer for what is made of a call stack.
class LocationReader {
 public:
  LocationReader(Cursor& cursor, Tables& tables, const Limits& limits)
      : cursor_(cursor),
        tables_(tables),
        limits_(limits),
        origins_of_aliases_(cursor.text_size()),
        alias_ids_(cursor.text_size()) {}

  // Reads `loc(...)` if it is there. Invalid if not.
  OriginId ReadOptional() { return cursor_.ConsumeWord("loc") ? ReadSpelling() : OriginId(); }
  // Reads any `#name = ...` and `!name = ...`. Those that are not locations go to the cursor.
  void ReadAliases();
  // Call once, after the whole text has been read.
  void Finish();

 private:
  OriginId ReadSpelling();
  OriginId OriginOf(std::string_view spelling, int32_t& known);
  Origin ReadLocation(int depth);
  Origin ReadNamed(int depth);
  Origin ReadFused(int depth);

  Cursor& cursor_;
  Tables& tables_;
  const Limits& limits_;
  // Ids of origins: by the name in `loc(#name)`, or else by the whole spelling.
  NameTable origins_of_aliases_;
  absl::flat_hash_map<std::string_view, int32_t> origin_ids_;
  std::vector<std::pair<OriginId, std::string_view>> unresolved_;
  NameTable alias_ids_;  // Into `aliases_`.
  std::vector<Origin> aliases_;
};

}  // namespace shardc
