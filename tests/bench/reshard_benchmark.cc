// The time to plan one reshard, with nothing remembered from earlier ones.
#include <benchmark/benchmark.h>

#include <string_view>

#include "core/ir/parse_type.h"
#include "core/reshard/resharder.h"
#include "core/sharding/spec.h"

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

}  // namespace
}  // namespace shardc

BENCHMARK_MAIN();
