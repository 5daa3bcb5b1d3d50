// The time of each stage on a full-size training step, freeing its result included.
#include <benchmark/benchmark.h>

#include <fstream>
#include <iterator>
#include <string>

#include "core/check/check.h"
#include "core/cost/schedule/schedule.h"
#include "core/formats/read.h"
#include "core/ops/types/validate.h"
#include "core/propagate/propagate.h"
#include "core/search/partition.h"

namespace shardc {
namespace {

std::string ReadFile(const char* path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

// What each stage starts from.
struct Inputs {
  Context context;
  std::string gzipped = ReadFile("tests/corpus/scale_llama3_8b.mlir.gz");
  Program program = ReadText(gzipped, context).value();
  Propagation propagation = Propagate(program, context).value();
  DeviceProgram device = Partition(program, propagation, {}, context).value().device;
};

using Stage = absl::Status (*)(const Inputs&, Context&);

void Llama8B(benchmark::State& state, Stage stage) {
  static const Inputs inputs;
  for (auto _ : state) {
    Context context;
    const absl::Status status = stage(inputs, context);
    if (!status.ok()) state.SkipWithError(status.ToString());
  }
}

void Register(const std::string& name, Stage stage) {
  benchmark::RegisterBenchmark("Llama8B/" + name, Llama8B, stage)->Unit(benchmark::kMillisecond);
}

void RegisterStages() {
  Register("read", [](const Inputs& in, Context& context) {
    return ReadText(in.gzipped, context).status();
  });
  Register("validate",
           [](const Inputs& in, Context& context) { return Validate(in.program, context); });
  Register("propagate", [](const Inputs& in, Context& context) {
    return Propagate(in.program, context).status();
  });
  Register("partition", [](const Inputs& in, Context& context) {
    return Partition(in.program, in.propagation, {}, context).status();
  });
  Register("check",
           [](const Inputs& in, Context& context) { return CheckLayouts(in.device, context); });
  Register("schedule", [](const Inputs& in, Context& context) {
    return BuildSchedule(in.device, context).status();
  });
}

}  // namespace
}  // namespace shardc

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  shardc::RegisterStages();
  benchmark::RunSpecifiedBenchmarks();
}
