#include "core/ops/local/local_form.h"

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "core/ir/exact_identity.h"
#include "core/ir/literal.h"
#include "core/ops/attribute_syntax.h"
#include "core/ops/callback.h"
#include "core/ops/planner_attributes.h"
#include "core/ops/rules/rules.h"
#include "core/ops/table.h"
#include "core/ops/work/kernels.h"

namespace shardc {
namespace {

Values EmitCopy(Builder& b, const OpView& op, ValueSpan inputs, AttributesId attributes,
                absl::Span<const TypeId> types, absl::FunctionRef<ValueId(ValueId)> captured) {
  absl::InlinedVector<RegionId, 2> regions;
  for (const RegionId region : op.regions()) {
    regions.push_back(b.CopyRegion(op.program(), region, captured));
  }
  Values results;
  for (const ValueId result : b.AddOp({op.kind(), inputs, types, attributes, regions, {}})) {
    results.push_back(result);
  }
  return results;
}

Values EmitPlain(Builder& b, const LocalOp& local) {
  return local.Emit(b, local.operands, local.op.attributes_id(), local.result_types);
}

Values EmitOpaque(Builder& b, const LocalOp& local) {
  int64_t parts = 1;
  for (const AxisList& axes : local.layout.factors) parts *= GroupSize(axes);
  return local.Emit(b, local.operands, AttributesOfPart(local.op, parts));
}

// Each device would draw other numbers, so all take those of the first.
ValueId Agreed(Builder& b, ValueId drawn, AxisSpan manual) {
  const MeshSpan meshes = b.program().meshes();
  const auto mesh = absl::c_find_if(meshes, [](const Mesh& m) { return !m.axes.empty(); });
  if (mesh == meshes.end()) return drawn;
  const int index = manual.empty() ? static_cast<int>(mesh - meshes.begin()) : manual[0].mesh;
  const AxisList axes = Without(AllAxes(meshes, index), manual);
  if (axes.empty()) return drawn;
  const ValueId first = b.Run({.kind = CollectiveKind::kUnreduce, .axes = axes}, drawn);
  return b.Run({.kind = CollectiveKind::kAllReduce, .axes = axes}, first);
}

// Gives all devices what one of them has, bit for bit: the others add the identity to it.
ValueId FromDevice(Builder& b, ValueId value, int64_t device) {
  const MeshSpan meshes = b.program().meshes();
  const Type& type = b.type(value);
  if (DeviceCount(meshes) == 1 || type.IsToken() || type.ElementCount() == 0) return value;
  const auto mesh = absl::c_find_if(meshes, [](const Mesh& m) { return !m.axes.empty(); });
  const AxisList axes = AllAxes(meshes, static_cast<int>(mesh - meshes.begin()));
  // Such a value has no constant to select, and cannot be exported either.
  if (!type.IsStatic() || !type.quantization.empty())
    return b.Run({.kind = CollectiveKind::kAllReduce, .axes = axes}, value);
  const int64_t position = mesh->device_ids.empty()
                               ? device
                               : absl::c_find(mesh->device_ids, device) - mesh->device_ids.begin();
  const ValueId there = b.Compare("EQ", b.DeviceIndex(axes), b.Index(position));
  const ValueId nothing =
      b.Constant({.element = type.element},
                 ScalarLiteral(ExactIdentity(Combiner::kSum, type.element), type.element));
  return b.Run({.kind = CollectiveKind::kAllReduce, .axes = axes}, b.Select(there, value, nothing));
}

// Calls `visit` with each operand and dimension that has padding along a reduced factor.
template <typename Visit>
void ForEachReducedPadding(const OpView& op, const FactorRule& rule, const OpLayout& layout,
                           Visit visit) {
  for (int i = 0; i < op.operand_count(); ++i) {
    const Type& type = op.operand_type(i);
    for (int64_t d = 0; d < type.rank(); ++d) {
      const DimFactors& factors = rule.operands[i][d];
      if (factors.size() != 1 || rule.factors[factors[0]].kind != FactorKind::kReduced) continue;
      const AxisList& axes = layout.factors[factors[0]];
      if (type.dims[d] != kDynamic && type.dims[d] % GroupSize(axes) != 0)
        visit(i, SplitDim{d, axes});
    }
  }
}

// Such padding would reach the results, so it becomes the combiner's identity.
void MaskReducedPadding(Builder& b, LocalOp& local) {
  ForEachReducedPadding(local.op, local.rule, local.layout, [&](int i, const SplitDim& split) {
    const Type& type = local.op.operand_type(i);
    local.operands[i] = MaskPadding(b, split, local.operands[i], type.dims[split.dim],
                                    b.Identity(local.rule.combiner, type.element));
  });
}

std::vector<SplitDim> SplitWindows(const FactorRule& rule, const OpLayout& layout) {
  std::vector<SplitDim> windows;
  if (rule.operands.empty()) return windows;
  for (int64_t d = 0; d < std::ssize(rule.operands[0]); ++d) {
    for (const int32_t factor : rule.operands[0][d]) {
      const AxisList& axes = layout.factors[factor];
      if (rule.factors[factor].kind == FactorKind::kWindowed && !axes.empty()) {
        windows.push_back({d, axes});
      }
    }
  }
  return windows;
}

}  // namespace

const LocalForm kPlainForm{.emit = EmitPlain, .without_windows = Emitted::kItself};
const LocalForm kOpaqueForm{.emit = EmitOpaque};

Values LocalOp::Emit(Builder& b, ValueSpan inputs, AttributesId attributes,
                     absl::Span<const TypeId> types) const {
  return EmitCopy(b, op, inputs, attributes, types, captured);
}

Values LocalOp::Emit(Builder& b, ValueSpan inputs, const Attributes& attributes) const {
  return Emit(b, inputs, b.tables().Intern(attributes), result_types);
}

Row LocalOp::RowOf(int operand, int64_t dim) const {
  return {operands[operand], op.operand_type(operand).dims[dim],
          !Holds(layout.whole_operands, operand)};
}

AxisList LocalOp::ResultAxes(int64_t dim) const { return layout.factors[rule.results[0][dim][0]]; }

const LocalForm& LocalFormOf(const OpView& op) {
  const LocalForm* form = Info(op).local;
  if (form == nullptr) return kPlainForm;
  const bool banded = form->with_bands != nullptr && !op.attributes().Ints(kBands).empty();
  return banded ? *form->with_bands : *form;
}

Values EmitLocal(Builder& b, const OpView& op, const FactorRule& rule, const OpLayout& layout,
                 ValueSpan operands, absl::Span<const TypeId> result_types,
                 absl::FunctionRef<ValueId(ValueId)> captured, Pace& pace) {
  LocalOp local{.op = op,
                .rule = rule,
                .layout = layout,
                .operands = Values(operands.begin(), operands.end()),
                .result_types = result_types,
                .windows = SplitWindows(rule, layout),
                .captured = captured,
                .pace = pace};
  MaskReducedPadding(b, local);
  const LocalForm& form = LocalFormOf(op);
  const bool plain = local.windows.empty() && form.without_windows == Emitted::kItself;
  return plain ? EmitPlain(b, local) : form.emit(b, local);
}

Emitted WhatIsEmitted(const OpView& op, const FactorRule& rule, const OpLayout& layout) {
  bool masks = false;
  ForEachReducedPadding(op, rule, layout, [&](int, const SplitDim&) { masks = true; });
  return masks || !SplitWindows(rule, layout).empty() ? Emitted::kAnyOps
                                                      : LocalFormOf(op).without_windows;
}

Values EmitOnTiles(Builder& b, const OpView& op, ValueSpan operands,
                   absl::Span<const TypeId> result_types, int64_t parts,
                   absl::FunctionRef<ValueId(ValueId)> captured) {
  Attributes attributes = AttributesOfPart(op, parts);
  // One with no results, or with effects, only watches, whatever tiles it is given.
  if (parts > 1 && op.result_count() > 0 && !HasEffects(op)) attributes.SetInt(kAssumedTiles, 1);
  return EmitCopy(b, op, operands, b.tables().Intern(attributes), result_types, captured);
}

Values EmitWhole(Builder& b, const OpView& op, ValueSpan operands, AxisSpan manual,
                 absl::FunctionRef<ValueId(ValueId)> captured) {
  // The reshard before a constraint does all its work.
  if (op.kind() == OpKind::kShardingConstraint) return {operands[0]};
  absl::InlinedVector<TypeId, 2> types;
  for (const ValueId result : op.results()) types.push_back(op.program().value(result).type);
  Values results = EmitCopy(b, op, operands, op.attributes_id(), types, captured);
  if (op.kind() == OpKind::kRng) results[0] = Agreed(b, results[0], manual);
  if (op.attributes().Has(kOnlyDevice)) {
    for (ValueId& result : results)
      result = FromDevice(b, result, op.attributes().Int(kOnlyDevice));
  }
  return results;
}

}  // namespace shardc
