#include "core/formats/hlo/survey.h"

#include "absl/strings/strip.h"
#include "core/formats/hlo/collectives.h"
#include "core/formats/hlo/local_ops.h"

namespace shardc::hlo {
namespace {

bool Communicates(const Instruction& instruction) {
  if (IsSendOrReceive(instruction.opcode)) return instruction["is_host_transfer"] != "true";
  return CollectiveNamed(absl::StripSuffix(instruction.opcode, "-start")).has_value() ||
         !instruction["replica_groups"].empty() || !instruction["source_target_pairs"].empty();
}

const Instruction* SlicedAllReduce(const Module& module, const Computation& computation) {
  const Instruction& root = computation.instructions[computation.root];
  if (root.opcode != "dynamic-slice" || root.operands.empty()) return nullptr;
  const Instruction& sliced = computation.instructions[root.operands[0].instruction];
  const bool fits = sliced.opcode == "all-reduce" && module.shapes[sliced.shape].array_count == 1;
  return fits ? &sliced : nullptr;
}

std::string_view MainOpcode(const Computation& computation) {
  const Instruction* main = &computation.instructions[computation.root];
  while ((main->opcode == "bitcast" || main->opcode == "tuple") && !main->operands.empty()) {
    main = &computation.instructions[main->operands[0].instruction];
  }
  for (const Instruction& instruction : computation.instructions) {
    if (instruction.opcode.ends_with("dot") || instruction.opcode == "convolution")
      main = &instruction;
  }
  return main->opcode;
}

}  // namespace

bool IsSendOrReceive(std::string_view opcode) { return opcode == "send" || opcode == "recv"; }

bool IsControl(std::string_view opcode) {
  return opcode == "while" || opcode == "conditional" || IsSendOrReceive(opcode) ||
         opcode.ends_with("-start") || opcode.ends_with("-done");
}

IdVector<ComputationId, Contents> Survey(const Module& module) {
  IdVector<ComputationId, Contents> all;
  for (const Computation& computation : module.computations) {
    Contents contents = {.main_opcode = MainOpcode(computation)};
    int exchanges = 0;
    for (const Instruction& instruction : computation.instructions) {
      exchanges += Communicates(instruction) ? 1 : 0;
      contents.has_control |= IsControl(instruction.opcode);
      contents.starts_chain |= TargetOf(instruction) == kChainStart;
      contents.ends_chain |= TargetOf(instruction) == kChainEnd;
      for (const Callee& callee : instruction.callees) {
        exchanges += all[callee.computation].communicates ? 1 : 0;
        contents.has_control |= all[callee.computation].has_control;
      }
    }
    contents.communicates = exchanges > 0;
    if (exchanges == 1) contents.sliced_all_reduce = SlicedAllReduce(module, computation);
    all.Add(contents);
  }
  return all;
}

}  // namespace shardc::hlo
