// How a plan uses its mesh, in the words of those who shard models.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "core/ir/device_program.h"
#include "core/search/auto/roles.h"

namespace shardc::autoshard {

// As Parallelism in search.proto.
enum class Parallelism : uint8_t { kData, kZero, kFsdp, kTensor, kExpert, kSequence, kCache };

struct AxisUse {
  int axis = 0;
  std::vector<Parallelism> parallelisms;
  std::string text;  // What it splits.
};

// It reads the plan itself: how each weight is stored, and how its first product is split.
class Strategist {
 public:
  // `device` must outlive it.
  Strategist(const DeviceProgram& device, absl::Span<const Tie> ties);

  const std::vector<Role>& roles() const { return roles_.arguments; }
  // For each axis that is longer than 1.
  std::vector<AxisUse> Uses(int mesh) const;

 private:
  // The first product of a weight with data.
  struct FirstUse {
    const Step* step = nullptr;
    int operand = 0;
  };
  class Tally;

  const DeviceProgram& device_;
  Roles roles_;
  std::vector<std::string> names_;    // By argument, short and without numbers.
  std::vector<FirstUse> first_uses_;  // By argument.
};

// "the batch over `data`; `up` by column and `down` by row over `model`".
std::string StrategyText(absl::Span<const AxisUse> uses, const Mesh& mesh);

// Calls the axes "data", "fsdp", "model" and so on.
void NameAxes(absl::Span<const AxisUse> uses, Mesh& mesh);

}  // namespace shardc::autoshard
