#include "core/explain/causes.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/base/arithmetic.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "core/ops/attribute_syntax.h"
#include "core/ops/table.h"
#include "core/plan/reshard/resharder.h"

namespace shardc::explain {
namespace {

// Below this ratio, an estimate of the other way says too little to be quoted.
constexpr double kClearlyDearer = 1.1;

// Transfers with equal keys share one cause. The key holds all that the cause's text mentions,
// except the line of MLIR and which member of a family (see sites.h) an annotation is.
std::string FoldingKey(const PlanFacts& facts, const Transfer& transfer, const Finding& finding) {
  std::string key;
  const auto add = [&](auto... numbers) { (absl::StrAppend(&key, int64_t{numbers}, " "), ...); };
  const auto add_axis = [&](AxisRef axis) { add(axis.mesh, axis.axis, axis.pre_size, axis.size); };
  const auto add_split = [&](const Split& split) {
    add_axis(split.axis);
    add(split.annotation.valid(), facts.sites().FamilyOf(split.annotation).index());
  };
  add(static_cast<int>(finding.kind), static_cast<int>(transfer.kind), transfer.operand.index(),
      transfer.before.index(), transfer.after.index(),
      facts.sites().FamilyOf(finding.subject).index(), std::ssize(transfer.axes));
  absl::c_for_each(transfer.axes, add_axis);
  if (finding.from.valid()) {
    const Tile& from = facts.tile(finding.from);
    add(facts.source().value(from.global).type.index(), from.sharding.index());
    if (finding.kind > CauseKind::kUnreducedAnnotation)
      add(facts.tile(finding.to).sharding.index());
  }
  absl::c_for_each(finding.splits, add_split);
  key += '/';
  if (finding.required.has_value()) add_split(finding.required->split);
  if (finding.op.valid()) key += OpName(facts.source().op(finding.op));
  const Scope scope = ScopeOf(facts.tables(), finding.location.origin);
  return absl::StrCat(key, " ", SourceLine(facts.tables(), finding.location), " ",
                      WithoutNumbers(FormatScope(scope)));
}

void AddBytes(const Transfer& transfer, Figure& sum) {
  if (!transfer.counted) return;
  const int64_t bytes = SaturatingMultiply(transfer.received_bytes.value, transfer.count.value);
  sum.value = SaturatingAdd(sum.value, bytes);
  sum.exact &= transfer.received_bytes.exact && transfer.count.exact && sum.value != kSaturated;
}

// Writes the text of one cause from its first finding, and collects the sites that it names.
class CauseText {
 public:
  CauseText(const PlanFacts& facts, absl::Span<const Finding> findings, Resharder& resharder,
            Cause& cause)
      : facts_(facts),
        sites_(facts.sites()),
        meshes_(facts.program().meshes()),
        findings_(findings),
        finding_(findings[cause.transfers[0]]),
        transfer_(facts.schedule().transfers[cause.transfers[0]]),
        resharder_(resharder),
        cause_(cause) {}

  void Write() {
    WriteReason();
    WriteIfUncounted();
  }

 private:
  void WriteReason() {
    switch (finding_.kind) {
      case CauseKind::kSplitContraction:
      case CauseKind::kSplitReduction:
        return WriteReduction();
      case CauseKind::kUnreducedAnnotation:
        return Say("Each device holds only a part of the value, as ", SubjectPhrase(),
                   " says, and it is needed as ", Spec(finding_.to));
      case CauseKind::kStoredSplit:
        return WriteStoredSplit();
      case CauseKind::kAnnotationsDisagree:
        return WriteDisagreement();
      case CauseKind::kResult:
      case CauseKind::kConstraint:
      case CauseKind::kManualBoundary:
        return WriteFixedLayout();
      case CauseKind::kLoopCarry:
      case CauseKind::kBranch:
        return WriteLane();
      case CauseKind::kHalo:
      case CauseKind::kShift:
      case CauseKind::kCandidates:
        return WriteOwnExchange();
      case CauseKind::kRandomNumbers:
        return Say("The ", Op(),
                   " would draw other numbers on each device, so all take the first's");
      case CauseKind::kOneDevice:
        return Say("One device runs the ", Op(), ", and shares its result with the others");
      case CauseKind::kNeedsWhole:
      case CauseKind::kNoRule:
        return WriteWholeOperand();
      case CauseKind::kWritten:
        return Say("The program itself asks for it, with the ", Op());
      case CauseKind::kPlannerChoice:
        return WritePlannerChoice();
    }
  }

  // Says why a cause that does move data adds no bytes to the totals.
  void WriteIfUncounted() {
    const auto counted = [&](int32_t i) { return facts_.schedule().transfers[i].counted; };
    if (absl::c_none_of(cause_.transfers, counted))
      Say("It stands in a cheaper branch, and only the dearest branch is counted");
  }

  // Adds a sentence. Arguments are evaluated in any order, so at most one may name a site.
  template <typename... Parts>
  void Say(const Parts&... parts) {
    AddSentence(absl::StrCat(parts...));
  }
  void AddSentence(std::string sentence) {
    sentence[0] = absl::ascii_toupper(sentence[0]);
    absl::StrAppend(&cause_.text, cause_.text.empty() ? "" : " ", sentence, ".");
  }

  OpView op() const { return facts_.source().op(finding_.op); }
  std::string Op() const {
    std::vector<Scope> scopes;
    for (const int32_t index : cause_.transfers)
      scopes.push_back(ScopeOf(facts_.tables(), findings_[index].location.origin));
    return OpAndPlace(op(), finding_.location, CommonScope(scopes));
  }
  std::string Spec(TileId tile) const { return FormatSpec(meshes_, facts_.ShardingOf(tile)); }

  std::string SplitAxes() const {
    AxisList axes;
    for (const Split& split : finding_.splits) axes.push_back(split.axis);
    return QuotedAxes(meshes_, axes.empty() ? transfer_.axes : axes);
  }

  // The site of what `pick` gives for each of the cause's findings.
  template <typename Pick>
  const Site& Name(Pick pick) {
    std::vector<TensorRef> members;
    for (const int32_t index : cause_.transfers) members.push_back(pick(findings_[index]));
    return Remember(sites_.Describe(std::move(members)));
  }
  const Site& Remember(Site site) {
    const auto same = absl::c_find_if(
        cause_.sites, [&](const Site& other) { return other.members == site.members; });
    return same != cause_.sites.end() ? *same : cause_.sites.emplace_back(std::move(site));
  }
  const Site& Subject() {
    return Name([](const Finding& finding) { return finding.subject; });
  }
  std::string SubjectPhrase() { return sites_.Phrase(Subject()); }

  // "'x' comes from ...", for each annotation or choice behind the splits.
  void WriteSplits() {
    const auto& splits = finding_.splits;
    for (size_t first = 0, end = 0; first < splits.size(); first = end) {
      AxisList axes;
      for (; end < splits.size() && splits[end].annotation == splits[first].annotation; ++end)
        axes.push_back(splits[end].axis);
      if (!splits[first].annotation.valid()) {
        Say("The split over ", QuotedAxes(meshes_, axes), " is the planner's choice",
            InPlaceOf(splits[first].tile));
        continue;
      }
      const Site& site = Name([&](const Finding& f) { return f.splits[first].annotation; });
      Say("The split over ", QuotedAxes(meshes_, axes), " comes from ", sites_.Phrase(site));
    }
  }

  // The clause that names the propagated sharding, if the planner chose another for the tile.
  std::string InPlaceOf(TileId tile) const {
    const Sharding& propagated = facts_.tables()[facts_.Propagated(facts_.tile(tile).global)];
    if (propagated == facts_.ShardingOf(tile).Reduced()) return "";
    return absl::StrCat(", as cheaper overall than the ", FormatSpec(meshes_, propagated),
                        " that propagation gave ",
                        tile == finding_.from ? "the value" : "an operand");
  }

  std::string TensorName(int32_t tensor) const {
    if (tensor == finding_.use.index) return "it";
    return tensor < op().operand_count() ? absl::StrCat("operand ", tensor) : "the result";
  }

  void WriteRequiredSplit(std::string_view who) {
    if (!finding_.required.has_value()) return;
    const auto [split, tensor, later] = *finding_.required;
    const std::string axis = QuotedAxes(meshes_, {split.axis});
    const std::string site =
        split.annotation.valid()
            ? sites_.Phrase(Name([](const Finding& f) { return f.required->split.annotation; }))
            : "";
    const std::string why = site.empty() ? ", by the planner's choice" : ", to suit " + site;
    if (tensor >= 0)
      return Say(who, " splits dimension ", split.dim, " of ", TensorName(tensor), " over ", axis,
                 why);
    if (!later.valid()) return Say(who, " leads to ", site, ", which has no ", axis);
    Say(who, " leads to the ", OpAndPlace(facts_.source().op(later)),
        split.dim < 0 ? ", which has no sharding rule"
                      : absl::StrCat(", which splits its other operand over ", axis, why));
  }

  void WriteAlternative() {
    const std::optional<double> ratio = CostWithoutReshard(facts_, finding_, resharder_);
    if (!ratio.has_value() || *ratio < kClearlyDearer) return;
    Say("Leaving it as it lies would move ",
        *ratio < 10 ? std::round(*ratio * 10) / 10 : std::round(*ratio),
        " times as much at this op");
  }

  void WriteReduction() {
    const OpKind kind = op().kind();
    const std::string split = absl::StrCat(" a dimension that is split over ", SplitAxes());
    if (finding_.kind == CauseKind::kSplitContraction) {
      Say("The ", Op(), " contracts", split, ", so each device has only a partial sum");
    } else if (kind == OpKind::kGather || kind == OpKind::kDynamicSlice || kind == OpKind::kSlice) {
      Say("The ", Op(), " reads from", split, ", so each device finds only a part of the result");
    } else if (kind == OpKind::kScatter) {
      Say("The ", Op(), " combines updates along", split, ", so each device has a partial result");
    } else {
      Say("The ", Op(), " reduces", split, ", so each device has only a partial result");
    }
    WriteSplits();
  }

  void WriteStoredSplit() {
    const Site& site = Subject();
    Say(sites_.Title(site), site.members.size() > 1 && !site.glob ? " are" : " is", " stored as ",
        FormatSpec(meshes_, facts_.tables()[sites_.ShardingOf(finding_.subject)]),
        " and gathered over ", SplitAxes(), " for the ", Op());
    if (site.spec.empty()) WriteSplits();
    WriteRequiredSplit("That op");
    WriteAlternative();
  }

  void WriteOperand(std::string_view opening) {
    Say(opening, " the ", Op(), ": operand ", finding_.use.index, " arrives as ",
        Spec(finding_.from), " and is needed as ", Spec(finding_.to));
    WriteSplits();
    WriteRequiredSplit("The op");
    WriteAlternative();
  }

  void WriteDisagreement() {
    const bool one = absl::c_all_of(finding_.splits, [&](const Split& split) {
      return !split.annotation.valid() || split.annotation == finding_.required->split.annotation;
    });
    WriteOperand(one ? "One annotation leads to two layouts at" : "Two annotations disagree at");
  }

  void WritePlannerChoice() {
    if (!finding_.use.step.valid()) {
      Say("The planner makes a copy as ", Spec(finding_.to), " as a source for other layouts");
      return WriteSplits();
    }
    WriteOperand("The planner changes layout at");
    const TileList& results = facts_.step(finding_.use.step).results;
    if (finding_.required.has_value() || results.size() != 1) return;
    const ShardingId propagated = facts_.Propagated(facts_.tile(results[0]).global);
    Say("The ops after it take its result, ", Spec(results[0]),
        propagated == facts_.tile(results[0]).sharding
            ? ", as propagation gave it"
            : absl::StrCat(", as cheaper overall than the propagated ",
                           FormatSpec(meshes_, facts_.tables()[propagated])));
  }

  // Whether propagation brought the axis to the result, and the result dropped it.
  bool IsTrimmed(const Split& split) const {
    return !DimOf(facts_.ShardingOf(finding_.to), split.axis).has_value() &&
           facts_.provenance().Find(finding_.subject, split.dim, split.axis).valid();
  }

  void WriteFixedLayout() {
    const Site& site = Subject();
    const std::string_view verb = site.members.size() > 1 && !site.glob ? " are" : " is";
    if (finding_.kind == CauseKind::kResult) {
      Say(sites_.Title(site), verb,
          site.spec.empty() ? " left to propagation, which gives " : " pinned to ",
          Spec(finding_.to), ", but the value is computed as ", Spec(finding_.from));
      if (site.spec.empty() &&
          absl::c_any_of(finding_.splits, [&](const Split& split) { return IsTrimmed(split); }))
        Say("JAX gives a result only whole axes that divide it");
    } else if (finding_.kind == CauseKind::kConstraint && !Has(op(), Trait::kSetsLayout)) {
      Say("Operand ", finding_.use.index, " of the ", Op(), " arrives as ", Spec(finding_.from),
          ", but the result must meet ", sites_.Phrase(site), ", which has no ", SplitAxes());
      Say("So the operand is gathered, and the op is repeated along ", SplitAxes());
    } else {
      Say("The value arrives as ", Spec(finding_.from), ", but must meet ", sites_.Phrase(site));
    }
    WriteSplits();
  }

  void WriteLane() {
    const bool loop = finding_.kind == CauseKind::kLoopCarry;
    const bool leaving = facts_.step(finding_.use.step).kind == StepKind::kLeaveRegion;
    if (loop) {
      Say("The ", Op(), " carries the value as ", Spec(finding_.to), ", but ",
          leaving ? "its body computes it as " : "it arrives as ", Spec(finding_.from));
    } else {
      Say("All branches of the ", Op(), " must give the value as ", Spec(finding_.to),
          ", but this one computes it as ", Spec(finding_.from));
    }
    WriteSplits();
    WriteRequiredSplit(loop ? "The loop" : "Their common layout");
  }

  void WriteOwnExchange() {
    const std::string split = absl::StrCat(" a dimension that is split over ", SplitAxes());
    if (finding_.kind == CauseKind::kHalo) {
      Say("The windows of the ", Op(), " run along", split, ", so each device needs ",
          transfer_.kind == TransferKind::kPermute ? "a halo from its neighbours"
                                                   : "values from the other tiles");
    } else if (finding_.kind == CauseKind::kShift) {
      Say("The ", Op(), " moves elements along", split, ", so some of them change device");
    } else {
      Say("The ", Op(), " picks along", split, ", so devices must compare their candidates");
    }
    WriteSplits();
  }

  void WriteWholeOperand() {
    if (finding_.kind == CauseKind::kNoRule && op().attributes().Has(kOnlyDevice)) {
      Say("The ", Op(),
          " has no sharding rule, and the one device that runs it needs all of operand ",
          finding_.use.index);
    } else if (finding_.kind == CauseKind::kNoRule) {
      Say("The ", Op(), " has no sharding rule, so every device needs all of operand ",
          finding_.use.index);
    } else if (!finding_.use.step.valid()) {
      Say("The function within the ", Op(), " reads the value, so every device needs all of it");
    } else {
      Say("The ", Op(), " cannot run with dimension ", finding_.splits[0].dim, " of operand ",
          finding_.use.index, " split over ", QuotedAxes(meshes_, {finding_.splits[0].axis}));
    }
    WriteSplits();
  }

  const PlanFacts& facts_;
  const Sites& sites_;
  const MeshSpan meshes_;
  const absl::Span<const Finding> findings_;
  const Finding& finding_;
  const Transfer& transfer_;
  Resharder& resharder_;
  Cause& cause_;
};

}  // namespace

absl::StatusOr<std::vector<Cause>> FindCauses(const PlanFacts& facts,
                                              absl::Span<const Finding> findings,
                                              absl::Span<const int32_t> transfers,
                                              Context& context) {
  std::vector<Cause> causes;
  absl::flat_hash_map<std::string, int32_t> by_key;
  for (const int32_t index : transfers) {
    RETURN_IF_ERROR(context.Poll(4));
    const Transfer& transfer = facts.schedule().transfers[index];
    const auto [entry, is_new] = by_key.try_emplace(FoldingKey(facts, transfer, findings[index]),
                                                    static_cast<int32_t>(causes.size()));
    Cause& cause = is_new ? causes.emplace_back() : causes[entry->second];
    cause.transfers.push_back(index);
    AddBytes(transfer, cause.bytes);
  }
  Resharder resharder(facts.tables(), context);
  for (Cause& cause : causes) {
    RETURN_IF_ERROR(context.Poll(64));
    CauseText(facts, findings, resharder, cause).Write();
  }
  absl::c_sort(causes, [](const Cause& a, const Cause& b) {
    return std::pair(b.bytes.value, a.transfers[0]) < std::pair(a.bytes.value, b.transfers[0]);
  });
  return causes;
}

}  // namespace shardc::explain
