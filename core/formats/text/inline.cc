#include "core/formats/text/inline.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "core/base/arithmetic.h"
#include "core/base/diagnostic.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "core/formats/text/call_marks.h"
#include "core/formats/text/limit_errors.h"
#include "core/formats/text/nested_origins.h"

namespace shardc {
namespace {

// What a region amounts to once its calls are inlined.
struct Extent {
  int64_t ops = 0;
  int64_t values = 0;  // Uses and definitions.
  int64_t depth = 0;   // Of the regions and calls inside it.

  void Include(const Extent& inner) {
    ops = SaturatingAdd(ops, inner.ops);
    values = SaturatingAdd(values, inner.values);
    depth = std::max(depth, inner.depth + 1);
  }
};

// Tells the ops that hold or call other ops from the many that do not.
class Nesting {
 public:
  explicit Nesting(const Tables& tables) {
    for (const AttributesId id : tables.attributes_ids())
      lists_functions_.Add(tables[id].Has(kCalledComputations) ? 1 : 0);
  }

  bool IsLeaf(const OpView& op) const {
    return op.regions().empty() && op.kind() != OpKind::kCall &&
           lists_functions_[op.attributes_id()] == 0;
  }

 private:
  IdVector<AttributesId, char> lists_functions_;
};

// Checks the calls that can be reached, and measures each function once.
class CallChecker {
 public:
  CallChecker(const Program& program, absl::Span<const Function> functions, const Nesting& nesting,
              Context& context)
      : program_(program),
        nesting_(nesting),
        functions_(functions),
        context_(context),
        entered_(functions.size()),
        extents_(functions.size()) {}

  absl::StatusOr<Extent> MeasureRegion(RegionId id, int64_t depth) {
    const Limits& limits = context_.limits();
    if (depth > limits.max_nesting) return NestedTooDeeply(limits);
    const Region& region = program_.region(id);
    Extent extent{.values = std::ssize(region.arguments) + std::ssize(region.results)};
    for (const OpId op : region.ops) {
      if (absl::Status status = MeasureOp(program_.op(op), depth, extent); !status.ok()) {
        return At(program_.op(op).place(), std::move(status));
      }
    }
    RETURN_IF_ERROR(context_.Poll(std::ssize(region.ops) / 16));
    return extent;
  }

 private:
  absl::Status MeasureOp(const OpView& op, int64_t depth, Extent& extent) {
    extent.ops += 1;
    extent.values += op.operand_count() + op.result_count();
    if (!nesting_.IsLeaf(op)) RETURN_IF_ERROR(MeasureInside(op, depth, extent));
    const Limits& limits = context_.limits();
    if (depth + extent.depth > limits.max_nesting) return NestedTooDeeply(limits);
    if (extent.ops > limits.max_ops || extent.values / kValuesPerOp > limits.max_ops) {
      return TooManyOps(limits);
    }
    return absl::OkStatus();
  }

  absl::Status MeasureInside(const OpView& op, int64_t depth, Extent& extent) {
    for (const RegionId region : op.regions()) {
      ASSIGN_OR_RETURN(const Extent inner, MeasureRegion(region, depth + 1));
      extent.Include(inner);
    }
    const bool is_call = op.kind() == OpKind::kCall;
    if (is_call && op.attributes().Ints(kCallee).size() != 1) return Bug("a call has no callee");
    for (const int64_t index : op.attributes().Ints(is_call ? kCallee : kCalledComputations)) {
      ASSIGN_OR_RETURN(const Extent inner, MeasureFunction(index, depth + 1));
      extent.Include(inner);
      if (is_call) RETURN_IF_ERROR(CheckCall(op, functions_[index]));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Extent> MeasureFunction(int64_t index, int64_t depth) {
    const bool listed = index >= 0 && index < std::ssize(functions_);
    const std::string_view name = listed ? functions_[index].name : "";
    if (!listed || !functions_[index].body.valid()) {
      return InvalidInput("UNDEFINED_FUNCTION",
                          absl::StrCat("function `", name, "` is not defined"),
                          "add its body to the program");
    }
    if (const std::optional<Extent>& known = extents_[index]) return *known;
    if (entered_[index]) {
      return Unsupported("RECURSIVE_CALL",
                         absl::StrCat("function `", name, "` calls itself, directly or not"),
                         "write the recursion as a while loop");
    }
    entered_[index] = true;
    ASSIGN_OR_RETURN(const Extent extent, MeasureRegion(functions_[index].body, depth));
    extents_[index] = extent;
    return extent;
  }

  absl::Status CheckCall(const OpView& call, const Function& callee) const {
    const Region& body = program_.region(callee.body);
    RETURN_IF_ERROR(CheckTypes("argument", call.operands(), body.arguments, callee));
    const absl::InlinedVector<ValueId, 8> results(call.results().begin(), call.results().end());
    return CheckTypes("result", results, body.results, callee);
  }

  absl::Status CheckTypes(std::string_view role, ValueSpan given, ValueSpan wanted,
                          const Function& callee) const {
    const auto mismatch = [&](std::string_view what, auto in_call, auto in_callee) {
      return InvalidInput("CALL_MISMATCH",
                          absl::StrCat(what, " is ", in_call, " in the call, but ", in_callee,
                                       " in `", callee.name, "`"),
                          "make the call agree with the function");
    };
    if (given.size() != wanted.size()) {
      return mismatch(absl::StrCat("the number of ", role, "s"), given.size(), wanted.size());
    }
    for (size_t i = 0; i < given.size(); ++i) {
      if (program_.value(given[i]).type == program_.value(wanted[i]).type) continue;
      return mismatch(absl::StrCat(role, " ", i), FormatType(program_.type(given[i])),
                      FormatType(program_.type(wanted[i])));
    }
    return absl::OkStatus();
  }

  const Program& program_;
  const Nesting& nesting_;
  absl::Span<const Function> functions_;
  Context& context_;
  std::vector<bool> entered_;
  std::vector<std::optional<Extent>> extents_;
};

// No function is ever inside itself, so one map from old values to new serves all its copies.
class Copier {
 public:
  Copier(const Program& from, absl::Span<const Function> functions, const Nesting& nesting,
         Program& to, Context& context)
      : from_(from),
        nesting_(nesting),
        functions_(functions),
        to_(to),
        context_(context),
        marks_(to),
        copies_(from.value_ids().size()),
        origins_(from.tables()) {}

  absl::StatusOr<RegionId> CopyRegion(RegionId id, const Surroundings& around) {
    const Region& region = from_.region(id);
    const RegionId copy = to_.AddRegion();
    for (const ValueId argument : region.arguments) {
      Adopt(argument, to_.AddArgument(copy, from_.value(argument).type));
    }
    to_.region(copy).ops.reserve(region.ops.size());
    RETURN_IF_ERROR(CopyOps(region, copy, around));
    for (const ValueId result : region.results) {
      to_.region(copy).results.push_back(copies_[result]);
    }
    return copy;
  }

 private:
  absl::Status CopyOps(const Region& region, RegionId into, const Surroundings& around) {
    for (const OpId id : region.ops) {
      RETURN_IF_ERROR(context_.Poll());
      const OpView op = from_.op(id);
      Location location = op.location();
      location.origin = origins_.Of(location.origin, around);
      if (nesting_.IsLeaf(op)) {
        AddCopy(op, op.attributes_id(), {}, into, location);
        continue;
      }
      const Surroundings inside = around.Inside(op, location.origin);
      RETURN_IF_ERROR(op.kind() == OpKind::kCall ? CopyCallee(op, into, location, inside)
                                                 : CopyOp(op, into, location, inside));
    }
    return absl::OkStatus();
  }

  absl::Status CopyOp(const OpView& op, RegionId into, const Location& location,
                      const Surroundings& inside) {
    absl::InlinedVector<RegionId, 2> regions(op.regions().begin(), op.regions().end());
    AttributesId attributes = op.attributes_id();
    if (const DimSpan called = op.attributes().Ints(kCalledComputations); !called.empty()) {
      for (const int64_t index : called) regions.push_back(functions_[index].body);
      attributes = to_.tables().Intern(Attributes(op.attributes()).Remove(kCalledComputations));
    }
    for (RegionId& region : regions) {
      ASSIGN_OR_RETURN(region, CopyRegion(region, inside));
    }
    AddCopy(op, attributes, regions, into, location);
    return absl::OkStatus();
  }

  void AddCopy(const OpView& op, AttributesId attributes, absl::Span<const RegionId> regions,
               RegionId into, const Location& location) {
    const ValueSpan operands = op.operands();
    const IdRange<ValueId> results = op.results();
    if (operands_.size() < operands.size()) operands_.resize(operands.size());
    if (std::ssize(types_) < results.size()) types_.resize(results.size());
    ValueId* next_operand = operands_.data();
    TypeId* next_type = types_.data();
    for (const ValueId operand : operands) *next_operand++ = copies_[operand];
    for (const ValueId result : results) *next_type++ = from_.type_id(result);
    const IdRange<ValueId> copies(ValueId(to_.value_ids().size()), results.size());
    const OpId copy = to_.AddOp(into, {op.kind(),
                                       {operands_.data(), operands.size()},
                                       {types_.data(), static_cast<size_t>(results.size())},
                                       attributes,
                                       regions,
                                       location});
    for (int i = 0; i < results.size(); ++i) Adopt(results[i], copies[i]);
    marks_.Mark(copy);
  }

  absl::Status CopyCallee(const OpView& call, RegionId into, const Location& location,
                          const Surroundings& inside) {
    const Function& callee = functions_[call.attributes().Int(kCallee)];
    const Region& body = from_.region(callee.body);
    for (int i = 0; i < call.operand_count(); ++i) {
      const ValueId argument = body.arguments[i];
      copies_[argument] =
          Constrained(copies_[call.operand(i)], from_.value(argument).annotation, into, location);
    }
    const OpId first_copied(to_.op_ids().size());
    const CallMarks::OpenCall open = marks_.Enter(call.attributes());
    RETURN_IF_ERROR(CopyOps(body, into, inside));
    for (int i = 0; i < call.result_count(); ++i) {
      const Value& result = from_.value(call.result(i));
      // As in Shardy, what the call says of a result goes before what the function says.
      const AnnotationId annotation = result.annotation.valid() || callee.result_annotations.empty()
                                          ? result.annotation
                                          : callee.result_annotations[i];
      const ValueId copy = Constrained(copies_[body.results[i]], annotation, into, location);
      if (to_.value(copy).op >= first_copied) to_.value(copy).name = result.name;
      copies_[call.result(i)] = copy;
    }
    marks_.Leave(open, call, copies_);
    return absl::OkStatus();
  }

  ValueId Constrained(ValueId value, AnnotationId annotation, RegionId into,
                      const Location& location) {
    if (!annotation.valid()) return value;
    const TypeId type = to_.value(value).type;
    const OpId op = to_.AddOp(into, {.kind = OpKind::kShardingConstraint,
                                     .operands = {&value, 1},
                                     .result_types = {&type, 1},
                                     .location = location});
    const ValueId result = to_.op(op).result();
    to_.value(result).annotation = annotation;
    return result;
  }

  void Adopt(ValueId original, ValueId copy) {
    const Value& from = from_.value(original);
    Value& to = to_.value(copy);
    to.name = from.name;
    to.annotation = from.annotation;
    copies_[original] = copy;
  }

  const Program& from_;
  const Nesting& nesting_;
  absl::Span<const Function> functions_;
  Program& to_;
  Context& context_;
  CallMarks marks_;
  IdVector<ValueId, ValueId> copies_;
  NestedOrigins origins_;
  // Room for those of the largest op so far.
  std::vector<ValueId> operands_;
  std::vector<TypeId> types_;
};

// Whether it has other functions, or ops that a rewrite has left in no region.
bool HasMoreThanMain(const Program& program) {
  size_t placed = 0;
  for (const RegionId id : program.region_ids()) {
    if (id != program.interface().main && !program.region(id).parent.valid()) return true;
    placed += program.region(id).ops.size();
  }
  return std::cmp_less(placed, program.op_ids().size());
}

// JAX writes the origins within a manual region as it does those within a function.
bool HasRelativeOrigins(const Program& program) {
  return std::ranges::any_of(program.region_ids(), [&](RegionId id) {
    const OpId parent = program.region(id).parent;
    return parent.valid() && program.op(parent).kind() == OpKind::kManualComputation &&
           program.op(parent).location().origin.valid();
  });
}

}  // namespace

absl::StatusOr<Program> Inline(Program program, absl::Span<const Function> functions,
                               Context& context) {
  const RegionId main = program.interface().main;
  const Nesting nesting(program.tables());
  ASSIGN_OR_RETURN(const Extent extent,
                   CallChecker(program, functions, nesting, context).MeasureRegion(main, 0));
  if (!HasMoreThanMain(program) && !HasRelativeOrigins(program)) return program;

  Program inlined(program.shared_tables());
  inlined.Reserve(static_cast<int32_t>(extent.ops));
  ASSIGN_OR_RETURN(const RegionId copy,
                   Copier(program, functions, nesting, inlined, context).CopyRegion(main, {}));
  inlined.interface() = std::move(program.interface());
  inlined.interface().main = copy;
  return inlined;
}

}  // namespace shardc
