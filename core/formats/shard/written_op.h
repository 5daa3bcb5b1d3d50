// An op as the text gives it, and the families that turn one into ops of the IR.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "core/formats/text/cursor.h"
#include "core/formats/text/value_scopes.h"
#include "core/ir/program.h"
#include "core/ops/builder.h"

namespace shardc::shard {

// What a value of the text holds if it is not a tensor: a `!shard.sharding` or a `!tosa.shape`.
struct Handle {
  std::optional<Annotation> sharding;  // With as many dimensions as were written.
  Dims shape;
};

// Its checks record an error in the cursor, at the op, and return false.
struct WrittenOp {
  bool ok() const { return cursor.ok(); }
  bool Fail(const absl::Status& status) const;
  // The cause follows the op's name: "takes 2 operands".
  bool Refuse(std::string_view cause, std::string_view fix) const;
  bool Decline(std::string_view cause, std::string_view fix) const;
  // It has so many tensor operands, and states a type.
  bool Takes(int least, int most) const;
  bool Takes(int count) const { return Takes(count, count); }
  bool HasDimension(const Type& type, int64_t dim) const;

  // A field is an attribute, a keyword with what follows it, or "@" with a symbol. Lists that
  // follow no keyword have an empty name.
  bool Has(std::string_view field) const { return Text(field).data() != nullptr; }
  std::string_view Text(std::string_view field, int occurrence = 0) const;
  // From `[1, 2]`, `array<i64: 1, 2>`, `(1)` or `1 : i32`. Empty if it is absent.
  Dims Ints(std::string_view field, int occurrence = 0) const;
  // One that must be there.
  int64_t Int(std::string_view field) const;

  Tables& tables() const { return b.program().tables(); }
  const Type& type(int64_t operand) const { return b.type(operands[operand]); }
  const Type& result() const { return tables()[types.back()]; }

  Cursor& cursor;
  Builder b;
  std::string_view name;  // A piece of the text.
  ValueList operands;
  int input_count = 0;  // Of a linalg op: the rest are `outs`.
  std::vector<Handle> handles;
  std::vector<std::pair<std::string_view, std::string_view>> fields;
  std::vector<TypeId> types;  // Of its results, or else those after its colon.
  RegionId body;
};

// Appends ops for `op`, and gives its results. After an error they mean nothing.
using Translator = ValueList (*)(WrittenOp& op);

struct NamedTranslator {
  std::string_view name;
  Translator translate;
};

// Each gives null for an op that is not of its family.
Translator FindIn(absl::Span<const NamedTranslator> family, std::string_view name);
Translator FindPointwiseOp(std::string_view name);
Translator FindTensorOp(std::string_view name);
Translator FindLinalgOp(std::string_view name);
// These names have no dialect, since it has two spellings.
Translator FindCollectiveOp(std::string_view name);

// The index of the mesh that the op names.
int MeshOf(const WrittenOp& op);
// Axes of that mesh by number, as written.
AxisList AxesNumbered(const WrittenOp& op, int mesh, DimSpan numbers);
// "sum", "<max>", "bitwise_or", ...
Combiner CombinerWritten(const WrittenOp& op, std::string_view text);

// Stretches a scalar, or the dimensions of size 1 of a tensor, to the shape of `like`.
ValueId Stretch(Builder& b, ValueId value, ValueId like);
// The text of a constant, if it is one.
std::optional<std::string_view> LiteralOf(const Program& program, ValueId value);
bool IsZero(const Program& program, ValueId value);

}  // namespace shardc::shard
