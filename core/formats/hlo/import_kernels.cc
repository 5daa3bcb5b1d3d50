// Imports what runs on one device: fusions, single ops, and copies to and from the host.
#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/diagnostic.h"
#include "core/base/status_macros.h"
#include "core/formats/exchanges.h"
#include "core/formats/hlo/importer.h"
#include "core/formats/hlo/values.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/table.h"
#include "core/ops/user_collectives.h"

namespace shardc::hlo {
namespace {

bool AnyOnHost(Arrays arrays) { return std::ranges::any_of(arrays, &Array::on_host); }

}  // namespace

// The arguments that a list such as `{ {0}: (1, {}, may-alias) }` names, among all their arrays.
Dims Importer::AliasedArguments(std::string_view list, absl::Span<const ShapeId> arguments) {
  Dims aliased;
  if (list.empty()) return aliased;
  Dims firsts = {0};
  for (const ShapeId id : arguments)
    firsts.push_back(firsts.back() + module_.shapes[id].array_count);
  cursor_.Within(list, [&] {
    cursor_.List('{', '}', [&] {
      const char* start = cursor_.Here();
      ReadIntegers(cursor_, '{', '}');
      cursor_.Expect(':');
      cursor_.Expect('(');
      const int64_t number = cursor_.Integer();
      cursor_.Expect(',');
      const Dims path = ReadIntegers(cursor_, '{', '}');
      cursor_.SkipUntil("");
      cursor_.Expect(')');
      ShapeId part = number >= 0 && number < std::ssize(arguments) ? arguments[number] : ShapeId();
      for (const int64_t index : path) {
        const bool exists =
            part.valid() && index >= 0 && index < std::ssize(module_.shapes[part].elements);
        part = exists ? module_.shapes[part].elements[index] : ShapeId();
      }
      if (!part.valid()) return cursor_.Fail(start, Damaged("the alias names no argument"));
      if (module_.shapes[part].array_count == 0) return;
      aliased.push_back(firsts[number] + module_.shapes[part].first_array -
                        module_.shapes[arguments[number]].first_array);
    });
  });
  return aliased;
}

Attributes& Importer::NoteOverwrites(const Instruction& instruction, Attributes& attributes) {
  const std::string_view list = instruction["output_to_operand_aliasing"];
  if (list.empty()) return attributes;
  std::vector<ShapeId> shapes;
  for (const Operand& operand : instruction.operands) shapes.push_back(operand.shape);
  return attributes.SetInts(kOverwrites, AliasedArguments(list, shapes));
}

Values Importer::AddFusion(const Call& call, std::string_view name, RegionId region) {
  Attributes attributes;
  attributes.SetText(attr::kOpName, AttributeKind::kString, name).SetInt(kFusion, 1);
  return out_.Add(OpKind::kUnknown, call.operands, call.results,
                  tables_.Intern(NoteOverwrites(call.instruction, attributes)), {region});
}

absl::StatusOr<Values> Importer::Kernel(const Call& call, ComputationId callee) {
  const Computation& computation = module_.computations[callee];
  RETURN_IF_ERROR(CheckShape(call.operands, ParametersOf(computation), "a parameter"));
  ASSIGN_OR_RETURN(const RegionId region, ToRegion(callee, {}, /*fused=*/true));
  RETURN_IF_ERROR(CheckShape(program_.region(region).results, call.results, "the result"));
  const std::vector<OpId>& ops = program_.region(region).ops;
  for (auto op = ops.rbegin(); op != ops.rend() && !out_.location.origin.valid(); ++op) {
    out_.location.origin = program_.op(*op).location().origin;
  }
  return AddFusion(call, contents_[callee].main_opcode, region);
}

bool Importer::TouchesHost(const Call& call) const {
  const auto on_host = [&](const Operand& operand) {
    return AnyOnHost(module_.ArraysOf(operand.shape));
  };
  return AnyOnHost(call.results) || std::ranges::any_of(call.instruction.operands, on_host);
}

// One that communicates, loops or copies to the host is no single kernel, so it is taken apart.
absl::StatusOr<Values> Importer::Fusion(const Call& call) {
  const ComputationId callee = call.instruction.CalleeAs("calls");
  if (!callee.valid() || mode_.fused) return Inline(callee, call.operands);
  const Contents& contents = contents_[callee];
  if (contents.ends_chain) return EndChain(call);
  if (contents.communicates && !contents.starts_chain &&
      (ChainOf(call.operands).has_value() ||
       module_.computations[callee].name.starts_with("async_collective_fusion"))) {
    return ContinueChain(call, callee);
  }
  ASSIGN_OR_RETURN(std::optional<Values> scattered, FusedReduceScatter(call, callee));
  if (scattered.has_value()) return *std::move(scattered);
  if (!contents.communicates && !contents.has_control && !TouchesHost(call)) {
    return Kernel(call, callee);
  }
  const Mode outer = mode_;
  mode_.async |= contents.starts_chain;
  absl::StatusOr<Values> results = Inline(callee, call.operands);
  mode_ = outer;
  return results;
}

ValueId Importer::Move(ValueId value, const Array& to) {
  const AttributesId attributes = tables_.Intern(Attributes().SetText(
      attr::kCallTargetName, AttributeKind::kString, to.on_host ? "MoveToHost" : "MoveToDevice"));
  return out_.Add(OpKind::kCustomCall, {value}, {{program_.value(value).type, to.stored_bytes}},
                  attributes)[0];
}

// The layouts say which values lie on the host. The IR says it by the ops that move them.
Values Importer::AcrossMemories(const Call& call, const LocalOp& op) {
  const absl::Span<const Operand> operands = call.instruction.operands;
  const bool from_host = !operands.empty() && AnyOnHost(module_.ArraysOf(operands[0].shape));
  const bool stays =
      from_host && Info(op.kind).Has(Trait::kUpdates | Trait::kPicksElements | Trait::kView);
  const bool copies = call.opcode == "copy" && call.operands.size() == call.results.size();
  Values results = copies ? First(call.operands, call.operands.size()) : AddLocal(call, op);
  for (size_t i = 0; i < results.size(); ++i) {
    if (copies || call.results[i].on_host != stays) results[i] = Move(results[i], call.results[i]);
  }
  return results;
}

Values Importer::AddLocal(const Call& call, const LocalOp& op) {
  const AttributesId attributes = tables_.Intern(op.attributes);
  // After XLA has chosen layouts, only a bitcast is free, and a copy is there to be made.
  const bool moves_data =
      call.opcode == "copy" || (Info(op.kind).Has(Trait::kView) && call.opcode != "bitcast");
  if (!op.computed.valid() && (mode_.fused || !moves_data || TouchesHost(call))) {
    return out_.Add(op.kind, call.operands, call.results, attributes);
  }
  const auto compute = [&](ValueSpan operands) {
    if (!op.computed.valid()) return out_.Add(op.kind, operands, call.results, attributes);
    Values results = {
        out_.View(out_.Add(op.kind, operands, {{op.computed}}, attributes)[0], call.results[0])};
    Extend(results, out_.Placeholders(call.results.subspan(1)));
    return results;
  };
  if (mode_.fused) return compute(call.operands);
  const RegionId outer = std::exchange(out_.region, program_.AddRegion());
  std::vector<Array> parameters;
  for (const ValueId operand : call.operands) parameters.push_back(out_.ArrayOf(operand));
  const Values results = compute(out_.AddArguments(out_.region, parameters));
  program_.region(out_.region).results.assign(results.begin(), results.end());
  const RegionId region = std::exchange(out_.region, outer);
  return AddFusion(call, op.computed.valid() ? TargetOf(call.instruction) : call.opcode, region);
}

absl::StatusOr<Values> Importer::Local(const Call& call) {
  const Instruction& instruction = call.instruction;
  if (!mode_.fused && TargetOf(instruction) == kChainStart) return StartChain(call);
  ASSIGN_OR_RETURN(LocalOp op, local_ops_.Of(call));
  const bool exchanges =
      op.kind == OpKind::kCustomCall && SeemsToCommunicate(op.attributes, program_, context_);
  if (exchanges) op.attributes.SetInt(kOpaqueExchange, 1);
  if (op.kind == OpKind::kCustomCall) NoteOverwrites(instruction, op.attributes);
  const auto communicates = [&](const Callee& callee) {
    return contents_[callee.computation].communicates;
  };
  if ((exchanges && mode_.fused) || std::ranges::any_of(instruction.callees, communicates) ||
      !instruction["replica_groups"].empty() || !instruction["source_target_pairs"].empty()) {
    return Unsupported(
        "UNSUPPORTED_HLO",
        absl::StrCat(Quoted(call.opcode), " communicates in a way that shardc cannot count"),
        "check that the text is as XLA printed it, or use a newer shardc");
  }
  return !mode_.fused && TouchesHost(call) ? AcrossMemories(call, op) : AddLocal(call, op);
}

}  // namespace shardc::hlo
