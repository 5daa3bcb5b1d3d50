#include "core/check/verify/simulator.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/base/random.h"
#include "core/base/status_macros.h"
#include "core/check/verify/inputs.h"

namespace shardc {

Simulator::Simulator(const DeviceProgram& plan, const Devices& devices, Budget& budget)
    : plan_(plan),
      devices_(devices),
      budget_(budget),
      claims_(plan.program.value_ids().size()),
      made_earlier_(plan.program.value_ids().size()) {
  for (const TileId id : plan.tiles.ids()) claims_[plan.tiles[id].local].push_back(id);
  for (const Step& step : plan.steps) {
    for (const TileId id : step.results) {
      const ValueId local = plan.tiles[id].local;
      const OpId maker = plan.program.value(local).op;
      if (claims_[local][0] == id && maker.valid() && maker < step.ops[0]) made_earlier_[local] = 1;
    }
  }
}

absl::StatusOr<std::vector<Lanes>> Simulator::Run(const std::vector<Lanes>& arguments,
                                                  uint64_t seed, const RunOptions& options) const {
  Random random(~seed);
  std::vector<Lanes> tiles;
  for (size_t i = 0; i < arguments.size(); ++i) {
    ASSIGN_OR_RETURN(tiles.emplace_back(), Distribute(arguments[i], ShardingOf(plan_.arguments[i]),
                                                      devices_, random, budget_));
  }
  const auto poison = [&](ValueId value, const DeviceSet& active, Lanes& lanes) -> absl::Status {
    if (const Tile* tile = PaddedTile(value)) {
      RETURN_IF_ERROR(PoisonPadding(plan_.source->type(tile->global).dims,
                                    ShardingOf(claims_[value][0]).dims(), devices_, active, random,
                                    budget_, lanes));
    }
    return options.observer ? options.observer(value, active, lanes) : absl::OkStatus();
  };
  return Interpret(plan_.program, devices_, std::move(tiles), {options.max_loop_steps, poison},
                   budget_);
}

// A tile that the value is said to be, if all such tiles agree on where its padding lies.
const Tile* Simulator::PaddedTile(ValueId value) const {
  if (claims_[value].empty() || made_earlier_[value] != 0) return nullptr;
  const Tile& first = plan_.tiles[claims_[value][0]];
  const Type& type = plan_.source->type(first.global);
  const bool agree = std::ranges::all_of(claims_[value], [&](TileId id) {
    return plan_.source->type(plan_.tiles[id].global).dims == type.dims &&
           ShardingOf(id).dims() == ShardingOf(claims_[value][0]).dims();
  });
  return agree && type.IsStatic() ? &first : nullptr;
}

}  // namespace shardc
