// For tests that go over the small programs of the corpus.
#pragma once

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

namespace shardc {

// In order of name. The test must have //tests/corpus among its data.
inline std::vector<std::string> CorpusPaths() {
  std::vector<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator("tests/corpus")) {
    if (entry.path().extension() == ".mlir") paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace shardc
