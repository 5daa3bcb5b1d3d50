// Rules of ops that read or write at places known only at run time.
#include <cstdint>
#include <optional>
#include <vector>

#include "core/ops/bands.h"
#include "core/ops/rule_set.h"
#include "core/ops/rules/rules.h"
#include "core/ops/slicing.h"

namespace shardc {
namespace {

// The dimension of the table that has a band along this one of the slices, or kAbsent.
int64_t BandedDim(const std::vector<Band>& bands, int64_t slices_dim) {
  const auto found =
      absl::c_find_if(bands, [&](const Band& band) { return band.slices_dim == slices_dim; });
  return found == bands.end() ? kAbsent : found->table_dim;
}

}  // namespace

std::optional<FactorRule> DynamicSliceRule(const OpView& op) {
  const Dims& from = op.operand_type(0).dims;
  const Dims& to = op.result_type().dims;
  RuleBuilder rule(op);
  for (int64_t d = 0; d < std::ssize(from); ++d) {
    if (from[d] == to[d]) {
      rule.Add({d}, {d}, {from[d]});
    } else {
      rule.Add({d}, {}, {from[d], FactorKind::kWindowed});
      rule.Add({}, {d}, {to[d], FactorKind::kWhole});
    }
  }
  return rule.Linear(0b1).Build();
}

std::optional<FactorRule> DynamicUpdateSliceRule(const OpView& op) {
  const Dims& whole = op.operand_type(0).dims;
  const Dims& update = op.operand_type(1).dims;
  RuleBuilder rule(op);
  for (int64_t d = 0; d < std::ssize(whole); ++d) {
    if (whole[d] == update[d] && whole[d] != kDynamic) {
      rule.Add({d, d}, {d}, {whole[d]});
    } else {
      rule.Add({d}, {d}, {whole[d], FactorKind::kWindowed});
      rule.Add({kAbsent, d}, {}, {update[d], FactorKind::kWhole});
    }
  }
  return rule.Linear(0b11).Build();
}

std::optional<FactorRule> GatherRule(const OpView& op) {
  const Dims& table = op.operand_type(0).dims;
  const Dims& slices = op.result_type().dims;
  const Slicing slicing = Slicing::Of(op);
  const std::vector<Band> bands = BandsOf(op);
  RuleBuilder rule(op);
  const auto add_indexed = [&](int64_t d) {
    if (FindBand(bands, d) == nullptr) rule.Add({d}, {}, {table[d], FactorKind::kWindowed});
  };
  for (int64_t d = 0; d < std::ssize(slices); ++d) {
    const auto [table_dim, indices_dim] = slicing.slice_dims[d];
    if (const int64_t banded = BandedDim(bands, d); banded != kAbsent) {
      rule.Add({banded, indices_dim}, {d}, {slices[d], FactorKind::kWindowed});
    } else if (indices_dim != kAbsent || table[table_dim] == slices[d]) {
      rule.Add({table_dim, indices_dim}, {d}, {slices[d]});
    } else {
      add_indexed(table_dim);
      rule.Add({}, {d}, {slices[d], FactorKind::kWhole});
    }
  }
  for (const int64_t d : slicing.collapsed) add_indexed(d);
  return rule.Linear(0b1).Build();
}

std::optional<FactorRule> ScatterRule(const OpView& op) {
  const int count = op.result_count();
  const Dims& table = op.operand_type(0).dims;
  const Dims& updates = op.operand_type(count + 1).dims;
  const Slicing slicing = Slicing::Of(op);
  std::optional<Combiner> combiner = RegionCombiner(op.program(), op.region());
  if (op.operand_type(0).element != op.result_type().element) combiner.reset();

  RuleBuilder rule(op);
  const auto add = [&](int64_t table_dim, int64_t indices_dim, int64_t update_dim, Factor factor) {
    Dims dims(count, table_dim);
    dims.push_back(indices_dim);
    dims.insert(dims.end(), count, update_dim);
    rule.Add(dims, Dims(count, table_dim), factor);
  };
  const std::vector<Band> bands = BandsOf(op);
  const auto add_indexed = [&](int64_t d) {
    if (FindBand(bands, d) == nullptr) add(d, kAbsent, kAbsent, {table[d], FactorKind::kWindowed});
  };
  for (int64_t d = 0; d < std::ssize(updates); ++d) {
    const auto [table_dim, indices_dim] = slicing.slice_dims[d];
    if (const int64_t banded = BandedDim(bands, d); banded != kAbsent) {
      add(banded, indices_dim, d, {table[banded], FactorKind::kWindowed});
    } else if (table_dim == kAbsent) {
      add(kAbsent, indices_dim, d,
          {updates[d], combiner ? FactorKind::kReduced : FactorKind::kWhole});
    } else if (indices_dim != kAbsent || table[table_dim] == updates[d]) {
      // Even if the dimension is indexed: XLA drops all of a window that does not fit, and one of
      // full size fits a tile, as it fits the table, only at index 0.
      add(table_dim, indices_dim, d, {updates[d]});
    } else {
      add_indexed(table_dim);
      add(kAbsent, kAbsent, d, {updates[d], FactorKind::kWhole});
    }
  }
  for (const int64_t d : slicing.collapsed) add_indexed(d);
  if (combiner) rule.Reduce(*combiner, 0b1);
  if (combiner == Combiner::kSum) rule.Linear(0b101);
  return rule.Build();
}

}  // namespace shardc
