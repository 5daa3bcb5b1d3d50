#include "core/search/auto/folded.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "core/base/status_macros.h"
#include "core/cost/timeline/quick_peak.h"
#include "core/fold/repeats.h"
#include "core/ops/local/local_form.h"
#include "core/plan/baseline.h"
#include "core/search/auto/roles.h"

namespace shardc::autoshard {
namespace {

using timeline::QuickPeak;
using Span = QuickPeak::Span;

// A partial sum is carried through at most so many ops that do not add it to another.
constexpr char kMostCarriers = 5;

// Finds the members of classes, and which of them are the same in other layers.
class Classifier {
 public:
  Classifier(const Simplified& simplified, const Choices& choices, bool open, Folded& folded)
      : program_(*simplified.program),
        choices_(choices),
        open_(open),
        folded_(folded),
        graph_(folded.graph),
        owners_(graph_.occurrences.size(), -1),
        reach_(program_.value_ids().size()) {}

  absl::Status Run(absl::Span<const Tie> ties, Context& context) {
    for (const NodeId id : graph_.nodes.ids()) {
      AddMembers(id);
      RETURN_IF_ERROR(context.Poll());
    }
    const std::vector<FlowNode> flow = FlowGraph();
    ASSIGN_OR_RETURN(Repeats repeats, FindRepeats(flow, context));
    folded_.layers = repeats.layers;
    leaders_ = std::move(repeats.first);
    FoldScalarOps(flow);
    const size_t first_result = members_.size() - program_.main().results.size();
    for (const Tie tie : ties) Join(tie.argument, static_cast<int32_t>(first_result) + tie.result);
    MakeClasses();
    for (size_t i = 0; i < program_.main().arguments.size(); ++i)
      folded_.arguments.push_back(ClassOf(static_cast<int32_t>(i)));
    for (size_t i = first_result; i < members_.size(); ++i)
      folded_.results.push_back(ClassOf(static_cast<int32_t>(i)));
    return absl::OkStatus();
  }

  // Whether some choice of its op leaves it as a partial sum.
  bool MayBePartial(ValueId value) const { return reach_[value] > 0; }

 private:
  struct Member {
    IdRange<OccurrenceId> occurrences;
    Class own;
  };

  // The graph's first node defines all arguments, and its last uses all results.
  void AddMembers(NodeId id) {
    const Node& node = graph_.nodes[id];
    if (id.index() == 0 || id.index() == graph_.nodes.size() - 1) {
      for (int32_t i = 0; i < node.occurrences.size(); ++i) {
        const ValueId value = graph_.occurrences[node.occurrences[i]].value;
        Class& port = AddTensor({node.occurrences[i], 1}, node,
                                id.index() == 0 ? program_.value(value).annotation
                                                : program_.interface().results[i].annotation);
        port.at_boundary = true;
      }
      return;
    }
    if (node.occurrences.empty()) return;
    const Occurrence& last = graph_.occurrences[node.occurrences[node.occurrences.size() - 1]];
    const Value& defined = program_.value(last.value);
    if (last.defines && defined.op.valid() &&
        program_.op(defined.op).kind() == OpKind::kShardingConstraint) {
      AddTensor(node.occurrences, node, defined.annotation);
      return;
    }
    Class& added = Add(node.occurrences, node);
    if (!node.choice.valid()) return;
    added.kind = Class::Kind::kOp;
    added.choice = node.choice;
    added.may_carry = FollowPartialSums(node);
  }

  Class& Add(IdRange<OccurrenceId> occurrences, const Node& node) {
    Class own{.runs = node.weight};
    for (const OccurrenceId id : occurrences) {
      const Occurrence& occurrence = graph_.occurrences[id];
      owners_[id] = static_cast<int32_t>(members_.size());
      own.initial.push_back(occurrence.sharding);
      own.manual = graph_.scopes[occurrence.site].manual;
      if (occurrence.defines && !program_.tables()[occurrence.sharding].unreduced().empty())
        reach_[occurrence.value] = kMostCarriers;
    }
    return members_.emplace_back(occurrences, std::move(own)).own;
  }

  Class& AddTensor(IdRange<OccurrenceId> occurrences, const Node& node, AnnotationId annotation) {
    Class& added = Add(occurrences, node);
    added.type = program_.value(graph_.occurrences[occurrences[0]].value).type;
    if (!open_ || (annotation.valid() && program_.tables()[annotation].IsClosed())) return added;
    added.kind = Class::Kind::kTensor;
    added.annotation = annotation;
    return added;
  }

  // A loop's carry is not known yet when its body is met, and may be an accumulator.
  char ReachOf(const Occurrence& use) const {
    const Value& value = program_.value(use.value);
    const OpId around = program_.region(value.region).parent;
    const bool carried =
        !value.op.valid() && around.valid() && program_.op(around).kind() == OpKind::kWhile;
    return carried ? char{1} : reach_[use.value];
  }

  // Returns whether the op can pass a partial sum on. A product that did would repeat work.
  bool FollowPartialSums(const Node& node) {
    const Choice& choice = choices_[node.choice];
    const LayoutSpace& space = choices_.space(choice.space);
    char reach = 0;
    for (const OperandSet carriers : space.rule().linear) {
      int partial = 0;
      int complete = 0;
      char longest = 0;
      for (int i = 0; i < space.operand_count(); ++i) {
        const Occurrence& use = graph_.occurrences[node.occurrences[i]];
        if (!Holds(carriers, i) || use.free) continue;
        ++(ReachOf(use) > 0 ? partial : complete);
        longest = std::max(longest, ReachOf(use));
      }
      if (partial == 0 || choice.flops > 0) continue;
      // One that is added to a complete value goes no further, unless it fills a loop's carry.
      const bool ends = complete > 0 && space.op().has_value() && node.weight <= 1;
      if (!ends) reach = std::max(reach, partial > 1 ? kMostCarriers : longest);
    }
    const bool reduces = absl::c_any_of(space.rule().factors, [&](const Factor& factor) {
      return factor.kind == FactorKind::kReduced ||
             (factor.kind == FactorKind::kWindowed && space.form().sums_windows);
    });
    for (int i = space.operand_count(); i < space.tensor_count(); ++i) {
      reach_[graph_.occurrences[node.occurrences[i]].value] =
          reduces ? kMostCarriers : static_cast<char>(std::max(reach - 1, 0));
    }
    return reach > 0;
  }

  std::vector<FlowNode> FlowGraph() const {
    absl::flat_hash_map<absl::InlinedVector<int32_t, 8>, int32_t> labels;
    std::vector<FlowNode> flow;
    flow.reserve(members_.size());
    for (const auto& [occurrences, own] : members_) {
      FlowNode& node = flow.emplace_back();
      absl::InlinedVector<int32_t, 8> key = {
          static_cast<int32_t>(own.kind), own.at_boundary ? 1 : 0, own.annotation.index(),
          own.choice.valid() ? choices_[own.choice].space.index() : -1,
          own.manual.empty() ? -1 : program_.tables().Intern(Sharding({}, own.manual)).index()};
      for (const OccurrenceId id : occurrences) {
        const Occurrence& occurrence = graph_.occurrences[id];
        if (own.kind != Class::Kind::kOp) {
          key.push_back(2 * program_.value(occurrence.value).type.index() +
                        (occurrence.defines ? 1 : 0));
          if (own.kind == Class::Kind::kFixed) key.push_back(occurrence.sharding.index());
        }
        if (occurrence.defines) continue;
        FlowNode::Input& input = node.inputs.emplace_back();
        // Scalars join layers in other orders than that of the model, as the sum of a norm does.
        if (occurrence.free || IsScalar(occurrence.value)) continue;
        const OccurrenceId definition = graph_.definitions[occurrence.value];
        input = {owners_[definition], SlotIndex(definition)};
      }
      node.label = labels.try_emplace(std::move(key), labels.size()).first->second;
      node.landmark = own.choice.valid() && choices_[own.choice].flops > 0;
    }
    return flow;
  }

  // A random key counts as one.
  bool IsScalar(ValueId value) const { return program_.type(value).ElementCount() <= 2; }

  // Ops on scalars have next to nothing to choose, so all of one kind are one class.
  void FoldScalarOps(absl::Span<const FlowNode> flow) {
    absl::flat_hash_map<int32_t, int32_t> firsts;
    for (int32_t member = 0; member < std::ssize(members_); ++member) {
      const auto& [occurrences, own] = members_[member];
      const auto is_scalar = [&](OccurrenceId id) {
        return IsScalar(graph_.occurrences[id].value);
      };
      if (own.at_boundary || own.may_carry || !std::ranges::all_of(occurrences, is_scalar))
        continue;
      Join(member, firsts.try_emplace(flow[member].label, member).first->second);
    }
  }

  void Join(int32_t member, int32_t other) {
    const auto [first, second] = std::minmax({Leader(member), Leader(other)});
    leaders_[second] = first;
  }

  int32_t SlotIndex(OccurrenceId id) const {
    return id.index() - members_[owners_[id]].occurrences[0].index();
  }

  int32_t Leader(int32_t member) {
    while (leaders_[member] != member) member = leaders_[member] = leaders_[leaders_[member]];
    return member;
  }

  ClassId ClassOf(int32_t member) {
    ClassId& id = classes_[Leader(member)];
    if (id.valid()) return id;
    Class first = members_[Leader(member)].own;
    first.runs = 0;
    return id = folded_.classes.Add(std::move(first));
  }

  // Each class comes after those that it uses, so an argument stands just before its first user.
  void MakeClasses() {
    classes_.resize(members_.size());
    folded_.slots.resize(graph_.occurrences.size());
    folded_.kept.resize(program_.value_ids().size());
    absl::flat_hash_map<Slot, ClassId> kept;
    const auto count = static_cast<int32_t>(members_.size());
    for (int32_t i = 0; i < count; ++i) {
      const int32_t member = (i + static_cast<int32_t>(program_.main().arguments.size())) % count;
      const auto& [occurrences, own] = members_[member];
      for (const OccurrenceId id : occurrences) {
        const Occurrence& use = graph_.occurrences[id];
        if (use.defines || use.free) continue;
        const OccurrenceId definition = graph_.definitions[use.value];
        const Slot from{ClassOf(owners_[definition]), SlotIndex(definition)};
        const bool waits = graph_.uses(use.value).size() > 1 || use.loop >= 0;
        if (!waits || program_.type(use.value).rank() == 0) continue;
        const auto [known, is_new] = kept.try_emplace(from);
        if (is_new) known->second = folded_.classes.Add({.kind = Class::Kind::kKept});
        folded_.kept[use.value] = known->second;
      }
      const ClassId id = ClassOf(member);
      folded_.classes[id].runs += own.runs;
      folded_.classes[id].may_carry |= own.may_carry;
      folded_.members += own.kind == Class::Kind::kFixed ? 0 : 1;
      for (const OccurrenceId occurrence : occurrences)
        folded_.slots[occurrence] = {id, SlotIndex(occurrence)};
    }
  }

  const Program& program_;
  const Choices& choices_;
  const bool open_;
  Folded& folded_;
  const LayoutGraph& graph_;
  std::vector<Member> members_;  // The arguments first, and the results last.
  IdVector<OccurrenceId, int32_t> owners_;
  IdVector<ValueId, char> reach_;  // Through how many more ops it may be carried as a partial sum.
  std::vector<int32_t> leaders_;
  std::vector<ClassId> classes_;  // By leader.
};

// Adds the links of each value, and says when its tiles are held.
class Linker {
 public:
  Linker(Folded& folded, const QuickPeak& rules)
      : folded_(folded),
        graph_(folded.graph),
        rules_(rules),
        lives_(rules_, graph_.end_time),
        operand_uses_(graph_.occurrences.size(), -1) {
    folded.memory.times = graph_.end_time + 2;
    for (int32_t use = 0; use < std::ssize(graph_.operand_occurrences); ++use) {
      if (graph_.operand_occurrences[use].valid())
        operand_uses_[graph_.operand_occurrences[use]] = use;
    }
  }

  // Values must come from the last to the first. A value has the layout of its op at first, and
  // then that of its one user or the one that it is kept in. If it may be a partial sum the change
  // comes at once, as a collective that frees memory runs as soon as it can.
  void Add(ValueId value, bool may_be_partial, bool has_slack) {
    const Occurrence& definition = graph_.occurrences[graph_.definitions[value]];
    const Slot own = folded_.slots[graph_.definitions[value]];
    const absl::Span<const OccurrenceId> uses = graph_.uses(value);
    value_ = value;
    has_slack_ = has_slack;
    Span needed{uses.empty() ? definition.time : graph_.end_time, definition.time};
    double runs = 0;
    for (const OccurrenceId id : uses) {
      const Span span = Needed(id);
      needed = {std::min(needed.begin, span.begin), std::max(needed.end, span.end)};
      runs = std::max(runs, graph_.scopes[graph_.occurrences[id].site].weight);
    }
    const std::optional<Span> held = lives_.Hold(value, {definition.time, needed.end});
    if (uses.empty()) return Hold(own, held);
    const Slot next =
        folded_.kept[value].valid() ? Slot{folded_.kept[value], 0} : folded_.slots[uses[0]];
    const LinkId link = AddLink(own, next, definition.site, runs);
    for (const OccurrenceId id : uses) {
      if (folded_.slots[id] == next) continue;
      const Occurrence& use = graph_.occurrences[id];
      if (!folded_.kept[value].valid()) {
        AddLink(own, folded_.slots[id], use.site, graph_.scopes[use.site].weight);
        continue;
      }
      const double use_runs =
          std::max(graph_.nodes[use.node].weight, graph_.scopes[use.site].weight);
      Hold(folded_.slots[id], Span{use.time, LastRead(id)},
           AddLink(next, folded_.slots[id], use.site, use_runs));
    }

    const int32_t change =
        std::max(may_be_partial ? definition.time : needed.begin, definition.time);
    if (!held.has_value()) {
      if (rules_.IsFused(value)) Hold(own, Span{change, change}, link);
      Hold(next, Span{change, needed.end}, link);
    } else if (graph_.definitions[value].index() < std::ssize(folded_.arguments)) {
      Hold(own, held);
      Hold(next, Span{change, needed.end}, link);
    } else if (rules_.IsReserved(value)) {
      Hold(own, Span{definition.time, change}, link);
      Hold(next, held);
    } else {
      Hold(own, Span{held->begin, change});
      Hold(next, Span{change, change}, link);
      Hold(next, Span{std::max(change + 1, held->begin), held->end});
    }
  }

  // A result that follows from constants has no links, but takes memory.
  void AddRecomputedResults() {
    for (const OccurrenceId id : graph_.result_occurrences[graph_.program->interface().main]) {
      value_ = graph_.occurrences[id].value;
      if (graph_.occurrences[id].free) Hold(folded_.slots[id], Span{0, graph_.end_time});
    }
  }

 private:
  int32_t LastRead(OccurrenceId id) const {
    const int32_t time = graph_.occurrences[id].time;
    return operand_uses_[id] < 0 ? time : lives_.LastRead(operand_uses_[id], time);
  }

  // A loop needs what it reads from outside for as long as it runs.
  Span Needed(OccurrenceId id) const {
    const Occurrence& use = graph_.occurrences[id];
    if (use.loop < 0) return {use.time, LastRead(id)};
    return {graph_.loops[use.loop].begin, graph_.loops[use.loop].end};
  }

  LinkId AddLink(Slot from, Slot to, RegionId site, double runs) {
    const TypeId type = graph_.program->value(value_).type;
    const bool on_host = rules_.OnHost(value_);
    LinkId& id = links_[std::tuple(from, to, type, on_host, has_slack_)];
    if (!id.valid()) id = folded_.links.Add({from, to, type, site, on_host, has_slack_});
    folded_.links[id].runs += runs;
    return id;
  }

  void Hold(Slot slot, std::optional<Span> span, LinkId link = {}) {
    if (!span.has_value() || span->begin > span->end || rules_.OnHost(value_)) return;
    const TypeId type = graph_.program->value(value_).type;
    solver::LoadId& id = tiles_[std::tuple(slot, type, link)];
    if (!id.valid()) id = folded_.tiles.Add({slot, type, link});
    folded_.memory.holdings.push_back({id, span->begin, span->end});
  }

  Folded& folded_;
  const LayoutGraph& graph_;
  const QuickPeak& rules_;
  QuickPeak::Sum lives_;
  IdVector<OccurrenceId, int32_t> operand_uses_;  // As in OpView::use(). -1 for other occurrences.
  ValueId value_;
  bool has_slack_ = false;
  absl::flat_hash_map<std::tuple<Slot, Slot, TypeId, bool, bool>, LinkId> links_;
  absl::flat_hash_map<std::tuple<Slot, TypeId, LinkId>, solver::LoadId> tiles_;
};

}  // namespace

absl::StatusOr<Folded> Fold(const Simplified& simplified, Choices& choices,
                            absl::Span<const Tie> ties, bool open, Context& context) {
  Resharder resharder(simplified.program->tables(), context);
  Baseline baseline(simplified.program->tables(), choices, resharder);
  Folded folded{.graph = BuildLayoutGraph(simplified, choices, baseline, /*share_gathers=*/true)};
  Classifier classifier(simplified, choices, open, folded);
  RETURN_IF_ERROR(classifier.Run(ties, context));
  const QuickPeak rules(*simplified.program);
  for (const ValueId value : folded.graph.definitions.ids()) {
    const OccurrenceId definition = folded.graph.definitions[value];
    if (definition.valid() && rules.IsFused(value))
      folded.classes[folded.slots[definition].owner].fused = true;
  }
  const Roles found = FindRoles(*simplified.program, ties);
  const std::vector<Role>& roles = found.arguments;
  const bool is_model = absl::c_linear_search(roles, Role::kWeight);
  for (size_t i = 0; is_model && i < roles.size(); ++i)
    folded.classes[folded.arguments[i]].inputs += roles[i] == Role::kInput ? 1 : 0;
  const bool trains =
      absl::c_any_of(ties, [&](Tie tie) { return roles[tie.argument] == Role::kWeight; });
  Linker linker(folded, rules);
  for (int32_t index = folded.graph.definitions.size(); index-- > 0;) {
    const ValueId value(index);
    if (folded.graph.definitions[value].valid()) {
      const int32_t origin = found.origins[value];
      const bool is_weight = origin >= 0 && roles[origin] == Role::kWeight;
      linker.Add(value, classifier.MayBePartial(value),
                 is_weight || (trains && found.feeds_product[value] == 0));
    }
    RETURN_IF_ERROR(context.Poll());
  }
  linker.AddRecomputedResults();
  return folded;
}

}  // namespace shardc::autoshard
