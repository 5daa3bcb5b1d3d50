// Looks into XLA's frontend attributes, which are kept as they were written.
#pragma once

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "core/ir/inlined_calls.h"

namespace shardc {

// These take dictionaries as they are written, such as `{a = "1", flag}`, or empty text.

// The value as it is written. Empty if it is absent.
std::string_view RawEntry(std::string_view dictionary, std::string_view name);
// Empty if no entry is left.
std::string WithoutEntries(std::string_view dictionary,
                           absl::FunctionRef<bool(std::string_view name)> drops);
// The entries of both. Those of `inner` win.
std::string MergeDictionaries(std::string_view outer, std::string_view inner);

}  // namespace shardc
