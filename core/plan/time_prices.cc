#include "core/plan/time_prices.h"

#include <array>
#include <cstdint>
#include <vector>

#include "core/cost/time.h"

namespace shardc {

double TimePrices::OfCollective(const Collective& collective, TypeId operand) const {
  if (!collective.MovesData()) return 0;
  return InUnits(machine_.Of(collective).Seconds(static_cast<double>(tables_[operand].Bytes())));
}

double TimePrices::OfReshard(TypeId global, ShardingId from, ShardingId to, AxisSpan manual) {
  const int32_t scope = manual.empty() ? -1 : tables_.Intern(Sharding({}, manual)).index();
  const auto [price, is_new] =
      reshards_.try_emplace(std::array{global.index(), from.index(), to.index(), scope}, 0);
  if (!is_new) return price->second;
  const ReshardPlan plan = resharder_.EstimatePlan(global, from, to, manual);
  for (const ReshardStep& step : plan.steps) {
    price->second += OfCollective(tables_[step.collective], step.operand);
  }
  return price->second;
}

double TimePrices::OfWork(const Choice& choice) const {
  if (choice.flops == 0 && choice.elements == 0) return 0;
  std::vector<Type> tiles;
  tiles.reserve(choice.shardings.size());
  for (int i = 0; i < std::ssize(choice.shardings); ++i) {
    tiles.push_back(tables_[choices_.type(choice.space, i)].Tile(tables_[choice.shardings[i]]));
  }
  const OpView op = *choices_.space(choice.space).op();
  return InUnits(
      KernelSeconds(machine_.hardware(), WorkAlone(op, choice.flops, choice.elements, tiles)));
}

// Other choices may be for other meshes, so only those that are asked for are priced.
TimePrices::OfChoice TimePrices::Of(ChoiceId id) {
  if (known_choices_.size() <= id.index())
    known_choices_.resize(static_cast<int32_t>(choices_.size()));
  std::optional<OfChoice>& price = known_choices_[id];
  if (price.has_value()) return *price;
  price = {.work = OfWork(choices_[id])};
  for (const auto& [collective, operand] : choices_[id].exchanges)
    price->exchanges += OfCollective(*collective, operand);
  return *price;
}

}  // namespace shardc
