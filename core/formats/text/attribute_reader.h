// Reads all that an op says beside its operands, regions and types.
#pragma once

#include <cstdint>
#include <deque>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/formats/text/function_table.h"
#include "core/formats/text/mlir_text.h"
#include "core/formats/text/op_form.h"
#include "core/formats/text/sharding_reader.h"

namespace shardc {

// The same for the pretty and the generic form of an op.
struct OpAttributes {
  AttributesId id = Tables::kNoAttributes;
  std::vector<AnnotationId> result_shardings;
  std::vector<AnnotationId> argument_shardings;  // Of the op's region.
  OpKind applies = OpKind::kUnknown;             // In `reduce ... applies stablehlo.add`.
};

// An op's attributes stand in up to two pieces of text: before and after its operands in the pretty
// form, and before and after its regions in the generic form. Each piece is a run of clauses, such
// as `dims = [0]`, `LT`, `@callee`, `[0:4]` and `{name = value}`. Pieces that were seen before
// on an op of the same name cost one look-up.
class AttributeReader {
 public:
  AttributeReader(MlirText& text, ShardingReader& shardings, FunctionTable& functions)
      : text_(text), cursor_(text.cursor), shardings_(shardings), functions_(functions) {}

  // `form` must outlive the reader.
  const OpAttributes& Read(const OpForm& form, std::string_view head, std::string_view tail);

 private:
  void ReadClauses();
  void ReadClause();
  void ReadBareWord(std::string_view word);
  void ReadKeywordValue(std::string_view keyword);
  void ReadEntry(std::string_view name, std::string_view value);
  bool ReadSpecialValue(std::string_view name);
  void ReadSliceBounds();
  void ReadDimensionPairs(IntsKey lhs, IntsKey rhs);
  void ReadFloatFormat();
  void ReadManualAxes();

  MlirText& text_;
  Cursor& cursor_;
  ShardingReader& shardings_;
  FunctionTable& functions_;
  const OpAttributes none_;
  std::deque<OpAttributes> read_;
  using Spelling = std::tuple<const OpForm*, std::string_view, std::string_view>;
  absl::flat_hash_map<Spelling, const OpAttributes*> known_;

  // Of the op that is being read.
  const OpForm* form_ = nullptr;
  Attributes attributes_;
  std::string_view manual_axes_;
};

}  // namespace shardc
