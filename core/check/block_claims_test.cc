// Block exchanges between random shardings. The check must accept each, and none that is damaged.
#include <gtest/gtest.h>

#include <cstdint>
#include <memory>
#include <random>
#include <utility>
#include <vector>

#include "core/base/context.h"
#include "core/base/limits.h"
#include "core/check/claims.h"
#include "core/ir/spec.h"
#include "core/lower/block_exchange.h"
#include "core/plan/reshard/resharder.h"

namespace shardc {
namespace {

// Deals the prime factors of the mesh to three dimensions, to a pending sum, or to nothing.
Sharding RandomSharding(MeshSpan meshes, std::mt19937& random) {
  std::vector<AxisList> roles(5);
  for (AxisRef axis : AllAxes(meshes, 0)) {
    while (axis.size > 1) {
      const int part = axis.size % 3 == 0 && (axis.size % 2 == 1 || random() % 2) ? 3 : 2;
      AxisList& role = roles[random() % 8 % roles.size()];
      role.insert(role.begin() + random() % (role.size() + 1), axis.Major(part));
      axis = axis.Minor(part);
    }
  }
  for (AxisList& role : roles) role = Joined(role);
  return Sharding(absl::MakeSpan(roles).first(3), roles[3]);
}

bool Passes(const std::shared_ptr<Tables>& tables, const Type& type, ShardingId from,
            const BlockExchange& exchange) {
  Program program(tables);
  const RegionId main = program.AddRegion();
  Builder b(program, ElementType::kI32);
  b.set_region(main);
  const ValueId x = program.AddArgument(main, tables->Intern(type.Tile((*tables)[from])));
  const ValueId result = EmitBlockExchange(b, exchange, x, type.Tile((*tables)[exchange.to]));
  return CheckBlockExchange(program, type, (*tables)[from], x, (*tables)[exchange.to], result, {})
      .ok();
}

TEST(BlockExchange, PassesTheCheckUnlessItIsDamaged) {
  int exchanges = 0;
  for (const char* mesh : {"x=4,y=2", "x=2,y=2,z=2", "x=6,y=2", "x=4,y=4,z=3"}) {
    const auto tables = std::make_shared<Tables>();
    tables->meshes().push_back(*ParseMesh(mesh, {}));
    Context context;
    Resharder resharder(*tables, context);
    std::mt19937 random(1);
    const Type type = {.element = ElementType::kF32, .dims = {48, 48, 48}};
    for (int i = 0; i < 150; ++i) {
      const ShardingId from = tables->Intern(RandomSharding(tables->meshes(), random));
      const ShardingId to = tables->Intern(RandomSharding(tables->meshes(), random));
      const Shortcut* shortcut = resharder.FindShortcut(tables->Intern(type), from, to, {});
      if (shortcut == nullptr) continue;
      ++exchanges;
      EXPECT_LT(shortcut->bytes, resharder.Plan(tables->Intern(type), from, to, {}).bytes);
      const ShardingId start = shortcut->before.empty() ? from : shortcut->before.back().to;
      const BlockExchange& right = shortcut->exchange;
      EXPECT_TRUE(Passes(tables, type, start, right));

      const size_t device = random() % GroupSize(right.axes);
      std::vector<BlockExchange> wrong(4, right);
      wrong[0].permutes.back().sent[device][i % 3] += right.block[i % 3];
      wrong[1].permutes.back().received[device][i % 3] += 1;
      wrong[2].permutes.pop_back();
      wrong[3].permutes.push_back(right.permutes.back());
      if (right.permutes.size() == 1) wrong[3].permutes.back().sources[device] = -1;
      for (const BlockExchange& exchange : wrong)
        EXPECT_FALSE(Passes(tables, type, start, exchange));
    }
  }
  EXPECT_GT(exchanges, 50);
}

}  // namespace
}  // namespace shardc
