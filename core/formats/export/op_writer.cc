#include "core/formats/export/op_writer.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "core/base/diagnostic.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "core/formats/export/outside.h"
#include "core/formats/text/call_marks.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/literal.h"
#include "core/ops/attribute_syntax.h"
#include "core/ops/table.h"
#include "core/ops/user_collectives.h"

namespace shardc {
namespace {

// A list of devices that is longer than this is written once, under an alias.
constexpr size_t kLongestInline = 400;

bool HasFft(const Program& program) {
  return std::ranges::any_of(program.op_ids(),
                             [&](OpId op) { return program.op(op).kind() == OpKind::kFft; });
}

// As SplitAtOutsideOps() makes them.
bool IsManualComputation(const OpView& op) {
  return op.kind() == OpKind::kUnknown && OpName(op) == Info(OpKind::kManualComputation).name;
}

bool IsTransfer(OpKind kind) { return kind == OpKind::kSend || kind == OpKind::kRecv; }

// All that the spelling of an op's attributes, or its expansion, depends on.
std::pair<int64_t, int32_t> SignatureOf(const OpView& op) {
  const Program& program = op.program();
  TypeId type;
  if (op.result_count() > 0) type = program.value(op.result()).type;
  if (op.operand_count() > 0) type = program.value(op.operand(0)).type;
  return {int64_t{op.attributes_id().index()} << 8 | static_cast<int>(op.kind()), type.index()};
}

// Whether `nesting` is absent, or describes this many values.
bool Describes(std::string_view nesting, int count, const Limits& limits) {
  int64_t depth = 0;
  for (const char c : nesting) {
    if (c != '.') depth += c == '(' ? 1 : -1;
    if (depth < 0 || depth > limits.max_nesting + 1 || (c != '.' && c != '(' && c != ')')) {
      return false;
    }
  }
  return nesting.empty() || (depth == 0 && std::ranges::count(nesting, '.') == count);
}

template <typename List>
void AppendNames(std::string& text, const List& values) {
  std::string_view prefix = "%";
  for (const auto& value : values) {
    absl::StrAppend(&text, std::exchange(prefix, ", %"), value.number);
  }
}

template <typename List>
void AppendTypes(std::string& text, const List& values) {
  std::string_view separator;
  for (const auto& value : values)
    absl::StrAppend(&text, std::exchange(separator, ", "), value.type);
}

}  // namespace

std::string JoinAttributes(absl::Span<const SpelledAttribute> attributes) {
  return absl::StrJoin(attributes, ", ", [](std::string* out, const SpelledAttribute& attribute) {
    absl::StrAppend(out, attribute.name, attribute.value.empty() ? "" : " = ", attribute.value);
  });
}

OpWriter::OpWriter(const Program& program, Context& context)
    : context_(context),
      local_{program, IdVector<ValueId, Written>(program.value_ids().size())},
      expander_(program.shared_tables(),
                {.gather_first_only = HasFft(program), .reduce_by_hand = true}),
      expansions_{expander_.program(), {}},
      locations_(program) {
  for (const OpId id : program.op_ids()) {
    const OpView op = program.op(id);
    if (IsTransfer(op.kind())) kept_channels_.insert(op.attributes().Int(attr::kChannelId));
  }
}

absl::StatusOr<std::string> OpWriter::WriteMain(int indent, std::string_view terminator) {
  indent_ = indent + 2;
  location_ = locations_.Suffix({});
  for (const ValueId argument : local_.program.main().arguments) {
    if (IsEmptyConstant(local_.program.type(argument)))
      local_.values[argument] = WriteZeros(local_.program.value(argument).type);
  }
  indent_ = indent;
  RETURN_IF_ERROR(WriteBody(local_, local_.program.main(), terminator));
  return std::move(text_);
}

OpWriter::Written OpWriter::WriteZeros(TypeId type) {
  const Written zeros = NewValue(type);
  StartLine();
  absl::StrAppend(&text_, "%", zeros.number, " = stablehlo.constant dense<",
                  ZeroLiteral(local_.program.tables()[type].element), "> : ", zeros.type, location_,
                  "\n");
  return zeros;
}

std::string OpWriter::DefineArguments(Source& source, const Region& region) {
  return absl::StrJoin(region.arguments, ", ", [&](std::string* out, ValueId argument) {
    const Written written = source.values[argument] = NewValue(source.program.value(argument).type);
    absl::StrAppend(out, "%", written.number, ": ", written.type);
  });
}

absl::Status OpWriter::WriteBody(Source& source, const Region& region,
                                 std::string_view terminator) {
  indent_ += 2;
  for (const OpId id : region.ops) {
    const OpView op = source.program.op(id);
    if (absl::Status status = WriteOp(source, op); !status.ok()) return At(op.place(), status);
  }
  WriteTerminator(terminator, Lookup(source, region.results));
  indent_ -= 2;
  return absl::OkStatus();
}

void OpWriter::WriteTerminator(std::string_view terminator, absl::Span<const Written> results) {
  StartLine();
  absl::StrAppend(&text_, terminator, results.empty() ? "" : " ");
  AppendNames(text_, results);
  text_ += results.empty() ? "" : " : ";
  AppendTypes(text_, results);
  absl::StrAppend(&text_, locations_.Suffix({}), "\n");
}

// The ops that a collective is expanded into have its location.
absl::Status OpWriter::WriteOp(Source& source, const OpView& op) {
  constexpr int64_t kBytesPerUnit = 256;
  const int64_t written = std::ssize(text_) + std::ssize(aliases_);
  const int64_t unpolled = std::max<int64_t>(written - std::exchange(polled_bytes_, written), 0);
  RETURN_IF_ERROR(context_.Poll(1 + unpolled / kBytesPerUnit));
  const std::string_view outer = location_;
  if (op.kind() == OpKind::kCall || IsManualComputation(op)) {
    location_ = locations_.WrapperSuffix();
  } else if (&source == &local_) {
    location_ = locations_.Suffix(op.location().origin);
  }
  RETURN_IF_ERROR(WriteAnyOp(source, op));
  location_ = outer;
  return absl::OkStatus();
}

absl::Status OpWriter::WriteAnyOp(Source& source, const OpView& op) {
  if (op.kind() == OpKind::kCollective) return WriteCollective(op);
  if (op.kind() == OpKind::kCall) return WriteCall(source, op);
  if (op.attributes().Has(kTakesBuffers)) {
    return Unsupported("NOT_EXPORTABLE", absl::StrCat(OpTitle(op), " works on a pinned buffer"),
                       "give it tensors, or ask for another format");
  }
  if (op.kind() == OpKind::kEmpty) {
    source.values[op.result()] = WriteZeros(source.program.value(op.result()).type);
    return absl::OkStatus();
  }
  const std::string_view name = OpName(op);
  if (op.kind() == OpKind::kRaggedAllToAll) return WriteRaggedAllToAll(source, op);
  if (op.kind() != OpKind::kUnknown && !name.starts_with("stablehlo.") &&
      !name.starts_with("chlo.")) {
    return Unsupported("NOT_EXPORTABLE", absl::StrCat("`", name, "` has no form in StableHLO"),
                       "ask for another format");
  }
  const bool pinned =
      op.attributes().Has(kOnlyDevice) && op.program().tables().grid().partitions > 1;
  return pinned ? WriteOnOneDevice(source, op) : WriteGeneric(source, op);
}

absl::Status OpWriter::WriteCollective(const OpView& op) {
  const auto [entry, is_new] = by_signature_.try_emplace(SignatureOf(op), 0);
  if (is_new) {
    ASSIGN_OR_RETURN(const RegionId expansion, expander_.Expand(op));
    entry->second = expansion.index();
    expansions_.values.resize(expansions_.program.value_ids().size());
    RETURN_IF_ERROR(context_.Poll(DeviceCount(op.program().meshes())));
  }
  const Region& region = expansions_.program.region(RegionId(entry->second));
  if (!region.arguments.empty()) {
    expansions_.values[region.arguments[0]] = local_.values[op.operand(0)];
  }
  for (const OpId id : region.ops)
    RETURN_IF_ERROR(WriteOp(expansions_, expansions_.program.op(id)));
  local_.values[op.result()] = expansions_.values[region.results[0]];
  return absl::OkStatus();
}

// StableHLO has no such op, so it is written as the custom call that XLA takes for one.
absl::Status OpWriter::WriteRaggedAllToAll(Source& source, const OpView& op) {
  std::vector<SpelledAttribute> config;
  if (op.attributes().Int(attr::kChannelId) > 0) {
    config.push_back({"channel_id", absl::StrCat(NewChannel(), " : i64")});
  }
  std::vector<SpelledAttribute> attributes = {
      {"api_version", "4 : i32"},
      {std::string(attr::kCallTargetName), SpellString(kRaggedAllToAllTarget)}};
  for (SpelledAttribute& attribute : SpellAttributes(op)) {
    (attribute.name == attr::kReplicaGroups ? config : attributes).push_back(std::move(attribute));
  }
  attributes.push_back({"backend_config", absl::StrCat("{", JoinAttributes(config), "}")});
  const WrittenList operands = Lookup(source, op.operands());
  const Written result = source.values[op.result()] =
      NewValue(source.program.value(op.result()).type);
  StartOp("stablehlo.custom_call", operands, {result});
  EndOp(JoinAttributes(attributes), operands, {result});
  return context_.Poll(op.program().tables().grid().size() / 16);
}

// The op goes into the branch of a `case` that only its device takes: any index but 0 is out of
// range or 1, and picks the last branch. There tokens pass on, and tensors are zeros, in place of
// which the plan's next collectives bring the real ones.
absl::Status OpWriter::WriteOnOneDevice(Source& source, const OpView& op) {
  const Program& program = source.program;
  const auto is_token = [&](ValueId value) { return program.type(value).IsToken(); };
  if (DeviceCount(program.meshes()) == 1 && !std::ranges::all_of(op.results(), is_token)) {
    return Unsupported("NOT_EXPORTABLE",
                       "an op runs on one device, and there is no mesh to share its results over",
                       "declare a mesh, or ask for another format");
  }
  const int32_t first = value_count_;
  value_count_ += 4;
  const auto line = [&](const auto&... pieces) {
    StartLine();
    absl::StrAppend(&text_, pieces..., location_, "\n");
  };
  line("%", first, " = stablehlo.partition_id : tensor<ui32>");
  line("%", first + 1, " = stablehlo.convert %", first, " : (tensor<ui32>) -> tensor<i32>");
  line("%", first + 2, " = stablehlo.constant dense<", op.attributes().Int(kOnlyDevice),
       "> : tensor<i32>");
  line("%", first + 3, " = stablehlo.subtract %", first + 1, ", %", first + 2, " : tensor<i32>");
  const Written index = {first + 3, "tensor<i32>"};
  WrittenList results;
  for (const ValueId result : op.results()) results.push_back(NewValue(program.value(result).type));
  StartOp("stablehlo.case", {index}, results);
  text_ += " ({\n";

  indent_ += 2;
  RETURN_IF_ERROR(WriteGeneric(source, op));
  WrittenList given;
  for (const ValueId result : op.results()) given.push_back(source.values[result]);
  WriteTerminator("stablehlo.return", given);
  absl::StrAppend(&text_, std::string(indent_ - 2, ' '), "}, {\n");
  WrittenList tokens;
  for (const ValueId operand : op.operands()) {
    if (is_token(operand)) tokens.push_back(source.values[operand]);
  }
  for (int i = 0; i < op.result_count(); ++i) {
    const TypeId type = program.value(op.result(i)).type;
    source.values[op.result(i)] = results[i];
    given[i] = is_token(op.result(i)) ? NewValue(type) : WriteZeros(type);
    if (!is_token(op.result(i))) continue;
    StartOp("stablehlo.after_all", tokens, {given[i]});
    EndOp("", tokens, {given[i]});
  }
  WriteTerminator("stablehlo.return", given);
  indent_ -= 2;

  StartLine();
  text_ += "})";
  EndOp("", {index}, results);
  return absl::OkStatus();
}

absl::Status OpWriter::WriteCall(Source& source, const OpView& op) {
  ASSIGN_OR_RETURN(const std::string function, WriteFunctions(source, op));
  WrittenList results;
  for (const ValueId result : op.results()) {
    results.push_back(source.values[result] = NewValue(source.program.value(result).type));
  }
  const WrittenList operands = Lookup(source, op.operands());
  const bool is_composite = op.attributes().Has(kCompositeName);
  StartOp(is_composite ? "stablehlo.composite" : "func.call", operands, results);
  const std::string& attributes = AttributesOf(op);
  EndOp(absl::StrCat(is_composite ? "decomposition = " : "callee = ", function,
                     attributes.empty() ? "" : ", ", attributes),
        operands, results);
  return absl::OkStatus();
}

absl::Status OpWriter::WriteGeneric(Source& source, const OpView& op) {
  const std::string_view operand_nesting = op.attributes().Text(kOperandNesting);
  const std::string_view result_nesting = op.attributes().Text(kResultNesting);
  if (!Describes(operand_nesting, op.operand_count(), context_.limits()) ||
      !Describes(result_nesting, op.result_count(), context_.limits())) {
    return InvalidInput("INVALID_OP", "the op's nesting of tuples does not fit its values",
                        "give a dot for each value, and parentheses for each tuple");
  }
  WrittenList leaves;
  for (const ValueId result : op.results()) {
    leaves.push_back(source.values[result] = NewValue(source.program.value(result).type));
  }
  const WrittenList operands = Nested(operand_nesting, Lookup(source, op.operands()));
  const WrittenList results = Nested(result_nesting, std::move(leaves));
  WriteTuples(operands);

  std::string attributes = AttributesOf(op);
  const auto add = [&](std::string_view more) {
    absl::StrAppend(&attributes, attributes.empty() ? "" : ", ", more);
  };
  if (op.attributes().Has(attr::kChannelId) && !Has(op, Trait::kOpaque)) add(ChannelOf(op));
  StartOp(OpName(op), operands, results);
  if (op.kind() == OpKind::kCustomCall && !op.regions().empty()) {
    ASSIGN_OR_RETURN(const std::string called, WriteFunctions(source, op));
    add(absl::StrCat("called_computations = [", called, "]"));
  } else {
    RETURN_IF_ERROR(WriteRegions(source, op));
  }
  EndOp(attributes, operands, results);
  WriteTupleElements(results);
  return absl::OkStatus();
}

absl::Status OpWriter::WriteRegions(Source& source, const OpView& op) {
  std::string_view opening = " ({\n";
  for (const RegionId id : op.regions()) {
    const Region& region = source.program.region(id);
    text_ += std::exchange(opening, "}, {\n");
    if (!region.arguments.empty()) {
      StartLine();
      absl::StrAppend(&text_, "^bb0(", DefineArguments(source, region), "):\n");
    }
    RETURN_IF_ERROR(
        WriteBody(source, region, IsManualComputation(op) ? "sdy.return" : "stablehlo.return"));
    StartLine();
  }
  if (!op.regions().empty()) text_ += "})";
  return absl::OkStatus();
}

// The regions of a call or of a custom call become functions again. Gives a list of their names.
absl::StatusOr<std::string> OpWriter::WriteFunctions(Source& source, const OpView& op) {
  std::string outer_text = std::exchange(text_, {});
  const int outer_indent = std::exchange(indent_, 2);
  std::vector<std::string> names;
  for (const RegionId id : op.regions()) {
    const Region& region = source.program.region(id);
    names.push_back(absl::StrCat("@computation", function_count_++));
    const std::string arguments = DefineArguments(source, region);
    RETURN_IF_ERROR(WriteBody(source, region, "func.return"));
    absl::StrAppend(&functions_, "  func.func private ", names.back(), "(", arguments, ") -> (");
    AppendTypes(functions_, Lookup(source, region.results));
    absl::StrAppend(&functions_, ") {\n", std::exchange(text_, {}), "  }\n");
  }
  text_ = std::move(outer_text);
  indent_ = outer_indent;
  return absl::StrJoin(names, ", ");
}

// Consumes one level of `nesting`, and the leaves that it holds.
OpWriter::WrittenList OpWriter::Nest(std::string_view& nesting, absl::Span<const Written>& leaves) {
  WrittenList items;
  while (!nesting.empty() && !absl::ConsumePrefix(&nesting, ")")) {
    if (absl::ConsumePrefix(&nesting, "(")) {
      const WrittenList& inner = tuples_.emplace_back(Nest(nesting, leaves));
      std::string& type = spellings_.emplace_back("tuple<");
      AppendTypes(type, inner);
      type += '>';
      items.push_back({value_count_++, type, &inner});
    } else {
      items.push_back(leaves.front());
      leaves.remove_prefix(1);
      nesting.remove_prefix(1);
    }
  }
  return items;
}

OpWriter::WrittenList OpWriter::Nested(std::string_view nesting, WrittenList leaves) {
  absl::Span<const Written> rest = leaves;
  return nesting.empty() ? std::move(leaves) : Nest(nesting, rest);
}

void OpWriter::WriteTuples(absl::Span<const Written> values) {
  for (const Written& value : values) {
    if (value.items == nullptr) continue;
    WriteTuples(*value.items);
    StartOp("stablehlo.tuple", *value.items, {value});
    EndOp("", *value.items, {value});
  }
}

void OpWriter::WriteTupleElements(absl::Span<const Written> values) {
  for (const Written& value : values) {
    if (value.items == nullptr) continue;
    int index = 0;
    for (const Written& item : *value.items) {
      StartOp("stablehlo.get_tuple_element", {value}, {item});
      EndOp(absl::StrCat("index = ", index++, " : i32"), {value}, {item});
    }
    WriteTupleElements(*value.items);
  }
}

void OpWriter::StartOp(std::string_view name, absl::Span<const Written> operands,
                       absl::Span<const Written> results) {
  StartLine();
  AppendNames(text_, results);
  absl::StrAppend(&text_, results.empty() ? "\"" : " = \"", name, "\"(");
  AppendNames(text_, operands);
  text_ += ')';
}

void OpWriter::EndOp(std::string_view attributes, absl::Span<const Written> operands,
                     absl::Span<const Written> results) {
  if (!attributes.empty()) absl::StrAppend(&text_, " {", attributes, "}");
  text_ += " : (";
  AppendTypes(text_, operands);
  text_ += results.size() == 1 ? ") -> " : ") -> (";
  AppendTypes(text_, results);
  absl::StrAppend(&text_, results.size() == 1 ? "" : ")", location_, "\n");
}

const std::string& OpWriter::AttributesOf(const OpView& op) {
  const auto [entry, is_new] = by_signature_.try_emplace(SignatureOf(op), spellings_.size());
  if (!is_new) return spellings_[entry->second];
  std::vector<SpelledAttribute> attributes = SpellAttributes(op);
  for (auto& [name, value] : attributes) {
    const bool lists_devices = name == "replica_groups" || name == "source_target_pairs";
    if (!lists_devices || value.size() <= kLongestInline) continue;
    const auto [alias, is_first] = alias_numbers_.try_emplace(value, alias_numbers_.size());
    if (is_first) absl::StrAppend(&aliases_, "#devices", alias->second, " = ", value, "\n");
    value = absl::StrCat("#devices", alias->second);
  }
  return spellings_.emplace_back(JoinAttributes(attributes));
}

int64_t OpWriter::NewChannel() {
  do {
    ++last_channel_;
  } while (kept_channels_.contains(last_channel_));
  return last_channel_;
}

// An id of 0 or less means that there is no channel.
std::string OpWriter::ChannelOf(const OpView& op) {
  int64_t id = op.attributes().Int(attr::kChannelId);
  if (id > 0 && !IsTransfer(op.kind())) id = NewChannel();
  return absl::StrCat("channel_handle = #stablehlo.channel_handle<handle = ", id,
                      ", type = ", op.attributes().Int(attr::kChannelType), ">");
}

OpWriter::Written OpWriter::NewValue(TypeId type) {
  if (type.index() >= types_.size()) types_.resize(type.index() + 1);
  if (types_[type].empty()) {
    types_[type] = spellings_.emplace_back(SpellType(local_.program.tables()[type]));
  }
  return {value_count_++, types_[type]};
}

OpWriter::WrittenList OpWriter::Lookup(const Source& source, ValueSpan values) {
  WrittenList written;
  written.reserve(values.size());
  for (const ValueId value : values) written.push_back(source.values[value]);
  return written;
}

}  // namespace shardc
