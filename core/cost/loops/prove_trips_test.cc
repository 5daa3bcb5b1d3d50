#include "core/cost/loops/prove_trips.h"

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/base/limits.h"
#include "core/base/random.h"
#include "core/check/verify/interpreter.h"
#include "core/formats/read.h"
#include "core/ops/loops.h"
#include "core/ops/types/validate.h"
#include "gtest/gtest.h"

namespace shardc::loops {
namespace {

// Writes ops on tensors of one shape and one integer type, and returns their names.
class Writer {
 public:
  using Name = std::string;

  Writer(std::string_view shape, std::string_view element)
      : integers_(absl::StrCat("tensor<", shape, element, ">")),
        booleans_(absl::StrCat("tensor<", shape, "i1>")),
        batched_(!shape.empty()) {}

  Name Number(int64_t value) { return Op("constant dense<", value, "> : $T"); }
  Name Truth(bool value) { return Op("constant dense<", value ? "true" : "false", "> : $B"); }
  Name Math(std::string_view op, const Name& a, const Name& b) {
    return Op(op, " ", a, ", ", b, " : $T");
  }
  Name Logic(std::string_view op, const Name& a, const Name& b) {
    return Op(op, " ", a, ", ", b, " : $B");
  }
  Name Not(const Name& a) { return Op("not ", a, " : $B"); }
  Name Compare(std::string_view direction, const Name& a, const Name& b) {
    return Op("compare ", direction, ", ", a, ", ", b, " : ($T, $T) -> $B");
  }
  Name Select(const Name& p, const Name& a, const Name& b, std::string_view type = "$T") {
    return Op("select ", p, ", ", a, ", ", b, " : $B, ", type);
  }
  // Gives each member of a batch the value of another.
  Name Mix(const Name& a) { return batched_ ? Op("reverse ", a, ", dims = [0] : $T") : a; }
  Name Reduce(const Name& p, bool any = true) {
    const Name start = Op("constant dense<", any ? "false" : "true", "> : tensor<i1>");
    return Op("reduce(", p, " init: ", start, ") applies stablehlo.", any ? "or" : "and",
              " across dimensions = [", batched_ ? "0" : "", "] : ($B, tensor<i1>) -> tensor<i1>");
  }
  Name Branch(const Name& p, const Name& a, const Name& b) {
    const Name index = Op("convert ", Reduce(p), " : (tensor<i1>) -> tensor<i32>");
    const Name name = NewName();
    absl::StrAppend(&text_, name, " = \"stablehlo.case\"(", index, ") ({ stablehlo.return ", b,
                    " : $T }, { stablehlo.return ", a, " : $T }) : (tensor<i32>) -> $T\n");
    return name;
  }

  // Two integers and a boolean.
  struct Carries {
    Name i, j, flag;
  };
  template <typename Condition, typename Body>
  Carries Loop(const Carries& start, Condition condition, Body body) {
    const Name name = NewName();
    const Carries in = {NewName(), NewName(), NewName()};
    absl::StrAppend(&text_, name, ":3 = stablehlo.while(", in.i, " = ", start.i, ", ", in.j, " = ",
                    start.j, ", ", in.flag, " = ", start.flag, ") : $T, $T, $B cond {\n");
    const Name test = condition(in);
    absl::StrAppend(&text_, "stablehlo.return ", test, " : tensor<i1> } do {\n");
    const Carries out = body(in);
    absl::StrAppend(&text_, "stablehlo.return ", out.i, ", ", out.j, ", ", out.flag,
                    " : $T, $T, $B }\n");
    return {name + "#0", name + "#1", name + "#2"};
  }

  // Its arguments are %a and %b.
  std::string Text(const Name& result) const {
    return absl::StrReplaceAll(absl::StrCat("func.func @main(%a: $T, %b: $T) -> $T {\n", text_,
                                            "return ", result, " : $T }"),
                               {{"$T", integers_}, {"$B", booleans_}});
  }

 private:
  Name NewName() { return absl::StrCat("%v", count_++); }
  template <typename... Parts>
  Name Op(const Parts&... parts) {
    Name name = NewName();
    absl::StrAppend(&text_, name, " = stablehlo.", parts..., "\n");
    return name;
  }

  std::string integers_;
  std::string booleans_;
  bool batched_;
  std::string text_;
  int count_ = 0;
};
using Name = Writer::Name;
using Carries = Writer::Carries;

Program Read(const std::string& text) {
  Context context;
  absl::StatusOr<Program> program = ReadText(text, context);
  EXPECT_TRUE(program.ok() && Validate(*program, context).ok()) << program.status() << text;
  return *std::move(program);
}

// The least and the most trips of each loop.
using Spans = std::vector<std::pair<int64_t, int64_t>>;
Spans Prove(const Program& program) {
  Context context;
  const auto proven = ProveTrips(program, context).value();
  Spans spans;
  for (const OpId id : LoopsOf(program))
    spans.emplace_back(proven.at(id).least, proven.at(id).most);
  return spans;
}
Spans Prove(const Writer& w, const Carries& end) { return Prove(Read(w.Text(end.i))); }

// Far more trips than could be run.
constexpr int64_t kMany = 900'000'000;

Name Unknown(Writer& w, const Carries& c) { return w.Compare("LT", c.j, "%b"); }
Name Scrambled(Writer& w, const Carries& c) { return w.Math("xor", c.j, "%a"); }

TEST(ProveTrips, BoundsACounterUnderAnyLogic) {
  Writer w("", "i32");
  const auto condition = [&](const Carries& c) {
    return w.Not(w.Logic("or", w.Compare("EQ", c.i, w.Number(3)), w.Not(Unknown(w, c))));
  };
  const auto body = [&](const Carries& c) {
    return Carries{w.Math("subtract", c.i, w.Number(3)), Scrambled(w, c), c.flag};
  };
  const Carries end = w.Loop({w.Number(kMany + 3), "%a", w.Truth(true)}, condition, body);
  EXPECT_EQ(Prove(w, end), (Spans{{0, kMany / 3}}));
}

TEST(ProveTrips, BoundsAClampedStartAndUnevenSteps) {
  Writer w("", "i32");
  const Name start = w.Math("minimum", w.Math("maximum", "%a", w.Number(10)), w.Number(20));
  const auto condition = [&](const Carries& c) { return w.Compare("LT", c.i, w.Number(kMany)); };
  const auto body = [&](const Carries& c) {
    const Name next =
        w.Branch(Unknown(w, c), w.Math("add", c.i, w.Number(2)), w.Math("add", c.i, w.Number(5)));
    return Carries{next, Scrambled(w, c), c.flag};
  };
  const Carries end = w.Loop({start, "%a", w.Truth(true)}, condition, body);
  EXPECT_EQ(Prove(w, end), (Spans{{(kMany - 20) / 5, (kMany - 10) / 2}}));
}

// The limit may wrap around, and a step of 4 may then jump over it for ever.
TEST(ProveTrips, BoundsALimitRelativeToTheStart) {
  for (const auto& [step, most] : {std::pair<int64_t, int64_t>{1, 30}, {4, kSaturated}}) {
    Writer w("", "i32");
    const auto condition = [&](const Carries& c) { return w.Compare("LT", c.i, c.j); };
    const auto body = [&](const Carries& c) {
      return Carries{w.Math("add", c.i, w.Number(step)), c.j, c.flag};
    };
    const Carries start = {"%a", w.Math("add", "%a", w.Number(30)), w.Truth(true)};
    EXPECT_EQ(Prove(w, w.Loop(start, condition, body)), (Spans{{0, most}}));
  }
}

// If members look at each other, one that was done may start again.
TEST(ProveTrips, BoundsABatchOnlyIfItsMembersAreIndependent) {
  for (const bool mixed : {false, true}) {
    Writer w("3x", "i32");
    const auto active = [&](const Carries& c) {
      return w.Logic("and", w.Compare("LT", c.i, w.Number(kMany)),
                     w.Compare("LT", mixed ? w.Mix(c.j) : c.j, "%b"));
    };
    const auto body = [&](const Carries& c) {
      const Name p = active(c);
      return Carries{w.Select(p, w.Math("add", c.i, w.Number(1)), c.i),
                     w.Select(p, Scrambled(w, c), c.j), c.flag};
    };
    const Carries end = w.Loop(
        {w.Number(0), "%a", w.Truth(true)}, [&](const Carries& c) { return w.Reduce(active(c)); },
        body);
    EXPECT_EQ(Prove(w, end), (Spans{{0, mixed ? kSaturated : kMany}}));
  }
}

TEST(ProveTrips, FollowsOneLoopIntoTheNextAndIntoThoseInside) {
  Writer w("", "i32");
  const auto below_j = [&](const Carries& c) { return w.Compare("LT", c.i, c.j); };
  const auto count = [&](const Carries& c) {
    return Carries{w.Math("add", c.i, w.Number(1)), c.j, c.flag};
  };
  const Carries doubled =
      w.Loop({w.Number(1), w.Number(100), w.Truth(true)}, below_j,
             [&](const Carries& c) { return Carries{w.Math("add", c.i, c.i), c.j, c.flag}; });
  const Carries end =
      w.Loop({w.Number(0), doubled.i, doubled.flag}, below_j, [&](const Carries& c) {
        w.Loop({w.Number(0), c.i, c.flag}, below_j, count);
        return count(c);
      });
  EXPECT_EQ(Prove(w, end), (Spans{{7, 7}, {128, 128}, {0, 127}}));
}

// Loops on types so narrow that they often wrap around.
class RandomLoops {
 public:
  explicit RandomLoops(uint64_t seed)
      : random_(seed),
        batched_(Chance(3)),
        element_(Pick({"i8", "i8", "ui8", "i32"})),
        w_(batched_ ? "3x" : "", element_) {}

  std::string Text() {
    Carries end = Loop({Start(), Start(), w_.Truth(true)}, 0);
    if (Chance(4)) end = Loop({Start(), end.i, end.flag}, 1);
    return w_.Text(end.i);
  }

 private:
  bool Chance(int one_in) { return random_.Below(one_in) == 0; }
  std::string_view Pick(std::initializer_list<std::string_view> choices) {
    return choices.begin()[random_.Below(std::ssize(choices))];
  }
  Name Small() { return w_.Number(1 + random_.Below(Chance(2) ? 1 : 5)); }
  Name Number() {
    const int64_t lowest = element_ == "ui8" ? 0 : -128;
    return w_.Number(Chance(3) ? lowest + random_.Below(256) : random_.Below(30));
  }

  Name Start() {
    const Name data(Pick({"%a", "%b"}));
    switch (random_.Below(9)) {
      case 0:
        return Chance(2) ? data : w_.Math("add", "%a", Number());
      case 1: {
        const Name low = w_.Math("maximum", data, Number());
        return w_.Math("minimum", low, Number());
      }
      case 2:
        return w_.Math(Pick({"and", "remainder", "divide", "shift_right_logical"}), data, Number());
      case 3: {
        const Name limit = Number();
        return w_.Select(w_.Compare(Pick({"GT", "LE"}), data, limit), limit, data);
      }
      default:
        return Number();
    }
  }

  Name Test(const Carries& c, int depth = 0) {
    const int64_t choice = random_.Below(depth < 2 ? 12 : 7);
    if (choice == 0) return c.flag;
    if (choice == 1) return w_.Compare("LT", w_.Math("multiply", c.j, "%a"), "%b");
    if (choice == 7) return w_.Not(Test(c, depth + 1));
    if (choice > 7) {
      const Name first = Test(c, depth + 1);
      return w_.Logic(choice == 8 ? "or" : "and", first, Test(c, depth + 1));
    }
    Name left = Chance(4) ? c.j : c.i;
    if (Chance(8)) left = w_.Math(Pick({"add", "multiply", "subtract"}), left, Small());
    if (Chance(10)) left = w_.Mix(left);
    Name right = Chance(3) ? c.j : Start();
    if (Chance(4)) std::swap(left, right);
    return w_.Compare(Pick({"LT", "LT", "LT", "LE", "NE", "GT", "GE", "EQ"}), left, right);
  }

  Name Next(const Carries& c, const Name& x, int depth = 0) {
    const int64_t choice = random_.Below(depth < 2 ? 14 : 11);
    if (choice < 5) return w_.Math("add", x, Small());
    if (choice == 5) return w_.Math("subtract", x, Small());
    if (choice == 6) return x;
    if (choice == 7) return w_.Math("add", Chance(2) ? w_.Mix(x) : x, Start());
    if (choice == 8) return Chance(2) ? Number() : w_.Math("add", c.i, c.j);
    if (choice <= 10) {
      const std::string_view op =
          Pick({"multiply", "divide", "shift_left", "shift_right_arithmetic", "minimum", "maximum",
                "xor", "remainder"});
      const Name moved = Chance(2) ? x : w_.Math("add", x, Small());
      return w_.Math(op, moved, Chance(2) ? Small() : Number());
    }
    const Name p = Test(c, 1);
    const Name a = Next(c, x, depth + 1);
    const Name b = Next(c, x, depth + 1);
    return choice == 11 ? w_.Branch(p, a, b) : w_.Select(p, a, b);
  }

  Carries Loop(const Carries& start, int depth) {
    const Random test_seed(random_.Next());
    const auto test = [&](const Carries& c) {
      const Random rest = std::exchange(random_, test_seed);
      Name p = Test(c);
      random_ = rest;
      return p;
    };
    const auto body = [&](const Carries& c) {
      Carries next = {Next(c, c.i), Chance(2) ? c.j : Next(c, c.j), c.flag};
      if (Chance(3)) next.flag = Test(next, 1);
      if (depth == 0 && Chance(6)) {
        const Carries inner = Loop({Chance(2) ? c.i : Start(), Chance(2) ? c.j : c.i, c.flag}, 1);
        if (Chance(2)) next.j = inner.i;
      }
      if (!batched_ || Chance(4)) return next;
      const Name p = test(c);
      return Carries{w_.Select(p, next.i, c.i), Chance(8) ? next.j : w_.Select(p, next.j, c.j),
                     w_.Select(p, next.flag, c.flag, "$B")};
    };
    const bool any = !Chance(5);
    return w_.Loop(start, [&](const Carries& c) { return w_.Reduce(test(c), any); }, body);
  }

  Random random_;
  bool batched_;
  std::string_view element_;
  Writer w_;
};

// Runs the program on random arguments, and checks every run of every loop.
void ExpectTripsWithin(const Program& program, const Spans& spans, Random& random) {
  Context context;
  Budget budget(context, 0);
  const Devices devices(program.meshes());
  std::vector<Lanes> arguments;
  for (const ValueId argument : program.main().arguments) {
    Tensor tensor(program.type(argument));
    for (Scalar& x : tensor.elements) {
      const int64_t value = random.Below(4) == 0 ? INT32_MAX - random.Below(40) : random.Below(256);
      x = Narrow(Scalar::Integer(value - random.Below(2) * 128), tensor.type.element);
    }
    arguments.push_back({budget.Keep(std::move(tensor))});
  }
  const std::vector<OpId> loops = LoopsOf(program);
  std::vector<int64_t> trips(loops.size());
  const auto observe = [&](ValueId value, const DeviceSet&, Lanes&) {
    for (size_t i = 0; i < loops.size(); ++i) {
      const OpView loop = program.op(loops[i]);
      if (value == loop.region(1).arguments[0] && ++trips[i] > spans[i].second) {
        return absl::InternalError(absl::StrCat("loop ", i, " passed ", spans[i].second));
      }
      if (value == loop.result() && std::exchange(trips[i], 0) < spans[i].first) {
        return absl::InternalError(absl::StrCat("loop ", i, " ended before ", spans[i].first));
      }
    }
    return absl::OkStatus();
  };
  const absl::Status status = Interpret(program, devices, std::move(arguments),
                                        {.max_loop_steps = 300, .observer = observe}, budget)
                                  .status();
  EXPECT_TRUE(status.ok() || ToDiagnostic(status).code == "LOOP_BUDGET_SPENT") << status;
}

TEST(ProveTrips, AgreesWithTheInterpreter) {
  constexpr int kPrograms = 200;
  const int first = kPrograms * GTEST_FLAG_GET(random_seed);
  int exact = 0;
  int bounded = 0;
  for (int seed = first; seed < first + kPrograms && !HasFailure(); ++seed) {
    const std::string text = RandomLoops(seed).Text();
    SCOPED_TRACE(absl::StrCat("seed ", seed, "\n", text));
    const Program program = Read(text);
    const Spans spans = Prove(program);
    for (const auto& [least, most] : spans) {
      exact += least == most && most > 1 ? 1 : 0;
      bounded += least < most && most < 256 ? 1 : 0;
    }
    Random random(seed);
    for (int run = 0; run < 3; ++run) ExpectTripsWithin(program, spans, random);
  }
  // Proving nothing would agree too.
  EXPECT_GE(exact, kPrograms / 30);
  EXPECT_GE(bounded, kPrograms / 10);
}

}  // namespace
}  // namespace shardc::loops
