#include "core/formats/hlo/emitter.h"

#include <vector>

#include "absl/container/inlined_vector.h"

namespace shardc::hlo {

Values Emitter::Add(OpKind kind, ValueSpan operands, absl::Span<const Array> results,
                    AttributesId attributes, absl::Span<const RegionId> regions) {
  absl::InlinedVector<TypeId, 2> types;
  for (const Array& array : results) {
    types.push_back(array.type);
    compilation.stored_bytes.Add(array.stored_bytes);
  }
  compilation.combined.Add(0);
  const IdRange<ValueId> made =
      program.op(program.AddOp(region, {kind, operands, types, attributes, regions, location}))
          .results();
  Values values;
  for (const ValueId value : made) values.push_back(value);
  return values;
}

Values Emitter::AddArguments(RegionId to, absl::Span<const Array> arrays) {
  Values values;
  for (const Array& array : arrays) {
    values.push_back(program.AddArgument(to, array.type));
    compilation.stored_bytes.Add(array.stored_bytes);
  }
  return values;
}

Values Emitter::Await(ValueSpan values) {
  std::vector<Array> arrays;
  for (const ValueId value : values) arrays.push_back(ArrayOf(value));
  return values.empty() ? Values() : Add(OpKind::kOptimizationBarrier, values, arrays);
}

ValueId Emitter::View(ValueId value, const Array& as) {
  return Add(OpKind::kReshape, {value}, {as})[0];
}

Values Emitter::Placeholders(absl::Span<const Array> arrays) {
  Values values;
  for (const Array& array : arrays) values.push_back(Add(OpKind::kEmpty, {}, {{array.type}})[0]);
  return values;
}

}  // namespace shardc::hlo
