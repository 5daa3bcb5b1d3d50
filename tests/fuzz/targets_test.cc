#include "tests/fuzz/targets.h"

#include <fstream>
#include <iterator>
#include <string>

#include "gtest/gtest.h"

namespace shardc {
namespace {

// A seed must go all the way, or the fuzzer would start from refusals. No cut of it is our fault.
void Exercise(absl::Status (*target)(std::string_view), const std::string& path) {
  std::ifstream file(path);
  const std::string seed(std::istreambuf_iterator<char>(file), {});
  EXPECT_EQ(target(seed), absl::OkStatus()) << path;
  for (size_t i = 0; i < seed.size(); i += 1 + seed.size() / 100) {
    const absl::Status status = target(seed.substr(0, i) + seed.substr(i + 1));
    EXPECT_FALSE(absl::IsInternal(status)) << path << " without byte " << i << ": " << status;
  }
}

TEST(FuzzTargets, TakeSpecs) {
  for (const std::string name : {"python", "pending", "shardy", "short"}) {
    Exercise(FuzzSpecs, "tests/fuzz/specs/" + name + ".txt");
  }
}

TEST(FuzzTargets, TakeAProgram) {
  Exercise(FuzzFile, "tests/hard_cases/partial_sum_partly_scattered.mlir");
}

TEST(FuzzTargets, TakeCompiledModules) {
  for (const std::string name : {"tpu_forms", "llm_mlp_2d.gpu", "offload_in_scan.gpu"}) {
    Exercise(FuzzHlo, "tests/compiled/" + name + ".hlo");
  }
}

}  // namespace
}  // namespace shardc
