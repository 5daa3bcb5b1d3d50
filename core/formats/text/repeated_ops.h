// Reads an op by comparing its line with that of an earlier op.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/formats/text/mlir_text.h"
#include "core/ir/program.h"

namespace shardc {

// The layers of a model print the same few hundred lines over and over, but for the names of values
// and the location. Such a line is kept as the pieces around the names:
//
//   %7 = stablehlo.add %5, %6 : tensor<8xf32> loc(#loc3)
//     `---------------'  `'  `--------------'
//
// A later line with the same pieces, whose operands have the same types, is a copy of that op, and
// needs no parsing and no checks. Any other line is left to the parser, with all that is wrong in
// it.
//
// Lines also come in the same order as in the last layer, so most are found without a hash. Where
// lines have long not repeated, only a few are looked at, until they do again.
class RepeatedOps {
 public:
  explicit RepeatedOps(MlirText& text) : text_(text), cursor_(text.cursor) {}

  // If the op at the cursor repeats one that was remembered, reads it and adds it to `region`.
  // `location` lacks its origin.
  bool Read(RegionId region, Location location);

  // Takes the op that Read() last turned down, once the parser has added it as `model`, and is past
  // its location. `end` is where the cursor stood before that location. The op must have results,
  // follow from its text and the types of its operands alone, and have no region but one that
  // `applies` an op.
  void Remember(OpId model, OpKind applies, const char* end);

 private:
  // Text that comes before an operand of `type`, or that ends the line.
  struct Piece {
    std::string_view text;
    TypeId type;
  };
  struct Line {
    OpKind kind = OpKind::kUnknown;
    OpKind applies = OpKind::kUnknown;
    AttributesId attributes;
    IdRange<ValueId> results;  // Of the model.
    int32_t first_result = 0;  // In `result_types_`.
    int32_t first_piece = 0;
    int32_t operand_count = 0;  // It has one piece more.
    int32_t last_seen = 0;      // In `history_`.
  };

  bool IsWorthALook();
  bool Consume(const Line& line, std::string_view& text);
  bool Split(std::string_view text);
  void NoteSeen(int32_t line);
  IdRange<ValueId> AddCopy(const Line& line, std::string_view name, RegionId region,
                           const Location& location);
  RegionId AddBody(OpKind applies, RegionId region, const Location& location);

  MlirText& text_;
  Cursor& cursor_;
  std::vector<Line> lines_;
  std::vector<Piece> pieces_;
  std::vector<TypeId> result_types_;
  absl::flat_hash_map<uint64_t, int32_t> lines_by_hash_;
  std::vector<int32_t> history_;  // The lines as they came.
  size_t expected_ = 0;           // Where in `history_` the text seems to go on.

  static constexpr int64_t kMostCredit = 2048;  // More lines than a layer has different ones.
  int64_t credit_ = kMostCredit;                // Each op costs one, and a repeat earns several.

  // Of the op that is being read.
  std::vector<ValueId> operands_;
  const char* successor_ = nullptr;  // Its location, or else the next op.
  std::vector<Piece> split_;         // Empty unless it could be remembered.
  uint64_t hash_ = 0;
};

}  // namespace shardc
