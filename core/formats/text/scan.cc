#include "core/formats/text/scan.h"

#include <algorithm>
#include <cstdint>
#include <optional>

#include "core/ir/attribute_keys.h"
#include "core/ops/rule_set.h"

namespace shardc {
namespace {

// Of a body that gives `element + carry`, or its like, as both its output and its carry.
std::optional<Combiner> BodyCombiner(const Program& program, const Region& body,
                                     const Type& carry) {
  if (body.arguments.size() != 2 || body.ops.size() != 1 || body.results.size() != 2) {
    return std::nullopt;
  }
  const OpView op = program.op(body.ops[0]);
  const bool accumulates = op.result_count() == 1 && op.result_type() == carry &&
                           std::ranges::count(body.results, op.result()) == 2 &&
                           std::ranges::is_permutation(op.operands(), body.arguments);
  return accumulates ? OpCombiner(op) : std::nullopt;
}

// Each window reaches from its own element back to the start of `dim`, or on to its end.
ValueId AddWindows(Builder& b, ValueId x, int64_t dim, bool reverse, Combiner combiner) {
  const Type& type = b.type(x);
  Dims window(type.rank(), 1);
  window[dim] = type.dims[dim];
  Dims padding(2 * window.size(), 0);
  padding[2 * dim + (reverse ? 1 : 0)] = type.dims[dim] - 1;
  return b.Add(
      OpKind::kReduceWindow, {x, b.Identity(combiner, type.element)}, type,
      Attributes().SetInts(attr::kWindowDimensions, window).SetInts(attr::kPadding, padding),
      combiner);
}

}  // namespace

std::optional<ValueList> AddCumulative(const WrittenOp& scan, Builder& b) {
  const Program& program = b.program();
  if (scan.operands.size() != 2 || scan.regions.size() != 1) return std::nullopt;
  const Attributes& attributes = program.tables()[scan.attributes];
  const int64_t dim = attributes.Int(attr::kDimension, -1);
  const bool reverse = attributes.Text(TextKey("is_reverse")) == "true";
  const Type& type = b.type(scan.operands[0]);
  if (!type.IsStatic() || dim < 0 || dim >= type.rank() || type.dims[dim] == 0) return std::nullopt;
  Type carry = type;
  carry.dims.erase(carry.dims.begin() + dim);
  const auto combiner = BodyCombiner(program, program.region(scan.regions[0]), carry);
  if (!combiner || b.type(scan.operands[1]) != carry) return std::nullopt;

  Dims others = DimRange(0, type.rank());
  others.erase(others.begin() + dim);
  const ValueId windows = AddWindows(b, scan.operands[0], dim, reverse, *combiner);
  const ValueId output =
      b.Combine(*combiner, windows, b.Broadcast(scan.operands[1], type.dims, others));
  const int64_t last = reverse ? 0 : type.dims[dim] - 1;
  return ValueList{output, b.Reshape(b.Slice(output, dim, last, last + 1), carry.dims)};
}

}  // namespace shardc
