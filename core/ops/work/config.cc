#include "core/ops/work/config.h"

#include <algorithm>
#include <cstddef>

#include "absl/strings/ascii.h"
#include "absl/strings/charconv.h"
#include "core/base/arithmetic.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/inlined_calls.h"

namespace shardc {
namespace {

bool InWord(char c) { return absl::ascii_isalnum(c) || c == '_'; }

// MLIR writes a quote as \22 and a newline as \0A.
bool StartsWithEscape(std::string_view text) {
  return text.size() >= 3 && text[0] == '\\' && absl::ascii_isxdigit(text[1]) &&
         absl::ascii_isxdigit(text[2]);
}

// What follows the punctuation that `text` starts with, if that has one of `separators`.
std::string_view AfterSeparator(std::string_view text, std::string_view separators) {
  constexpr std::string_view kPunctuation = " \"\\:=[{,";
  bool separated = false;
  while (!text.empty() && kPunctuation.find(text[0]) != std::string_view::npos) {
    separated = separated || separators.find(text[0]) != std::string_view::npos;
    text.remove_prefix(StartsWithEscape(text) ? 3 : 1);
  }
  return separated ? text : std::string_view();
}

}  // namespace

std::string_view FieldOf(std::string_view config, std::string_view name) {
  for (size_t at = config.find(name); at != std::string_view::npos;
       at = config.find(name, at + 1)) {
    const bool starts_word =
        at == 0 || !InWord(config[at - 1]) || (at >= 3 && StartsWithEscape(config.substr(at - 3)));
    if (!starts_word) continue;
    const std::string_view value = AfterSeparator(config.substr(at + name.size()), ":=");
    if (!value.empty()) return value;
  }
  return {};
}

std::string_view FieldOf(const Attributes& attributes, std::string_view name) {
  for (const TextKey config :
       {attr::kBackendConfig, attr::kMhloBackendConfig, kFrontendAttributes}) {
    const std::string_view value = FieldOf(attributes.Text(config), name);
    if (!value.empty()) return value;
  }
  return {};
}

std::string_view NextItem(std::string_view value) {
  return AfterSeparator(value.substr(LeadingWord(value).size()), ",");
}

std::string_view LeadingWord(std::string_view value) {
  return value.substr(0, std::ranges::find_if_not(value, InWord) - value.begin());
}

std::optional<int64_t> LeadingCount(std::string_view value) {
  if (value.empty() || !absl::ascii_isdigit(value[0])) return std::nullopt;
  double count = 0;
  const bool read =
      absl::from_chars(value.data(), value.data() + value.size(), count).ec == std::errc();
  return read && count < static_cast<double>(kSaturated) ? static_cast<int64_t>(count) : kSaturated;
}

}  // namespace shardc
