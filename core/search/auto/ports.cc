#include "core/search/auto/ports.h"

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/base/amounts.h"
#include "core/base/select.h"
#include "core/base/status_macros.h"
#include "core/ir/attribute_keys.h"
#include "core/ops/memory_kinds.h"
#include "core/ops/sizes/refine.h"
#include "core/ops/table.h"

namespace shardc::autoshard {
namespace {

// A pytree may lie so deep within the results, and so many results may end in one path.
constexpr int kMostPrefixParts = 6;
constexpr size_t kMostLikeResults = 32;
// An update is sought among so many values before a result.
constexpr size_t kMostVisited = 256;
constexpr int kFar = kMostVisited;

std::vector<std::string_view> ResultNames(const Program& program) {
  std::vector<std::string_view> names;
  for (const Port& port : program.interface().results) names.push_back(port.name);
  return names;
}

// Where the next part of a path such as "state.params['w']" begins, after `from`.
size_t NextPart(std::string_view name, size_t from) { return name.find_first_of("[.", from + 1); }

class Tier {
 public:
  explicit Tier(const Program& program)
      : program_(program),
        argument_names_(ArgumentNames(program)),
        result_names_(ResultNames(program)),
        tied_arguments_(argument_names_.size()),
        sources_(result_names_.size(), -1) {}

  absl::Status AsRequested(const TieRequest& request) {
    ASSIGN_OR_RETURN(const std::vector<int> arguments,
                     Select(request.arguments, argument_names_, "argument"));
    ASSIGN_OR_RETURN(const std::vector<int> results,
                     Select(request.results, result_names_, "result"));
    if (arguments.size() != results.size()) {
      return Invalid(
          absl::StrCat("the tie selects ", FormatCount(std::ssize(arguments), "argument"), " but ",
                       FormatCount(std::ssize(results), "result")),
          "select equally many");
    }
    for (size_t i = 0; i < arguments.size(); ++i) {
      const std::string both = absl::StrCat("argument ", arguments[i], " and result ", results[i]);
      if (ArgumentType(arguments[i]).dims != ResultType(results[i]).dims) {
        return Invalid(
            absl::StrCat(both, " differ in shape: ", FormatType(ArgumentType(arguments[i])),
                         " and ", FormatType(ResultType(results[i]))),
            "tie each result to the argument whose next value it is");
      }
      if (sources_[results[i]] != arguments[i] && !Add(arguments[i], results[i]))
        return Invalid(absl::StrCat("one of ", both, " is tied already"), "tie each only once");
    }
    return absl::OkStatus();
  }

  // The leaves of `params` go with those of "result[1]" if most of them have a namesake there.
  // Other trees have the same paths, such as a frozen copy, the gradients and the moments. So a
  // tree that is donated chooses first, and takes the one under its own name, or else the one that
  // is most directly computed from it.
  //
  // If `nested`, the trees lie one level down, as in **kwargs, and only an update counts.
  absl::Status ByPath(bool nested, Context& context) {
    absl::flat_hash_map<std::string_view, std::vector<int32_t>> by_ending;
    for (int32_t result = 0; result < std::ssize(result_names_); ++result) {
      const std::string_view name = result_names_[result];
      size_t at = name.find_first_of("[.");
      for (int part = 0; part < kMostPrefixParts && at != std::string_view::npos; ++part) {
        std::vector<int32_t>& like = by_ending[name.substr(at)];
        if (like.size() < kMostLikeResults) like.push_back(result);
        at = NextPart(name, at);
      }
    }
    struct Match {
      std::tuple<bool, bool, int, int64_t> rank;
      std::vector<Tie> ties;
    };
    std::vector<Match> matches;
    for (int32_t first = 0, end = 0; first < std::ssize(argument_names_); first = end) {
      const std::string_view root = RootOf(first, nested);
      std::map<std::string_view, std::vector<Tie>> by_prefix;
      for (; end < std::ssize(argument_names_) && RootOf(end, nested) == root; ++end) {
        RETURN_IF_ERROR(context.Poll());
        const std::string_view path = argument_names_[end].substr(root.size());
        const auto like = by_ending.find(path);
        if (like == by_ending.end() || tied_arguments_[end] != 0) continue;
        for (const int32_t result : like->second) {
          if (sources_[result] < 0 && ArgumentType(end) == ResultType(result))
            by_prefix[absl::StripSuffix(result_names_[result], path)].push_back({end, result});
        }
      }
      for (auto& [prefix, ties] : by_prefix) {
        if (2 * std::ssize(ties) < end - first) continue;
        const Tie sample = *std::ranges::max_element(
            ties, {}, [&](Tie tie) { return ArgumentType(tie.argument).Bytes(); });
        const int distance = Distance(sample);
        if (nested && distance == kFar) continue;
        const bool is_named = absl::StrContains(prefix, absl::StrCat("'", root, "'"));
        matches.push_back(
            {{!IsDonated(PortOf(sample.argument)), !is_named, distance, -std::ssize(ties)},
             std::move(ties)});
      }
    }
    std::ranges::stable_sort(matches, {}, &Match::rank);
    for (const Match& match : matches) {
      for (const Tie tie : match.ties) Add(tie.argument, tie.result);
    }
    return absl::OkStatus();
  }

  // A donor that names no result takes the next one of its type, as in XLA.
  void ByDonation() {
    std::map<TypeId, std::deque<int32_t>> donors;
    for (int32_t argument = 0; argument < std::ssize(argument_names_); ++argument) {
      const Attributes& port = PortOf(argument);
      int32_t result = -1;
      const bool named = absl::SimpleAtoi(Unquoted(port.Text(attr::kAliasingOutput)), &result) &&
                         result >= 0 && result < std::ssize(sources_) &&
                         ArgumentType(argument) == ResultType(result);
      if (named) Add(argument, result);
      if (IsDonated(port) && tied_arguments_[argument] == 0)
        donors[program_.value(program_.main().arguments[argument]).type].push_back(argument);
    }
    for (int32_t result = 0; result < std::ssize(sources_); ++result) {
      std::deque<int32_t>& left = donors[program_.value(program_.main().results[result]).type];
      if (!left.empty() && Add(left.front(), result)) left.pop_front();
    }
  }

  // If the first untied results look like the next values of the first untied arguments.
  void WarnOfUntiedState(Context& context) const {
    const auto argument =
        static_cast<int32_t>(absl::c_find(tied_arguments_, 0) - tied_arguments_.begin());
    const auto untied = static_cast<int32_t>(absl::c_find(sources_, -1) - sources_.begin());
    // A loss may come first.
    for (const int32_t result : {untied, untied + 1}) {
      int32_t count = 0;
      int32_t tensors = 0;
      while (argument + count < std::ssize(tied_arguments_) &&
             result + count < std::ssize(sources_) && tied_arguments_[argument + count] == 0 &&
             sources_[result + count] < 0 &&
             ArgumentType(argument + count) == ResultType(result + count)) {
        tensors += ArgumentType(argument + count++).rank() > 0 ? 1 : 0;
      }
      if (tensors < 2) continue;
      context.Warn(
          {.code = "STATE_NOT_TIED",
           .cause =
               absl::StrCat(count,
                            " results have the types of as many arguments, but nothing says that "
                            "they are their next values, so they may be sharded in other ways"),
           .fix = absl::StrCat("if they are, donate the arguments or give --tie ", argument, ":",
                               argument + count, "=", result, ":", result + count)});
      return;
    }
  }

  std::vector<Tie> ties() const {
    std::vector<Tie> ties;
    for (int32_t result = 0; result < std::ssize(sources_); ++result) {
      if (sources_[result] >= 0) ties.push_back({sources_[result], result});
    }
    return ties;
  }

 private:
  static absl::Status Invalid(std::string_view cause, std::string_view fix) {
    return InvalidInput("INVALID_TIE", cause, fix);
  }
  const Type& ArgumentType(int32_t i) const { return program_.type(program_.main().arguments[i]); }
  const Type& ResultType(int32_t i) const { return program_.type(program_.main().results[i]); }

  const Attributes& PortOf(int32_t i) const {
    return program_.tables()[program_.interface().arguments[i].attributes];
  }

  // Through how many ops that keep its shape, and are no products, the argument reaches the result.
  // An update takes few. Anything else counts as far.
  int Distance(Tie tie) const {
    std::vector<std::pair<ValueId, int>> queue = {{program_.main().results[tie.result], 0}};
    for (size_t i = 0; i < std::min(queue.size(), kMostVisited); ++i) {
      const auto [value, distance] = queue[i];
      if (value == program_.main().arguments[tie.argument]) return distance;
      if (!program_.value(value).op.valid()) continue;
      const OpView op = program_.op(program_.value(value).op);
      if (Has(op, Trait::kContraction)) continue;
      const ValueSpan operands = Has(op, Trait::kLanes) && op.operand_count() == op.result_count()
                                     ? op.operands().subspan(value.index() - op.result().index(), 1)
                                     : op.operands().subspan(0, kMostVisited);
      for (const ValueId operand : operands) {
        if (program_.type(operand).dims == program_.type(value).dims)
          queue.emplace_back(operand, distance + 1);
      }
    }
    return kFar;
  }

  // The parameter of the Python function that the argument is a leaf of. One of *args has a number.
  std::string_view RootOf(int32_t argument, bool nested) const {
    const std::string_view name = argument_names_[argument];
    const size_t end = NextPart(name, 0);
    return name.substr(0, end != std::string_view::npos && (nested || name.starts_with("args["))
                              ? NextPart(name, end)
                              : end);
  }

  bool Add(int32_t argument, int32_t result) {
    if (tied_arguments_[argument] != 0 || sources_[result] >= 0) return false;
    tied_arguments_[argument] = 1;
    sources_[result] = argument;
    return true;
  }

  const Program& program_;
  const std::vector<std::string_view> argument_names_;
  const std::vector<std::string_view> result_names_;
  std::vector<char> tied_arguments_;
  std::vector<int32_t> sources_;  // By result: its argument, or -1.
};

absl::Status FreePorts(std::string_view select, absl::Span<const Tie> ties, Program& program,
                       Context& context) {
  const bool all = select == "*";
  std::vector<Port>& results = program.interface().results;
  if (all) {
    for (const ValueId argument : program.main().arguments) program.value(argument).annotation = {};
    for (Port& result : results) result.annotation = {};
  }
  if (ConstraintsFreedBy(select).has_value()) return absl::OkStatus();
  const bool of_results = absl::ConsumePrefix(&select, "result:");
  ASSIGN_OR_RETURN(
      const std::vector<int> selected,
      of_results ? Select(select, ResultNames(program), "result")
                 : Select(absl::StripPrefix(select, "arg:"), ArgumentNames(program), "argument"));
  for (const int i : selected) {
    (of_results ? results[i].annotation
                : program.value(program.main().arguments[i]).annotation) = {};
  }
  for (const Tie tie : ties) {
    if (!of_results && absl::c_binary_search(selected, tie.argument))
      results[tie.result].annotation = {};
  }
  return context.Poll(std::ssize(ties) + std::ssize(selected));
}

// JAX puts an array that lies on one device on a mesh with no axes, which nobody asked for.
void ForgetSingleDevices(Program& program) {
  for (const ValueId argument : program.main().arguments) {
    AnnotationId& annotation = program.value(argument).annotation;
    if (!annotation.valid()) continue;
    const Mesh& mesh = program.meshes()[program.tables()[annotation].mesh];
    if (mesh.axes.empty() && !mesh.maximal()) annotation = {};
  }
}

// Returns false, and changes nothing, if they are annotated in different ways.
bool ShareAnnotation(Tie tie, Program& program) {
  AnnotationId& argument = program.value(program.main().arguments[tie.argument]).annotation;
  AnnotationId& result = program.interface().results[tie.result].annotation;
  const auto asks = [&](AnnotationId id) {
    if (!id.valid()) return false;
    const Annotation& annotation = program.tables()[id];
    return !annotation.replicated.empty() || !annotation.unreduced.empty() ||
           absl::c_any_of(annotation.dims,
                          [](const DimAnnotation& dim) { return !dim.open || !dim.axes.empty(); });
  };
  if (asks(argument) && asks(result)) {
    const Annotation& a = program.tables()[argument];
    const Annotation& b = program.tables()[result];
    const int rank = program.type(program.main().results[tie.result]).rank();
    if (argument != result &&
        !(a.IsClosed() && b.IsClosed() && a.ToSharding(rank) == b.ToSharding(rank)))
      return false;
  }
  result = argument = asks(result) && !asks(argument) ? result : argument;
  return true;
}

}  // namespace

std::vector<std::string_view> ArgumentNames(const Program& program) {
  std::vector<std::string_view> names;
  for (size_t i = 0; i < program.main().arguments.size(); ++i) {
    const std::string_view name = program.interface().arguments[i].name;
    names.push_back(name.empty() ? program.value(program.main().arguments[i]).name : name);
  }
  return names;
}

std::optional<std::string_view> ConstraintsFreedBy(std::string_view select) {
  if (select == "*" || absl::ConsumePrefix(&select, "constraint:")) return select;
  return std::nullopt;
}

absl::StatusOr<std::vector<Tie>> OpenAndTie(Program& program, absl::Span<const FreeRequest> freed,
                                            Overrides overrides,
                                            absl::Span<const TieRequest> requested,
                                            Context& context) {
  ForgetSingleDevices(program);
  Tier tier(program);
  for (const TieRequest& request : requested) {
    RETURN_IF_ERROR(context.Poll(std::ssize(program.main().arguments)));
    RETURN_IF_ERROR(At(request.place, tier.AsRequested(request)));
  }
  std::vector<char> was_requested(program.main().results.size());
  for (const Tie tie : tier.ties()) was_requested[tie.result] = 1;
  for (const bool nested : {false, true}) RETURN_IF_ERROR(tier.ByPath(nested, context));
  tier.ByDonation();
  tier.WarnOfUntiedState(context);
  const std::vector<Tie> found = tier.ties();
  for (const auto& [select, place] : freed) {
    RETURN_IF_ERROR(At(place, FreePorts(select, found, program, context)));
    if (const auto glob = ConstraintsFreedBy(select))
      overrides.freed_constraints.push_back({std::string(*glob), place});
  }
  RETURN_IF_ERROR(ApplyOverrides(overrides, program, context));
  RETURN_IF_ERROR(RelateDynamicSizes(program, context));

  std::vector<Tie> ties;
  for (const Tie tie : found) {
    // Sizes that were dynamic when they were tied may have been bound apart.
    const bool alike = program.type(program.main().arguments[tie.argument]).dims ==
                       program.type(program.main().results[tie.result]).dims;
    if (alike && ShareAnnotation(tie, program)) {
      ties.push_back(tie);
    } else if (was_requested[tie.result] != 0) {
      return InvalidInput("INVALID_TIE",
                          absl::StrCat("argument ", tie.argument, " and result ", tie.result,
                                       " are tied, but differ in their annotations or sizes"),
                          absl::StrCat("add --free result:", tie.result));
    }
  }
  return ties;
}

}  // namespace shardc::autoshard
