// The op of the IR that does the work of an HLO instruction on one device.
#pragma once

#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/formats/hlo/module.h"
#include "core/ir/program.h"

namespace shardc::hlo {

// An instruction whose operands have been read. For `all-gather-start` it is the `all-gather`.
struct Call {
  const Instruction& instruction;
  std::string_view opcode;
  ValueSpan operands;  // Tuples are flattened, as in the next.
  absl::Span<const Array> results;
};

struct LocalOp {
  OpKind kind = OpKind::kUnknown;
  Attributes attributes;
  // Set for a call of a library, such as cuBLAS, which does the work of this op with one result of
  // this type. The call's own results also hold its workspace.
  TypeId computed;
};

class LocalOps {
 public:
  explicit LocalOps(const Program& program) : program_(program) {}

  // Takes a call that neither communicates nor runs computations of whole tensors. The op has all
  // that its row needs to count its work.
  absl::StatusOr<LocalOp> Of(const Call& call);

 private:
  OpKind KindOf(std::string_view opcode);
  absl::StatusOr<LocalOp> OfCustomCall(const Call& call) const;

  const Program& program_;
  absl::flat_hash_map<std::string_view, OpKind> kinds_;
};

// Of a custom call, without its quotes.
std::string_view TargetOf(const Instruction& instruction);

}  // namespace shardc::hlo
