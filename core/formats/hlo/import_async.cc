// Imports collectives, and whatever else starts at one instruction and ends at another.
#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/strip.h"
#include "core/base/status_macros.h"
#include "core/formats/hlo/importer.h"
#include "core/formats/hlo/values.h"
#include "core/ops/table.h"

namespace shardc::hlo {

// The element of a start's shape that the done gives. The other of the first two is its operands.
// Only an all-reduce has its results alone, which are `count` arrays.
ShapeId Importer::ResultOfStart(std::string_view opcode, ShapeId start, size_t count) const {
  const Shape& shape = module_.shapes[start];
  if (opcode == "all-reduce" && std::cmp_equal(shape.array_count, count)) return start;
  if (shape.elements.size() < 2) return {};
  const auto is_tuple = [&](int i) { return !module_.shapes[shape.elements[i]].elements.empty(); };
  return shape.elements[opcode == "copy" && is_tuple(0) == is_tuple(1) ? 0 : 1];
}

// An op that has started holds its operands until it is done, but for one that it writes over.
bool Importer::IsStillRead(ValueId operand, ValueSpan results) const {
  const OpId maker = results.empty() ? OpId() : program_.value(results[0]).op;
  if (!maker.valid()) return true;
  const OpView op = program_.op(maker);
  if (op.kind() == OpKind::kRaggedAllToAll) return operand != op.operand(1);
  if (Has(op, Trait::kUpdates)) return operand != op.operand(0);
  return op.kind() != OpKind::kAllReduce && !IsFusion(op);
}

absl::StatusOr<Values> Importer::Start(const Call& call) {
  const Instruction& instruction = call.instruction;
  const std::string_view opcode = absl::StripSuffix(call.opcode, "-start");
  const ShapeId result = ResultOfStart(opcode, instruction.shape, call.operands.size());
  if (!result.valid() || call.opcode != instruction.opcode || opcode.ends_with("-done") ||
      IsSendOrReceive(opcode)) {
    return Damaged("the start has no tuple of its operands and its results");
  }
  const Mode outer = mode_;
  const bool async = mode_.async = EntryOf(instruction["backend_config"], "is_sync") != "true";
  ASSIGN_OR_RETURN(Values results,
                   Apply({instruction, opcode, call.operands, module_.ArraysOf(result)}));
  mode_ = outer;
  if (result == instruction.shape) return results;
  Values state;
  const std::vector<ShapeId>& elements = ShapeOf(instruction).elements;
  for (size_t i = 0; i < elements.size(); ++i) {
    const Arrays arrays = module_.ArraysOf(elements[i]);
    if (elements[i] == result) {
      Extend(state, results);
      continue;
    }
    const bool are_operands = i < 2 && arrays.size() == call.operands.size();
    for (size_t j = 0; j < arrays.size(); ++j) {
      const bool held = async && are_operands && IsStillRead(call.operands[j], results);
      state.push_back(held ? call.operands[j] : out_.Placeholders(arrays.subspan(j, 1))[0]);
    }
  }
  return state;
}

// Its shape is the data, a context and a token.
absl::StatusOr<Values> Importer::SendOrReceive(const Call& call) {
  const std::vector<ShapeId>& elements = ShapeOf(call.instruction).elements;
  if (elements.size() != 3 || module_.shapes[elements[2]].array_count != 1 ||
      call.operands.empty()) {
    return Damaged("the shape is not one of data, a context and a token");
  }
  const bool sends = call.opcode == "send";
  const Arrays data = sends ? Arrays() : module_.ArraysOf(elements[0]);
  std::vector<Array> arrays(data.begin(), data.end());
  arrays.push_back(call.results.back());
  ASSIGN_OR_RETURN(
      const Values results,
      collectives_.StartSendOrReceive({call.instruction, call.opcode, call.operands, arrays}));
  const ValueSpan with_token = sends ? call.operands : ValueSpan(results);
  Values state = First(with_token, with_token.size() - 1);
  Extend(state, out_.Placeholders(module_.ArraysOf(elements[1])));
  state.push_back(results.back());
  return state;
}

absl::StatusOr<Values> Importer::Done(const Call& call) {
  const std::string_view opcode = absl::StripSuffix(call.opcode, "-done");
  if (call.instruction.operands.size() != 1 || call.operands.empty()) {
    return Damaged("the done has no start");
  }
  Values state = out_.Await(call.operands);
  for (size_t i = 0; i < state.size(); ++i) {
    const auto member = members_.find(call.operands[i]);
    if (member != members_.end()) members_.emplace(state[i], OpId(member->second));
  }
  if (IsSendOrReceive(opcode)) {
    Values results = First(state, std::max<size_t>(call.results.size(), 1) - 1);
    results.push_back(state.back());
    return results;
  }
  const ShapeId start = call.instruction.operands[0].shape;
  const ShapeId result = ResultOfStart(opcode, start, call.results.size());
  if (!result.valid()) return Damaged("the done has no start");
  const ValueSpan results = PartOf(state, start, result);
  return First(results, results.size());
}

absl::StatusOr<Values> Importer::Collective(OpKind kind, const Call& call) {
  if (mode_.fused) {
    if (!continues_chain_) return Damaged("a collective cannot stand here");
    return out_.Placeholders(call.results);
  }
  const ComputationId reducer = call.instruction.CalleeAs("to_apply");
  const auto to_region = [&]() -> absl::StatusOr<RegionId> {
    if (!reducer.valid()) return RegionId();
    return ToRegion(reducer, {}, /*fused=*/true);
  };
  ASSIGN_OR_RETURN(const Values started, collectives_.Start(kind, call, to_region));
  Values results = started;
  if (!mode_.async) {
    for (const ValueId operand : call.operands) {
      if (IsStillRead(operand, started)) results.push_back(operand);
    }
    results = First(out_.Await(results), started.size());
  }
  for (size_t i = 0; started.size() > 1 && i < started.size(); ++i) {
    const OpId op = program_.value(started[i]).op;
    if (program_.op(op).kind() == kind) members_[results[i]] = op;
  }
  return results;
}

void Importer::SetOrigin(OpId op, OriginId origin) {
  Location location = program_.op(op).location();
  if (origin.valid()) location.origin = origin;
  program_.SetLocation(op, location);
}

// When XLA combines collectives, the metadata of each goes to the element that stands for it.
void Importer::NoteMember(const Call& element) {
  const auto member =
      element.operands.size() == 1 ? members_.find(element.operands[0]) : members_.end();
  if (member == members_.end()) return;
  SetOrigin(member->second, origins_.Of(element.instruction));
  members_.erase(member);
}

// A collective that one of XLA's passes made may have no metadata.
OriginId Importer::OriginOfOperand(OpView op) const {
  constexpr int kMostSteps = 8;
  for (int step = 0; step < kMostSteps && !op.location().origin.valid(); ++step) {
    if (op.operand_count() == 0 || !program_.value(op.operand(0)).op.valid()) break;
    op = program_.op(program_.value(op.operand(0)).op);
  }
  return op.location().origin;
}

// A TPU writes a reduce-scatter as a fusion of an all-reduce and a slice. Nothing if this is not
// one.
absl::StatusOr<std::optional<Values>> Importer::FusedReduceScatter(const Call& call,
                                                                   ComputationId callee) {
  const Instruction* reduction = contents_[callee].sliced_all_reduce;
  if (reduction == nullptr || call.operands.size() != 1 || call.results.size() != 1) {
    return std::nullopt;
  }
  ASSIGN_OR_RETURN(const int64_t pieces,
                   collectives_.GroupSizeOf(OpKind::kReduceScatter, *reduction));
  const Array& padded = module_.ArraysOf(reduction->shape)[0];
  const int64_t elements = tables_[padded.type].ElementCount();
  if (elements % pieces != 0 || elements / pieces != tables_[call.results[0].type].ElementCount()) {
    return std::nullopt;
  }
  const ValueId operand = out_.View(call.operands[0], padded);
  return Collective(OpKind::kReduceScatter,
                    {*reduction, reduction->opcode, {&operand, 1}, call.results});
}

Values Importer::StartChain(const Call& call) {
  Values state = out_.Placeholders(call.results);
  for (const ValueId value : state) chain_of_[value] = chains_.size();
  chains_.push_back({out_.region, First(call.operands, call.operands.size())});
  return state;
}

std::optional<size_t> Importer::ChainOf(ValueSpan operands) const {
  for (const ValueId operand : operands) {
    if (const auto found = chain_of_.find(operand); found != chain_of_.end()) return found->second;
  }
  return std::nullopt;
}

Values Importer::EndChain(const Call& call) {
  const std::optional<size_t> chain = ChainOf(call.operands);
  if (chain.has_value() && chains_[*chain].region == out_.region) {
    const Values moved = out_.Await(std::exchange(chains_[*chain].moved, {}));
    if (CheckShape(moved, call.results, "").ok()) return moved;
  }
  return out_.Add(OpKind::kEmpty, {}, call.results);
}

// What it does not compute is the chain's state.
absl::StatusOr<Values> Importer::ContinueChain(const Call& call, ComputationId callee) {
  continues_chain_ = true;
  ASSIGN_OR_RETURN(Values results, Kernel(call, callee));
  continues_chain_ = false;
  const std::optional<size_t> chain = ChainOf(call.operands);
  for (size_t i = 0; i < results.size(); ++i) {
    const OpView fusion = program_.op(program_.value(results[i]).op);
    const OpId maker = program_.value(fusion.region().results[i]).op;
    if (maker.valid() && program_.op(maker).kind() != OpKind::kEmpty) continue;
    out_.compilation.stored_bytes[results[i]] = 0;
    if (chain.has_value()) chain_of_[results[i]] = *chain;
  }
  return results;
}

}  // namespace shardc::hlo
