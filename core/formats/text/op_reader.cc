#include "core/formats/text/op_reader.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/base/arithmetic.h"
#include "core/base/diagnostic.h"
#include "core/base/limits.h"
#include "core/formats/text/limit_errors.h"
#include "core/ir/scalar.h"
#include "core/ops/attribute_syntax.h"
#include "core/ops/op_names.h"

namespace shardc {
namespace {

bool IsIsolated(const OpForm& form) {
  return form.kind == OpKind::kManualComputation || form.name == "sdy.named_computation";
}

absl::Status UnknownPrettyOp(std::string_view name) {
  const std::string_view near = NearOpName(name);
  return Unsupported(
      "UNKNOWN_OP", absl::StrCat("unknown op ", Quoted(name)),
      absl::StrCat(near.empty() ? "check its spelling" : absl::StrCat("write ", Quoted(near)),
                   ", or print the program in MLIR's generic form, in which any op can be read"));
}

// A pretty form that gives fewer types than operands repeats the last.
void RepeatLast(TypeList& types, size_t count) {
  while (!types.leaves.empty() && types.leaves.size() < count) types.Add(types.leaves.back());
}

}  // namespace

std::vector<Parameter> OpReader::ReadParameters() {
  std::vector<Parameter> parameters;
  cursor_.List('(', ')', [&] {
    Parameter& parameter = parameters.emplace_back();
    parameter.location = cursor_.LocationOf(cursor_.Here());
    if (cursor_.Peek() == '%') {
      parameter.name = cursor_.Name('%');
      cursor_.Expect(':');
    }
    text_.types.ReadItem(parameter.type);
    if (cursor_.Peek() == '{') parameter.attributes = cursor_.SkipGroup();
    parameter.location.origin = text_.locations.ReadOptional();
  });
  return parameters;
}

WrittenRegion OpReader::ReadRegion(std::vector<Parameter> parameters, bool isolated) {
  WrittenRegion region{.id = text_.program.AddRegion(), .parameters = std::move(parameters)};
  if (depth_ > text_.context.limits().max_nesting) {
    cursor_.Fail(cursor_.Here(), NestedTooDeeply(text_.context.limits()));
  }
  cursor_.Expect('{');
  if (cursor_.Peek() == '^') {
    cursor_.Name('^');
    if (region.parameters.empty() && cursor_.Peek() == '(') region.parameters = ReadParameters();
    cursor_.Expect(':');
  }
  ++depth_;
  text_.values.InScope(isolated, [&] {
    DefineParameters(region);
    do {
      region.terminator = cursor_.Here();
      if (cursor_.Peek() == '}' || cursor_.AtEnd()) cursor_.Expected("an op or a `return`");
    } while (cursor_.ok() && !ReadOp(region.id));
  });
  --depth_;
  cursor_.Expect('}');
  return region;
}

void OpReader::DefineParameters(const WrittenRegion& region) {
  for (const Parameter& parameter : region.parameters) {
    ValueList values;
    for (const TypeId type : parameter.type.leaves) {
      values.push_back(text_.program.AddArgument(region.id, type));
      text_.program.value(values.back()).name = parameter.name;
    }
    if (parameter.name.empty()) continue;
    text_.values.Define(parameter.name, values, {static_cast<int>(values.size())});
  }
}

bool OpReader::ReadOp(RegionId region) {
  const char* const start = cursor_.Here();
  const Location location = cursor_.LocationOf(start);
  if (const absl::Status status = text_.context.Poll(); !status.ok()) cursor_.Fail(start, status);
  const Program& program = text_.program;
  if (std::max<int64_t>(program.op_ids().size(), program.use_count() / kValuesPerOp) >
      text_.context.limits().max_ops) {
    cursor_.Fail(start, TooManyOps(text_.context.limits()));
  }
  return !repeats_.Read(region, location) && ParseOp(region, location);
}

bool OpReader::ParseOp(RegionId region, const Location& location) {
  Statement op;
  op.start = cursor_.Here();
  op.location = location;
  ReadResultNames(op);
  if (cursor_.Peek() == '"') {
    ReadGeneric(op);
  } else {
    ReadPretty(op);
  }
  op.end = cursor_.Here();
  op.location.origin = text_.locations.ReadOptional();
  CheckTypes(op, "operand", op.operands, op.operand_types);
  if (!cursor_.ok()) return false;
  if (op.form->expansion == Expansion::kReturn) {
    text_.program.region(region).results.assign(op.operands.begin(), op.operands.end());
    return true;
  }
  Build(op, region);
  return false;
}

// `%a, %b:2 =`
void OpReader::ReadResultNames(Statement& op) {
  if (cursor_.Peek() != '%') return;
  do {
    ResultName& result = op.names.emplace_back(ResultName{.name = cursor_.Name('%')});
    if (cursor_.Consume(':')) result.count = std::max<int64_t>(cursor_.Integer(), 0);
  } while (cursor_.Consume(','));
  cursor_.Expect('=');
}

const OpForm& OpReader::Form(std::string_view name) {
  const auto [entry, is_new] = form_indices_.try_emplace(name, forms_.size());
  if (is_new) forms_.push_back(FormOf(name));
  return forms_[entry->second];
}

// `"name"(operands) <{properties}> (regions) {attributes} : types`
void OpReader::ReadGeneric(Statement& op) {
  op.form = &Form(cursor_.String());
  cursor_.Expect('(');
  text_.values.ReadUses(op.operands);
  cursor_.Expect(')');
  if (cursor_.Peek() == '<') op.head = cursor_.SkipGroup();
  if (cursor_.Peek() == '(') {
    cursor_.List('(', ')', [&] { op.regions.push_back(ReadRegion({}, IsIsolated(*op.form)).id); });
  }
  if (cursor_.Peek() == '{') op.tail = cursor_.SkipGroup();
  cursor_.Expect(':');
  text_.types.ReadFunction(op.operand_types, op.result_types);
}

void OpReader::ReadPretty(Statement& op) {
  const std::string_view name = cursor_.Word();
  op.form = &Form(name);
  if (name.empty()) {
    cursor_.Expected("an op");
  } else if (!op.form->known()) {
    cursor_.Fail(name.data(), UnknownPrettyOp(name));
  } else if (op.form->expansion == Expansion::kReturn) {
    ReadReturn(op);
  } else if (op.form->kind == OpKind::kWhile) {
    ReadWhile(op);
  } else if (op.form->kind == OpKind::kReduce) {
    ReadReduce(op);
  } else if (name == "arith.constant" && (cursor_.LooksAt("true") || cursor_.LooksAt("false"))) {
    // MLIR prints a boolean with no type.
    op.head = cursor_.Word();
    if (cursor_.Consume(':')) cursor_.ConsumeWord("i1");
    cursor_.Within("i1", [&] { text_.types.ReadResults(op.result_types); });
  } else if (name == "chlo.scan") {
    ReadScan(op);
  } else if (IsIsolated(*op.form)) {
    ReadShardyRegionOp(op);
  } else if (op.form->kind != OpKind::kOptimizationBarrier || !cursor_.Consume("()")) {
    ReadOperandsAndClauses(op);
    ReadPrettyTypes(op);
  }
}

// `head %a, %b, tail` or `head(%a, %b) tail`
void OpReader::ReadOperandsAndClauses(Statement& op) {
  const bool names_axes = op.form->expansion == Expansion::kShardyCollective;
  if (cursor_.Peek() != '%') op.head = cursor_.SkipUntil(names_axes ? "%" : "%(:");
  if (names_axes) op.head = {};  // They follow from the two shardings.
  const bool parenthesized = cursor_.Consume('(');
  text_.values.ReadUses(op.operands);
  if (op.form->kind == OpKind::kDotGeneral && cursor_.Peek() == '[') {  // Scales or indices.
    cursor_.List('[', ']', [&] { text_.values.ReadUse(op.operands); });
    cursor_.Consume(',');
  }
  if (parenthesized) {
    if (op.head.empty()) op.head = cursor_.SkipUntil("");  // As in `top_k(%x, k = 2)`.
    cursor_.Expect(')');
  }
  if (cursor_.Peek() != ':') op.tail = cursor_.SkipUntil(":%");
}

// `(T, T) -> T`, `T, T -> T`, or a short form that gives each distinct type once.
void OpReader::ReadPrettyTypes(Statement& op) {
  cursor_.Expect(':');
  if (cursor_.Peek() == '(') return text_.types.ReadFunction(op.operand_types, op.result_types);
  text_.types.ReadItems(op.operand_types);
  if (cursor_.Consume("->") || cursor_.ConsumeWord("to"))
    return text_.types.ReadResults(op.result_types);
  if (!cursor_.ok()) return;

  TypeList& types = op.operand_types;
  const OpKind kind = op.form->kind;
  if (kind == OpKind::kOptimizationBarrier || types.HasTuples()) {
    op.result_types = types;
    return;
  }
  if (kind != OpKind::kShardingGroup) op.result_types.Add(types.leaves.back());
  if (op.operands.empty()) types = {};
  if (kind == OpKind::kComplex && !op.operands.empty()) {
    Tables& tables = text_.program.tables();
    const Type& complex = tables[types.leaves[0]];
    types.leaves[0] = tables.Intern(complex.WithElement(PartType(complex.element)));
  }
  RepeatLast(types, op.operands.size());
}

void OpReader::ReadReturn(Statement& op) {
  if (cursor_.Peek() == '{') cursor_.SkipGroup();
  text_.values.ReadUses(op.operands);
  if (cursor_.Peek() == '{') cursor_.SkipGroup();
  if (cursor_.Consume(':')) text_.types.ReadItems(op.operand_types);
}

// `(%carry = %initial) : types attributes {...} cond {...} do {...}`
void OpReader::ReadWhile(Statement& op) {
  std::vector<Parameter> carries;
  cursor_.List('(', ')', [&] {
    carries.push_back({.name = cursor_.Name('%')});
    cursor_.Expect('=');
    text_.values.ReadUse(op.operands);
  });
  char separator = ':';
  for (Parameter& carry : carries) {
    cursor_.Expect(std::exchange(separator, ','));
    text_.types.ReadItem(carry.type);
    for (const TypeId type : carry.type.leaves) op.operand_types.leaves.push_back(type);
    op.operand_types.nesting += carry.type.nesting;
  }
  op.result_types = op.operand_types;
  if (cursor_.ConsumeWord("attributes")) op.tail = cursor_.SkipGroup();
  for (const std::string_view keyword : {"cond", "do"}) {
    cursor_.Expect(keyword);
    op.regions.push_back(ReadRegion(carries, /*isolated=*/false).id);
  }
}

// `(%a init: %b), (%c init: %d) clauses : types reducer(%a0, %a1) (%c0, %c1) {...}`
void OpReader::ReadReduce(Statement& op) {
  ValueList initial;
  do {
    cursor_.Expect('(');
    text_.values.ReadUse(op.operands);
    cursor_.Expect("init");
    cursor_.Expect(':');
    text_.values.ReadUse(initial);
    cursor_.Expect(')');
  } while (cursor_.Consume(','));
  op.operands.insert(op.operands.end(), initial.begin(), initial.end());
  op.tail = cursor_.SkipUntil(":%");
  ReadPrettyTypes(op);
  if (!cursor_.ConsumeWord("reducer")) return;
  // They are written in pairs, but the region takes all the first ones and then all the second.
  std::vector<Parameter> parameters;
  std::vector<Parameter> seconds;
  while (cursor_.Peek() == '(') {
    const char* where = cursor_.Here();
    std::vector<Parameter> pair = ReadParameters();
    if (pair.size() != 2) return cursor_.Fail(where, SyntaxError("expected a pair of arguments"));
    parameters.push_back(std::move(pair[0]));
    seconds.push_back(std::move(pair[1]));
  }
  parameters.insert(parameters.end(), seconds.begin(), seconds.end());
  op.regions.push_back(ReadRegion(std::move(parameters), /*isolated=*/false).id);
}

// `(inputs) inits(carries) dimension=0 attributes {...} {...} : types`
void OpReader::ReadScan(Statement& op) {
  cursor_.List('(', ')', [&] { text_.values.ReadUse(op.operands); });
  const size_t input_count = op.operands.size();
  cursor_.Expect("inits");
  cursor_.List('(', ')', [&] { text_.values.ReadUse(op.operands); });
  op.carry_count = static_cast<int>(op.operands.size() - input_count);
  op.head = cursor_.SkipUntil("{");
  if (absl::ConsumeSuffix(&op.head, "attributes")) op.tail = cursor_.SkipGroup();
  op.regions.push_back(ReadRegion({}, /*isolated=*/false).id);
  ReadPrettyTypes(op);
}

// `<"name">(operands) clauses (parameters) {...} {attributes} : types`
void OpReader::ReadShardyRegionOp(Statement& op) {
  if (cursor_.Peek() == '<') cursor_.SkipGroup();
  cursor_.Expect('(');
  text_.values.ReadUses(op.operands);
  cursor_.Expect(')');
  op.head = cursor_.SkipUntil("(");
  op.regions.push_back(ReadRegion(ReadParameters(), /*isolated=*/true).id);
  if (cursor_.Peek() == '{') op.tail = cursor_.SkipGroup();
  ReadPrettyTypes(op);
}

void OpReader::CheckTypes(const Statement& op, std::string_view role, ValueSpan values,
                          const TypeList& written) {
  if (!cursor_.ok()) return;
  const Program& program = text_.program;
  const auto fail = [&](std::string_view cause) {
    cursor_.Fail(op.start, InvalidInput("TYPE_MISMATCH", cause, "make the two agree"));
  };
  if (values.size() != written.leaves.size()) {
    return fail(absl::StrCat(Quoted(op.form->name), " has ", values.size(), " ", role,
                             "s, but its type lists ", written.leaves.size()));
  }
  for (size_t i = 0; i < values.size(); ++i) {
    if (program.value(values[i]).type == written.leaves[i]) continue;
    return fail(absl::StrCat(role, " ", i, " of ", Quoted(op.form->name), " is ",
                             FormatType(program.type(values[i])), ", but is written as ",
                             FormatType(program.tables()[written.leaves[i]])));
  }
}

void OpReader::Build(Statement& op, RegionId region) {
  const OpAttributes& attributes = attributes_.Read(*op.form, op.head, op.tail);
  if (!cursor_.ok()) return;
  op.attributes = PinToDevice(text_.program.tables(), attributes.id, op.result_types.leaves.size(),
                              attributes.result_shardings);
  const bool wrote_regions = !op.regions.empty();
  Builder builder(text_.program, region, op.location);
  if (attributes.applies != OpKind::kUnknown && !op.operands.empty()) {
    op.regions.push_back(
        builder.BinaryRegion(attributes.applies, builder.type(op.operands.back())));
  }
  AnnotateArguments(op, attributes.argument_shardings);

  const ValueId first_new(text_.program.value_ids().size());
  const OpId first_op(text_.program.op_ids().size());
  absl::StatusOr<ValueList> results = Expand(op, builder, functions_);
  if (!results.ok()) return cursor_.Fail(op.start, results.status());
  CheckTypes(op, "result", *results, op.result_types);
  AnnotateResults(op, attributes.result_shardings, first_new, builder, *results);
  NameResults(op, first_new, *results);
  if (!wrote_regions) OfferAsModel(op, attributes.applies, first_op);
}

// Only an op that became one op, with its operands in their order, can be copied for its like.
void OpReader::OfferAsModel(const Statement& op, OpKind applies, OpId first_new) {
  const Program& program = text_.program;
  const Expansion expansion = op.form->expansion;
  if (!cursor_.ok() || (expansion != Expansion::kNone && expansion != Expansion::kCall) ||
      program.op_ids().size() != first_new.index() + 1 || op.names.size() != 1 ||
      op.operand_types.HasTuples() || op.result_types.HasTuples()) {
    return;
  }
  const OpView added = program.op(first_new);
  const bool has_body = applies != OpKind::kUnknown;
  if (added.result_count() == 0 || added.result_count() != op.names[0].count ||
      (has_body && added.operand_count() != 2) || (has_body ? 1U : 0U) != added.regions().size() ||
      added.operands() != ValueSpan(op.operands)) {
    return;
  }
  repeats_.Remember(first_new, applies, op.end);
}

void OpReader::AnnotateArguments(const Statement& op, absl::Span<const AnnotationId> annotations) {
  if (annotations.empty() && op.form->kind != OpKind::kManualComputation) return;
  if (op.regions.size() != 1) return cursor_.Fail(op.start, SyntaxError("expected one region"));
  const std::vector<ValueId>& arguments = text_.program.region(op.regions[0]).arguments;
  if (annotations.size() != arguments.size()) {
    return cursor_.Fail(op.start,
                        ShardingCountMismatch(annotations.size(), arguments.size(), "arguments"));
  }
  for (size_t i = 0; i < arguments.size(); ++i) {
    Value& argument = text_.program.value(arguments[i]);
    shardings_.CheckRank(annotations[i], argument.type, op.start);
    argument.annotation = annotations[i];
  }
}

// A result that is an older value gets a constraint, so that the older value is left as it was.
void OpReader::AnnotateResults(const Statement& op, absl::Span<const AnnotationId> annotations,
                               ValueId first_new, Builder& builder, ValueList& results) {
  const OpKind kind = op.form->kind;
  const bool required = kind == OpKind::kManualComputation || kind == OpKind::kReshard ||
                        kind == OpKind::kShardingConstraint;
  if (!cursor_.ok() || results.empty() || (annotations.empty() && !required)) return;
  if (annotations.size() != results.size()) {
    return cursor_.Fail(op.start,
                        ShardingCountMismatch(annotations.size(), results.size(), "results"));
  }
  for (size_t i = 0; i < results.size(); ++i) {
    shardings_.CheckRank(annotations[i], op.result_types.leaves[i], op.start);
    if (results[i] < first_new) {
      results[i] = builder.Add(OpKind::kShardingConstraint, {results[i]}, builder.type(results[i]));
    }
    text_.program.value(results[i]).annotation = annotations[i];
  }
}

void OpReader::NameResults(const Statement& op, ValueId first_new, ValueSpan results) {
  if (!cursor_.ok() || op.names.empty()) return;
  const auto all_sizes = ItemSizes(op.result_types.nesting);
  int64_t named = 0;
  for (const ResultName& result : op.names) named = SaturatingAdd(named, result.count);
  if (named != std::ssize(all_sizes)) {
    return cursor_.Fail(op.start, SyntaxError(absl::StrCat("the op has ", all_sizes.size(),
                                                           " results, but ", named, " are named")));
  }
  absl::Span<const int> sizes = all_sizes;
  for (const ResultName& result : op.names) {
    const absl::Span<const int> own_sizes = sizes.first(result.count);
    const ValueSpan values = results.first(std::reduce(own_sizes.begin(), own_sizes.end()));
    for (const ValueId value : values) {
      if (value >= first_new) text_.program.value(value).name = result.name;
    }
    text_.values.Define(result.name, values, own_sizes);
    sizes.remove_prefix(own_sizes.size());
    results.remove_prefix(values.size());
  }
}

}  // namespace shardc
