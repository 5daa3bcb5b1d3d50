// Writes the ops of a per-device program in MLIR's generic form.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "core/base/context.h"
#include "core/formats/export/collectives.h"
#include "core/formats/export/locations.h"
#include "core/formats/export/spelling.h"
#include "core/ir/program.h"

namespace shardc {

// Every channel that it writes has an id of its own, except that sends and receives keep theirs.
class OpWriter {
 public:
  OpWriter(const Program& program, Context& context);

  // Call it first. Gives "%0: type, %1: type", with the numbers in order.
  std::string DefineMainArguments() { return DefineArguments(local_, local_.program.main()); }
  // Writes the ops of main and the terminator, one level deeper than `indent`.
  absl::StatusOr<std::string> WriteMain(int indent, std::string_view terminator);
  // What follows the manual computation around them.
  std::string_view WrapperLocation() { return locations_.WrapperSuffix(); }

  // What must stand before the module, in it beside @main, and after it.
  const std::string& aliases() const { return aliases_; }
  const std::string& functions() const { return functions_; }
  const std::string& location_aliases() const { return locations_.aliases(); }

 private:
  // A value as written: "%<number>", of this type.
  struct Written {
    int32_t number = 0;
    std::string_view type;
    const std::vector<Written>* items = nullptr;  // Of a tuple.
  };
  using WrittenList = std::vector<Written>;
  // A program whose ops are being written, and what its values have become.
  struct Source {
    const Program& program;
    IdVector<ValueId, Written> values;
  };

  absl::Status WriteBody(Source& source, const Region& region, std::string_view terminator);
  void WriteTerminator(std::string_view terminator, absl::Span<const Written> results);
  absl::Status WriteOp(Source& source, const OpView& op);
  absl::Status WriteAnyOp(Source& source, const OpView& op);
  absl::Status WriteCollective(const OpView& op);
  absl::Status WriteRaggedAllToAll(Source& source, const OpView& op);
  absl::Status WriteOnOneDevice(Source& source, const OpView& op);
  absl::Status WriteCall(Source& source, const OpView& op);
  absl::Status WriteGeneric(Source& source, const OpView& op);
  absl::Status WriteRegions(Source& source, const OpView& op);
  absl::StatusOr<std::string> WriteFunctions(Source& source, const OpView& op);
  Written WriteZeros(TypeId type);
  std::string DefineArguments(Source& source, const Region& region);

  // Puts flat values into tuples as kResultNesting describes, without writing anything.
  WrittenList Nested(std::string_view nesting, WrittenList leaves);
  WrittenList Nest(std::string_view& nesting, absl::Span<const Written>& leaves);
  void WriteTuples(absl::Span<const Written> values);
  void WriteTupleElements(absl::Span<const Written> values);

  void StartOp(std::string_view name, absl::Span<const Written> operands,
               absl::Span<const Written> results);
  void EndOp(std::string_view attributes, absl::Span<const Written> operands,
             absl::Span<const Written> results);
  void StartLine() { text_.append(indent_, ' '); }

  const std::string& AttributesOf(const OpView& op);
  int64_t NewChannel();
  std::string ChannelOf(const OpView& op);
  Written NewValue(TypeId type);
  static WrittenList Lookup(const Source& source, ValueSpan values);

  Context& context_;
  int64_t polled_bytes_ = 0;  // Of what it has written.
  Source local_;
  CollectiveExpander expander_;
  Source expansions_;
  LocationWriter locations_;
  std::string_view location_;  // What follows each op that is written for the current one.

  std::string text_;
  std::string aliases_;
  std::string functions_;
  int indent_ = 0;
  int32_t value_count_ = 0;
  int32_t function_count_ = 0;
  int64_t last_channel_ = 0;
  absl::flat_hash_set<int64_t> kept_channels_;

  std::deque<WrittenList> tuples_;
  std::deque<std::string> spellings_;
  IdVector<TypeId, std::string_view> types_;
  // By an op's kind, attributes and type: the index of its spelling, or of its expansion.
  absl::flat_hash_map<std::pair<int64_t, int32_t>, int32_t> by_signature_;
  absl::flat_hash_map<std::string, int32_t> alias_numbers_;
};

// "name = value, flag".
std::string JoinAttributes(absl::Span<const SpelledAttribute> attributes);

}  // namespace shardc
