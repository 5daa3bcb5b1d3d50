// Which of several source lines says most to the user.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"

namespace shardc {

// Whose code a file holds, from the least to the most use to the user. A model may itself be an
// installed package, so those rank above the frameworks.
enum class CodeOwner : uint8_t { kUnknown, kPython, kJax, kFramework, kInstalled, kUser };

inline CodeOwner OwnerOf(std::string_view file) {
  constexpr size_t kLongestPath = 4096;
  static constexpr auto kJax = std::to_array<std::string_view>(
      {"jax/_src/", "jax/experimental/", "jax\\_src\\", "-packages/jax/", "-packages/jaxlib/"});
  static constexpr auto kFrameworks = std::to_array<std::string_view>(
      {"flax/core/", "flax/linen/", "flax/nnx/", "flax/training/", "-packages/flax/", "optax/_src/",
       "-packages/optax/", "haiku/_src/", "equinox/nn/", "equinox/_", "-packages/equinox/",
       "chex/_src/", "-packages/einops/", "-packages/jaxtyping/", "-packages/keras/",
       "-packages/absl/", "-packages/IPython/", "-packages/ipykernel/", "-packages/_pytest/"});
  file = file.substr(0, kLongestPath);
  const auto has = [&](std::string_view part) { return absl::StrContains(file, part); };
  if (file.empty()) return CodeOwner::kUnknown;
  if (std::ranges::any_of(kJax, has)) return CodeOwner::kJax;
  if (std::ranges::any_of(kFrameworks, has)) return CodeOwner::kFramework;
  if (has("site-packages") || has("dist-packages")) return CodeOwner::kInstalled;
  return has("lib/python3") || file.starts_with("<frozen ") ? CodeOwner::kPython : CodeOwner::kUser;
}

// OwnerOf(), once for each of the few files that all locations name.
class CodeOwners {
 public:
  CodeOwner Of(std::string_view file) {
    const auto [entry, is_new] = known_.try_emplace(file);
    if (is_new) entry->second = OwnerOf(file);
    return entry->second;
  }

 private:
  absl::flat_hash_map<std::string_view, CodeOwner> known_;
};

}  // namespace shardc
