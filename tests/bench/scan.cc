// The least that any compiler must do with a program: it unzips the file as shardc does, and passes
// once over the text, to count its lines. Prints the CPU seconds of that, without those of
// starting.
#include <cstddef>
#include <cstdio>
#include <ctime>
#include <fstream>
#include <sstream>
#include <string>
#include <string_view>

#include "core/base/context.h"
#include "core/base/decode.h"
#include "core/base/heap.h"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("usage: scan PROGRAM\n", stderr);
    return 2;
  }
  shardc::UseHugePages();
  const std::clock_t start = std::clock();
  std::stringstream file;
  file << std::ifstream(argv[1], std::ios::binary).rdbuf();
  shardc::Context context;
  std::string storage;
  const absl::StatusOr<std::string_view> text = shardc::DecodeText(file.view(), context, storage);
  if (!text.ok() || text->empty()) {
    std::fprintf(stderr, "scan: cannot read %s\n", argv[1]);
    return 2;
  }
  size_t lines = 0;
  for (size_t at = text->find('\n'); at != std::string_view::npos; at = text->find('\n', at + 1))
    ++lines;
  std::printf(R"({"bytes": %zu, "lines": %zu, "cpu_seconds": %f})"
              "\n",
              text->size(), lines, static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
}
