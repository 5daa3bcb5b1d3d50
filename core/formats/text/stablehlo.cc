#include "core/formats/text/stablehlo.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/diagnostic.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "core/formats/exchanges.h"
#include "core/formats/text/entry.h"
#include "core/formats/text/frontend_attributes.h"
#include "core/formats/text/function_table.h"
#include "core/formats/text/hlo_import.h"
#include "core/formats/text/inline.h"
#include "core/formats/text/limit_errors.h"
#include "core/formats/text/mlir_text.h"
#include "core/formats/text/op_reader.h"
#include "core/formats/text/round_trip.h"
#include "core/formats/text/sharding_reader.h"

namespace shardc {
namespace {

// About as many ops as the text has, or a little more, for reserving space.
int32_t ExpectedOps(std::string_view text) {
  constexpr int64_t kBytesPerOp = 88;
  constexpr int64_t kMostReserved = 1 << 18;  // A long text may be mostly constants.
  return static_cast<int32_t>(std::min(std::ssize(text) / kBytesPerOp, kMostReserved));
}

struct WrittenFunction {
  const char* start = nullptr;
  std::string_view name;
  bool is_public = true;
  WrittenRegion body;  // Its id is invalid in a declaration.
  std::vector<Parameter> results;
};

// What the generic form says of a function in attributes.
struct FunctionAttributes {
  std::string_view type;
  std::string_view arguments;
  std::string_view results;
};

// What a module has beside its program.
struct Module {
  std::vector<Function> functions;
  StatedGrid grid;
};

class ModuleReader {
 public:
  ModuleReader(std::string_view text, Program& program, Context& context)
      : whole_(text),
        text_(text, program, context),
        cursor_(text_.cursor),
        shardings_(text_),
        ops_(text_, shardings_, functions_) {
    program.Reserve(ExpectedOps(text));
    text_.values.Reserve(ExpectedOps(text));
  }

  absl::StatusOr<Module> Read(std::string_view entry) {
    ReadItems(0);
    if (!cursor_.AtEnd()) cursor_.Expected("a module or a function");
    shardings_.CommitMeshes();
    text_.locations.Finish();
    RETURN_IF_ERROR(cursor_.status());
    ASSIGN_OR_RETURN(const size_t index, ChooseEntry(candidates_, entry));
    RETURN_IF_ERROR(ImportRoundTrip(
        text_, shardings_,
        {frontend_attributes_, functions_.all(), absl::MakeSpan(interfaces_), index}));
    for (size_t i = 0; i < interfaces_.size(); ++i) {
      for (const Port& result : interfaces_[i].results) {
        functions_[indices_[i]].result_annotations.push_back(result.annotation);
      }
    }
    SetEntry(std::move(interfaces_[index]));
    return Module{{functions_.all().begin(), functions_.all().end()}, stated_grid_};
  }

 private:
  // The ops of a module, or of a file that leaves the module out.
  void ReadItems(int depth) {
    if (depth > text_.context.limits().max_nesting) {
      cursor_.Fail(cursor_.Here(), NestedTooDeeply(text_.context.limits()));
    }
    shardings_.StartModule(whole_.substr(cursor_.Here() - whole_.data()));
    for (text_.locations.ReadAliases(); !cursor_.AtEnd() && cursor_.Peek() != '}';
         text_.locations.ReadAliases()) {
      if (cursor_.ConsumeWord("func.func")) {
        Define(ReadPrettyFunction());
      } else if (cursor_.Consume("\"func.func\"")) {
        Define(ReadGenericFunction());
      } else if (cursor_.ConsumeWord("module") || cursor_.ConsumeWord("builtin.module")) {
        ReadPrettyModule(depth);
      } else if (cursor_.Consume("\"builtin.module\"")) {
        ReadGenericModule(depth);
      } else if (cursor_.LooksAt("{-#")) {
        cursor_.SkipGroup();
      } else if (!shardings_.ReadMeshOp()) {
        cursor_.Expected("`module`, `func.func` or `sdy.mesh`");
      }
      text_.locations.ReadOptional();
    }
  }

  void ReadPrettyModule(int depth) {
    if (cursor_.Peek() == '@') cursor_.Symbol();
    if (cursor_.ConsumeWord("attributes")) ReadModuleAttributes();
    cursor_.Expect('{');
    ReadItems(depth + 1);
    cursor_.Expect('}');
  }

  void ReadGenericModule(int depth) {
    cursor_.SkipGroup();
    ReadModuleAttributes();
    cursor_.Expect('(');
    cursor_.Expect('{');
    ReadItems(depth + 1);
    cursor_.Expect('}');
    cursor_.Expect(')');
    ReadModuleAttributes();
    cursor_.SkipEmptySignature();
  }

  void ReadModuleAttributes() {
    cursor_.AttributeDictionaries([&](std::string_view name, std::string_view value) {
      if (name == kFrontendAttributes) {
        frontend_attributes_ = value;
        cursor_.WithinString(RawEntry(value, kRoundTripMeshes), text_.program.tables(),
                             [&] { shardings_.ReadMeshDictionary(); });
      }
      const bool replicas = name == "mhlo.num_replicas";
      if (!replicas && name != "mhlo.num_partitions") return;
      cursor_.Within(value, [&] {
        (replicas ? stated_grid_.replicas : stated_grid_.partitions) = cursor_.Integer();
        cursor_.SkipToEnd();
      });
    });
  }

  WrittenFunction ReadPrettyFunction() {
    WrittenFunction function{.start = cursor_.Here()};
    function.is_public = !cursor_.ConsumeWord("private") && !cursor_.ConsumeWord("nested");
    cursor_.ConsumeWord("public");
    function.name = cursor_.Symbol();
    std::vector<Parameter> parameters = ops_.ReadParameters();
    if (cursor_.Consume("->")) {
      if (cursor_.Peek() == '(') {
        function.results = ops_.ReadParameters();
      } else {
        function.results.push_back({.location = cursor_.LocationOf(cursor_.Here())});
        text_.types.ReadItem(function.results[0].type);
      }
    }
    if (cursor_.ConsumeWord("attributes")) cursor_.SkipGroup();
    if (cursor_.Peek() == '{')
      function.body = ops_.ReadRegion(std::move(parameters), /*isolated=*/true);
    return function;
  }

  WrittenFunction ReadGenericFunction() {
    WrittenFunction function{.start = cursor_.Here()};
    const Location location = cursor_.LocationOf(function.start);
    FunctionAttributes attributes;
    const auto on_entry = [&](std::string_view name, std::string_view value) {
      if (name == "sym_name") cursor_.Within(value, [&] { function.name = cursor_.String(); });
      if (name == "sym_visibility") function.is_public = value == "\"public\"";
      if (name == "function_type") attributes.type = value;
      if (name == "arg_attrs") attributes.arguments = value;
      if (name == "res_attrs") attributes.results = value;
    };
    cursor_.SkipGroup();
    cursor_.AttributeDictionaries(on_entry);
    cursor_.Expect('(');
    Cursor ahead(whole_.substr(cursor_.Here() - whole_.data()));
    if (ahead.Consume('{') && ahead.Consume('}')) {
      cursor_.SkipGroup();  // A declaration.
    } else {
      function.body = ops_.ReadRegion({}, /*isolated=*/true);
    }
    cursor_.Expect(')');
    cursor_.AttributeDictionaries(on_entry);
    cursor_.SkipEmptySignature();
    if (!function.body.id.valid()) return function;

    cursor_.Within(attributes.type, [&] { ReadFunctionType(function, location); });
    DealAttributes(attributes.arguments, function.body.parameters);
    DealAttributes(attributes.results, function.results);
    return function;
  }

  void ReadFunctionType(WrittenFunction& function, const Location& location) {
    TypeList arguments;
    cursor_.List('(', ')', [&] { text_.types.ReadItem(arguments); });
    CheckSignature("takes", text_.program.region(function.body.id).arguments, arguments.leaves,
                   function.start);
    cursor_.Expect("->");
    const auto read_result = [&] {
      text_.types.ReadItem(function.results.emplace_back(Parameter{.location = location}).type);
    };
    if (cursor_.Peek() == '(') {
      cursor_.List('(', ')', read_result);
    } else {
      read_result();
    }
  }

  // Gives each parameter its dictionary of `[{...}, {...}]`.
  void DealAttributes(std::string_view list, std::vector<Parameter>& parameters) {
    size_t next = 0;
    cursor_.Within(list, [&] {
      cursor_.List('[', ']', [&] {
        if (next == parameters.size()) return cursor_.Expected("no more attributes than values");
        parameters[next++].attributes = cursor_.SkipGroup();
      });
    });
  }

  void Define(const WrittenFunction& written) {
    if (!cursor_.ok() || !written.body.id.valid()) return;
    const int32_t index = functions_.IndexOf(written.name);
    if (functions_[index].body.valid()) {
      return cursor_.Fail(
          written.start,
          InvalidInput("REDEFINED_SYMBOL",
                       absl::StrCat("there are two functions ", Quoted(written.name)),
                       "rename one of them, and give one module at a time"));
    }
    const Region& body = text_.program.region(written.body.id);
    std::vector<TypeId> result_types;
    for (const Parameter& result : written.results) {
      result_types.insert(result_types.end(), result.type.leaves.begin(), result.type.leaves.end());
    }
    CheckSignature("returns", body.results, result_types, written.body.terminator);

    Program::Interface interface{.name = Unescape(written.name, text_.program.tables()),
                                 .main = written.body.id,
                                 .arguments = ReadPorts(written.body.parameters),
                                 .results = ReadPorts(written.results)};
    for (size_t i = 0; i < body.arguments.size(); ++i) {
      text_.program.value(body.arguments[i]).annotation =
          std::exchange(interface.arguments[i].annotation, AnnotationId());
    }
    functions_[index].body = written.body.id;
    indices_.push_back(index);
    candidates_.push_back({interface.name, written.is_public});
    interfaces_.push_back(std::move(interface));
  }

  void CheckSignature(std::string_view verb, ValueSpan values, absl::Span<const TypeId> declared,
                      const char* where) {
    if (!cursor_.ok()) return;
    std::vector<TypeId> actual;
    for (const ValueId value : values) actual.push_back(text_.program.value(value).type);
    const size_t first = std::ranges::mismatch(actual, declared).in2 - declared.begin();
    if (first == actual.size() && first == declared.size()) return;
    const Tables& tables = text_.program.tables();
    const size_t shown = actual.size() > 4 ? first : 0;  // Of a long list, skip what agrees.
    cursor_.Fail(
        where,
        InvalidInput(
            "TYPE_MISMATCH",
            absl::StrCat(shown > 0 ? absl::StrCat("from position ", shown, " on, ") : "",
                         "the function ", verb, " ",
                         FormatTypes(tables, absl::MakeSpan(actual).subspan(shown)),
                         ", but its type says ", FormatTypes(tables, declared.subspan(shown))),
            "make the two agree"));
  }

  // A tuple gives a port for each of its values. Of its attributes they get only their shardings.
  std::vector<Port> ReadPorts(absl::Span<const Parameter> parameters) {
    std::vector<Port> ports;
    for (const Parameter& parameter : parameters) {
      const size_t count = parameter.type.leaves.size();
      ports.resize(ports.size() + count, {.location = parameter.location});
      if (count == 1) {
        cursor_.Within(parameter.attributes,
                       [&] { ReadPortAttributes(parameter.type.leaves[0], ports.back()); });
      } else if (const auto sharding = RawEntry(parameter.attributes, kHloSharding);
                 !sharding.empty()) {
        DealHloSharding(sharding, absl::MakeSpan(ports).last(count), text_.program.tables());
      }
    }
    return ports;
  }

  void ReadPortAttributes(TypeId type, Port& port) {
    Tables& tables = text_.program.tables();
    Attributes others;
    cursor_.Dictionary([&](std::string_view name, std::string_view value) {
      if (name == "sdy.sharding") {
        cursor_.Within(value, [&] { port.annotation = shardings_.Read(); });
        shardings_.CheckRank(port.annotation, type, value.data());
      } else if (name == "jax.result_info" || name == "jax.arg_info") {
        cursor_.Within(value, [&] { port.name = Unescape(cursor_.String(), tables); });
      } else {
        others.SetText(TextKey(name), AttributeKind::kRaw, value.empty() ? "unit" : value);
      }
    });
    port.attributes = tables.Intern(others);
  }

  void SetEntry(Program::Interface entry) {
    for (Port& argument : entry.arguments) {
      if (!argument.name.empty() || !argument.location.origin.valid()) continue;
      argument.name = text_.program.tables().origins()[argument.location.origin].scope;
    }
    text_.program.interface() = std::move(entry);
  }

  std::string_view whole_;
  MlirText text_;
  Cursor& cursor_;
  ShardingReader shardings_;
  FunctionTable functions_;
  OpReader ops_;
  // Of each function with a body.
  std::vector<Program::Interface> interfaces_;
  std::vector<EntryCandidate> candidates_;
  std::vector<int32_t> indices_;          // In `functions_`.
  std::string_view frontend_attributes_;  // Of the module.
  StatedGrid stated_grid_;
};

}  // namespace

absl::StatusOr<Program> ReadStableHlo(std::string_view text, std::string_view entry,
                                      std::shared_ptr<Tables> tables, Context& context) {
  Program program(std::move(tables));
  // The reader's own tables are freed before the program is copied.
  ASSIGN_OR_RETURN(const Module module, ModuleReader(text, program, context).Read(entry));
  ASSIGN_OR_RETURN(Program inlined, Inline(std::move(program), module.functions, context));
  const StatedGrid grid = module.grid;
  ASSIGN_OR_RETURN(
      Program imported,
      ImportHloShardings(std::move(inlined), std::max<int64_t>(grid.partitions, 1), context));
  RETURN_IF_ERROR(ImportExchanges(imported, grid, context));
  return imported;
}

}  // namespace shardc
