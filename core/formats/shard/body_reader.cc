#include "core/formats/shard/body_reader.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/base/diagnostic.h"
#include "core/base/limits.h"
#include "core/formats/text/limit_errors.h"
#include "core/ir/literal.h"

namespace shardc::shard {
namespace {

bool IsTerminator(std::string_view name) {
  return name == "return" || name == "func.return" || name == "linalg.yield" ||
         name == "tensor.yield";
}

bool OpensGroup(char c) { return c == '[' || c == '(' || c == '<'; }

}  // namespace

std::string_view MeshOpName(std::string_view name) {
  return absl::ConsumePrefix(&name, "mesh.") || absl::ConsumePrefix(&name, "shard.") ? name : "";
}

BodyReader::BodyReader(MlirText& text, std::string_view whole, FunctionTable& functions)
    : text_(text),
      whole_(whole),
      cursor_(text.cursor),
      program_(text.program),
      functions_(functions),
      handle_region_(program_.AddRegion()) {}

bool BodyReader::IsCalled(int32_t function) const {
  return function < std::ssize(called_) && called_[function] != 0;
}

std::vector<Port> BodyReader::ReadArguments(RegionId region) {
  std::vector<Port> ports;
  cursor_.List('(', ')', [&] {
    Location location = cursor_.LocationOf(cursor_.Here());
    const std::string_view name = cursor_.Peek() == '%' ? cursor_.Name('%') : "";
    if (!name.empty()) cursor_.Expect(':');
    const TypeId type = text_.types.Read();
    if (cursor_.Peek() == '{') cursor_.SkipGroup();
    location.origin = text_.locations.ReadOptional();
    if (!cursor_.ok() || name.empty()) return;
    const ValueId argument = program_.AddArgument(region, type);
    program_.value(argument).name = name;
    text_.values.Define(name, argument);
    ports.push_back({.name = name.substr(1), .location = location});
  });
  return ports;
}

void BodyReader::ReadBlock(RegionId region) {
  if (++depth_ > text_.context.limits().max_nesting) {
    cursor_.Fail(cursor_.Here(), NestedTooDeeply(text_.context.limits()));
  }
  cursor_.Expect('{');
  if (cursor_.Peek() == '^') {
    cursor_.Name('^');
    if (cursor_.Peek() == '(') ReadArguments(region);
    cursor_.Expect(':');
  }
  while (cursor_.ok() && ReadOp(region)) cursor_.Fail(cursor_.Here(), text_.context.Poll());
  cursor_.Expect('}');
  --depth_;
}

bool BodyReader::ReadOp(RegionId region) {
  Location location = cursor_.LocationOf(cursor_.Here());
  std::vector<std::pair<std::string_view, int64_t>> names;
  for (bool more = cursor_.Peek() == '%'; more; more = cursor_.Consume(',')) {
    const std::string_view name = cursor_.Name('%');
    names.emplace_back(name, cursor_.Consume(':') ? cursor_.Integer() : 1);
  }
  if (!names.empty()) cursor_.Expect('=');
  const std::string_view name = cursor_.Peek() == '"' ? cursor_.String() : cursor_.Word();
  if (name.empty()) cursor_.Expected("an op");
  if (program_.op_ids().size() > text_.context.limits().max_ops)
    cursor_.Fail(name.data(), TooManyOps(text_.context.limits()));
  if (!cursor_.ok()) return false;
  if (IsTerminator(name)) {
    ReadTerminator(region);
    return false;
  }
  WrittenOp op = {.cursor = cursor_, .b = Builder(program_, region, location), .name = name};
  const Translator translate = Find(op);
  if (name.starts_with("linalg.")) {
    ReadLinalgParts(op);
  } else {
    ReadFields(op);
    ReadSignature(op);
  }
  location.origin = text_.locations.ReadOptional();
  if (!cursor_.ok()) return false;
  op.b.set_location(location);
  const ValueList results = translate != nullptr ? translate(op) : TranslateOwn(op);
  if (cursor_.ok() && !names.empty()) NameResults(op, names, results);
  return true;
}

void BodyReader::NameResults(const WrittenOp& op,
                             absl::Span<const std::pair<std::string_view, int64_t>> names,
                             ValueSpan results) {
  for (const auto& [name, count] : names) {
    if (count < 1 || count > std::ssize(results)) {
      op.Refuse("has fewer results than names", "name each result once");
      return;
    }
    const ValueSpan named = results.first(count);
    results.remove_prefix(count);
    text_.values.Define(name, named, std::vector<int>(count, 1));
    for (const ValueId value : named) {
      if (program_.value(value).name.empty()) program_.value(value).name = name;
    }
  }
  if (!results.empty()) op.Refuse("has more results than names", "name each result once");
}

void BodyReader::ReadTerminator(RegionId region) {
  // NOLINTNEXTLINE(bugprone-string-constructor): the empty view marks a place in the text.
  const std::string_view no_name(cursor_.Here(), 0);
  WrittenOp op = {.cursor = cursor_, .b = Builder(program_, region, {}), .name = no_name};
  ReadOperands(op);
  if (cursor_.Consume(':')) ReadTypes(op.types);
  CheckTypes(op, op.operands, op.types);
  text_.locations.ReadOptional();
  program_.region(region).results.assign(op.operands.begin(), op.operands.end());
}

void BodyReader::ReadOperands(WrittenOp& op) {
  ValueList uses;
  text_.values.ReadUses(uses);
  const std::vector<ValueId>& stand_ins = program_.region(handle_region_).arguments;
  for (const ValueId use : uses) {
    if (program_.value(use).region == handle_region_) {
      op.handles.push_back(handles_[std::ranges::lower_bound(stand_ins, use) - stand_ins.begin()]);
    } else {
      op.operands.push_back(use);
    }
  }
}

// These ops have many forms, but all are operands, keywords and lists in some order.
void BodyReader::ReadFields(WrittenOp& op) {
  if (op.name == "arith.constant") {
    if (cursor_.Peek() == '{') ReadAttributes(op);
    const bool untyped = cursor_.LooksAt("true") || cursor_.LooksAt("false");
    op.fields.emplace_back(
        "value", untyped ? cursor_.Word() : absl::StripAsciiWhitespace(cursor_.SkipUntil(":")));
    return;
  }
  for (char next = cursor_.Peek(); cursor_.ok() && next != ':'; next = cursor_.Peek()) {
    if (next == '%') {
      ReadOperands(op);
    } else if (next == '(') {
      cursor_.Expect('(');
      ReadOperands(op);
      cursor_.Expect(')');
    } else if (next == '[' && op.name == "tensor.extract") {
      cursor_.Expect('[');
      ReadOperands(op);
      cursor_.Expect(']');
    } else if (SeesRegion()) {
      ReadRegion(op);
    } else if (next == '{' || cursor_.LooksAt("<{")) {
      ReadAttributes(op);
    } else if (!cursor_.Consume(',')) {
      ReadKeyword(op);
    }
  }
}

// `name`, `name [group]`, `name = word [group]`, `[group]` or `@symbol`.
void BodyReader::ReadKeyword(WrittenOp& op) {
  if (cursor_.Peek() == '@') {
    op.fields.emplace_back("@", cursor_.Symbol());
    return;
  }
  const std::string_view name = cursor_.Word();
  if (name.empty() && cursor_.Peek() != '[') cursor_.Expected("`:` and the op's type");
  const bool assigns = cursor_.Consume('=');
  const char* start = cursor_.Here();
  // NOLINTNEXTLINE(bugprone-string-constructor): the empty view marks a place in the text.
  std::string_view last(start, 0);
  if (cursor_.Consume('#') || assigns) {
    cursor_.Consume('-');
    if (!OpensGroup(cursor_.Peek())) last = cursor_.Word();
  }
  if (OpensGroup(cursor_.Peek())) last = cursor_.SkipGroup();
  if (!cursor_.ok() || last.data() == nullptr) return;
  op.fields.emplace_back(name, cursor_.Resolve({start, last.data() + last.size()}));
}

void BodyReader::ReadAttributes(WrittenOp& op) {
  const auto on_entry = [&](std::string_view name, std::string_view value) {
    op.fields.emplace_back(name, value);
  };
  if (cursor_.Peek() == '#') {
    cursor_.Within(cursor_.Resolve(cursor_.Name('#')), [&] { cursor_.Dictionary(on_entry); });
  } else {
    cursor_.AttributeDictionaries(on_entry);
  }
}

// Leaves out the types of handles.
void BodyReader::ReadTypes(std::vector<TypeId>& types) {
  const bool enclosed = cursor_.Consume('(');
  if (enclosed && cursor_.Consume(')')) return;
  do {
    if (cursor_.Consume("!tosa.shape")) {
      cursor_.SkipGroup();
    } else if (!cursor_.Consume("!mesh.sharding") && !cursor_.Consume("!shard.sharding")) {
      types.push_back(text_.types.Read());
    }
  } while (cursor_.Consume(','));
  if (enclosed) cursor_.Expect(')');
}

void BodyReader::ReadSignature(WrittenOp& op) {
  if (!cursor_.Consume(':')) return;
  const bool functional = cursor_.Peek() == '(';
  ReadTypes(op.types);
  if (!cursor_.Consume("->") && !cursor_.ConsumeWord("to") && !cursor_.ConsumeWord("into")) return;
  CheckTypes(op, functional ? ValueSpan(op.operands) : ValueSpan(op.operands).subspan(0, 1),
             op.types);
  op.types.clear();
  ReadTypes(op.types);
}

void BodyReader::CheckTypes(const WrittenOp& op, ValueSpan values,
                            absl::Span<const TypeId> types) const {
  std::vector<TypeId> actual;
  for (const ValueId value : values) actual.push_back(program_.value(value).type);
  if (!cursor_.ok() || actual == types) return;
  op.Fail(InvalidInput("TYPE_MISMATCH",
                       absl::StrCat("the operands are ", FormatTypes(op.tables(), actual),
                                    ", but the op's type says ", FormatTypes(op.tables(), types)),
                       "make the two agree"));
}

void BodyReader::ReadLinalgParts(WrittenOp& op) {
  const auto read_operands = [&] {
    const size_t first = op.operands.size();
    std::vector<TypeId> types;
    cursor_.Expect('(');
    ReadOperands(op);
    if (cursor_.Consume(':')) ReadTypes(types);
    cursor_.Expect(')');
    CheckTypes(op, ValueSpan(op.operands).subspan(first), types);
  };
  const auto read_fields = [&] {
    while (cursor_.ok()) {
      if (cursor_.ConsumeWord("attrs")) cursor_.Expect('=');
      if ((cursor_.Peek() == '{' && !SeesRegion()) || cursor_.Peek() == '#') {
        ReadAttributes(op);
      } else if (cursor_.LooksAt("indexing_maps") || cursor_.LooksAt("dimensions") ||
                 cursor_.LooksAt("permutation")) {
        ReadKeyword(op);
      } else {
        return;
      }
    }
  };
  read_fields();
  if (cursor_.ConsumeWord("ins")) read_operands();
  op.input_count = static_cast<int>(op.operands.size());
  cursor_.Expect("outs");
  read_operands();
  if (std::ssize(op.operands) == op.input_count) op.Refuse("has no output", "list one in `outs`");
  read_fields();
  if (cursor_.Peek() == '(' || cursor_.Peek() == '{') ReadRegion(op);
  if (cursor_.Consume("->")) ReadTypes(op.types);
}

bool BodyReader::SeesRegion() {
  Cursor ahead(whole_.substr(cursor_.Here() - whole_.data()));
  return cursor_.Peek() == '{' && ahead.Consume('{') &&
         (ahead.Peek() == '^' || ahead.Peek() == '%' || IsTerminator(ahead.Word()));
}

void BodyReader::ReadRegion(WrittenOp& op) {
  op.body = program_.AddRegion();
  text_.values.InScope(/*isolated=*/false, [&] {
    if (cursor_.Peek() == '(') ReadArguments(op.body);
    ReadBlock(op.body);
  });
}

Translator BodyReader::Find(const WrittenOp& op) {
  const std::string_view mesh_op = MeshOpName(op.name);
  if (mesh_op == "shard" || mesh_op == "sharding" || op.name == "tosa.const_shape" ||
      op.name == "call" || op.name == "func.call") {
    return nullptr;
  }
  if (const Translator collective = FindCollectiveOp(mesh_op)) {
    if (first_collective_ == nullptr && !mesh_op.ends_with("_shape"))
      first_collective_ = op.name.data();
    return collective;
  }
  for (const auto find : {FindPointwiseOp, FindLinalgOp, FindTensorOp}) {
    if (const Translator translate = find(op.name)) return translate;
  }
  op.Decline("is not among the ops that are read with the mesh and shard dialects",
             "express it by linalg.generic, or see docs/mesh-dialect.md");
  return nullptr;
}

ValueList BodyReader::TranslateOwn(WrittenOp& op) {
  const std::string_view mesh_op = MeshOpName(op.name);
  if (mesh_op == "shard") return Annotate(op);
  if (mesh_op == "sharding") return AddHandle({.sharding = ReadSharding(op, "split_axes")});
  if (op.name.ends_with("call")) return Call(op);
  Handle handle;
  cursor_.Within(op.Text(op.Has("values") ? "values" : "value"), [&] {
    cursor_.Expect("dense<");
    const std::string_view literal = cursor_.SkipUntil("");
    cursor_.Expect('>');
    cursor_.Expect(':');
    const TypeId type = text_.types.Read();
    if (cursor_.ok()) handle.shape = SmallIntegers(literal, op.tables()[type]).value_or(Dims());
  });
  return AddHandle(std::move(handle));
}

ValueList BodyReader::AddHandle(Handle handle) {
  handles_.push_back(std::move(handle));
  return {program_.AddArgument(handle_region_, program_.tables().Intern(Type()))};
}

Annotation BodyReader::ReadSharding(const WrittenOp& op, std::string_view split_axes) {
  Annotation annotation = {.mesh = MeshOf(op)};
  const auto read_axes = [&] {
    Dims numbers;
    cursor_.List('[', ']', [&] { numbers.push_back(cursor_.Integer()); });
    return AxesNumbered(op, annotation.mesh, numbers);
  };
  if (op.Has("halo_sizes") || op.Has("sharded_dims_offsets") || op.Has("sharded_dims_sizes")) {
    op.Decline("gives halos or the sizes of tiles",
               "leave them out: tiles are equal, and halos are exchanged where an op needs them");
  }
  cursor_.Within(op.Text(split_axes), [&] {
    cursor_.List('[', ']', [&] { annotation.dims.push_back({.axes = read_axes()}); });
  });
  cursor_.Within(op.Text("partial"), [&] {
    annotation.combiner = CombinerWritten(op, cursor_.Word());
    annotation.unreduced = read_axes();
  });
  std::ranges::sort(annotation.unreduced);
  if (annotation.unreduced.empty()) annotation.combiner = Combiner::kSum;
  return annotation;
}

// From a handle, or from `to <@mesh, [[0]], partial = sum[1]>`.
Annotation BodyReader::ShardingOf(WrittenOp& op) {
  if (op.handles.size() == 1 && op.handles[0].sharding.has_value())
    return op.handles[0].sharding.value_or(Annotation());
  if (op.Text("to").empty()) op.Refuse("has no sharding", "write one after `to`");
  cursor_.Within(op.Text("to"), [&] {
    cursor_.Consume("#mesh.shard");
    cursor_.List('<', '>', [&] { ReadKeyword(op); });
  });
  return ReadSharding(op, "");
}

// A plain annotation goes on the value itself, unless that has a layout already.
ValueList BodyReader::Annotate(WrittenOp& op) {
  Annotation annotation = ShardingOf(op);
  if (!op.Takes(1)) return {};
  CheckTypes(op, op.operands, op.types);
  const auto rank = static_cast<size_t>(op.type(0).rank());
  while (annotation.dims.size() > rank && annotation.dims.back().axes.empty())
    annotation.dims.pop_back();
  if (annotation.dims.size() < rank) annotation.dims.resize(rank);
  if (!op.Fail(ValidateAnnotation(program_.meshes(), annotation, op.type(0).rank()))) return {};
  if (depth_ > 1)
    op.Decline("stands in the region of an op", "annotate that op's operands and results");
  if (first_annotation_ == nullptr) first_annotation_ = op.name.data();

  const AnnotationId id = op.tables().Intern(annotation);
  ValueId value = op.operands[0];
  const AnnotationId had = program_.value(value).annotation;
  if (had != id && (had.valid() || op.Has("annotate_for_users"))) {
    value = op.b.Add(OpKind::kShardingConstraint, {value}, op.type(0));
  }
  program_.value(value).annotation = id;
  return {value};
}

ValueList BodyReader::Call(WrittenOp& op) {
  const int32_t callee = functions_.IndexOf(op.Text("@"));
  called_.resize(functions_.all().size());
  called_[callee] = 1;
  ValueList results;
  for (const ValueId result :
       op.b.AddOp({.kind = OpKind::kCall,
                   .operands = op.operands,
                   .result_types = op.types,
                   .attributes = op.tables().Intern(Attributes().SetInt(kCallee, callee))})) {
    results.push_back(result);
  }
  return results;
}

}  // namespace shardc::shard
