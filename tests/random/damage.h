// Damages right plans on purpose, to show that the checks can fail.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tests/random/survivors.h"

namespace shardc {

struct DamageTally {
  int tried = 0;
  int caught_by_check = 0;
  int caught_by_verify = 0;  // With its default seed.
  int caught_by_either = 0;
  // Of the rest, by Verify with other seeds and ranges, and then by its check of every tile.
  int caught_by_more_seeds = 0;
  int caught_in_a_tile = 0;
  // The plans whose tiles all stayed right, each as its seed and the op that the damaged step
  // serves.
  std::map<Excuse, std::vector<std::string>> survivors;
};
// By kind of damage.
using DamageReport = std::map<std::string, DamageTally>;

// Does each kind of damage that the program's plan has a place for, one at a time. Every damaged
// plan is still well typed. Does nothing unless the plan passes as it is. A survivor is
// traced on `traces` sets of inputs, and gets the excuse that covers them all.
void DamagePlan(std::string_view text, uint64_t seed, uint64_t traces, DamageReport& report);

int64_t CountSurvivors(const DamageReport& report, Excuse excuse);

// A table, and the survivors.
std::string FormatReport(const DamageReport& report);

}  // namespace shardc
