// The attributes of typed ops, to the IR and back.
#pragma once

#include <cstdint>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/base/pace.h"
#include "core/ir/program.h"
#include "shardc/v1/program.pb.h"

namespace shardc::api {

// Numbers that the IR holds as text are spelt between two polls, so an op may have only so many.
absl::Status CheckNumberCount(int64_t count);

// The result points into `message` or `tables`. Floats become raw, as the IR has none.
Attribute ReadAttribute(const v1::Attribute& message, Tables& tables);

// The literal of a constant of `type` whose elements are the message's `ints` or `reals`.
absl::StatusOr<Attribute> ReadElements(const v1::Attribute& message, const Type& type,
                                       Tables& tables);

// As the IR holds it, so that it reads back the same.
void WriteAttribute(const Attribute& attribute, v1::Attribute& out);

// With no MLIR left to parse, where the message has another form for it: a constant's elements, and
// raw numbers, booleans, arrays and strings.
absl::Status WriteDecodedAttribute(const OpView& op, const Attribute& attribute, Pace& pace,
                                   v1::Attribute& out);

}  // namespace shardc::api
