#include "core/base/flags.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/base/limits.h"

namespace shardc {
namespace {

struct Unit {
  std::string_view name;
  double bytes;
};
// clang-format off
constexpr auto kUnits = std::to_array<Unit>({
    {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40},
    {"kB", 1e3}, {"MB", 1e6}, {"GB", 1e9}, {"TB", 1e12}, {"B", 1},
});
// clang-format on

bool ParseCount(std::string_view text, int64_t& count) {
  return absl::SimpleAtoi(text, &count) && count >= 0;
}

bool ParseBytes(std::string_view text, int64_t& bytes) {
  for (const Unit& unit : kUnits) {
    if (!absl::EndsWithIgnoreCase(text, unit.name)) continue;
    double number = 0;
    if (!absl::SimpleAtod(text.substr(0, text.size() - unit.name.size()), &number)) return false;
    const bool fits = number >= 0 && number * unit.bytes < 0x1p63;
    if (fits) bytes = static_cast<int64_t>(number * unit.bytes);
    return fits;
  }
  return ParseCount(text, bytes);
}

absl::Status Usage(std::string_view flag, std::string_view problem) {
  return absl::InvalidArgumentError(absl::StrCat(flag, " ", problem));
}

}  // namespace

bool IsHostAndPort(std::string_view text) {
  constexpr int64_t kLastPort = 65535;
  const size_t colon = text.rfind(':');
  int64_t port = 0;
  return colon != std::string_view::npos && colon > 0 && ParseCount(text.substr(colon + 1), port) &&
         port <= kLastPort;
}

Flag SwitchFlag(std::string_view name, std::string help, bool& target) {
  return {name, "", std::move(help), [&target](std::string_view) { return target = true; }};
}

Flag TextFlag(std::string_view name, std::string_view value, std::string help,
              std::string& target) {
  return {name, std::string(value), std::move(help), [&target](std::string_view text) {
            target = text;
            return !text.empty();
          }};
}

Flag AddressFlag(std::string_view name, std::string help, std::string& target) {
  return {name, "HOST:PORT", std::move(help), [&target](std::string_view text) {
            target = text;
            return IsHostAndPort(text);
          }};
}

Flag CountFlag(std::string_view name, std::string help, int64_t& target) {
  return {name, "N", std::move(help),
          [&target](std::string_view text) { return ParseCount(text, target); }};
}

Flag BytesFlag(std::string_view name, std::string help, int64_t& target) {
  return {name, "BYTES", std::move(help),
          [&target](std::string_view text) { return ParseBytes(text, target); }};
}

Flag SecondsFlag(std::string_view name, std::string help, absl::Duration& target) {
  return {name, "SECONDS", std::move(help), [&target](std::string_view text) {
            double seconds = 0;
            if (!absl::SimpleAtod(text, &seconds)) return false;
            target = absl::Seconds(seconds);
            return seconds >= 0;
          }};
}

std::vector<Flag> LimitFlags(Limits& limits) {
  const auto count = [](std::string_view name, std::string_view help, int64_t& limit) {
    return CountFlag(name, absl::StrCat(help, " (default ", limit, ")"), limit);
  };
  const auto bytes = [](std::string_view name, std::string_view help, int64_t& limit) {
    return BytesFlag(name, absl::StrCat(help, " (default ", limit >> 20, "MiB)"), limit);
  };
  return {
      bytes("--max-request-bytes", "size of a request, unzipped", limits.max_request_bytes),
      count("--max-ops", "ops after inlining", limits.max_ops),
      count("--max-nesting", "depth of regions and calls", limits.max_nesting),
      count("--max-rank", "dimensions of a tensor", limits.max_rank),
      count("--max-devices", "devices of a mesh", limits.max_devices),
      bytes("--max-verify-bytes", "memory of a verification", limits.max_verify_bytes),
      count("--max-verify-work", "scalar operations of a verification", limits.max_verify_work),
  };
}

absl::StatusOr<std::vector<std::string_view>> ParseFlags(absl::Span<const std::string_view> words,
                                                         absl::Span<const Flag> flags) {
  std::vector<std::string_view> others;
  std::vector<std::string_view> given;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    if (word == "--") {
      others.insert(others.end(), words.begin() + i + 1, words.end());
      break;
    }
    if (!word.starts_with('-') || word == "-") {
      others.push_back(word);
      continue;
    }
    const std::string_view name = word.substr(0, word.find('='));
    const Flag* flag = std::ranges::find(flags, name, &Flag::name);
    if (flag == flags.end()) return absl::InvalidArgumentError(absl::StrCat("unknown flag ", name));
    given.push_back(name);
    std::string_view value;
    if (name != word) {
      if (flag->value.empty()) return Usage(name, "takes no value");
      value = word.substr(name.size() + 1);
    } else if (!flag->value.empty()) {
      if (++i == words.size()) return Usage(name, absl::StrCat("needs a value: ", flag->value));
      value = words[i];
    }
    if (!flag->set(value)) {
      return Usage(name, absl::StrCat("takes ", flag->value, ", not `", value, "`"));
    }
  }
  for (const Flag& flag : flags) {
    if (flag.required && std::ranges::find(given, flag.name) == given.end()) {
      return Usage(flag.name, "is required");
    }
  }
  return others;
}

bool AsksForHelp(absl::Span<const std::string_view> words) {
  return std::any_of(words.begin(), std::ranges::find(words, "--"),
                     [](std::string_view word) { return word == "--help" || word == "-h"; });
}

std::string DescribeFlags(absl::Span<const Flag> flags) {
  constexpr size_t kColumn = 27;
  std::string text;
  for (const Flag& flag : flags) {
    const std::string usage = absl::StrCat(flag.name, " ", flag.value);
    const std::string gap = usage.size() < kColumn ? std::string(kColumn - usage.size(), ' ')
                                                   : "\n" + std::string(kColumn + 2, ' ');
    absl::StrAppend(&text, "  ", usage, gap, flag.help, flag.required ? " (required)\n" : "\n");
  }
  return text;
}

}  // namespace shardc
