// What the search takes over from one layer to the next, against what it would find afresh.
#include "core/plan/known_moves.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/ops/fingerprint.h"
#include "core/plan/baseline.h"
#include "core/plan/seeds.h"
#include "tests/support/corpus.h"
#include "tests/support/plan_text.h"

namespace shardc {
namespace {

constexpr int32_t kReach = 8;

// The baseline plan of a program.
struct Search {
  explicit Search(std::string written)
      : text(std::move(written)),
        program(ReadText(text, context).value()),
        simplified(Simplify(program, Propagate(program, context).value(), context).value()),
        choices(*simplified.program),
        resharder(program.tables(), context),
        baseline(program.tables(), choices, resharder),
        graph(BuildLayoutGraph(simplified, choices, baseline, /*share_gathers=*/true)),
        costs(graph, choices, resharder, nullptr),
        mover(costs),
        known(costs) {}

  // They take all axes off the node's factors, and leave them idle or put them on others.
  ChoiceList OtherChoices(NodeId node) {
    const ChoiceId present = costs.choice(node);
    if (!present.valid()) return {};
    return choices.Moving(present, choices[present].layout.SplitAxes());
  }

  Proposal Afresh(NodeId node, ChoiceId choice) {
    Proposal proposal = mover.Spread(node, choice, ValueId(), kReach);
    mover.Cut(proposal, /*forced=*/true);
    return proposal;
  }

  std::string text;
  Context context;
  Program program;
  Simplified simplified;
  Choices choices;
  Resharder resharder;
  Baseline baseline;
  LayoutGraph graph;
  Costs costs;
  Mover mover;
  KnownMoves known;
};

std::vector<std::tuple<int, int, int, bool>> ChangesOf(const Proposal& proposal) {
  std::vector<std::tuple<int, int, int, bool>> changes;
  for (const ProposedChange& c : proposal.changes)
    changes.emplace_back(c.node.index(), c.before.index(), c.after.index(), c.kept);
  return changes;
}

// Each of its layers is a product and a tanh.
std::string Layers(int count) {
  std::string text = R"(sdy.mesh @m = <["x"=4]>
    func.func @main(%h0: $T {sdy.sharding = #sdy.sharding<@m, [{"x"}, {}]>})";
  for (int i = 0; i < count; ++i) absl::StrAppend(&text, ", %w", i, ": $T");
  text += ") -> $T {\n";
  for (int i = 0; i < count; ++i) {
    absl::StrAppend(&text, "%p", i, " = stablehlo.dot_general %h", i, ", %w", i,
                    ", contracting_dims = [1] x [0] : ($T, $T) -> $T\n", "%h", i + 1,
                    " = stablehlo.tanh %p", i, " : $T\n");
  }
  absl::StrAppend(&text, "return %h", count, " : $T }");
  return absl::StrReplaceAll(text, {{"$T", "tensor<64x64xf32>"}});
}

// The node of the arguments comes first.
NodeId TanhOfLayer(int layer) { return NodeId(2 + 2 * layer); }

TEST(KnownMoves, AMoveOfOneLayerFallsOnTheOpsOfAnother) {
  Search search(Layers(30));
  const ChoiceId whole = search.OtherChoices(TanhOfLayer(10))[0];
  ASSERT_GT(search.known.Remember(0, search.Afresh(TanhOfLayer(10), whole)).changes.size(), 1);
  const Proposal* recalled = search.known.Recall(0, TanhOfLayer(20));
  ASSERT_NE(recalled, nullptr);
  EXPECT_EQ(ChangesOf(*recalled), ChangesOf(search.Afresh(TanhOfLayer(20), whole)));
}

TEST(KnownMoves, NothingIsRecalledWhereALayerDiffers) {
  Search search(Layers(30));
  const ChoiceId whole = search.OtherChoices(TanhOfLayer(10))[0];
  search.known.Remember(0, search.Afresh(TanhOfLayer(10), whole));
  EXPECT_EQ(search.known.Recall(1, TanhOfLayer(20)), nullptr);
  EXPECT_EQ(search.known.Recall(0, TanhOfLayer(29)), nullptr);

  const NodeId next_product(TanhOfLayer(20).index() + 1);
  const ChoiceId before = search.costs.choice(next_product);
  search.costs.Switch(next_product, search.OtherChoices(next_product)[0]);
  EXPECT_EQ(search.known.Recall(0, TanhOfLayer(20)), nullptr);
  search.costs.Switch(next_product, before);
  EXPECT_NE(search.known.Recall(0, TanhOfLayer(20)), nullptr);
}

// The keys say nothing of surroundings here, so only the walk tells places apart. The mover breaks
// ties by the ids of values, which may be in another order elsewhere.
TEST(KnownMoves, WhatIsRecalledInTheCorpusIsNearlyAlwaysWhatTheMoverFinds) {
  int recalled = 0;
  int different = 0;
  for (const std::string& path : CorpusPaths()) {
    Search search(FileText(path));
    for (const NodeId node : search.graph.nodes.ids()) {
      for (const ChoiceId choice : search.OtherChoices(node)) {
        const uint64_t key = Fingerprint(search.costs.choice(node).index(), choice.index());
        const Proposal fresh = search.Afresh(node, choice);
        if (const Proposal* known = search.known.Recall(key, node)) {
          ++recalled;
          different += ChangesOf(*known) == ChangesOf(fresh) ? 0 : 1;
        } else {
          search.known.Remember(key, fresh);
        }
      }
    }
  }
  EXPECT_GT(recalled, 5000);
  EXPECT_LT(different, recalled / 100) << different << " of " << recalled;
}

TEST(Seeds, AreOfOneKindInEqualLayersButNotAtTwoOperandsOfAnOp) {
  Search search(absl::StrReplaceAll(
      R"(sdy.mesh @m = <["x"=4]>
      func.func @main(%a: $T $ROWS, %b: $T $ROWS, %c: $T $ROWS, %d: $T $ROWS) -> ($T, $T) {
        %r = stablehlo.subtract %a, %b $COLUMNS : $T
        %s = stablehlo.subtract %c, %d $COLUMNS : $T
        return %r, %s : $T, $T })",
      {{"$T", "tensor<64x64xf32>"},
       {"$ROWS", R"({sdy.sharding = #sdy.sharding<@m, [{"x"}, {}]>})"},
       {"$COLUMNS", R"({sdy.sharding = #sdy.sharding_per_value<[<@m, [{}, {"x"}]>]>})"}}));
  const std::vector<Seed> seeds = ListSeeds(search.costs, GraphFacts(search.graph));
  ASSERT_EQ(seeds.size(), 4);
  EXPECT_EQ(seeds[0].repeats, 4);
  EXPECT_NE(seeds[0].kind, seeds[1].kind);
  EXPECT_EQ(seeds[0].kind, seeds[2].kind);
  EXPECT_EQ(seeds[1].kind, seeds[3].kind);
}

}  // namespace
}  // namespace shardc
