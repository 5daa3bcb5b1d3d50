// interpret FILE [N MIN MAX]...
//
// Runs a program on the seeded arguments that Verify would give it, and writes every element of the
// arguments and then of the results to standard output. Each takes 16 bytes: an integer and zeros,
// or the two doubles of a complex number.
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "core/check/verify/inputs.h"
#include "core/check/verify/interpreter.h"
#include "core/formats/read.h"
#include "core/ops/types/validate.h"

namespace shardc {
namespace {

absl::Status Write(const std::vector<Lanes>& values) {
  for (const Lanes& lanes : values) {
    for (const Scalar element : lanes[0]->elements) {
      const Scalar stored =
          lanes[0]->type.IsToken() ? element : Narrow(element, lanes[0]->type.element);
      if (std::fwrite(&stored, sizeof(stored), 1, stdout) != 1)
        return absl::DataLossError("cannot write");
    }
  }
  return absl::OkStatus();
}

absl::Status Run(const std::string& text, const VerifyOptions& options) {
  Context context;
  ASSIGN_OR_RETURN(const Program program, ReadText(text, context));
  RETURN_IF_ERROR(Validate(program, context));
  RETURN_IF_ERROR(CheckOptions(program, options));
  const Devices devices(program.meshes());
  Budget budget(context, 0);
  ASSIGN_OR_RETURN(const std::vector<Lanes> arguments,
                   RandomArguments(program, devices, options, budget));
  ASSIGN_OR_RETURN(
      const std::vector<Lanes> results,
      Interpret(program, devices, arguments, {.max_loop_steps = options.max_loop_steps}, budget));
  RETURN_IF_ERROR(Write(arguments));
  return Write(results);
}

}  // namespace
}  // namespace shardc

int main(int argc, char** argv) {
  if (argc % 3 != 2) return 2;
  shardc::VerifyOptions options;
  for (int i = 2; i < argc; i += 3) {
    const size_t position = std::strtoul(argv[i], nullptr, 10);
    if (position >= options.arguments.size()) options.arguments.resize(position + 1);
    options.arguments[position].range = {std::strtod(argv[i + 1], nullptr),
                                         std::strtod(argv[i + 2], nullptr)};
  }
  std::ifstream file(argv[1]);
  const absl::Status status =
      shardc::Run(std::string(std::istreambuf_iterator<char>(file), {}), options);
  if (!status.ok()) absl::FPrintF(stderr, "%s\n", status.message());
  return status.ok() ? 0 : 1;
}
