// Local forms of ops that make values from sizes and positions.
#include <cstdint>
#include <optional>
#include <string>

#include "core/base/arithmetic.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/literal.h"
#include "core/ops/local/local_form.h"

namespace shardc {
namespace {

// A splat is written at the size of the tile. Any other constant is written whole and then cut.
Values EmitConstant(Builder& b, const LocalOp& local) {
  const Type& whole = local.op.result_type();
  const Type& tile = local.result_type();
  if (tile != whole) {
    const std::optional<std::string> splat =
        SplatLiteral(local.op.attributes().Text(attr::kValue), whole);
    if (splat) return {b.Constant(tile, *splat)};
  }
  const ValueId constant =
      b.Add(OpKind::kConstant, {}, local.op.program().value(local.op.result()).type,
            local.op.attributes_id());
  if (tile == whole) return {constant};
  Collective slice{.kind = CollectiveKind::kSlice, .axes = AsSet(local.layout.SplitAxes())};
  Dims padded;
  for (int64_t d = 0; d < whole.rank(); ++d) {
    slice.splits.push_back(local.ResultAxes(d));
    padded.push_back(tile.dims[d] * GroupSize(slice.splits.back()));
  }
  return {b.Run(slice, b.Resize(constant, padded))};
}

Values EmitIota(Builder& b, const LocalOp& local) {
  const int64_t dim = local.op.attributes().Int(attr::kIotaDimension);
  const SplitDim split{dim, local.ResultAxes(dim)};
  if (split.axes.empty()) return kPlainForm.emit(b, local);
  const Type& tile = local.result_type();
  const ValueId start = TileStart(b, split, tile.dims[dim]);
  const ValueId positions = b.Binary(OpKind::kAdd, b.Iota({tile.dims[dim]}, 0), start);
  return {b.Broadcast(b.Convert(positions, tile.element), tile.dims, {dim})};
}

// Its operands are the sizes of its dynamic dimensions.
Values EmitEmpty(Builder& b, const LocalOp& local) {
  Values sizes = local.operands;
  ValueId* size = sizes.begin();
  for (int64_t d = 0; d < local.result_type().rank(); ++d) {
    if (local.result_type().dims[d] != kDynamic) continue;
    if (const int64_t count = GroupSize(local.ResultAxes(d)); count > 1) {
      const ElementType element = b.type(*size).element;
      const ValueId rounded_up = b.Binary(OpKind::kAdd, *size, b.Integer(count - 1, element));
      *size = b.Binary(OpKind::kDivide, rounded_up, b.Integer(count, element));
    }
    ++size;
  }
  return local.Emit(b, sizes, local.op.attributes());
}

Values EmitDimensionSize(Builder& b, const LocalOp& local) {
  const ElementType element = local.result_type().element;
  const int64_t size = local.op.operand_type(0).dims[local.op.attributes().Int(attr::kDimension)];
  if (size != kDynamic) return {b.Integer(size, element)};
  const ValueId of_tile = kPlainForm.emit(b, local)[0];
  if (local.windows.empty()) return {of_tile};
  return {b.Binary(OpKind::kMultiply, of_tile, b.Integer(local.windows[0].count(), element))};
}

}  // namespace

const LocalForm kConstantForm{.emit = EmitConstant};
const LocalForm kIotaForm{.emit = EmitIota};
const LocalForm kEmptyForm{.emit = EmitEmpty};
const LocalForm kDimensionSizeForm{
    .emit = EmitDimensionSize, .can_split = AlwaysSplits, .takes_dynamic_sizes = true};

}  // namespace shardc
