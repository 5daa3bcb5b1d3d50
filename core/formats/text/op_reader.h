// Reads the regions and ops of StableHLO, CHLO and Shardy, in pretty and generic form.
#pragma once

#include <cstdint>
#include <deque>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "core/formats/text/attribute_reader.h"
#include "core/formats/text/expand.h"
#include "core/formats/text/function_table.h"
#include "core/formats/text/mlir_text.h"
#include "core/formats/text/repeated_ops.h"
#include "core/formats/text/sharding_reader.h"

namespace shardc {

// An argument of a region, as in `%x: tensor<f32> {attributes} loc(...)`.
struct Parameter {
  std::string_view name;
  TypeList type;  // One item.
  std::string_view attributes;
  Location location;
};

// A region, and what its text said that the IR does not hold.
struct WrittenRegion {
  RegionId id;
  std::vector<Parameter> parameters;
  const char* terminator = nullptr;
};

class OpReader {
 public:
  OpReader(MlirText& text, ShardingReader& shardings, FunctionTable& functions)
      : text_(text),
        cursor_(text.cursor),
        shardings_(shardings),
        functions_(functions),
        attributes_(text, shardings, functions),
        repeats_(text) {}

  // `(%a: T, %b: T)`. Names may be absent, as in a declaration or a list of results.
  std::vector<Parameter> ReadParameters();
  // `{ ops }`. It has `parameters`, or else those after its block's label.
  WrittenRegion ReadRegion(std::vector<Parameter> parameters, bool isolated);

 private:
  struct ResultName {
    std::string_view name;
    int64_t count = 1;
  };
  struct Statement : WrittenOp {
    const char* start = nullptr;
    Location location;
    absl::InlinedVector<ResultName, 2> names;
    std::string_view head;  // See AttributeReader.
    std::string_view tail;
    const char* end = nullptr;  // Of all but its location.
  };

  void DefineParameters(const WrittenRegion& region);
  // Returns whether it was the region's terminator.
  bool ReadOp(RegionId region);
  bool ParseOp(RegionId region, const Location& location);
  void ReadResultNames(Statement& op);
  const OpForm& Form(std::string_view name);

  void ReadGeneric(Statement& op);
  void ReadPretty(Statement& op);
  void ReadOperandsAndClauses(Statement& op);
  void ReadPrettyTypes(Statement& op);
  void ReadReturn(Statement& op);
  void ReadWhile(Statement& op);
  void ReadReduce(Statement& op);
  void ReadScan(Statement& op);
  void ReadShardyRegionOp(Statement& op);

  void CheckTypes(const Statement& op, std::string_view role, ValueSpan values,
                  const TypeList& written);
  void Build(Statement& op, RegionId region);
  void AnnotateArguments(const Statement& op, absl::Span<const AnnotationId> annotations);
  void AnnotateResults(const Statement& op, absl::Span<const AnnotationId> annotations,
                       ValueId first_new, Builder& builder, ValueList& results);
  void NameResults(const Statement& op, ValueId first_new, ValueSpan results);
  void OfferAsModel(const Statement& op, OpKind applies, OpId first_new);

  MlirText& text_;
  Cursor& cursor_;
  ShardingReader& shardings_;
  FunctionTable& functions_;
  AttributeReader attributes_;
  RepeatedOps repeats_;
  std::deque<OpForm> forms_;
  absl::flat_hash_map<std::string_view, int32_t> form_indices_;
  int64_t depth_ = 0;
};

}  // namespace shardc
