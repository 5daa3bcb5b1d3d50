#include "core/formats/hlo/import.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/diagnostic.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "core/formats/hlo/idioms.h"
#include "core/formats/hlo/importer.h"
#include "core/formats/hlo/values.h"
#include "core/formats/text/limit_errors.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/inlined_calls.h"
#include "core/ops/memory_kinds.h"
#include "core/ops/table.h"

namespace shardc::hlo {

absl::Status Importer::Run() {
  ASSIGN_OR_RETURN(program_.interface().main, ToRegion(module_.entry, {}, /*fused=*/false));
  DescribePorts();
  origins_.Finish(context_.keeps_call_stacks());
  for (const OpId id : program_.op_ids()) {
    RETURN_IF_ERROR(context_.Poll());
    const OpView op = program_.op(id);
    if (op.kind() == OpKind::kWhile && !op.attributes().Has(kKnownTripCount)) {
      program_.SetAttributes(id, LoopAttributes(CountedTrips(op)));
    } else if (Has(op, Trait::kCommunicates) && !op.location().origin.valid()) {
      SetOrigin(id, OriginOfOperand(op));
    } else {
      RestoreProduct(id, program_);
    }
  }
  return cursor_.status();
}

// The same value may be narrower in one place than in another on a TPU, so only sizes count.
absl::Status Importer::CheckShape(ValueSpan values, Arrays arrays, std::string_view what) const {
  const auto agree = [&](ValueId value, const Array& array) {
    const TypeId type = program_.value(value).type;
    return type == array.type || tables_[type].dims == tables_[array.type].dims;
  };
  if (std::ranges::equal(values, arrays, agree)) return absl::OkStatus();
  return Damaged(absl::StrCat("the shape of ", what, " does not fit what it is given"));
}

std::vector<Array> Importer::ParametersOf(const Computation& computation) const {
  std::vector<Array> arrays;
  for (const int32_t parameter : computation.parameters) {
    const Arrays own = module_.ArraysOf(computation.instructions[parameter].shape);
    arrays.insert(arrays.end(), own.begin(), own.end());
  }
  return arrays;
}

// Appends the ops of a computation to the current region, and gives its root.
absl::StatusOr<Values> Importer::Inline(ComputationId id, ValueSpan arguments) {
  if (!id.valid()) return Damaged("the instruction does not name what it calls");
  if (++depth_ > context_.limits().max_nesting) return NestedTooDeeply(context_.limits());
  const Computation& computation = module_.computations[id];
  RETURN_IF_ERROR(CheckShape(arguments, ParametersOf(computation), "a parameter"));
  const Location outer = out_.location;
  std::vector<Values> values(computation.instructions.size());
  for (const int32_t parameter : computation.parameters) {
    values[parameter] = First(arguments, ShapeOf(computation.instructions[parameter]).array_count);
    arguments.remove_prefix(values[parameter].size());
  }
  for (size_t i = 0; i < values.size(); ++i) {
    const Instruction& instruction = computation.instructions[i];
    const absl::Status status = Read(computation, instruction, values, values[i]);
    if (!status.ok()) return At(PlaceOf(instruction.location), status);
  }
  out_.location = outer;
  --depth_;
  return std::move(values[computation.root]);
}

// A region that runs the computation on `captured`, or else on arguments of its own.
absl::StatusOr<RegionId> Importer::ToRegion(ComputationId id, std::optional<ValueSpan> captured,
                                            bool fused) {
  if (!id.valid()) return Damaged("the instruction does not name what it calls");
  const RegionId outer = std::exchange(out_.region, program_.AddRegion());
  const Mode mode = std::exchange(mode_, {.fused = fused});
  const Values own = captured.has_value()
                         ? Values()
                         : out_.AddArguments(out_.region, ParametersOf(module_.computations[id]));
  ASSIGN_OR_RETURN(const Values results, Inline(id, captured.value_or(own)));
  program_.region(out_.region).results.assign(results.begin(), results.end());
  mode_ = mode;
  return std::exchange(out_.region, outer);
}

const Shape& Importer::ShapeOf(const Instruction& instruction) const {
  return module_.shapes[instruction.shape];
}

// The values of `part`, which is `whole` or lies in it.
ValueSpan Importer::PartOf(ValueSpan values, ShapeId whole, ShapeId part) const {
  const Shape& shape = module_.shapes[part];
  return values.subspan(shape.first_array - module_.shapes[whole].first_array, shape.array_count);
}

// Calls can make a short text a long program, so all that is visited counts as ops.
absl::Status Importer::Charge(int64_t work, size_t values) {
  work += static_cast<int64_t>(values) / kValuesPerOp;
  work_ += work;
  const int64_t most = context_.limits().max_ops;
  if (work_ > most || program_.op_ids().size() > most) return TooManyOps(context_.limits());
  return context_.Poll(work);
}

absl::Status Importer::Read(const Computation& computation, const Instruction& instruction,
                            const std::vector<Values>& values, Values& results) {
  const Arrays arrays = module_.ArraysOf(instruction.shape);
  RETURN_IF_ERROR(Charge(instruction.work, arrays.size()));
  if (instruction.opcode == "parameter") return absl::OkStatus();
  out_.location = instruction.location;
  Values operands;
  for (Operand operand : instruction.operands) {
    if (instruction.opcode == "get-tuple-element") {
      const std::vector<ShapeId>& elements = module_.shapes[operand.shape].elements;
      const Dims index = NumbersIn(instruction["index"]);
      if (index.size() != 1 || index[0] >= std::ssize(elements)) {
        return Damaged("the operand has no such element");
      }
      operand.shape = elements[index[0]];
    }
    const ValueSpan part =
        PartOf(values[operand.instruction], computation.instructions[operand.instruction].shape,
               operand.shape);
    RETURN_IF_ERROR(Charge(0, part.size()));
    Extend(operands, part);
  }
  ASSIGN_OR_RETURN(results, Apply({instruction, instruction.opcode, operands, arrays}));
  return CheckShape(results, arrays, "the result");
}

absl::StatusOr<Values> Importer::Apply(const Call& call) {
  std::string_view opcode = call.opcode;
  if (opcode == "get-tuple-element") NoteMember(call);
  if (opcode == "tuple" || opcode == "get-tuple-element" || opcode == "opt-barrier" ||
      opcode == "add-dependency" || opcode == "domain" || opcode.ends_with("-update")) {
    return First(call.operands, opcode == "tuple" ? call.operands.size() : call.results.size());
  }
  out_.location.origin = origins_.Of(call.instruction);
  if (opcode == "fusion") return Fusion(call);
  if (opcode == "call" || opcode == "async") return CallOf(call);
  if (const std::optional<OpKind> kind = CollectiveNamed(opcode)) return Collective(*kind, call);
  if (!IsControl(opcode)) return Local(call);
  if (mode_.fused) return Damaged(absl::StrCat(Quoted(opcode), " cannot stand in a kernel"));
  if (opcode == "while") return Loop(call);
  if (opcode == "conditional") return Branches(call);
  if (IsSendOrReceive(opcode)) return SendOrReceive(call);
  return opcode.ends_with("-done") ? Done(call) : Start(call);
}

absl::StatusOr<Values> Importer::CallOf(const Call& call) {
  const Instruction& instruction = call.instruction;
  const ComputationId callee = instruction.CalleeAs(call.opcode == "call" ? "to_apply" : "calls");
  const bool on_host = instruction["async_execution_thread"] == "\"host\"";
  if (!on_host || !callee.valid() || contents_[callee].communicates) {
    return Inline(callee, call.operands);
  }
  Attributes attributes;
  attributes.SetText(attr::kOpName, AttributeKind::kString, "host computation")
      .SetText(kFrontendAttributes, AttributeKind::kRaw, R"({_xla_compute_type = "host"})");
  return out_.Add(OpKind::kUnknown, call.operands, call.results, tables_.Intern(attributes));
}

AttributesId Importer::LoopAttributes(std::optional<int64_t> trips) {
  if (!trips.has_value()) return Tables::kNoAttributes;
  return tables_.Intern(Attributes().SetInt(kKnownTripCount, *trips));
}

absl::StatusOr<Values> Importer::Loop(const Call& call) {
  ASSIGN_OR_RETURN(const RegionId test,
                   ToRegion(call.instruction.CalleeAs("condition"), {}, /*fused=*/false));
  ASSIGN_OR_RETURN(const RegionId body,
                   ToRegion(call.instruction.CalleeAs("body"), {}, /*fused=*/false));
  const Region& inner = program_.region(body);
  for (const ValueSpan lanes : {call.operands, ValueSpan(program_.region(test).arguments),
                                ValueSpan(inner.arguments), ValueSpan(inner.results)}) {
    RETURN_IF_ERROR(CheckShape(lanes, call.results, "the loop's state"));
  }
  if (program_.region(test).results.size() != 1) return Damaged("the condition is no scalar");
  // JSON leaves out a count of 0.
  const std::string_view known = EntryOf(call.instruction["backend_config"], "known_trip_count");
  const std::optional<int64_t> trips = known == "{}" ? 0 : CountOf(known, "n");
  return out_.Add(OpKind::kWhile, call.operands, call.results, LoopAttributes(trips), {test, body});
}

absl::StatusOr<Values> Importer::Branches(const Call& call) {
  const Instruction& instruction = call.instruction;
  std::vector<ComputationId> arms;
  for (const std::string_view role :
       {"true_computation", "false_computation", "branch_computations"}) {
    for (const Callee& callee : instruction.callees) {
      if (callee.role == role) arms.push_back(callee.computation);
    }
  }
  if (arms.empty() || instruction.operands.size() != arms.size() + 1 ||
      module_.shapes[instruction.operands[0].shape].array_count != 1) {
    return Damaged("the conditional has not an index and one operand for each branch");
  }
  std::vector<RegionId> regions;
  ValueSpan rest = call.operands.subspan(1);
  for (size_t i = 0; i < arms.size(); ++i) {
    const size_t count = module_.shapes[instruction.operands[i + 1].shape].array_count;
    ASSIGN_OR_RETURN(const RegionId arm, ToRegion(arms[i], rest.first(count), /*fused=*/false));
    RETURN_IF_ERROR(CheckShape(program_.region(arm).results, call.results, "the result"));
    regions.push_back(arm);
    rest.remove_prefix(count);
  }
  return out_.Add(OpKind::kCase, call.operands.first(1), call.results, Tables::kNoAttributes,
                  regions);
}

AttributesId Importer::PortAttributes(const Array& array, bool donated) {
  Attributes attributes;
  if (array.on_host) attributes.SetText(kMemoryKind, AttributeKind::kRaw, "\"pinned_host\"");
  if (donated) attributes.SetText(attr::kBufferDonor, AttributeKind::kRaw, "true");
  return tables_.Intern(attributes);
}

void Importer::DescribePorts() {
  const Computation& entry = module_.computations[module_.entry];
  Program::Interface& interface = program_.interface();
  std::vector<ShapeId> shapes;
  for (const int32_t parameter : entry.parameters) {
    shapes.push_back(entry.instructions[parameter].shape);
  }
  std::vector<bool> donated(program_.main().arguments.size());
  for (const int64_t i : AliasedArguments(Find(module_.fields, "input_output_alias"), shapes)) {
    donated[i] = true;
  }
  for (const int32_t index : entry.parameters) {
    const Instruction& parameter = entry.instructions[index];
    const Arrays arrays = module_.ArraysOf(parameter.shape);
    const std::string_view name =
        arrays.size() == 1 ? Decoded(EntryOf(parameter["metadata"], "op_name"), tables_) : "";
    for (const Array& array : arrays) {
      const size_t position = interface.arguments.size();
      interface.arguments.push_back(
          {.name = name.empty() ? tables_.Keep(absl::StrCat("%arg", position)) : name,
           .attributes = PortAttributes(array, donated[position]),
           .location = parameter.location});
    }
  }
  const Instruction& root = entry.instructions[entry.root];
  for (const Array& array : module_.ArraysOf(root.shape)) {
    interface.results.push_back(
        {.attributes = PortAttributes(array, false), .location = root.location});
  }
}

absl::Status Import(const Module& module, Cursor& cursor, DeviceLists& lists, Context& context,
                    Program& program, Compilation& compilation) {
  return Importer(module, cursor, lists, context, program, compilation).Run();
}

}  // namespace shardc::hlo
