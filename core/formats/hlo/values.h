// The small forms that the values of HLO's fields take.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/formats/text/cursor.h"
#include "core/ir/sharding.h"
#include "core/ir/tables.h"

namespace shardc::hlo {

// Reads a list such as `{0,2}` or `[4,2]`.
Dims ReadIntegers(Cursor& cursor, char open, char close);
// All the runs of digits in `text`, as in `{0,2}` or `["1"]`.
Dims NumbersIn(std::string_view text);

// How long the value is that `text` starts with. It ends before the first of `stops`, or the first
// closing bracket, that is outside its own brackets and strings.
size_t ValueLength(std::string_view text, std::string_view stops);

// The value of the first `name=value` or `"name":value` in `text`, at any depth, without its
// quotes. Empty if there is none.
std::string_view EntryOf(std::string_view text, std::string_view name);
// That, if it is a count.
std::optional<int64_t> CountOf(std::string_view text, std::string_view name);

// Without the quotes around it, if it has any, and with C's escapes decoded. It lives as long as
// the text and the tables.
std::string_view Decoded(std::string_view text, Tables& tables);

}  // namespace shardc::hlo
