#include "core/check/check.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <functional>
#include <map>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "core/base/limits.h"
#include "core/check/claims.h"
#include "core/ir/spec.h"
#include "core/plan/reshard/resharder.h"
#include "tests/support/plan_text.h"

namespace shardc {
namespace {

using ::testing::HasSubstr;

absl::Status Check(const DeviceProgram& plan) {
  Context context;
  return CheckLayouts(plan, context);
}

// The plans of the small reference programs, by path.
const std::map<std::string, DeviceProgram>& Plans() {
  static std::deque<std::string> texts;
  static const auto plans = [] {
    std::map<std::string, DeviceProgram> all;
    for (const char* folder : {"tests/corpus", "tests/hard_cases"}) {
      for (const auto& entry : std::filesystem::directory_iterator(folder)) {
        if (entry.path().extension() != ".mlir") continue;
        absl::StatusOr<DeviceProgram> plan = PlanText(texts.emplace_back(FileText(entry.path())));
        EXPECT_EQ(plan.status(), absl::OkStatus()) << entry.path();
        if (plan.ok()) all.emplace(entry.path(), *std::move(plan));
      }
    }
    return all;
  }();
  return plans;
}

TEST(Check, AcceptsEveryReferencePlan) {
  EXPECT_EQ(Plans().size(), 84);
  for (const auto& [path, plan] : Plans()) EXPECT_EQ(Check(plan), absl::OkStatus()) << path;
}

// Changes the collective of a reshard, if `change` finds something to change.
bool ChangeCollective(DeviceProgram& plan, const Step& step,
                      const std::function<void(Collective&)>& change) {
  for (const OpId id : step.ops) {
    if (step.kind != StepKind::kReshard || plan.program.op(id).kind() != OpKind::kCollective)
      continue;
    Collective collective = plan.program.op(id).collective();
    change(collective);
    if (collective == plan.program.op(id).collective()) return false;
    plan.program.SetAttributes(id, plan.program.tables().CollectiveAttributes(collective));
    return true;
  }
  return false;
}

// Changes what a step claims of its first result. An op without operands can give any layout.
bool ChangeClaim(DeviceProgram& plan, const Step& step,
                 const std::function<Sharding(const Sharding&)>& change) {
  if (step.results.empty() || step.operands.empty()) return false;
  ShardingId& claim = plan.tiles[step.results[0]].sharding;
  const ShardingId changed = plan.program.tables().Intern(change(plan.program.tables()[claim]));
  return std::exchange(claim, changed) != changed;
}

using Damage = std::function<bool(DeviceProgram&, Step&)>;
const std::pair<const char*, Damage> kDamages[] = {
    {"drop a collective",
     [](DeviceProgram& plan, Step& step) {
       if (step.kind != StepKind::kReshard) return false;
       plan.tiles[step.results[0]].local = plan.tiles[step.operands[0]].local;
       return true;
     }},
    {"change a combiner",
     [](DeviceProgram& plan, Step& step) {
       return ChangeCollective(plan, step, [](Collective& c) {
         if (c.kind >= CollectiveKind::kReduceScatter) c.combiner = Combiner::kXor;
       });
     }},
    {"reverse a group",
     [](DeviceProgram& plan, Step& step) {
       return ChangeCollective(plan, step, [](Collective& c) {
         for (AxisList& axes : c.joins.empty() ? c.splits : c.joins) std::ranges::reverse(axes);
         std::ranges::reverse(c.source_axes);
       });
     }},
    {"reduce over too few axes",
     [](DeviceProgram& plan, Step& step) {
       return ChangeCollective(plan, step, [](Collective& c) {
         if (c.kind == CollectiveKind::kAllReduce) c.axes.pop_back();
       });
     }},
    {"claim that a partial result is complete",
     [](DeviceProgram& plan, Step& step) { return ChangeClaim(plan, step, &Sharding::Reduced); }},
    {"claim another order of axes",
     [](DeviceProgram& plan, Step& step) {
       return ChangeClaim(plan, step, [](const Sharding& sharding) {
         std::vector<AxisList> dims = sharding.dims();
         for (AxisList& axes : dims) std::ranges::reverse(axes);
         return Sharding(dims, sharding.unreduced(), sharding.combiner());
       });
     }},
    {"take the wrong operand",
     [](DeviceProgram& plan, Step& step) {
       if (step.kind != StepKind::kCompute || step.operands.size() != 2) return false;
       std::swap(step.operands[0], step.operands[1]);
       return plan.tiles[step.operands[0]].global != plan.tiles[step.operands[1]].global;
     }},
};

TEST(Check, CatchesDamage) {
  for (const auto& [name, damage] : kDamages) {
    int damaged = 0;
    for (const auto& [path, plan] : Plans()) {
      DeviceProgram copy = plan;
      int here = 0;
      for (const StepId id : plan.steps.ids()) {
        if (here == 4 || !damage(copy, copy.steps[id])) continue;
        EXPECT_TRUE(absl::IsInternal(Check(copy)))
            << name << " at step " << id.index() << " of " << path;
        ++here;
        copy = plan;
      }
      damaged += here;
    }
    EXPECT_GE(damaged, 5) << name;
    RecordProperty(name, damaged);
  }
}

// Each step of a random reshard passes, and would not with another result.
void ExpectAgreement(const std::vector<std::string>& meshes, const Dims& even, int count) {
  Tables tables;
  Context context;
  for (const std::string& mesh : meshes) tables.meshes().push_back(*ParseMesh(mesh, {}));
  Mesh& reordered = tables.meshes()[2];
  for (int id = 0; id < reordered.DeviceCount(); ++id) reordered.device_ids.push_back(id ^ 1);
  std::mt19937 random(1);
  const auto random_sharding = [&](int mesh) {
    std::vector<AxisList> roles(5);
    for (AxisRef axis : AllAxes(tables.meshes(), mesh)) {
      while (axis.size > 1) {
        const int part = axis.size % 3 == 0 && (axis.size % 2 == 1 || random() % 2) ? 3 : 2;
        roles[random() % roles.size()].push_back(axis.Major(part));
        axis = axis.Minor(part);
      }
    }
    return tables.Intern(Sharding(absl::MakeSpan(roles).first(3), roles[3]));
  };
  Resharder resharder(tables, context);
  for (int i = 0; i < count; ++i) {
    const Type type = {.dims = i % 2 ? even : Dims{10, 24, kDynamic}};
    ShardingId at = random_sharding(i % 3);
    const ShardingId to = random_sharding(i % 5 == 0 ? random() % 3 : i % 3);
    for (const ReshardStep& step : resharder.Plan(tables.Intern(type), at, to, {}).steps) {
      const auto claim = [&](ShardingId result) {
        return CheckReshard(tables.meshes(), type, tables[at], tables[step.operand],
                            tables[step.collective], tables[result]);
      };
      EXPECT_EQ(claim(step.to), absl::OkStatus())
          << FormatSpec(tables.meshes(), tables[at]) << " -> "
          << FormatSpec(tables.meshes(), tables[step.to]);
      const ShardingId other = random_sharding(tables[step.to].mesh().value_or(0));
      if (other != step.to) EXPECT_FALSE(claim(other).ok());
      at = step.to;
    }
    EXPECT_EQ(at, to);
  }
}

TEST(Check, AgreesWithTheResharderAndTellsLayoutsApart) {
  ExpectAgreement({"x=12,y=2", "a=4,b=6", "p=2,q=12"}, {24, 12, 6}, 600);
  ExpectAgreement({"x=12,y=8,z=4,w=6", "a=48,b=48", "p=2,q=1152"}, {2304, 2304, 48}, 300);
}

TEST(Check, JudgesLayoutsByTheRule) {
  const std::vector<Mesh> meshes = {*ParseMesh("x=2,y=2", {})};
  // (i k), (k j) -> (i j)
  const FactorRule product = {.factors = {{4}, {4}, {4, FactorKind::kReduced}},
                              .operands = {{{0}, {2}}, {{2}, {1}}},
                              .results = {{{0}, {1}}},
                              .linear = {0b01, 0b10}};
  const FactorRule sum = {.factors = {{4}, {4, FactorKind::kWhole}},
                          .operands = {{{0}, {1}}, {{0}, {1}}},
                          .results = {{{0}, {1}}},
                          .linear = {kAllOperands}};
  // (i k), (i _) -> (i _), into the second operand.
  const FactorRule reduce = {.factors = {{4}, {4, FactorKind::kReduced}},
                             .operands = {{{0}, {1}}, {{0}, {}}},
                             .results = {{{0}, {}}},
                             .combiner = Combiner::kMax,
                             .accumulators = 0b10};
  // (i j), (i j) -> (ij _)
  const FactorRule merge = {
      .factors = {{4}, {2}}, .operands = {{{0}, {1}}, {{0}, {1}}}, .results = {{{0, 1}, {}}}};
  const struct {
    const FactorRule& rule;
    const char *lhs, *rhs, *result, *flaw;
  } kCases[] = {
      {product, "x, y", "y", "x, unreduced={y}", ""},
      {product, "unreduced={x}", "unreduced={y}", "unreduced={x, y}", ""},
      {product, "x, y", "y", "x", "partial over other axes"},
      {product, "None, y", "x", "unreduced={y}", "split one factor differently"},
      {product, "x", "None, x", "x", "split one factor differently"},
      {product, "unreduced={x}", "unreduced={x}", "unreduced={x}", "not linear"},
      {sum, "unreduced={x}", "unreduced={x}", "unreduced={x}", ""},
      {sum, "unreduced={x}", "", "unreduced={x}", "not linear"},
      {sum, "None, x", "None, x", "None, x", "must be whole"},
      {reduce, "None, x", "unreduced={x}, combiner=max", "unreduced={x}, combiner=max", ""},
      {reduce, "None, x", "", "unreduced={x}, combiner=max", "accumulator"},
      {reduce, "None, x", "unreduced={x}, combiner=max", "unreduced={x}", "wrong combiner"},
      {merge, "(x, y)", "(x, y)", "(x, y)", ""},
      {merge, "x, y", "x, y", "(x, y)", "split one factor differently"},
  };
  for (const auto& c : kCases) {
    const auto spec = [&](const char* text) {
      return ParseSpec(text, meshes, 0, 2)->ToSharding(2);
    };
    const Sharding lhs = spec(c.lhs), rhs = spec(c.rhs), result = spec(c.result);
    const absl::Status status = CheckCompute(c.rule, {&lhs, &rhs}, {&result}).status();
    EXPECT_EQ(status.ok(), *c.flaw == '\0') << c.lhs << "; " << c.rhs << ": " << status;
    EXPECT_THAT(status.message(), HasSubstr(c.flaw));
  }
}

}  // namespace
}  // namespace shardc
