// Flops of products: two for each term of each sum.
#include <algorithm>
#include <cstdint>

#include "core/ir/attribute_keys.h"
#include "core/ops/work/flops.h"

namespace shardc {
namespace {

Figure Product(DimSpan shape, DimSpan dims) {
  Figure product{1};
  for (const int64_t d : dims) product = product * SizeOf(shape[d]);
  return product;
}

Figure SumsOf(const OpView& op, Figure terms) {
  return Figure{2} * terms * ElementsOf(op.result_type());
}

}  // namespace

Figure DotFlops(const OpView& op) {
  return SumsOf(
      op, Product(op.operand_type(0).dims, op.attributes().Ints(attr::kLhsContractingDimensions)));
}

Figure ConvolutionFlops(const OpView& op) {
  const Dims& kernel = op.operand_type(1).dims;
  return SumsOf(op, Product(kernel, op.attributes().Ints(attr::kKernelSpatialDimensions)) *
                        SizeOf(kernel[op.attributes().Int(attr::kKernelInputFeatureDimension)]));
}

Figure LinalgGenericFlops(const OpView& op) {
  const Attributes& attributes = op.attributes();
  if (attributes.Int(attr::kInputCount) < 2 || !attributes.Has(attr::kReductionLoops)) return {};
  Dims loops(attributes.Int(attr::kLoopCount), kDynamic);
  const int64_t* loop = attributes.Ints(attr::kIndexing).data();
  for (const ValueId operand : op.operands()) {
    for (const int64_t size : op.program().type(operand).dims) {
      if (*loop >= 0) loops[*loop] = std::max(loops[*loop], size);
      ++loop;
    }
  }
  return SumsOf(op, Product(loops, attributes.Ints(attr::kReductionLoops)));
}

}  // namespace shardc
