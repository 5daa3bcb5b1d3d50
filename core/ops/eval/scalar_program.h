// A fast form of the small regions that reductions, sorts and scatters apply to each element.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/ir/program.h"
#include "core/ops/eval/element.h"

namespace shardc {

class ScalarProgram {
 public:
  // Gives nothing unless the region has only constants and elementwise ops, on plain scalars.
  static std::optional<ScalarProgram> Compile(const Program& program, RegionId region);
  // The same, for a region that uses nothing from outside.
  static std::optional<ScalarProgram> CompileClosed(const Program& program, RegionId region);

  // Takes the values that the region uses from outside it.
  void Capture(absl::FunctionRef<Scalar(ValueId)> value_of);
  void Apply(const Scalar* arguments, Scalar* results);
  // What one application costs, in scalar operations.
  int64_t steps() const { return std::ssize(slots_); }

 private:
  struct Instruction {
    Element element;
    std::array<int, 3> operands;
    int result;
  };

  std::vector<Scalar> slots_;  // The arguments come first.
  size_t argument_count_ = 0;
  std::vector<std::pair<ValueId, int>> captured_;
  std::vector<Instruction> instructions_;
  std::vector<int> results_;
};

}  // namespace shardc
