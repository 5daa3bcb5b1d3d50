// The syntax of an HLO module, as XLA prints it. All text points into what was read.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/base/context.h"
#include "core/base/id.h"
#include "core/formats/text/cursor.h"
#include "core/ir/program.h"

namespace shardc::hlo {

using ShapeId = Id<struct Shape>;
using ComputationId = Id<struct Computation>;

// One array of a shape, such as bf16[8,100]{1,0:T(8,128)}.
struct Array {
  TypeId type;  // A bounded dimension has its bound.
  // With the padding of its tiles. 0 in a memory that is on the chip itself, such as a TPU's VMEM.
  int64_t stored_bytes = 0;
  bool on_host = false;
};

// An array or a tuple. The arrays of an element are a run of those of its tuple.
struct Shape {
  int32_t first_array = 0;  // In Module::arrays.
  int32_t array_count = 0;
  std::vector<ShapeId> elements;
};

// `name=value`, where the value is as written.
struct Field {
  std::string_view name;
  std::string_view value;
};

// Empty if there is none.
std::string_view Find(absl::Span<const Field> fields, std::string_view name);

// All or an element of an earlier instruction of the same computation: `%a`, or `%a#1`.
struct Operand {
  int32_t instruction = 0;
  ShapeId shape;
};

struct Callee {
  std::string_view role;  // The field that names it, such as "body".
  ComputationId computation;
};

struct Instruction {
  std::string_view operator[](std::string_view name) const { return Find(fields, name); }
  // The first with this role. Invalid if there is none.
  ComputationId CalleeAs(std::string_view role) const;

  std::string_view opcode;
  std::string_view literal;  // Of a constant.
  ShapeId shape;
  int32_t number = 0;  // Of a parameter.
  int32_t work = 1;    // To read it, in the units of Context::Poll().
  Location location;
  absl::InlinedVector<Operand, 2> operands;
  absl::InlinedVector<Field, 2> fields;
  std::vector<Callee> callees;  // Each stands earlier in the module, so calls have no cycles.
};

struct Computation {
  std::string_view name;
  std::vector<Instruction> instructions;  // In order of execution, if the module is scheduled.
  std::vector<int32_t> parameters;        // By number.
  int32_t root = -1;
};

// The four tables that `stack_frame_id` resolves through. Rows count from 1, and are as written.
struct FrameTables {
  std::vector<std::string_view> files;
  std::vector<std::string_view> functions;
  std::vector<std::string_view> locations;
  std::vector<std::string_view> frames;
};

struct Module {
  absl::Span<const Array> ArraysOf(ShapeId id) const {
    return absl::MakeConstSpan(arrays).subspan(shapes[id].first_array, shapes[id].array_count);
  }

  std::string_view name;
  Location location;
  std::vector<Field> fields;
  FrameTables frames;
  IdVector<ComputationId, Computation> computations;
  ComputationId entry;
  IdVector<ShapeId, Shape> shapes;
  std::vector<Array> arrays;
};

// Reads all of `text`, over which `cursor` must run. Names are resolved, but no types are checked.
absl::StatusOr<Module> ParseModule(std::string_view text, Cursor& cursor, Tables& tables,
                                   Context& context);

// An error for a module that XLA cannot have printed.
absl::Status Damaged(std::string_view cause);

}  // namespace shardc::hlo
