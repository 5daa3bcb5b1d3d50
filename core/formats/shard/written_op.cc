#include "core/formats/shard/written_op.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/base/diagnostic.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/literal.h"

namespace shardc::shard {

bool WrittenOp::Fail(const absl::Status& status) const {
  cursor.Fail(name.data(), status);
  return ok();
}

bool WrittenOp::Refuse(std::string_view cause, std::string_view fix) const {
  return Fail(InvalidInput("INVALID_OP", absl::StrCat(Quoted(name), " ", cause), fix));
}

bool WrittenOp::Decline(std::string_view cause, std::string_view fix) const {
  return Fail(Unsupported("UNSUPPORTED_OP", absl::StrCat(Quoted(name), " ", cause), fix));
}

bool WrittenOp::Takes(int least, int most) const {
  if (std::ssize(operands) < least || std::ssize(operands) > most) {
    return Refuse(absl::StrCat("has ", operands.size(), " operands"),
                  absl::StrCat("give it ", least));
  }
  return ok() && (!types.empty() || Refuse("has no type", "write one after a colon"));
}

bool WrittenOp::HasDimension(const Type& type, int64_t dim) const {
  return ok() && ((dim >= 0 && dim < type.rank()) ||
                  Refuse(absl::StrCat("names dimension ", dim, " of ", FormatType(type)),
                         "count dimensions from 0"));
}

std::string_view WrittenOp::Text(std::string_view field, int occurrence) const {
  for (const auto& [key, text] : fields) {
    if (key == field && occurrence-- == 0) return text;
  }
  return {};
}

Dims WrittenOp::Ints(std::string_view field, int occurrence) const {
  Dims numbers;
  const auto read_one = [&] {
    if (cursor.Peek() == '%')
      Decline("has a size or an index that is not a number", "write a constant there");
    numbers.push_back(cursor.Integer());
  };
  cursor.Within(Text(field, occurrence), [&] {
    if (cursor.ConsumeWord("array")) {
      cursor.Expect('<');
      cursor.Word();
      while (cursor.Consume(':') || cursor.Consume(',')) read_one();
    } else if (cursor.Peek() == '[') {
      cursor.List('[', ']', read_one);
    } else {
      cursor.Consume('(');
      read_one();
    }
    cursor.SkipToEnd();
  });
  return numbers;
}

int64_t WrittenOp::Int(std::string_view field) const {
  const Dims numbers = Ints(field);
  if (numbers.size() == 1) return numbers[0];
  Refuse(absl::StrCat("lacks `", field, "`"), "give it as one integer");
  return 0;
}

Translator FindIn(absl::Span<const NamedTranslator> family, std::string_view name) {
  const auto* found = std::ranges::find(family, name, &NamedTranslator::name);
  return found == family.end() ? nullptr : found->translate;
}

int MeshOf(const WrittenOp& op) {
  const MeshSpan meshes = op.tables().meshes();
  const auto* found = std::ranges::find(meshes, op.Text("@"), &Mesh::name);
  if (found != meshes.end()) return static_cast<int>(found - meshes.begin());
  op.Fail(InvalidInput("UNKNOWN_MESH", absl::StrCat("there is no mesh ", Quoted(op.Text("@"))),
                       "declare it, as in shard.grid @name(shape = 2x4)"));
  return 0;
}

AxisList AxesNumbered(const WrittenOp& op, int mesh, DimSpan numbers) {
  AxisList axes;
  for (const int64_t number : numbers) {
    if (!op.ok()) break;
    const MeshSpan meshes = op.tables().meshes();
    if (number < 0 || number >= std::ssize(meshes[mesh].axes)) {
      op.Fail(InvalidInput(
          "UNKNOWN_AXIS", absl::StrCat("mesh ", Quoted(meshes[mesh].name), " has no axis ", number),
          absl::StrCat("use 0 to ", meshes[mesh].axes.size() - 1)));
      break;
    }
    const AxisRef axis = WholeAxis(meshes, mesh, static_cast<int>(number));
    if (Conflict({axis}, axes)) {
      op.Fail(InvalidInput("AXIS_REUSED", absl::StrCat("axis ", number, " is listed twice"),
                           "remove one of the two"));
    }
    axes.push_back(axis);
  }
  return axes;
}

Combiner CombinerWritten(const WrittenOp& op, std::string_view text) {
  if (absl::ConsumePrefix(&text, "<")) absl::ConsumeSuffix(&text, ">");
  const std::optional<Combiner> combiner = CombinerNamed(absl::StripPrefix(text, "bitwise_"));
  if (!combiner.has_value()) {
    op.Decline(absl::StrCat("reduces by ", Quoted(text)),
               "use sum, max, min, product or a bitwise reduction");
  }
  return combiner.value_or(Combiner::kSum);
}

ValueId Stretch(Builder& b, ValueId value, ValueId like) {
  const Type& from = b.type(value);
  const Type& to = b.type(like);
  // Validation refuses other ranks.
  if (from.dims == to.dims || (from.rank() != 0 && from.rank() != to.rank())) return value;
  if (from.IsStatic() && to.IsStatic())
    return b.Broadcast(value, to.dims, DimRange(0, from.rank()));
  // Only a loop nest can take its sizes from another tensor.
  Dims indexing;
  for (int d = 0; d < from.rank(); ++d)
    indexing.push_back(from.dims[d] == 1 && to.dims[d] != 1 ? -1 : d);
  for (int d = 0; d < to.rank(); ++d) indexing.push_back(d);
  Program& program = b.program();
  const RegionId body = program.AddRegion();
  const TypeId scalar = program.tables().Intern(from.WithDims({}));
  program.region(body).results = {program.AddArgument(body, scalar)};
  program.AddArgument(body, scalar);
  return b.Add(OpKind::kLinalgGeneric, {value, b.Convert(like, from.element)},
               from.WithDims(to.dims),
               Attributes()
                   .SetInt(attr::kInputCount, 1)
                   .SetInt(attr::kLoopCount, to.rank())
                   .SetInts(attr::kIndexing, indexing),
               {body});
}

std::optional<std::string_view> LiteralOf(const Program& program, ValueId value) {
  const OpId op = program.value(value).op;
  if (!op.valid() || program.op(op).kind() != OpKind::kConstant) return std::nullopt;
  return program.op(op).attributes().Text(attr::kValue);
}

bool IsZero(const Program& program, ValueId value) {
  const std::optional<std::string_view> literal = LiteralOf(program, value);
  return literal.has_value() && IsIdentityLiteral(*literal, program.type(value), Combiner::kSum);
}

}  // namespace shardc::shard
