#include "core/api/diff.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/api/diagnostics.h"
#include "core/api/figures.h"
#include "core/api/saved_plan.h"
#include "core/base/arithmetic.h"
#include "core/base/status_macros.h"

namespace shardc::api {
namespace {

using Tensors = List<v1::Tensor>;
using Numbers = absl::flat_hash_map<std::string, int>;

// Meshes and tensors.

// Without its name.
std::string MeshKey(const v1::Mesh& mesh) {
  std::string key = absl::StrJoin(mesh.device_ids(), ",");
  for (const v1::MeshAxis& axis : mesh.axes())
    absl::StrAppend(&key, ":", axis.name(), "=", axis.size());
  return key;
}

// Empty unless each tensor has a name of its own that is more than its position.
Numbers PositionsByName(const Tensors& tensors) {
  Numbers positions;
  for (int i = 0; i < tensors.size(); ++i) {
    const std::string& name = tensors[i].name();
    if (name.empty() || name.starts_with('%') || !positions.try_emplace(name, i).second) return {};
  }
  return positions;
}

// For each tensor of `after`, its position in `before`, or -1. Names decide only where a tensor
// came or went, which shifts the positions of the others.
std::vector<int> Counterparts(const Tensors& before, const Tensors& after) {
  const Numbers named = PositionsByName(before);
  const bool by_name = before.size() != after.size() && !PositionsByName(after).empty() &&
                       std::ranges::any_of(after, [&](const v1::Tensor& tensor) {
                         return named.contains(tensor.name());
                       });
  std::vector<int> positions(after.size(), -1);
  for (int i = 0; i < after.size(); ++i) {
    if (!by_name) {
      if (i < before.size()) positions[i] = i;
    } else if (const auto found = named.find(after[i].name()); found != named.end()) {
      positions[i] = found->second;
    }
  }
  return positions;
}

class TensorComparer {
 public:
  TensorComparer(const v1::CompileResponse& before, const v1::CompileResponse& after)
      : old_meshes_(MeshPositions(before)),
        new_meshes_(MeshPositions(after)),
        // A plan of 0.2.0, which states no cost model, states no memory kinds either.
        has_memory_kinds_(before.summary().has_cost_model() == after.summary().has_cost_model()) {}

  absl::Status Compare(const Tensors& before, const Tensors& after, Context& context,
                       List<v1::TensorChange>& changes) const {
    const auto add = [&](int position, const v1::Tensor& latest) -> v1::TensorChange& {
      v1::TensorChange& change = *changes.Add();
      change.set_position(position);
      change.set_name(latest.name());
      return change;
    };
    const std::vector<int> counterparts = Counterparts(before, after);
    std::vector<char> kept(before.size());
    for (int i = 0; i < after.size(); ++i) {
      RETURN_IF_ERROR(context.Poll());
      const int old = counterparts[i];
      if (old >= 0) kept[old] = 1;
      if (old >= 0 && LieAlike(before[old], after[i])) continue;
      v1::TensorChange& change = add(i, after[i]);
      *change.mutable_new_() = after[i];
      if (old >= 0) *change.mutable_old() = before[old];
    }
    for (int i = 0; i < before.size(); ++i) {
      RETURN_IF_ERROR(context.Poll());
      if (kept[i] == 0) *add(i, before[i]).mutable_old() = before[i];
    }
    return absl::OkStatus();
  }

 private:
  static Numbers MeshPositions(const v1::CompileResponse& plan) {
    Numbers positions;
    for (int i = 0; i < plan.meshes_size(); ++i) positions.try_emplace(plan.meshes(i).name(), i);
    return positions;
  }

  static int MeshOf(const v1::Tensor& tensor, const Numbers& meshes) {
    const auto found = meshes.find(tensor.sharding().mesh());
    return found == meshes.end() ? 0 : found->second;
  }

  bool LieAlike(const v1::Tensor& before, const v1::Tensor& after) const {
    if (has_memory_kinds_ && before.memory_kind() != after.memory_kind()) return false;
    if (before.local_type() != after.local_type()) return false;
    // Of such a tensor only the tile is known.
    if (before.sharding_unknown() || after.sharding_unknown()) return true;
    return before.type() == after.type() && before.sharding().spec() == after.sharding().spec() &&
           before.sharding().combiner() == after.sharding().combiner() &&
           MeshOf(before, old_meshes_) == MeshOf(after, new_meshes_);
  }

  Numbers old_meshes_;
  Numbers new_meshes_;
  bool has_memory_kinds_;
};

bool HasBoundary(const v1::CompileResponse& plan) {
  return !plan.arguments().empty() || !plan.results().empty();
}

// Collectives.

bool HasGroups(const v1::Collective& c, const v1::Schedule& schedule) {
  return c.replica_groups() >= 0 && c.replica_groups() < schedule.replica_groups_size();
}

// What a collective is, apart from where it stands and what it serves. `groups` numbers the text of
// its replica groups, which may be long.
std::string Identity(const v1::Collective& c, int groups) {
  return absl::StrCat(c.kind(), ":", c.combiner(), ":", absl::StrJoin(c.axes(), ":"), ":", groups,
                      ":", c.operand_type(), ":", c.result_type(), ":", c.received_bytes(), ":",
                      c.uncounted(), c.count_unknown());
}

// The collectives of two plans, in classes of equal keys.
class Census {
 public:
  // Returns the class.
  int Count(std::string key, int plan, int64_t runs) {
    const int number = numbers_.try_emplace(std::move(key), numbers_.size()).first->second;
    if (number == size()) runs_.push_back({});
    runs_[number][plan] = SaturatingAdd(runs_[number][plan], runs);
    return number;
  }
  int size() const { return static_cast<int>(runs_.size()); }
  // How many more runs of a class one plan has than the other.
  int64_t Surplus(int number, int plan) const {
    return runs_[number][plan] - runs_[number][1 - plan];
  }

 private:
  Numbers numbers_;
  std::vector<std::array<int64_t, 2>> runs_;
};

// A collective's class, and the narrower class of those that also serve the same purpose.
struct Classes {
  int identity = 0;
  int purpose = 0;
};

// Like collectives that one plan runs more often.
struct Excess {
  int64_t bytes() const { return SaturatingMultiply(example->received_bytes(), runs); }

  const v1::Collective* example = nullptr;
  int64_t runs = 0;
};

// Of like collectives, the example is one whose purpose is new too, if there is such a one.
std::vector<Excess> ExcessOf(const v1::Schedule& schedule, int plan,
                             const std::vector<Classes>& classes, const Census& identities,
                             const Census& purposes) {
  std::vector<Excess> changes(identities.size());
  for (const bool only_new_purposes : {true, false}) {
    for (int i = 0; i < schedule.collectives_size(); ++i) {
      Excess& change = changes[classes[i].identity];
      if (change.example != nullptr) continue;
      if (only_new_purposes && purposes.Surplus(classes[i].purpose, plan) <= 0) continue;
      change = {&schedule.collectives(i), identities.Surplus(classes[i].identity, plan)};
    }
  }
  std::erase_if(changes, [](const Excess& change) { return change.runs <= 0; });
  std::ranges::stable_sort(changes, std::greater<>(), &Excess::bytes);
  return changes;
}

void WriteChange(const Excess& excess, const v1::Schedule& schedule, v1::CollectiveChange& out) {
  const v1::Collective& c = *excess.example;
  out.set_runs(excess.runs);
  out.set_bytes(excess.bytes());
  out.set_exact(!c.bytes_unknown() && !c.count_unknown());
  if (HasGroups(c, schedule))
    out.set_group_size(schedule.replica_groups(c.replica_groups()).size());
  v1::Collective& example = *out.mutable_example() = c;
  example.clear_replica_groups();
  example.clear_loop();
  example.clear_waits_for();
  example.clear_waits_for_more();
  example.clear_cause();
  example.clear_combined_with();
}

absl::Status CompareCollectives(const v1::Schedule& before, const v1::Schedule& after,
                                Context& context, v1::DiffResponse& diff) {
  const std::array<const v1::Schedule*, 2> schedules = {&before, &after};
  Numbers group_texts = {{"", 0}};
  Census identities;
  Census purposes;
  std::array<std::vector<Classes>, 2> classes;
  for (const int plan : {0, 1}) {
    const v1::Schedule& schedule = *schedules[plan];
    std::vector<int> groups;
    for (const v1::ReplicaGroups& each : schedule.replica_groups()) {
      groups.push_back(group_texts.try_emplace(each.text(), group_texts.size()).first->second);
    }
    for (const v1::Collective& c : schedule.collectives()) {
      RETURN_IF_ERROR(context.Poll());
      const int identity = identities.Count(
          Identity(c, HasGroups(c, schedule) ? groups[c.replica_groups()] : 0), plan, c.count());
      const std::string purpose =
          absl::StrCat(identity, ":", c.reason(), ":", c.index(), c.op(), ":",
                       c.location().origin().short_scope(), ":", c.location().origin().phase());
      classes[plan].push_back({identity, purposes.Count(purpose, plan, c.count())});
    }
  }
  for (const int plan : {0, 1}) {
    const v1::Schedule& schedule = *schedules[plan];
    for (const Excess& excess : ExcessOf(schedule, plan, classes[plan], identities, purposes)) {
      RETURN_IF_ERROR(context.Poll());
      WriteChange(excess, schedule, plan == 0 ? *diff.add_removed() : *diff.add_added());
    }
  }
  return absl::OkStatus();
}

bool ListsCollectives(const v1::CompileResponse& plan) {
  return plan.schedule().collectives_size() == plan.summary().collective_count();
}

// Totals.

template <typename Number, typename Change>
void WriteBoth(Number before, Number after, Change& out) {
  out.set_old(before);
  out.set_new_(after);
  out.set_change(after - before);
}

void CompareTotals(const v1::Summary& a, const v1::Summary& b, v1::SummaryChange& out) {
  out.set_changed(!SameTotals(a, b));
  out.set_exact(a.exact() && b.exact());
  WriteBoth(a.bytes_per_device(), b.bytes_per_device(), *out.mutable_bytes_per_device());
  WriteBoth(a.collective_count(), b.collective_count(), *out.mutable_collective_count());
  WriteBoth(a.flops_per_device(), b.flops_per_device(), *out.mutable_flops_per_device());
  const auto peak = [&](const v1::Summary& summary) {
    return a.has_memory() && b.has_memory() ? PeakBytes(summary) : summary.peak_memory_bytes();
  };
  WriteBoth(peak(a), peak(b), *out.mutable_peak_memory_bytes());
  if (a.has_host() || b.has_host()) {
    WriteBoth(a.host().peak_bytes(), b.host().peak_bytes(), *out.mutable_host_peak_bytes());
    WriteBoth(a.host().to_host_bytes(), b.host().to_host_bytes(), *out.mutable_to_host_bytes());
    WriteBoth(a.host().from_host_bytes(), b.host().from_host_bytes(),
              *out.mutable_from_host_bytes());
  }
  if (a.has_timing() && b.has_timing()) {
    WriteBoth(a.timing().step_seconds(), b.timing().step_seconds(), *out.mutable_step_seconds());
  }
  for (v1::Summary* copy : {&(*out.mutable_old() = a), &(*out.mutable_new_() = b)}) {
    if (copy->has_memory()) copy->mutable_memory()->clear_live();
  }
}

}  // namespace

absl::Status ComparePlans(const v1::CompileResponse& before, const v1::CompileResponse& after,
                          Context& context, v1::DiffResponse& diff) {
  v1::MeshChange& mesh = *diff.mutable_mesh();
  mesh.set_changed(!std::ranges::equal(before.meshes(), after.meshes(), {}, MeshKey, MeshKey));
  *mesh.mutable_old() = before.meshes();
  *mesh.mutable_new_() = after.meshes();
  if (HasBoundary(before) && HasBoundary(after)) {
    const TensorComparer tensors(before, after);
    RETURN_IF_ERROR(
        tensors.Compare(before.arguments(), after.arguments(), context, *diff.mutable_arguments()));
    RETURN_IF_ERROR(
        tensors.Compare(before.results(), after.results(), context, *diff.mutable_results()));
  }
  if (ListsCollectives(before) && ListsCollectives(after)) {
    RETURN_IF_ERROR(CompareCollectives(before.schedule(), after.schedule(), context, diff));
  }
  CompareTotals(before.summary(), after.summary(), *diff.mutable_summary());
  diff.set_digest_changed(!before.plan_digest().empty() && !after.plan_digest().empty() &&
                          before.plan_digest() != after.plan_digest());
  diff.set_differs(DiffersVisibly(diff) || diff.digest_changed());
  // They have no part in the request digest, so they must have none in the reply.
  diff.DiscardUnknownFields();
  return absl::OkStatus();
}

absl::Status RunDiff(const v1::DiffRequest& request, Context& context, v1::DiffResponse& response) {
  if (!request.has_old() || !request.has_new_()) {
    return InField(request.has_old() ? "new" : "old",
                   BadRequest("there is no plan", "give a reply of Compile or Audit"));
  }
  RETURN_IF_ERROR(InField("old", CheckSavedPlan(request.old())));
  RETURN_IF_ERROR(InField("new", CheckSavedPlan(request.new_())));
  return ComparePlans(request.old(), request.new_(), context, response);
}

}  // namespace shardc::api
