#include "core/formats/hlo/module.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/base/arithmetic.h"
#include "core/base/diagnostic.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "core/formats/hlo/values.h"
#include "core/formats/text/limit_errors.h"
#include "core/ops/types/shape_check.h"

namespace shardc::hlo {
namespace {

// The fields that name computations.
constexpr auto kRoles = std::to_array<std::string_view>(
    {"calls", "to_apply", "body", "condition", "true_computation", "false_computation",
     "branch_computations", "called_computations", "select", "scatter"});

constexpr int64_t kHostSpace = 5;
constexpr int64_t kBytesPerUnitOfWork = 256;

std::optional<ElementType> ElementOf(std::string_view name) {
  using enum ElementType;
  if (name == "pred" || name == "s1" || name == "u1") return kI1;
  if (name == "token" || name == "opaque") return kToken;
  if (name == "c64" || name == "c128") return name == "c64" ? kC64 : kC128;
  if (name.starts_with('s')) return ElementNamed(absl::StrCat("i", name.substr(1)));
  if (name.starts_with('u')) return ElementNamed(absl::StrCat("ui", name.substr(1)));
  if (name.starts_with('f')) {
    return ElementNamed(absl::StrCat("f", absl::AsciiStrToUpper(name.substr(1))));
  }
  return name == "bf16" ? std::optional(kBF16) : std::nullopt;
}

// The numbers of a part of a layout, such as 8 and 128 for "T(" in ":T(8,128)(2,1)S(1)".
Dims LayoutPart(std::string_view layout, std::string_view start) {
  const size_t at = layout.find(start);
  if (at == std::string_view::npos) return {};
  return NumbersIn(layout.substr(at, layout.find(')', at) - at));
}

// The first tile pads the minor dimensions. A GPU's other memory spaces are all parts of its HBM.
void ApplyLayout(std::string_view layout, const Type& type, Array& array) {
  const size_t colon = layout.find(':');
  if (colon == std::string_view::npos) return;
  const Dims minor_to_major = NumbersIn(layout.substr(0, colon));
  const Dims tile = LayoutPart(layout, "T(");
  Type padded = type;
  for (size_t i = 0; i < std::min(tile.size(), minor_to_major.size()); ++i) {
    const int64_t step = tile[tile.size() - 1 - i];
    if (minor_to_major[i] >= type.rank() || step < 1) continue;
    int64_t& size = padded.dims[minor_to_major[i]];
    if (size != kDynamic) size = SaturatingMultiply(CeilDivide(size, step), step);
  }
  const Dims space = LayoutPart(layout, "S(");
  array.on_host = space == Dims{kHostSpace};
  const bool in_scratch = !space.empty() && !array.on_host && !tile.empty();
  array.stored_bytes = in_scratch ? 0 : padded.Bytes();
}

class Parser {
 public:
  Parser(std::string_view text, Cursor& cursor, Tables& tables, Context& context)
      : end_(text.data() + text.size()), cursor_(cursor), tables_(tables), context_(context) {}

  absl::StatusOr<Module> Parse() && {
    module_.location = cursor_.LocationOf(cursor_.Here());
    cursor_.Expect("HloModule");
    if (cursor_.Peek() != ',') module_.name = Name();
    while (cursor_.Consume(',')) module_.fields.push_back(ReadField());
    ReadTable("FileNames", module_.frames.files);
    ReadTable("FunctionNames", module_.frames.functions);
    ReadTable("FileLocations", module_.frames.locations);
    ReadTable("StackFrames", module_.frames.frames);
    while (!cursor_.AtEnd()) RETURN_IF_ERROR(ReadComputation());
    if (!module_.entry.valid()) cursor_.Expected("the ENTRY computation");
    RETURN_IF_ERROR(cursor_.status());
    return std::move(module_);
  }

 private:
  std::string_view Rest() { return {cursor_.Here(), end_}; }
  std::string_view Take(size_t length) {
    const std::string_view taken = Rest().substr(0, length);
    cursor_.Consume(taken);
    return taken;
  }
  void Refuse(const char* where, std::string_view cause) { cursor_.Fail(where, Damaged(cause)); }

  // Such as /*index=5*/.
  void SkipComments() {
    while (cursor_.Consume("/*")) {
      Take(Rest().find("*/"));
      cursor_.Expect("*/");
    }
  }

  // Of an instruction, a computation, an opcode or a field. XLA may leave out the `%`.
  std::string_view Name() {
    cursor_.Consume('%');
    const std::string_view rest = Rest();
    const auto ends = [](char c) {
      return !absl::ascii_isalnum(c) && c != '_' && c != '.' && c != '-';
    };
    const std::string_view name = Take(std::ranges::find_if(rest, ends) - rest.begin());
    if (name.empty()) cursor_.Expected("a name");
    return name;
  }

  std::string_view Value() {
    const std::string_view rest = Rest();
    const size_t length = ValueLength(rest, ",\r\n");
    if (length == rest.size() && absl::StrContains(rest, '\n')) {
      Refuse(rest.data(), "a bracket or a quote in this value is never closed");
    }
    return absl::StripTrailingAsciiWhitespace(Take(length));
  }

  // What stands between a pair of brackets.
  std::string_view Bracketed(char open, char close) {
    cursor_.Expect(open);
    const std::string_view inside = Take(ValueLength(Rest(), ""));
    cursor_.Expect(close);
    return inside;
  }

  Field ReadField() {
    Field field = {.name = Name()};
    cursor_.Expect('=');
    field.value = Value();
    if (field.value.empty()) cursor_.Expected("a value");
    // Only `mesh['x'=2], device_ids=(1,0) {'x'}` has a comma of its own.
    if (field.value.starts_with("mesh[") && cursor_.Consume(", device_ids=")) {
      const std::string_view ids = Value();
      field.value = {field.value.data(), ids.data() + ids.size()};
    }
    return field;
  }

  void ReadTable(std::string_view title, std::vector<std::string_view>& rows) {
    if (!cursor_.ConsumeWord(title)) return;
    while (absl::ascii_isdigit(cursor_.Peek())) {
      const char* start = cursor_.Here();
      if (cursor_.Integer() != std::ssize(rows) + 1) Refuse(start, "a row is out of order");
      rows.push_back(Value());
    }
  }

  void ReadArray() {
    const char* start = cursor_.Here();
    const std::string_view name = cursor_.Word();
    auto [element, is_new] = elements_.try_emplace(name);
    if (is_new) element->second = ElementOf(name);
    if (name.empty() || cursor_.Peek() != '[') return cursor_.Expected("a shape");
    const std::optional<ElementType> known = element->second;
    if (!known.has_value()) {
      return Refuse(start, absl::StrCat(Quoted(name), " is no element type"));
    }
    Type type = {.element = *known};
    cursor_.List('[', ']', [&] {
      cursor_.Consume("<=");
      if (cursor_.Peek() == '-') cursor_.Expected("a size");
      type.dims.push_back(cursor_.Consume('?') ? kDynamic : cursor_.Integer());
      if (type.rank() > context_.limits().max_rank) {
        cursor_.Fail(start, RankTooHigh(context_.limits()));
      }
    });
    cursor_.Fail(start, CheckSizes(type));
    if (!cursor_.ok()) return;
    Array array = {.type = tables_.Intern(type), .stored_bytes = type.Bytes()};
    // A layout follows with no space. The brace that opens a computation has one before it.
    if (cursor_.Peek() == '{' && cursor_.Here()[-1] == ']') {
      ApplyLayout(Bracketed('{', '}'), type, array);
    }
    module_.arrays.push_back(array);
  }

  ShapeId ReadShape(int64_t depth = 0) {
    SkipComments();
    Shape shape = {.first_array = static_cast<int32_t>(module_.arrays.size())};
    if (depth > context_.limits().max_nesting) {
      cursor_.Fail(cursor_.Here(), NestedTooDeeply(context_.limits()));
    } else if (module_.shapes.size() / kValuesPerOp > context_.limits().max_ops) {
      cursor_.Fail(cursor_.Here(), TooManyOps(context_.limits()));
    } else if (cursor_.Peek() == '(') {
      cursor_.List('(', ')', [&] { shape.elements.push_back(ReadShape(depth + 1)); });
    } else if (cursor_.Consume("b(")) {  // A buffer that stays in one place.
      ReadArray();
      cursor_.Expect(')');
    } else {
      ReadArray();
    }
    shape.array_count = static_cast<int32_t>(module_.arrays.size()) - shape.first_array;
    return module_.shapes.Add(std::move(shape));
  }

  // Older versions print its shape before its name.
  Operand ReadOperand(const Computation& computation) {
    SkipComments();
    if (cursor_.Peek() == '(') Bracketed('(', ')');
    const char* start = cursor_.Here();
    std::string_view name = Name();
    if (cursor_.Peek() == '[' || cursor_.Peek() == '(') {
      Take(ValueLength(Rest(), " \r\n"));
      name = Name();
    }
    const auto found = instructions_.find(name);
    if (found == instructions_.end()) {
      Refuse(start, absl::StrCat(Quoted(name), " is used where it is not defined"));
      return {};
    }
    Operand operand = {found->second, computation.instructions[found->second].shape};
    while (cursor_.Consume('#')) {
      const std::vector<ShapeId>& elements = module_.shapes[operand.shape].elements;
      const int64_t index = cursor_.Integer();
      if (index < 0 || index >= std::ssize(elements)) {
        Refuse(start, absl::StrCat(Quoted(name), " has no element ", index));
        return {};
      }
      operand.shape = elements[index];
    }
    return operand;
  }

  void ResolveCallees(const Field& field, Instruction& instruction) {
    const auto resolve = [&] {
      const char* start = cursor_.Here();
      cursor_.Consume('%');
      const std::string_view name = cursor_.SkipUntil(",");
      const auto found = computations_.find(name);
      if (found == computations_.end()) {
        return Refuse(start, absl::StrCat("no computation ", Quoted(name), " stands before this"));
      }
      instruction.callees.push_back({field.name, found->second});
    };
    cursor_.Within(field.value,
                   [&] { cursor_.Peek() == '{' ? cursor_.List('{', '}', resolve) : resolve(); });
  }

  void ReadInstruction(Computation& computation) {
    const char* start = cursor_.Here();
    const auto index = static_cast<int32_t>(computation.instructions.size());
    Instruction instruction = {.location = cursor_.LocationOf(start)};
    if (cursor_.Consume("ROOT ") && std::exchange(computation.root, index) >= 0) {
      Refuse(start, "the computation has a second ROOT");
    }
    const std::string_view name = Name();
    cursor_.Expect('=');
    instruction.shape = ReadShape();
    instruction.opcode = Name();
    if (instruction.opcode == "constant") {
      instruction.literal = Bracketed('(', ')');
    } else if (instruction.opcode == "parameter") {
      const Dims number = ReadIntegers(cursor_, '(', ')');
      numbered_.emplace_back(number.size() == 1 ? number[0] : -1, index);
    } else {
      cursor_.List('(', ')', [&] { instruction.operands.push_back(ReadOperand(computation)); });
    }
    while (cursor_.Consume(',')) {
      const Field& field = instruction.fields.emplace_back(ReadField());
      if (cursor_.ok() && absl::c_linear_search(kRoles, field.name)) {
        ResolveCallees(field, instruction);
      }
    }
    if (!instructions_.emplace(name, index).second) {
      Refuse(start, absl::StrCat(Quoted(name), " is defined twice"));
    }
    instruction.work += static_cast<int32_t>((cursor_.Here() - start) / kBytesPerUnitOfWork);
    computation.instructions.push_back(std::move(instruction));
  }

  void NumberParameters(const char* start, Computation& computation) {
    std::ranges::sort(numbered_);
    for (const auto& [number, index] : numbered_) {
      const auto expected = static_cast<int32_t>(computation.parameters.size());
      if (number != expected) {
        return Refuse(start, absl::StrCat("the computation has no one parameter ", expected));
      }
      computation.instructions[index].number = expected;
      computation.parameters.push_back(index);
    }
  }

  absl::Status ReadComputation() {
    const char* start = cursor_.Here();
    if (cursor_.LooksAt("HloModule ")) {
      cursor_.Fail(start, Unsupported("SEVERAL_MODULES", "a second module starts here",
                                      "give each module in a file of its own"));
    }
    const bool is_entry = cursor_.Consume("ENTRY ");
    Computation computation = {.name = Name()};
    if (cursor_.Peek() == '(') {  // The parameters say the same again.
      Bracketed('(', ')');
      cursor_.Expect("->");
      ReadShape();
    }
    cursor_.Expect('{');
    instructions_ = {};
    numbered_.clear();
    while (cursor_.ok() && !cursor_.Consume('}')) {
      const char* line = cursor_.Here();
      ReadInstruction(computation);
      RETURN_IF_ERROR(context_.Poll(computation.instructions.back().work));
      if (++instruction_count_ > context_.limits().max_ops) {
        cursor_.Fail(line, TooManyOps(context_.limits()));
      }
    }
    while (cursor_.Consume(',')) ReadField();
    NumberParameters(start, computation);
    if (computation.root < 0) Refuse(start, "the computation has no ROOT");
    const ComputationId id(module_.computations.size());
    if (!computations_.emplace(computation.name, id).second) {
      Refuse(start, absl::StrCat(Quoted(computation.name), " is defined twice"));
    }
    if (is_entry && std::exchange(module_.entry, id).valid()) {
      Refuse(start, "the module has a second ENTRY");
    }
    module_.computations.Add(std::move(computation));
    return absl::OkStatus();
  }

  const char* const end_;
  Cursor& cursor_;
  Tables& tables_;
  Context& context_;
  Module module_;
  int64_t instruction_count_ = 0;
  absl::flat_hash_map<std::string_view, std::optional<ElementType>> elements_;
  absl::flat_hash_map<std::string_view, ComputationId> computations_;
  // Of the computation that is being read: its instructions, and the number of each parameter.
  absl::flat_hash_map<std::string_view, int32_t> instructions_;
  std::vector<std::pair<int64_t, int32_t>> numbered_;
};

}  // namespace

std::string_view Find(absl::Span<const Field> fields, std::string_view name) {
  const auto* found = std::ranges::find(fields, name, &Field::name);
  return found == fields.end() ? std::string_view() : found->value;
}

ComputationId Instruction::CalleeAs(std::string_view role) const {
  const auto found = std::ranges::find(callees, role, &Callee::role);
  return found == callees.end() ? ComputationId() : found->computation;
}

absl::StatusOr<Module> ParseModule(std::string_view text, Cursor& cursor, Tables& tables,
                                   Context& context) {
  return Parser(text, cursor, tables, context).Parse();
}

absl::Status Damaged(std::string_view cause) {
  return InvalidInput("INVALID_HLO", cause,
                      "save the text of compiled.as_text() again, whole and unchanged");
}

}  // namespace shardc::hlo
