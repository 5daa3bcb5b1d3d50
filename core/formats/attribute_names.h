// Checks the attributes that a typed program gives to an op. Stages look attributes up by name, so
// a misspelt one would read as absent, and the op would mean something else.
#pragma once

#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "core/base/context.h"
#include "core/base/diagnostic.h"
#include "core/ir/attributes.h"
#include "core/ir/op_kind.h"
#include "core/ops/attribute_syntax.h"

namespace shardc {

// An attribute as a typed program writes it. Those of one `syntax` are one attribute in MLIR.
struct TypedAttribute {
  std::string_view name;
  const AttributeSyntax* syntax = nullptr;  // Null if the op's row does not list it.
  bool list = false;                        // Whether it holds any number of integers.
};
std::vector<TypedAttribute> TypedAttributesOf(OpKind kind);

// A name that the op does not have is an error if it is near one that is missing, or if a required
// one is missing. So is a value of the wrong kind. Any other extra gets a warning at `place`,
// unless the export passes it on. `given` includes empty lists.
absl::Status CheckAttributeNames(OpKind kind, absl::Span<const Attribute> given, const Place& place,
                                 Context& context);

}  // namespace shardc
