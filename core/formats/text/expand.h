// Puts an op as it was written into the IR.
#pragma once

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "core/formats/text/function_table.h"
#include "core/formats/text/op_form.h"
#include "core/formats/text/type_reader.h"
#include "core/formats/text/value_scopes.h"
#include "core/ops/builder.h"

namespace shardc {

struct WrittenOp {
  const OpForm* form = nullptr;
  ValueList operands;  // Their types are those of `operand_types`.
  TypeList operand_types;
  TypeList result_types;
  absl::InlinedVector<RegionId, 2> regions;
  AttributesId attributes = Tables::kNoAttributes;
  int carry_count = -1;  // Of a chlo.scan in pretty form: its last operands and results.
};

// Adds the op, or the ops that express it, and gives the values that its results stand for. They
// may be values that existed already, and the caller checks their types.
absl::StatusOr<ValueList> Expand(const WrittenOp& op, Builder& builder, FunctionTable& functions);

}  // namespace shardc
