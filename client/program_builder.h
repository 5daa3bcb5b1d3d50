// Builds a typed program with no MLIR. It checks nothing: the compiler reports what is wrong.
//
//   v1::CompileRequest request;
//   ProgramBuilder program(*request.mutable_program());
//   program.AddMesh({{"x", 2}, {"y", 4}});
//   FunctionBuilder main = program.AddFunction("main");
//   const std::string a = main.AddArgument("a", "8x16xf32", "P('x', 'y')");
//   const std::string b = main.AddArgument("b", "16x4xf32");
//   const std::string c = main.AddEinsum("mk,kn->mn", {a, b}).AddResult();
//   main.Return(main.AddOp("tanh", {c}).AddResult(), "P('x', None)");
//
// Values are their names. An empty type is inferred, and an empty spec is left to propagation.
// Builders are handles: they are cheap to copy, and must not outlive the message.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "absl/types/span.h"
#include "shardc/v1/program.pb.h"

namespace shardc::client {

using Names = absl::Span<const std::string_view>;

class OpBuilder {
 public:
  // Attributes: see v1::Attribute.
  OpBuilder& SetInts(std::string_view name, absl::Span<const int64_t> values);
  OpBuilder& SetWord(std::string_view name, std::string_view word);
  OpBuilder& SetText(std::string_view name, std::string_view text);
  // Each is the name of a function, or of a combining op such as "add".
  OpBuilder& SetRegions(Names functions);
  OpBuilder& SetRule(std::string_view factor_rule);
  OpBuilder& SetManualAxes(Names axes);

  // Call it once for each result. It gives a name that no other result has.
  std::string AddResult(std::string_view type = "", std::string_view spec = "");

  // For the fields that have no setter.
  v1::Op& message() const { return *op_; }

 private:
  friend class FunctionBuilder;
  OpBuilder(v1::Op& op, std::string prefix) : op_(&op), prefix_(std::move(prefix)) {}

  v1::Attribute& AddAttribute(std::string_view name);

  v1::Op* op_;
  std::string prefix_;
};

class FunctionBuilder {
 public:
  // Gives `name`.
  std::string AddArgument(std::string_view name, std::string_view type = "",
                          std::string_view spec = "");
  OpBuilder AddOp(std::string_view kind, Names operands = {});
  OpBuilder AddEinsum(std::string_view equation, Names operands);
  // `literal` is as inside MLIR's dense<...>: "0.5" or "[1, 2]".
  std::string AddConstant(std::string_view type, std::string_view literal);
  // Call it once for each result.
  void Return(std::string_view value, std::string_view spec = "");

 private:
  friend class ProgramBuilder;
  explicit FunctionBuilder(v1::Function& function) : function_(&function) {}

  v1::Function* function_;
};

class ProgramBuilder {
 public:
  using Axis = std::pair<std::string_view, int64_t>;  // A name and a size.

  explicit ProgramBuilder(v1::Program& program) : program_(&program) {}

  void AddMesh(absl::Span<const Axis> axes, std::string_view name = "mesh");
  // The entry is the one named "main", or else the first.
  FunctionBuilder AddFunction(std::string_view name);

 private:
  v1::Program* program_;
};

}  // namespace shardc::client
