#include "core/check/verify/reducers.h"

#include <cstdint>
#include <optional>
#include <vector>

#include "core/check/verify/compare.h"
#include "core/ops/eval/scalar_program.h"
#include "core/ops/fingerprint.h"
#include "core/ops/rule_set.h"

namespace shardc {
namespace {

constexpr int kSamples = 32;
// Far above what a double's rounding does to the small numbers of a sample. A reducer that itself
// rounds to a narrow type may pass it, and then does depend on the grouping.
constexpr double kLeastDifference = 1e-6;

// One scalar for each result of the reduction.
using Scalars = std::vector<Scalar>;

Scalars Sample(const OpView& reduce, int number) {
  Scalars sample;
  for (int i = 0; i < reduce.result_count(); ++i) {
    const ElementType element = reduce.result_type(i).element;
    const auto small = static_cast<int64_t>(1 + Fingerprint(number, i) % 7);
    sample.push_back(Narrow(
        IsInexact(element) ? Scalar::Real(static_cast<double>(small)) : Scalar::Integer(small),
        element));
  }
  return sample;
}

bool Differ(const OpView& reduce, const Scalars& a, const Scalars& b) {
  for (int i = 0; i < reduce.result_count(); ++i) {
    if (Distance(a[i], b[i], reduce.result_type(i).element) > kLeastDifference) return true;
  }
  return false;
}

}  // namespace

bool DependsOnGrouping(const OpView& reduce, absl::Span<const Scalar> initial) {
  const Program& program = reduce.program();
  if (RegionCombiner(program, reduce.region()).has_value() || IsCommutativeChoice(reduce))
    return false;
  std::optional<ScalarProgram> reducer = ScalarProgram::CompileClosed(program, reduce.regions()[0]);
  if (!reducer.has_value()) return false;

  const auto apply = [&](Scalars first, const Scalars& second) {
    Scalars result(first.size());
    first.insert(first.end(), second.begin(), second.end());
    reducer->Apply(first.data(), result.data());
    return result;
  };
  const Scalars start(initial.begin(), initial.end());
  for (int i = 0; i < kSamples; ++i) {
    const Scalars a = Sample(reduce, 3 * i);
    const Scalars b = Sample(reduce, 3 * i + 1);
    const Scalars c = Sample(reduce, 3 * i + 2);
    const Scalars in_turn = apply(apply(start, a), b);
    if (Differ(reduce, apply(apply(a, b), c), apply(a, apply(b, c))) ||
        Differ(reduce, in_turn, apply(apply(start, a), apply(start, b))) ||
        Differ(reduce, in_turn, apply(in_turn, start))) {
      return true;
    }
  }
  return false;
}

}  // namespace shardc
