// Turns a file as it was saved into UTF-8 text.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/base/context.h"

namespace shardc {

// Undoes gzip and UTF-16, and drops a byte-order mark. The result is either a part of `bytes`, and
// then `storage` is left empty, or all of `storage`. Bytes in no such form are returned as they
// are.
absl::StatusOr<std::string_view> DecodeText(std::string_view bytes, const Limits& limits,
                                            std::string& storage);

// The same within a request, which it polls.
absl::StatusOr<std::string_view> DecodeText(std::string_view bytes, Context& context,
                                            std::string& storage);

// The JSON object that decoded text holds, if it starts as one does. Comments and the fence of a
// Markdown code block around it become blanks, so that lines keep their numbers.
std::optional<std::string> JsonIn(std::string_view text);

// If decoded text is something that people mistake for MLIR text, such as bytecode, HLO or a jaxpr,
// an error that names it and says how to produce what can be read.
absl::Status RefuseOtherFormats(std::string_view text);

// Whether decoded text starts as an HLO module does, compiled or not.
bool IsHloText(std::string_view text);
// If it does not, an error that says what it is, and how to produce a compiled module.
absl::Status RefuseAllButHlo(std::string_view text);

}  // namespace shardc
