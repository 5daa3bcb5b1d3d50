// The times of core/cost/time.h, as the search's prices.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "core/cost/hardware/machine.h"
#include "core/plan/choices.h"
#include "core/plan/reshard/resharder.h"

namespace shardc {

// Each price is for one run, with nothing overlapped. Its unit is the time that one byte takes on
// a fast link, so that the search's thresholds mean what they do for bytes.
class TimePrices {
 public:
  struct OfChoice {
    double exchanges = 0;
    double work = 0;
  };

  TimePrices(const hardware::Machine& machine, Tables& tables, const Choices& choices,
             Resharder& resharder)
      : machine_(machine), tables_(tables), choices_(choices), resharder_(resharder) {}

  double OfReshard(TypeId global, ShardingId from, ShardingId to, AxisSpan manual);
  double OfHostCopy(double bytes) const {
    return InUnits(machine_.OfHostCopy(true).Seconds(bytes));
  }
  OfChoice Of(ChoiceId choice);

 private:
  double InUnits(double seconds) const {
    return seconds * machine_.hardware().fast_link.bytes_per_second;
  }
  double OfCollective(const Collective& collective, TypeId operand) const;
  double OfWork(const Choice& choice) const;

  const hardware::Machine& machine_;
  Tables& tables_;
  const Choices& choices_;
  Resharder& resharder_;
  absl::flat_hash_map<std::array<int32_t, 4>, double> reshards_;
  IdVector<ChoiceId, std::optional<OfChoice>> known_choices_;
};

}  // namespace shardc
