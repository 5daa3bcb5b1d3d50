#include "core/ops/splice.h"

#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/ir/attribute_keys.h"

namespace shardc {

std::vector<SplicePart> SplicePartsOf(const OpView& op) {
  const Attributes& attributes = op.attributes();
  std::vector<SplicePart> parts;
  for (int i = 0; i < op.operand_count(); ++i) {
    if (op.kind() == OpKind::kSplice) {
      parts.push_back({op.operand(i), attributes.Ints(attr::kStarts)[i],
                       attributes.Ints(kSplicePositions)[i], attributes.Ints(attr::kSizes)[i]});
    } else {
      parts.push_back({op.operand(i), 0, i == 0 ? 0 : parts.back().at + parts.back().length,
                       op.operand_type(i).dims[attributes.Int(attr::kDimension)]});
    }
  }
  return parts;
}

bool LeavesGaps(const OpView& op) {
  return op.kind() == OpKind::kSplice &&
         absl::c_accumulate(op.attributes().Ints(attr::kSizes), int64_t{0}) <
             op.attributes().Int(kSpliceLength);
}

ValueId Splice(Builder& b, absl::Span<const SplicePart> parts, int64_t dim, int64_t size) {
  Values operands;
  Dims starts;
  Dims positions;
  Dims sizes;
  for (const SplicePart& part : parts) {
    operands.push_back(part.value);
    starts.push_back(part.from);
    positions.push_back(part.at);
    sizes.push_back(part.length);
  }
  Type type = b.type(operands[0]);
  type.dims[dim] = size;
  return b.Add(OpKind::kSplice, operands, type,
               Attributes()
                   .SetInt(attr::kDimension, dim)
                   .SetInts(attr::kStarts, starts)
                   .SetInts(attr::kSizes, sizes)
                   .SetInts(kSplicePositions, positions)
                   .SetInt(kSpliceLength, size));
}

}  // namespace shardc
