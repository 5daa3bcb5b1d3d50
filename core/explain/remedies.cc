#include "core/explain/remedies.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/amounts.h"
#include "core/base/arithmetic.h"
#include "core/base/status_macros.h"
#include "core/cost/placement.h"
#include "core/explain/constraints.h"
#include "core/ir/origins.h"
#include "core/ops/memory_kinds.h"
#include "core/ops/table.h"

namespace shardc::explain {
namespace {

// Tensors that hold less than one part in so many of the peak are left as they are.
constexpr int64_t kLeastShare = 500;
constexpr size_t kMostConstraints = 3;
constexpr size_t kNamesShown = 2;

// Gives each axis that the sharding lacks to the longest dimension of the tile that it divides.
Sharding SplitFurther(MeshSpan meshes, int mesh, Sharding sharding, const Type& type) {
  for (int index = 0; index < std::ssize(meshes[mesh].axes); ++index) {
    const AxisRef axis = WholeAxis(meshes, mesh, index);
    if (axis.size == 1 || Conflict(sharding.SplitAxes(), {axis}) ||
        Conflict(sharding.unreduced(), {axis})) {
      continue;
    }
    const Dims tile = sharding.TileShape(type.dims);
    std::optional<int> longest;
    for (int d = 0; d < type.rank(); ++d) {
      if (tile[d] > 0 && tile[d] % axis.size == 0 && (!longest || tile[d] > tile[*longest]))
        longest = d;
    }
    if (longest.has_value())
      sharding = sharding.WithDim(*longest, Joined(sharding.dim(*longest), {axis}));
  }
  return sharding;
}

// For each value, whether a product, a kernel or a region of the program needs it.
IdVector<ValueId, char> FindComputedWith(const Program& program) {
  IdVector<ValueId, char> needed(program.value_ids().size());
  for (int32_t index = program.op_ids().size(); index-- > 0;) {
    const OpView op = program.op(OpId(index));
    if (Info(op).flops != nullptr || Has(op, Trait::kPartitionedRegions) ||
        absl::c_any_of(op.results(), [&](ValueId result) { return needed[result] != 0; })) {
      for (const ValueId operand : op.operands()) needed[operand] = 1;
    }
  }
  return needed;
}

class RemedyProposer {
 public:
  explicit RemedyProposer(const PlanFacts& facts)
      : facts_(facts),
        program_(facts.program()),
        sites_(facts.sites()),
        editor_(facts),
        placement_(program_) {}

  std::vector<Remedy> Propose() && {
    AddSplits();
    AddDonation();
    AddConstraints();
    return std::move(remedies_);
  }

 private:
  // Edits that split tensors further, and what they add up to.
  struct Splits {
    std::vector<AnnotationEdit> edits;
    std::vector<TensorRef> tensors;
    AxisList axes;
  };

  int64_t TileBytes(absl::Span<const TensorRef> tensors) const {
    int64_t bytes = 0;
    for (const TensorRef ref : tensors) {
      const Sharding& sharding = facts_.tables()[sites_.ShardingOf(ref)];
      bytes = SaturatingAdd(bytes, program_.type(ref.value).Tile(sharding).Bytes());
    }
    return bytes;
  }
  bool Matters(absl::Span<const TensorRef> tensors) const {
    return TileBytes(tensors) > facts_.schedule().totals.peak_memory_bytes.value / kLeastShare;
  }

  // Takes tensors of one type and sharding.
  void Split(const std::vector<TensorRef>& tensors, Splits& splits) const {
    const Sharding before = facts_.tables()[sites_.ShardingOf(tensors[0])];
    const Type& type = program_.type(tensors[0].value);
    const int mesh = before.mesh().value_or(0);
    if (program_.meshes().empty() || !Matters(tensors) || !before.unreduced().empty()) return;
    const Sharding after = SplitFurther(program_.meshes(), mesh, before, type);
    if (after == before || !IsNameable(program_.meshes(), after, type)) return;
    splits.edits.push_back(
        editor_.Edit(tensors, facts_.tables().Intern(Annotation::Closed(after, mesh))));
    splits.tensors.insert(splits.tensors.end(), tensors.begin(), tensors.end());
    const AxisList added = Without(Without(after.SplitAxes(), before.SplitAxes()), splits.axes);
    splits.axes = AsSet(Joined(splits.axes, added));
  }

  // "`w`, `v` and 12 more arguments, which take 3.00 GiB,", with the largest named.
  std::string Describe(std::vector<TensorRef> arguments) const {
    absl::c_sort(arguments, [&](TensorRef a, TensorRef b) {
      return std::pair(TileBytes({b}), a) < std::pair(TileBytes({a}), b);
    });
    const size_t shown = std::min(arguments.size(), kNamesShown);
    std::vector<std::string> names;
    for (size_t i = 0; i < shown; ++i)
      names.push_back(absl::StrCat("`", sites_.NameOf(arguments[i]), "`"));
    const auto more = static_cast<int64_t>(arguments.size() - shown);
    return absl::StrCat(absl::StrJoin(names, more > 0 ? ", " : " and "),
                        more > 0 ? " and " + FormatCount(more, "more argument") : "",
                        arguments.size() > 1 ? ", which take " : ", which takes ",
                        FormatBytes(TileBytes(arguments)));
  }

  void AddSplits() {
    const IdVector<ValueId, char> computed_with = FindComputedWith(program_);
    // By whether products read them, and family.
    std::map<std::pair<bool, FamilyId>, std::vector<TensorRef>> groups;
    for (const ValueId argument : program_.main().arguments) {
      const TensorRef ref{.value = argument};
      const bool state =
          computed_with[argument] == 0 && editor_.SuccessorOf(sites_.PositionOf(ref)) >= 0;
      if (!placement_.OnHost(argument)) groups[{!state, sites_.FamilyOf(ref)}].push_back(ref);
    }
    Splits splits;
    for (const bool weights : {false, true}) {
      const size_t before = splits.edits.size();
      for (const auto& [key, members] : groups) {
        if (key.first == weights) Split(members, splits);
      }
      if (splits.edits.size() == before) continue;
      const std::string_view what = !weights     ? "the state that no product reads"
                                    : before > 0 ? "the weights and the other state"
                                                 : "the largest arguments";
      remedies_.push_back(
          {RemedyKind::kSplitState,
           absl::StrCat("Split ", what, " over ", QuotedAxes(program_.meshes(), splits.axes), ": ",
                        Describe(splits.tensors), "."),
           {.edits = splits.edits}});
    }
  }

  void AddDonation() {
    Remedy remedy{.kind = RemedyKind::kDonate};
    std::vector<TensorRef> arguments;
    for (int32_t i = 0; i < std::ssize(program_.main().arguments); ++i) {
      const ValueId argument = program_.main().arguments[i];
      if (editor_.SuccessorOf(i) < 0 || placement_.OnHost(argument) ||
          IsDonated(facts_.tables()[program_.interface().arguments[i].attributes])) {
        continue;
      }
      remedy.change.donated.push_back(i);
      arguments.push_back({.value = argument});
    }
    if (!Matters(arguments)) return;
    remedy.text = absl::StrCat("Donate the arguments that the step updates, with donate_argnums: ",
                               Describe(std::move(arguments)), ".");
    remedies_.push_back(std::move(remedy));
  }

  void AddConstraints() {
    std::vector<std::vector<TensorRef>> groups = LikeConstraints(facts_);
    std::vector<std::pair<int64_t, size_t>> ranking;
    for (size_t i = 0; i < groups.size(); ++i) ranking.emplace_back(-TileBytes(groups[i]), i);
    absl::c_sort(ranking);
    Splits splits;
    for (const auto& [bytes, i] : ranking) {
      if (splits.edits.size() < kMostConstraints) Split(groups[i], splits);
    }
    for (const AnnotationEdit& edit : splits.edits)
      remedies_.push_back({RemedyKind::kConstraint, edit.text, {.edits = {edit}}});
  }

  const PlanFacts& facts_;
  const Program& program_;
  const Sites& sites_;
  const Editor editor_;
  const HostPlacement placement_;
  std::vector<Remedy> remedies_;
};

}  // namespace

std::vector<Remedy> ProposeRemedies(const PlanFacts& facts) {
  return RemedyProposer(facts).Propose();
}

absl::StatusOr<bool> MayHaveBackwardPass(const Program& program, Context& context) {
  bool traced = false;
  for (const OpId id : program.op_ids()) {
    const std::string scope = NameScopeOf(program.tables(), program.op(id).location().origin);
    RETURN_IF_ERROR(context.Poll(1 + std::ssize(scope) / 16));
    if (absl::StrContains(scope, "jvp(")) return true;
    traced |= !TracedFunction(scope).empty();
  }
  return !traced;
}

}  // namespace shardc::explain
