#include "core/annotate/select.h"

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/base/diagnostic.h"

namespace shardc {
namespace {

constexpr size_t kSuggestions = 3;
constexpr size_t kLongestSelector = 1024;
constexpr size_t kLongestCompared = 128;

// Goes back only to the last star, which is enough: a later star can match whatever an earlier
// one would have taken.
bool Matches(std::string_view glob, std::string_view name) {
  size_t g = 0;
  size_t star = std::string_view::npos;
  size_t resume = 0;
  for (size_t n = 0; n < name.size();) {
    if (g < glob.size() && glob[g] == '*') {
      star = g++;
      resume = n;
    } else if (g < glob.size() && (glob[g] == '?' || glob[g] == name[n])) {
      ++g;
      ++n;
    } else if (star != std::string_view::npos) {
      g = star + 1;
      n = ++resume;
    } else {
      return false;
    }
  }
  return glob.find_first_not_of('*', g) == std::string_view::npos;
}

// The fewest edits that turn `part` into some stretch of `name`.
size_t DistanceWithin(std::string_view part, std::string_view name) {
  std::vector<size_t> costs(part.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  size_t best = part.size();
  for (const char c : name) {
    size_t diagonal = 0;
    for (size_t i = 1; i <= part.size(); ++i) {
      const size_t replaced = diagonal + (part[i - 1] == c ? 0 : 1);
      diagonal = costs[i];
      costs[i] = std::min({replaced, costs[i] + 1, costs[i - 1] + 1});
    }
    best = std::min(best, costs.back());
  }
  return best;
}

std::string Suggestion(std::string_view selector, absl::Span<const std::string_view> names) {
  std::vector<std::pair<size_t, size_t>> ranked;
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i].empty()) continue;
    ranked.emplace_back(DistanceWithin(selector.substr(0, kLongestCompared),
                                       names[i].substr(0, 2 * kLongestCompared)),
                        i);
  }
  std::ranges::sort(ranked);
  ranked.resize(std::min(ranked.size(), kSuggestions));
  std::string text = absl::StrCat("use a position from 0 to ", names.size() - 1);
  const char* separator = ", or a name such as `";
  for (const auto& [distance, i] : ranked) {
    absl::StrAppend(&text, std::exchange(separator, " or `"), names[i], "`");
  }
  return text;
}

}  // namespace

absl::StatusOr<std::vector<int>> Select(std::string_view selector,
                                        absl::Span<const std::string_view> names,
                                        std::string_view noun) {
  if (selector.empty() || selector.size() > kLongestSelector) {
    return InvalidInput(
        "INVALID_SELECTOR", absl::StrCat("a selector has ", selector.size(), " characters"),
        absl::StrCat("give a position, a name or a glob of 1 to ", kLongestSelector));
  }
  std::vector<int> selected;
  for (int i = 0; i < std::ssize(names); ++i) {
    if (names[i] == selector) selected.push_back(i);
  }
  if (!selected.empty()) return selected;

  if (int position = 0; absl::SimpleAtoi(selector, &position)) {
    if (position >= 0 && position < std::ssize(names)) return std::vector<int>{position};
  }
  for (int i = 0; i < std::ssize(names); ++i) {
    if (Matches(selector, names[i])) selected.push_back(i);
  }
  if (!selected.empty()) return selected;
  return InvalidInput("NOTHING_SELECTED", absl::StrCat("`", selector, "` selects no ", noun),
                      names.empty() ? "the program has none" : Suggestion(selector, names));
}

}  // namespace shardc
