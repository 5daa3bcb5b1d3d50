// The time to plan one reshard, with nothing remembered from earlier ones.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdint>
#include <ctime>
#include <random>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/limits.h"
#include "core/ir/parse_type.h"
#include "core/ir/spec.h"
#include "core/plan/reshard/resharder.h"

namespace shardc {
namespace {

constexpr std::string_view kSixAxes = "a=8,b=8,c=4,d=4,e=4,f=2";  // 8,192 devices.

void Reshard(benchmark::State& state, std::string_view mesh, std::string_view type,
             std::string_view from, std::string_view to) {
  Tables tables;
  tables.meshes().push_back(ParseMesh(mesh, {}).value());
  const Type global = ParseType(type, {}).value();
  const int rank = static_cast<int>(global.dims.size());
  const auto intern = [&](std::string_view spec) {
    return tables.Intern(ParseSpec(spec, tables.meshes(), 0, rank).value().ToSharding(rank));
  };
  const TypeId type_id = tables.Intern(global);
  const ShardingId source = intern(from);
  const ShardingId target = intern(to);
  for (auto _ : state) {
    Context context;
    Resharder resharder(tables, context);
    benchmark::DoNotOptimize(&resharder.Plan(type_id, source, target, {}));
  }
}

BENCHMARK_CAPTURE(Reshard, three_axes, "x=2,y=2,z=2", "16x16xf32", "P(('x','y'),'z')",
                  "P('x',('y','z'))");
BENCHMARK_CAPTURE(Reshard, sub_axes, "x=4,y=6", "48x48xf32", "P('x','y')", "P('y','x')");
BENCHMARK_CAPTURE(Reshard, six_axes_move_one, kSixAxes, "8192x8192xbf16",
                  "P(('a','b','c'),('d','e','f'))", "P(('a','b'),('d','e','f','c'))");
BENCHMARK_CAPTURE(Reshard, six_axes_shuffle_all, kSixAxes, "8192x8192x8192xbf16",
                  "P(('a','b'),('c','d'),('e','f'))", "P(('f','c'),('e','a'),('d','b'))");
BENCHMARK_CAPTURE(Reshard, six_axes_reduce, kSixAxes, "8192x8192xbf16",
                  "P(('a','c'),'e',unreduced={'b','d'})", "P(('b','e'),('f','a'))");

// Seeded pairs of shardings in which each axis has any role, one pair per iteration.
void RandomPairs(benchmark::State& state, std::string_view mesh, bool estimate) {
  Tables tables;
  tables.meshes().push_back(ParseMesh(mesh, {}).value());
  const TypeId type = tables.Intern(ParseType("8192x8192x8192xi8", {}).value());
  std::seed_seq seed = {1};
  std::mt19937 random(seed);
  const auto random_sharding = [&](bool pending) {
    AxisList axes = AllAxes(tables.meshes(), 0);
    std::ranges::shuffle(axes, random);
    std::vector<AxisList> roles(4);
    for (const AxisRef axis : axes) roles[random() % roles.size()].push_back(axis);
    return tables.Intern(Sharding(absl::MakeSpan(roles).first(3), pending ? roles[3] : AxisList()));
  };
  std::vector<std::pair<ShardingId, ShardingId>> pairs;
  for (int64_t i = 0; i < state.max_iterations; ++i) {
    const ShardingId from = random_sharding(i % 4 == 0);
    pairs.emplace_back(from, random_sharding(false));
  }
  std::clock_t slowest = 0;
  for (auto _ : state) {
    const auto [from, to] = pairs.back();
    pairs.pop_back();
    Context context;
    Resharder resharder(tables, context);
    if (estimate) {
      benchmark::DoNotOptimize(resharder.EstimateBytes(type, from, to, {}));
      continue;
    }
    const std::clock_t start = std::clock();
    benchmark::DoNotOptimize(&resharder.Plan(type, from, to, {}));
    slowest = std::max(slowest, std::clock() - start);
  }
  if (!estimate) state.counters["slowest_ms"] = 1e3 * static_cast<double>(slowest) / CLOCKS_PER_SEC;
}

BENCHMARK_CAPTURE(RandomPairs, estimate_three_axes, "a=2,b=128,c=8", true)->Iterations(10'000);
BENCHMARK_CAPTURE(RandomPairs, three_axes, "a=2,b=128,c=8", false)->Iterations(500);
BENCHMARK_CAPTURE(RandomPairs, 32_devices, "a=2,b=4,c=4", false)->Iterations(500);
BENCHMARK_CAPTURE(RandomPairs, six_axes, kSixAxes, false)->Iterations(500);
BENCHMARK_CAPTURE(RandomPairs, twelve_axes, "2x2x2x2x2x2x2x2x2x2x2x4", false)->Iterations(500);

}  // namespace
}  // namespace shardc

BENCHMARK_MAIN();
