// Tells whether a reducer that is no plain combiner may take its elements in any order.
#include <algorithm>
#include <array>
#include <optional>

#include "absl/algorithm/container.h"
#include "core/ops/eval/scalar_program.h"
#include "core/ops/rule_set.h"

namespace shardc {
namespace {

// Whether the op sees no more of its operands than which is the larger.
bool OnlyCompares(const OpView& op) {
  using enum OpKind;
  const OpKind kind = op.kind();
  if (kind == kAnd || kind == kOr || kind == kXor || kind == kNot)
    return op.result_type().element == ElementType::kI1;
  return kind == kCompare || kind == kSelect || kind == kMaximum || kind == kMinimum;
}

}  // namespace

// A reducer that only compares gives its results by the order of its arguments alone. So a few
// small numbers show whether it is commutative, as that of an argmax is.
bool IsCommutativeChoice(const OpView& op) {
  constexpr int kMostArguments = 4;
  const Program& program = op.program();
  const Region& region = op.region();
  const auto is_number = [&](ValueId value) {
    const ElementType element = program.type(value).element;
    return BitWidth(element) >= 8 && ClassOf(element) != ElementClass::kComplex;
  };
  const int count = op.result_count();
  if (2 * count > kMostArguments || !absl::c_all_of(region.arguments, is_number) ||
      !absl::c_all_of(region.ops, [&](OpId id) { return OnlyCompares(program.op(id)); })) {
    return false;
  }
  std::optional<ScalarProgram> reducer = ScalarProgram::CompileClosed(program, op.regions()[0]);
  if (!reducer) return false;
  // Two bits of `ranks` give each argument a number from 1 to 4.
  for (int ranks = 0; ranks < 1 << 4 * count; ++ranks) {
    std::array<Scalar, kMostArguments> arguments;
    for (int i = 0; i < 2 * count; ++i) {
      arguments[i] = Convert(Scalar::Integer(1 + (ranks >> 2 * i & 3)), ElementType::kI64,
                             program.type(region.arguments[i]).element);
    }
    std::array<Scalar, kMostArguments / 2> given;
    std::array<Scalar, kMostArguments / 2> swapped;
    reducer->Apply(arguments.data(), given.data());
    std::swap_ranges(arguments.begin(), arguments.begin() + count, arguments.begin() + count);
    reducer->Apply(arguments.data(), swapped.data());
    if (given != swapped) return false;
  }
  return true;
}

}  // namespace shardc
