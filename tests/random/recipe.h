// The choices from which a random program is made.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/base/random.h"

namespace shardc {

// Every recipe makes a valid program, and one with fewer parts or smaller numbers makes a simpler
// program. So a failure is shrunk by editing its recipe, with no knowledge of ops.
struct Recipe {
  std::vector<int64_t> numbers;
  std::vector<std::vector<Recipe>> lists;
};

// Reads choices from a recipe. Past its end it records new ones if it has a source of randomness,
// and otherwise makes the simplest.
class Chooser {
 public:
  Chooser(Recipe& recipe, Random* random) : recipe_(&recipe), random_(random) {}

  // In [0, count).
  int64_t Below(int64_t count);
  int64_t Between(int64_t least, int64_t most) { return least + Below(most - least + 1); }
  // False is the simpler answer.
  bool OneIn(int64_t count) { return Below(count) == count - 1; }
  template <typename List>
  auto From(const List& list) {
    return list[Below(std::ssize(list))];
  }
  template <typename T>
  T From(std::initializer_list<T> list) {
    return list.begin()[Below(std::ssize(list))];
  }
  template <typename List>
  void Shuffle(List& list) {
    for (int64_t i = 0; i + 1 < std::ssize(list); ++i) {
      std::swap(list[i], list[Between(i, std::ssize(list) - 1)]);
    }
  }

  // Calls `part` up to `most` times. Each call has choices of its own, so that it can be removed
  // without disturbing the others.
  void Repeat(int64_t most, absl::FunctionRef<void()> part);

 private:
  Recipe* recipe_;
  Random* random_;
  size_t next_number_ = 0;
  size_t next_list_ = 0;
};

// The simplest recipe that it can find for which `fails` still holds.
Recipe Shrink(Recipe recipe, absl::FunctionRef<bool(const Recipe&)> fails);

}  // namespace shardc
