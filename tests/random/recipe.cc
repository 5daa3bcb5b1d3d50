#include "tests/random/recipe.h"

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace shardc {
namespace {

// Both edit `part`, which lies within the recipe that `still_fails` looks at, and say whether they
// kept an edit.
bool RemoveParts(Recipe& part, absl::FunctionRef<bool()> still_fails) {
  bool shrunk = false;
  for (std::vector<Recipe>& list : part.lists) {
    for (int64_t i = std::ssize(list) - 1; i >= 0; --i) {
      Recipe removed = std::move(list[i]);
      list.erase(list.begin() + i);
      if (still_fails()) {
        shrunk = true;
        continue;
      }
      list.insert(list.begin() + i, std::move(removed));
      shrunk |= RemoveParts(list[i], still_fails);
    }
  }
  return shrunk;
}

bool LowerNumbers(Recipe& part, absl::FunctionRef<bool()> still_fails) {
  bool shrunk = false;
  for (int64_t& number : part.numbers) {
    const int64_t original = number;
    for (const int64_t lower : {int64_t{0}, int64_t{1}, original / 2, original - 1}) {
      if (lower < 0 || lower >= original) continue;
      number = lower;
      if (still_fails()) break;
      number = original;
    }
    shrunk |= number != original;
  }
  for (std::vector<Recipe>& list : part.lists) {
    for (Recipe& inner : list) shrunk |= LowerNumbers(inner, still_fails);
  }
  return shrunk;
}

}  // namespace

int64_t Chooser::Below(int64_t count) {
  if (next_number_ == recipe_->numbers.size()) {
    if (random_ == nullptr) return 0;
    recipe_->numbers.push_back(random_->Below(count));
  }
  return recipe_->numbers[next_number_++] % count;
}

void Chooser::Repeat(int64_t most, absl::FunctionRef<void()> part) {
  if (next_list_ == recipe_->lists.size()) {
    if (random_ == nullptr) return;
    recipe_->lists.emplace_back(1 + random_->Below(most));
  }
  std::vector<Recipe>& list = recipe_->lists[next_list_++];
  const Chooser outer = *this;
  for (Recipe& recipe : list) {
    *this = Chooser(recipe, random_);
    part();
  }
  *this = outer;
}

// Terminates: each edit that is kept removes a part or lowers a number.
Recipe Shrink(Recipe recipe, absl::FunctionRef<bool(const Recipe&)> fails) {
  const auto still_fails = [&] { return fails(recipe); };
  while (RemoveParts(recipe, still_fails) || LowerNumbers(recipe, still_fails)) {
  }
  return recipe;
}

}  // namespace shardc
