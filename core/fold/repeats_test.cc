#include "core/fold/repeats.h"

#include <cstdint>
#include <set>
#include <vector>

#include "gtest/gtest.h"

namespace shardc {
namespace {

enum Label : uint8_t {
  kWeight,
  kInput,
  kProduct,
  kTanh,
  kAdd,
  kWeightGradient,
  kInputGradient,
  kUpdate
};

struct Graph {
  int32_t Add(Label label, const std::vector<int32_t>& inputs = {}) {
    FlowNode& node = nodes.emplace_back(FlowNode{.label = label, .landmark = label == kProduct});
    for (const int32_t input : inputs) node.inputs.push_back({input});
    return static_cast<int32_t>(nodes.size() - 1);
  }
  Repeats Fold() const {
    Context context;
    return *FindRepeats(nodes, context);
  }

  std::vector<FlowNode> nodes;
};

// Each layer is x + tanh(x a) b, where a and b have one shape. The updates stand last, all alike.
TEST(Repeats, TellsTheWeightsOfALayerApartAndFindsThemInAllLayers) {
  for (const int layers : {2, 3, 12}) {
    Graph graph;
    std::vector<int32_t> weights(2 * layers);
    for (int32_t& weight : weights) weight = graph.Add(kWeight);
    std::vector<int32_t> operands;
    int32_t x = graph.Add(kInput);
    for (int layer = 0; layer < layers; ++layer) {
      const int32_t hidden = graph.Add(kTanh, {graph.Add(kProduct, {x, weights[2 * layer]})});
      operands.insert(operands.end(), {x, hidden});
      x = graph.Add(kAdd, {x, graph.Add(kProduct, {hidden, weights[2 * layer + 1]})});
    }
    std::vector<int32_t> updates(weights.size());
    for (int i = 2 * layers; i-- > 0;) {
      updates[i] = graph.Add(kWeightGradient, {operands[i], x});
      x = graph.Add(kInputGradient, {x, weights[i]});
    }
    for (size_t i = 0; i < weights.size(); ++i)
      updates[i] = graph.Add(kUpdate, {weights[i], updates[i]});

    const Repeats repeats = graph.Fold();
    EXPECT_EQ(repeats.layers, layers);
    for (size_t i = 0; i < weights.size(); ++i) {
      EXPECT_EQ(repeats.first[weights[i]], weights[i % 2]) << layers;
      EXPECT_EQ(repeats.first[updates[i]], updates[i % 2]) << layers;
    }
  }
}

TEST(Repeats, LeavesEqualOpsSideBySideApart) {
  Graph graph;
  const int32_t x = graph.Add(kInput);
  for (int i = 0; i < 3; ++i) graph.Add(kTanh, {graph.Add(kProduct, {x, graph.Add(kWeight)})});
  const Repeats repeats = graph.Fold();
  EXPECT_EQ(repeats.layers, 1);
  EXPECT_EQ(std::set(repeats.first.begin(), repeats.first.end()).size(), graph.nodes.size());
}

TEST(Repeats, TakesThreeEqualProductsInARowForLayersButNotTwo) {
  for (const int count : {2, 3}) {
    Graph graph;
    int32_t x = graph.Add(kInput);
    for (int i = 0; i < count; ++i)
      x = graph.Add(kTanh, {graph.Add(kProduct, {x, graph.Add(kWeight)})});
    EXPECT_EQ(graph.Fold().layers, count == 2 ? 1 : 3);
  }
}

}  // namespace
}  // namespace shardc
