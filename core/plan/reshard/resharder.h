// The cheapest way to take a tensor from one sharding to another.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/base/context.h"
#include "core/ir/reshard_plan.h"
#include "core/ir/tables.h"

namespace shardc {

// Cuts both tilings into the blocks that they share, and sends each device just the blocks of its
// new tile, one in each permute. On x=4,y=2, going from P('x', 'y') to P('y', 'x') takes two
// permutes of half a tile.
struct BlockExchange {
  struct Permute {
    std::vector<int32_t> sources;  // As in a Collective.
    // By device: where the block that it sends starts in its old tile, and where the one that it
    // receives starts in its new tile.
    std::vector<Dims> sent;
    std::vector<Dims> received;
  };

  AxisList axes;  // Devices are numbered by their index over these.
  Dims block;
  std::vector<Permute> permutes;
  ShardingId to;
};

// A plan in which a block exchange stands for some of the steps.
struct Shortcut {
  std::vector<ReshardStep> before;
  BlockExchange exchange;
  std::vector<ReshardStep> after;
  int64_t bytes = 0;  // Of all three.
};

// Plans reshards, and remembers them. Total: any two valid shardings of a type have a plan, even
// when they are uneven, are on different meshes, or have different reductions pending.
class Resharder {
 public:
  // Once the context is interrupted, searches end early with a plan that is right but may be dear.
  Resharder(Tables& tables, Context& context);
  ~Resharder();

  // A plan may borrow axes that neither sharding uses, because the devices along them hold copies.
  // Inside a manual region that is not so: `manual` has the axes of all the regions around the
  // value, and no step spans them. The reference stays valid as long as the Resharder.
  const ReshardPlan& Plan(TypeId global, ShardingId from, ShardingId to, AxisSpan manual);
  // Null unless it moves fewer bytes than Plan().
  const Shortcut* FindShortcut(TypeId global, ShardingId from, ShardingId to, AxisSpan manual);
  // Those of the shortcut, or else of the plan.
  int64_t FewestBytes(TypeId global, ShardingId from, ShardingId to, AxisSpan manual);

  // The bytes of a good plan found without a search, or of its shortcut, in a few microseconds;
  // nearly always equal to FewestBytes(). Where that plan breaks the memory bound, crosses meshes
  // or has dynamic sizes, Plan() stands for it, until a budget that all estimates share is spent.
  // Only then can an estimate be below FewestBytes(). It never changes once given.
  int64_t EstimateBytes(TypeId global, ShardingId from, ShardingId to, AxisSpan manual);
  // The plan behind EstimateBytes(), without its shortcut. It is not remembered.
  ReshardPlan EstimatePlan(TypeId global, ShardingId from, ShardingId to, AxisSpan manual);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace shardc
