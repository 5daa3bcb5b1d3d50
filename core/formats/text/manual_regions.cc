#include "core/formats/text/manual_regions.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/base/diagnostic.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "core/formats/text/limit_errors.h"
#include "core/formats/uses.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/inlined_calls.h"
#include "core/ops/builder.h"

namespace shardc {
namespace {

absl::Status Tangled(std::string_view cause) {
  return Unsupported("UNSUPPORTED_MANUAL_REGION", cause,
                     "lower the program with Shardy, which has manual regions as ops");
}

// The ops of one manual computation, in program order.
struct Island {
  std::vector<OpId> ops;  // With its calls to kFullToShard and kShardToFull.
  OpId place;             // The op at which it runs: by then all that it takes is defined.
};

class Rewriter {
 public:
  Rewriter(const Program& from, Context& context)
      : from_(from),
        to_(from.shared_tables()),
        context_(context),
        copies_(from.value_ids().size()),
        leader_(from.op_ids().size()),
        standalone_(from.op_ids().size()),
        wanted_(from.op_ids().size()),
        copied_in_(from.op_ids().size()) {}

  absl::StatusOr<Program> Run() && {
    to_.interface() = from_.interface();
    ASSIGN_OR_RETURN(to_.interface().main, CopyRegion(from_.interface().main));
    KeepComposites(from_, to_, [&](ValueId value) { return copies_[value]; });
    return std::move(to_);
  }

 private:
  absl::StatusOr<RegionId> CopyRegion(RegionId id) {
    const Region& region = from_.region(id);
    const RegionId copy = to_.AddRegion();
    for (const ValueId argument : region.arguments) {
      Adopt(argument, to_.AddArgument(copy, from_.value(argument).type));
    }
    ASSIGN_OR_RETURN(const std::vector<Island> islands, FindIslands(id));
    DropWhatOnlyIslandsUse(id);
    auto island = islands.begin();
    for (const OpId op : region.ops) {
      if (island != islands.end() && island->place == op) {
        RETURN_IF_ERROR(At(from_.op(op).place(), CopyIsland(*island++, copy)));
      } else if (!leader_[op].valid() && (wanted_[op] || !copied_in_[op])) {
        RETURN_IF_ERROR(CopyOp(from_.op(op), copy));
      }
    }
    ASSIGN_OR_RETURN(to_.region(copy).results, Copies(region.results));
    return copy;
  }

  // An op is in an island if it uses a value from kFullToShard that has not passed kShardToFull.
  absl::StatusOr<std::vector<Island>> FindIslands(RegionId id) {
    const std::vector<OpId>& ops = from_.region(id).ops;
    for (const OpId op_id : ops) {
      const OpView op = from_.op(op_id);
      leader_[op_id] = OpId();
      bool standalone = true;
      ForEachUse(op, [&](ValueId used) {
        const Value& value = from_.value(used);
        if (value.region != id) {
          standalone &= value.region > id;  // Regions inside this one were made after it.
        } else if (IsLocal(used)) {
          leader_[op_id] = op_id;
          leader_[Leader(value.op)] = op_id;
        } else {
          standalone &= value.op.valid() && standalone_[value.op];
        }
      });
      const bool enters = IsCallTo(op, kFullToShard);
      if (enters && (leader_[op_id].valid() || in_island_)) {
        return At(op.place(), Tangled("one manual region is nested in another"));
      }
      if (enters || IsCallTo(op, kShardToFull)) leader_[op_id] = op_id;
      standalone_[op_id] = static_cast<char>(standalone && !leader_[op_id].valid());
    }
    return GroupByLeader(ops);
  }

  std::vector<Island> GroupByLeader(absl::Span<const OpId> ops) {
    std::vector<std::pair<OpId, OpId>> members;
    for (const OpId op : ops) {
      if (leader_[op].valid()) members.emplace_back(Leader(op), op);
    }
    std::ranges::sort(members);
    std::vector<Island> islands;
    for (size_t i = 0; i < members.size(); ++i) {
      if (i == 0 || members[i].first != members[i - 1].first) islands.emplace_back();
      islands.back().ops.push_back(members[i].second);
    }
    for (Island& island : islands) {
      for (const OpId op : island.ops) {
        if (!island.place.valid() || TakesOuterValue(from_.op(op))) island.place = op;
      }
    }
    std::ranges::sort(islands, {}, &Island::place);
    return islands;
  }

  bool TakesOuterValue(const OpView& op) const {
    bool takes = IsCallTo(op, kFullToShard);
    ForEachUse(op, [&](ValueId used) { takes |= IsPassedIn(used, op.parent()); });
    return takes;
  }

  // A standalone op, such as a constant or a device's index, is copied into each island that uses
  // it. It stays outside too only if something there uses it.
  void DropWhatOnlyIslandsUse(RegionId id) {
    const Region& region = from_.region(id);
    const auto mark = [&](ValueId used, IdVector<OpId, char>& marks) {
      const Value& value = from_.value(used);
      if (value.region == id && value.op.valid() && standalone_[value.op]) marks[value.op] = 1;
    };
    for (const ValueId result : region.results) mark(result, wanted_);
    for (auto op = region.ops.rbegin(); op != region.ops.rend(); ++op) {
      const bool local = leader_[*op].valid() && !IsCallTo(from_.op(*op), kFullToShard);
      ForEachUse(from_.op(*op), [&](ValueId used) {
        if (local || copied_in_[*op]) mark(used, copied_in_);
        if (!local && (wanted_[*op] || !copied_in_[*op])) mark(used, wanted_);
      });
    }
  }

  // What an island takes from outside, and all the ops of its body in order.
  struct Contents {
    std::vector<ValueId> passed_in;
    std::vector<OpId> ops;
  };

  Contents ContentsOf(const Island& island) const {
    const RegionId region = from_.op(island.place).parent();
    Contents contents{.ops = island.ops};
    absl::flat_hash_set<ValueId> seen;
    for (size_t i = 0; i < contents.ops.size(); ++i) {
      if (IsCallTo(from_.op(contents.ops[i]), kFullToShard)) continue;
      ForEachUse(from_.op(contents.ops[i]), [&](ValueId used) {
        const Value& value = from_.value(used);
        if (value.region > region || IsLocal(used) || !seen.insert(used).second) return;
        if (IsPassedIn(used, region)) {
          contents.passed_in.push_back(used);
        } else {
          contents.ops.push_back(value.op);
        }
      });
    }
    std::ranges::sort(contents.ops);
    contents.ops.erase(std::ranges::unique(contents.ops).begin(), contents.ops.end());
    return contents;
  }

  // The manual computation that is being built.
  struct Manual {
    RegionId body;
    std::vector<ValueId> operands;
    std::vector<ValueId> inputs;  // What its arguments stand for.
    std::vector<ValueId> exits;   // Results of kShardToFull.
    DimSpan axes;
  };

  absl::Status CopyIsland(const Island& island, RegionId into) {
    const Contents contents = ContentsOf(island);
    // Inside the body, these stand for other values than they do outside.
    std::vector<std::pair<ValueId, ValueId>> outer;
    for (const ValueId value : contents.passed_in) outer.emplace_back(value, copies_[value]);
    for (const OpId op : contents.ops) {
      for (const ValueId value : from_.op(op).results()) outer.emplace_back(value, copies_[value]);
    }
    Manual manual{.body = to_.AddRegion()};
    for (const OpId op : island.ops) {
      if (IsCallTo(from_.op(op), kFullToShard)) RETURN_IF_ERROR(Enter(from_.op(op), manual));
    }
    for (const ValueId value : contents.passed_in) {
      const Annotation whole = Annotation::Closed(Sharding::Replicated(from_.type(value).rank()));
      AddInput(value, value, to_.tables().Intern(whole), manual);
    }
    ASSIGN_OR_RETURN(manual.operands, Copies(manual.operands));
    for (size_t i = 0; i < manual.inputs.size(); ++i) {
      copies_[manual.inputs[i]] = to_.region(manual.body).arguments[i];
    }
    RETURN_IF_ERROR(CopyBody(contents.ops, manual));
    for (const auto& [value, copy] : outer) copies_[value] = copy;
    return Finish(manual, into, from_.op(island.place).location());
  }

  absl::Status Enter(const OpView& call, Manual& manual) {
    const AnnotationId annotation = from_.value(call.operand(0)).annotation;
    if (!annotation.valid()) {
      return At(call.place(), Tangled("a value enters a manual region without a sharding"));
    }
    manual.axes = call.attributes().Ints(kPartlyManualAxes);
    AddInput(call.operand(0), call.result(), annotation, manual);
    return absl::OkStatus();
  }

  void AddInput(ValueId outer, ValueId inner, AnnotationId annotation, Manual& manual) {
    manual.operands.push_back(outer);
    manual.inputs.push_back(inner);
    to_.value(to_.AddArgument(manual.body, from_.value(inner).type)).annotation = annotation;
  }

  absl::Status CopyBody(absl::Span<const OpId> ops, Manual& manual) {
    in_island_ = true;
    for (const OpId id : ops) {
      const OpView op = from_.op(id);
      if (IsCallTo(op, kShardToFull)) {
        manual.exits.push_back(op.result());
        to_.region(manual.body).results.push_back(copies_[op.operand(0)]);
      } else if (!IsCallTo(op, kFullToShard)) {
        RETURN_IF_ERROR(CopyOp(op, manual.body));
      }
    }
    in_island_ = false;
    return absl::OkStatus();
  }

  absl::Status Finish(const Manual& manual, RegionId into, const Location& location) {
    Tables& tables = to_.tables();
    std::vector<TypeId> types;
    std::vector<ValueId> ports = to_.region(manual.body).arguments;
    for (const ValueId exit : manual.exits) {
      if (!from_.value(exit).annotation.valid()) {
        return Tangled("a value leaves a manual region without a sharding");
      }
      types.push_back(from_.value(exit).type);
    }
    const OpView op = to_.op(to_.AddOp(into, {OpKind::kManualComputation,
                                              manual.operands,
                                              types,
                                              Tables::kNoAttributes,
                                              {manual.body},
                                              location}));
    for (int i = 0; i < op.result_count(); ++i) {
      Adopt(manual.exits[i], op.result(i));
      ports.push_back(op.result(i));
    }
    int mesh = 0;  // "{replicated}" is on the first mesh, whatever the others are on.
    for (const ValueId port : ports) mesh = std::max(mesh, tables[to_.value(port).annotation].mesh);
    const Dims all = DimRange(0, std::ssize(to_.meshes()[mesh].axes));
    if (!manual.axes.empty() && std::ranges::max(manual.axes) >= std::ssize(all)) {
      return Tangled("the shardings of a manual region do not fit one mesh");
    }
    to_.SetAttributes(
        op.id(),
        tables.Intern(Attributes()
                          .SetInt(attr::kMesh, mesh)
                          .SetInts(attr::kManualAxes, manual.axes.empty() ? all : manual.axes)));
    return absl::OkStatus();
  }

  absl::Status CopyOp(const OpView& op, RegionId into) {
    RETURN_IF_ERROR(context_.Poll());
    if (to_.op_ids().size() > context_.limits().max_ops) return TooManyOps(context_.limits());
    const absl::StatusOr<std::vector<ValueId>> operands = Copies(op.operands());
    RETURN_IF_ERROR(At(op.place(), operands.status()));
    const bool constrains = IsCallTo(op, kShardingCall);
    if (constrains && !from_.value(op.result()).annotation.valid() &&
        op.operand_type(0) == op.result_type()) {
      copies_[op.result()] = operands->front();
      return absl::OkStatus();
    }
    std::vector<RegionId> regions;
    std::vector<TypeId> types;
    for (const RegionId region : op.regions()) {
      ASSIGN_OR_RETURN(regions.emplace_back(), CopyRegion(region));
    }
    for (const ValueId result : op.results()) types.push_back(from_.value(result).type);
    const OpView copy = to_.op(to_.AddOp(
        into, {constrains ? OpKind::kShardingConstraint : op.kind(), *operands, types,
               constrains ? Tables::kNoAttributes : op.attributes_id(), regions, op.location()}));
    for (int i = 0; i < op.result_count(); ++i) Adopt(op.result(i), copy.result(i));
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<ValueId>> Copies(ValueSpan values) const {
    std::vector<ValueId> copies;
    for (const ValueId value : values) {
      if (!copies_[value].valid()) {
        return Tangled("the manual ops cannot be gathered into one region that runs at one time");
      }
      copies.push_back(copies_[value]);
    }
    return copies;
  }

  void Adopt(ValueId original, ValueId copy) {
    to_.value(copy).name = from_.value(original).name;
    to_.value(copy).annotation = from_.value(original).annotation;
    copies_[original] = copy;
  }

  // Whether each device has a value of its own here.
  bool IsLocal(ValueId value) const {
    const OpId op = from_.value(value).op;
    return op.valid() && leader_[op].valid() && !IsCallTo(from_.op(op), kShardToFull);
  }

  // Whether an island in `region` would take the value as an operand, whole.
  bool IsPassedIn(ValueId id, RegionId region) const {
    const Value& value = from_.value(id);
    if (value.region != region) return value.region < region;
    return !value.op.valid() || (!standalone_[value.op] && !IsLocal(id));
  }

  OpId Leader(OpId op) {
    for (; leader_[op] != op; op = leader_[op]) leader_[op] = leader_[leader_[op]];
    return op;
  }

  const Program& from_;
  Program to_;
  Context& context_;
  IdVector<ValueId, ValueId> copies_;
  IdVector<OpId, OpId> leader_;      // A union-find of islands. Invalid for an op in none.
  IdVector<OpId, char> standalone_;  // It depends on no argument and no island.
  IdVector<OpId, char> wanted_;      // A standalone op that is used outside islands,
  IdVector<OpId, char> copied_in_;   // and one that is used inside.
  bool in_island_ = false;
};

}  // namespace

bool IsCallTo(const OpView& op, std::string_view target) {
  return op.kind() == OpKind::kCustomCall && op.operand_count() == 1 && op.result_count() == 1 &&
         op.attributes().Text(attr::kCallTargetName) == target;
}

absl::StatusOr<Program> ReplaceShardingCalls(const Program& program, Context& context) {
  return Rewriter(program, context).Run();
}

}  // namespace shardc
