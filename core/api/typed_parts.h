// The parts of a typed op that can be read by themselves. An error has its path within the message.
#pragma once

#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/api/diagnostics.h"
#include "core/base/context.h"
#include "core/ir/program.h"
#include "shardc/v1/program.pb.h"

namespace shardc::api {

// By its name, with or without its dialect.
std::optional<OpKind> KindNamed(std::string_view name);

// Also refuses a field that is only for ops of other kinds.
absl::StatusOr<OpKind> ReadKind(const v1::Op& op);

absl::StatusOr<TypeId> ReadType(std::string_view text, const Limits& limits, Tables& tables);

// The result points into `messages` and `tables`.
absl::StatusOr<Attributes> ReadAttributes(const List<v1::Attribute>& messages, Tables& tables);

// That none is misspelt. Takes an op whose attributes could be read.
absl::Status CheckOpAttributes(const v1::Op& op, OpKind kind, const Place& place, Tables& tables,
                               Context& context);
// Its own attributes, and those that its other fields stand for.
absl::StatusOr<AttributesId> ReadOpAttributes(const v1::Op& op, OpKind kind, const Limits& limits,
                                              Tables& tables);

// That no function has the name which an op of `owner` gives for a region.
absl::Status UndefinedFunction(std::string_view name, OpKind owner);
// The op that a region of this name applies, in an op of `owner`, where no function has the name.
absl::StatusOr<OpKind> ReadCombinerOp(std::string_view name, OpKind owner);

}  // namespace shardc::api
