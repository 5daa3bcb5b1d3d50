// The entry for libFuzzer. With --specs or --hlo, which it ignores, inputs are those and no
// programs.
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "absl/strings/str_format.h"
#include "tests/fuzz/targets.h"

namespace {

auto* target = shardc::FuzzFile;

}  // namespace

// NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer's signature.
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  shardc::LimitSecondsBetweenPolls(2);  // 200 ms, at the sanitizers' tenth of the speed.
  for (int i = 1; i < *argc; ++i) {
    if (std::string_view((*argv)[i]) == "--specs") target = shardc::FuzzSpecs;
    if (std::string_view((*argv)[i]) == "--hlo") target = shardc::FuzzHlo;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const absl::Status status = target({reinterpret_cast<const char*>(data), size});
  if (!absl::IsInternal(status)) return 0;
  absl::FPrintF(stderr, "INTERNAL: %s\n", status.message());
  std::abort();
}
