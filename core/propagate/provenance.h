// Where each axis of each propagated sharding came from.
#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/context.h"
#include "core/base/id.h"
#include "core/ir/program.h"
#include "core/propagate/propagate.h"

namespace shardc {
namespace propagate {
class Journal;
}  // namespace propagate

// A tensor that can have an annotation: a value of the program, or a result of main.
struct TensorRef {
  ValueId value;
  int32_t result = -1;

  bool valid() const { return value.valid() || result >= 0; }
  friend auto operator<=>(const TensorRef&, const TensorRef&) = default;
};

enum class Way : uint8_t {
  kForward,   // From an operand to a result.
  kBackward,  // From a result to an operand.
  kAcross,    // Between two operands, or two results.
};

// An axis came to split a dimension of `ref`. Following `from` leads to `root`, which has none:
// its tensor has the annotation.
using ArrivalId = Id<struct Arrival>;
struct Arrival {
  TensorRef ref;
  AxisRef axis;
  int32_t dim = 0;
  ArrivalId from;
  ArrivalId root;
  OpId op;  // What it crossed. Invalid at a root, and between a returned value and its result.
  Way way = Way::kForward;
  int64_t priority = 0;  // Of the annotation.
};

enum class Victory : uint8_t {
  kAnnotated,  // The winner was written on the value.
  kPriority,
  kLargerTensor,
  kMoreDevices,
  kEarlierOperand,
  kEarlierPhase,  // The winner crossed a kind of op that propagates earlier.
  kEarlier,
};

// An axis of a neighbour across `op`, which the winner kept from dimension `dim` of its tensor.
struct Contest {
  ArrivalId winner;
  ArrivalId loser;
  OpId op;
  int32_t dim = 0;
  Victory victory = Victory::kEarlier;
};

// Why no axis splits a dimension. It is found at `ref`: the value itself, or the nearest one
// that ops give the same dimension.
struct Obstacle {
  enum class Kind : uint8_t {
    kUnreached,       // No annotation speaks of it.
    kClosed,          // The annotation of `ref` leaves it whole.
    kTrimmed,         // `offer` reached it, but JAX cannot name it there.
    kKeptReplicated,  // The annotation of `ref` refuses `offer`.
    kTaken,           // `other` has the axis of `offer`, on another dimension.
    kDisputed,        // `offer` and `other` cancel out.
    kBlocked,         // `op` does not pass `offer` on; or passes nothing, if there is no `offer`.
  };
  Kind kind = Kind::kUnreached;
  TensorRef ref;
  ArrivalId offer;
  ArrivalId other;
  OpId op;
};

class Provenance {
 public:
  // Propagates as Propagate() does, and keeps a record. `program` must outlive the result.
  static absl::StatusOr<Provenance> Trace(const Program& program, Context& context);
  Provenance(Provenance&&) noexcept;
  ~Provenance();

  const Propagation& propagation() const { return propagation_; }
  const Arrival& operator[](ArrivalId id) const;

  // Invalid if no part of `axis` ever split that dimension.
  ArrivalId Find(TensorRef ref, int32_t dim, AxisRef axis) const;
  // What an arrival of `ref` won against there. The search looks at a bounded number of ops.
  std::vector<Contest> Contests(TensorRef ref, ArrivalId arrival) const;
  // Takes a dimension that has no axis in propagation(). The search is bounded too.
  Obstacle WhyWhole(TensorRef ref, int32_t dim) const;

 private:
  Provenance(Propagation propagation, std::unique_ptr<propagate::Journal> journal);

  Propagation propagation_;
  std::unique_ptr<propagate::Journal> journal_;
};

}  // namespace shardc
