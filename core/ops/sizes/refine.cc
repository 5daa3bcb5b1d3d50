#include "core/ops/sizes/refine.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/base/status_macros.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/inlined_calls.h"
#include "core/ir/literal.h"
#include "core/ops/builder.h"
#include "core/ops/eval/fold.h"
#include "core/ops/sizes/infer_sizes.h"
#include "core/ops/sizes/stand_ins.h"
#include "core/ops/sizes/static_form.h"
#include "core/ops/table.h"
#include "core/ops/types/shape_check.h"
#include "core/ops/types/validate.h"

namespace shardc {
namespace sizes {
namespace {

using enum OpKind;

// What takes the place of an op.
struct Replacement {
  OpKind kind = kUnknown;
  AttributesId attributes;
  Values operands = {};
};

class Rewriter {
 public:
  Rewriter(const Program& from, const Sizes& sizes, Context& context)
      : from_(from),
        sizes_(sizes),
        context_(context),
        to_(from.shared_tables()),
        b_(to_, IndexTypeFor(from)),
        replacements_(from.op_ids().size()),
        copies_(from.value_ids().size()) {}

  absl::StatusOr<Program> Run() && {
    RETURN_IF_ERROR(ChooseReplacements());
    to_.interface() = from_.interface();
    to_.interface().main = CopyRegion(from_.interface().main);
    KeepComposites(from_, to_, [&](ValueId value) { return copies_[value]; });
    return std::move(to_);
  }

 private:
  // Goes backwards, so that it has seen all uses of a value when it comes to its op. Integers that
  // nothing uses any more are left out, and so are assertions that hold.
  absl::Status ChooseReplacements() {
    IdVector<ValueId, char> used(from_.value_ids().size());
    for (const RegionId region : from_.region_ids()) {
      for (const ValueId result : from_.region(region).results) used[result] = 1;
    }
    for (int32_t index = from_.op_ids().size() - 1; index >= 0; --index) {
      RETURN_IF_ERROR(context_.Poll());
      const OpView op = from_.op(OpId(index));
      const auto idle = [&](ValueId value) {
        return used[value] == 0 && !sizes_[value].elements.empty() &&
               !from_.value(value).annotation.valid();
      };
      if (op.result_count() == 1 && op.regions().empty() && idle(op.result()) &&
          (CanFold(op) || op.kind() == kGetDimensionSize)) {
        continue;
      }
      // One on symbolic sizes stays, as it is what relates them.
      if (IsShapeAssertion(op) && sizes_[op.operand(0)].folded &&
          Numbers(sizes_[op.operand(0)].elements) == Dims{1}) {
        continue;
      }
      ASSIGN_OR_RETURN(Replacement replacement, Replace(op));
      for (const ValueId operand : replacement.operands) used[operand] = 1;
      replacements_[op.id()] = std::move(replacement);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Replacement> Replace(const OpView& op) {
    Replacement same{op.kind(), op.attributes_id(),
                     Values(op.operands().begin(), op.operands().end())};
    if (op.result_count() == 1 && op.regions().empty()) {
      const ValueSizes& result = sizes_[op.result()];
      if (result.folded && result.from_sizes) return AsConstant(op);
    }
    if (op.kind() == kEmpty) return WithoutKnownSizes(op);
    const std::optional<SizeOperands> sized = SizeOperandsOf(op);
    if (!sized) return same;
    std::vector<Dims> values;
    bool from_sizes = false;
    for (const ValueId operand : op.operands().subspan(sized->first)) {
      std::optional<Dims> numbers = Numbers(sizes_[operand].elements);
      const Type& type = from_.type(operand);
      if (!numbers || !type.IsStatic() || std::ssize(*numbers) != type.ElementCount()) {
        return AsDynamicSlice(op).value_or(same);
      }
      values.push_back(*std::move(numbers));
      from_sizes = from_sizes || sizes_[operand].from_sizes;
    }
    const StaticForm form = MakeStatic(op, *sized, values);
    const Values operands(op.operands().begin(), op.operands().begin() + sized->first);
    if (const absl::Status status = Check(op, form, operands); !status.ok()) {
      if (from_sizes) return At(op.place(), status);
      return same;
    }
    return Replacement{form.kind, to_.tables().Intern(form.attributes), operands};
  }

  absl::Status Check(const OpView& op, const StaticForm& form, ValueSpan operands) const {
    std::vector<Type> types;
    std::vector<Type> results;
    for (const ValueId operand : operands) types.push_back(from_.type(operand));
    for (const ValueId result : op.results()) results.push_back(from_.type(result));
    if (results != form.results) {
      return InvalidInput("INVALID_SIZE", "the op's shape operand contradicts its result's type",
                          "bind sizes that the program allows");
    }
    return ShapeCheck(from_, form.attributes, std::move(types), std::move(results), op.regions())
        .Run(Info(form.kind).shape, OpName(op))
        .status();
  }

  Replacement AsConstant(const OpView& op) {
    std::vector<Scalar> elements;
    for (const Polynomial& element : sizes_[op.result()].elements) {
      elements.push_back(Scalar::Integer(element.constant().value_or(0)));
    }
    const Type& type = op.result_type();
    const std::string literal = absl::c_count(elements, elements[0]) == std::ssize(elements)
                                    ? ScalarLiteral(elements[0], type.element)
                                    : ListLiteral(elements, type);
    return {kConstant, to_.tables().Intern(
                           Attributes().SetText(attr::kValue, AttributeKind::kLiteral, literal))};
  }

  // A tensor.empty has an operand for each size that is still dynamic.
  Replacement WithoutKnownSizes(const OpView& op) const {
    Replacement empty{kEmpty, op.attributes_id()};
    for (const ValueId size : op.operands()) {
      const Polynomials& elements = sizes_[size].elements;
      if (elements.empty() || !Numbers(elements)) empty.operands.push_back(size);
    }
    return empty;
  }

  // A slice whose shape is known, but not its start. CopyOp() takes its one start operand apart.
  std::optional<Replacement> AsDynamicSlice(const OpView& op) {
    if (op.kind() != kRealDynamicSlice || !op.result_type().IsStatic() ||
        op.operand_type(1).dims != Dims{op.result_type().rank()} ||
        Numbers(sizes_[op.operand(3)].elements) != Dims(op.result_type().rank(), 1)) {
      return std::nullopt;
    }
    return Replacement{
        kDynamicSlice,
        to_.tables().Intern(Attributes().SetInts(attr::kSliceSizes, op.result_type().dims)),
        {op.operand(0), op.operand(1)}};
  }

  Values ScalarsOf(ValueId vector) {
    Values scalars;
    const Type& type = from_.type(vector);
    const Polynomials& elements = sizes_[vector].elements;
    for (int64_t i = 0; i < type.dims[0]; ++i) {
      const std::optional<int64_t> known = elements.empty() ? std::nullopt : elements[i].constant();
      scalars.push_back(known ? b_.Integer(*known, type.element)
                              : b_.Reshape(b_.Slice(copies_[vector], 0, i, i + 1), {}));
    }
    return scalars;
  }

  void Adopt(ValueId original, ValueId copy) {
    copies_[original] = copy;
    to_.value(copy).annotation = from_.value(original).annotation;
    to_.value(copy).name = from_.value(original).name;
  }

  RegionId CopyRegion(RegionId id) {
    const Region& region = from_.region(id);
    const RegionId copy = to_.AddRegion();
    for (const ValueId argument : region.arguments) {
      Adopt(argument, to_.AddArgument(copy, from_.value(argument).type));
    }
    for (const OpId op : region.ops) {
      if (const std::optional<Replacement>& replacement = replacements_[op]) {
        CopyOp(from_.op(op), *replacement, copy);
      }
    }
    for (const ValueId result : region.results) to_.region(copy).results.push_back(copies_[result]);
    return copy;
  }

  void CopyOp(const OpView& op, const Replacement& replacement, RegionId into) {
    absl::InlinedVector<RegionId, 2> regions;
    for (const RegionId region : op.regions()) regions.push_back(CopyRegion(region));
    b_.set_region(into);
    b_.set_location(op.location());
    Values operands;
    for (const ValueId operand : replacement.operands) operands.push_back(copies_[operand]);
    if (op.kind() == kRealDynamicSlice && replacement.kind == kDynamicSlice) {
      operands.pop_back();
      for (const ValueId start : ScalarsOf(op.operand(1))) operands.push_back(start);
    }
    absl::InlinedVector<TypeId, 2> types;
    for (const ValueId result : op.results()) types.push_back(from_.value(result).type);
    const OpId copy = to_.AddOp(
        into, {replacement.kind, operands, types, replacement.attributes, regions, op.location()});
    for (int i = 0; i < op.result_count(); ++i) Adopt(op.result(i), to_.op(copy).result(i));
  }

  const Program& from_;
  const Sizes& sizes_;
  Context& context_;
  Program to_;
  Builder b_;
  IdVector<OpId, std::optional<Replacement>> replacements_;  // Nothing for an op that is left out.
  IdVector<ValueId, ValueId> copies_;
};

}  // namespace
}  // namespace sizes

namespace {

// Rules trust stand-ins, so a request cannot bring its own.
void DropStandIns(Program& program) {
  Tables& tables = program.tables();
  const auto has_them = [&](AttributesId id) { return tables[id].Has(kStandIns); };
  if (std::ranges::none_of(tables.attributes_ids(), has_them)) return;
  for (const OpId id : program.op_ids()) {
    const AttributesId attributes = program.op(id).attributes_id();
    if (has_them(attributes))
      program.SetAttributes(id, tables.Intern(Attributes(tables[attributes]).Remove(kStandIns)));
  }
}

bool HasDynamicSizes(const Program& program) {
  const Tables& tables = program.tables();
  const auto is_dynamic = [&](TypeId type) { return !tables.IsStatic(type); };
  if (std::ranges::any_of(tables.type_ids(), is_dynamic) &&
      std::ranges::any_of(program.value_ids(),
                          [&](ValueId value) { return is_dynamic(program.type_id(value)); })) {
    return true;
  }
  return std::ranges::any_of(program.op_ids(),
                             [&](OpId id) { return SizeOperandsOf(program.op(id)).has_value(); });
}

}  // namespace

absl::Status RefineSizes(Program& program, Context& context) {
  ASSIGN_OR_RETURN(const sizes::Sizes sizes, sizes::InferSizes(program, context));
  ASSIGN_OR_RETURN(Program refined, sizes::Rewriter(program, sizes, context).Run());
  program = std::move(refined);
  return absl::OkStatus();
}

absl::Status RelateDynamicSizes(Program& program, Context& context) {
  DropStandIns(program);
  // The ops of the shard dialect need none.
  if (!HasDynamicSizes(program) || program.interface().dialect == Dialect::kShard)
    return absl::OkStatus();
  RETURN_IF_ERROR(RefineSizes(program, context));
  RETURN_IF_ERROR(Validate(program, context));
  return AddStandIns(program, context);
}

}  // namespace shardc
