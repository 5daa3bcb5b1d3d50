// Seeded graphs of a few ops on matrices, small enough that every plan of one can be tried.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace shardc::brute_force {

// Each op is described as an einsum, so that the brute force needs none of the compiler's rules.
struct EinsumGraph {
  // For each dimension, the mesh axes that split it, as in {"xy", ""}.
  using Spec = std::vector<std::string>;

  struct Op {
    std::vector<int> operands;         // In `shapes`.
    std::vector<std::string> indices;  // Of each operand and then the result: {"ik", "kj", "ij"}.
    // Sets of operands, one bit for each, through which partial sums may pass together.
    std::vector<int> linear_in;
    enum class Work : uint8_t { kNone, kElementwise, kReduction, kProduct } work = Work::kNone;
  };
  struct Result {
    int value = 0;
    Spec spec;
  };

  std::array<int64_t, 2> mesh = {};          // The sizes of x and y.
  std::vector<std::vector<int64_t>> shapes;  // Of the arguments, and then of each op's result.
  std::vector<Spec> arguments;
  std::vector<Op> ops;
  std::vector<Result> results;
  std::string text;  // The same in StableHLO.
};

// It has `op_count` ops or one more, and none is dead or repeated. Every size divides evenly, and
// every argument and result has a closed sharding.
EinsumGraph RandomEinsumGraph(uint64_t seed, int op_count);

}  // namespace shardc::brute_force
