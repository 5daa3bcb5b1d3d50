// The state of Import(), whose methods three files share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/formats/hlo/collectives.h"
#include "core/formats/hlo/emitter.h"
#include "core/formats/hlo/local_ops.h"
#include "core/formats/hlo/origins.h"
#include "core/formats/hlo/survey.h"

namespace shardc::hlo {

using Arrays = absl::Span<const Array>;

inline void Extend(Values& values, ValueSpan more) {
  values.insert(values.end(), more.begin(), more.end());
}

// At most `count` of them.
inline Values First(ValueSpan values, size_t count) {
  values = values.subspan(0, count);
  return {values.begin(), values.end()};
}

// Each method that takes a Call appends its ops and gives its results, with tuples flattened. After
// an error it must not be used.
class Importer {
 public:
  Importer(const Module& module, Cursor& cursor, DeviceLists& lists, Context& context,
           Program& program, Compilation& compilation)
      : module_(module),
        cursor_(cursor),
        context_(context),
        program_(program),
        tables_(program.tables()),
        contents_(Survey(module)),
        origins_(module.frames, tables_),
        local_ops_(program),
        out_{.program = program, .compilation = compilation},
        collectives_(out_, lists) {}

  absl::Status Run();

 private:
  // What the instruction that is being read stands in.
  struct Mode {
    bool fused = false;  // A kernel.
    bool async = false;  // A start, so that a done will wait for what it sends.
  };
  // A TPU's asynchronous collective. One fusion starts it, and gives its state. Others hand that on
  // as they compute, and one ends it. Each of them shows the same collective again.
  struct Chain {
    RegionId region;
    Values moved;
  };

  // Computations.
  absl::Status CheckShape(ValueSpan values, Arrays arrays, std::string_view what) const;
  std::vector<Array> ParametersOf(const Computation& computation) const;
  absl::StatusOr<Values> Inline(ComputationId id, ValueSpan arguments);
  absl::StatusOr<RegionId> ToRegion(ComputationId id, std::optional<ValueSpan> captured,
                                    bool fused);

  // Instructions.
  const Shape& ShapeOf(const Instruction& instruction) const;
  ValueSpan PartOf(ValueSpan values, ShapeId whole, ShapeId part) const;
  absl::Status Charge(int64_t work, size_t values);
  absl::Status Read(const Computation& computation, const Instruction& instruction,
                    const std::vector<Values>& values, Values& results);
  absl::StatusOr<Values> Apply(const Call& call);

  // Control flow.
  absl::StatusOr<Values> CallOf(const Call& call);
  AttributesId LoopAttributes(std::optional<int64_t> trips);
  absl::StatusOr<Values> Loop(const Call& call);
  absl::StatusOr<Values> Branches(const Call& call);

  // Asynchronous ops: see import_async.cc.
  ShapeId ResultOfStart(std::string_view opcode, ShapeId start, size_t count) const;
  bool IsStillRead(ValueId operand, ValueSpan results) const;
  absl::StatusOr<Values> Start(const Call& call);
  absl::StatusOr<Values> SendOrReceive(const Call& call);
  absl::StatusOr<Values> Done(const Call& call);

  // Collectives: see import_async.cc.
  absl::StatusOr<Values> Collective(OpKind kind, const Call& call);
  void SetOrigin(OpId op, OriginId origin);
  void NoteMember(const Call& element);
  OriginId OriginOfOperand(OpView op) const;
  absl::StatusOr<std::optional<Values>> FusedReduceScatter(const Call& call, ComputationId callee);
  Values StartChain(const Call& call);
  std::optional<size_t> ChainOf(ValueSpan operands) const;
  Values EndChain(const Call& call);
  absl::StatusOr<Values> ContinueChain(const Call& call, ComputationId callee);

  // Kernels: see import_kernels.cc.
  Dims AliasedArguments(std::string_view list, absl::Span<const ShapeId> arguments);
  Attributes& NoteOverwrites(const Instruction& instruction, Attributes& attributes);
  Values AddFusion(const Call& call, std::string_view name, RegionId region);
  absl::StatusOr<Values> Kernel(const Call& call, ComputationId callee);
  bool TouchesHost(const Call& call) const;
  absl::StatusOr<Values> Fusion(const Call& call);
  ValueId Move(ValueId value, const Array& to);
  Values AcrossMemories(const Call& call, const LocalOp& op);
  Values AddLocal(const Call& call, const LocalOp& op);
  absl::StatusOr<Values> Local(const Call& call);

  // The boundary.
  AttributesId PortAttributes(const Array& array, bool donated);
  void DescribePorts();

  const Module& module_;
  Cursor& cursor_;
  Context& context_;
  Program& program_;
  Tables& tables_;
  const IdVector<ComputationId, Contents> contents_;
  OriginReader origins_;
  LocalOps local_ops_;
  Emitter out_;
  CollectiveEmitter collectives_;
  Mode mode_;
  bool continues_chain_ = false;
  int64_t depth_ = 0;
  int64_t work_ = 0;
  absl::flat_hash_map<ValueId, OpId> members_;  // The results of combined collectives.
  std::vector<Chain> chains_;
  absl::flat_hash_map<ValueId, size_t> chain_of_;
};

}  // namespace shardc::hlo
