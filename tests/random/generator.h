// Random programs with meshes and shardings, as StableHLO text.
#pragma once

#include <cstdint>
#include <string>

#include "tests/random/recipe.h"

namespace shardc {

enum class Audience : uint8_t {
  kShardc,
  // Only what tests/tools/judge.py takes, and only ops whose results XLA defines as we do: one
  // mesh of several devices, arguments and results that divide evenly, and no pending reductions.
  kJudge,
};

Recipe RandomRecipe(uint64_t seed, Audience audience);
std::string ProgramText(Recipe recipe, Audience audience);

// A program that is mostly shifts and folds, with ops between them.
std::string RandomChains(uint64_t seed);

}  // namespace shardc
