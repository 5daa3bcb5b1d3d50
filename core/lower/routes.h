// The reshards of a plan in the form in which they are lowered, each worked out once.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "core/base/key_table.h"
#include "core/ir/program.h"
#include "core/plan/plan.h"
#include "core/plan/reshard/resharder.h"

namespace shardc::lower {

// One step of a reshard: a collective with any padding and cropping, or a block exchange.
struct Hop {
  ShardingId to;
  TypeId tile;           // In that layout.
  bool gathers = false;  // Whether that has fewer pieces than the layout where the route starts.
  const BlockExchange* exchange = nullptr;
  // Of the collective, if there is no exchange.
  TypeId operand;
  TypeId result;
  AttributesId attributes;
};

class Routes {
 public:
  Routes(Tables& tables, const Plan& plan, Resharder& resharder)
      : tables_(tables), plan_(plan), resharder_(resharder) {}

  // For a value of the type `global` in a region of the source. Valid until the next call.
  absl::Span<const Hop> Between(TypeId global, ShardingId from, ShardingId to, RegionId region);

 private:
  std::vector<Hop> Find(TypeId global, ShardingId from, ShardingId to, AxisSpan manual);

  Tables& tables_;
  const Plan& plan_;
  Resharder& resharder_;
  KeyTable keys_;
  std::vector<std::vector<Hop>> routes_;
};

}  // namespace shardc::lower
