#include "tests/random/einsum_graph.h"

#include <cstdint>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/base/random.h"

namespace shardc::brute_force {
namespace {

using Shape = std::vector<int64_t>;
using Spec = EinsumGraph::Spec;
using Work = EinsumGraph::Op::Work;

std::string TypeText(const Shape& shape) {
  return absl::StrCat("tensor<", absl::StrJoin(shape, "x"), "xf32>");
}

std::string PortText(const Shape& shape, const Spec& spec) {
  const auto axis = [](std::string* out, char name) { absl::StrAppendFormat(out, "\"%c\"", name); };
  const auto dim = [&](std::string* out, const std::string& axes) {
    absl::StrAppend(out, "{", absl::StrJoin(axes, ", ", axis), "}");
  };
  return absl::StrCat(TypeText(shape), " {sdy.sharding = #sdy.sharding<@mesh, [",
                      absl::StrJoin(spec, ", ", dim), "]>}");
}

class EinsumGenerator {
 public:
  explicit EinsumGenerator(uint64_t seed) : random_(seed) {}

  EinsumGraph Generate(int op_count) && {
    graph_.mesh = {2, 2 + random_.Below(2)};
    // With two sizes, many pairs of matrices fit together.
    const Shape sizes = {12, 12 * (2 + random_.Below(7))};
    for (int i = 0; i < kArguments; ++i) {
      matrices_.push_back(i);
      graph_.shapes.push_back({sizes[random_.Below(2)], sizes[random_.Below(2)]});
      graph_.arguments.push_back(RandomSpec());
    }
    while (std::ssize(graph_.ops) < op_count) TryOp();
    for (const int value : matrices_) {
      if (value >= kArguments && !used_.contains(value))
        graph_.results.push_back({value, RandomSpec()});
    }
    WriteText();
    return std::move(graph_);
  }

 private:
  static constexpr int kArguments = 3;

  Spec RandomSpec() {
    Spec spec(2);
    for (const char axis : std::string(random_.Below(2) == 0 ? "xy" : "yx")) {
      if (const int64_t dim = random_.Below(5) / 2; dim < 2) spec[dim] += axis;
    }
    return spec;
  }

  int AnyMatrix() { return matrices_[random_.Below(std::ssize(matrices_))]; }
  std::string TypeOf(int value) const { return TypeText(graph_.shapes[value]); }

  // Adds nothing if the operands that it draws do not fit.
  void TryOp() {
    const int a = random_.Below(3) == 0 ? AnyMatrix() : matrices_.back();
    const int b = AnyMatrix();
    const Shape shape = graph_.shapes[a];
    const int64_t kind = random_.Below(10);
    if (kind < 4) {
      TryProduct(a, b);
    } else if (kind < 7 && shape == graph_.shapes[b]) {
      const bool add = kind < 6;
      Add({{a, b},
           {"ij", "ij", "ij"},
           add ? std::vector{3} : std::vector{1, 2},
           Work::kElementwise},
          shape, absl::StrFormat("%s %%%d, %%%d", add ? "add" : "multiply", a, b));
    } else if (kind == 7) {
      Add({{a}, {"ij", "ij"}, {}, Work::kElementwise}, shape, absl::StrCat("tanh %", a));
    } else if (kind == 8) {
      Add({{a}, {"ij", "ji"}, {1}}, {shape[1], shape[0]},
          absl::StrCat("transpose %", a, ", dims = [1, 0]"));
    } else if (kind == 9) {
      TryRowSums(a);
    }
  }

  void TryProduct(int a, int b) {
    const int64_t of_a = random_.Below(2);
    const int64_t of_b = random_.Below(2);
    if (graph_.shapes[a][of_a] != graph_.shapes[b][of_b]) return;
    Add({{a, b}, {of_a == 0 ? "ki" : "ik", of_b == 0 ? "kj" : "jk", "ij"}, {1, 2}, Work::kProduct},
        {graph_.shapes[a][1 - of_a], graph_.shapes[b][1 - of_b]},
        absl::StrFormat("dot_general %%%d, %%%d, contracting_dims = [%d] x [%d]", a, b, of_a,
                        of_b));
  }

  // Scales each row by its sum, as a softmax does. The broadcast is folded into the product.
  void TryRowSums(int a) {
    const Shape shape = graph_.shapes[a];
    const int sums = static_cast<int>(graph_.shapes.size());
    if (!Add({{a}, {"ij", "i"}, {1}, Work::kReduction}, {shape[0]},
             absl::StrFormat(
                 "reduce(%%%d init: %%zero) applies stablehlo.add across dimensions = [1]", a))) {
      return;
    }
    absl::StrAppendFormat(&body_,
                          "  %%b%d = stablehlo.broadcast_in_dim %%%d, dims = [0] : (%s) -> %s\n",
                          sums, sums, TypeOf(sums), TypeOf(a));
    Add({{a, sums}, {"ij", "i", "ij"}, {1, 2}, Work::kElementwise}, shape,
        absl::StrFormat("multiply %%%d, %%b%d", a, sums));
  }

  // False if the graph has this op already.
  bool Add(EinsumGraph::Op op, const Shape& shape, const std::string& text) {
    if (!written_.insert(text).second) return false;
    const int value = static_cast<int>(graph_.shapes.size());
    std::vector<std::string> types;
    for (const int operand : op.operands) {
      types.push_back(op.work == Work::kElementwise ? TypeText(shape) : TypeOf(operand));
      used_.insert(operand);
    }
    if (op.work == Work::kReduction) types.push_back("tensor<f32>");
    absl::StrAppendFormat(&body_, "  %%%d = stablehlo.%s : (%s) -> %s\n", value, text,
                          absl::StrJoin(types, ", "), TypeText(shape));
    if (shape.size() == 2) matrices_.push_back(value);
    graph_.shapes.push_back(shape);
    graph_.ops.push_back(std::move(op));
    return true;
  }

  void WriteText() {
    std::vector<std::string> arguments, results, returned, types;
    for (int i = 0; i < kArguments; ++i)
      arguments.push_back(
          absl::StrCat("%", i, ": ", PortText(graph_.shapes[i], graph_.arguments[i])));
    for (const auto& [value, spec] : graph_.results) {
      results.push_back(PortText(graph_.shapes[value], spec));
      returned.push_back(absl::StrCat("%", value));
      types.push_back(TypeOf(value));
    }
    graph_.text = absl::StrFormat(
        "sdy.mesh @mesh = <[\"x\"=%d, \"y\"=%d]>\nfunc.func @main(\n    %s) -> (\n    %s) {\n"
        "  %%zero = stablehlo.constant dense<0.0> : tensor<f32>\n%s  return %s : %s\n}\n",
        graph_.mesh[0], graph_.mesh[1], absl::StrJoin(arguments, ",\n    "),
        absl::StrJoin(results, ",\n    "), body_, absl::StrJoin(returned, ", "),
        absl::StrJoin(types, ", "));
  }

  Random random_;
  EinsumGraph graph_;
  std::vector<int> matrices_;
  std::set<int> used_;
  std::set<std::string> written_;
  std::string body_;
};

}  // namespace

EinsumGraph RandomEinsumGraph(uint64_t seed, int op_count) {
  return EinsumGenerator(seed).Generate(op_count);
}

}  // namespace shardc::brute_force
