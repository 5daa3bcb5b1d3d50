// Shapes of control flow, effects and Shardy's ops.
#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/ir/attribute_keys.h"
#include "core/ops/types/shape_check.h"
#include "core/ops/types/shapes.h"

namespace shardc {
namespace {

bool EndsInToken(ShapeCheck& op, absl::Span<const Type> types, std::string_view what) {
  return (!types.empty() && types.back().IsToken()) ||
         op.Refuse({"has no token as its last ", what}, "add one");
}

bool HasText(ShapeCheck& op, TextKey name) {
  return !op.attributes().Text(name).empty() ||
         op.Refuse({"has no `", name, "`"}, "give it as an attribute, in `text`");
}

}  // namespace

bool CaseShape(ShapeCheck& op) {
  const int64_t count = std::max<int64_t>(std::ssize(op.regions()), 1);
  if (!op.Takes(1, count) || !op.SameType(op.operand(), {.element = ElementType::kI32}))
    return false;
  const absl::Span<const Type> results =
      op.declared().empty() ? absl::MakeConstSpan(op.regions()[0].results) : op.declared();
  for (int64_t i = 0; i < count; ++i) {
    if (!op.RegionIs(i, {}, results)) return false;
  }
  return op.GivesAll(results);
}

bool WhileShape(ShapeCheck& op) {
  return op.HasRegions(2) && op.RegionIs(0, op.operands(), {Type{.element = ElementType::kI1}}) &&
         op.RegionIs(1, op.operands(), op.operands()) && op.GivesAll(op.operands());
}

bool BarrierShape(ShapeCheck& op) { return op.HasRegions(0) && op.GivesAll(op.operands()); }

bool AfterAllShape(ShapeCheck& op) {
  const Type token{.element = ElementType::kToken};
  return op.HasRegions(0) &&
         op.SameTypes("operand", op.operands(), std::vector<Type>(op.operand_count(), token)) &&
         op.Gives(token);
}

bool InfeedShape(ShapeCheck& op) {
  return op.HasRegions(0) && op.HasOperands(1) && EndsInToken(op, op.operands(), "operand") &&
         EndsInToken(op, op.declared(), "result") && op.GivesAll(op.declared());
}

bool OutfeedShape(ShapeCheck& op) {
  return op.HasRegions(0) && EndsInToken(op, op.operands(), "operand") &&
         op.Gives(op.operands().back());
}

bool CustomCallShape(ShapeCheck& op) {
  return HasText(op, attr::kCallTargetName) && op.GivesAll(op.declared());
}

bool UnknownShape(ShapeCheck& op) {
  return HasText(op, attr::kOpName) && op.GivesAll(op.declared());
}

bool CallShape(ShapeCheck& op) { return op.Refuse({"has not been inlined"}, "inline it first"); }

bool AnnotationShape(ShapeCheck& op) { return op.HasOperands(1) && BarrierShape(op); }

bool PropagationBarrierShape(ShapeCheck& op) {
  return op.OneOf(attr::kAllowedDirection, {"", "NONE", "FORWARD", "BACKWARD"}) &&
         AnnotationShape(op);
}

bool ShardingGroupShape(ShapeCheck& op) { return op.Takes(1); }

// Local shapes depend on annotations, so Validate() checks them.
bool ManualComputationShape(ShapeCheck& op) {
  const MeshSpan meshes = op.tables().meshes();
  if (!op.HasRegions(1)) return false;
  if (op.attributes().Has(attr::kMesh) || op.attributes().Has(attr::kManualAxes)) {
    if (!op.Dimension(attr::kMesh, std::ssize(meshes)) ||
        !op.Dimensions({attr::kManualAxes}, std::ssize(meshes[op.Int(attr::kMesh)].axes))) {
      return false;
    }
  }
  const auto unsized = [](absl::Span<const Type> outer) {
    std::vector<Type> types;
    for (const Type& type : outer) types.push_back(type.WithDims(Dims(type.rank(), kDynamic)));
    return types;
  };
  return op.RegionIs(0, unsized(op.operands()), unsized(op.declared())) &&
         op.GivesAll(op.declared());
}

}  // namespace shardc
