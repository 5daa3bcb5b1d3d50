#include "core/plan/restructure/copier.h"

#include <memory>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "core/base/status_macros.h"
#include "core/ir/inlined_calls.h"
#include "core/plan/simplify/analysis.h"

namespace shardc::restructure {
namespace {

using TypeIds = absl::InlinedVector<TypeId, 2>;

TypeIds ResultTypes(const OpView& op) {
  TypeIds types;
  for (const ValueId result : op.results()) types.push_back(op.program().value(result).type);
  return types;
}

void AddPartitionedOps(const Program& program, RegionId region, std::vector<OpId>& ops) {
  for (const OpId id : program.region(region).ops) {
    ops.push_back(id);
    if (!HasPartitionedRegions(program.op(id))) continue;
    for (const RegionId inner : program.op(id).regions()) AddPartitionedOps(program, inner, ops);
  }
}

}  // namespace

bool IsEditable(const OpView& op, const HostPlacement& placement) {
  const auto plain = [&](ValueId value) {
    const Type& type = op.program().type(value);
    return type.IsStatic() && type.ElementCount() > 0 && type.quantization.empty() &&
           !type.IsToken() && type.element != ElementType::kF8E8M0FNU && !placement.OnHost(value);
  };
  const Attributes& attributes = op.attributes();
  return IsPure(op) && !Has(op, Trait::kPassesOn) && !attributes.Has(kFrontendAttributes) &&
         !attributes.Has(kCallAttributes) && !attributes.Has(kCallNumber) &&
         absl::c_all_of(op.operands(), plain) && absl::c_all_of(op.results(), plain);
}

std::vector<OpId> PartitionedOps(const Program& program) {
  std::vector<OpId> ops;
  AddPartitionedOps(program, program.interface().main, ops);
  return ops;
}

Copier::Copier(const Simplified& from, Context& context)
    : from_(from),
      source_(*from.program),
      context_(context),
      to_{.program = std::make_shared<Program>(source_.shared_tables())},
      b_(*to_.program, IndexTypeFor(source_)),
      copies_(source_.value_ids().size()) {}

absl::StatusOr<Simplified> Copier::Run() {
  to_.program->Reserve(source_.op_ids().size());
  to_.program->interface() = source_.interface();
  ASSIGN_OR_RETURN(to_.program->interface().main, CopyRegion(source_.interface().main));
  KeepComposites(source_, *to_.program, [&](ValueId value) { return copies_[value]; });
  CoverNewValues();
  to_.shardings.results = from_.shardings.results;
  return std::move(to_);
}

Values Copier::CopiesOf(ValueSpan values) const {
  Values copies;
  for (const ValueId value : values) copies.push_back(copies_[value]);
  return copies;
}

void Copier::CoverNewValues() {
  while (defined_.size() < to_.program->value_ids().size()) {
    const ValueId value = defined_.Add(0);
    to_.shardings.values.Add(b_.tables().Replicated(b_.type(value).rank()));
    to_.originals.Add({});
  }
}

void Copier::Define(ValueId value, ValueId copy) {
  copies_[value] = copy;
  CoverNewValues();
  if (std::exchange(defined_[copy], 1) != 0) return;
  to_.program->value(copy).name = source_.value(value).name;
  to_.program->value(copy).annotation = source_.value(value).annotation;
  to_.shardings.values[copy] = from_.shardings.values[value];
  to_.originals[copy] = from_.originals[value];
}

Values Copier::Emit(const OpView& op, ValueSpan operands, absl::Span<const TypeId> types,
                    AttributesId attributes) {
  absl::InlinedVector<RegionId, 2> regions;
  for (const RegionId region : op.regions())
    regions.push_back(
        b_.CopyRegion(source_, region, [&](ValueId value) { return copies_[value]; }));
  Values results;
  for (const ValueId result : b_.AddOp({op.kind(), operands, types, attributes, regions, {}}))
    results.push_back(result);
  return results;
}

Values Copier::Emit(const OpView& op, ValueSpan operands, AttributesId attributes) {
  return Emit(op, operands, ResultTypes(op), attributes);
}

void Copier::CopyAsItIs(const OpView& op) {
  const Values results = Emit(op, CopiesOf(op.operands()), op.attributes_id());
  for (int i = 0; i < op.result_count(); ++i) Define(op.result(i), results[i]);
}

absl::Status Copier::CopyWithRegions(const OpView& op) {
  const RegionId outer = b_.region();
  absl::InlinedVector<RegionId, 2> regions;
  for (const RegionId region : op.regions()) {
    ASSIGN_OR_RETURN(regions.emplace_back(), CopyRegion(region));
  }
  b_.set_region(outer);
  b_.set_location(op.location());
  const IdRange<ValueId> results = b_.AddOp(
      {op.kind(), CopiesOf(op.operands()), ResultTypes(op), op.attributes_id(), regions, {}});
  for (int i = 0; i < op.result_count(); ++i) Define(op.result(i), results[i]);
  return absl::OkStatus();
}

absl::StatusOr<RegionId> Copier::CopyRegion(RegionId id) {
  const Region& region = source_.region(id);
  const RegionId copy = to_.program->AddRegion();
  b_.set_region(copy);
  for (const ValueId argument : region.arguments)
    Define(argument, to_.program->AddArgument(copy, source_.value(argument).type));
  for (const OpId op_id : region.ops) {
    RETURN_IF_ERROR(context_.Poll());
    const OpView op = source_.op(op_id);
    b_.set_location(op.location());
    if (HasPartitionedRegions(op)) {
      RETURN_IF_ERROR(CopyWithRegions(op));
    } else {
      Visit(op);
    }
  }
  const Values results = CopiesOf(region.results);
  to_.program->region(copy).results.assign(results.begin(), results.end());
  return copy;
}

}  // namespace shardc::restructure
