#include "core/cost/placement.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/cost/timeline/fusion.h"
#include "core/ops/memory_kinds.h"
#include "core/ops/table.h"

namespace shardc {
namespace {

using enum Trait;

bool Communicates(const OpView& op) {
  return op.kind() == OpKind::kCollective ? op.collective().MovesData() : Has(op, kCommunicates);
}

// Whether its result is all or a block of its first operand's elements.
bool Selects(const OpView& op) {
  if (op.operand_count() == 0 || op.result_count() != 1) return false;
  if (op.kind() == OpKind::kBroadcastInDim) {
    return op.result_type().ElementCount() == op.operand_type(0).ElementCount();
  }
  return Has(op, kView) || op.kind() == OpKind::kShardingConstraint ||
         (timeline::PicksElements(op) && Has(op, kCheap));
}

// A scatter also combines what it writes, so it is more than a copy.
bool WritesBlock(const OpView& op) { return Has(op, kUpdates) && op.regions().empty(); }

bool Fills(const OpView& op) {
  if (op.result_count() != 1) return false;
  return Has(op, kAllocates) || op.kind() == OpKind::kConstant ||
         (op.kind() == OpKind::kBroadcastInDim && op.operand_type(0).rank() == 0);
}

// Whether the operand only says where to read or write, or what to fill with.
bool IsParameter(const OpView& op, int operand) {
  return Fills(op) || (operand > 0 && Selects(op)) || (operand > 1 && WritesBlock(op));
}

}  // namespace

class HostPlacement::Finder {
 public:
  explicit Finder(HostPlacement& placement)
      : placement_(placement), program_(placement.program_), residences_(placement.residences_) {}

  void Run() {
    Seed();
    placement_.uses_host_ = residences_.size() > 0;
    if (!placement_.uses_host_) return;
    for (const OpId id : program_.op_ids()) Connect(program_.op(id));
    std::ranges::stable_sort(edges_, {}, &Edge::from);
    while (!worklist_.empty()) {
      const ValueId value = worklist_.back();
      worklist_.pop_back();
      Spread(value);
    }
    PlaceFills();
  }

 private:
  // `to` lies on the host if `from` does, in at least this way.
  struct Edge {
    ValueId from;
    IdRange<ValueId> to;
    Residence least = Residence::kOffloaded;
  };

  void Raise(ValueId value, Residence residence) {
    residences_.resize(program_.value_ids().size());
    if (residences_[value] >= residence) return;
    residences_[value] = residence;
    worklist_.push_back(value);
  }

  // Ids fall from an op to those inside it, which run where it does.
  void Seed() {
    const Program::Interface& interface = program_.interface();
    const auto on_host = [&](const Port& port) {
      return !HostMemoryKind(program_.tables()[port.attributes]).empty();
    };
    if (std::ranges::any_of(interface.results, on_host)) {
      residences_.resize(program_.value_ids().size());
    }
    for (int i = 0; i < std::ssize(interface.arguments); ++i) {
      if (on_host(interface.arguments[i]))
        Raise(program_.main().arguments[i], Residence::kOffloaded);
    }
    processors_.resize(program_.op_ids().size());
    for (int32_t index = program_.op_ids().size(); index-- > 0;) {
      const OpView op = program_.op(OpId(index));
      const OpId outer = program_.region(op.parent()).parent;
      Processor& processor = processors_[op.id()] = StatedProcessor(op);
      if (processor == Processor::kUnstated && outer.valid()) processor = processors_[outer];
      if (IsMove(op)) {
        if (MovesToHost(op)) Raise(op.result(), Residence::kOffloaded);
      } else if (processor == Processor::kHost && !Communicates(op)) {
        for (const ValueId result : op.results()) Raise(result, Residence::kMadeOnHost);
        for (const RegionId region : op.regions()) {
          for (const ValueId argument : program_.region(region).arguments) {
            Raise(argument, Residence::kMadeOnHost);
          }
        }
      }
    }
  }

  void Draws(ValueId from, ValueId to) { edges_.push_back({from, {to, 1}}); }
  void Passes(ValueId from, ValueId to) {
    edges_.push_back({from, {to, 1}, Residence::kMadeOnHost});
  }

  void Connect(const OpView& op) {
    if (IsMove(op)) return;
    if (Has(op, kLanes | kPartitionedRegions)) return ConnectControlFlow(op);
    if (processors_[op.id()] == Processor::kChip || Communicates(op) || Has(op, kOpaque) ||
        Fills(op))
      return;
    if (Selects(op)) return Passes(op.operand(0), op.result());
    for (int i = 0; i < op.operand_count(); ++i) {
      if (!IsParameter(op, i)) edges_.push_back({op.operand(i), op.results()});
    }
  }

  // All values of a loop's lane share one buffer, and so do those of a branch's result.
  void ConnectControlFlow(const OpView& op) {
    if (op.kind() == OpKind::kManualComputation) {
      for (int i = 0; i < op.operand_count(); ++i) Passes(op.operand(i), op.region().arguments[i]);
    }
    for (int i = 0; i < op.result_count(); ++i) {
      const ValueId result = op.result(i);
      if (op.kind() == OpKind::kWhile) {
        Draws(op.operand(i), result);
        Draws(op.region(1).results[i], result);
        for (const int region : {0, 1}) Passes(result, op.region(region).arguments[i]);
      } else if (op.kind() == OpKind::kCase) {
        for (const RegionId arm : op.regions()) Draws(program_.region(arm).results[i], result);
      } else {
        Passes(op.regions().empty() ? op.operand(i) : op.region().results[i], result);
      }
    }
  }

  void Spread(ValueId value) {
    const Residence residence = residences_[value];
    for (const Edge& edge : std::ranges::equal_range(edges_, value, {}, &Edge::from)) {
      if (residence < edge.least || edge.to.empty() || residences_[edge.to[0]] >= residence)
        continue;
      for (const ValueId next : edge.to) Raise(next, residence);
    }
  }

  // What only the host needs is never made on the chip. Users come before what they use here.
  void PlaceFills() {
    IdVector<ValueId, char> chip_needs(program_.value_ids().size());
    for (const RegionId id : program_.region_ids()) {
      const std::vector<ValueId>& results = program_.region(id).results;
      for (int i = 0; i < std::ssize(results); ++i) {
        if (!placement_.YieldsOnHost(id, i)) chip_needs[results[i]] = 1;
      }
    }
    for (int32_t index = program_.op_ids().size(); index-- > 0;) {
      const OpView op = program_.op(OpId(index));
      if (op.result_count() == 1 && chip_needs[op.result()] == 0 && IsFill(program_, op.result())) {
        residences_[op.result()] = std::max(residences_[op.result()], Residence::kMadeOnHost);
      }
      for (int i = 0; i < op.operand_count(); ++i) {
        if (!placement_.ReadsOnHost(op, i)) chip_needs[op.operand(i)] = 1;
      }
    }
  }

  HostPlacement& placement_;
  const Program& program_;
  IdVector<ValueId, Residence>& residences_;
  IdVector<OpId, Processor> processors_;
  std::vector<Edge> edges_;
  std::vector<ValueId> worklist_;
};

HostPlacement::HostPlacement(const Program& program) : program_(program) {
  const Tables& tables = program.tables();
  const auto names_host = [&](AttributesId id) { return MayNameHost(tables[id]); };
  if (std::ranges::any_of(tables.attributes_ids(), names_host)) Finder(*this).Run();
}

bool HostPlacement::NeedsOnHost(const OpView& op, int operand) const {
  if (op.kind() == OpKind::kManualComputation) return OnHost(op.region().arguments[operand]);
  if (op.kind() == OpKind::kCase) return false;
  if (IsParameter(op, operand)) {
    return OnHost(op.operand(operand)) && op.result_count() > 0 && OnHost(op.result());
  }
  return op.result_count() > 0 && OnHost(op.result(Has(op, kLanes) ? operand : 0));
}

bool HostPlacement::YieldsOnHost(RegionId region, int result) const {
  if (!uses_host()) return false;
  const bool lies_on_host = OnHost(program_.region(region).results[result]);
  const OpId parent = program_.region(region).parent;
  if (!parent.valid()) {
    if (region != program_.interface().main) return lies_on_host;
    const Attributes& port = program_.tables()[program_.interface().results[result].attributes];
    if (HasMemoryKind(port)) return !HostMemoryKind(port).empty();
    return residences_[program_.main().results[result]] == Residence::kOffloaded;
  }
  const OpView op = program_.op(parent);
  const bool is_test = op.kind() == OpKind::kWhile && region == op.regions()[0];
  return is_test || !Has(op, kPartitionedRegions) ? lies_on_host : OnHost(op.result(result));
}

bool HostPlacement::SelectsOnHost(const OpView& op) const {
  return Selects(op) && OnHost(op.result());
}

bool HostPlacement::IsHostCompute(const OpView& op) const {
  return op.result_count() > 0 && OnHost(op.result()) && !IsMove(op) && !Selects(op) &&
         !WritesBlock(op) && !Fills(op) && !Has(op, kLanes | kPartitionedRegions);
}

bool IsFill(const Program& program, ValueId value) {
  constexpr int kMostViews = 8;
  for (int i = 0; i < kMostViews && program.value(value).op.valid(); ++i) {
    const OpView op = program.op(program.value(value).op);
    if (Fills(op)) return true;
    if (!Selects(op)) break;
    value = op.operand(0);
  }
  return false;
}

}  // namespace shardc
