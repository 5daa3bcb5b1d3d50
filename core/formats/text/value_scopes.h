// The names of values, such as `%3` and `%8#2`, and where each can be seen.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "core/formats/text/cursor.h"
#include "core/formats/text/name_table.h"
#include "core/ir/program.h"

namespace shardc {

using ValueList = absl::InlinedVector<ValueId, 4>;

struct ValueName {
  std::string_view text;
  NameTable::Slot slot;
};

// A name stands for one or more items, and an item for one value or for those of a tuple.
class ValueScopes {
 public:
  explicit ValueScopes(Cursor& cursor) : cursor_(cursor), latest_(cursor.text_size()) {}

  void Reserve(int32_t name_count) { definitions_.reserve(name_count); }

  // Names that `read` defines end with it. If `isolated`, it sees none from outside.
  void InScope(bool isolated, absl::FunctionRef<void()> read);

  // `name` is a piece of the text. `item_sizes` add up to the number of values.
  void Define(std::string_view name, ValueSpan values, absl::Span<const int> item_sizes);
  void Define(std::string_view name, ValueId value) { Define(name, {value}, {1}); }
  // Each value is an item.
  void Define(const ValueName& name, IdRange<ValueId> values);

  // Reads `%name` or `%name#2`, and appends its values.
  void ReadUse(ValueList& values);
  // Reads any number of uses. It consumes the commas between them, and one after the last.
  void ReadUses(ValueList& values);

  // These two look ahead of the cursor: they remove what they read from the start of `text`, and
  // report no error. This one takes text that starts with `%`.
  ValueName TakeName(std::string_view& text) {
    const char* const start = text.data();
    const NameTable::Slot slot = latest_.Take(text);
    return {{start, text.data()}, slot};
  }
  // Invalid unless a use stands there, with no blanks in it, that means exactly one value.
  ValueId TakeUse(std::string_view& text);

 private:
  // Nearly every name stands for one value. Any other has items, and no `value`.
  struct Definition {
    const char* where;
    NameTable::Slot slot;
    int32_t hidden;  // The definition that had the name before, or -1.
    ValueId value;
    int32_t first_item = 0;
    int32_t item_count = 1;
  };

  // Null after an error.
  Definition* Add(const ValueName& name);
  void FailAsRedefined(const ValueName& name);
  ValueSpan Item(const Definition& definition, int64_t index) const;

  Cursor& cursor_;
  // Stacks, innermost last. Item i has the values from item_starts_[i] to item_starts_[i + 1].
  std::vector<Definition> definitions_;
  std::vector<int32_t> item_starts_ = {0};
  std::vector<ValueId> values_;
  int32_t first_visible_ = 0;
  NameTable latest_;  // Indices of definitions.
};

}  // namespace shardc
