#include "core/search/auto/roles.h"

#include <cstdint>
#include <ranges>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/cost/work.h"
#include "core/ops/table.h"

namespace shardc::autoshard {
namespace {

class RoleFinder {
 public:
  explicit RoleFinder(const Program& program)
      : program_(program),
        origins_(program.value_ids().size(), -1),
        mixed_(program.value_ids().size()),
        feeds_product_(program.value_ids().size()),
        updated_(program.main().arguments.size()) {}

  Roles Run(absl::Span<const Tie> ties) && {
    const std::vector<ValueId>& arguments = program_.main().arguments;
    for (int32_t i = 0; i < std::ssize(arguments); ++i) origins_[arguments[i]] = i;
    Forward(program_.main());
    Backward(program_.main());
    std::vector<char> tied(arguments.size());
    for (const Tie tie : ties) tied[tie.argument] = 1;
    const int64_t batch = BatchSize(tied);
    const bool has_products = absl::c_linear_search(feeds_product_, 1);
    std::vector<Role> roles;
    for (size_t i = 0; i < arguments.size(); ++i) {
      const Type& type = program_.type(arguments[i]);
      const bool feeds = feeds_product_[arguments[i]] != 0;
      if (!has_products) {
        roles.push_back(Role::kInput);
      } else if (updated_[i] != 0 && feeds && type.rank() > 2) {
        roles.push_back(Role::kCache);
      } else if (tied[i] != 0) {
        roles.push_back(feeds && IsFloat(type) ? Role::kWeight : Role::kOptimizerState);
      } else if (type.rank() == 0 || type.dims[0] == batch || !IsFloat(type)) {
        roles.push_back(Role::kInput);
      } else {
        roles.push_back(feeds || ties.size() > 0 || type.rank() == 1 ? Role::kWeight
                                                                     : Role::kOptimizerState);
      }
    }
    return {std::move(roles), std::move(origins_), std::move(feeds_product_)};
  }

 private:
  // Narrow integers are quantized weights.
  static bool IsFloat(const Type& type) {
    return ClassOf(type.element) == ElementClass::kFloat ||
           (ClassOf(type.element) == ElementClass::kSigned && BitWidth(type.element) <= 8);
  }

  int64_t BatchSize(const std::vector<char>& tied) const {
    int64_t batch = -1;
    int most_rank = 0;
    for (size_t i = 0; i < tied.size(); ++i) {
      const Type& type = program_.type(program_.main().arguments[i]);
      if (tied[i] != 0 || type.rank() == 0) continue;
      // A pair of integers is more often a random key.
      const bool integers = !IsFloat(type) && type.ElementCount() > 2;
      const bool top_level =
          program_.interface().arguments[i].name.find_first_of("[.") == std::string_view::npos;
      const int rank = integers ? 1000 : (top_level ? 100 : 0) + type.rank();
      if (rank > most_rank || (rank == most_rank && integers)) batch = type.dims[0];
      most_rank = std::max(most_rank, rank);
    }
    return batch;
  }

  void Pass(ValueId from, ValueId to) {
    origins_[to] = origins_[from];
    mixed_[to] = mixed_[from];
  }

  void Forward(const Region& region) {
    for (const OpId id : region.ops) {
      const OpView op = program_.op(id);
      if (Has(op, Trait::kLanes | Trait::kPartitionedRegions)) {
        ForwardThrough(op);
        continue;
      }
      int32_t origin = -1;
      bool mixed = Flops(op).value > 0;
      for (const ValueId operand : op.operands()) {
        if (program_.type(operand).rank() == 0) continue;
        mixed |= mixed_[operand] != 0 ||
                 (origin >= 0 && origins_[operand] >= 0 && origins_[operand] != origin);
        origin = std::max(origin, origins_[operand]);
      }
      if (Has(op, Trait::kUpdates) && origins_[op.operand(0)] >= 0)
        updated_[origins_[op.operand(0)]] = 1;
      for (const ValueId result : op.results()) {
        origins_[result] = mixed ? -1 : origin;
        mixed_[result] = mixed ? 1 : 0;
      }
    }
  }

  void ForwardThrough(const OpView& op) {
    for (const RegionId id : op.regions()) {
      const Region& region = program_.region(id);
      for (size_t i = 0; i < region.arguments.size(); ++i)
        Pass(op.operand(static_cast<int64_t>(i)), region.arguments[i]);
      Forward(region);
    }
    for (int i = 0; i < op.result_count(); ++i) {
      Pass(op.regions().empty() ? op.operand(i) : program_.region(op.regions().back()).results[i],
           op.result(i));
    }
  }

  void Backward(const Region& region) {
    for (const OpId id : std::views::reverse(region.ops)) {
      const OpView op = program_.op(id);
      if (Has(op, Trait::kLanes | Trait::kPartitionedRegions)) {
        BackwardThrough(op);
        continue;
      }
      const auto feeds = [&](ValueId value) { return feeds_product_[value] != 0; };
      if (Flops(op).value == 0 && !std::ranges::any_of(op.results(), feeds)) continue;
      for (const ValueId operand : op.operands()) feeds_product_[operand] = 1;
    }
  }

  void BackwardThrough(const OpView& op) {
    for (int i = 0; op.regions().empty() && i < op.result_count(); ++i)
      feeds_product_[op.operand(i)] |= feeds_product_[op.result(i)];
    for (const RegionId id : op.regions()) {
      const Region& region = program_.region(id);
      for (int i = 0; i < op.result_count() && i < std::ssize(region.results); ++i)
        feeds_product_[region.results[i]] |= feeds_product_[op.result(i)];
      Backward(region);
      for (size_t i = 0; i < region.arguments.size(); ++i)
        feeds_product_[op.operand(static_cast<int64_t>(i))] |= feeds_product_[region.arguments[i]];
    }
  }

  const Program& program_;
  IdVector<ValueId, int32_t> origins_;
  IdVector<ValueId, char> mixed_;  // Whether it follows from several arguments, or from a product.
  IdVector<ValueId, char> feeds_product_;
  std::vector<char> updated_;  // By argument.
};

}  // namespace

Roles FindRoles(const Program& program, absl::Span<const Tie> ties) {
  return RoleFinder(program).Run(ties);
}

}  // namespace shardc::autoshard
